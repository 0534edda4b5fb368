//! An entity that writes down its hooks on either side, and runs a test's closures inside them.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use entity_core::EntityId;
use entity_core::prelude::*;
use entity_net::prelude::*;
use entity_net::{DisconnectReason, Status};

pub type Ref = EntityRef<Probe>;

type Script = Box<dyn FnOnce(&mut Probe, &mut Ctx<'_, Probe>) + Send>;
type Detail = fn(&Probe, &Ctx<'_, Probe>) -> String;

/// One world's record. The lines are shared, so that they can outlive it.
#[derive(Default)]
pub struct Log {
    pub lines: Arc<Mutex<Vec<String>>>,
    names: BTreeMap<EntityId, String>,
    /// Each runs once, in the first hook whose line starts with its text.
    scripts: Vec<(&'static str, Script)>,
    detail: Option<Detail>,
    shows_changes: bool,
}

#[entity]
pub struct Probe {
    #[sync]
    pub name: String,
    #[sync]
    #[init(100)]
    pub health: u16,
    #[sync]
    pub other: Option<Ref>,
    #[sync]
    pub items: Vec<u32>,
    #[sync(owner_only)]
    pub secret: String,
    #[sync(others_only)]
    pub disguise: String,
    #[sync(group = "map")]
    #[init("blank".to_owned())]
    pub map: String,
    /// From everyone but its owner, under [`views`].
    pub hidden: bool,
}

#[entity]
impl Probe {
    fn enter(&mut self, ctx: &mut Ctx<Self>, hook: &str, is_shown: bool) {
        let (line, me) = (format!("{}.{hook}", self.name), ctx.me());
        log(ctx).names.insert(me.id(), self.name.clone());
        if is_shown {
            let detail = log(ctx).detail.map(|detail| format!(" {}", detail(self, ctx)));
            log(ctx).lines.lock().unwrap().push(line.clone() + &detail.unwrap_or_default());
        }
        let scripts = &mut log(ctx).scripts;
        if let Some(at) = scripts.iter().position(|(start, _)| line.starts_with(start)) {
            scripts.remove(at).1(self, ctx);
        }
    }

    fn on_constructed(&mut self, ctx: &mut Ctx<Self>) {
        self.enter(ctx, "constructed", true);
    }

    fn on_late_constructed(&mut self, ctx: &mut Ctx<Self>) {
        self.enter(ctx, "late", true);
    }

    fn on_update(&mut self, ctx: &mut Ctx<Self>) {
        self.enter(ctx, "update", false);
    }

    fn on_destroy(&mut self, ctx: &mut Ctx<Self>) {
        match ctx.destroy_reason().unwrap() {
            DestroyReason::Destroyed => self.enter(ctx, "destroy", true),
            reason => self.enter(ctx, &format!("destroy({reason:?})"), true),
        }
    }

    fn on_before_parent_destroy(&mut self, ctx: &mut Ctx<Self>) {
        self.enter(ctx, "before_parent_destroy", true);
    }

    fn on_parent_changed(&mut self, ctx: &mut Ctx<Self>, old: Option<EntityRef>) {
        self.enter(ctx, &format!("parent_changed({})", ctx.names(old)), true);
    }

    fn on_child_added(&mut self, ctx: &mut Ctx<Self>, child: EntityRef) {
        self.enter(ctx, &format!("child_added({})", ctx.names([child])), true);
    }

    fn on_child_removed(&mut self, ctx: &mut Ctx<Self>, child: EntityRef) {
        self.enter(ctx, &format!("child_removed({})", ctx.names([child])), true);
    }

    #[on_change(health)]
    fn health_changed(&mut self, ctx: &mut Ctx<Self>, change: Change<u16>) {
        let kind = if change.is_initial() { "initial" } else { "change" };
        let is_shown = log(ctx).shows_changes;
        self.enter(ctx, &format!("{kind}({}>{})", change.old(), change.current()), is_shown);
    }

    #[rpc(all)]
    pub fn shout(&mut self, ctx: &mut Ctx<Self>, number: u32) {
        self.enter(ctx, &format!("shout({number})"), true);
    }

    #[rpc(owner)]
    pub fn whisper(&mut self, ctx: &mut Ctx<Self>, text: String) {
        self.enter(ctx, &format!("whisper({text})"), true);
    }

    #[rpc(others)]
    pub fn gossip(&mut self, ctx: &mut Ctx<Self>, number: u32) {
        self.enter(ctx, &format!("gossip({number})"), true);
    }

    #[rpc(server)]
    pub fn ask(&mut self, ctx: &mut Ctx<Self>, text: String) {
        let sender = ctx.sender().map_or("the server".to_owned(), |client| client.to_string());
        self.enter(ctx, &format!("ask({text}) from {sender}"), true);
    }
}

/// A class that never replicates.
#[entity(local)]
pub struct Spark {
    pub ticks: u32,
    pub position: [f32; 2],
}

#[entity]
impl Spark {
    fn on_update(&mut self) {
        self.ticks += 1;
    }

    fn on_before_parent_destroy(&mut self, ctx: &mut Ctx<Self>) {
        log(ctx).lines.lock().unwrap().push("spark.before_parent_destroy".to_owned());
    }

    fn on_destroy(&mut self, ctx: &mut Ctx<Self>) {
        log(ctx).lines.lock().unwrap().push("spark.destroy".to_owned());
    }
}

fn log(scope: &mut impl Scope) -> &mut Log {
    scope.resource_mut().unwrap()
}

pub fn game() -> WorldBuilder {
    World::builder().register::<Probe>().register::<Spark>().resource(Log::default())
}

/// Keeps `hidden` probes from clients.
pub fn views() -> Config {
    Config::new().visible_if::<Probe>(|probe, _, _| !probe.hidden)
}

/// Loses, repeats and reorders packets.
pub fn bad_link(seed: u64) -> Link {
    let link = Link::perfect().latency(Duration::from_millis(40)).jitter(Duration::from_millis(80));
    link.loss(0.3).duplicate(0.2).seed(seed)
}

pub fn dead_link() -> Link {
    Link::perfect().loss(1.0)
}

/// A client on a perfect link that has these probes, with empty logs.
pub fn sim_with<const N: usize>(names: [&str; N]) -> (Sim, ClientId, [Ref; N]) {
    configured(Config::new(), names)
}

pub fn configured<const N: usize>(config: Config, names: [&str; N]) -> (Sim, ClientId, [Ref; N]) {
    let mut sim = Sim::with_config(game, config).unwrap();
    let probes = names.map(|name| sim.server().probe(name));
    let client = sim.join();
    (sim, client, probes)
}

pub trait Playing {
    fn steps(&mut self, ticks: u32);
    /// Adds a client on a perfect link and lets it catch up. Empties its log and the server's.
    fn join(&mut self) -> ClientId;
    /// Steps, and checks all that the client has logged since the last check.
    fn step_and_expect(&mut self, client: ClientId, lines: &[&str]);
    /// Why the client's connection has ended.
    fn ending(&self, client: ClientId) -> DisconnectReason;
    /// The bytes that the client is sent in the next ticks.
    fn bytes_in(&mut self, client: ClientId, ticks: u32) -> u64;
}

impl Playing for Sim {
    fn steps(&mut self, ticks: u32) {
        (0..ticks).for_each(|_| self.step());
    }

    fn join(&mut self) -> ClientId {
        let client = self.connect(Link::perfect());
        self.steps(3);
        self.server().take_log();
        self.client(client).take_log();
        client
    }

    #[track_caller]
    fn step_and_expect(&mut self, client: ClientId, lines: &[&str]) {
        self.step();
        self.client(client).expect(lines);
    }

    #[track_caller]
    fn ending(&self, client: ClientId) -> DisconnectReason {
        match self.status(client) {
            Status::Disconnected(reason) => reason.clone(),
            status => panic!("{client} is {status:?}"),
        }
    }

    fn bytes_in(&mut self, client: ClientId, ticks: u32) -> u64 {
        let before = self.bytes_sent(client);
        self.steps(ticks);
        self.bytes_sent(client) - before
    }
}

/// What tests do with probes, from the main loop or from a hook.
pub trait Probing: Scope {
    fn probe(&mut self, name: &str) -> Ref {
        self.probe_with(name, SpawnOptions::new(), |_| ())
    }

    fn probe_with(&mut self, name: &str, how: SpawnOptions, init: impl FnOnce(&mut Probe)) -> Ref {
        let init = |probe: &mut Probe| {
            probe.name = name.to_owned();
            init(probe);
        };
        self.spawn_with(how, init).unwrap()
    }

    fn child(&mut self, name: &str, parent: Ref) -> Ref {
        self.probe_with(name, SpawnOptions::new().parent(parent), |_| ())
    }

    fn owned(&mut self, name: &str, owner: ClientId) -> Ref {
        self.probe_with(name, SpawnOptions::new().owner(owner), |_| ())
    }

    #[track_caller]
    fn at<T: Entity>(&mut self, entity: EntityRef<T>) -> &mut T {
        self.get_mut(entity).unwrap()
    }

    /// Runs `script` inside the next hook whose line starts with `start`.
    fn on(
        &mut self,
        start: &'static str,
        script: impl FnOnce(&mut Probe, &mut Ctx<'_, Probe>) + Send + 'static,
    ) {
        log(self).scripts.push((start, Box::new(script)));
    }

    /// Adds to each line from now on.
    fn show(&mut self, detail: Detail) {
        log(self).detail = Some(detail);
    }

    fn show_changes(&mut self) {
        log(self).shows_changes = true;
    }

    fn take_log(&mut self) -> Vec<String> {
        std::mem::take(&mut log(self).lines.lock().unwrap())
    }

    /// Checks all that was logged since the last check.
    #[track_caller]
    fn expect(&mut self, lines: &[&str]) {
        assert_eq!(self.take_log(), lines);
    }

    /// The names of probes that this world has had, and `?` for anything else.
    fn names<T: ?Sized>(&self, probes: impl IntoIterator<Item = EntityRef<T>>) -> String {
        let names = &self.resource::<Log>().unwrap().names;
        let name = |probe: EntityRef<T>| names.get(&probe.id()).map_or("?", String::as_str);
        probes.into_iter().map(name).collect::<Vec<_>>().join(" ")
    }

    /// The names that `iter` gives.
    fn listed(&self) -> String {
        self.names(self.iter::<Probe>().map(|(probe, _)| probe))
    }
}

impl<S: Scope> Probing for S {}

pub fn health(probe: &Probe, _: &Ctx<'_, Probe>) -> String {
    probe.health.to_string()
}

/// What `other` resolves to.
pub fn other(probe: &Probe, ctx: &Ctx<'_, Probe>) -> String {
    format!("other=[{}]", ctx.names(probe.other.filter(|&other| ctx.get(other).is_some())))
}

pub fn family(_: &Probe, ctx: &Ctx<'_, Probe>) -> String {
    format!("[{}]/[{}]", ctx.names(ctx.parent(ctx.me())), ctx.names(ctx.children(ctx.me())))
}

/// Numbers that do not compress.
pub fn noise(len: usize) -> Vec<u32> {
    let mut rng = fastrand::Rng::with_seed(len as u64);
    (0..len).map(|_| rng.u32(..)).collect()
}

/// The message of the panic that `run` ends in.
#[track_caller]
pub fn panic_of<R>(run: impl FnOnce() -> R) -> String {
    let payload = catch_unwind(AssertUnwindSafe(run)).map(drop).expect_err("it should panic");
    let literal = payload.downcast_ref::<&str>().map(|&text| text.to_owned());
    literal.unwrap_or_else(|| *payload.downcast().unwrap())
}
