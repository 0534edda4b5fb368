//! Each request ends once, with its answer or with why there is none.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use entity_core::prelude::*;
use entity_net::prelude::*;
use entity_net::{DisconnectReason, RequestError, RpcOutcome, Status};

use super::game::*;
use crate::probe::{Playing, Probing, dead_link};

#[test]
fn a_viewer_gets_what_a_class_or_a_part_returns() {
    let mut camp = Camp::new();
    assert_eq!(camp.call(Chest::take_rpc(camp.hero)), Ok(Ok(Loot(1))));
    assert_eq!(camp.call(Chest::take_rpc(EntityRef::dangling())), Ok(Err(Refusal::NoHero)));
    let bell = camp.chest.upcast();
    assert_eq!(camp.client().send_rpc::<Bell>(bell, Bell::ring_rpc()), RpcOutcome::Sent);
    let reply = camp.client().request(bell, Bell::ring_rpc());
    assert_eq!(camp.wait(reply), Ok(2));
}

#[test]
fn answers_find_their_own_replies_past_those_that_were_dropped() {
    let mut camp = Camp::with(config(), far(2).loss(0.3).duplicate(0.3));
    let mut replies = Vec::new();
    for number in 0..60 {
        let reply = camp.ask(Chest::echo_rpc(vec![number], 2));
        replies.extend((number % 3 == 0).then_some((number, reply)));
        camp.sim.steps(u32::from(number % 2));
    }
    for (number, reply) in replies {
        assert_eq!(camp.wait(reply), Ok(vec![number; 2]));
    }
}

#[test]
fn only_the_owner_may_ask_for_an_owners_rpc() {
    let mut camp = Camp::new();
    assert_eq!(camp.ask(Chest::lock_rpc()).try_take(), Some(Err(RequestError::NotAllowed)));
    assert_eq!(camp.ask(Chest::creak_rpc()).try_take(), Some(Err(RequestError::NotAllowed)));
    camp.sim.server().set_owner(camp.chest, camp.me);
    camp.sim.steps(20);
    assert_eq!(camp.call(Chest::lock_rpc()), Ok(()));
    camp.sim.server().clear_owner(camp.chest);
    assert_eq!(camp.call(Chest::lock_rpc()), Err(RequestError::NotAllowed));
    assert_eq!(served(camp.sim.server()), ["lock"]);
}

#[test]
fn a_request_for_what_is_destroyed_on_its_way_or_before_is_gone() {
    let mut camp = Camp::new();
    camp.sim.server().destroy(camp.chest);
    assert_eq!(camp.call(Chest::spring_rpc(Trap::Dud)), Err(RequestError::Gone));
    assert_eq!(camp.ask(Chest::spring_rpc(Trap::Dud)).try_take(), Some(Err(RequestError::Gone)));
}

#[test]
fn a_method_that_destroys_or_hides_its_entity_or_kicks_its_sender_still_answers() {
    for trap in [Trap::Explode, Trap::Vanish, Trap::Kick] {
        let mut camp = Camp::with(config(), far(3).loss(0.2));
        assert_eq!(camp.call(Chest::spring_rpc(trap)), Ok(trap));
        camp.sim.steps(if trap == Trap::Kick { 50 } else { 0 });
        assert!(!camp.sim.client(camp.me).is_alive(camp.chest), "{trap:?}");
    }
}

#[test]
fn a_panic_on_the_server_ends_its_request_and_no_other() {
    for length in [20, 100] {
        let mut camp = Camp::new();
        let traps = [Trap::Panic, Trap::Dud, Trap::PanicLater, Trap::Dud];
        let mut replies = traps.map(|trap| camp.ask(Chest::spring_rpc(trap)));
        let mut frame = || camp.sim.advance(Duration::from_millis(length));
        let panics = (0..30).filter(|_| catch_unwind(AssertUnwindSafe(&mut frame)).is_err());
        assert_eq!(panics.count(), 2);
        assert_eq!(
            replies.each_mut().map(|reply| reply.try_take().unwrap()),
            [Err(RequestError::Panicked), Ok(Trap::Dud), Ok(Trap::PanicLater), Ok(Trap::Dud)]
        );
    }
}

#[test]
fn a_panic_in_a_hook_that_takes_an_answer_loses_no_other() {
    let mut camp = Camp::new();
    let (hero, reply) = (camp.hero, camp.ask(Chest::spring_rpc(Trap::Dud)));
    camp.client().with(hero, |_, ctx| reply.then(ctx, |_, _, _| panic!("boom")));
    camp.loot();
    let panics = (0..30).filter(|_| catch_unwind(AssertUnwindSafe(|| camp.sim.step())).is_err());
    assert_eq!(panics.count(), 1);
    assert_eq!(camp.client().at(hero).outcomes, [(Ok(Ok(Loot(1))), [1, 1])]);
}

#[test]
fn arguments_or_an_answer_past_a_limit_end_the_request_and_not_the_connection() {
    let mut camp = Camp::with(config().max_request_bytes(1_000).max_value_bytes(40_000), far(4));
    let mut reply = camp.ask(Chest::echo_rpc(vec![1; 999], 1));
    assert_eq!(reply.try_take(), Some(Err(RequestError::TooLarge)));
    assert_eq!(camp.call(Chest::echo_rpc(vec![1, 2], 20_000)), Err(RequestError::TooLarge));
    assert_eq!(camp.call(Chest::echo_rpc(vec![1, 2], 2_000)), Ok([1, 2].repeat(2_000)));
}

#[test]
fn a_client_that_asks_for_more_than_its_backlog_holds_is_dropped() {
    let mut camp = Camp::with(config().max_backlog_bytes(20_000), far(5));
    let noise: Vec<_> = (0..100).map(|seed| fastrand::Rng::with_seed(seed).u8(..)).collect();
    let replies = [(); 30].map(|()| camp.ask(Chest::echo_rpc(noise.clone(), 50)));
    for reply in replies {
        assert_eq!(camp.wait(reply), Err(RequestError::Disconnected));
    }
    assert!(matches!(camp.sim.ending(camp.me), DisconnectReason::Limit(_)));
}

#[test]
fn however_a_connection_ends_a_waiting_hook_hears_it_once_before_its_entity_goes() {
    let endings: [fn(&mut Camp); 4] = [
        |camp| camp.sim.disconnect(camp.me),
        |camp| camp.sim.shut_down(),
        |camp| camp.sim.server().kick(camp.me, "go"),
        |camp| camp.sim.set_link(camp.me, dead_link()),
    ];
    for end in endings {
        let mut camp = Camp::with(config().timeout(Duration::from_secs(1)), far(6));
        let (hero, mut reply) = (camp.hero, camp.ask(Chest::spring_rpc(Trap::Dud)));
        let heard = Arc::new(Mutex::new(Vec::new()));
        let (ear, copy) = (Arc::clone(&heard), reply.clone());
        camp.client().with(hero, |_, ctx| {
            copy.then(ctx, move |_, _, outcome| ear.lock().unwrap().push(outcome));
        });
        end(&mut camp);
        camp.sim.steps(100);
        assert_eq!(*heard.lock().unwrap(), [Err(RequestError::Disconnected)]);
        assert_eq!(reply.try_take(), Some(Err(RequestError::Disconnected)));
        let mut later = camp.ask(Chest::spring_rpc(Trap::Dud));
        assert_eq!(later.try_take(), Some(Err(RequestError::Disconnected)));
    }
}

#[test]
fn a_reply_outlives_its_world_on_another_thread() {
    let mut camp = Camp::new();
    let mut reply = camp.ask(Chest::spring_rpc(Trap::Dud));
    drop(camp);
    let outcome = std::thread::spawn(move || reply.try_take()).join().unwrap();
    assert_eq!(outcome, Some(Err(RequestError::Disconnected)));
}

#[test]
fn a_hook_whose_entity_is_gone_does_not_run() {
    let mut camp = Camp::new();
    let (chest, mut reply) = (camp.chest, camp.ask(Chest::spring_rpc(Trap::Explode)));
    camp.client().with(chest, |_, ctx| reply.clone().then(ctx, |_, _, _| unreachable!()));
    camp.sim.steps(30);
    assert_eq!(reply.try_take(), Some(Ok(Trap::Explode)));
}

#[test]
fn what_a_leaver_sent_is_served_in_order_before_the_game_hears_that_it_left() {
    let mut camp = Camp::new();
    camp.sim.server().set_owner(camp.chest, camp.me);
    let other = camp.sim.server().spawn::<Chest>(|_| ());
    camp.sim.steps(20);
    // Its clock is still far ahead, so the request would have to wait.
    camp.sim.set_link(camp.me, Link::perfect());
    camp.sim.steps(5);
    let chest = camp.chest;
    _ = camp.client().request(other, Chest::spring_rpc(Trap::Dud));
    camp.client().send_rpc(chest, Chest::lock_rpc());
    camp.sim.steps(2);
    assert_eq!(served(camp.sim.server()), [""; 0]);
    camp.sim.disconnect(camp.me);
    assert_eq!(served(camp.sim.server()), ["Dud", "lock", "left", "left"]);
}

#[test]
fn calls_that_wait_count_against_the_limit_on_requests() {
    let mut camp = Camp::with(config().max_requests_per_tick(10), far(7));
    camp.sim.set_link(camp.me, Link::perfect());
    for _ in 0..10 {
        (0..9).for_each(|_| _ = camp.ask(Chest::spring_rpc(Trap::Dud)));
        camp.sim.step();
    }
    let Status::Disconnected(DisconnectReason::Limit(text)) = camp.sim.status(camp.me) else {
        panic!("{}", camp.sim.status(camp.me));
    };
    assert!(text.contains("max_requests_per_tick"), "{text}");
}

#[test]
fn builds_that_differ_in_an_answer_or_in_who_may_ask_refuse_to_connect() {
    macro_rules! door {
        ($from:ident, $answer:ty) => {{
            #[entity]
            struct Door;

            #[entity]
            impl Door {
                #[rpc(server, from = $from)]
                fn open(&mut self) -> $answer {
                    Default::default()
                }
            }
            World::builder().register::<Door>()
        }};
    }
    for other in [door!(owner, u8), door!(viewers, bool)] {
        let mut sim = Sim::new(|| door!(viewers, u8)).unwrap();
        let client = sim.connect_as(other, Link::perfect()).unwrap();
        sim.steps(2);
        assert!(sim.ending(client).to_string().contains("Door::open"));
    }
}
