//! Runs after each of the server's ticks: takes the tick into the snapshot, and sends it.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use entity_core::extend::Driver;
use entity_core::{EntityId, Scope, World};

use super::calls::{Calls, Service};
use super::clients::Clients;
use super::relevancy::{Relevancy, Views};
use super::send::{Senders, TickState, send_backlog_if_due};
use super::settings::Settings;
use super::snapshot::Snapshot;
use crate::peer::{ClientId, DisconnectReason, OwnerChanged};
use crate::session::{Session, untyped};
use crate::shared::Shared;
use crate::spans::stage;
use crate::stats::Traffic;

/// While no tick runs, it sends this often.
const HEARTBEAT: Duration = Duration::from_millis(100);

/// Keeps every client up to date with the world.
pub(super) struct Replicator {
    pub(super) settings: Settings,
    pub(super) clients: Clients,
    pub(super) calls: Calls,
    /// The world has these too, so that hooks can rewind and views can be explained.
    snapshot: Shared<Snapshot>,
    relevancy: Shared<Relevancy>,
    senders: Senders,
    /// How fast the world's time runs in this frame, for clients to follow.
    time_scale: f32,
    ticks_since_send: u32,
    /// The first tick that has not run to its end.
    unfinished_tick: u64,
    /// When a tick last ran, or a heartbeat stood in for one.
    last_tick: Duration,
    /// The events that wait to be emitted. They are kept here, so that a hook's panic loses none.
    handovers: VecDeque<(EntityId, OwnerChanged)>,
}

impl Driver for Replicator {
    fn before_tick(&mut self, world: &mut World) {
        self.calls.begin_tick(world.tick());
        self.serve_calls(world);
    }

    fn after_tick(&mut self, world: &mut World) {
        self.unfinished_tick = world.tick() + 1;
        self.ticks_since_send = (self.ticks_since_send + 1) % self.settings.config.send_every;
        self.last_tick = self.clients.now();
        self.take_in(world, world.tick());
        self.replicate(world, self.ticks_since_send == 0);
        self.release_ids(world);
        self.emit_handovers(world);
    }
}

impl Replicator {
    pub(super) fn new(world: &mut World, settings: Settings, relevancy: Relevancy) -> Self {
        let snapshot = Shared::new(Snapshot::new(&settings));
        let relevancy = Shared::new(relevancy);
        world.insert_resource(snapshot.clone());
        world.insert_resource(Views { relevancy: relevancy.clone(), viewers: BTreeMap::new() });
        Self {
            senders: Senders::new(&settings),
            settings,
            clients: Clients::default(),
            calls: Calls::default(),
            snapshot,
            relevancy,
            time_scale: 1.0,
            ticks_since_send: 0,
            unfinished_tick: 0,
            last_tick: Duration::ZERO,
            handovers: VecDeque::new(),
        }
    }

    pub(super) fn set_time_scale(&mut self, time_scale: f32) {
        self.time_scale = time_scale;
    }

    pub(super) fn traffic(&self) -> Traffic {
        self.senders.traffic(&self.settings)
    }

    pub(super) fn handle_packet(&mut self, world: &mut World, client: ClientId, packet: &[u8]) {
        stage!(server, "receive");
        let snapshot = self.snapshot.borrow();
        let has_acked_events =
            self.clients.handle_packet(client, packet, world, &snapshot, &self.settings);
        drop(snapshot);
        if has_acked_events {
            self.release_ids(world);
        }
    }

    /// Settles which RPCs are due as a frame begins. In a pause none waits for inputs.
    pub(super) fn begin_calls(&mut self, is_paused: bool) {
        self.calls.begin_frame(if is_paused { u64::MAX } else { self.unfinished_tick });
    }

    /// Runs the clients' RPCs that are due.
    pub(super) fn serve_calls(&mut self, world: &mut World) {
        let Self { calls, clients, snapshot, settings, .. } = self;
        calls.serve(Service { world, clients, snapshot, settings });
    }

    /// Sends what is due though no tick has sent it. If none has run for a while, that is a
    /// heartbeat, which in a pause brings what has changed meanwhile.
    pub(super) fn end_frame(&mut self, world: &mut World) {
        let now = self.clients.now();
        if now - self.last_tick >= HEARTBEAT.max(self.settings.period * 2) {
            self.last_tick = now;
            if self.time_scale == 0.0 {
                self.amend_last_tick(world);
            }
            self.replicate(world, true);
            self.release_ids(world);
            self.emit_handovers(world);
        }
        for client in self.clients.iter_mut() {
            send_backlog_if_due(&mut client.downlink);
        }
    }

    /// Ends connections, after giving each all that the world has done until now. No hook runs.
    pub(super) fn end_and_drain(
        &mut self,
        world: &mut World,
        leavers: Vec<(ClientId, DisconnectReason)>,
    ) {
        if leavers.iter().any(|&(client, _)| self.clients.get(client).is_some()) {
            self.amend_last_tick(world);
            // The last events have a message of their own, as the values may take too long.
            self.replicate(world, false);
            for &(client, _) in &leavers {
                self.clients.mark_leaving(client);
            }
            self.replicate(world, false);
        }
        for (client, reason) in leavers {
            self.clients.end(client, reason);
        }
    }

    /// Frees the ids whose destroys every client has acknowledged.
    pub(super) fn release_ids(&self, world: &mut World) {
        let mut snapshot = self.snapshot.borrow();
        if let Some(oldest) = snapshot.oldest_held_tick()
            && let Some(horizon) = self.clients.read_horizon(oldest)
        {
            snapshot.release_ids_before(world, horizon);
        }
    }

    fn take_in(&mut self, world: &mut World, tick: u64) {
        stage!(server, "snapshot");
        let mut snapshot = self.snapshot.borrow();
        snapshot.take_in(world, tick, &*self.relevancy.borrow());
        self.handovers.extend(snapshot.handovers());
        self.clients.iter_mut().for_each(|client| client.answers.note_taken_in());
    }

    /// Takes in what was done between ticks, as part of the last one that began.
    fn amend_last_tick(&mut self, world: &mut World) {
        self.take_in(world, world.tick().saturating_sub(1));
    }

    fn emit_handovers(&mut self, world: &mut World) {
        while let Some((id, event)) = self.handovers.pop_front() {
            world.emit(untyped(id), event);
        }
    }

    /// Gives each client the snapshot's events, and if this `is_send` its packets.
    fn replicate(&mut self, world: &mut World, is_send: bool) {
        let Self { settings, clients, relevancy, senders, .. } = self;
        let (mut snapshot, relevancy) = (self.snapshot.borrow(), &mut *relevancy.borrow());
        relevancy.begin_tick(world, &snapshot, clients);

        let Some(game) = Session::get(world).and_then(Session::server) else { return };
        let state = TickState {
            version: snapshot.version().unwrap_or_default(),
            time_scale: self.time_scale,
            is_send,
            relevancy,
            game,
            snapshot: &snapshot,
            settings,
        };
        let report = senders.send_to_all(&state, clients.iter_mut());

        relevancy.end_tick(&snapshot, clients);
        snapshot.end_tick(Session::of(world));
        for (client, reason) in report.failures {
            clients.end(client, reason);
        }
        if is_send {
            snapshot.trim_history(report.floor, settings);
        }
    }
}
