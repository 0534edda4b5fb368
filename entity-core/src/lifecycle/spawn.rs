//! Creating entities.

use std::fmt;
use std::marker::PhantomData;

use super::tasks::Callback;
use super::{EntryKind, Task};
use crate::class::LifeHook;
use crate::id::Listing;
use crate::state::{Core, short_name};
use crate::storage::{Access, Place, Slot};

use crate::{ClassId, CreationState, Ctx, Entity, EntityId, EntityRef, Identity};
use crate::{Side, SpawnError, Tag};

/// What [`Scope::spawn_with`](crate::Scope::spawn_with) sets before `on_constructed`.
#[derive(Default)]
#[must_use]
pub struct SpawnOptions {
    pub(crate) parent: Option<EntityId>,
    pub(crate) tag: Option<Tag>,
    pub(crate) preparations: Vec<Callback>,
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
}

impl fmt::Debug for SpawnOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut options = f.debug_struct("SpawnOptions");
        options.field("parent", &self.parent).field("tag", &self.tag).finish_non_exhaustive()
    }
}

impl Core {
    /// Creates an entity and queues its hooks. Only a `predicted` spawn of a synced class may
    /// happen on a client.
    #[inline]
    pub(crate) fn spawn<T: Entity>(
        &mut self,
        options: Option<SpawnOptions>,
        predicted: bool,
        init: impl FnOnce(&mut T),
    ) -> Result<EntityId, SpawnError> {
        let class = self.class_of::<T>();
        let class = class.ok_or_else(|| SpawnError::Unregistered { class: short_name::<T>() })?;
        let parent = options.as_ref().and_then(|options| options.parent);
        let id = self.admit_spawn(class, parent, predicted)?;
        self.create(class, id, init);
        match options {
            None => self.announce(id, class, None, None),
            Some(options) => self.announce_with(id, class, options, true),
        }
        Ok(id)
    }

    #[inline(always)]
    fn admit_spawn(
        &mut self,
        class: ClassId,
        parent: Option<EntityId>,
        predicted: bool,
    ) -> Result<EntityId, SpawnError> {
        let (info, alive) = (&self.class(class).info, self.class(class).alive);
        let class = info.name;
        if self.side == Side::Client && !predicted && !info.local {
            let error = SpawnError::NotServer { class };
            self.warn_once("spawn", class, &error);
            Err(error)
        } else if self.clock.repeating && !predicted {
            Err(SpawnError::Replaying { class })
        } else if self.tasks.clearing.is_some() {
            Err(SpawnError::Clearing { class })
        } else if info.singleton && alive > 0 {
            Err(SpawnError::SecondSingleton { class })
        } else if parent.is_some_and(|parent| self.slots.alive(parent).is_none()) {
            Err(SpawnError::DeadParent { class })
        } else {
            self.slots.allocate().ok_or(SpawnError::WorldFull { class, limit: self.slots.limit })
        }
    }

    /// Runs the constructor and `init`, and stores the entity at `id`.
    #[inline]
    pub(crate) fn create<T: Entity>(
        &mut self,
        class: ClassId,
        id: EntityId,
        init: impl FnOnce(&mut T),
    ) {
        /// Gives the id and the row back if the constructor or `init` panics.
        struct Reserved<'a, T: Entity>(&'a mut Core, ClassId, EntityId, PhantomData<T>);

        impl<T: Entity> Drop for Reserved<'_, T> {
            fn drop(&mut self) {
                let Self(core, class, id, _) = self;
                core.slots[*id].version = id.version();
                core.slots.release(*id);
                let listed = core.class(*class).ids.len();
                let column = core.column_mut::<T>(*class);
                column.rows.truncate(listed - column.first);
            }
        }

        let reserved = Reserved::<T>(self, class, id, PhantomData);
        let entity = T::construct(Identity { id, class, side: reserved.0.side });
        if let Some(watch) = &mut reserved.0.class_mut(class).watch {
            watch.note_defaults(&entity);
        }
        if let Some(entity) = reserved.0.column_mut(class).rows.push_mut(Some(entity)) {
            init(entity);
        }
        std::mem::forget(reserved);
        self.enter(class, id);
    }

    #[inline(always)]
    fn enter(&mut self, class_id: ClassId, id: EntityId) {
        let class = &mut self.classes[class_id.index()];
        let row = class.ids.len();
        class.ids.push(Listing::new(id));
        class.alive += 1;
        class.tracking.touch(row);
        if let Some(watch) = &mut class.watch {
            watch.push();
        }
        self.slots[id] = Slot {
            version: id.version(),
            row: row as u32,
            class: class_id,
            state: CreationState::New,
            flags: 0,
            doom: None,
        };
        let detail = self.slots.detail_mut(id);
        (detail.serial, detail.link) = (self.tasks.next_number(), None);
        self.tasks.late.push_back(id);
    }

    /// Records the spawn and queues `on_constructed`.
    #[inline(always)]
    fn announce(
        &mut self,
        id: EntityId,
        class: ClassId,
        parent: Option<EntityId>,
        tag: Option<Tag>,
    ) {
        self.record(id, || EntryKind::Spawned { class, parent, tag });
        if self.tasks.is_idle() && self.class(class).hooks.get(LifeHook::Constructed).is_none() {
            self.slots[id].state = CreationState::Constructed;
            self.record_construction(id);
        } else {
            self.tasks.queue.push_back(Task::Construct(id));
        }
    }

    pub(crate) fn announce_with(
        &mut self,
        id: EntityId,
        class: ClassId,
        options: SpawnOptions,
        family_hooks: bool,
    ) {
        let SpawnOptions { parent, tag, preparations } = options;
        let parent = parent.and_then(|parent| self.slots.alive(parent)).map(|place| place.id);
        self.announce(id, class, parent, tag.clone());
        self.store_tag(id, tag);
        self.link(Place { id, class, row: self.slots[id].row }, parent, family_hooks);
        for prepare in preparations {
            prepare(&mut Ctx::new(Access::whole(self), id));
        }
    }
}
