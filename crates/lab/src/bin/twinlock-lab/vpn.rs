//! `twinlock-lab vpn`: the thesis's suites on twinlock's daemon.

use std::path::PathBuf;

use twinlock_crypto::Secret;
use twinlock_vpn::{PrivateKey, Suite};

use crate::failure::{Failure, Result};
use crate::files::KeyFiles;
use crate::text::note;
use crate::{seed, suites};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make a key pair
    Keygen {
        /// The handshake that the key is for: one of the thesis's, or two KEMs of `list`
        /// [possible values: kemwg-512, kemwg-mceliece, kemwg-bike, kemwg-hqc, STATIC+EPHEMERAL]
        #[arg(long, default_value = "kemwg-512")]
        suite: String,
        /// Allow a broken KEM
        #[arg(long)]
        insecure: bool,
        #[command(flatten)]
        files: KeyFiles,
    },
    /// Run an interface in the foreground. `twinlock vpn show`, `reload` and `down` work on it
    Up {
        /// A configuration as for `twinlock vpn up`, which also names the interface
        config: PathBuf,
        /// Also accept keys that were made with this --suite. Repeat it for more
        #[arg(long, value_name = "STATIC+EPHEMERAL")]
        suite: Vec<String>,
        /// Allow a broken KEM
        #[arg(long)]
        insecure: bool,
    },
}

pub fn run(command: &Command) -> Result {
    match command {
        Command::Keygen {
            suite: name,
            insecure,
            files,
        } => {
            let suite = suites::sendable(suites::find(name, *insecure)?)?;
            let key = seed::make(
                "vpn keygen",
                |rng| PrivateKey::generate(suite, rng),
                |key| key.public_key().to_string().into_bytes(),
            )?;
            let private = Secret::concat(&[key.to_text().as_bytes(), b"\n"]);
            files.write(&private, format!("{}\n", key.public_key()).as_bytes())?;
            if name.contains('+') {
                note(format_args!("give `vpn up` the same --suite {name}"));
            }
            Ok(())
        }
        Command::Up { .. } if seed::given().is_some() => Err(Failure::usage(
            "a tunnel always draws from the system's generator; leave out --seed",
        )),
        Command::Up {
            config,
            suite,
            insecure,
        } => {
            let named = suites::INSTANCES.iter().filter_map(|(_, suite)| *suite);
            let mut known = Vec::from_iter(named.filter(|suite| suites::sendable(suite).is_ok()));
            for name in suite {
                known.push(suites::sendable(suites::find(name, *insecure)?)?);
            }
            up(config, &[&known[..], twinlock_vpn::SUITES].concat())
        }
    }
}

#[cfg(target_os = "linux")]
fn up(config: &std::path::Path, suites: &[&'static Suite]) -> Result {
    let options = twinlock_vpn_daemon::Options::new(config, suites);
    Ok(twinlock_vpn_daemon::run(&options, |status| {
        note("warning: the kemwg suites are experimental, and have no classical half of their own");
        note(format_args!(
            "{} is up on UDP port {}",
            status.name, status.listen_port
        ));
    })?)
}

#[cfg(not(target_os = "linux"))]
fn up(config: &std::path::Path, _: &[&'static Suite]) -> Result {
    Err(Failure::new(format!(
        "{} cannot be started: tunnels need Linux",
        config.display()
    )))
}
