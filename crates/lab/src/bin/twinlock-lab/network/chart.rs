//! Completion time against loss, as SVG that also stands alone.

use super::link::PATIENCE;
use super::{Curve, Point, Report};
use crate::tables::output::chart::{Axis, label};
use crate::text::number;

const WIDTH: f64 = 820.0;
const PANEL_WIDTH: f64 = 320.0;
const TOP: f64 = 84.0;
const BOTTOM: f64 = 324.0;
const LEGEND: f64 = BOTTOM + 58.0;
const ROW: f64 = 20.0;

/// Okabe and Ito's colours, which the colour-blind can tell apart.
const COLOURS: [&str; 6] = [
    "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9",
];
/// Dashes also show the lines that lie on one another.
const DASHES: [&str; 5] = ["none", "9 5", "2 4", "9 3 2 3", "5 8"];
const FAILED_MS: f64 = PATIENCE.as_millis() as f64;

type Statistic = fn(&Point) -> Option<f64>;

/// Each with its left edge.
const PANELS: [(&str, Statistic, f64); 2] = [
    ("median", |point| point.median, 70.0),
    ("95th percentile", |point| point.p95, 470.0),
];

/// The chart of one protocol's instances, if the run has any.
pub fn svg(report: &Report, protocol: &str) -> Option<String> {
    let curves = Vec::from_iter(
        report
            .curves
            .iter()
            .filter(|curve| curve.protocol == protocol),
    );
    curves.first()?;
    let points = curves.iter().flat_map(|curve| &curve.points);
    let times = points.flat_map(|point| [point.median, point.p95]);
    let axis = Axis::over(times.map(|time| time.unwrap_or(FAILED_MS)));
    let title = format!("{protocol} handshakes — time to complete, in ms (log scale)");
    let height = LEGEND + ROW * curves.len().div_ceil(2) as f64;

    let mut out = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {WIDTH} {height}\" width=\"{WIDTH}\" role=\"img\" \
         font-family=\"system-ui, sans-serif\" font-size=\"12\" fill=\"#1c2128\">\n<title>{title}</title>\n\
         <rect width=\"{WIDTH}\" height=\"{height}\" rx=\"6\" fill=\"#fff\"/>\n\
         <text x=\"16\" y=\"24\" font-size=\"14\" font-weight=\"600\">{title}</text>\n"
    );
    out += &label(16.0, 42.0, "start", &report.setting());
    for panel in PANELS {
        out += &draw(panel, &report.losses, &curves, &axis);
    }
    for (i, curve) in curves.iter().enumerate() {
        let (x, y) = (PANELS[i % 2].2, LEGEND + ROW * (i / 2) as f64);
        let [out_packets, back_packets] = curve.sizes.packets;
        let name = format!("{}: {out_packets} + {back_packets} packets", curve.name);
        out +=
            &(line(i, &format!("{x},{y} {},{y}", x + 36.0)) + &label(x + 44.0, y, "start", &name));
    }
    Some(out + "</svg>\n")
}

fn draw(
    (title, statistic, left): (&str, Statistic, f64),
    losses: &[f64],
    curves: &[&Curve],
    axis: &Axis,
) -> String {
    let most = losses
        .last()
        .copied()
        .filter(|&loss| loss > 0.0)
        .unwrap_or(1.0);
    let x = |loss: f64| (left + PANEL_WIDTH * loss / most).round();
    let y = |time: f64| (BOTTOM - (BOTTOM - TOP) * axis.fraction(time)).round();
    let middle = left + PANEL_WIDTH / 2.0;
    let mut out = label(middle, TOP - 14.0, "middle", title)
        + &label(middle, BOTTOM + 32.0, "middle", "packets lost");
    for &mark in &axis.marks {
        out += &format!(
            "<path d=\"M{left} {}h{PANEL_WIDTH}\" stroke=\"#dde1e6\"/>",
            y(mark)
        );
        out += &label(left - 8.0, y(mark), "end", &number(mark));
    }
    for step in 0..=4 {
        let loss = most * f64::from(step) / 4.0;
        out += &label(
            x(loss),
            BOTTOM + 14.0,
            "middle",
            &format!("{}%", loss as f32),
        );
    }
    for (i, curve) in curves.iter().enumerate() {
        let (mut corners, colour) = (Vec::new(), COLOURS[i % COLOURS.len()]);
        for (&loss, time) in losses.iter().zip(curve.points.iter().map(statistic)) {
            let (x, y) = (x(loss), y(time.unwrap_or(FAILED_MS)));
            corners.push(format!("{x},{y}"));
            out += &match time {
                Some(_) => format!("<circle cx=\"{x}\" cy=\"{y}\" r=\"3\" fill=\"{colour}\"/>"),
                None => label(x, y - 8.0, "middle", "failed"),
            };
        }
        out += &line(i, &corners.join(" "));
    }
    out
}

fn line(index: usize, corners: &str) -> String {
    let (colour, dashes) = (COLOURS[index % COLOURS.len()], DASHES[index % DASHES.len()]);
    format!(
        "<polyline points=\"{corners}\" fill=\"none\" stroke=\"{colour}\" stroke-width=\"2\" stroke-dasharray=\"{dashes}\"/>\n"
    )
}
