//! Looks for the throw that knocks the most off a tower, in 64 episodes.
//!
//! They run twice: in order, in one world that is reset, and then across threads, each in a fork of
//! a world whose tower has already settled. Both give the same results, bit for bit.
//!
//! ```text
//! cargo run -p entity-rapier --all-features --example episodes
//! ```

use std::error::Error;
use std::thread;

use entity_core::prelude::*;
use entity_rapier::dim2::{Attach, Physics, PhysicsScope, Transform, rapier::prelude::*};

const EPISODES: u32 = 64;
const THREADS: usize = 4;

#[entity]
#[derive(Clone)]
struct Floor {}

#[entity]
impl Floor {
    fn on_constructed(&mut self, ctx: &mut Ctx<Self>) {
        ctx.attach_collider(ColliderBuilder::cuboid(50.0, 1.0).translation(-Vector::Y), None);
    }
}

#[entity]
#[derive(Clone)]
struct Brick {
    #[sync]
    transform: Transform,
}

#[entity]
impl Brick {
    fn on_constructed(&mut self, ctx: &mut Ctx<Self>) {
        let body = ctx.attach_body(self, RigidBodyBuilder::dynamic(), |me| &mut me.transform);
        ctx.attach_collider(ColliderBuilder::cuboid(0.25, 0.25), Some(body));
    }
}

#[derive(Debug, PartialEq)]
struct Outcome {
    /// How many bricks lie on the floor.
    fallen: usize,
    checksum: u64,
}

fn build_tower(world: &mut World) {
    world.spawn::<Floor>(|_| {});
    for level in 0..6 {
        let place = Vector::new(4.0, 0.25 + 0.5 * level as f32);
        world.spawn::<Brick>(|brick| brick.transform.translation = place);
    }
    (0..10).for_each(|_| world.step());
}

fn throw(world: &mut World, degrees: u32) -> Outcome {
    let brick = world.spawn::<Brick>(|brick| brick.transform.translation.y = 1.0);
    if let Some(body) = world.rigid_body_mut(brick) {
        body.set_linvel(Vector::from_angle((degrees as f32).to_radians()) * 8.0, true);
    }
    (0..100).for_each(|_| world.step());
    let fallen = world.iter::<Brick>().filter(|(_, it)| it.transform.translation.y < 0.5);
    Outcome { fallen: fallen.count(), checksum: world.checksum() }
}

fn main() -> Result<(), Box<dyn Error>> {
    let game = World::builder().register::<Floor>().register::<Brick>();
    let mut world = game.plugin(Physics::new()).build()?;

    let mut in_order = Vec::new();
    for degrees in 0..EPISODES {
        build_tower(&mut world);
        in_order.push(throw(&mut world, degrees));
        world.reset();
    }

    build_tower(&mut world);
    let mut forks = Vec::new();
    for degrees in 0..EPISODES {
        forks.push((world.fork()?, degrees));
    }
    let across_threads: Vec<Outcome> = thread::scope(|scope| {
        let workers = forks.chunks_mut(EPISODES as usize / THREADS).map(|share| {
            let outcomes = share.iter_mut().map(|(fork, degrees)| throw(fork, *degrees));
            scope.spawn(|| outcomes.collect::<Vec<_>>())
        });
        let workers: Vec<_> = workers.collect();
        workers.into_iter().flat_map(|worker| worker.join().expect("an episode panicked")).collect()
    });

    if across_threads != in_order {
        return Err("the forks did not give the results of the episodes in order".into());
    }
    let best = in_order.iter().enumerate().max_by_key(|(_, outcome)| outcome.fallen);
    let (degrees, best) = best.ok_or("there were no episodes")?;
    println!("{EPISODES} episodes gave the same results in order and on {THREADS} threads");
    println!("a throw at {degrees} degrees leaves {} of 7 bricks on the floor", best.fallen);
    Ok(())
}
