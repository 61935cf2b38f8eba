//! The key that a new certificate or request is for.

use std::path::{Path, PathBuf};

use clap::builder::PossibleValuesParser;
use clap::{Args, ValueHint};
use twinlock::authority::{Authority, Key};
use twinlock::keys;
use twinlock_crypto::{Secret, sign};
use twinlock_keys::secret_file;

use crate::failure::Result;
use crate::input::{parse_key_file, read_key_file};
use crate::passphrase::PassphraseSource;

/// The options that make no sense for a key that is elsewhere.
pub const OPTIONS: [&str; 4] = ["algorithm", "key", "passphrase", "new_passphrase_file"];

#[derive(Args)]
pub struct KeyOptions {
    /// The new key's algorithm [default: the issuing CA's, or else mldsa65-ed25519]
    #[arg(long, value_name = "NAME", ignore_case = true, value_parser = schemes())]
    algorithm: Option<String>,

    /// Use this private key instead of making PREFIX.key
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath,
          conflicts_with_all = ["algorithm", "passphrase", "new_passphrase_file"])]
    key: Option<PathBuf>,

    /// Protect the new key with a passphrase
    #[arg(short, long)]
    passphrase: bool,

    /// Protect the new key with the passphrase in FILE, when --passphrase-file holds the CA's
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    new_passphrase_file: Option<PathBuf>,

    #[command(flatten)]
    pub source: PassphraseSource,
}

impl KeyOptions {
    /// The files that these options read.
    pub fn paths(&self) -> Vec<&Path> {
        (self.source).files_with(self.key.iter().chain(&self.new_passphrase_file))
    }

    /// The key for `ca` to certify.
    pub fn key<'a>(&'a self, ca: Option<&'a Authority>) -> Result<Key<'a>> {
        let new = match (&self.key, &self.algorithm) {
            (Some(path), _) if path == Path::new("-") => {
                let (file, callbacks) = (read_key_file(path)?, self.source.callbacks());
                return Ok(Key::given(keys::parse("-", file.expose(), &callbacks)?));
            }
            (Some(path), _) => return Ok(Key::file(path)),
            (None, Some(name)) => Key::of(name)?,
            (None, None) => Key::default(),
        };
        Ok(new.protected_by(move |file| Ok(self.new_passphrase(file, ca)?)))
    }

    /// `--passphrase-file` protects a new key unless it was spent on opening the CA's.
    fn new_passphrase(&self, file: &str, ca: Option<&Authority>) -> Result<Option<Secret>> {
        let is_spent = ca.map_or(Ok(false), Authority::unlock)?;
        match &self.new_passphrase_file {
            Some(path) => parse_key_file(path, secret_file::passphrase).map(Some),
            None if self.passphrase || self.source.file().is_some() && !is_spent => {
                self.source.choose(file).map(Some)
            }
            None => Ok(None),
        }
    }
}

fn schemes() -> PossibleValuesParser {
    PossibleValuesParser::new(sign::ALL.iter().map(|scheme| scheme.info().name))
}
