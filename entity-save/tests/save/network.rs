//! Saves and scenes on a server.

use std::time::Duration;

use entity_core::SpawnError;
use entity_core::prelude::*;
use entity_net::prelude::*;
use entity_save::{Dropped, LoadError, SaveError, load, save};

use crate::game::{Den, Wolf, game};
use crate::{first, sample, scene};

fn run(sim: &mut Sim, ticks: u32) {
    (0..ticks).for_each(|_| sim.step());
}

#[test]
fn clients_that_join_after_a_load_see_the_saved_world() {
    let mut world = sample(game());
    (0..20).for_each(|_| world.step());
    let bytes = save(&world).unwrap();
    for idle_ticks in [0, 5, 100] {
        let mut sim = Sim::new(game).unwrap();
        sim.server().spawn::<Den>(|den| den.cubs = 3);
        run(&mut sim, idle_ticks);
        let dropped = load(sim.server(), &bytes).unwrap().dropped;
        if idle_ticks == 100 {
            assert!(matches!(dropped[..], [Dropped::Clock { time, .. }] if time == world.time()));
        } else {
            assert_eq!((dropped, sim.server().time()), (vec![], world.time()));
        }
        let server = sim.server_ref();
        assert_eq!(first::<Wolf>(server).1.bite.remaining(server), Duration::from_millis(1600));

        let client = sim.connect(Link::perfect());
        run(&mut sim, 20);
        let (wolf, den) = (first::<Wolf>(sim.server_ref()).0, first::<Den>(sim.server_ref()).0);
        let seen = sim.client_ref(client);
        assert_eq!(seen.iter::<Wolf>().count(), 2);
        assert_eq!((seen.parent(wolf), seen.tag(den)), (Some(den.any()), Some("cave")));
        assert_eq!(seen.get(wolf).unwrap().home, Some(den));
    }
}

#[test]
fn a_server_refuses_a_load_while_anyone_is_there_or_away() {
    let bytes = save(&sample(game())).unwrap();
    let config = Config::new().rejoin_within(Duration::from_secs(1));
    let mut sim = Sim::with_config(game, config).unwrap();
    let client = sim.connect_user(7, Link::perfect());
    run(&mut sim, 10);
    assert!(matches!(load(sim.server(), &bytes), Err(LoadError::HasClients)));
    assert!(matches!(load(sim.client(client), &bytes), Err(LoadError::Client)));
    assert!(matches!(save(sim.client(client)), Err(SaveError::Client)));
    assert!(save(sim.server()).is_ok());

    sim.disconnect(client);
    run(&mut sim, 10);
    assert!(matches!(load(sim.server(), &bytes), Err(LoadError::HasClients)));
    run(&mut sim, 60);
    load(sim.server(), &bytes).unwrap();
    let client = sim.connect_user(7, Link::perfect());
    run(&mut sim, 10);
    assert_eq!(sim.client(client).iter::<Wolf>().count(), 2);
}

#[test]
fn a_scene_replicates_from_a_server_and_only_a_local_one_spawns_on_a_client() {
    let pack =
        scene(r#"[(name: "w", entity: Wolf(home: "d"), children: [(name: "d", entity: Den)])]"#);
    let mut sim = Sim::new(game).unwrap();
    let client = sim.connect(Link::perfect());
    run(&mut sim, 5);
    let spawned = pack.spawn(sim.server()).unwrap();
    run(&mut sim, 10);
    let seen = sim.client(client);
    assert_eq!(seen.get(spawned.get::<Wolf>("w").unwrap()).unwrap().home, spawned.get("d"));

    let error = pack.spawn(seen).unwrap_err();
    assert!(matches!(error.spawn_error(), Some(SpawnError::NotServer { .. })));
    let local = scene("[(entity: Vault)]").spawn(seen).unwrap();
    assert!(local.entities().all(|it| it.id().made_by_client() && seen.is_alive(it)));
}

#[test]
fn a_world_loads_though_ids_waited_to_be_freed_when_its_journal_began() {
    let mut world = game().build().unwrap();
    let gone = world.spawn::<Den>(|_| ());
    world.destroy(gone);
    entity_core::extend::keep_journal(&mut world);
    load(&mut world, &save(&sample(game())).unwrap()).unwrap();
    assert_eq!(first::<Wolf>(&world).1.home, Some(first::<Den>(&world).0));
}

#[test]
fn a_client_id_is_saved_as_its_number() {
    #[entity(save)]
    struct Seat {
        #[sync]
        taken_by: Option<ClientId>,
    }

    let seats = || World::builder().register::<Seat>();
    let mut sim = Sim::new(seats).unwrap();
    let client = [(); 2].map(|()| sim.connect(Link::perfect()))[1];
    sim.server().spawn::<Seat>(|seat| seat.taken_by = Some(client));
    let mut world = seats().build().unwrap();
    load(&mut world, &save(sim.server()).unwrap()).unwrap();
    assert_eq!(first::<Seat>(&world).1.taken_by, Some(client));
}
