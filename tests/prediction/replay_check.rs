//! `Sim::check_replays` names what a replay does not restore, and leaves a correct game alone.

use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use entity_core::prelude::*;
use entity_core::{Binding, Phase, Timer, extend};
use entity_net::prelude::*;
use fastrand::Rng;

use crate::game::{Controls, Payload, bullets, fire, game, jump, lives};
use crate::rig::{Rig, TICK, frame, lossless, lossy, run, spawn_for};

#[entity(part)]
struct Legs {
    stamina: u32,
}

/// It has no `Debug`.
#[derive(Default)]
struct Hidden(u32);

/// Its step is whatever the world's [`Script`] says.
#[entity(input = Controls)]
struct Subject {
    #[sync]
    x: u32,
    #[part]
    legs: Legs,
    #[rollback]
    spread: u32,
    #[rollback]
    seen: HashSet<u32>,
    is_sprinting: bool,
    next_shot: u64,
    alarm: Timer,
}

#[entity]
impl Subject {
    fn on_update(&mut self, ctx: &mut Ctx<Self>) {
        let is_pressed = ctx.input().is_some_and(|input| input.jump);
        ctx.resource::<Script>().unwrap().0(self, ctx, is_pressed);
    }

    #[on_timer(alarm)]
    fn wake(&mut self) {
        self.x += 1;
    }
}

#[derive(Clone, Copy)]
struct Script(fn(&mut Subject, &mut Ctx<Subject>, bool));

#[entity(predicted)]
struct Shot {
    #[sync]
    angle: u32,
    #[sync]
    is_unstable: bool,
}

#[entity]
impl Shot {
    fn on_update(&mut self, ctx: &mut Ctx<Self>) {
        if self.is_unstable && ctx.is_replaying() {
            ctx.destroy(ctx.me());
        }
    }
}

/// A local entity that moves after the subject has looked at it.
#[entity(local)]
struct Cloud {
    x: u32,
}

#[entity]
impl Cloud {
    fn on_late_update(&mut self) {
        self.x += 1;
    }
}

fn dice(ctx: &mut impl Scope) -> u32 {
    ctx.resource_mut::<Rng>().unwrap().u32(..1000)
}

fn scripted(script: Script) -> WorldBuilder {
    let builder = World::builder().register::<Subject>().register::<Shot>().register::<Cloud>();
    builder.resource(script).resource(Rng::with_seed(1))
}

/// What the check says while the owner of a `T` presses its button now and then.
fn fault_in<T>(game: impl FnMut() -> WorldBuilder + 'static, frame: Duration) -> Option<String>
where
    T: entity_core::Controlled<Input = Controls>,
{
    let mut sim = Sim::new(game).unwrap();
    sim.check_replays(true);
    // On a perfect link, the server has its word on a tick before the client's next.
    let me = sim.connect(if frame == TICK { Link::perfect() } else { lossless(1) });
    let subject = spawn_for::<T>(&mut sim, me);
    if sim.client(me).resource::<Cloudy>().is_some() {
        sim.client(me).spawn::<Cloud>(|_| ());
    }
    let play = AssertUnwindSafe(|| {
        for count in 1..200 {
            if count % 70 == 0 {
                sim.client(me).set_input(subject, jump());
            }
            sim.advance(frame);
        }
    });
    catch_unwind(play).err().map(|panic| *panic.downcast().unwrap())
}

/// The client of a game with this resource has a [`Cloud`].
struct Cloudy;

/// The check must say all of `expected`, however frames cut ticks and whatever else is moving.
#[track_caller]
fn assert_found(script: fn(&mut Subject, &mut Ctx<Subject>, bool), expected: &[&str]) {
    for length in [TICK, frame(144), frame(17)] {
        let games: [fn(WorldBuilder) -> WorldBuilder; 3] =
            [|it| it, |it| it.resource(Cloudy), |it| it.runner("fast", 170).register::<Gyro>()];
        for (number, game) in games.into_iter().enumerate() {
            let fault = fault_in::<Subject>(move || game(scripted(Script(script))), length);
            let is_named = |fault: &String| expected.iter().all(|text| fault.contains(text));
            assert!(fault.as_ref().is_some_and(is_named), "game {number} at {length:?}: {fault:?}");
        }
    }
}

/// Its runner keeps each tick open across frames.
#[entity(predicted)]
struct Gyro;

#[entity]
impl Gyro {
    #[phase(Control, runner = "fast")]
    fn spin(&mut self) {}
}

#[test]
fn a_plain_field_in_a_part_is_named_by_its_path() {
    assert_found(
        |it, _, is_pressed| {
            it.legs.stamina += u32::from(is_pressed);
            it.x = it.legs.stamina;
        },
        &[
            "Subject 0v0 comes out differently",
            "`x` was",
            "`Subject::legs.stamina` of 0v0, from 0 to 1",
        ],
    );
}

#[test]
fn so_is_a_flag_that_is_set_before_it_is_read_and_then_stays() {
    assert_found(
        |it, _, is_pressed| {
            it.is_sprinting |= is_pressed;
            it.x += u32::from(it.is_sprinting);
        },
        &[
            "`x` was 0, and is 1 in the replay",
            "`Subject::is_sprinting` of 0v0, from false to true",
        ],
    );
}

#[test]
fn so_is_a_plain_timer() {
    assert_found(
        |it, ctx, is_pressed| {
            if is_pressed {
                it.alarm = Timer::after(ctx, TICK * 10);
            }
        },
        &["`x` was 1, and is 0 in the replay", "`Subject::alarm`"],
    );
}

#[test]
fn so_is_a_plain_field_that_only_decides_a_spawn() {
    assert_found(
        |it, ctx, is_pressed| {
            if is_pressed && ctx.tick() >= it.next_shot {
                it.next_shot = ctx.tick() + 5;
                ctx.spawn_predicted::<Shot>(|_| ());
            }
        },
        &["it spawned a `Shot`, and spawns nothing in the replay", "`Subject::next_shot`"],
    );
}

#[test]
fn so_is_a_plain_cooldown_that_counts_down() {
    assert_found(
        |it, ctx, is_pressed| {
            it.legs.stamina = it.legs.stamina.saturating_sub(1);
            if is_pressed && it.legs.stamina == 0 {
                it.legs.stamina = 25;
                ctx.spawn_predicted::<Shot>(|_| ());
            }
        },
        &["it spawned a `Shot`, and spawns nothing in the replay", "`Subject::legs.stamina`"],
    );
}

#[test]
fn a_random_number_is_found_in_a_field_in_a_rollback_field_and_in_a_spawn() {
    assert_found(|it, ctx, _| it.x = dice(ctx), &["`x` was", "No plain field changed"]);
    assert_found(|it, ctx, _| it.spread = dice(ctx), &["`spread` was", "a random number"]);
    assert_found(
        |_, ctx, is_pressed| {
            let angle = dice(ctx);
            if is_pressed {
                ctx.spawn_predicted::<Shot>(|shot| shot.angle = angle);
            }
        },
        &["in the `Shot` that it spawns, `angle` was"],
    );
}

#[test]
fn a_destroy_that_only_a_replay_makes_is_found() {
    let script = Script(|_, ctx, is_pressed| {
        if is_pressed {
            ctx.spawn_predicted::<Shot>(|shot| shot.is_unstable = true);
        }
    });
    let fault = fault_in::<Subject>(move || scripted(script), TICK).unwrap();
    assert!(
        fault.contains("Shot local") && fault.contains("destroyed only in the replay"),
        "{fault}"
    );
}

#[entity(input = Controls)]
struct Secretive {
    #[sync]
    x: u32,
    steps: Hidden,
}

#[entity]
impl Secretive {
    fn on_update(&mut self) {
        self.steps.0 += 1;
        self.x = self.steps.0;
    }
}

#[test]
fn a_plain_field_with_no_debug_is_named_as_a_suspect() {
    let fault = fault_in::<Secretive>(|| World::builder().register::<Secretive>(), TICK).unwrap();
    assert!(fault.contains("may have changed:\n  `Secretive::steps`"), "{fault}");
}

#[test]
fn what_a_correct_step_may_do_raises_no_alarm() {
    let scripts: [Script; 6] = [
        // A plain field that nothing predicted reads.
        Script(|it, _, _| (it.x, it.legs.stamina) = (it.x + 1, it.legs.stamina + 1)),
        // A set whose order is new in each run.
        Script(|it, ctx, _| it.seen = (0..20).map(|number| number + ctx.tick() as u32).collect()),
        // A look at what a replay does not step.
        Script(|it, ctx, _| it.x = ctx.iter::<Cloud>().map(|(_, cloud)| cloud.x).sum()),
        // The same look, with a counter for an animation.
        Script(|it, ctx, is_pressed| {
            it.x = ctx.iter::<Cloud>().map(|(_, cloud)| cloud.x).sum();
            it.legs.stamina += 1;
            it.is_sprinting = is_pressed;
        }),
        // A spawn that is taken for granted.
        Script(|it, ctx, is_pressed| {
            if is_pressed {
                let shot = ctx.spawn_predicted::<Shot>(|_| ());
                ctx.get_mut(shot).unwrap().angle = it.x;
            }
        }),
        // A look at its own spawns, which a replay sees before they are made.
        Script(|it, ctx, is_pressed| {
            it.x = ctx.iter::<Shot>().count() as u32;
            if is_pressed {
                ctx.spawn_predicted::<Shot>(|_| ());
            }
        }),
    ];
    for (number, script) in scripts.into_iter().enumerate() {
        for length in [TICK, frame(144), frame(17)] {
            let fault = fault_in::<Subject>(move || scripted(script).resource(Cloudy), length);
            assert_eq!(fault, None, "script {number} at {length:?}");
        }
    }
}

#[test]
fn nor_does_a_system_that_moves_a_predicted_entity() {
    let game = || {
        let builder = scripted(Script(|it, _, _| it.legs.stamina += 1));
        extend::add_system(builder, "physics", Phase::Control, Binding::default(), |world, _| {
            world.iter_mut::<Subject>().for_each(|(_, it)| it.x += 1);
        })
    };
    assert_eq!(fault_in::<Subject>(game, TICK), None);
}

/// All that a player could notice of a game with shots, shoves and losses.
fn story(is_checked: bool) -> (Vec<String>, u32) {
    let config = Config::new().ease_corrections(Duration::from_millis(100));
    let mut rig = Rig::playing(game, config, lossy(3));
    rig.sim.check_replays(is_checked);
    let (rng, player, mut story) = (&mut Rng::with_seed(3), rig.player, Vec::new());
    for _ in 0..300 {
        if rng.u8(..20) == 0 {
            rig.shove();
        }
        let payload = rng.choice([Payload::Never, Payload::InFlight, Payload::OnDestroy]).unwrap();
        let input = Controls { walk: rng.f32(), fire: rng.u8(..15) == 0, payload, ..fire(9) };
        rig.frame(input, Duration::from_millis(rng.u64(3..45)));
        let drawn = rig.client().interpolated(|world| {
            let shots: Vec<_> = bullets(world).iter().map(|&it| world.get(it).unwrap().x).collect();
            format!("{} {shots:?} {:?}", world.get(player).unwrap().x, lives(world))
        });
        story.push(format!("{drawn} {}", rig.sim.stats(rig.me)));
    }
    run(&mut rig.sim, 1);
    (story, rig.predicted().replays)
}

#[test]
fn the_check_changes_nothing_but_the_number_of_replays() {
    let ((plain, plain_replays), (checked, checked_replays)) = (story(false), story(true));
    assert_eq!(plain, checked);
    assert!(checked_replays > plain_replays + 600, "{plain_replays} and {checked_replays}");
}
