//! A game, and a server with its clients on loopback sockets.

use std::net::{SocketAddr, UdpSocket};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use entity_core::Listener;
use entity_core::prelude::*;
use entity_net::prelude::*;
use entity_net::udp::{Access, UdpClient, UdpServer};
use entity_net::{Client, DisconnectReason, Server, Status};

/// Only a test that fails waits this long.
pub const DEADLINE: Duration = Duration::from_secs(60);

/// The hooks that ran in one world. It can be read after the world is dropped.
#[derive(Clone, Default)]
pub struct Log(Arc<Mutex<Vec<String>>>);

impl Log {
    pub fn of(scope: &impl Scope) -> Self {
        scope.resource::<Self>().unwrap().clone()
    }

    pub fn lines(&self) -> Vec<String> {
        self.0.lock().unwrap().clone()
    }

    fn note(scope: &impl Scope, line: String) {
        Self::of(scope).0.lock().unwrap().push(line);
    }
}

#[entity]
pub struct Board {
    #[sync]
    pub score: u32,
    #[sync]
    pub cells: Vec<u32>,
}

#[entity]
impl Board {
    fn on_constructed(&mut self, ctx: &mut Ctx<Self>) {
        if ctx.is_server() {
            self.score = 3;
        }
        Log::note(ctx, format!("constructed with {}", self.score));
    }

    #[on_change(score)]
    fn show_score(&mut self, ctx: &mut Ctx<Self>, change: Change<u32>) {
        Log::note(ctx, format!("score {}, initial {}", self.score, change.is_initial()));
    }

    fn on_destroy(&mut self, ctx: &mut Ctx<Self>) {
        Log::note(ctx, format!("{:?} with {}", ctx.destroy_reason().unwrap(), self.score));
    }
}

#[entity]
pub struct Asker {
    pub questions: Vec<u32>,
    pub answers: Vec<u32>,
}

#[entity]
impl Asker {
    #[rpc(server)]
    pub fn ask(&mut self, ctx: &mut Ctx<Self>, number: u32) {
        self.questions.push(number);
        ctx.send_rpc(ctx.me(), Self::answer_rpc(number * 2));
    }

    #[rpc(owner)]
    fn answer(&mut self, number: u32) {
        self.answers.push(number);
    }
}

pub fn game() -> WorldBuilder {
    World::builder().register::<Board>().register::<Asker>().resource(Log::default())
}

/// So that a busy machine times nobody out.
pub fn patient() -> Config {
    Config::new().timeout(DEADLINE)
}

pub fn client() -> Client {
    Client::new(game(), patient()).unwrap()
}

/// For a client that is expected to get no answer.
pub fn impatient_client() -> Client {
    Client::new(game(), Config::new().timeout(Duration::from_millis(400))).unwrap()
}

pub fn server() -> Server {
    Server::new(game(), patient()).unwrap()
}

/// A socket that holds a port and never answers.
pub fn silent_socket() -> (UdpSocket, SocketAddr) {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    let address = socket.local_addr().unwrap();
    (socket, address)
}

/// Runs frames, a moment apart, until one gives true.
#[track_caller]
pub fn run_until(mut frame: impl FnMut() -> bool) {
    let start = Instant::now();
    while !frame() {
        assert!(start.elapsed() < DEADLINE, "it never happened");
        thread::sleep(Duration::from_millis(1));
    }
}

pub fn reason(client: &UdpClient) -> Option<DisconnectReason> {
    match client.status() {
        Status::Disconnected(reason) => Some(reason.clone()),
        _ => None,
    }
}

#[track_caller]
pub fn assert_refused(status: &Status, words: &str) {
    let Status::Disconnected(DisconnectReason::Transport(text)) = status else {
        panic!("it was not refused: {status}");
    };
    assert!(text.contains(words), "{text}");
}

pub struct Table {
    pub server: UdpServer,
    pub clients: Vec<UdpClient>,
    pub joins: Listener<Connected>,
    pub leaves: Listener<Disconnected>,
}

impl Table {
    pub fn new(access: Access) -> Self {
        Self::around(UdpServer::bind(server(), "127.0.0.1:0", access).unwrap())
    }

    pub fn around(mut server: UdpServer) -> Self {
        let (joins, leaves) = (server.world_mut().listen(), server.world_mut().listen());
        Self { server, clients: Vec::new(), joins, leaves }
    }

    pub fn in_development() -> Self {
        Self::new(Access::insecure_development())
    }

    pub fn dial(&self, client: Client) -> UdpClient {
        UdpClient::connect_insecure_development(client, self.server.local_addr()).unwrap()
    }

    /// Adds a client, and runs until it is in or out.
    #[track_caller]
    pub fn seat(&mut self, client: UdpClient) -> Status {
        let index = self.clients.len();
        self.clients.push(client);
        self.run_until(|table| table.clients[index].status() != &Status::Connecting);
        self.clients[index].status().clone()
    }

    #[track_caller]
    pub fn join(&mut self) -> ClientId {
        assert_eq!(self.seat(self.dial(client())), Status::Connected);
        self.clients.last().and_then(|client| client.world().local_client()).unwrap()
    }

    #[track_caller]
    pub fn run_until(&mut self, mut done: impl FnMut(&mut Self) -> bool) {
        run_until(|| {
            self.server.update();
            self.clients.iter_mut().for_each(|client| _ = client.update());
            done(self)
        });
    }

    #[track_caller]
    pub fn next_leave(&mut self) -> (Option<ClientId>, DisconnectReason) {
        let mut leaves = Vec::new();
        self.run_until(|table| {
            leaves.extend(table.leaves.drain().map(|(_, left)| (left.client, left.reason)));
            !leaves.is_empty()
        });
        assert_eq!(leaves.len(), 1);
        leaves.remove(0)
    }
}
