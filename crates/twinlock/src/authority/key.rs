//! The key that a new certificate or request is for.

use std::path::{Path, PathBuf};

use twinlock_crypto::sign::{self, SignatureScheme, SigningKey};
use twinlock_crypto::{Secret, SystemRng};
use twinlock_fs::Output;

use super::{Prefix, SavedKey};
use crate::error::Result;
use crate::{Callbacks, keys};

pub(super) type Scheme = &'static dyn SignatureScheme;
type Protection<'a> = Box<dyn FnOnce(&str) -> Result<Option<Secret>> + 'a>;

pub(super) static DEFAULT: Scheme = &sign::MLDSA65_ED25519;

/// Which key to certify. By default it is a new one, of the CA's algorithm, in `PREFIX.key`.
#[derive(Default)]
#[must_use]
pub struct Key<'a> {
    source: Source,
    protection: Option<Protection<'a>>,
}

#[derive(Default)]
enum Source {
    #[default]
    New,
    NewOf(Scheme),
    File(PathBuf),
    Given(Box<dyn SigningKey>),
}

impl<'a> Key<'a> {
    /// A new key, of the algorithm with that name, such as `mldsa87-ed448`.
    pub fn of(algorithm: &str) -> Result<Self> {
        let unknown = || twinlock_pki::Error::UnsupportedAlgorithm(algorithm.into());
        let scheme = sign::by_name(algorithm).ok_or_else(unknown)?;
        Ok(Self::with(Source::NewOf(scheme)))
    }

    /// The private key in a file. No key is written.
    pub fn file(path: impl AsRef<Path>) -> Self {
        Self::with(Source::File(path.as_ref().into()))
    }

    /// A private key in memory. No key is written.
    pub fn given(key: Box<dyn SigningKey>) -> Self {
        Self::with(Source::Given(key))
    }

    /// Puts a new key under a passphrase.
    pub fn protected(self, passphrase: Secret) -> Self {
        self.protected_by(|_| Ok(Some(passphrase)))
    }

    /// The same, but `choose` is asked, with the file's name, once that is known to be free.
    pub fn protected_by(
        mut self,
        choose: impl FnOnce(&str) -> Result<Option<Secret>> + 'a,
    ) -> Self {
        self.protection = Some(Box::new(choose));
        self
    }

    fn with(source: Source) -> Self {
        Self {
            source,
            protection: None,
        }
    }

    pub(super) fn is_default(&self) -> bool {
        matches!(self.source, Source::New) && self.protection.is_none()
    }

    /// The file that it is read from.
    pub(super) fn path(&self) -> Option<&Path> {
        match &self.source {
            Source::File(path) => Some(path),
            _ => None,
        }
    }

    /// Loads the key, or makes it and adds it to the `files` that are to be written.
    pub(super) fn obtain(
        self,
        default: Scheme,
        prefix: &Prefix,
        callbacks: &Callbacks,
        files: &mut Vec<(Output, Secret)>,
    ) -> Result<(Box<dyn SigningKey>, Option<SavedKey>)> {
        let scheme = match self.source {
            Source::New => default,
            Source::NewOf(scheme) => scheme,
            Source::Given(key) => return Ok((key, None)),
            Source::File(path) => return Ok((keys::load(&path, callbacks)?, None)),
        };
        let output = prefix.create("key", callbacks)?;
        let path = output.path().to_owned();
        let passphrase = match self.protection {
            Some(choose) => choose(&path.display().to_string())?,
            None => None,
        };
        let (key, is_protected) = (scheme.generate(&mut SystemRng)?, passphrase.is_some());
        files.push((output, keys::file_content(&*key, passphrase)?));
        Ok((key, Some(SavedKey { path, is_protected })))
    }
}
