//! Values that want five times the link.

use std::time::Duration;

use super::cases::{Case, Game, check_cases, ms};
use super::rig::Rig;

fn measure(case: Case) -> (bool, String) {
    let mut rig = Rig::new(case);
    let crowd = if case.game == Game::Crowded { 10 } else { 1 };
    rig.spawn_cargo(case.rate() * 5.0 * (rig.send_interval() * crowd).as_secs_f64());
    let client = rig.join();
    // The first seconds go to finding the rate, and the last to the calls on their way.
    let times = if case.is_brief() { [800, 1400, 1800] } else { [5_000, 20_000, 23_000] };
    let [rate_found, last_call, end] = times.map(|time| rig.now + ms(time));
    let (mut next_call, mut calls_on_their_way) = (rig.now, 0);
    let [mut slowest_at_first, mut slowest, mut oldest] = [Duration::ZERO; 3];
    let mut has_ticked = true;
    while rig.now < end {
        if has_ticked {
            rig.stir();
        }
        if rig.now >= next_call && rig.now < last_call {
            rig.call();
            next_call += ms(260);
            calls_on_their_way += 1;
        }
        has_ticked = rig.frame();
        for made in rig.take_calls(client) {
            calls_on_their_way -= 1;
            let worst = if made < rate_found { &mut slowest_at_first } else { &mut slowest };
            *worst = (rig.now - made).max(*worst);
        }
        if has_ticked && rig.now > rate_found {
            oldest = oldest.max(rig.oldest_cargo(client));
        }
    }
    assert_eq!(calls_on_their_way, 0, "{case}");
    let [at_first, slowest, oldest] =
        [slowest_at_first, slowest, oldest].map(|time| (time - case.path.one_way()).as_millis());
    let found = rig.sim.server_stats(client).unwrap().bandwidth.unwrap_or(0);
    let found = found as f64 / case.link_rate();
    let has_found_the_rate = (0.7..1.4).contains(&found) || case.rate() < case.link_rate();
    // Until the rate is found, a call may wait behind a full queue.
    let are_calls_prompt = slowest <= 400 && at_first <= 400 + u128::from(case.path.queue_ms);
    let is_nothing_starved = oldest <= (ms(2000).max(rig.send_interval() * 25) * crowd).as_millis();
    let holds = are_calls_prompt && is_nothing_starved && has_found_the_rate;
    let calls = format!("calls {at_first} ms late at first, then {slowest} ms");
    (holds, format!("{calls}, values {oldest} ms old, finds {found:.2}"))
}

#[test]
fn while_values_want_five_times_the_link_calls_are_prompt_and_nothing_starves() {
    check_cases("overload", &[Game::SendEvery(3)], measure);
}
