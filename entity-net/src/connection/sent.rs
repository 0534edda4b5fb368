//! The record of each packet that was sent, until it is acknowledged or given up.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::Duration;

use super::congestion::Departure;
use crate::wire::Lane;

/// A packet that is still unacknowledged after this long is forgotten.
const FORGET_AFTER: Duration = Duration::from_secs(30);

/// Loss is averaged over about this many packets.
const LOSS_WINDOW: u64 = 200;

/// Past this loss, chance alone takes two packets in a row more than once in 600.
const HEAVY_LOSS: f32 = 0.04;

/// For this many packets after two in a row were lost, that is taken to happen again.
const BURST_MEMORY: u64 = 100;

/// Some bytes of one stream.
#[derive(Clone, Debug)]
pub(crate) struct StreamRange {
    pub(crate) lane: Lane,
    pub(crate) bytes: Range<u64>,
}

impl StreamRange {
    pub(crate) fn len(&self) -> usize {
        (self.bytes.end - self.bytes.start) as usize
    }
}

/// What is known to have become of a packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Fate {
    InFlight,
    Lost,
    Acked,
}

/// One packet that was sent.
#[derive(Debug)]
pub(super) struct SentPacket<R> {
    pub(super) departure: Departure,
    pub(super) stream: Option<StreamRange>,
    pub(super) record: R,
    fate: Fate,
}

/// The recent packets, by number. One that is taken for lost stays for a while, since a late
/// acknowledgement still tells which values the other side has.
#[derive(Debug)]
pub(super) struct SentPackets<R> {
    packets: VecDeque<SentPacket<R>>,
    /// The number of the first of `packets`.
    first: u64,
    /// No packet before this one is in flight.
    first_undecided: u64,
    /// One past the newest packet that is acknowledged.
    acked_end: u64,
    /// The other side no longer acknowledges packets before this one.
    first_in_reach: u64,
    bytes_in_flight: usize,
    loss: f32,
    /// One past the last packet that was lost, and past the last that was lost right after another.
    lost_end: u64,
    burst_end: u64,
}

impl<R> SentPackets<R> {
    pub(super) fn new() -> Self {
        Self {
            packets: VecDeque::new(),
            first: 0,
            first_undecided: 0,
            acked_end: 0,
            first_in_reach: 0,
            bytes_in_flight: 0,
            loss: 0.0,
            lost_end: 0,
            burst_end: 0,
        }
    }

    pub(super) fn next_number(&self) -> u64 {
        self.first + self.packets.len() as u64
    }

    /// The share of recent packets that were never acknowledged.
    pub(super) fn loss(&self) -> f32 {
        self.loss
    }

    /// Whether two packets in a row are likely enough to be lost, or too few have gone to tell.
    pub(super) fn may_lose_two_in_a_row(&self) -> bool {
        self.loss > HEAVY_LOSS || self.first_undecided - self.burst_end < BURST_MEMORY
    }

    pub(super) fn bytes_in_flight(&self) -> usize {
        self.bytes_in_flight
    }

    pub(super) fn oldest_record(&self) -> Option<&R> {
        self.packets.front().map(|packet| &packet.record)
    }

    /// When the packet after the newest acknowledged one was sent, if there is one.
    pub(super) fn unanswered_since(&self) -> Option<Duration> {
        let packet = self.packets.get(self.acked_end.saturating_sub(self.first) as usize)?;
        Some(packet.departure.time)
    }

    /// From when the first unanswered packet was sent, to when the next one was that `runs` name.
    pub(super) fn skipped_by(&self, runs: &[Range<u64>]) -> Option<Range<Duration>> {
        let run = runs.iter().take_while(|run| run.end > self.acked_end).last()?;
        let place = run.start.max(self.acked_end).checked_sub(self.first)?;
        let next = self.packets.get(usize::try_from(place).ok()?)?;
        Some(self.unanswered_since()?..next.departure.time)
    }

    pub(super) fn push(&mut self, departure: Departure, stream: Option<StreamRange>, record: R) {
        self.bytes_in_flight += departure.bytes;
        self.packets.push_back(SentPacket { departure, stream, record, fate: Fate::InFlight });
    }

    /// Marks the packets in `runs`, which are newest first. `on_acked` gets each one that they are
    /// the first to name, oldest first, with its number.
    pub(super) fn acknowledge(
        &mut self,
        runs: &[Range<u64>],
        mut on_acked: impl FnMut(u64, &SentPacket<R>),
    ) {
        let end = self.next_number();
        for run in runs.iter().rev() {
            for number in run.start.max(self.first)..run.end.min(end) {
                let packet = &mut self.packets[(number - self.first) as usize];
                match std::mem::replace(&mut packet.fate, Fate::Acked) {
                    Fate::Acked => continue,
                    Fate::InFlight => self.bytes_in_flight -= packet.departure.bytes,
                    Fate::Lost => {}
                }
                self.acked_end = self.acked_end.max(number + 1);
                on_acked(number, packet);
            }
        }
        if let Some(oldest) = runs.last() {
            self.first_in_reach = self.first_in_reach.max(oldest.start.min(end));
        }
    }

    /// This is where a loss is noticed: `on_lost` gets each packet that is older than `timeout`,
    /// while a later one is acknowledged. Age alone is not enough, since a packet may be in a long
    /// queue; and both sides keep sending, so there always is a later one. It is enough if the link
    /// `has_no_queue`.
    pub(super) fn detect_losses(
        &mut self,
        now: Duration,
        timeout: Duration,
        has_no_queue: bool,
        on_lost: impl FnMut(&SentPacket<R>),
    ) {
        let acked_end = self.acked_end;
        let is_lost = |number: u64, sent_at: Duration| {
            now - sent_at > if number < acked_end || has_no_queue { timeout } else { FORGET_AFTER }
        };
        self.give_up_while(is_lost, on_lost);
        self.forget_settled(now);
    }

    /// Takes every packet in flight for lost.
    pub(super) fn give_up_all(&mut self, on_lost: impl FnMut(&SentPacket<R>)) {
        self.give_up_while(|_, _| true, on_lost);
    }

    fn give_up_while(
        &mut self,
        is_lost: impl Fn(u64, Duration) -> bool,
        mut on_lost: impl FnMut(&SentPacket<R>),
    ) {
        while let Some(packet) = self.packets.get_mut((self.first_undecided - self.first) as usize)
        {
            if packet.fate == Fate::InFlight {
                if !is_lost(self.first_undecided, packet.departure.time) {
                    break;
                }
                packet.fate = Fate::Lost;
                self.bytes_in_flight -= packet.departure.bytes;
                on_lost(packet);
                if self.lost_end == self.first_undecided {
                    self.burst_end = self.first_undecided + 1;
                }
                self.lost_end = self.first_undecided + 1;
            }
            self.first_undecided += 1;
        }
    }

    /// Drops the oldest packets whose fate is certain, and counts them towards the loss.
    fn forget_settled(&mut self, now: Duration) {
        while self.first < self.first_undecided {
            let packet = &self.packets[0];
            let is_lost = packet.fate == Fate::Lost;
            let is_in_reach =
                self.first >= self.first_in_reach && now - packet.departure.time <= FORGET_AFTER;
            if is_lost && is_in_reach {
                break;
            }
            let sample = if is_lost { 1.0 } else { 0.0 };
            self.loss += (sample - self.loss) / (self.first + 1).min(LOSS_WINDOW) as f32;
            self.packets.pop_front();
            self.first += 1;
        }
    }
}
