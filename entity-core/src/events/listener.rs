//! Events for the main loop.

use std::any::Any;
use std::collections::VecDeque;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use crate::EntityRef;

/// Collects events of one type for the main loop, from [`World::listen`](crate::World::listen)
/// until it is dropped.
pub struct Listener<E>(Arc<Inbox<E>>);

/// The events that a listener has not drained, each with its source.
type Inbox<E> = Mutex<VecDeque<(Option<EntityRef>, E)>>;

impl<E> Listener<E> {
    /// Takes the events heard so far, oldest first, each with the entity that emitted it (`None`
    /// for a broadcast).
    pub fn drain(&self) -> impl Iterator<Item = (Option<EntityRef>, E)> + use<'_, E> {
        std::iter::from_fn(|| self.0.lock().unwrap_or_else(PoisonError::into_inner).pop_front())
    }
}

impl<E: Any + Clone + Send> Listener<E> {
    pub(super) fn new() -> Self {
        Self(Arc::default())
    }

    /// The world's end of it, which does not keep it alive.
    pub(super) fn inbox(&self) -> Weak<dyn AnyInbox> {
        Arc::<Inbox<E>>::downgrade(&self.0)
    }
}

impl<E> fmt::Debug for Listener<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Listener<{}>", std::any::type_name::<E>())
    }
}

/// An [`Inbox`], seen without its type of event.
pub(super) trait AnyInbox: Send + Sync {
    /// Adds a clone of `event`.
    fn put(&self, source: Option<EntityRef>, event: &dyn Any);
}

impl<E: Any + Clone + Send> AnyInbox for Inbox<E> {
    fn put(&self, source: Option<EntityRef>, event: &dyn Any) {
        if let Some(event) = event.downcast_ref::<E>().cloned() {
            self.lock().unwrap_or_else(PoisonError::into_inner).push_back((source, event));
        }
    }
}
