//! A timer as a synced value.

use std::num::NonZeroU64;

use super::Timer;
use crate::value::{Describer, Reader, Shape, SyncValue, Writer};

/// A stopped timer is all zeros.
impl SyncValue for Timer {
    const SYNC_SHAPE: Shape = Shape::new(4, 0);

    fn sync_describe(describer: &mut Describer) {
        describer.timer(Self::SYNC_SHAPE.words());
    }

    #[inline]
    fn sync_write(timer: &Self, writer: &mut Writer<'_>) {
        writer.value(&timer.end.map_or(0, NonZeroU64::get));
        writer.value(&timer.period.map_or(0, NonZeroU64::get));
    }

    #[inline]
    fn sync_read(reader: &mut Reader<'_>) -> Option<Self> {
        let (end, period) = (NonZeroU64::new(reader.value()?), NonZeroU64::new(reader.value()?));
        Some(match reader.age() {
            // Put off by its age, it has as long to go on this world's own clock as it had then.
            Some(age) => {
                Self { end: end.map(|end| end.saturating_add(age)), period, is_followed: false }
            }
            None => Self { end, period, is_followed: !reader.is_predicted() },
        })
    }
}
