//! The rows of one chunk: what the client has, what it would expect, and what they are now.

use entity_core::extend::{List, Records, Row};

use crate::catalog::NetClass;
use crate::server::keyframes::Keyframe;
use crate::server::send::chunk_key::ChunkKey;
use crate::server::send::state::TickState;
use crate::server::snapshot::Block;
use crate::wire::{Basis, BitWriter, Columns, Trend, Young, seats_in};

/// Where a chunk's values come from.
#[derive(Clone, Copy, Debug)]
pub(super) struct Source<'a> {
    pub(super) class: &'a NetClass,
    pub(super) block: &'a Block,
    tick: u64,
}

impl<'a> Source<'a> {
    #[inline]
    pub(super) fn of(state: &TickState<'a>, block: u32) -> Self {
        let block = state.snapshot.history().block(block);
        Self { class: &state.settings.catalog[block.class()], block, tick: state.tick() }
    }
}

/// Working memory for one chunk at a time. All rows are as the client gets them.
#[derive(Debug, Default)]
pub(super) struct ChunkRows {
    old: Records,
    new: Records,
    expected: Records,
    has_trend: bool,
    /// The seats that the trend leaves out, and that are written after the gathered ones.
    newborns: u64,
    columns: Columns,
}

impl ChunkRows {
    /// The new rows, end to end.
    pub(super) fn new_rows(&self) -> Row<'_> {
        self.new.flat()
    }

    /// Takes the key's rows, at its baseline and now.
    pub(super) fn gather(&mut self, Source { class, block, tick }: Source<'_>, key: ChunkKey) {
        (self.has_trend, self.newborns) = (false, 0);
        block.gather(tick, key.seats, &mut self.new);
        class.to_wire(self.new.flat_mut(), key.visibility);
        match key.baseline {
            Some(baseline) => {
                block.gather(baseline, key.seats, &mut self.old);
                class.to_wire(self.old.flat_mut(), key.visibility);
            }
            None => self.old.reset(self.new.shape(), self.new.len()),
        }
    }

    /// The same for a key of one seat, with its keyframe as the old row.
    pub(super) fn gather_from_keyframe(
        &mut self,
        source: Source<'_>,
        key: ChunkKey,
        keyframe: &Keyframe,
    ) {
        self.gather(source, key);
        self.old.assign(&keyframe.row);
        source.class.to_wire(self.old.flat_mut(), keyframe.visibility);
    }

    /// The gathered seats whose changes were all hidden or below their step. Leaving them out saves
    /// bytes, and does not give away when a secret changes.
    pub(super) fn unseen_changes(&mut self, source: Source<'_>, key: ChunkKey) -> u64 {
        let Source { class, block, .. } = source;
        let Some(baseline) = key.baseline else { return 0 };
        if !class.hides && !class.codec.quantizes() {
            return 0;
        }
        let mut unseen = 0;
        let between = &mut self.expected;
        for (seat, (old, new)) in seats_in(key.seats).zip(self.old.rows().zip(self.new.rows())) {
            // The client may hold a value from between, which only a newer one replaces.
            let never_differed = old == new
                && block.values_from(baseline, seat).skip(1).all(|value| {
                    between.reset(self.new.shape(), 0);
                    between.push(value);
                    class.to_wire(between.flat_mut(), key.visibility);
                    between.row(0) == old
                });
            if never_differed {
                unseen |= 1 << seat;
            }
        }
        unseen
    }

    /// Carries the gathered rows on from the key's second baseline. `None` if it has none, or if
    /// they stood still.
    pub(super) fn find_trend(&mut self, source: Source<'_>, key: ChunkKey) -> Option<Trend> {
        let Source { class, block, .. } = source;
        let (baseline, earlier) = (key.baseline?, key.earlier?);
        let births = block.births_after(earlier, key.seats);
        let newborns = births.as_ref().map_or(0, |births| births.without_trend(baseline));
        let seats = key.seats & !newborns;
        let steps_after = block.count_changes(baseline, seats);
        let steps_before = block.count_changes(earlier, seats) - steps_after;
        if steps_before == 0 {
            return None;
        }
        if newborns != 0 {
            self.gather(source, ChunkKey { seats, ..key });
        }
        block.gather(earlier, seats, &mut self.expected);
        // Only words have a trend.
        let rows = self.expected.flat_mut();
        rows.lists.fill(List::default());
        class.to_wire(rows, key.visibility);
        let (words, old) = (self.expected.flat_mut().words, self.old.flat().words);
        if words == old && newborns == 0 {
            return None;
        }

        let trend = Trend { gap: (baseline - earlier) as u32, steps_before, steps_after };
        let young = births.as_ref().map(|births| Young { births, seats, baseline });
        trend.carry_on(class.codec_for(key.visibility), words, old, young);
        (self.has_trend, self.newborns) = (true, newborns);
        Some(trend)
    }

    /// Writes the rows, and adds the bits of each column to its entry in `tally`.
    pub(super) fn write(
        &mut self,
        out: &mut BitWriter,
        source: Source<'_>,
        key: ChunkKey,
        tally: &mut [u64],
    ) {
        let codec = source.class.codec_for(key.visibility);
        let expected = self.has_trend.then(|| self.expected.flat().words);
        self.columns.write(out, codec, Basis { old: &self.old, expected }, &self.new, tally);
        if self.newborns != 0 {
            self.gather(source, ChunkKey { seats: self.newborns, ..key });
            self.columns.write(out, codec, (&self.old).into(), &self.new, tally);
        }
    }
}
