//! Events of any type, from an entity or from the world, to entities and to the main loop.

mod channel;
mod declared;
mod delivery;
mod handler;
mod listener;
mod subscriptions;

use std::any::{Any, TypeId};

use channel::{ChannelId, Channels};
pub(crate) use declared::DeclaredHandler;
pub use declared::Sources;
pub(crate) use delivery::Delivery;
pub(crate) use handler::Handler;
pub use listener::Listener;
pub use subscriptions::Subscription;
use subscriptions::{Subscriber, Subscriptions, Topic};

use crate::fork_error::without_modules;
use crate::lifecycle::Task;
use crate::state::Core;
use crate::storage::{Flag, Place, Serial};
use crate::{EntityId, ForkError};

/// Who hears which events.
pub(crate) struct Events {
    channels: Channels,
    subscriptions: Subscriptions,
    /// The entity whose event is being handled.
    current_source: Option<EntityId>,
    /// True during a reset.
    listeners_are_deaf: bool,
}

impl Events {
    pub(crate) fn new() -> Self {
        Self::with(Channels::new(), Subscriptions::default())
    }

    fn with(channels: Channels, subscriptions: Subscriptions) -> Self {
        Self { channels, subscriptions, current_source: None, listeners_are_deaf: false }
    }

    /// A copy with no listeners. `class_of` names a subscriber's class, for an error.
    pub(crate) fn fork(
        &self,
        class_of: impl Fn(EntityId) -> &'static str,
    ) -> Result<Self, ForkError> {
        let subscriptions = self.subscriptions.fork().map_err(|(subscriber, channel)| {
            let event = without_modules(self.channels[channel].event_name());
            ForkError::Handler { class: class_of(subscriber), event }
        })?;
        Ok(Self::with(self.channels.fork(), subscriptions))
    }

    pub(crate) fn set_listeners_deaf(&mut self, deaf: bool) {
        self.listeners_are_deaf = deaf;
    }

    /// In a handler, the entity that emitted the event.
    pub(crate) fn current_source(&self) -> Option<EntityId> {
        self.current_source
    }

    /// Whether a listener or a `subscribe_all` waits for [`Destroyed`](crate::Destroyed).
    #[inline]
    pub(crate) fn anyone_hears_every_destroy(&self) -> bool {
        self.subscriptions.any_to_all_sources(ChannelId::DESTROYED)
            || self.channels[ChannelId::DESTROYED].has_listeners()
    }

    /// Whether a listener or a `subscribe_all` waits for events of a type.
    pub(crate) fn is_heard(&self, event: TypeId) -> bool {
        self.channels.find(event).is_some_and(|channel| {
            self.subscriptions.any_to_all_sources(channel) || self.channels[channel].has_listeners()
        })
    }

    pub(crate) fn listen<E: Any + Clone + Send>(&mut self) -> Listener<E> {
        let channel = self.channels.id_of::<E>();
        self.channels[channel].add_listener()
    }

    pub(crate) fn unsubscribe(&mut self, subscription: Subscription) {
        self.subscriptions.remove(subscription);
    }

    pub(crate) fn end_subscriptions_to(&mut self, source: Serial) {
        self.subscriptions.remove_all_to(source);
    }
}

impl Core {
    /// Subscribes `subscriber` to one source, or to all. Nothing happens if either is gone.
    pub(crate) fn subscribe<E: Any>(
        &mut self,
        subscriber: EntityId,
        source: Option<EntityId>,
        handler: Handler,
    ) -> Subscription {
        let channel = self.events.channels.id_of::<E>();
        self.add_subscription(subscriber, source, channel, handler)
    }

    fn add_subscription(
        &mut self,
        subscriber: EntityId,
        source: Option<EntityId>,
        channel: ChannelId,
        handler: Handler,
    ) -> Subscription {
        let Some(Place { id, .. }) = self.place(subscriber) else { return Subscription::ended() };
        let mut topic = Topic { source: None, channel };
        if let Some(source) = source {
            let Some(source) = self.place(source) else { return Subscription::ended() };
            self.entities.set_flag(source.id, Flag::EventSource);
            topic.source = Some(self.entities.serial(source.id));
        }
        self.entities.set_flag(id, Flag::Subscriber);
        let subscriber = Subscriber { id, serial: self.entities.serial(id) };
        self.events.subscriptions.insert(subscriber, topic, handler)
    }

    /// Sends an event from an entity, or with no source a broadcast.
    pub(crate) fn emit<E: Any + Send>(&mut self, source: Option<EntityId>, event: E) {
        if let Some(delivery) = self.prepare_delivery(source, event) {
            self.tasks.push_back(Task::Deliver(delivery));
        }
    }

    /// Ends the subscriptions of an entity that is being removed. Those to it last until the events
    /// that it has emitted are delivered.
    pub(crate) fn leave_events(&mut self, place: Place) {
        let slot = self.entities[place.id];
        let serial = self.entities.serial(place.id);
        if slot.has(Flag::Subscriber) {
            self.events.subscriptions.remove_all_of(serial);
        }
        if slot.has(Flag::EventSource) {
            self.tasks.push_back(Task::EndSubscriptionsTo(serial));
        }
    }
}
