//! `age`.

use std::path::{Path, PathBuf};

use twinlock::files::{Decrypt, Encrypt, Identity, Recipient};
use twinlock::{Callbacks, Secret};
use twinlock_crypto::{Rng, SystemRng};

use super::flags::{Flags, Syntax};
use crate::failure::{About, Failure, Result};
use crate::input::{Input, read_key_file};
use crate::output::{Content, Destination};
use crate::passphrase::{PassphraseSource, ask};
use crate::{identity, prompt};

pub const SYNTAX: Syntax = Syntax {
    switches: &[
        &["e", "encrypt"],
        &["d", "decrypt"],
        &["p", "passphrase"],
        &["a", "armor"],
    ],
    with_value: &[
        &["r", "recipient"],
        &["R", "recipients-file"],
        &["i", "identity"],
        &["j"],
        &["o", "output"],
    ],
    usage: "\
twinlock, standing in for age.

Usage:
  age [-e] (-r RECIPIENT | -R FILE)... [-a] [-o OUTPUT] [INPUT]
  age -e (-i FILE | -j PLUGIN)... [-a] [-o OUTPUT] [INPUT]
  age [-e] -p [-a] [-o OUTPUT] [INPUT]
  age -d [-i FILE | -j PLUGIN]... [-o OUTPUT] [INPUT]

  -e, --encrypt               Encrypt; this is the default
  -d, --decrypt               Decrypt
  -r, --recipient KEY         Encrypt to this age or SSH public key
  -R, --recipients-file FILE  Encrypt to every public key in FILE
  -i, --identity FILE         Use the private keys in FILE
  -j PLUGIN                   Use the program age-plugin-PLUGIN
  -p, --passphrase            Encrypt to a passphrase
  -a, --armor                 Write text instead of binary
  -o, --output OUTPUT         Write to OUTPUT, replacing it once the new one is complete
",
};

pub fn run(flags: &Flags) -> Result {
    let input = flags.input()?;
    check(flags)?;
    let callbacks = PassphraseSource::default().callbacks();
    let paths = |flag| Vec::from_iter(flags.values(flag).map(PathBuf::from));
    let (identity_files, recipient_files) = (paths("i"), paths("R"));
    let plugins = Vec::from_iter(flags.values("j").map(|name| name.display().to_string()));
    let identities = identity::read_all(&identity_files, &plugins, &callbacks)?;

    let input = Input::open(input.as_deref())?;
    let destination = Destination {
        output: flags.output(),
        force: true,
    };
    let content = match () {
        () if flags.has("d") => Content::PlaintextUnderUmask,
        () if flags.has("a") || destination.output == Some("-".into()) => Content::Text,
        () => Content::Binary("add -a for text, or -o FILE; -o - shows it anyway"),
    };
    let key_files = identity_files.iter().chain(&recipient_files);
    let key_files: Vec<_> = key_files.map(PathBuf::as_path).collect();
    let output = destination.open(content, Some(&input), &key_files)?;
    let (name, progress) = (input.to_string(), input.progress());

    if flags.has("d") {
        let file = Decrypt::with(identities)
            .callbacks(callbacks)
            .unlock(&name, input)?;
        progress.start(!output.is_terminal());
        return output.decrypt(file).map(drop);
    }
    let encrypt = match flags.has("p") {
        true => Encrypt::with_passphrase(choose_passphrase()?),
        false => Encrypt::to(recipients(flags, &identities, &callbacks)?),
    };
    let encrypt = encrypt.armor(flags.has("a")).allow_classical(true);
    let prepared = encrypt.callbacks(callbacks).prepare()?;
    progress.start(!output.is_terminal());
    output.encrypt(prepared, &name, input)
}

fn check(flags: &Flags) -> Result {
    let any = |names: &[&'static str]| names.iter().copied().find(|name| flags.has(name));
    let clash = |first, second| {
        Err(Failure::new(format!(
            "-{first} cannot be used with -{second}"
        )))
    };
    if flags.has("d") {
        return any(&["e", "a", "p", "r", "R"]).map_or(Ok(()), |flag| clash(flag, "d"));
    }
    match (any(&["i", "j", "r", "R"]), flags.has("p")) {
        (Some(flag @ ("i" | "j")), _) if !flags.has("e") => {
            Err(Failure::new(format!("-{flag} needs -d or -e")).hint("add -d to decrypt"))
        }
        (Some(flag), true) => clash(flag, "p"),
        (None, false) => {
            Err(Failure::new("there is nobody to encrypt to")
                .hint("give -r, -R or -p; -h has more"))
        }
        _ => Ok(()),
    }
}

fn recipients(
    flags: &Flags,
    identities: &[Identity],
    callbacks: &Callbacks,
) -> Result<Vec<Recipient>> {
    let mut keys = Vec::new();
    for (text, number) in flags.values("r").zip(1..) {
        let read = Recipient::read_with_ssh(text.as_encoded_bytes(), callbacks);
        keys.extend(read.about(format_args!("recipient {number}"))?);
    }
    for path in flags.values("R").map(Path::new) {
        let read = Recipient::read_with_ssh(read_key_file(path)?.expose(), callbacks);
        keys.extend(read.about(path.display())?);
    }
    for identity in identities {
        keys.extend(identity.recipients_with_ssh()?);
    }
    Ok(keys)
}

fn choose_passphrase() -> Result<Secret> {
    let typed = ask(
        "Enter passphrase (leave empty to autogenerate a secure one)",
        &"-p",
    )?;
    if !typed.is_empty() {
        return match ask("Confirm passphrase", &"-p")? == typed {
            true => Ok(typed),
            false => Err(Failure::new(
                "the two passphrases differ, so nothing was written",
            )),
        };
    }
    // Eight groups of four letters out of sixteen: 128 bits.
    let mut made = SystemRng.secret(39)?;
    for (index, byte) in made.expose_mut().iter_mut().enumerate() {
        *byte = if index % 5 == 4 {
            b'-'
        } else {
            b'a' + (*byte & 15)
        };
    }
    prompt::show(&[
        b"Using the autogenerated passphrase \"",
        made.expose(),
        b"\"\n",
    ])?;
    Ok(made)
}
