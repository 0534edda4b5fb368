//! Bursts that a socket's default buffer would not hold.

use std::thread;
use std::time::{Duration, Instant};

use entity_net::Status;
use entity_net::prelude::*;
use entity_net::udp::Access;
use socket2::SockRef;

use crate::table::*;

const MOST_CLIENTS: usize = 1024;

/// As many clients as this machine has files and buffers for.
fn crowd_size() -> usize {
    const FILES_FOR_OTHER_TESTS: u64 = 150;
    let files = rlimit::increase_nofile_limit(MOST_CLIENTS as u64 + FILES_FOR_OTHER_TESTS).unwrap();
    let (socket, _) = silent_socket();
    let socket = SockRef::from(&socket);
    _ = socket.set_recv_buffer_size(MOST_CLIENTS * 4096);
    let buffered = socket.recv_buffer_size().unwrap() / 4096;
    MOST_CLIENTS.min(files.saturating_sub(FILES_FOR_OTHER_TESTS) as usize).min(buffered)
}

fn crowded_table(size: usize) -> Table {
    let mut table = Table::new(Access::insecure_development().max_clients(size));
    table.clients = (0..size).map(|_| table.dial(client())).collect();
    table.run_until(|table| table.clients.iter().all(|it| it.status() == &Status::Connected));
    table
}

fn run_tick(table: &mut Table) {
    thread::sleep(Duration::from_millis(20));
    table.clients.iter_mut().for_each(|client| _ = client.update());
    table.server.update();
}

#[test]
fn a_full_server_that_updates_once_a_tick_loses_no_clients_datagram() {
    let size = crowd_size();
    println!("this machine has room for {size} clients");
    assert!(size >= 32, "so few would prove nothing");
    let mut table = crowded_table(size);

    let totals = |table: &mut Table| {
        table.server.update();
        let server = table.server.server();
        let received =
            server.world().clients().map(|id| server.stats(id).unwrap().packets_received);
        let sent = table.clients.iter().map(|client| client.client().stats().packets_sent);
        (sent.sum::<u64>(), received.sum::<u64>())
    };
    let (sent_before, received_before) = totals(&mut table);
    for _ in 0..5 {
        run_tick(&mut table);
    }
    let (sent, received) = totals(&mut table);
    assert!(sent - sent_before >= size as u64);
    assert!(received - received_before >= sent - sent_before, "{received} of {sent} arrived");
    assert_eq!((table.server.world().clients().count(), table.leaves.drain().count()), (size, 0));
}

#[test]
#[ignore = "it outlasts the timeout in real time, and needs buffers that few systems give by default"]
fn a_thousand_clients_stay_connected_for_longer_than_the_timeout() {
    assert_eq!(crowd_size(), MOST_CLIENTS, "raise `net.core.rmem_max`, or the limit on open files");
    let mut table = crowded_table(MOST_CLIENTS);
    let start = Instant::now();
    while start.elapsed() < Duration::from_secs(12) {
        run_tick(&mut table);
    }
    assert_eq!(table.server.world().clients().count(), MOST_CLIENTS);
    assert!(table.clients.iter().all(|client| client.status() == &Status::Connected));
}
