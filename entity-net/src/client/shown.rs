//! The server's values as of the applied tick, and how they get into entities.

use entity_core::extend::{self, List, Records, Row, RowMut, Shape};
use entity_core::{EntityId, Scope, World};

use super::timeline::Frame;
use crate::catalog::{Class, copy_field};
use crate::game::any;
use crate::wire::{BLOCK, Decoded, Malformed, Variant, rank, rows_of};

const NOT_A_VALUE: Malformed = Malformed("a value is not of its field's type");

/// Working memory for applying values.
#[derive(Debug, Default)]
pub(super) struct Scratch {
    pub(super) row: Records,
    fields: Vec<bool>,
}

/// The entities in one block's seats, with the values that they were last given.
#[derive(Debug)]
pub(super) struct Shown {
    occupants: [Option<EntityId>; BLOCK],
    /// One past the tick of each row's values, or 0 if its occupant has had none.
    ticks: [u64; BLOCK],
    variants: [Variant; BLOCK],
    values: Records,
    /// Each row's lists as they were on the wire, to tell the unchanged ones without decoding them.
    wire_lists: Records,
    /// What each occupant's constructor gave, if the class can hide fields.
    defaults: Records,
    /// The rows whose predicted fields are this client's to set.
    predicted: u64,
}

impl Shown {
    pub(super) fn new(class: &Class) -> Self {
        let shape = class.codec.shape();
        Self {
            occupants: [None; BLOCK],
            ticks: [0; BLOCK],
            variants: [Variant::default(); BLOCK],
            values: Records::new(shape, 0),
            wire_lists: Records::new(Shape::new(0, shape.lists()), 0),
            defaults: Records::new(shape, 0),
            predicted: 0,
        }
    }

    /// False if the seat is taken.
    pub(super) fn occupy(&mut self, row: usize, id: EntityId) -> bool {
        if self.values.len() <= row {
            self.values.resize(row + 1);
            self.wire_lists.resize(row + 1);
        }
        self.occupants[row].is_none() && self.occupants[row].replace(id).is_none()
    }

    pub(super) fn vacate(&mut self, row: usize) {
        (self.occupants[row], self.ticks[row]) = (None, 0);
        self.set_predicted(row, false);
        self.values.row_mut(row).lists.fill(List::default());
        self.wire_lists.row_mut(row).lists.fill(List::default());
    }

    pub(super) fn set_predicted(&mut self, row: usize, predicted: bool) {
        self.predicted = self.predicted & !(1 << row) | u64::from(predicted) << row;
    }

    pub(super) fn values(&self, class: &Class, row: usize) -> Row<'_> {
        class.fields_of(self.values.row(row))
    }

    pub(super) fn variant(&self, row: usize) -> Variant {
        self.variants[row]
    }

    /// Where to put the values that hidden fields fall back to.
    pub(super) fn defaults_mut(&mut self, row: usize) -> RowMut<'_> {
        self.defaults.resize(self.defaults.len().max(row + 1));
        self.defaults.row_mut(row)
    }

    /// Gives the occupants of `rows` a frame's values, unless they have newer ones.
    pub(super) fn apply(
        &mut self,
        world: &mut World,
        class: &Class,
        (frame, rows): (&Frame, u64),
        scratch: &mut Scratch,
    ) -> Decoded<()> {
        let is_plain = !class.hides && frame.values.shape().lists() == 0;
        let is_exact = class.is_exact(frame.variant);
        if is_plain && rows == u64::MAX && frame.rows & self.predicted == 0 {
            return self.apply_plain(world, class, frame);
        }
        for row in rows_of(frame.rows & rows) {
            let Some(id) = self.occupants[row].filter(|_| self.ticks[row] <= frame.tick) else {
                continue;
            };
            let predicted = self.predicted >> row & 1 == 1;
            let fields: &[bool] = if is_plain {
                let mut values = self.values.row_mut(row);
                values.words.copy_from_slice(frame.row(row).words);
                if !is_exact {
                    class.codec.dequantize(values.reborrow());
                }
                if predicted { &class.unpredicted } else { &[] }
            } else {
                self.decode(class, row, (frame.row(row), frame.variant), scratch);
                if predicted {
                    scratch
                        .fields
                        .iter_mut()
                        .zip(&class.unpredicted)
                        .for_each(|(set, allowed)| *set &= allowed);
                }
                &scratch.fields
            };
            (self.ticks[row], self.variants[row]) = (frame.tick + 1, frame.variant);
            // A predicted spawn that the client has destroyed keeps its seat.
            if !extend::apply(world, id, self.values(class, row), fields) && world.is_alive(any(id))
            {
                return Err(NOT_A_VALUE);
            }
        }
        Ok(())
    }

    /// The usual case, a frame at a time: no lists, nothing hidden and nothing predicted.
    fn apply_plain(&mut self, world: &mut World, class: &Class, frame: &Frame) -> Decoded<()> {
        let (mut ids, mut taken) = ([None; BLOCK], 0_u64);
        for row in rows_of(frame.rows) {
            if self.occupants[row].is_some() && self.ticks[row] <= frame.tick {
                (self.ticks[row], self.variants[row]) = (frame.tick + 1, frame.variant);
                (ids[row], taken) = (self.occupants[row], taken | 1 << row);
            }
        }
        // Each run of neighbouring rows is one copy.
        let width = self.values.shape().words();
        while taken != 0 {
            let first = taken.trailing_zeros() as usize;
            let len = (taken >> first).trailing_ones() as usize;
            let words = &mut self.values.flat_mut().words[first * width..][..len * width];
            words.copy_from_slice(
                &frame.values.flat().words[rank(frame.rows, first) * width..][..len * width],
            );
            if !class.is_exact(frame.variant) {
                class.codec.dequantize(RowMut { words, lists: &mut [] });
            }
            taken &= taken.wrapping_add(1 << first);
        }
        let used = BLOCK - frame.rows.leading_zeros() as usize;
        extend::apply_all(world, class.info.id, &ids[..used], &self.values)
            .then_some(())
            .ok_or(NOT_A_VALUE)
    }

    /// Takes a row with lists or hidden fields, and notes in `scratch` which fields changed, so
    /// that a long list is not built again whenever its entity moves.
    fn decode(
        &mut self,
        class: &Class,
        row: usize,
        (wire, variant): (Row<'_>, Variant),
        scratch: &mut Scratch,
    ) {
        let is_fresh = self.ticks[row] == 0 || self.variants[row] != variant;
        let (old, old_wire) = (self.values.row(row), self.wire_lists.row(row).lists);
        let unchanged = || {
            (0..wire.lists.len()).filter(|&list| !is_fresh && old_wire[list] == wire.lists[list])
        };
        scratch.row.reset(self.values.shape(), 0);
        scratch.row.push(wire);
        let mut new = scratch.row.row_mut(0);
        if !class.is_exact(variant) {
            unchanged().for_each(|list| new.lists[list] = List::default());
            class.codec.dequantize(new.reborrow());
            unchanged().for_each(|list| new.lists[list] = old.lists[list].clone());
        }
        if row < self.defaults.len() {
            class
                .hidden_fields(variant)
                .for_each(|field| copy_field(field, self.defaults.row(row), &mut new));
        }
        scratch.fields.clear();
        scratch.fields.extend(
            class
                .info
                .fields
                .iter()
                .map(|field| is_fresh || field.of(old) != field.of(new.as_row())),
        );
        self.values.row_mut(row).assign(new.as_row());
        self.wire_lists.row_mut(row).lists.clone_from_slice(wire.lists);
    }

    /// Undoes what the client's own code has written to an occupant's synced fields.
    pub(super) fn revert(
        &self,
        world: &mut World,
        class: &Class,
        row: usize,
        scratch: &mut Scratch,
    ) {
        let Some(id) = self.occupants[row] else { return };
        let fields: &[bool] = if self.predicted >> row & 1 == 1 { &class.unpredicted } else { &[] };
        scratch.row.reset(self.values.shape(), 0);
        scratch.row.push(self.values.row(row));
        if extend::capture(world, id, scratch.row.row_mut(0), fields) == Some(true) {
            extend::restore(world, id, self.values(class, row), fields);
        }
    }
}
