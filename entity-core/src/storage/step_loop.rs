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
