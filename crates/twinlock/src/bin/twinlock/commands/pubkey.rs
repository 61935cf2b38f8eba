use std::path::{Path, PathBuf};

use clap::{Args, ValueHint};
use twinlock::files::{Identity, Recipient, default_identity};
use twinlock::inspect::{Item, KeyUse, Public};
use twinlock_age::{AnyRecipient, key_file};
use twinlock_crypto::{kem, sign};
use twinlock_keys::{Text, kem_key, sign_key};
use twinlock_pki::PublicKey;
use twinlock_vpn::SUITES;

use crate::failure::{About, Failure, Result};
use crate::input::read_key_file;
use crate::output::{Content, Destination};
use crate::passphrase::PassphraseSource;
use crate::report::warn;

/// Print the public key of a private key, a certificate or a request
#[derive(Args)]
pub struct Pubkey {
    /// The key file [default: standard input]
    #[arg(value_hint = ValueHint::FilePath)]
    file: Option<PathBuf>,

    /// Use your default identity
    #[arg(long = "self", conflicts_with = "file")]
    default_identity: bool,

    /// Write the key's bare bytes, as HPKE and signature libraries take them
    #[arg(long)]
    raw: bool,

    #[command(flatten)]
    source: PassphraseSource,

    #[command(flatten)]
    destination: Destination,
}

impl Pubkey {
    pub fn run(self) -> Result {
        let path = if self.default_identity {
            default_identity::path()?
        } else {
            self.file.unwrap_or("-".into())
        };
        let file = read_key_file(&path)?;
        let key_files = self.source.files_with([&path]);
        let content = match self.raw {
            true => Content::Binary("use -o FILE, or leave out --raw"),
            false => Content::Text,
        };
        let output = self.destination.open(content, None, &key_files)?;
        let keys = public_keys(&path, file.expose(), &self.source)?;
        let text: String = keys.iter().map(|key| &*key.text).collect();
        match self.raw {
            true => output.put(&raw(text.as_bytes()).about(path.display())?)?,
            false => output.put(text.as_bytes())?,
        }
        for key in keys {
            note!("fingerprint: {}", key.fingerprint);
        }
        Ok(())
    }
}

/// The algorithm's own encoding of the public key in `pem`.
fn raw(pem: &[u8]) -> Result<Vec<u8>> {
    let of_kem = kem_key::read_public(pem, kem::ALL).map(|key| key.as_bytes().into());
    let of_signer = |_| sign_key::read_public(pem, sign::ALL).map(|key| key.as_bytes().into());
    of_kem.or_else(of_signer).map_err(|_| {
        Failure::new("only HPKE keys and twinlock's signing keys have a raw form")
            .hint("leave out --raw")
    })
}

/// The recogniser says what the file is. Private keys and lists then go to the reader that
/// other commands use, so that what is refused there as ambiguous is refused here.
fn public_keys(path: &Path, file: &[u8], passphrase: &PassphraseSource) -> Result<Vec<Public>> {
    let found = twinlock_recognise::all(file);
    let plain = found.iter().filter(|found| found.container.is_none());
    let items = plain.map(|found| &found.item);
    let chief = items.min_by_key(|item| match item {
        Item::VpnConfiguration(outline) if !outline.private_keys.is_empty() => 0,
        Item::Key(key) if key.private => 1,
        Item::Certificate(_) | Item::Request(_) | Item::Key(_) | Item::VpnKey(_) => 2,
        Item::Damaged(_) => 4,
        _ => 3,
    });
    let name = path.display();
    let key = match chief {
        Some(Item::VpnConfiguration(outline)) if !outline.private_keys.is_empty() => {
            let text = Text::decode(file).about(name)?;
            let keys = super::vpn::at(path).private_keys(&text, SUITES)?;
            return Ok(keys.iter().map(|key| key.public_key().into()).collect());
        }
        Some(Item::VpnKey(key)) => {
            Text::decode(file).about(name)?;
            if key.private.is_none() {
                warn(
                    "this is taken as a classical WireGuard private key; a public one looks the same",
                );
            }
            key.public.clone()
        }
        Some(Item::Key(key)) => match (key.usable.clone().about(&name)?, &key.public) {
            (Some(KeyUse::Hpke), Some(public)) => {
                kem_key::read_any(file, kem::ALL).about(name)?;
                public.clone()
            }
            (_, Some(public)) if !key.private => public.clone(),
            _ => {
                let key = twinlock::keys::parse(name, file, &passphrase.callbacks())?;
                (&PublicKey::of(&*key)?).into()
            }
        },
        Some(Item::Certificate(_)) => {
            let chain = twinlock_pki::file::chain(file).about(name)?;
            chain[0].public_key().into()
        }
        Some(Item::Request(request)) => request.unverified_key().into(),
        Some(Item::Damaged(damage)) => return Err(Failure::new(&damage.cause)).about(name),
        // age's reader explains whatever else this may be.
        _ => return age_public_keys(path, file, passphrase),
    };
    Ok(vec![key])
}

fn age_public_keys(path: &Path, file: &[u8], passphrase: &PassphraseSource) -> Result<Vec<Public>> {
    let keys = match key_file::read_public(file) {
        Ok(keys) => keys.into_iter().map(AnyRecipient::Native).collect(),
        Err(_) => {
            let identity = Identity::parse_with(path.display(), file, &passphrase.callbacks())?;
            let keys = identity.public_keys()?;
            keys.into_iter()
                .map(Recipient::into_any)
                .collect::<Vec<_>>()
        }
    };
    Ok(keys.iter().map(Public::from).collect())
}
