//! The server's values as of the applied tick, and how they get into entities.

use entity_core::extend::{self, List, Records, Row, RowMut, Shape};
use entity_core::{EntityId, Scope, World};

use super::timeline::Update;
use crate::catalog::{NetClass, copy_field};
use crate::session::untyped;
use crate::wire::{Decoded, Malformed, SEATS_PER_BLOCK, Version, Visibility, rank, seats_in};

const NOT_A_VALUE: Malformed = Malformed("a value is not of its field's type");

/// How the functions of `extend` are told to take every field.
pub(crate) const ALL_FIELDS: &[bool] = &[];

/// Working memory for applying values.
#[derive(Debug, Default)]
pub(super) struct Scratch {
    row: Records,
    /// For each field, whether to set it.
    fields: Vec<bool>,
}

/// The entities in one block's seats, with the values that they were last given.
#[derive(Debug)]
pub(super) struct AppliedValues {
    occupants: [Option<EntityId>; SEATS_PER_BLOCK],
    /// The oldest version whose values each seat still takes. It is the default until its occupant
    /// has had any.
    next_versions: [Version; SEATS_PER_BLOCK],
    visibilities: [Visibility; SEATS_PER_BLOCK],
    values: Records,
    /// Each seat's lists as they were on the wire, to tell the unchanged ones without decoding them.
    wire_lists: Records,
    /// What each occupant's constructor gave, if the class can hide fields.
    defaults: Records,
    /// The seats whose predicted fields are this client's to set.
    predicted: u64,
}

impl AppliedValues {
    pub(super) fn new(class: &NetClass) -> Self {
        let shape = class.codec.shape();
        Self {
            occupants: [None; SEATS_PER_BLOCK],
            next_versions: [Version::default(); SEATS_PER_BLOCK],
            visibilities: [Visibility::default(); SEATS_PER_BLOCK],
            values: Records::new(shape, 0),
            wire_lists: Records::new(Shape::new(0, shape.lists()), 0),
            defaults: Records::new(shape, 0),
            predicted: 0,
        }
    }

    /// False if the seat is taken.
    pub(super) fn occupy(&mut self, seat: usize, id: EntityId) -> bool {
        if self.occupants[seat].is_some() {
            return false;
        }
        if self.values.len() <= seat {
            self.values.resize(seat + 1);
            self.wire_lists.resize(seat + 1);
        }
        self.occupants[seat] = Some(id);
        true
    }

    pub(super) fn vacate(&mut self, seat: usize) {
        self.occupants[seat] = None;
        self.next_versions[seat] = Version::default();
        self.set_predicted(seat, false);
        self.values.row_mut(seat).lists.fill(List::default());
        self.wire_lists.row_mut(seat).lists.fill(List::default());
    }

    pub(super) fn set_predicted(&mut self, seat: usize, predicted: bool) {
        if predicted {
            self.predicted |= 1 << seat;
        } else {
            self.predicted &= !(1 << seat);
        }
    }

    pub(super) fn values(&self, class: &NetClass, seat: usize) -> Row<'_> {
        class.fields_of(self.values.row(seat))
    }

    pub(super) fn visibility(&self, seat: usize) -> Visibility {
        self.visibilities[seat]
    }

    /// Where to put the values that hidden fields fall back to.
    pub(super) fn defaults_mut(&mut self, seat: usize) -> RowMut<'_> {
        self.defaults.resize(self.defaults.len().max(seat + 1));
        self.defaults.row_mut(seat)
    }

    /// Gives the occupants of an update's seats its values, unless they have newer ones.
    pub(super) fn apply(
        &mut self,
        world: &mut World,
        class: &NetClass,
        update: &Update,
        scratch: &mut Scratch,
    ) -> Decoded<()> {
        if is_plain(class) && update.seats & self.predicted == 0 {
            return self.apply_plain(world, class, update);
        }
        for seat in seats_in(update.seats) {
            self.apply_seat(world, class, update, seat, scratch)?;
        }
        Ok(())
    }

    /// Adds the occupants that an update, which is yet to be applied, shows to have teleported. A
    /// predicted one has done so already, in its own step.
    pub(super) fn find_teleports(&self, update: &Update, teleported: &mut Vec<EntityId>) {
        for (seat, row) in seats_in(update.seats).zip(update.values.rows()) {
            if let Some(id) = self.taker(seat, update)
                && row.words.last() != self.values.row(seat).words.last()
                && self.next_versions[seat] != Version::default()
                && !self.is_predicted(seat)
            {
                teleported.push(id);
            }
        }
    }

    /// [`apply`](Self::apply) for one of the update's seats.
    pub(super) fn apply_seat(
        &mut self,
        world: &mut World,
        class: &NetClass,
        update: &Update,
        seat: usize,
        scratch: &mut Scratch,
    ) -> Decoded<()> {
        let Some(id) = self.taker(seat, update) else { return Ok(()) };
        let fields = if is_plain(class) {
            let values = self.values.row_mut(seat);
            values.words.copy_from_slice(update.row(seat).words);
            if !class.is_exact(update.visibility) {
                class.codec.dequantize(values);
            }
            self.servers_fields(class, seat)
        } else {
            self.store_with_care(class, update, seat, scratch);
            &scratch.fields
        };
        self.mark_applied(seat, update);
        // A predicted spawn that the client has destroyed keeps its seat.
        let is_set = extend::apply(world, id, self.values(class, seat), fields);
        if !is_set && world.is_alive(untyped(id)) {
            return Err(NOT_A_VALUE);
        }
        Ok(())
    }

    /// Undoes what the client's own code has written to an occupant's synced fields.
    pub(super) fn revert(
        &self,
        world: &mut World,
        class: &NetClass,
        seat: usize,
        scratch: &mut Scratch,
    ) {
        let Some(id) = self.occupants[seat] else { return };
        let fields = self.servers_fields(class, seat);
        scratch.row.reset(self.values.shape(), 0);
        scratch.row.push(self.values.row(seat));
        if extend::capture(world, id, scratch.row.row_mut(0), fields) == Some(true) {
            extend::restore(world, id, self.values(class, seat), fields);
        }
    }

    /// The seat's occupant, unless it has values that are as new as the update's.
    #[inline]
    fn taker(&self, seat: usize, update: &Update) -> Option<EntityId> {
        if self.next_versions[seat] <= update.version { self.occupants[seat] } else { None }
    }

    #[inline]
    fn mark_applied(&mut self, seat: usize, update: &Update) {
        self.next_versions[seat] =
            Version { amendment: update.version.amendment + 1, ..update.version };
        self.visibilities[seat] = update.visibility;
    }

    fn is_predicted(&self, seat: usize) -> bool {
        self.predicted >> seat & 1 == 1
    }

    /// The fields of a seat's occupant that follow the server.
    fn servers_fields<'a>(&self, class: &'a NetClass, seat: usize) -> &'a [bool] {
        if self.is_predicted(seat) { &class.unpredicted } else { ALL_FIELDS }
    }

    /// The usual case, a whole update at a time: no lists, nothing hidden and nothing predicted.
    fn apply_plain(&mut self, world: &mut World, class: &NetClass, update: &Update) -> Decoded<()> {
        let mut ids = [None; SEATS_PER_BLOCK];
        let mut takers = 0_u64;
        for seat in seats_in(update.seats) {
            if let Some(id) = self.taker(seat, update) {
                self.mark_applied(seat, update);
                ids[seat] = Some(id);
                takers |= 1 << seat;
            }
        }
        // Each run of neighbouring seats is one copy.
        let width = self.values.shape().words();
        while takers != 0 {
            let first = takers.trailing_zeros() as usize;
            let len = (takers >> first).trailing_ones() as usize;
            let from = &update.values.flat().words[rank(update.seats, first) * width..];
            let words = &mut self.values.flat_mut().words[first * width..][..len * width];
            words.copy_from_slice(&from[..len * width]);
            if !class.is_exact(update.visibility) {
                class.codec.dequantize(RowMut { words, lists: &mut [] });
            }
            // The carry clears the run.
            takers &= takers.wrapping_add(1 << first);
        }
        let used = SEATS_PER_BLOCK - update.seats.leading_zeros() as usize;
        if !extend::apply_all(world, class.info.id, &ids[..used], &self.values) {
            return Err(NOT_A_VALUE);
        }
        Ok(())
    }

    /// Stores a row that has lists or hidden fields, and notes in `scratch` which fields to set.
    /// Those that did not change are left out, so that a long list is not built again whenever its
    /// entity moves.
    fn store_with_care(
        &mut self,
        class: &NetClass,
        update: &Update,
        seat: usize,
        scratch: &mut Scratch,
    ) {
        let (wire, visibility) = (update.row(seat), update.visibility);
        let is_fresh =
            self.next_versions[seat] == Version::default() || self.visibilities[seat] != visibility;
        let (old, old_wire) = (self.values.row(seat), self.wire_lists.row(seat).lists);
        let unchanged_lists = || {
            (0..wire.lists.len()).filter(|&list| !is_fresh && old_wire[list] == wire.lists[list])
        };
        scratch.row.reset(self.values.shape(), 0);
        scratch.row.push(wire);
        let mut new = scratch.row.row_mut(0);
        if !class.is_exact(visibility) {
            unchanged_lists().for_each(|list| new.lists[list] = List::default());
            class.codec.dequantize(new.reborrow());
            unchanged_lists().for_each(|list| new.lists[list] = old.lists[list].clone());
        }
        if seat < self.defaults.len() {
            for field in class.hidden_fields(visibility) {
                copy_field(field, self.defaults.row(seat), &mut new);
            }
        }
        scratch.fields.clear();
        for field in &class.info.fields {
            let is_changed = is_fresh || field.of(old) != field.of(new.as_row());
            let is_ours = field.predicted && self.is_predicted(seat);
            scratch.fields.push(is_changed && !is_ours);
        }
        self.values.row_mut(seat).assign(new.as_row());
        self.wire_lists.row_mut(seat).lists.clone_from_slice(wire.lists);
    }
}

/// Whether a class's rows are only words, which every client sees.
fn is_plain(class: &NetClass) -> bool {
    !class.hides && class.codec.shape().lists() == 0
}
