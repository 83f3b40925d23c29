//! Draws speeds as bars, on a scale of doublings.

use std::fmt::Write;

/// In pixels: a row, a doubling, and where the bars start.
const ROW: usize = 18;
const DOUBLING: f64 = 70.0;
const EVEN: f64 = 250.0;

pub fn draw(speeds: &[(String, f64)]) -> String {
    let height = ROW * (speeds.len() + 2);
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='760' height='{height}' font-family='sans-serif' font-size='12'>\n<rect width='760' height='{height}' fill='white'/>\n"
    );
    for doublings in 0..=6 {
        let x = EVEN + DOUBLING * f64::from(doublings);
        _ = writeln!(
            svg,
            "<path d='M{x} {ROW}V{height}' stroke='#ccc'/><text x='{x}' y='12' text-anchor='middle'>{}×</text>",
            1 << doublings
        );
    }
    for (row, (label, speed)) in speeds.iter().enumerate() {
        let (y, length) = (ROW * (row + 2), DOUBLING * speed.log2());
        let (x, colour) = (EVEN + length.min(0.0), if *speed < 1.0 { "#c44" } else { "#37a" });
        _ = writeln!(
            svg,
            "<text x='4' y='{y}'>{label}</text><rect x='{x:.0}' y='{}' width='{:.0}' height='12' fill='{colour}'/>",
            y - 10,
            length.abs().max(1.0)
        );
        _ = writeln!(
            svg,
            "<text x='{:.0}' y='{y}'>{speed:.2}</text>",
            EVEN + length.max(0.0) + 5.0
        );
    }
    svg + "</svg>\n"
}
