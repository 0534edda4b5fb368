//! `press` on an `Option`: each payload reaches exactly one tick.

use std::time::Duration;

use entity_core::prelude::*;
use entity_net::prelude::*;

use crate::rig::{TICK, frame, lossless, lossy, run, spawn_for};

#[derive(Clone, Debug, PartialEq, SyncValue)]
enum Action {
    Say(String),
    Walk(Vec<[i16; 2]>),
    Point(EntityRef, bool),
    Throw,
}

#[derive(Default, SyncValue)]
struct Hand {
    held: Option<u8>,
    #[sync(press)]
    action: Option<Action>,
}

#[derive(Default, SyncValue)]
struct Controls {
    keys: Vec<u8>,
    #[sync(press)]
    slot: Option<u8>,
    hand: Hand,
}

#[entity(input = Controls)]
#[derive(Clone)]
struct Actor {
    #[sync]
    actions: Vec<Action>,
    #[sync]
    slots: Vec<u8>,
    #[sync]
    ticks_held: u32,
}

#[entity]
impl Actor {
    fn on_update(&mut self, ctx: &mut Ctx<Self>) {
        let Some(input) = ctx.input() else { return };
        if input.hand.action == Some(Action::Throw) {
            ctx.spawn_predicted::<Ball>(|_| ());
        }
        self.actions.extend(input.hand.action);
        self.slots.extend(input.slot);
        self.ticks_held += u32::from(input.hand.held == Some(3) && input.keys == [1, 2]);
    }
}

#[entity(predicted)]
struct Ball;

fn game() -> WorldBuilder {
    World::builder().register::<Actor>().register::<Ball>()
}

fn doing(action: Option<Action>) -> Controls {
    Controls { keys: vec![1, 2], slot: None, hand: Hand { held: Some(3), action } }
}

fn actions(count: i16, actor: EntityRef<Actor>) -> Vec<Action> {
    let action = |number| match number % 4 {
        0 => Action::Point(actor.any(), number % 8 == 0),
        1 => Action::Walk(vec![[number, -number]; number as usize % 7]),
        // Twice the same.
        _ => Action::Say(format!("word {}", number / 4)),
    };
    (0..count).map(action).collect()
}

fn acting(link: Link) -> (Sim, ClientId, EntityRef<Actor>) {
    let mut sim = Sim::new(game).unwrap();
    let me = sim.connect(link);
    let actor = spawn_for(&mut sim, me);
    run(&mut sim, 100);
    (sim, me, actor)
}

#[track_caller]
fn assert_both_did(sim: &mut Sim, me: ClientId, actor: EntityRef<Actor>, actions: &[Action]) {
    run(sim, 100);
    assert_eq!(sim.server().get(actor).unwrap().actions, actions);
    assert_eq!(sim.client(me).get(actor).unwrap().actions, actions);
}

#[test]
fn each_of_a_hundred_arrives_once_and_in_order_at_any_frame_rate() {
    for fps in [30, 144] {
        let (mut sim, me, actor) = acting(lossy(fps.into()).duplicate(0.3));
        let (all, mut rng) = (actions(100, actor), fastrand::Rng::with_seed(1));
        for action in &all {
            sim.client(me).set_input(actor, doing(Some(action.clone())));
            for _ in 0..rng.u32(..fps / 12 + 1) {
                sim.advance(frame(fps));
                sim.client(me).set_input(actor, doing(None));
            }
        }
        assert_both_did(&mut sim, me, actor, &all);
    }
}

#[test]
fn several_within_a_tick_take_a_tick_each_and_are_predicted() {
    let (mut sim, me, actor) = acting(lossless(1));
    let all = actions(5, actor);
    for (slot, action) in (0..).zip(&all) {
        let input = Controls { slot: Some(slot), ..doing(Some(action.clone())) };
        sim.client(me).set_input(actor, input);
    }
    let first = sim.client(me).tick();
    for _ in 0..7 {
        sim.step();
        let ticks = (sim.client(me).tick() - first) as usize;
        let predicted = sim.client(me).get(actor).unwrap();
        assert_eq!(predicted.actions, all[..ticks.min(5)]);
        assert_eq!(predicted.slots, [0, 1, 2, 3, 4][..ticks.min(5)]);
        assert_eq!(predicted.ticks_held as usize, ticks, "the rest of the input holds");
    }
    assert_both_did(&mut sim, me, actor, &all);
    assert_eq!(sim.stats(me).corrections, 0);
}

#[test]
fn those_that_arrive_too_late_take_later_ticks_in_order() {
    let spoilers = [lossless(2).latency(Duration::from_millis(300)), lossless(2).loss(1.0)];
    for spoiler in spoilers {
        let (mut sim, me, actor) = acting(lossless(2));
        let all = actions(40, actor);
        for (tick, action) in all.iter().enumerate() {
            sim.set_link(me, if (5..20).contains(&tick) { spoiler } else { lossless(2) });
            sim.client(me).set_input(actor, doing(Some(action.clone())));
            sim.step();
        }
        assert_both_did(&mut sim, me, actor, &all);
        assert!(sim.stats(me).corrections > 0);
    }
}

#[test]
fn one_that_waits_gets_the_servers_id_of_a_predicted_spawn() {
    let (mut sim, me, actor) = acting(lossless(3));
    sim.client(me).set_input(actor, doing(Some(Action::Throw)));
    run(&mut sim, 2);
    let (first, _) = sim.client(me).iter::<Ball>().next().unwrap();
    for action in actions(30, actor).into_iter().chain([Action::Point(first.any(), true)]) {
        sim.client(me).set_input(actor, doing(Some(action)));
    }
    run(&mut sim, 60);
    let (ball, _) = sim.server().iter::<Ball>().next().unwrap();
    let last = sim.server().get(actor).unwrap().actions.last().cloned();
    assert_eq!(last, Some(Action::Point(ball.any(), true)));
}

#[test]
fn a_bot_and_a_player_with_no_network_keep_the_first_64_that_wait() {
    let mut sim = Sim::new(game).unwrap();
    let mut alone = game().build().unwrap();
    let [bot, player] = [sim.server(), &mut alone].map(|world| {
        let actor = world.spawn::<Actor>(|_| ());
        for action in actions(100, actor) {
            world.set_input(actor, doing(Some(action)));
        }
        world.set_input(actor, Controls { slot: Some(9), ..doing(None) });
        actor
    });
    alone.advance(TICK * 10);
    let mut fork = alone.fork().unwrap();
    for _ in 0..10 {
        sim.advance(TICK * 10);
        alone.advance(TICK * 10);
        fork.advance(TICK * 10);
    }
    for (world, actor) in [(sim.server_ref(), bot), (&alone, player), (&fork, player)] {
        assert_eq!(world.get(actor).unwrap().actions, actions(64, actor));
        assert_eq!(world.get(actor).unwrap().slots, [9]);
    }
}

#[test]
fn a_former_owners_payloads_reach_nobody_elses_ticks() {
    let (mut sim, me, actor) = acting(lossless(4));
    for action in actions(60, actor) {
        sim.client(me).set_input(actor, doing(Some(action)));
    }
    sim.server().clear_owner(actor);
    sim.server().set_input(actor, doing(None));
    run(&mut sim, 20);
    sim.server().set_owner(actor, me);
    run(&mut sim, 20);
    sim.client(me).set_input(actor, doing(None));
    assert_both_did(&mut sim, me, actor, &[]);
}
