//! Many lookups in one class.

use std::fmt;

use crate::storage::{Slot, View};
use crate::{ClassId, Entity, EntityRef};

/// Resolves references to one class about twice as fast as [`Scope::get`](crate::Scope::get), by
/// finding the class once. It comes from [`Scope::lookup`](crate::Scope::lookup).
pub struct Lookup<'a, T> {
    view: View<'a>,
    class: Option<ClassId>,
    slots: &'a [Slot],
    rows: &'a [Option<T>],
}

impl<'a, T: Entity> Lookup<'a, T> {
    pub(crate) fn new(view: View<'a>) -> Self {
        let class = view.core.class_of::<T>();
        let column = class.map(|class| view.core.column::<T>(class));
        let rows = column.filter(|column| column.first == 0).map_or(&[][..], |column| &column.rows);
        Self { view, class, slots: view.core.slots.servers(), rows }
    }

    /// What [`Scope::get`](crate::Scope::get) would give.
    #[inline]
    pub fn get(&self, entity: EntityRef<T>) -> Option<&'a T> {
        let id = entity.id();
        if let Some(slot) = self.slots.get(id.index() as usize)
            && slot.version == id.version()
            && Some(slot.class) == self.class
            && let Some(cell) = self.rows.get(slot.row as usize)
        {
            return cell.as_ref();
        }
        self.view.find_elsewhere(id)
    }
}

impl<T> fmt::Debug for Lookup<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Lookup<{}>", std::any::type_name::<T>())
    }
}
