//! W10: a large world of which each client sees a little.

use std::f32::consts::PI;
use std::hash::Hasher;
use std::sync::Arc;

use entity_core::prelude::*;
use entity_net::prelude::*;
use rayon::ThreadPool;

use super::game::{Exact, Idle, game, populate};
use super::session::Session;
use crate::measure::Tick;
use crate::model::Rng;
use crate::workloads::{TICKS, WARM_UP};

/// 100,000 entities fill a square of 1,000 by 1,000.
const DENSITY: f32 = 0.1;
const SEEN: f32 = 500.0;

/// A tenth of the entities move, and each client's view rides on one of those, away from the edge.
pub fn plane(entities: usize, clients: usize) -> Vec<Tick> {
    plane_on(None, entities, clients).0
}

/// The same with the server on a `pool`, and with a hash of its packets.
pub fn plane_on(
    pool: Option<Arc<ThreadPool>>,
    entities: usize,
    clients: usize,
) -> (Vec<Tick>, u64) {
    let (radius, half_side) =
        ((SEEN / DENSITY / PI).sqrt(), (entities as f32 / DENSITY).sqrt() / 2.0);
    let config = Config::new().view_radius(radius);
    let config =
        config.position::<Exact>(|body| [body.x, body.y]).position::<Idle>(|body| [body.x, body.y]);
    let (mut session, mut rng) = (Session::new(game::<Exact>, config), Rng::seeded());
    session.pool = pool;
    populate::<Exact>(session.server.world_mut(), entities, entities / 10, || {
        let mut mover = rng.mover();
        [mover.position.x, mover.position.y, _] = rng.vector(half_side);
        mover
    });
    let inland = |body: &Exact| body.x.abs().max(body.y.abs()) < half_side - radius;
    let movers = session.server.world().iter::<Exact>().filter(|(_, body)| inland(body));
    let eyes: Vec<_> = movers.map(|(entity, _)| entity).take(clients).collect();
    for &eye in &eyes {
        let client = session.connect(0);
        session.server.world_mut().set_viewpoint(client, eye);
    }
    session.ticks(WARM_UP);
    let ticks = session.ticks(TICKS);

    let centres: Vec<_> = eyes.iter().filter_map(|&eye| session.server.world().get(eye)).collect();
    session.check::<Exact>(|client, [x, y, ..]| {
        let (dx, dy) = (x - centres[client].x, y - centres[client].y);
        dx * dx + dy * dy <= radius * radius
    });
    (ticks, session.hasher.finish())
}
