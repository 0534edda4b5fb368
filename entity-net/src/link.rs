//! A simulated network path.

use std::collections::BTreeMap;
use std::time::Duration;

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
}

impl Pipe {
    pub(crate) fn new(link: Link, salt: u64) -> Self {
        Self { link, salt, ..Self::default() }
    }

    /// The packets that are on their way stay as they were.
    pub(crate) fn set_link(&mut self, link: Link) {
        self.link = link;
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
        if self.random() < self.link.loss {
            return;
        }
        for _ in 0..1 + u8::from(self.random() < self.link.duplicate) {
            let delay = self.link.latency.saturating_add(self.link.jitter.mul_f64(self.random()));
            self.sent += 1;
            self.packets.insert((now.saturating_add(delay), self.sent), packet.to_vec());
        }
    }

    pub(crate) fn receive(&mut self, now: Duration) -> Option<Vec<u8>> {
        Some(self.packets.first_entry().filter(|entry| entry.key().0 <= now)?.remove())
    }
}
