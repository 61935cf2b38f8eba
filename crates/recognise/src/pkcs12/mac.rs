//! A bundle's MAC (RFC 7292 §5.1). Without it, damage to a key under CBC yields another key.

use der::Decode;
use der::asn1::ObjectIdentifier;
use hmac::digest::{Digest, FixedOutputReset, block_api::BlockSizeUser};
use hmac::{KeyInit, Mac as _, SimpleHmac};
use pkcs12::kdf::{Pkcs12KeyType, derive_key_utf8};
use twinlock_crypto::Secret;

use crate::asn1;

const SHA1: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.3.14.3.2.26");
const SHA256: ObjectIdentifier = ObjectIdentifier::new_unwrap("2.16.840.1.101.3.4.2.1");
const SHA384: ObjectIdentifier = ObjectIdentifier::new_unwrap("2.16.840.1.101.3.4.2.2");
const SHA512: ObjectIdentifier = ObjectIdentifier::new_unwrap("2.16.840.1.101.3.4.2.3");

pub(super) struct Mac<'a> {
    hash: ObjectIdentifier,
    tag: &'a [u8],
    salt: &'a [u8],
    pub(super) iterations: i32,
}

impl<'a> Mac<'a> {
    pub(super) fn read(element: &'a [u8]) -> Option<Self> {
        let mut parts = asn1::fields(element);
        let mut digest = asn1::fields(parts.next()?);
        Some(Self {
            hash: ObjectIdentifier::from_der(asn1::fields(digest.next()?).next()?).ok()?,
            tag: asn1::content(digest.next()?),
            salt: asn1::content(parts.next()?),
            iterations: parts.next().map_or(Ok(1), i32::from_der).ok()?,
        })
    }

    /// Whether it shows that `content` has changed. One of another kind shows nothing.
    pub(super) fn refutes(&self, passphrase: &str, content: &[u8]) -> bool {
        let matches = match self.hash {
            SHA1 => Self::matches::<sha1::Sha1>,
            SHA256 => Self::matches::<sha2::Sha256>,
            SHA384 => Self::matches::<sha2::Sha384>,
            SHA512 => Self::matches::<sha2::Sha512>,
            _ => return false,
        };
        matches(self, passphrase, content) == Some(false)
    }

    /// `None` if the format cannot encode the passphrase.
    fn matches<D: Digest + FixedOutputReset + BlockSizeUser>(
        &self,
        passphrase: &str,
        content: &[u8],
    ) -> Option<bool> {
        let (purpose, len) = (Pkcs12KeyType::Mac, <D as Digest>::output_size());
        let key = derive_key_utf8::<D>(passphrase, self.salt, purpose, self.iterations, len);
        let state = SimpleHmac::<D>::new_from_slice(Secret::from(key.ok()?).expose()).ok()?;
        Some(state.chain_update(content).verify_slice(self.tag).is_ok())
    }
}
