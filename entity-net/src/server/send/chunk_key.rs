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
    /// A second baseline, before that one.
    pub(super) earlier: Option<u64>,
    /// Whether the entities are new to the client.
    pub(super) is_first: bool,
    pub(super) visibility: Visibility,
}

impl ChunkKey {
    /// The values that a client lacks, if any. It also has those of the tick `earlier`.
    #[inline]
    pub(super) fn lacking(
        block: u32,
        since: Since,
        earlier: Option<u64>,
        visibility: Visibility,
    ) -> Option<Self> {
        let (seats, baseline) = match since {
            Since::Unchanged => return None,
            Since::Changed { seats, baseline } => (seats, Some(baseline)),
            Since::Forgotten { seats } => (seats, None),
        };
        let earlier = baseline.and(earlier);
        Some(Self { block, seats, baseline, earlier, is_first: false, visibility })
    }
}
