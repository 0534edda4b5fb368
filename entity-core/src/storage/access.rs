//! Hands a hook its own entity and every other one at once, in safe Rust.

use std::any::Any;
use std::ops::Range;

use super::column::Around;
use super::{Cell, Column, Place, Split};
use crate::state::Core;
use crate::{ClassId, Ctx, Entity, EntityId};

/// The whole world for reading, with the rows that a step loop has taken out of it.
#[derive(Clone, Copy)]
#[expect(missing_debug_implementations, reason = "it cannot be named outside this crate")]
pub struct View<'a> {
    pub(crate) core: &'a Core,
    pub(crate) split: Option<&'a dyn Split>,
}

/// The whole world for writing, with the rows that a step loop has taken out of it.
#[expect(missing_debug_implementations, reason = "it cannot be named outside this crate")]
pub struct Access<'a> {
    pub(crate) core: &'a mut Core,
    pub(crate) split: Option<&'a mut dyn Split>,
}

impl<'a> View<'a> {
    #[inline]
    pub(crate) fn cell(self, place: Place) -> Option<&'a dyn Cell> {
        self.core.class(place.class).column.cell(place.row).or_else(|| self.split?.cell(place.row))
    }

    /// [`entity`](Self::entity) by id. All but the usual case is out of line, since the fewer
    /// instructions a lookup takes, the more of them wait for memory at once.
    #[inline]
    pub(crate) fn find<T: Entity>(self, id: EntityId) -> Option<&'a T> {
        if let Some(slot) = self.core.slots.servers().get(id.index() as usize)
            && slot.version == id.version()
            && let Some(class) = self.core.classes.get(slot.class.index())
            && let Some(column) = (&*class.column as &dyn Any).downcast_ref::<Column<T>>()
            && let Some(cell) = column.get(slot.row)
        {
            return cell.as_ref();
        }
        self.find_elsewhere(id)
    }

    #[cold]
    #[inline(never)]
    pub(crate) fn find_elsewhere<T: Entity>(self, id: EntityId) -> Option<&'a T> {
        self.entity(self.core.slots.place(id)?)
    }

    /// `None` also if the entity is not a `T`.
    #[inline]
    pub(crate) fn entity<T: Entity>(self, place: Place) -> Option<&'a T> {
        let column: &dyn Any = &*self.core.class(place.class).column;
        match column.downcast_ref::<Column<T>>()?.get(place.row) {
            Some(cell) => cell.as_ref(),
            None => {
                (self.split?.cell(place.row)? as &dyn Any).downcast_ref::<Option<T>>()?.as_ref()
            }
        }
    }
}

impl<'a> Access<'a> {
    #[inline]
    pub(crate) fn whole(core: &'a mut Core) -> Self {
        Self { core, split: None }
    }

    #[inline]
    pub(crate) fn reborrow(&mut self) -> Access<'_> {
        Access { core: self.core, split: self.split.as_deref_mut().map(|split| split as _) }
    }

    /// The caller says whether this counts as a change.
    #[inline]
    pub(crate) fn cell(self, place: Place) -> Option<&'a mut dyn Cell> {
        let in_column = self.core.class_mut(place.class).column.cell_mut(place.row);
        in_column.or_else(|| self.split?.cell_mut(place.row))
    }

    /// Counts as a change. `None` also if the entity is not a `T`.
    #[inline]
    pub(crate) fn typed_cell<T: Entity>(self, place: Place) -> Option<&'a mut Option<T>> {
        let class = self.core.class_mut(place.class);
        let column = (&mut *class.column as &mut dyn Any).downcast_mut::<Column<T>>()?;
        class.tracking.touch(place.row as usize);
        match column.get_mut(place.row) {
            Some(cell) => Some(cell),
            None => (self.split?.cell_mut(place.row)? as &mut dyn Any).downcast_mut(),
        }
    }
}

/// Moves an entity out of its row for `borrower`, and back afterwards, even on a panic.
#[inline]
pub(crate) fn lend<T: Entity, R>(
    mut access: Access<'_>,
    place: Place,
    borrower: impl FnOnce(&mut T, Access<'_>) -> R,
) -> Option<R> {
    struct Loan<'a, T: Entity> {
        access: Access<'a>,
        place: Place,
        entity: Option<T>,
    }

    impl<T: Entity> Drop for Loan<'_, T> {
        fn drop(&mut self) {
            if let Some(cell) = self.access.reborrow().typed_cell(self.place) {
                *cell = self.entity.take();
            }
        }
    }

    let entity = Some(access.reborrow().typed_cell::<T>(place)?.take()?);
    let mut loan = Loan { access, place, entity };
    Some(borrower(loan.entity.as_mut()?, loan.access.reborrow()))
}

/// Lends an entity together with a `Ctx` of its own.
#[inline]
pub(crate) fn call<T: Entity, R>(
    access: Access<'_>,
    place: Place,
    method: impl FnOnce(&mut T, &mut Ctx<'_, T>) -> R,
) -> Option<R> {
    lend(access, place, |entity, access| method(entity, &mut Ctx::new(access, place.id)))
}

/// Runs a step hook on each entity in `rows`, until one leaves work in the queue. Gives the row to
/// go on from.
pub(crate) fn run_rows<T: Entity>(
    core: &mut Core,
    class: ClassId,
    rows: Range<usize>,
    hook: &impl Fn(&mut T, &mut Ctx<'_, T>),
) -> usize {
    struct Taken<'a, T: Entity> {
        core: &'a mut Core,
        class: ClassId,
        cells: Vec<Option<T>>,
    }

    impl<T: Entity> Drop for Taken<'_, T> {
        fn drop(&mut self) {
            self.core.column_mut(self.class).return_rows(std::mem::take(&mut self.cells));
        }
    }

    let cells = core.column_mut::<T>(class).take_rows();
    let mut taken = Taken { core, class, cells };
    visit_rows(taken.core, &mut taken.cells, class, rows, hook)
}

/// A function of its own, so that the compiler knows that `core` and `cells` do not overlap and
/// drops all that the hook does not use.
#[inline(never)]
fn visit_rows<T: Entity>(
    core: &mut Core,
    cells: &mut [Option<T>],
    class: ClassId,
    rows: Range<usize>,
    hook: &impl Fn(&mut T, &mut Ctx<'_, T>),
) -> usize {
    let end = rows.end.min(cells.len());
    let queued = core.tasks.queued();
    for row in rows.start..end {
        let (before, rest) = cells.split_at_mut(row);
        let Some((Some(entity), after)) = rest.split_first_mut() else { continue };
        hook(entity, &mut Ctx::in_loop(core, &mut Around { class, before, after }, class, row));
        if core.tasks.queued() != queued {
            return row + 1;
        }
    }
    rows.end
}
