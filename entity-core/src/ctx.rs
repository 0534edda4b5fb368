//! What a hook is given besides its own entity.

use std::any::{Any, TypeId};
use std::fmt;

use crate::events::Handler;
use crate::inspect::Inspection;
use crate::scope::Sealed;
use crate::state::Core;
use crate::storage::{AnyNeighbors, ClassIterMutSource, ClassIterSource, SameType, TypedNeighbors};
use crate::storage::{WorldMut, WorldRef};
use crate::value::{FieldMask, Reader, Records, Row, RowMut, Stash, Writer};
use crate::{ClassId, DestroyReason, Entity, EntityId, EntityRef, Implements, Kind, Subscription};

/// A hook's way to the world and to every other entity. Most of what it does is in
/// [`Scope`](crate::Scope).
#[doc(alias = "EntityManager")]
// rustc quotes the next line to whoever writes a bare `Ctx`, and itself suggests `Ctx<T>`.
pub struct Ctx<'a, T: ?Sized /* in a hook, write `Ctx<Self>` */> {
    core: &'a mut Core,
    taken: TakenCells<'a, T>,
    running: RunningEntity,
}

/// Whose hook is running.
#[derive(Clone, Copy)]
enum RunningEntity {
    Id(EntityId),
    /// A step loop leaves it to the few hooks that ask to look the id up.
    InCell {
        class: ClassId,
        cell: usize,
    },
}

impl RunningEntity {
    // Even on a cold path, a call would make a step loop store each entity's `Ctx` in memory.
    #[inline(always)]
    fn id(self, core: &Core) -> EntityId {
        match self {
            Self::Id(id) => id,
            Self::InCell { class, cell } => core.entities.table(class).id_at(cell),
        }
    }
}

/// The cells that a step loop has taken out of the world.
enum TakenCells<'a, T: ?Sized> {
    /// That loop is running this entity.
    ByThisHook(&'a mut dyn TypedNeighbors<T>),
    /// That loop is running the entity that holds this part or has borrowed this entity, or there
    /// is no loop.
    ByCaller(Option<&'a mut dyn AnyNeighbors>),
}

impl<T: ?Sized> TakenCells<'_, T> {
    #[inline]
    fn untyped_mut(&mut self) -> Option<&mut dyn AnyNeighbors> {
        match self {
            Self::ByThisHook(neighbors) => Some(&mut **neighbors),
            Self::ByCaller(neighbors) => neighbors.as_deref_mut().map(|neighbors| neighbors as _),
        }
    }
}

impl<'a, T: ?Sized> Ctx<'a, T> {
    #[inline]
    pub(crate) fn new(world: WorldMut<'a>, me: EntityId) -> Self {
        Self {
            core: world.core,
            taken: TakenCells::ByCaller(world.neighbors),
            running: RunningEntity::Id(me),
        }
    }

    #[inline]
    pub(crate) fn in_step_loop(
        core: &'a mut Core,
        neighbors: &'a mut dyn TypedNeighbors<T>,
        class: ClassId,
        cell: usize,
    ) -> Self {
        Self {
            core,
            taken: TakenCells::ByThisHook(neighbors),
            running: RunningEntity::InCell { class, cell },
        }
    }

    /// This context for a method of one of the entity's parts or traits.
    #[inline(always)]
    pub(crate) fn seen_as<U: ?Sized>(&mut self) -> Ctx<'_, U> {
        let taken = TakenCells::ByCaller(self.taken.untyped_mut());
        Ctx { core: self.core, taken, running: self.running }
    }

    /// The entity whose hook this is. In a part's hook, it is the entity that holds the part.
    #[inline]
    pub fn me(&self) -> EntityRef<T> {
        EntityRef::from_id(self.running.id(self.core))
    }

    /// In seconds, the fixed length of this hook's runner's step, or in a frame hook the frame's.
    #[doc(alias = "DeltaTime")]
    #[inline]
    pub fn ts(&self) -> f32 {
        self.core.clock.ts()
    }

    /// [`ts`](Self::ts) in full precision, for a simulation in `f64`.
    #[inline]
    pub fn ts_f64(&self) -> f64 {
        self.core.clock.ts_f64()
    }

    /// How many steps this hook's runner took before this one.
    pub fn step_count(&self) -> u64 {
        self.core.clock.step_count()
    }

    /// Whether a client is running this tick again, after the server corrected its prediction.
    /// Play sounds and other effects only when it is not.
    ///
    /// In a predicted timer's hook, it tells whether the hook has run for this deadline before, even
    /// if the correction moved the deadline.
    #[doc(alias = "InRollBackState")]
    pub fn is_replaying(&self) -> bool {
        self.core.clock.is_replaying()
    }

    /// Why this entity is being destroyed, or `None` while it is alive.
    pub fn destroy_reason(&self) -> Option<DestroyReason> {
        self.core.entities.slots().get(self.me().id())?.destroy_reason()
    }

    /// Whether this entity came from a save. If so, what its hooks once spawned has come with it,
    /// as far as that is saved too, and its saved fields need no setting up.
    ///
    /// An entity that was saved before its `on_late_constructed` counts as new from that hook on.
    pub fn was_loaded(&self) -> bool {
        self.core.was_loaded(self.me().id())
    }

    /// Makes this step the frame's last. [`World::advance`](crate::World::advance) drops the rest
    /// of its time.
    pub fn end_frame(&mut self) {
        self.core.clock.set_frame_end_requested(true);
    }

    /// In an event handler, the entity that emitted the event. `None` for a broadcast.
    pub fn event_source(&self) -> Option<EntityRef> {
        self.core.events.current_source().map(EntityRef::from_id)
    }
}

impl<T: Kind + ?Sized> Ctx<'_, T> {
    /// Runs `handler` on this entity for each `E` that `source` emits, until either is destroyed.
    pub fn subscribe<E: Any>(
        &mut self,
        source: EntityRef<impl ?Sized>,
        handler: impl FnMut(&mut T, &mut Ctx<'_, T>, &E) + Send + 'static,
    ) -> Subscription {
        self.core.subscribe::<E>(self.me().id(), Some(source.id()), Handler::closure(handler))
    }

    /// Runs `handler` on this entity for each `E`, whoever emits or broadcasts it.
    pub fn subscribe_all<E: Any>(
        &mut self,
        handler: impl FnMut(&mut T, &mut Ctx<'_, T>, &E) + Send + 'static,
    ) -> Subscription {
        self.core.subscribe::<E>(self.me().id(), None, Handler::closure(handler))
    }

    /// [`subscribe`](Self::subscribe) for a closure that captures values, in a world that is to be
    /// [forked](crate::World::fork). Each fork gets a clone of it.
    pub fn subscribe_forkable<E: Any>(
        &mut self,
        source: EntityRef<impl ?Sized>,
        handler: impl FnMut(&mut T, &mut Ctx<'_, T>, &E) + Clone + Send + 'static,
    ) -> Subscription {
        self.core.subscribe::<E>(self.me().id(), Some(source.id()), Handler::cloneable(handler))
    }

    /// [`subscribe_all`](Self::subscribe_all), in the same way.
    pub fn subscribe_all_forkable<E: Any>(
        &mut self,
        handler: impl FnMut(&mut T, &mut Ctx<'_, T>, &E) + Clone + Send + 'static,
    ) -> Subscription {
        self.core.subscribe::<E>(self.me().id(), None, Handler::cloneable(handler))
    }
}

impl<T: Entity> Ctx<'_, T> {
    /// This context for a method of a trait that the class implements, or of a part that it holds.
    pub fn upcast<D: ?Sized>(&mut self) -> Ctx<'_, D>
    where
        T: Implements<D>,
    {
        let () = T::IS_HELD;
        self.seen_as()
    }

    /// [`Scope::inspect`](crate::Scope::inspect) for the running entity, given as `me`. In a part's
    /// hook, the fields outside that part stay out of reach.
    pub fn inspect_self(&self, me: &T) -> Inspection {
        Inspection::new(self.__world(), self.me().id(), Some(me))
            .expect("an entity can be read while it runs")
    }

    /// [`Scope::interpolated`](crate::Scope::interpolated) for the running entity, given as `me`.
    pub fn interpolated_self<R>(&mut self, me: &mut T, draw: impl FnOnce(&T, &mut Self) -> R) -> R {
        self.core.interpolation.start(&self.core.registry);
        let Some(place) = self.core.place(self.me().id()) else { return draw(me, self) };
        let class = self.core.registry.class(place.class);
        let Some(member) = class.member(TypeId::of::<T>()) else { return draw(me, self) };
        let own = &class.info().fields[member.fields.clone()];
        let Some(first) = own.first() else { return draw(me, self) };
        // A part's fields begin somewhere within the row of its class.
        let (words, lists) = (first.words.start.., first.lists.start..);
        let fields: FieldMask = own.iter().map(|field| field.interpolated).collect();
        let mut shown = Records::new(class.shape(), 1);
        let row = shown.row_mut(0);
        let row =
            RowMut { words: &mut row.words[words.clone()], lists: &mut row.lists[lists.clone()] };
        T::write_fields(me, &mut Writer::storing(row).select(fields.selection()));

        // The real values go back afterwards, even on a panic.
        let mut guard = scopeguard::guard((me, Stash::default()), |(me, mut stash)| {
            T::read_fields(me, &mut Reader::swapping_back(&fields, &mut stash));
        });
        let (me, stash) = &mut *guard;
        if self.core.blend(place, shown.row_mut(0), &mut Vec::new()) {
            let row = Row { words: &shown.row(0).words[words], lists: &shown.row(0).lists[lists] };
            let of_predicted = if self.core.predicts_timers_of(place) { own } else { &[] };
            let reader = Reader::swapping_out(row, &fields, stash);
            T::read_fields(me, &mut reader.of_predicted(of_predicted));
        }
        draw(me, self)
    }
}

impl<T: ?Sized + 'static> Sealed for Ctx<'_, T> {
    const __OUTSIDE_HOOKS: bool = false;

    #[inline(always)]
    fn __running(&self) -> Option<EntityId> {
        Some(self.running.id(self.core))
    }

    #[inline]
    fn __world(&self) -> WorldRef<'_> {
        let neighbors: Option<&dyn AnyNeighbors> = match &self.taken {
            TakenCells::ByThisHook(neighbors) => Some(&**neighbors),
            TakenCells::ByCaller(neighbors) => neighbors.as_deref().map(|neighbors| neighbors as _),
        };
        WorldRef { core: self.core, neighbors }
    }

    #[inline]
    fn __world_mut(&mut self) -> WorldMut<'_> {
        WorldMut { core: self.core, neighbors: self.taken.untyped_mut() }
    }

    fn __iter_source<U: Entity>(&self) -> ClassIterSource<'_, U> {
        match (&self.taken, SameType::<T, U>::prove()) {
            (TakenCells::ByThisHook(neighbors), Some(same)) => {
                ClassIterSource::with_halves(self.core, same.halves(&**neighbors))
            }
            _ => ClassIterSource::new(self.__world()),
        }
    }

    fn __iter_mut_source<U: Entity>(&mut self) -> ClassIterMutSource<'_, U> {
        match (&mut self.taken, SameType::<T, U>::prove()) {
            (TakenCells::ByThisHook(neighbors), Some(same)) => {
                ClassIterMutSource::with_halves(self.core, same.halves_mut(&mut **neighbors))
            }
            (taken, _) => ClassIterMutSource::new(WorldMut {
                core: self.core,
                neighbors: taken.untyped_mut(),
            }),
        }
    }
}

impl<T: ?Sized> fmt::Debug for Ctx<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ctx").field("me", &self.me().id()).finish_non_exhaustive()
    }
}
