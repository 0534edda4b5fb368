//! Which entities one client sees, and which of their values it is known to have.

use super::history::{Block, History, Seat, Since};
use crate::bit_set::BitSet;
use crate::wire::Variant;

/// Rows of one block that a client has as of the same tick. Most blocks have one group.
#[derive(Clone, Copy, Debug)]
pub(super) struct Group {
    pub(super) rows: u64,
    pub(super) baseline: u64,
    pub(super) variant: Variant,
    /// The batch that gives the client this baseline, or 0 once it has it.
    pub(super) needs: u64,
    /// When its values last went out.
    pub(super) sent: u64,
    /// As of the last [`View::refresh`].
    pub(super) since: Since,
}

impl Group {
    /// Rows whose values go out in the batch `needs`, for `tick`.
    pub(super) fn in_batch(rows: u64, variant: Variant, tick: u64, needs: u64) -> Self {
        Self { rows, baseline: tick, variant, needs, sent: tick, since: Since::Unchanged }
    }

    /// The last tick at whose end these rows still had the baseline's values.
    fn good_until(&self) -> u64 {
        match self.since {
            Since::Unchanged => u64::MAX,
            Since::Changed { baseline, .. } => baseline,
            Since::Forgotten { .. } => self.baseline,
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct View {
    /// The entities that the client has, by index. If it sees everything, this is only kept up for its join.
    pub(super) known: BitSet,
    /// By block.
    groups: Vec<Vec<Group>>,
    /// The blocks that have groups.
    seen: BitSet,
    /// The blocks that may have something to send.
    pub(super) pending: Vec<u32>,
    is_pending: BitSet,
}

impl View {
    #[inline]
    pub(super) fn groups(&self, block: u32) -> &[Group] {
        self.groups.get(block as usize).map_or(&[], Vec::as_slice)
    }

    #[inline]
    pub(super) fn group_mut(&mut self, block: u32, group: usize) -> &mut Group {
        &mut self.groups[block as usize][group]
    }

    pub(super) fn variant_at(&self, seat: Seat) -> Option<Variant> {
        self.groups(seat.block)
            .iter()
            .find(|group| group.rows & seat.bit() != 0)
            .map(|group| group.variant)
    }

    pub(super) fn remove(&mut self, block: u32, rows: u64) {
        let Some(groups) = self.groups.get_mut(block as usize) else { return };
        groups.retain_mut(|group| {
            group.rows &= !rows;
            group.rows != 0
        });
        self.seen.set(block, !groups.is_empty());
    }

    /// Moves a group's rows out of the groups that they were in.
    pub(super) fn insert(&mut self, block: u32, group: Group) {
        self.remove(block, group.rows);
        if self.groups.len() <= block as usize {
            self.groups.resize_with(block as usize + 1, Vec::new);
        }
        let groups = &mut self.groups[block as usize];
        groups.reserve_exact(1);
        groups.push(group);
        self.seen.set(block, true);
        self.mark_pending(block);
    }

    #[inline]
    fn mark_pending(&mut self, block: u32) {
        if self.is_pending.set(block, true) {
            self.pending.push(block);
        }
    }

    /// Notes that the client has these rows as of `tick`.
    #[inline]
    pub(super) fn acknowledge(&mut self, block: u32, rows: u64, tick: u64) {
        let Some(groups) = self.groups.get_mut(block as usize) else { return };
        for at in 0..groups.len() {
            let group = &mut groups[at];
            if group.baseline >= tick || group.rows & rows == 0 {
                continue;
            }
            let acked = Group { rows: group.rows & rows, baseline: tick, needs: 0, ..*group };
            if acked.rows == group.rows {
                *group = acked;
            } else {
                group.rows &= !rows;
                groups.push(acked);
            }
        }
    }

    /// Finds what each pending block lacks, merges its groups where it can, and drops the blocks
    /// that lack nothing. The client has read `acked_batches`.
    pub(super) fn refresh(&mut self, history: &History, acked_batches: u64) {
        for &block in &history.unsent {
            if self.seen.contains(block) {
                self.mark_pending(block);
            }
        }
        self.pending.retain(|&index| {
            let groups = &mut self.groups[index as usize];
            refresh_groups(groups, &history.blocks[index as usize], acked_batches);
            let busy = groups
                .iter()
                .any(|group| group.needs > 0 || !matches!(group.since, Since::Unchanged));
            self.is_pending.set(index, busy);
            busy
        });
    }
}

#[inline]
fn refresh_groups(groups: &mut Vec<Group>, block: &Block, acked_batches: u64) {
    for group in groups.iter_mut() {
        group.since = block.since(group.baseline, group.rows);
        if group.needs <= acked_batches {
            group.needs = 0;
        }
    }
    let mut at = 1;
    while at < groups.len() {
        let group = groups[at];
        // Two groups merge if there is a tick that is a true baseline for both.
        let fits = |other: &&mut Group| {
            (other.variant, other.needs) == (group.variant, group.needs)
                && other.baseline.max(group.baseline) <= other.good_until().min(group.good_until())
        };
        if let Some(other) = groups[..at].iter_mut().find(fits) {
            other.rows |= group.rows;
            other.baseline = other.baseline.max(group.baseline);
            other.sent = other.sent.min(group.sent);
            other.since = block.since(other.baseline, other.rows);
            groups.swap_remove(at);
        } else {
            at += 1;
        }
    }
}
