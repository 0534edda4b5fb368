//! `#[on_event]` methods: the subscriptions that every entity of a class starts with.

use std::any::Any;
use std::sync::Arc;

use super::channel::{ChannelId, Channels};
use super::handler::{Handler, SharedHandler};
use crate::state::Core;
use crate::storage::{self, Place, WorldMut};
use crate::{Ctx, Entity};

/// Whose events an `#[on_event]` method hears.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sources {
    /// Those of its own entity.
    Own,
    /// Every entity's, and broadcasts.
    All,
}

/// An `#[on_event]` method, with its class and its event's type erased.
#[derive(Clone)]
pub(crate) struct DeclaredHandler {
    sources: Sources,
    channel: fn(&mut Channels) -> ChannelId,
    run: SharedHandler,
}

impl DeclaredHandler {
    pub(crate) fn new<T: Entity, E: Any>(
        sources: Sources,
        hook: impl Fn(&mut T, &mut Ctx<'_, T>, &E) + Send + Sync + 'static,
    ) -> Self {
        let run: SharedHandler = Arc::new(move |core, place, event| {
            if let Some(event) = event.downcast_ref() {
                let world = WorldMut::new(core);
                storage::lend_with_ctx(world, place, |entity, ctx| hook(entity, ctx, event));
            }
        });
        Self { sources, channel: Channels::id_of::<E>, run }
    }
}

impl Core {
    /// Subscribes a new entity's `#[on_event]` methods, in the order that they are written.
    pub(crate) fn subscribe_declared_handlers(&mut self, place: Place) {
        for index in 0..self.registry.class(place.class).handlers().len() {
            let declared = self.registry.class(place.class).handlers()[index].clone();
            let channel = (declared.channel)(&mut self.events.channels);
            let source = (declared.sources == Sources::Own).then_some(place.id);
            self.add_subscription(place.id, source, channel, Handler::declared(declared.run));
        }
    }
}
