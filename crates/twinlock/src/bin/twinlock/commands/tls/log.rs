//! The log on standard error.

use std::fmt::Display;
use std::io::Write;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use clap::Args;
use serde_json::{Value, json};
use twinlock_pki::Time;
use twinlock_tunnel::{Event, Record};

use crate::failure::Result;
use crate::report::{json_text, safe};
use crate::wording::with_options;

/// Lines that may wait for a slow reader before more are dropped.
const QUEUE: usize = 8192;

#[derive(Args, Clone, Copy)]
pub struct LogOptions {
    /// Do not log connections that end well
    #[arg(short, long)]
    quiet: bool,

    /// Log one JSON object a line
    #[arg(long)]
    pub json: bool,
}

/// Lines are written by a thread of their own, so that a stalled reader cannot stall connections.
#[derive(Clone)]
pub struct Log {
    options: LogOptions,
    lines: mpsc::SyncSender<String>,
    dropped: Arc<AtomicU64>,
}

/// Once every [`Log`] is gone, dropping this gives the last lines a moment to be written.
pub struct Flush(mpsc::Receiver<()>);

impl Drop for Flush {
    fn drop(&mut self) {
        let _ = self.0.recv_timeout(Duration::from_secs(1));
    }
}

impl LogOptions {
    pub fn start(self) -> Result<(Flush, Log)> {
        let (lines, queue) = mpsc::sync_channel::<String>(QUEUE);
        let (done, flush) = mpsc::channel();
        let log = Log {
            options: self,
            lines,
            dropped: Arc::default(),
        };
        let dropped = log.dropped.clone();
        super::runtime::spawn_thread(move || {
            for mut line in queue {
                if let count @ 1.. = dropped.swap(0, Relaxed) {
                    line += &self.message(format_args!(
                        "warning: {count} lines were dropped from this log"
                    ));
                }
                let _ = std::io::stderr().write_all(line.as_bytes());
            }
            let _ = done.send(());
        })?;
        Ok((Flush(flush), log))
    }

    fn message(self, text: impl Display) -> String {
        match self.json {
            true => json_line(json!({ "message": safe(text) })),
            false => format!("{} {}\n", Time::now(), safe(text)),
        }
    }
}

impl Log {
    pub fn say(&self, text: impl Display) {
        self.push(self.options.message(text));
    }

    pub fn event(&self, event: &Event) {
        match event {
            Event::Connection(record) => self.record(record),
            other => self.say(other),
        }
    }

    pub fn record(&self, record: &Record) {
        let security = record.security.as_ref();
        self.entry(record, record.is_routine(), || {
            json!({
                "outcome": record.outcome().name(),
                "peer": record.peer.to_string(),
                "name": security.map(|it| &it.name),
                "group": security.map(|it| it.group),
                "signature": security.map(|it| &it.signature),
                "peer_signature": security.map(|it| &it.peer_signature),
                "level": security.map(|it| it.level.name()),
                "alpn": security.map(|it| &it.alpn),
                "resumed": security.map(|it| it.resumed),
                "sent": record.sent,
                "received": record.received,
                "seconds": record.duration.as_secs_f64(),
                "error": record.error.as_ref().map(with_options),
            })
        });
    }

    /// One line about anything else: its `text`, or its `fields` in JSON.
    pub fn entry(&self, text: impl Display, is_routine: bool, fields: impl FnOnce() -> Value) {
        match self.options.json {
            _ if self.options.quiet && is_routine => {}
            true => self.push(json_line(fields())),
            false => self.say(with_options(text)),
        }
    }

    fn push(&self, line: String) {
        if self.lines.try_send(line).is_err() {
            self.dropped.fetch_add(1, Relaxed);
        }
    }
}

fn json_line(mut object: Value) -> String {
    object["time"] = Time::now().to_string().into();
    json_text(&object)
        .lines()
        .map(str::trim_start)
        .chain(["\n"])
        .collect()
}
