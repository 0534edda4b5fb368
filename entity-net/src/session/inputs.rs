//! Turns inputs that are set each frame, or arrive in packets, into one input for each tick.

use std::collections::{BTreeMap, VecDeque};

use entity_core::EntityId;
use entity_core::extend::{Layout, Leaf, LeafKind, Records};

use super::payloads::Payloads;
use crate::peer::ClientId;
use crate::wire::{Sample, SampleRef, ViewTime};

/// How many ticks ahead of the server a client's input may be, and how many a client keeps.
pub(crate) const MOST_SAMPLES: usize = 256;

/// The inputs of one entity.
#[derive(Clone, Debug, Default)]
pub(crate) struct InputBuffer {
    /// What the next tick gets: the newest input, with every `bool` that was true since the last tick.
    next: Option<Records>,
    /// What the ticks after it get: the newest input without its presses.
    held: Option<Records>,
    /// If `next` has been set since a tick took it, what the player saw then.
    set_at: Option<ViewTime>,
    /// Whether `next` has a `press` that is a `bool`.
    has_press: bool,
    /// No tick before this one gets a local input.
    first_open_tick: u64,
    /// By tick, oldest first.
    samples: VecDeque<Sample>,
    /// On the server, the client that `samples` came from. `None` if they were set locally.
    source: Option<ClientId>,
    /// Ticks before this one have had an input from a client.
    first_unheard_tick: u64,
    /// An input that came too late, whose presses go to the next one.
    late: Option<Records>,
    /// The payloads that were set here. Neither `next` nor `held` has any.
    payloads: Payloads,
    /// A client's payloads that came too late, and those that they have pushed back.
    late_payloads: Payloads,
    /// The values of samples that are no longer needed, for their memory.
    spares: Vec<Records>,
}

/// Whether an input that arrives shows that its tick runs otherwise than the client predicted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Timing {
    /// It is in time, or is nothing new.
    Fine,
    /// Its tick has run without it, or gets a press that was too late for its own.
    Late,
}

/// Sets each of the flags that `is_kept` picks in `into`, if it is set in `from`.
fn carry_flags(layout: &Layout, from: &Records, into: &mut Records, is_kept: fn(&Leaf) -> bool) {
    let pairs = into.flat_mut().words.iter_mut().zip(from.flat().words);
    for ((into, from), leaf) in pairs.zip(&layout.leaves) {
        if is_kept(leaf) {
            *into |= from;
        }
    }
}

impl InputBuffer {
    /// Sets the local input, in `tick` or just before it. False if a payload is lost, since too
    /// many wait.
    pub(crate) fn set(
        &mut self,
        layout: &Layout,
        mut value: Records,
        view: ViewTime,
        tick: u64,
    ) -> bool {
        let had_room = self.payloads.take_from(layout, &mut value);
        // A tick that slower runners keep open across frames has already run with no input.
        if self.next.is_none() {
            self.first_open_tick = tick;
        }
        let held = self.held.get_or_insert_default();
        held.assign(&value);
        for (word, leaf) in held.flat_mut().words.iter_mut().zip(&layout.leaves) {
            if leaf.press {
                self.has_press |= *word != 0;
                *word = 0;
            }
        }
        if self.set_at.is_some()
            && let Some(earlier) = &self.next
        {
            let is_plain_bool = |leaf: &Leaf| leaf.kind == LeafKind::Bool && !leaf.in_variant;
            carry_flags(layout, earlier, &mut value, is_plain_bool);
        }
        if let Some(earlier) = self.next.replace(value) {
            self.recycle(earlier);
        }
        self.set_at = Some(view);
        had_room
    }

    /// Fixes the local input for `tick`, unless that is done, and keeps the last `keep` ticks.
    pub(crate) fn latch(&mut self, tick: u64, view: ViewTime, keep: usize) {
        if self.source.take().is_some() {
            self.samples.clear();
        }
        if tick >= self.first_open_tick
            && let (Some(next), Some(held)) = (&mut self.next, &self.held)
        {
            let mut value = std::mem::replace(next, self.spares.pop().unwrap_or_default());
            next.assign(held);
            self.payloads.give_to(&mut value);
            self.has_press = false;
            self.first_open_tick = tick + 1;
            let view = self.set_at.take().unwrap_or(view);
            self.samples.push_back(Sample { tick, view, value });
            while self.samples.len() > keep
                && let Some(old) = self.samples.pop_front()
            {
                self.recycle(old.value);
            }
        }
    }

    /// Memory for the value that is [set](Self::set) next.
    pub(crate) fn take_spare(&mut self) -> Records {
        self.spares.pop().unwrap_or_default()
    }

    fn recycle(&mut self, mut value: Records) {
        value.resize(0);
        self.spares.push(value);
    }

    /// How many more ticks it takes for every press that has been set to have had one.
    fn ticks_of_presses(&self) -> usize {
        self.payloads.ticks_to_give().max(usize::from(self.has_press))
    }

    /// The input for `tick`, if it came from `source`.
    pub(crate) fn at(&self, tick: u64, source: Option<ClientId>) -> Option<&Sample> {
        if self.source != source {
            return None;
        }
        self.samples.get(self.samples.binary_search_by_key(&tick, |sample| sample.tick).ok()?)
    }

    /// By tick, oldest first.
    pub(crate) fn samples(&self) -> &VecDeque<Sample> {
        &self.samples
    }

    /// On a client, every input that it holds, for past ticks and for those to come.
    pub(crate) fn values_mut(&mut self) -> impl Iterator<Item = &mut Records> {
        let past = self.samples.iter_mut().map(|sample| &mut sample.value);
        past.chain(&mut self.next).chain(&mut self.held).chain(self.payloads.inputs_mut())
    }

    /// Takes a client's input. Each tick gets one at most, however many are sent.
    pub(crate) fn receive(
        &mut self,
        layout: &Layout,
        client: ClientId,
        SampleRef { tick, view, value }: SampleRef<'_>,
        next_tick: u64,
    ) -> Timing {
        if self.source != Some(client) {
            // An owner that loses the entity and gets it back may still be repeating used inputs.
            let first_unheard_tick = self.first_unheard_tick.min(next_tick);
            *self = Self { source: Some(client), first_unheard_tick, ..Self::default() };
        }
        let is_new = tick >= self.first_unheard_tick;
        let is_repeat = !is_new && (tick < next_tick || self.at(tick, self.source).is_some());
        if is_repeat || tick >= next_tick + MOST_SAMPLES as u64 {
            return Timing::Fine;
        }
        let mut sample = Sample { tick, view, value: self.take_spare() };
        sample.value.reset(layout.shape(), 0);
        sample.value.push(value);
        let has_late_presses = self.late.is_some() || !self.late_payloads.is_empty();
        let as_sent = (is_new && has_late_presses).then(|| sample.value.clone());
        if is_new {
            self.first_unheard_tick = sample.tick + 1;
            if let Some(late) = self.late.take() {
                carry_flags(layout, &late, &mut sample.value, |leaf| leaf.press);
            }
            self.late_payloads.take_from(layout, &mut sample.value);
            if sample.tick >= next_tick {
                self.late_payloads.give_to(&mut sample.value);
            }
        }
        if sample.tick < next_tick {
            self.late = Some(sample.value);
            return Timing::Late;
        }
        let is_altered = as_sent.is_some_and(|as_sent| as_sent != sample.value);
        // The last tick's input stays, for the hooks of slower runners in its period.
        while let Some(old) = self.samples.pop_front_if(|old| old.tick + 1 < next_tick) {
            self.recycle(old.value);
        }
        if let Err(at) = self.samples.binary_search_by_key(&sample.tick, |known| known.tick) {
            self.samples.insert(at, sample);
        }
        if is_altered { Timing::Late } else { Timing::Fine }
    }
}

/// The inputs of every entity that has had one.
#[derive(Clone, Debug, Default)]
pub(crate) struct Inputs(BTreeMap<EntityId, InputBuffer>);

impl Inputs {
    pub(crate) fn get_mut(&mut self, id: EntityId) -> Option<&mut InputBuffer> {
        self.0.get_mut(&id)
    }

    pub(crate) fn get_or_insert(&mut self, id: EntityId) -> &mut InputBuffer {
        if !self.0.contains_key(&id) {
            // Without a network nobody says when an entity dies, so its successor clears up.
            let earlier_versions = EntityId::new(id.index(), 0).unwrap_or(id)..id;
            self.0.extract_if(earlier_versions, |_, _| true).for_each(drop);
        }
        self.0.entry(id).or_default()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (EntityId, &InputBuffer)> {
        self.0.iter().map(|(&id, buffer)| (id, buffer))
    }

    /// On a client, whether it gave any input for `tick`.
    pub(crate) fn any_at(&self, tick: u64) -> bool {
        self.0.values().any(|buffer| buffer.at(tick, None).is_some())
    }

    /// Fixes every input for a client's `tick`, whether or not a hook has read it.
    pub(crate) fn latch_all(&mut self, tick: u64, view: ViewTime) {
        for buffer in self.0.values_mut() {
            buffer.latch(tick, view, MOST_SAMPLES);
        }
    }

    /// How many more ticks it takes for every press that has been set here to have had one.
    pub(crate) fn ticks_of_presses(&self) -> u64 {
        self.0.values().map(InputBuffer::ticks_of_presses).max().unwrap_or(0) as u64
    }

    /// Forgets the past ticks, whose numbers are about to be used again.
    pub(crate) fn restart(&mut self) {
        for buffer in self.0.values_mut() {
            buffer.samples.clear();
            buffer.first_open_tick = 0;
        }
    }

    /// On the server, drops the inputs that came from a client.
    pub(crate) fn forget_from(&mut self, client: ClientId) {
        self.0.retain(|_, buffer| buffer.source != Some(client));
    }

    pub(crate) fn forget(&mut self, id: EntityId) {
        self.0.remove(&id);
    }
}
