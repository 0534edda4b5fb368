//! The ratios to other libraries as an SVG bar chart, on a logarithmic axis.

use std::fmt::Write;

use crate::targets::{Row, rounded};

const WIDTH: f64 = 860.0;
const LEFT: f64 = 390.0;
const TOP: f64 = 50.0;
const ROW: f64 = 22.0;
const DECADE: f64 = 88.0;

/// The axis runs from 0.0001 to 10.
fn x_of(ratio: f64) -> f64 {
    LEFT + (ratio.log10().clamp(-4.0, 1.0) + 4.0) * DECADE
}

pub fn draw(rows: &[Row]) -> String {
    let is_shown = |row: &&Row| !row.label.starts_with("W10") && !row.label.starts_with("W11");
    let bars: Vec<_> = rows
        .iter()
        .filter(is_shown)
        .filter_map(|row| Some((row, row.other?.0, row.ratio()?)))
        .collect();
    let (bottom, even) = (TOP + ROW * bars.len() as f64, x_of(1.0));
    let height = bottom + 30.0;
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {WIDTH} {height}' font-family='sans-serif' font-size='12'>\n\
         <rect width='{WIDTH}' height='{height}' fill='white'/>\n\
         <text x='12' y='26' font-size='15' font-weight='bold'>Our cost as a ratio to the other's: left of 1 is better</text>\n"
    );
    for ratio in [0.0001, 0.001, 0.01, 0.1, 1.0, 10.0] {
        let (x, colour) = (x_of(ratio), if ratio == 1.0 { "#333" } else { "#ddd" });
        let _ = writeln!(svg, "<path d='M{x:.1} {TOP}V{bottom}' stroke='{colour}'/>");
        let _ = writeln!(
            svg,
            "<text x='{x:.1}' y='{}' text-anchor='middle'>{ratio}</text>",
            bottom + 18.0
        );
    }
    for (index, (row, other, ratio)) in bars.into_iter().enumerate() {
        let (y, x) = (TOP + ROW * index as f64, x_of(ratio));
        let (colour, text_x, anchor) = if ratio <= 1.0 {
            ("#2b7bba", even + 6.0, "start")
        } else {
            ("#e08a2e", even - 6.0, "end")
        };
        let (left, width, baseline) = (x.min(even), (x - even).abs(), y + 15.0);
        let _ = writeln!(
            svg,
            "<text x='{}' y='{baseline}' text-anchor='end'>{} ({other})</text>",
            LEFT - 10.0,
            row.label
        );
        let _ = writeln!(
            svg,
            "<rect x='{left:.1}' y='{}' width='{width:.1}' height='14' fill='{colour}'/>",
            y + 4.0
        );
        let _ = writeln!(
            svg,
            "<text x='{text_x:.1}' y='{baseline}' text-anchor='{anchor}'>{}</text>",
            rounded(ratio)
        );
    }
    svg + "</svg>\n"
}
