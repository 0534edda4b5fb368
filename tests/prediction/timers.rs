//! Timers on clients, in a part within a part.

use std::time::Duration;

use entity_core::Timer;
use entity_core::prelude::*;
use entity_net::prelude::*;

use crate::rig::{TICK, lossless, lossy, run, spawn_for};

const SECOND: Duration = Duration::from_secs(1);

#[entity(part)]
struct Fuse {
    #[sync]
    timer: Timer,
    #[sync]
    bangs: u32,
    /// Copies that have no hook.
    #[sync]
    spares: Vec<Option<Timer>>,
    #[sync(predict = false)]
    verdict: Timer,
    #[rollback]
    echo: Timer,
    #[sync]
    echoes: u32,
    /// The ticks in which a player would have heard each of two hooks.
    heard: Vec<u64>,
    judged: Vec<u64>,
    replayed: u32,
    heard_echoes: u32,
}

#[entity]
impl Fuse {
    #[on_timer(timer)]
    fn bang(&mut self, ctx: &mut Ctx<Self>) {
        self.bangs += 1;
        self.echo = Timer::after(ctx, TICK * 2);
        if ctx.is_replaying() {
            self.replayed += 1;
        } else {
            self.heard.push(ctx.tick());
        }
    }

    #[on_timer(echo)]
    fn resound(&mut self, ctx: &mut Ctx<Self>) {
        self.echoes += 1;
        self.heard_echoes += u32::from(!ctx.is_replaying());
    }

    #[on_timer(verdict)]
    fn judge(&mut self, ctx: &mut Ctx<Self>) {
        self.judged.push(ctx.tick());
    }

    fn light(&mut self, timer: Timer) {
        (self.timer, self.spares) = (timer, vec![None, Some(timer)]);
    }
}

#[entity(part)]
struct Charge {
    #[sync]
    x: i32,
    #[part]
    fuse: Fuse,
}

#[derive(Default, SyncValue)]
struct Pin {
    #[sync(press)]
    pull: bool,
    #[sync(press)]
    throw: bool,
}

#[entity(input = Pin)]
struct Grenade {
    #[part]
    charge: Charge,
    /// The ticks in which it found a mine's fuse burning.
    #[sync]
    wary: u32,
}

#[entity]
impl Grenade {
    fn on_update(&mut self, ctx: &mut Ctx<Self>) {
        if ctx.input().is_some_and(|pin| pin.pull) {
            self.charge.fuse.light(Timer::after(ctx, SECOND));
        }
        if ctx.input().is_some_and(|pin| pin.throw) {
            let timer = Timer::after(ctx, SECOND);
            ctx.spawn_predicted::<Flare>(|flare| flare.0.fuse.light(timer));
        }
        let burning = ctx.iter::<Mine>().filter(|(_, mine)| mine.0.fuse.timer.is_running(ctx));
        self.wary += burning.count() as u32 + burning_mines(ctx);
    }
}

#[entity]
struct Mine(#[part] Charge);

#[entity(update_on_client)]
struct Beacon(#[part] Charge);

#[entity(predicted)]
struct Flare(#[part] Charge);

#[derive(Default, SyncValue)]
struct Dash {
    #[sync(interpolate)]
    x: f32,
    ends: Vec<Timer>,
}

/// It is stepped on every client, and by its owner's ahead of the server.
#[entity(predicted, update_on_client)]
struct Sprinter {
    #[sync]
    dash: Dash,
    #[sync(predict = false)]
    shadow: Dash,
    #[sync]
    rest: Timer,
    /// `rest`, as its `Change` gave it.
    told: Timer,
    #[sync]
    wary: u32,
}

#[entity]
impl Sprinter {
    fn on_update(&mut self, ctx: &mut Ctx<Self>) {
        self.dash.x += 1.0;
        self.wary += burning_mines(ctx);
    }

    #[on_change(rest)]
    fn tell(&mut self, change: Change<Timer>) {
        self.told = *change.current();
    }
}

/// Asks each mine in its own context.
fn burning_mines(scope: &mut impl Scope) -> u32 {
    let mines: Vec<_> = scope.iter::<Mine>().map(|(mine, _)| mine).collect();
    let is_burning = |&mine| scope.with(mine, |it: &mut Mine, ctx| it.0.fuse.timer.is_running(ctx));
    mines.iter().filter_map(is_burning).map(u32::from).sum()
}

fn game() -> WorldBuilder {
    World::builder()
        .register::<Sprinter>()
        .register::<Grenade>()
        .register::<Mine>()
        .register::<Beacon>()
        .register::<Flare>()
}

fn playing<T: Entity>(link: Link) -> (Sim, ClientId, EntityRef<T>) {
    let mut sim = Sim::new(game).unwrap();
    sim.check_replays(true);
    let me = sim.connect(link);
    let entity = spawn_for::<T>(&mut sim, me);
    run(&mut sim, 100);
    (sim, me, entity)
}

fn fuse<T>(world: &World, entity: EntityRef<T>) -> &Fuse {
    world.get(world.cast::<Fuse>(entity).unwrap()).unwrap()
}

fn edit<T>(sim: &mut Sim, entity: EntityRef<T>, edit: impl FnOnce(&mut Charge, &mut Ctx<Charge>)) {
    let charge = sim.server().cast::<Charge>(entity).unwrap();
    sim.server().with(charge, edit).unwrap();
}

/// The countdown that a player sees must end in the very frame that shows the effect.
#[track_caller]
fn assert_counts_down_to_the_bang(world: &World, fuse: &Fuse) {
    if let [_, Some(spare)] = fuse.spares[..] {
        for timer in [fuse.timer, spare] {
            assert_eq!(timer.remaining(world).is_zero(), fuse.bangs > 0, "{timer:?}");
        }
    }
}

#[test]
fn a_predicted_timer_fires_once_and_counts_down_to_that_through_corrections() {
    for (seed, is_shoved) in [(1, false), (2, true), (3, true)] {
        let (mut sim, me, grenade) = playing::<Grenade>(lossless(seed));
        // It counts the replays that corrections cause.
        sim.check_replays(false);
        sim.client(me).set_input(grenade, Pin { pull: true, throw: false });
        for tick in 0..300 {
            sim.advance(TICK / 3);
            if is_shoved && tick % 7 == 0 {
                edit(&mut sim, grenade, |charge, _| charge.x += 1);
            }
            assert_counts_down_to_the_bang(sim.client_ref(me), fuse(sim.client_ref(me), grenade));
        }
        let [server, client] = [sim.server_ref(), sim.client_ref(me)].map(|it| fuse(it, grenade));
        assert_eq!((client.bangs, client.echoes, server.bangs, server.echoes), (1, 1, 1, 1));
        assert_eq!(client.heard, server.heard);
        assert_eq!((client.replayed > 0, sim.stats(me).corrections > 0), (is_shoved, is_shoved));
    }
}

#[test]
fn a_predicted_spawns_timer_keeps_its_clock_through_confirmation_and_corrections() {
    let (mut sim, me, grenade) = playing::<Grenade>(lossless(11));
    sim.client(me).set_input(grenade, Pin { pull: false, throw: true });
    for tick in 0..300 {
        sim.advance(TICK / 3);
        if tick % 7 == 0 {
            edit(&mut sim, grenade, |charge, _| charge.x += 1);
        }
        for (_, flare) in sim.client_ref(me).iter::<Flare>() {
            assert_counts_down_to_the_bang(sim.client_ref(me), &flare.0.fuse);
        }
    }
    let [server, client] = [sim.server_ref(), sim.client_ref(me)]
        .map(|world| world.iter::<Flare>().map(|(_, it)| &it.0.fuse.heard).collect::<Vec<_>>());
    assert_eq!((server[0].len(), &client), (1, &server));
}

#[test]
fn another_entitys_countdown_ends_when_its_effect_shows() {
    let (mut sim, me, mine) = playing::<Mine>(lossless(4));
    edit(&mut sim, mine, |charge, ctx| charge.fuse.light(Timer::after(ctx, SECOND)));
    for _ in 0..300 {
        sim.advance(TICK / 3);
        assert_counts_down_to_the_bang(sim.client_ref(me), fuse(sim.client_ref(me), mine));
    }
    let shown = fuse(sim.client_ref(me), mine);
    assert_eq!((shown.bangs, shown.heard.len()), (1, 0), "its hook is the server's to run");
}

#[test]
fn a_predicted_step_reads_another_entitys_timer_as_the_server_will() {
    let (mut sim, me, grenade) = playing::<Grenade>(lossless(5));
    let sprinter = spawn_for::<Sprinter>(&mut sim, me);
    let timer = Timer::after(sim.server(), SECOND * 2);
    sim.server().spawn::<Mine>(|mine| mine.0.fuse.light(timer));
    run(&mut sim, 50);
    let corrections = sim.stats(me).corrections;
    run(&mut sim, 100);
    assert_eq!(sim.client(me).get(grenade).unwrap().wary, 200);
    assert_eq!(sim.client(me).get(sprinter).unwrap().wary, 100);
    assert_eq!(sim.stats(me).corrections, corrections);
}

#[test]
fn a_timer_keeps_its_clock_while_its_field_is_drawn_between_ticks() {
    let (mut sim, me, sprinter) = playing::<Sprinter>(lossless(12));
    let timer = Timer::after(sim.server(), SECOND * 2);
    let original = sim.server().get_mut(sprinter).unwrap();
    (original.dash.ends, original.shadow.ends) = (vec![timer], vec![timer]);
    run(&mut sim, 30);
    fn left(it: &Sprinter, scope: &impl Scope) -> [Duration; 2] {
        [&it.dash, &it.shadow].map(|dash| dash.ends[0].remaining(scope))
    }
    for _ in 0..9 {
        sim.advance(TICK / 3);
        let world = sim.client(me);
        let real = left(world.get(sprinter).unwrap(), world);
        assert!(real[0] < real[1], "only the first is predicted");
        assert_eq!(world.interpolated(|world| left(world.get(sprinter).unwrap(), world)), real);
        let drawn =
            world.with(sprinter, |it, ctx| ctx.interpolated_self(it, |it, ctx| left(it, ctx)));
        assert_eq!(drawn, Some(real));
    }
}

#[test]
fn a_change_of_a_predicted_timer_counts_down_as_its_field_does() {
    let (mut sim, me, sprinter) = playing::<Sprinter>(lossless(13));
    sim.server().get_mut(sprinter).unwrap().rest = Timer::after(sim.server(), SECOND * 2);
    run(&mut sim, 30);
    let (world, shown) = (sim.client_ref(me), sim.client_ref(me).get(sprinter).unwrap());
    let [by_change, by_field] = [shown.told, shown.rest].map(|timer| timer.remaining(world));
    assert!(by_field > SECOND);
    assert_eq!(by_change, by_field);
}

#[test]
fn a_deadline_that_the_server_moves_across_the_present_still_takes_effect_once() {
    // Into the client's past, where only a replay finds it.
    let (mut sim, me, grenade) = playing::<Grenade>(lossless(14));
    edit(&mut sim, grenade, |charge, ctx| charge.fuse.timer = Timer::after(ctx, TICK * 3));
    run(&mut sim, 50);
    let shown = fuse(sim.client_ref(me), grenade);
    assert_eq!((shown.bangs, shown.echoes, shown.heard.len()), (1, 1, 1));

    // Out of it by much more than a round trip, after the hook has run there. That is another bang.
    edit(&mut sim, grenade, |charge, ctx| charge.fuse.timer = Timer::after(ctx, SECOND));
    while fuse(sim.client_ref(me), grenade).heard.len() < 2 {
        sim.step();
    }
    edit(&mut sim, grenade, |charge, ctx| charge.fuse.timer = Timer::after(ctx, SECOND));
    run(&mut sim, 100);
    let shown = fuse(sim.client_ref(me), grenade);
    assert_eq!((shown.bangs, shown.echoes, shown.heard.len()), (2, 2, 3));
}

#[test]
fn a_player_hears_a_timer_once_when_a_correction_moves_its_deadline() {
    for (notice, shift) in [(3, -2), (5, -3), (10, -8), (14, -12), (2, 1), (2, 5), (7, 3), (7, 6)] {
        let (mut sim, me, grenade) = playing::<Grenade>(lossless(16));
        edit(&mut sim, grenade, |charge, ctx| charge.fuse.timer = Timer::after(ctx, SECOND));
        run(&mut sim, 50 - notice);
        let left = TICK * notice.checked_add_signed(shift).unwrap();
        edit(&mut sim, grenade, |charge, ctx| charge.fuse.timer = Timer::after(ctx, left));
        for _ in 0..40 {
            sim.step();
            edit(&mut sim, grenade, |charge, _| charge.x += 1);
        }
        let shown = fuse(sim.client_ref(me), grenade);
        let counts = (shown.bangs, shown.heard.len(), shown.echoes, shown.heard_echoes);
        assert_eq!(counts, (1, 1, 1, 1), "moved by {shift} with {notice} ticks to go");
    }
}

#[test]
fn a_player_hears_each_run_of_a_fast_timer_once_through_corrections() {
    for period in [TICK / 2, TICK * 3] {
        let (mut sim, me, grenade) = playing::<Grenade>(lossless(17));
        edit(&mut sim, grenade, |charge, ctx| charge.fuse.timer = Timer::every(ctx, period));
        for _ in 0..100 {
            sim.step();
            edit(&mut sim, grenade, |charge, _| charge.x += 1);
        }
        let shown = fuse(sim.client_ref(me), grenade);
        assert!(shown.bangs > 30 && shown.replayed > 30);
        assert_eq!(shown.heard.len(), shown.bangs as usize, "every {period:?}");
    }
}

#[test]
fn a_timer_that_destroys_its_entity_is_heard_once_though_a_correction_brings_that_back() {
    #[entity(input = bool)]
    struct Thrower(#[sync] bool);

    #[entity]
    impl Thrower {
        fn on_update(&mut self, ctx: &mut Ctx<Self>) {
            if ctx.input() == Some(true) && !self.0 {
                let timer = Timer::after(ctx, TICK * 4);
                ctx.spawn_predicted::<Squib>(|squib| squib.0 = timer);
                self.0 = true;
            }
        }
    }

    #[entity(predicted)]
    struct Squib(#[sync] Timer);

    #[entity]
    impl Squib {
        #[on_timer(0)]
        fn pop(&mut self, ctx: &mut Ctx<Self>) {
            let is_new = !ctx.is_replaying();
            ctx.resource_mut::<Vec<bool>>().unwrap().push(is_new);
            ctx.destroy(ctx.me());
        }
    }

    let game =
        || World::builder().register::<Thrower>().register::<Squib>().resource(Vec::<bool>::new());
    let mut sim = Sim::new(game).unwrap();
    let me = sim.connect(lossless(18));
    let thrower = spawn_for::<Thrower>(&mut sim, me);
    run(&mut sim, 100);
    sim.client(me).set_input(thrower, true);
    for _ in 0..40 {
        sim.step();
        // The server puts the pop off, so the client has destroyed the squib too soon.
        let timer = Timer::after(sim.server(), TICK * 2);
        let is_due = |it: &Squib| it.0.remaining(sim.server_ref()) < TICK;
        let due = sim.server_ref().iter::<Squib>().find(|(_, it)| is_due(it)).map(|(it, _)| it);
        if let Some(squib) = due.filter(|&it| sim.server_ref().tag(it).is_none()) {
            sim.server().get_mut(squib).unwrap().0 = timer;
            sim.server().set_tag(squib, "put off");
        }
    }
    let pops = sim.client_ref(me).resource::<Vec<bool>>().unwrap();
    assert!(pops.len() > 1 && pops.iter().filter(|&&is_new| is_new).count() == 1, "{pops:?}");
}

#[test]
fn an_entity_that_comes_back_into_view_runs_no_hook_for_the_time_that_it_was_away() {
    let config = Config::new().visible_if::<Charge>(|charge, _, _| charge.x == 0);
    let mut sim = Sim::with_config(game, config).unwrap();
    let me = sim.connect(lossless(15));
    let beacon = sim.server().spawn::<Beacon>(|_| ());
    edit(&mut sim, beacon, |charge, ctx| charge.fuse.timer = Timer::every(ctx, SECOND));
    for (x, ticks) in [(0, 75), (1, 100), (0, 120)] {
        edit(&mut sim, beacon, |charge, _| charge.x = x);
        run(&mut sim, ticks);
    }
    let shown = fuse(sim.client_ref(me), beacon);
    assert_eq!((&shown.heard[..], shown.bangs), (&[200, 250][..], 5));
}

#[test]
fn a_late_joiner_sees_a_running_timers_true_remainder() {
    let mut sim = Sim::new(game).unwrap();
    run(&mut sim, 30);
    let timer = Timer::after(sim.server(), SECOND * 10);
    let mine = sim.server().spawn::<Mine>(|mine| mine.0.fuse.light(timer));
    run(&mut sim, 200);
    let late = sim.connect(lossy(6));
    run(&mut sim, 50);
    for _ in 0..200 {
        sim.step();
        let client = sim.client_ref(late);
        let shown = client.applied_tick().unwrap() as u32;
        assert!(shown > 250);
        assert_eq!(fuse(client, mine).timer.remaining(client), TICK * (530 - shown));
    }
}

#[test]
fn a_client_that_steps_a_class_runs_its_hook_once_for_each_deadline() {
    for (send_every, link) in [(1, lossless(7)), (1, lossless(8).loss(0.2)), (3, lossy(9))] {
        let mut sim = Sim::with_config(game, Config::new().send_every(send_every)).unwrap();
        let me = sim.connect(link);
        let beacon = sim.server().spawn::<Beacon>(|_| ());
        run(&mut sim, 100);
        edit(&mut sim, beacon, |charge, ctx| charge.fuse.timer = Timer::every(ctx, SECOND));
        run(&mut sim, 540);
        let [server, client] = [sim.server_ref(), sim.client_ref(me)].map(|it| fuse(it, beacon));
        assert_eq!((server.heard.len(), client.heard.len(), client.bangs), (10, 10, 10));
        assert!(server.heard.iter().zip(&client.heard).all(|(due, shown)| due <= shown));
    }
}

#[test]
fn a_timer_that_is_left_to_the_server_fires_on_its_owner_as_it_shows() {
    let (mut sim, me, grenade) = playing::<Grenade>(lossless(10));
    edit(&mut sim, grenade, |charge, ctx| charge.fuse.verdict = Timer::after(ctx, SECOND));
    run(&mut sim, 20);
    for _ in 0..80 {
        sim.step();
        edit(&mut sim, grenade, |charge, _| charge.x += 1);
        let shown = fuse(sim.client_ref(me), grenade);
        assert_eq!(shown.verdict.is_running(sim.client_ref(me)), shown.judged.is_empty());
    }
    assert_eq!(fuse(sim.client_ref(me), grenade).judged, fuse(sim.server_ref(), grenade).judged);
}

#[test]
fn running_timers_cost_no_bytes() {
    let bytes = [false, true].map(|is_running| {
        let (mut sim, me, _) = playing::<Mine>(Link::perfect());
        for seconds in 0..2000 {
            let timer = Timer::after(sim.server(), SECOND * (60 + seconds));
            sim.server().spawn::<Mine>(|mine| {
                mine.0.fuse.timer = if is_running { timer } else { Timer::default() };
            });
        }
        run(&mut sim, 50);
        let before = sim.traffic();
        run(&mut sim, 100);
        assert_eq!((sim.traffic(), sim.client(me).iter::<Mine>().count()), (before, 2001));
        sim.bytes_sent(me)
    });
    assert!(bytes[0] < bytes[1], "the deadlines were sent once");
}
