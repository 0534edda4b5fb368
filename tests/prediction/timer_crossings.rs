//! Timers and handlers in parts, crossed with who sees, owns and rewinds them.

use std::time::Duration;

use entity_core::Timer;
use entity_core::prelude::*;
use entity_net::prelude::*;

use crate::rig::{TICK, lossless, lossy, run, spawn_for};

const SECOND: Duration = Duration::from_secs(1);

struct Fired;

#[entity(part)]
struct Gear {
    #[sync(owner_only)]
    reload: Timer,
    #[sync(group = "scouted")]
    cloak: Timer,
    #[sync(rewind)]
    shields: Vec<Timer>,
    #[sync]
    shots: u32,
    heard: u32,
}

#[entity]
impl Gear {
    #[on_timer(reload)]
    fn fire(&mut self, ctx: &mut Ctx<Self>) {
        ctx.emit(ctx.me(), Fired);
    }

    #[on_event]
    fn count(&mut self, ctx: &mut Ctx<Self>, _: &Fired) {
        self.shots += 1;
        self.heard += u32::from(!ctx.is_replaying());
    }
}

/// Its input is whether its player sees a shield on the turret.
#[entity(input = bool)]
struct Tank {
    #[part]
    gear: Gear,
    #[sync]
    shoves: u32,
    #[sync]
    poll: Timer,
    /// The ticks in which it found a shield by rewinding, and those in which its player said otherwise.
    #[sync]
    blocked: u32,
    #[sync]
    disputed: u32,
}

#[entity]
impl Tank {
    #[on_timer(poll)]
    fn aim(&mut self, ctx: &mut Ctx<Self>) {
        let is_blocked = ctx.rewind(is_shielded);
        self.blocked += u32::from(is_blocked);
        self.disputed += u32::from(ctx.input().is_some_and(|seen| seen != is_blocked));
    }
}

#[entity]
struct Turret(#[part] Gear);

fn is_shielded(scope: &impl Scope) -> bool {
    scope.iter::<Turret>().any(|(_, it)| it.0.shields.iter().any(|it| it.is_running(scope)))
}

fn game() -> WorldBuilder {
    World::builder().register::<Tank>().register::<Turret>()
}

#[test]
fn a_rewound_timer_reads_as_the_player_saw_it_on_both_sides() {
    let mut sim = Sim::new(game).unwrap();
    let me = sim.connect(lossless(1));
    let tank = spawn_for::<Tank>(&mut sim, me);
    sim.server().get_mut(tank).unwrap().poll = Timer::every(sim.server(), TICK);
    let turret = sim.server().spawn::<Turret>(|_| ());
    run(&mut sim, 100);
    sim.client(me).set_input(tank, false);
    run(&mut sim, 100);
    sim.server().get_mut(turret).unwrap().0.shields = vec![Timer::after(sim.server(), SECOND)];
    let corrections = sim.stats(me).corrections;
    for _ in 0..100 {
        let seen = is_shielded(sim.client_ref(me));
        sim.client(me).set_input(tank, seen);
        sim.step();
    }
    for world in [sim.server_ref(), sim.client_ref(me)] {
        let tank = world.get(tank).unwrap();
        assert_eq!((tank.blocked, tank.disputed), (50, 0));
    }
    assert_eq!(sim.stats(me).corrections, corrections);
}

#[test]
fn a_hidden_timer_is_stopped_until_it_is_shown_with_its_true_remainder() {
    let mut sim = Sim::with_config(game, Config::new().hidden_group::<Gear>("scouted")).unwrap();
    let timer = Timer::after(sim.server(), SECOND * 10);
    let turret = sim.server().spawn::<Turret>(|it| (it.0.reload, it.0.cloak) = (timer, timer));
    run(&mut sim, 50);
    let me = sim.connect(lossy(2));
    for (is_scouted, is_mine) in [(false, false), (true, false), (false, true), (false, false)] {
        sim.server().set_group_visible(turret, me, "scouted", is_scouted);
        if is_mine {
            sim.server().set_owner(turret, me);
        } else {
            sim.server().clear_owner(turret);
        }
        run(&mut sim, 60);
        let world = sim.client_ref(me);
        let left = TICK * (500 - world.applied_tick().unwrap() as u32);
        let gear = &world.get(turret).unwrap().0;
        let expected = [is_scouted, is_mine].map(|is_shown| left * u32::from(is_shown));
        assert_eq!([gear.cloak, gear.reload].map(|it| it.remaining(world)), expected);
    }
}

#[test]
fn a_late_joiner_that_is_handed_a_running_timer_hears_each_run_from_then_on_once() {
    for link in [lossless(3), lossy(4), lossless(5).loss(0.2)] {
        let mut sim = Sim::new(game).unwrap();
        let timer = Timer::every(sim.server(), SECOND / 2);
        let tank = sim.server().spawn::<Tank>(|tank| tank.gear.reload = timer);
        run(&mut sim, 30);
        let me = sim.connect(link);
        run(&mut sim, 93);
        // Two ticks before a deadline, which is in the client's past when it hears of this.
        sim.server().set_owner(tank, me);
        let before = sim.server().get(tank).unwrap().gear.shots;
        for _ in 0..190 {
            sim.step();
            sim.server().get_mut(tank).unwrap().shoves += 1;
        }
        let shown = &sim.client_ref(me).get(tank).unwrap().gear;
        assert_eq!((before, shown.shots, shown.heard), (4, 12, 8));
    }
}

#[test]
fn a_predicted_riders_timer_keeps_its_clock_while_it_is_drawn() {
    #[entity(predicted)]
    struct Gunner {
        #[sync]
        turret: Option<EntityRef<Turret>>,
        #[sync]
        reload: Timer,
    }

    #[entity]
    impl Gunner {
        #[on_ride(turret)]
        fn sit(&mut self, _: &Turret) {}
    }

    let mut sim = Sim::new(|| game().register::<Gunner>()).unwrap();
    let me = sim.connect(lossless(6));
    let gunner = spawn_for::<Gunner>(&mut sim, me);
    let turret = Some(sim.server().spawn::<Turret>(|_| ()));
    let reload = Timer::after(sim.server(), SECOND * 10);
    *sim.server().get_mut(gunner).unwrap() = Gunner { turret, reload };
    run(&mut sim, 100);
    let left = |world: &World| world.get(gunner).unwrap().reload.remaining(world);
    assert_eq!(sim.client(me).interpolated(left), left(sim.client_ref(me)));
}
