//! A remote call that has its arguments and waits to be sent.

use std::fmt;
use std::marker::PhantomData;

use crate::value::{Records, SyncValue};

/// A call of one of `T`'s `#[rpc]` methods, with its arguments.
///
/// `#[rpc(all)] fn explode(&mut self, power: u8)` generates `explode_rpc(power: u8) -> Rpc<Self>`.
/// Send the result with `send_rpc`, from `entity-net`.
#[doc(alias = "RemoteCall")]
#[must_use = "an RPC does nothing until it is passed to `send_rpc`"]
pub struct Rpc<T> {
    pub(crate) name: &'static str,
    pub(crate) arguments: Records,
    class: PhantomData<fn() -> T>,
}

impl<T> Clone for Rpc<T> {
    fn clone(&self) -> Self {
        Self { name: self.name, arguments: self.arguments.clone(), class: PhantomData }
    }
}

impl<T> fmt::Debug for Rpc<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Rpc").field(&self.name).finish()
    }
}

/// The call of the method `name` with a tuple of `arguments`.
pub fn rpc<T, A: SyncValue>(name: &'static str, arguments: &A) -> Rpc<T> {
    Rpc { name, arguments: Records::of(arguments), class: PhantomData }
}
