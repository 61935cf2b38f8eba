//! `cert export`.

use std::path::PathBuf;

use clap::{Args, ValueHint};
use twinlock::authority::{Bundle, Prefix};

use crate::failure::Result;
use crate::output::{Content, Destination};
use crate::passphrase::PassphraseSource;

/// Put a certificate, its intermediates and its key in one file under a passphrase
///
/// --passphrase-file protects that file, and also opens PREFIX.key if it needs opening.
#[derive(Args)]
pub struct Export {
    /// What the names of the certificate's and the key's files start with
    #[arg(value_name = "PREFIX", value_hint = ValueHint::FilePath)]
    prefix: PathBuf,

    /// Write PKCS#12 (.p12, .pfx), as Java and Windows import it
    #[arg(long, required = true)]
    pkcs12: bool,

    #[command(flatten)]
    destination: Destination,

    #[command(flatten)]
    source: PassphraseSource,
}

impl Export {
    pub fn run(self) -> Result {
        let pair = ["crt", "key"].map(|end| Prefix::new(&self.prefix).path(end));
        let inputs = self.source.files_with(&pair);
        let output = self.destination.open(Content::PrivateKey, None, &inputs)?;
        let bundle = Bundle::load(&self.prefix, &self.source.callbacks())?;
        let passphrase = self.source.choose(&output)?;
        output.put(&bundle.to_pkcs12(&passphrase)?)
    }
}
