//! W6 to W8 on hecs and bevy_ecs.

use std::hint::black_box;

use bevy::ecs::world::World as BevyWorld;
use hecs::World as HecsWorld;

use crate::measure::{Contender, checksum};
use crate::model::{Mover, Position, Velocity, shuffled};

pub fn update(movers: &[Mover]) -> Vec<Contender> {
    let mut world = HecsWorld::new();
    world.extend(movers.iter().map(|m| m.components()));
    let hecs = Contender::new("hecs", move |check| {
        for (position, velocity) in black_box(&mut world).query_mut::<(&mut Position, &Velocity)>()
        {
            position.advance(velocity);
        }
        if check { checksum(world.query_mut::<&Position>().into_iter().map(|p| p.x)) } else { 0 }
    });

    let mut world = BevyWorld::new();
    world.spawn_batch(movers.iter().map(|m| m.components()));
    let mut query = world.query::<(&mut Position, &Velocity)>();
    let bevy = Contender::new("bevy_ecs", move |check| {
        query
            .iter_mut(black_box(&mut world))
            .for_each(|(mut position, velocity)| position.advance(velocity));
        if check { checksum(query.iter(&world).map(|(p, _)| p.x)) } else { 0 }
    });
    vec![hecs, bevy]
}

pub fn spawn_destroy(movers: &[Mover]) -> Vec<Contender> {
    let (mut world, mut keys, own) = (HecsWorld::new(), Vec::new(), movers.to_vec());
    let hecs = Contender::new("hecs", move |_| {
        keys.extend(own.iter().map(|m| world.spawn(m.components())));
        black_box(&mut keys).drain(..).filter(|&key| world.despawn(key).is_ok()).count() as u32
    });

    let (mut world, mut keys, own) = (BevyWorld::new(), Vec::new(), movers.to_vec());
    let bevy = Contender::new("bevy_ecs", move |_| {
        keys.extend(own.iter().map(|m| world.spawn(m.components()).id()));
        let destroyed = black_box(&mut keys).drain(..).filter(|&key| world.despawn(key)).count();
        // As an `App` does each frame; without it the log of removals grows for ever.
        world.clear_trackers();
        destroyed as u32
    });
    vec![hecs, bevy]
}

/// Each ECS has a prepared way, a view or a query, and a one-off way.
pub fn lookup(movers: &[Mover]) -> Vec<Contender> {
    let mut world = HecsWorld::new();
    let keys = shuffled(movers.iter().map(|m| world.spawn(m.components())));
    let hecs = Contender::new("hecs view", move |_| {
        let view = world.view_mut::<&Position>();
        checksum(black_box(&keys).iter().map(|&key| view.get(key).unwrap().x))
    });

    let mut world = BevyWorld::new();
    let keys = shuffled(movers.iter().map(|m| world.spawn(m.components()).id()));
    let mut state = world.query::<&Position>();
    let bevy = Contender::new("bevy_ecs query", move |_| {
        let query = state.query(&world);
        checksum(black_box(&keys).iter().map(|&key| query.get(key).unwrap().x))
    });

    let mut world = BevyWorld::new();
    let keys = shuffled(movers.iter().map(|m| world.spawn(m.components()).id()));
    let one_off = Contender::new("bevy_ecs get", move |_| {
        checksum(black_box(&keys).iter().map(|&key| world.get::<Position>(key).unwrap().x))
    });
    vec![hecs, bevy, one_off]
}
