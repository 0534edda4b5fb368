//! Iterates over one class, whose cells may be partly in its column and partly with a step loop.
//!
//! The taken cells come first, since they are older. A hook's own `Ctx` has them as slices. The
//! `Ctx` of an entity that the hook has borrowed has them only as
//! [`AnyNeighbors`](super::AnyNeighbors), at the cost of a call for each.

use super::access::{WorldMut, WorldRef};
use crate::state::Core;
use crate::{Entity, EntityRef};

/// Where a loop over the class `T` finds its entities.
#[expect(missing_debug_implementations, reason = "it cannot be named outside this crate")]
pub struct ClassIterSource<'a, T> {
    world: WorldRef<'a>,
    /// The cells before and after the running entity, if they are not in `world`.
    halves: [&'a [Option<T>]; 2],
}

/// [`ClassIterSource`], for writing.
#[expect(missing_debug_implementations, reason = "it cannot be named outside this crate")]
pub struct ClassIterMutSource<'a, T> {
    world: WorldMut<'a>,
    halves: [&'a mut [Option<T>]; 2],
}

impl<'a, T: Entity> ClassIterSource<'a, T> {
    pub(crate) fn new(world: WorldRef<'a>) -> Self {
        Self { world, halves: [&[], &[]] }
    }

    /// For a step hook of `T` itself.
    pub(crate) fn with_halves(core: &'a Core, halves: [&'a [Option<T>]; 2]) -> Self {
        Self { world: WorldRef::new(core), halves }
    }

    /// The living entities, oldest first, without those that are running or lent.
    pub(crate) fn entities(self) -> impl Iterator<Item = (EntityRef<T>, &'a T)> {
        let Self { world, halves: [before, after] } = self;
        let table = world.core.registry.id_of::<T>().map(|class| world.core.entities.table(class));
        let (occupants, taken, remaining) = match table {
            Some(table) => {
                let column = table.column::<T>().expect("a class has a column of its own type");
                (table.occupants(), column.taken_count(), column.remaining())
            }
            None => (&[][..], 0, &[][..]),
        };

        let untyped = if world.neighbors.is_some() { &occupants[..taken] } else { &[] };
        let untyped = untyped.iter().filter_map(move |occupant| {
            let id = occupant.living_id()?;
            Some((EntityRef::from_id(id), world.entity(world.core.place(id)?)?))
        });

        let runs = [
            (occupants, before),
            (&occupants[taken - after.len()..], after),
            (&occupants[taken..], remaining),
        ];
        let typed = runs.into_iter().flat_map(|(occupants, cells)| occupants.iter().zip(cells));
        untyped.chain(typed.filter_map(|(occupant, cell)| {
            Some((EntityRef::from_id(occupant.living_id()?), cell.as_ref()?))
        }))
    }
}

impl<'a, T: Entity> ClassIterMutSource<'a, T> {
    pub(crate) fn new(world: WorldMut<'a>) -> Self {
        Self { world, halves: [&mut [], &mut []] }
    }

    /// For a step hook of `T` itself.
    pub(crate) fn with_halves(core: &'a mut Core, halves: [&'a mut [Option<T>]; 2]) -> Self {
        Self { world: WorldMut::new(core), halves }
    }

    /// [`ClassIterSource::entities`], which makes them all dirty.
    pub(crate) fn entities(self) -> impl Iterator<Item = (EntityRef<T>, &'a mut T)> {
        let Self { world: WorldMut { core, neighbors }, halves: [before, after] } = self;
        let class = core.registry.id_of::<T>();
        let (occupants, taken, remaining) = match class {
            Some(class) => {
                let table = core.entities.table_mut(class);
                table.mark_all_dirty();
                let (occupants, column) = table.occupants_and_column_mut::<T>();
                (occupants, column.taken_count(), column.remaining_mut())
            }
            None => (&[][..], 0, &mut [][..]),
        };

        let neighbors = neighbors.filter(|neighbors| Some(neighbors.class()) == class);
        let untyped = neighbors.into_iter().flat_map(|neighbors| neighbors.cells_mut());
        let untyped = occupants.iter().zip(untyped).filter_map(|(occupant, cell)| {
            Some((EntityRef::from_id(occupant.living_id()?), cell?.entity_mut()?.downcast_mut()?))
        });

        let runs = [
            (occupants, before),
            (&occupants[taken - after.len()..], after),
            (&occupants[taken..], remaining),
        ];
        let typed = runs.into_iter().flat_map(|(occupants, cells)| occupants.iter().zip(cells));
        untyped.chain(typed.filter_map(|(occupant, cell)| {
            Some((EntityRef::from_id(occupant.living_id()?), cell.as_mut()?))
        }))
    }
}
