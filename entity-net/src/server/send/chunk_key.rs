//! What the choosing stage asks the encoding stage for.

use crate::server::snapshot::Since;
use crate::wire::Visibility;

/// All that decides a chunk's bytes within one tick. Clients with equal keys share the bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ChunkKey {
    pub(super) block: u32,
    pub(super) seats: u64,
    /// The tick to send differences from, or `None` for whole values.
    pub(super) baseline: Option<u64>,
    /// Whether the entities are new to the client.
    pub(super) is_first: bool,
    pub(super) visibility: Visibility,
}

impl ChunkKey {
    /// The values that a client lacks, if any.
    #[inline]
    pub(super) fn lacking(block: u32, since: Since, visibility: Visibility) -> Option<Self> {
        let (seats, baseline) = match since {
            Since::Unchanged => return None,
            Since::Changed { seats, baseline } => (seats, Some(baseline)),
            Since::Forgotten { seats } => (seats, None),
        };
        Some(Self { block, seats, baseline, is_first: false, visibility })
    }
}
