//! `#[on_change]` hooks, found by comparing snapshots.

use std::sync::Arc;

use crate::class::{ClassInfo, FieldInfo};
use crate::state::Core;
use crate::storage::{self, Access, Place};
use crate::value::{MAX_DEPTH, Reader, Records, RowMut, Shape, Writer};
use crate::{Ctx, Entity, EntityId, Side};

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
    /// holds a prediction.
    pub fn current(&self) -> &V {
        &self.current
    }

    /// Whether this is the call that follows `on_late_constructed`, changed or not.
    pub fn is_initial(&self) -> bool {
        self.initial
    }
}

/// Runs a change hook on one entity, for the field at an index.
type Report = Arc<dyn Fn(&mut Core, Place, usize) + Send + Sync>;

pub(crate) struct ChangeHook {
    field: usize,
    run: Report,
}

impl ChangeHook {
    pub(crate) fn new<T: Entity, V: 'static>(
        field: usize,
        read: fn(&mut Reader<'_>) -> Option<V>,
        hook: fn(&mut T, &mut Ctx<'_, T>, Change<V>),
    ) -> Self {
        let run = Arc::new(move |core: &mut Core, place: Place, field: usize| {
            let (class, row) = (core.class(place.class), place.row as usize);
            let Some(watch) = &class.watch else { return };
            let value = |records: &Records| {
                read(&mut Reader::new(class.info.fields[field].of(records.row(row))))
            };
            if let (Some(old), Some(current)) = (value(&watch.reported), value(&watch.latest)) {
                let change = Change { old, current, initial: watch.progress[row].initial };
                storage::call(Access::whole(core), place, |entity, ctx| hook(entity, ctx, change));
            } else {
                let (class, field) = (class.info.name, class.info.fields[field].name);
                let text = format_args!(
                    "the change hook of `{class}::{field}` is skipped, because the value cannot be \
                     rebuilt: nest boxes and collections at most {MAX_DEPTH} deep"
                );
                core.warn_once("on_change", class, text);
            }
        });
        Self { field, run }
    }
}

#[derive(Clone, Copy)]
struct Progress {
    /// The next hook to consider, or 0 between rounds.
    next_hook: u32,
    initial: bool,
}

/// The change hooks of a class, and the snapshots that they compare, by row.
pub(crate) struct Watch {
    hooks: Vec<ChangeHook>,
    /// Which fields have a hook.
    fields: Vec<bool>,
    defaults: Records,
    reported: Records,
    latest: Records,
    progress: Vec<Progress>,
}

impl Watch {
    pub(crate) fn new(info: &ClassInfo, hooks: Vec<ChangeHook>) -> Self {
        let watched = |field| hooks.iter().any(|hook| hook.field == field);
        let empty = Records::new(info.schema.root().shape(), 0);
        let fields = (0..info.fields.len()).map(watched).collect();
        let defaults = Records::new(empty.shape(), 1);
        Self {
            hooks,
            fields,
            defaults,
            reported: empty.clone(),
            latest: empty,
            progress: Vec::new(),
        }
    }

    pub(crate) fn shape(&self) -> Shape {
        self.latest.shape()
    }

    /// Takes a new entity's values as its constructor left them, for the next [`push`](Self::push).
    pub(crate) fn note_defaults<T: Entity>(&mut self, entity: &T) {
        T::write_fields(entity, &mut Writer::storing(self.defaults.row_mut(0)).only(&self.fields));
    }

    pub(crate) fn push(&mut self) {
        self.reported.push(self.defaults.row(0));
        self.latest.push(self.defaults.row(0));
        self.progress.push(Progress { next_hook: 0, initial: true });
    }

    /// Where a client puts the server's values.
    pub(crate) fn latest_mut(&mut self, row: usize) -> RowMut<'_> {
        self.latest.row_mut(row)
    }

    pub(crate) fn retain(&mut self, keep: impl Fn(usize) -> bool + Copy) {
        self.reported.retain(keep);
        self.latest.retain(keep);
        let mut rows = 0..;
        self.progress.retain(|_| rows.next().is_some_and(keep));
    }

    fn is_due(&self, row: usize, field: &FieldInfo) -> bool {
        self.progress[row].initial
            || field.of(self.reported.row(row)) != field.of(self.latest.row(row))
    }
}

impl Core {
    /// Queues the entities with change hooks that may have changed since the last call.
    pub(crate) fn queue_changed(&mut self) {
        for class in &mut self.classes {
            if let Some(touched) = &mut class.tracking.watched {
                touched.drain(class.ids.len(), |row| {
                    self.tasks.changed.extend(class.ids[row].alive())
                });
            }
        }
    }

    /// [`run_next_change_hook`](Self::run_next_change_hook), if a round is under way.
    pub(crate) fn resume_changes(&mut self, place: Place) -> bool {
        let watch = self.class(place.class).watch.as_ref();
        watch.is_some_and(|watch| watch.progress[place.row as usize].next_hook > 0)
            && self.run_next_change_hook(place.id)
    }

    /// Runs the entity's next change hook that is due. False once its round is over.
    pub(crate) fn run_next_change_hook(&mut self, id: EntityId) -> bool {
        let Some(place) = self.slots.place(id) else { return false };
        let (class, row) = (&mut self.classes[place.class.index()], place.row as usize);
        let Some(watch) = &mut class.watch else { return false };
        if self.slots[place.id].state.is_destroyed() {
            return false;
        }
        let Progress { next_hook, initial } = watch.progress[row];
        let own_values = self.side == Side::Server || (initial && place.id.made_by_client());
        if next_hook == 0
            && own_values
            && let Some(cell) = class.column.cell(place.row)
        {
            cell.write(watch.latest.row_mut(row), &watch.fields);
        }
        let mut hooks = watch.hooks.iter().enumerate().skip(next_hook as usize);
        let due = hooks.find(|(_, hook)| watch.is_due(row, &class.info.fields[hook.field]));
        let Some((index, hook)) = due else {
            if next_hook > 0 {
                watch.reported.row_mut(row).assign(watch.latest.row(row));
                watch.progress[row] = Progress { next_hook: 0, initial: false };
            }
            return false;
        };
        let (run, field) = (Arc::clone(&hook.run), hook.field);
        watch.progress[row].next_hook = index as u32 + 1;
        run(self, place, field);
        true
    }
}
