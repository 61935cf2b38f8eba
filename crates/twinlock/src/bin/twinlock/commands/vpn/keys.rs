//! `vpn keygen` and `vpn convert`.

use std::path::{Path, PathBuf};

use clap::{Args, ValueHint};
use twinlock_crypto::{Secret, SystemRng};
use twinlock_vpn::config::{KeySource, Outline};
use twinlock_vpn::{HYBRID_768, PresharedKey, PrivateKey, PublicKey};
use twinlock_vpn_daemon::ConfigFile;

use super::advised;
use crate::failure::Result;
use crate::output::{Content, Destination, KeyPairOutput};
use crate::report::note;

/// Make a hybrid VPN key pair
///
/// With -o FILE, the private key goes to FILE and the public key to FILE.pub.
#[derive(Args)]
pub struct Keygen {
    /// Make a pre-shared key for two peers instead
    #[arg(long)]
    preshared: bool,

    #[command(flatten)]
    destination: Destination,
}

impl Keygen {
    pub fn run(self) -> Result {
        let line = |key: &str| Secret::concat(&[key.as_bytes(), b"\n"]);
        if self.preshared {
            let output = self.destination.open(Content::PrivateKey, None, &[])?;
            return output.put(line(&PresharedKey::generate(&mut SystemRng)?.to_text()).expose());
        }
        let output = KeyPairOutput::open(&self.destination, &[])?;
        let key = PrivateKey::generate(&HYBRID_768, &mut SystemRng)?;
        write(output, line(&key.to_text()).expose(), key.public_key())
    }
}

/// Add a new hybrid key to a WireGuard configuration
///
/// The result serves the same peers as before, and each can move to a hybrid key when it is
/// ready. With -o FILE, the new public key goes to FILE.pub.
#[derive(Args)]
pub struct Convert {
    /// The wg-quick file, or NAME for /etc/wireguard/NAME.conf
    #[arg(value_hint = ValueHint::FilePath)]
    wg_config: PathBuf,

    #[command(flatten)]
    destination: Destination,
}

impl Convert {
    pub fn run(self) -> Result {
        let file = match self.wg_config.to_str() {
            Some(name)
                if !name.contains(['/', '\\', '.']) && name != "-" && !self.wg_config.exists() =>
            {
                ConfigFile::new(format!("/etc/wireguard/{name}.conf"))
            }
            _ => at(&self.wg_config),
        };
        let key = PrivateKey::generate(&HYBRID_768, &mut SystemRng)?;
        let conversion = file.conversion(&key).map_err(advised)?;
        let text = &conversion.text;
        let output = KeyPairOutput::open(&self.destination, &[file.path()])?;
        write(output, text.as_bytes(), key.public_key())?;

        for warning in &conversion.warnings {
            warn!("{}: {warning}", file.path().display());
        }
        let outline = Outline::of(text).unwrap_or_default();
        let sources = outline
            .private_keys
            .iter()
            .chain(outline.peers.iter().map(|p| &p.key));
        for source in sources {
            if let KeySource::File(path) = source
                && Path::new(path).is_relative()
            {
                warn!("{path} is looked for beside the new file");
            }
        }
        for (line, number) in text.lines().zip(1..) {
            let (name, command) = line.split_once('=').unwrap_or_default();
            let is_hook =
                ["preup", "postup", "predown", "postdown"].contains(&&*name.trim().to_lowercase());
            if is_hook
                && command
                    .split(|c: char| " \t;&|(`/".contains(c))
                    .any(|word| word == "wg")
            {
                warn!(
                    "the hook on line {number} runs `wg`, which cannot reach a twinlock interface; rewrite it"
                );
            }
        }
        note(
            "every peer is still classical: to upgrade one, exchange hybrid public keys with it and give each side the other's as NextPublicKey",
        );
        Ok(())
    }
}

fn write(output: KeyPairOutput, private: &[u8], public: &PublicKey) -> Result {
    let (suite, text) = (public.suite(), format!("{public}\n"));
    output.write(
        private,
        &text,
        suite.name(),
        suite.level(),
        public.fingerprint(),
    )
}

/// The configuration at exactly this path, where `-` is standard input.
pub fn at(path: &Path) -> ConfigFile {
    ConfigFile::new(match path.to_str() {
        Some("-") => "/dev/stdin".into(),
        _ if path.parent() == Some(Path::new("")) => Path::new(".").join(path),
        _ => path.to_owned(),
    })
}
