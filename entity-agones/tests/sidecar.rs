//! What a sidecar hears, and what a server learns from it.

mod stand_in;

use std::net::TcpListener;
use std::time::Duration;

use entity_agones::{Agones, AgonesError};
use entity_core::prelude::*;
use entity_net::prelude::*;
use stand_in::{StandIn, wait_until};

const LONG: Duration = Duration::from_secs(60);

fn start() -> (StandIn, Agones, Sim) {
    let sidecar = StandIn::start(0);
    let agones = Agones::at_port(sidecar.port()).unwrap();
    (sidecar, agones, Sim::new(World::builder).unwrap())
}

#[track_caller]
fn play_until(agones: &mut Agones, sim: &mut Sim, what: &str, is_done: impl Fn(&Agones) -> bool) {
    wait_until(what, || {
        sim.advance(Duration::from_millis(20));
        agones.update(sim.server());
        is_done(agones)
    });
}

#[test]
fn a_server_is_ready_once_counts_its_players_and_hears_of_its_allocation_and_its_end() {
    let (sidecar, mut agones, mut sim) = start();
    play_until(&mut agones, &mut sim, "healthy", |_| sidecar.count("POST /health") > 0);
    assert_eq!(sidecar.count("POST /ready"), 0);
    agones.ready();
    play_until(&mut agones, &mut sim, "ready", |_| sidecar.state().state == "Ready");
    assert!(!agones.is_allocated());

    sidecar.state().state = "Allocated";
    let [ann, _] = [(); 2].map(|()| sim.connect(Link::perfect()));
    agones.ready();
    play_until(&mut agones, &mut sim, "two", |it| {
        it.is_allocated() && sidecar.state().players == Some(2)
    });
    sim.disconnect(ann);
    play_until(&mut agones, &mut sim, "one", |_| sidecar.state().players == Some(1));
    assert!(!agones.should_stop());

    sidecar.state().state = "Shutdown";
    play_until(&mut agones, &mut sim, "told to stop", Agones::should_stop);
    let reports = sidecar.count("POST /health");
    play_until(&mut agones, &mut sim, "still healthy", |_| {
        sidecar.count("POST /health") > reports + 1
    });
    agones.shut_down().unwrap();
    assert_eq!([sidecar.count("POST /ready"), sidecar.count("POST /shutdown")], [1, 1]);
}

#[test]
fn a_server_that_is_allocated_already_is_not_said_to_be_ready() {
    let (sidecar, mut agones, mut sim) = start();
    sidecar.state().state = "Allocated";
    agones.ready();
    play_until(&mut agones, &mut sim, "healthy", |_| sidecar.count("POST /health") >= 2);
    assert_eq!(sidecar.count("POST /ready"), 0);
}

#[test]
fn health_stops_when_the_ticks_do_but_not_in_a_pause() {
    let (sidecar, mut agones, mut sim) = start();
    sim.step();
    // The sidecar's state is read as often as health would be reported, so that serves as a clock.
    wait_until("four rounds have passed", || {
        agones.update(sim.server());
        sidecar.count("GET /gameserver") >= 4
    });
    assert_eq!(sidecar.count("POST /health"), 1);
    sim.server().set_time_scale(0.0).unwrap();
    play_until(&mut agones, &mut sim, "healthy", |_| sidecar.count("POST /health") >= 3);
}

#[test]
fn a_call_that_hangs_or_fails_holds_up_no_other() {
    let (sidecar, mut agones, mut sim) = start();
    sidecar.state().hangs_on = Some("/ready");
    sidecar.state().players = None;
    agones.ready();
    play_until(&mut agones, &mut sim, "healthy", |_| sidecar.count("POST /health") >= 2);
    assert_eq!(sidecar.state().state, "Scheduled");

    sidecar.state().hangs_on = None;
    sidecar.state().players = Some(9);
    play_until(&mut agones, &mut sim, "all is said", |_| {
        let state = sidecar.state();
        state.state == "Ready" && state.players == Some(0)
    });
}

#[test]
fn the_address_is_waited_for_and_a_wrong_name_lists_the_right_ones() {
    let (sidecar, agones, _) = start();
    let error = agones.public_address("game", Duration::ZERO).unwrap_err();
    assert!(error.to_string().contains("no address for this server"), "{error}");
    std::thread::scope(|scope| {
        let waiting = scope.spawn(|| agones.public_address("game", LONG));
        let asked = sidecar.count("GET /gameserver");
        wait_until("it asks again", || sidecar.count("GET /gameserver") > asked + 2);
        sidecar.state().game_port = 7654;
        sidecar.state().address = "2001:db8::7";
        assert_eq!(waiting.join().unwrap().unwrap(), "[2001:db8::7]:7654".parse().ok());
    });
    let error = agones.public_address("default", LONG).unwrap_err();
    assert!(matches!(error, AgonesError::UnknownPort { known, .. } if known == ["game"]));
}

#[test]
fn a_sidecar_that_starts_late_is_told_all_and_one_that_never_does_is_named() {
    let free_port = || TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let (port, mut sim) = (free_port(), Sim::new(World::builder).unwrap());
    let mut agones = Agones::at_port(port).unwrap();
    agones.ready();
    let error = Agones::at_port(port).unwrap().shut_down().unwrap_err();
    assert!(error.to_string().contains(&format!(":{port}/shutdown")), "{error}");

    let sidecar = StandIn::start(port);
    play_until(&mut agones, &mut sim, "ready", |_| sidecar.state().state == "Ready");
}
