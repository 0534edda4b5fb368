//! What only generated code uses. None of it is a promise.

pub use crate::class::{Definition, FieldOptions, RpcTarget, rpc};
pub use crate::value::{Blend, Describer, Reader, Shape, Style, Writer};
