//! Users who come back over real sockets: after a crash, by redialling, and after a long load.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::time::{Duration, Instant, SystemTime};

use entity_core::prelude::*;
use entity_net::prelude::*;
use entity_net::udp::{Access, ConnectToken, PrivateKey, UdpClient, UdpServer};
use entity_net::{Client, DisconnectReason, Server, Status};

use crate::table::*;

const ANN: u64 = 42;

/// A timeout that a test can wait for.
const SHORT: Duration = Duration::from_millis(600);

#[entity(input = u32)]
struct Hero {
    #[sync]
    steps: u32,
    #[sync(owner_only, predict = false)]
    gold: u32,
    #[sync(group = "map", predict = false)]
    treasure: u32,
}

#[entity]
impl Hero {
    fn on_update(&mut self, ctx: &mut Ctx<Self>) {
        self.steps += ctx.input().unwrap_or(0);
    }
}

fn config(timeout: Duration) -> Config {
    let config = Config::new().timeout(timeout).rejoin_within(DEADLINE).max_stall(DEADLINE);
    config.hidden_group::<Hero>("map")
}

fn player(timeout: Duration) -> Client {
    Client::new(game().register::<Hero>(), config(timeout)).unwrap()
}

fn serve(access: Access, timeout: Duration) -> Table {
    let server = Server::new(game().register::<Hero>(), config(timeout)).unwrap();
    Table::around(UdpServer::bind(server, "127.0.0.1:0", access).unwrap())
}

fn dial_as(table: &Table, user: u64, timeout: Duration) -> UdpClient {
    let address = table.server.local_addr();
    UdpClient::connect_user_insecure_development(player(timeout), address, user).unwrap()
}

fn token(table: &Table, key: &PrivateKey, user: u64) -> ConnectToken {
    key.issue_token(table.server.local_addr(), user, SystemTime::now())
}

fn present(table: &mut Table, token: ConnectToken, timeout: Duration) -> Status {
    table.seat(UdpClient::connect(player(timeout), token).unwrap())
}

/// A round trip of 120 ms, with jitter and loss.
fn rough() -> Link {
    Link::perfect().latency(Duration::from_millis(60)).jitter(Duration::from_millis(20)).loss(0.05)
}

/// Gives the first client a hero with secrets.
fn give_hero(table: &mut Table) -> EntityRef<Hero> {
    let client = table.clients[0].world().local_client().unwrap();
    let world = table.server.world_mut();
    let init = |hero: &mut Hero| (hero.gold, hero.treasure) = (5, 6);
    let hero = world.spawn_with(SpawnOptions::new().owner(client), init).unwrap();
    world.set_group_visible(hero, client, "map", true);
    hero
}

fn secrets(client: &UdpClient, hero: EntityRef<Hero>) -> Option<(u32, u32)> {
    client.world().get(hero).map(|hero| (hero.gold, hero.treasure))
}

/// Runs until the last client has the hero and its secrets, and has moved it on the server.
#[track_caller]
fn assert_last_plays(table: &mut Table, hero: EntityRef<Hero>) {
    table.run_until(|table| secrets(table.clients.last().unwrap(), hero) == Some((5, 6)));
    let steps = |table: &Table| table.server.world().get(hero).unwrap().steps;
    let before = steps(table);
    table.run_until(|table| {
        table.clients.last_mut().unwrap().world_mut().set_input(hero, 1);
        steps(table) > before
    });
}

/// Ends the last client without a word.
fn crash(table: &mut Table) {
    table.clients.pop().unwrap().set_link(Link::perfect().loss(1.0));
}

#[test]
fn a_user_who_crashes_gets_back_into_a_full_server_at_once_and_nobody_else_does() {
    let key = PrivateKey::generate();
    let mut table = serve(Access::tokens(&key).max_clients(1), DEADLINE);
    let first = token(&table, &key, ANN);
    present(&mut table, first, DEADLINE);
    let hero = give_hero(&mut table);
    for _ in 0..5 {
        crash(&mut table);
        let [other, again] = [7, ANN].map(|user| token(&table, &key, user));
        assert_refused(&present(&mut table, other, DEADLINE), "is full");
        table.clients.clear();
        assert_eq!(present(&mut table, again, DEADLINE), Status::Connected);
        assert_eq!(table.next_leave().1, DisconnectReason::Replaced);
        assert_last_plays(&mut table, hero);
    }
}

#[test]
fn a_used_token_replaces_nobody() {
    let key = PrivateKey::generate();
    let mut table = serve(Access::tokens(&key), DEADLINE);
    let tokens = [(); 2].map(|()| token(&table, &key, ANN).to_bytes());
    let copies = || tokens.iter().map(|bytes| ConnectToken::from_bytes(bytes).unwrap());
    for token in copies() {
        assert_eq!(present(&mut table, token, DEADLINE), Status::Connected);
    }
    for token in copies() {
        assert_refused(&present(&mut table, token, SHORT / 2), "no answer");
    }
    assert_eq!(reason(&table.clients[0]), Some(DisconnectReason::Replaced));
    assert_eq!(table.clients[1].status(), &Status::Connected);
}

#[test]
fn in_development_a_user_id_is_taken_on_trust_and_none_is_made_up() {
    let mut table = serve(Access::insecure_development(), DEADLINE);
    table.seat(dial_as(&table, ANN, DEADLINE));
    let hero = give_hero(&mut table);
    crash(&mut table);
    table.seat(table.dial(player(DEADLINE)));
    table.seat(dial_as(&table, 7, DEADLINE));
    table.seat(dial_as(&table, ANN, DEADLINE));
    assert_last_plays(&mut table, hero);
    let joins: Vec<_> =
        table.joins.drain().map(|(_, it)| (it.user_id, it.previous.is_some())).collect();
    assert_eq!(joins, [(Some(ANN), false), (None, false), (Some(7), false), (Some(ANN), true)]);
    table.run_until(|table| table.clients[..2].iter().all(|it| secrets(it, hero) == Some((0, 0))));
}

#[test]
fn handshakes_that_go_no_further_cost_a_user_neither_the_game_nor_the_next_try() {
    let mut table = serve(Access::insecure_development(), DEADLINE);
    table.seat(dial_as(&table, ANN, DEADLINE));
    let hero = give_hero(&mut table);
    let mut dropped = 0;
    let mut stuck = Vec::new();
    while dropped < 3 {
        // Two frames take it through the handshake, and it stops before its greeting.
        let mut client = dial_as(&table, ANN, DEADLINE);
        for _ in 0..2 {
            client.update();
            let mut frames = 0..10;
            table.run_until(|_| frames.next().is_none());
        }
        stuck.push(client);
        dropped += table.leaves.drain().count();
        assert!(stuck.len() < 50, "they are all kept");
    }
    assert_last_plays(&mut table, hero);
    table.seat(dial_as(&table, ANN, DEADLINE));
    assert_last_plays(&mut table, hero);
}

#[test]
fn a_client_redials_through_an_outage_and_keeps_its_world() {
    let key = PrivateKey::generate();
    let mut table = serve(Access::tokens(&key), SHORT);
    let mut client = UdpClient::connect(player(SHORT), token(&table, &key, ANN)).unwrap();
    let (address, fetches) = (table.server.local_addr(), Arc::new(AtomicU32::new(0)));
    let count = Arc::clone(&fetches);
    client.redial(DEADLINE, move || {
        let is_login_up = count.fetch_add(1, Ordering::Relaxed) > 0;
        is_login_up.then(|| key.issue_token(address, ANN, SystemTime::now()))
    });
    let joins = client.world_mut().listen::<Connected>();
    table.clients.push(client);
    table.run_until(|table| table.clients[0].status() == &Status::Connected);
    let hero = give_hero(&mut table);
    let owner = table.server.world().owner(hero).unwrap();
    joins.drain().for_each(drop);

    table.clients[0].set_link(Link::perfect().loss(1.0));
    table.run_until(|table| {
        assert_eq!(reason(&table.clients[0]), None);
        table.server.world().is_away(owner) && fetches.load(Ordering::Relaxed) >= 2
    });
    assert_eq!(table.clients[0].status(), &Status::Reconnecting(DisconnectReason::TimedOut));
    table.clients[0].set_link(rough());
    assert_last_plays(&mut table, hero);
    assert_eq!(joins.drain().last().map(|it| it.1.client), table.server.world().owner(hero));
}

#[test]
#[ignore = "it takes over half a minute of real time"]
fn on_a_rough_link_a_user_outlasts_thirty_seconds_of_outage_and_then_a_crash() {
    let timeout = Duration::from_secs(10);
    let mut table = serve(Access::insecure_development(), timeout);
    let dial = |table: &mut Table| {
        let mut client = dial_as(table, ANN, timeout);
        client.redial_insecure_development(DEADLINE);
        client.set_link(rough());
        assert_eq!(table.seat(client), Status::Connected);
    };
    dial(&mut table);
    let hero = give_hero(&mut table);
    assert_last_plays(&mut table, hero);

    table.clients[0].set_link(Link::perfect().loss(1.0));
    let start = Instant::now();
    table.run_until(|_| start.elapsed() > Duration::from_secs(30));
    assert_eq!(table.next_leave().1, DisconnectReason::TimedOut);
    table.clients[0].set_link(rough());
    assert_last_plays(&mut table, hero);

    crash(&mut table);
    dial(&mut table);
    assert_eq!(table.next_leave().1, DisconnectReason::Replaced);
    assert_last_plays(&mut table, hero);
}

#[test]
fn a_client_does_not_redial_when_its_connection_was_ended_on_purpose() {
    let mut table = serve(Access::insecure_development(), DEADLINE);
    let other_build = table.dial(client());
    let clients = [1, 2, 3, 3].map(|user| dial_as(&table, user, DEADLINE));
    for mut client in clients.into_iter().chain([other_build]) {
        client.redial_insecure_development(DEADLINE);
        table.seat(client);
    }
    let kicked = table.clients[0].world().local_client().unwrap();
    table.server.world_mut().kick(kicked, "bye");
    table.clients[1].client_mut().disconnect(DisconnectReason::Left);
    table.run_until(|table| reason(&table.clients[0]).is_some());
    table.server.server_mut().shut_down();
    table.run_until(|table| table.clients.iter().all(|client| reason(client).is_some()));
    let reasons: Vec<_> = table.clients.iter().filter_map(reason).collect();
    use DisconnectReason::*;
    assert!(
        matches!(reasons[..], [Kicked(_), Left, Replaced, ShutDown, Mismatch(_)]),
        "{reasons:?}"
    );
}

#[test]
fn a_login_that_hangs_blocks_no_frame_and_the_client_gives_up_in_the_end() {
    let mut table = serve(Access::insecure_development(), DEADLINE);
    table.seat(dial_as(&table, ANN, DEADLINE));
    let (_hold, held) = mpsc::channel();
    let held = Mutex::new(held);
    table.clients[0].redial(SHORT, move || held.lock().unwrap().recv().ok());
    table.clients[0].client_mut().reconnect();
    table.run_until(|table| reason(&table.clients[0]).is_some());
    assert_refused(table.clients[0].status(), "did not help");

    table.clients[0].redial_insecure_development(DEADLINE);
    table.run_until(|table| table.clients[0].status() == &Status::Connected);
}

#[test]
fn a_client_can_leave_while_it_redials_and_cannot_redial_untold() {
    let mut table = serve(Access::insecure_development(), DEADLINE);
    for user in [1, 2] {
        table.seat(dial_as(&table, user, DEADLINE));
    }
    table.clients[0].redial_insecure_development(DEADLINE);
    for client in &mut table.clients {
        client.client_mut().reconnect();
        client.update();
    }
    table.clients[0].client_mut().disconnect(DisconnectReason::Left);
    let start = Instant::now();
    table.run_until(|table| start.elapsed() > SHORT && table.server.world().clients().count() == 0);
    assert_eq!(reason(&table.clients[0]), Some(DisconnectReason::Left));
    assert_refused(table.clients[1].status(), "call `redial`");
}

#[test]
fn either_side_can_block_past_the_timeout_if_it_says_so() {
    // Only the side that waits is impatient, so that a busy machine cannot end the test otherwise.
    for server_blocks in [false, true] {
        let [servers, clients] = if server_blocks { [DEADLINE, SHORT] } else { [SHORT, DEADLINE] };
        let mut table = serve(Access::insecure_development(), servers);
        let mut client = dial_as(&table, ANN, clients);
        client.set_link(Link::perfect().latency(Duration::from_millis(20)));
        assert_eq!(table.seat(client), Status::Connected);
        let hero = give_hero(&mut table);
        let (server, client) = (&mut table.server, &mut table.clients[0]);
        if server_blocks {
            server.world_mut().announce_stall(DEADLINE);
            server.update();
        } else {
            client.world_mut().announce_stall(DEADLINE);
            client.update();
        }
        let start = Instant::now();
        run_until(|| {
            _ = if server_blocks { client.update() } else { server.update() };
            start.elapsed() > SHORT * 3 / 2
        });
        assert_last_plays(&mut table, hero);
        assert_eq!(table.leaves.drain().count(), 0);
    }
}
