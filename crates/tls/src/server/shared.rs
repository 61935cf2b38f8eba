//! What all of a server's handshakes share, and the choices that it makes for each.

use alloc::{boxed::Box, collections::BTreeMap, sync::Arc, vec::Vec};

use once_cell::race::OnceBox;
use rustls::pki_types::{CertificateDer, UnixTime};
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::server::{ClientHello, ResolvesServerCert, StoresServerSessions};
use rustls::sign::CertifiedKey;
use rustls::{DistinguishedName, NamedGroup, ServerConfig, SignatureScheme};
use twinlock_pki::{Name, RevocationList, RevocationReason};

use crate::identity::Credential;
use crate::signature::{rank, scheme_name, summarise};
use crate::tickets::{Origin, Tickets};
use crate::trust::Judge;
use crate::{Error, Group, Lifetime, Provider, group};

#[derive(Debug)]
pub(super) struct Shared {
    pub(super) provider: Provider,
    pub(super) credentials: Vec<Credential>,
    pub(super) clients: Option<Judge>,
    pub(super) asks_anyone: bool,
    pub(super) lifetimes: Vec<Lifetime>,
    pub(super) lists: Vec<RevocationList>,
    pub(super) lineages: Lineages,
    pub(super) hints: Vec<DistinguishedName>,
    pub(super) classical: &'static [&'static Group],
    pub(super) alpn: Vec<Vec<u8>>,
    pub(super) sessions: Arc<dyn StoresServerSessions>,
}

/// Each lineage in which a renewal has been revoked, and the list that says so.
type Lineages = BTreeMap<[u8; 8], RevocationList>;

pub(super) fn lineages(lists: &[RevocationList]) -> Lineages {
    let mut lineages = Lineages::new();
    for list in lists {
        let entries = list.entries().iter();
        for entry in entries.filter(|entry| entry.reason != RevocationReason::Superseded) {
            if entry.serial.is_renewal() {
                lineages.insert(entry.serial.lineage(), list.clone());
            }
        }
    }
    lineages
}

impl Shared {
    pub(super) fn tickets(&self, fresh: Option<Origin>) -> Arc<Tickets> {
        // Only a full handshake can end in the alert that tells a client of an expired list.
        let is_stale = |lifetime: &Lifetime| {
            matches!(lifetime, Lifetime::List(_))
                && self.provider.now().is_ok_and(|now| lifetime.is_over(now))
        };
        Arc::new(Tickets {
            store: self.sessions.clone(),
            policy: self.provider.policy,
            fresh,
            offered: OnceBox::new(),
            may_resume: !self.lifetimes.iter().any(is_stale),
        })
    }

    pub(super) fn config(
        self: &Arc<Self>,
        groups: &[&'static Group],
        refusal: Option<Arc<OnceBox<Error>>>,
        tickets: Arc<Tickets>,
    ) -> Result<ServerConfig, Error> {
        let theirs = Arc::new(self.provider.for_own_verifiers(groups));
        let mut config = ServerConfig::builder_with_details(theirs, self.provider.clock.clone())
            .with_protocol_versions(&[&rustls::version::TLS13])?
            .with_client_cert_verifier(Arc::new(ClientVerifier {
                shared: self.clone(),
                refusal,
            }))
            .with_cert_resolver(self.clone());
        config.alpn_protocols.clone_from(&self.alpn);
        config.session_storage = tickets;
        config.send_tls13_tickets = if self.sessions.can_cache() { 2 } else { 0 };
        Ok(config)
    }

    /// The client's first choice among the strongest groups in common.
    pub(super) fn choose_group(&self, hello: &ClientHello<'_>) -> Result<&'static Group, Error> {
        let offered = hello.named_groups().unwrap_or_default();
        let ours = |code: &_| {
            self.provider
                .groups
                .iter()
                .copied()
                .find(|group| group.code() == *code)
        };
        offered
            .iter()
            .filter_map(ours)
            .min_by_key(|group| rank(group.level()))
            .or_else(|| self.last_resort(offered))
            .ok_or_else(|| {
                let (offered, level) =
                    summarise(offered.iter().copied().filter_map(group::describe));
                Error::NoCommonGroup {
                    offered,
                    level,
                    policy: self.provider.policy,
                }
            })
    }

    /// A classical group, unless the client could do better with a group that we have left out.
    fn last_resort(&self, offered: &[NamedGroup]) -> Option<&'static Group> {
        let mut levels = offered.iter().copied().filter_map(group::describe);
        if levels.any(|(_, level)| self.provider.policy.allows_key_exchange(level)) {
            return None;
        }
        let ours = |code: &_| self.classical.iter().find(|group| group.code() == *code);
        offered.iter().find_map(ours).copied()
    }

    pub(super) fn choose_credential(&self, hello: &ClientHello<'_>) -> Result<usize, Error> {
        let offered = hello.signature_schemes();
        // RFC 8446 §4.2.3: these are for certificates alone.
        let signs_handshakes = |code: &SignatureScheme| u16::from(*code) & 0xff > 2;
        let signing: Vec<_> = offered.iter().copied().filter(signs_handshakes).collect();
        let name = hello
            .server_name()
            .map(|name| Name::Dns(name.trim_end_matches('.').into()));
        let drawbacks = |(index, ours): (usize, &Credential)| {
            let key = &ours.certified.key;
            let preference = signing
                .iter()
                .position(|code| key.choose_scheme(&[*code]).is_some())?;
            let other_name = name
                .as_ref()
                .is_some_and(|name| ours.chain[0].check_name(name).is_err());
            let unverifiable = !ours
                .issuer_schemes
                .iter()
                .all(|code| offered.contains(code));
            Some((other_name, unverifiable, preference, index))
        };
        let best = self
            .credentials
            .iter()
            .enumerate()
            .filter_map(drawbacks)
            .min();
        best.map(|(.., index)| index).ok_or_else(|| {
            let named = signing.iter().copied().filter_map(scheme_name);
            let (offered, level) = summarise(named.map(|(name, level)| (name.into(), level)));
            Error::NoCommonSignature { offered, level }
        })
    }
}

impl ResolvesServerCert for Shared {
    fn resolve(&self, hello: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        // Given one that it cannot use, rustls sends handshake_failure; given none, access_denied.
        let index = self.choose_credential(&hello).unwrap_or(0);
        Some(self.credentials[index].certified.clone())
    }
}

#[derive(Debug)]
struct ClientVerifier {
    shared: Arc<Shared>,
    /// A rustls error can select the exact alert or carry our reason, not both.
    /// With this place for the reason, it selects the alert.
    refusal: Option<Arc<OnceBox<Error>>>,
}

impl ClientCertVerifier for ClientVerifier {
    fn offer_client_auth(&self) -> bool {
        self.shared.clients.is_some() || self.shared.asks_anyone
    }

    fn client_auth_mandatory(&self) -> bool {
        self.shared.clients.is_some()
    }

    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &self.shared.hints
    }

    fn verify_client_cert(
        &self,
        leaf: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        now: UnixTime,
    ) -> Result<ClientCertVerified, rustls::Error> {
        if self.shared.asks_anyone {
            return Ok(ClientCertVerified::assertion());
        }
        let judge = self
            .shared
            .clients
            .as_ref()
            .ok_or(rustls::CertificateError::UnknownIssuer)?;
        match (
            judge.judge(leaf, intermediates, None, now.into()),
            &self.refusal,
        ) {
            (Ok(_), _) => Ok(ClientCertVerified::assertion()),
            (Err(error), Some(refusal)) => Err(refusal.get_or_init(|| Box::new(error)).to_alert()),
            (Err(error), None) => Err(error.into_rustls()),
        }
    }

    crate::signature::checks_tls13_signatures!(shared.provider);

    /// Schemes below the policy are listed too, last. A client with a weak certificate then
    /// sends it, and is refused by name; it would otherwise seem to have none.
    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.shared
            .provider
            .every_scheme()
            .into_iter()
            .map(|(code, ..)| code)
            .collect()
    }
}
