//! Groups that start hidden.

use entity_core::prelude::*;
use entity_net::prelude::*;

#[entity]
struct Card {
    #[sync(group = "face")]
    rank: u8,
}

fn game() -> WorldBuilder {
    World::builder().register::<Card>()
}

#[test]
fn a_group_that_starts_hidden_reaches_only_those_that_it_is_shown_to() {
    let mut sim = Sim::with_config(game, Config::new().hidden_group::<Card>("face")).unwrap();
    let [shown, other] = [(); 2].map(|()| sim.connect(Link::perfect()));
    let card = sim.server().spawn::<Card>(|card| card.rank = 7);
    sim.step();
    sim.server().set_group_visible(card, shown, "face", true);
    let latecomer = sim.connect(Link::perfect());
    sim.step();

    let [a, b, c] = [shown, other, latecomer].map(|client| sim.client_ref(client));
    let ranks = [sim.server_ref(), a, b, c].map(|world| world.get(card).unwrap().rank);
    assert_eq!(ranks, [7, 7, 0, 0]);
}

#[test]
fn hiding_a_misspelt_group_is_an_error_that_lists_the_groups() {
    let error = Sim::with_config(game, Config::new().hidden_group::<Card>("fase")).unwrap_err();
    assert_eq!(error.to_string(), r#"`Card` has no group named "fase": its groups are ["face"]"#);
}
