//! Public keys.

use std::collections::HashSet;
use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use twinlock_age::ssh::SshRecipient;
use twinlock_age::{AnyRecipient, Error as Age, KeyProblem, Recipient as _, key_file};
use twinlock_keys::{Fingerprint, Text};

use crate::error::About;
use crate::{Callbacks, Error, ErrorKind, Level, Result, Secret, read};

/// A public key that files can be encrypted to. It displays as its text, `age1...`.
#[derive(Clone, Debug)]
pub struct Recipient {
    key: AnyRecipient,
    /// The file that it came from, which no output may replace.
    pub(super) source: Option<PathBuf>,
}

impl Recipient {
    /// The one key in `text`, which may be wrapped, quoted or commented.
    pub fn parse(text: &str) -> Result<Self> {
        let keys = Self::read_typed(text, &Callbacks::new())?;
        let [key] = <[Self; 1]>::try_from(keys).map_err(|keys| {
            let cause = format!("there are {} keys where one is expected", keys.len());
            Error::new(ErrorKind::Invalid, cause).with_hint("give them one at a time")
        })?;
        Ok(key)
    }

    /// Every key in a file; at least one.
    pub fn load(path: impl AsRef<Path>) -> Result<Vec<Self>> {
        let keys = read::KEY_FILE.parse(&path, |file| Self::read(file, &Callbacks::new()))?;
        let source = std::path::absolute(path).ok();
        let found = |key: Self| Self::found_in(key.key, &source);
        Ok(keys.into_iter().map(found).collect())
    }

    /// Every key in a file's content. A plugin's key talks to the user through `callbacks`.
    pub fn read(file: &[u8], callbacks: &Callbacks) -> Result<Vec<Self>> {
        let keys = key_file::read_recipients(file, &callbacks.plugin_prompt())?;
        Ok(keys.into_iter().map(Self::new).collect())
    }

    /// The same as age reads it, which also takes `ssh-ed25519` and `ssh-rsa` lines. Those are
    /// classical. SSH keys of other kinds are left out, each with a warning.
    pub fn read_with_ssh(file: &[u8], callbacks: &Callbacks) -> Result<Vec<Self>> {
        let Ok(text) = Text::decode(file) else {
            return Self::read(file, callbacks);
        };
        let (mut keys, mut rest) = (Vec::new(), String::new());
        for (line, number) in text.as_str().lines().zip(1..) {
            let starts = |start: &&str| line.trim_start().starts_with(start);
            if !["ssh-", "ecdsa-", "sk-"].iter().any(starts) {
                rest.push_str(line);
            } else if let Some(key) = ssh_key(line, number, callbacks)? {
                keys.push(Self::new(AnyRecipient::Ssh(key)));
            }
            rest.push('\n');
        }
        let rest = Secret::from(rest.into_bytes());
        match key_file::read_recipients(rest.expose(), &callbacks.plugin_prompt()) {
            Err(Age::Key {
                problem: KeyProblem::Missing,
                ..
            }) if !keys.is_empty() => {}
            others => keys.extend(others?.into_iter().map(Self::new)),
        }
        Ok(keys)
    }

    /// [`Recipient::read`] for text that was typed, whose errors have no line to name.
    #[doc(hidden)]
    pub fn read_typed(text: &str, callbacks: &Callbacks) -> Result<Vec<Self>> {
        match key_file::read_recipients(text.as_bytes(), &callbacks.plugin_prompt()) {
            Err(Age::Key { problem, .. }) => Err(problem.into()),
            keys => Ok(keys?.into_iter().map(Self::new).collect()),
        }
    }

    /// What people compare in place of the key, which can have 2,000 characters.
    pub fn fingerprint(&self) -> Fingerprint {
        self.key.fingerprint()
    }

    /// How well it resists a quantum computer. A plugin's counts as classical until it is used.
    pub fn level(&self) -> Level {
        self.key.level()
    }

    /// The name of its algorithm; `None` for a plugin's or an SSH key.
    pub fn algorithm(&self) -> Option<&'static str> {
        match &self.key {
            AnyRecipient::Native(key) => Some(key.algorithm()),
            _ => None,
        }
    }

    pub(super) fn found_in(key: AnyRecipient, source: &Option<PathBuf>) -> Self {
        let source = source.clone();
        Self { key, source }
    }

    fn new(key: AnyRecipient) -> Self {
        Self { key, source: None }
    }

    /// The key as the crates beneath take it.
    #[doc(hidden)]
    pub fn into_any(self) -> AnyRecipient {
        self.key
    }

    /// The keys without repeats, as the crates beneath take them.
    #[doc(hidden)]
    pub fn distinct(keys: &[Self]) -> Vec<AnyRecipient> {
        let mut seen = HashSet::new();
        let new = keys
            .iter()
            .filter(|key| seen.insert(*key.fingerprint().as_bytes()));
        new.map(|key| key.key.clone()).collect()
    }

    /// Why a file cannot be encrypted to `keys`.
    #[doc(hidden)]
    pub fn refusal(error: Age, keys: &[AnyRecipient]) -> Error {
        let (index, consequence, fix) = match error {
            Age::ClassicalRecipient { index } => (
                index,
                "so a quantum computer could open the file",
                "ask for a post-quantum key, or allow classical recipients",
            ),
            Age::MixedRecipients { index } => (
                index,
                "and mixing it with post-quantum recipients would undo their protection",
                "ask for a post-quantum key, or encrypt a separate, classical copy to it",
            ),
            other => return other.into(),
        };
        let cause = format!("the recipient {} is classical, {consequence}", keys[index]);
        Error::new(ErrorKind::TooWeak, cause).with_hint(fix)
    }
}

fn ssh_key(line: &str, number: usize, callbacks: &Callbacks) -> Result<Option<SshRecipient>> {
    match SshRecipient::parse(line) {
        Err(Age::Key {
            problem: KeyProblem::SshType,
            ..
        }) => {
            callbacks.warn(format_args!(
                "the SSH key on line {number} is left out: only ssh-ed25519, and ssh-rsa of 2048 to 8192 bits, can have files"
            ));
            Ok(None)
        }
        key => key.map(Some).about(format_args!("line {number}")),
    }
}

impl FromStr for Recipient {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::parse(text)
    }
}

impl fmt::Display for Recipient {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.key.fmt(f)
    }
}

impl PartialEq for Recipient {
    fn eq(&self, other: &Self) -> bool {
        self.fingerprint() == other.fingerprint()
    }
}

impl Eq for Recipient {}
