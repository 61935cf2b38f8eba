//! `cert renew`.

use std::path::PathBuf;

use clap::{Args, ValueHint};
use twinlock::authority::{Authority, Draft};

use super::files::{self, Prefix};
use super::life::Life;
use super::summary::summarise;
use crate::failure::Result;
use crate::passphrase::PassphraseSource;

/// Issue a certificate again, with the same key, names and limits
///
/// It writes PREFIX.crt. A root renews itself, and what it has issued stays valid.
#[derive(Args)]
#[command(mut_arg("days", |arg| arg.help("How long it is valid from now [default: as long as the old one was]")))]
pub struct Renew {
    /// The certificate, which may have expired
    #[arg(value_name = "CERT", value_hint = ValueHint::FilePath)]
    certificate: PathBuf,

    /// The CA that issued it
    #[arg(long, value_name = "PREFIX", value_hint = ValueHint::FilePath)]
    ca: PathBuf,

    #[command(flatten)]
    life: Life,

    #[command(flatten)]
    source: PassphraseSource,

    #[command(flatten)]
    prefix: Prefix,
}

impl Renew {
    pub fn run(self) -> Result {
        let old = files::certificate(&self.certificate)?;
        let ca = Authority::open_with(&self.ca, self.source.callbacks())?;
        let draft = (self.life.given().into_iter()).fold(ca.renew(&old), Draft::valid_for);
        summarise(&draft.save(self.prefix.sparing(self.source.file())?)?);
        Ok(())
    }
}
