//! `twinlock-lab network`: the real handshakes, over a simulated link that loses packets.

mod chart;
mod instance;
mod link;
mod report;
mod tcp;
mod udp;
mod units;

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use self::instance::Instance;
use self::link::{Link, Outcome};
use crate::failure::{Context, Failure, Result};
use crate::tables::output;
use crate::{seed, text};

/// Of instances, and of losses.
const MOST: usize = 32;

#[derive(clap::Args)]
pub struct Args {
    /// What to run, in place of all of: wireguard, hybrid-768, x25519+x25519, kemwg-512, kemwg-mceliece,
    /// kemwg-bike, kemwg-hqc, tls-classical, tls-default, tls-original, tls-standard. STATIC+EPHEMERAL is
    /// KEM-WireGuard on two KEMs of `list`
    #[arg(value_name = "INSTANCE", value_delimiter = ',')]
    instances: Vec<String>,
    /// The round-trip time of an idle link
    #[arg(long, value_name = "TIME", default_value = "50ms", value_parser = units::rtt)]
    rtt: Duration,
    /// The shares of IP packets that are lost in each direction; each is one point of the chart
    #[arg(long, value_name = "PERCENT,...", default_value = "0%,1%,2%,5%,10%,20%", value_delimiter = ',', value_parser = units::loss)]
    loss: Vec<f64>,
    /// The largest IP packet
    #[arg(long, value_name = "BYTES", default_value = "1500", value_parser = units::mtu)]
    mtu: usize,
    /// The rate of each direction, such as 10Mbit, 2MB/s or 115200baud
    #[arg(long, value_name = "RATE", default_value = "10Mbit", value_parser = units::bandwidth)]
    bandwidth: f64,
    /// How many handshakes make one point
    #[arg(long, value_name = "N", default_value_t = 200, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    trials: u32,
    /// Allow a broken KEM
    #[arg(long)]
    insecure: bool,
    #[command(flatten)]
    output: output::Options,
}

struct Report {
    /// Its loss is 0.
    link: Link,
    /// In percent, rising.
    losses: Vec<f64>,
    trials: u32,
    seed: u64,
    curves: Vec<Curve>,
    /// The instances that cannot run, each with the reason.
    left_out: Vec<(String, String)>,
}

struct Curve {
    name: String,
    protocol: &'static str,
    /// What it sends when nothing is sent twice.
    sizes: Outcome,
    /// One for each loss.
    points: Vec<Point>,
}

struct Point {
    /// In milliseconds, unless that handshake failed.
    median: Option<f64>,
    p95: Option<f64>,
    /// The share that took no longer than they would have without loss.
    undelayed: f64,
    failed: usize,
}

pub fn run(args: &Args) -> Result {
    if args.instances.len().max(args.loss.len()) > MOST {
        return Err(Failure::usage(format!(
            "a run takes at most {MOST} instances and {MOST} losses; split it into several"
        )));
    }
    let files = args.output.open()?;
    let mut report = Report {
        link: Link {
            rtt: args.rtt,
            mtu: args.mtu,
            bits_per_second: args.bandwidth,
            loss: 0.0,
        },
        losses: args.loss.clone(),
        trials: args.trials,
        seed: seed::chosen()?,
        curves: Vec::new(),
        left_out: Vec::new(),
    };
    report.losses.sort_by(f64::total_cmp);
    report.losses.dedup();

    let mut names = Vec::from_iter(args.instances.iter().map(|name| name.trim().to_lowercase()));
    if names.is_empty() {
        names.extend(instance::names().into_iter().map(String::from));
    }
    let mut instances = Vec::new();
    for name in names {
        match Instance::new(&name, args.insecure, report.seed) {
            Ok(instance) => instances.push((name, instance)),
            Err(why) if args.instances.is_empty() => report.left_out.push((name, why.message)),
            Err(failure) => return Err(failure),
        }
    }

    let style = ProgressStyle::with_template("[{bar:30}] {percent:>3}% {eta} left  {wide_msg}")?;
    let progress =
        ProgressBar::new((instances.len() * report.losses.len()) as u64 * u64::from(args.trials))
            .with_style(style.progress_chars("=> "))
            .with_finish(ProgressFinish::AndClear);
    for (name, instance) in instances {
        progress.set_message(name.clone());
        let curve = report.measure(&name, &instance, &progress).about(&name)?;
        report.curves.push(curve);
    }
    drop(progress);

    let shown = match (args.output.json, args.output.csv) {
        (true, _) => report.json(),
        (_, true) => {
            for (_, why) in &report.left_out {
                text::note(format_args!("left out: {why}"));
            }
            report.csv()
        }
        _ => report.text(),
    };
    files.write(|| report.html(), &shown)
}

impl Report {
    fn measure(&self, name: &str, instance: &Instance, progress: &ProgressBar) -> Result<Curve> {
        // No timer fires on a link that takes no time.
        let instant = Link {
            rtt: Duration::ZERO,
            bits_per_second: f64::INFINITY,
            ..self.link
        };
        let sizes = instance.run(&instant, self.seed, 0)?;
        let lossless = instance.run(&self.link, self.seed, 0)?.time;

        let point = |percent: f64| {
            let link = Link {
                loss: percent / 100.0,
                ..self.link
            };
            let mut times = Vec::new();
            for trial in 0..self.trials {
                times.extend(instance.run(&link, self.seed, trial)?.time);
                progress.inc(1);
            }
            Ok(Point::of(times, self.trials as usize, lossless))
        };
        let points = std::thread::scope(|scope| {
            let start =
                |&loss: &f64| std::thread::Builder::new().spawn_scoped(scope, move || point(loss));
            let threads = Vec::from_iter(self.losses.iter().map(start));
            let points = threads
                .into_iter()
                .map(|thread| thread?.join().expect("a trial does not panic"));
            points.collect::<Result<_>>()
        })?;
        Ok(Curve {
            name: name.into(),
            protocol: instance.protocol(),
            sizes,
            points,
        })
    }
}

impl Point {
    /// From the times of the trials that ended. The others rank above them all.
    fn of(mut times: Vec<Duration>, trials: usize, lossless: Option<Duration>) -> Self {
        times.sort();
        // By nearest rank: times fall on the timers' steps, and none lies between two of those.
        let percentile = |percent: usize| {
            let time = times.get((trials * percent).div_ceil(100) - 1)?;
            Some(time.as_micros() as f64 / 1000.0)
        };
        let undelayed = times.partition_point(|&time| Some(time) <= lossless);
        Self {
            median: percentile(50),
            p95: percentile(95),
            undelayed: undelayed as f64 / trials as f64,
            failed: trials - times.len(),
        }
    }
}
