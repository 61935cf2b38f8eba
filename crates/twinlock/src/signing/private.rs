//! Private keys.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use twinlock_crypto::{SystemRng, sign};

use super::public::PublicKey;
use crate::{Callbacks, Error, ErrorKind, Result, Secret, keys, read, write};

/// A private key that signs.
#[derive(Clone, Debug)]
pub struct SigningKey {
    pub(crate) key: Arc<dyn sign::SigningKey>,
    public: PublicKey,
    /// The file that it came from, which no output may replace.
    pub(crate) source: Option<PathBuf>,
    /// What its file is to be protected with.
    passphrase: Option<Secret>,
}

impl SigningKey {
    /// A new hybrid key, `mldsa65-ed25519`.
    pub fn generate() -> Result<Self> {
        Self::generate_with(sign::ALL[0].info().name)
    }

    /// A new key for the algorithm of that name, such as `mldsa87-ed448`.
    pub fn generate_with(algorithm: &str) -> Result<Self> {
        let scheme = sign::by_name(algorithm).ok_or_else(|| {
            let names: Vec<_> = sign::ALL.iter().map(|scheme| scheme.info().name).collect();
            let cause = format!("{algorithm} is not a signature algorithm");
            Error::new(ErrorKind::Usage, cause)
                .with_hint(format!("use one of {}", names.join(", ")))
        })?;
        Self::new(scheme.generate(&mut SystemRng)?)
    }

    /// The key in a PKCS#8 file, PEM or DER.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::load_with(path, &Callbacks::new())
    }

    /// The same, with `callbacks` for its passphrase.
    pub fn load_with(path: impl AsRef<Path>, callbacks: &Callbacks) -> Result<Self> {
        let file = read::KEY_FILE.read(path.as_ref())?;
        Ok(Self {
            source: std::path::absolute(&path).ok(),
            ..Self::parse_with(path.as_ref().display(), file.expose(), callbacks)?
        })
    }

    /// The key in a file's content.
    pub fn parse(file: impl AsRef<[u8]>) -> Result<Self> {
        Self::parse_with("the signing key", file.as_ref(), &Callbacks::new())
    }

    /// The same, with `callbacks`, and a `name` for messages.
    pub fn parse_with(name: impl Display, file: &[u8], callbacks: &Callbacks) -> Result<Self> {
        Self::new(keys::parse(name, file, callbacks)?)
    }

    /// What verifies its signatures.
    pub fn public_key(&self) -> PublicKey {
        self.public.clone()
    }

    /// The same key, to be written under `passphrase`.
    #[must_use]
    pub fn protect(mut self, passphrase: Secret) -> Self {
        self.passphrase = Some(passphrase);
        self
    }

    /// The content of its file, which is secret. Only [`SigningKey::protect`] puts a
    /// passphrase on it, whatever file it came from.
    pub fn to_file(&self) -> Result<Secret> {
        keys::file_content(&*self.key, self.passphrase.clone())
    }

    /// Writes it to `path`, for the owner only, and its public key to `path.pub`. Both appear
    /// or neither, and nothing is replaced.
    pub fn save(&self, path: impl AsRef<Path>) -> Result {
        self.save_with(path, &Callbacks::new())
    }

    /// The same, with `callbacks` for the warning that it cannot be kept private there.
    pub fn save_with(&self, path: impl AsRef<Path>, callbacks: &Callbacks) -> Result {
        let (private, public) = (self.to_file()?, self.public.to_pem());
        write::key_pair(path.as_ref(), &private, public, callbacks)
    }

    fn new(key: Box<dyn sign::SigningKey>) -> Result<Self> {
        let public = twinlock_pki::PublicKey::of(&*key)?;
        Ok(Self {
            public: PublicKey::parse(public.as_der())?,
            key: key.into(),
            source: None,
            passphrase: None,
        })
    }
}
