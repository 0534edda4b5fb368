//! Events of any type, from an entity or from the world, to entities and to the main loop.

use std::any::{Any, TypeId};
use std::collections::{BTreeMap, VecDeque};
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use crate::lifecycle::Task;
use crate::state::{Core, TypeMap};
use crate::storage::{Access, Flags, Place};
use crate::{Ctx, Destroyed, EntityId, EntityRef, Kind};

/// Stands for a source's serial in a subscription to every source.
const EVERYONE: u64 = 0;

/// The channel of [`Destroyed`], which every destroy asks about.
const DESTROYS: usize = 0;

/// Names a subscription, for [`Scope::unsubscribe`](crate::Scope::unsubscribe). Dropping it changes nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Subscription {
    subscriber: u64,
    number: u64,
}

/// Collects events of one type for the main loop, from [`World::listen`](crate::World::listen)
/// until it is dropped.
pub struct Listener<E>(Arc<Mutex<Heard<E>>>);

type Heard<E> = VecDeque<(Option<EntityRef>, E)>;

impl<E> Listener<E> {
    /// Takes the events heard so far, oldest first, each with the entity that emitted it (`None`
    /// for a broadcast).
    pub fn drain(&self) -> impl Iterator<Item = (Option<EntityRef>, E)> + use<'_, E> {
        std::iter::from_fn(|| self.0.lock().unwrap_or_else(PoisonError::into_inner).pop_front())
    }
}

impl<E> fmt::Debug for Listener<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Listener<{}>", std::any::type_name::<E>())
    }
}

/// A box for one event, which is used again so that emitting does not allocate.
trait Envelope: Any + Send {
    fn event(&self) -> Option<&dyn Any>;
    fn empty(&mut self);
}

impl<E: Any + Send> Envelope for Option<E> {
    fn event(&self) -> Option<&dyn Any> {
        Some(self.as_ref()?)
    }

    fn empty(&mut self) {
        *self = None;
    }
}

type Handler = Box<dyn FnMut(&mut Core, Place, &dyn Any) + Send>;

/// The world's end of a [`Listener`].
trait Inbox: Send + Sync {
    fn put(&self, source: Option<EntityRef>, event: &dyn Any);
}

impl<E: Any + Clone + Send> Inbox for Mutex<Heard<E>> {
    fn put(&self, source: Option<EntityRef>, event: &dyn Any) {
        let event = event.downcast_ref::<E>().map(|event| (source, event.clone()));
        self.lock().unwrap_or_else(PoisonError::into_inner).extend(event);
    }
}

/// A source's serial, a channel, and a subscription's number.
type Key = (u64, usize, u64);

struct Subscriber {
    id: EntityId,
    serial: u64,
    /// `None` while it runs.
    handler: Option<Handler>,
}

/// What is kept for one type of event.
#[derive(Default)]
struct Channel {
    subscriptions_to_everyone: usize,
    listeners: Vec<Weak<dyn Inbox>>,
    spare: Vec<Box<dyn Envelope>>,
}

/// An event on its way to its subscribers.
pub(crate) struct Delivery {
    envelope: Box<dyn Envelope>,
    channel: usize,
    source: Option<EntityId>,
    source_serial: u64,
    /// The subscriptions still to be served, by number.
    numbers: std::ops::Range<u64>,
    /// Whether it was emitted in a replay, so that only the replayed entities should hear it.
    pub(crate) repeated: bool,
}

pub(crate) struct Events {
    channel_of: TypeMap<usize>,
    channels: Vec<Channel>,
    by_source: BTreeMap<Key, Subscriber>,
    by_subscriber: BTreeMap<(u64, u64), Key>,
    next_number: u64,
    /// The entity whose event is being handled.
    pub(crate) source: Option<EntityId>,
}

impl Events {
    pub(crate) fn new() -> Self {
        Self {
            channel_of: TypeMap::from_iter([(TypeId::of::<Destroyed>(), DESTROYS)]),
            channels: vec![Channel::default()],
            by_source: BTreeMap::new(),
            by_subscriber: BTreeMap::new(),
            next_number: 0,
            source: None,
        }
    }

    fn channel<E: Any>(&mut self) -> usize {
        *self.channel_of.entry(TypeId::of::<E>()).or_insert_with(|| {
            self.channels.push(Channel::default());
            self.channels.len() - 1
        })
    }

    #[inline]
    pub(crate) fn anyone_hears_destroys(&self) -> bool {
        let channel = &self.channels[DESTROYS];
        channel.subscriptions_to_everyone > 0 || !channel.listeners.is_empty()
    }

    pub(crate) fn listen<E: Any + Clone + Send>(&mut self) -> Listener<E> {
        let heard = Arc::new(Mutex::new(VecDeque::new()));
        let channel = self.channel::<E>();
        let listeners = &mut self.channels[channel].listeners;
        listeners.retain(|listener| listener.strong_count() > 0);
        listeners.push(Arc::<Mutex<Heard<E>>>::downgrade(&heard));
        Listener(heard)
    }

    pub(crate) fn unsubscribe(&mut self, subscription: Subscription) {
        if let Some(key) =
            self.by_subscriber.remove(&(subscription.subscriber, subscription.number))
        {
            self.channels[key.1].subscriptions_to_everyone -= usize::from(key.0 == EVERYONE);
            self.by_source.remove(&key);
        }
    }

    pub(crate) fn forget_subscriber(&mut self, serial: u64) {
        while let Some((&(subscriber, number), _)) =
            self.by_subscriber.range((serial, 0)..(serial + 1, 0)).next()
        {
            self.unsubscribe(Subscription { subscriber, number });
        }
    }

    pub(crate) fn forget_source(&mut self, serial: u64) {
        while let Some((key, subscriber)) =
            self.by_source.range((serial, 0, 0)..(serial + 1, 0, 0)).next()
        {
            self.unsubscribe(Subscription { subscriber: subscriber.serial, number: key.2 });
        }
    }

    /// The oldest subscription that a delivery has yet to serve.
    fn next_key(&self, delivery: &Delivery) -> Option<Key> {
        let Delivery { channel, source_serial, numbers, .. } = delivery;
        let first = |source| {
            let range = (source, *channel, numbers.start)..(source, *channel, numbers.end);
            self.by_source.range(range).next().map(|(&key, _)| key)
        };
        first(*source_serial).into_iter().chain(first(EVERYONE)).min_by_key(|key| key.2)
    }
}

impl Core {
    /// Subscribes `subscriber` to one source, or to all. A dead entity on either end makes it idle.
    pub(crate) fn subscribe<T: Kind + ?Sized, E: Any>(
        &mut self,
        subscriber: EntityId,
        source: Option<EntityId>,
        mut handler: impl FnMut(&mut T, &mut Ctx<'_, T>, &E) + Send + 'static,
    ) -> Subscription {
        let idle = Subscription { subscriber: EVERYONE, number: 0 };
        let Some(Place { id, .. }) = self.slots.place(subscriber) else { return idle };
        let source = match source.map(|source| self.slots.place(source)) {
            Some(None) => return idle,
            Some(Some(source)) => {
                self.slots[source.id].flags |= Flags::SUBSCRIBED_TO;
                self.slots.serial(source.id)
            }
            None => EVERYONE,
        };
        let handler: Handler = Box::new(move |core, place, event| {
            if let Some(event) = event.downcast_ref() {
                T::kind_with(Access::whole(core), place, |entity, ctx| handler(entity, ctx, event));
            }
        });
        self.slots[id].flags |= Flags::SUBSCRIBES;
        let (serial, events) = (self.slots.serial(id), &mut self.events);
        let (channel, number) = (events.channel::<E>(), events.next_number);
        events.next_number += 1;
        events.channels[channel].subscriptions_to_everyone += usize::from(source == EVERYONE);
        let key = (source, channel, number);
        events.by_source.insert(key, Subscriber { id, serial, handler: Some(handler) });
        events.by_subscriber.insert((serial, number), key);
        Subscription { subscriber: serial, number }
    }

    pub(crate) fn emit<E: Any + Send>(&mut self, source: Option<EntityId>, event: E) {
        let delivery = self.prepare_delivery(source, event);
        self.tasks.queue.extend(delivery.map(Task::Deliver));
    }

    /// Tells the listeners now, and packs the event for the subscribers.
    pub(crate) fn prepare_delivery<E: Any + Send>(
        &mut self,
        source: Option<EntityId>,
        event: E,
    ) -> Option<Delivery> {
        let source = match source {
            Some(source) => Some(self.slots.place(source)?.id),
            None => None,
        };
        let (index, repeated) = (self.events.channel::<E>(), self.clock.repeating);
        let channel = &mut self.events.channels[index];
        if !repeated {
            let source = source.map(EntityRef::from_id);
            channel.listeners.retain(|listener| {
                listener.upgrade().inspect(|inbox| inbox.put(source, &event)).is_some()
            });
        }
        let mut envelope = channel.spare.pop().unwrap_or_else(|| Box::new(None::<E>));
        *(&mut *envelope as &mut dyn Any).downcast_mut()? = Some(event);
        let source_serial = source.map_or(EVERYONE, |source| self.slots.serial(source));
        let numbers = 0..u64::MAX;
        Some(Delivery { envelope, channel: index, source, source_serial, numbers, repeated })
    }

    /// Runs the next handler, and leaves the rest of the delivery on the stack.
    pub(crate) fn deliver(&mut self, mut delivery: Delivery) {
        struct Running<'a> {
            core: &'a mut Core,
            key: Key,
            parts: Option<(Delivery, Handler)>,
        }

        impl Drop for Running<'_> {
            fn drop(&mut self) {
                let Some((delivery, handler)) = self.parts.take() else { return };
                self.core.events.source = None;
                self.core.tasks.stack.push(Task::Deliver(delivery));
                if let Some(subscriber) = self.core.events.by_source.get_mut(&self.key) {
                    subscriber.handler = Some(handler);
                }
            }
        }

        // A handler that subscribes must not extend this delivery.
        delivery.numbers.end = delivery.numbers.end.min(self.events.next_number);
        while let Some(key) = self.events.next_key(&delivery) {
            delivery.numbers.start = key.2 + 1;
            let Some(subscriber) = self.events.by_source.get_mut(&key) else { continue };
            let Some(place) = self.slots.place(subscriber.id) else { continue };
            let slot = self.slots[place.id];
            if slot.state.is_destroyed() || (delivery.repeated && !slot.has(Flags::PREDICTED)) {
                continue;
            }
            let Some(handler) = subscriber.handler.take() else { continue };
            self.events.source = delivery.source;
            let mut running = Running { core: self, key, parts: Some((delivery, handler)) };
            if let Some((delivery, handler)) = &mut running.parts
                && let Some(event) = delivery.envelope.event()
            {
                handler(running.core, place, event);
            }
            return;
        }
        delivery.envelope.empty();
        self.events.channels[delivery.channel].spare.push(delivery.envelope);
    }
}
