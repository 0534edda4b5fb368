//! An `#[on_ride]` hook, in a form that can be used without knowing its class.

use std::any::Any;
use std::sync::Arc;

use crate::class::{HookLabel, Lens};
use crate::storage::{self, Place, WorldMut, WorldRef};
use crate::{EntityId, EntityRef, Kind};

/// A field that names a vehicle, and the hook that seats its entity there.
#[derive(Clone)]
pub(crate) struct RideHook(Arc<dyn RideCode>);

impl RideHook {
    /// The hook of the `T` that `lens` leads to.
    pub(crate) fn new<T: 'static, V: Kind + ?Sized>(
        label: HookLabel,
        lens: impl Lens<T>,
        field: fn(&T) -> Option<EntityRef<V>>,
        hook: fn(&mut T, &V),
    ) -> Self {
        Self(Arc::new(Typed { label, lens, field, hook }))
    }

    /// What an entity's field names, alive or not. `None` if it names nothing.
    pub(super) fn vehicle(&self, rider: &dyn Any) -> Option<EntityId> {
        self.0.vehicle(rider)
    }

    /// Runs the hook, unless the vehicle is gone, or one of the two is running a hook of its own.
    pub(super) fn seat(&self, world: WorldMut<'_>, rider: Place) {
        self.0.seat(world, rider);
    }
}

/// The part of a [`RideHook`] that knows the two types.
trait RideCode: Send + Sync {
    fn vehicle(&self, rider: &dyn Any) -> Option<EntityId>;
    fn seat(&self, world: WorldMut<'_>, rider: Place);
}

struct Typed<L, T, V: ?Sized> {
    label: HookLabel,
    lens: L,
    field: fn(&T) -> Option<EntityRef<V>>,
    hook: fn(&mut T, &V),
}

impl<L: Lens<T>, T: 'static, V: Kind + ?Sized> RideCode for Typed<L, T, V> {
    fn vehicle(&self, rider: &dyn Any) -> Option<EntityId> {
        (self.field)(self.lens.get(rider.downcast_ref()?)).map(EntityRef::id)
    }

    fn seat(&self, world: WorldMut<'_>, rider: Place) {
        storage::lend(world, rider, |rider: &mut L::Class, WorldMut { core, neighbors }| {
            let rider = self.lens.get_mut(rider);
            let world = WorldRef { core, neighbors: neighbors.as_deref() };
            if let Some(vehicle) = (self.field)(rider)
                && let Some(place) = world.core.living_place(vehicle.id())
                && let Some(vehicle) = V::kind_get(world, place)
            {
                let _span = self.label.enter();
                (self.hook)(rider, vehicle);
            }
        });
    }
}
