//! `twinlock-lab hpke`: single messages under the suites of 2021.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use twinlock_hpke::{Aead, Kdf, Psk, Suite};

use crate::catalog::Choice;
use crate::failure::{Context, Failure, Result};
use crate::files::{self, Destination};
use crate::{kem, seed};

const MESSAGE_LIMIT: u64 = 1 << 30;
const PSK_LIMIT: usize = 4096;
const CIPHERS: [Aead; 3] = [Aead::Aes128Gcm, Aead::Aes256Gcm, Aead::ChaCha20Poly1305];

#[derive(clap::Subcommand)]
pub enum Command {
    /// Encrypt up to 1 GiB to a public key; the output is enc || ciphertext
    Seal(Args),
    /// Decrypt such a message with the private key
    Open(Args),
}

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    scheme: Choice,
    /// The recipient's key, from `kem keygen`: public to seal, private to open
    #[arg(short, long, value_name = "FILE")]
    key: PathBuf,
    /// The input
    #[arg(default_value = "-")]
    input: PathBuf,
    /// The cipher
    #[arg(long, ignore_case = true, default_value = Aead::Aes256Gcm.name(),
        value_parser = PossibleValuesParser::new(CIPHERS.map(Aead::name)).try_map(|name| Aead::by_name(&name).ok_or("no such cipher")))]
    aead: Aead,
    /// Text that binds the keys to an application
    #[arg(long, value_name = "TEXT")]
    info: Option<String>,
    /// Text that is authenticated but not sent
    #[arg(long, value_name = "TEXT")]
    aad: Option<String>,
    /// A pre-shared key: the file's 32 to 4096 bytes, as they are
    #[arg(long, value_name = "FILE", requires = "psk_id")]
    psk: Option<PathBuf>,
    /// The pre-shared key's identifier
    #[arg(long, value_name = "TEXT", requires = "psk")]
    psk_id: Option<String>,
    /// Write here, not to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Replace a file that exists
    #[arg(long)]
    force: bool,
}

pub fn run(command: &Command) -> Result {
    let (Command::Seal(args) | Command::Open(args)) = command;
    let scheme = args.scheme.get()?;
    if scheme.any_kem()?.info().hpke_id.is_none() {
        return Err(Failure::usage(format!(
            "{} has no HPKE code point; choose x25519, or a name from `twinlock-lab list hpke`",
            scheme.name()
        )));
    }
    let suite = Suite::new(scheme.long_lived_kem()?, Kdf::HkdfSha256, args.aead)?;
    let inputs = [Some(&args.key), Some(&args.input), args.psk.as_ref()];
    let inputs: Vec<_> = inputs.into_iter().flatten().map(PathBuf::as_path).collect();
    if inputs.iter().filter(|path| path.as_os_str() == "-").count() > 1 {
        return Err(Failure::usage(
            "standard input can be read only once; name a file for the input",
        ));
    }
    let output = args.output.as_deref();
    files::keep_apart(output, &inputs)?;

    let [info, aad, psk_id] =
        [&args.info, &args.aad, &args.psk_id].map(|text| text.as_deref().unwrap_or("").as_bytes());
    let psk = args
        .psk
        .as_ref()
        .map(|path| files::read_up_to(path, PSK_LIMIT, "pre-shared key"));
    let psk = psk.transpose()?;
    let psk = psk
        .as_ref()
        .map(|key| Psk::new(key.expose(), psk_id))
        .transpose()?;

    if let Command::Seal(_) = command {
        let key = kem::public_key(suite.kem(), &args.key)?;
        let destination = Destination::binary(output, args.force, false)?;
        let mut sender = suite.sender(&*key).info(info);
        if let Some(psk) = psk {
            sender = sender.psk(psk);
        }
        let message = files::read_whole(&args.input, MESSAGE_LIMIT, "seal it in parts")?;
        destination.write(&sender.seal(aad, &message, &mut *seed::rng("hpke"))?)
    } else {
        let key = kem::private_key(suite.kem(), &args.key)?;
        let destination = Destination::binary(output, args.force, true)?;
        let mut recipient = suite.recipient(&*key).info(info);
        if let Some(psk) = psk {
            recipient = recipient.psk(psk);
        }
        // Room for enc and the tag.
        let limit = MESSAGE_LIMIT + (1 << 20);
        let message = files::read_whole(&args.input, limit, "`hpke seal` did not write it")?;
        destination.write(&recipient.open(aad, &message).about(args.input.display())?)
    }
}
