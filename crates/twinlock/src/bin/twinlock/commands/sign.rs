use std::collections::HashSet;
use std::path::{Path, PathBuf};

use clap::{Args, ValueHint};
use twinlock::signing::{self, Format, SigningKey, Stamp};

use crate::choice::one_of;
use crate::failure::{Failure, Result};
use crate::input::{Input, read_key_file};
use crate::output::{Content, Destination, Output};
use crate::passphrase::PassphraseSource;

/// Sign a file or stream of any size
///
/// The signature goes in a small text file of its own. Make a key with `keygen --sign`.
#[derive(Args)]
pub struct Sign {
    /// The private key
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    key: PathBuf,

    /// What the signature is for; it verifies only with the same text
    #[arg(long, value_name = "TEXT")]
    context: Option<String>,

    /// Write the algorithm's bare standard signature, for other tools. Composites take
    /// input of any size, other algorithms up to 16 MiB
    #[arg(long)]
    raw: bool,

    /// The signature file's version. 2 hashes on every core and is several times faster, but
    /// a twinlock that lacks this option cannot verify it
    #[arg(
        long,
        value_name = "N",
        default_value = "1",
        conflicts_with = "raw",
        value_parser = one_of(["1", "2"], |number| Format::by_number(number.parse().ok()?))
    )]
    format: Format,

    #[command(flatten)]
    source: PassphraseSource,

    #[command(flatten)]
    destination: Destination,

    /// Write each signature to IN.sig, even if there is only one file
    #[arg(long, conflicts_with = "output", requires = "inputs")]
    each: bool,

    /// What to sign; with several files, each signature goes to IN.sig [default: standard input]
    #[arg(value_name = "IN", value_hint = ValueHint::FilePath)]
    inputs: Vec<PathBuf>,
}

/// How to sign with the key at `path`, asking for its passphrase if it has one.
pub fn with_key(
    path: &Path,
    context: &Option<String>,
    source: &PassphraseSource,
) -> Result<signing::Sign> {
    let (file, callbacks) = (read_key_file(path)?, source.callbacks());
    let key = SigningKey::parse_with(path.display(), file.expose(), &callbacks)?;
    let sign = signing::Sign::with(&key).callbacks(callbacks);
    Ok(sign.context(context.as_deref().unwrap_or_default()))
}

impl Sign {
    pub fn run(self) -> Result {
        if self.each || self.inputs.len() > 1 {
            return self.sign_each();
        }
        let ends = self.open(self.inputs.first().map(PathBuf::as_path), &self.destination)?;
        write(&self.signer()?, ends)
    }

    fn sign_each(&self) -> Result {
        if self.destination.output.is_some() {
            return Err(Failure::usage("several signatures cannot go to one output")
                .hint("leave out -o; each goes to IN.sig"));
        }
        let beside = |input: &PathBuf| Destination {
            output: Some(input.with_added_extension("sig")),
            force: self.destination.force,
        };
        // A wildcard also matches the signatures of an earlier run.
        let signatures = self.inputs.iter().map(|it| it.with_added_extension("sig"));
        let (mut seen, mut inputs) = (HashSet::<_>::from_iter(signatures), self.inputs.clone());
        inputs.retain(|input| seen.insert(input.clone()));
        // Every name is tried before the passphrase is asked for or anything is written.
        for input in &inputs {
            if input == Path::new("-") || (input.exists() && !input.is_file()) {
                return Err(Failure::usage(format!("{} is not a file", input.display()))
                    .hint("name only the files to sign"));
            }
            self.open(Some(input), &beside(input))?;
        }
        let sign = self.signer()?;
        for input in &inputs {
            let ends = self.open(Some(input), &beside(input))?;
            let name = ends.1.to_string();
            write(&sign, ends)?;
            note!("signature: {name}");
        }
        Ok(())
    }

    fn open(&self, input: Option<&Path>, destination: &Destination) -> Result<(Input, Output)> {
        let input = Input::open(input)?;
        let content = match self.raw {
            true => Content::Binary("use -o FILE, or leave out --raw"),
            false => Content::Text,
        };
        let key_files: Vec<_> = self.source.file().into_iter().chain([&*self.key]).collect();
        let output = destination.open(content, Some(&input), &key_files)?;
        Ok((input, output))
    }

    fn signer(&self) -> Result<signing::Sign> {
        let sign = with_key(&self.key, &self.context, &self.source)?;
        Ok(sign.bare(self.raw).format(self.format))
    }
}

fn write(sign: &signing::Sign, (mut input, output): (Input, Output)) -> Result {
    input.progress().start(true);
    let (name, stamp) = (input.to_string(), Stamp::of(input.file(), input.path()));
    let signature = sign.named_stream(&name, &mut input)?;
    stamp.confirm(&input.into_file(), &name)?;
    output.put(&signature.to_bytes())
}
