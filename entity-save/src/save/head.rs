//! The first item of a body. These names are the format's, so none of them may change.

use entity_core::extend::saving::{SavedClock, SavedRunner};
use serde::{Deserialize, Serialize};

/// In nanoseconds, which makes 146 years. It leaves a loaded clock room to run on.
pub(super) const LATEST_TIME: u64 = 1 << 62;

#[derive(Serialize, Deserialize)]
pub(super) struct Head {
    pub(super) game: Option<String>,
    pub(super) version: u32,
    pub(super) clock: Clock,
    /// The names of the classes that have entities.
    pub(super) classes: Vec<String>,
    /// How many of the youngest entities have never had their `on_late_constructed`.
    pub(super) new: usize,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Clock {
    pub(super) time: u64,
    runners: Vec<Runner>,
}

#[derive(Serialize, Deserialize)]
struct Runner {
    name: String,
    hz: f64,
    steps: u64,
    in_open_tick: bool,
}

impl From<SavedClock> for Clock {
    fn from(SavedClock { time, runners }: SavedClock) -> Self {
        let runner = |SavedRunner { name, hz, steps, in_open_tick }| Runner {
            name,
            hz,
            steps,
            in_open_tick,
        };
        Self { time, runners: runners.into_iter().map(runner).collect() }
    }
}

impl From<Clock> for SavedClock {
    fn from(Clock { time, runners }: Clock) -> Self {
        let runner = |Runner { name, hz, steps, in_open_tick }| SavedRunner {
            name,
            hz,
            steps,
            in_open_tick,
        };
        Self { time, runners: runners.into_iter().map(runner).collect() }
    }
}
