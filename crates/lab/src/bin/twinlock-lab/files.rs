//! Reading and writing the commands' files.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use twinlock_crypto::Secret;
use twinlock_fs::{Options, Output};

use crate::failure::{Context, Failure, Result};
use crate::text;

/// Opens a file, or standard input for `-`.
fn open(path: &Path) -> Result<Box<dyn Read>> {
    if path == Path::new("-") {
        return Ok(Box::new(io::stdin()));
    }
    Ok(Box::new(File::open(path).about(path.display())?))
}

/// Reads a file of at most `limit` bytes. `what` is what it should be.
pub fn read_up_to(path: &Path, limit: usize, what: &str) -> Result<Secret> {
    let mut bytes = Secret::zeroed(limit + 1);
    let copied = io::copy(
        &mut open(path)?.take(limit as u64 + 1),
        &mut bytes.expose_mut(),
    );
    bytes.truncate(copied.about(path.display())? as usize);
    if bytes.len() > limit {
        return Err(not_a(
            path,
            what,
            &format!("it is longer than {limit} bytes"),
        ));
    }
    Ok(bytes)
}

/// Reads a file that may be large. `fix` is what to do about one of more than `limit` bytes.
pub fn read_whole(path: &Path, limit: u64, fix: &str) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let known = std::fs::metadata(path).map_or(0, |file| file.len());
    if known <= limit {
        let read = open(path)?.take(limit + 1).read_to_end(&mut bytes);
        read.about(path.display())?;
    }
    if known.max(bytes.len() as u64) > limit {
        let (name, limit) = (path.display(), indicatif::HumanBytes(limit));
        return Err(Failure::new(format!(
            "{name} is larger than {limit}; {fix}"
        )));
    }
    Ok(bytes)
}

/// Reads a file of exactly `len` bytes.
pub fn read(path: &Path, len: usize, what: &str) -> Result<Secret> {
    let bytes = read_up_to(path, len, what)?;
    if bytes.len() < len {
        return Err(not_a(
            path,
            what,
            &format!("it has {} bytes, not {len}", bytes.len()),
        ));
    }
    Ok(bytes)
}

fn not_a(path: &Path, what: &str, why: &str) -> Failure {
    Failure::new(format!(
        "{} is not a {what}: {why}; check the file and the scheme",
        path.display()
    ))
}

/// A file that appears when it is complete, or standard output.
pub struct Destination(Option<Output>);

impl Destination {
    /// Refuses a name that is taken now, before any work is done.
    pub fn create(path: Option<&Path>, force: bool, private: bool) -> Result<Self> {
        let Some(path) = path.filter(|path| *path != Path::new("-")) else {
            return Ok(Self(None));
        };
        twinlock_fs::clean_up_on_signals()?;
        let options = Options::new().replace(force).private(private);
        Ok(Self(Some(Output::create(path, options)?)))
    }

    /// The same for raw bytes, which are kept from a terminal.
    pub fn binary(path: Option<&Path>, force: bool, private: bool) -> Result<Self> {
        let destination = Self::create(path, force, private)?;
        if destination.0.is_none() && io::IsTerminal::is_terminal(&io::stdout()) {
            return Err(Failure::usage(
                "the output is binary; name a file for it, or redirect it",
            ));
        }
        Ok(destination)
    }

    pub fn write(self, bytes: &[u8]) -> Result {
        let Some(mut output) = self.0 else {
            let mut stdout = io::stdout();
            return stdout
                .write_all(bytes)
                .and_then(|()| stdout.flush())
                .about("standard output");
        };
        output.write_all(bytes).about(output.path().display())?;
        Ok(output.commit()?)
    }
}

/// Refuses an output that is also another of the command's files, even with `--force`.
pub fn keep_apart(output: Option<&Path>, others: &[&Path]) -> Result {
    let resolve = |path: &Path| {
        path.canonicalize()
            .or_else(|_| std::path::absolute(path))
            .ok()
    };
    match output.filter(|path| *path != Path::new("-")) {
        Some(path) if others.iter().any(|other| resolve(other) == resolve(path)) => {
            Err(Failure::usage(format!(
                "{} is named twice, and would be overwritten; choose another name for the output",
                path.display()
            )))
        }
        _ => Ok(()),
    }
}

#[derive(clap::Args)]
pub struct KeyFiles {
    /// Write the private key to FILE and the public key to FILE.pub
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Replace files that exist
    #[arg(long)]
    force: bool,
}

impl KeyFiles {
    pub fn write(&self, private: &Secret, public: &[u8]) -> Result {
        if self.output == Path::new("-") {
            return Err(Failure::usage(
                "a key pair is two files; give -o a file name",
            ));
        }
        let mut public_path = self.output.clone().into_os_string();
        public_path.push(".pub");
        let private_file = Destination::create(Some(&self.output), self.force, true)?;
        let public_file = Destination::create(Some(public_path.as_ref()), self.force, false)?;
        private_file.write(private.expose())?;
        public_file.write(public)?;
        text::note(format_args!("wrote {0} and {0}.pub", self.output.display()));
        Ok(())
    }
}
