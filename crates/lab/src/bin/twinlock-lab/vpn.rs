//! `twinlock-lab vpn`: the thesis's suites on twinlock's daemon.

use std::path::PathBuf;

use twinlock_crypto::Secret;
use twinlock_lab::kemwg::TUNNEL_SUITES;
use twinlock_vpn::PrivateKey;

use crate::catalog::NEEDS_LIBOQS;
use crate::failure::{Failure, Result};
use crate::files::KeyFiles;
use crate::seed;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make a key pair
    Keygen {
        /// The handshake that the key is for
        #[arg(long, ignore_case = true, default_value = "kemwg-512", value_parser = ["kemwg-512", "kemwg-mceliece"])]
        suite: String,
        #[command(flatten)]
        files: KeyFiles,
    },
    /// Run an interface in the foreground. `twinlock vpn show`, `reload` and `down` work on it
    Up {
        /// A configuration as for `twinlock vpn up`, which also names the interface
        config: PathBuf,
    },
}

pub fn run(command: &Command) -> Result {
    match command {
        Command::Keygen { suite, files } => {
            let known = TUNNEL_SUITES
                .iter()
                .find(|known| known.name().eq_ignore_ascii_case(suite));
            let suite = known.ok_or_else(|| Failure::usage(format!("{suite} {NEEDS_LIBOQS}")))?;
            let key = seed::make(
                "vpn keygen",
                |rng| PrivateKey::generate(suite, rng),
                |key| key.public_key().to_string().into_bytes(),
            )?;
            let private = Secret::concat(&[key.to_text().as_bytes(), b"\n"]);
            files.write(&private, format!("{}\n", key.public_key()).as_bytes())
        }
        Command::Up { .. } if seed::given().is_some() => Err(Failure::usage(
            "a tunnel always draws from the system's generator; leave out --seed",
        )),
        Command::Up { config } => up(config),
    }
}

#[cfg(target_os = "linux")]
fn up(config: &std::path::Path) -> Result {
    use crate::text::note;

    let options =
        twinlock_vpn_daemon::Options::new(config, &[TUNNEL_SUITES, twinlock_vpn::SUITES].concat());
    Ok(twinlock_vpn_daemon::run(&options, |status| {
        note("warning: the kemwg suites are experimental, and have no classical half");
        note(format_args!(
            "{} is up on UDP port {}",
            status.name, status.listen_port
        ));
    })?)
}

#[cfg(not(target_os = "linux"))]
fn up(config: &std::path::Path) -> Result {
    Err(Failure::new(format!(
        "{} cannot be started: tunnels need Linux",
        config.display()
    )))
}
