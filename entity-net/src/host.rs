//! A player in the server's own process.

use std::time::Duration;

use entity_core::{Frame, World};

use crate::client::Client;
use crate::peer::{ClientId, DisconnectReason};
use crate::server::Server;

/// A player in the server's own process: an ordinary client, on a link in memory.
///
/// It has a world of its own and sees what a remote player sees, so a game needs no code for hosts.
///
/// ```
/// use entity_core::prelude::*;
/// use entity_net::{Client, Config, Host, Server};
///
/// #[entity]
/// struct Flag {
///     #[sync]
///     raised: bool,
/// }
///
/// let game = || World::builder().register::<Flag>();
/// let mut server = Server::new(game(), Config::new())?;
/// let mut host = Host::join(&mut server, Client::new(game(), Config::new())?);
///
/// let flag = server.world_mut().spawn::<Flag>(|flag| flag.raised = true);
/// for _ in 0..3 {
///     server.step();
///     host.update(&mut server);
/// }
/// assert!(host.world().get(flag).unwrap().raised);
/// # Ok::<(), entity_net::ConfigError>(())
/// ```
#[derive(Debug)]
pub struct Host {
    client: Client,
    id: ClientId,
    user_id: Option<u64>,
    /// How often the client had reconnected when the server gave it `id`.
    reconnects: u64,
    /// The server's clock at the last update.
    server_time: Duration,
}

impl Host {
    /// Connects a new client to a server. For a `UdpServer`, pass its `server_mut()`.
    pub fn join(server: &mut Server, client: Client) -> Self {
        Self::open(server, client, None)
    }

    /// [`join`](Self::join), as the user with this id.
    pub fn join_user(server: &mut Server, client: Client, user_id: u64) -> Self {
        Self::open(server, client, Some(user_id))
    }

    fn open(server: &mut Server, client: Client, user_id: Option<u64>) -> Self {
        let (id, reconnects) = (server.open_in_memory(user_id), client.reconnects());
        let mut host = Self { client, id, user_id, reconnects, server_time: server.clock() };
        host.send(server);
        host
    }

    /// Runs one frame, as long as the time that the server has advanced by since the last. Call it
    /// after each of the server's frames, with the server that it joined.
    pub fn update(&mut self, server: &mut Server) -> Frame {
        if self.reconnects != self.client.reconnects() {
            self.reconnects = self.client.reconnects();
            server.end(self.id, DisconnectReason::Left);
            self.id = server.open_in_memory(self.user_id);
        }
        while let Some(packet) = server.poll_packet(self.id) {
            self.client.handle_packet(packet);
        }
        let last = std::mem::replace(&mut self.server_time, server.clock());
        let frame = self.client.advance(self.server_time.saturating_sub(last));
        self.send(server);
        frame
    }

    /// What the server knows this player by.
    pub fn id(&self) -> ClientId {
        self.id
    }

    /// The player's world, which is the one to draw.
    pub fn world(&self) -> &World {
        self.client.world()
    }

    /// The player's world, to set inputs and send RPCs.
    pub fn world_mut(&mut self) -> &mut World {
        self.client.world_mut()
    }

    /// The client inside, for its status and statistics.
    pub fn client(&self) -> &Client {
        &self.client
    }

    /// The client inside, to leave or to reconnect. The server hears of it in the next update.
    pub fn client_mut(&mut self) -> &mut Client {
        &mut self.client
    }

    fn send(&mut self, server: &mut Server) {
        while let Some(packet) = self.client.poll_packet() {
            server.handle_packet(self.id, packet);
        }
    }
}
