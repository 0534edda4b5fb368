//! The calls that wait for their senders' inputs to be applied.

use std::collections::{BTreeMap, VecDeque};

use crate::peer::ClientId;
use crate::server::client_events::IncomingRpc;

/// The calls of one client, of which none may overtake another.
#[derive(Debug, Default)]
struct Line {
    /// Each with its place among the calls of all clients.
    calls: VecDeque<(u64, IncomingRpc)>,
    bytes: usize,
}

/// The calls that have arrived and not run.
#[derive(Debug, Default)]
pub(crate) struct CallQueue {
    /// None is empty.
    lines: BTreeMap<ClientId, Line>,
    arrivals: u64,
}

impl CallQueue {
    pub(super) fn push(&mut self, client: ClientId, call: IncomingRpc) {
        let line = self.lines.entry(client).or_default();
        line.bytes += call.arguments.len();
        line.calls.push_back((self.arrivals, call));
        self.arrivals += 1;
    }

    /// Takes the call that arrived first, of those that are first in their line and `is_due`.
    pub(super) fn pop(
        &mut self,
        is_due: impl Fn(ClientId, &IncomingRpc) -> bool,
    ) -> Option<(ClientId, IncomingRpc)> {
        let due = self.lines.iter().filter_map(|(&client, line)| {
            let (arrival, call) = line.calls.front()?;
            is_due(client, call).then_some((arrival, client))
        });
        let (_, client) = due.min()?;
        let line = self.lines.get_mut(&client)?;
        let (_, call) = line.calls.pop_front()?;
        line.bytes -= call.arguments.len();
        if line.calls.is_empty() {
            self.lines.remove(&client);
        }
        Some((client, call))
    }

    /// Each client that has calls here, with how many and their bytes.
    pub(crate) fn sizes(&self) -> impl Iterator<Item = (ClientId, usize, usize)> {
        self.lines.iter().map(|(&client, line)| (client, line.calls.len(), line.bytes))
    }
}
