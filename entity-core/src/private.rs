//! What only generated code uses. None of it is a promise.

#[path = "private/checks.rs"]
mod checks;
#[path = "private/groups.rs"]
mod groups;
#[path = "private/hooks.rs"]
mod hooks;
#[path = "private/parts.rs"]
mod parts;
#[path = "private/probe.rs"]
mod probe;
#[cfg(feature = "serde")]
#[path = "private/saving.rs"]
pub mod saving;
#[path = "private/showing.rs"]
mod showing;
#[path = "private/variants.rs"]
mod variants;

pub use checks::*;
pub use entity_macros::{Entity, SavedEntity};
pub use groups::*;
pub use hooks::*;
pub use parts::*;
pub use probe::*;
pub use showing::*;
pub use variants::*;

pub use crate::__if_found as if_found;
pub use crate::__if_serde as if_serde;
pub use crate::__refuse_stray_hooks as refuse_stray_hooks;
pub use crate::changes::Follows;
pub use crate::class::{
    ClassForm, Definition, FieldOptions, Holds, Lens, PartForm, RpcTarget, Supertraits, rpc,
};
pub use crate::events::Sources;
pub use crate::inspect::Role;
pub use crate::value::{Blend, Describer, Reader, Shape, Style, Writer};
