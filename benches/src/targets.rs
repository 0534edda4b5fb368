//! What each figure is held against, and the table that says whether it holds.

use crate::baseline::PLAIN;
use crate::measure::{Figures, OURS, REPLICON};
use crate::ours::cores::{BARE, ON_ONE};
use crate::ours::local::{OURS_IN_PART, OURS_ONE_OFF, OURS_WITH_CTX};

/// One line of the table.
pub struct Row {
    pub label: String,
    pub ours: f64,
    /// What it is compared with, and that one's figure.
    pub other: Option<(&'static str, f64)>,
    /// The most that the ratio may be, or with no `other` the figure itself.
    pub target: Option<f64>,
}

impl Row {
    pub fn ratio(&self) -> Option<f64> {
        self.other.map(|(_, other)| self.ours / other)
    }
}

type Key = [&'static str; 3];

/// A label, our workload and metric, the library to compare with, and the most for the ratio.
#[rustfmt::skip]
const AGAINST_PEERS: [(&str, [&str; 2], &str, f64); 13] = [
    ("W1, 1 client: server µs/tick",     ["W1 c1", "server µs"],  REPLICON, 0.5),
    ("W1, 16 clients: server µs/tick",   ["W1 c16", "server µs"], REPLICON, 0.1),
    ("W1, 64 clients: server µs/tick",   ["W1 c64", "server µs"], REPLICON, 0.03),
    ("W1: client µs/tick",               ["W1 c1", "client µs"],  REPLICON, 0.5),
    ("W1, exact: bytes/client/tick",     ["W1 c1", "bytes"],      REPLICON, 0.5),
    ("W2: server µs/tick",               ["W2", "server µs"],     REPLICON, 0.02),
    ("W3: server µs/tick",               ["W3", "server µs"],     REPLICON, 0.002),
    ("W4: bytes to join",                ["W4", "bytes"],         REPLICON, 0.7),
    ("W5: server µs/tick",               ["W5", "server µs"],     REPLICON, 0.3),
    ("W5: bytes/client/tick",            ["W5", "bytes"],         REPLICON, 0.8),
    ("W7: spawn and destroy, ns",        ["W7", "ns"],            "hecs", 1.0),
    ("W8: lookup().get, ns",                 ["W8", "ns"],            "bevy_ecs query", 1.0),
    ("build: seconds from clean",        ["build", "seconds"],    "bevy_ecs", 1.0 / 3.0),
];

/// A label, our figure, what the other is called and its figure, and the most for the ratio.
#[rustfmt::skip]
const OTHER_RATIOS: [(&str, Key, &str, Key, Option<f64>); 27] = [
    ("W6: update, ns",           ["W6", OURS, "ns"],          "plain Vec",  ["W6", PLAIN, "ns"],       Some(1.4)),
    ("W6: update with Ctx, ns",  ["W6", OURS_WITH_CTX, "ns"], "plain Vec",  ["W6", PLAIN, "ns"],       Some(2.0)),
    ("W6: update, ns",           ["W6", OURS, "ns"],          "hecs",       ["W6", "hecs", "ns"],      Some(1.0)),
    ("W6: update, ns",           ["W6", OURS, "ns"],          "bevy_ecs",   ["W6", "bevy_ecs", "ns"],  None),
    ("W6: update in a part, ns", ["W6", OURS_IN_PART, "ns"],  "in the class", ["W6", OURS, "ns"],      Some(1.05)),
    ("W6: a running timer, ns",  ["W6 timers", OURS, "ns"],   "an update",  ["W6", OURS, "ns"],        Some(1.0)),
    ("W8: lookup().get, ns",         ["W8", OURS, "ns"],          "hecs view",  ["W8", "hecs view", "ns"], None),
    ("W8: get, ns",            ["W8", OURS_ONE_OFF, "ns"],  "bevy_ecs query", ["W8", "bevy_ecs query", "ns"], Some(1.0)),
    ("W8: get, ns",            ["W8", OURS_ONE_OFF, "ns"],  "bevy_ecs get", ["W8", "bevy_ecs get", "ns"], None),
    ("W4: join, ns/entity",      ["W4", OURS, "ns"],          REPLICON,     ["W4", REPLICON, "ns"],    None),
    ("W9: server µs/tick",       ["W9", OURS, "server µs"],   "bevy_replicon in W1", ["W1 c64", REPLICON, "server µs"], Some(0.12)),
    ("fork, each copy dropped: µs", ["fork", OURS, "µs"],     "plain Vec",  ["fork", PLAIN, "µs"],     Some(5.0)),
    ("fork, all copies kept: µs", ["fork", OURS, "kept µs"],  "plain Vec",  ["fork", PLAIN, "kept µs"], Some(5.0)),
    ("save 100,000: ms", ["save", OURS, "save ms"], "plain Vec", ["save", PLAIN, "save ms"], Some(2.0)),
    ("load 100,000: ms", ["save", OURS, "load ms"], "plain Vec, and spawns", ["save", PLAIN, "load ms"], Some(2.0)),
    ("save 1,000,000: ms", ["save x10", OURS, "save ms"], "plain Vec", ["save x10", PLAIN, "save ms"], Some(2.0)),
    ("load 1,000,000: ms", ["save x10", OURS, "load ms"], "plain Vec, and spawns", ["save x10", PLAIN, "load ms"], Some(2.0)),
    ("game: bytes/client/tick", ["game", OURS, "bytes"], REPLICON, ["game", REPLICON, "bytes"], None),
    ("game, rough link: bytes/client/tick", ["game rough", OURS, "bytes"], "bevy_replicon, no loss", ["game", REPLICON, "bytes"], None),
    ("game: server µs/tick", ["game", OURS, "server µs"], REPLICON, ["game", REPLICON, "server µs"], None),
    ("M1: bytes/body/tick", ["M1", OURS, "bytes"], REPLICON, ["M1", REPLICON, "bytes"], None),
    ("M2: bytes/body/tick", ["M2", OURS, "bytes"], "bevy_replicon, no loss", ["M2", REPLICON, "bytes"], None),
    ("M3: bytes/body/tick", ["M3", OURS, "bytes"], "bevy_replicon, no loss", ["M3", REPLICON, "bytes"], None),
    ("two cores: a parallel hook, ns", ["cores hook", OURS, "ns"], "one core", ["cores hook", ON_ONE, "ns"], Some(1.0 / 1.7)),
    ("two cores: a parallel hook, ns", ["cores hook", OURS, "ns"], BARE, ["cores hook", BARE, "ns"], Some(1.0 / 0.9)),
    ("two cores: W10's server, µs/tick", ["cores W10", OURS, "server µs"], "one core", ["cores W10", ON_ONE, "server µs"], Some(1.0 / 1.4)),
    ("W10: server µs/tick",      ["W10", OURS, "server µs"],  "a tenth of it", ["W10 tenth", OURS, "server µs"], Some(12.0)),
];

/// A label, our workload and metric, and the most for the figure.
#[rustfmt::skip]
const ABSOLUTE: [(&str, [&str; 2], Option<f64>); 13] = [
    ("W1, quantized: bytes/client/tick",                   ["W1 quantized", "bytes"], Some(3_500.0)),
    ("W9, exact: bytes/client/tick",                       ["W9", "bytes"],           Some(12_000.0)),
    ("W9, quantized: bytes/client/tick",                   ["W9 quantized", "bytes"], Some(5_000.0)),
    ("idle: bytes/client/second",                          ["idle", "bytes"],         Some(300.0)),
    ("idle, rough link: bytes/client/second",              ["idle rough", "bytes"],   Some(300.0)),
    ("fork: µs to drop it",                                ["fork", "drop µs"],       None),
    ("memory: bytes/entity, no network",                   ["memory", "world"],       None),
    ("memory: bytes/entity on a server",                   ["memory", "server"],      None),
    ("memory: bytes/entity on a client",                   ["memory", "client"],      None),
    ("memory: server bytes/client",                        ["memory", "per client"],  None),
    ("memory: allocations in 100 steps",                   ["memory", "allocations"], Some(0.0)),
    ("memory: bytes kept from a million spawns",           ["memory", "growth"],      Some(0.0)),
    ("build: crates",                                      ["build", "crates"],       Some(10.0)),
];

/// A row for each of our figures that was measured.
pub fn rows(figures: &Figures) -> Vec<Row> {
    let row = |label: &str, ours: Key, other: Option<(&'static str, Key)>, target: Option<f64>| {
        let figure = other.and_then(|(name, key)| Some((name, figures.get(key)?)));
        // Without the peers there is no ratio to hold against its target.
        let target = target.filter(|_| other.is_some() == figure.is_some());
        Some(Row { label: label.to_owned(), ours: figures.get(ours)?, other: figure, target })
    };
    let mut rows = Vec::new();
    for (label, [workload, metric], peer, most) in AGAINST_PEERS {
        rows.extend(row(
            label,
            [workload, OURS, metric],
            Some((peer, [workload, peer, metric])),
            Some(most),
        ));
    }
    for (label, ours, name, other, most) in OTHER_RATIOS {
        rows.extend(row(label, ours, Some((name, other)), most));
    }
    for (label, [workload, metric], most) in ABSOLUTE {
        rows.extend(row(label, [workload, OURS, metric], None, most));
    }
    for small in ["W4", "W6", "W7", "W8"] {
        let growth = |library| {
            Some(
                figures.get([&format!("{small} x10"), library, "ns"])?
                    / figures.get([small, library, "ns"])?,
            )
        };
        if let (Some(ours), Some(plain)) = (growth(OURS), growth(PLAIN)) {
            let label = format!("W11: growth in cost/entity of {small}");
            rows.push(Row {
                label,
                ours,
                other: Some(("the plain baseline", plain)),
                target: Some(1.0),
            });
        }
    }
    let number =
        |row: &Row| row.label.strip_prefix('W')?.split([',', ':']).next()?.parse::<u32>().ok();
    rows.sort_by_key(|row| (number(row).unwrap_or(u32::MAX), row.label.starts_with('b')));
    rows
}

/// Three significant digits, or a whole number.
pub fn rounded(value: f64) -> String {
    if value.fract() == 0.0 {
        return value.to_string();
    }
    let decimals = (2.0 - value.abs().log10().floor()).max(0.0) as usize;
    let text = format!("{value:.decimals$}");
    if decimals > 0 { text.trim_end_matches('0').trim_end_matches('.').to_owned() } else { text }
}

/// The rows as a Markdown table.
pub fn table(rows: &[Row]) -> String {
    let mut lines =
        vec![["figure", "ours", "against", "theirs", "ratio", "target", "met"].map(str::to_owned)];
    lines.extend(rows.iter().map(|row| {
        let number = |value: Option<f64>| value.map(rounded).unwrap_or_default();
        let met = row
            .target
            .map_or("", |most| if row.ratio().unwrap_or(row.ours) <= most { "yes" } else { "NO" });
        let (against, theirs) = row.other.unzip();
        let against = against.unwrap_or_default().to_owned();
        [
            row.label.clone(),
            rounded(row.ours),
            against,
            number(theirs),
            number(row.ratio()),
            number(row.target),
            met.to_owned(),
        ]
    }));
    let width =
        |column: usize| lines.iter().map(|line| line[column].chars().count()).max().unwrap_or(0);
    let widths = [0, 1, 2, 3, 4, 5, 6].map(width);
    lines.insert(1, widths.map(|width| "-".repeat(width)));
    let line = |cells: &[String; 7]| {
        let cells: Vec<_> =
            cells.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        format!("| {} |\n", cells.join(" | "))
    };
    lines.iter().map(line).collect()
}
