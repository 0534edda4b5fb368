//! Lets generated code show a field whether or not its type has `Debug`.

use std::fmt;

use crate::inspect::Role;

/// A field's name, its type as it is spelled, and its role.
pub type DeclaredField = (&'static str, &'static str, Role);

/// A field. Its inherent method answers if the bound holds, and otherwise [`NoDebug`] does.
#[derive(Debug)]
pub struct Shown<'a, T>(pub &'a T);

impl<'a, T: fmt::Debug> Shown<'a, T> {
    /// The field itself.
    #[inline(always)]
    pub fn __as_debug(self) -> &'a dyn fmt::Debug {
        self.0
    }
}

/// The answer of a [`Shown`] for a type that has no `Debug`.
pub trait NoDebug: Sized {
    /// An [`Opaque`].
    #[inline(always)]
    fn __as_debug(self) -> &'static dyn fmt::Debug {
        &Opaque
    }
}

impl<T> NoDebug for Shown<'_, T> {}

/// Stands for a field that cannot be shown, and fails to format.
pub struct Opaque;

impl fmt::Debug for Opaque {
    fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        Err(fmt::Error)
    }
}
