//! Encodes each chunk once a tick, however many clients need it.

use std::ops::Range;

use entity_core::extend::Records;

use super::history::{Block, History, Since};
use crate::catalog::{Catalog, Class};
use crate::stats::Tally;
use crate::wire::{Allowance, BitWriter, ChunkHeader, Columns, HEADER_ROOM, Variant, rows_of};
use crate::{Config, DisconnectReason, MAX_PACKET_BYTES};

const LARGEST_PIECE: usize = MAX_PACKET_BYTES - HEADER_ROOM;

/// What decides a chunk's bytes, besides its block and the tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Key {
    pub(super) rows: u64,
    pub(super) baseline: Option<u64>,
    pub(super) variant: Variant,
}

impl Key {
    /// What a client with this view lacks, if anything.
    #[inline]
    pub(super) fn lacking(since: Since, variant: Variant) -> Option<Self> {
        match since {
            Since::Unchanged => None,
            Since::Changed { rows, baseline } => {
                Some(Self { rows, baseline: Some(baseline), variant })
            }
            Since::Forgotten { rows } => Some(Self { rows, baseline: None, variant }),
        }
    }
}

/// One encoded chunk. It fits in a packet unless it holds a single, large entity.
#[derive(Debug)]
pub(super) struct Piece {
    pub(super) rows: u64,
    bytes: Range<usize>,
    class: usize,
    /// Where its bits by column begin.
    bits: usize,
    uses: u64,
}

impl Piece {
    pub(super) fn len(&self) -> usize {
        self.bytes.len()
    }

    pub(super) fn fits_a_packet(&self) -> bool {
        self.len() <= LARGEST_PIECE
    }
}

#[derive(Debug)]
pub(super) struct Chunks {
    tick: u64,
    send_every: u64,
    allowance: Allowance,
    pub(super) pieces: Vec<Piece>,
    bytes: BitWriter,
    bits: Vec<u64>,
    /// By block, the pieces that each key has.
    known: Vec<Vec<(Key, Range<usize>)>>,
    blocks_in_use: Vec<u32>,
    pub(super) tally: Tally,
    columns: Columns,
    old: Records,
    new: Records,
}

impl Chunks {
    pub(super) fn new(catalog: &Catalog, config: &Config) -> Self {
        Self {
            tick: 0,
            send_every: config.send_every.into(),
            allowance: config.value_allowance(),
            pieces: Vec::new(),
            bytes: BitWriter::default(),
            bits: Vec::new(),
            known: Vec::new(),
            blocks_in_use: Vec::new(),
            tally: Tally::new(catalog),
            columns: Columns::default(),
            old: Records::default(),
            new: Records::default(),
        }
    }

    pub(super) fn begin(&mut self, tick: u64, history: &History) {
        self.tick = tick;
        self.known.resize_with(history.blocks.len(), Vec::new);
    }

    /// Counts what was sent, and forgets it.
    pub(super) fn end(&mut self) {
        for piece in self.pieces.drain(..) {
            let columns = self.tally.0[piece.class].iter_mut().zip(&self.bits[piece.bits..]);
            columns.for_each(|(total, bits)| *total += bits * piece.uses);
        }
        self.blocks_in_use.drain(..).for_each(|block| self.known[block as usize].clear());
        self.bytes.clear();
        self.bits.clear();
    }

    /// Counts a piece as sent once more.
    #[inline]
    pub(super) fn count_use(&mut self, piece: usize) {
        self.pieces[piece].uses += 1;
    }

    #[inline]
    pub(super) fn bytes_of(&self, piece: usize) -> &[u8] {
        &self.bytes.as_bytes()[self.pieces[piece].bytes.clone()]
    }

    /// The pieces for a key: none if the client would see no difference.
    #[inline]
    pub(super) fn get(
        &mut self,
        (catalog, history): (&Catalog, &History),
        index: u32,
        key: Key,
    ) -> Result<Range<usize>, DisconnectReason> {
        let known = &self.known[index as usize];
        if let Some((_, pieces)) = known.iter().find(|(other, _)| *other == key) {
            return Ok(pieces.clone());
        }
        let (block, first) = (&history.blocks[index as usize], self.pieces.len());
        self.encode(&catalog.classes[block.class], block, key)?;
        let known = &mut self.known[index as usize];
        if known.is_empty() {
            self.blocks_in_use.push(index);
        }
        known.push((key, first..self.pieces.len()));
        Ok(first..self.pieces.len())
    }

    fn gather(&mut self, class: &Class, block: &Block, Key { rows, baseline, variant }: Key) {
        block.gather(self.tick, rows, &mut self.new);
        class.to_wire(self.new.flat_mut(), variant);
        match baseline {
            Some(baseline) => {
                block.gather(baseline, rows, &mut self.old);
                class.to_wire(self.old.flat_mut(), variant);
            }
            None => self.old.reset(self.new.shape(), self.new.len()),
        }
    }

    /// The gathered rows whose changes were all hidden or below their step. Leaving them out saves
    /// bytes, and does not give away when a secret changes.
    fn unseen_changes(&self, class: &Class, block: &Block, key: Key) -> u64 {
        let Some(baseline) = key.baseline.filter(|_| class.hides || class.codec.quantizes()) else {
            return 0;
        };
        let mut between = Records::default();
        let pairs = rows_of(key.rows).zip(self.old.rows().zip(self.new.rows()));
        let unseen = pairs.filter(|&(row, (old, new))| {
            // The client may hold a value from between, which only a newer one replaces.
            old == new
                && block.values_from(baseline, row).skip(1).all(|value| {
                    between.reset(self.new.shape(), 0);
                    between.push(value);
                    class.to_wire(between.flat_mut(), key.variant);
                    between.row(0) == old
                })
        });
        unseen.fold(0, |rows, (row, _)| rows | 1 << row)
    }

    fn encode(
        &mut self,
        class: &Class,
        block: &Block,
        mut key: Key,
    ) -> Result<(), DisconnectReason> {
        self.gather(class, block, key);
        let unseen = self.unseen_changes(class, block, key);
        if unseen == key.rows {
            return Ok(());
        } else if unseen != 0 {
            key.rows &= !unseen;
            self.gather(class, block, key);
        }
        let single = key.rows.is_power_of_two();
        match self.allowance.admits(self.new.flat()) {
            Err(list) if single => return Err(too_large(class, list)),
            Err(_) => return self.split(class, block, key, 2),
            Ok(()) => {}
        }

        let Key { rows, baseline, variant } = key;
        let last_send = self.tick.saturating_sub(self.send_every);
        let woken = match baseline.filter(|_| class.blends) {
            Some(_) => {
                rows & !block.changed_between(last_send.saturating_sub(self.send_every), last_send)
            }
            None => 0,
        };
        let (start, bits) = (self.bytes.len(), self.bits.len());
        let header = ChunkHeader {
            class: block.class as u32,
            block: block.number,
            variant,
            baseline,
            rows,
            woken,
        };
        header.write(&mut self.bytes, self.tick);
        self.bits.resize(bits + class.columns(), 0);
        self.columns.write(
            &mut self.bytes,
            &class.codec,
            &self.old,
            &self.new,
            &mut self.bits[bits..],
        );
        self.bytes.align();

        let piece =
            Piece { rows, bytes: start..self.bytes.len(), class: block.class, bits, uses: 0 };
        if piece.fits_a_packet() || single {
            self.pieces.push(piece);
            return Ok(());
        }
        self.bytes.truncate(start);
        self.bits.truncate(bits);
        self.split(class, block, key, (piece.len() * 9 / 8).div_ceil(LARGEST_PIECE))
    }

    fn split(
        &mut self,
        class: &Class,
        block: &Block,
        key: Key,
        parts: usize,
    ) -> Result<(), DisconnectReason> {
        let (each, mut left) = ((key.rows.count_ones() as usize).div_ceil(parts), key.rows);
        while left != 0 {
            let rows = rows_of(left).take(each).fold(0, |rows, row| rows | 1 << row);
            self.encode(class, block, Key { rows, ..key })?;
            left &= !rows;
        }
        Ok(())
    }
}

fn too_large(class: &Class, list: usize) -> DisconnectReason {
    let field = class.info.fields.iter().find(|field| field.lists.contains(&list));
    DisconnectReason::Limit(format!(
        "`{}.{}` is too large or nests too deep to send: keep it smaller, or raise \
         `Config::max_value_bytes` or `Config::max_nesting`",
        class.info.name,
        field.map_or("", |field| field.name)
    ))
}
