//! The handshakes that can be put on the link, by name.

use std::sync::Arc;

use twinlock_crypto::Rng;
use twinlock_crypto::sign::{ED448, MLDSA65_ED25519, MLDSA87_ED448, SignatureScheme};
use twinlock_lab::tls::X448_KYBER1024;
use twinlock_tls::group::{X448MLKEM1024, X25519MLKEM768};
use twinlock_tls::rustls::{ClientConfig, ClientConnection, ServerConfig, ServerConnection};
use twinlock_tls::{Group, insecure};
use twinlock_vpn::{CLASSICAL, HYBRID_768, PrivateKey, Suite};

use super::link::{Link, Outcome};
use super::tcp::Tcp;
use super::udp::Udp;
use crate::catalog::{NEEDS_LIBOQS, with_liboqs};
use crate::failure::{Failure, Result};
use crate::seed::Seeded;
use crate::suites;
use crate::tables::papers::tls::{HOST, configure};

static SHIPPED: [&Suite; 2] = [&CLASSICAL, &HYBRID_768];

/// The thesis's handshake and timers, with no message in more than one packet.
const BASELINE: &str = "x25519+x25519";

/// Their signatures are all of a fixed length, so that every run sends as many bytes.
#[rustfmt::skip]
static TLS: [(&str, &Group, Option<&dyn SignatureScheme>); 4] = [
    ("tls-classical", &insecure::X448, Some(&ED448)),
    ("tls-default", &X25519MLKEM768, Some(&MLDSA65_ED25519)),
    ("tls-original", &X448_KYBER1024, with_liboqs!(&twinlock_lab::tls::ED448_DILITHIUM5)),
    ("tls-standard", &X448MLKEM1024, Some(&MLDSA87_ED448)),
];

/// The long-lived keys of both ends.
pub enum Instance {
    Tunnel([PrivateKey; 2]),
    Tls(Arc<ClientConfig>, Arc<ServerConfig>),
}

pub fn names() -> Vec<&'static str> {
    let (shipped, thesis) = (
        SHIPPED.map(Suite::name),
        suites::INSTANCES.map(|(name, _)| name),
    );
    [
        &shipped[..],
        &[BASELINE],
        &thesis,
        &TLS.map(|(name, ..)| name),
    ]
    .concat()
}

impl Instance {
    /// `name` is in lower case.
    pub fn new(name: &str, insecure: bool, seed: u64) -> Result<Self> {
        if !name.contains('+') && !names().contains(&name) {
            return Err(Failure::usage(format!(
                "there is no instance named {name}; choose from {}, or {}",
                names().join(", "),
                suites::JOIN_TWO_KEMS
            )));
        }
        if let Some(&(_, group, scheme)) = TLS.iter().find(|form| form.0 == name) {
            let scheme = scheme.ok_or_else(|| Failure::usage(format!("{name} {NEEDS_LIBOQS}")))?;
            let (_, server, [verifying, _]) = configure(group, scheme)?;
            return Ok(Self::Tls(verifying, server));
        }
        let suite = match SHIPPED.into_iter().find(|suite| suite.name() == name) {
            Some(suite) => suite,
            None => suites::sendable(suites::find(name, insecure)?)?,
        };
        let rng = &mut Seeded::new(seed, "network keys");
        Ok(Self::Tunnel([
            PrivateKey::generate(suite, rng)?,
            PrivateKey::generate(suite, rng)?,
        ]))
    }

    pub fn protocol(&self) -> &'static str {
        match self {
            Self::Tunnel(_) => "WireGuard",
            Self::Tls(..) => "TLS",
        }
    }

    /// One handshake between new ends. A trial has the same luck in every instance and at every
    /// loss, so that differences between them owe less to chance.
    pub fn run(&self, link: &Link, seed: u64, trial: u32) -> Result<Outcome> {
        let rng = |purpose| Seeded::new(seed, &format!("network {purpose} {trial}"));
        match self {
            Self::Tunnel(keys) => {
                let rngs = ["initiator", "responder"]
                    .map(|side| Box::new(rng(side)) as Box<dyn Rng + Send>);
                link.run(Udp::pair(keys, rngs)?, &mut rng("link"))
            }
            Self::Tls(client, server) => {
                let client = Tcp::new(
                    ClientConnection::new(client.clone(), HOST.try_into()?)?,
                    link,
                );
                let server = Tcp::new(ServerConnection::new(server.clone())?, link);
                link.run([client, server], &mut rng("link"))
            }
        }
    }
}
