//! Where entities live: a table of slots by id, and one column per class in creation order.

mod access;
mod column;
mod row_set;
mod slots;

pub use access::{Access, View};
pub(crate) use access::{call, lend, run_rows};
pub(crate) use column::{AnyColumn, Cell, Column};
pub use column::{Halves, Split};
pub(crate) use row_set::Tracking;
pub(crate) use slots::{Flags, Place, Slot, Slots};
