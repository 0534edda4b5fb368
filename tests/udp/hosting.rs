use entity_core::prelude::*;
use entity_net::prelude::*;
use entity_net::{DisconnectReason, Host, Status};

use crate::table::*;

/// A server on a socket, with its own player and a remote one.
struct Party {
    table: Table,
    host: Host,
}

impl Party {
    fn gather(mut table: Table) -> Self {
        let host = Host::join(table.server.server_mut(), client());
        table.clients.push(table.dial(client()));
        let mut party = Self { table, host };
        party.run_until(|world| world.local_client().is_some());
        party
    }

    fn players(&mut self) -> [&mut World; 2] {
        [self.host.world_mut(), self.table.clients[0].world_mut()]
    }

    /// Runs until both players' worlds satisfy `done`.
    #[track_caller]
    fn run_until(&mut self, done: impl Fn(&World) -> bool) {
        self.table.run_until(|table| {
            self.host.update(table.server.server_mut());
            done(self.host.world()) && done(table.clients[0].world())
        });
    }
}

fn my_asker(world: &World) -> Option<(EntityRef<Asker>, &Asker)> {
    world.iter::<Asker>().find(|&(asker, _)| world.is_mine(asker))
}

#[test]
fn a_request_and_its_reply_arrive_once_for_host_and_remote_alike() {
    let mut party = Party::gather(Table::in_development());
    party.table.clients[0].set_link(Link::perfect().loss(0.2).duplicate(0.5));
    let server = party.table.server.world_mut();
    for client in server.clients().collect::<Vec<_>>() {
        server.spawn_with::<Asker>(SpawnOptions::new().owner(client), |_| ()).unwrap();
    }
    party.run_until(|world| my_asker(world).is_some());

    // The second answer comes after any repeat of the first.
    for number in [1, 2] {
        for world in party.players() {
            world.send_rpc(my_asker(world).unwrap().0, Asker::ask_rpc(number));
        }
        party.run_until(|world| my_asker(world).unwrap().1.answers.contains(&(number * 2)));
    }
    for world in party.players() {
        assert_eq!(my_asker(world).unwrap().1.answers, [2, 4]);
    }
    let askers = party.table.server.world().iter::<Asker>();
    assert_eq!(askers.map(|(_, it)| &it.questions[..]).collect::<Vec<_>>(), [[1, 2], [1, 2]]);
}

#[test]
fn host_and_remote_run_the_same_hooks_with_the_same_values() {
    let mut table = Table::in_development();
    let board = table.server.world_mut().spawn::<Board>(|_| ());
    let mut party = Party::gather(table);
    party.run_until(|world| world.is_alive(board));
    party.table.server.world_mut().get_mut(board).unwrap().score = 7;
    party.run_until(|world| world.get(board).unwrap().score == 7);
    party.table.server.world_mut().destroy(board);
    party.run_until(|world| !world.is_alive(board));

    let expected = [
        "constructed with 3",
        "score 3, initial true",
        "score 7, initial false",
        "Destroyed with 7",
    ];
    assert_eq!(party.players().map(|world| Log::of(world).lines()), [expected, expected]);
}

#[test]
fn destroy_hooks_read_the_score_when_a_host_shuts_down() {
    let mut party = Party::gather(Table::in_development());
    let board = party.table.server.world_mut().spawn::<Board>(|_| ());
    party.table.server.world_mut().get_mut(board).unwrap().score = 7;
    party.run_until(|world| world.get(board).is_some_and(|board| board.score == 7));
    let logs = [party.table.server.world(), party.host.world()].map(Log::of);

    party.table.server.server_mut().shut_down();
    party.run_until(|world| !world.is_alive(board));
    assert_eq!(party.host.client().status(), &Status::Disconnected(DisconnectReason::ShutDown));
    let last_lines = logs.map(|log| log.lines().pop().unwrap());
    assert_eq!(last_lines, ["ShutDown with 7", "Disconnected with 7"]);
}

#[test]
fn destroy_hooks_read_the_score_when_a_server_is_dropped() {
    let mut table = Table::in_development();
    let board = table.server.world_mut().spawn::<Board>(|_| ());
    table.server.world_mut().get_mut(board).unwrap().score = 7;
    let log = Log::of(table.server.world());
    drop(table);
    assert_eq!(log.lines().last().unwrap(), "ShutDown with 7");
}

#[test]
fn a_host_joins_and_leaves_a_server_that_has_no_socket() {
    let mut server = server();
    let mut host = Host::join(&mut server, client());
    let options = SpawnOptions::new().owner(host.id());
    let asker = server.world_mut().spawn_with::<Asker>(options, |_| ()).unwrap();
    server.step();
    host.update(&mut server);
    assert!(host.world().is_mine(asker));

    host.client_mut().disconnect(DisconnectReason::Left);
    host.update(&mut server);
    server.step();
    assert!(!server.is_connected(host.id()) && !server.world().is_alive(asker));
}
