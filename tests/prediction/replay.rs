//! What a replay does again, and what it must not.

use entity_core::prelude::*;
use entity_net::prelude::*;

use crate::game::{Controls, jump};
use crate::rig::{lossless, run, spawn_for};

#[derive(Clone)]
struct Rang;

#[entity(input = Controls)]
struct Bell {
    #[sync]
    shoves: u32,
    #[sync]
    rings: u32,
    #[sync(predict = false)]
    score: u32,
    #[rollback]
    rings_rolled_back: u32,
    #[rollback]
    echoes: u32,
    rings_with_replays: u32,
    sounds: u32,
    requests: u32,
    announcements: u32,
    rings_reported: Vec<u32>,
}

#[entity]
impl Bell {
    fn on_constructed(&mut self, ctx: &mut Ctx<Self>) {
        ctx.subscribe(ctx.me(), |bell, _, _: &Rang| bell.echoes += 1);
    }

    fn on_update(&mut self, ctx: &mut Ctx<Self>) {
        if !ctx.input().is_some_and(|input| input.jump) {
            return;
        }
        self.rings += 1;
        self.rings_rolled_back += 1;
        self.rings_with_replays += 1;
        self.sounds += u32::from(!ctx.is_replaying());
        self.score += 10;
        ctx.spawn::<Ripple>(|_| ());
        ctx.emit(ctx.me(), Rang);
        if ctx.is_client() {
            ctx.send_rpc(ctx.me(), Self::request_rpc());
        }
        ctx.send_rpc(ctx.me(), Self::announce_rpc());
    }

    #[rpc(server)]
    fn request(&mut self) {
        self.requests += 1;
    }

    #[rpc(all)]
    fn announce(&mut self) {
        self.announcements += 1;
    }

    #[on_change(rings)]
    fn report(&mut self, change: Change<u32>) {
        self.rings_reported.push(*change.current());
    }
}

#[entity(local)]
struct Ripple {
    heard: u32,
}

#[entity]
impl Ripple {
    fn on_constructed(&mut self, ctx: &mut Ctx<Self>) {
        ctx.subscribe_all(|ripple, _, _: &Rang| ripple.heard += 1);
    }
}

fn owned_bell() -> (Sim, ClientId, EntityRef<Bell>) {
    let mut sim = Sim::new(|| World::builder().register::<Bell>().register::<Ripple>()).unwrap();
    let me = sim.connect(lossless(1));
    let bell = spawn_for(&mut sim, me);
    run(&mut sim, 100);
    (sim, me, bell)
}

/// Rings once, while the server forces a correction in every tick.
fn ring_among_corrections(sim: &mut Sim, me: ClientId, bell: EntityRef<Bell>) {
    for tick in 0..40 {
        sim.server().get_mut(bell).unwrap().shoves += 1;
        if tick == 10 {
            sim.client(me).set_input(bell, jump());
        }
        sim.step();
    }
    run(sim, 30);
    assert!(sim.client(me).get(bell).unwrap().rings_with_replays > 5);
}

#[test]
fn a_hook_can_tell_its_first_run_and_a_rollback_field_is_restored() {
    let (mut sim, me, bell) = owned_bell();
    ring_among_corrections(&mut sim, me, bell);
    let mine = sim.client(me).get(bell).unwrap();
    assert_eq!((mine.rings, mine.sounds, mine.rings_rolled_back), (1, 1, 1));
    assert_eq!(sim.server().get(bell).unwrap().sounds, 1);
}

#[test]
fn rpcs_and_change_hooks_run_once() {
    let (mut sim, me, bell) = owned_bell();
    ring_among_corrections(&mut sim, me, bell);
    assert_eq!(sim.server().get(bell).unwrap().requests, 1);
    let mine = sim.client(me).get(bell).unwrap();
    assert_eq!((mine.announcements, &mine.rings_reported[..]), (1, &[0, 1][..]));
}

#[test]
fn an_effect_is_spawned_once_and_only_what_is_replayed_hears_an_event_again() {
    let (mut sim, me, bell) = owned_bell();
    let listener = sim.client(me).listen::<Rang>();
    ring_among_corrections(&mut sim, me, bell);
    assert_eq!(listener.drain().count(), 1);
    let heard: Vec<_> = sim.client(me).iter::<Ripple>().map(|(_, ripple)| ripple.heard).collect();
    assert_eq!(heard, [1]);
    assert_eq!(sim.client(me).get(bell).unwrap().echoes, 1);
}

#[test]
fn a_field_that_opts_out_follows_the_server_and_causes_no_correction() {
    let (mut sim, me, bell) = owned_bell();
    sim.server().get_mut(bell).unwrap().score = 500;
    sim.client(me).set_input(bell, jump());
    run(&mut sim, 3);
    let mine = sim.client(me).get(bell).unwrap();
    assert_eq!((mine.rings, mine.score), (1, 0));
    run(&mut sim, 30);
    assert_eq!(sim.client(me).get(bell).unwrap().score, 510);
    assert_eq!(sim.stats(me).corrections, 0);
}

#[test]
fn a_replay_leaves_a_field_that_opts_out_alone() {
    let (mut sim, me, bell) = owned_bell();
    sim.client(me).set_input(bell, jump());
    run(&mut sim, 2);
    for _ in 0..40 {
        sim.server().get_mut(bell).unwrap().shoves += 1;
        sim.step();
        let mine = sim.client(me).get(bell).unwrap();
        assert_eq!(mine.score, 10 * mine.rings_reported.last().unwrap());
    }
    assert!(sim.client(me).get(bell).unwrap().rings_with_replays > 1);
}
