//! Which of an entity's fields one client may see.

use crate::peer::ClientId;
use crate::server::send::chunk_key::ChunkKey;
use crate::server::send::state::TickState;
use crate::server::snapshot::EntityRecord;
use crate::wire::{Visibility, mask_of, seats_in};

/// Adds a key for each way in which the client sees the seats of `key`.
pub(super) fn split_by_visibility(
    state: &TickState<'_>,
    client: ClientId,
    key: ChunkKey,
    keys: &mut Vec<ChunkKey>,
) {
    let mut seats = key.seats;
    if seats == 0 {
        return;
    }
    let block = state.snapshot.history().block(key.block);
    let class = &state.settings.catalog[block.class()];
    if !class.favours_owner && !class.hides {
        return keys.push(key);
    }
    let visibility_at = |seat: usize| match state.snapshot.entities().at(block.entity_at(seat)) {
        Some(record) => visibility(state, record, client),
        None => Visibility::default(),
    };
    while let Some(first) = seats_in(seats).next() {
        let visibility = visibility_at(first);
        let alike = mask_of(seats_in(seats).filter(|&seat| visibility_at(seat) == visibility));
        keys.push(ChunkKey { seats: alike, visibility, ..key });
        seats &= !alike;
    }
}

/// Which of an entity's fields a client may see now.
pub(super) fn visibility(
    state: &TickState<'_>,
    record: &EntityRecord,
    client: ClientId,
) -> Visibility {
    let class = &state.settings.catalog[record.class()];
    let is_owner = class.favours_owner && record.owner == Some(client);
    Visibility::new(is_owner, state.game.hidden_groups(record.id, class, client))
}
