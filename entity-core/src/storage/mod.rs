//! Where entities live.
//!
//! Each class has a *column* of *cells*, one entity to a cell, in creation order. An id leads to
//! its *slot*, which names the class and the cell. [`Entities`] owns both and keeps them in step.

mod access;
mod bit_set;
mod column;
mod dirty;
mod entities;
mod flags;
mod id_pool;
mod iter;
mod neighbors;
mod slots;
mod step_loop;
mod table;

pub use access::{WorldMut, WorldRef};
pub(crate) use access::{lend, lend_with_ctx};
pub(crate) use column::{AnyCell, AnyColumn, Column};
pub(crate) use dirty::DirtyReader;
pub(crate) use entities::Entities;
pub(crate) use flags::Flag;
pub use iter::{ClassIterMutSource, ClassIterSource};
pub(crate) use neighbors::{AnyNeighbors, SameType, TypedNeighbors};
pub(crate) use slots::{Place, Serial, Slot};
pub(crate) use step_loop::{run_parallel_hook, run_step_hook};
pub(crate) use table::{ClassTable, retain_by_cell};
