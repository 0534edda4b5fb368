//! The loop that hands a step hook its own entity and every other one at once, in safe Rust.

use std::ops::Range;

use super::neighbors::Neighbors;
use crate::state::Core;
use crate::{ClassId, Ctx, Entity};

/// Runs a step hook on each entity in `range`, until one leaves a task in the queue. Gives the cell
/// to go on from. The cells are out of their column meanwhile, and go back even on a panic.
pub(crate) fn run_step_hook<T: Entity>(
    core: &mut Core,
    class: ClassId,
    range: Range<usize>,
    hook: &impl Fn(&mut T, &mut Ctx<'_, T>),
) -> usize {
    let cells = core.entities.table_mut(class).column_mut::<T>().take_cells();
    let mut taken = scopeguard::guard((core, cells), move |(core, cells)| {
        core.entities.table_mut(class).column_mut().return_cells(cells);
    });
    let (core, cells) = &mut *taken;
    visit_cells(core, cells, class, range, hook)
}

/// A function of its own, so that the compiler knows that `core` and `cells` do not overlap and
/// drops all that the hook does not use.
#[inline(never)]
fn visit_cells<T: Entity>(
    core: &mut Core,
    cells: &mut [Option<T>],
    class: ClassId,
    range: Range<usize>,
    hook: &impl Fn(&mut T, &mut Ctx<'_, T>),
) -> usize {
    let end = range.end.min(cells.len());
    let queued = core.tasks.queued_count();
    for cell in range.start..end {
        let (before, rest) = cells.split_at_mut(cell);
        let Some((Some(entity), after)) = rest.split_first_mut() else { continue };
        let mut neighbors = Neighbors { class, before, after };
        hook(entity, &mut Ctx::in_step_loop(core, &mut neighbors, class, cell));
        if core.tasks.queued_count() != queued {
            return cell + 1;
        }
    }
    range.end
}

/// Runs a hook that reaches only its own entity on each one in `range`, on rayon's pool if there is one.
pub(crate) fn run_parallel_hook<T: Entity>(
    core: &mut Core,
    class: ClassId,
    range: Range<usize>,
    hook: &(impl Fn(&mut T, f32) + Sync),
) -> usize {
    let ts = core.clock.ts();
    let column = core.entities.table_mut(class).column_mut::<T>();
    let cells = column.take_cells();
    let mut cells = scopeguard::guard(cells, |cells| column.return_cells(cells));
    let end = range.end.min(cells.len());
    let cells = &mut cells[range.start.min(end)..end];
    #[cfg(feature = "rayon")]
    if cells.len() > 1 {
        use rayon::prelude::*;
        cells.par_iter_mut().filter_map(Option::as_mut).for_each(|entity| hook(entity, ts));
        return range.end;
    }
    cells.iter_mut().flatten().for_each(|entity| hook(entity, ts));
    range.end
}
