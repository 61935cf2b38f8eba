//! Counters, in the form that Prometheus reads.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use twinlock_tls::Lifetime;
use twinlock_tls::pki::Time;

use crate::{Outcome, Security};

#[derive(Debug, Default)]
pub(crate) struct Metrics {
    pub(crate) open: AtomicU64,
    pub(crate) accept_errors: AtomicU64,
    pub(crate) reloads: AtomicU64,
    pub(crate) failed_reloads: AtomicU64,
    /// In the order of [`Outcome`].
    outcomes: [AtomicU64; 4],
    sent: AtomicU64,
    received: AtomicU64,
    /// By their labels, none of which a peer can make up.
    handshakes: Mutex<BTreeMap<String, u64>>,
}

impl Metrics {
    pub(crate) fn sent(&self, len: usize) {
        self.sent.fetch_add(len as u64, Relaxed);
    }

    pub(crate) fn received(&self, len: usize) {
        self.received.fetch_add(len as u64, Relaxed);
    }

    pub(crate) fn ended(&self, outcome: Outcome) {
        self.outcomes[outcome as usize].fetch_add(1, Relaxed);
    }

    pub(crate) fn handshake(&self, security: &Security) {
        let Security {
            group,
            signature,
            level,
            resumed,
            ..
        } = security;
        let labels = format!(
            r#"{{group="{group}",signature="{signature}",level="{level}",resumed="{resumed}"}}"#
        );
        *self.handshakes().entry(labels).or_default() += 1;
    }

    /// Prometheus's text format, version 0.0.4.
    pub(crate) fn render(&self, lifetimes: &[Lifetime], now: Time) -> String {
        let sample = |(labels, count)| format!("twinlock_tls_handshakes_total{labels} {count}\n");
        let handshakes: String = self.handshakes().iter().map(sample).collect();
        let [closed, refused, failed, cut] = self.outcomes.each_ref().map(|it| it.load(Relaxed));
        let [sent, received] = [&self.sent, &self.received].map(|it| it.load(Relaxed));
        let [reloads, failed_reloads] =
            [&self.reloads, &self.failed_reloads].map(|it| it.load(Relaxed));
        let [open, accept_errors] = [&self.open, &self.accept_errors].map(|it| it.load(Relaxed));
        // With nothing that could expire, there is no sample.
        let soonest = |name: &str, of_lists: bool| {
            let is_wanted = |it: &&Lifetime| matches!(it, Lifetime::List(_)) == of_lists;
            let end = lifetimes.iter().filter(is_wanted).map(Lifetime::end).min();
            let left = end.map(|end| i128::from(end.unix()) - i128::from(now.unix()));
            left.map_or(String::new(), |left| format!("{name} {left}\n"))
        };
        let certificate_expiry = soonest("twinlock_tls_certificate_expiry_seconds", false);
        let crl_expiry = soonest("twinlock_tls_crl_expiry_seconds", true);
        format!(
            "\
# HELP twinlock_tls_open_connections Connections open now.
# TYPE twinlock_tls_open_connections gauge
twinlock_tls_open_connections {open}
# HELP twinlock_tls_connections_total Connections that have ended.
# TYPE twinlock_tls_connections_total counter
twinlock_tls_connections_total{{outcome=\"closed\"}} {closed}
twinlock_tls_connections_total{{outcome=\"refused\"}} {refused}
twinlock_tls_connections_total{{outcome=\"failed\"}} {failed}
twinlock_tls_connections_total{{outcome=\"cut\"}} {cut}
# HELP twinlock_tls_handshakes_total Handshakes that succeeded.
# TYPE twinlock_tls_handshakes_total counter
{handshakes}\
# HELP twinlock_tls_bytes_total Data sent to and received from TLS peers.
# TYPE twinlock_tls_bytes_total counter
twinlock_tls_bytes_total{{direction=\"sent\"}} {sent}
twinlock_tls_bytes_total{{direction=\"received\"}} {received}
# HELP twinlock_tls_reloads_total Reloads of the certificates.
# TYPE twinlock_tls_reloads_total counter
twinlock_tls_reloads_total{{result=\"ok\"}} {reloads}
twinlock_tls_reloads_total{{result=\"failed\"}} {failed_reloads}
# HELP twinlock_tls_accept_errors_total Failures to accept a connection.
# TYPE twinlock_tls_accept_errors_total counter
twinlock_tls_accept_errors_total {accept_errors}
# HELP twinlock_tls_certificate_expiry_seconds Seconds until one of our certificates, or the last trusted CA, expires.
# TYPE twinlock_tls_certificate_expiry_seconds gauge
{certificate_expiry}\
# HELP twinlock_tls_crl_expiry_seconds Seconds until a revocation list expires.
# TYPE twinlock_tls_crl_expiry_seconds gauge
{crl_expiry}"
        )
    }

    fn handshakes(&self) -> MutexGuard<'_, BTreeMap<String, u64>> {
        self.handshakes
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }
}
