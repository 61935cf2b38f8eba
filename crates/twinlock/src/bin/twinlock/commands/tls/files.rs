//! Certificates, keys and revocation lists, at the start and on each reload.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use twinlock::tls::{Files, Loaded};
use twinlock::{Callbacks, Secret};

use crate::failure::{Failure, Result};
use crate::input::read_whole;
use crate::passphrase::PassphraseSource;

/// Reads the files of one end, again and again.
#[derive(Clone)]
pub struct Loader {
    source: PassphraseSource,
    /// What was typed at the start, by key file. A reload must not wait for someone to type.
    typed: Arc<Mutex<HashMap<String, Secret>>>,
    /// The last reading, which the next must be fit to replace.
    last: Option<Loaded>,
}

impl Loader {
    pub fn new(source: PassphraseSource) -> Self {
        Self {
            source,
            typed: Arc::default(),
            last: None,
        }
    }

    pub fn load(&mut self, files: Files) -> Result<Loaded> {
        let files = files.callbacks(self.callbacks()).reading_with(read_whole);
        let loaded = match &self.last {
            Some(last) => files.reload(last)?,
            None => files.load()?,
        };
        Ok(self.last.insert(loaded).clone())
    }

    fn callbacks(&self) -> Callbacks {
        let (source, typed) = (self.source.clone(), self.typed.clone());
        let may_ask = self.last.is_none() || source.file().is_some();
        self.source.callbacks().on_passphrase(move |key| {
            let mut typed = typed.lock().unwrap_or_else(PoisonError::into_inner);
            if let Some(passphrase) = typed.get(key) {
                return Ok(passphrase.clone());
            }
            if !may_ask {
                let failure = Failure::new(format!("{key} now has a passphrase"));
                return Err(failure.hint("restart, and give it").into());
            }
            let passphrase = source.existing(key)?;
            Ok(typed.entry(key.into()).or_insert(passphrase).clone())
        })
    }
}

/// The files that the options name.
pub fn named(
    (certificates, keys): (&[PathBuf], &[PathBuf]),
    cas: &[PathBuf],
    lists: &[PathBuf],
) -> Result<Files> {
    let is_bundle = |path: &PathBuf| {
        let end = path.extension().unwrap_or_default();
        end.eq_ignore_ascii_case("p12") || end.eq_ignore_ascii_case("pfx")
    };
    let holds_keys = keys.is_empty() && certificates.iter().all(is_bundle);
    let keys = if holds_keys { certificates } else { keys };
    if certificates.len() != keys.len() {
        return Err(Failure::usage("each --cert needs one --key")
            .hint("give them in pairs, in the same order"));
    }
    let pairs = certificates.iter().zip(keys);
    let files = pairs.fold(Files::new(), |files, pair| files.identity(pair.0, pair.1));
    let files = cas.iter().fold(files, Files::ca);
    Ok(lists.iter().fold(files, Files::crl))
}
