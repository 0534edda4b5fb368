//! What comes before the decoders: the datagram filter, in front of a transport at each stage of
//! its handshake, and the bytes of a connect token. It opens no socket.
#![no_main]

#[path = "../../entity-net/src/udp/filter.rs"]
mod filter;

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use entity_net::udp::{ConnectToken, PrivateKey};
use renetcode2::{ClientAuthentication, NetcodeClient, NetcodeServer, ServerResult};

const ADDRESS: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 4000);

static TOKEN: LazyLock<Vec<u8>> = LazyLock::new(|| {
    PrivateKey::from_bytes([7; 32]).issue_token(ADDRESS, 1, SystemTime::UNIX_EPOCH).to_bytes()
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    read_token(bytes);
    if filter::is_well_framed(bytes) {
        interrupt_handshake(bytes);
    }
});

/// Any token that is accepted must be safe to connect with.
fn read_token(changes: &[u8]) {
    let mut bytes = TOKEN.clone();
    for &[low, high, new] in changes.as_chunks().0.iter().take(8) {
        bytes[usize::from(u16::from_le_bytes([low, high])) % TOKEN.len()] = new;
    }
    for token in [&bytes, changes].into_iter().flat_map(ConnectToken::from_bytes) {
        let connect_token = renetcode2::ConnectToken::read(&mut &token.to_bytes()[..]).unwrap();
        let authentication = ClientAuthentication::Secure { connect_token };
        let mut client = NetcodeClient::new(Duration::ZERO, authentication).unwrap();
        client.update(Duration::from_secs(1));
        client.generate_ping();
    }
}

/// Both ends get `stray` before each step, and must connect all the same.
fn interrupt_handshake(stray: &[u8]) {
    let mut server = NetcodeServer::__test();
    let authentication = ClientAuthentication::Unsecure {
        protocol_id: 0,
        client_id: 1,
        socket_id: 0,
        server_addr: ADDRESS,
        user_data: Some([0; _]),
    };
    let mut client = NetcodeClient::new(Duration::ZERO, authentication).unwrap();
    for _ in 0..3 {
        server.process_packet(0, ADDRESS, &mut stray.to_vec());
        assert_eq!(client.process_packet(&mut stray.to_vec()), None);
        let Some((datagram, _)) = client.generate_ping() else { continue };
        assert!(filter::is_well_framed(datagram));
        if let ServerResult::ConnectionAccepted { payload, .. }
        | ServerResult::ClientConnected { payload, .. } =
            server.process_packet(0, ADDRESS, datagram)
        {
            assert!(filter::is_well_framed(payload));
            client.process_packet(payload);
        }
    }
    assert!(client.is_connected() && server.is_client_connected(1));
}
