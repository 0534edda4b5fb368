use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use entity_core::prelude::*;
use entity_net::prelude::*;
use entity_net::udp::{Access, UdpClient, UdpError, UdpServer};
use entity_net::{Client, DisconnectReason, Status};

use crate::table::*;

#[test]
fn a_world_larger_than_a_socket_buffer_arrives_whole() {
    let mut table = Table::in_development();
    let mut rng = fastrand::Rng::with_seed(1);
    let cells: Vec<u32> = (0..80_000).map(|_| rng.u32(..)).collect();
    let board = table.server.world_mut().spawn::<Board>(|board| board.cells = cells.clone());
    table.join();
    table.run_until(|table| table.clients[0].world().is_alive(board));
    assert!(table.clients[0].world().get(board).unwrap().cells == cells);
}

#[test]
fn clients_get_through_the_handshake_on_a_bad_link() {
    let mut table = Table::in_development();
    let board = table.server.world_mut().spawn::<Board>(|_| ());
    let link = Link::perfect().jitter(Duration::from_millis(30)).loss(0.3).duplicate(0.1);
    for seed in 0..12 {
        let mut client = table.dial(client());
        client.set_link(link.seed(seed));
        table.clients.push(client);
    }
    table.run_until(|table| table.clients.iter().all(|client| client.world().is_alive(board)));
    assert_eq!(table.joins.drain().count(), 12);
}

#[test]
fn a_simulated_link_adds_its_latency_each_way() {
    let mut table = Table::in_development();
    let mut client = table.dial(client());
    client.set_link(Link::perfect().latency(Duration::from_millis(60)));
    table.seat(client);
    let round_trip = |table: &Table| table.clients[0].client().stats().round_trip;
    table.run_until(|table| !round_trip(table).is_zero());
    assert!(round_trip(&table) >= Duration::from_millis(120));
}

#[test]
fn a_full_server_says_so_until_a_client_leaves() {
    let mut table = Table::new(Access::insecure_development().max_clients(1));
    let first = table.join();
    assert_refused(&table.seat(table.dial(client())), "is full");
    assert_eq!(table.clients[0].status(), &Status::Connected);

    table.clients.clear();
    assert_eq!(table.next_leave(), (Some(first), DisconnectReason::Left));
    table.join();
}

#[test]
fn both_sides_learn_how_their_builds_differ() {
    let mut table = Table::in_development();
    let other = Client::new(game().runner("robot", 60), patient()).unwrap();
    let status = table.seat(table.dial(other));
    let (_, reason) = table.next_leave();
    assert!(matches!(&reason, DisconnectReason::Mismatch(text) if text.contains("60 Hz")));
    assert_eq!(status, Status::Disconnected(reason));
    assert_eq!(table.joins.drain().count(), 0);
}

#[test]
fn a_kicked_client_is_told_why() {
    let mut table = Table::in_development();
    let id = table.join();
    let leaves = table.clients[0].world_mut().listen::<Disconnected>();
    table.server.world_mut().kick(id, "too good");
    table.run_until(|table| reason(&table.clients[0]).is_some());
    let reasons: Vec<_> = leaves.drain().map(|(_, left)| left.reason).collect();
    assert_eq!(reasons, [DisconnectReason::Kicked("too good".into())]);
}

#[test]
fn a_dropped_server_tells_its_clients() {
    let mut table = Table::in_development();
    table.join();
    let mut client = table.clients.remove(0);
    drop(table);
    assert_eq!(last_words(&mut client), DisconnectReason::ShutDown);
}

fn last_words(client: &mut UdpClient) -> DisconnectReason {
    run_until(|| {
        client.update();
        reason(client).is_some()
    });
    reason(client).unwrap()
}

#[test]
fn a_panic_says_goodbye_and_runs_no_hooks() {
    fn drop_while_unwinding<T>(value: T) {
        let unwind = AssertUnwindSafe(move || {
            let _held = value;
            std::panic::resume_unwind(Box::new(()));
        });
        assert!(catch_unwind(unwind).is_err());
    }
    let mut table = Table::in_development();
    let board = table.server.world_mut().spawn::<Board>(|_| ());
    let [first, _] = [table.join(), table.join()];
    table.run_until(|table| table.clients.iter().all(|client| client.world().is_alive(board)));
    let logs = [table.server.world(), table.clients[0].world()].map(Log::of);
    let before = logs.each_ref().map(Log::lines);

    drop_while_unwinding(table.clients.remove(0));
    assert_eq!(table.next_leave(), (Some(first), DisconnectReason::Left));
    let mut second = table.clients.remove(0);
    drop_while_unwinding(table);
    assert_eq!(last_words(&mut second), DisconnectReason::ShutDown);
    assert_eq!(logs.each_ref().map(Log::lines), before);
}

#[test]
fn a_client_that_stalls_while_its_socket_overflows_catches_up() {
    let mut table = Table::in_development();
    let board = table.server.world_mut().spawn::<Board>(|_| ());
    let id = table.join();
    let mut rng = fastrand::Rng::with_seed(2);
    let Table { server, .. } = &mut table;
    run_until(|| {
        let cells = (0..5_000).map(|_| rng.u32(..)).collect();
        server.world_mut().get_mut(board).unwrap().cells = cells;
        server.update();
        server.server().stats(id).unwrap().bytes_sent > 500_000
    });
    table.run_until(|table| {
        let cells = |world: &World| Some(world.get(board)?.cells.clone());
        cells(table.clients[0].world()) == cells(table.server.world())
    });
}

#[test]
fn a_client_that_gets_no_answer_names_the_address() {
    let (_socket, address) = silent_socket();
    let mut client = UdpClient::connect_insecure_development(impatient_client(), address).unwrap();
    last_words(&mut client);
    assert_refused(client.status(), &format!("no answer from {address}"));
}

#[test]
fn a_server_that_cannot_start_names_the_fix() {
    let (_socket, taken) = silent_socket();
    let open = Access::insecure_development;
    let taken = UdpServer::bind(server(), taken, open()).unwrap_err();
    assert!(matches!(taken, UdpError::Bind { .. }) && taken.to_string().contains("port 0"));
    let portless = UdpServer::bind(server(), "127.0.0.1", open()).unwrap_err();
    assert!(matches!(portless, UdpError::Address { .. }));
    let crowded = UdpServer::bind(server(), "127.0.0.1:0", open().max_clients(1025)).unwrap_err();
    assert_eq!(crowded.to_string(), "`Access::max_clients` must be at most 1024");
}
