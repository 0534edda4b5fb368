//! A set of offsets, kept as ranges.

use std::ops::Range;

/// Ranges in order, none empty and no two touching.
#[derive(Debug, Default)]
pub(super) struct RangeSet(Vec<Range<u64>>);

impl RangeSet {
    pub(super) fn iter(&self) -> impl Iterator<Item = Range<u64>> {
        self.0.iter().cloned()
    }

    /// The ranges that share an offset with `range`.
    pub(super) fn overlapping(&self, range: &Range<u64>) -> impl Iterator<Item = Range<u64>> {
        self.0[self.places_overlapping(range)].iter().cloned()
    }

    pub(super) fn insert(&mut self, mut range: Range<u64>) {
        if range.is_empty() {
            return;
        }
        let first = self.0.partition_point(|other| other.end < range.start);
        let end = self.0.partition_point(|other| other.start <= range.end);
        if first < end {
            range = range.start.min(self.0[first].start)..range.end.max(self.0[end - 1].end);
        }
        self.0.drain(first..end);
        self.0.insert(first, range);
    }

    pub(super) fn remove(&mut self, range: Range<u64>) {
        let places = self.places_overlapping(&range);
        if places.is_empty() {
            return;
        }
        let before = self.0[places.start].start..range.start;
        let after = range.end..self.0[places.end - 1].end;
        self.0.drain(places.clone());
        for rest in [after, before] {
            if !rest.is_empty() {
                self.0.insert(places.start, rest);
            }
        }
    }

    fn places_overlapping(&self, range: &Range<u64>) -> Range<usize> {
        if range.is_empty() {
            return 0..0;
        }
        let first = self.0.partition_point(|other| other.end <= range.start);
        first..self.0.partition_point(|other| other.start < range.end)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_holds_what_a_plain_set_would() {
        let mut rng = fastrand::Rng::with_seed(1);
        let (mut set, mut model) = (RangeSet::default(), [false; 120]);
        for _ in 0..5000 {
            let start = rng.u64(..100);
            let (range, is_member) = (start..start + rng.u64(..12), rng.bool());
            model[range.start as usize..range.end as usize].fill(is_member);
            if is_member {
                set.insert(range)
            } else {
                set.remove(range)
            }
            assert!(set.iter().flatten().eq((0..120).filter(|&offset| model[offset as usize])));
            assert!(set.0.windows(2).all(|pair| pair[0].end < pair[1].start));
        }
    }
}
