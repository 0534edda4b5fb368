//! The record of each packet that was sent, until it is acknowledged or given up.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::Duration;

/// A packet that is still unacknowledged after this long is forgotten.
const FORGET_AFTER: Duration = Duration::from_secs(30);

/// Loss is averaged over about this many packets.
const LOSS_WINDOW: u64 = 200;

/// One packet that was sent.
#[derive(Debug)]
struct SentPacket<R> {
    time: Duration,
    /// The bytes of the stream that it carried.
    stream: Range<u64>,
    is_acked: bool,
    record: R,
}

/// The recent packets, by number. One that is taken for lost stays for a while, since a late
/// acknowledgement still tells which values the other side has.
#[derive(Debug, Default)]
pub(super) struct SentPackets<R> {
    packets: VecDeque<SentPacket<R>>,
    /// The number of the first of `packets`.
    first: u64,
    /// Each packet before this one has been acknowledged or taken for lost.
    first_undecided: u64,
    /// The other side no longer acknowledges packets before this one.
    first_in_reach: u64,
    loss: f32,
}

impl<R> SentPackets<R> {
    /// The share of recent packets that were never acknowledged.
    pub(super) fn loss(&self) -> f32 {
        self.loss
    }

    pub(super) fn oldest_record(&self) -> Option<&R> {
        self.packets.front().map(|packet| &packet.record)
    }

    /// Adds a packet, and gives its number.
    pub(super) fn push(&mut self, time: Duration, stream: Range<u64>, record: R) -> u64 {
        let number = self.next_number();
        self.packets.push_back(SentPacket { time, stream, is_acked: false, record });
        number
    }

    /// Marks the packets in `runs`, which are newest first. If the newest of all is acknowledged
    /// for the first time, gives when it was sent.
    pub(super) fn acknowledge(
        &mut self,
        runs: &[Range<u64>],
        mut on_acked: impl FnMut(u64, &R),
    ) -> Option<Duration> {
        let (newest, oldest) = (runs.first()?, runs.last()?);
        let end = self.next_number();
        let mut newest_sent_at = None;
        for run in runs.iter().rev() {
            for number in run.start.max(self.first)..run.end.min(end) {
                let packet = &mut self.packets[(number - self.first) as usize];
                if packet.is_acked {
                    continue;
                }
                packet.is_acked = true;
                on_acked(number, &packet.record);
                if number + 1 == newest.end {
                    newest_sent_at = Some(packet.time);
                }
            }
        }
        self.first_in_reach = self.first_in_reach.max(oldest.start.min(end));
        newest_sent_at
    }

    /// This is where a loss is noticed: `on_lost` gets the stream bytes of each packet that has had
    /// no acknowledgement for `timeout`. Lost values need no call, as newer ones replace them.
    pub(super) fn detect_losses(
        &mut self,
        now: Duration,
        timeout: Duration,
        mut on_lost: impl FnMut(Range<u64>),
    ) {
        while let Some(packet) = self.packets.get((self.first_undecided - self.first) as usize) {
            if !packet.is_acked {
                if now - packet.time <= timeout {
                    break;
                }
                on_lost(packet.stream.clone());
            }
            self.first_undecided += 1;
        }
        self.forget_settled(now);
    }

    fn next_number(&self) -> u64 {
        self.first + self.packets.len() as u64
    }

    /// Drops the oldest packets whose fate is certain, and counts them towards the loss.
    fn forget_settled(&mut self, now: Duration) {
        while self.first < self.first_undecided {
            let packet = &self.packets[0];
            let is_in_reach =
                self.first >= self.first_in_reach && now - packet.time <= FORGET_AFTER;
            if !packet.is_acked && is_in_reach {
                break;
            }
            let lost = if packet.is_acked { 0.0 } else { 1.0 };
            self.loss += (lost - self.loss) / (self.first + 1).min(LOSS_WINDOW) as f32;
            self.packets.pop_front();
            self.first += 1;
        }
    }
}
