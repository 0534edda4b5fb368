//! Requests that are on their way when their sender drops or is replaced.

use std::sync::{Arc, Mutex};

use entity_core::prelude::*;
use entity_net::RequestError;
use entity_net::prelude::*;

use super::game::*;

type Outcomes = Arc<Mutex<Vec<(u32, Result<usize, RequestError>)>>>;

/// Sends a request in each of these ticks, with a hook that writes down every outcome.
fn dig(sim: &mut Sim, client: ClientId, numbers: std::ops::Range<u32>, outcomes: &Outcomes) {
    let hero = hero_of(sim.client(client), client);
    for number in numbers {
        let outcomes = Arc::clone(outcomes);
        sim.client(client).with(hero, |_, ctx| {
            let reply = ctx.request(hero, Hero::dig_rpc(number));
            reply.then(ctx, move |_, _, outcome| outcomes.lock().unwrap().push((number, outcome)));
        });
        sim.step();
    }
}

#[test]
fn each_ends_once_and_runs_once_at_most_and_no_answer_reaches_the_next_connection() {
    let rejoins: [fn(&mut Sim, ClientId, Link) -> ClientId; 4] = [
        |sim, _, link| sim.connect_user(ANN, link.latency(seconds(0))),
        |sim, old, link| sim.reconnect(old, link),
        |sim, old, link| {
            sim.disconnect(old);
            sim.reconnect(old, link)
        },
        |sim, old, link| {
            sim.set_link(old, dead());
            wait(sim, 12);
            sim.reconnect(old, link)
        },
    ];
    for (way, rejoin) in rejoins.into_iter().enumerate() {
        let mut unanswered_runs = 0;
        for seed in 0..4 {
            let (mut sim, outcomes) = (start(config()), Outcomes::default());
            let old = sim.connect_user(ANN, rough(seed));
            run(&mut sim, 40);
            let hero = hero_of(sim.server(), old);
            dig(&mut sim, old, 0..20, &outcomes);
            let new = rejoin(&mut sim, old, rough(seed));
            run(&mut sim, 40);
            dig(&mut sim, new, 20..30, &outcomes);
            run(&mut sim, 40);

            let outcomes = outcomes.lock().unwrap();
            assert!(outcomes.iter().map(|&(number, _)| number).eq(0..30), "{way}: {outcomes:?}");
            let dug = &sim.server_ref().get(hero).unwrap().dug;
            assert!(dug.is_sorted_by(|a, b| a < b), "{way}: {dug:?}");
            for &(number, outcome) in outcomes.iter() {
                match outcome {
                    Ok(count) => assert_eq!(dug[count - 1], number),
                    Err(error) => {
                        assert_eq!((error, number < 20), (RequestError::Disconnected, true));
                        unanswered_runs += u32::from(dug.contains(&number));
                    }
                }
            }
            assert_eq!(secrets(sim.client_ref(new), hero).0, ANN + dug.len() as u64);
        }
        assert!(unanswered_runs > 0, "{way}: none was cut off after it had run");
    }
}
