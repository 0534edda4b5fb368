//! Records one honest session, and plays it again with the traffic of its first client changed.
//! The fuzz targets share this file, so what it asserts holds for any bytes.

use std::sync::LazyLock;
use std::time::Duration;

use entity_core::Scope;
use entity_net::{Client, ClientId, DisconnectReason, Host, MAX_PACKET_BYTES};
use entity_net::{NetScope, Server, Status};

use super::damage::Traffic;
use super::game::{Player, config, direct, game, out_of_reach, play, redraw_maps, tastings};

pub const TICK: Duration = Duration::from_millis(20);
const FRAMES: usize = 42;

/// The frames in which no tick runs, long enough for what changes in them to be sent.
const PAUSE: std::ops::Range<usize> = 27..33;

/// Frames with no traffic that follow, for what has arrived to be applied.
const QUIET_FRAMES: usize = 6;

/// The ticks in the longest frame that a world catches up on.
const MOST_STEPS: u64 = 14;

pub struct Recording {
    pub to_server: Traffic,
    pub to_client: Traffic,
    /// `to_client`, and then a kick while a large value is on its way.
    pub to_kicked_client: Traffic,
    /// What the first client has no right to change, on the server and on the second client.
    outcome: [String; 2],
}

pub static HONEST: LazyLock<Recording> = LazyLock::new(|| {
    let (mut table, mut client) = (Table::new(), new_client());
    let (mut to_server, mut to_client) = (Traffic::new(), Traffic::new());
    for frame in 0..FRAMES {
        to_server.push(std::iter::from_fn(|| client.poll_packet().map(<[u8]>::to_vec)).collect());
        let mut packets = table.run_frame(frame, &to_server[frame]);
        // Some loss, so that acknowledgements have gaps and baselines differ.
        packets.retain(|_| frame % 9 != 8);
        run_client_frame(&mut client, frame, &packets);
        to_client.push(packets);
    }
    assert_eq!(client.status(), &Status::Connected);
    assert!(tastings(client.world()) > 5, "the recording has requests and their answers");
    let outcome = table.outcome();

    let mut to_kicked_client = to_client.clone();
    redraw_maps(table.server.world_mut());
    table.server.disconnect(table.first, DisconnectReason::Kicked("bye".to_owned()));
    to_kicked_client.push(table.run_frame(FRAMES, &[]));
    Recording { to_server, to_client, to_kicked_client, outcome }
});

pub fn new_client() -> Client {
    Client::new(game(), config()).unwrap()
}

/// A server with a first client that is given as packets, and an honest second one.
pub struct Table {
    pub server: Server,
    pub first: ClientId,
    pub second: Host,
}

impl Table {
    pub fn new() -> Self {
        let mut server = Server::new(game(), config()).unwrap();
        let first = server.connect();
        Self::around(server, first)
    }

    /// Seats the second client at a server that has only the first.
    pub fn around(mut server: Server, first: ClientId) -> Self {
        Self { second: Host::join(&mut server, new_client()), server, first }
    }

    /// Takes the first client's packets, and gives those for it.
    pub fn run_frame(&mut self, frame: usize, packets: &[Vec<u8>]) -> Vec<Vec<u8>> {
        let Self { server, first, second } = self;
        server.world_mut().set_time_scale(if PAUSE.contains(&frame) { 0.0 } else { 1.0 }).unwrap();
        direct(server.world_mut(), [*first, second.id()]);
        packets.iter().for_each(|packet| server.handle_packet(*first, packet));
        server.advance(TICK);
        play(second.world_mut(), frame);
        second.update(server);
        let answers = std::iter::from_fn(|| server.poll_packet(*first).map(<[u8]>::to_vec));
        answers.inspect(|packet| assert!(packet.len() <= MAX_PACKET_BYTES)).collect()
    }

    fn outcome(&self) -> [String; 2] {
        [self.server.world(), self.second.world()]
            .map(|world| out_of_reach(world, self.second.id()))
    }
}

pub fn run_client_frame(client: &mut Client, frame: usize, packets: &[Vec<u8>]) {
    packets.iter().for_each(|packet| client.handle_packet(packet));
    play(client.world_mut(), frame);
    assert!(client.advance(TICK).steps() <= MOST_STEPS);
}

/// Gives a server `traffic` from its first client, which must change nothing that is not its own.
pub fn feed_server(traffic: &Traffic) -> Table {
    let mut table = Table::new();
    for (frame, packets) in traffic.iter().enumerate() {
        table.run_frame(frame, packets);
    }
    assert_eq!(table.second.client().status(), &Status::Connected);
    assert_eq!(table.outcome(), HONEST.outcome);
    let world = table.server.world();
    let owned = world.iter::<Player>().filter(|&(it, _)| world.owner(it) == Some(table.first));
    assert_eq!(owned.count(), usize::from(table.server.is_connected(table.first)));
    table
}

/// Gives a client `traffic` from its server. If it gives up, it must leave nothing behind.
pub fn feed_client(traffic: &Traffic) -> Client {
    let mut client = new_client();
    let quiet = std::iter::repeat_n(&[][..], QUIET_FRAMES);
    for (frame, packets) in traffic.iter().map(Vec::as_slice).chain(quiet).enumerate() {
        run_client_frame(&mut client, frame, packets);
        while let Some(packet) = client.poll_packet() {
            assert!(packet.len() <= MAX_PACKET_BYTES);
        }
    }
    if let Status::Disconnected(_) = client.status() {
        assert_eq!(client.world().iter::<Player>().count(), 0);
    }
    client
}
