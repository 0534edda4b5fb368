//! State that a server or client owns, and that hooks can also reach.

use std::sync::{Arc, Mutex, MutexGuard, TryLockError};

/// A value with two handles: one in the server or client, and one among its world's resources.
///
/// It is a `RefCell` that can move between threads with its world. Only one thread uses it at a
/// time, so nothing ever waits for the lock. The owner lets go of it before any hook runs. The
/// exceptions are the server's snapshot and views, which stay borrowed while the game's view rules run.
#[derive(Debug)]
pub(crate) struct Shared<T>(Arc<Mutex<T>>);

impl<T> Shared<T> {
    pub(crate) fn new(value: T) -> Self {
        Self(Arc::new(Mutex::new(value)))
    }

    /// Panics if the value is borrowed already.
    #[inline]
    #[track_caller]
    pub(crate) fn borrow(&self) -> MutexGuard<'_, T> {
        self.try_borrow().expect("shared state is borrowed once at a time")
    }

    /// `None` if the value is borrowed already.
    #[inline]
    pub(crate) fn try_borrow(&self) -> Option<MutexGuard<'_, T>> {
        match self.0.try_lock() {
            Ok(guard) => Some(guard),
            // A game may catch the panic of one of its own functions, and go on.
            Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
            Err(TryLockError::WouldBlock) => None,
        }
    }
}

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}
