//! Takes one event to its subscribers, a handler at a time.

use std::any::Any;
use std::ops::Range;

use super::channel::Envelope;
use super::handler::Handler;
use super::subscriptions::{Sequence, Subscription, Topic};
use crate::lifecycle::Task;
use crate::state::Core;
use crate::storage::Place;
use crate::{EntityId, EntityRef};

/// An event on its way to its subscribers.
pub(crate) struct Delivery {
    envelope: Box<dyn Envelope>,
    topic: Topic,
    source: Option<EntityId>,
    /// The subscriptions that have yet to hear it.
    remaining: Range<Sequence>,
    replayed: bool,
}

impl Delivery {
    /// Whether it was emitted in a replay, so that only the replayed entities should hear it.
    pub(crate) fn is_replayed(&self) -> bool {
        self.replayed
    }
}

/// A subscriber whose turn has come, with its handler, which is out of its subscription meanwhile.
struct Recipient {
    subscription: Subscription,
    place: Place,
    handler: Handler,
}

impl Core {
    /// Tells the listeners now, and packs the event for the subscribers. `None` if the source is gone.
    pub(crate) fn prepare_delivery<E: Any + Send>(
        &mut self,
        source: Option<EntityId>,
        event: E,
    ) -> Option<Delivery> {
        let source = match source {
            Some(source) => Some(self.place(source)?.id),
            None => None,
        };
        let topic = Topic {
            source: source.map(|source| self.entities.serial(source)),
            channel: self.events.channels.id_of::<E>(),
        };
        let channel = &mut self.events.channels[topic.channel];
        let replayed = self.clock.is_replaying();
        if !replayed && !self.events.listeners_are_deaf {
            channel.tell_listeners(source.map(EntityRef::from_id), &event);
        }
        let envelope = channel.pack(event);
        Some(Delivery { envelope, topic, source, remaining: 0..Sequence::MAX, replayed })
    }

    /// Runs the next handler, and makes the rest of the delivery the next task, even on a panic.
    pub(crate) fn deliver(&mut self, mut delivery: Delivery) {
        // A subscription that a handler makes must not hear the event that is being handled.
        delivery.remaining.end =
            delivery.remaining.end.min(self.events.subscriptions.next_sequence());
        let Some(recipient) = self.next_recipient(&mut delivery) else {
            return self.events.channels[delivery.topic.channel].recycle(delivery.envelope);
        };
        self.events.current_source = delivery.source;
        let mut running =
            scopeguard::guard((self, delivery, recipient), |(core, delivery, recipient)| {
                core.events.current_source = None;
                core.tasks.push_next(Task::Deliver(delivery));
                core.events.subscriptions.return_handler(recipient.subscription, recipient.handler);
            });
        let (core, delivery, recipient) = &mut *running;
        if let Some(event) = delivery.envelope.event() {
            recipient.handler.run(core, recipient.place, event);
        }
    }

    /// Moves the delivery on to the next subscriber that can hear it.
    fn next_recipient(&mut self, delivery: &mut Delivery) -> Option<Recipient> {
        loop {
            let subscriptions = &self.events.subscriptions;
            let (sequence, subscription) =
                subscriptions.oldest_hearing(delivery.topic, &delivery.remaining)?;
            delivery.remaining.start = sequence + 1;
            if let Some(subscriber) = subscriptions.subscriber(subscription)
                && let Some(place) = self.place(subscriber)
                && !self.entities[place.id].state().is_destroyed()
                && (!delivery.replayed || self.is_predicted(place))
                && let Some(handler) = self.events.subscriptions.take_handler(subscription)
            {
                return Some(Recipient { subscription, place, handler });
            }
        }
    }
}
