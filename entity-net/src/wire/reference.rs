//! The counters in a packet's headers, which later headers are differences from.
//!
//! Packet numbers, ticks and offsets grow for as long as a connection lasts. So a header names a
//! packet that the other side has acknowledged, and says only how far each has come since. Until
//! there is such a packet, it spells them out.

use super::acks::Acks;
use super::lane::Lane;
use super::packet::DataPacket;

/// The counters of the first packet of a send. Where it has none, those of its own reference stand.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Reference {
    pub(crate) number: u64,
    pub(super) tick: u64,
    pub(super) floor: u64,
    pub(super) messages: u64,
    /// Where its segment of the event stream starts.
    pub(super) events_offset: u64,
    /// From its acknowledgements: the bytes of the event stream, the end of the newest run, the tick.
    pub(super) acked_events: u64,
    pub(super) acked_end: u64,
    pub(super) acks_tick: u64,
}

impl Reference {
    /// A reference is named by this many low bits of its number. A packet that was held up for a
    /// million others might therefore be taken for a new one.
    pub(super) const NAME_BITS: u32 = 20;

    /// What a packet with these `acks` is to later ones.
    pub(crate) fn of(packet: &DataPacket<'_>, acks: &Acks) -> Self {
        let before = packet.reference.unwrap_or_default();
        let events = packet.segment.filter(|segment| segment.lane == Lane::Events);
        Self {
            number: packet.number,
            tick: packet.tick.map_or(before.tick, |header| header.tick),
            floor: packet.tick.map_or(before.floor, |header| header.floor),
            messages: packet.tick.map_or(before.messages, |header| header.messages),
            events_offset: events.map_or(before.events_offset, |segment| segment.offset),
            acked_events: acks.streams.events,
            acked_end: acks.runs.first().map_or(0, |run| run.end),
            acks_tick: acks.tick,
        }
    }

    pub(crate) fn name(&self) -> u64 {
        self.number & ((1 << Self::NAME_BITS) - 1)
    }

    /// What to expect of the packet with this `number`, if each side has sent one in each tick.
    pub(super) fn carried_on(self, number: u64) -> Self {
        let sends = number - self.number;
        Self {
            number,
            tick: self.tick + sends,
            floor: self.floor + sends,
            acked_end: self.acked_end + sends,
            acks_tick: self.acks_tick + sends,
            ..self
        }
    }
}
