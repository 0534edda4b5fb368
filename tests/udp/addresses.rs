//! Names that stand for several addresses, and addresses that cannot be sent to.

use std::net::{Ipv4Addr, SocketAddr};

use entity_core::prelude::*;
use entity_net::udp::{Access, UdpClient, UdpError, UdpServer};
use entity_net::{Client, Status};

use crate::table::*;

/// The system refuses to send to port 0.
const UNSENDABLE: SocketAddr = SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::LOCALHOST), 0);

fn dial(client: Client, addresses: &[SocketAddr]) -> UdpClient {
    UdpClient::connect_insecure_development(client, addresses).unwrap()
}

#[test]
fn a_client_gets_past_addresses_that_are_silent_or_cannot_be_sent_to() {
    let mut table = Table::in_development();
    let board = table.server.world_mut().spawn::<Board>(|_| ());
    let (server, (_socket, silent)) = (table.server.local_addr(), silent_socket());
    for addresses in [[silent, UNSENDABLE, server], [server, silent, server]] {
        assert_eq!(table.seat(dial(client(), &addresses)), Status::Connected);
    }
    table.run_until(|table| table.clients.iter().all(|client| client.world().is_alive(board)));
    assert_eq!(table.joins.drain().count(), 2);
}

#[test]
fn a_client_joins_only_the_first_server_of_a_name_that_has_room() {
    let mut tables =
        [0, 1, 1].map(|room| Table::new(Access::insecure_development().max_clients(room)));
    let addresses = tables.each_ref().map(|table| table.server.local_addr());
    let mut client = dial(client(), &addresses);
    run_until(|| {
        client.update();
        tables.iter_mut().for_each(|table| _ = table.server.update());
        client.status() != &Status::Connecting
    });
    assert_eq!(client.status(), &Status::Connected);
    assert_eq!(tables.map(|table| table.joins.drain().count()), [0, 1, 0]);
}

#[test]
fn a_client_that_gets_in_nowhere_says_what_happened_at_each_address() {
    let mut table = Table::new(Access::insecure_development().max_clients(0));
    let (full, (_first, one), (_second, two)) =
        (table.server.local_addr(), silent_socket(), silent_socket());
    let status = table.seat(dial(impatient_client(), &[full, one, UNSENDABLE, two]));
    assert_refused(&status, &format!("the server at {full} is full"));
    assert_refused(&status, &format!("no answer from {one} or {two}"));
    assert_refused(&status, "would not send to 127.0.0.1:0");
}

#[test]
fn a_send_error_is_named_in_the_systems_words() {
    let words = silent_socket().0.send_to(&[0], UNSENDABLE).unwrap_err().to_string();
    let status = Table::in_development().seat(dial(impatient_client(), &[UNSENDABLE]));
    assert_refused(&status, &words);
    assert!(!status.to_string().contains("no answer"), "{status}");
}

#[test]
fn a_server_listens_at_the_first_address_that_it_can() {
    let ((_first, taken), (_second, also_taken)) = (silent_socket(), silent_socket());
    let bind =
        |addresses: &[_]| UdpServer::bind(server(), addresses, Access::insecure_development());
    let any_port = SocketAddr::from((Ipv4Addr::LOCALHOST, 0));
    assert_ne!(bind(&[taken, any_port]).unwrap().local_addr(), taken);
    let error = bind(&[taken, also_taken]).unwrap_err();
    assert!(matches!(error, UdpError::Bind { address, .. } if address == taken));
    assert!(matches!(bind(&[]).unwrap_err(), UdpError::Address { .. }));
}
