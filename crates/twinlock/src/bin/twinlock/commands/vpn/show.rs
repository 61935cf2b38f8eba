//! `vpn show`.

use std::io::ErrorKind;

use indicatif::BinaryBytes;
use twinlock_keys::Printable;
use twinlock_vpn_daemon::{Control, Count, Error, PeerStatus, Status};

use super::daemon::name_of;
use super::monitoring::{dump, prometheus};
use super::{Format, Show};
use crate::failure::{Failure, Result};
use crate::report::{json_text, note, print};

impl Show {
    pub fn run(self) -> Result {
        let control = Control::default();
        let names = match &self.interface {
            Some(interface) => vec![name_of(interface)?],
            None => [control.interfaces()?, control.stopped()?].concat(),
        };
        // One interface that is in trouble does not hide the others.
        let (mut interfaces, mut silent, mut errors) = (Vec::new(), Vec::new(), Vec::new());
        for name in names {
            match control.show(&name) {
                Ok(status) => interfaces.push(status),
                Err(Error::NotUp(_)) if self.interface.is_none() => {}
                Err(error) => {
                    silent.extend((!is_refusal(&error)).then_some(name));
                    errors.push(error);
                }
            }
        }
        // A member of one interface's ControlGroup need not hear of the rest.
        errors.retain(|error| interfaces.is_empty() || !is_refusal(error));
        let format = if self.json { Format::Json } else { self.format };
        if !interfaces.is_empty() || errors.is_empty() || format == Format::Prometheus {
            print(&match format {
                Format::Table => table(&interfaces),
                Format::Json => json_text(&serde_json::json!({ "interfaces": interfaces })),
                Format::Dump => dump(&interfaces, self.interface.is_some()),
                Format::Prometheus => prometheus(&interfaces, &silent),
            })?;
        }
        errors.iter().for_each(|error| note!("error: {error}"));
        errors.is_empty().then_some(()).ok_or_else(Failure::silent)
    }
}

fn is_refusal(error: &Error) -> bool {
    matches!(error, Error::System { cause, .. } if cause.kind() == ErrorKind::PermissionDenied)
}

fn table(interfaces: &[Status]) -> String {
    if interfaces.is_empty() {
        note("no interface is up");
    }
    let blocks = interfaces.iter().flat_map(|status| {
        [interface(status)]
            .into_iter()
            .chain(status.peers.iter().map(peer))
    });
    blocks.collect::<Vec<_>>().join("\n")
}

fn interface(status: &Status) -> String {
    let keys = status.keys.iter();
    let mut rows: Vec<_> = keys
        .map(|k| ("key", format!("{} ({})", k.fingerprint, k.suite)))
        .collect();
    for previous in &status.previous_keys {
        let (key, users) = (&previous.key, &previous.used_by);
        let users = match users.is_empty() {
            true => "no peer uses it, so it can be removed".into(),
            false => format!("still used by {}", users.join(", ")),
        };
        let text = format!(
            "{} ({}, {}); {users}",
            key.fingerprint, key.suite, key.level
        );
        rows.push(("previous key", text));
    }
    rows.extend([
        ("addresses", list(&status.addresses)),
        ("listen port", status.listen_port.to_string()),
        ("mtu", status.mtu.to_string()),
        ("offloads", list(&status.offloads)),
    ]);
    rows.extend(status.fwmark.map(|mark| ("fwmark", format!("{mark:#x}"))));
    rows.extend(status.kill_switch.then(|| ("kill switch", "on".into())));
    rows.extend(status.user.clone().map(|user| ("user", user)));
    let counts: [(_, &Count, _); 3] = [
        (
            "unknown keys",
            &status.unknown_keys,
            "handshakes from a key that is no peer's, last from",
        ),
        (
            "bad macs",
            &status.bad_macs,
            "handshakes for a key that is not ours, last from",
        ),
        (
            "unroutable",
            &status.unroutable,
            "packets outside every peer's AllowedIPs, last for",
        ),
    ];
    for (label, count, meaning) in counts {
        let text = |last| (label, format!("{} ({meaning} {last})", count.count));
        rows.extend(count.last.as_ref().map(text));
    }
    rows.extend(
        status
            .warnings
            .iter()
            .map(|warning| ("warning", warning.clone())),
    );
    block("interface", &status.name, &rows)
}

fn peer(peer: &PeerStatus) -> String {
    let preshared = if peer.preshared_key {
        ", with a pre-shared key"
    } else {
        ""
    };
    let (received, sent) = (
        BinaryBytes(peer.received_bytes),
        BinaryBytes(peer.sent_bytes),
    );
    let state = match peer.attempts {
        // A daemon that has not been restarted since an upgrade may not say.
        _ if peer.state.is_empty() => "unknown".into(),
        0 => peer.state.clone(),
        1 => format!("{} (1 attempt)", peer.state),
        attempts => format!("{} ({attempts} attempts)", peer.state),
    };
    let mut rows = Vec::from_iter(peer.name.clone().map(|name| ("name", name)));
    rows.extend([
        ("state", state),
        (
            "level",
            format!("{} ({}{preshared})", peer.key.level, peer.key.suite),
        ),
        (
            "endpoint",
            peer.endpoint.map_or("unknown".into(), |e| e.to_string()),
        ),
        ("allowed ips", list(&peer.allowed_ips)),
        (
            "last handshake",
            peer.last_handshake_age.map_or("never".into(), ago),
        ),
        ("traffic", format!("{received} received, {sent} sent")),
    ]);
    rows.extend(
        peer.persistent_keepalive
            .map(|s| ("keepalive", format!("every {s} s"))),
    );
    if let Some(next) = &peer.next_key {
        let advice = match peer.on_next_key {
            true => "in use, so it can become its PublicKey",
            false => "not used yet",
        };
        rows.push((
            "next key",
            format!("{} ({}); {advice}", next.fingerprint, next.suite),
        ));
    }
    if let dropped @ ((1.., _) | (_, 1..)) = (peer.dropped_incoming, peer.dropped_outgoing) {
        rows.push((
            "dropped",
            format!("{} incoming, {} outgoing", dropped.0, dropped.1),
        ));
    }
    if let Some(error) = &peer.last_error {
        rows.push((
            "last error",
            format!("{} ({})", error.message, ago(error.age)),
        ));
    }
    block("peer", &peer.key.fingerprint, &rows)
}

fn block(kind: &str, name: &str, rows: &[(&str, String)]) -> String {
    let row = |(label, value): &(&str, String)| {
        format!("  {:15} {}\n", format!("{label}:"), Printable(value))
    };
    format!(
        "{kind}: {}\n{}",
        Printable(name),
        String::from_iter(rows.iter().map(row))
    )
}

fn list(items: &[String]) -> String {
    if items.is_empty() {
        "none".into()
    } else {
        items.join(", ")
    }
}

fn ago(seconds: u64) -> String {
    match seconds {
        ..60 => format!("{seconds} s ago"),
        60..3600 => format!("{} min {} s ago", seconds / 60, seconds % 60),
        3600..86_400 => format!("{} h {} min ago", seconds / 3600, seconds / 60 % 60),
        _ => format!("{} d {} h ago", seconds / 86_400, seconds / 3600 % 24),
    }
}
