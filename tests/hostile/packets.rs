//! Seeded damage to real traffic, in both directions.

use std::panic::{AssertUnwindSafe, catch_unwind};

use entity_net::{DisconnectReason, MAX_PACKET_BYTES, Status};
use fastrand::Rng;

use crate::damage::{EDIT_BYTES, Traffic, damage};
use crate::session::{HONEST, feed_client, feed_server};

/// Above all the limits of the game's `Config` together.
pub const MOST_BYTES: u64 = 4 << 20;

/// Runs `case` for each seed, and names the seed that panics or takes too much memory.
pub fn for_seeds(seeds: u64, mut case: impl FnMut(&mut Rng)) {
    for seed in 0..seeds {
        let memory = allocation_counter::measure(|| {
            let outcome = catch_unwind(AssertUnwindSafe(|| case(&mut Rng::with_seed(seed))));
            assert!(outcome.is_ok(), "seed {seed} panicked");
        });
        assert!(memory.bytes_max < MOST_BYTES, "seed {seed} held {} bytes", memory.bytes_max);
    }
}

pub fn random_bytes(rng: &mut Rng, len: usize) -> Vec<u8> {
    std::iter::repeat_with(|| rng.u8(..)).take(len).collect()
}

pub fn edited(traffic: &Traffic, rng: &mut Rng) -> Traffic {
    let edits = rng.usize(1..12);
    damage(traffic, &random_bytes(rng, edits * EDIT_BYTES))
}

/// Puts random packets among the real ones, half of them behind the start of a real one.
fn with_noise(traffic: &Traffic, rng: &mut Rng) -> Traffic {
    let mut traffic = traffic.clone();
    let first = rng.usize(..traffic.len());
    for packets in &mut traffic[first..] {
        let mut noise = packets.first().filter(|_| rng.bool()).cloned().unwrap_or_default();
        noise.truncate(rng.usize(1..12));
        let len = rng.choice([0, 3, 40, MAX_PACKET_BYTES - 12, MAX_PACKET_BYTES + 1]).unwrap();
        noise.extend(random_bytes(rng, len));
        packets.insert(0, noise);
    }
    traffic
}

/// Cuts every packet from some frame on.
fn cut(traffic: &Traffic, rng: &mut Rng) -> Traffic {
    let mut traffic = traffic.clone();
    let first = rng.usize(..traffic.len());
    for packet in traffic[first..].iter_mut().flatten() {
        packet.truncate(rng.usize(..=packet.len()));
    }
    traffic
}

#[test]
fn undamaged_traffic_is_accepted_whole() {
    let table = feed_server(&HONEST.to_server);
    assert_eq!(table.server.stats(table.first).unwrap().packets_rejected, 0);
    let client = feed_client(&HONEST.to_client);
    assert_eq!((client.status(), client.stats().packets_rejected), (&Status::Connected, 0));
}

#[test]
fn a_server_and_its_other_client_outlast_edited_packets() {
    let (mut dropped, mut kept) = (0, 0);
    for_seeds(200, |rng| {
        let table = feed_server(&edited(&HONEST.to_server, rng));
        *if table.server.is_connected(table.first) { &mut kept } else { &mut dropped } += 1;
    });
    assert!(dropped > 10 && kept > 10, "the edits are one-sided: {dropped} dropped, {kept} kept");
}

#[test]
fn a_server_and_its_other_client_outlast_random_and_cut_packets() {
    for_seeds(30, |rng| _ = feed_server(&with_noise(&HONEST.to_server, rng)));
    for_seeds(30, |rng| _ = feed_server(&cut(&HONEST.to_server, rng)));
}

#[test]
fn a_client_outlasts_edited_packets_or_says_what_was_wrong() {
    let (mut gave_up, mut went_on) = (0, 0);
    for_seeds(500, |rng| match feed_client(&edited(&HONEST.to_client, rng)).status() {
        Status::Disconnected(DisconnectReason::Malformed(_)) => gave_up += 1,
        _ => went_on += 1,
    });
    assert!(gave_up > 25 && went_on > 25, "the edits are one-sided: {gave_up} to {went_on}");
}

#[test]
fn a_client_outlasts_edits_of_a_servers_last_packets() {
    let kicked = Status::Disconnected(DisconnectReason::Kicked("bye".to_owned()));
    assert_eq!(feed_client(&HONEST.to_kicked_client).status(), &kicked);
    let (before, last) = HONEST.to_kicked_client.split_at(HONEST.to_client.len());
    for_seeds(100, |rng| _ = feed_client(&[before, &edited(&last.to_vec(), rng)].concat()));
}

#[test]
fn a_client_outlasts_random_and_cut_packets() {
    for_seeds(100, |rng| _ = feed_client(&with_noise(&HONEST.to_client, rng)));
    for_seeds(100, |rng| _ = feed_client(&cut(&HONEST.to_client, rng)));
}
