//! The calls that wait for their senders' inputs to be applied.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use crate::peer::ClientId;
use crate::server::client_events::IncomingRpc;

/// The calls of one client, of which none may overtake another.
#[derive(Debug, Default)]
struct Line {
    /// Each with its place among the calls of all clients.
    calls: VecDeque<(u64, IncomingRpc)>,
    bytes: usize,
}

/// The calls that have arrived and not run. Each line's first is either `waiting` or `due`.
#[derive(Debug, Default)]
pub(crate) struct CallQueue {
    /// None is empty.
    lines: BTreeMap<ClientId, Line>,
    /// By the tick that they wait for.
    waiting: BTreeSet<(u64, ClientId)>,
    /// By their arrival.
    due: BTreeSet<(u64, ClientId)>,
    arrivals: u64,
}

impl CallQueue {
    pub(super) fn push(&mut self, client: ClientId, call: IncomingRpc) {
        let line = self.lines.entry(client).or_default();
        if line.calls.is_empty() {
            self.waiting.insert((call.before_tick, client));
        }
        line.bytes += call.arguments.len();
        line.calls.push_back((self.arrivals, call));
        self.arrivals += 1;
    }

    /// Has a client's calls wait for no tick. False if it has none.
    pub(super) fn release(&mut self, client: ClientId) -> bool {
        let Some(line) = self.lines.get_mut(&client) else { return false };
        if self.waiting.remove(&(line.calls[0].1.before_tick, client)) {
            self.waiting.insert((0, client));
        }
        line.calls.iter_mut().for_each(|(_, call)| call.before_tick = 0);
        true
    }

    /// Takes the call that arrived first, of those that are first in their line and wait for no
    /// tick from `next_tick` on.
    pub(super) fn pop(&mut self, next_tick: u64) -> Option<(ClientId, IncomingRpc)> {
        while let Some(&(before_tick, client)) = self.waiting.first()
            && before_tick <= next_tick
        {
            self.waiting.pop_first();
            self.due.insert((self.lines[&client].calls[0].0, client));
        }
        let (_, client) = self.due.pop_first()?;
        let line = self.lines.get_mut(&client)?;
        let (_, call) = line.calls.pop_front()?;
        line.bytes -= call.arguments.len();
        match line.calls.front() {
            Some((_, next)) => _ = self.waiting.insert((next.before_tick, client)),
            None => _ = self.lines.remove(&client),
        }
        Some((client, call))
    }

    /// Each client that has calls here, with how many and their bytes.
    pub(crate) fn sizes(&self) -> impl Iterator<Item = (ClientId, usize, usize)> {
        self.lines.iter().map(|(&client, line)| (client, line.calls.len(), line.bytes))
    }
}

#[cfg(test)]
mod tests {
    use entity_core::EntityId;

    use super::*;
    use crate::wire::ViewTime;

    #[test]
    fn due_calls_come_in_order_of_arrival_and_none_overtakes_in_its_line() {
        let mut queue = CallQueue::default();
        for (method, (client, before_tick)) in
            [(0, 5), (1, 3), (0, 0), (2, 9), (1, 5), (2, 8)].into_iter().enumerate()
        {
            let call = IncomingRpc {
                entity: EntityId::new(0, 0).unwrap(),
                method,
                view_time: ViewTime::default(),
                before_tick,
                wants_answer: false,
                arguments: Vec::new(),
            };
            queue.push(ClientId(client), call);
        }
        let due_before = |queue: &mut CallQueue, tick| -> Vec<_> {
            std::iter::from_fn(|| queue.pop(tick)).map(|(_, call)| call.method).collect()
        };
        assert_eq!(due_before(&mut queue, 2), [0; 0]);
        assert_eq!(due_before(&mut queue, 5), [0, 1, 2, 4]);
        assert!(queue.release(ClientId(2)) && !queue.release(ClientId(0)));
        assert_eq!(due_before(&mut queue, 5), [3, 5]);
    }
}
