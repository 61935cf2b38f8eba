//! `tls probe`.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueHint};
use serde_json::{Value, json};
use twinlock::{inspect::Facts, trust};
use twinlock_pki::Certificate;
use twinlock_tls::rustls::pki_types::ServerName;
use twinlock_tls::{Level, Policy};
use twinlock_tunnel::probe::{self, Protocol, StartTls, Verdict};
use twinlock_tunnel::{Address, system_roots};

use super::{Strength, block_on, parse_name, parse_timeout, server_name};
use crate::choice::one_of;
use crate::failure::{About, Failure, Result};
use crate::input::read_whole;
use crate::notes::warnings;
use crate::report::{json_text, print};
use crate::wording::with_options;

/// Find out whether a TLS server is quantum-safe
///
/// It makes about fifteen handshakes and sends no data. Exit status: 0 if the server meets the
/// policy and is trusted, 3 if it is below the policy, and otherwise 1.
#[derive(Args)]
pub struct Probe {
    /// The server: HOST:PORT, unix:PATH, or a host or https:// URL for port 443
    #[arg(value_name = "HOST:PORT", value_parser = parse_server)]
    server: Server,

    /// Ask for TLS in this protocol first; a host alone then gets the protocol's port
    #[arg(long, value_name = "PROTOCOL", ignore_case = true,
          value_parser = one_of(StartTls::ALL.map(StartTls::name), StartTls::by_name))]
    starttls: Option<StartTls>,

    /// The CAs to trust; may be repeated [default: the system's]
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    ca: Vec<PathBuf>,

    /// The name that the server's certificate must have [default: HOST]
    #[arg(long, value_parser = parse_name)]
    name: Option<ServerName<'static>>,

    #[command(flatten)]
    strength: Strength,

    /// How long each handshake may take
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = parse_timeout)]
    handshake_timeout: Duration,

    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// An address, and whether its port is only the default.
#[derive(Clone)]
struct Server {
    address: Address,
    lacks_port: bool,
}

impl Probe {
    pub fn run(mut self) -> Result {
        let protocol = self.starttls.map_or(Protocol::Tls, Protocol::StartTls);
        if let (Address::Tcp(_, port), true) = (&mut self.server.address, self.server.lacks_port) {
            *port = protocol.port();
        }
        let (server, policy) = (&self.server.address, self.strength.policy);
        let found = match self.find(server_name(server, self.name.as_ref())?) {
            Ok(found) => found,
            Err(failure) if self.json => {
                let error = failure.into_text();
                print(&json_text(&json!({
                    "server": server.to_string(),
                    "error": error,
                    "policy": policy.name(),
                    "meets_policy": false,
                })))?;
                return Err(Failure::new(error));
            }
            Err(failure) => return Err(failure),
        };
        if self.json {
            print(&json_text(&self.to_json(&found)))?;
        } else {
            print(&self.to_text(&found).to_string())?;
        }

        if !found.meets(policy) {
            let hint = match (best_policy(&found), &found.passed_over) {
                (Some(met), _) => format!("its algorithms would meet --policy {met}"),
                (None, Some(safe)) => format!(
                    "it supports {} but prefers {}; {}",
                    safe.name,
                    found.key_exchange.name,
                    protocol.remedy()
                ),
                (None, None) => "no --policy admits a classical key exchange; \
                                 enable X25519MLKEM768 on the server"
                    .into(),
            };
            return Err(
                Failure::too_weak(format!("{server} is below the {policy} policy")).hint(hint),
            );
        }
        found.chain.trust.map_err(|_| {
            Failure::new(format!("{server} is not trusted"))
                .hint("see the reason above, and check --ca and --name")
        })
    }

    fn find(&self, name: ServerName<'static>) -> Result<probe::Report> {
        let server = &self.server.address;
        let mut probe = probe::Probe::new(server.clone(), name, Vec::new());
        probe.anchor_files = trust::anchors(&self.ca, read_whole, &warnings())?;
        if self.ca.is_empty() {
            probe.anchors = system_roots().unwrap_or_default();
        }
        (probe.starttls, probe.timeout) = (self.starttls, self.handshake_timeout);
        if !self.strength.groups.is_empty() {
            probe.groups.clone_from(&self.strength.groups);
        }
        block_on(async {
            probe.run().await.or_else(|error| match error {
                twinlock_tunnel::Error::Connect(..) => Err(error.into()),
                _ => Err(error).about(server),
            })
        })
    }

    fn to_text(&self, found: &probe::Report) -> Facts {
        let verdict = |verdict: &Verdict| format!("{} ({})", verdict.level, verdict.name);
        let links = found.chain.certificates.iter().map(|certificate| {
            format!(
                "{} ({})",
                certificate.subject(),
                certificate.public_key().algorithm()
            )
        });
        let chain = match &found.chain.trust {
            Ok(()) => format!("{}, trusted", found.chain.level),
            Err(reason) => format!("NOT TRUSTED (claims to be {}): {reason}", found.chain.level),
        };
        let classical_clients = match (
            found.accepts_classical_key_exchange,
            found.accepts_old_protocol,
        ) {
            (false, _) => "refused",
            (true, false) => "accepted",
            (true, true) => "accepted, even with TLS 1.2 or older",
        };
        let answer = match best_policy(found) {
            None => "no: what is recorded today can be read by a quantum computer later",
            Some(Policy::KeyExchange) => {
                "partly: the key exchange is, but a quantum computer could pose as the server"
            }
            Some(_) if found.chain.trust.is_err() => {
                "unproven: the algorithms are, but the server is not trusted"
            }
            Some(_) if found.accepts_classical_key_exchange || found.offers_classical_signature => {
                "yes, for clients that insist on it"
            }
            Some(_) => "yes",
        };
        let groups = group_names(found);
        Facts::new()
            .with("server", self.server.address.to_string())
            .with("protocol", found.protocol)
            .with("key_exchange", verdict(&found.key_exchange))
            .with("passed_over", found.passed_over.as_ref().map(verdict))
            .with("signature", verdict(&found.signature))
            .with("chain", chain)
            .with("certificates", links.collect::<Vec<_>>().join("; "))
            .with("groups", (!groups.is_empty()).then_some(groups))
            .with("classical_clients", classical_clients)
            .with(
                "classical_signature",
                if found.offers_classical_signature {
                    "on offer"
                } else {
                    "not on offer"
                },
            )
            .with(
                "client_certificate",
                found.asks_for_certificate.then_some("asked for"),
            )
            .with("quantum-safe", answer)
    }

    fn to_json(&self, found: &probe::Report) -> Value {
        let verdict =
            |verdict: &Verdict| json!({ "algorithm": verdict.name, "level": verdict.level.name() });
        let certificate = |certificate: &Certificate| {
            json!({
                "subject": certificate.subject().to_string(),
                "issuer": certificate.issuer().to_string(),
                "names": certificate.names().iter().map(ToString::to_string).collect::<Vec<_>>(),
                "algorithm": certificate.public_key().algorithm().name,
                "level": Level::name_of(certificate.level()),
                "not_after": certificate.not_after().to_string(),
            })
        };
        json!({
            "server": self.server.address.to_string(),
            "protocol": found.protocol,
            "key_exchange": verdict(&found.key_exchange),
            "passed_over": found.passed_over.as_ref().map(verdict),
            "signature": verdict(&found.signature),
            "chain": {
                "level": found.chain.level.name(),
                "trusted": found.chain.trust.is_ok(),
                "reason": found.chain.trust.as_ref().err().map(with_options),
                "certificates": found.chain.certificates.iter().map(certificate).collect::<Vec<_>>(),
            },
            "groups": group_names(found),
            "accepts_classical_clients": found.accepts_classical_key_exchange,
            "accepts_tls12_or_older": found.accepts_old_protocol,
            "offers_classical_signature": found.offers_classical_signature,
            "asks_for_certificate": found.asks_for_certificate,
            "level": found.level().name(),
            "policy": self.strength.policy.name(),
            "meets_policy": found.meets(self.strength.policy),
        })
    }
}

fn best_policy(found: &probe::Report) -> Option<Policy> {
    Policy::ALL.into_iter().find(|policy| found.meets(*policy))
}

fn group_names(found: &probe::Report) -> Vec<&'static str> {
    found.groups.iter().map(|group| group.name()).collect()
}

/// An address, or what people paste from a browser.
fn parse_server(text: &str) -> Result<Server, twinlock_tunnel::Error> {
    let url = text
        .strip_prefix("https://")
        .and_then(|url| url.split(['/', '?', '#']).next());
    let text = url.unwrap_or(text);
    let lacks_port = text.parse::<Address>().is_err();
    let address =
        (text.parse()).or_else(|error| format!("{text}:443").parse().map_err(|_| error))?;
    Ok(Server {
        address,
        lacks_port,
    })
}
