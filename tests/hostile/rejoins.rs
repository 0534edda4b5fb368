//! Damaged traffic before and during a rejoin.

use std::time::Duration;

use entity_core::prelude::*;
use entity_net::prelude::*;
use entity_net::{Client, DisconnectReason, Host, Server, Status};

use crate::game::{Player, config, game, out_of_reach, play, tastings};
use crate::packets::{edited, for_seeds};
use crate::session::{HONEST, TICK, Table, feed_client, new_client};

const ANN: u64 = 42;
const EVE: u64 = 13;

/// A table whose first client is Ann's.
fn anns_table() -> Table {
    let mut server = Server::new(game(), config().rejoin_within(Duration::from_secs(60))).unwrap();
    let first = server.connect_user(ANN);
    Table::around(server, first)
}

fn players_of(world: &World, client: ClientId) -> Vec<EntityRef<Player>> {
    world.owned_by(client).filter_map(|entity| world.cast(entity)).collect()
}

/// Connects Ann soundly. She must get `player`, and answers to her requests.
fn assert_ann_plays(table: &mut Table, client: Client, player: EntityRef<Player>) {
    let Table { server, second, .. } = table;
    let mut ann = Host::join_user(server, client, ANN);
    for frame in 0..20 {
        if frame < 8 {
            play(ann.world_mut(), frame);
        }
        server.advance(TICK);
        second.update(server);
        ann.update(server);
    }
    assert_eq!([&ann, &*second].map(|host| host.client().status()), [&Status::Connected; 2]);
    for world in [server.world(), ann.world(), second.world()] {
        assert_eq!(players_of(world, ann.id()), [player]);
        assert_eq!(players_of(world, second.id()).len(), 1);
    }
    assert!(tastings(ann.world()) > 0);
}

#[test]
fn whatever_a_users_connection_has_sent_their_next_one_plays() {
    let mut dropped = 0;
    for_seeds(16, |rng| {
        let (mut table, traffic) = (anns_table(), edited(&HONEST.to_server, rng));
        // Nothing waits for one who never got in.
        table.run_frame(0, &HONEST.to_server[0]);
        let player = players_of(table.server.world(), table.first)[0];
        for (frame, packets) in traffic.iter().enumerate().skip(1) {
            table.run_frame(frame, packets);
        }
        dropped += u32::from(table.server.world().is_away(table.first));
        assert_ann_plays(&mut table, new_client(), player);
    });
    assert!((1..16).contains(&dropped), "the edits are one-sided: {dropped} dropped");
}

#[test]
fn another_users_packets_change_nothing_of_one_who_is_away() {
    let play_beside = |traffic: &[Vec<Vec<u8>>]| {
        let mut table = anns_table();
        table.run_frame(0, &HONEST.to_server[0]);
        let (ann, eve) = (table.first, table.server.connect_user(EVE));
        table.server.disconnect(ann, DisconnectReason::TimedOut);
        // They are Ann's own packets, so they name her player in every input and RPC.
        for (frame, packets) in traffic.iter().enumerate() {
            packets.iter().for_each(|packet| table.server.handle_packet(eve, packet));
            table.run_frame(frame + 1, &[]);
            while table.server.poll_packet(eve).is_some() {}
        }
        let world = table.server.world();
        assert!(world.is_away(ann) && world.owned_by(eve).next().is_none());
        out_of_reach(world, ann)
    };
    let undisturbed = play_beside(&vec![Vec::new(); HONEST.to_server.len()]);
    assert_eq!(play_beside(&HONEST.to_server), undisturbed);
    for_seeds(12, |rng| assert_eq!(play_beside(&edited(&HONEST.to_server, rng)), undisturbed));
}

#[test]
fn whatever_a_server_has_sent_its_client_can_reconnect_to_a_sound_one() {
    for_seeds(24, |rng| {
        let mut client = feed_client(&edited(&HONEST.to_client, rng));
        client.reconnect();
        let mut table = anns_table();
        table.run_frame(0, &HONEST.to_server[0]);
        let player = players_of(table.server.world(), table.first)[0];
        assert_ann_plays(&mut table, client, player);
    });
}
