//! A client that starts again in the world that it has.

use entity_core::Timer;
use entity_core::prelude::*;
use entity_net::prelude::*;
use entity_net::{Client, DisconnectReason, Host, Server, Status};

use super::game::*;
use crate::probe::{Playing, Probing, panic_of, sim_with};

#[entity(local)]
struct Menu {
    ticks: u32,
}

#[entity]
impl Menu {
    fn on_update(&mut self) {
        self.ticks += 1;
    }
}

#[test]
fn a_client_keeps_its_local_entities_and_listeners() {
    let mut sim = Sim::new(|| game().register::<Menu>()).unwrap();
    let old = sim.connect(Link::perfect());
    let tree = sim.server().spawn::<Tree>(|tree| tree.x = 3.0);
    run(&mut sim, 3);
    let world = sim.client(old);
    let menu = world.spawn::<Menu>(|_| ());
    let (joins, leaves) = (world.listen::<Connected>(), world.listen::<Disconnected>());

    let new = sim.reconnect(old, Link::perfect());
    assert_eq!(sim.status(new), &Status::Reconnecting(DisconnectReason::Left));
    assert!(!sim.client(new).is_alive(tree));
    run(&mut sim, 10);
    assert_eq!(leaves.drain().map(|(_, left)| left.client).collect::<Vec<_>>(), [Some(old)]);
    assert_eq!(joins.drain().map(|(_, joined)| joined.client).collect::<Vec<_>>(), [new]);
    assert_eq!(sim.client(new).get(tree).unwrap().x, 3.0);
    assert!(sim.client(new).get(menu).unwrap().ticks >= 9);
    assert!(panic_of(|| _ = sim.status(old)).contains("reconnect"));
}

#[test]
fn a_client_can_go_on_to_a_younger_server() {
    let config = Config::new();
    let mut client = Client::new(game(), config.clone()).unwrap();
    // The first server has run for longer, and has used its ids more often.
    for rounds in [50, 1] {
        let mut server = Server::new(game(), config.clone()).unwrap();
        let mut host = Host::join(&mut server, client);
        let mut run = |server: &mut Server, ticks| {
            for _ in 0..ticks {
                server.step();
                host.update(server);
            }
        };
        for _ in 0..rounds {
            let tree = server.world_mut().spawn::<Tree>(|_| ());
            run(&mut server, 2);
            server.world_mut().destroy(tree);
            run(&mut server, 4);
        }
        let fall = Timer::every(server.world(), seconds(1) / 5);
        let tree = server.world_mut().spawn::<Tree>(|tree| tree.fall = fall);
        run(&mut server, 35);
        assert_eq!(host.client().status(), &Status::Connected);
        assert_eq!(host.world().get(tree).unwrap().fall, server.world().get(tree).unwrap().fall);
        assert_eq!(host.world().applied_tick(), Some(server.world().tick() - 1));
        assert!(host.world().tick().abs_diff(server.world().tick()) < 10);
        assert_eq!(host.world().get(tree).unwrap().falls, 3);

        let spare = Client::new(game(), config.clone()).unwrap();
        client = std::mem::replace(host.client_mut(), spare);
        client.reconnect();
    }
}

#[test]
fn a_panic_while_a_client_lets_go_of_the_old_world_leaves_it_able_to_reconnect() {
    let (mut sim, client, [a, b]) = sim_with(["A", "B"]);
    sim.client(client).on("A.destroy", |_, _| panic!("boom"));
    assert_eq!(panic_of(|| _ = sim.reconnect(client, Link::perfect())), "boom");
    let client = sim.reconnect(client, Link::perfect());
    sim.steps(3);
    assert!(sim.client(client).is_alive(a) && sim.client(client).is_alive(b));
}
