//! The server's values as they arrived, tick by tick: baselines for differences, and ends to blend between.

use std::collections::VecDeque;

use entity_core::extend::{Records, Row};

use crate::wire::{Decoded, Malformed, Variant, rank, rows_of};

/// Past this many frames from before the floor, they are merged.
const MOST_OLD_FRAMES: usize = 4;

/// One decoded chunk.
#[derive(Debug, Default)]
pub(super) struct Frame {
    pub(super) tick: u64,
    pub(super) rows: u64,
    pub(super) variant: Variant,
    /// The last tick at which these rows are known to have had their earlier values. `None` if they
    /// are new here.
    pub(super) baseline: Option<u64>,
    pub(super) woken: u64,
    /// One for each of `rows`, as on the wire.
    pub(super) values: Records,
    /// What it counts against the history limit.
    pub(super) bytes: usize,
}

impl Frame {
    #[inline]
    pub(super) fn row(&self, row: usize) -> Row<'_> {
        self.values.row(rank(self.rows, row))
    }

    #[inline]
    fn has(&self, row: usize) -> bool {
        self.rows >> row & 1 == 1
    }
}

/// The frames of one block, oldest first.
#[derive(Debug, Default)]
pub(super) struct Timeline(VecDeque<Frame>);

impl Timeline {
    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn insert(&mut self, frame: Frame) {
        let later = self.0.iter().rev().take_while(|other| other.tick > frame.tick).count();
        self.0.insert(self.0.len() - later, frame);
    }

    /// Newest first.
    fn up_to(&self, tick: u64) -> impl Iterator<Item = &Frame> {
        self.0.iter().rev().skip_while(move |frame| frame.tick > tick)
    }

    pub(super) fn at(&self, tick: u64) -> impl Iterator<Item = &Frame> {
        self.up_to(tick).take_while(move |frame| frame.tick == tick)
    }

    /// The frame that gives a row's value as of `tick`.
    pub(super) fn latest(&self, tick: u64, row: usize) -> Option<&Frame> {
        self.up_to(tick).find(|frame| frame.has(row))
    }

    /// The last tick before `tick` that has a frame.
    pub(super) fn last_before(&self, tick: u64) -> Option<u64> {
        self.up_to(tick.checked_sub(1)?).next().map(|frame| frame.tick)
    }

    /// The frame that gives a row's next value after `tick`.
    pub(super) fn next(&self, tick: u64, row: usize) -> Option<&Frame> {
        self.0
            .iter()
            .rev()
            .take_while(|frame| frame.tick > tick)
            .filter(|frame| frame.has(row))
            .last()
    }

    /// Fills `out`, which has their shape, with the values of `rows` as of `tick`.
    pub(super) fn gather(&self, tick: u64, rows: u64, out: &mut Records) -> Decoded<()> {
        let mut missing = rows;
        for frame in self.up_to(tick).filter(|frame| frame.rows & rows != 0) {
            if missing == rows && frame.rows == rows {
                out.assign(&frame.values);
                return Ok(());
            }
            out.resize(rows.count_ones() as usize);
            for row in rows_of(missing & frame.rows) {
                out.row_mut(rank(rows, row)).assign(frame.row(row));
            }
            missing &= !frame.rows;
            if missing == 0 {
                return Ok(());
            }
        }
        Err(Malformed("a difference has no baseline"))
    }

    /// Keeps only each row's last value up to `tick`. Gives `recycle` the frames that go, and tells
    /// whether there are any after `tick`.
    pub(super) fn fold(&mut self, tick: u64, mut recycle: impl FnMut(Frame)) -> bool {
        let mut old = self.0.iter().take_while(|frame| frame.tick <= tick).count();
        let has_newer = old < self.0.len();
        let mut covered = 0;
        for at in (0..old).rev() {
            let rows = self.0[at].rows;
            if rows & !covered == 0 {
                self.0.remove(at).map(&mut recycle);
                old -= 1;
            }
            covered |= rows;
        }
        if old > MOST_OLD_FRAMES {
            let old: Vec<Frame> = self.0.drain(..old).collect();
            merge(&old).into_iter().for_each(|frame| self.0.push_front(frame));
            old.into_iter().for_each(recycle);
        }
        has_newer
    }
}

/// One frame for each variant, with each row's last value. They hold no more than the world does,
/// so they count for nothing.
fn merge(frames: &[Frame]) -> Vec<Frame> {
    let mut merged: Vec<Frame> = Vec::new();
    let tick = frames.last().map_or(0, |frame| frame.tick);
    for row in rows_of(frames.iter().fold(0, |rows, frame| rows | frame.rows)) {
        let Some(source) = frames.iter().rev().find(|frame| frame.has(row)) else { continue };
        let into = match merged.iter().position(|frame| frame.variant == source.variant) {
            Some(at) => &mut merged[at],
            None => {
                let values = Records::new(source.values.shape(), 0);
                merged.push_mut(Frame { tick, variant: source.variant, values, ..Frame::default() })
            }
        };
        into.rows |= 1 << row;
        into.values.push(source.row(row));
    }
    merged
}
