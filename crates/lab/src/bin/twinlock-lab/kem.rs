//! `twinlock-lab kem`.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use twinlock_crypto::kem::{DecapsulationKey, EncapsulationKey, Kem, SingleUseKem, SingleUseKey};
use twinlock_crypto::{Replay, Rng, Secret};

use crate::catalog::{Choice, Scheme};
use crate::failure::{Context, Failure, Result};
use crate::files::{self, Destination, KeyFiles};
use crate::{seed, text};

/// The random bytes that ML-KEM+ reads to make a key.
const SEED_LEN: usize = 64;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make a key pair
    Keygen {
        #[command(flatten)]
        scheme: Choice,
        #[command(flatten)]
        files: KeyFiles,
    },
    /// Make a secret, and a ciphertext that carries it
    Encapsulate {
        #[command(flatten)]
        scheme: Choice,
        /// The recipient's public key
        #[arg(short, long, value_name = "PUBLIC")]
        key: PathBuf,
        /// Write the secret here
        #[arg(long, value_name = "FILE")]
        secret: PathBuf,
        /// Write the ciphertext here, not to standard output
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
        /// Replace files that exist
        #[arg(long)]
        force: bool,
    },
    /// Recover the secret in a ciphertext. This destroys a single-use key's file
    Decapsulate {
        #[command(flatten)]
        scheme: Choice,
        /// The private key
        #[arg(short, long)]
        key: PathBuf,
        /// The ciphertext
        #[arg(default_value = "-")]
        input: PathBuf,
        /// Write the secret here, not to standard output
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
        /// Replace a file that exists
        #[arg(long)]
        force: bool,
    },
}

pub fn run(command: &Command) -> Result {
    match command {
        Command::Keygen { scheme, files } => keygen(scheme.get()?, files),
        Command::Encapsulate {
            scheme,
            key,
            secret,
            output,
            force,
        } => {
            let kem = scheme.get()?.any_kem()?;
            let output = output.as_deref().unwrap_or("-".as_ref());
            if secret == output {
                return Err(Failure::usage(
                    "the secret and the ciphertext need a file each; change --secret or -o",
                ));
            }
            files::keep_apart(Some(secret), &[key, output])?;
            files::keep_apart(Some(output), &[key])?;
            let public = read_public(kem, key)?;
            let secret_file = Destination::binary(Some(secret), *force, true)?;
            let ciphertext_file = Destination::binary(Some(output), *force, false)?;
            let encapsulate = |rng: &mut dyn Rng| kem.encapsulate_once(public.expose(), rng);
            let sent = seed::make("kem encapsulate", encapsulate, |sent| {
                sent.ciphertext.clone()
            })
            .about(key.display())?;
            secret_file.write(sent.secret.expose())?;
            ciphertext_file.write(&sent.ciphertext)
        }
        Command::Decapsulate {
            scheme,
            key,
            input,
            output,
            force,
        } => {
            let scheme = scheme.get()?;
            let info = scheme.any_kem()?.info();
            files::keep_apart(output.as_deref(), &[key, input])?;
            // Whatever can go wrong does so before a single-use key is spent.
            let ciphertext = files::read(
                input,
                info.ciphertext_len,
                &format!("{} ciphertext", info.name),
            )?;
            let destination = Destination::binary(output.as_deref(), *force, true)?;
            let secret = match scheme {
                Scheme::SingleUse(kem) => {
                    take_single_use(kem, key)?.decapsulate(ciphertext.expose())
                }
                _ => private_key(scheme.long_lived_kem()?, key)?.decapsulate(ciphertext.expose()),
            };
            destination.write(secret.about(input.display())?.expose())
        }
    }
}

pub fn private_key(kem: &dyn Kem, path: &Path) -> Result<Box<dyn DecapsulationKey>> {
    let info = kem.info();
    let bytes = files::read(
        path,
        info.private_key_len,
        &format!("{} private key", info.name),
    )?;
    kem.private_key(bytes.expose()).about(path.display())
}

pub fn public_key(kem: &dyn Kem, path: &Path) -> Result<Box<dyn EncapsulationKey>> {
    kem.public_key(read_public(kem, path)?.expose())
        .about(path.display())
}

fn read_public(kem: &dyn SingleUseKem, path: &Path) -> Result<Secret> {
    files::read(
        path,
        kem.info().public_key_len,
        &format!("{} public key", kem.info().name),
    )
}

fn keygen(scheme: Scheme, files: &KeyFiles) -> Result {
    let Scheme::SingleUse(kem) = scheme else {
        let kem = scheme.long_lived_kem()?;
        let key = seed::make(
            "kem keygen",
            |rng| kem.generate(rng),
            |key| key.public_bytes().to_vec(),
        )?;
        return files.write(&key.to_bytes(), key.public_bytes());
    };
    // The key cannot be exported, so its file holds the bytes that make it.
    let seed = seed::rng("kem keygen").secret(SEED_LEN)?;
    let key = kem.generate_single_use(&mut Replay::new(seed.expose()))?;
    files.write(
        &Secret::concat(&[heading(kem).as_bytes(), seed.expose()]),
        key.public_bytes(),
    )?;
    text::note("this key is for one ciphertext: decapsulating destroys its file. Do not copy it");
    Ok(())
}

/// Starts a single-use key's file, so that no ML-KEM key loads as one.
fn heading(kem: &dyn SingleUseKem) -> String {
    format!("twinlock-lab single-use key v1 {}\n", kem.info().name)
}

/// Loads a key and destroys its file, so that no second run can use it.
fn take_single_use(kem: &dyn SingleUseKem, path: &Path) -> Result<Box<dyn SingleUseKey>> {
    let name = path.display();
    if !fs::metadata(path).is_ok_and(|file| file.is_file()) {
        return Err(Failure::new(format!(
            "there is no key file {name}; a single-use key is destroyed by its use, so make a new one"
        )));
    }
    let file = File::options().write(true).open(path).about(&name)?;
    file.lock().about(&name)?;
    let (heading, what) = (heading(kem), format!("{} private key", kem.info().name));
    let bytes = files::read(path, heading.len() + SEED_LEN, &what)?;
    let seed = bytes.expose().strip_prefix(heading.as_bytes());
    let seed = seed.ok_or_else(|| {
        Failure::new(format!(
            "{name} is not a {what}; check the file and the scheme"
        ))
    })?;
    let key = kem.generate_single_use(&mut Replay::new(seed))?;
    // Emptying the file reaches its other names too, and whoever waits for the lock.
    file.set_len(0)
        .and_then(|()| file.sync_all())
        .about(&name)?;
    let _ = fs::remove_file(path);
    text::note(format_args!("used and destroyed {name}"));
    Ok(key)
}
