mod producer;
pub(super) mod recipients;

use std::ffi::OsString;
use std::fmt::Display;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args, ValueHint};
use twinlock::files::{self, Identity, Prepared, Recipient, default_identity};

use crate::failure::{Failure, Result};
use crate::identity;
use crate::input::Input;
use crate::output::{Content, Destination};
use crate::passphrase::PassphraseSource;
use crate::report::note;
use producer::Producer;
use recipients::Recipients;

/// Encrypt a file to public keys or to a passphrase
///
/// The result is an age file: `twinlock decrypt` opens it, and so does age 1.3 or later.
#[derive(Args)]
#[command(group(ArgGroup::new("to").required(true).multiple(true).args(["recipients", "recipient_files", "identities", "plugins", "default_identity", "passphrase", "passphrase_file"])))]
pub struct Encrypt {
    #[command(flatten)]
    to: Recipients,

    /// Encrypt to the private keys in FILE, a plugin's included; may be repeated
    #[arg(short, long = "identity", value_name = "FILE", value_hint = ValueHint::FilePath)]
    identities: Vec<PathBuf>,

    /// Encrypt with the program age-plugin-PLUGIN, for plugins that need no key
    #[arg(short = 'j', long = "plugin", value_name = "PLUGIN")]
    plugins: Vec<String>,

    /// Encrypt to your default identity, creating it on first use with a named input file
    #[arg(long = "self")]
    default_identity: bool,

    /// Encrypt to a passphrase instead of keys
    #[arg(short, long, conflicts_with_all = ["recipients", "recipient_files", "identities", "plugins", "default_identity"])]
    passphrase: bool,

    #[command(flatten)]
    source: PassphraseSource,

    /// Also sign with this private key, so that `decrypt --signed-by` can tell who wrote the file
    #[arg(long, value_name = "KEY", value_hint = ValueHint::FilePath)]
    sign: Option<PathBuf>,

    /// What the signature is for; it verifies only with the same text
    #[arg(long, value_name = "TEXT", requires = "sign")]
    context: Option<String>,

    /// Write text (PEM) instead of binary
    #[arg(short, long)]
    armor: bool,

    /// Accept recipients that a quantum computer could break
    #[arg(long)]
    allow_classical: bool,

    #[command(flatten)]
    destination: Destination,

    /// Run the command after `--` and encrypt what it prints; if it fails, no file is left
    #[arg(long, requires = "input")]
    exec: bool,

    /// The file to encrypt [default: standard input], or with --exec the command
    #[arg(value_name = "IN", value_hint = ValueHint::FilePath)]
    input: Vec<OsString>,
}

impl Encrypt {
    pub fn run(self) -> Result {
        let callbacks = self.source.callbacks();
        let mut keys = self.to.read(&callbacks)?;
        let has_identities = self.default_identity || !self.identities.is_empty();
        let has_keys = !keys.is_empty() || !self.plugins.is_empty();
        if self.sign.is_some() && !has_keys && !has_identities {
            return Err(Failure::usage(twinlock_age::Error::SignedPassphrase));
        }
        let may_be_protected = has_identities || self.sign.is_some();
        if has_keys && !may_be_protected && self.source.file().is_some() {
            return Err(Failure::usage(twinlock_age::Error::PassphraseNotAlone));
        }
        let input = match &self.input[..] {
            _ if self.exec => None,
            [] | [_] => Some(Input::open(self.input.first().map(Path::new))?),
            _ => {
                return Err(Failure::usage("only one file can be encrypted at a time")
                    .hint("pack them into one: --exec -- tar -c FILE..."));
            }
        };
        let own = self
            .default_identity
            .then(default_identity::path)
            .transpose()?;
        let keys_read = self.to.files().iter().chain(&self.identities);
        let key_files = (self.source).files_with(keys_read.chain(&own).chain(&self.sign));
        let content = if self.armor {
            Content::Text
        } else {
            Content::Binary("add -a for text, or -o FILE")
        };
        let output = self.destination.open(content, input.as_ref(), &key_files)?;

        for identity in identity::read_all(&self.identities, &self.plugins, &callbacks)? {
            keys.extend(identity.recipients()?);
        }
        if let Some(path) = &own {
            keys.extend(self.own_keys(path, input.as_ref())?);
            // It may not have existed when the output was opened.
            self.destination.refuse_overlap(None, &[path])?;
        }
        let Some(input) = input else {
            let name = format!("the output of {}", self.input[0].display());
            let prepared = self.prepare(keys, &name)?;
            let mut producer = Producer::start(&self.input, !output.is_terminal())?;
            let written = output.encrypt(prepared, &name, &mut producer);
            return producer.conclude(written);
        };
        let name = input.to_string();
        let prepared = self.prepare(keys, &name)?;
        if input.file().is_terminal() {
            note("Type the text to encrypt, and end it with Ctrl-D.");
        } else if !output.is_terminal() {
            input.progress().start(true);
        }
        output.encrypt(prepared, &name, input)
    }

    /// They come from the private keys, not from the .pub file, which may be stale.
    fn own_keys(&self, path: &Path, input: Option<&Input>) -> Result<Vec<Recipient>> {
        let Some(identity) = default_identity::load(&self.source.callbacks())? else {
            self.create_default(path, input)?;
            return self.own_keys(path, input);
        };
        let keys = identity.recipients()?;
        for key in &keys {
            note!(
                "encrypting to your default identity {} ({})",
                path.display(),
                key.fingerprint()
            );
        }
        Ok(keys)
    }

    /// A passphrase file, if one was given, protects it.
    fn create_default(&self, path: &Path, input: Option<&Input>) -> Result {
        let path = path.display();
        // What comes down a pipe may exist nowhere else, and nobody may be watching.
        if !input.is_some_and(Input::is_named_file) {
            return Err(Failure::new(format!(
                "there is no default identity at {path}, and one is not created for piped input"
            ))
            .hint("run `twinlock keygen --self` once, and back the key up"));
        }
        let mut identity = Identity::generate()?;
        if self.source.file().is_some() {
            identity = identity.protect(self.source.choose(&path)?)?;
        }
        if default_identity::create(&identity, &self.source.callbacks())? {
            let key = identity.recipient()?;
            let (algorithm, level) = (key.algorithm().unwrap_or_default(), key.level());
            note!("created your default identity: {path} ({algorithm}, {level})");
            identity::urge_backup();
        }
        Ok(())
    }

    fn prepare(&self, keys: Vec<Recipient>, subject: impl Display) -> Result<Prepared> {
        let mut encrypt = match keys.is_empty() {
            true => files::Encrypt::with_passphrase(self.source.choose(subject)?),
            false => files::Encrypt::to(keys),
        };
        if let Some(path) = &self.sign {
            encrypt = encrypt.sign(super::sign::with_key(path, &self.context, &self.source)?);
        }
        let encrypt = encrypt
            .armor(self.armor)
            .allow_classical(self.allow_classical);
        Ok(encrypt.callbacks(self.source.callbacks()).prepare()?)
    }
}
