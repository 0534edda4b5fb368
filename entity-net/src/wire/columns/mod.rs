//! Rows as differences from rows that the other side has, one column at a time.
//!
//! A column is the same word, or the same list, of every row. The words come first. A column in
//! which nothing changed is left out, which [`skips`] tells of.
//!
//! Where both sides have worked out what the words are *expected* to be, each column of words starts
//! with a flag for whether it differs from those, or from the old ones after all.
//!
//! [`words`] codes a column of words, and [`rotations`] the four of a quaternion, which are skipped
//! or written together. [`lists`] codes one list, by the [`edits`] that turn its old items into the
//! new ones. Items are rows themselves, so new ones are again written as columns. [`series`] codes
//! rows that follow each other in time.

mod cursor;
mod edits;
mod lists;
mod rotations;
mod series;
mod skips;
mod windows;
mod words;

use entity_core::extend::Records;
pub(super) use series::Series;
use skips::Skips;
use words::WordCoder;

use super::Decoded;
use super::allowance::Allowance;
use super::bits::{BitReader, BitWriter, zigzag};
use super::codec::{Codec, RowCodec};
use super::rotation::{PARTS, Parts, Rotation};

/// The rows that the other side has, which new ones are written as differences from.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Basis<'a> {
    pub(crate) old: &'a Records,
    /// What the words of the new rows are expected to be, end to end.
    pub(crate) expected: Option<&'a [u32]>,
}

impl<'a> From<&'a Records> for Basis<'a> {
    fn from(old: &'a Records) -> Self {
        Self { old, expected: None }
    }
}

/// The encoder of columns, which keeps its working memory from one call to the next.
#[derive(Clone, Debug, Default)]
pub(crate) struct Columns {
    /// The zigzagged differences in the column that is being written.
    deltas: Vec<u32>,
}

impl Columns {
    /// Writes how `new` differs from a basis that has as many rows.
    ///
    /// The bits that each column takes are added to its entry in `tally`, if it has one.
    pub(crate) fn write(
        &mut self,
        out: &mut BitWriter,
        codec: &Codec,
        basis: Basis<'_>,
        new: &Records,
        tally: &mut [u64],
    ) {
        self.write_rows(out, codec.root(), basis, new, tally);
    }

    /// Turns `rows` from the old values into the new ones. `expected` is as in [`Basis`], and `tally`
    /// as for [`write`](Self::write).
    pub(crate) fn read(
        input: &mut BitReader<'_>,
        codec: &Codec,
        rows: &mut Records,
        expected: Option<&[u32]>,
        allowance: &mut Allowance,
        tally: &mut [u64],
    ) -> Decoded<()> {
        Self::read_rows(input, codec.root(), rows, expected, allowance, tally)
    }

    fn write_rows(
        &mut self,
        out: &mut BitWriter,
        codec: RowCodec<'_>,
        Basis { old, expected }: Basis<'_>,
        new: &Records,
        tally: &mut [u64],
    ) {
        let word_columns = codec.shape().words();
        let list_columns = codec.shape().lists();
        let old = old.flat();
        let new = new.flat();
        let words = Words { width: word_columns, old: old.words, expected, new: new.words };
        let mut coder = WordCoder::default();
        let mut skips = Skips::new(codec.first_interpolated());

        let mut column = 0;
        while column < word_columns {
            let rotation = codec.rotation_at(column);
            let is_changed = match rotation {
                Some(rotation) => {
                    !words.parts(words.old, rotation).eq(words.parts(words.new, rotation))
                }
                None => words.deltas(words.old, column).any(|delta| delta != 0),
            };
            let width = if rotation.is_some() { PARTS } else { 1 };
            if is_changed {
                let start = out.bit_len();
                skips.write(out, column, width);
                match rotation {
                    Some(rotation) => words.write_rotation(out, &mut coder, rotation),
                    None => self.write_words(out, &mut coder, words, column),
                }
                add_to_tally(tally, column, out.bit_len() - start);
            }
            column += width;
        }

        for list in 0..list_columns {
            let rows = old.lists.iter().zip(new.lists).skip(list).step_by(list_columns);
            if rows.clone().all(|(old, new)| old == new) {
                continue;
            }
            let start = out.bit_len();
            skips.write(out, word_columns + list, 1);
            for (old, new) in rows {
                let changed = old != new;
                out.flag(changed);
                if changed {
                    lists::write(self, out, codec.items(list), old, new);
                }
            }
            add_to_tally(tally, word_columns + list, out.bit_len() - start);
        }

        skips.write_end(out, word_columns + list_columns);
    }

    fn write_words(
        &mut self,
        out: &mut BitWriter,
        coder: &mut WordCoder,
        words: Words<'_>,
        column: usize,
    ) {
        let mut from = words.old;
        if let Some(expected) = words.expected {
            let is_as_expected =
                words::are_smaller(words.deltas(expected, column), words.deltas(from, column));
            out.flag(is_as_expected);
            from = if is_as_expected { expected } else { from };
        }
        self.deltas.clear();
        self.deltas.extend(words.deltas(from, column));
        coder.write(out, &self.deltas);
    }

    fn read_rows(
        input: &mut BitReader<'_>,
        codec: RowCodec<'_>,
        rows: &mut Records,
        expected: Option<&[u32]>,
        allowance: &mut Allowance,
        tally: &mut [u64],
    ) -> Decoded<()> {
        let word_columns = codec.shape().words();
        let list_columns = codec.shape().lists();
        let columns = word_columns + list_columns;
        let rows = rows.flat_mut();
        let mut coder = WordCoder::default();
        let mut skips = Skips::new(codec.first_interpolated());
        let (mut next, mut start) = (0, input.bit_position());
        while let Some(column) = skips.read(input, next, columns)? {
            let rotation = codec.rotation_at(column);
            let width = if rotation.is_some() { PARTS } else { 1 };
            if column < word_columns {
                if let Some(expected) = expected
                    && input.flag()?
                {
                    (column..column + width).for_each(|column| {
                        copy_column(expected, rows.words, word_columns, column);
                    });
                }
                let rows = rows.words.chunks_exact_mut(word_columns);
                match rotation {
                    Some(rotation) => rotations::read(input, &mut coder, rotation, rows)?,
                    None => coder.read(input, rows.map(|row| &mut row[column]))?,
                }
            } else {
                let list = column - word_columns;
                for cell in rows.lists.iter_mut().skip(list).step_by(list_columns) {
                    let changed = input.flag()?;
                    if changed {
                        *cell = lists::read(input, codec.items(list), cell, allowance)?;
                    }
                }
            }
            add_to_tally(tally, column, input.bit_position() - start);
            (next, start) = (column + width, input.bit_position());
        }
        Ok(())
    }
}

/// The words of rows that are being written, each end to end.
#[derive(Clone, Copy, Debug)]
struct Words<'a> {
    /// How many a row has.
    width: usize,
    old: &'a [u32],
    expected: Option<&'a [u32]>,
    new: &'a [u32],
}

impl Words<'_> {
    /// How a column of the new words differs `from` others.
    #[inline]
    fn deltas(self, from: &[u32], column: usize) -> impl Iterator<Item = u32> {
        let rows = from.chunks_exact(self.width).zip(self.new.chunks_exact(self.width));
        rows.map(move |(from, new)| zigzag(new[column].wrapping_sub(from[column])))
    }

    /// One rotation of each row of `words`.
    fn parts(self, words: &[u32], rotation: Rotation) -> impl ExactSizeIterator<Item = Parts> {
        words.chunks_exact(self.width).map(move |row| rotation.of(row))
    }

    fn write_rotation(self, out: &mut BitWriter, coder: &mut WordCoder, rotation: Rotation) {
        let parts = |words| self.parts(words, rotation);
        let mut from = self.old;
        if let Some(expected) = self.expected {
            let rows = parts(self.old).zip(parts(expected)).zip(parts(self.new));
            let is_as_expected =
                rotations::is_nearer(rows.map(|((old, expected), new)| [old, expected, new]));
            out.flag(is_as_expected);
            from = if is_as_expected { expected } else { from };
        }
        rotations::write(out, coder, rotation, parts(from).zip(parts(self.new)).map(Into::into));
    }
}

#[inline]
fn copy_column(from: &[u32], to: &mut [u32], width: usize, column: usize) {
    for (from, to) in from.chunks_exact(width).zip(to.chunks_exact_mut(width)) {
        to[column] = from[column];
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
                columns.write(&mut out, &codec, (&received).into(), &new, &mut written);

                let mut input = BitReader::new(out.as_bytes());
                let mut allowance = PLENTY;
                let mut read = [0; 5];
                Columns::read(&mut input, &codec, &mut received, None, &mut allowance, &mut read)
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
        Columns::default().write(&mut out, &codec, (&same).into(), &same, &mut []);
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
            let _ =
                Columns::read(&mut input, &codec, &mut old.clone(), None, &mut allowance, &mut []);
        }
    }
}
