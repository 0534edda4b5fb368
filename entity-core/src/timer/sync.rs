//! A timer as a synced value.

use std::cell::Cell;
use std::num::NonZeroU64;

use super::Timer;
use crate::value::{Describer, LeafKind, Reader, Schema, Shape, SyncValue, Writer};

/// What a schema's signature calls a timer.
const NAME: &str = "Timer";

thread_local! {
    /// Set during [`read_as_own`]. A timer may lie at any depth of a field, and each list on the
    /// way there is read by a reader of its own.
    static IS_READING_OWN: Cell<bool> = const { Cell::new(false) };
}

/// Runs `read`, whose timers go into predicted fields and so count down by this world's own ticks.
pub(crate) fn read_as_own<R>(read: impl FnOnce() -> R) -> R {
    let _reset = scopeguard::guard(IS_READING_OWN.replace(true), |was| IS_READING_OWN.set(was));
    read()
}

impl Timer {
    /// False if no value of this schema holds a timer.
    pub(crate) fn may_be_in(schema: &Schema) -> bool {
        schema.signature().contains(NAME)
    }
}

/// A stopped timer is all zeros.
impl SyncValue for Timer {
    const SYNC_SHAPE: Shape = Shape::new(4, 0);

    fn sync_describe(describer: &mut Describer) {
        describer.leaf(NAME, LeafKind::Integer, Self::SYNC_SHAPE.words());
    }

    #[inline]
    fn sync_write(timer: &Self, writer: &mut Writer<'_>) {
        writer.value(&timer.end.map_or(0, NonZeroU64::get));
        writer.value(&timer.period.map_or(0, NonZeroU64::get));
    }

    #[inline]
    fn sync_read(reader: &mut Reader<'_>) -> Option<Self> {
        let (end, period) = (NonZeroU64::new(reader.value()?), NonZeroU64::new(reader.value()?));
        Some(Self { end, period, received: !IS_READING_OWN.get() })
    }
}
