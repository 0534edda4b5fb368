//! The settings of a server and its clients.

mod error;
mod per_class;
mod view_rules;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use entity_core::{Ctx, Entity};
pub use error::ConfigError;
pub(crate) use per_class::ForClass;
pub(crate) use view_rules::{Locator, Point, Rule, all_of};

use crate::MAX_PACKET_BYTES;
use crate::peer::{ClientId, DisconnectReason};
use crate::wire::Allowance;

/// A packet must have room for its headers and a full list of acknowledgements.
const LEAST_PACKET_BYTES: usize = 512;

/// Lists nested deeper than this would need too much stack to read.
const DEEPEST_NESTING: usize = 128;

/// How a server replicates, and the limits that both sides keep. Give both the same one.
///
/// Where a method names a class it also takes a part, for every class that holds it. A class's own
/// [`priority`](Self::priority) or [`position`](Self::position) wins over its parts'.
///
/// ```
/// # use std::time::Duration;
/// let config = entity_net::Config::new().send_every(2).timeout(Duration::from_secs(5));
/// ```
#[derive(Clone)]
#[must_use]
pub struct Config {
    pub(crate) send_every: u32,
    pub(crate) timeout: Duration,
    pub(crate) rejoin_within: Option<Duration>,
    pub(crate) max_stall: Duration,
    pub(crate) byte_budget: Option<u32>,
    pub(crate) max_packet_bytes: usize,
    pub(crate) max_rewind: Duration,
    pub(crate) ease_corrections: Duration,
    pub(crate) priorities: Vec<ForClass<f32>>,
    pub(crate) rules: Vec<ForClass<Arc<dyn Rule>>>,
    pub(crate) locators: Vec<ForClass<Arc<dyn Locator>>>,
    pub(crate) hidden_groups: Vec<ForClass<String>>,
    pub(crate) view_radius: Option<f32>,
    pub(crate) view_margin: f32,
    pub(crate) max_value_bytes: usize,
    pub(crate) max_nesting: usize,
    pub(crate) max_request_bytes: usize,
    pub(crate) max_requests_per_tick: usize,
    pub(crate) max_backlog_bytes: usize,
    pub(crate) max_history_bytes: usize,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            send_every: 1,
            timeout: Duration::from_secs(10),
            rejoin_within: None,
            max_stall: Duration::ZERO,
            byte_budget: None,
            max_packet_bytes: MAX_PACKET_BYTES,
            max_rewind: Duration::from_millis(500),
            ease_corrections: Duration::ZERO,
            priorities: Vec::new(),
            rules: Vec::new(),
            locators: Vec::new(),
            hidden_groups: Vec::new(),
            view_radius: None,
            view_margin: 0.0,
            max_value_bytes: 16 << 20,
            max_nesting: 64,
            max_request_bytes: 256 << 10,
            max_requests_per_tick: 4096,
            max_backlog_bytes: 64 << 20,
            max_history_bytes: 512 << 20,
        }
    }
}

impl Config {
    /// The defaults, which each method states.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sends once in so many ticks. The default is every tick.
    #[doc(alias = "ServerSendRate")]
    pub fn send_every(self, ticks: u32) -> Self {
        Self { send_every: ticks, ..self }
    }

    /// Ends a connection whose other side acknowledges nothing for this long. The default is 10 s.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Keeps what a user owns for this long after their connection ends, unless by a kick or a
    /// shutdown, and gives it to their next connection. That also
    /// [replaces](DisconnectReason::Replaced) one that is still open. The time is real time, counted
    /// as for [`timeout`](Self::timeout). By default nothing waits, and nothing is replaced.
    pub fn rejoin_within(self, time: Duration) -> Self {
        Self { rejoin_within: Some(time), ..self }
    }

    /// Lets a client [announce](crate::NetScope::announce_stall) a stall of up to this long. The
    /// default is none, since a silent client holds back the ids of what is destroyed.
    pub fn max_stall(self, time: Duration) -> Self {
        Self { max_stall: time, ..self }
    }

    /// Sends each client about this many bytes in a real second at most, however wide its link is.
    /// Events go first and are never dropped; values wait by [`priority`](Self::priority) and age.
    /// The default is no budget: each connection then sends at the rate that its link carries.
    pub fn byte_budget(self, bytes_per_second: u32) -> Self {
        Self { byte_budget: Some(bytes_per_second), ..self }
    }

    /// Makes no packet longer than this, for a transport or a path that carries less than the
    /// default, which is [`MAX_PACKET_BYTES`]. It must be from 512 to that.
    pub fn max_packet_bytes(self, bytes: usize) -> Self {
        Self { max_packet_bytes: bytes, ..self }
    }

    /// On a client, draws `#[sync(interpolate)]` fields gliding for this long in real time, where a
    /// correction or a change of owner would make them jump. The simulation takes the true values at
    /// once, and a [`teleport`](entity_core::Scope::teleport) still jumps. The default is zero.
    pub fn ease_corrections(self, time: Duration) -> Self {
        Self { ease_corrections: time, ..self }
    }

    /// When a link or a budget is too narrow for all values, sends those of a `T` this many times as
    /// often. The default is 1.
    pub fn priority<T: Entity>(mut self, weight: f32) -> Self {
        self.priorities.push(ForClass::new::<T>(weight));
        self
    }

    /// Shows a `T` only to its owner and to the clients that `rule` accepts. The rule runs every
    /// tick for each `T` and client. Where a class and its parts have rules, all must accept.
    pub fn visible_if<T: Entity>(
        mut self,
        rule: impl Fn(&T, &Ctx<'_, T>, ClientId) -> bool + Send + Sync + 'static,
    ) -> Self {
        self.rules.push(ForClass::new::<T>(view_rules::rule(rule)));
        self
    }

    /// Shows a `T` only to its owner and to the clients whose
    /// [viewpoint](crate::NetScope::set_viewpoint) is within [`view_radius`](Self::view_radius) of
    /// `position`, on the ground plane. A child with no position of its own follows its parent.
    pub fn position<T: Entity>(
        mut self,
        position: impl Fn(&T) -> [f32; 2] + Send + Sync + 'static,
    ) -> Self {
        self.locators.push(ForClass::new::<T>(view_rules::locator(position)));
        self
    }

    /// How far clients see the classes that have a [`position`](Self::position).
    pub fn view_radius(self, radius: f32) -> Self {
        Self { view_radius: Some(radius), ..self }
    }

    /// How far past the radius an entity in view must go to leave it, so that one on the edge does
    /// not flicker. The default is 0.
    pub fn view_margin(self, margin: f32) -> Self {
        Self { view_margin: margin, ..self }
    }

    /// Makes a `#[sync(group = "..")]` of `T` start switched off for every client, until
    /// [`set_group_visible`](crate::NetScope::set_group_visible) shows it to one. Use it for secrets,
    /// which a client that joins later must not get either.
    pub fn hidden_group<T: Entity>(mut self, group: &str) -> Self {
        self.hidden_groups.push(ForClass::new::<T>(group.to_owned()));
        self
    }

    /// How far into the past [`rewind`](crate::NetCtx::rewind) can look. The default is 500 ms.
    pub fn max_rewind(self, time: Duration) -> Self {
        Self { max_rewind: time, ..self }
    }

    /// Limits the strings, boxes and collections of one entity, or of one RPC from the server. Each
    /// number or byte in them counts as at least 4 bytes. The default is 16 MiB.
    pub fn max_value_bytes(self, bytes: usize) -> Self {
        Self { max_value_bytes: bytes, ..self }
    }

    /// Limits how deep strings, boxes and collections nest. The default is 64, and the most is 128.
    pub fn max_nesting(self, depth: usize) -> Self {
        Self { max_nesting: depth, ..self }
    }

    /// Limits one RPC from a client, or one packet's inputs, counted as for
    /// [`max_value_bytes`](Self::max_value_bytes). The default is 256 KiB. A client whose RPCs
    /// for one tick hold over 16 times as much in repeated items, which cost it little to send, is dropped.
    pub fn max_request_bytes(self, bytes: usize) -> Self {
        Self { max_request_bytes: bytes, ..self }
    }

    /// Limits the RPCs that one client may have waiting for the server's next tick. The default is 4,096.
    pub fn max_requests_per_tick(self, requests: usize) -> Self {
        Self { max_requests_per_tick: requests, ..self }
    }

    /// Limits the events, joins and large values that one side has yet to acknowledge. The default is 64 MiB.
    pub fn max_backlog_bytes(self, bytes: usize) -> Self {
        Self { max_backlog_bytes: bytes, ..self }
    }

    /// Limits what a client keeps of the server's recent ticks. The default is 512 MiB.
    pub fn max_history_bytes(self, bytes: usize) -> Self {
        Self { max_history_bytes: bytes, ..self }
    }

    pub(crate) fn value_allowance(&self) -> Allowance {
        Allowance { bytes: self.max_value_bytes, depth: self.max_nesting }
    }

    pub(crate) fn request_allowance(&self) -> Allowance {
        Allowance { bytes: self.max_request_bytes, depth: self.max_nesting }
    }

    /// How much one client's RPCs, and its inputs, may unpack to in one frame. A few bytes can spell
    /// a long list, so a limit on each request alone would let a client stall the server.
    pub(crate) fn max_unpacked_bytes(&self) -> usize {
        self.max_request_bytes.saturating_mul(16)
    }

    pub(crate) fn check_backlog(&self, bytes: usize) -> Result<(), DisconnectReason> {
        if bytes <= self.max_backlog_bytes {
            return Ok(());
        }
        Err(DisconnectReason::Limit(format!(
            "{bytes} bytes of events and values wait to be acknowledged: send less, or raise \
             `Config::max_backlog_bytes`"
        )))
    }

    /// Whether some entity may be kept from some client.
    pub(crate) fn has_views(&self) -> bool {
        !self.rules.is_empty() || !self.locators.is_empty()
    }

    /// Finds the first setting that is out of range.
    pub(crate) fn check(&self) -> Result<(), ConfigError> {
        let is_positive = |number: f32| number > 0.0 && number.is_finite();
        let bad = |setting, must| Err(ConfigError::BadSetting { setting, must });
        if self.send_every == 0 {
            return bad("send_every", "be at least 1");
        }
        if self.timeout.is_zero() {
            return bad("timeout", "be longer than zero");
        }
        if self.rejoin_within == Some(Duration::ZERO) {
            return bad("rejoin_within", "be longer than zero; leave it out for no rejoining");
        }
        if self.byte_budget == Some(0) {
            return bad("byte_budget", "be above 0; leave it out for no budget");
        }
        if !(LEAST_PACKET_BYTES..=MAX_PACKET_BYTES).contains(&self.max_packet_bytes) {
            return bad("max_packet_bytes", "be from 512 to 1,200");
        }
        if !self.priorities.iter().all(|class| is_positive(class.value)) {
            return bad("priority", "be finite and above 0");
        }
        if !self.view_radius.is_none_or(is_positive) {
            return bad("view_radius", "be finite and above 0");
        }
        if self.view_radius.is_none() && !self.locators.is_empty() {
            return bad("view_radius", "be set when a class has a `position`");
        }
        if self.view_radius.is_some() && self.locators.is_empty() {
            return bad("position", "be set for some class when there is a `view_radius`");
        }
        if self.view_margin != 0.0 && !is_positive(self.view_margin) {
            return bad("view_margin", "be finite and not negative");
        }
        if self.max_nesting > DEEPEST_NESTING {
            return bad("max_nesting", "be at most 128");
        }
        Ok(())
    }
}

impl fmt::Debug for Config {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Config")
            .field("send_every", &self.send_every)
            .field("timeout", &self.timeout)
            .field("rejoin_within", &self.rejoin_within)
            .field("byte_budget", &self.byte_budget)
            .field("view_radius", &self.view_radius)
            .finish_non_exhaustive()
    }
}
