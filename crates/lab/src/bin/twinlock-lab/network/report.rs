//! A run as text, JSON, CSV or HTML. Nothing in it depends on the machine or the date.

use serde_json::{Value, json};

use super::link::PATIENCE;
use super::{Curve, Point, Report, chart};
use crate::tables::output::grid::Grid;
use crate::tables::output::{STYLE, escape, html, quote};
use crate::text::{columns, number, wrap};

const TITLE: &str = "twinlock-lab: handshakes on a lossy link";
const METHOD: &str = "A handshake is complete when its initiator can send protected data. The times are \
    simulated, and computing takes none. TLS runs on a model of TCP, and includes its handshake. \
    WireGuard tries again after 5 s and the other tunnels after 1 s, so to see what size alone costs, \
    compare them with x25519+x25519, which has their timers and one packet each way.";
/// The TLS paper's 115,200 baud, with a start and a stop bit to each byte.
const SERIAL_BYTES_PER_MS: f64 = 11.52;

impl Report {
    pub fn text(&self) -> String {
        let mut out = wrap(&self.setting(), "") + &wrap(METHOD, "");
        for (title, grid) in self.grids() {
            out += &format!("\n{title}\n{}", columns(&grid.rows, grid.words));
        }
        if !self.left_out.is_empty() {
            out += "\nLeft out\n";
            out.extend(self.left_out.iter().map(|(_, why)| wrap(why, "  ")));
        }
        out
    }

    pub fn html(&self) -> String {
        let mut out = format!(
            "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
             <title>{TITLE}</title>\n<style>\n{STYLE}</style>\n<h1>{TITLE}</h1>\n\
             <p>{}</p>\n<p class=\"note\">{METHOD}</p>\n",
            self.setting()
        );
        for svg in ["WireGuard", "TLS"]
            .into_iter()
            .filter_map(|protocol| chart::svg(self, protocol))
        {
            out += &format!("<figure>\n{svg}</figure>\n");
        }
        for (title, grid) in self.grids() {
            out += &format!("<h3>{title}</h3>\n{}", html::grid(&grid));
        }
        for (_, why) in &self.left_out {
            out += &format!("<p class=\"note\">Left out: {}.</p>\n", escape(why));
        }
        out + "</html>\n"
    }

    pub fn json(&self) -> String {
        let point = |(loss, point): (&f64, &Point)| {
            json!({
                "loss_percent": loss,
                "median_ms": point.median,
                "p95_ms": point.p95,
                "undelayed": point.undelayed,
                "failed": point.failed,
            })
        };
        let curve = |curve: &Curve| {
            let sends = |side: usize| json!({"bytes": curve.sizes.bytes[side], "packets": curve.sizes.packets[side]});
            json!({
                "name": curve.name,
                "protocol": curve.protocol,
                "initiator": sends(0),
                "responder": sends(1),
                "serial_line_ms": curve.serial_line_ms(),
                "points": Value::from_iter(self.losses.iter().zip(&curve.points).map(point)),
            })
        };
        let left_out = self
            .left_out
            .iter()
            .map(|(name, why)| json!({"name": name, "reason": why}));
        let report = json!({
            "version": 1,
            "link": {"rtt_ms": self.rtt_ms(), "mtu": self.link.mtu, "bits_per_second": self.link.bits_per_second},
            "trials": self.trials,
            "seed": self.seed,
            "instances": Value::from_iter(self.curves.iter().map(curve)),
            "left_out": Value::from_iter(left_out),
        });
        format!("{report:#}\n")
    }

    /// One line a point (RFC 4180). Each names its link, so that files can be joined.
    pub fn csv(&self) -> String {
        let mut out = String::from(
            "instance,loss_percent,trials,failed,undelayed,median_ms,p95_ms,initiator_bytes,responder_bytes,\
             initiator_packets,responder_packets,serial_line_ms,rtt_ms,mtu,bits_per_second,seed\r\n",
        );
        let (link, trials, seed) = (&self.link, self.trials, self.seed);
        let setting = format!(
            "{},{},{},{seed}",
            self.rtt_ms(),
            link.mtu,
            link.bits_per_second
        );
        for curve in &self.curves {
            let sizes = curve.counts().map(|count| count.to_string()).join(",");
            let (name, serial) = (quote(&curve.name), curve.serial_line_ms());
            for (loss, point) in self.losses.iter().zip(&curve.points) {
                let Point {
                    failed, undelayed, ..
                } = point;
                let [median, p95] = [point.median, point.p95]
                    .map(|time| time.map_or(String::new(), |ms| ms.to_string()));
                out += &format!(
                    "{name},{loss},{trials},{failed},{undelayed},{median},{p95},{sizes},{serial},{setting}\r\n"
                );
            }
        }
        out
    }

    pub fn setting(&self) -> String {
        format!(
            "Round trip {} ms, MTU {}, {} bit/s each way; {} handshakes a point, with --seed {}.",
            number(self.rtt_ms()),
            self.link.mtu,
            number(self.link.bits_per_second),
            number(self.trials.into()),
            self.seed
        )
    }

    fn rtt_ms(&self) -> f64 {
        self.link.rtt.as_nanos() as f64 / 1e6
    }

    fn grids(&self) -> [(&'static str, Grid); 5] {
        let grid = |heading: Vec<String>, cells: &dyn Fn(&Curve) -> Vec<String>| {
            let row = |curve: &Curve| [vec![curve.name.clone()], cells(curve)].concat();
            let rows = [heading]
                .into_iter()
                .chain(self.curves.iter().map(row))
                .collect();
            Grid { rows, words: 1 }
        };
        let against_loss = |cell: &dyn Fn(&Point) -> String| {
            let losses = self.losses.iter().map(|loss| format!("{loss}%"));
            let heading = ["loss".into()].into_iter().chain(losses).collect();
            grid(heading, &|curve| curve.points.iter().map(cell).collect())
        };
        let time = |ms: Option<f64>| {
            ms.map_or(format!("> {}", number(PATIENCE.as_millis() as f64)), number)
        };
        let heading = [
            "",
            "bytes out",
            "bytes back",
            "packets out",
            "packets back",
            "ms at 115,200 baud",
        ];
        let sizes = grid(heading.map(String::from).into(), &|curve| {
            let counts = curve.counts().map(|count| count as f64);
            counts
                .into_iter()
                .chain([curve.serial_line_ms()])
                .map(number)
                .collect()
        });
        [
            (
                "Sizes, and the time of those bytes alone on a serial line",
                sizes,
            ),
            ("Median, in ms", against_loss(&|point| time(point.median))),
            (
                "95th percentile, in ms",
                against_loss(&|point| time(point.p95)),
            ),
            (
                "Handshakes as quick as a trial without loss",
                against_loss(&|point| format!("{:.1}%", 100.0 * point.undelayed)),
            ),
            (
                "Handshakes that failed",
                against_loss(&|point| number(point.failed as f64)),
            ),
        ]
    }
}

impl Curve {
    fn counts(&self) -> [usize; 4] {
        let ([bytes_out, bytes_back], [packets_out, packets_back]) =
            (self.sizes.bytes, self.sizes.packets);
        [bytes_out, bytes_back, packets_out, packets_back]
    }

    /// With no IP, UDP or TCP around the handshake. It is rounded to a microsecond.
    fn serial_line_ms(&self) -> f64 {
        let bytes: usize = self.sizes.bytes.iter().sum();
        (1000.0 * bytes as f64 / SERIAL_BYTES_PER_MS).round() / 1000.0
    }
}
