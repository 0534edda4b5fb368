//! What is kept for each type of event.

use std::any::{Any, TypeId, type_name};
use std::ops::{Index, IndexMut};
use std::sync::Weak;

use super::listener::{AnyInbox, Listener};
use crate::type_map::TypeMap;
use crate::{Destroyed, EntityRef};

/// The number of a type of event. Types are numbered as a world first meets them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ChannelId(usize);

impl ChannelId {
    /// The channel of [`Destroyed`], which is fixed because every destroy asks about it.
    pub(super) const DESTROYED: Self = Self(0);

    #[inline]
    pub(super) fn index(self) -> usize {
        self.0
    }
}

/// A box for one event, which is used again so that emitting does not allocate.
pub(super) trait Envelope: Any + Send {
    fn event(&self) -> Option<&dyn Any>;
    fn clear(&mut self);
}

impl<E: Any + Send> Envelope for Option<E> {
    fn event(&self) -> Option<&dyn Any> {
        Some(self.as_ref()?)
    }

    fn clear(&mut self) {
        *self = None;
    }
}

/// The listeners and the spare envelopes of one type of event.
pub(super) struct Channel {
    event_name: &'static str,
    listeners: Vec<Weak<dyn AnyInbox>>,
    spare_envelopes: Vec<Box<dyn Envelope>>,
}

impl Channel {
    fn new(event_name: &'static str) -> Self {
        Self { event_name, listeners: Vec::new(), spare_envelopes: Vec::new() }
    }

    pub(super) fn event_name(&self) -> &'static str {
        self.event_name
    }

    /// A dropped listener counts until the next event notices it.
    #[inline]
    pub(super) fn has_listeners(&self) -> bool {
        !self.listeners.is_empty()
    }

    pub(super) fn add_listener<E: Any + Clone + Send>(&mut self) -> Listener<E> {
        let listener = Listener::new();
        self.listeners.retain(|inbox| inbox.strong_count() > 0);
        self.listeners.push(listener.inbox());
        listener
    }

    /// Gives each listener a clone of the event, and forgets those that were dropped.
    #[inline]
    pub(super) fn tell_listeners(&mut self, source: Option<EntityRef>, event: &dyn Any) {
        self.listeners.retain(|inbox| {
            let Some(inbox) = inbox.upgrade() else { return false };
            inbox.put(source, event);
            true
        });
    }

    /// Boxes an event of this channel's type.
    pub(super) fn pack<E: Any + Send>(&mut self, event: E) -> Box<dyn Envelope> {
        let Some(mut envelope) = self.spare_envelopes.pop() else { return Box::new(Some(event)) };
        let contents = (&mut *envelope as &mut dyn Any).downcast_mut::<Option<E>>();
        *contents.expect("a channel has envelopes of its own type") = Some(event);
        envelope
    }

    /// Drops a delivered event, and keeps its box.
    pub(super) fn recycle(&mut self, mut envelope: Box<dyn Envelope>) {
        envelope.clear();
        self.spare_envelopes.push(envelope);
    }
}

/// A channel for each type of event that a world has met.
pub(super) struct Channels {
    ids: TypeMap<ChannelId>,
    channels: Vec<Channel>,
}

impl Channels {
    pub(super) fn new() -> Self {
        let ids = TypeMap::from_iter([(TypeId::of::<Destroyed>(), ChannelId::DESTROYED)]);
        Self { ids, channels: vec![Channel::new(type_name::<Destroyed>())] }
    }

    /// The same channels, with no listeners.
    pub(super) fn fork(&self) -> Self {
        let channels = self.channels.iter().map(|channel| Channel::new(channel.event_name));
        Self { ids: self.ids.clone(), channels: channels.collect() }
    }

    pub(super) fn find(&self, event: TypeId) -> Option<ChannelId> {
        self.ids.get(&event).copied()
    }

    /// Adds the channel if `E` is new.
    pub(super) fn id_of<E: Any>(&mut self) -> ChannelId {
        *self.ids.entry(TypeId::of::<E>()).or_insert_with(|| {
            self.channels.push(Channel::new(type_name::<E>()));
            ChannelId(self.channels.len() - 1)
        })
    }
}

impl Index<ChannelId> for Channels {
    type Output = Channel;

    #[inline]
    fn index(&self, id: ChannelId) -> &Channel {
        &self.channels[id.0]
    }
}

impl IndexMut<ChannelId> for Channels {
    #[inline]
    fn index_mut(&mut self, id: ChannelId) -> &mut Channel {
        &mut self.channels[id.0]
    }
}
