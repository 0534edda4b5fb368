//! The tests, and the entity that most of them use.

mod arms;
mod cleanup;
mod contacts;
mod episodes;
mod followers;
mod joints;
mod kinematic;
mod network;
mod not_finite;
mod parts;
mod prediction;
mod random_scenes;
mod rates;
mod stepping;

use std::time::Duration;

use entity_core::TimeMode;
use entity_core::contact::{JointBreak, TriggerBegin, TriggerEnd};
use entity_core::prelude::*;

use crate::warnings::warnings;

use super::physics::rapier::prelude::*;
use super::physics::{Attach, Physics, PhysicsScope, Strength, Transform};
use super::{CollisionBegin, CollisionEnd, block, hinge, more_cantilevers, turned, xy};

/// All that the things have heard, as lines such as `"box begin floor"`.
#[derive(Clone, Default)]
struct Log(Vec<String>);

/// An entity that logs each of its events under its tag.
#[entity]
#[derive(Clone)]
struct Thing {
    transform: Transform,
}

#[entity]
impl Thing {
    fn on_constructed(&mut self, ctx: &mut Ctx<Self>) {
        macro_rules! log_as {
            ($($word:literal $event:ty),*) => {$(
                ctx.subscribe(ctx.me(), |_, ctx, event: &$event| {
                    assert_eq!(ctx.tag(event.other), event.tag.as_deref());
                    note(ctx, &format!("{} {}", $word, event.tag.as_deref().unwrap()));
                });
            )*};
        }
        log_as!("begin" CollisionBegin, "end" CollisionEnd, "break" JointBreak);
        log_as!("enter" TriggerBegin, "leave" TriggerEnd);
    }

    fn on_destroy(&mut self, ctx: &mut Ctx<Self>) {
        note(ctx, "destroyed");
    }
}

fn note<T: Entity>(ctx: &mut Ctx<T>, what: &str) {
    let line = format!("{} {what}", ctx.tag(ctx.me()).unwrap());
    ctx.resource_mut::<Log>().unwrap().0.push(line);
}

fn heard(world: &mut World) -> Vec<String> {
    std::mem::take(&mut world.resource_mut::<Log>().unwrap().0)
}

fn game(physics: Physics) -> WorldBuilder {
    let builder = World::builder().time_mode(TimeMode::Unbounded).strict(true);
    builder.register::<Thing>().resource(Log::default()).plugin(physics)
}

fn world() -> World {
    game(Physics::new()).build().unwrap()
}

fn world_at(physics_hz: u32) -> World {
    game(Physics::new().runner("physics")).runner("physics", physics_hz).build().unwrap()
}

fn weightless_world() -> World {
    game(Physics::new().gravity(Vector::ZERO)).build().unwrap()
}

fn run(world: &mut World, seconds: f32) {
    world.advance(Duration::from_secs_f32(seconds));
}

fn bare(world: &mut World, tag: &str) -> EntityRef<Thing> {
    world.spawn_with(SpawnOptions::new().tag(tag), |_| {}).unwrap()
}

fn thing(
    world: &mut World,
    tag: &str,
    at: Vector,
    body: RigidBodyBuilder,
    colliders: impl IntoIterator<Item = ColliderBuilder>,
) -> EntityRef<Thing> {
    let entity = bare(world, tag);
    world.with(entity, |me, ctx| {
        me.transform.translation = at;
        let body = ctx.attach_body(me, body, |me| &mut me.transform);
        for collider in colliders {
            ctx.attach_collider(collider, Some(body));
        }
    });
    entity
}

/// A floor whose top is at 0.
fn floor(world: &mut World) -> EntityRef<Thing> {
    thing(world, "floor", xy(0.0, -0.5), RigidBodyBuilder::fixed(), [block(20.0, 0.5)])
}

/// A dynamic box of side 1, which stands on the floor at a height of 0.5.
fn unit_box(world: &mut World, tag: &str, at: Vector) -> EntityRef<Thing> {
    thing(world, tag, at, RigidBodyBuilder::dynamic(), [block(0.5, 0.5)])
}

fn zone(world: &mut World, at: Vector) -> EntityRef<Thing> {
    thing(world, "zone", at, RigidBodyBuilder::fixed(), [block(1.0, 1.0).sensor(true)])
}

fn body(world: &mut World, entity: EntityRef<Thing>) -> &mut RigidBody {
    world.rigid_body_mut(entity).unwrap()
}

fn place(world: &World, entity: EntityRef<Thing>) -> Vector {
    world.get(entity).unwrap().transform.translation
}

fn move_to(world: &mut World, entity: EntityRef<Thing>, to: Vector) {
    world.get_mut(entity).unwrap().transform.translation = to;
}

/// Runs `handler` after the entity has logged each `E`.
fn on<E: 'static>(
    world: &mut World,
    entity: EntityRef<Thing>,
    mut handler: impl FnMut(&mut Ctx<Thing>, &E) + Send + 'static,
) {
    world.with(entity, |_, ctx| ctx.subscribe(entity, move |_, ctx, event| handler(ctx, event)));
}

/// Has `owner` join two entities' bodies.
fn join(
    world: &mut World,
    owner: EntityRef<Thing>,
    joint: impl Into<GenericJoint>,
    ends: [EntityRef<Thing>; 2],
    strength: Strength,
) -> ImpulseJointHandle {
    let bodies = ends.map(|end| world.body_of(end).unwrap());
    world.with(owner, |_, ctx| ctx.attach_joint(joint, bodies, strength)).unwrap()
}

#[track_caller]
fn assert_near(found: f32, expected: f32, tolerance: f32) {
    assert!((found - expected).abs() <= tolerance, "{found} is not {expected} ± {tolerance}");
}
