use std::path::{Path, PathBuf};

use clap::builder::TypedValueParser;
use clap::{Args, Subcommand, ValueHint};
use twinlock::Secret;
use twinlock::hpke::{self, Aead, Kdf, PrivateKey, PublicKey};
use twinlock_crypto::kem::{self, Kem};
use twinlock_keys::secret_file;

use crate::choice::one_of;
use crate::failure::{Failure, Result};
use crate::input::{Input, parse_key_file, read_key_file};
use crate::notes::warnings;
use crate::output::{Content, Destination, KeyPairOutput, Output};

/// A message has one tag, so all of it is held in memory.
const PLAINTEXT_LIMIT: usize = 1 << 30;

#[derive(Subcommand)]
pub enum Hpke {
    /// Make a key pair in PEM; with -o FILE, the public key goes to FILE.pub
    Keygen {
        /// The key's KEM
        #[arg(long, default_value = "mlkem768-x25519", ignore_case = true, value_parser = kems())]
        kem: &'static dyn Kem,

        #[command(flatten)]
        destination: Destination,
    },
    /// Encrypt one message to a public key; the output is enc || ciphertext
    Seal {
        #[command(flatten)]
        message: Message,

        /// The key file holds only the bytes of a key for this KEM, as other libraries give them
        #[arg(long, ignore_case = true, value_parser = kems())]
        kem: Option<&'static dyn Kem>,
    },
    /// Decrypt one message; every option must be as the sender had it
    Open(Message),
}

#[derive(Args)]
pub struct Message {
    /// The recipient's key: public to seal, private to open
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    key: PathBuf,

    /// The key derivation function
    #[arg(long, default_value = "hkdf-sha256", ignore_case = true, value_parser = one_of(Kdf::ALL.iter().map(|kdf| kdf.name()), Kdf::by_name))]
    kdf: Kdf,

    /// The cipher
    #[arg(long, default_value = "aes-256-gcm", ignore_case = true, value_parser = one_of(ciphers(), Aead::by_name))]
    aead: Aead,

    /// Text that binds the keys to your application
    #[arg(long, value_name = "TEXT")]
    info: Option<String>,

    /// Text that is authenticated but not sent
    #[arg(long, value_name = "TEXT")]
    aad: Option<String>,

    /// A pre-shared key of 32 bytes or more: the file's bytes, or its text without line ends
    #[arg(long, value_name = "FILE", requires = "psk_id", value_hint = ValueHint::FilePath)]
    psk: Option<PathBuf>,

    /// The pre-shared key's identifier
    #[arg(long, value_name = "TEXT", requires = "psk")]
    psk_id: Option<String>,

    /// The sender's key, for the Auth modes of the classical KEMs: private to seal, public to open
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    sender: Option<PathBuf>,

    #[command(flatten)]
    destination: Destination,

    /// The input, up to 1 GiB [default: standard input]
    #[arg(value_name = "IN", value_hint = ValueHint::FilePath)]
    input: Option<PathBuf>,
}

impl Hpke {
    pub fn run(self) -> Result {
        match self {
            Self::Keygen { kem, destination } => {
                let output = KeyPairOutput::open(&destination, &[])?;
                let key = PrivateKey::generate_with(kem.info().name)?;
                let public = key.public_key()?;
                output.write(
                    key.to_file()?.expose(),
                    &public.to_pem()?,
                    public.algorithm(),
                    public.level(),
                    public.fingerprint()?,
                )
            }
            Self::Seal { message, kem } => message.seal(kem),
            Self::Open(message) => message.open(),
        }
    }
}

impl Message {
    fn seal(&self, kem: Option<&dyn Kem>) -> Result {
        let key = parse_key_file(&self.key, |file| match kem {
            Some(kem) => PublicKey::from_raw(kem.info().name, file),
            None => PublicKey::parse(file),
        })?;
        let sender = self.sender.as_deref().map(private_key).transpose()?;
        let options = self.options()?;
        let (plaintext, output) =
            self.connect(Content::Binary("use -o FILE, or a pipe"), PLAINTEXT_LIMIT)?;
        output.put(&options.seal_from(sender.as_ref(), plaintext.expose(), &key)?)
    }

    fn open(&self) -> Result {
        let key = private_key(&self.key)?;
        let sender = self.sender.as_deref().map(public_key).transpose()?;
        let options = self.options()?;
        let limit = PLAINTEXT_LIMIT + key.public_key()?.overhead();
        let (message, output) = self.connect(Content::Plaintext, limit)?;
        let plaintext = options.open_from(sender.as_ref(), message.expose(), &key)?;
        output.put(Secret::from(plaintext).expose())
    }

    fn options(&self) -> Result<hpke::Message> {
        let mut options = hpke::Message::new().kdf(self.kdf).aead(self.aead);
        if let Some((path, id)) = self.psk.as_ref().zip(self.psk_id.as_ref()) {
            options = options.psk(
                secret_file::pre_shared_key(read_key_file(path)?.expose()),
                id,
            );
        }
        let [info, aad] = [&self.info, &self.aad].map(|text| text.as_deref().unwrap_or_default());
        Ok(options.info(info).aad(aad).callbacks(warnings()))
    }

    /// The whole input, and where its result goes.
    fn connect(&self, content: Content, limit: usize) -> Result<(Secret, Output)> {
        let mut input = Input::open(self.input.as_deref())?;
        let key_files: Vec<_> = [&self.key]
            .into_iter()
            .chain(&self.psk)
            .chain(&self.sender)
            .map(PathBuf::as_path)
            .collect();
        let output = self.destination.open(content, Some(&input), &key_files)?;
        let too_large = Failure::new(format!(
            "{input} is over 1 GiB, too large for one HPKE message"
        ))
        .hint("use `twinlock encrypt`, which streams");
        Ok((input.read_all(limit)?.ok_or(too_large)?, output))
    }
}

fn ciphers() -> impl Iterator<Item = &'static str> {
    Aead::ALL
        .iter()
        .filter(|aead| **aead != Aead::ExportOnly)
        .map(|aead| aead.name())
}

fn kems() -> impl TypedValueParser<Value = &'static dyn Kem> {
    one_of(kem::ALL.iter().map(|kem| kem.info().name), kem::by_name)
}

fn public_key(path: &Path) -> Result<PublicKey> {
    parse_key_file(path, |file| PublicKey::parse(file))
}

fn private_key(path: &Path) -> Result<PrivateKey> {
    parse_key_file(path, |file| PrivateKey::parse(file))
}
