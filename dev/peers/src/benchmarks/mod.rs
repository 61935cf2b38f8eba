//! Every benchmark, by the name that the filter is matched against.

mod cipher;
mod curve448;
mod endpoints;
#[cfg(target_os = "linux")]
mod enroll;
mod files;
mod hpke;
mod lab;
mod migrate;
mod mlkem;
mod signing;
mod tls;
mod vpn_handshake;
#[cfg(target_os = "linux")]
mod vpn_tunnel;

use twinlock_peers::Result;

use crate::table::Row;

type Benchmark = fn() -> Result<Vec<Row>>;

pub const ALL: &[(&str, Benchmark)] = &[
    ("chacha20-poly1305", cipher::seal),
    ("curve448", curve448::operations),
    #[cfg(target_os = "linux")]
    ("enroll/renewals", enroll::renewals),
    ("files/speed", files::speed),
    ("files/disk", files::disk),
    ("files/signed", files::signed),
    ("files/memory", files::memory),
    ("files/python", files::python),
    ("hpke", hpke::seal_and_open),
    ("lab/mlkem-plus", lab::ml_kem_plus),
    ("mlkem768", mlkem::operations),
    ("signatures", signing::files),
    ("tls/handshake", tls::handshake),
    ("tls/provider", tls::provider),
    ("tls/throughput", tls::throughput),
    ("tls/idle", tls::idle),
    ("vpn/handshake", vpn_handshake::both_ends),
    #[cfg(target_os = "linux")]
    ("vpn/tunnel", vpn_tunnel::throughput),
    #[cfg(target_os = "linux")]
    ("vpn/10000-peers", vpn_tunnel::fleet),
    ("migrate/rekey", migrate::rekey),
    ("migrate/audit", migrate::audit),
    ("migrate/reports", migrate::reports),
    ("migrate/endpoints", endpoints::audit),
];
