//! Making a world follow another, and step ahead of it.

use std::any::Any;

use super::{Driver, Records, Row, RowMut};
use crate::id::Listing;
use crate::scope::change;
use crate::storage::{Flags, Slot};
use crate::{ClassId, Entity, EntityId, EntityRef, Scope, SetupError, Side, SpawnOptions, Tag};
use crate::{World, WorldBuilder};

/// Builds a world that follows a server.
pub fn build_client(builder: WorldBuilder) -> Result<World, SetupError> {
    builder.build_as(Side::Client)
}

/// One of the server's ticks, while a client applies its events.
///
/// Hooks see that tick's number, and the entities that it destroys stay readable. Dropping the
/// batch removes them; [`finish`](Self::finish) also runs `on_late_constructed` and change hooks.
#[derive(Debug)]
pub struct Batch<'a>(&'a mut World);

impl<'a> Batch<'a> {
    /// Begins to apply `tick`.
    pub fn begin(world: &'a mut World, tick: u64) -> Self {
        world.core.settle();
        world.core.clock.tick = tick;
        world.core.tasks.keep_dying = true;
        Self(world)
    }

    /// The world.
    pub fn world(&mut self) -> &mut World {
        self.0
    }

    /// Runs the constructor of `class` at the server's `id`, then `prepare`, which sets its values,
    /// and then `on_constructed`. False, and nothing more runs, if the id is taken or out of range,
    /// the class is local, or `prepare` gives false. The parent and the child get family hooks only
    /// with `family_hooks`.
    pub fn spawn(
        &mut self,
        class: ClassId,
        id: EntityId,
        options: SpawnOptions,
        family_hooks: bool,
        prepare: impl FnOnce(&mut World) -> bool,
    ) -> bool {
        let core = &mut self.0.core;
        let synced = core.classes.get(class.index()).filter(|class| !class.info.local);
        let Some(create) = synced.map(|class| class.create).filter(|_| core.slots.admit(id)) else {
            return false;
        };
        create(core, class, id);
        if !prepare(self.0) {
            self.0.core.discard(id);
            return false;
        }
        self.0.core.announce_with(id, class, options, family_hooks);
        self.0.core.settle();
        true
    }

    /// Gives a predicted spawn the server's `id`. It keeps its instance, and its first id goes on
    /// resolving. False if it is not alive, or the id is taken or out of range.
    pub fn confirm(&mut self, predicted: EntityId, id: EntityId) -> bool {
        let core = &mut self.0.core;
        let place = core.slots.alive(predicted).filter(|place| place.id.made_by_client());
        let Some(place) = place.filter(|_| core.slots.admit(id)) else { return false };
        core.slots[predicted].flags |= Flags::CONFIRMED;
        let (slot, detail) = (core.slots[predicted], *core.slots.detail(predicted));
        core.slots[id] = Slot { version: id.version(), ..slot };
        *core.slots.detail_mut(id) = detail;
        core.slots[predicted].row = Slot::NO_ROW;
        core.slots.detail_mut(predicted).link = Some(id);
        core.class_mut(place.class).ids[place.row as usize] = Listing::new(id);
        core.first_ids.insert(detail.serial, predicted);
        true
    }

    /// Sets or clears a parent. False if either is not alive, or it would make a cycle.
    pub fn set_parent(
        &mut self,
        child: EntityId,
        parent: Option<EntityId>,
        family_hooks: bool,
    ) -> bool {
        change(self.0, |access| {
            let child = access.core.slots.alive(child);
            child.is_some_and(|child| access.core.set_parent(child, parent, family_hooks).is_ok())
        })
    }

    /// Sets or clears a tag.
    pub fn set_tag(&mut self, id: EntityId, tag: Option<Tag>) {
        if let Some(place) = self.0.core.slots.alive(id) {
            self.0.core.store_tag(place.id, tag);
        }
    }

    /// Removes the destroyed entities, then runs `on_late_constructed`, then the change hooks.
    pub fn finish(self) {
        self.0.core.tasks.keep_dying = false;
        self.0.core.sweep();
        self.0.core.finish_batch();
    }
}

impl Drop for Batch<'_> {
    fn drop(&mut self) {
        self.0.core.tasks.keep_dying = false;
        self.0.core.sweep_later();
        self.0.core.clock.rest();
    }
}

/// Gives an entity the server's values: the selected fields are set, and its change hooks compare
/// them all. False if the entity is gone or the row is malformed.
#[inline]
pub fn apply(world: &mut World, id: EntityId, row: Row<'_>, fields: &[bool]) -> bool {
    let Some(place) = world.core.slots.place(id) else { return false };
    let class = world.core.class_mut(place.class);
    if let (Some(watch), Some(touched)) = (&mut class.watch, &mut class.tracking.watched) {
        watch.latest_mut(place.row as usize).assign(row);
        touched.insert(place.row as usize);
    }
    class.column.cell_mut(place.row).and_then(|cell| cell.read(row, fields)).is_some()
}

/// [`apply`] for all fields of many entities of one class: each of `ids` gets the row at its place,
/// which may have more words than the class needs. An entity that is gone is passed over.
pub fn apply_all(
    world: &mut World,
    class: ClassId,
    ids: &[Option<EntityId>],
    rows: &Records,
) -> bool {
    let core = &mut world.core;
    let Some(class) = core.classes.get_mut(class.index()) else { return false };
    if let (Some(watch), Some(touched)) = (&mut class.watch, &mut class.tracking.watched) {
        let words = watch.shape().words();
        for (id, row) in ids.iter().zip(rows.rows()) {
            let place = id.and_then(|id| core.slots.place(id));
            if let Some(place) = place.filter(|place| place.class == class.info.id) {
                watch
                    .latest_mut(place.row as usize)
                    .assign(Row { words: &row.words[..words], ..row });
                touched.insert(place.row as usize);
            }
        }
    }
    class.column.read_all(class.info.id, &core.slots, ids, rows).is_some()
}

/// A resource that knows where the server's entities should be drawn.
pub trait Sampler: Any {
    /// Turns `row`, an entity's interpolated fields, into those to draw. False leaves it as it is.
    fn sample(&self, id: EntityId, row: RowMut<'_>) -> bool;
}

/// Makes [`Scope::interpolated`] ask the resource `R` about the entities that this client does not step ahead.
pub fn set_sampler<R: Sampler>(world: &mut World) {
    world.core.smoothing.sampler =
        Some(|core, id, row| core.resource::<R>().is_some_and(|sampler| sampler.sample(id, row)));
}

/// Sets whether a client runs an entity's step hooks, also in a [`replay`].
pub fn set_predicted(scope: &mut impl Scope, id: EntityId, predicted: bool) {
    let core = scope.__access().core;
    let Some(place) = core.slots.alive(id) else { return };
    let key = (place.class, core.slots.serial(place.id));
    if predicted {
        core.slots[place.id].flags |= Flags::PREDICTED;
        core.predicted.insert(key, place.id);
    } else {
        core.slots[place.id].flags &= !Flags::PREDICTED;
        core.predicted.remove(&key);
    }
}

/// [`Scope::spawn`] with options, which a client may also do with a synced class, and in a replay.
#[track_caller]
pub fn spawn_predicted<T: Entity>(
    scope: &mut impl Scope,
    options: SpawnOptions,
    init: impl FnOnce(&mut T),
) -> EntityRef<T> {
    match change(scope, |access| access.core.spawn(Some(options), true, init)) {
        Ok(id) => EntityRef::from_id(id),
        Err(error) => crate::scope::nobody_or_panic(&error),
    }
}

/// The id that an entity has now: for a confirmed predicted spawn, the server's.
pub fn current_id(scope: &impl Scope, id: EntityId) -> Option<EntityId> {
    Some(scope.__view().core.slots.place(id)?.id)
}

/// Steps the predicted entities again, from the start of tick `from` up to the present.
pub fn replay(world: &mut World, from: u64, driver: &mut dyn Driver) {
    world.replay(from, driver);
}

/// Moves the clock to the start of `tick`, without running any step.
pub fn set_tick(world: &mut World, tick: u64) {
    world.schedule.assert_between_steps();
    world.schedule.tick_open = false;
    let clock = &mut world.core.clock;
    clock.jump_to(clock.runners[0].time_of(tick));
}
