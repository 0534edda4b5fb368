//! Joins and uploads that would take 20 s with the whole link, or 2 s if they must be brief.

use entity_core::prelude::*;
use entity_net::prelude::*;
use entity_net::{Client, Server};

use super::cases::{Case, Game, check_cases, path};
use super::rig::{Chart, Post, Rig, game};
use crate::probe::noise;

/// Whether a transfer filled the link, and `offered` little more than `arrived`.
fn judge(used: f64, offered: u64, arrived: u64) -> (bool, String) {
    let waste = offered as f64 / arrived as f64;
    (used >= 0.7 && waste <= 1.3, format!("uses {used:.2}, offers {waste:.2}"))
}

fn ideal_seconds(case: Case) -> f64 {
    if case.is_brief() { 2.0 } else { 20.0 }
}

fn measure_join(case: Case) -> (bool, String) {
    let mut rig = Rig::new(case);
    rig.spawn_cargo(case.rate() * ideal_seconds(case));
    rig.tick();
    let (client, post) = (rig.sim.connect(case.path.link()), rig.post);
    let seconds = rig.seconds_until(client, |sim| sim.client_ref(client).is_alive(post));
    judge(
        ideal_seconds(case) / seconds,
        rig.sim.bytes_sent(client),
        rig.sim.stats(client).bytes_received,
    )
}

#[test]
fn a_long_join_fills_the_link_and_does_not_flood_it() {
    check_cases("join", &[Game::TimeScale(0.25)], measure_join);
}

#[test]
fn a_join_fills_a_short_queue_between_rare_sends_too() {
    let case = Case { path: path(256, 40, 60, 0.0), game: Game::SendEvery(10) };
    let (holds, figures) = measure_join(case);
    assert!(holds, "{figures}");
}

/// Such a transport hands over the first packet in the frame that connects, as a `Host` does.
#[test]
fn a_transport_that_connects_on_the_first_packet_is_sent_one_window_until_it_answers() {
    let mut server = Server::new(game(), Config::new()).unwrap();
    for words in noise(50_000).chunks(100) {
        server.world_mut().spawn::<Chart>(|chart| chart.words = words.to_vec());
    }
    server.step();
    let (id, mut client) = (server.connect(), Client::new(game(), Config::new()).unwrap());
    while let Some(packet) = client.poll_packet() {
        server.handle_packet(id, packet);
    }
    (0..5).for_each(|_| server.step());
    let sent = server.stats(id).unwrap().bytes_sent;
    assert!((12_000..18_000).contains(&sent), "{sent}");
}

#[test]
fn a_long_upload_fills_the_link_and_does_not_flood_it() {
    check_cases("upload", &[Game::UnevenFrames], |case| {
        let mut rig = Rig::new(case);
        let (client, post) = (rig.join(), rig.post);
        rig.sim.server().set_owner(post, client);
        rig.seconds_until(client, |sim| sim.client_ref(client).owner(post) == Some(client));
        let uploads = (case.link_rate() * ideal_seconds(case) / 16_000.0) as usize;
        for _ in 0..uploads {
            let words = rig.noise(16_000);
            rig.sim.client(client).send_rpc(post, Post::upload_rpc(words));
        }
        let has_all = |sim: &Sim| sim.server_ref().get(post).unwrap().uploads == uploads;
        let seconds = rig.seconds_until(client, has_all);
        let arrived = rig.sim.server_stats(client).unwrap().bytes_received;
        let used = uploads as f64 * 16_000.0 / case.link_rate() / seconds;
        judge(used, rig.sim.stats(client).bytes_sent, arrived)
    });
}
