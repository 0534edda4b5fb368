//! Packets that are well formed, and ask for too much.

use entity_core::prelude::*;
use entity_net::prelude::*;
use entity_net::{Client, DisconnectReason, Host, Server, Status};

use crate::session::{HONEST, TICK, new_client, run_client_frame};

/// The highest number that a header can hold.
const HIGHEST: u64 = (1 << 48) - 1;

/// The first byte of a packet whose headers are spelled out.
const DATA: u8 = 0xE1;

/// The first two bits of the only other kind that has a number.
const DATA_WITH_REFERENCE: u8 = 0;

/// Spells a packet's header, lowest bit first.
#[derive(Default)]
struct Bits(Vec<u8>);

impl Bits {
    fn put(mut self, value: u64, len: u32) -> Self {
        self.0.extend((0..len).map(|bit| (value >> bit & 1) as u8));
        self
    }

    /// A count, in the longest form: the code for twelve nibbles, and the nibbles.
    fn count(self, value: u64) -> Self {
        self.put(0b100_1000, 7).put(value, 48)
    }

    fn bytes(self) -> Vec<u8> {
        self.0
            .chunks(8)
            .map(|bits| bits.iter().rev().fold(0, |byte, bit| byte << 1 | bit))
            .collect()
    }
}

/// An empty packet for `tick`, which says that the client's packet `acked` came before tick `arrival`.
fn packet(number: u64, tick: u64, (acked, arrival): (u64, u64)) -> Vec<u8> {
    let acks =
        Bits::default().count(0).count(arrival).put(0b10, 2).count(acked + 1).put(1, 2).bytes();
    let start = Bits::default().put(DATA.into(), 8).count(number);
    let header = start.put(1, 1).count(tick).count(0).count(0).put(0b0010, 4);
    [header.put(1, 1).count(acks.len() as u64).bytes(), acks, vec![0]].concat()
}

/// A client that has played for a while, and then for some frames on packets that name these ticks.
fn client_told(tick: u64, arrival: u64) -> Client {
    let (mut client, mut numbered) = (new_client(), 0);
    let mut run_frame = |client: &mut Client, frame, packets: &[Vec<u8>]| {
        run_client_frame(client, frame, packets);
        while let Some(packet) = client.poll_packet() {
            numbered += u64::from(packet[0] == DATA || packet[0] & 0b11 == DATA_WITH_REFERENCE);
        }
        numbered - 1
    };
    let mut acked = 0;
    for (frame, packets) in HONEST.to_client.iter().enumerate() {
        acked = run_frame(&mut client, frame, packets);
    }
    for frame in 0..10 {
        let forged = packet(1000 + frame as u64, tick, (acked, arrival));
        acked = run_frame(&mut client, frame, &[forged]);
    }
    assert_eq!(client.status(), &Status::Connected);
    client
}

#[test]
fn a_client_follows_a_server_that_has_run_for_decades() {
    let tick = 50 * 365 * 24 * 3600 * 50;
    let client = client_told(tick, tick);
    assert_eq!(client.stats().packets_rejected, 0);
    assert!(client.world().tick() > tick);
}

#[test]
fn a_client_ignores_ticks_past_the_end_of_its_clock() {
    for (tick, arrival) in [(40, HIGHEST), (HIGHEST, 40), (HIGHEST, HIGHEST), (1 << 40, 1 << 40)] {
        let client = client_told(tick, arrival);
        assert_eq!(client.stats().packets_rejected, 10);
        assert!(client.world().tick() < 100);
    }
}

#[entity(input = Vec<u8>)]
struct Sink {
    uploads: usize,
}

#[entity]
impl Sink {
    #[rpc(server)]
    fn upload(&mut self, bytes: Vec<u8>) {
        self.uploads += usize::from(!bytes.is_empty());
    }
}

/// A server that takes requests of 8 KiB, and a client that owns a `Sink` on it.
fn sink() -> (Server, Host, EntityRef<Sink>) {
    let game = || World::builder().register::<Sink>();
    let config = Config::new().max_request_bytes(8 << 10);
    let mut server = Server::new(game(), config.clone()).unwrap();
    let mut host = Host::join(&mut server, Client::new(game(), config).unwrap());
    let sink = server.world_mut().spawn::<Sink>(|_| ());
    server.world_mut().set_owner(sink, host.id());
    server.world_mut().set_outlives_owner(sink, true);
    for _ in 0..5 {
        server.step();
        host.update(&mut server);
    }
    (server, host, sink)
}

/// How many of 40 uploads in one tick run, and the sender's status afterwards.
fn upload_at_once(mut bytes: impl FnMut() -> Vec<u8>) -> (usize, Status) {
    let (mut server, mut host, sink) = sink();
    for _ in 0..40 {
        host.world_mut().send_rpc(sink, Sink::upload_rpc(bytes()));
    }
    for _ in 0..8 {
        server.step();
        host.update(&mut server);
    }
    (server.world().get(sink).unwrap().uploads, host.client().status().clone())
}

#[test]
fn a_few_bytes_cannot_make_a_server_unpack_request_after_request() {
    let (uploads, status) = upload_at_once(|| vec![0; 2000]);
    assert!(uploads < 20, "{uploads} uploads ran");
    let Status::Disconnected(DisconnectReason::Limit(text)) = status else { panic!("{status}") };
    assert!(text.contains("max_request_bytes"), "{text}");
}

#[test]
fn requests_that_are_as_long_as_they_look_all_run() {
    let mut rng = fastrand::Rng::with_seed(1);
    let noise = || crate::packets::random_bytes(&mut rng, 2000);
    assert_eq!(upload_at_once(noise), (40, Status::Connected));
}

#[test]
fn a_repeated_packet_cannot_make_a_server_unpack_input_after_input() {
    let (mut server, mut host, sink) = sink();
    host.world_mut().set_input(sink, vec![0; 2000]);
    host.client_mut().advance(TICK * 2);
    let packet = host.client_mut().poll_packet().unwrap().to_vec();
    let mut allocated = |copies| {
        server.step();
        let deliver = || (0..copies).for_each(|_| server.handle_packet(host.id(), &packet));
        allocation_counter::measure(deliver).bytes_total
    };
    let (one, thousand) = (allocated(1), allocated(1000));
    assert!(one > 8000 && thousand < one * 20, "{one} bytes for one, {thousand} for a thousand");
}

#[test]
fn a_former_owners_input_does_not_erase_the_servers() {
    #[entity(input = u8)]
    struct Cart {
        pushes: Vec<u8>,
    }

    #[entity]
    impl Cart {
        fn on_update(&mut self, ctx: &mut Ctx<Self>) {
            self.pushes.extend(ctx.input());
        }
    }

    let game = || World::builder().register::<Cart>();
    let mut server = Server::new(game(), Config::new()).unwrap();
    let mut host = Host::join(&mut server, Client::new(game(), Config::new()).unwrap());
    let options = SpawnOptions::new().owner(host.id());
    let cart = server.world_mut().spawn_with::<Cart>(options, |_| ()).unwrap();
    for _ in 0..10 {
        host.update(&mut server);
        server.step();
    }
    host.world_mut().set_input(cart, 1);
    server.world_mut().clear_owner(cart);
    server.world_mut().set_input(cart, 2);
    host.update(&mut server);
    server.step();
    assert_eq!(server.world().get(cart).unwrap().pushes, [2]);
}

#[entity]
struct Vault {
    is_hidden: bool,
}

/// Plays what a client sent to a `Sink` to a server that has something else under the sink's id: a
/// vault, which has no RPC, or nothing. Gives whether the client may stay, and all that it is sent.
fn misdirected(vault_is_hidden: Option<bool>) -> (bool, Vec<Vec<u8>>) {
    let game = || World::builder().register::<Sink>().register::<Vault>();
    let config = || Config::new().visible_if::<Vault>(|vault, _, _| !vault.is_hidden);
    let mut client = Client::new(game(), config()).unwrap();
    let [mut home, mut other] = [(); 2].map(|()| Server::new(game(), config()).unwrap());
    let (id, _) = (home.connect(), other.connect());
    let sink = home.world_mut().spawn_with::<Sink>(SpawnOptions::new().owner(id), |_| ()).unwrap();
    if let Some(is_hidden) = vault_is_hidden {
        let vault = other.world_mut().spawn::<Vault>(|vault| vault.is_hidden = is_hidden);
        assert_eq!(vault.id(), sink.id());
    }
    let mut heard = Vec::new();
    for _ in 0..15 {
        client.world_mut().send_rpc(sink, Sink::upload_rpc(vec![1]));
        _ = client.world_mut().request(sink, Sink::upload_rpc(vec![2]));
        while let Some(packet) = client.poll_packet() {
            home.handle_packet(id, packet);
            other.handle_packet(id, packet);
        }
        home.step();
        other.step();
        while let Some(packet) = home.poll_packet(id) {
            client.handle_packet(packet);
        }
        heard.extend(std::iter::from_fn(|| other.poll_packet(id).map(<[u8]>::to_vec)));
        client.advance(TICK);
    }
    assert!(home.world().get(sink).unwrap().uploads > 10);
    (other.is_connected(id), heard)
}

#[test]
fn a_call_of_no_method_ends_a_connection_only_if_the_entity_is_in_view() {
    let [missing, hidden, seen] = [None, Some(true), Some(false)].map(misdirected);
    assert!(missing.0 && !seen.0);
    assert_eq!(hidden, missing);
}
