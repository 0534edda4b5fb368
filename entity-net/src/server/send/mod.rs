//! Makes each client's packets for a tick, in three stages.
//!
//! 1. `choose` decides what the client should be told: its events, and the values that it lacks.
//! 2. `encode` turns those values into chunks, each once a tick for all of a thread's clients.
//! 3. `pack` puts the stream's bytes and the chunks into packets.
//!
//! Events pass the first two stages before the other values do, since the values that go with
//! events are no longer lacking. In between, the `quota` says how much the link has room for.
//! The `senders` do all this for each client, on one thread or several.

mod choose;
mod chunk_key;
mod encode;
mod pack;
mod quota;
mod senders;
mod state;

use choose::{ChosenEvents, ChosenValues, RequiredValues};
use encode::{ChunkCache, EventEncoder, Outcome, ValueEncoder};
use pack::{Load, Packer, Summary};
use quota::Quota;
use senders::SendReport;
pub(super) use senders::Senders;
pub(super) use state::TickState;

use super::downlink::Downlink;
use super::remote_client::RemoteClient;
use super::settings::Settings;
use crate::peer::DisconnectReason;
use crate::spans::stage;
use crate::wire::Lanes;

/// The working memory of the three stages, which one client uses after another.
#[derive(Debug)]
// So that two threads' senders share no line of the cache.
#[repr(align(128))]
struct Sender {
    events: ChosenEvents,
    required: RequiredValues,
    values: ChosenValues,
    cache: ChunkCache,
    event_encoder: EventEncoder,
    value_encoder: ValueEncoder,
    packer: Packer,
    report: SendReport,
}

impl Sender {
    fn new(settings: &Settings) -> Self {
        Self {
            events: ChosenEvents::default(),
            required: RequiredValues::default(),
            values: ChosenValues::default(),
            cache: ChunkCache::new(&settings.catalog),
            event_encoder: EventEncoder::default(),
            value_encoder: ValueEncoder::default(),
            packer: Packer::default(),
            report: SendReport::default(),
        }
    }

    /// Makes the packets of these clients, and leaves a report.
    fn send_to_each<'a>(
        &mut self,
        state: &TickState<'_>,
        clients: impl Iterator<Item = &'a mut RemoteClient>,
    ) {
        self.events.begin_tick();
        self.cache.begin_tick(state.snapshot.history().block_count());
        for client in clients {
            match self.send_to(state, client) {
                Ok(Some(summary)) => self.report.floor = self.report.floor.min(summary.floor),
                Ok(None) => {}
                Err(reason) => self.report.failures.push((client.id(), reason)),
            }
        }
        self.cache.end_tick();
    }

    fn send_to(
        &mut self,
        state: &TickState<'_>,
        client: &mut RemoteClient,
    ) -> Result<Option<Summary>, DisconnectReason> {
        let is_playing = client.is_admitted() && state.snapshot.version().is_some();
        if is_playing {
            self.queue_events(state, client)?;
        }
        let downlink = &mut client.downlink;
        state.settings.config.check_backlog(downlink.connection.backlog())?;
        if !state.is_send {
            return Ok(None);
        }

        downlink.begin_send();
        let quota = Quota::for_tick(downlink);
        self.value_encoder.clear();
        let mut outcome = Outcome::default();
        let mut summary = None;
        if is_playing {
            outcome = self.encode_values(state, quota, downlink)?;
            downlink.floor = downlink.floor.max(self.values.floor());
            summary = Some(Summary {
                floor: self.values.floor(),
                completes_predicted: !self.values.omits_predicted() && !outcome.omits_predicted,
                predicted_large: self.values.predicted_large().max(outcome.predicted_large),
            });
        }

        let streams = quota.finish(outcome, downlink);
        let load = Load { summary, chunks: self.value_encoder.ready(), streams };
        let has_load = !load.chunks.is_empty() || streams != Lanes::default();
        if has_load || downlink.is_tick_packet_due() {
            self.packer.pack(state, &self.cache, load, downlink);
            downlink.note_tick_packet();
        }
        downlink.end_send(outcome.has_leftovers);
        Ok(summary)
    }

    fn queue_events(
        &mut self,
        state: &TickState<'_>,
        client: &mut RemoteClient,
    ) -> Result<(), DisconnectReason> {
        stage!(server, "events");
        let Self { events, required, cache, event_encoder: encoder, .. } = self;
        events.choose(state, client);
        required.choose(state, events, client);
        encoder.begin(&client.downlink);
        encoder.add_values(state, cache, required, &mut client.downlink)?;
        let room = RequiredValues::room_for_owed(state, &client.downlink);
        // A large value is begun only when the last has gone, so that none goes stale in the stream.
        let large = &client.downlink.connection.send_streams.large;
        let with_large = large.sent() == large.end();
        while (encoder.value_bytes(&client.downlink) as f64) < room
            && required.choose_owed(state, client, with_large)
        {
            encoder.add_values(state, cache, required, &mut client.downlink)?;
        }
        encoder.finish(state, events, &mut client.downlink);
        events.forget_destroyed(&mut client.downlink);
        Ok(())
    }

    fn encode_values(
        &mut self,
        state: &TickState<'_>,
        quota: Quota,
        downlink: &mut Downlink,
    ) -> Result<Outcome, DisconnectReason> {
        stage!(server, "values");
        downlink.baselines.refresh(state.snapshot.history(), downlink.read());
        self.values.choose(state, downlink, quota.reach(downlink));
        if quota.is_limited() {
            self.values.sort_by_urgency();
        }
        let room = quota.room_for_values(downlink);
        self.value_encoder.encode(state, &mut self.cache, self.values.candidates(), room, downlink)
    }
}

/// In a frame with no send, goes on with what the link's rate held back of the streams. Many small
/// bursts fit a short queue where one large one would not.
pub(super) fn send_backlog_if_due(downlink: &mut Downlink) {
    if downlink.is_backlog_due() {
        downlink.begin_send();
        let streams = Quota::new(downlink).finish_between_ticks(downlink);
        downlink.send_stream_bytes(streams);
        downlink.end_send(false);
    }
}
