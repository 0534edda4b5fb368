//! An entity that writes down its hooks, and runs a test's closures inside them.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard};

use entity_core::EntityId;
use entity_core::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hook {
    Constructed,
    LateConstructed,
    Destroy,
    BeforeParentDestroy,
    ParentChanged,
    ChildAdded,
    ChildRemoved,
    Change,
    Update,
    FrameStart,
    FrameEnd,
}

/// What has happened, in order. A clone shares it, so it can outlive its world.
#[derive(Clone, Default)]
pub struct Log(Arc<Mutex<Record>>);

#[derive(Default)]
struct Record {
    lines: Vec<String>,
    names: BTreeMap<EntityId, &'static str>,
    hidden: Vec<Hook>,
}

impl Log {
    fn record(&self) -> MutexGuard<'_, Record> {
        self.0.lock().unwrap()
    }

    /// Takes the lines written since the last call.
    pub fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.record().lines)
    }
}

type Script = Box<dyn FnOnce(&mut Probe, &mut Ctx<'_, Probe>) + Send>;

#[entity]
pub struct Probe {
    #[init(with = Identity::id)]
    id: EntityId,
    pub name: &'static str,
    #[sync]
    #[init(100)]
    pub health: u16,
    #[sync]
    pub other: Option<EntityRef<Probe>>,
    scripts: Vec<(Hook, Script)>,
}

#[entity]
impl Probe {
    /// Runs `script` inside the next call of `hook`.
    pub fn on(
        &mut self,
        hook: Hook,
        script: impl FnOnce(&mut Probe, &mut Ctx<'_, Probe>) + Send + 'static,
    ) {
        self.scripts.push((hook, Box::new(script)));
    }

    fn enter(&mut self, ctx: &mut Ctx<Self>, hook: Hook, text: &str) {
        if !ctx.log().record().hidden.contains(&hook) {
            ctx.note(format!("{}.{text}", self.name));
        }
        if let Some(index) = self.scripts.iter().position(|(due, _)| *due == hook) {
            self.scripts.remove(index).1(self, ctx);
        }
    }

    fn on_constructed(&mut self, ctx: &mut Ctx<Self>) {
        self.enter(ctx, Hook::Constructed, "constructed");
    }

    fn on_late_constructed(&mut self, ctx: &mut Ctx<Self>) {
        self.enter(ctx, Hook::LateConstructed, "late");
    }

    fn on_destroy(&mut self, ctx: &mut Ctx<Self>) {
        self.enter(ctx, Hook::Destroy, "destroy");
    }

    fn on_before_parent_destroy(&mut self, ctx: &mut Ctx<Self>, parent: EntityRef) {
        let text = format!("before_parent_destroy({})", ctx.name(parent));
        self.enter(ctx, Hook::BeforeParentDestroy, &text);
    }

    fn on_parent_changed(&mut self, ctx: &mut Ctx<Self>, old: Option<EntityRef>) {
        let text = format!("parent_changed({})", ctx.names(old));
        self.enter(ctx, Hook::ParentChanged, &text);
    }

    fn on_child_added(&mut self, ctx: &mut Ctx<Self>, child: EntityRef) {
        let text = format!("child_added({})", ctx.name(child));
        self.enter(ctx, Hook::ChildAdded, &text);
    }

    fn on_child_removed(&mut self, ctx: &mut Ctx<Self>, child: EntityRef) {
        let text = format!("child_removed({})", ctx.name(child));
        self.enter(ctx, Hook::ChildRemoved, &text);
    }

    #[on_change(health)]
    fn health_changed(&mut self, ctx: &mut Ctx<Self>, change: Change<u16>) {
        let kind = if change.is_initial() { "initial" } else { "change" };
        self.enter(ctx, Hook::Change, &format!("{kind}({}>{})", change.old(), change.current()));
    }

    fn on_update(&mut self, ctx: &mut Ctx<Self>) {
        self.enter(ctx, Hook::Update, "update");
    }

    fn on_free_pre_update(&mut self, ctx: &mut Ctx<Self>) {
        self.enter(ctx, Hook::FrameStart, "frame_start");
    }

    fn on_free_post_update(&mut self, ctx: &mut Ctx<Self>) {
        self.enter(ctx, Hook::FrameEnd, "frame_end");
    }
}

/// Describes a world of probes, whose log has life and family hooks.
pub fn builder() -> WorldBuilder {
    let log = Log::default();
    log.record().hidden = vec![Hook::Change, Hook::Update, Hook::FrameStart, Hook::FrameEnd];
    World::builder().register::<Probe>().free_stepping(true).resource(log)
}

pub fn world() -> World {
    builder().build().unwrap()
}

/// A world whose probes have been through a tick, with an empty log.
pub fn world_with<const N: usize>(names: [&'static str; N]) -> (World, [EntityRef<Probe>; N]) {
    let mut world = world();
    let probes = names.map(|name| world.probe(name));
    world.step();
    world.log().take();
    (world, probes)
}

/// Puts each child under its parent, and empties the log.
pub fn adopt(world: &mut World, children: &[(EntityRef<Probe>, EntityRef<Probe>)]) {
    for &(child, parent) in children {
        world.set_parent(child, parent).unwrap();
    }
    world.log().take();
}

/// The message of the panic that `run` ends in.
#[track_caller]
pub fn panic_of<R>(run: impl FnOnce() -> R) -> String {
    let payload = catch_unwind(AssertUnwindSafe(run)).map(drop).expect_err("it should panic");
    let literal = payload.downcast_ref::<&str>().map(|&text| text.to_owned());
    literal.unwrap_or_else(|| *payload.downcast().unwrap())
}

/// What tests do with probes, from the main loop or from a hook.
pub trait Probing: Scope {
    fn log(&self) -> Log {
        self.resource::<Log>().unwrap().clone()
    }

    fn note(&self, line: impl Into<String>) {
        self.log().record().lines.push(line.into());
    }

    /// Logs these hooks too.
    fn show(&self, hooks: &[Hook]) {
        self.log().record().hidden.retain(|hook| !hooks.contains(hook));
    }

    /// Checks all that was logged since the last check.
    #[track_caller]
    fn expect(&self, lines: &[&str]) {
        assert_eq!(self.log().take(), lines);
    }

    fn probe(&mut self, name: &'static str) -> EntityRef<Probe> {
        self.probe_with(name, |_| ())
    }

    fn probe_with(
        &mut self,
        name: &'static str,
        init: impl FnOnce(&mut Probe),
    ) -> EntityRef<Probe> {
        let init = named(self.log(), name, init);
        self.spawn(init)
    }

    fn probe_as(
        &mut self,
        name: &'static str,
        options: SpawnOptions,
        init: impl FnOnce(&mut Probe),
    ) -> EntityRef<Probe> {
        let init = named(self.log(), name, init);
        self.spawn_with(options, init).unwrap()
    }

    /// Runs `script` inside the probe's next call of `hook`.
    fn on(
        &mut self,
        probe: EntityRef<Probe>,
        hook: Hook,
        script: impl FnOnce(&mut Probe, &mut Ctx<'_, Probe>) + Send + 'static,
    ) {
        self.get_mut(probe).unwrap().on(hook, script);
    }

    /// The name of a probe, alive or not, and `?` for any other class.
    fn name<T: ?Sized>(&self, probe: EntityRef<T>) -> &'static str {
        self.log().record().names.get(&probe.id()).copied().unwrap_or("?")
    }

    fn names<T: ?Sized>(&self, probes: impl IntoIterator<Item = EntityRef<T>>) -> String {
        probes.into_iter().map(|probe| self.name(probe)).collect::<Vec<_>>().join(" ")
    }

    /// The names that `iter` gives.
    fn listed(&self) -> String {
        self.iter::<Probe>().map(|(_, probe)| probe.name).collect::<Vec<_>>().join(" ")
    }
}

impl<S: Scope> Probing for S {}

fn named(log: Log, name: &'static str, init: impl FnOnce(&mut Probe)) -> impl FnOnce(&mut Probe) {
    move |probe| {
        log.record().names.insert(probe.id, name);
        probe.name = name;
        init(probe);
    }
}
