//! One reading of an end's files: configurations from it, and what is wrong with it.

use std::sync::Arc;

use twinlock_pki::{Algorithms, Certificate, RevocationList, Time};
use twinlock_tls::rustls::{ClientConfig, ServerConfig};
use twinlock_tls::{
    Client, ClientBuilder, Identity, Lifetime, Provider, Server, ServerBuilder, Trust,
};

use crate::error::{Error, ErrorKind, Result};

/// The earliest that an expiry is announced.
const LONGEST_NOTICE: u64 = 30 * 86_400;
/// How far CAs commonly date things back, which is no part of their life.
const BACKDATING: u64 = 3600;

/// Identities and trust, as their files were at one moment.
#[derive(Clone, Debug)]
pub struct Loaded {
    pub(super) identities: Vec<Identity>,
    pub(super) trust: Option<Trust>,
    pub(super) provider: Provider,
    /// What was odd about the reload that made it.
    pub(super) remarks: Vec<String>,
}

impl Loaded {
    /// A server's configuration. If any CA was named, every client needs a certificate from one.
    pub fn server_config(&self) -> Result<Arc<ServerConfig>> {
        Ok(self.server()?.build()?.config())
    }

    /// A client's configuration. It shows the first identity to a server that asks.
    pub fn client_config(&self) -> Result<Arc<ClientConfig>> {
        Ok(self.client()?.build()?.config())
    }

    /// The same server, to be given application protocols or resumption.
    pub fn server(&self) -> Result<ServerBuilder> {
        let mut identities = self.identities.iter().cloned();
        let first = identities.next().ok_or_else(|| {
            Error::new(ErrorKind::Usage, "a server needs a certificate")
                .with_hint("name one and its key")
        })?;
        let server = Server::builder(self.provider.clone(), first);
        let server = identities.fold(server, ServerBuilder::identity);
        Ok(self
            .trust
            .iter()
            .cloned()
            .fold(server, ServerBuilder::clients))
    }

    /// The same client, to be given application protocols or resumption.
    pub fn client(&self) -> Result<ClientBuilder> {
        let trust = self.trust.clone().ok_or_else(|| {
            Error::new(ErrorKind::Usage, "a client needs a CA to trust")
                .with_hint("name the server's")
        })?;
        let client = Client::builder(self.provider.clone(), trust);
        let first = self.identities.first().cloned();
        Ok(first.into_iter().fold(client, ClientBuilder::identity))
    }

    /// What would make peers refuse us, or us refuse them all, although every file can be read.
    pub fn problems(&self) -> Vec<String> {
        self.problems_at(self.now())
    }

    pub(super) fn problems_at(&self, now: Time) -> Vec<String> {
        let lapsed = |lifetime: &Lifetime| match lifetime {
            Lifetime::List(_) if lifetime.is_over(now) => Some(format!("{lifetime} has expired")),
            _ if lifetime.is_over(now) => Some(format!("{lifetime} expired at {}", lifetime.end())),
            _ if now < lifetime.start() => Some(format!(
                "{lifetime} is not valid until {}",
                lifetime.start()
            )),
            _ => None,
        };
        let forged = self.lists().iter().filter(|list| self.is_forged(list));
        let forged = forged.map(|list| {
            let list = Lifetime::List(list.clone());
            format!("{list} does not bear that CA's signature")
        });
        forged
            .chain(self.lifetimes().iter().filter_map(lapsed))
            .collect()
    }

    /// The [problems](Self::problems); what is in the last fifth of its life, or its last 30 days;
    /// lists from no known CA; and revocations that the last reload lost.
    pub fn warnings(&self) -> Vec<String> {
        let now = self.now();
        let mut warnings = self.problems_at(now);
        for lifetime in self.lifetimes() {
            let end = lifetime.end();
            let life = end.unix().saturating_sub(lifetime.start().unix());
            let notice = LONGEST_NOTICE.min(life.checked_sub(BACKDATING).unwrap_or(life) / 5);
            if !lifetime.is_over(now) && end.unix() <= now.unix() + notice {
                warnings.push(format!(
                    "{lifetime} expires at {end}; replace it before then"
                ));
            }
        }
        let is_stray = |list: &&RevocationList| !self.is_forged(list) && list.signer().is_none();
        for list in self.lists().iter().filter(is_stray) {
            warnings.push(format!(
                "{} is from no CA in the CA file; unless that is an intermediate which peers \
                 show, it covers nobody, and peers without a list are refused",
                Lifetime::List(list.clone())
            ));
        }
        warnings.extend_from_slice(&self.remarks);
        warnings
    }

    pub(super) fn now(&self) -> Time {
        self.provider.now().unwrap_or_else(|_| Time::now())
    }

    fn lifetimes(&self) -> Vec<Lifetime> {
        Lifetime::all(&self.identities, self.trust.as_ref())
    }

    pub(super) fn anchors(&self) -> &[Certificate] {
        self.trust.as_ref().map_or(&[], Trust::anchors)
    }

    pub(super) fn lists(&self) -> &[RevocationList] {
        self.trust.as_ref().map_or(&[], Trust::revocation_lists)
    }

    /// Whether a CA in the CA files signed `list`.
    pub(super) fn is_anchored(&self, list: &RevocationList) -> bool {
        let algorithms = Algorithms::standard();
        let signed = |anchor| list.is_signed_by(anchor, &algorithms);
        self.anchors().iter().any(signed)
    }

    /// Whether `list` has the name of a CA in the CA files, and no trusted CA's signature.
    pub(super) fn is_forged(&self, list: &RevocationList) -> bool {
        let is_named = |anchor: &Certificate| anchor.subject() == list.issuer();
        list.signer().is_none() && self.anchors().iter().any(is_named) && !self.is_anchored(list)
    }
}
