//! The four columns of a quantized quaternion, for little more than the cost of three.
//!
//! Its largest part follows from the other three, give or take a step. So those are sent as deltas,
//! and the largest as how far it is from what they imply. Nothing is lost that way: each part stays
//! as near as its step makes it, and four numbers that are no rotation merely cost more.
//!
//! Engines often negate a quaternion, which leaves the rotation the same. A flag for the row says so.

use super::words::{WordCoder, are_smaller};
use crate::wire::Decoded;
use crate::wire::bits::{BitReader, BitWriter, zigzag};
use crate::wire::rotation::{PARTS, Parts, Rotation, negated, opposes};

/// Rows are coded in groups of this many, so that a `u64` has a flag for each.
const GROUP: usize = 64;

/// The place of the largest part, once the parts are in the order in which they are sent.
const LARGEST: usize = PARTS - 1;

/// One column for each part of a group's rows.
type Group = [[u32; GROUP]; PARTS];

/// The order in which a row's parts are sent: the largest changes places with the last.
#[inline]
fn order_of(expected: Parts) -> [usize; PARTS] {
    let mut order = [0, 1, 2, 3];
    let largest = order.into_iter().max_by_key(|&part| (expected[part] as i32).unsigned_abs());
    order.swap(largest.unwrap_or(LARGEST), LARGEST);
    order
}

/// What to expect of the largest part, now that the `others` are known.
#[inline]
fn implied(rotation: Rotation, expected: Parts, others: [u32; LARGEST]) -> u32 {
    // This spares a row that has not turned, or that is all zeros.
    if expected[..LARGEST] == others {
        return expected[LARGEST];
    }
    let size = rotation.missing_part(others);
    if (expected[LARGEST] as i32) < 0 { size.wrapping_neg() } else { size }
}

/// Whether rows are mostly nearer to what is expected than to what they were. Each is given as its
/// old, expected and new parts.
pub(super) fn is_nearer(rows: impl Iterator<Item = [Parts; 3]>) -> bool {
    let distance = |from: Parts, to: Parts| {
        let to = if opposes(from, to) { negated(to) } else { to };
        (0..PARTS).fold(0, |most, part| zigzag(to[part].wrapping_sub(from[part])).max(most))
    };
    let (mut misses, mut deltas, mut len) = ([0; GROUP], [0; GROUP], 0);
    for [old, expected, new] in rows.take(GROUP) {
        (misses[len], deltas[len]) = (distance(expected, new), distance(old, new));
        len += 1;
    }
    are_smaller(misses.into_iter().take(len), deltas.into_iter().take(len))
}

/// Writes rows, each given as what is expected and what it is.
pub(super) fn write(
    out: &mut BitWriter,
    coder: &mut WordCoder,
    rotation: Rotation,
    mut rows: impl ExactSizeIterator<Item = [Parts; 2]>,
) {
    let mut deltas: Group = [[0; GROUP]; PARTS];
    while rows.len() > 0 {
        let len = rows.len().min(GROUP);
        let mut negations = 0;
        for (row, [expected, mut new]) in rows.by_ref().take(len).enumerate() {
            if opposes(expected, new) {
                negations |= 1 << row;
                new = negated(new);
            }
            let order = order_of(expected);
            let [mut expected, new] = [expected, new].map(|parts| order.map(|part| parts[part]));
            expected[LARGEST] = implied(rotation, expected, [new[0], new[1], new[2]]);
            for part in 0..PARTS {
                deltas[part][row] = zigzag(new[part].wrapping_sub(expected[part]));
            }
        }
        out.option(Some(negations).filter(|&any| any != 0), |out, mask| out.mask(mask, len as u32));
        for column in &deltas[..LARGEST] {
            coder.write(out, &column[..len]);
        }
        WordCoder::default().write(out, &deltas[LARGEST][..len]);
    }
}

/// Turns `rows` from what was expected into what was written.
pub(super) fn read<'a>(
    input: &mut BitReader<'_>,
    coder: &mut WordCoder,
    rotation: Rotation,
    mut rows: impl ExactSizeIterator<Item = &'a mut [u32]>,
) -> Decoded<()> {
    while rows.len() > 0 {
        let len = rows.len().min(GROUP);
        let negations = input.option(|input| input.mask(len as u32))?.unwrap_or(0);
        let mut differences: Group = [[0; GROUP]; PARTS];
        for column in &mut differences[..LARGEST] {
            coder.read(input, column[..len].iter_mut())?;
        }
        WordCoder::default().read(input, differences[LARGEST][..len].iter_mut())?;

        for (at, row) in rows.by_ref().take(len).enumerate() {
            let expected = rotation.of(row);
            let order = order_of(expected);
            let expected = order.map(|part| expected[part]);
            let others = [0, 1, 2].map(|part| expected[part].wrapping_add(differences[part][at]));
            let largest =
                implied(rotation, expected, others).wrapping_add(differences[LARGEST][at]);
            let new = [others[0], others[1], others[2], largest];
            // A swap undoes itself.
            let new = order.map(|part| new[part]);
            rotation.set(row, if negations >> at & 1 == 1 { negated(new) } else { new });
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    const STEP: f64 = 0.002;

    /// Checks that the rows come back, and returns how many bits they took.
    fn round_trip(rows: &[[Parts; 2]]) -> usize {
        let rotation = Rotation::new(0, STEP);
        let mut out = BitWriter::default();
        write(&mut out, &mut WordCoder::default(), rotation, rows.iter().copied());
        let mut read_rows: Vec<Parts> = rows.iter().map(|[expected, _]| *expected).collect();
        let mut input = BitReader::new(out.as_bytes());
        let cells = read_rows.iter_mut().map(|row| &mut row[..]);
        read(&mut input, &mut WordCoder::default(), rotation, cells).unwrap();
        assert!(read_rows.iter().eq(rows.iter().map(|[_, new]| new)));
        assert_eq!(input.bit_position(), out.bit_len());
        out.bit_len()
    }

    fn unit(parts: [f64; 4]) -> Parts {
        let length = parts.iter().map(|part| part * part).sum::<f64>().sqrt();
        parts.map(|part| (part / length / STEP).round() as i32 as u32)
    }

    #[test]
    fn any_four_numbers_come_back() {
        let mut rng = Rng::with_seed(1);
        for len in [1, 2, 64, 65, 200] {
            let mut word = || match rng.u8(..4) {
                0 => [0, 1, u32::MAX, 1 << 31][rng.usize(..4)],
                _ => (rng.i32(..) >> rng.u32(..32)) as u32,
            };
            let rows: Vec<_> =
                (0..len).map(|_| [(); 2].map(|()| [(); 4].map(|()| word()))).collect();
            round_trip(&rows);
        }
    }

    #[test]
    fn the_fourth_part_and_a_negation_cost_few_bits() {
        let mut rng = Rng::with_seed(2);
        let mut turn = |_| {
            let old = [(); 4].map(|()| rng.f64() - 0.5);
            let new = unit(old.map(|part| part + (rng.f64() - 0.5) * 0.07));
            [unit(old), if rng.bool() { negated(new) } else { new }]
        };
        let rows: Vec<_> = (0..640).map(&mut turn).collect();
        // Each part moves by up to some 30 steps, which takes 7 bits.
        assert!(round_trip(&rows) < 640 * (3 * 7 + 3), "{}", round_trip(&rows));
    }
}
