//! Applies the server's ticks to the world: each one's values, then its events, then its hooks.

mod family;

use std::sync::Arc;

use entity_core::extend::{self, Batch, RpcTarget};
use entity_core::{DestroyReason, EntityId, Scope, SpawnOptions, Tag, World};
use family::ServerFamily;

use super::easing::Easing;
use super::inbox::{Inbox, TickEvents};
use super::prediction::{Predictions, Revival, SpawnName};
use super::replicas::{Replica, Replicas};
use crate::bit_set::BitSet;
use crate::catalog::Catalog;
use crate::peer::{ClientId, OwnerChanged};
use crate::session::{Session, untyped};
use crate::shared::Shared;
use crate::spans::stage;
use crate::wire::{
    Allowance, Appearance, BitReader, Decoded, Event, EventCoder, Malformed, Version,
};

const NOT_HERE: Malformed = Malformed("an event is for an entity that is not here");

/// Turns what has arrived into changes of the world, and runs the hooks that they cause.
#[derive(Debug)]
pub(super) struct Playback {
    catalog: Arc<Catalog>,
    /// For the arguments of one RPC.
    allowance: Allowance,
    replicas: Shared<Replicas>,
    predictions: Shared<Predictions>,
    easing: Option<Shared<Easing>>,
    family: ServerFamily,
    /// The entities that the present events have brought into view, with their families as they were.
    arrivals: BitSet,
    /// The predicted spawns that the present events have confirmed. Their families and tags stay
    /// as predicted until the last event, since those that set them on the server may follow.
    confirmed: Vec<EntityId>,
    /// How many of the present events have begun. After a hook's panic, the rest follow.
    events_begun: u64,
    /// The entity whose constructing or destroying hooks are running. If one panics, the next frame
    /// does what should have followed them.
    in_transit: Option<EntityId>,
}

impl Playback {
    pub(super) fn new(
        catalog: Arc<Catalog>,
        allowance: Allowance,
        replicas: Shared<Replicas>,
        predictions: Shared<Predictions>,
        easing: Option<Shared<Easing>>,
    ) -> Self {
        Self {
            catalog,
            allowance,
            replicas,
            predictions,
            easing,
            family: ServerFamily::default(),
            arrivals: BitSet::default(),
            confirmed: Vec::new(),
            events_begun: 0,
            in_transit: None,
        }
    }

    /// Applies all that has arrived of the ticks up to `through`, oldest first.
    pub(super) fn play(
        &mut self,
        world: &mut World,
        inbox: &mut Inbox,
        through: u64,
    ) -> Decoded<()> {
        stage!(client, "playback");
        while let Some(version) = self.next_version(inbox).filter(|it| it.tick <= through) {
            self.move_to(world, version.tick);
            let mut batch = Batch::begin(world, version.tick);
            let teleported = self.replicas.borrow().apply_due(batch.world(), version)?;
            for id in teleported {
                batch.world().teleport(untyped(id));
            }
            // One message at a time, since a later one for the same tick may undo it.
            if let Some(events) = inbox.next_events().filter(|events| events.version <= version) {
                self.apply_events(&mut batch, events)?;
                inbox.pop_events(&mut self.replicas.borrow());
            }
            batch.finish();
        }
        self.move_to(world, through);
        Ok(())
    }

    /// Constructs again an entity that the client destroyed, and the server did not.
    pub(super) fn revive(&mut self, world: &mut World, tick: u64, revival: Revival) -> Decoded<()> {
        let Revival { replica, tag } = revival;
        self.replicas.borrow().reseat(replica);
        let mut batch = Batch::begin(world, tick);
        self.construct(&mut batch, Version::end_of(tick), replica, tag, true)?;
        self.finish_transit(&mut batch);
        batch.finish();
        Ok(())
    }

    /// The earliest version that has values or events waiting.
    fn next_version(&self, inbox: &Inbox) -> Option<Version> {
        let values = self.replicas.borrow().next_due();
        let events = inbox.next_events().map(|events| events.version);
        values.into_iter().chain(events).min()
    }

    /// Makes `tick` the applied one if it is newer, which undoes the client's own writes.
    fn move_to(&mut self, world: &mut World, tick: u64) {
        let Some(client) = Session::of(world).client() else { return };
        if client.applied_tick() < Some(tick) {
            // First, so that a timer's hook sees the values that it saw on the server.
            extend::follow_tick(world, tick);
            if let Some(client) = Session::of(world).client_mut() {
                client.set_applied_tick(tick);
            }
            self.replicas.borrow().revert_local_writes(world);
        }
    }

    fn apply_events(&mut self, batch: &mut Batch<'_>, events: &TickEvents) -> Decoded<()> {
        let mut input = BitReader::new(&events.coded);
        let mut coder = EventCoder::default();
        for _ in 0..self.events_begun {
            coder.read(&mut input)?;
        }
        self.finish_transit(batch);
        while self.events_begun < events.count {
            self.events_begun += 1;
            let (index, event) = coder.read(&mut input)?;
            self.apply_event(batch, events.version, index, event)?;
            self.finish_transit(batch);
        }
        self.predictions.borrow().finish_confirming(batch.world());
        while let Some(id) = self.confirmed.pop() {
            let tag = self.predictions.borrow().servers_tag(id).cloned();
            if let Some(tag) = tag {
                batch.set_tag(id, tag);
            }
            let parent = self.parent_here(batch.world(), id);
            batch.set_parent(id, parent, true);
        }
        self.events_begun = 0;
        self.arrivals = BitSet::default();
        Ok(())
    }

    fn apply_event(
        &mut self,
        batch: &mut Batch<'_>,
        version: Version,
        index: u32,
        event: Event<'_>,
    ) -> Decoded<()> {
        if let Event::Appear(appearance) = event {
            return self.appear(batch, version, index, appearance);
        }
        if let Event::Answer(answer) = event {
            let requests = &mut Session::of(batch.world()).requests;
            return requests.receive(answer, &self.catalog, self.allowance);
        }
        let replica = self.replicas.borrow().at(index).ok_or(NOT_HERE)?;
        match event {
            Event::Appear(_) | Event::Answer(_) => {}
            Event::Destroy(reason) => self.destroy(batch.world(), replica, reason),
            Event::Rpc { method, arguments } => {
                self.call(batch.world(), replica, method as usize, arguments)?;
            }
            Event::Parent(parent) => {
                self.family.set_parent(replica.id, parent);
                let parent = self.parent_here(batch.world(), replica.id);
                batch.set_parent(replica.id, parent, true);
            }
            Event::Tag(tag) => {
                let tag = tag.map(Tag::from);
                if let Some(kept) = self.predictions.borrow().servers_tag(replica.id) {
                    kept.clone_from(&tag);
                }
                batch.set_tag(replica.id, tag);
            }
            Event::Owner(new) => {
                let old = self.set_owner(batch.world(), replica, new);
                batch.world().emit(untyped(replica.id), OwnerChanged { old, new });
            }
        }
        Ok(())
    }

    fn appear(
        &mut self,
        batch: &mut Batch<'_>,
        version: Version,
        index: u32,
        appearance: Appearance<'_>,
    ) -> Decoded<()> {
        let Appearance { class, seat, newborn, parent, tag, owner, key, .. } = appearance;
        let id = EntityId::new(index, appearance.version).ok_or(NOT_HERE)?;
        let replica = self.replicas.borrow().add(id, class, seat)?;
        let tag = tag.map(Tag::from);
        let predicted_defaults = key.and_then(|key| {
            let (name, revival) =
                (SpawnName { tick: version.tick, key }, Revival { replica, tag: tag.clone() });
            let mut predictions = self.predictions.borrow();
            if let Some(easing) = &self.easing
                && let Some(first_id) = predictions.first_id(replica.class(), name)
            {
                easing.borrow().rename(first_id, id);
            }
            predictions.confirm(batch, &mut self.replicas.borrow(), name, revival)
        });
        self.family.set_parent(id, parent);
        if owner.is_some() {
            self.set_owner(batch.world(), replica, owner);
        }
        if let Some(defaults) = predicted_defaults {
            self.confirmed.push(id);
            let defaults = Some(defaults.row(0));
            return self.replicas.borrow().apply_first(batch.world(), replica, version, defaults);
        }

        self.arrivals.set(index, !newborn);
        let family_hooks = !parent.is_some_and(|parent| self.came_together(parent, id));
        self.construct(batch, version, replica, tag, family_hooks)
    }

    fn construct(
        &mut self,
        batch: &mut Batch<'_>,
        version: Version,
        replica: Replica,
        tag: Option<Tag>,
        family_hooks: bool,
    ) -> Decoded<()> {
        let mut options = SpawnOptions::new();
        if let Some(parent) = self.parent_here(batch.world(), replica.id) {
            options = options.parent(untyped(parent));
        }
        if let Some(tag) = tag {
            options = options.tag(tag);
        }
        self.in_transit = Some(replica.id);
        let class = self.catalog[replica.class()].info.id;
        let mut values = Ok(());
        let is_spawned = batch.spawn(class, replica.id, options, family_hooks, |world| {
            values = self.replicas.borrow().apply_first(world, replica, version, None);
            values.is_ok()
        });
        values?;
        if !is_spawned {
            return Err(Malformed("an entity appears under an id that is in use"));
        }
        Ok(())
    }

    fn destroy(&mut self, world: &mut World, replica: Replica, reason: DestroyReason) {
        {
            let mut replicas = self.replicas.borrow();
            if self.catalog[replica.class()].info.predicted {
                self.predictions.borrow().remove(world, &mut replicas, replica);
            }
            replicas.remove(replica);
        }
        self.family.set_parent(replica.id, None);
        self.in_transit = Some(replica.id);
        extend::destroy(world, replica.id, reason);
    }

    /// Links the children that were waiting for an entity that has come, or forgets one that has gone.
    fn finish_transit(&mut self, batch: &mut Batch<'_>) {
        let Some(id) = self.in_transit else { return };
        if batch.world().is_alive(untyped(id)) {
            for child in self.family.children(id) {
                batch.set_parent(child, Some(id), !self.came_together(id, child));
            }
        } else {
            Session::of(batch.world()).forget(id);
        }
        self.in_transit = None;
    }

    fn came_together(&self, parent: EntityId, child: EntityId) -> bool {
        self.arrivals.contains(parent.index()) && self.arrivals.contains(child.index())
    }

    /// The entity's parent on the server, if this client has it.
    fn parent_here(&self, world: &World, child: EntityId) -> Option<EntityId> {
        self.family.parent(child).filter(|&parent| world.is_alive(untyped(parent)))
    }

    /// Gives the old owner.
    fn set_owner(
        &mut self,
        world: &mut World,
        replica: Replica,
        owner: Option<ClientId>,
    ) -> Option<ClientId> {
        let session = Session::of(world);
        let is_mine = owner.is_some() && owner == session.local_client();
        let old = match owner {
            Some(owner) => session.owners.set(replica.id, owner),
            None => session.owners.clear(replica.id),
        };
        if !is_mine {
            session.inputs.forget(replica.id);
        }
        if self.catalog[replica.class()].info.predicted {
            if is_mine {
                self.predictions.borrow().start(world, replica);
            } else {
                self.stop_predicting(world, replica);
            }
        }
        old
    }

    /// Takes an entity from this client's present to the server's past, if it was predicted.
    fn stop_predicting(&mut self, world: &mut World, replica: Replica) {
        let (id, tick) = (replica.id, world.tick());
        let easing = self.easing.as_ref().filter(|_| self.predictions.borrow().contains(id));
        if let Some(easing) = easing {
            Easing::note_drawn(easing, world, id);
            easing.borrow().check_teleports(id, tick, self.replicas.borrow().teleports(id, tick));
        }
        self.predictions.borrow().stop(world, &mut self.replicas.borrow(), replica);
        if let Some(easing) = easing {
            Easing::absorb_jump(easing, world, id);
        }
    }

    fn call(
        &self,
        world: &mut World,
        replica: Replica,
        method: usize,
        arguments: &[u8],
    ) -> Decoded<()> {
        const BAD: Malformed =
            Malformed("an RPC is unknown, or its arguments are not of their types");
        let class = &self.catalog[replica.class()];
        if class.info.rpcs.get(method).is_none_or(|rpc| rpc.target == RpcTarget::Server) {
            return Err(BAD);
        }
        let arguments = class.rpcs[method].decode(arguments, self.allowance)?;
        self.predictions.borrow().prepare_for_rpc(world, replica.id);
        if extend::call_rpc(world, replica.id, method, arguments.row(0)) {
            Ok(())
        } else {
            Err(BAD)
        }
    }
}
