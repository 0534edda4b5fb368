//! Finds how two runs of the same ticks differ, and puts that into words.

use std::fmt;

use entity_core::extend::{FieldInfo, Records};
use entity_core::inspect::Field;
use entity_core::{EntityId, World, extend};

use super::runs::{Outcome, Run};
use super::state::{EntityState, State};
use crate::catalog::Catalog;
use crate::client::prediction::{SpawnCall, unequal_fields};
use crate::readable::{self, Difference};

/// No more plain fields are named.
const MOST_SUSPECTS: usize = 8;

/// How one entity came out differently in one tick.
#[derive(Debug)]
pub(super) struct Divergence {
    pub(super) entity: EntityId,
    class: &'static str,
    tick: u64,
    lines: Vec<String>,
}

/// Compares the ticks and entities that both runs have, the earliest first.
pub(super) fn divergences(
    world: &mut World,
    catalog: &Catalog,
    first: &Run,
    replay: &Run,
) -> Vec<Divergence> {
    let mut found = Vec::new();
    for (tick, first) in first.outcomes() {
        let Some(replay) = replay.outcome(tick) else { continue };
        for (id, entity) in first.state.iter() {
            let Some(replayed) = replay.state.get(id) else { continue };
            let mut lines = field_lines(world, catalog, id, [entity, replayed]);
            let current_id = extend::current_id(world, id).unwrap_or(id);
            lines.extend(spawn_lines(catalog, current_id, [first, replay]));
            match [first, replay].map(|outcome| outcome.destroyed.contains(&current_id)) {
                [true, false] => lines.push("it was destroyed, but not in the replay".to_owned()),
                [false, true] => lines.push("it is destroyed only in the replay".to_owned()),
                _ => {}
            }
            if !lines.is_empty() {
                found.push(Divergence { entity: id, class: entity.class_name, tick, lines });
            }
        }
    }
    found
}

fn field_lines(
    world: &mut World,
    catalog: &Catalog,
    id: EntityId,
    [first, replay]: [&EntityState; 2],
) -> Vec<String> {
    let (class, rows) = (&catalog[first.class], [first.values.row(0), replay.values.row(0)]);
    let unequal = unequal_fields(world, id, class, rows, |field| field.predicted);
    let synced = readable::differences(&class.info, &unequal, rows).into_iter();
    let rolled_back = first.changed_rollback_fields(replay).map(|fields| Difference {
        path: fields[0].path.to_owned(),
        values: contrasted_fields(fields),
    });
    synced.chain(rolled_back).map(|difference| was_and_is("", difference)).collect()
}

fn spawn_lines(catalog: &Catalog, spawner: EntityId, outcomes: [&Outcome; 2]) -> Vec<String> {
    let [first, replay] = outcomes.map(|outcome| -> Vec<_> {
        outcome.spawns.iter().filter(|spawn| spawn.spawner == spawner).collect()
    });
    let name = |spawn: &SpawnCall| catalog[spawn.class].info.name;
    if !first.iter().map(|spawn| spawn.class).eq(replay.iter().map(|spawn| spawn.class)) {
        let [first, replay] = [first, replay].map(|spawns| {
            let names: Vec<_> = spawns.iter().map(|spawn| format!("a `{}`", name(spawn))).collect();
            if names.is_empty() { "nothing".to_owned() } else { names.join(" and ") }
        });
        return vec![format!("it spawned {first}, and spawns {replay} in the replay")];
    }
    let mut lines = Vec::new();
    for (first, replay) in first.into_iter().zip(replay) {
        let class = &catalog[first.class].info;
        let fields: Vec<&FieldInfo> = class.fields.iter().filter(|it| it.predicted).collect();
        let rows = [&first.initial, &replay.initial].map(|values: &Records| values.row(0));
        let place = format!("in the `{}` that it spawns, ", class.name);
        let differences = readable::differences(class, &fields, rows);
        lines.extend(differences.into_iter().map(|difference| was_and_is(&place, difference)));
    }
    lines
}

fn contrasted_fields(fields: [&Field; 2]) -> [String; 2] {
    readable::contrasted_texts(fields.map(ToString::to_string))
}

fn was_and_is(place: &str, Difference { path, values: [first, replay] }: Difference) -> String {
    format!("{place}`{path}` was {first}, and is {replay} in the replay")
}

/// A divergence that is the game's doing, with the fields that may have caused it.
#[derive(Debug)]
pub(crate) struct Fault {
    divergence: Divergence,
    changed_plain_fields: Vec<String>,
    opaque_plain_fields: Vec<String>,
    /// Whether something that is not replayed changed in that frame too.
    may_be_surroundings: bool,
}

impl Fault {
    /// `before` and `after` are the predicted entities around the frame.
    pub(super) fn new(
        divergence: Divergence,
        before: &State,
        after: &State,
        may_be_surroundings: bool,
    ) -> Self {
        let mut entities: Vec<_> = after.iter().collect();
        entities.sort_by_key(|&(id, _)| id != divergence.entity);
        let mut changed_plain_fields = Vec::new();
        for (id, after) in entities {
            let changed = before.get(id).into_iter().flat_map(|it| it.changed_plain_fields(after));
            changed_plain_fields.extend(changed.map(|[old, new]| {
                let (path, [old, new]) = (old.path, contrasted_fields([old, new]));
                format!("`{}::{path}` of {id}, from {old} to {new}", after.class_name)
            }));
        }
        changed_plain_fields.truncate(MOST_SUSPECTS);
        let opaque =
            after.get(divergence.entity).into_iter().flat_map(|it| it.opaque_plain_fields());
        let opaque_plain_fields =
            opaque.map(|field| format!("`{}::{}`", divergence.class, field.path)).collect();
        Self { divergence, changed_plain_fields, opaque_plain_fields, may_be_surroundings }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |f: &mut fmt::Formatter<'_>, heading: &str, lines: &[String]| {
            if !lines.is_empty() {
                writeln!(f, "{heading}")?;
            }
            lines.iter().try_for_each(|line| writeln!(f, "  {line}"))
        };
        let Divergence { entity, class, tick, lines } = &self.divergence;
        list(
            f,
            &format!("{class} {entity} comes out differently when tick {tick} is replayed:"),
            lines,
        )?;
        list(
            f,
            "A replay does not restore plain fields, and these changed:",
            &self.changed_plain_fields,
        )?;
        list(
            f,
            "These plain fields have no `Debug`, and may have changed:",
            &self.opaque_plain_fields,
        )?;
        if self.changed_plain_fields.is_empty() && self.opaque_plain_fields.is_empty() {
            f.write_str("No plain field changed, so look")?;
        } else {
            f.write_str("If a step reads one of them, mark it `#[rollback]`.\nIf none does, look")?;
        }
        f.write_str(" for a random number, a clock, a resource or `is_replaying()`.")?;
        if self.may_be_surroundings {
            f.write_str(
                "\nThe step may also have met a system, a new spawn, or a `local` or \
                 `update_on_client` entity, which a replay does not take back.",
            )?;
        }
        Ok(())
    }
}
