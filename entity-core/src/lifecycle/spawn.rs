//! Creating entities.

use std::fmt;

use scopeguard::ScopeGuard;

use super::FamilyHooks;
use super::tasks::Callback;
use crate::class::{is_part, short_name};
use crate::journal::EntryKind;
use crate::state::Core;
use crate::storage::{Place, WorldMut};
use crate::{ClassId, Ctx, Entity, EntityId, EntityRef, Identity, SpawnError, Tag};

/// What [`Scope::spawn_with`](crate::Scope::spawn_with) sets before `on_constructed`.
#[derive(Default)]
#[must_use]
pub struct SpawnOptions {
    parent: Option<EntityId>,
    tag: Option<Tag>,
    /// Extensions' code that runs before `on_constructed`.
    preparations: Vec<Callback>,
}

impl SpawnOptions {
    /// No parent and no tag.
    pub fn new() -> Self {
        Self::default()
    }

    /// Spawns it as a child of `parent`.
    pub fn parent<P: ?Sized>(mut self, parent: EntityRef<P>) -> Self {
        self.parent = Some(parent.id());
        self
    }

    /// Spawns it with a tag.
    pub fn tag(mut self, tag: impl Into<Tag>) -> Self {
        self.tag = Some(tag.into());
        self
    }

    pub(crate) fn with_preparation(mut self, prepare: Callback) -> Self {
        self.preparations.push(prepare);
        self
    }
}

impl fmt::Debug for SpawnOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut options = f.debug_struct("SpawnOptions");
        options.field("parent", &self.parent).field("tag", &self.tag).finish_non_exhaustive()
    }
}

impl Core {
    #[inline]
    pub(crate) fn class_to_spawn<T: Entity>(&self) -> Result<ClassId, SpawnError> {
        if is_part::<T>() {
            return Err(SpawnError::Part { part: short_name::<T>() });
        }
        let class = self.registry.id_of::<T>();
        class.ok_or_else(|| SpawnError::Unregistered { class: short_name::<T>() })
    }

    /// Creates an entity of `class`, which is `T`, and queues its hooks.
    #[inline]
    pub(crate) fn spawn<T: Entity>(
        &mut self,
        class: ClassId,
        options: Option<SpawnOptions>,
        init: impl FnOnce(&mut T),
    ) -> Result<EntityId, SpawnError> {
        let parent = options.as_ref().and_then(|options| options.parent);
        let id = self.allocate_for_spawn(class, parent)?;
        self.create(class, id, init);
        match options {
            None => self.finish_plain_spawn(id, class),
            Some(options) => self.finish_spawn(id, class, options, FamilyHooks::Run),
        }
        Ok(id)
    }

    /// What speaks against a spawn on either side, apart from the lack of an id.
    #[inline(always)]
    pub(crate) fn check_spawn(
        &self,
        class: ClassId,
        parent: Option<EntityId>,
    ) -> Result<(), SpawnError> {
        let info = self.registry.class(class).info();
        if self.lifecycle.clearing.reason().is_some() {
            return Err(SpawnError::Clearing { class: info.name });
        }
        if info.singleton && self.entities.table(class).living_count() > 0 {
            return Err(SpawnError::SecondSingleton { class: info.name });
        }
        if parent.is_some_and(|parent| self.living_place(parent).is_none()) {
            return Err(SpawnError::DeadParent { class: info.name });
        }
        Ok(())
    }

    /// An id for a new entity, unless something speaks against the spawn.
    #[inline(always)]
    fn allocate_for_spawn(
        &mut self,
        class: ClassId,
        parent: Option<EntityId>,
    ) -> Result<EntityId, SpawnError> {
        self.check_spawn(class, parent)?;
        match self.entities.allocate_id() {
            Some(id) => Ok(id),
            None => Err(SpawnError::WorldFull {
                class: self.class_info(class).name,
                limit: self.entities.slots().limit(),
            }),
        }
    }

    /// Runs the constructor and `init`, and stores the entity at `id`. If either panics, the id and
    /// the cell are given back.
    #[inline]
    pub(crate) fn create<T: Entity>(
        &mut self,
        class: ClassId,
        id: EntityId,
        init: impl FnOnce(&mut T),
    ) {
        let mut core = scopeguard::guard(self, move |core| {
            core.entities.cancel_insert::<T>(class, id);
        });
        let entity = T::construct(Identity { id, class, side: core.side() });
        core.changes.note_constructed(class, &entity);
        init(core.entities.begin_insert(class, entity));

        let core = ScopeGuard::into_inner(core);
        core.entities.finish_insert(class, id);
        core.changes.add_cell(class);
        core.lifecycle.join_batch(id);
    }

    /// [`finish_spawn`](Self::finish_spawn) with no options.
    #[inline(always)]
    pub(crate) fn finish_plain_spawn(&mut self, id: EntityId, class: ClassId) {
        self.record(id, || EntryKind::Spawned { class, parent: None, tag: None });
        self.queue_on_constructed(id, class);
    }

    /// Records the spawn of an entity that was just created, queues `on_constructed`, and applies
    /// the options before that runs.
    pub(crate) fn finish_spawn(
        &mut self,
        id: EntityId,
        class: ClassId,
        options: SpawnOptions,
        family_hooks: FamilyHooks,
    ) {
        let SpawnOptions { parent, tag, preparations } = options;
        let parent = parent.and_then(|parent| self.living_place(parent)).map(|place| place.id);
        self.record(id, || EntryKind::Spawned { class, parent, tag: tag.clone() });
        self.queue_on_constructed(id, class);
        self.store_tag(id, tag);
        self.link(Place { id, class, cell: self.entities[id].cell() }, parent, family_hooks);
        for prepare in preparations {
            prepare(&mut Ctx::new(WorldMut::new(self), id));
        }
    }
}
