//! Links with a bandwidth and a queue: each is filled, and none is flooded.
//!
//! `ALL_LINKS=1 cargo test --release -p entity-tests --test net narrow_links -- --nocapture` tries
//! every combination, and prints the figures.

use std::time::Duration;

use entity_core::prelude::*;
use entity_net::Status;
use entity_net::prelude::*;
use fastrand::Rng;

const TICKS_A_SECOND: usize = 50;

#[entity]
struct Cargo {
    #[sync]
    noise: [u32; 16],
    #[sync]
    changed_at: u64,
}

#[entity]
struct Post {
    /// The tick that each call was sent in, in the order that they ran.
    calls: Vec<u64>,
    uploads: usize,
}

#[entity]
impl Post {
    #[rpc(all)]
    fn call(&mut self, tick: u64) {
        self.calls.push(tick);
    }

    #[rpc(server)]
    fn upload(&mut self, _words: Vec<u32>) {
        self.uploads += 1;
    }
}

fn new_sim(config: Config) -> Sim {
    Sim::with_config(|| World::builder().register::<Cargo>().register::<Post>(), config).unwrap()
}

fn ms(count: u64) -> Duration {
    Duration::from_millis(count)
}

/// About 66 bytes each, which no code can shorten.
fn spawn_cargo(sim: &mut Sim, bytes: usize, rng: &mut Rng) {
    for _ in 0..bytes / 66 {
        sim.server().spawn::<Cargo>(|cargo| cargo.noise.fill_with(|| rng.u32(..)));
    }
}

fn stir(sim: &mut Sim, rng: &mut Rng) {
    let tick = sim.server().tick();
    for (_, cargo) in sim.server().iter_mut::<Cargo>() {
        cargo.noise.fill_with(|| rng.u32(..));
        cargo.changed_at = tick;
    }
}

/// Steps until `is_done`, and gives the seconds that took.
#[track_caller]
fn seconds_until(sim: &mut Sim, client: ClientId, is_done: impl Fn(&Sim) -> bool) -> f64 {
    for tick in 1..=120 * TICKS_A_SECOND {
        sim.step();
        assert!(!matches!(sim.status(client), Status::Disconnected(_)), "{}", sim.status(client));
        if is_done(sim) {
            return tick as f64 / TICKS_A_SECOND as f64;
        }
    }
    panic!("it never ends: {}", sim.stats(client));
}

#[derive(Clone, Copy, Debug)]
struct Path {
    kbit: u32,
    queue_ms: u64,
    round_trip_ms: u64,
    loss: f64,
}

impl Path {
    fn bytes_a_second(self) -> usize {
        self.kbit as usize * 125
    }

    fn link(self) -> Link {
        let seed = std::env::var("ALL_LINKS").map_or(1, |seed| seed.parse().unwrap());
        let link = Link::perfect().bandwidth(self.kbit * 125).queue(ms(self.queue_ms));
        link.latency(ms(self.round_trip_ms / 2)).loss(self.loss).seed(seed)
    }
}

/// Checks a few paths at the corners of the range, or with `ALL_LINKS` all of it.
fn check_paths(check: impl Fn(Path) -> (bool, String)) {
    let path = |kbit, queue_ms, round_trip_ms, loss| Path { kbit, queue_ms, round_trip_ms, loss };
    let mut paths = vec![
        path(128, 40, 600, 0.05),
        path(128, 1000, 20, 0.0),
        path(256, 100, 60, 0.0),
        path(512, 1000, 600, 0.05),
        path(1000, 40, 20, 0.05),
    ];
    if std::env::var("ALL_LINKS").is_ok() {
        paths.clear();
        for kbit in [128, 256, 512, 2000, 10_000] {
            for queue_ms in [40, 200, 1000] {
                for round_trip_ms in [20, 150, 600] {
                    paths.extend([0.0, 0.05].map(|loss| path(kbit, queue_ms, round_trip_ms, loss)));
                }
            }
        }
    }
    let mut failures = 0;
    for path in paths {
        let (holds, figures) = check(path);
        println!("{} {path:?}: {figures}", if holds { "ok  " } else { "FAIL" });
        failures += usize::from(!holds);
    }
    assert_eq!(failures, 0);
}

/// Whether a transfer of `bytes` filled the link, and `offered` little more than `arrived`.
fn judge_transfer(
    path: Path,
    bytes: usize,
    seconds: f64,
    offered: u64,
    arrived: u64,
) -> (bool, String) {
    let used = bytes as f64 / seconds / path.bytes_a_second() as f64;
    let waste = offered as f64 / arrived as f64;
    (used >= 0.7 && waste <= 1.3, format!("uses {used:.2}, offers {waste:.2}"))
}

#[test]
fn a_long_join_fills_the_link_and_does_not_flood_it() {
    check_paths(|path| {
        let (mut sim, bytes) = (new_sim(Config::new()), path.bytes_a_second() * 20);
        spawn_cargo(&mut sim, bytes, &mut Rng::with_seed(1));
        sim.step();
        let client = sim.connect(path.link());
        let has_world = |sim: &Sim| sim.client_ref(client).iter::<Cargo>().next().is_some();
        let seconds = seconds_until(&mut sim, client, has_world);
        judge_transfer(
            path,
            bytes,
            seconds,
            sim.bytes_sent(client),
            sim.stats(client).bytes_received,
        )
    });
}

#[test]
fn a_long_upload_fills_the_link_and_does_not_flood_it() {
    check_paths(|path| {
        let (mut sim, mut rng) = (new_sim(Config::new()), Rng::with_seed(1));
        let client = sim.connect(path.link());
        let post =
            sim.server().spawn_with::<Post>(SpawnOptions::new().owner(client), |_| ()).unwrap();
        seconds_until(&mut sim, client, |sim| sim.client_ref(client).is_alive(post));
        let uploads = path.bytes_a_second() * 20 / 16_000;
        for _ in 0..uploads {
            sim.client(client)
                .send_rpc(post, Post::upload_rpc((0..4000).map(|_| rng.u32(..)).collect()));
        }
        let has_all = |sim: &Sim| sim.server_ref().get(post).unwrap().uploads == uploads;
        let seconds = seconds_until(&mut sim, client, has_all);
        let arrived = sim.server_stats(client).unwrap().bytes_received;
        judge_transfer(path, uploads * 16_000, seconds, sim.stats(client).bytes_sent, arrived)
    });
}

#[test]
fn while_values_want_five_times_the_link_calls_are_prompt_and_nothing_starves() {
    check_paths(|path| {
        let (mut sim, mut rng) = (new_sim(Config::new()), Rng::with_seed(1));
        spawn_cargo(&mut sim, path.bytes_a_second() * 5 / TICKS_A_SECOND, &mut rng);
        let post = sim.server().spawn::<Post>(|_| ());
        let client = sim.connect(path.link());
        seconds_until(&mut sim, client, |sim| sim.client_ref(client).is_alive(post));
        let (mut slowest, mut stalest) = (0, 0);
        for round in 0..25 * TICKS_A_SECOND {
            let tick = sim.server().tick();
            stir(&mut sim, &mut rng);
            // The first seconds go to finding the rate, and the last to the calls on their way.
            let is_measured = (5 * TICKS_A_SECOND..23 * TICKS_A_SECOND).contains(&round);
            if is_measured && round % 13 == 0 {
                sim.server().send_rpc(post, Post::call_rpc(tick));
            }
            sim.step();
            for sent in std::mem::take(&mut sim.client(client).get_mut(post).unwrap().calls) {
                slowest = slowest.max(tick - sent);
            }
            if is_measured {
                let ages = sim.client(client).iter::<Cargo>().map(|(_, it)| tick - it.changed_at);
                stalest = ages.fold(stalest, u64::max);
            }
        }
        let [slowest, stalest] =
            [slowest, stalest].map(|ticks| ticks * 20 - path.round_trip_ms / 2);
        let found = sim.server_stats(client).unwrap().bandwidth.unwrap_or(0);
        let found = found as f64 / path.bytes_a_second() as f64;
        let holds = slowest <= 400 && stalest <= 2000 && (0.7..1.4).contains(&found);
        (holds, format!("calls {slowest} ms late, values {stalest} ms old, finds {found:.2}"))
    });
}

/// The share of 4 s of changes, at 400 kB a second, that a client is sent after 4 s more of them.
fn share_sent(link: Link, before: impl FnOnce(&mut Sim, ClientId, &mut Rng)) -> f64 {
    let (mut sim, mut rng) = (new_sim(Config::new()), Rng::with_seed(1));
    spawn_cargo(&mut sim, 8000, &mut rng);
    let client = sim.connect(Link::perfect());
    before(&mut sim, client, &mut rng);
    sim.set_link(client, link);
    let mut play = |seconds| {
        for _ in 0..seconds * TICKS_A_SECOND {
            stir(&mut sim, &mut rng);
            sim.step();
        }
        sim.bytes_sent(client)
    };
    let warm = play(4);
    (play(4) - warm) as f64 / (8000.0 * 4.0 * TICKS_A_SECOND as f64)
}

#[test]
fn a_wide_link_keeps_its_full_rate_through_loss_bursts_and_jitter() {
    for seed in 0..4 {
        let wide = Link::perfect().latency(ms(50)).seed(seed);
        let links = [
            wide.loss(0.2),
            wide.loss(0.2).latency(ms(250)),
            wide.jitter(ms(80)),
            wide.burst_loss(0.05, ms(100)),
            wide.loss(0.2).jitter(ms(30)).duplicate(0.1),
        ];
        for link in links {
            let share = share_sent(link, |_, _, _| ());
            assert!(share >= 0.97, "{share:.2} on {link:?}");
        }
    }
}

#[test]
fn loss_that_begins_after_a_clean_start_is_soon_known_for_random() {
    for seed in 0..4 {
        let wide = Link::perfect().latency(ms(40)).seed(seed);
        let share = share_sent(wide.loss(0.25), |sim, client, rng| {
            sim.set_link(client, wide);
            for _ in 0..3 * TICKS_A_SECOND {
                stir(sim, rng);
                sim.step();
            }
        });
        assert!(share >= 0.97, "{share:.2} with seed {seed}");
    }
}

#[test]
fn it_speeds_up_again_when_the_link_widens() {
    let wide = Link::perfect().latency(ms(30));
    let share = share_sent(wide, |sim, client, rng| {
        sim.set_link(client, wide.bandwidth(32_000));
        for _ in 0..5 * TICKS_A_SECOND {
            stir(sim, rng);
            sim.step();
        }
    });
    assert!(share >= 0.97, "{share:.2}");
}

#[test]
fn a_path_that_grows_longer_is_not_taken_for_a_queue() {
    let share = share_sent(Link::perfect().latency(ms(150)), |sim, client, rng| {
        sim.set_link(client, Link::perfect().latency(ms(20)));
        for _ in 0..3 * TICKS_A_SECOND {
            stir(sim, rng);
            sim.step();
        }
    });
    assert!(share >= 0.97, "{share:.2}");
}

#[test]
fn a_link_that_narrows_to_a_tenth_has_a_short_queue_again_soon() {
    let (mut sim, mut rng) = (new_sim(Config::new()), Rng::with_seed(1));
    spawn_cargo(&mut sim, 10_000, &mut rng);
    let link = Link::perfect().latency(ms(40)).queue(ms(1000));
    let client = sim.connect(link.bandwidth(400_000));
    for tick in 0..12 * TICKS_A_SECOND {
        if tick == 4 * TICKS_A_SECOND {
            sim.set_link(client, link.bandwidth(40_000));
        }
        stir(&mut sim, &mut rng);
        sim.step();
        let round_trip = sim.server_stats(client).unwrap().round_trip;
        assert!(tick < 8 * TICKS_A_SECOND || round_trip < ms(300), "{round_trip:?} at {tick}");
    }
}

#[test]
fn a_join_fills_a_short_queue_between_rare_sends_too() {
    let path = Path { kbit: 1000, queue_ms: 40, round_trip_ms: 60, loss: 0.0 };
    let (mut sim, bytes) = (new_sim(Config::new().send_every(10)), path.bytes_a_second() * 15);
    spawn_cargo(&mut sim, bytes, &mut Rng::with_seed(1));
    let client = sim.connect(path.link());
    let has_world = |sim: &Sim| sim.client_ref(client).iter::<Cargo>().next().is_some();
    let seconds = seconds_until(&mut sim, client, has_world);
    let arrived = sim.stats(client).bytes_received;
    let (holds, figures) = judge_transfer(path, bytes, seconds, sim.bytes_sent(client), arrived);
    assert!(holds, "{figures}");
}

#[test]
fn after_an_outage_a_client_is_current_within_a_second_and_the_backlogs_time() {
    check_paths(|path| {
        let mut worst = f64::MIN;
        for outage_seconds in [1, 4, 8] {
            let (mut sim, mut rng) = (new_sim(Config::new()), Rng::with_seed(1));
            let post = sim.server().spawn::<Post>(|_| ());
            // What a client on a perfect link is sent is the measure of the backlog.
            let [client, witness] = [path.link(), Link::perfect()].map(|link| sim.connect(link));
            // Spawns and calls take a tenth of the link, and go on after the outage.
            let per_tick = path.bytes_a_second() / 10 / TICKS_A_SECOND;
            let mut owed = 0;
            let mut play = |sim: &mut Sim| {
                owed += per_tick;
                spawn_cargo(sim, owed, &mut rng);
                owed %= 66;
                let tick = sim.server().tick();
                sim.server().send_rpc(post, Post::call_rpc(tick));
                sim.step();
                let last = sim.client(client).get(post).and_then(|post| post.calls.last().copied());
                (tick - last.unwrap_or(0)) * 20
            };
            (0..4 * TICKS_A_SECOND).for_each(|_| _ = play(&mut sim));
            sim.set_link(client, path.link().loss(1.0));
            let sent_before = sim.bytes_sent(witness);
            (0..outage_seconds * TICKS_A_SECOND).for_each(|_| _ = play(&mut sim));
            sim.set_link(client, path.link());
            let is_current = |lag_ms| lag_ms <= path.round_trip_ms / 2 + 400;
            let ticks = (1..1000).find(|_| is_current(play(&mut sim))).unwrap_or(1000);
            let seconds = ticks as f64 / TICKS_A_SECOND as f64;
            let bytes = (sim.bytes_sent(witness) - sent_before) as f64;
            worst = worst.max(seconds - bytes / path.bytes_a_second() as f64);
        }
        // What is lost again costs a round trip: by chance, or as the rate is found on a long path.
        let round_trips = if path.loss > 0.0 {
            2.0
        } else if path.round_trip_ms > 300 {
            1.0
        } else {
            0.0
        };
        let for_loss = round_trips * (path.round_trip_ms + 100) as f64 / 1e3;
        (worst <= 1.0 + for_loss, format!("{worst:.2} s past the backlog's time"))
    });
}
