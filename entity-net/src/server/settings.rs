//! What is fixed once a server is made.

use std::sync::Arc;
use std::time::Duration;

use entity_core::{World, extend};

use crate::catalog::{Catalog, manifest};
use crate::config::{Config, ConfigError, ForClass};

/// A client that lags by more than this gets whole values, not differences.
const LONGEST_HISTORY: Duration = Duration::from_secs(2);

/// The game's [`Config`], with all that follows from it and from the world's classes.
pub(super) struct Settings {
    pub(super) config: Config,
    pub(super) catalog: Arc<Catalog>,
    /// What a client's own manifest must equal.
    pub(super) manifest: String,
    /// The length of a tick.
    pub(super) period: Duration,
    /// For how many ticks old values are kept as baselines, at most.
    pub(super) history_ticks: u64,
    /// How many ticks back hooks may look.
    pub(super) rewind_ticks: u64,
    /// By class.
    pub(super) priorities: Vec<f32>,
}

impl Settings {
    pub(super) fn new(world: &World, config: Config) -> Result<Self, ConfigError> {
        let catalog = Arc::new(Catalog::for_server(world, &config)?);
        let tick_rate = extend::tick_rate(world);
        let in_ticks = |time: Duration| (time.as_secs_f64() * tick_rate).round() as u64;
        let priorities = ForClass::by_class(&config.priorities, world)?;
        let settings = Self {
            manifest: manifest::describe(&catalog, tick_rate),
            period: Duration::from_secs_f64(tick_rate.recip()),
            history_ticks: in_ticks(LONGEST_HISTORY).max(4 * u64::from(config.send_every)),
            rewind_ticks: in_ticks(config.max_rewind),
            priorities: priorities.into_iter().map(|priority| priority.unwrap_or(1.0)).collect(),
            catalog,
            config,
        };
        if settings.send_interval() >= settings.config.timeout {
            let must = "leave less time between sends than `Config::timeout`";
            return Err(ConfigError::BadSetting { setting: "send_every", must });
        }
        Ok(settings)
    }

    pub(super) fn send_interval(&self) -> Duration {
        self.period.saturating_mul(self.config.send_every)
    }
}
