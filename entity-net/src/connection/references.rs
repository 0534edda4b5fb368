//! Which packets each side's headers can be differences from.

use std::collections::VecDeque;

use crate::wire::Reference;

/// After this many sends with none acknowledged, headers are spelled out again.
const MOST_UNACKED: usize = 512;

/// This many references are kept from before the one in use, for packets that come late. One that
/// is later still cannot be read, and so is lost.
const KEPT_FOR_LATE: usize = 64;

/// The references among this side's packets.
#[derive(Debug, Default)]
pub(super) struct OurReferences {
    /// The newest that is acknowledged.
    in_use: Option<Reference>,
    /// Those that were sent after it, oldest first.
    unacked: VecDeque<Reference>,
}

impl OurReferences {
    pub(super) fn in_use(&self) -> Option<Reference> {
        self.in_use
    }

    pub(super) fn note_sent(&mut self, reference: Reference) {
        if self.unacked.len() == MOST_UNACKED {
            self.unacked.pop_front();
            self.in_use = None;
        }
        self.unacked.push_back(reference);
    }

    #[inline]
    pub(super) fn note_acked(&mut self, number: u64) {
        while let Some(reference) = self.unacked.pop_front_if(|it| it.number <= number) {
            if reference.number == number {
                self.in_use = Some(reference);
            }
        }
    }
}

/// The references among the other side's packets, oldest first.
#[derive(Debug, Default)]
pub(super) struct TheirReferences(VecDeque<Reference>);

impl TheirReferences {
    pub(super) fn find(&self, name: u64) -> Option<Reference> {
        self.0.iter().rev().find(|reference| reference.name() == name).copied()
    }

    /// Adds a packet that is going to be acknowledged, with the reference that it `used`.
    pub(super) fn insert(&mut self, reference: Reference, used: Option<Reference>) {
        let later = self.0.iter().rev().take_while(|other| other.number > reference.number).count();
        self.0.insert(self.0.len() - later, reference);
        let first_needed = used.map_or(0, |used| used.number);
        while self.0.len() > MOST_UNACKED + KEPT_FOR_LATE
            || self.0.get(KEPT_FOR_LATE).is_some_and(|kept| kept.number < first_needed)
        {
            self.0.pop_front();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn numbered(number: u64) -> Reference {
        let mut reference = Reference::default();
        reference.number = number;
        reference
    }

    #[test]
    fn the_reference_in_use_is_always_one_that_the_other_side_has() {
        for (seed, loss, outage) in [(1, 0.0, 0), (2, 0.3, 100), (3, 0.0, 2000), (4, 0.9, 600)] {
            let mut rng = fastrand::Rng::with_seed(seed);
            let (mut ours, mut theirs) = (OurReferences::default(), TheirReferences::default());
            let (mut acks, mut differences) = (VecDeque::new(), 0);
            // The numbers pass the point where their names start over.
            for number in 1_045_000..1_055_000 {
                let used = ours.in_use();
                assert_eq!(used.and_then(|used| theirs.find(used.name())), used);
                differences += usize::from(used.is_some());
                ours.note_sent(numbered(number));
                if rng.f32() >= loss {
                    theirs.insert(numbered(number), used);
                    acks.extend((number % 3000 >= outage).then_some(number));
                }
                if let Some(acked) = acks.pop_front_if(|acked| *acked + 10 < number) {
                    ours.note_acked(acked);
                }
                assert!(theirs.0.len() <= MOST_UNACKED + KEPT_FOR_LATE);
            }
            assert!(differences > 2000, "seed {seed}: {differences}");
        }
    }
}
