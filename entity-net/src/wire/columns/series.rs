//! Rows that follow each other in time, each as its difference from the one before.
//!
//! The first row is written against zeros. Each column of the others has a flag for whether it ever
//! changes, and then its changes, so the columns run along time.

use entity_core::extend::Records;

use super::words::WordCoder;
use super::{Columns, lists};
use crate::wire::Decoded;
use crate::wire::allowance::Allowance;
use crate::wire::bits::{BitReader, BitWriter, zigzag};
use crate::wire::codec::Codec;

/// The coder of a series, which keeps its working memory from one call to the next.
#[derive(Clone, Debug, Default)]
pub(crate) struct Series {
    columns: Columns,
    zeros: Records,
    first: Records,
}

impl Series {
    /// Writes one or more `rows`.
    pub(crate) fn write(&mut self, out: &mut BitWriter, codec: &Codec, rows: &Records) {
        self.zeros.reset(codec.shape(), 1);
        self.first.reset(codec.shape(), 0);
        self.first.push(rows.row(0));
        self.columns.write(out, codec, (&self.zeros).into(), &self.first, &mut []);
        if rows.len() == 1 {
            return;
        }

        let pairs = || rows.rows().zip(rows.rows().skip(1));
        let mut coder = WordCoder::default();
        for word in 0..codec.shape().words() {
            let deltas = &mut self.columns.deltas;
            deltas.clear();
            deltas.extend(
                pairs().map(|(old, new)| zigzag(new.words[word].wrapping_sub(old.words[word]))),
            );
            let changes = deltas.iter().any(|&delta| delta != 0);
            out.flag(changes);
            if changes {
                coder.write(out, deltas);
            }
        }
        for list in 0..codec.shape().lists() {
            let pairs = || pairs().map(|(old, new)| (&old.lists[list], &new.lists[list]));
            let changes = pairs().any(|(old, new)| old != new);
            out.flag(changes);
            for (old, new) in pairs().filter(|_| changes) {
                out.flag(old != new);
                if old != new {
                    lists::write(&mut self.columns, out, codec.root().items(list), old, new);
                }
            }
        }
    }

    /// Sets `rows` to the `len` that were written, which is one or more.
    pub(crate) fn read(
        input: &mut BitReader<'_>,
        codec: &Codec,
        len: usize,
        rows: &mut Records,
        allowance: &mut Allowance,
    ) -> Decoded<()> {
        rows.reset(codec.shape(), 1);
        Columns::read(input, codec, rows, None, allowance, &mut [])?;
        if len == 1 {
            return Ok(());
        }
        rows.resize(len);
        let rows = rows.flat_mut();

        let width = codec.shape().words();
        let mut coder = WordCoder::default();
        for word in 0..width {
            if input.flag()? {
                coder.read(input, rows.words.iter_mut().skip(width + word).step_by(width))?;
            }
        }
        for at in width..rows.words.len() {
            rows.words[at] = rows.words[at].wrapping_add(rows.words[at - width]);
        }

        let width = codec.shape().lists();
        for list in 0..width {
            let changes = input.flag()?;
            for at in (width + list..rows.lists.len()).step_by(width) {
                let old = &rows.lists[at - width];
                rows.lists[at] = if changes && input.flag()? {
                    lists::read(input, codec.root().items(list), old, allowance)?
                } else {
                    old.clone()
                };
            }
        }
        Ok(())
    }
}
