//! Timing, and the figures measured so far.

use std::collections::BTreeMap;
use std::time::Instant;

pub const OURS: &str = "ours";
pub const REPLICON: &str = "bevy_replicon";

/// Values by workload, library and metric.
#[derive(Default)]
pub struct Figures(BTreeMap<[String; 3], f64>);

impl Figures {
    /// Records a figure, and shows it on standard error as progress.
    pub fn put(&mut self, workload: &str, library: &str, metric: &str, value: f64) {
        eprintln!("{workload}\t{library}\t{metric}\t{value:.2}");
        self.0.insert([workload, library, metric].map(str::to_owned), value);
    }

    pub fn get(&self, key: [&str; 3]) -> Option<f64> {
        self.0.get(&key.map(str::to_owned)).copied()
    }
}

/// Wall-clock microseconds that `work` takes.
pub fn micros(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64() * 1e6
}

pub fn median(samples: impl IntoIterator<Item = f64>) -> f64 {
    let mut samples: Vec<f64> = samples.into_iter().collect();
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

/// One library's way to do a local workload once over all of its entities.
pub struct Contender {
    pub name: &'static str,
    /// Gives a checksum of its result if asked, which must be the same for all contenders.
    pub pass: Box<dyn FnMut(bool) -> u32>,
}

impl Contender {
    pub fn new(name: &'static str, pass: impl FnMut(bool) -> u32 + 'static) -> Self {
        Self { name, pass: Box::new(pass) }
    }
}

/// Records each contender's median pass, per entity. They take turns, so that a slow spell of the
/// machine falls on all of them, and each turn starts with passes that warm the cache.
pub fn race(figures: &mut Figures, workload: &str, count: usize, contenders: Vec<Contender>) {
    let passes = Passes { warm_up: 3, timed: (2_000_000 / count).clamp(3, 30) };
    race_with(figures, workload, count, contenders, passes);
}

/// How many passes a contender has in each turn.
pub struct Passes {
    pub warm_up: usize,
    pub timed: usize,
}

/// [`race`], for passes that take too long for the usual number of them.
pub fn race_with(
    figures: &mut Figures,
    workload: &str,
    count: usize,
    mut contenders: Vec<Contender>,
    Passes { warm_up, timed }: Passes,
) {
    const TURNS: usize = 9;
    let mut times = vec![Vec::new(); contenders.len()];
    for _ in 0..TURNS {
        for (contender, times) in contenders.iter_mut().zip(&mut times) {
            let turn = (0..warm_up + timed).map(|_| micros(|| _ = (contender.pass)(false)));
            times.extend(turn.collect::<Vec<_>>().drain(warm_up..));
        }
    }
    let mut expected = None;
    for (mut contender, times) in contenders.into_iter().zip(times) {
        let checksum = (contender.pass)(true);
        assert_eq!(
            checksum,
            *expected.get_or_insert(checksum),
            "{} is wrong in {workload}",
            contender.name
        );
        figures.put(workload, contender.name, "ns", median(times) * 1e3 / count as f64);
    }
}

/// A sum of floats' bits, which does not depend on their order.
pub fn checksum(values: impl IntoIterator<Item = f32>) -> u32 {
    values.into_iter().fold(0, |sum, value| sum.wrapping_add(value.to_bits()))
}

/// What one tick cost. `bytes` is summed over the clients; `client_us` is the first client's.
#[derive(Clone, Copy, Default)]
pub struct Tick {
    pub server_us: f64,
    pub client_us: f64,
    pub bytes: usize,
}

/// Times are the median over the runs of each run's median tick; bytes are the first run's mean.
pub fn put_steady(
    figures: &mut Figures,
    [workload, library]: [&str; 2],
    clients: usize,
    runs: &[Vec<Tick>],
) {
    let time = |of: fn(&Tick) -> f64| median(runs.iter().map(|run| median(run.iter().map(of))));
    let bytes = runs[0].iter().map(|tick| tick.bytes).sum::<usize>();
    figures.put(workload, library, "server µs", time(|tick| tick.server_us));
    figures.put(workload, library, "client µs", time(|tick| tick.client_us));
    figures.put(workload, library, "bytes", bytes as f64 / (runs[0].len() * clients) as f64);
}

/// All that a join took, summed over its ticks. Times are the median over the runs.
pub fn put_join(
    figures: &mut Figures,
    [workload, library]: [&str; 2],
    entities: usize,
    runs: &[Vec<Tick>],
) {
    let time =
        |run: &Vec<Tick>| run.iter().map(|tick| tick.server_us + tick.client_us).sum::<f64>();
    figures.put(
        workload,
        library,
        "bytes",
        runs[0].iter().map(|tick| tick.bytes).sum::<usize>() as f64,
    );
    figures.put(workload, library, "ns", median(runs.iter().map(time)) * 1e3 / entities as f64);
}
