//! Private signing keys in their files, with or without a passphrase.

use std::fmt::Display;
use std::path::Path;

use twinlock_crypto::sign::{self, SigningKey};
use twinlock_crypto::{Secret, SystemRng};
use twinlock_keys::Error as KeyError;
use twinlock_keys::{pem, private_file, protected, sign_key};
use twinlock_recognise::Item;
use twinlock_recognise::pkcs12::{self, Bag, Lock};

use crate::Callbacks;
use crate::error::{About, Error, ErrorKind, Result};
use crate::read::KEY_FILE;

/// The signing key in the file at `path`.
pub(crate) fn load(path: &Path, callbacks: &Callbacks) -> Result<Box<dyn SigningKey>> {
    parse(path.display(), KEY_FILE.read(path)?.expose(), callbacks)
}

/// The signing key in the file called `name`, asking for its passphrase if it has one.
pub fn parse(
    name: impl Display,
    file: &[u8],
    callbacks: &Callbacks,
) -> Result<Box<dyn SigningKey>> {
    let pkcs8 = unlock(&name, file, callbacks)?;
    sign_key::read_private(pkcs8.expose(), sign::ALL)
        .map_err(|error| explain(pkcs8.expose(), error).about(name))
}

/// The private key in `file`, of any algorithm, as plain PKCS#8.
pub fn unlock(name: impl Display, file: &[u8], callbacks: &Callbacks) -> Result<Secret> {
    let file = unbundle(&name, file, callbacks)?;
    let file = file.expose();
    let key = match private_file::read(file) {
        Err(KeyError::Protected) => protected::unlock(file, callbacks.passphrase(&name)?.expose()),
        other => other,
    };
    key.map_err(|error| explain(file, error).about(name))
}

/// `file` as it is, or if it is PKCS#12, its certificates and keys as PEM.
pub fn unbundle(name: impl Display, file: &[u8], callbacks: &Callbacks) -> Result<Secret> {
    open_bundle(name, file, callbacks, true)
}

/// The same, but with no passphrase asked for a key.
pub fn unbundle_certificates(
    name: impl Display,
    file: &[u8],
    callbacks: &Callbacks,
) -> Result<Secret> {
    open_bundle(name, file, callbacks, false)
}

fn open_bundle(
    name: impl Display,
    file: &[u8],
    callbacks: &Callbacks,
    with_keys: bool,
) -> Result<Secret> {
    let lock = |bags: &[Bag]| {
        bags.iter().find_map(|bag| match bag {
            Bag::Locked(lock) => Some(*lock),
            Bag::LockedKey(lock) if with_keys => Some(*lock),
            _ => None,
        })
    };
    let Some(mut bags) = pkcs12::open(file, None) else {
        return Ok(Secret::from_slice(file));
    };
    if lock(&bags) == Some(Lock::Passphrase) {
        let opened = pkcs12::open(file, Some(callbacks.passphrase(&name)?.expose()));
        bags = opened.ok_or(KeyError::Malformed).about(&name)?;
    }
    let error = match lock(&bags) {
        Some(Lock::Passphrase) => KeyError::WrongPassphrase.into(),
        Some(Lock::Work) => KeyError::CostlyProtection.into(),
        Some(_) => Error::new(
            ErrorKind::Invalid,
            "part of this PKCS#12 bundle is under an unknown cipher",
        )
        .with_hint("convert it with `openssl pkcs12 -legacy -noenc -in FILE`"),
        None => {
            let block = |bag: &Bag| match bag {
                Bag::Certificate(der) => Some(pem::encode("CERTIFICATE", der)),
                Bag::PrivateKey(der) => Some(pem::encode("PRIVATE KEY", der.expose())),
                _ => None,
            };
            let blocks: Vec<_> = bags.iter().filter_map(block).collect();
            let parts: Vec<_> = blocks.iter().map(|block| block.as_bytes()).collect();
            return Ok(Secret::concat(&parts));
        }
    };
    Err(Error::about(error, name))
}

/// The content of a private key's file.
pub fn file_content(key: &dyn SigningKey, passphrase: Option<Secret>) -> Result<Secret> {
    let mut pem = sign_key::private_to_pem(key)?;
    if let Some(passphrase) = passphrase {
        pem = protected::lock(pem.as_bytes(), not_empty(&passphrase)?, &mut SystemRng)?;
    }
    Ok(Secret::from_slice(pem.as_bytes()))
}

/// A new passphrase. An empty one would only seem to protect.
pub(crate) fn not_empty(passphrase: &Secret) -> Result<&[u8]> {
    let bytes = Some(passphrase.expose()).filter(|bytes| !bytes.is_empty());
    Ok(bytes.ok_or(twinlock_age::Error::EmptyPassphrase)?)
}

/// Says what `file` holds in place of a signing key.
pub fn explain(file: &[u8], error: KeyError) -> Error {
    let other_key =
        |cause: &str| Error::new(ErrorKind::NotASigningKey, cause).with_hint("make a signing key");
    let found = twinlock_recognise::all(file);
    let first = found.iter().find(|found| found.container.is_none());
    match (&error, first.map(|found| &found.item)) {
        (KeyError::UnknownAlgorithm(_), Some(Item::Key(key))) => match &key.algorithm {
            Some(algorithm) => {
                let name = &algorithm.name;
                other_key(&format!("twinlock has no signatures with {name} keys"))
            }
            None => error.into(),
        },
        (KeyError::NoKey, Some(Item::Certificate(_))) => {
            let cause = "this is a certificate, with no private key beside it";
            Error::new(ErrorKind::Invalid, cause).with_hint("give the .key file")
        }
        (KeyError::NoKey, Some(Item::AgeFile(_) | Item::AgeKey { .. })) => {
            other_key("this is for encrypting files, not for signing")
        }
        _ => error.into(),
    }
}
