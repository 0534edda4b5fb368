//! Turns inputs that are set each frame, or arrive in packets, into one input for each tick.

use std::collections::{BTreeMap, VecDeque};

use entity_core::EntityId;
use entity_core::extend::{Layout, Leaf, LeafKind, Records};

use crate::ClientId;
use crate::wire::{Sample, ViewTime};

/// How many ticks ahead of the server a client's input may be, and how many a client keeps.
pub(crate) const MOST_SAMPLES: usize = 256;

/// The inputs of one entity.
#[derive(Debug, Default)]
pub(crate) struct Controls {
    /// What the next tick gets: the newest input, with every `bool` that was true since the last tick.
    next: Option<Records>,
    /// What the ticks after it get: the newest input without its presses.
    held: Option<Records>,
    /// If `next` has been set since a tick took it, what the player saw then.
    fresh: Option<ViewTime>,
    /// No tick before this one gets a local input.
    unlatched: u64,
    /// By tick, oldest first.
    pub(crate) samples: VecDeque<Sample>,
    /// On the server, the client that `samples` came from.
    pub(crate) from: Option<ClientId>,
    /// Ticks before this one have had an input from a client.
    heard: u64,
    /// An input that came too late, whose presses go to the next one.
    late: Option<Records>,
}

fn merge(layout: &Layout, from: &Records, into: &mut Records, which: fn(&Leaf) -> bool) {
    let pairs = into.flat_mut().words.iter_mut().zip(from.flat().words);
    pairs
        .zip(&layout.leaves)
        .filter(|(_, leaf)| which(leaf))
        .for_each(|((into, from), _)| *into |= from);
}

impl Controls {
    /// Sets the local input, in `tick` or just before it.
    pub(crate) fn set(&mut self, layout: &Layout, mut value: Records, view: ViewTime, tick: u64) {
        // A tick that slower runners keep open across frames has already run with no input.
        if self.next.is_none() {
            self.unlatched = tick;
        }
        let mut held = value.clone();
        let words = held.flat_mut().words.iter_mut().zip(&layout.leaves);
        words.filter(|(_, leaf)| leaf.press).for_each(|(word, _)| *word = 0);
        if let Some(earlier) = self.next.as_ref().filter(|_| self.fresh.is_some()) {
            merge(layout, earlier, &mut value, |leaf| {
                leaf.kind == LeafKind::Bool && !leaf.in_variant
            });
        }
        (self.next, self.held, self.fresh) = (Some(value), Some(held), Some(view));
    }

    /// Fixes the local input for `tick`, unless that is done, and keeps the last `keep` ticks.
    pub(crate) fn latch(&mut self, tick: u64, view: ViewTime, keep: usize) {
        if self.from.take().is_some() {
            self.samples.clear();
        }
        if tick >= self.unlatched
            && let Some(value) = std::mem::replace(&mut self.next, self.held.clone())
        {
            self.unlatched = tick + 1;
            let view = self.fresh.take().unwrap_or(view);
            self.samples.push_back(Sample { tick, view, value });
            self.samples.drain(..self.samples.len().saturating_sub(keep));
        }
    }

    pub(crate) fn at(&self, tick: u64) -> Option<&Sample> {
        self.samples.get(self.samples.binary_search_by_key(&tick, |sample| sample.tick).ok()?)
    }

    /// Takes a client's input. Each tick gets one at most, however many are sent.
    pub(crate) fn receive(
        &mut self,
        layout: &Layout,
        from: ClientId,
        mut sample: Sample,
        next_tick: u64,
    ) {
        if self.from != Some(from) {
            // An owner that loses the entity and gets it back may still be repeating used inputs.
            *self = Self { from: Some(from), heard: self.heard.min(next_tick), ..Self::default() };
        }
        if sample.tick >= next_tick + MOST_SAMPLES as u64 {
            return;
        }
        let is_news = sample.tick >= self.heard;
        self.heard = self.heard.max(sample.tick + 1);
        if is_news && let Some(late) = self.late.take() {
            merge(layout, &late, &mut sample.value, |leaf| leaf.press);
        }
        if sample.tick < next_tick {
            self.late = is_news.then_some(sample.value).or(self.late.take());
            return;
        }
        // The last tick's input stays, for the hooks of slower runners in its period.
        while self.samples.pop_front_if(|old| old.tick + 1 < next_tick).is_some() {}
        if let Err(at) = self.samples.binary_search_by_key(&sample.tick, |known| known.tick) {
            self.samples.insert(at, sample);
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Inputs {
    pub(crate) by_entity: BTreeMap<EntityId, Controls>,
}

impl Inputs {
    pub(crate) fn of(&mut self, id: EntityId) -> &mut Controls {
        if !self.by_entity.contains_key(&id) {
            // Without a network nobody says when an entity dies, so its successor clears up.
            let earlier = EntityId::new(id.index(), 0).unwrap_or(id)..id;
            self.by_entity.extract_if(earlier, |_, _| true).for_each(drop);
        }
        self.by_entity.entry(id).or_default()
    }

    /// Forgets the past ticks, whose numbers are about to be used again.
    pub(crate) fn restart(&mut self) {
        for controls in self.by_entity.values_mut() {
            controls.samples.clear();
            controls.unlatched = 0;
        }
    }

    pub(crate) fn forget(&mut self, id: EntityId) {
        self.by_entity.remove(&id);
    }
}
