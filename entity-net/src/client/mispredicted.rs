//! Tells the game what a client predicted wrongly.

use std::fmt;

use entity_core::extend::{self, FieldInfo, Row};
use entity_core::{EntityId, EntityRef, Scope, World};

use crate::catalog::NetClass;
use crate::readable::{self, Difference};
use crate::session::{Session, untyped};

const LOG_TARGET: &str = "entity_net::mispredicted";

/// Broadcast on a client for each entity that the server has shown to be wrongly predicted, once
/// it is corrected. It is also logged at debug level with the target `entity_net::mispredicted`,
/// and is not made while nobody wants either.
///
/// ```
/// use entity_core::prelude::*;
/// use entity_net::{Mispredicted, prelude::*};
///
/// #[entity(predicted)]
/// struct Puck {
///     #[sync]
///     x: f32,
/// }
///
/// let mut sim = Sim::new(|| World::builder().register::<Puck>())?;
/// let me = sim.connect(Link::perfect());
/// let puck = sim.server().spawn_with::<Puck>(SpawnOptions::new().owner(me), |_| ())?;
/// (0..20).for_each(|_| sim.step());
///
/// let wrong = sim.client(me).listen::<Mispredicted>();
/// sim.server().get_mut(puck).unwrap().x = 5.0;
/// sim.step();
/// let (_, wrong) = wrong.drain().next().unwrap();
/// assert_eq!(wrong.fields[0].to_string(), "`x` was predicted as 0.0, and the server has 5.0");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mispredicted {
    /// The entity, which is gone if it was a spawn that the server did not make.
    pub entity: EntityRef,
    /// The name of its class.
    pub class: &'static str,
    /// The tick that was compared, or that of the spawn. Where the server's packets skip ticks, the
    /// two sides may have parted in one of those.
    pub tick: u64,
    /// What was wrong.
    pub mistake: Mistake,
    /// For [`Mistake::Values`], what differed.
    pub fields: Vec<MispredictedField>,
    /// Whether an input of this client came too late for that tick, or for one that was skipped.
    /// A tick that got a late press counts too. The link is then the likely cause.
    pub input_was_late: bool,
}

/// The kind of a [`Mispredicted`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Mistake {
    /// The server has other values.
    Values,
    /// The client spawned the entity, and the server did not.
    Spawn,
    /// The client destroyed the entity, and the server did not.
    Destroy,
}

/// One value of a [`Mispredicted`] entity. Long values are cut short.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MispredictedField {
    /// The way to it through parts, structs, variants and collections, as in `body.bag[2].count`.
    pub path: String,
    /// What the client had for that tick.
    pub predicted: String,
    /// What the server had.
    pub server: String,
}

impl fmt::Display for Mispredicted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { entity, class, tick, .. } = self;
        let input =
            if self.input_was_late { "an input came too late" } else { "no input was late" };
        write!(f, "{class} {} was mispredicted at tick {tick} ({input}): ", entity.id())?;
        match self.mistake {
            Mistake::Spawn => f.write_str("the client spawned it, and the server did not"),
            Mistake::Destroy => f.write_str("the client destroyed it, and the server did not"),
            Mistake::Values => {
                let fields: Vec<_> = self.fields.iter().map(ToString::to_string).collect();
                f.write_str(&fields.join("; "))
            }
        }
    }
}

impl fmt::Display for MispredictedField {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { path, predicted, server } = self;
        write!(f, "`{path}` was predicted as {predicted}, and the server has {server}")
    }
}

/// The mistakes that one checkpoint shows, if anybody wants to hear of them.
#[derive(Debug)]
pub(super) struct Mistakes {
    is_wanted: bool,
    tick: u64,
    input_was_late: bool,
    found: Vec<Mispredicted>,
}

impl Mistakes {
    pub(super) fn new(world: &World, tick: u64, mut late_ticks: impl Iterator<Item = u64>) -> Self {
        let is_wanted = log::log_enabled!(target: LOG_TARGET, log::Level::Debug)
            || extend::is_heard::<Mispredicted>(world);
        let had_input = |tick| Session::get(world).is_some_and(|it| it.inputs.any_at(tick));
        let input_was_late = is_wanted && late_ticks.any(had_input);
        Self { is_wanted, tick, input_was_late, found: Vec::new() }
    }

    /// Adds a spawn or a destroy that the server did not share.
    pub(super) fn add_event(&mut self, id: EntityId, class: &NetClass, tick: u64, kind: Mistake) {
        if self.is_wanted {
            self.found.push(Mispredicted { tick, ..self.describe(id, class, kind) });
        }
    }

    /// Adds the `wrong` fields of an entity, whose `rows` are the client's and the server's.
    pub(super) fn add_values(
        &mut self,
        id: EntityId,
        class: &NetClass,
        wrong: &[&FieldInfo],
        rows: [Row<'_>; 2],
    ) {
        if self.is_wanted {
            let differences = readable::differences(&class.info, wrong, rows).into_iter();
            let fields = differences.map(|Difference { path, values: [predicted, server] }| {
                MispredictedField { path, predicted, server }
            });
            let fields = fields.collect();
            self.found.push(Mispredicted { fields, ..self.describe(id, class, Mistake::Values) });
        }
    }

    /// Logs and broadcasts them, which may run hooks.
    pub(super) fn announce(self, world: &mut World) {
        for mistake in self.found {
            log::debug!(target: LOG_TARGET, "{mistake}");
            world.broadcast(mistake);
        }
    }

    fn describe(&self, id: EntityId, class: &NetClass, mistake: Mistake) -> Mispredicted {
        Mispredicted {
            entity: untyped(id),
            class: class.info.name,
            tick: self.tick,
            mistake,
            fields: Vec::new(),
            input_was_late: self.input_was_late,
        }
    }
}
