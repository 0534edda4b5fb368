//! A server whose clocks the test sets, with real clients on loopback.

use std::time::{Duration, SystemTime};

use entity_core::World;

use super::*;
use crate::udp::buffers::BufferSize;
use crate::udp::routes::Routes;
use crate::udp::{ConnectToken, PrivateKey, UdpClient};
use crate::{Client, Config, Disconnected, Status};

const HOUR: i64 = 3600;

/// A whole handshake takes far fewer.
const FRAMES: usize = 60;

fn config() -> Config {
    Config::new().timeout(Duration::from_secs(60))
}

fn shifted(time: SystemTime, seconds: i64) -> SystemTime {
    let by = Duration::from_secs(seconds.unsigned_abs());
    if seconds < 0 { time - by } else { time + by }
}

struct Rig {
    key: PrivateKey,
    socket: Socket,
    server: Server,
    peers: Peers,
    clients: Vec<UdpClient>,
    instant: Instant,
    true_time: SystemTime,
    /// How many seconds the server's wall clock is ahead.
    error: i64,
}

impl Rig {
    fn new(error: i64, access: impl FnOnce(&PrivateKey) -> Access) -> Self {
        let key = PrivateKey::generate();
        let socket = Socket::bind_any("127.0.0.1:0", BufferSize::for_server(8)).unwrap();
        let (instant, true_time) = (Instant::now(), SystemTime::now());
        let now = Now { instant, wall: crate::udp::clock::unix_time(shifted(true_time, error)) };
        let peers = Peers::new(access(&key), socket.address(), now).unwrap();
        let server = Server::new(World::builder(), config()).unwrap();
        Self { key, socket, server, peers, clients: Vec::new(), instant, true_time, error }
    }

    fn frame(&mut self, elapsed: Duration) {
        self.instant += elapsed;
        self.true_time += elapsed;
        let wall = crate::udp::clock::unix_time(shifted(self.true_time, self.error));
        self.peers.set_time(Now { instant: self.instant, wall });
        self.peers.receive(&self.socket, &mut self.server);
        self.server.step();
        self.peers.send(&self.socket, &mut self.server);
        self.clients.iter_mut().for_each(|client| _ = client.update());
    }

    /// Lets time pass with the wall clock wrong by `error` seconds.
    fn wait(&mut self, seconds: u64, error: i64) {
        self.error = error;
        (0..seconds).for_each(|_| self.frame(Duration::from_secs(1)));
    }

    fn token(&self, user: u64) -> ConnectToken {
        self.key.issue_token(self.socket.address(), user, self.true_time)
    }

    fn dial(&mut self, token: ConnectToken) {
        let client = Client::new(World::builder(), config()).unwrap();
        self.clients.push(UdpClient::connect(client, token).unwrap());
    }

    fn run_until(&mut self, mut done: impl FnMut(&mut Self) -> bool) -> bool {
        (0..FRAMES).any(|_| {
            self.frame(Duration::from_millis(1));
            std::thread::sleep(Duration::from_millis(2));
            done(self)
        })
    }

    fn is_last_let_in(&mut self) -> bool {
        self.run_until(|rig| rig.clients.last().unwrap().status() == &Status::Connected)
    }

    fn admits(&mut self, token: ConnectToken) -> bool {
        self.dial(token);
        self.is_last_let_in() || self.clients.pop().is_none()
    }

    /// Whether each client still gets packets, and the server gets theirs.
    fn is_everyone_served(&mut self) -> bool {
        let counts = |rig: &Self| -> Vec<u64> {
            let up = rig.peers.clients().map(|id| rig.server.stats(id).unwrap());
            let down = rig.clients.iter().map(|client| client.client().stats());
            up.chain(down).map(|stats| stats.packets_received).collect()
        };
        let before = counts(self);
        let all_grew = |rig: &mut Self| counts(rig).iter().zip(&before).all(|(now, was)| now > was);
        before.len() == 2 * self.clients.len() && self.run_until(all_grew)
    }
}

#[test]
fn a_clock_that_jumps_and_comes_back_drops_nobody_and_locks_nobody_out() {
    for (seconds, error) in [(1, HOUR), (1, -HOUR), (40, HOUR), (40, -HOUR), (5, 40), (5, -40)] {
        let mut rig = Rig::new(0, Access::tokens);
        for user in [0, 10] {
            assert!(rig.admits(rig.token(user)));
            rig.wait(seconds, error);
            let issued_meanwhile = rig.token(user + 1);
            rig.wait(1, 0);
            assert!(rig.admits(issued_meanwhile), "{seconds} s, wrong by {error}");
        }
        rig.wait(35, 0);
        assert!(rig.is_everyone_served(), "{seconds} s, wrong by {error}");
    }
}

#[test]
fn a_brief_jump_changes_nothing_while_it_lasts() {
    for error in [HOUR, -HOUR] {
        let mut rig = Rig::new(0, Access::tokens);
        let expired = rig.token(1);
        rig.wait(31, 0);
        rig.wait(1, error);
        assert!(rig.admits(rig.token(2)) && !rig.admits(expired));
    }
}

#[test]
fn a_clock_that_was_wrong_at_the_start_is_followed_when_it_is_put_right() {
    for error in [HOUR, -HOUR] {
        let mut rig = Rig::new(error, Access::tokens);
        rig.wait(3, 0);
        let unused = rig.token(1);
        assert!(rig.admits(rig.token(2)));
        rig.wait(31, 0);
        assert!(!rig.admits(unused));
    }
}

#[test]
fn a_clock_that_is_set_back_lets_no_token_work_twice() {
    let mut rig = Rig::new(0, Access::tokens);
    let bytes = rig.token(1).to_bytes();
    let copy = || ConnectToken::from_bytes(&bytes).unwrap();
    assert!(rig.admits(copy()));
    rig.clients.clear();
    rig.wait(3, -HOUR);
    assert!(!rig.admits(copy()));
    rig.wait(40, -HOUR);
    assert!(!rig.admits(copy()) && rig.admits(rig.token(1)));
}

#[test]
fn a_handshake_outlives_a_clock_that_is_set_back() {
    let mut rig = Rig::new(0, Access::tokens);
    rig.dial(rig.token(1));
    rig.wait(1, 0);
    rig.wait(1, -HOUR);
    rig.wait(1, -HOUR);
    assert!(rig.is_last_let_in());
}

#[test]
fn those_who_joined_before_a_jump_still_count() {
    let mut rig = Rig::new(0, |key| Access::tokens(key).max_clients(2));
    assert!(rig.admits(rig.token(1)));
    rig.wait(3, HOUR);
    rig.wait(1, 0);
    assert!(!rig.admits(rig.token(1)), "a user has one connection");
    assert!(rig.admits(rig.token(2)));
    assert!(!rig.admits(rig.token(3)), "the server is full");
    assert!(rig.is_everyone_served());
    rig.clients.remove(0);
    rig.wait(2, 0);
    assert!(rig.admits(rig.token(3)));
}

#[test]
fn a_development_client_whose_clock_was_behind_gets_in() {
    let mut rig = Rig::new(0, |_| Access::insecure_development());
    let (address, then) = (rig.socket.address(), shifted(rig.true_time, -HOUR));
    let mut routes = Routes::open_in_development(&[address], None, config().timeout, then).unwrap();
    assert!(rig.run_until(|_| {
        routes.receive(Duration::from_millis(1), |_| ());
        routes.shake_hands();
        routes.connected().is_some()
    }));
}

#[test]
fn a_timeout_is_put_down_to_a_send_error_unless_that_has_passed() {
    for error in [Some("no route".to_owned()), None] {
        let expected =
            error.clone().map_or(DisconnectReason::TimedOut, DisconnectReason::Transport);
        let mut server = Server::new(World::builder(), config()).unwrap();
        let mut client = Client::new(World::builder(), config()).unwrap();
        let (id, leaves) = (server.connect(), server.world_mut().listen::<Disconnected>());
        server.handle_packet(id, client.poll_packet().unwrap());
        for error in [Some("an earlier one".to_owned()), error] {
            server.set_send_error(id, error.clone());
            client.set_send_error(error);
        }
        for _ in 0..65 {
            server.advance(Duration::from_secs(1));
            client.advance(Duration::from_secs(1));
        }
        assert_eq!(leaves.drain().next().unwrap().1.reason, expected);
        assert_eq!(client.status(), &Status::Disconnected(expected));
    }
}
