//! A simulated network path.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::wire::IP_AND_UDP_BYTES;

/// The queue of a link that has a bandwidth, unless [`Link::queue`] gives another.
const USUAL_QUEUE: Duration = Duration::from_millis(100);

/// How a simulated path treats packets, in each direction. The same seed gives the same fate.
///
/// ```
/// # use std::time::Duration;
/// let bad_wifi = entity_net::Link::perfect()
///     .latency(Duration::from_millis(60))
///     .jitter(Duration::from_millis(30))
///     .loss(0.05)
///     .seed(7);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[must_use]
pub struct Link {
    latency: Duration,
    jitter: Duration,
    loss: f64,
    duplicate: f64,
    /// In bytes a second. `None` is infinitely wide.
    bandwidth: Option<u32>,
    queue: Option<Duration>,
    burst_loss: f64,
    burst_length: Duration,
    seed: u64,
}

#[track_caller]
fn checked(chance: f64, name: &str) -> f64 {
    assert!(
        (0.0..=1.0).contains(&chance),
        "`Link::{name}` takes a chance from 0 to 1, not {chance}: for 5%, write 0.05"
    );
    chance
}

impl Link {
    /// Delivers every packet once, at once.
    pub fn perfect() -> Self {
        Self::default()
    }

    /// Delays every packet by this much, one way.
    pub fn latency(self, latency: Duration) -> Self {
        Self { latency, ..self }
    }

    /// Delays each packet by up to this much more, which reorders them.
    pub fn jitter(self, jitter: Duration) -> Self {
        Self { jitter, ..self }
    }

    /// Loses each packet with this chance.
    ///
    /// # Panics
    ///
    /// If it is not from 0 to 1.
    #[track_caller]
    pub fn loss(self, chance: f64) -> Self {
        Self { loss: checked(chance, "loss"), ..self }
    }

    /// Loses every packet for `length` at a time, for this share of all the time. The bursts come
    /// at random, and add to [`loss`](Self::loss).
    ///
    /// # Panics
    ///
    /// If `share` is not from 0 to 1, or `length` is zero.
    #[track_caller]
    pub fn burst_loss(self, share: f64, length: Duration) -> Self {
        assert!(!length.is_zero(), "`Link::burst_loss` takes a length above zero, such as 100 ms");
        Self { burst_loss: checked(share, "burst_loss"), burst_length: length, ..self }
    }

    /// Carries this many bytes a second at most: 125,000 is 1 Mbit/s. Each packet counts 28 more,
    /// for IP and UDP, and waits its turn in the [`queue`](Self::queue).
    ///
    /// # Panics
    ///
    /// If it is 0.
    #[track_caller]
    pub fn bandwidth(self, bytes_per_second: u32) -> Self {
        assert!(
            bytes_per_second > 0,
            "`Link::bandwidth` must be above 0: for a link that carries nothing, use `loss(1.0)`"
        );
        Self { bandwidth: Some(bytes_per_second), ..self }
    }

    /// Drops a packet that would wait longer than this for the [`bandwidth`](Self::bandwidth). The
    /// default is 100 ms.
    pub fn queue(self, longest_wait: Duration) -> Self {
        Self { queue: Some(longest_wait), ..self }
    }

    /// Delivers each packet twice with this chance.
    ///
    /// # Panics
    ///
    /// If it is not from 0 to 1.
    #[track_caller]
    pub fn duplicate(self, chance: f64) -> Self {
        Self { duplicate: checked(chance, "duplicate"), ..self }
    }

    /// Seeds the chances. The default is 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Whether a packet that arrives does so at once.
    pub(crate) fn is_instant(&self) -> bool {
        self.latency.is_zero() && self.jitter.is_zero() && self.bandwidth.is_none()
    }
}

/// One direction of a [`Link`], with the packets that are on their way.
#[derive(Debug, Default)]
pub(crate) struct Pipe {
    link: Link,
    /// Tells apart the pipes that share a seed.
    salt: u64,
    draws: u64,
    /// By when they arrive, and then as they were sent.
    packets: BTreeMap<(Duration, u64), Vec<u8>>,
    sent: u64,
    /// When the last packet in the queue will have left.
    busy_until: Duration,
    /// When the present or next burst of loss begins. `None` until it is drawn.
    next_burst: Option<Duration>,
}

impl Pipe {
    pub(crate) fn new(link: Link, salt: u64) -> Self {
        Self { link, salt, ..Self::default() }
    }

    /// The packets that are on their way stay as they were.
    pub(crate) fn set_link(&mut self, link: Link) {
        self.link = link;
        self.next_burst = None;
    }

    /// From 0 up to 1, by SplitMix64. It is written out so that a seed keeps its meaning for good.
    fn random(&mut self) -> f64 {
        let mix = |bits: u64| {
            let bits = (bits ^ bits >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
            let bits = (bits ^ bits >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
            bits ^ bits >> 31
        };
        self.draws += 1;
        let start = mix(mix(self.link.seed) ^ self.salt);
        (mix(start.wrapping_add(self.draws.wrapping_mul(0x9E37_79B9_7F4A_7C15))) >> 11) as f64
            / (1_u64 << 53) as f64
    }

    pub(crate) fn send(&mut self, now: Duration, packet: &[u8]) {
        if self.random() < self.link.loss || self.is_in_burst(now) {
            return;
        }
        let Some(leaves) = self.wait_in_queue(now, packet.len()) else { return };
        let copies = if self.random() < self.link.duplicate { 2 } else { 1 };
        for _ in 0..copies {
            let delay = self.link.latency.saturating_add(self.link.jitter.mul_f64(self.random()));
            self.sent += 1;
            self.packets.insert((leaves.saturating_add(delay), self.sent), packet.to_vec());
        }
    }

    /// When a packet has passed the narrow part of the link. `None` if the queue is full.
    fn wait_in_queue(&mut self, now: Duration, bytes: usize) -> Option<Duration> {
        let Some(bandwidth) = self.link.bandwidth else { return Some(now) };
        let start = self.busy_until.max(now);
        if start - now > self.link.queue.unwrap_or(USUAL_QUEUE) {
            return None;
        }
        let seconds = (bytes + IP_AND_UDP_BYTES) as f64 / f64::from(bandwidth);
        self.busy_until = start.saturating_add(Duration::from_secs_f64(seconds));
        Some(self.busy_until)
    }

    fn is_in_burst(&mut self, now: Duration) -> bool {
        let Link { burst_loss, burst_length, .. } = self.link;
        if burst_loss == 0.0 {
            return false;
        }
        let mut start = match self.next_burst {
            Some(start) => start,
            None => now.saturating_add(self.time_between_bursts()),
        };
        // Bursts that no packet met are skipped, but for a bounded number of them.
        for _ in 0..1000 {
            let end = start.saturating_add(burst_length);
            if now < end {
                self.next_burst = Some(start);
                return start <= now;
            }
            start = end.saturating_add(self.time_between_bursts());
        }
        self.next_burst = None;
        self.random() < burst_loss
    }

    /// Anything from no time to twice the mean, which gives the bursts their share.
    fn time_between_bursts(&mut self) -> Duration {
        let Link { burst_loss, burst_length, .. } = self.link;
        let mean = burst_length.as_secs_f64() * (1.0 - burst_loss) / burst_loss;
        Duration::try_from_secs_f64(2.0 * mean * self.random()).unwrap_or(Duration::MAX)
    }

    pub(crate) fn receive(&mut self, now: Duration) -> Option<Vec<u8>> {
        Some(self.packets.first_entry().filter(|entry| entry.key().0 <= now)?.remove())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ms(count: u64) -> Duration {
        Duration::from_millis(count)
    }

    #[test]
    fn a_narrow_link_spaces_a_burst_and_drops_its_tail() {
        let mut pipe = Pipe::new(Link::perfect().bandwidth(10_000).queue(ms(250)), 0);
        (0..10).for_each(|number| pipe.send(ms(0), &[number; 1000 - IP_AND_UDP_BYTES]));
        let arrivals = (0..2000).filter_map(|now| Some((now, pipe.receive(ms(now))?[0])));
        assert_eq!(arrivals.collect::<Vec<_>>(), [(100, 0), (200, 1), (300, 2)]);
    }

    #[test]
    fn bursts_have_their_length_and_their_share() {
        let mut pipe = Pipe::new(Link::perfect().burst_loss(0.2, ms(100)).seed(1), 0);
        let mut is_lost = |now| {
            pipe.send(ms(now), &[0]);
            pipe.receive(ms(now)).is_none()
        };
        let fates: Vec<_> = (0..100_000).step_by(10).map(&mut is_lost).collect();
        let lost = fates.iter().filter(|&&lost| lost).count();
        assert!((1_800..2_200).contains(&lost), "{lost} of 10,000");
        let bursts = fates.chunk_by(|a, b| a == b).filter(|run| run[0]).count();
        assert_eq!(lost / bursts, 10);
    }
}
