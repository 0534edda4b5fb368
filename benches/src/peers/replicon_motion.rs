//! The small game and a recording on bevy_replicon. Its components hold whole numbers of the same
//! steps as ours, which it sends as varints, and only those that differ count as changed.

use bevy::prelude::*;
use bevy_replicon::prelude::*;
use serde::{Deserialize, Serialize};

use super::replicon::Session;
use crate::measure::{Tick, micros};
use crate::motion::recording::{POSITION_STEP, Pose, ROTATION_STEP};
use crate::motion::skirmish::{Craft, PLAYERS, STEP};
use crate::motion::{Actor, Cast};
use crate::workloads::WARM_UP;

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Place([i32; 2]);

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Heading(i32);

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Pilot(u8);

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Hull(u8);

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Translation([i32; 3]);

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Rotation([i32; 4]);

fn steps<const N: usize>(values: [f32; N], step: f64) -> [i32; N] {
    values.map(|value| (f64::from(value) / step).round() as i32)
}

fn put<C>(entity: &mut EntityWorldMut<'_>, value: C)
where
    C: Component<Mutability = bevy::ecs::component::Mutable> + PartialEq,
{
    match entity.get_mut::<C>() {
        Some(mut component) => _ = component.set_if_neq(value),
        None => _ = entity.insert(value),
    }
}

pub fn skirmish(frames: &[Vec<Craft>]) -> Vec<Tick> {
    let mut session = Session::empty(|app| {
        app.replicate::<Place>().replicate::<Heading>().replicate::<Pilot>().replicate::<Hull>();
    });
    let ticks = play(&mut session, PLAYERS, frames, |entity, craft| {
        put(entity, Place(steps(craft.position, STEP)));
        put(entity, Heading(steps([craft.heading], STEP)[0]));
        put(entity, Pilot(craft.pilot));
        if let Some(health) = craft.health {
            put(entity, Hull(health));
        }
    });
    session.check::<Place>();
    session.check::<Heading>();
    ticks
}

pub fn recording(frames: &[Vec<Pose>]) -> Vec<Tick> {
    let mut session =
        Session::empty(|app| _ = app.replicate::<Translation>().replicate::<Rotation>());
    let ticks = play(&mut session, 1, frames, |entity, pose| {
        put(entity, Translation(steps(pose.position, POSITION_STEP)));
        put(entity, Rotation(steps(pose.rotation, ROTATION_STEP)));
    });
    session.check::<Translation>();
    session.check::<Rotation>();
    ticks
}

fn play<A: Actor>(
    session: &mut Session,
    clients: usize,
    frames: &[Vec<A>],
    write: fn(&mut EntityWorldMut<'_>, &A),
) -> Vec<Tick> {
    (0..clients).for_each(|_| session.connect());
    session.ticks(WARM_UP);
    let mut cast = Cast::new();
    let destroy = |world: &mut World, entity| _ = world.despawn(entity);
    let show = |world: &mut World, entity: Option<Entity>, actor: &A| {
        let entity = entity.unwrap_or_else(|| world.spawn(Replicated).id());
        write(&mut world.entity_mut(entity), actor);
        entity
    };
    let tick = |frame: &Vec<A>| {
        let playing = micros(|| cast.play(session.server.world_mut(), frame, destroy, show));
        let tick = session.tick();
        Tick { server_us: tick.server_us + playing, ..tick }
    };
    frames.iter().map(tick).collect()
}
