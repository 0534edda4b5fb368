//! Owners that come from far up the family tree.

use entity_core::prelude::*;
use entity_net::prelude::*;

use crate::probe::Playing;

#[entity(input = u8)]
struct Bead {
    calls: u32,
}

#[entity]
impl Bead {
    #[rpc(owner)]
    fn ping(&mut self, ctx: &mut Ctx<Self>) {
        ctx.send_rpc(ctx.me(), Self::pong_rpc());
    }

    #[rpc(server)]
    fn pong(&mut self) {
        self.calls += 1;
    }
}

#[entity]
struct Knot;

#[entity]
impl Knot {
    #[rpc(all)]
    fn tug(&mut self, ctx: &mut Ctx<Self>) {
        assert_eq!(ctx.owner(ctx.me()), None);
    }
}

fn sim() -> (Sim, ClientId) {
    let game = || World::builder().register::<Bead>().register::<Knot>();
    let mut sim = Sim::new(game).unwrap();
    let client = sim.connect(Link::perfect());
    sim.steps(3);
    (sim, client)
}

fn below<T: Entity>(world: &mut World, parent: EntityRef<impl Sized>) -> EntityRef<T> {
    world.spawn_with(SpawnOptions::new().parent(parent), |_| ()).unwrap()
}

/// Walking to the root each time would take a billion steps.
#[test]
fn rpcs_and_inputs_along_a_chain_of_thirty_thousand_walk_it_once() {
    let (mut sim, client) = sim();
    let world = sim.server();
    world.spawn_with::<Knot>(SpawnOptions::new().owner(client), |_| ()).unwrap();
    let root = world.spawn::<Knot>(|_| ());
    let end = (0..30_000).fold(root, |parent, _| {
        let knot = below(world, parent);
        world.send_rpc(knot, Knot::tug_rpc());
        knot
    });
    let beads: Vec<EntityRef<Bead>> = (0..500).map(|_| below(world, end)).collect();
    sim.steps(60);
    assert!(sim.client(client).is_alive(end));

    sim.server().set_owner(root, client);
    beads.iter().for_each(|&bead| _ = sim.server().send_rpc(bead, Bead::ping_rpc()));
    sim.steps(20);
    beads.iter().for_each(|&bead| sim.client(client).set_input(bead, 1));
    sim.steps(20);
    assert!(sim.server().iter::<Bead>().all(|(_, bead)| bead.calls == 1));
}

#[test]
fn an_owner_is_the_nearest_ancestors_whatever_has_changed_since_it_was_last_asked_for() {
    for seed in 0..10 {
        let (mut rng, (mut sim, first)) = (fastrand::Rng::with_seed(seed), sim());
        let clients = [first, sim.connect(Link::perfect())];
        let mut knots = vec![(sim.server().spawn::<Knot>(|_| ()), None)];
        for _ in 0..600 {
            let world = sim.server();
            let (at, other) = (rng.usize(..knots.len()), knots[rng.usize(..knots.len())].0);
            let (knot, last) = (knots[at].0, knots[knots.len() - 1].0);
            match rng.u8(..40) {
                0 => {
                    knots[at].1 = Some(clients[rng.usize(..2)]);
                    world.set_owner(knot, knots[at].1.unwrap());
                }
                1..=6 => {
                    knots[at].1 = None;
                    world.clear_owner(knot);
                }
                7 => _ = world.set_parent(knot, other),
                8 if last != knots[0].0 && !world.children(last).any(|_| true) => {
                    world.destroy(last);
                    knots.pop();
                }
                9 => sim.step(),
                10..=22 => knots.push((below(world, last), None)),
                _ => {}
            }
            let world = sim.server();
            let asked = knots[rng.usize(..knots.len())].0;
            let mut line = std::iter::successors(Some(asked.any()), |&it| world.parent(it));
            let own = |it: EntityRef| knots.iter().find(|(knot, _)| *knot == it)?.1;
            assert_eq!(world.owner(asked), line.find_map(own), "seed {seed}");
        }
    }
}
