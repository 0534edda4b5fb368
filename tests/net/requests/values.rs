//! What a request has changed is there when its answer is.

use std::time::Duration;

use entity_core::prelude::*;
use entity_net::prelude::*;

use super::game::*;
use crate::probe::{Playing, Probing};

/// Takes items one after another. The chest, the predicted bag and the tally must show each.
#[track_caller]
fn take_many(camp: &mut Camp, count: u32) {
    let (hero, chest) = (camp.hero, camp.chest);
    let first = camp.sim.server().at(hero).bag + 1;
    camp.client().set_input(hero, true);
    for bag in first..first + count {
        camp.loot();
        let has_ended = (0..1000).any(|_| {
            camp.sim.advance(Duration::from_millis(20));
            !camp.client().get(hero).unwrap().outcomes.is_empty()
        });
        assert!(has_ended);
        let outcomes = std::mem::take(&mut camp.client().at(hero).outcomes);
        assert_eq!(outcomes, [(Ok(Ok(Loot(bag))), [bag, bag])]);
        assert_eq!(camp.client().at(chest).items, 1000 - bag);
    }
}

#[test]
fn under_heavy_loss_at_any_send_rate() {
    for every in [1, 3, 7] {
        let link = far(every.into()).loss(0.3).duplicate(0.2);
        take_many(&mut Camp::with(config().send_every(every), link), 25);
    }
}

#[test]
fn on_a_full_link_with_no_more_sent_than_its_budget() {
    let config = config().byte_budget(4_000).priority::<Gnat>(50.0);
    let mut camp = Camp::with(config, far(1).loss(0.1));
    (0..200).for_each(|at| _ = camp.sim.server().spawn::<Gnat>(|gnat| gnat.at = at));
    camp.sim.steps(100);
    let (bytes, tick) = (camp.sim.bytes_sent(camp.me), camp.sim.server().tick());
    take_many(&mut camp, 12);
    let ticks = camp.sim.server().tick() - tick;
    assert!(ticks < 12 * 40, "{ticks} ticks");
    assert!(camp.sim.bytes_sent(camp.me) - bytes < ticks * 4_400 / 50);
}

#[test]
fn in_a_pause_and_in_slow_motion() {
    for scale in [0.0, 0.1] {
        let mut camp = Camp::with(config(), far(2).loss(0.1));
        camp.sim.server().set_time_scale(scale).unwrap();
        take_many(&mut camp, 5);
        camp.sim.server().set_time_scale(1.0).unwrap();
        take_many(&mut camp, 2);
    }
}

#[test]
fn after_an_outage_that_outlasts_the_wait_for_events() {
    let mut camp = Camp::new();
    camp.loot();
    while camp.sim.server().at(camp.hero).bag == 0 {
        camp.sim.step();
    }
    camp.sim.set_link(camp.me, far(1).loss(1.0));
    camp.sim.steps(100);
    camp.sim.set_link(camp.me, far(1).loss(0.3));
    camp.sim.steps(100);
    let hero = camp.hero;
    assert_eq!(camp.client().at(hero).outcomes, [(Ok(Ok(Loot(1))), [1, 1])]);
}

#[test]
fn an_answer_that_changes_nothing_predicted_shows_in_the_frame_that_applies_its_tick() {
    let mut camp = Camp::with(config().send_every(3), far(3).loss(0.2));
    let bell = camp.chest.upcast::<Bell>();
    for rings in 1..20 {
        let mut reply = camp.client().request(bell, Bell::ring_rpc());
        while camp.client().at(bell).rings < rings {
            assert_eq!(reply.try_take(), None);
            camp.sim.step();
        }
        assert_eq!(reply.try_take(), Some(Ok(rings)));
    }
}
