//! Many lookups in one class.

use std::fmt;

use crate::class::is_part;
use crate::storage::{Slot, WorldRef};
use crate::{ClassId, Entity, EntityRef, Kind};

/// Resolves references to one class about twice as fast as [`Scope::get`](crate::Scope::get), by
/// finding the class once. It comes from [`Scope::lookup`](crate::Scope::lookup).
pub struct Lookup<'a, T> {
    world: WorldRef<'a>,
    class: Option<ClassId>,
    slots: &'a [Slot],
    /// Empty while a step loop has taken them, which sends every lookup the slow way.
    cells: &'a [Option<T>],
}

impl<'a, T: Entity> Lookup<'a, T> {
    pub(crate) fn new(world: WorldRef<'a>) -> Self {
        let class = world.core.registry.id_of::<T>();
        let column = class.and_then(|class| world.core.entities.table(class).column::<T>());
        let cells = column.and_then(|column| column.all_cells()).unwrap_or_default();
        Self { world, class, slots: world.core.entities.slots().of_server_ids(), cells }
    }

    /// What [`Scope::get`](crate::Scope::get) would give.
    #[inline]
    pub fn get(&self, entity: EntityRef<T>) -> Option<&'a T> {
        let id = entity.id();
        if is_part::<T>() {
            return T::kind_find(self.world, id);
        }
        if let Some(slot) = self.slots.get(id.index() as usize)
            && slot.version() == id.version()
            && Some(slot.class()) == self.class
            && let Some(cell) = self.cells.get(slot.cell() as usize)
        {
            return cell.as_ref();
        }
        self.world.find_slowly(id)
    }
}

impl<T> fmt::Debug for Lookup<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Lookup<{}>", std::any::type_name::<T>())
    }
}
