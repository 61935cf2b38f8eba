//! `vpn show` for programs: the formats of `wg show dump` and of Prometheus.

use std::fmt::Display;

use twinlock_keys::Printable;
use twinlock_vpn_daemon::{PeerStatus, Status};

/// Fingerprints stand for public keys, and no secret is shown. As with `wg show all dump`, each
/// line starts with its interface unless one was named.
pub fn dump(interfaces: &[Status], is_named: bool) -> String {
    let or =
        |value: Option<String>, none: &str| value.filter(|v| !v.is_empty()).unwrap_or(none.into());
    let mut text = String::new();
    for status in interfaces {
        let own = vec![
            "(hidden)".into(),
            or(
                status.keys.first().map(|key| key.fingerprint.clone()),
                "(none)",
            ),
            status.listen_port.to_string(),
            or(status.fwmark.map(|mark| format!("{mark:#x}")), "off"),
        ];
        let peer = |peer: &PeerStatus| {
            vec![
                peer.key.fingerprint.clone(),
                or(peer.preshared_key.then(|| "(hidden)".into()), "(none)"),
                or(peer.endpoint.map(|endpoint| endpoint.to_string()), "(none)"),
                or(Some(peer.allowed_ips.join(",")), "(none)"),
                peer.last_handshake.unwrap_or(0).to_string(),
                peer.received_bytes.to_string(),
                peer.sent_bytes.to_string(),
                or(peer.persistent_keepalive.map(|gap| gap.to_string()), "off"),
            ]
        };
        for row in [own].into_iter().chain(status.peers.iter().map(peer)) {
            let cells = (!is_named).then_some(&status.name).into_iter().chain(&row);
            text += &Vec::from_iter(cells.map(|cell| Printable(cell).to_string())).join("\t");
            text.push('\n');
        }
    }
    text
}

type Metric<T> = (&'static str, &'static str, fn(&T) -> u64);

/// A name that ends in `_total` is a counter's.
const INTERFACE: &[Metric<Status>] = &[
    (
        "kill_switch",
        "Whether traffic outside the tunnel is blocked.",
        |s| s.kill_switch.into(),
    ),
    (
        "warnings",
        "Faults that `vpn show` names, such as retired keys that cannot be stored.",
        |s| s.warnings.len() as u64,
    ),
    (
        "unknown_keys_total",
        "Initiations from a key that is no peer's.",
        |s| s.unknown_keys.count,
    ),
    (
        "bad_macs_total",
        "Initiations for a key that is not ours.",
        |s| s.bad_macs.count,
    ),
    (
        "unroutable_packets_total",
        "Packets for no peer's address.",
        |s| s.unroutable.count,
    ),
    (
        "previous_key_users",
        "Peers that may still use a previous key.",
        |s| {
            s.previous_keys
                .iter()
                .map(|key| key.used_by.len() as u64)
                .sum()
        },
    ),
];
const PEER: &[Metric<PeerStatus>] = &[
    (
        "peer_connected",
        "Whether there is a working session.",
        |p| (p.state == "connected").into(),
    ),
    (
        "peer_attempts",
        "Handshakes begun since one completed.",
        |p| p.attempts,
    ),
    (
        "peer_last_handshake_seconds",
        "When one last completed, or 0.",
        |p| p.last_handshake.unwrap_or(0),
    ),
    ("peer_handshakes_total", "Handshakes completed.", |p| {
        p.handshakes
    }),
    ("peer_received_bytes_total", "Bytes received.", |p| {
        p.received_bytes
    }),
    ("peer_sent_bytes_total", "Bytes sent.", |p| p.sent_bytes),
    (
        "peer_dropped_incoming_total",
        "Packets from it that were dropped.",
        |p| p.dropped_incoming,
    ),
    (
        "peer_dropped_outgoing_total",
        "Packets for it that were dropped.",
        |p| p.dropped_outgoing,
    ),
];

/// `silent` names the interfaces whose daemon has ended or does not answer.
pub fn prometheus(interfaces: &[Status], silent: &[String]) -> String {
    let own = |name: &str| label("interface", name);
    let mut peers = Vec::new();
    for status in interfaces {
        for peer in &status.peers {
            let labels = [
                own(&status.name),
                label("peer", &peer.key.fingerprint),
                label("name", peer.name.as_deref().unwrap_or_default()),
                label("level", &peer.key.level),
            ];
            peers.push((labels.join(","), peer));
        }
    }
    let up = interfaces.iter().map(|status| (own(&status.name), 1));
    let up = up.chain(silent.iter().map(|name| (own(name), 0)));
    let mut text = family("up", "Whether the interface's daemon answers.", up);
    for (name, help, value) in INTERFACE {
        text += &family(
            name,
            help,
            interfaces.iter().map(|s| (own(&s.name), value(s))),
        );
    }
    for (name, help, value) in PEER {
        text += &family(
            name,
            help,
            peers.iter().map(|(labels, peer)| (labels, value(peer))),
        );
    }
    let errors = peers.iter().filter_map(|(labels, peer)| {
        let kind = label("error", &peer.last_error.as_ref()?.kind);
        Some((format!("{labels},{kind}"), 1))
    });
    text + &family(
        "peer_error",
        "What has gone wrong since the last handshake.",
        errors,
    )
}

fn family(name: &str, help: &str, samples: impl Iterator<Item = (impl Display, u64)>) -> String {
    let kind = if name.ends_with("_total") {
        "counter"
    } else {
        "gauge"
    };
    let name = format!("twinlock_vpn_{name}");
    let mut text = format!("# HELP {name} {help}\n# TYPE {name} {kind}\n");
    text.extend(samples.map(|(labels, value)| format!("{name}{{{labels}}} {value}\n")));
    text
}

fn label(name: &str, value: &str) -> String {
    let value = Printable(value).to_string();
    format!(
        "{name}=\"{}\"",
        value.replace('\\', "\\\\").replace('"', "\\\"")
    )
}
