//! `twinlock-lab kat`: known-answer files, as docs/known-answers.md defines them.

mod file;

use std::path::{Path, PathBuf};

use twinlock_crypto::hash::Xof;
use twinlock_crypto::kem::{Kem, SingleUseKem};
use twinlock_crypto::sign::SignatureScheme;
use twinlock_crypto::{Replay, Rng, Secret};
use twinlock_hpke::{Aead, Kdf, Suite};

use self::file::{File, MAX_RECORDS, Record};
use crate::catalog::{Choice, Scheme};
use crate::failure::{Context, Failure, Result};
use crate::files::{self, Destination};
use crate::seed::{self, Seeded};
use crate::text;

const MAX_LEN: u64 = 64 << 20;
const SEED_LEN: usize = 32;
/// More than any operation reads.
const STREAM_LEN: usize = 4096;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    scheme: Choice,
    /// Check this file, and write none
    #[arg(long, value_name = "FILE", conflicts_with_all = ["records", "output", "force"])]
    check: Option<PathBuf>,
    /// Write this many records
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u16).range(1..=MAX_RECORDS as i64))]
    records: u16,
    /// Write them here, not to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Replace a file that exists
    #[arg(long)]
    force: bool,
}

pub fn run(args: &Args) -> Result {
    let scheme = args.scheme.get()?;
    if answers(scheme, &[0; SEED_LEN])? != answers(scheme, &[0; SEED_LEN])? {
        return Err(Failure::usage(format!(
            "{} can have no known answers here: its library draws its own randomness",
            scheme.name()
        )));
    }
    if let Some(path) = &args.check {
        return check(scheme, path);
    }
    let destination = Destination::create(args.output.as_deref(), args.force, false)?;
    let mut seeds = Seeded::new(seed::given().unwrap_or(0), "kat");
    let records = (0..args.records).map(|_| answers(scheme, seeds.secret(SEED_LEN)?.expose()));
    let file = File {
        scheme: scheme.name().into(),
        records: records.collect::<Result<_>>()?,
    };
    destination.write(file.to_string().as_bytes())
}

fn check(scheme: Scheme, path: &Path) -> Result {
    let (name, bytes) = (
        path.display(),
        files::read_whole(path, MAX_LEN, "check fewer records at a time")?,
    );
    let file = File::parse(&bytes).map_err(Failure::new).about(&name)?;
    if !file.scheme.eq_ignore_ascii_case(scheme.name()) {
        return Err(Failure::new(format!(
            "{name} is for {}, not {}",
            file.scheme,
            scheme.name()
        )));
    }
    for (count, record) in file.records.iter().enumerate() {
        compare(scheme, record).about(format_args!("{name}: count = {count}"))?;
        if let Some(first) = file.records[..count].iter().position(|it| it == record) {
            return Err(Failure::new(format!(
                "{name}: count = {count} repeats count = {first}; give each record its own seed"
            )));
        }
    }
    let count = file.records.len();
    text::note(format_args!("{name}: {count} of {count} records match"));
    Ok(())
}

fn compare(scheme: Scheme, record: &Record) -> Result {
    let seed = record
        .first()
        .filter(|(name, seed)| name == "seed" && seed.len() == SEED_LEN);
    let (_, seed) =
        seed.ok_or_else(|| Failure::new(format!("expected a seed of {SEED_LEN} bytes")))?;
    let mut fields = record.iter();
    for (name, expected) in answers(scheme, seed)? {
        match fields.next().filter(|field| field.0 == name) {
            None => return Err(Failure::new(format!("{name} is missing, or out of order"))),
            Some((_, value)) if *value != expected => {
                return Err(Failure::new(format!("{name} is not what the seed gives")));
            }
            Some(_) => {}
        }
    }
    fields.next().map_or(Ok(()), |(name, _)| {
        Err(Failure::new(format!("{name} does not belong here")))
    })
}

/// The record that follows from `seed`.
fn answers(scheme: Scheme, seed: &[u8]) -> Result<Record> {
    let mut draft = Draft {
        seed,
        record: Record::new(),
    };
    draft.add("seed", seed);
    match scheme {
        Scheme::Signature(scheme) => draft.signature(scheme)?,
        Scheme::Kem(kem) => {
            draft.kem(kem, Some(kem))?;
            if kem.info().hpke_id.is_some() {
                draft.hpke(kem)?;
            }
        }
        _ => draft.kem(scheme.any_kem()?, None)?,
    }
    Ok(draft.record)
}

struct Draft<'a> {
    seed: &'a [u8],
    record: Record,
}

impl Draft<'_> {
    fn add(&mut self, name: &str, value: &[u8]) {
        self.record.push((name.into(), value.into()));
    }

    fn stream(&self, label: &str, len: usize) -> Secret {
        Xof::Shake256.derive(&[self.seed, label.as_bytes()], len)
    }

    /// Runs an operation on the randomness of that label, from its start.
    fn with<T>(&self, label: &str, operation: impl FnOnce(&mut dyn Rng) -> T) -> T {
        operation(&mut Replay::new(self.stream(label, STREAM_LEN).expose()))
    }

    /// Adds an input of 32 bytes, whose label is its name.
    fn input(&mut self, name: &str) -> Vec<u8> {
        let value = self.stream(name, 32).expose().to_vec();
        self.add(name, &value);
        value
    }

    fn kem(&mut self, kem: &dyn SingleUseKem, long_lived: Option<&dyn Kem>) -> Result {
        let key = self.with("key", |rng| kem.generate_single_use(rng))?;
        self.add("pk", key.public_bytes());
        if let Some(kem) = long_lived {
            let key = self.with("key", |rng| kem.generate(rng))?;
            self.add("sk", key.to_bytes().expose());
        }
        let mut sent = self.with("ct", |rng| kem.encapsulate_once(key.public_bytes(), rng))?;
        self.add("ct", &sent.ciphertext);
        self.add("ss", sent.secret.expose());
        if key.decapsulate(&sent.ciphertext)? != sent.secret {
            return Err(Failure::new(
                "ct does not decapsulate to ss, which is a bug; please report it",
            ));
        }
        sent.ciphertext[0] ^= 1;
        let key = self.with("key", |rng| kem.generate_single_use(rng))?;
        let altered = key.decapsulate(&sent.ciphertext);
        self.add("ss_altered", altered.as_ref().map_or(&[], Secret::expose));
        Ok(())
    }

    fn hpke(&mut self, kem: &dyn Kem) -> Result {
        let suite = Suite::new(kem, Kdf::HkdfSha256, Aead::Aes256Gcm)?;
        let public = kem.public_key(self.with("key", |rng| kem.generate(rng))?.public_bytes())?;
        let [info, aad, message] = ["info", "aad", "msg"].map(|name| self.input(name));
        let (_, mut sender) =
            self.with("ct", |rng| suite.sender(&*public).info(&info).setup(rng))?;
        self.add("sealed", &sender.seal(&aad, &message)?);
        Ok(())
    }

    fn signature(&mut self, scheme: &dyn SignatureScheme) -> Result {
        let key = self.with("key", |rng| scheme.generate(rng))?;
        self.add("pk", key.public_bytes());
        self.add("sk", key.to_bytes().expose());
        let message = self.input("msg");
        let signature = self.with("sig", |rng| key.sign(b"", &message, rng))?;
        self.add("sig", &signature);
        Ok(scheme
            .public_key(key.public_bytes())?
            .verify(b"", &message, &signature)?)
    }
}
