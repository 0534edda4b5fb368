//! Keeps from `renetcode2` the datagrams on which it would panic.

/// The first byte, and the authentication tag at the end.
const FRAMING_BYTES: usize = 1 + 16;

/// Packets of this kind and up are checked for replays, by a sum that an 8-byte number can overflow.
const FIRST_REPLAY_CHECKED_KIND: u8 = 4;

/// Whether the first byte, which holds the packet's kind and the length of its sequence number,
/// agrees with the rest. Every datagram from a sound peer passes.
pub(crate) fn is_well_framed(datagram: &[u8]) -> bool {
    let Some(&first) = datagram.first() else { return false };
    let kind = first & 0xF;
    let sequence_bytes = usize::from(first >> 4);
    let max_sequence_bytes = if kind < FIRST_REPLAY_CHECKED_KIND { 8 } else { 7 };
    sequence_bytes <= max_sequence_bytes && datagram.len() >= FRAMING_BYTES + sequence_bytes
}
