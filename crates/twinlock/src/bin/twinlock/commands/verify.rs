//! `verify`, and the trusted signers that `decrypt` takes too.

use std::path::PathBuf;

use clap::{Args, ValueHint};
use twinlock::Policy;
use twinlock::inspect::Facts;
use twinlock::signing::{self, PublicKey, Signature, Stamp};

use crate::choice::policies;
use crate::failure::{Failure, Result};
use crate::input::{Input, read_key_file};
use crate::notes::warnings;
use crate::report::print_facts;

/// Check a file or stream against its signature
#[derive(Args)]
pub struct Verify {
    /// Public keys, or certificates to take them from, of which one must have signed; may be repeated
    #[arg(short, long, required = true, value_name = "FILE", value_hint = ValueHint::FilePath)]
    key: Vec<PathBuf>,

    /// Check that the -k certificate is valid, is for code signing, and leads to a CA in FILE
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    ca: Option<PathBuf>,

    /// Also check it against the revocation lists in FILE; may be repeated
    #[arg(long, value_name = "FILE", requires = "ca", value_hint = ValueHint::FilePath)]
    crl: Vec<PathBuf>,

    /// Exit 3 if the signer's key, or with --ca its chain, is below this level
    #[arg(long, ignore_case = true, value_parser = policies())]
    policy: Option<Policy>,

    /// The signature
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    signature: PathBuf,

    /// The text that the signer gave as --context
    #[arg(long, value_name = "TEXT")]
    context: Option<String>,

    /// The signature is a bare standard one, from `sign --raw` or another tool
    #[arg(long)]
    raw: bool,

    /// Print JSON
    #[arg(long)]
    json: bool,

    /// What was signed [default: standard input]
    #[arg(value_name = "IN", value_hint = ValueHint::FilePath)]
    input: Option<PathBuf>,
}

impl Verify {
    pub fn run(self) -> Result {
        let callbacks = warnings();
        let keys = match (&self.ca, &self.key[..]) {
            (None, paths) => read_keys(paths)?,
            (Some(ca), [file]) => vec![PublicKey::load_certified(file, ca, &self.crl, &callbacks)?],
            (Some(_), _) => {
                return Err(Failure::usage("--ca checks one certificate").hint("give -k once"));
            }
        };
        let is_choice = keys.len() > 1 || self.ca.is_some();
        let file = read_key_file(&self.signature)?;
        let signature = Signature::read(self.signature.display(), file.expose(), self.raw)?;
        let mut input = Input::open(self.input.as_deref())?;
        input.progress().start(true);
        let verify = rules(keys, self.context, self.policy).callbacks(callbacks);
        let (name, stamp) = (input.to_string(), Stamp::of(input.file(), input.path()));
        let verdict = verify.named_stream(&name, &mut input, &signature);
        let signer = stamp.confirm(&input.into_file(), &name).and(verdict)?;

        let mut report = Facts::new()
            .with("valid", true)
            .with("algorithm", signer.algorithm())
            .with("level", signer.level().name())
            .with("signer", signer.fingerprint().to_string());
        if is_choice {
            // Anyone can put any name in a certificate that is not checked.
            let checked = signer.certificate().filter(|_| self.ca.is_some());
            let subject = checked.map(|it| it.subject().to_string());
            report = report
                .with("key", signer.to_string())
                .with("subject", subject);
        }
        print_facts(&report, self.json)
    }
}

pub fn read_keys(paths: &[PathBuf]) -> Result<Vec<PublicKey>> {
    let mut keys = Vec::new();
    for path in paths {
        keys.extend(PublicKey::read_all(
            path.display(),
            read_key_file(path)?.expose(),
        )?);
    }
    for leaf in keys.iter().filter_map(PublicKey::certificate) {
        note!(
            "using the key in certificate {leaf}; `twinlock cert verify` checks the certificate itself"
        );
    }
    Ok(keys)
}

pub fn rules(
    keys: Vec<PublicKey>,
    context: Option<String>,
    policy: Option<Policy>,
) -> signing::Verify {
    let verify = signing::Verify::by(keys).context(context.unwrap_or_default());
    policy.into_iter().fold(verify, signing::Verify::policy)
}
