//! Reaches an entity wherever its cell is at the moment: in its column, or with a step loop.

use std::any::Any;

use super::column::AnyCell;
use super::neighbors::AnyNeighbors;
use super::slots::Place;
use crate::state::Core;
use crate::{Ctx, Entity, EntityId};

/// The whole world for reading: its state, and the cells that a step loop has taken out of that.
#[derive(Clone, Copy)]
#[expect(missing_debug_implementations, reason = "it cannot be named outside this crate")]
pub struct WorldRef<'a> {
    pub(crate) core: &'a Core,
    pub(crate) neighbors: Option<&'a dyn AnyNeighbors>,
}

/// [`WorldRef`], for writing.
#[expect(missing_debug_implementations, reason = "it cannot be named outside this crate")]
pub struct WorldMut<'a> {
    pub(crate) core: &'a mut Core,
    pub(crate) neighbors: Option<&'a mut dyn AnyNeighbors>,
}

impl<'a> WorldRef<'a> {
    /// The world, without any cells that a step loop has taken.
    #[inline]
    pub(crate) fn new(core: &'a Core) -> Self {
        Self { core, neighbors: None }
    }

    /// `None` for the entity that a step loop is running.
    #[inline]
    pub(crate) fn cell(self, place: Place) -> Option<&'a dyn AnyCell> {
        let in_column = self.core.entities.table(place.class).cell(place.cell);
        in_column.or_else(|| self.neighbors?.cell(place.cell))
    }

    /// [`entity`](Self::entity) by id. All but the usual case is out of line, since the fewer
    /// instructions a lookup takes, the more of them wait for memory at once.
    #[inline]
    pub(crate) fn find<T: Entity>(self, id: EntityId) -> Option<&'a T> {
        let entities = &self.core.entities;
        if let Some(slot) = entities.slots().of_server_ids().get(id.index() as usize)
            && slot.version() == id.version()
            && let Some(table) = entities.tables().get(slot.class().index())
            && let Some(column) = table.column::<T>()
            && let Some(cell) = column.get(slot.cell())
        {
            return cell.as_ref();
        }
        self.find_slowly(id)
    }

    /// [`find`](Self::find), for every case.
    #[cold]
    #[inline(never)]
    pub(crate) fn find_slowly<T: Entity>(self, id: EntityId) -> Option<&'a T> {
        self.entity(self.core.place(id)?)
    }

    /// `None` if the entity is running or lent, or is not a `T`.
    #[inline]
    pub(crate) fn entity<T: Entity>(self, place: Place) -> Option<&'a T> {
        let column = self.core.entities.table(place.class).column::<T>()?;
        if let Some(cell) = column.get(place.cell) {
            return cell.as_ref();
        }
        let cell: &dyn Any = self.neighbors?.cell(place.cell)?;
        cell.downcast_ref::<Option<T>>()?.as_ref()
    }
}

impl<'a> WorldMut<'a> {
    /// The world, without any cells that a step loop has taken.
    #[inline]
    pub(crate) fn new(core: &'a mut Core) -> Self {
        Self { core, neighbors: None }
    }

    #[inline]
    pub(crate) fn reborrow(&mut self) -> WorldMut<'_> {
        let neighbors = self.neighbors.as_deref_mut().map(|neighbors| neighbors as _);
        WorldMut { core: self.core, neighbors }
    }

    /// `None` for the entity that a step loop is running. It does not make the entity dirty.
    #[inline]
    pub(crate) fn cell(self, place: Place) -> Option<&'a mut dyn AnyCell> {
        let in_column = self.core.entities.table_mut(place.class).cell_mut(place.cell);
        in_column.or_else(|| self.neighbors?.cell_mut(place.cell))
    }

    /// Makes the entity dirty. `None` if a step loop is running it, or it is not a `T`.
    #[inline]
    pub(crate) fn typed_cell<T: Entity>(self, place: Place) -> Option<&'a mut Option<T>> {
        let column = self.core.entities.table_mut(place.class).column_to_write::<T>(place.cell)?;
        match column.get_mut(place.cell) {
            Some(cell) => Some(cell),
            None => (self.neighbors?.cell_mut(place.cell)? as &mut dyn Any).downcast_mut(),
        }
    }
}

/// Moves an entity out of its cell for `borrower`, and back afterwards, even on a panic.
#[inline]
pub(crate) fn lend<T: Entity, R>(
    mut world: WorldMut<'_>,
    place: Place,
    borrower: impl FnOnce(&mut T, WorldMut<'_>) -> R,
) -> Option<R> {
    let entity = world.reborrow().typed_cell::<T>(place)?.take()?;
    let mut loan = scopeguard::guard((entity, world), move |(entity, world)| {
        if let Some(cell) = world.typed_cell(place) {
            *cell = Some(entity);
        }
    });
    let (entity, world) = &mut *loan;
    Some(borrower(entity, world.reborrow()))
}

/// Lends an entity together with a `Ctx` of its own.
#[inline]
pub(crate) fn lend_with_ctx<T: Entity, R>(
    world: WorldMut<'_>,
    place: Place,
    method: impl FnOnce(&mut T, &mut Ctx<'_, T>) -> R,
) -> Option<R> {
    lend(world, place, |entity, world| method(entity, &mut Ctx::new(world, place.id)))
}
