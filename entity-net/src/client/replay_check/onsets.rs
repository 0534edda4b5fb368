//! Tells a plain field's doing from that of an entity's surroundings, by when each begins.
//!
//! Where something that is not replayed has moved, a replay may rightly end otherwise. A plain field
//! is then blamed only if it was at rest, the entity replayed alike, and both ended in one frame.

use std::collections::BTreeMap;

use entity_core::EntityId;

use super::runs::Run;
use super::state::State;

/// What has not happened for so many ticks is at rest.
const TICKS_TO_REST: u64 = 2;

/// The past of each predicted entity.
#[derive(Debug, Default)]
pub(super) struct Onsets(BTreeMap<EntityId, Past>);

#[derive(Debug)]
struct Past {
    /// When it came, or last replayed otherwise than it had run.
    unsettled_at: u64,
    /// When each plain field last changed, by its path.
    changed_at: BTreeMap<&'static str, u64>,
}

/// The plain fields that a frame's own ticks changed, by entity and path.
pub(super) struct PlainChanges(BTreeMap<EntityId, Vec<&'static str>>);

impl PlainChanges {
    pub(super) fn of(starts: &BTreeMap<u64, State>, run: &Run, first_new_tick: u64) -> Self {
        let mut changes = BTreeMap::<_, Vec<_>>::new();
        for (&tick, start) in starts.range(first_new_tick..) {
            let Some(outcome) = run.outcome(tick) else { continue };
            for (id, end) in outcome.state.iter() {
                let changed = start.get(id).into_iter().flat_map(|it| it.changed_plain_fields(end));
                changes.entry(id).or_default().extend(changed.map(|[field, _]| field.path));
            }
        }
        Self(changes)
    }

    fn paths(&self, id: EntityId) -> impl Iterator<Item = &'static str> {
        self.0.get(&id).into_iter().flatten().copied()
    }
}

impl Onsets {
    /// Whether the frame that began at `tick` has stirred a plain field of an entity at rest.
    pub(super) fn blames_plain_field(
        &self,
        id: EntityId,
        changes: &PlainChanges,
        tick: u64,
    ) -> bool {
        let has_rested = |since: &u64| since + TICKS_TO_REST <= tick;
        self.0.get(&id).is_some_and(|past| {
            has_rested(&past.unsettled_at)
                && changes.paths(id).any(|path| past.changed_at.get(path).is_none_or(has_rested))
        })
    }

    /// Takes in a frame that ended at `tick`, with the entities `present`.
    pub(super) fn note(
        &mut self,
        present: &State,
        changes: &PlainChanges,
        diverged: &[EntityId],
        tick: u64,
    ) {
        self.0.retain(|&id, _| present.get(id).is_some());
        for id in present.ids() {
            let new = || Past { unsettled_at: tick, changed_at: BTreeMap::new() };
            let past = self.0.entry(id).or_insert_with(new);
            past.changed_at.extend(changes.paths(id).map(|path| (path, tick)));
        }
        for id in diverged {
            self.0.entry(*id).and_modify(|past| past.unsettled_at = tick);
        }
    }
}
