//! Views at the ends of what an `f32` can hold.

use entity_core::prelude::*;
use entity_net::prelude::*;

use crate::probe::Playing;

#[entity]
struct Star {
    #[sync]
    at: [f32; 2],
}

struct Sky {
    sim: Sim,
    client: ClientId,
    eye: EntityRef<Star>,
}

impl Sky {
    fn new(radius: f32, margin: f32, eye_at: f32) -> Self {
        let config = Config::new().position::<Star>(|it| it.at).view_radius(radius);
        let game = || World::builder().register::<Star>();
        let mut sim = Sim::with_config(game, config.view_margin(margin)).unwrap();
        let client = sim.connect(Link::perfect());
        let eye = sim.server().spawn::<Star>(|it| it.at = [eye_at, 0.0]);
        sim.server().set_viewpoint(client, eye);
        Self { sim, client, eye }
    }

    /// Whether a star is seen at each of the places that it moves through.
    fn follow<const N: usize>(&mut self, path: [f32; N]) -> [bool; N] {
        let star = self.sim.server().spawn::<Star>(|_| ());
        path.map(|x| {
            self.sim.server().get_mut(star).unwrap().at[0] = x;
            self.sim.steps(3);
            self.sim.client(self.client).is_alive(star)
        })
    }
}

#[test]
fn a_radius_and_its_margin_hold_at_any_scale() {
    for unit in [1e-30, 1.0, 1e20, 1e37] {
        let path = [5.1, 4.9, 7.9, 8.1, 7.9, -4.9].map(|x| x * unit);
        let seen = Sky::new(5.0 * unit, 3.0 * unit, 0.0).follow(path);
        assert_eq!(seen, [false, true, true, false, false, true], "in units of {unit}");
    }
}

#[test]
fn a_radius_and_its_margin_may_add_up_to_more_than_the_largest_float() {
    let seen = Sky::new(3e38, 2e38, -3e38).follow([1e38, -1e38, 1e38, 3e38]);
    assert_eq!(seen, [false, true, true, false]);
    assert_eq!(Sky::new(1.0, f32::MAX, 0.0).follow([2.0, 1.0, 1e38]), [false, true, true]);
}

#[test]
fn a_position_that_is_not_finite_is_near_nothing() {
    for (radius, margin) in [(1.0, 0.0), (1.0, f32::MAX), (f32::MAX, f32::MAX)] {
        for nowhere in [f32::INFINITY, f32::NEG_INFINITY, f32::NAN] {
            let mut sky = Sky::new(radius, margin, 0.0);
            assert_eq!(sky.follow([nowhere, 0.5, nowhere, 0.5]), [false, true, false, true]);
            sky.sim.server().get_mut(sky.eye).unwrap().at[0] = nowhere;
            assert_eq!(sky.follow([0.0, nowhere]), [false, false]);
        }
    }
}

#[test]
fn each_client_keeps_its_own_crowd_in_the_margin_while_that_changes_hands() {
    let Sky { mut sim, client, eye } = Sky::new(5.0, 3.0, 0.0);
    let stars: Vec<_> = (0..20_000).map(|_| sim.server().spawn::<Star>(|_| ())).collect();
    sim.steps(3);
    stars.iter().for_each(|&star| sim.server().get_mut(star).unwrap().at[0] = 7.0);
    let latecomer = sim.connect(Link::perfect());
    sim.server().set_viewpoint(latecomer, eye);
    sim.steps(3);
    stars.iter().for_each(|&star| _ = sim.server().set_parent(star, eye));
    sim.steps(10);
    let seen = [client, latecomer].map(|id| sim.client(id).iter::<Star>().count());
    assert_eq!(seen, [20_001, 1]);
}
