//! Which files one end of a connection uses.

use std::path::{Path, PathBuf};

use twinlock_pki::{Anchors, Name};
use twinlock_tls::{Identity, Provider, Trust};

use super::loaded::Loaded;
use super::watch::Watch;
use crate::authority::certificate_file;
use crate::error::{About, Error, ErrorKind, Result};
use crate::read::{KEY_FILE, Whole};
use crate::trust::{self, Reader};
use crate::{Callbacks, Policy, keys};

/// The certificates, keys, CAs and revocation lists of a server or a client.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Files {
    identities: Vec<[PathBuf; 2]>,
    cas: Vec<PathBuf>,
    anchors: Option<Anchors>,
    lists: Vec<PathBuf>,
    allowed: Vec<String>,
    provider: Provider,
    callbacks: Callbacks,
    reader: Option<Reader>,
}

impl Files {
    /// None yet, under the hybrid policy.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a certificate with its intermediates, and its key. A server may have several.
    /// Both may be one file, PEM or PKCS#12.
    pub fn identity(mut self, certificate: impl Into<PathBuf>, key: impl Into<PathBuf>) -> Self {
        self.identities.push([certificate.into(), key.into()]);
        self
    }

    /// Trusts the CAs in a file, or the CA with this prefix.
    pub fn ca(mut self, path: impl Into<PathBuf>) -> Self {
        self.cas.push(path.into());
        self
    }

    /// Trusts CAs that are in no file, such as the system's.
    pub fn anchors(mut self, anchors: impl Into<Anchors>) -> Self {
        self.anchors.get_or_insert_default().add(anchors.into());
        self
    }

    /// Adds a file of revocation lists. A peer then needs a current one from its issuer.
    pub fn crl(mut self, path: impl Into<PathBuf>) -> Self {
        self.lists.push(path.into());
        self
    }

    /// Admits only peers with this name, or another that is allowed. `*.example.com` stands for
    /// any one label, and `spiffe://corp/*` for any URI beneath that path.
    pub fn allow(mut self, name: impl ToString) -> Self {
        self.allowed.push(name.to_string());
        self
    }

    /// Sets the least that the key exchange and every signature must be.
    pub fn policy(self, policy: Policy) -> Self {
        self.provider(Provider::new(policy))
    }

    /// Sets the policy, and also the groups and the clock.
    pub fn provider(self, provider: Provider) -> Self {
        Self { provider, ..self }
    }

    /// Sets where keys' passphrases come from, and who hears of a CA that had to be left out.
    pub fn callbacks(self, callbacks: Callbacks) -> Self {
        Self { callbacks, ..self }
    }

    /// For the command, where `-` is standard input.
    #[doc(hidden)]
    pub fn reading_with(mut self, reader: Reader) -> Self {
        self.reader = Some(reader);
        self
    }

    /// Reads them, as one set even while they are being replaced.
    ///
    /// An expired certificate or list is no error here: see [`Loaded::warnings`].
    pub fn load(&self) -> Result<Loaded> {
        let cas = self.cas.iter().map(|path| certificate_file(path));
        let cas = cas.collect::<Result<Vec<_>>>()?;
        let all: Vec<_> = self.paths(&cas).collect();
        twinlock_fs::read_together(&all, || {
            let trust = self.read_trust(&cas)?;
            let identities = self.identities.iter().map(|pair| self.read_identity(pair));
            Ok(Loaded {
                identities: identities.collect::<Result<_>>()?,
                trust,
                provider: self.provider.clone(),
                remarks: Vec::new(),
            })
        })
    }

    /// Reads them again, and fails unless they are fit to take the place of `old`:
    ///
    /// - no certificate or list may be outside its validity, unless it is in `old` too;
    /// - no list may be older than in `old`, or signed by no trusted CA;
    /// - the list of a CA that is still in the CA files may not be missing.
    pub fn reload(&self, old: &Loaded) -> Result<Loaded> {
        self.load()?.succeeding(old)
    }

    /// Starts to watch them. Call it before loading, so that no change is missed.
    pub fn watch(&self) -> Watch {
        let found = self.cas.iter().flat_map(|path| certificate_file(path));
        let cas: Vec<_> = found.collect();
        Watch::new(self.paths(&cas).map(Into::into).collect())
    }

    fn paths<'a>(&'a self, cas: &'a [PathBuf]) -> impl Iterator<Item = &'a Path> {
        let all = self
            .identities
            .iter()
            .flatten()
            .chain(cas)
            .chain(&self.lists);
        all.map(PathBuf::as_path)
    }

    fn reader(&self) -> Reader {
        self.reader.unwrap_or(Whole::read)
    }

    fn read_identity(&self, [certificate, key]: &[PathBuf; 2]) -> Result<Identity> {
        let chain = self.reader()(KEY_FILE, certificate)?;
        // One file for both is opened once, so that its passphrase is asked for once.
        let (chain, file) = if certificate == key {
            let both = keys::unbundle(key.display(), chain.expose(), &self.callbacks)?;
            (both.clone(), both)
        } else {
            let name = certificate.display();
            let chain = keys::unbundle_certificates(name, chain.expose(), &self.callbacks)?;
            (chain, self.reader()(KEY_FILE, key)?)
        };
        let pkcs8 = keys::unlock(key.display(), file.expose(), &self.callbacks)?;
        let (certificate, key) = (certificate.display(), key.display());
        Identity::read(chain.expose(), pkcs8.expose())
            .about(format_args!("{certificate} and {key}"))
    }

    /// The CAs, with the revocation lists and the allowed names.
    fn read_trust(&self, cas: &[PathBuf]) -> Result<Option<Trust>> {
        if cas.is_empty() && self.anchors.is_none() {
            if self.lists.is_empty() && self.allowed.is_empty() {
                return Ok(None);
            }
            let cause = "without a CA, revocation lists and allowed names would keep nobody out";
            return Err(Error::new(ErrorKind::Usage, cause).with_hint("name the peers' CA"));
        }
        let mut anchors = self.anchors.clone().unwrap_or_default();
        anchors.add(trust::anchors(cas, self.reader(), &self.callbacks)?);
        let lists = trust::lists(&self.lists, self.reader())?;
        let mut trust = Trust::from(anchors).with_revocation_lists(lists);
        for name in &self.allowed {
            trust = trust.with_allowed_names(vec![name.parse::<Name>()?]);
        }
        Ok(Some(trust))
    }
}
