//! Rows as differences from rows that the other side has, one column at a time.
//!
//! A column is the same word, or the same list, of every row. The words come first. A column in
//! which nothing changed is left out: each one that is written starts with the number skipped before
//! it, and one more such number ends the rows if their last columns are skipped.
//!
//! [`words`] codes a column of words. [`lists`] codes one list, by the [`edits`] that turn its old
//! items into the new ones. Items are rows themselves, so new ones are again written as columns.

mod cursor;
mod edits;
mod lists;
mod windows;
mod words;

use entity_core::extend::Records;

use super::Decoded;
use super::allowance::Allowance;
use super::bits::{BitReader, BitWriter, zigzag};
use super::codec::{Codec, RowCodec};

/// The encoder of columns, which keeps its working memory from one call to the next.
#[derive(Debug, Default)]
pub(crate) struct Columns {
    /// The zigzagged differences in the column of words that is being written.
    deltas: Vec<u32>,
}

impl Columns {
    /// Writes how `new` differs from `old`, which has as many rows.
    ///
    /// The bits that each column takes are added to its entry in `tally`, if it has one.
    pub(crate) fn write(
        &mut self,
        out: &mut BitWriter,
        codec: &Codec,
        old: &Records,
        new: &Records,
        tally: &mut [u64],
    ) {
        self.write_rows(out, codec.root(), old, new, tally);
    }

    /// Turns `rows` from the old values into the new ones. `tally` is as for [`write`](Self::write).
    pub(crate) fn read(
        input: &mut BitReader<'_>,
        codec: &Codec,
        rows: &mut Records,
        allowance: &mut Allowance,
        tally: &mut [u64],
    ) -> Decoded<()> {
        Self::read_rows(input, codec.root(), rows, allowance, tally)
    }

    fn write_rows(
        &mut self,
        out: &mut BitWriter,
        codec: RowCodec<'_>,
        old: &Records,
        new: &Records,
        tally: &mut [u64],
    ) {
        let word_columns = codec.shape().words();
        let list_columns = codec.shape().lists();
        let old = old.flat();
        let new = new.flat();
        let mut skipped = 0;

        for column in 0..word_columns {
            let rows =
                old.words.chunks_exact(word_columns).zip(new.words.chunks_exact(word_columns));
            self.deltas.clear();
            self.deltas
                .extend(rows.map(|(old, new)| zigzag(new[column].wrapping_sub(old[column]))));
            if words::are_all_zero(&self.deltas) {
                skipped += 1;
                continue;
            }
            let start = out.bit_len();
            out.small(skipped);
            skipped = 0;
            words::write(out, &self.deltas);
            add_to_tally(tally, column, out.bit_len() - start);
        }

        for list in 0..list_columns {
            let rows = old.lists.iter().zip(new.lists).skip(list).step_by(list_columns);
            if rows.clone().all(|(old, new)| old == new) {
                skipped += 1;
                continue;
            }
            let start = out.bit_len();
            out.small(skipped);
            skipped = 0;
            for (old, new) in rows {
                let changed = old != new;
                out.flag(changed);
                if changed {
                    lists::write(self, out, codec.items(list), old, new);
                }
            }
            add_to_tally(tally, word_columns + list, out.bit_len() - start);
        }

        if skipped > 0 {
            out.small(skipped);
        }
    }

    fn read_rows(
        input: &mut BitReader<'_>,
        codec: RowCodec<'_>,
        rows: &mut Records,
        allowance: &mut Allowance,
        tally: &mut [u64],
    ) -> Decoded<()> {
        let word_columns = codec.shape().words();
        let list_columns = codec.shape().lists();
        let columns = word_columns + list_columns;
        let rows = rows.flat_mut();
        let mut column = 0;
        while column < columns {
            let start = input.bit_position();
            let skipped = input.small()? as usize;
            column = column.saturating_add(skipped);
            if column < word_columns {
                let cells = rows.words.chunks_exact_mut(word_columns).map(|row| &mut row[column]);
                words::read(input, cells)?;
            } else if column < columns {
                let list = column - word_columns;
                for cell in rows.lists.iter_mut().skip(list).step_by(list_columns) {
                    let changed = input.flag()?;
                    if changed {
                        *cell = lists::read(input, codec.items(list), cell, allowance)?;
                    }
                }
            }
            add_to_tally(tally, column, input.bit_position() - start);
            column = column.saturating_add(1);
        }
        Ok(())
    }
}

#[inline]
fn add_to_tally(tally: &mut [u64], column: usize, bits: usize) {
    if let Some(total) = tally.get_mut(column) {
        *total += bits as u64;
    }
}

#[cfg(test)]
mod tests {
    use entity_core::SyncValue;
    use entity_core::extend::Schema;
    use fastrand::Rng;

    use super::*;

    const PLENTY: Allowance = Allowance { bytes: 1 << 20, depth: 8 };

    #[derive(Clone, Default, SyncValue)]
    struct Unit {
        health: u32,
        name: String,
        score: u64,
        paths: Vec<Vec<u32>>,
    }

    fn change(unit: &mut Unit, rng: &mut Rng) {
        match rng.u8(..8) {
            0 => unit.health = unit.health.wrapping_sub(rng.u32(..9)),
            1 => unit.name.push(rng.alphabetic()),
            2 => unit.score = rng.u64(..),
            3 => unit.paths.push((0..rng.u32(..5)).collect()),
            4 => rng.shuffle(&mut unit.paths),
            _ => {}
        }
    }

    fn rows(units: &[Unit]) -> Records {
        let mut rows = Records::new(Unit::SYNC_SHAPE, 0);
        for unit in units {
            rows.push(Records::of(unit).row(0));
        }
        rows
    }

    #[test]
    fn changed_rows_come_back_and_both_sides_tally_alike() {
        let mut rng = Rng::with_seed(1);
        let codec = Codec::new(&Schema::of::<Unit>(), 0);
        let mut columns = Columns::default();
        for len in [1, 2, 7, 64] {
            let mut units = vec![Unit::default(); len];
            let mut received = rows(&units);
            for _ in 0..50 {
                for unit in &mut units {
                    change(unit, &mut rng);
                }
                let new = rows(&units);
                let mut out = BitWriter::default();
                let mut written = [0; 5];
                columns.write(&mut out, &codec, &received, &new, &mut written);

                let mut input = BitReader::new(out.as_bytes());
                let mut allowance = PLENTY;
                let mut read = [0; 5];
                Columns::read(&mut input, &codec, &mut received, &mut allowance, &mut read)
                    .unwrap();
                assert_eq!(received, new);
                assert_eq!(input.bit_position(), out.bit_len());
                assert_eq!(read, written);
            }
        }
    }

    #[test]
    fn unchanged_rows_cost_one_number() {
        let codec = Codec::new(&Schema::of::<Unit>(), 0);
        let same = rows(&vec![Unit { health: 5, name: "a".into(), ..Unit::default() }; 64]);
        let mut out = BitWriter::default();
        Columns::default().write(&mut out, &codec, &same, &same, &mut []);
        assert_eq!(out.len(), 1);
    }

    #[test]
    fn any_bytes_decode_without_a_panic() {
        let mut rng = Rng::with_seed(2);
        let codec = Codec::new(&Schema::of::<Unit>(), 0);
        let old = rows(&[Unit { name: "name".into(), paths: vec![vec![1]], ..Unit::default() }]);
        for _ in 0..5000 {
            let bytes: Vec<u8> = (0..rng.usize(..40)).map(|_| rng.u8(..)).collect();
            let mut input = BitReader::new(&bytes);
            let mut allowance = PLENTY;
            let _ = Columns::read(&mut input, &codec, &mut old.clone(), &mut allowance, &mut []);
        }
    }
}
