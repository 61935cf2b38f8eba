//! `age-keygen`.

use std::io::{self, IsTerminal};
use std::path::Path;

use twinlock::files::Identity;
use twinlock::{Level, Secret};
use twinlock_pki::Time;

use super::flags::{Flags, Syntax};
use crate::failure::{Failure, Result};
use crate::identity;
use crate::output::{Content, Destination};
use crate::passphrase::PassphraseSource;
use crate::report::warn;

pub const SYNTAX: Syntax = Syntax {
    switches: &[&["pq"], &["y"]],
    with_value: &[&["o", "output"]],
    usage: "\
twinlock, standing in for age-keygen.

Usage:
  age-keygen [-pq] [-o OUTPUT]
  age-keygen -y [-o OUTPUT] [INPUT]

  -pq                  Make a post-quantum key, not a classical one
  -y                   Print the public keys of the private keys in INPUT
  -o, --output OUTPUT  Write to OUTPUT, which must not exist
",
};

pub fn run(flags: &Flags) -> Result {
    let destination = Destination {
        output: flags.output(),
        force: false,
    };
    if let Some(taken) = destination.path().filter(|path| path.is_file()) {
        return Err(
            Failure::new(format!("{} already exists", taken.display())).hint("choose another name")
        );
    }
    match (flags.has("y"), flags.input()?) {
        (true, _) if flags.has("pq") => Err(Failure::new("-pq cannot be used with -y")),
        (true, input) => convert(&input.unwrap_or("-".into()), &destination),
        (false, None) => generate(flags.has("pq"), &destination),
        (false, Some(_)) => {
            Err(Failure::new("only -y takes an input").hint("to name the new key's file, use -o"))
        }
    }
}

fn convert(path: &Path, destination: &Destination) -> Result {
    let keys = identity::read(path, &PassphraseSource::default().callbacks())?.public_keys()?;
    let text: String = keys.iter().map(|key| format!("{key}\n")).collect();
    destination
        .open(Content::Text, None, &[path])?
        .put(text.as_bytes())
}

fn generate(post_quantum: bool, destination: &Destination) -> Result {
    let to_terminal = destination.path().is_none() && io::stdout().is_terminal();
    let content = if to_terminal {
        Content::Text
    } else {
        Content::PrivateKey
    };
    let output = destination.open(content, None, &[])?;
    let identity = match post_quantum {
        true => Identity::generate()?,
        false => Identity::generate_classical()?,
    };
    // Scripts pick the three lines of age-keygen's file by their number.
    let public = identity.recipient()?;
    let comments = format!("# created: {}\n# public key: {public}\n", Time::now());
    let mut lines = identity
        .to_file()?
        .expose()
        .split_inclusive(|byte| *byte == b'\n');
    let key = lines.next_back().unwrap_or_default();
    output.put(Secret::concat(&[comments.as_bytes(), key]).expose())?;
    if !to_terminal {
        note!("Public key: {public}");
    }
    // Scripts also take the public key from standard error, so only a person is told.
    if public.level() == Level::Classical && io::stderr().is_terminal() {
        warn(
            "this key is classical: a quantum computer could break it; -pq makes one that it cannot",
        );
    }
    Ok(())
}
