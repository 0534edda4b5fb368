//! A shooter in one dimension, which notes what happens to its entities.

use entity_core::prelude::*;
use entity_net::prelude::*;

pub const SPEED: f32 = 7.3;

#[derive(Clone, Copy, Debug, Default, SyncValue)]
pub struct Controls {
    #[sync(quantize = 0.01)]
    pub walk: f32,
    pub crouch: bool,
    #[sync(press)]
    pub jump: bool,
    #[sync(press)]
    pub fire: bool,
    /// How many ticks a bullet lives.
    pub range: u16,
    pub payload: Payload,
}

/// When a bullet spawns a second one.
#[derive(Clone, Copy, Debug, Default, PartialEq, SyncValue)]
pub enum Payload {
    #[default]
    Never,
    OnConstructed,
    InFlight,
    OnDestroy,
}

pub fn walk(walk: f32) -> Controls {
    Controls { walk, ..Controls::default() }
}

pub fn jump() -> Controls {
    Controls { jump: true, ..Controls::default() }
}

pub fn fire(range: u16) -> Controls {
    Controls { fire: true, range, ..Controls::default() }
}

#[entity(input = Controls)]
pub struct Player {
    #[sync(quantize = 0.1, interpolate)]
    pub x: f32,
    #[sync]
    pub jumps: u32,
    #[sync]
    pub ticks_crouched: u32,
    #[sync]
    pub last_shot: Option<EntityRef<Bullet>>,
    #[sync]
    pub shots: Vec<EntityRef<Bullet>>,
    /// Set on one side, it makes the two disagree about a shot.
    pub jammed: bool,
    pub replays: u32,
}

#[entity]
impl Player {
    fn on_update(&mut self, ctx: &mut Ctx<Self>, ts: f32) {
        self.replays += u32::from(ctx.is_replaying());
        let input = ctx.input().unwrap_or_default();
        self.x += input.walk.clamp(-1.0, 1.0) * SPEED * ts;
        self.jumps += u32::from(input.jump);
        self.ticks_crouched += u32::from(input.crouch);
        if input.fire && !self.jammed {
            let shot = launch(ctx, self.x, input.range, input.payload);
            self.last_shot = Some(shot);
            self.shots.push(shot);
        }
    }
}

impl Player {
    pub fn synced(&self) -> impl PartialEq + std::fmt::Debug + use<> {
        (self.x, self.jumps, self.ticks_crouched, self.last_shot, self.shots.clone())
    }
}

#[entity(predicted)]
pub struct Bullet {
    #[sync(quantize = 0.1, interpolate)]
    pub x: f32,
    #[sync]
    pub ticks_left: u16,
    #[sync]
    payload: Payload,
    /// Stands for a sprite: which of its world's `on_constructed` calls made it, from 1.
    pub instance: usize,
}

fn launch<T>(ctx: &mut Ctx<T>, x: f32, ticks_left: u16, payload: Payload) -> EntityRef<Bullet>
where
    T: Entity,
{
    ctx.spawn_predicted(|it: &mut Bullet| {
        (it.x, it.ticks_left, it.payload) = (x, ticks_left, payload)
    })
}

#[entity]
impl Bullet {
    fn on_constructed(&mut self, ctx: &mut Ctx<Self>) {
        let lives = ctx.resource_mut::<Lives>().unwrap();
        lives.constructed += 1;
        self.instance = lives.constructed;
        self.split(ctx, Payload::OnConstructed);
    }

    fn on_update(&mut self, ctx: &mut Ctx<Self>) {
        self.x += 1.0;
        self.ticks_left = self.ticks_left.saturating_sub(1);
        self.split(ctx, Payload::InFlight);
        if self.ticks_left == 0 {
            ctx.destroy(ctx.me());
        }
    }

    fn on_destroy(&mut self, ctx: &mut Ctx<Self>) {
        let reason = ctx.destroy_reason().unwrap();
        ctx.resource_mut::<Lives>().unwrap().destroyed.push((self.instance, reason));
        if reason == DestroyReason::Destroyed {
            self.split(ctx, Payload::OnDestroy);
        }
    }

    fn split(&mut self, ctx: &mut Ctx<Self>, moment: Payload) {
        if self.payload == moment {
            self.payload = Payload::Never;
            launch(ctx, self.x, 30, Payload::Never);
        }
    }
}

/// The bullets that a world has had.
#[derive(Debug, Default)]
pub struct Lives {
    pub constructed: usize,
    pub destroyed: Vec<(usize, DestroyReason)>,
}

pub fn lives(world: &World) -> &Lives {
    world.resource().unwrap()
}

pub fn bullets(world: &World) -> Vec<EntityRef<Bullet>> {
    world.iter::<Bullet>().map(|(bullet, _)| bullet).collect()
}

pub fn game() -> WorldBuilder {
    World::builder().register::<Player>().register::<Bullet>().resource(Lives::default())
}
