//! A request tells a client nothing about what it cannot see.

use std::time::Duration;

use entity_core::prelude::*;
use entity_net::prelude::*;
use entity_net::{Client, RequestError, Server};

use super::game::*;
use crate::probe::Probing;

const TICK: Duration = Duration::from_millis(20);

/// All that a client is sent after it has lost sight of a chest, and asks for it all the same. Its
/// packets were made earlier, and held back. The chest `is_there` by then, or has been destroyed.
fn answers_to_a_stale_request(is_there: bool) -> Vec<(u32, Vec<u8>)> {
    let mut server = Server::new(game(), config()).unwrap();
    let mut client = Client::new(game(), config()).unwrap();
    let id = server.connect();
    let chest = server.world_mut().spawn::<Chest>(|_| ());
    server.world_mut().set_owner(chest, id);
    let (mut replies, mut held_back, mut heard) = (Vec::new(), Vec::new(), Vec::new());
    for frame in 0..60 {
        match frame {
            10 => {
                replies.push(client.world_mut().request(chest, Chest::lock_rpc()));
                client.world_mut().send_rpc(chest, Chest::spring_rpc(Trap::Dud));
                let mut viewers = client.world_mut().request(chest, Chest::spring_rpc(Trap::Dud));
                assert_eq!(viewers.try_take(), None);
                server.world_mut().clear_owner(chest);
                server.world_mut().at(chest).hidden = true;
            }
            15 if !is_there => _ = server.world_mut().destroy(chest),
            _ => {}
        }
        held_back.extend(std::iter::from_fn(|| client.poll_packet().map(<[u8]>::to_vec)));
        if !(10..20).contains(&frame) {
            held_back.drain(..).for_each(|packet| server.handle_packet(id, &packet));
        }
        server.advance(TICK);
        while let Some(packet) = server.poll_packet(id) {
            heard.push((frame, packet.to_vec()));
            client.handle_packet(packet);
        }
        client.advance(TICK);
    }
    assert_eq!(replies[0].try_take(), Some(Err(RequestError::Gone)));
    assert_eq!(served(server.world_mut()), [""; 0]);
    heard
}

#[test]
fn a_hidden_entity_and_a_missing_one_give_the_same_bytes_at_the_same_moments() {
    assert_eq!(answers_to_a_stale_request(true), answers_to_a_stale_request(false));
}

#[test]
fn a_viewer_who_loses_sight_while_its_request_is_on_its_way_is_refused() {
    let mut camp = Camp::with(config(), far(1).loss(0.05));
    camp.sim.server().at(camp.chest).hidden = true;
    assert_eq!(camp.call(Chest::take_rpc(camp.hero)), Err(RequestError::Gone));
    assert_eq!(camp.sim.server().at(camp.chest).items, 1000);
}

#[test]
fn what_a_request_changes_out_of_view_is_not_sent_with_its_answer() {
    let mut camp = Camp::with(config().visible_if::<Tally>(|_, _, _| false), far(1));
    assert_eq!(camp.call(Chest::take_rpc(camp.hero)), Ok(Ok(Loot(1))));
    assert!(camp.sim.traffic().iter().all(|(class, _, bytes)| class != "Tally" || bytes == 0));
}
