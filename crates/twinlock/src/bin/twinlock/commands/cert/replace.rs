//! `cert replace`.

use std::path::PathBuf;

use clap::{Args, ValueHint};
use twinlock::authority::Authority;

use super::summary::name_retired;
use crate::failure::Result;
use crate::passphrase::PassphraseSource;

/// Put a new intermediate CA in an old one's place, keeping the record
///
/// What the old one issued stays valid, and renews under the new one. Where the root's key is at
/// hand, `cert ca NAME --ca ROOT -o PREFIX --force` does the same in one step.
#[derive(Args)]
pub struct Replace {
    /// The prefix of the new intermediate's certificate and key
    #[arg(value_name = "NEW", value_hint = ValueHint::FilePath)]
    new: PathBuf,

    /// The intermediate to replace
    #[arg(long, value_name = "PREFIX", value_hint = ValueHint::FilePath)]
    ca: PathBuf,

    #[command(flatten)]
    source: PassphraseSource,
}

impl Replace {
    pub fn run(self) -> Result {
        twinlock_fs::clean_up_on_signals()?;
        let old = Authority::open_with(&self.ca, self.source.callbacks())?;
        let new = Authority::open_with(&self.new, self.source.callbacks())?;
        name_retired(&old.replace_with(&new)?);
        let (prefix, copied) = (self.ca.display(), self.new.display());
        note!("{prefix} is {}", new.certificate());
        note!("Delete the files of {copied}, which have been copied.");
        Ok(())
    }
}
