//! Which entity has subscribed to what, and in which order.

use std::any::Any;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use slotmap::{DefaultKey, Key, SlotMap};

use super::channel::ChannelId;
use crate::EntityId;
use crate::state::Core;
use crate::storage::{Place, Serial};

/// Names a subscription, for [`Scope::unsubscribe`](crate::Scope::unsubscribe). Dropping it changes nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Subscription {
    key: DefaultKey,
}

impl Subscription {
    /// Names no subscription, like one that has ended.
    pub(super) fn ended() -> Self {
        Self { key: DefaultKey::null() }
    }
}

/// A handler that all entities of a class share.
pub(super) type SharedHandler = Arc<dyn Fn(&mut Core, Place, &dyn Any) + Send + Sync>;

/// A handler that may have state of its own.
type OwnHandler = Box<dyn FnMut(&mut Core, Place, &dyn Any) + Send>;

/// What a subscription runs.
pub(super) enum Handler {
    /// An `#[on_event]` method.
    Declared(SharedHandler),
    /// What was given to `subscribe`.
    Closure(OwnHandler),
}

impl Handler {
    /// Hands an event to the subscriber at a place.
    pub(super) fn run(&mut self, core: &mut Core, place: Place, event: &dyn Any) {
        match self {
            Self::Declared(method) => method(core, place, event),
            Self::Closure(closure) => closure(core, place, event),
        }
    }
}

/// A subscription's number in the order that they were made, which is the order that handlers run
/// in. A slot map's keys have no such order.
pub(super) type Sequence = u64;

/// The events that a subscription is to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Topic {
    /// `None` for every entity's events, and broadcasts.
    pub(super) source: Option<Serial>,
    pub(super) channel: ChannelId,
}

/// The entity whose handler a subscription runs.
#[derive(Clone, Copy, Debug)]
pub(super) struct Subscriber {
    pub(super) id: EntityId,
    pub(super) serial: Serial,
}

/// One subscription, with all that is needed to find it in the indices.
struct Record {
    subscriber: Subscriber,
    topic: Topic,
    sequence: Sequence,
    /// `None` while it runs.
    handler: Option<Handler>,
}

/// Every subscription, with two ordered indices.
#[derive(Default)]
pub(super) struct Subscriptions {
    records: SlotMap<DefaultKey, Record>,
    by_topic: BTreeMap<(Topic, Sequence), Subscription>,
    by_subscriber: BTreeMap<(Serial, Sequence), Subscription>,
    /// For each channel, how many subscriptions are to all sources.
    to_all_sources: Vec<usize>,
    next_sequence: Sequence,
}

impl Subscriptions {
    pub(super) fn insert(
        &mut self,
        subscriber: Subscriber,
        topic: Topic,
        handler: Handler,
    ) -> Subscription {
        let sequence = self.next_sequence;
        self.next_sequence += 1;
        let record = Record { subscriber, topic, sequence, handler: Some(handler) };
        let subscription = Subscription { key: self.records.insert(record) };
        self.by_topic.insert((topic, sequence), subscription);
        self.by_subscriber.insert((subscriber.serial, sequence), subscription);
        if topic.source.is_none() {
            let channel = topic.channel.index();
            if self.to_all_sources.len() <= channel {
                self.to_all_sources.resize(channel + 1, 0);
            }
            self.to_all_sources[channel] += 1;
        }
        subscription
    }

    /// Does nothing if the subscription has ended.
    pub(super) fn remove(&mut self, subscription: Subscription) {
        let Some(record) = self.records.remove(subscription.key) else { return };
        self.by_topic.remove(&(record.topic, record.sequence));
        self.by_subscriber.remove(&(record.subscriber.serial, record.sequence));
        if record.topic.source.is_none() {
            self.to_all_sources[record.topic.channel.index()] -= 1;
        }
    }

    pub(super) fn remove_all_of(&mut self, subscriber: Serial) {
        let keys = (subscriber, 0)..(subscriber.next(), 0);
        while let Some((_, &subscription)) = self.by_subscriber.range(keys.clone()).next() {
            self.remove(subscription);
        }
    }

    pub(super) fn remove_all_to(&mut self, source: Serial) {
        let first_key = |source| (Topic { source: Some(source), channel: ChannelId::MIN }, 0);
        let keys = first_key(source)..first_key(source.next());
        while let Some((_, &subscription)) = self.by_topic.range(keys.clone()).next() {
            self.remove(subscription);
        }
    }

    #[inline]
    pub(super) fn any_to_all_sources(&self, channel: ChannelId) -> bool {
        self.to_all_sources.get(channel.index()).is_some_and(|&count| count > 0)
    }

    /// What the next subscription will get. All that exist have lower ones.
    pub(super) fn next_sequence(&self) -> Sequence {
        self.next_sequence
    }

    /// The oldest subscription within `among` that hears an event of `topic`: one to that source,
    /// or one to all sources.
    pub(super) fn oldest_hearing(
        &self,
        topic: Topic,
        among: &Range<Sequence>,
    ) -> Option<(Sequence, Subscription)> {
        let oldest = |topic| {
            let mut found = self.by_topic.range((topic, among.start)..(topic, among.end));
            found.next().map(|(&(_, sequence), &subscription)| (sequence, subscription))
        };
        let candidates = [oldest(topic), oldest(Topic { source: None, ..topic })];
        candidates.into_iter().flatten().min_by_key(|&(sequence, _)| sequence)
    }

    pub(super) fn subscriber(&self, subscription: Subscription) -> Option<EntityId> {
        Some(self.records.get(subscription.key)?.subscriber.id)
    }

    /// Takes a handler out to run it, since it needs the whole world.
    pub(super) fn take_handler(&mut self, subscription: Subscription) -> Option<Handler> {
        self.records.get_mut(subscription.key)?.handler.take()
    }

    /// Drops the handler if its subscription ended while it ran.
    pub(super) fn return_handler(&mut self, subscription: Subscription, handler: Handler) {
        if let Some(record) = self.records.get_mut(subscription.key) {
            record.handler = Some(handler);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TO_ALL: Topic = Topic { source: None, channel: ChannelId::DESTROYED };

    fn subscribe(subscriptions: &mut Subscriptions) -> Subscription {
        let subscriber = Subscriber { id: EntityId::NOBODY, serial: Serial::MIN };
        subscriptions.insert(subscriber, TO_ALL, Handler::Closure(Box::new(|_, _, _| ())))
    }

    #[test]
    fn a_subscription_in_a_reused_slot_is_the_newest_and_outlives_the_old_handle() {
        let mut subscriptions = Subscriptions::default();
        let ended = subscribe(&mut subscriptions);
        let older = subscribe(&mut subscriptions);
        subscriptions.remove(ended);
        let newer = subscribe(&mut subscriptions);
        subscriptions.remove(ended);
        subscriptions.remove(Subscription::ended());

        assert_eq!(subscriptions.oldest_hearing(TO_ALL, &(0..3)), Some((1, older)));
        assert_eq!(subscriptions.oldest_hearing(TO_ALL, &(2..3)), Some((2, newer)));
        subscriptions.remove_all_of(Serial::MIN);
        assert!(!subscriptions.any_to_all_sources(TO_ALL.channel));
    }
}
