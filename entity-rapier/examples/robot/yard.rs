//! What stands in the yard. The ground is the x-z plane, and y is up.

use entity_core::SpawnError;
use entity_core::prelude::*;
use entity_rapier::dim3::{Attach, Transform, rapier::prelude::*};

/// The points that the robot drives through, from the origin.
pub const ROUTE: [Vector; 5] = [
    Vector::new(3.0, 0.0, 0.0),
    Vector::new(6.0, 0.0, -2.5),
    Vector::new(8.5, 0.0, -0.2),
    Vector::new(11.0, 0.0, 0.0),
    Vector::new(14.5, 0.0, 0.0),
];

/// A box that never moves: the floor, a post, or a sensor.
#[entity]
pub struct Fixture {
    pub centre: Vector,
    pub half_size: Vector,
    pub sensor: bool,
}

#[entity]
impl Fixture {
    fn on_constructed(&mut self, ctx: &mut Ctx<Self>) {
        let shape = cuboid(self.half_size).translation(self.centre).sensor(self.sensor);
        ctx.attach_collider(shape.friction(0.1), None);
    }
}

/// A box that can be pushed or towed.
#[entity]
pub struct Cargo {
    pub transform: Transform,
    pub half_size: Vector,
}

#[entity]
impl Cargo {
    fn on_constructed(&mut self, ctx: &mut Ctx<Self>) {
        let body = RigidBodyBuilder::dynamic().linear_damping(1.0).angular_damping(2.0);
        let body = ctx.attach_body(self, body, |me| &mut me.transform);
        ctx.attach_collider(cuboid(self.half_size).mass(4.0).friction(0.1), Some(body));
    }
}

fn cuboid(half_size: Vector) -> ColliderBuilder {
    ColliderBuilder::cuboid(half_size.x, half_size.y, half_size.z)
}

/// Fills the yard, and gives the cart.
pub fn build(world: &mut World) -> Result<EntityRef<Cargo>, SpawnError> {
    for (tag, centre, half_size) in [
        ("floor", [6.0, -0.5, 0.0], [12.0, 0.5, 6.0]),
        ("checkpoint", [2.0, 0.5, 0.0], [0.3, 0.5, 1.2]),
        ("gate", [12.0, 0.5, -1.3], [0.15, 0.5, 0.7]),
        ("gate", [12.0, 0.5, 1.3], [0.15, 0.5, 0.7]),
    ] {
        world.spawn_with::<Fixture>(SpawnOptions::new().tag(tag), |fixture| {
            (fixture.centre, fixture.half_size) = (centre.into(), half_size.into());
            fixture.sensor = tag == "checkpoint";
        })?;
    }
    let mut cargo = |tag: &str, x, z, half_size: Vector| {
        world.spawn_with::<Cargo>(SpawnOptions::new().tag(tag), |cargo| {
            cargo.transform.translation = Vector::new(x, half_size.y, z);
            cargo.half_size = half_size;
        })
    };
    cargo("crate", 5.0, -2.2, Vector::splat(0.3))?;
    cargo("cart", -1.2, 0.0, Vector::new(0.35, 0.15, 0.8))
}
