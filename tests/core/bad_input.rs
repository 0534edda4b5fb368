//! Each mistake gets an error that names its cause and its fix.

use entity_core::prelude::*;
use entity_core::{DestroyOutcome, EntityId, LookupError};

use crate::probe::{Probe, Probing, builder, panic_of, world, world_with};

#[entity(singleton)]
struct Referee {}

#[entity]
struct Recorder {}

#[entity]
impl Recorder {
    #[phase(Control, runner = "captrue")]
    fn record(&mut self) {}
}

fn refusal(builder: WorldBuilder) -> String {
    builder.build().unwrap_err().to_string()
}

#[test]
fn an_unregistered_class() {
    let text = "`Referee` is not registered: add `.register::<Referee>()` to the world's builder";
    let mut world = world();
    assert_eq!(world.try_spawn::<Referee>(|_| ()).unwrap_err().to_string(), text);
    assert_eq!(panic_of(|| world.spawn::<Referee>(|_| ())), text);
    assert_eq!(world.bind::<Referee>("on_update", Binding::new()).unwrap_err().to_string(), text);
    assert_eq!(refusal(builder().bind::<Referee>("on_update", Binding::new())), text);
    assert_eq!(world.iter::<Referee>().count(), 0);
    assert_eq!(world.iter_mut::<Referee>().count(), 0);
    assert_eq!(world.singleton_ref::<Referee>(), None);
}

#[test]
fn a_class_registered_twice() {
    assert_eq!(
        refusal(builder().register::<Probe>()),
        "`Probe` is registered twice: remove one `.register::<Probe>()`"
    );
}

#[test]
fn an_unknown_runner() {
    let text = |user| {
        format!(
            "`{user}` names the runner \"captrue\", which does not exist: use one of [\"robot\", \
             \"capture\"], or add `.runner(\"captrue\", hz)` to the world's builder"
        )
    };
    assert_eq!(refusal(builder().register::<Recorder>()), text("Recorder::record"));
    assert_eq!(refusal(builder().interpolate_on("captrue")), text("interpolate_on"));

    let mut world = world();
    let table = world.execution_order().to_string();
    let error = world.bind::<Probe>("on_update", Binding::new().priority(5).runner("captrue"));
    assert_eq!(error.unwrap_err().to_string(), text("Probe::on_update"));
    assert_eq!(world.execution_order().to_string(), table);
    assert_eq!((world.step_count("captrue"), world.blend_fraction("captrue")), (None, None));
}

#[test]
fn a_ninth_runner() {
    let eight = || (3..=8).fold(builder(), |builder, hz| builder.runner(&format!("r{hz}"), hz));
    assert!(eight().build().is_ok());
    assert_eq!(
        refusal(eight().runner("extra", 1)),
        "the runner \"extra\" would be the ninth, and a world has at most eight (\"robot\" and \
         \"capture\" count): let hooks of one rate share a runner"
    );
}

#[test]
fn a_rate_of_zero_or_out_of_range() {
    for hz in [0.0, -50.0, 2e6, f64::NAN, f64::INFINITY] {
        assert_eq!(
            refusal(builder().runner("robot", hz)),
            format!(
                "the runner \"robot\" cannot step at {hz} Hz: give it a rate from 0.001 to 1,000,000"
            )
        );
    }
}

#[test]
fn an_unknown_hook() {
    assert_eq!(
        refusal(builder().bind::<Probe>("update", Binding::new())),
        "`Probe` has no step or frame hook named `update`: it has [\"on_free_pre_update\", \
         \"on_update\", \"on_free_post_update\"]"
    );
}

#[test]
fn a_runner_for_a_frame_hook() {
    assert_eq!(
        refusal(builder().bind::<Probe>("on_free_pre_update", Binding::new().runner("capture"))),
        "`Probe::on_free_pre_update` runs once a frame, so it has no runner or phase: set only its \
         priority or whether it is enabled"
    );
}

#[test]
fn a_negative_or_endless_time_scale() {
    for scale in [-1.0, f64::NAN, f64::INFINITY] {
        assert_eq!(
            world().set_time_scale(scale).unwrap_err().to_string(),
            format!("time cannot be scaled by {scale}: use a finite number, or 0 to pause")
        );
    }
}

#[test]
fn a_parent_cycle() {
    let mut world = builder().register::<Referee>().build().unwrap();
    let parent = world.probe("P");
    let child = world.spawn_with::<Referee>(SpawnOptions::new().parent(parent), |_| ()).unwrap();
    assert_eq!(
        world.set_parent(parent, child).unwrap_err().to_string(),
        "putting this `Probe` under this `Referee` would make a cycle, since the parent is the \
         child or one of its descendants: take the parent out with `clear_parent` first"
    );
}

#[test]
fn a_dead_parent_or_child() {
    let (mut world, [dead, living]) = world_with(["D", "L"]);
    world.destroy(dead);
    assert_eq!(
        world.set_parent(living, dead).unwrap_err().to_string(),
        "a `Probe` cannot go under a parent that is not alive: check `is_alive` first"
    );
    assert_eq!(
        world
            .spawn_with::<Probe>(SpawnOptions::new().parent(dead), |_| ())
            .unwrap_err()
            .to_string(),
        "a `Probe` cannot be spawned under a parent that is not alive: check `is_alive` first"
    );
    assert_eq!(
        world.set_parent(dead, living).unwrap_err().to_string(),
        "the child is not alive: check `is_alive` first"
    );
    world.expect(&["D.destroy"]);
}

#[test]
fn a_world_at_its_entity_limit() {
    let text = "no room for a `Probe`: the world is at its limit of 2 entities (a destroyed one \
                counts until its id is freed): raise `.entity_limit(..)` on the world's builder";
    let mut world = builder().entity_limit(2).build().unwrap();
    let [a, _] = ["A", "B"].map(|name| world.probe(name));
    assert_eq!(panic_of(|| world.probe("C")), text);
    world.destroy(a);
    assert_eq!(world.try_spawn::<Probe>(|_| ()).unwrap_err().to_string(), text);
    world.step();
    world.probe("C");
    assert_eq!(world.listed(), "B C");
}

#[test]
fn a_second_singleton() {
    let mut world = World::builder().register::<Referee>().build().unwrap();
    world.spawn::<Referee>(|_| ());
    assert_eq!(
        world.try_spawn::<Referee>(|_| ()).unwrap_err().to_string(),
        "`Referee` is a singleton, and one is alive: find it with `singleton::<Referee>()`, or \
         destroy it first"
    );
}

#[test]
fn a_stale_or_made_up_reference_does_nothing() {
    let (mut world, [stale, living]) = world_with(["S", "L"]);
    world.destroy(stale);
    world.step();
    world.probe("Heir");
    world.log().take();
    let made_up = [(1, 9), (500, 0), (1 << 31, 0), (u32::MAX, u32::MAX - 1)]
        .map(|(index, version)| EntityRef::from_id(EntityId::new(index, version).unwrap()));
    for gone in made_up.into_iter().chain([stale]) {
        assert_eq!(world.try_get(gone).err(), Some(LookupError::Gone));
        assert!(world.get(gone).is_none() && world.get_mut(gone).is_none());
        assert_eq!(world.with(gone, |_, _| ()), None);
        assert_eq!(world.destroy(gone), DestroyOutcome::AlreadyGone);
        assert_eq!((world.is_alive(gone), world.state(gone)), (false, CreationState::Removed));
        assert_eq!((world.cast::<Probe>(gone), world.class_name(gone)), (None, None));
        assert!(world.set_parent(gone, living).is_err() && world.set_parent(living, gone).is_err());
        world.with(living, |_, ctx| ctx.subscribe(gone, |_, ctx, (): &()| ctx.note("heard")));
        world.emit(gone, ());
        world.clear_parent(gone);
        world.set_tag(gone, "ghost");
        world.teleport(gone);
        assert_eq!((world.parent(gone), world.tag(gone)), (None, None));
        assert_eq!(world.children(gone).count() + world.tagged("ghost").count(), 0);
    }
    world.expect(&[]);
}

#[test]
fn a_reference_of_the_wrong_class_resolves_to_nothing() {
    let mut world = builder().register::<Referee>().build().unwrap();
    let wrong = EntityRef::<Referee>::from_id(world.probe("A").id());
    assert!(world.get(wrong).is_none() && world.get_mut(wrong).is_none());
    assert_eq!(world.with(wrong, |_, _| ()), None);
    assert_eq!(
        world.try_get(wrong).err().unwrap().to_string(),
        "the entity is a `Probe`, not what the reference says: check it with `cast`"
    );
}

#[test]
fn unwrapping_an_error_shows_its_fix() {
    let error = World::builder().runner("servo", 0).build().unwrap_err();
    assert_eq!(format!("{error:?}"), error.to_string());
}
