//! Finding the key that opens a file, and the ways to read it.

use std::io::{Read, Write};
use std::path::Path;

use twinlock_age::{Decryptor, Error as Age, Header, Passphrase, PayloadKey};

use super::adapters::{Reader, Saving};
use super::default_identity;
use super::error::wrong_passphrase;
use super::identity::Identity;
use super::unlocked::{Decrypted, Unlocked};
use crate::counted::Counted;
use crate::error::About;
use crate::signing::Verify;
use crate::{Callbacks, Error, ErrorKind, Level, Result, Secret, read, write};

/// How to decrypt files, binary or armored. A classical one opens with a warning.
#[derive(Clone, Debug)]
#[must_use]
pub struct Decrypt {
    keys: Keys,
    signed_by: Option<Verify>,
    replace: bool,
    callbacks: Callbacks,
}

#[derive(Clone, Debug)]
enum Keys {
    Identities(Vec<Identity>),
    Passphrase(Secret),
    Default,
}

impl Decrypt {
    /// With whichever of `identities` the file is for. Those that need the user are tried last.
    ///
    /// Given none, it opens only files under a passphrase, which the callbacks are asked for.
    pub fn with(identities: impl IntoIterator<Item = Identity>) -> Self {
        Self::new(Keys::Identities(identities.into_iter().collect()))
    }

    /// With the passphrase that the file is encrypted to.
    pub fn with_passphrase(passphrase: Secret) -> Self {
        Self::new(Keys::Passphrase(passphrase))
    }

    /// With the [default identity](default_identity), or, for a file under a passphrase,
    /// with the one that the callbacks give.
    pub fn with_default_identity() -> Self {
        Self::new(Keys::Default)
    }

    /// Releases no plaintext at all unless the file bears a signature that `verify` accepts.
    ///
    /// For a stream or a reader, the whole ciphertext is first copied to a temporary file and checked.
    pub fn signed_by(self, verify: Verify) -> Self {
        let signed_by = Some(verify);
        Self { signed_by, ..self }
    }

    /// Whether an output file may replace one that exists.
    pub fn replace(self, replace: bool) -> Self {
        Self { replace, ..self }
    }

    /// Where warnings and progress go.
    pub fn callbacks(self, callbacks: Callbacks) -> Self {
        Self { callbacks, ..self }
    }

    /// Decrypts data in memory.
    pub fn bytes(&self, data: &[u8]) -> Result<Vec<u8>> {
        // Growing would leave copies of the plaintext in freed memory.
        let mut plaintext = Vec::with_capacity(data.len());
        self.unlock("the input", data)?.release(&mut plaintext)?;
        Ok(plaintext)
    }

    /// Decrypts one file into another, for the owner only, which appears once all of it is
    /// authenticated.
    pub fn file(&self, input: impl AsRef<Path>, output: impl AsRef<Path>) -> Result<Decrypted> {
        let (name, input) = write::open_input(input.as_ref(), output.as_ref())?;
        let output = self.saving().start(output.as_ref())?;
        self.unlock(&name, input)?.fill(output)
    }

    /// Decrypts all of `input`, on every core. Neither side needs buffering.
    /// After an error, `output` holds only a sound beginning.
    pub fn stream(&self, input: impl Read + Send, output: impl Write + Send) -> Result<Decrypted> {
        self.unlock("the input", input)?.stream(output)
    }

    /// A reader of the plaintext of `input`.
    pub fn reader<'a>(&self, input: impl Read + Send + 'a) -> Result<Reader<'a>> {
        self.unlock("the input", input)?.into_reader(self.saving())
    }

    /// A reader of the plaintext of a file.
    pub fn open(&self, path: impl AsRef<Path>) -> Result<Reader<'static>> {
        let (path, mut saving) = (path.as_ref(), self.saving());
        saving.spared.extend(std::path::absolute(path));
        let file = self.unlock(&path.display().to_string(), read::open(path)?)?;
        file.into_reader(saving)
    }

    /// Reads the header and finds its key, which ends all prompts. `name` is for messages.
    #[doc(hidden)]
    pub fn unlock<'a>(&self, name: &str, input: impl Read + Send + 'a) -> Result<Unlocked<'a>> {
        let file = Decryptor::new(Counted::new(input, &self.callbacks)).about(name)?;
        let key = self.find_key(&file, name)?;
        if file.header().level() == Some(Level::Classical) {
            self.callbacks.warn(format_args!(
                "the encryption of {name} is classical: a quantum computer could open any copy of it"
            ));
        }
        let verify = self.signed_by.clone();
        let verify = verify.map(|verify| verify.callbacks(self.callbacks.clone()));
        Unlocked::new(name, file, key, verify)
    }

    fn new(keys: Keys) -> Self {
        Self {
            keys,
            signed_by: None,
            replace: false,
            callbacks: Callbacks::new(),
        }
    }

    fn saving(&self) -> Saving {
        let mut spared: Vec<_> = match &self.keys {
            Keys::Identities(keys) => keys.iter().flat_map(|it| it.path.clone()).collect(),
            _ => Vec::from_iter(default_identity::path()),
        };
        let signers = self.signed_by.iter().flat_map(|verify| &verify.keys);
        spared.extend(signers.flat_map(|key| key.source.clone()));
        Saving {
            replace: self.replace,
            spared,
            callbacks: self.callbacks.clone(),
        }
    }

    fn find_key(&self, file: &Decryptor<'_>, name: &str) -> Result<PayloadKey> {
        let no_match = |why: &dyn std::fmt::Display, fix| {
            let cause = format!("no key matches {name}: {why}");
            Error::new(ErrorKind::NoMatchingKey, cause).with_hint(fix)
        };
        let passphrase = match (&self.keys, file.header().needs_passphrase()) {
            (Keys::Passphrase(passphrase), true) => passphrase.clone(),
            (Keys::Default, true) => self.callbacks.passphrase(name)?,
            (Keys::Identities(keys), true) if keys.is_empty() => self.callbacks.passphrase(name)?,
            // Otherwise a sender could make a job that expects keys wait at a prompt, or run scrypt.
            (Keys::Identities(keys), true) if !keys.iter().any(Identity::is_named_plugin) => {
                let fix = "if you expected that, give the passphrase in place of keys";
                return Err(no_match(&"it is encrypted to a passphrase", fix));
            }
            (Keys::Identities(keys), _) => return try_each(keys, file, name),
            (Keys::Passphrase(_), false) => {
                let why = "it is encrypted to keys, not to a passphrase";
                return Err(no_match(&why, "give the private key"));
            }
            (Keys::Default, false) => {
                let Some(identity) = default_identity::load(&self.callbacks)? else {
                    let path = default_identity::path()?;
                    let why = format!("there is no default identity at {}", path.display());
                    return Err(no_match(&why, "name the file of the private key"));
                };
                return try_each(&[identity], file, name);
            }
        };
        match file.unlock(&[&Passphrase::new(passphrase)]) {
            Err(Age::NoMatch) => Err(wrong_passphrase(name)),
            unlocked => unlocked.about(name),
        }
    }
}

/// One that stays shut, or whose plugin fails, does not keep the next from being tried.
fn try_each(identities: &[Identity], file: &Decryptor<'_>, name: &str) -> Result<PayloadKey> {
    let mut candidates: Vec<_> = identities.iter().collect();
    candidates.retain(|identity| identity.may_open(file.header().stanzas()));
    candidates.sort_by_key(|identity| identity.is_interactive());
    let mut shut = None;
    for identity in candidates {
        let keys = identity.keys().unwrap_or_else(|error| {
            shut.get_or_insert(error);
            &[]
        });
        for key in keys {
            match file.unlock(&[key]) {
                Err(Age::NoMatch) => {}
                Err(error @ (Age::Plugin { .. } | Age::PluginMissing { .. })) => {
                    shut.get_or_insert(error.into());
                }
                unlocked => return unlocked.about(name),
            }
        }
    }
    Err(shut.unwrap_or_else(|| {
        let tried = match identities {
            [] => "none".into(),
            _ => Vec::from_iter(identities.iter().map(Identity::to_string)).join(", "),
        };
        let cause = format!("no key matches {name} (tried {tried})");
        Error::new(ErrorKind::NoMatchingKey, cause).with_hint(format!(
            "it is encrypted to {}; give the matching private key",
            recipients(file.header())
        ))
    }))
}

/// Such as "2 recipients (X25519, ssh-rsa)".
fn recipients(header: &Header) -> String {
    let stanzas = header
        .stanzas()
        .iter()
        .filter(|stanza| stanza.is_recipient());
    let mut kinds: Vec<_> = stanzas.map(|it| format!("{:.32}", it.kind)).collect();
    let count = kinds.len();
    kinds.sort();
    kinds.dedup();
    kinds.truncate(8);
    let plural = if count == 1 { "" } else { "s" };
    format!("{count} recipient{plural} ({})", kinds.join(", "))
}
