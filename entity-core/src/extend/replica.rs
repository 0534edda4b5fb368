//! Making a world follow another, and step ahead of it.

use super::{Driver, Records, Row};
use crate::lifecycle::FamilyHooks;
use crate::scope::edit_and_settle;
use crate::storage::WorldMut;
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
        world.core.clock.show_tick(tick);
        world.core.prediction.note_applied(tick);
        world.core.defer_removals();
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
        let Some(registered) = core.registry.classes().get(class.index()) else { return false };
        if registered.info().local || !core.entities.admit_id(id) {
            return false;
        }
        let create = registered.create_fn();
        create(core, class, id);
        if !prepare(self.0) {
            self.0.core.discard(id);
            return false;
        }
        self.0.core.finish_spawn(id, class, options, FamilyHooks::run_if(family_hooks));
        self.0.core.settle();
        true
    }

    /// Gives a predicted spawn the server's `id`. It keeps its instance, and its first id goes on
    /// resolving. False if it is not alive, or the id is taken or out of range.
    pub fn confirm(&mut self, predicted: EntityId, id: EntityId) -> bool {
        self.0.core.confirm_spawn(predicted, id)
    }

    /// Sets or clears a parent. False if either is not alive, or it would make a cycle.
    pub fn set_parent(
        &mut self,
        child: EntityId,
        parent: Option<EntityId>,
        family_hooks: bool,
    ) -> bool {
        edit_and_settle(self.0, |world| {
            let child = world.core.living_place(child);
            child.is_some_and(|child| {
                world.core.set_parent(child, parent, FamilyHooks::run_if(family_hooks)).is_ok()
            })
        })
    }

    /// Sets or clears a tag.
    pub fn set_tag(&mut self, id: EntityId, tag: Option<Tag>) {
        if let Some(place) = self.0.core.living_place(id) {
            self.0.core.store_tag(place.id, tag);
        }
    }

    /// Removes the destroyed entities, then runs `on_late_constructed`, then the change hooks.
    pub fn finish(self) {
        self.0.core.resume_removals();
        self.0.core.end_batch_and_report_changes();
    }
}

impl Drop for Batch<'_> {
    fn drop(&mut self) {
        self.0.core.resume_removals_later();
        self.0.core.clock.show_next_tick();
    }
}

/// Tells a client that it is about to show the server's `tick`, whether or not that changed anything.
///
/// The [`Timer`](crate::Timer)s that came from the server count down by these calls, and those that
/// are due run their hooks here, as they did on the server before that tick's other hooks.
///
/// For this project's crates alone, and no promise.
#[doc(hidden)]
pub fn follow_tick(world: &mut World, tick: u64) {
    world.follow_tick(tick);
}

/// Forgets the ticks that a client has shown and the ids that it has had, so that it can follow a
/// server afresh, which may be a younger one. Call it once the server's entities are gone.
///
/// For this project's crates alone, and no promise.
#[doc(hidden)]
pub fn forget_server(world: &mut World) {
    world.core.entities.forget_server_versions();
    world.core.clock.forget_followed();
    world.core.prediction.forget_ticks();
}

/// Gives an entity the server's values: the selected fields are set, and its change hooks compare
/// them all. False if the entity is gone or the row is malformed.
#[inline]
pub fn apply(world: &mut World, id: EntityId, row: Row<'_>, fields: &[bool]) -> bool {
    let Some(place) = world.core.place(id) else { return false };
    world.core.set_values_for_change_hooks(place, row);
    super::fields::read_fields(WorldMut::new(&mut world.core), place, row, fields).is_some()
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
    let Some(registered) = core.registry.classes().get(class.index()) else { return false };
    if registered.has_change_hooks() {
        let words = registered.shape().words();
        for (id, row) in ids.iter().zip(rows.rows()) {
            if let Some(place) = id.and_then(|id| core.place(id))
                && place.class == class
            {
                core.set_values_for_change_hooks(place, Row { words: &row.words[..words], ..row });
            }
        }
    }
    core.deadlines.forget(class);
    let (slots, tables) = core.entities.slots_and_tables_mut();
    let new_id = |id| core.prediction.server_id_of(id);
    tables[class.index()].read_rows(slots, &new_id, ids, rows).is_some()
}

/// Sets whether a client runs an entity's step hooks, also in a [`replay`].
pub fn set_predicted(scope: &mut impl Scope, id: EntityId, predicted: bool) {
    scope.__world_mut().core.set_predicted(id, predicted);
}

/// [`Scope::spawn`] with options, which a client may also do with a synced class, and in a replay.
#[track_caller]
pub fn spawn_predicted<T: Entity>(
    scope: &mut impl Scope,
    options: SpawnOptions,
    init: impl FnOnce(&mut T),
) -> EntityRef<T> {
    let spawned = edit_and_settle(scope, |world| {
        let class = world.core.class_to_spawn::<T>()?;
        world.core.spawn(class, Some(options), init)
    });
    match spawned {
        Ok(id) => EntityRef::from_id(id),
        Err(error) => crate::scope::nobody_or_panic(&error),
    }
}

/// The id that an entity has now: for a confirmed predicted spawn, the server's.
pub fn current_id(scope: &impl Scope, id: EntityId) -> Option<EntityId> {
    Some(scope.__world().core.place(id)?.id)
}

/// The tick that an entity's fields are of. If it follows a server that is the last one applied, and
/// otherwise [`Scope::tick`].
pub fn tick_of_fields(scope: &impl Scope, id: EntityId) -> u64 {
    let core = scope.__world().core;
    match core.place(id) {
        Some(place) if !core.entities.issued_here(place.id) && !core.is_predicted(place) => {
            core.prediction.applied_tick()
        }
        _ => core.clock.tick(),
    }
}

/// Steps the predicted entities again, from the start of tick `from` up to the present.
pub fn replay(world: &mut World, from: u64, driver: &mut dyn Driver) {
    world.replay(from, driver);
}

/// What a [rehearsal](rehearse) left undone.
#[doc(hidden)]
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Rehearsal {
    /// The entities that hooks would have destroyed, each after the tick in which they asked.
    pub spared: Vec<(u64, EntityId)>,
    /// Whether the world has systems, which ran in those ticks the first time.
    pub skipped_systems: bool,
}

/// A [`replay`] whose result the caller means to undo, by restoring fields. It destroys nothing,
/// leaves what is drawn alone, and counts every timer's hook as a repeat. The hooks that are owed
/// run before it begins.
///
/// For this project's crates alone, and no promise.
#[doc(hidden)]
pub fn rehearse(world: &mut World, from: u64, driver: &mut dyn Driver) -> Rehearsal {
    world.core.end_batch();
    world.core.prediction.spared = Some(Vec::new());
    let mut world = scopeguard::guard(world, |world| world.core.prediction.spared = None);
    world.replay(from, driver);
    let spared = world.core.prediction.spared.take().unwrap_or_default();
    Rehearsal { spared, skipped_systems: world.has_systems() }
}

/// Whether a [`replay`] is under way. Unlike [`is_replaying`](super::is_replaying), this is the same
/// for every hook in it, even one that runs for the first time.
///
/// For this project's crates alone, and no promise.
#[doc(hidden)]
pub fn is_in_replay(scope: &impl Scope) -> bool {
    scope.__world().core.clock.is_in_replay()
}

/// Moves the clock to the start of `tick`, without running any step.
pub fn set_tick(world: &mut World, tick: u64) {
    world.jump_to_tick(tick);
}
