//! A game's crate under the strictest lints, which `cargo clippy` holds the macros' output to.
//!
//! It is also the in-house crate that `tests/reexported.rs` reaches the library through.

#![deny(missing_docs, missing_debug_implementations, rust_2018_idioms, unused)]
#![deny(non_local_definitions, trivial_casts, trivial_numeric_casts, unreachable_pub)]
#![deny(unused_qualifications, unused_results, single_use_lifetimes, unnameable_types)]
#![deny(clippy::pedantic, clippy::nursery, clippy::unwrap_used, clippy::as_conversions)]
#![forbid(unsafe_code, unused_variables, dead_code, non_upper_case_globals)]

pub use entity_core as engine;
use entity_core::prelude::*;

const CENTIMETRE: f32 = 0.01;

/// What can be hurt.
#[entity]
pub trait Damageable {
    /// Takes `damage` off its health.
    fn hurt(&mut self, ctx: &mut Ctx<'_, dyn Damageable>, damage: u16);
}

/// What a player sends.
#[derive(Clone, Copy, Debug, Default, SyncValue)]
pub struct Controls {
    /// From -1 to 1.
    #[sync(quantize = 0.125)]
    pub turn: f32,
    /// Whether the trigger was pulled.
    #[sync(press)]
    pub fire: bool,
}

/// What a player has been told to do.
#[derive(Debug, Default, SyncValue)]
pub enum Order<T> {
    /// Stay.
    #[default]
    Hold,
    /// Go there.
    Walk {
        /// The place.
        to: T,
    },
    /// One order after another.
    Queue(Vec<Self>),
}

/// A value with no fields.
#[derive(Debug, SyncValue)]
pub struct Ping;

/// A class with no fields and no hooks.
#[entity(local, singleton)]
#[derive(Debug)]
pub struct Camera;

/// A class with every kind of field and hook.
#[entity(input = Controls, implements(Damageable))]
#[derive(Debug)]
pub struct Player {
    /// Hit points.
    #[sync(predict = false, group = "vitals")]
    #[init(100)]
    pub health: u16,
    /// Metres from the origin.
    #[sync(quantize = CENTIMETRE, interpolate, rewind)]
    pub position: [f32; 2],
    /// What it is doing.
    #[sync(owner_only)]
    pub order: Order<[f32; 2]>,
    /// Its address, as one number.
    #[sync(as = u32)]
    #[init(std::net::Ipv4Addr::LOCALHOST)]
    pub address: std::net::Ipv4Addr,
    /// Differs from one player to the next.
    #[init(with = |identity| identity.id().index())]
    pub seed: u32,
    /// Seconds until it can fire.
    #[rollback]
    pub cooldown: f32,
    /// The last thing that it said.
    pub said: String,
    /// What it sent last.
    pub controls: Controls,
}

#[entity]
impl Player {
    fn on_constructed(&self, ctx: &mut Ctx<'_, Self>) {
        ctx.set_tag(ctx.me(), "player");
    }

    fn on_update(&mut self, ts: f32) {
        self.cooldown -= ts;
    }

    fn on_child_added(&self, ctx: &mut Ctx<'_, Self>, child: EntityRef) {
        ctx.set_tag(child, "carried");
    }

    #[phase(Export, runner = "capture", priority = -1)]
    const fn rest(&mut self) {
        self.cooldown = 0.0;
    }

    #[on_change(health)]
    fn groan(&mut self, change: Change<u16>) {
        self.said = format!("I had {}", change.old());
    }

    /// Says `text` on every client.
    #[rpc(all)]
    pub fn say(&mut self, text: String, (times, _): (u8, bool)) {
        self.said = text.repeat(times.into());
    }

    #[rpc(owner)]
    fn hush(&mut self) {
        self.said.clear();
    }
}

impl Damageable for Player {
    fn hurt(&mut self, _: &mut Ctx<'_, dyn Damageable>, damage: u16) {
        self.health = self.health.saturating_sub(damage);
    }
}

/// A part with a private part inside, for other crates' classes to hold.
#[entity(part)]
#[derive(Debug)]
pub struct Fuse {
    /// When it ends.
    #[sync]
    pub timer: engine::Timer,
    #[part]
    spark: Spark,
}

#[entity]
impl Fuse {
    #[on_timer(timer)]
    const fn burn(&mut self) {
        self.spark.count += 1;
    }

    #[on_event(all)]
    fn damp(&mut self, _: &Ping) {
        self.timer.stop();
    }

    #[on_event]
    const fn feed(&mut self, sparks: &Option<u8>) {
        self.spark.count = if let Some(sparks) = sparks { *sparks } else { 0 };
    }

    #[on_event]
    fn read(&mut self, word: &String) {
        self.spark.count = word.is_empty().into();
    }

    /// Does nothing any more.
    #[deprecated = "fuses light themselves"]
    #[rpc(all)]
    pub const fn light(&self) {}
}

#[entity(part)]
#[derive(Debug)]
struct Spark {
    #[sync]
    count: u8,
    #[deprecated = "use `count`"]
    #[sync]
    flashes: u8,
}

/// A part that holds nothing.
#[entity(part)]
#[derive(Debug)]
pub struct Casing;

/// What can be hurt and mended.
#[entity]
pub trait Repairable: Damageable + std::fmt::Debug {}

/// An iterator that leaves its item open.
pub trait Route: Iterator {}

/// What has a supertrait that makes no `dyn` on its own.
#[entity]
pub trait Patrol: Route + Iterator<Item = u8> {}

/// An iterator that settles its item.
pub trait Bytes: Iterator<Item = u8> {}

/// What inherits an associated type, and names the trait that declares it too.
#[entity]
pub trait Tape: Bytes + Iterator {}
