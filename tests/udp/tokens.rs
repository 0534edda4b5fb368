use std::net::{Ipv4Addr, SocketAddr};
use std::time::{Duration, SystemTime};

use entity_net::udp::{Access, ConnectToken, PrivateKey, UdpClient, UdpError, UdpServer};
use entity_net::{Client, Status};

use crate::table::*;

fn guarded() -> (Table, PrivateKey) {
    let key = PrivateKey::generate();
    (Table::new(Access::tokens(&key)), key)
}

fn issue(table: &Table, key: &PrivateKey, user_id: u64) -> ConnectToken {
    key.issue_token(table.server.local_addr(), user_id, SystemTime::now())
}

fn present(table: &mut Table, client: Client, token: ConnectToken) -> Status {
    table.seat(UdpClient::connect(client, token).unwrap())
}

#[track_caller]
fn assert_ignored(table: &mut Table, token: ConnectToken) {
    table.joins.drain().for_each(drop);
    assert_refused(&present(table, impatient_client(), token), "no answer");
    assert_eq!(table.joins.drain().count(), 0);
}

fn user_ids(table: &Table) -> Vec<Option<u64>> {
    table.joins.drain().map(|(_, joined)| joined.user_id).collect()
}

#[test]
fn a_token_carried_as_bytes_gives_the_game_its_user_id() {
    let (mut table, key) = guarded();
    let bytes = issue(&table, &PrivateKey::from_bytes(key.to_bytes()), 4242).to_bytes();
    let token = ConnectToken::from_bytes(&bytes).unwrap();
    assert_eq!(present(&mut table, client(), token), Status::Connected);
    assert_eq!(user_ids(&table), [Some(4242)]);
}

#[test]
fn without_tokens_the_game_gets_no_user_id() {
    let mut table = Table::in_development();
    table.join();
    assert_eq!(user_ids(&table), [None]);
}

#[test]
fn a_token_from_another_key_is_ignored() {
    let (mut table, _) = guarded();
    let token = issue(&table, &PrivateKey::generate(), 1);
    assert_ignored(&mut table, token);
}

#[test]
fn an_expired_token_is_ignored() {
    let (mut table, key) = guarded();
    let long_ago = SystemTime::now() - ConnectToken::LIFETIME - Duration::from_secs(1);
    let token = key.issue_token(table.server.local_addr(), 1, long_ago);
    assert_ignored(&mut table, token);
}

#[test]
fn a_token_older_than_the_server_is_ignored() {
    let (mut table, key) = guarded();
    let earlier = SystemTime::now() - ConnectToken::LIFETIME / 2;
    let token = key.issue_token(table.server.local_addr(), 1, earlier);
    assert_ignored(&mut table, token);
}

#[test]
fn a_token_that_names_another_public_address_is_ignored() {
    let (key, (_socket, elsewhere)) = (PrivateKey::generate(), silent_socket());
    let mut table = Table::new(Access::tokens(&key).public_address(elsewhere));
    let token = issue(&table, &key, 1);
    assert_ignored(&mut table, token);
}

#[test]
fn a_development_client_cannot_join_a_server_that_takes_tokens() {
    let (mut table, _) = guarded();
    assert_refused(&table.seat(table.dial(impatient_client())), "both sides use tokens");
}

#[test]
fn a_token_works_once_and_a_user_has_one_connection() {
    let (mut table, key) = guarded();
    let token = issue(&table, &key, 1);
    let copy = ConnectToken::from_bytes(&token.to_bytes()).unwrap();
    assert_eq!(present(&mut table, client(), token), Status::Connected);
    let second = issue(&table, &key, 1);
    assert_ignored(&mut table, second);

    table.clients.clear();
    table.next_leave();
    assert_ignored(&mut table, copy);
    let fresh = issue(&table, &key, 1);
    assert_eq!(present(&mut table, client(), fresh), Status::Connected);
}

#[test]
fn a_server_that_takes_tokens_needs_an_address_that_they_can_name() {
    let everywhere = SocketAddr::from((Ipv4Addr::UNSPECIFIED, 4000));
    let access = Access::tokens(&PrivateKey::generate()).public_address(everywhere);
    let error = UdpServer::bind(server(), "127.0.0.1:0", access).unwrap_err();
    assert!(matches!(error, UdpError::NoPublicAddress));
}

#[test]
fn bytes_that_are_cut_or_name_no_server_are_no_token() {
    let (table, key) = guarded();
    let bytes = issue(&table, &key, 1).to_bytes();
    let is_refused =
        |bytes: &[u8]| matches!(ConnectToken::from_bytes(bytes), Err(UdpError::BadToken));
    assert!((0..bytes.len()).all(|len| is_refused(&bytes[..len])));
    assert!(is_refused(&[&bytes[..], &[0]].concat()));

    // A token ends with a count of addresses, the one address, and two keys.
    let (start, keys) = (&bytes[..bytes.len() - 4 - 7 - 64], &bytes[bytes.len() - 64..]);
    assert!(is_refused(&[start, &[0; 4], keys].concat()));
}

#[test]
fn secrets_are_not_printed() {
    let key = PrivateKey::from_bytes([171; 32]);
    let token = key.issue_token("127.0.0.1:4000".parse().unwrap(), 1, SystemTime::now());
    assert_eq!(format!("{token:?}"), "ConnectToken { server: 127.0.0.1:4000, .. }");
    assert!(!format!("{key:?} {:?}", Access::tokens(&key)).contains("171"));
}
