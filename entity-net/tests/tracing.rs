//! What a profiler sees of a server and a client.

use std::collections::BTreeSet;
use std::fmt::{Debug, Write};
use std::sync::{Arc, Mutex};

use entity_core::prelude::*;
use entity_net::prelude::*;
use tracing::field::Field;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Metadata, Subscriber};

#[derive(Default)]
struct Profile {
    names: Vec<String>,
    /// The names of the spans that are entered, with the innermost last.
    entered: Vec<String>,
    /// Each span that was entered, after those that it was inside.
    paths: BTreeSet<String>,
}

struct Profiler(Arc<Mutex<Profile>>);

impl Subscriber for Profiler {
    fn enabled(&self, span: &Metadata<'_>) -> bool {
        span.name() != "phase"
    }

    fn new_span(&self, span: &Attributes<'_>) -> Id {
        let mut name = match span.metadata().target().strip_prefix("entity_net::") {
            Some(side) => format!("{side} {}", span.metadata().name()),
            None => span.metadata().name().to_owned(),
        };
        span.record(&mut |_: &Field, value: &dyn Debug| write!(name, " {value:?}").unwrap());
        let names = &mut self.0.lock().unwrap().names;
        names.push(name.replace('"', ""));
        Id::from_u64(names.len() as u64)
    }

    fn enter(&self, span: &Id) {
        let Profile { names, entered, paths } = &mut *self.0.lock().unwrap();
        entered.push(names[span.into_u64() as usize - 1].clone());
        paths.insert(entered.join(" > "));
    }

    fn exit(&self, span: &Id) {
        let Profile { names, entered, .. } = &mut *self.0.lock().unwrap();
        assert_eq!(entered.pop().as_ref(), Some(&names[span.into_u64() as usize - 1]));
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}

    fn record_follows_from(&self, _: &Id, _: &Id) {}

    fn event(&self, _: &Event<'_>) {}
}

#[entity(predicted)]
struct Bell {
    #[sync]
    rings: u32,
}

#[entity]
impl Bell {
    fn on_update(&mut self) {}

    #[rpc(server)]
    fn pull(&mut self, ctx: &mut Ctx<Self>) {
        self.rings += 1;
        ctx.spawn::<Echo>(|_| ());
        ctx.send_rpc(ctx.me(), Self::ring_rpc());
    }

    #[rpc(server)]
    fn count(&mut self) -> u32 {
        self.rings
    }

    #[rpc(all)]
    fn ring(&mut self, ctx: &mut Ctx<Self>) {
        ctx.spawn::<Echo>(|_| ());
    }
}

#[entity(local)]
struct Echo;

#[entity]
impl Echo {
    fn on_constructed(&mut self) {}
}

#[test]
fn each_stage_and_each_rpc_has_a_span_and_no_hook_is_inside_another() {
    let game = || World::builder().register::<Bell>().register::<Echo>();
    let mut sim = Sim::with_config(game, Config::new().visible_if(|_: &Bell, _, _| true)).unwrap();
    let me = sim.connect(Link::perfect());
    let bell = sim.server().spawn_with::<Bell>(SpawnOptions::new().owner(me), |_| ()).unwrap();
    (0..20).for_each(|_| sim.step());

    let profile = Arc::default();
    tracing::subscriber::with_default(Profiler(Arc::clone(&profile)), || {
        sim.client(me).send_rpc(bell, Bell::pull_rpc());
        let mut reply = sim.client(me).request(bell, Bell::count_rpc());
        (0..10).for_each(|_| sim.step());
        assert_eq!(reply.try_take(), Some(Ok(1)));
    });
    let expected = [
        "client playback",
        "client playback > hook Bell ring",
        "client playback > hook Echo on_constructed",
        "client receive",
        "client reconcile",
        "client reconcile > client replay",
        "client reconcile > client replay > client record",
        "client reconcile > client replay > hook Bell on_update",
        "client record",
        "client send",
        "hook Bell on_update",
        "server call",
        "server call > hook Bell count",
        "server call > hook Bell pull",
        "server call > hook Echo on_constructed",
        "server receive",
        "server send",
        "server send > server events",
        "server send > server pack",
        "server send > server values",
        "server snapshot",
        "server views",
    ];
    assert_eq!(Vec::from_iter(&profile.lock().unwrap().paths), expected);
}
