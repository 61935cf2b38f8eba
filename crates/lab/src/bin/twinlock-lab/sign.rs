//! `twinlock-lab sign`. Signatures are the schemes' own, over the file as it is.

use std::path::{Path, PathBuf};

use crate::catalog::Choice;
use crate::failure::{Context, Result};
use crate::files::{self, Destination, KeyFiles};
use crate::seed;
use crate::text;

/// These schemes take the message whole.
const MESSAGE_LIMIT: u64 = 1 << 30;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make a key pair
    Keygen {
        #[command(flatten)]
        scheme: Choice,
        #[command(flatten)]
        files: KeyFiles,
    },
    /// Sign a file of up to 1 GiB
    Create {
        #[command(flatten)]
        scheme: Choice,
        /// The private key
        #[arg(short, long)]
        key: PathBuf,
        /// The file to sign
        #[arg(default_value = "-")]
        input: PathBuf,
        /// Write the signature here, not to standard output
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
        /// Replace a file that exists
        #[arg(long)]
        force: bool,
    },
    /// Check a signature
    Verify {
        #[command(flatten)]
        scheme: Choice,
        /// The signer's public key
        #[arg(short, long, value_name = "PUBLIC")]
        key: PathBuf,
        /// The signature
        #[arg(short, long, value_name = "FILE")]
        signature: PathBuf,
        /// The file that was signed
        #[arg(default_value = "-")]
        input: PathBuf,
    },
}

pub fn run(command: &Command) -> Result {
    match command {
        Command::Keygen { scheme, files } => {
            let scheme = scheme.get()?.signature()?;
            let key = seed::make(
                "sign keygen",
                |rng| scheme.generate(rng),
                |key| key.public_bytes().to_vec(),
            )?;
            files.write(&key.to_bytes(), key.public_bytes())
        }
        Command::Create {
            scheme,
            key,
            input,
            output,
            force,
        } => {
            let scheme = scheme.get()?.signature()?;
            let info = scheme.info();
            files::keep_apart(output.as_deref(), &[key, input])?;
            let bytes = files::read(
                key,
                info.private_key_len,
                &format!("{} private key", info.name),
            )?;
            let private = scheme.private_key(bytes.expose()).about(key.display())?;
            let destination = Destination::binary(output.as_deref(), *force, false)?;
            let message = message(input)?;
            destination.write(&seed::make(
                "sign create",
                |rng| private.sign(b"", &message, rng),
                Vec::clone,
            )?)
        }
        Command::Verify {
            scheme,
            key,
            signature,
            input,
        } => {
            let scheme = scheme.get()?.signature()?;
            let info = scheme.info();
            let bytes = files::read(
                key,
                info.public_key_len,
                &format!("{} public key", info.name),
            )?;
            let public = scheme.public_key(bytes.expose()).about(key.display())?;
            // Some schemes' signatures vary in length.
            let signature = files::read_up_to(
                signature,
                info.signature_len,
                &format!("{} signature", info.name),
            )?;
            public.verify(b"", &message(input)?, signature.expose())?;
            text::note("the signature matches");
            Ok(())
        }
    }
}

fn message(path: &Path) -> Result<Vec<u8>> {
    files::read_whole(path, MESSAGE_LIMIT, "sign a hash of it")
}
