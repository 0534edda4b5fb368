//! The limits on a value that is decoded, so that a few bytes cannot ask for a lot of memory.

use entity_core::extend::{List, Row};

use super::{Decoded, Malformed};

const TOO_LARGE: Malformed = Malformed("a value is larger than the limit");
const TOO_DEEP: Malformed = Malformed("a value nests deeper than the limit");

/// How much a decoder may still allocate for lists, and how much deeper they may nest.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Allowance {
    pub(crate) bytes: usize,
    pub(crate) depth: usize,
}

impl Allowance {
    /// Whether the other side would accept `row`. If not, the index of the list that is too much.
    pub(crate) fn admits(self, row: Row<'_>) -> Result<(), usize> {
        let mut bytes = 0_usize;
        for (index, list) in row.lists.iter().enumerate() {
            bytes = bytes.saturating_add(list.bytes());
            if bytes > self.bytes || list.depth() > self.depth {
                return Err(index);
            }
        }
        Ok(())
    }

    /// Takes `bytes` out of what may still be allocated.
    pub(super) fn spend(&mut self, bytes: usize) -> Decoded<()> {
        self.bytes = self.bytes.checked_sub(bytes).ok_or(TOO_LARGE)?;
        Ok(())
    }

    /// Goes one level of lists down, until [`leave_list`](Self::leave_list).
    pub(super) fn enter_list(&mut self) -> Decoded<()> {
        self.depth = self.depth.checked_sub(1).ok_or(TOO_DEEP)?;
        Ok(())
    }

    pub(super) fn leave_list(&mut self) {
        self.depth += 1;
    }

    /// Fails if the list, with all the lists inside it, is more than this allows.
    pub(super) fn check(self, list: &List) -> Decoded<()> {
        if list.bytes() > self.bytes || list.depth() > self.depth {
            return Err(TOO_LARGE);
        }
        Ok(())
    }
}
