//! Saves and scenes, through the public API.

mod bad_files;
mod game;
mod limits;
mod loading;
mod network;
mod physics;
mod random_worlds;
mod scenes;
mod serde_shapes;
mod version_1;

use entity_core::prelude::*;
use entity_save::{Scene, load, save};
use game::{Den, Mood, Score, Trap, Vault, Wolf, game};

fn fresh() -> World {
    game().build().unwrap()
}

/// A fresh world that has loaded a save of this one.
fn reloaded(world: &World) -> World {
    let mut loaded = fresh();
    assert_eq!(load(&mut loaded, &save(world).unwrap()).unwrap().dropped, []);
    loaded
}

fn scene(text: &str) -> Scene {
    Scene::from_bytes(text.as_bytes()).unwrap()
}

fn count(world: &World) -> usize {
    world.iter::<dyn AnyEntity>().count()
}

fn first<T: Entity>(world: &World) -> (EntityRef<T>, &T) {
    world.iter::<T>().next().unwrap()
}

/// A small world with a little of everything, in the middle of a tick.
fn sample(game: WorldBuilder) -> World {
    use std::time::Duration;

    use entity_core::Timer;

    let mut world = game.resource(Score(7)).build().unwrap();
    let leader = world.spawn::<Wolf>(|wolf| wolf.body.health = 40);
    let den = world.spawn::<Den>(|den| (den.gold, den.cubs) = (30, 1));
    let cub = world.children(den).next().unwrap();
    world.set_parent(leader, den).unwrap();
    world.set_tag(den, "cave");
    let (spark, dead) = (world.spawn::<game::Spark>(|_| ()), world.spawn::<Wolf>(|_| ()));
    world.destroy(dead);
    world.advance(Duration::from_millis(25));

    let after = Timer::after(&world, Duration::from_secs(2));
    let every = Timer::every(&world, Duration::from_millis(500));
    let wolf = world.get_mut(leader).unwrap();
    (wolf.bite, wolf.body.pulse, wolf.home) = (after, every, Some(den));
    wolf.mood = Mood::Resting { until: after, depth: 3 };
    wolf.grudges = [(cub, 1), (spark.any(), 2), (dead.any(), 3)].into();
    world.spawn::<Vault>(|vault| {
        vault.fill();
        vault.queue = [[cub, EntityRef::dangling()].into()].into();
        vault.trap = Some(Trap::Pit { owner: leader.any(), reset: every });
    });
    world
}
