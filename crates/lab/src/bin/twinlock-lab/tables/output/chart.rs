//! A dot plot of one quantity, as SVG that also stands alone.

use super::escape;
use crate::catalog::{self, Status};
use crate::tables::table::{Entry, Table};
use crate::text::number;

const WIDTH: f64 = 820.0;
/// The ends of the axis.
const LEFT: f64 = 240.0;
const RIGHT: f64 = 700.0;
const TOP: f64 = 66.0;
const ROW: f64 = 21.0;

const MEASURED: &str = "#1f6fb2";
const BROKEN: &str = "#c2410c";
const MUTED: &str = "#5b6470";

/// A logarithmic axis between round numbers.
pub struct Axis {
    pub marks: Vec<f64>,
}

impl Axis {
    pub fn over(values: impl Iterator<Item = f64>) -> Self {
        let (low, high) = values.fold((f64::MAX, f64::MIN), |(low, high), x| {
            (low.min(x), high.max(x))
        });
        let steps: &[f64] = if high / low > 300.0 {
            &[1.0]
        } else {
            &[1.0, 2.0, 5.0]
        };
        let all: Vec<f64> = (-3..16)
            .flat_map(|power| steps.iter().map(move |step| step * 10f64.powi(power)))
            .collect();
        let first = all.iter().rposition(|&mark| mark < low).unwrap_or(0);
        let last = all
            .iter()
            .position(|&mark| mark > high)
            .unwrap_or(all.len() - 1);
        Self {
            marks: all[first..=last.max(first + 1)].to_vec(),
        }
    }

    /// How far along the axis a value lies, from 0 to 1.
    pub fn fraction(&self, value: f64) -> f64 {
        let (low, high) = (self.marks[0], self.marks[self.marks.len() - 1]);
        (value.max(low) / low).ln() / (high / low).ln()
    }

    fn x(&self, value: f64) -> f64 {
        (LEFT + (RIGHT - LEFT) * self.fraction(value)).round()
    }
}

pub(super) fn svg(table: &Table, quantity: &str) -> Option<String> {
    let entries = table
        .entries
        .iter()
        .filter(|entry| entry.quantity == quantity);
    let entries: Vec<_> = entries
        .filter(|entry| entry.measured.is_some() || entry.published.is_some())
        .collect();
    let title = escape(&format!(
        "{} — {quantity}, in {} (log scale)",
        table.title,
        entries.first()?.unit.name()
    ));
    let quartiles = entries
        .iter()
        .filter_map(|entry| entry.measured)
        .flat_map(|x| [x.lower_quartile, x.upper_quartile]);
    let axis = Axis::over(quartiles.chain(entries.iter().filter_map(|entry| entry.published)));
    let bottom = TOP + ROW * entries.len() as f64;
    let height = bottom + 28.0;

    let mut out = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {WIDTH} {height}\" width=\"{WIDTH}\" role=\"img\" \
         font-family=\"system-ui, sans-serif\" font-size=\"12\" fill=\"#1c2128\">\n<title>{title}</title>\n\
         <rect width=\"{WIDTH}\" height=\"{height}\" rx=\"6\" fill=\"#fff\"/>\n\
         <text x=\"16\" y=\"24\" font-size=\"14\" font-weight=\"600\">{title}</text>\n"
    );
    out += &(dot(22.0, 46.0, MEASURED) + &label(32.0, 46.0, "start", "here: median and quartiles"));
    if entries.iter().any(|entry| entry.published.is_some()) {
        out += &(diamond(232.0, 46.0) + &label(242.0, 46.0, "start", "paper, on its own machine"));
    }
    if entries.iter().any(|entry| is_broken(entry)) {
        out += &(dot(442.0, 46.0, BROKEN)
            + &label(452.0, 46.0, "start", "here, and the scheme is broken"));
    }
    for &mark in &axis.marks {
        let x = axis.x(mark);
        out += &format!("<path d=\"M{x} {TOP}V{bottom}\" stroke=\"#dde1e6\"/>");
        out += &label(x, bottom + 12.0, "middle", &abbreviate(mark));
    }
    for (i, entry) in entries.iter().enumerate() {
        out += &row(entry, &axis, TOP + ROW * (i as f64 + 0.5));
    }
    Some(out + "</svg>\n")
}

fn row(entry: &Entry, axis: &Axis, y: f64) -> String {
    let mut out = label(LEFT - 10.0, y, "end", &entry.subject);
    out += &format!("<path d=\"M{LEFT} {y}H{RIGHT}\" stroke=\"#eef0f3\"/>");
    if let Some(published) = entry.published {
        out += &diamond(axis.x(published), y);
    }
    let Some(measured) = entry.measured else {
        return out + &label(WIDTH - 16.0, y, "end", "not measured");
    };
    let colour = if is_broken(entry) { BROKEN } else { MEASURED };
    let (from, to) = (
        axis.x(measured.lower_quartile),
        axis.x(measured.upper_quartile),
    );
    out += &format!("<path d=\"M{from} {y}H{to}\" stroke=\"{colour}\" stroke-width=\"3\"/>");
    out + &dot(axis.x(measured.median), y, colour)
        + &label(WIDTH - 16.0, y, "end", &number(measured.median))
}

fn is_broken(entry: &Entry) -> bool {
    catalog::find(&entry.subject).is_ok_and(|(_, family)| family.status == Status::Broken)
}

fn dot(x: f64, y: f64, colour: &str) -> String {
    format!("<circle cx=\"{x}\" cy=\"{y}\" r=\"4.5\" fill=\"{colour}\"/>")
}

fn diamond(x: f64, y: f64) -> String {
    format!(
        "<path d=\"M{x} {y}m0-5 5 5-5 5-5-5z\" fill=\"#fff\" stroke=\"{MUTED}\" stroke-width=\"1.5\"/>"
    )
}

pub fn label(x: f64, y: f64, anchor: &str, text: &str) -> String {
    format!(
        "<text x=\"{x}\" y=\"{}\" text-anchor=\"{anchor}\">{}</text>\n",
        y + 4.0,
        escape(text)
    )
}

fn abbreviate(value: f64) -> String {
    let (scale, suffix) = [(1e9, "G"), (1e6, "M"), (1e3, "k")]
        .into_iter()
        .find(|unit| value >= unit.0)
        .unwrap_or((1.0, ""));
    number(value / scale) + suffix
}
