//! The schedule as a table for people to read.

use std::fmt;

use super::job::Job;
use super::{Clock, JobList, Moment};

/// Every step, timer and frame hook in the order that they run. It prints as a table.
#[derive(Clone, Debug)]
pub struct ExecutionOrder(Vec<[String; 5]>);

impl ExecutionOrder {
    pub(crate) fn new(jobs: &JobList, clock: &Clock) -> Self {
        let mut lines = vec![["phase", "runner", "priority", "hook", "state"].map(str::to_owned)];
        lines.extend(jobs.all().iter().map(|job| line(job, jobs, clock)));
        Self(lines)
    }
}

fn line(job: &Job, jobs: &JobList, clock: &Clock) -> [String; 5] {
    let runner = &clock.runners()[job.runner()];
    let runner = format!("{} {} Hz", runner.name(), runner.hz());
    let (when, runner) = match job.moment() {
        Moment::Timers => ("timers".to_owned(), runner),
        Moment::Rides => ("end of tick".to_owned(), runner),
        Moment::Step(phase) if job.is_at_end_of_tick() => {
            (format!("{phase:?}, end of tick"), runner)
        }
        Moment::Step(phase) => (format!("{phase:?}"), runner),
        Moment::FrameStart => ("frame start".to_owned(), "every frame".to_owned()),
        Moment::FrameEnd => ("frame end".to_owned(), "every frame".to_owned()),
    };
    let state = if !job.is_enabled() {
        "off"
    } else if jobs.is_on(job.moment()) {
        "on"
    } else if job.phase().is_some() {
        "phase is off"
    } else {
        "free stepping is off"
    };
    [when, runner, job.priority().to_string(), job.label(), state.to_owned()]
}

impl fmt::Display for ExecutionOrder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = |column: usize| self.0.iter().map(|line| line[column].chars().count()).max();
        let [a, b, c, d] = [0, 1, 2, 3].map(|column| width(column).unwrap_or(0));
        for [when, runner, priority, hook, state] in &self.0 {
            writeln!(f, "{when:a$}  {runner:b$}  {priority:>c$}  {hook:d$}  {state}")?;
        }
        Ok(())
    }
}
