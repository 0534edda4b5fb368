//! Rows as differences from rows that the other side has, one column at a time.
//!
//! Values in a column tend to change by similar amounts, so each column gets a code that fits it.

use entity_core::extend::Records;

use super::bits::{bit_length, unzigzag, zigzag};
use super::{BitReader, BitWriter, Codec, Decoded, Malformed, lists};

/// How much a decoder may still allocate for lists, and how much deeper they may nest.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Allowance {
    pub(crate) bytes: usize,
    pub(crate) depth: usize,
}

/// Every row changed by the same amount.
const UNIFORM: u64 = 0;
/// Each row has a code.
const DENSE: u64 = 1;
/// Each row has a flag, and the changed ones a code.
const SPARSE: u64 = 2;

/// The encoder's working memory.
#[derive(Debug, Default)]
pub(crate) struct Columns {
    codes: Vec<u32>,
}

impl Columns {
    /// Writes how `new` differs from `old`, and adds each column's bits to `tally` if that has room.
    pub(crate) fn write(
        &mut self,
        out: &mut BitWriter,
        codec: &Codec,
        old: &Records,
        new: &Records,
        tally: &mut [u64],
    ) {
        self.write_plan(out, (codec, 0), old, new, tally);
    }

    pub(super) fn write_plan(
        &mut self,
        out: &mut BitWriter,
        (codec, plan): (&Codec, usize),
        old: &Records,
        new: &Records,
        tally: &mut [u64],
    ) {
        let plan = &codec.plans[plan];
        let (words, lists, old, new) =
            (plan.shape.words(), plan.shape.lists(), old.flat(), new.flat());
        let mut skipped = 0;
        for column in 0..words + lists {
            let start = out.bit_len();
            if column < words {
                let pairs = old.words.chunks_exact(words).zip(new.words.chunks_exact(words));
                self.codes.clear();
                self.codes
                    .extend(pairs.map(|(old, new)| zigzag(new[column].wrapping_sub(old[column]))));
                if self.codes.iter().fold(0, |any, code| any | code) == 0 {
                    skipped += 1;
                    continue;
                }
                out.small(std::mem::take(&mut skipped));
                write_codes(out, &self.codes);
            } else {
                let list = column - words;
                let pairs = old.lists.iter().zip(new.lists).skip(list).step_by(lists);
                if pairs.clone().all(|(old, new)| old == new) {
                    skipped += 1;
                    continue;
                }
                out.small(std::mem::take(&mut skipped));
                for (old, new) in pairs {
                    if out.flag(old != new) {
                        lists::write(
                            self,
                            out,
                            (codec, plan.lists[list]),
                            old.items(),
                            new.items(),
                        );
                    }
                }
            }
            if let Some(bits) = tally.get_mut(column) {
                *bits += (out.bit_len() - start) as u64;
            }
        }
        if skipped > 0 {
            out.small(skipped);
        }
    }

    /// Turns `rows` from the old values into the new ones.
    pub(crate) fn read(
        input: &mut BitReader<'_>,
        codec: &Codec,
        rows: &mut Records,
        allowance: &mut Allowance,
        tally: &mut [u64],
    ) -> Decoded<()> {
        Self::read_plan(input, (codec, 0), rows, allowance, tally)
    }

    pub(super) fn read_plan(
        input: &mut BitReader<'_>,
        (codec, plan): (&Codec, usize),
        rows: &mut Records,
        allowance: &mut Allowance,
        tally: &mut [u64],
    ) -> Decoded<()> {
        let plan = &codec.plans[plan];
        let (words, lists, rows) = (plan.shape.words(), plan.shape.lists(), rows.flat_mut());
        let mut column = 0;
        while column < words + lists {
            let start = input.bit_position();
            column = column.saturating_add(input.small()? as usize);
            if column < words {
                read_codes(input, rows.words.chunks_exact_mut(words).map(|row| &mut row[column]))?;
            } else if let Some(&item) = plan.lists.get(column - words) {
                for list in rows.lists.iter_mut().skip(column - words).step_by(lists) {
                    if input.flag()? {
                        *list = lists::read(input, (codec, item), list.items(), allowance)?;
                    }
                }
            }
            if let Some(bits) = tally.get_mut(column) {
                *bits += (input.bit_position() - start) as u64;
            }
            column = column.saturating_add(1);
        }
        Ok(())
    }
}

/// `codes` are not all zero.
fn write_codes(out: &mut BitWriter, codes: &[u32]) {
    let first = codes[0];
    if codes.iter().all(|&code| code == first) {
        let width = bit_length(first) - 1;
        out.bits(UNIFORM | u64::from(width) << 2 | u64::from(first ^ 1 << width) << 7, 7 + width);
        return;
    }
    let (changed, total_bits) = codes.iter().fold((0_u64, 0_u64), |(changed, bits), &code| {
        (changed + u64::from(code != 0), bits + u64::from(bit_length(code)))
    });
    // Just under the mean length is where this code is cheapest.
    let order = ((total_bits * 4).saturating_sub(changed) / (changed * 4)).min(31) as u32;
    let rows = codes.len() as u64;
    if (rows - changed) * u64::from(order) > changed {
        out.bits(SPARSE | u64::from(order) << 2, 7);
        for &code in codes {
            if out.flag(code != 0) {
                out.golomb(code - 1, order);
            }
        }
    } else {
        out.bits(DENSE | u64::from(order) << 2, 7);
        out.golombs(codes, order);
    }
}

#[inline]
fn read_codes<'a>(
    input: &mut BitReader<'_>,
    mut words: impl Iterator<Item = &'a mut u32>,
) -> Decoded<()> {
    let header = input.bits(7)?;
    let order = (header >> 2) as u32;
    let add = |word: &mut u32, code: u32| *word = word.wrapping_add(unzigzag(code));
    // A copy, which stays in registers while `words` are written.
    let mut bits = input.clone();
    match header & 3 {
        UNIFORM => {
            let code = bits.bits(order)? as u32 | 1 << order;
            words.for_each(|word| add(word, code));
        }
        DENSE => {
            while let Some(word) = words.next() {
                match words.next() {
                    Some(next) => {
                        let [first, second] = bits.golomb_pair(order)?;
                        add(word, first);
                        add(next, second);
                    }
                    None => add(word, bits.golomb(order)?),
                }
            }
        }
        SPARSE => {
            for word in words {
                if bits.flag()? {
                    add(word, bits.golomb(order)?.wrapping_add(1));
                }
            }
        }
        _ => return Err(Malformed("a column has an unknown code")),
    }
    *input = bits;
    Ok(())
}
