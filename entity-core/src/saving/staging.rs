//! Entities that are made aside from their world, so that a file with a mistake changes nothing.
//!
//! Their references need ids before any is given out. So the ids are foretold: nothing can spawn
//! between the foretelling and the adding, not even while the world is being cleared.

use std::collections::VecDeque;
use std::fmt;

use super::{Saved, SavedClock, SavedFields};
use crate::changes::ConstructedRows;
use crate::lifecycle::{FamilyHooks, Loaded, Task};
use crate::scope::edit_and_settle;
use crate::state::Core;
use crate::{AnyEntity, ClassId, Ctx, EntityId, EntityRef, Identity, Scope, Side};
use crate::{SpawnError, SpawnOptions, Tag, World};

/// The staged entities of one class, oldest first.
pub(crate) trait StagedColumn {
    fn construct(&mut self, identity: Identity, rows: &mut ConstructedRows)
    -> &mut dyn SavedFields;

    /// Stores the oldest in the world.
    fn insert_next(&mut self, core: &mut Core, class: ClassId, id: EntityId);
}

impl<T: Saved> StagedColumn for VecDeque<T> {
    fn construct(
        &mut self,
        identity: Identity,
        rows: &mut ConstructedRows,
    ) -> &mut dyn SavedFields {
        let entity = self.push_back_mut(T::construct(identity));
        rows.note(entity);
        entity
    }

    fn insert_next(&mut self, core: &mut Core, class: ClassId, id: EntityId) {
        let entity = self.pop_front().expect("each staged entity is inserted once");
        core.entities.begin_insert(class, entity);
        core.entities.finish_insert(class, id);
    }
}

pub(super) fn stage<T: Saved>(capacity: usize) -> Box<dyn StagedColumn> {
    Box::new(VecDeque::<T>::with_capacity(capacity))
}

struct StagedClass {
    entities: Box<dyn StagedColumn>,
    rows: ConstructedRows,
}

struct Staged {
    id: EntityId,
    class: ClassId,
}

/// What most entities lack. It is kept apart, since a load's time follows the memory that it touches.
struct Extras {
    id: EntityId,
    parent: Option<EntityId>,
    tag: Option<Tag>,
}

/// Why the entities cannot all be spawned.
#[derive(Debug)]
pub struct Refused {
    /// The index of the first that cannot.
    pub index: usize,
    /// What a spawn of it would give.
    pub error: SpawnError,
}

/// Entities that wait to be added to a world, which must not change meanwhile.
pub struct Staging {
    side: Side,
    ids: Vec<EntityId>,
    /// By class.
    classes: Vec<Option<StagedClass>>,
    staged: Vec<Staged>,
    /// In the order of `staged`.
    extras: Vec<Extras>,
}

impl Staging {
    /// For entities of these `save` classes that are to join those in the world, some under `parent`.
    pub fn to_add(
        scope: &mut impl Scope,
        classes: &[ClassId],
        parent: Option<EntityId>,
    ) -> Result<Self, Refused> {
        // Hooks that are owed after a panic could spawn, so they go first.
        edit_and_settle(scope, |_| ());
        let core = scope.__world_mut().core;
        for (index, &class) in classes.iter().enumerate() {
            core.check_staged_spawn(class, parent).map_err(|error| Refused { index, error })?;
        }
        let ids = core.entities.upcoming_ids(classes.len());
        Self::new(core, classes, ids)
    }

    /// For entities of these `save` classes that are to take the place of all in the world.
    pub fn to_replace(world: &mut World, classes: &[ClassId]) -> Result<Self, Refused> {
        let core = &mut world.core;
        core.settle();
        // The ids that a journal's reader holds are not free before it has heard of the destroys.
        let ids = match core.journal {
            Some(_) => core.entities.upcoming_ids(classes.len()),
            None => core.entities.slots().ids_once_empty().take(classes.len()).collect(),
        };
        Self::new(core, classes, ids)
    }

    fn new(core: &Core, classes: &[ClassId], ids: Vec<EntityId>) -> Result<Self, Refused> {
        let registry = &core.registry;
        let mut counts = vec![0; registry.classes().len()];
        for (index, &class) in classes.iter().enumerate() {
            let info = core.class_info(class);
            counts[class.index()] += 1;
            let error = if info.singleton && counts[class.index()] > 1 {
                SpawnError::SecondSingleton { class: info.name }
            } else if index == ids.len() {
                SpawnError::WorldFull { class: info.name, limit: core.entities.slots().limit() }
            } else {
                continue;
            };
            return Err(Refused { index, error });
        }
        let columns = registry.classes().iter().zip(counts).map(|(class, count)| {
            let saved = class.saved().filter(|_| count > 0)?;
            Some(StagedClass { entities: (saved.stage)(count), rows: ConstructedRows::new(class) })
        });
        let staged = Vec::with_capacity(ids.len());
        Ok(Self { side: core.side(), ids, classes: columns.collect(), staged, extras: Vec::new() })
    }

    /// The ids that the entities will have, lowest first. Each must be given to one of them.
    pub fn ids(&self) -> &[EntityId] {
        &self.ids
    }

    /// Runs the constructor of the next entity in creation order. The parents must make no cycle.
    #[inline]
    pub fn construct(
        &mut self,
        class: ClassId,
        id: EntityId,
        parent: Option<EntityId>,
        tag: Option<Tag>,
    ) -> &mut dyn SavedFields {
        self.staged.push(Staged { id, class });
        if parent.is_some() || tag.is_some() {
            self.extras.push(Extras { id, parent, tag });
        }
        let column = self.classes[class.index()].as_mut().expect("its class was announced");
        column.entities.construct(Identity { id, class, side: self.side }, &mut column.rows)
    }

    /// Ends [`to_add`](Self::to_add). The hooks run as those of any spawn, once all are there.
    pub fn add(self, scope: &mut impl Scope) {
        edit_and_settle(scope, |world| self.insert(world.core, FamilyHooks::Run));
    }

    /// Ends [`to_replace`](Self::to_replace): clears the world, sets its clock if there is one to set,
    /// calls `prepare`, adds the entities, and runs the `first` calls and then the hooks. The last
    /// `new` of the entities were saved as [new](super::is_new).
    pub fn replace<F>(
        self,
        world: &mut World,
        clock: Option<&SavedClock>,
        new: usize,
        prepare: impl FnOnce(&mut World),
        first: impl IntoIterator<Item = F>,
    ) where
        F: FnOnce(&mut Ctx<'_, dyn AnyEntity>) + Send + 'static,
    {
        world.clear();
        // With a journal, none of the ids that were foretold waits to be freed.
        if world.core.journal.is_none() {
            world.core.free_removed_ids();
        }
        if let Some(clock) = clock {
            world.restore_clock(clock);
        }
        prepare(world);
        let core = &mut world.core;
        for call in first {
            core.tasks.push_back(Task::Call(EntityId::NOBODY, Box::new(call)));
        }
        let oldest = core.entities.slots().next_serial();
        let first_new = self.staged.iter().rev().take(new).next_back().map(|staged| staged.id);
        // The saved fields already hold whatever the family hooks did.
        self.insert(core, FamilyHooks::Skip);
        let end = core.entities.slots().next_serial();
        let first_new = first_new.map_or(end, |id| core.entities.serial(id));
        core.lifecycle.loaded = Loaded { settled: oldest..first_new, new: first_new..end };
        core.settle();
    }

    /// Runs no game code.
    fn insert(mut self, core: &mut Core, family_hooks: FamilyHooks) {
        for &foretold in &self.ids {
            assert_eq!(core.entities.allocate_id(), Some(foretold), "an id was taken meanwhile");
        }
        // A slot that is allocated and still empty resolves to nothing, so these are told apart.
        let mut with_younger_parents = Vec::new();
        let mut extras = self.extras.into_iter().peekable();
        for Staged { id, class } in self.staged {
            let column = self.classes[class.index()].as_mut().expect("it was constructed there");
            column.entities.insert_next(core, class, id);
            core.changes.add_staged_cell(class, &mut column.rows);
            core.lifecycle.join_batch(id);
            let Some(Extras { parent, tag, .. }) = extras.next_if(|extras| extras.id == id) else {
                core.finish_plain_spawn(id, class);
                continue;
            };
            let mut options = SpawnOptions::new();
            match parent {
                Some(parent) if core.place(parent).is_some() => {
                    options = options.parent(EntityRef::<dyn AnyEntity>::from_id(parent));
                }
                Some(parent) => with_younger_parents.push((id, parent)),
                None => {}
            }
            if let Some(tag) = tag {
                options = options.tag(tag);
            }
            core.finish_spawn(id, class, options, family_hooks);
        }
        for (child, parent) in with_younger_parents {
            let child = core.place(child).expect("it was just inserted");
            core.set_parent(child, Some(parent), family_hooks).expect("the caller saw no cycle");
        }
    }
}

impl Core {
    /// What speaks against a spawn, apart from the lack of an id.
    fn check_staged_spawn(
        &self,
        class: ClassId,
        parent: Option<EntityId>,
    ) -> Result<(), SpawnError> {
        let info = self.class_info(class);
        if self.side() == Side::Client && !info.local {
            return Err(SpawnError::NotServer { class: info.name });
        }
        if self.clock.is_replaying() {
            return Err(SpawnError::Replaying { class: info.name });
        }
        self.check_spawn(class, parent)
    }
}

impl fmt::Debug for Staging {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Staging").field("count", &self.ids.len()).finish_non_exhaustive()
    }
}
