//! Getting a passphrase from a file or from the person at the terminal.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use clap::{Args, ValueHint};
use twinlock::Callbacks;
use twinlock_crypto::Secret;
use twinlock_keys::secret_file;

use crate::failure::{Failure, Result};
use crate::input::parse_key_file;
use crate::notes::warnings;
use crate::prompt::Terminal;
use crate::report::safe;

/// `--passphrase-file`, and the prompt that stands in for it.
#[derive(Args, Clone, Default)]
pub struct PassphraseSource {
    /// Read the passphrase from FILE instead of asking for it
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    passphrase_file: Option<PathBuf>,

    /// The file may be a pipe, which can be read only once.
    #[arg(skip)]
    from_file: Arc<OnceLock<Secret>>,
}

impl PassphraseSource {
    pub fn file(&self) -> Option<&Path> {
        self.passphrase_file.as_deref()
    }

    /// Its file and these `others`, none of which an output may be.
    pub fn files_with<'a>(
        &'a self,
        others: impl IntoIterator<Item = &'a PathBuf>,
    ) -> Vec<&'a Path> {
        let others = others.into_iter().map(PathBuf::as_path);
        others.chain(self.file()).collect()
    }

    /// What the library asks for passphrases, and tells its warnings.
    pub fn callbacks(&self) -> Callbacks {
        let source = self.clone();
        warnings()
            .on_passphrase(move |subject| Ok(source.existing(subject)?))
            .on_plugin(Arc::new(Terminal))
    }

    /// The passphrase that protects `subject`.
    pub fn existing(&self, subject: impl Display) -> Result<Secret> {
        self.file().map_or_else(
            || ask(&format!("Passphrase for {subject}"), &subject),
            |path| self.read(path),
        )
    }

    /// The one in the file, for commands that never ask.
    pub fn given(&self) -> Result<Option<Secret>> {
        self.file().map(|path| self.read(path)).transpose()
    }

    /// A passphrase to protect `subject` with. At the terminal it is typed twice.
    pub fn choose(&self, subject: impl Display) -> Result<Secret> {
        if let Some(path) = self.file() {
            return self.read(path);
        }
        let first = ask(&format!("New passphrase for {subject}"), &subject)?;
        if first.is_empty() {
            return Err(Failure::new("the passphrase is empty")
                .hint("choose one; six random words make a good one"));
        }
        if first != ask("The same again", &subject)? {
            return Err(
                Failure::new("the two passphrases differ, so nothing was written")
                    .hint("try again"),
            );
        }
        Ok(first)
    }

    fn read(&self, path: &Path) -> Result<Secret> {
        if let Some(passphrase) = self.from_file.get() {
            return Ok(passphrase.clone());
        }
        let passphrase = parse_key_file(path, secret_file::passphrase)?;
        Ok(self.from_file.get_or_init(|| passphrase).clone())
    }
}

pub fn ask(prompt: &str, subject: &dyn Display) -> Result<Secret> {
    let typed = rpassword::prompt_password(format!("{}: ", safe(prompt))).map_err(|error| {
        if error.kind() == std::io::ErrorKind::Interrupted {
            return Failure::silent();
        }
        Failure::new(format!(
            "{subject} needs a passphrase, and the terminal could not be asked: {error}"
        ))
        .hint("give it with --passphrase-file FILE")
    })?;
    Ok(typed.into_bytes().into())
}
