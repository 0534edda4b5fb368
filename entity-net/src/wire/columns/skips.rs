//! Which columns are written: each starts with how many were skipped before it.

use crate::wire::Decoded;
use crate::wire::bits::{BitReader, BitWriter};

// The codes that do not count skipped columns. Any other is one more than that count.
const NEXT: u32 = 0;
const END: u32 = 1;

/// Walks through the columns of some rows.
#[derive(Clone, Copy, Debug)]
pub(super) struct Skips {
    /// The column after the last one that was written.
    next: usize,
    /// Where the first change usually is. Until that is written, one flag can stand for it.
    usual_first: usize,
}

impl Skips {
    pub(super) fn new(usual_first: usize) -> Self {
        Self { next: 0, usual_first }
    }

    /// Says that the `width` columns from `column` on come next.
    #[inline]
    pub(super) fn write(&mut self, out: &mut BitWriter, column: usize, width: usize) {
        if !self.write_whether_usual(out, column) {
            let skipped = (column - self.next) as u32;
            out.small(if skipped == 0 { NEXT } else { skipped + 1 });
        }
        self.next = column + width;
    }

    /// Says that no more of so many `columns` come.
    #[inline]
    pub(super) fn write_end(mut self, out: &mut BitWriter, columns: usize) {
        if self.next < columns {
            self.write_whether_usual(out, columns);
            out.small(END);
        }
    }

    /// The next column that is written, from `next` on. `None` if no more of so many `columns` are.
    #[inline]
    pub(super) fn read(
        &mut self,
        input: &mut BitReader<'_>,
        next: usize,
        columns: usize,
    ) -> Decoded<Option<usize>> {
        if next >= columns {
            return Ok(None);
        }
        let usual = std::mem::take(&mut self.usual_first);
        if usual > 0 && input.flag()? {
            return Ok(Some(usual));
        }
        let column = match input.small()? {
            NEXT => next,
            END => columns,
            code => next.saturating_add(code as usize - 1),
        };
        Ok((column < columns).then_some(column))
    }

    #[inline]
    fn write_whether_usual(&mut self, out: &mut BitWriter, column: usize) -> bool {
        let usual = std::mem::take(&mut self.usual_first);
        if usual > 0 {
            out.flag(column == usual);
        }
        usual > 0 && column == usual
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_set_of_columns_comes_back_wherever_the_usual_first_is() {
        const COLUMNS: usize = 7;
        for (usual, mask) in (0..COLUMNS).flat_map(|usual| (0..128).map(move |it| (usual, it))) {
            let written: Vec<_> = (0..COLUMNS).filter(|column| mask >> column & 1 == 1).collect();
            let (mut out, mut skips) = (BitWriter::default(), Skips::new(usual));
            written.iter().for_each(|&column| skips.write(&mut out, column, 1));
            skips.write_end(&mut out, COLUMNS);

            let (mut input, mut skips) = (BitReader::new(out.as_bytes()), Skips::new(usual));
            let mut read = Vec::new();
            while let Some(column) =
                skips.read(&mut input, read.last().map_or(0, |last| last + 1), COLUMNS).unwrap()
            {
                read.push(column);
            }
            assert_eq!((read, input.bit_position()), (written, out.bit_len()));
        }
    }
}
