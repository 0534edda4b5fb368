//! What only generated code uses. None of it is a promise.

#[path = "private/checks.rs"]
mod checks;
#[path = "private/hooks.rs"]
mod hooks;
#[path = "private/variants.rs"]
mod variants;

pub use checks::*;
pub use entity_macros::Entity;
pub use hooks::*;
pub use variants::*;

pub use crate::__refuse_stray_hooks as refuse_stray_hooks;
pub use crate::class::{Definition, FieldOptions, RpcTarget, rpc};
pub use crate::value::{Blend, Describer, Reader, Shape, Style, Writer};
