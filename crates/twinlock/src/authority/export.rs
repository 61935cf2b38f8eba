//! A certificate and its key as PKCS#12 (RFC 7292), for Java, Windows and the like.

use std::path::Path;

use der::Encode;
use der::asn1::{BmpString, ObjectIdentifier};
use pkcs5::pbes2::Parameters;
use pkcs12::kdf::{Pkcs12KeyType, derive_key_utf8};
use twinlock_crypto::hash::Hash;
use twinlock_crypto::{Rng, SystemRng};
use twinlock_pki::Certificate;
use twinlock_pki::asn1::{OCTET_STRING, OID, SET, element, sequence, unsigned};
use twinlock_tls::Identity;

use super::prefix::with_extension;
use crate::error::{About, Error, ErrorKind, Result};
use crate::read::KEY_FILE;
use crate::{Callbacks, Secret, keys};

/// Of PBKDF2, and of the MAC's own derivation. Java takes no scrypt here.
const ITERATIONS: u32 = 100_000;

const DATA: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.113549.1.7.1");
const FRIENDLY_NAME: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.113549.1.9.20");
const LOCAL_KEY_ID: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.113549.1.9.21");
const SHA256: ObjectIdentifier = ObjectIdentifier::new_unwrap("2.16.840.1.101.3.4.2.1");
const NULL: u8 = 0x05;
const EXPLICIT: u8 = 0xa0;

/// A certificate, its intermediates and its key, which were found to belong together.
///
/// ```no_run
/// use twinlock::{Callbacks, Secret, authority::Bundle};
///
/// let bundle = Bundle::load("db", &Callbacks::new())?;
/// std::fs::write("db.p12", bundle.to_pkcs12(&Secret::from_slice(b"six random words"))?)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Bundle {
    /// What a key store calls it.
    name: String,
    chain: Vec<Certificate>,
    key: Secret,
}

impl Bundle {
    /// From `PREFIX.crt` and `PREFIX.key`.
    pub fn load(prefix: impl AsRef<Path>, callbacks: &Callbacks) -> Result<Self> {
        let [crt, key] = ["crt", "key"].map(|end| with_extension(prefix.as_ref(), end));
        let (chain, file) = twinlock_fs::read_together(&[&*crt, &*key], || {
            Ok::<_, Error>((KEY_FILE.read(&crt)?, KEY_FILE.read(&key)?))
        })?;
        let pkcs8 = keys::unlock(key.display(), file.expose(), callbacks)?;
        let identity = Identity::read(chain.expose(), pkcs8.expose());
        let identity = identity.about(format_args!("{} and {}", crt.display(), key.display()))?;
        Ok(Self {
            name: crt.file_stem().unwrap_or_default().to_string_lossy().into(),
            chain: identity.chain().into(),
            key: pkcs8,
        })
    }

    /// With the key under AES-256 and PBKDF2, the certificates in the clear, and HMAC-SHA-256
    /// over both. The passphrase must be text, since the format takes it as such.
    pub fn to_pkcs12(&self, passphrase: &Secret) -> Result<Vec<u8>> {
        let mut random = [[0; 16]; 3];
        SystemRng.fill(random.as_flattened_mut())?;
        let text = str::from_utf8(crate::keys::not_empty(passphrase)?).ok();
        text.and_then(|text| self.encode(text, random))
            .ok_or_else(|| {
                let cause = "PKCS#12 cannot take this passphrase or this file's name";
                Error::new(ErrorKind::Invalid, cause)
                    .with_hint("use ASCII, which every program takes")
            })
    }

    fn encode(&self, passphrase: &str, [salt, iv, mac_salt]: [[u8; 16]; 3]) -> Option<Vec<u8>> {
        // §4.2: these tie the key to its certificate. DER orders a SET by its encodings.
        let id = Hash::Sha256.digest(&[self.chain[0].as_der()]);
        let name = BmpString::from_utf8(&self.name).ok()?.to_der().ok()?;
        let mut attributes = [
            typed(FRIENDLY_NAME, SET, &name),
            typed(LOCAL_KEY_ID, SET, &octets(&id[..20])),
        ];
        attributes.sort();
        let attributes = element(SET, &attributes);

        let mut certificates = Vec::new();
        for (index, certificate) in self.chain.iter().enumerate() {
            let der = octets(certificate.as_der());
            let value = typed(pkcs12::PKCS_12_X509_CERT_OID, EXPLICIT, &der);
            let attributes = if index == 0 { &attributes[..] } else { &[] };
            certificates.extend(bag(pkcs12::PKCS_12_CERT_BAG_OID, &value, attributes));
        }
        let key = self.sealed_key(passphrase, &salt, iv)?;
        let key = bag(pkcs12::PKCS_12_PKCS8_KEY_BAG_OID, &key, &attributes);
        let [certificates, key] = [certificates, key].map(|bags| data(&sequence(&[&bags])));
        let safes = sequence(&[&certificates, &key]);
        let mac = mac_data(passphrase, &mac_salt, &safes)?;
        Some(sequence(&[&unsigned(3), &data(&safes), &mac]))
    }

    /// PKCS#8's EncryptedPrivateKeyInfo.
    fn sealed_key(&self, passphrase: &str, salt: &[u8], iv: [u8; 16]) -> Option<Vec<u8>> {
        let parameters = Parameters::generate_pbkdf2_sha256_aes256cbc(ITERATIONS, salt, iv).ok()?;
        let mut buffer = Secret::concat(&[self.key.expose(), &[0; 16]]);
        let sealed = parameters.encrypt_in_place(passphrase, buffer.expose_mut(), self.key.len());
        let scheme = pkcs5::EncryptionScheme::Pbes2(parameters).to_der().ok()?;
        Some(sequence(&[&scheme, &octets(sealed.ok()?)]))
    }
}

/// §5.1 and appendix B.4.
fn mac_data(passphrase: &str, salt: &[u8], safes: &[u8]) -> Option<Vec<u8>> {
    let rounds = ITERATIONS.try_into().ok()?;
    let key = derive_key_utf8::<sha2::Sha256>(passphrase, salt, Pkcs12KeyType::Mac, rounds, 32);
    let tag = Hash::Sha256.hmac(Secret::from(key.ok()?).expose(), &[safes]);
    let digest = sequence(&[&typed(SHA256, NULL, &[]), &octets(tag.expose())]);
    let rounds = unsigned(ITERATIONS.into());
    Some(sequence(&[&digest, &octets(salt), &rounds]))
}

fn bag(kind: ObjectIdentifier, value: &[u8], attributes: &[u8]) -> Vec<u8> {
    let (kind, value) = (element(OID, &[kind]), element(EXPLICIT, &[value]));
    sequence(&[&kind, &value, attributes])
}

/// A ContentInfo of plain data.
fn data(content: &[u8]) -> Vec<u8> {
    typed(DATA, EXPLICIT, &octets(content))
}

fn typed(kind: ObjectIdentifier, wrapper: u8, value: &[u8]) -> Vec<u8> {
    sequence(&[&element(OID, &[kind]), &element(wrapper, &[value])])
}

fn octets(bytes: &[u8]) -> Vec<u8> {
    element(OCTET_STRING, &[bytes])
}
