//! The `twinlock-signature` stanza, which age ignores. docs/signed-files.md has the format.

use std::sync::Arc;

use twinlock_crypto::SystemRng;
use twinlock_crypto::aead::TAG_LEN;
use twinlock_crypto::hash::Hash;
use twinlock_crypto::kt256::Digest;
use twinlock_crypto::sign::{SigningKey, VerifyingKey};
use twinlock_keys::{Fingerprint, sign_key};

use crate::stanza::SIGNATURE;
use crate::{Error, FileKey, Stanza};

const VERSION: u8 = 1;
/// One size for every algorithm, so that the stanza says nothing of the signer.
const SEALED_LEN: usize = 5120;
const BODY_LEN: usize = SEALED_LEN - TAG_LEN;
/// Detached signatures have another label, and certificates and handshakes start with 0x30 or 0x20.
const LABEL: &[u8] = b"twinlock encrypted file signature v1\0";

/// A file's signature, with the signer that it claims. The claim only helps to find the
/// key: whoever verifies decides which key to trust.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Signature {
    /// The algorithm's name, in printable ASCII.
    pub algorithm: String,
    /// The fingerprint of the signer's public key.
    pub signer: Fingerprint,
    signature: Vec<u8>,
}

impl Signature {
    pub(crate) fn parse(body: &[u8]) -> Result<Self, Error> {
        let fields = || {
            let ([VERSION, name_len], rest) = body.split_first_chunk()? else {
                return None;
            };
            let (name, rest) = rest.split_at_checked((*name_len).into())?;
            let (signer, rest) = rest.split_first_chunk()?;
            let (len, rest) = rest.split_first_chunk()?;
            let (signature, padding) = rest.split_at_checked(u16::from_be_bytes(*len).into())?;
            let is_sound =
                name.iter().all(u8::is_ascii_graphic) && padding.iter().all(|it| *it == 0);
            is_sound.then(|| Self {
                algorithm: String::from_utf8_lossy(name).into(),
                signer: Fingerprint::from_bytes(*signer),
                signature: signature.into(),
            })
        };
        fields().ok_or(Error::SignatureFormat)
    }

    pub(crate) fn verify(
        &self,
        key: &dyn VerifyingKey,
        context: &[u8],
        digest: &Digest,
    ) -> Result<(), Error> {
        let verdict = key.verify(&[], &message(context, digest), &self.signature);
        verdict.map_err(|_| Error::BadSignature)
    }
}

/// A signature that waits for its content.
#[derive(Debug)]
pub(crate) struct Signer {
    pub(crate) key: Arc<dyn SigningKey>,
    pub(crate) context: Vec<u8>,
}

impl Signer {
    pub(crate) fn body(&self, digest: &Digest) -> Result<Vec<u8>, Error> {
        let (key, name) = (&*self.key, self.key.info().name);
        let signer = sign_key::fingerprint(key.info(), key.public_bytes());
        let signer = signer.map_err(|error| Error::Other(error.into()))?;
        let signature = key.sign(&[], &message(&self.context, digest), &mut SystemRng)?;
        let mut body = [
            &[VERSION, name.len() as u8][..],
            name.as_bytes(),
            signer.as_bytes(),
            &(signature.len() as u16).to_be_bytes(),
            &signature,
        ]
        .concat();
        if body.len() > BODY_LEN || name.len() > u8::MAX.into() {
            return Err(twinlock_crypto::Error::Length("signature").into());
        }
        body.resize(BODY_LEN, 0);
        Ok(body)
    }
}

fn message(context: &[u8], digest: &Digest) -> Vec<u8> {
    [LABEL, &Hash::Sha512.digest(&[context]), digest].concat()
}

/// Holds the place, and so fixes the header's length, until the content is known.
pub(crate) fn placeholder() -> Stanza {
    Stanza::new(SIGNATURE, &[], vec![0; SEALED_LEN])
}

/// The nonce is fixed, so a file key must seal only one body.
pub(crate) fn seal(body: &[u8], file_key: &FileKey) -> Result<Stanza, Error> {
    let mut stanza = placeholder();
    (file_key.signature_key()?).seal(&[0; 12], b"", body, &mut stanza.body)?;
    Ok(stanza)
}

/// The body of the one signature among `stanzas`; `None` if the file is not signed.
pub(crate) fn open(stanzas: &[Stanza], file_key: &FileKey) -> Result<Option<Vec<u8>>, Error> {
    let sealed = match stanzas {
        [] => return Ok(None),
        [only] if only.args.is_empty() && only.body.len() == SEALED_LEN => &only.body,
        _ => return Err(Error::SignatureFormat),
    };
    let mut body = vec![0; BODY_LEN];
    let opened = file_key
        .signature_key()?
        .open(&[0; 12], b"", sealed, &mut body);
    opened
        .map(|()| Some(body))
        .map_err(|_| Error::SignatureFormat)
}
