use std::path::PathBuf;

use clap::{Args, ValueHint};

use crate::failure::{About, Result};
use crate::input::Input;
use crate::passphrase::PassphraseSource;
use crate::report::print_facts;

/// Say what a file or key is and how well it resists a quantum computer
///
/// It needs no key, asks for nothing and prints no secret. --passphrase-file opens PKCS#12
/// bundles and PKCS#8 keys.
#[derive(Args)]
pub struct Inspect {
    /// The file [default: standard input]
    #[arg(value_hint = ValueHint::FilePath)]
    file: Option<PathBuf>,

    #[command(flatten)]
    source: PassphraseSource,

    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Inspect {
    pub fn run(self) -> Result {
        let input = Input::open(self.file.as_deref())?;
        let (name, size) = (input.to_string(), input.size());
        let passphrase = self.source.given()?;
        let passphrase = passphrase.as_ref().map(|it| it.expose());
        let description = twinlock::inspect::reader(input, size, passphrase).about(name)?;
        print_facts(description.facts(), self.json)
    }
}
