//! The file that holds a signature from [`twinlock_crypto::sign::stream`].
//!
//! It is a PEM block labelled `TWINLOCK SIGNATURE`, holding the version (1 or 2), the length
//! of the algorithm's name, that name, the signer's 16-byte fingerprint and the signature.

use alloc::{format, string::String, vec::Vec};

use twinlock_crypto::sign::SigningKey;

use crate::{Error, Fingerprint, pem, sign_key};

const LABEL: &str = "TWINLOCK SIGNATURE";

/// A version of the signature file, which decides how the data is hashed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Over SHA-512, or a composite's own hash, on one core. Every release verifies it.
    #[default]
    V1 = 1,
    /// Over KT256, on every core. Releases that lack this type refuse it as too new.
    V2 = 2,
}

impl Format {
    /// The version with this number.
    pub fn by_number(number: u8) -> Option<Self> {
        [Self::V1, Self::V2]
            .into_iter()
            .find(|it| it.number() == number)
    }

    /// Its number, which is the first byte of the block.
    pub fn number(self) -> u8 {
        self as u8
    }
}

/// A signature with the algorithm and signer that it claims. The claims only help to
/// find the key: whoever verifies decides which key to trust.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SignatureFile {
    /// The algorithm's name, in printable ASCII.
    pub algorithm: String,
    /// The fingerprint of the signer's public key.
    pub signer: Fingerprint,
    /// The signature itself.
    pub signature: Vec<u8>,
    format: Format,
}

impl SignatureFile {
    /// The version 1 file for a signature that `key` made.
    pub fn new(key: &dyn SigningKey, signature: Vec<u8>) -> Result<Self, Error> {
        let name = key.info().name;
        if !is_name(name.as_bytes()) {
            return Err(Error::UnknownAlgorithm(name.into()));
        }
        Ok(Self {
            algorithm: name.into(),
            signer: sign_key::fingerprint(key.info(), key.public_bytes())?,
            signature,
            format: Format::V1,
        })
    }

    /// The same, for a signature that was made in `format`.
    #[must_use]
    pub fn with_format(self, format: Format) -> Self {
        Self { format, ..self }
    }

    /// The version that it claims. Each has its own label, so a false claim fails to verify.
    pub fn format(&self) -> Format {
        self.format
    }

    /// The text of the file. A comment above the block repeats its claims for people.
    pub fn to_pem(&self) -> String {
        let (name, signer) = (&self.algorithm, self.signer);
        let header = [self.format.number(), name.len() as u8];
        let bytes = [&header, name.as_bytes(), signer.as_bytes(), &self.signature].concat();
        let remark = match self.format {
            Format::V1 => "",
            Format::V2 => ", format 2",
        };
        format!(
            "# {name} signature by {signer}{remark}\n{}",
            *pem::encode(LABEL, &bytes)
        )
    }

    /// The signature in a file; `None` if it is some other kind of file.
    pub fn read(file: &[u8]) -> Result<Option<Self>, Error> {
        let block = pem::only(file, &[LABEL]).map_err(|error| match error {
            Error::SeveralKeys => Error::Signature("holds more than one signature"),
            other => other,
        });
        block?
            .map(|block| Self::parse(block.bytes.expose()))
            .transpose()
    }

    /// The signature in the content of its PEM block.
    pub fn parse(bytes: &[u8]) -> Result<Self, Error> {
        let damaged = || Error::Signature("is damaged");
        let ([version, len], rest) = bytes.split_first_chunk().ok_or_else(damaged)?;
        let Some(format) = Format::by_number(*version) else {
            return Err(Error::Signature(
                "is damaged or from a newer version of twinlock",
            ));
        };
        let (name, rest) = rest.split_at_checked((*len).into()).ok_or_else(damaged)?;
        let (signer, signature) = rest.split_first_chunk().ok_or_else(damaged)?;
        if !is_name(name) {
            return Err(damaged());
        }
        Ok(Self {
            algorithm: String::from_utf8_lossy(name).into(),
            signer: Fingerprint::from_bytes(*signer),
            signature: signature.into(),
            format,
        })
    }
}

fn is_name(name: &[u8]) -> bool {
    (1..=64).contains(&name.len()) && name.iter().all(u8::is_ascii_graphic)
}
