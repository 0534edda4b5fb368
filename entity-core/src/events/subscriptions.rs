//! Which entity has subscribed to what, and in which order.

use std::ops::Range;

use slotmap::{DefaultKey, Key, SecondaryMap, SlotMap};

use super::channel::ChannelId;
use super::handler::Handler;
use crate::EntityId;
use crate::grouped::Grouped;
use crate::storage::Serial;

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

/// A subscription's number in the order that they were made, which is the order that handlers run
/// in. A slot map's keys have no such order.
pub(super) type Sequence = u64;

/// The events that a subscription is to.
#[derive(Clone, Copy, Debug)]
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
#[derive(Clone, Copy)]
struct Record {
    subscriber: Subscriber,
    topic: Topic,
    sequence: Sequence,
}

/// The subscriptions to one type of event.
#[derive(Clone, Default)]
struct ChannelIndex {
    by_source: Grouped<Option<Serial>, Sequence, DefaultKey>,
    /// How many of them are to all sources.
    to_all_sources: usize,
}

/// Every subscription, with two ordered indices.
#[derive(Default)]
pub(super) struct Subscriptions {
    records: SlotMap<DefaultKey, Record>,
    /// Apart from the records, since they cannot all be cloned. One that is running is not here.
    handlers: SecondaryMap<DefaultKey, Handler>,
    by_channel: Vec<ChannelIndex>,
    by_subscriber: Grouped<Serial, Sequence, DefaultKey>,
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
        let record = Record { subscriber, topic, sequence };
        let subscription = Subscription { key: self.records.insert(record) };
        self.handlers.insert(subscription.key, handler);
        self.by_subscriber.insert(subscriber.serial, sequence, subscription.key);
        if self.by_channel.len() <= topic.channel.index() {
            self.by_channel.resize_with(topic.channel.index() + 1, ChannelIndex::default);
        }
        let channel = &mut self.by_channel[topic.channel.index()];
        channel.by_source.insert(topic.source, sequence, subscription.key);
        channel.to_all_sources += usize::from(topic.source.is_none());
        subscription
    }

    /// Does nothing if the subscription has ended.
    pub(super) fn remove(&mut self, subscription: Subscription) {
        let Some(record) = self.records.remove(subscription.key) else { return };
        self.by_subscriber.remove(record.subscriber.serial, record.sequence);
        let channel = &mut self.by_channel[record.topic.channel.index()];
        channel.by_source.remove(record.topic.source, record.sequence);
        channel.to_all_sources -= usize::from(record.topic.source.is_none());
        self.handlers.remove(subscription.key);
    }

    pub(super) fn remove_all_of(&mut self, subscriber: Serial) {
        while let Some((_, key)) = self.by_subscriber.first_from(subscriber, 0) {
            self.remove(Subscription { key });
        }
    }

    pub(super) fn remove_all_to(&mut self, source: Serial) {
        for index in 0..self.by_channel.len() {
            while let Some((_, key)) = self.by_channel[index].by_source.first_from(Some(source), 0)
            {
                self.remove(Subscription { key });
            }
        }
    }

    #[inline]
    pub(super) fn any_to_all_sources(&self, channel: ChannelId) -> bool {
        self.by_channel.get(channel.index()).is_some_and(|channel| channel.to_all_sources > 0)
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
        let by_source = &self.by_channel.get(topic.channel.index())?.by_source;
        let oldest = |source| by_source.first_from(source, among.start);
        let (sequence, key) = match (oldest(topic.source), oldest(None)) {
            (Some(to_source), Some(to_all)) => to_source.min(to_all),
            (to_source, to_all) => to_source.or(to_all)?,
        };
        (sequence < among.end).then_some((sequence, Subscription { key }))
    }

    pub(super) fn subscriber(&self, subscription: Subscription) -> Option<EntityId> {
        Some(self.records.get(subscription.key)?.subscriber.id)
    }

    /// Takes a handler out to run it, since it needs the whole world.
    pub(super) fn take_handler(&mut self, subscription: Subscription) -> Option<Handler> {
        self.handlers.remove(subscription.key)
    }

    /// Drops the handler if its subscription ended while it ran.
    pub(super) fn return_handler(&mut self, subscription: Subscription, handler: Handler) {
        if self.records.contains_key(subscription.key) {
            self.handlers.insert(subscription.key, handler);
        }
    }

    /// A copy, or else the subscriber and the channel of a handler that cannot be copied.
    pub(super) fn fork(&self) -> Result<Self, (EntityId, ChannelId)> {
        let mut handlers = SecondaryMap::with_capacity(self.records.len());
        for (key, handler) in &self.handlers {
            let Record { subscriber, topic, .. } = self.records[key];
            handlers.insert(key, handler.fork().ok_or((subscriber.id, topic.channel))?);
        }
        Ok(Self {
            records: self.records.clone(),
            handlers,
            by_channel: self.by_channel.clone(),
            by_subscriber: self.by_subscriber.clone(),
            next_sequence: self.next_sequence,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TO_ALL: Topic = Topic { source: None, channel: ChannelId::DESTROYED };

    fn subscribe(subscriptions: &mut Subscriptions) -> Subscription {
        let subscriber = Subscriber { id: EntityId::NOBODY, serial: Serial::MIN };
        subscriptions.insert(
            subscriber,
            TO_ALL,
            Handler::declared(std::sync::Arc::new(|_, _, _| ())),
        )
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
