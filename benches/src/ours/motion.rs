//! The small game, a recording, and a world in which nothing happens.

use entity_core::prelude::*;
use entity_net::prelude::*;
use glam::{Quat, Vec3};

use super::game::{Exact, game, populate};
use super::session::Session;
use crate::measure::Tick;
use crate::model::Rng;
use crate::motion::recording::{self, POSITION_STEP, Pose, ROTATION_STEP};
use crate::motion::skirmish::{self, Craft, PLAYERS, STEP};
use crate::motion::{Actor, Cast};

/// A link: its latency one way in ticks, and how many of 100 packets it loses.
pub type Conditions = (usize, usize);

/// Enough ticks for the last values to arrive.
const REST: usize = 40;

#[entity(predicted)]
struct Ship {
    #[sync]
    pilot: u8,
    #[sync(quantize = STEP, interpolate)]
    position: [f32; 2],
    #[sync(quantize = STEP, interpolate = radians)]
    heading: f32,
    #[sync]
    health: u8,
}

#[entity(predicted)]
struct Bolt {
    #[sync]
    pilot: u8,
    #[sync(quantize = STEP, interpolate)]
    position: [f32; 2],
    #[sync(quantize = STEP)]
    heading: f32,
}

/// Each player owns a ship and its bolts, and so gets their floats exactly.
pub fn skirmish(frames: &[Vec<Craft>], (latency, loss): Conditions) -> Vec<Tick> {
    let game = || World::builder().register::<Ship>().register::<Bolt>();
    let mut session = Session::new(game, Config::new()).at_rate(skirmish::TICK_RATE);
    session.loss = loss;
    let players = [(); PLAYERS].map(|()| session.connect(latency));
    session.ticks(REST);
    let show = |world: &mut World, entity: Option<EntityRef>, craft: &Craft| {
        let Craft { pilot, position, heading, .. } = *craft;
        let entity = entity.unwrap_or_else(|| {
            let entity = match craft.health {
                Some(_) => world.spawn::<Ship>(|_| ()).any(),
                None => world.spawn::<Bolt>(|_| ()).any(),
            };
            world.set_owner(entity, players[usize::from(pilot)]);
            entity
        });
        match craft.health {
            Some(health) => put(world, entity, Ship { pilot, position, heading, health }),
            None => put(world, entity, Bolt { pilot, position, heading }),
        }
        entity
    };
    let ticks = play(&mut session, frames, show);
    check::<Ship>(&session, STEP, |ship| [ship.position[0], ship.position[1], ship.heading]);
    check::<Bolt>(&session, STEP, |bolt| [bolt.position[0], bolt.position[1], bolt.heading]);
    ticks
}

#[entity]
struct RigidBody {
    #[sync(quantize = POSITION_STEP, interpolate)]
    position: Vec3,
    #[sync(quantize = ROTATION_STEP, interpolate)]
    rotation: Quat,
}

pub fn recording(frames: &[Vec<Pose>], (latency, loss): Conditions) -> Vec<Tick> {
    let game = || World::builder().runner("fixed", recording::TICK_RATE).register::<RigidBody>();
    let mut session = Session::new(game, Config::new()).at_rate(recording::TICK_RATE);
    session.loss = loss;
    session.connect(latency);
    session.ticks(REST);
    let ticks = play(&mut session, frames, |world, entity, pose| {
        let entity = entity.unwrap_or_else(|| world.spawn::<RigidBody>(|_| ()).any());
        let (position, rotation) = (pose.position.into(), Quat::from_array(pose.rotation));
        put(world, entity, RigidBody { position, rotation });
        entity
    });
    // Far out, a float's own rounding is coarser than the step.
    check::<RigidBody>(&session, POSITION_STEP, |it| it.position.clamp_length_max(1e3).into());
    check::<RigidBody>(&session, ROTATION_STEP * 4.0, |it| it.rotation.normalize().xyz().into());
    ticks
}

/// The ten seconds after ten minutes.
pub fn idle((latency, loss): Conditions) -> Vec<Tick> {
    let (mut session, mut rng) = (Session::new(game::<Exact>, Config::new()), Rng::seeded());
    populate::<Exact>(session.server.world_mut(), 100, 0, || rng.mover());
    session.loss = loss;
    session.connect(latency);
    session.ticks(10 * 60 * 50);
    let ticks = session.ticks(10 * 50);
    session.check::<Exact>(|_, _| true);
    ticks
}

fn play<A: Actor>(
    session: &mut Session,
    frames: &[Vec<A>],
    show: impl Fn(&mut World, Option<EntityRef>, &A) -> EntityRef,
) -> Vec<Tick> {
    let mut cast = Cast::new();
    let destroy = |world: &mut World, entity| _ = world.destroy(entity);
    let tick = |frame: &Vec<A>| session.tick(|world| cast.play(world, frame, destroy, &show));
    let ticks = frames.iter().map(tick).collect();
    session.ticks(REST);
    ticks
}

fn put<T: Entity>(world: &mut World, entity: EntityRef, value: T) {
    let entity = world.cast::<T>(entity).expect("an actor keeps its class");
    *world.get_mut(entity).expect("an actor is alive") = value;
}

/// Each client must hold exactly the server's `T`s, with their `floats` to within a `step`.
fn check<T: Entity>(session: &Session, step: f64, floats: fn(&T) -> [f32; 3]) {
    let server = session.server.world();
    for client in session.players.iter().map(|player| player.client.world()) {
        assert_eq!(client.iter::<T>().count(), server.iter::<T>().count(), "too many replicas");
        for (entity, ours) in server.iter::<T>() {
            let theirs = floats(client.get(entity).expect("a missing replica"));
            let mut errors = floats(ours).into_iter().zip(theirs).map(|(a, b)| (a - b).abs());
            assert!(errors.all(|error| f64::from(error) <= step), "a stale replica");
        }
    }
}
