//! A game that uses every feature of saves. The fuzz targets share it.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::num::NonZero;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use entity_core::Timer;
use entity_core::prelude::*;
use entity_save::Saves;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Score(pub u64);

#[entity(part, save)]
#[derive(Clone)]
pub struct Body {
    #[sync]
    pub position: [f32; 2],
    #[sync]
    #[init(100)]
    pub health: u16,
    #[sync]
    pub pulse: Timer,
}

#[entity]
impl Body {
    #[on_timer(pulse)]
    fn heal(&mut self) {
        self.health = self.health.wrapping_add(1);
    }
}

#[derive(Clone, Debug, Default, PartialEq, SyncValue, Serialize, Deserialize)]
pub enum Mood {
    #[default]
    Calm,
    Hunting(EntityRef<Wolf>),
    Resting {
        until: Timer,
        depth: u8,
    },
}

pub struct Howl(pub u64);

#[entity(save)]
#[derive(Clone)]
pub struct Wolf {
    #[part]
    pub body: Body,
    #[sync]
    pub mood: Mood,
    #[sync]
    pub home: Option<EntityRef<Den>>,
    #[save]
    pub grudges: BTreeMap<EntityRef, u8>,
    #[save]
    pub bite: Timer,
    /// Depends on everything that has happened to it, and on the order.
    #[save]
    pub memory: u64,
    pub was_loaded: bool,
}

#[entity]
impl Wolf {
    fn on_constructed(&mut self, ctx: &mut Ctx<Self>) {
        self.was_loaded = ctx.was_loaded();
    }

    fn on_update(&mut self, ctx: &mut Ctx<Self>, ts: f32) {
        self.body.position[0] += ts;
        if let Mood::Resting { until, .. } = self.mood
            && !until.is_running(ctx)
        {
            self.mood = Mood::Calm;
            ctx.broadcast(Howl(self.memory));
        }
        for (&other, &grudge) in &self.grudges.clone() {
            if ctx.is_alive(other) {
                self.remember(grudge.into());
            }
        }
    }

    #[phase(Control, runner = "capture")]
    fn look(&mut self, ctx: &mut Ctx<Self>) {
        self.remember(ctx.step_count());
    }

    #[phase(Validation, end_of_tick)]
    fn ponder(&mut self, ctx: &mut Ctx<Self>) {
        self.remember(ctx.tick());
    }

    #[on_event(all)]
    fn hear(&mut self, howl: &Howl) {
        self.remember(howl.0);
    }

    #[on_timer(bite)]
    fn bite(&mut self, ctx: &mut Ctx<Self>) {
        if let Mood::Hunting(prey) = self.mood {
            ctx.destroy(prey);
        }
        if let Some(Score(score)) = ctx.resource_mut() {
            *score = score.wrapping_add(1);
        }
    }

    fn remember(&mut self, what: u64) {
        self.memory = self.memory.wrapping_mul(31).wrapping_add(what);
    }
}

#[entity(save)]
#[derive(Clone)]
pub struct Den {
    #[sync]
    pub gold: u32,
    #[save]
    pub cubs: u8,
}

#[entity]
impl Den {
    fn on_constructed(&mut self, ctx: &mut Ctx<Self>) {
        if ctx.was_loaded() || ctx.is_client() {
            return;
        }
        let me = ctx.me();
        for _ in 0..self.cubs {
            let _ = ctx.spawn_with::<Wolf>(SpawnOptions::new().parent(me), |it| it.home = Some(me));
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind")]
pub enum Trap {
    Pit { owner: EntityRef, reset: Timer },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Pouch {
    #[serde(rename = "n")]
    pub count: u8,
    pub label: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Chain(pub Option<Box<Chain>>);

/// What serde does not know.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Handle(pub u32);

impl From<u32> for Handle {
    fn from(number: u32) -> Self {
        Self(number)
    }
}

impl From<Handle> for u32 {
    fn from(handle: Handle) -> Self {
        handle.0
    }
}

type Rarities = (char, Arc<str>, Duration, Option<NonZero<u8>>, Range<i8>, (), bool);

/// Every awkward value.
#[entity(save, local, singleton)]
#[derive(Clone, Debug)]
pub struct Vault {
    #[save]
    pub floats: (f32, f64, f32),
    #[save]
    pub wide: (u128, i128, i128, u64, i64),
    #[save]
    pub maybe: Vec<Option<Option<Option<()>>>>,
    #[save]
    pub grid: BTreeMap<(i8, i8), Result<u8, String>>,
    #[save]
    #[init([[0; 2]; 33])]
    pub long: [[u8; 2]; 33],
    #[save]
    pub rare: Rarities,
    #[save]
    pub queue: VecDeque<BTreeSet<EntityRef>>,
    #[save]
    pub trap: Option<Trap>,
    #[save]
    pub pouch: Pouch,
    #[save]
    pub chain: Chain,
    #[save(as = u32)]
    pub sprite: Handle,
}

impl Vault {
    pub fn fill(&mut self) {
        self.floats = (f32::NAN, f64::NEG_INFINITY, -0.0);
        self.wide = (u128::MAX, i128::MIN, -1 - i128::from(u64::MAX), u64::MAX, i64::MIN);
        self.maybe = vec![None, Some(None), Some(Some(None)), Some(Some(Some(())))];
        self.grid = [((-1, 2), Ok(3)), ((4, 5), Err("a \"b\"\r\n".into()))].into();
        self.long[32] = [7, 8];
        self.rare = ('é', "text".into(), Duration::new(3, 4), NonZero::new(5), -1..6, (), true);
        self.pouch = Pouch { count: 2, label: "salt".into() };
        self.chain = Chain(Some(Box::default()));
        self.sprite = Handle(9);
    }
}

/// Not saved.
#[entity]
#[derive(Clone)]
pub struct Spark;

pub fn game() -> WorldBuilder {
    let classes = World::builder().register::<Wolf>().register::<Den>().register::<Vault>();
    let saves = Saves::new().game("wolves").version(1).resource::<Score>("score");
    classes.register::<Spark>().plugin(saves).clone_on_fork::<Score>()
}

/// A save around any body, with the right length and checksums, as `docs/formats.md` has them.
pub fn sealed(format: u32, body: &[u8]) -> Vec<u8> {
    let length = (body.len() as u64).to_le_bytes();
    let header = [&b"\x89ENTSV\r\n"[..], &format.to_le_bytes(), &length].concat();
    let checksum = |bytes| crc32fast::hash(bytes).to_le_bytes();
    [&header[..], &checksum(&header), body, &checksum(body)].concat()
}
