use std::path::PathBuf;

use clap::{Args, ValueHint};
use twinlock::Policy;
use twinlock::files::{self, default_identity};

use super::verify;
use crate::choice::policies;
use crate::failure::Result;
use crate::identity;
use crate::input::Input;
use crate::output::{Content, Destination};
use crate::passphrase::PassphraseSource;

/// Decrypt an age file
///
/// With -o, the plaintext appears only once all of it is authenticated. On standard output a
/// damaged file yields the sound part and then fails, so check the exit status.
#[derive(Args)]
pub struct Decrypt {
    /// Try the private keys (age, SSH or plugin) in FILE; may be repeated [default: your default identity]
    #[arg(short, long = "identity", value_name = "FILE", value_hint = ValueHint::FilePath)]
    identities: Vec<PathBuf>,

    /// Try the program age-plugin-PLUGIN, for plugins that need no key file
    #[arg(short = 'j', long = "plugin", value_name = "PLUGIN")]
    plugins: Vec<String>,

    /// Release nothing unless one of the public keys in FILE signed it; may be repeated
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    signed_by: Vec<PathBuf>,

    /// The text that the signer gave as --context
    #[arg(long, value_name = "TEXT", requires = "signed_by")]
    context: Option<String>,

    /// Exit 3, and release nothing, if the signer's key is below this level
    #[arg(long, ignore_case = true, value_parser = policies(), requires = "signed_by")]
    policy: Option<Policy>,

    #[command(flatten)]
    source: PassphraseSource,

    #[command(flatten)]
    destination: Destination,

    /// The file to decrypt, binary or armored [default: standard input]
    #[arg(value_name = "IN", value_hint = ValueHint::FilePath)]
    input: Option<PathBuf>,
}

impl Decrypt {
    pub fn run(self) -> Result {
        let callbacks = self.source.callbacks();
        let given = identity::read_all(&self.identities, &self.plugins, &callbacks)?;
        let signers = verify::read_keys(&self.signed_by)?;
        let input = Input::open(self.input.as_deref())?;
        let default = default_identity::path().ok().filter(|_| given.is_empty());
        let keys_read = self.identities.iter().chain(&default);
        let key_files = self.source.files_with(keys_read.chain(&self.signed_by));
        let output = self
            .destination
            .open(Content::Plaintext, Some(&input), &key_files)?;

        let mut decrypt = match given.is_empty() {
            true => files::Decrypt::with_default_identity(),
            false => files::Decrypt::with(given),
        };
        if !self.signed_by.is_empty() {
            decrypt = decrypt.signed_by(verify::rules(signers, self.context, self.policy));
        }
        let (name, progress) = (input.to_string(), input.progress());
        let file = decrypt.callbacks(callbacks).unlock(&name, input)?;
        progress.start(!output.is_terminal());
        let decrypted = output.decrypt(file)?;
        if let Some(key) = decrypted.signer {
            let (signer, algorithm, level) = (key.fingerprint(), key.algorithm(), key.level());
            note!("signed by {key}: {signer} ({algorithm}, {level})");
        }
        Ok(())
    }
}
