//! What a world logs. A process has one logger, so these tests have a binary of their own.

mod network;

use std::cell::RefCell;

use entity_core::prelude::*;

thread_local! {
    static LOGGED: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

struct Recorder;

impl log::Log for Recorder {
    fn enabled(&self, _: &log::Metadata<'_>) -> bool {
        true
    }

    fn log(&self, record: &log::Record<'_>) {
        LOGGED
            .with_borrow_mut(|lines| lines.push(format!("{}: {}", record.level(), record.args())));
    }

    fn flush(&self) {}
}

fn record_logs() {
    static INSTALL: std::sync::Once = std::sync::Once::new();
    INSTALL.call_once(|| {
        log::set_logger(&Recorder).unwrap();
        log::set_max_level(log::LevelFilter::Trace);
    });
}

/// What is logged while a world is built and runs for a second.
fn logged_by(builder: WorldBuilder) -> Vec<String> {
    record_logs();
    let mut world = builder.register::<Sensor>().build().unwrap();
    world.spawn::<Sensor>(|_| ());
    world.spawn::<Sensor>(|_| ());
    for _ in 0..50 {
        world.advance(std::time::Duration::from_millis(20));
    }
    LOGGED.take()
}

#[entity]
struct Sensor {}

#[entity]
impl Sensor {
    fn on_pre_update(&mut self) {}

    fn on_update(&mut self) {}

    fn on_free_post_update(&mut self) {}
}

#[test]
fn each_hook_that_can_never_run_is_logged_once_with_its_fix() {
    assert_eq!(
        logged_by(World::builder()),
        [
            "WARN: `Sensor::on_pre_update` never runs, because the Acquisition phase is off: add \
             `.enable(Phase::Acquisition)` to the world's builder",
            "WARN: `Sensor::on_free_post_update` never runs, because free stepping is off: add \
             `.free_stepping(true)` to the world's builder",
        ]
    );
}

#[test]
fn following_the_advice_ends_the_warnings() {
    let builder = World::builder().enable(Phase::Acquisition).free_stepping(true);
    assert_eq!(logged_by(builder), [""; 0]);
}

#[test]
fn a_hook_that_is_turned_off_or_moved_on_purpose_is_not_logged() {
    let builder = World::builder()
        .bind::<Sensor>("on_pre_update", Binding::new().phase(Phase::Control))
        .bind::<Sensor>("on_free_post_update", Binding::new().enabled(false));
    assert_eq!(logged_by(builder), [""; 0]);
}

#[test]
fn strict_mode_gives_the_warning_as_an_error() {
    let warning = logged_by(World::builder()).remove(0);
    let error = World::builder().register::<Sensor>().strict(true).build().unwrap_err();
    assert_eq!(format!("WARN: {error}"), warning);
    assert_eq!(LOGGED.take(), [""; 0]);
}

#[derive(SyncValue, Default)]
struct Chain(Option<Box<Chain>>);

#[entity]
struct Anchor {
    #[sync]
    chain: Chain,
    changes: u32,
}

#[entity]
impl Anchor {
    #[on_change(chain)]
    fn count(&mut self) {
        self.changes += 1;
    }
}

#[test]
fn a_value_nested_too_deep_for_its_change_hook_is_logged_once() {
    record_logs();
    let mut world = World::builder().register::<Anchor>().build().unwrap();
    let anchors = [256, 257, 300].map(|links| {
        let chain = (0..links).fold(Chain(None), |rest, _| Chain(Some(Box::new(rest))));
        world.spawn::<Anchor>(|anchor| anchor.chain = chain)
    });
    world.step();
    assert_eq!(anchors.map(|anchor| world.get(anchor).unwrap().changes), [1, 0, 0]);
    assert_eq!(
        LOGGED.take(),
        ["WARN: the change hook of `Anchor::chain` is skipped, because the value cannot be \
          rebuilt: nest boxes and collections at most 256 deep"]
    );
}

#[test]
fn a_runner_with_no_hook_is_logged_since_it_may_be_meant_as_the_tick() {
    let builder = World::builder().enable(Phase::Acquisition).free_stepping(true);
    let logged = logged_by(builder.runner("tick", 60));
    assert_eq!(logged.len(), 1);
    assert!(
        logged[0].contains(r#"runner "tick""#) && logged[0].contains(r#".runner("robot", hz)"#)
    );
}
