//! Runs after each of the server's ticks: takes the tick into the snapshot, and sends it.

use std::collections::VecDeque;
use std::time::Duration;

use entity_core::extend::Driver;
use entity_core::{EntityId, Scope, World};

use super::clients::Clients;
use super::relevancy::Relevancy;
use super::send::{Occasion, Sender, TickState};
use super::settings::Settings;
use super::snapshot::Snapshot;
use crate::peer::{ClientId, OwnerChanged};
use crate::session::{Session, untyped};
use crate::shared::Shared;
use crate::stats::Traffic;

/// While the world is paused, it sends this often.
const HEARTBEAT: Duration = Duration::from_millis(100);

/// Keeps every client up to date with the world.
pub(super) struct Replicator {
    pub(super) settings: Settings,
    pub(super) clients: Clients,
    /// The world has it too, so that hooks can rewind.
    snapshot: Shared<Snapshot>,
    relevancy: Relevancy,
    sender: Sender,
    /// How fast the world's time runs in this frame, for clients to follow.
    time_scale: f32,
    ticks_since_send: u32,
    last_replicated: Duration,
    /// The events that wait to be emitted. They are kept here, so that a hook's panic loses none.
    handovers: VecDeque<(EntityId, OwnerChanged)>,
}

impl Driver for Replicator {
    fn after_tick(&mut self, world: &mut World) {
        self.ticks_since_send = (self.ticks_since_send + 1) % self.settings.config.send_every;
        {
            let mut snapshot = self.snapshot.borrow();
            snapshot.take_in(world, &self.relevancy);
            self.handovers.extend(snapshot.handovers());
        }
        let is_due = self.ticks_since_send == 0;
        self.replicate(world, if is_due { Occasion::Send } else { Occasion::BetweenSends });
        self.release_ids(world);
        while let Some((id, event)) = self.handovers.pop_front() {
            world.emit(untyped(id), event);
        }
    }
}

impl Replicator {
    pub(super) fn new(world: &mut World, settings: Settings, relevancy: Relevancy) -> Self {
        let snapshot = Shared::new(Snapshot::new(&settings));
        world.insert_resource(snapshot.clone());
        Self {
            sender: Sender::new(&settings),
            settings,
            clients: Clients::default(),
            snapshot,
            relevancy,
            time_scale: 1.0,
            ticks_since_send: 0,
            last_replicated: Duration::ZERO,
            handovers: VecDeque::new(),
        }
    }

    pub(super) fn set_time_scale(&mut self, time_scale: f32) {
        self.time_scale = time_scale;
    }

    pub(super) fn traffic(&self) -> Traffic {
        self.sender.tally().traffic(&self.settings.catalog)
    }

    pub(super) fn handle_packet(&mut self, world: &mut World, client: ClientId, packet: &[u8]) {
        let snapshot = self.snapshot.borrow();
        let has_acked_events =
            self.clients.handle_packet(client, packet, world, &snapshot, &self.settings);
        drop(snapshot);
        if has_acked_events {
            self.release_ids(world);
        }
    }

    /// Keeps connections alive if no tick has run for a while.
    pub(super) fn send_heartbeat_if_due(&mut self, world: &mut World) {
        if self.clients.now() - self.last_replicated >= HEARTBEAT.max(self.settings.period * 2) {
            self.replicate(world, Occasion::Heartbeat);
        }
    }

    /// Frees the ids whose destroys every client has acknowledged.
    pub(super) fn release_ids(&self, world: &mut World) {
        let mut snapshot = self.snapshot.borrow();
        if let Some(oldest) = snapshot.oldest_held_id()
            && let Some(unacked) = self.clients.first_unacked_tick_after(oldest)
        {
            snapshot.release_ids_before(world, unacked);
        }
    }

    /// Gives each client the snapshot's tick.
    fn replicate(&mut self, world: &mut World, occasion: Occasion) {
        let Self { settings, clients, relevancy, sender, .. } = self;
        let mut snapshot = self.snapshot.borrow();
        self.last_replicated = clients.now();
        relevancy.begin_tick(world, &snapshot, clients.viewers());

        let Some(game) = Session::get(world).and_then(Session::server) else { return };
        let state = TickState {
            tick: snapshot.tick().unwrap_or(0),
            now: clients.now(),
            time_scale: self.time_scale,
            occasion,
            world,
            game,
            snapshot: &snapshot,
            settings,
        };
        let report = sender.send_to_all(&state, relevancy, clients.iter_mut());

        relevancy.end_tick(&snapshot, clients.viewers());
        snapshot.end_tick(Session::of(world));
        for (client, reason) in report.failures {
            clients.end(client, reason);
        }
        if occasion != Occasion::BetweenSends {
            snapshot.trim_history(report.floor, settings);
        }
    }
}
