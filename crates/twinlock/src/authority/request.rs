//! Certificate requests: making one, and reading one to grant.

use std::path::Path;

use twinlock_crypto::SystemRng;
use twinlock_pki::{Algorithms, PublicKey, Purpose, Request, Template, file};

use super::key::DEFAULT;
use super::{Key, Name, Prefix, Role, SavedKey, Time, draft, save_together};
use crate::Callbacks;
use crate::error::Result;
use crate::read::KEY_FILE;

/// Writes a request for a certificate to `PREFIX.csr`, so that the private key can stay where it
/// is made. It returns the request, and the file of a new key.
pub fn request(
    names: impl IntoIterator<Item = impl ToString>,
    role: Role,
    key: Key<'_>,
    prefix: impl Into<Prefix>,
    callbacks: &Callbacks,
) -> Result<(Request, Option<SavedKey>)> {
    let mut template = Template::server(draft::names(names)?, Time::now())?;
    template.role = role;
    let prefix = prefix.into().sparing(key.path());
    let output = prefix.create("csr", callbacks)?;
    let mut files = Vec::new();
    let (key, saved) = key.obtain(DEFAULT, &prefix, callbacks, &mut files)?;
    if saved.is_some() {
        prefix.refuse_resident()?;
    }
    let request = Request::new(&template, &*key, &mut SystemRng)?;
    files.push((output, request.to_pem().into_bytes().into()));
    save_together(files).map(|()| (request, saved))
}

/// A request whose signature is good.
#[derive(Debug)]
pub struct Requested(pub(super) Request);

impl Requested {
    /// The request in a file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        KEY_FILE.parse(path, Self::parse)
    }

    /// The request in a file's content, PEM or DER.
    pub fn parse(content: &[u8]) -> Result<Self> {
        let request = file::request(content)?;
        request.verify(&Algorithms::standard())?;
        Ok(Self(request))
    }

    /// The key to certify.
    pub fn key(&self) -> &PublicKey {
        self.0.unverified_key()
    }

    /// The names that it asks for. An old-fashioned request has its one name in the subject.
    pub fn names(&self) -> Vec<Name> {
        let in_subject = || self.0.subject().common_name()?.parse().ok();
        match self.0.names() {
            [] => Vec::from_iter(in_subject()),
            names => names.into(),
        }
    }

    /// Which ends of a TLS connection it asks to be: a server, if it does not say.
    pub fn role(&self) -> Role {
        match [Purpose::Server, Purpose::Client].map(|purpose| self.0.asks_for(purpose)) {
            [true, true] => Role::ServerAndClient,
            [false, true] => Role::Client,
            [_, false] => Role::Server,
        }
    }

    /// What else it asks for that `template` does not grant.
    pub(super) fn not_in(&self, template: &Template) -> Vec<String> {
        let (asked, granted) = (self.0.subject(), &template.subject);
        let subject = (!asked.is_empty() && asked.to_string() != granted.to_string())
            .then(|| format!("the request's subject \"{asked}\" is replaced by \"{granted}\""));
        let role = match (template.role, self.0.names()) {
            (Role::Authority { .. }, []) => None,
            (Role::Authority { .. }, names) => Some(format!(
                "the request's names are left out of the CA: {}",
                super::name_list(names)
            )),
            _ => (self.0.asks_for_ca())
                .then(|| "the request asks to be a CA, which is not granted".into()),
        };
        subject.into_iter().chain(role).collect()
    }
}
