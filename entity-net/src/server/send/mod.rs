//! Makes each client's packets for a tick, in three stages.
//!
//! 1. `choose` decides what the client should be told: its events, and the values that it lacks.
//! 2. `encode` turns those values into chunks, each once a tick for all clients.
//! 3. `pack` puts the stream's bytes and the chunks into packets.
//!
//! Events pass the first two stages before the other values do, since the values that go with
//! events are no longer lacking.

mod choose;
mod chunk_key;
mod encode;
mod pack;
mod state;

use choose::{ChosenEvents, ChosenValues};
use chunk_key::ChunkKey;
use encode::Encoder;
use pack::{Packer, Summary};
pub(super) use state::{Occasion, TickState};

use super::relevancy::Relevancy;
use super::remote_client::RemoteClient;
use super::settings::Settings;
use crate::MAX_PACKET_BYTES;
use crate::peer::{ClientId, DisconnectReason};
use crate::stats::Tally;
use crate::wire::HEADER_ROOM;

/// The stream's most bytes in one send. A join goes no faster, so a default socket buffer holds it.
const STREAM_BURST: usize = 48 * (MAX_PACKET_BYTES - HEADER_ROOM);

/// Values wait while the message that they build on is further than this from being acknowledged.
const NEAR_ENOUGH: u64 = 2 * STREAM_BURST as u64;

/// How a tick's sending went.
#[derive(Debug)]
pub(super) struct SendReport {
    /// The clients that passed a limit.
    pub(super) failures: Vec<(ClientId, DisconnectReason)>,
    /// No client has a baseline before this tick.
    pub(super) floor: u64,
}

/// The working memory of the three stages, which one client uses after another.
#[derive(Debug)]
pub(super) struct Sender {
    events: ChosenEvents,
    required: Vec<ChunkKey>,
    values: ChosenValues,
    encoder: Encoder,
    packer: Packer,
}

impl Sender {
    pub(super) fn new(settings: &Settings) -> Self {
        Self {
            events: ChosenEvents::default(),
            required: Vec::new(),
            values: ChosenValues::default(),
            encoder: Encoder::new(&settings.catalog),
            packer: Packer::default(),
        }
    }

    pub(super) fn tally(&self) -> &Tally {
        self.encoder.cache.tally()
    }

    pub(super) fn send_to_all<'a>(
        &mut self,
        state: &TickState<'_>,
        relevancy: &mut Relevancy,
        clients: impl Iterator<Item = &'a mut RemoteClient>,
    ) -> SendReport {
        let mut report = SendReport { failures: Vec::new(), floor: state.tick };
        self.events.begin_tick();
        self.encoder.cache.begin_tick(state.snapshot.history().block_count());
        for client in clients {
            match self.send_to(state, relevancy, client) {
                Ok(Some(summary)) => report.floor = report.floor.min(summary.floor),
                Ok(None) => {}
                Err(reason) => report.failures.push((client.id(), reason)),
            }
        }
        self.encoder.cache.end_tick();
        report
    }

    fn send_to(
        &mut self,
        state: &TickState<'_>,
        relevancy: &mut Relevancy,
        client: &mut RemoteClient,
    ) -> Result<Option<Summary>, DisconnectReason> {
        let Settings { config, .. } = state.settings;
        let is_sending = state.occasion != Occasion::BetweenSends;
        if is_sending {
            client.downlink.begin_send(state.now, state.settings.send_interval());
            client.budget.earn(config.byte_budget, state.settings.send_interval());
        }
        let stream_room = STREAM_BURST.min(client.budget.for_events());

        let mut summary = None;
        self.encoder.begin_client();
        if client.is_admitted() && state.snapshot.tick().is_some() {
            self.prepare_events(state, relevancy, client)?;
            if is_sending {
                summary = Some(self.prepare_values(state, stream_room, client)?);
            }
            self.encoder.finish_message(state.tick, &self.events, &mut client.downlink);
            config.check_backlog(client.downlink.connection.send_stream.backlog())?;
        }
        if is_sending && client.budget.credit() > 0.0 {
            let downlink = &mut client.downlink;
            let bytes = self.packer.pack(state, &self.encoder, summary, stream_room, downlink);
            client.budget.spend(bytes);
        }
        Ok(summary)
    }

    fn prepare_events(
        &mut self,
        state: &TickState<'_>,
        relevancy: &mut Relevancy,
        client: &mut RemoteClient,
    ) -> Result<(), DisconnectReason> {
        self.events.choose(state, relevancy, client);
        self.events.required_chunks(state, client, &mut self.required);
        self.encoder.encode_required(state, &self.required, &mut client.downlink)?;
        self.events.forget_destroyed(&mut client.downlink.baselines);
        Ok(())
    }

    fn prepare_values(
        &mut self,
        state: &TickState<'_>,
        stream_room: usize,
        client: &mut RemoteClient,
    ) -> Result<Summary, DisconnectReason> {
        let RemoteClient { downlink, budget, .. } = client;
        downlink.baselines.refresh(state.snapshot.history(), downlink.messages().acked());

        let stream = &downlink.connection.send_stream;
        let stream_end = stream.end() + self.encoder.message_len(&self.events) as u64;
        let reach = (stream.sent() + stream_room as u64).min(stream.acked() + NEAR_ENOUGH);
        let is_in_reach =
            |number| downlink.messages().end_of(number).unwrap_or(stream_end) <= reach;
        self.values.choose(state, downlink, is_in_reach);
        if budget.is_limited() {
            self.values.sort_by_urgency();
        }

        let for_stream = ((stream_end - stream.sent()) as usize).min(stream_room);
        let credit = budget.credit() - for_stream as f64;
        let candidates = self.values.candidates();
        let leftovers = self.encoder.encode_candidates(state, candidates, credit, downlink)?;
        budget.set_values_waiting(leftovers.any);

        // A tick that is sent a second time must not be checked against prediction again.
        let completes_predicted = state.occasion != Occasion::Heartbeat
            && !self.values.omits_predicted()
            && !leftovers.any_predicted;
        Ok(Summary { floor: self.values.floor(), completes_predicted })
    }
}
