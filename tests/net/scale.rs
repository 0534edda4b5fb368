//! Large worlds. Work that grew with the square of their size would never end here.

use std::time::Duration;

use entity_core::prelude::*;
use entity_net::prelude::*;

use crate::probe::{Playing, Spark};

#[entity]
struct Dot {
    #[sync]
    position: [i32; 2],
}

fn game() -> WorldBuilder {
    World::builder().register::<Dot>()
}

#[test]
fn a_client_joins_a_hundred_thousand_entities_at_ten_percent_loss_while_a_tenth_move() {
    let (mut sim, mut rng) = (Sim::new(game).unwrap(), fastrand::Rng::with_seed(13));
    let mut spawn =
        |_| sim.server().spawn::<Dot>(|it| it.position = [(); 2].map(|()| rng.i32(..9_999)));
    let dots: Vec<_> = (0..100_000).map(&mut spawn).collect();
    let client = sim.connect(Link::perfect().latency(Duration::from_millis(40)).loss(0.1).seed(13));
    let mut step_moving = |sim: &mut Sim| {
        for &dot in dots.iter().step_by(10) {
            sim.server().get_mut(dot).unwrap().position[0] += rng.i32(1..4);
        }
        sim.step();
    };
    let has_joined = (0..150).any(|_| {
        step_moving(&mut sim);
        sim.client(client).is_alive(dots[0])
    });
    assert!(has_joined);
    assert_eq!(sim.client(client).iter::<Dot>().count(), dots.len());

    let positions =
        |world: &World| world.iter::<Dot>().map(|(_, it)| it.position).collect::<Vec<_>>();
    let at_the_join = positions(sim.server());
    (0..30).for_each(|_| step_moving(&mut sim));
    assert!(positions(sim.client(client)).iter().zip(&at_the_join).all(|(now, then)| now >= then));
    sim.steps(30);
    assert!(positions(sim.client(client)) == positions(sim.server()));
}

#[test]
fn a_chain_of_two_hundred_thousand_is_joined_handed_over_and_destroyed() {
    // Any rule makes the server ask, for each link of the chain, whether its parent is seen.
    let config = Config::new().visible_if::<Spark>(|_, _, _| true);
    let mut sim = Sim::with_config(|| game().register::<Spark>(), config).unwrap();
    let root = sim.server().spawn::<Dot>(|_| ());
    let leaf = (1..200_000).fold(root, |parent, _| {
        sim.server().spawn_with(SpawnOptions::new().parent(parent), |_| ()).unwrap()
    });
    sim.step();
    let client = sim.connect(Link::perfect());
    sim.steps(40);
    let world = sim.client(client);
    assert_eq!(std::iter::successors(Some(leaf.any()), |&it| world.parent(it)).count(), 200_000);

    sim.server().set_owner(root, client);
    sim.steps(20);
    assert!(sim.client(client).is_mine(leaf));
    sim.server().destroy(root);
    sim.steps(20);
    assert_eq!(sim.client(client).iter::<Dot>().count(), 0);
}
