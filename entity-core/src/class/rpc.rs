//! A remote call that has its arguments and waits to be sent.

use std::fmt;
use std::marker::PhantomData;

use crate::value::{Records, Row, SyncValue};

/// A call of one of `T`'s `#[rpc]` methods, with its arguments. The method returns an `R`.
///
/// `#[rpc(all)] fn explode(&mut self, power: u8)` generates `explode_rpc(power: u8) -> Rpc<Self>`.
/// Send the result with `send_rpc`, from `entity-net`, or with `request` to get the answer.
#[doc(alias = "RemoteCall")]
#[must_use = "an RPC does nothing until it is passed to `send_rpc` or `request`"]
pub struct Rpc<T, R = ()> {
    pub(crate) name: &'static str,
    pub(crate) arguments: Records,
    /// Kept here so that senders need no bound on `R`, which would repeat the macro's error.
    pub(crate) read_answer: fn(Row<'_>) -> Option<R>,
    class: PhantomData<fn() -> T>,
}

impl<T, R> Rpc<T, R> {
    pub(crate) fn without_answer(self) -> Rpc<T> {
        let Self { name, arguments, class, .. } = self;
        Rpc { name, arguments, read_answer: |_| Some(()), class }
    }
}

impl<T, R> Clone for Rpc<T, R> {
    fn clone(&self) -> Self {
        Self { arguments: self.arguments.clone(), ..*self }
    }
}

impl<T, R> fmt::Debug for Rpc<T, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Rpc").field(&self.name).finish()
    }
}

/// The call of the method `name` with a tuple of `arguments`.
pub fn rpc<T, A: SyncValue, R: SyncValue>(name: &'static str, arguments: &A) -> Rpc<T, R> {
    Rpc {
        name,
        arguments: Records::of(arguments),
        read_answer: |row| row.read(),
        class: PhantomData,
    }
}

/// What came of running an RPC.
///
/// For this project's crates alone, and no promise.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RpcRun {
    /// It ran, and returned this one row.
    Returned(Records),
    /// The entity is gone, or has had its `on_destroy`.
    Gone,
    /// There is no such RPC, or the arguments are not of its types.
    Malformed,
}
