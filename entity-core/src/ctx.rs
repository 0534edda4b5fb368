//! What a hook is given besides its own entity.

use std::any::Any;
use std::fmt;

use crate::scope::{Own, OwnMut, Sealed};
use crate::state::Core;
use crate::storage::{Access, Halves, Split, View};
use crate::value::{Reader, Records, Stash, Writer};
use crate::{ClassId, DestroyReason, Entity, EntityId, EntityRef, Implements, Kind, Subscription};

/// A hook's way to the world and to every other entity. Most of what it does is in
/// [`Scope`](crate::Scope).
#[doc(alias = "EntityManager")]
pub struct Ctx<'a, T: ?Sized> {
    core: &'a mut Core,
    taken: Taken<'a, T>,
    me: Me,
}

/// Whose hook is running.
#[derive(Clone, Copy)]
enum Me {
    Id(EntityId),
    /// A step loop leaves it to the few hooks that ask to look the id up.
    Row(ClassId, usize),
}

/// The rows that a step loop has taken out of the world.
enum Taken<'a, T: ?Sized> {
    /// They are this entity's neighbours.
    Own(&'a mut dyn Halves<T>),
    /// There are none, or they belong to a loop further up the stack.
    Other(Option<&'a mut dyn Split>),
}

impl<'a, T: ?Sized> Ctx<'a, T> {
    #[inline]
    pub(crate) fn new(access: Access<'a>, me: EntityId) -> Self {
        Self { core: access.core, taken: Taken::Other(access.split), me: Me::Id(me) }
    }

    #[inline]
    pub(crate) fn in_loop(
        core: &'a mut Core,
        rows: &'a mut dyn Halves<T>,
        class: ClassId,
        row: usize,
    ) -> Self {
        Self { core, taken: Taken::Own(rows), me: Me::Row(class, row) }
    }

    /// The entity whose hook this is.
    #[inline]
    pub fn me(&self) -> EntityRef<T> {
        EntityRef::from_id(match self.me {
            Me::Id(id) => id,
            Me::Row(class, row) => self.core.class(class).ids[row].id(),
        })
    }

    /// In seconds, the fixed length of this hook's runner's step, or in a frame hook the frame's.
    #[doc(alias = "DeltaTime")]
    #[inline]
    pub fn ts(&self) -> f32 {
        self.core.clock.ts
    }

    /// [`ts`](Self::ts) in full precision, for a simulation in `f64`.
    #[inline]
    pub fn ts_f64(&self) -> f64 {
        self.core.clock.length
    }

    /// How many steps this hook's runner took before this one.
    pub fn step_count(&self) -> u64 {
        self.core.clock.step
    }

    /// Whether a client is running this tick again, after the server corrected its prediction.
    /// Play sounds and other effects only when it is not.
    #[doc(alias = "InRollBackState")]
    pub fn is_replaying(&self) -> bool {
        self.core.clock.repeating
    }

    /// Why this entity is being destroyed, or `None` while it is alive.
    pub fn destroy_reason(&self) -> Option<DestroyReason> {
        self.core.slots.get(self.me().id())?.doom
    }

    /// Makes this step the frame's last. [`World::advance`](crate::World::advance) drops the rest
    /// of its time.
    pub fn end_frame(&mut self) {
        self.core.clock.end_frame = true;
    }

    /// In an event handler, the entity that emitted the event. `None` for a broadcast.
    pub fn event_source(&self) -> Option<EntityRef> {
        self.core.events.source.map(EntityRef::from_id)
    }
}

impl<T: Kind + ?Sized> Ctx<'_, T> {
    /// Runs `handler` on this entity for each `E` that `source` emits, until either is destroyed.
    pub fn subscribe<E: Any>(
        &mut self,
        source: EntityRef<impl ?Sized>,
        handler: impl FnMut(&mut T, &mut Ctx<'_, T>, &E) + Send + 'static,
    ) -> Subscription {
        self.core.subscribe(self.me().id(), Some(source.id()), handler)
    }

    /// Runs `handler` on this entity for each `E`, whoever emits or broadcasts it.
    pub fn subscribe_all<E: Any>(
        &mut self,
        handler: impl FnMut(&mut T, &mut Ctx<'_, T>, &E) + Send + 'static,
    ) -> Subscription {
        self.core.subscribe(self.me().id(), None, handler)
    }
}

impl<T: Entity> Ctx<'_, T> {
    /// This context for a method of a trait that the class implements.
    pub fn upcast<D: ?Sized>(&mut self) -> Ctx<'_, D>
    where
        T: Implements<D>,
    {
        let me = self.me().id();
        Ctx::new(self.__access(), me)
    }

    /// [`Scope::interpolated`](crate::Scope::interpolated) for the running entity, given as `me`.
    pub fn interpolated_self<R>(&mut self, me: &mut T, draw: impl FnOnce(&T, &mut Self) -> R) -> R {
        struct Restore<'a, T: Entity>(&'a mut T, Vec<bool>, Stash);

        impl<T: Entity> Drop for Restore<'_, T> {
            fn drop(&mut self) {
                T::read_fields(self.0, &mut Reader::swapping_back(&self.1, &mut self.2));
            }
        }

        self.core.start_smoothing();
        let Some(place) = self.core.slots.place(self.me().id()) else { return draw(me, self) };
        let info = &self.core.class(place.class).info;
        let fields: Vec<bool> = info.fields.iter().map(|field| field.interpolated).collect();
        let mut shown = Records::new(info.schema.root().shape(), 1);
        T::write_fields(me, &mut Writer::storing(shown.row_mut(0)).only(&fields));
        let mut restore = Restore(me, fields, Stash::default());
        let Restore(me, fields, stash) = &mut restore;
        if self.core.blend(place, shown.row_mut(0), &mut Vec::new()) {
            T::read_fields(me, &mut Reader::swapping_out(shown.row(0), fields, stash));
        }
        draw(me, self)
    }
}

/// A function that turns `&dyn Halves<T>` into `&dyn Halves<U>` exists exactly if `T` is `U`. Asking
/// `Any` about the function gets round its not being able to look at borrowed data.
type Shared<T, U> = for<'a, 'b> fn(&'a (dyn Halves<T> + 'b)) -> &'a (dyn Halves<U> + 'b);
type Unique<T, U> = for<'a, 'b> fn(&'a mut (dyn Halves<T> + 'b)) -> &'a mut (dyn Halves<U> + 'b);

impl<T: ?Sized + 'static> Sealed for Ctx<'_, T> {
    const __OUTSIDE_HOOKS: bool = false;

    #[inline]
    fn __view(&self) -> View<'_> {
        let split: Option<&dyn Split> = match &self.taken {
            Taken::Own(rows) => Some(&**rows),
            Taken::Other(split) => split.as_deref().map(|split| split as _),
        };
        View { core: self.core, split }
    }

    #[inline]
    fn __access(&mut self) -> Access<'_> {
        let split: Option<&mut dyn Split> = match &mut self.taken {
            Taken::Own(rows) => Some(&mut **rows),
            Taken::Other(split) => split.as_deref_mut().map(|split| split as _),
        };
        Access { core: self.core, split }
    }

    fn __own<U: Entity>(&self) -> Own<'_, U> {
        let identity: Shared<T, T> = |rows| rows;
        match (&self.taken, (&identity as &dyn Any).downcast_ref::<Shared<T, U>>()) {
            (Taken::Own(rows), Some(same)) => Own::Halves(self.core, same(&**rows).halves()),
            _ => Own::Other(self.__view()),
        }
    }

    fn __own_mut<U: Entity>(&mut self) -> OwnMut<'_, U> {
        let identity: Unique<T, T> = |rows| rows;
        let split: Option<&mut dyn Split> = match &mut self.taken {
            Taken::Own(rows) => match (&identity as &dyn Any).downcast_ref::<Unique<T, U>>() {
                Some(same) => return OwnMut::Halves(self.core, same(&mut **rows).halves_mut()),
                None => Some(&mut **rows),
            },
            Taken::Other(split) => split.as_deref_mut().map(|split| split as _),
        };
        OwnMut::Other(Access { core: self.core, split })
    }
}

impl<T: ?Sized> fmt::Debug for Ctx<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ctx").field("me", &self.me().id()).finish_non_exhaustive()
    }
}
