//! Private keys.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use twinlock_age::key_file::{self, Protected};
use twinlock_age::plugin::PluginIdentity;
use twinlock_age::{
    AnyIdentity, AnyRecipient, Error as Age, KeyProblem, Passphrase, PrivateKey, Stanza, ssh,
};

use super::error::wrong_passphrase;
use super::recipient::Recipient;
use crate::error::About;
use crate::{Callbacks, Error, ErrorKind, Level, Result, Secret, read, write};

/// What decrypts: a file's worth of private keys, which may be age's, a plugin's or SSH's.
///
/// One that is under a passphrase stays shut until its keys are needed.
#[derive(Clone)]
pub struct Identity {
    name: String,
    pub(super) path: Option<PathBuf>,
    /// `None` for a plugin that is known by its name alone.
    file: Option<Secret>,
    lock: Option<Arc<Lock>>,
    keys: Arc<OnceLock<Vec<AnyIdentity>>>,
    callbacks: Callbacks,
}

enum Lock {
    Age(Protected),
    Ssh(ssh::KeyFile),
}

impl Identity {
    /// A new hybrid key, MLKEM768-X25519.
    pub fn generate() -> Result<Self> {
        Self::of(&PrivateKey::generate()?)
    }

    /// A new X25519 key, for programs that know no other. A quantum computer breaks it.
    pub fn generate_classical() -> Result<Self> {
        Self::of(&PrivateKey::generate_classical()?)
    }

    /// The keys in a file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::load_with(path, &Callbacks::new())
    }

    /// The same, with `callbacks` for its passphrase and for its plugins' questions.
    pub fn load_with(path: impl AsRef<Path>, callbacks: &Callbacks) -> Result<Self> {
        let path = path.as_ref();
        let file = read::KEY_FILE.read(path)?;
        Ok(Self {
            path: std::path::absolute(path).ok(),
            ..Self::parse_with(path.display(), file.expose(), callbacks)?
        })
    }

    /// The keys in a file's content.
    pub fn parse(file: impl AsRef<[u8]>) -> Result<Self> {
        Self::parse_with("the identity", file.as_ref(), &Callbacks::new())
    }

    /// The same, with `callbacks`, and a `name` for messages.
    pub fn parse_with(name: impl Display, file: &[u8], callbacks: &Callbacks) -> Result<Self> {
        let content = || -> Result<_> {
            Ok(if let Some(protected) = Protected::detect(file)? {
                (Some(Lock::Age(protected)), OnceLock::new())
            } else if let Some(key) = ssh::KeyFile::detect(file)? {
                (Some(Lock::Ssh(key)), OnceLock::new())
            } else {
                (None, read_keys(file, callbacks)?.into())
            })
        };
        let (lock, keys) = content().about(&name)?;
        Ok(Self {
            name: name.to_string(),
            path: None,
            file: Some(Secret::from_slice(file)),
            lock: lock.map(Arc::new),
            keys: keys.into(),
            callbacks: callbacks.clone(),
        })
    }

    /// The program `age-plugin-NAME`, for plugins that need no key file.
    pub fn plugin(name: &str, callbacks: &Callbacks) -> Result<Self> {
        let key = PluginIdentity::by_name(name, &callbacks.plugin_prompt()).about(name)?;
        Ok(Self {
            name: format!("age-plugin-{}", key.plugin()),
            path: None,
            file: None,
            lock: None,
            keys: Arc::new(vec![AnyIdentity::Plugin(key)].into()),
            callbacks: callbacks.clone(),
        })
    }

    /// Its public key: the first of [`Identity::recipients`].
    pub fn recipient(&self) -> Result<Recipient> {
        let first = self.recipients()?.into_iter().next();
        first.ok_or(KeyProblem::Missing).about(&self.name)
    }

    /// The public keys that new files should go to. Classical keys that are kept beside
    /// a post-quantum one, to open old files, are left out.
    pub fn recipients(&self) -> Result<Vec<Recipient>> {
        let keys = self.keys()?.iter().map(|key| self.public(key));
        let mut keys = keys.collect::<Result<Vec<_>>>()?;
        if keys.iter().any(|key| key.level() != Level::Classical) {
            keys.retain(|key| key.level() != Level::Classical);
        }
        Ok(keys)
    }

    /// The same, but an SSH key gives its classical public key instead of an error.
    pub fn recipients_with_ssh(&self) -> Result<Vec<Recipient>> {
        let known = match self.lock.as_deref() {
            Some(Lock::Ssh(file)) => file.recipient(),
            _ => None,
        };
        let key = match known {
            Some(key) => key,
            None => match self.keys()? {
                [AnyIdentity::Ssh(key)] => key.to_recipient().about(&self.name)?,
                _ => return self.recipients(),
            },
        };
        Ok(vec![Recipient::found_in(
            AnyRecipient::Ssh(key),
            &self.path,
        )])
    }

    /// The public key of each of its keys, which must all be age's own.
    pub fn public_keys(&self) -> Result<Vec<Recipient>> {
        if matches!(self.lock.as_deref(), Some(Lock::Ssh(_))) {
            return Err(KeyProblem::Ssh).about(&self.name);
        }
        let public = |key: &AnyIdentity| match key {
            AnyIdentity::Plugin(_) => Err(KeyProblem::Plugin).about(&self.name),
            _ => self.public(key),
        };
        self.keys()?.iter().map(public).collect()
    }

    /// The same keys, with their file under `passphrase`. `age -i` reads it too.
    pub fn protect(self, passphrase: Secret) -> Result<Self> {
        if self.is_protected() {
            let cause = format!("{} already has a passphrase", self.name);
            return Err(Error::new(ErrorKind::Usage, cause));
        }
        let file = key_file::protect(self.to_file()?, &Passphrase::new(passphrase))?;
        self.keys()?;
        Ok(Self {
            lock: Protected::detect(&file)?.map(Lock::Age).map(Arc::new),
            file: Some(file.into()),
            ..self
        })
    }

    /// The content of its file, which is secret.
    pub fn to_file(&self) -> Result<&Secret> {
        let cause = || format!("{} has no key file", self.name);
        (self.file.as_ref()).ok_or_else(|| Error::new(ErrorKind::Usage, cause()))
    }

    /// Writes it to `path`, for the owner only, and its public key to `path.pub`. Both appear
    /// or neither, and nothing is replaced.
    pub fn save(&self, path: impl AsRef<Path>) -> Result {
        self.save_with(path, &self.callbacks)
    }

    /// The same, with `callbacks` for the warning that it cannot be kept private there.
    pub fn save_with(&self, path: impl AsRef<Path>, callbacks: &Callbacks) -> Result {
        let line = |key: &Recipient| format!("{key}\n");
        let public: String = self.public_keys()?.iter().map(line).collect();
        write::key_pair(path.as_ref(), self.to_file()?, &public, callbacks)
    }

    /// Whether its file is under a passphrase.
    pub fn is_protected(&self) -> bool {
        match self.lock.as_deref() {
            Some(Lock::Ssh(key)) => key.is_protected(),
            lock => lock.is_some(),
        }
    }

    /// Its keys, those of plugins last, asking for the passphrase if it has one.
    #[doc(hidden)]
    pub fn keys(&self) -> Result<&[AnyIdentity]> {
        let (None, Some(lock)) = (self.keys.get(), self.lock.as_deref()) else {
            return Ok(self.keys.get_or_init(Vec::new));
        };
        let passphrase = match self.is_protected() {
            true => self.callbacks.passphrase(&self.name)?,
            false => Secret::zeroed(0),
        };
        let open_ssh =
            |key: &ssh::KeyFile, passphrase| Ok(vec![AnyIdentity::Ssh(key.open(passphrase)?)]);
        let keys = match lock {
            Lock::Ssh(key) => open_ssh(key, passphrase.expose()),
            Lock::Age(file) => {
                file.open(&Passphrase::new(passphrase))
                    .and_then(|file| match ssh::KeyFile::detect(file.expose())? {
                        Some(key) => open_ssh(&key, b""),
                        None => read_keys(file.expose(), &self.callbacks),
                    })
            }
        };
        match keys {
            Ok(keys) => Ok(self.keys.get_or_init(|| keys)),
            Err(Age::NoMatch) => Err(wrong_passphrase(&self.name)),
            Err(error) => Err(error).about(&self.name),
        }
    }

    /// Whether using it may take a passphrase, a PIN or a touch.
    pub(super) fn is_interactive(&self) -> bool {
        match self.keys.get() {
            Some(keys) => keys.iter().any(is_plugin),
            None => self.is_protected(),
        }
    }

    pub(super) fn is_named_plugin(&self) -> bool {
        self.file.is_none()
    }

    /// False if it is known, without asking for anything, to be for other files.
    pub(super) fn may_open(&self, stanzas: &[Stanza]) -> bool {
        match self.lock.as_deref() {
            Some(Lock::Ssh(key)) => key.may_open(stanzas),
            _ => true,
        }
    }

    fn public(&self, key: &AnyIdentity) -> Result<Recipient> {
        let public = key.to_recipient().about(&self.name)?;
        Ok(Recipient::found_in(public, &self.path))
    }

    fn of(key: &PrivateKey) -> Result<Self> {
        Self::parse(key_file::write_private(key)?.expose())
    }
}

fn read_keys(file: &[u8], callbacks: &Callbacks) -> Result<Vec<AnyIdentity>, Age> {
    let mut keys = key_file::read_identities(file, &callbacks.plugin_prompt())?;
    keys.sort_by_key(is_plugin);
    Ok(keys)
}

fn is_plugin(key: &AnyIdentity) -> bool {
    matches!(key, AnyIdentity::Plugin(_))
}

/// Its name, never its keys.
impl Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

impl fmt::Debug for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Identity").field(&self.name).finish()
    }
}
