//! `#[on_change]` hooks, found by comparing rows.

#[cfg(feature = "serde")]
mod staged;
mod watched;

use std::collections::VecDeque;
use std::sync::Arc;

#[cfg(feature = "serde")]
pub(crate) use staged::ConstructedRows;
use watched::WatchedValues;

use crate::class::Registry;
use crate::state::Core;
use crate::storage::{self, DirtyReader, Place, WorldMut};
use crate::value::{MAX_DEPTH, Reader, Row};
use crate::{ClassId, Ctx, Entity, EntityId, Side};

/// What an `#[on_change]` hook learns about its field.
#[doc(alias = "BindOnChange")]
#[derive(Clone, Debug)]
pub struct Change<V> {
    old: V,
    current: V,
    initial: bool,
}

impl<V> Change<V> {
    /// The value at the hook's last call, and at its first the constructor's.
    pub fn old(&self) -> &V {
        &self.old
    }

    /// The value that it changed to. On a client this is the server's, even if the field itself
    /// holds a prediction, unless the hook has `predicted = true`.
    pub fn current(&self) -> &V {
        &self.current
    }

    /// Whether this is the call that follows `on_late_constructed`, changed or not.
    pub fn is_initial(&self) -> bool {
        self.initial
    }
}

/// Which values a change hook hears of on a client. Elsewhere the two are the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Follows {
    /// Those that the server sent.
    Server,
    /// Those in the entity's own fields: `predicted = true`.
    Prediction,
}

/// Rebuilds the value of one synced field.
pub(crate) type ReadField<V> = fn(&mut Reader<'_>) -> Option<V>;

/// Runs a change hook on one entity.
type ChangeHookFn = Arc<dyn Fn(&mut Core, Place) + Send + Sync>;

/// An `#[on_change]` hook, with its class and its field's type erased.
pub(crate) struct ChangeHook {
    /// The index of its field among the class's synced ones.
    field: usize,
    follows: Follows,
    run: ChangeHookFn,
}

impl ChangeHook {
    pub(crate) fn new<T: Entity, V: 'static>(
        field: usize,
        read: ReadField<V>,
        follows: Follows,
        hook: impl Fn(&mut T, &mut Ctx<'_, T>, Change<V>) + Send + Sync + 'static,
    ) -> Self {
        let run = Arc::new(move |core: &mut Core, place: Place| {
            let Some(watched) = &core.changes.by_class[place.class.index()] else { return };
            let info = core.registry.class(place.class).info();
            let cell = place.cell as usize;
            let is_predicted = info.fields[field].predicted && core.predicts_timers_of(place);
            let value_in =
                |row| read(&mut Reader::new(info.fields[field].of(row)).predicted_if(is_predicted));
            let old = value_in(watched.comparison(follows).reported(cell));
            let current = value_in(watched.comparison(follows).latest(cell));
            if let (Some(old), Some(current)) = (old, current) {
                let change = Change { old, current, initial: watched.is_initial(cell) };
                storage::lend_with_ctx(WorldMut::new(core), place, |entity, ctx| {
                    hook(entity, ctx, change)
                });
            } else {
                let (class, field) = (info.name, info.fields[field].name);
                let text = format_args!(
                    "the change hook of `{class}::{field}` is skipped, because the value cannot be \
                     rebuilt: nest boxes and collections at most {MAX_DEPTH} deep"
                );
                core.warnings.warn_once("on_change", class, text);
            }
        });
        Self { field, follows, run }
    }
}

/// What a world's change hooks compare, and the entities that wait for theirs to run.
#[derive(Clone)]
pub(crate) struct Changes {
    /// `None` for a class with no change hooks.
    by_class: Vec<Option<WatchedValues>>,
    queue: VecDeque<EntityId>,
}

impl Changes {
    pub(crate) fn new(registry: &Registry) -> Self {
        let classes = registry.classes().iter();
        let by_class =
            classes.map(|class| class.has_change_hooks().then(|| WatchedValues::new(class)));
        Self { by_class: by_class.collect(), queue: VecDeque::new() }
    }

    /// Takes a new entity's values as its constructor left them, which its first change hooks get
    /// as the old ones.
    #[inline]
    pub(crate) fn note_constructed<T: Entity>(&mut self, class: ClassId, entity: &T) {
        if let Some(watched) = &mut self.by_class[class.index()] {
            watched.note_constructed(entity);
        }
    }

    /// Follows a column that has gained the entity which was noted last.
    #[inline]
    pub(crate) fn add_cell(&mut self, class: ClassId) {
        if let Some(watched) = &mut self.by_class[class.index()] {
            watched.add_cell();
        }
    }

    /// Follows a column that drops the cells that `keep` rejects.
    pub(crate) fn retain(&mut self, class: ClassId, keep: impl Fn(usize) -> bool + Copy) {
        if let Some(watched) = &mut self.by_class[class.index()] {
            watched.retain(keep);
        }
    }

    /// Queues an entity for a round of its change hooks, if its class has any.
    #[inline]
    pub(crate) fn queue(&mut self, place: Place) {
        if self.by_class[place.class.index()].is_some() {
            self.queue.push_back(place.id);
        }
    }
}

impl Core {
    /// Gives a client's change hooks the server's values to compare, in place of the entity's own
    /// fields, which may hold a prediction.
    #[inline]
    pub(crate) fn set_values_for_change_hooks(&mut self, place: Place, row: Row<'_>) {
        if let Some(watched) = &mut self.changes.by_class[place.class.index()] {
            watched.set_latest(place.cell as usize, row);
            self.entities
                .table_mut(place.class)
                .mark_dirty_for(DirtyReader::ChangeHooks, place.cell);
        }
    }

    /// Queues the entities with change hooks that may have changed since the last call.
    pub(crate) fn queue_dirty_for_change_hooks(&mut self) {
        for table in self.entities.tables_mut() {
            table.drain_dirty_ids(DirtyReader::ChangeHooks, |id| self.changes.queue.push_back(id));
        }
    }

    /// Runs the next hook of the first entity in the queue, or else takes that entity off it. False
    /// if the queue is empty.
    pub(crate) fn run_queued_change_hook(&mut self) -> bool {
        let Some(&id) = self.changes.queue.front() else { return false };
        if !self.run_next_change_hook(id) {
            self.changes.queue.pop_front();
        }
        true
    }

    /// [`run_next_change_hook`](Self::run_next_change_hook), if a round is under way.
    pub(crate) fn resume_change_hooks(&mut self, place: Place) -> bool {
        let Some(watched) = &self.changes.by_class[place.class.index()] else { return false };
        watched.is_mid_round(place.cell as usize) && self.run_next_change_hook(place.id)
    }

    /// Runs the entity's next change hook that is due. False once its round is over.
    pub(crate) fn run_next_change_hook(&mut self, id: EntityId) -> bool {
        let Some(place) = self.place(id) else { return false };
        let is_server = self.side() == Side::Server;
        let Some(watched) = &mut self.changes.by_class[place.class.index()] else { return false };
        if self.entities[place.id].state().is_destroyed() {
            return false;
        }
        let cell = place.cell as usize;
        // A client is given the values to compare, except at first for an entity that it made.
        let compares_own_fields =
            is_server || (watched.is_initial(cell) && place.id.made_by_client());
        if !watched.is_mid_round(cell)
            && let Some(entity) = self.entities.table(place.class).cell(place.cell)
        {
            watched.capture_latest(Follows::Prediction, cell, entity);
            if compares_own_fields {
                watched.capture_latest(Follows::Server, cell, entity);
            }
        }
        let class = self.registry.class(place.class);
        let Some(index) = watched.next_due_hook(cell, class) else { return false };
        Arc::clone(&class.change_hooks()[index].run)(self, place);
        true
    }
}
