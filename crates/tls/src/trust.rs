use alloc::vec::Vec;

use rustls::pki_types::CertificateDer;
use twinlock_pki::{Anchors, Certificate, Chain, Name, Purpose, RevocationList, Time, Verifier};

use crate::allow::{admits, check_pattern};
use crate::{Error, Provider, screen};

/// Which peers to believe: CAs, their revocation lists, and optionally a list of names.
#[derive(Clone, Debug)]
pub struct Trust {
    anchors: Anchors,
    lists: Vec<RevocationList>,
    earlier: Vec<RevocationList>,
    allowed: Option<Vec<Name>>,
}

impl Trust {
    /// Trusts these CAs.
    pub fn new(anchors: Vec<Certificate>) -> Self {
        Anchors::from(anchors).into()
    }

    /// Trusts the CAs in the contents of a PEM or DER file, but not the issuers that are there
    /// only as another's chain. For several files, convert an [`Anchors`].
    pub fn read(file: &[u8]) -> Result<Self, Error> {
        Ok(Anchors::read(file)?.into())
    }

    /// Adds revocation lists. Once there are any, a peer needs a current one from its issuer.
    #[must_use]
    pub fn with_revocation_lists(mut self, lists: Vec<RevocationList>) -> Self {
        self.lists.extend(lists);
        self
    }

    /// Adds lists that still count, but that nobody will renew: their expiry is no
    /// [`Lifetime`](crate::Lifetime).
    #[must_use]
    pub fn with_earlier_lists(mut self, lists: Vec<RevocationList>) -> Self {
        self.earlier.extend(lists);
        self
    }

    /// Admits only certificates with one of `names` in subjectAltName; an empty list admits none.
    ///
    /// `*.example.com` here admits any one label. A wildcard in a certificate does not
    /// stand for the names beneath it, so it cannot pass for `admin.example.com`.
    /// `spiffe://corp/*` admits any URI beneath that path.
    #[must_use]
    pub fn with_allowed_names(mut self, names: Vec<Name>) -> Self {
        self.allowed.get_or_insert_default().extend(names);
        self
    }

    /// The CAs, with any issuers that came in their files.
    pub fn anchors(&self) -> &[Certificate] {
        self.anchors.certificates()
    }

    /// The revocation lists.
    pub fn revocation_lists(&self) -> &[RevocationList] {
        &self.lists
    }

    /// The revocation lists, and then the earlier ones.
    pub fn every_list(&self) -> impl Iterator<Item = &RevocationList> + Clone {
        self.lists.iter().chain(&self.earlier)
    }

    pub(crate) fn prepare(self, provider: &Provider) -> Result<Judge, Error> {
        self.allowed.iter().flatten().try_for_each(check_pattern)?;
        let verifier = Verifier::trusting(&self.anchors, provider.algorithms.clone())?;
        Ok(Judge {
            verifier: verifier
                .with_policy(provider.policy)
                .with_revocation_lists([self.lists, self.earlier].concat())?,
            allowed: self.allowed,
        })
    }
}

impl From<Anchors> for Trust {
    fn from(anchors: Anchors) -> Self {
        Self {
            anchors,
            lists: Vec::new(),
            earlier: Vec::new(),
            allowed: None,
        }
    }
}

/// The one place where a peer's chain is judged, in a handshake and after a resumption.
#[derive(Debug)]
pub(crate) struct Judge {
    pub(crate) verifier: Verifier,
    pub(crate) allowed: Option<Vec<Name>>,
}

impl Judge {
    /// `server` is the name that a server must have, and `None` for a client.
    pub(crate) fn judge(
        &self,
        leaf: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        server: Option<&Name>,
        now: Time,
    ) -> Result<Chain, Error> {
        if screen::IS_ON {
            screen::check_chain([leaf].into_iter().chain(intermediates))?;
        }
        let leaf = Certificate::from_der(leaf)?;
        // RFC 8446 §4.4.2: a peer may send certificates that the path does not need.
        let intermediates: Vec<_> = intermediates
            .iter()
            .filter_map(|der| Certificate::from_der(der).ok())
            .collect();
        // The name goes first, so that "below the policy" is said only of an otherwise good chain.
        if let Some(name) = server {
            leaf.check_name(name)?;
        }
        let purpose = server.map_or(Purpose::Client, |_| Purpose::Server);
        let chain = self.verifier.verify(&leaf, &intermediates, purpose, now)?;
        let is_held = |allowed: &Name| leaf.names().iter().any(|held| admits(allowed, held));
        match &self.allowed {
            Some(allowed) if !allowed.iter().any(is_held) => Err(Error::NotAllowed(leaf)),
            _ => Ok(chain),
        }
    }
}
