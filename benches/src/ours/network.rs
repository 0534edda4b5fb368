//! W0 to W5 and W9: every client sees everything.

use std::collections::VecDeque;

use entity_core::prelude::*;
use entity_net::Config;

use super::game::{Body, Exact, Idle, game, populate};
use super::session::Session;
use crate::measure::Tick;
use crate::model::Rng;
use crate::workloads::{Steady, TICKS, WARM_UP};

pub fn steady<T: Body>(workload: &Steady) -> Vec<Tick> {
    let (mut session, mut rng) = (Session::new(game::<T>, Config::new()), Rng::seeded());
    let alive =
        populate::<T>(session.server.world_mut(), workload.entities, workload.moving, || {
            rng.mover()
        });
    let mut alive = VecDeque::from(alive);
    (0..workload.clients).for_each(|_| _ = session.connect(0));
    let mut replace_oldest = |world: &mut World| {
        alive.drain(..workload.churn).for_each(|oldest| _ = world.destroy(oldest));
        alive.extend(
            (0..workload.churn).map(|_| world.spawn::<Idle>(|body| body.start(rng.mover())).any()),
        );
    };
    let mut ticks: Vec<_> =
        (0..WARM_UP + TICKS).map(|_| session.tick(&mut replace_oldest)).collect();
    session.check::<T>(|_, _| true);
    ticks.split_off(WARM_UP)
}

/// One-way latencies spread over 10 to 100 ms, rounded up to whole ticks, and 2% loss.
pub fn rough<T: Body>(workload: &Steady) -> Vec<Tick> {
    let (mut session, mut rng) = (Session::new(game::<T>, Config::new()), Rng::seeded());
    populate::<T>(session.server.world_mut(), workload.entities, workload.moving, || rng.mover());
    session.loss = 2;
    for client in 0..workload.clients {
        session.connect((10 + 90 * client / (workload.clients - 1)).div_ceil(20));
    }
    session.ticks(6 * WARM_UP);
    let ticks = session.ticks(TICKS);
    session.server.world_mut().disable(Phase::Control);
    session.ticks(4 * WARM_UP);
    session.check::<T>(|_, _| true);
    ticks
}

/// The ticks in which the server sends an idle world to a client that joins.
pub fn join(entities: usize) -> Vec<Tick> {
    let (mut session, mut rng) = (Session::new(game::<Exact>, Config::new()), Rng::seeded());
    let first = populate::<Exact>(session.server.world_mut(), entities, 0, || rng.mover())[0];
    session.ticks(WARM_UP);
    session.connect(0);
    let mut ticks = Vec::new();
    while !session.players[0].client.world().is_alive(first) {
        assert!(ticks.len() < 1_000, "the join does not end");
        ticks.push(session.tick(|_| ()));
    }
    session.check::<Exact>(|_, _| true);
    ticks
}
