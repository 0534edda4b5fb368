//! Phases, priorities and bindings.

use entity_core::prelude::*;

use crate::probe::{Log, Probing};

const OFF_BY_DEFAULT: [Phase; 3] = [Phase::Acquisition, Phase::Physics, Phase::Export];

fn builder() -> WorldBuilder {
    World::builder().resource(Log::default())
}

#[entity]
struct Robot {}

/// Written backwards, since the phase decides the order.
#[entity]
impl Robot {
    fn on_post_update(&mut self, ctx: &mut Ctx<Self>) {
        ctx.note("post");
    }

    fn on_late_update(&mut self, ctx: &mut Ctx<Self>) {
        ctx.note("late");
    }

    fn on_physics_update(&mut self, ctx: &mut Ctx<Self>) {
        ctx.note("physics");
    }

    fn on_update(&mut self, ctx: &mut Ctx<Self>) {
        ctx.note("update");
    }

    fn on_pre_update(&mut self, ctx: &mut Ctx<Self>) {
        ctx.note("pre");
    }
}

fn with_robot(builder: WorldBuilder) -> World {
    let mut world = builder.register::<Robot>().build().unwrap();
    world.spawn::<Robot>(|_| ());
    world
}

#[test]
fn a_step_walks_the_five_phases_in_order() {
    let mut world = with_robot(OFF_BY_DEFAULT.into_iter().fold(builder(), WorldBuilder::enable));
    world.step();
    world.expect(&["pre", "update", "physics", "late", "post"]);
}

#[test]
fn only_control_and_validation_are_on_by_default() {
    let mut world = with_robot(builder());
    world.step();
    world.expect(&["update", "late"]);
}

#[test]
fn phases_are_switched_on_the_builder_and_between_steps() {
    let mut world = with_robot(builder().disable(Phase::Control));
    world.step();
    world.expect(&["late"]);
    world.disable(Phase::Validation);
    world.enable(Phase::Physics);
    world.step();
    world.expect(&["physics"]);
}

#[test]
fn strict_mode_builds_only_when_every_hook_can_run() {
    for off in OFF_BY_DEFAULT {
        let all = OFF_BY_DEFAULT.into_iter().fold(builder(), WorldBuilder::enable);
        let error = all.disable(off).strict(true).register::<Robot>().build().unwrap_err();
        assert!(error.to_string().contains(&format!("`.enable(Phase::{off:?})`")), "{error}");
    }
    let all = OFF_BY_DEFAULT.into_iter().fold(builder(), WorldBuilder::enable);
    assert!(all.strict(true).register::<Robot>().build().is_ok());
}

#[entity(local)]
struct Camera {}

#[entity]
impl Camera {
    #[phase(Validation, runner = "capture")]
    fn shoot(&mut self, ctx: &mut Ctx<Self>) {
        ctx.note("shoot");
    }

    #[phase(Control, runner = "capture")]
    fn focus(&mut self, ctx: &mut Ctx<Self>) {
        ctx.note("focus");
    }
}

#[test]
fn runners_that_fall_together_interleave_by_phase() {
    let mut world = with_robot(builder().register::<Camera>());
    world.spawn::<Camera>(|_| ());
    world.step();
    world.expect(&["focus", "update", "shoot", "late"]);
    world.step();
    world.expect(&["update", "late", "focus", "shoot"]);
}

#[entity]
struct Worker {
    number: u8,
}

#[entity]
impl Worker {
    #[phase(Control)]
    fn work(&mut self, ctx: &mut Ctx<Self>) {
        ctx.note(format!("work {}", self.number));
    }

    fn on_update(&mut self, ctx: &mut Ctx<Self>) {
        ctx.note(format!("update {}", self.number));
    }

    #[phase(Control, priority = -1)]
    fn wake(&mut self, ctx: &mut Ctx<Self>) {
        ctx.note(format!("wake {}", self.number));
    }

    #[phase(Control, priority = 1, enabled = false)]
    fn rest(&mut self, ctx: &mut Ctx<Self>) {
        ctx.note(format!("rest {}", self.number));
    }
}

#[test]
fn a_phase_goes_by_priority_then_class_then_hook_then_creation() {
    let mut world = builder().register::<Camera>().register::<Worker>().build().unwrap();
    let gone = world.spawn::<Worker>(|_| ());
    world.spawn::<Worker>(|worker| worker.number = 1);
    world.destroy(gone);
    (0..5).for_each(|_| world.step());
    world.log().take();
    // It has the lower id, and is the younger.
    world.spawn::<Worker>(|worker| worker.number = 2);
    world.spawn::<Camera>(|_| ());
    world.step();
    world.expect(&[
        "wake 1", "wake 2", "focus", "work 1", "work 2", "update 1", "update 2", "shoot",
    ]);
}

#[test]
fn a_hook_is_rebound_on_the_builder_and_between_steps() {
    let builder = builder()
        .bind::<Worker>("rest", Binding::new().enabled(true))
        .bind::<Worker>("wake", Binding::new().phase(Phase::Validation))
        .register::<Worker>();
    let mut world = builder.runner("slow", 1).build().unwrap();
    world.spawn::<Worker>(|_| ());
    world.step();
    world.expect(&["work 0", "update 0", "rest 0", "wake 0"]);

    world.bind::<Worker>("rest", Binding::new().priority(-5)).unwrap();
    world.bind::<Worker>("work", Binding::new().enabled(false)).unwrap();
    world.bind::<Worker>("wake", Binding::new().runner("slow")).unwrap();
    world.step();
    world.expect(&["rest 0", "update 0"]);
}

#[test]
fn the_execution_order_prints_as_a_table() {
    let builder = crate::probe::builder().register::<Camera>().register::<Worker>();
    let world = builder.free_stepping(false).disable(Phase::Validation).build().unwrap();
    assert_eq!(
        world.execution_order().to_string(),
        "\
phase        runner         priority  hook                        state
frame start  every frame           0  Probe::on_free_pre_update   free stepping is off
Control      robot 50 Hz          -1  Worker::wake                on
Control      robot 50 Hz           0  Probe::on_update            on
Control      capture 30 Hz         0  Camera::focus               on
Control      robot 50 Hz           0  Worker::work                on
Control      robot 50 Hz           0  Worker::on_update           on
Control      robot 50 Hz           1  Worker::rest                off
Validation   capture 30 Hz         0  Camera::shoot               phase is off
frame end    every frame           0  Probe::on_free_post_update  free stepping is off
"
    );
}
