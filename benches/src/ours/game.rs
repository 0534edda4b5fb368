//! The benchmark's entity, as each workload needs it.

use entity_core::Timer;
use entity_core::prelude::*;

use crate::model::{Mover, Rng};

/// A class that stands for a [`Mover`].
pub trait Body: Entity {
    /// How far a client's floats may be from the server's.
    const TOLERANCE: f32;

    fn start(&mut self, mover: Mover);
    fn synced(&self) -> ([f32; 4], u16);
}

macro_rules! bodies {
    ($($(#[$doc:meta])* $name:ident $(, $step:literal)?;)*) => {$(
        bodies!(@one $(#[$doc])* $name, [$(quantize = $step)?], 0.0 $(+ $step * 0.51)?);
    )*};
    (@one $(#[$doc:meta])* $name:ident, [$($option:tt)*], $tolerance:expr) => {
        $(#[$doc])*
        #[entity]
        #[derive(Clone)]
        pub struct $name {
            #[sync($($option)*)]
            pub x: f32,
            #[sync($($option)*)]
            pub y: f32,
            #[sync($($option)*)]
            pub z: f32,
            #[sync($($option)*)]
            yaw: f32,
            #[sync]
            health: u16,
            velocity: [f32; 3],
        }

        impl Body for $name {
            const TOLERANCE: f32 = $tolerance;

            #[inline]
            fn start(&mut self, Mover { position: at, health, velocity }: Mover) {
                *self = Self { x: at.x, y: at.y, z: at.z, yaw: at.yaw, health: health.0, velocity: velocity.0 };
            }

            fn synced(&self) -> ([f32; 4], u16) {
                ([self.x, self.y, self.z, self.yaw], self.health)
            }
        }
    };
}

bodies! {
    /// It has no step hook.
    #[expect(dead_code, reason = "its velocity is there to make it as large as the rest")]
    Idle;
    Exact;
    Quantized, 0.01;
    /// Its hook takes a `Ctx`.
    WithCtx;
    /// Its velocity changes at random in every tick.
    Kicked;
    KickedQuantized, 0.01;
}

macro_rules! advance {
    ($body:ident, $ts:expr) => {{
        let ts = $ts;
        $body.x += $body.velocity[0] * ts;
        $body.y += $body.velocity[1] * ts;
        $body.z += $body.velocity[2] * ts;
        $body.yaw += 0.01;
    }};
}

#[entity]
impl Exact {
    fn on_update(&mut self, ts: f32) {
        advance!(self, ts);
    }
}

#[entity]
impl Quantized {
    fn on_update(&mut self, ts: f32) {
        advance!(self, ts);
    }
}

#[entity]
impl WithCtx {
    fn on_update(&mut self, ctx: &mut Ctx<Self>) {
        advance!(self, ctx.ts());
        // Never true, but the compiler cannot know, so the `Ctx` has to be real.
        if self.health == 0 {
            ctx.destroy(ctx.me());
        }
    }
}

fn kick(velocity: &mut [f32; 3], scope: &mut impl Scope) {
    let kick = scope.resource_mut::<Rng>().map_or([0.0; 3], |rng| rng.vector(0.5));
    velocity.iter_mut().zip(kick).for_each(|(speed, kick)| *speed += kick);
}

#[entity]
impl Kicked {
    fn on_update(&mut self, ctx: &mut Ctx<Self>) {
        kick(&mut self.velocity, ctx);
        advance!(self, ctx.ts());
    }
}

#[entity]
impl KickedQuantized {
    fn on_update(&mut self, ctx: &mut Ctx<Self>) {
        kick(&mut self.velocity, ctx);
        advance!(self, ctx.ts());
    }
}

/// The fields and the hook of [`Exact`], as a part.
#[entity(part)]
pub struct Motion {
    #[sync]
    x: f32,
    #[sync]
    y: f32,
    #[sync]
    z: f32,
    #[sync]
    yaw: f32,
    #[sync]
    health: u16,
    velocity: [f32; 3],
}

#[entity]
impl Motion {
    fn on_update(&mut self, ts: f32) {
        advance!(self, ts);
    }
}

/// It is nothing but a [`Motion`].
#[entity]
pub struct InPart(#[part] Motion);

impl Body for InPart {
    const TOLERANCE: f32 = 0.0;

    fn start(&mut self, Mover { position: at, health, velocity }: Mover) {
        self.0 = Motion {
            x: at.x,
            y: at.y,
            z: at.z,
            yaw: at.yaw,
            health: health.0,
            velocity: velocity.0,
        };
    }

    fn synced(&self) -> ([f32; 4], u16) {
        ([self.0.x, self.0.y, self.0.z, self.0.yaw], self.0.health)
    }
}

/// It waits for a timer, and has no step hook.
#[entity]
pub struct Waiting {
    #[sync]
    pub timer: Timer,
}

#[entity]
impl Waiting {
    #[on_timer(timer)]
    fn leave(&mut self, ctx: &mut Ctx<Self>) {
        ctx.destroy(ctx.me());
    }
}

/// A world in which `T`s move and [`Idle`]s do not.
pub fn game<T: Body>() -> WorldBuilder {
    World::builder().register::<T>().register::<Idle>().resource(Rng::seeded())
}

/// Spawns `entities`, of which `moving` are `T`s, spread evenly.
pub fn populate<T: Body>(
    world: &mut World,
    entities: usize,
    moving: usize,
    mut mover: impl FnMut() -> Mover,
) -> Vec<EntityRef> {
    let spawn = |index| match moving > 0 && index % (entities / moving) == 0 {
        true => world.spawn::<T>(|body| body.start(mover())).any(),
        false => world.spawn::<Idle>(|body| body.start(mover())).any(),
    };
    (0..entities).map(spawn).collect()
}
