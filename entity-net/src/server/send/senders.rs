//! Shares the clients out between threads. A client's packets depend only on the tick and on what is
//! kept for that client, so they are the same whichever thread makes them.

use super::{Sender, TickState};
use crate::peer::{ClientId, DisconnectReason};
use crate::server::remote_client::RemoteClient;
use crate::server::settings::Settings;
use crate::spans::stage;
use crate::stats::{Tally, Traffic};

/// How a tick's sending went.
#[derive(Debug)]
pub(in crate::server) struct SendReport {
    /// The clients that passed a limit, oldest first.
    pub(in crate::server) failures: Vec<(ClientId, DisconnectReason)>,
    /// No client has a baseline before this tick.
    pub(in crate::server) floor: u64,
}

impl Default for SendReport {
    fn default() -> Self {
        Self { failures: Vec::new(), floor: u64::MAX }
    }
}

/// A sender for each thread that has been used: one or more.
#[derive(Debug)]
pub(in crate::server) struct Senders(Vec<Sender>);

impl Senders {
    pub(in crate::server) fn new(settings: &Settings) -> Self {
        Self(vec![Sender::new(settings)])
    }

    pub(in crate::server) fn traffic(&self, settings: &Settings) -> Traffic {
        let mut total = Tally::new(&settings.catalog);
        self.0.iter().for_each(|sender| total.add(sender.cache.tally()));
        total.traffic(&settings.catalog)
    }

    pub(in crate::server) fn send_to_all<'a>(
        &mut self,
        state: &TickState<'_>,
        clients: impl ExactSizeIterator<Item = &'a mut RemoteClient> + Send,
    ) -> SendReport {
        stage!(server, "send");
        match threads_for(state, clients.len()) {
            #[cfg(feature = "rayon")]
            threads @ 2.. => self.send_on_the_pool(state, clients, threads),
            _ => self.0[0].send_to_each(state, clients),
        }
        let mut total = SendReport { failures: Vec::new(), floor: state.tick() };
        for report in self.0.iter_mut().map(|sender| std::mem::take(&mut sender.report)) {
            total.floor = total.floor.min(report.floor);
            total.failures.extend(report.failures);
        }
        total.failures.sort_unstable_by_key(|&(client, _)| client);
        total
    }

    #[cfg(feature = "rayon")]
    fn send_on_the_pool<'a>(
        &mut self,
        state: &TickState<'_>,
        clients: impl Iterator<Item = &'a mut RemoteClient> + Send,
        threads: usize,
    ) {
        use rayon::prelude::*;

        self.0.resize_with(self.0.len().max(threads), || Sender::new(state.settings));
        // Each takes the next client when it is free, since a join costs far more than the rest.
        let queue = std::sync::Mutex::new(clients);
        self.0[..threads].par_iter_mut().for_each(|sender| {
            sender.send_to_each(state, std::iter::from_fn(|| queue.lock().ok()?.next()));
        });
    }
}

/// Waking a thread takes as long as a few clients do, or many if little has changed.
#[cfg(feature = "rayon")]
fn threads_for(state: &TickState<'_>, clients: usize) -> usize {
    const CLIENTS_A_THREAD: usize = 4;
    const CHUNKS_A_THREAD: usize = 256;

    let mut worthwhile = clients / CLIENTS_A_THREAD;
    if !state.relevancy.is_active() {
        let chunks = clients * state.snapshot.history().dirty_blocks().len();
        worthwhile = worthwhile.min(chunks / CHUNKS_A_THREAD);
    }
    // Even asking for its size would start the pool.
    if worthwhile < 2 { 1 } else { worthwhile.min(rayon::current_num_threads()) }
}

#[cfg(not(feature = "rayon"))]
fn threads_for(_: &TickState<'_>, _clients: usize) -> usize {
    1
}
