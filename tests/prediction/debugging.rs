//! Four planted bugs are named outright, in the words that the page on debugging shows.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use entity_core::prelude::*;
use entity_net::Mispredicted;
use entity_net::prelude::*;

use crate::rig::{run, spawn_for};

/// The `output` must name the bug by each of `names`, and be a whole block of the page.
#[track_caller]
fn assert_shown(output: &str, names: &[&str]) {
    let page = include_str!("../../docs/debugging.md").replace("\r\n", "\n");
    assert!(names.iter().all(|name| output.contains(name)), "{output}");
    assert!(page.contains(&format!("```text\n{output}\n```")), "the page should show:\n{output}");
}

fn panic_of(test: impl FnOnce()) -> String {
    *catch_unwind(AssertUnwindSafe(test)).unwrap_err().downcast().unwrap()
}

#[entity(input = bool)]
struct Runner {
    #[sync]
    x: f32,
    cooldown: u8,
}

#[entity]
impl Runner {
    fn on_update(&mut self, ctx: &mut Ctx<Self>) {
        self.cooldown = self.cooldown.saturating_sub(1);
        if ctx.input() == Some(true) && self.cooldown == 0 {
            (self.x, self.cooldown) = (self.x + 3.0, 25);
        }
    }
}

#[test]
fn a_plain_field_that_prediction_reads() {
    let mut sim = Sim::new(|| World::builder().register::<Runner>()).unwrap();
    sim.check_replays(true);
    let me = sim.connect(Link::perfect());
    let runner = spawn_for::<Runner>(&mut sim, me);
    run(&mut sim, 20);
    sim.client(me).set_input(runner, true);
    assert_shown(&panic_of(|| sim.step()), &["`Runner::cooldown`", "#[rollback]"]);
}

#[entity(predicted)]
struct Moth {
    #[sync]
    height: u32,
}

#[entity]
impl Moth {
    fn on_update(&mut self) {
        self.height += fastrand::u32(..100);
    }
}

#[test]
fn a_random_number_in_a_step() {
    fastrand::seed(1);
    let mut sim = Sim::new(|| World::builder().register::<Moth>()).unwrap();
    sim.check_replays(true);
    let me = sim.connect(Link::perfect());
    spawn_for::<Moth>(&mut sim, me);
    assert_shown(&panic_of(|| run(&mut sim, 20)), &["Moth", "`height`", "a random number"]);
}

#[entity(part)]
struct Body {
    #[sync]
    position: [f32; 2],
}

#[entity(predicted)]
struct Skater {
    #[part]
    body: Body,
}

#[test]
fn a_shove_that_only_the_server_gives() {
    let mut sim = Sim::new(|| World::builder().register::<Skater>()).unwrap();
    let me = sim.connect(Link::perfect().latency(Duration::from_millis(50)));
    let skater = spawn_for::<Skater>(&mut sim, me);
    let mistakes = sim.client(me).listen::<Mispredicted>();
    run(&mut sim, 50);
    sim.server().get_mut(skater).unwrap().body.position[0] += 5.0;
    run(&mut sim, 50);
    let lines: Vec<_> = mistakes.drain().map(|(_, mistake)| mistake.to_string()).collect();
    assert_shown(&lines.join("\n"), &["Skater", "`body.position`", "no input was late"]);
}

#[entity]
struct Ghost {
    #[sync(owner_only)]
    mana: u8,
    is_revealed: bool,
}

#[test]
fn an_entity_that_a_rule_hides() {
    let config = Config::new().visible_if(|ghost: &Ghost, _, _| ghost.is_revealed);
    let mut sim = Sim::with_config(|| World::builder().register::<Ghost>(), config).unwrap();
    let [owner, _] = [(); 2].map(|()| sim.connect(Link::perfect()));
    let ghost = spawn_for::<Ghost>(&mut sim, owner);
    sim.step();
    let inspection = sim.server().inspect(ghost).unwrap().to_string();
    assert_shown(&inspection, &["client 1: does not see it", "`visible_if::<Ghost>`"]);
}

#[test]
fn a_client_that_has_fallen_behind() {
    let mut sim = Sim::new(|| World::builder().register::<Skater>()).unwrap();
    let me = sim.connect(Link::perfect());
    let skater = sim.server().spawn::<Skater>(|_| ());
    sim.step();
    sim.set_link(me, Link::perfect().loss(1.0));
    sim.server().get_mut(skater).unwrap().body.position = [1.0, 2.0];
    sim.server().spawn::<Skater>(|_| ());
    sim.step();
    assert_shown(&panic_of(|| sim.assert_in_sync()), &["`body.position`", "is missing"]);
}
