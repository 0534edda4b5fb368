//! Raw datagrams at the two loopback sockets of a session that this test sets up.

use std::net::{SocketAddr, UdpSocket};
use std::time::{Duration, Instant};

use entity_core::Scope;
use entity_net::udp::{Access, UdpClient, UdpServer};
use entity_net::{Client, Server, Status};
use fastrand::Rng;

use crate::game::{Leaf, config, game};
use crate::packets::{MOST_BYTES, random_bytes};

/// Only a test that fails waits this long.
const DEADLINE: Duration = Duration::from_secs(60);

/// Stands between the client and the server, so that each takes what it sends for the other's.
struct Relay {
    socket: UdpSocket,
    server: SocketAddr,
    client: Option<SocketAddr>,
    rng: Rng,
    /// How many real datagrams it has passed on to the server, and to the client.
    carried: [usize; 2],
}

impl Relay {
    /// Passes every datagram on, after false ones and before a repeat.
    fn carry(&mut self) {
        let mut buffer = [0; 2048];
        while let Ok((len, from)) = self.socket.recv_from(&mut buffer) {
            let real = &buffer[..len];
            let is_answer = from == self.server;
            let client = *self.client.get_or_insert(from);
            let carried = &mut self.carried[usize::from(is_answer)];
            let mut datagrams = forgeries(real, *carried, &mut self.rng);
            *carried += 1;
            datagrams.extend([real.to_vec(), real.to_vec()]);
            for datagram in datagrams {
                self.socket
                    .send_to(&datagram, if is_answer { client } else { self.server })
                    .unwrap();
            }
        }
    }
}

/// In 32 turns, these start with every possible byte.
fn forgeries(real: &[u8], turn: usize, rng: &mut Rng) -> Vec<Vec<u8>> {
    let mut flipped = real.to_vec();
    flipped[rng.usize(..real.len())] ^= 1 << rng.u8(..8);
    let (cut, len) = (real[..rng.usize(..real.len())].to_vec(), rng.usize(..2000));
    let mut datagrams = vec![Vec::new(), flipped, cut, random_bytes(rng, len)];
    for first in (turn * 8..).take(8) {
        // The shortest that the transport reads, and one with room for the highest sequence number.
        datagrams.extend([17, 39].map(|len| [vec![first as u8], vec![0xFF; len]].concat()));
    }
    datagrams
}

#[test]
fn false_datagrams_at_both_sockets_disturb_nothing() {
    let config = || config().timeout(DEADLINE);
    let server = Server::new(game(), config()).unwrap();
    let mut server =
        UdpServer::bind(server, "127.0.0.1:0", Access::insecure_development()).unwrap();
    let [socket, stranger] = [(); 2].map(|()| UdpSocket::bind("127.0.0.1:0").unwrap());
    socket.set_nonblocking(true).unwrap();
    let client = Client::new(game(), config()).unwrap();
    let mut client =
        UdpClient::connect_insecure_development(client, socket.local_addr().unwrap()).unwrap();
    let (address, mut rng) = (server.local_addr(), Rng::with_seed(1));
    let mut relay =
        Relay { socket, server: address, client: None, rng: rng.fork(), carried: [0; 2] };

    let (start, mut last_leaf) = (Instant::now(), None);
    let memory = allocation_counter::measure(|| {
        for turn in 0.. {
            client.update();
            relay.carry();
            for datagram in forgeries(&[0; 1078], turn, &mut rng) {
                stranger.send_to(&datagram, address).unwrap();
            }
            server.update();
            relay.carry();
            if relay.carried.iter().all(|&carried| carried >= 64) {
                let leaf =
                    *last_leaf.get_or_insert_with(|| server.world_mut().spawn::<Leaf>(|_| ()));
                if client.world().is_alive(leaf) {
                    break;
                }
            }
            assert!(start.elapsed() < DEADLINE, "the client is {}", client.status());
            std::thread::sleep(Duration::from_millis(2));
        }
    });
    assert!(memory.bytes_max < MOST_BYTES, "it held {} bytes", memory.bytes_max);
    assert_eq!(
        (client.status(), client.client().stats().packets_rejected),
        (&Status::Connected, 0)
    );
}
