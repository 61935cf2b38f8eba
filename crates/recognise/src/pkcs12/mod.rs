//! PKCS#12 (RFC 7292), which is also Java's usual key store.

mod mac;

use cbc::cipher::block_padding::Pkcs7;
use cbc::cipher::{BlockCipherDecrypt, BlockModeDecrypt, KeyInit, KeyIvInit};
use der::Decode;
use der::asn1::ObjectIdentifier;
use pkcs5::pbes2::{self, Kdf, PBES2_OID};
use pkcs12::kdf::{Pkcs12KeyType, derive_key_utf8};
use pkcs12::pbe_params::Pkcs12PbeParams;
use twinlock_crypto::{Level, Secret};

use self::mac::Mac;
use crate::scan::{MAX_WORK, Scan};
use crate::{Algorithm, Foreign, Item, Kind, asn1, x509};

const DATA: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.113549.1.7.1");
const ENCRYPTED: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.113549.1.7.6");

/// One thing in a bundle.
#[derive(Debug)]
#[non_exhaustive]
pub enum Bag {
    /// A certificate, in DER.
    Certificate(Vec<u8>),
    /// A revocation list, in DER.
    RevocationList(Vec<u8>),
    /// A private key, as plain PKCS#8.
    PrivateKey(Secret),
    /// A symmetric key or a password, which is not opened.
    Secret,
    /// A private key that stayed shut.
    LockedKey(Lock),
    /// Any number of bags that stayed shut; usually the certificates.
    Locked(Lock),
    /// A bag of some other type.
    Unknown,
}

/// Why a part of a bundle stayed shut.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Lock {
    /// The passphrase is missing or wrong.
    Passphrase,
    /// It is not under PBES2 with PBKDF2, SHA-2 and AES, nor PKCS#12's own 3DES or RC2.
    Cipher,
    /// The file asks for over 20 million iterations in all.
    Work,
}

/// The bags of a bundle, in order; `None` if it is damaged. The empty passphrase is always
/// tried. An HMAC with SHA-1 or SHA-2 is checked once `passphrase` has opened a part; otherwise the
/// bags are no more trustworthy than a plain file.
pub fn open(bundle: &[u8], passphrase: Option<&[u8]>) -> Option<Vec<Bag>> {
    Opener::new(passphrase, &mut { MAX_WORK }).bundle(bundle)
}

pub(crate) fn items(bundle: &[u8], line: Option<usize>, scan: &mut Scan<'_>) -> Option<()> {
    let passphrase = scan.passphrase;
    let bags = Opener::new(passphrase, &mut scan.work).bundle(bundle)?;
    let shut = |lock| match lock {
        Lock::Passphrase if passphrase.is_none() => "part of it needs its passphrase",
        Lock::Passphrase => "the passphrase does not open part of it",
        Lock::Cipher => "part of it is under an unknown cipher",
        Lock::Work => "opening it takes over 20 million iterations",
    };
    scan.inside("PKCS#12", line, |scan| {
        for bag in bags {
            let item = match bag {
                Bag::Certificate(der) => x509::part("CERTIFICATE", &der),
                Bag::RevocationList(der) => x509::part("X509 CRL", &der),
                Bag::PrivateKey(der) => x509::part("PRIVATE KEY", der.expose()),
                Bag::Secret => {
                    let algorithm = Algorithm::encrypting("shared-key", Level::Symmetric);
                    Item::Pkix(Foreign::new(Kind::PrivateKey, [algorithm]))
                }
                Bag::LockedKey(_) => x509::locked_key(None),
                Bag::Locked(lock) => Item::NotExamined(format!("a PKCS#12 bundle: {}", shut(lock))),
                Bag::Unknown => Item::NotExamined("a PKCS#12 bag is of an unknown type".into()),
            };
            scan.add(None, item);
        }
    });
    Some(())
}

struct Opener<'a> {
    passphrase: Option<&'a [u8]>,
    /// The iterations that are left.
    work: &'a mut u64,
    /// The passphrase, once it has opened a part. Until then, a wrong MAC may only mean a wrong one.
    proven: Option<&'a str>,
}

impl<'a> Opener<'a> {
    fn new(passphrase: Option<&'a [u8]>, work: &'a mut u64) -> Self {
        Self {
            passphrase,
            work,
            proven: None,
        }
    }

    fn bundle(&mut self, bundle: &[u8]) -> Option<Vec<Bag>> {
        let mut parts = asn1::fields(asn1::whole(bundle)?);
        let (kind, safes) = asn1::typed(parts.nth(1)?)?;
        let safes = (kind == DATA).then(|| asn1::octets(safes))?;
        let mut bags = Vec::new();
        for safe in asn1::fields(asn1::whole(safes.expose())?) {
            let content = match asn1::typed(safe)? {
                (DATA, content) => Ok(asn1::octets(content)),
                // RFC 5652 §8: a version, and then a type, a cipher and the content.
                (ENCRYPTED, content) => self.decrypt(asn1::fields(content).nth(1)?, 1),
                _ => Err(Lock::Cipher),
            };
            match content {
                Ok(content) => {
                    for bag in asn1::fields(asn1::whole(content.expose())?) {
                        bags.push(self.bag(bag)?);
                    }
                }
                Err(lock) => bags.push(Bag::Locked(lock)),
            }
        }
        if let Some((passphrase, mac)) = self.proven.zip(parts.next()) {
            let mac = Mac::read(mac)?;
            match self.spend(mac.iterations.unsigned_abs().into()) {
                Ok(()) if mac.refutes(passphrase, safes.expose()) => return None,
                Ok(()) => {}
                Err(lock) => bags.push(Bag::Locked(lock)),
            }
        }
        Some(bags)
    }

    fn bag(&mut self, bag: &[u8]) -> Option<Bag> {
        let (kind, value) = asn1::typed(bag)?;
        let inner = || Some(asn1::octets(asn1::typed(value)?.1).expose().to_vec());
        Some(match kind {
            pkcs12::PKCS_12_CERT_BAG_OID => Bag::Certificate(inner()?),
            pkcs12::PKCS_12_CRL_BAG_OID => Bag::RevocationList(inner()?),
            pkcs12::PKCS_12_KEY_BAG_OID => Bag::PrivateKey(Secret::from_slice(value)),
            pkcs12::PKCS_12_PKCS8_KEY_BAG_OID => {
                (self.decrypt(value, 0)).map_or_else(Bag::LockedKey, Bag::PrivateKey)
            }
            pkcs12::PKCS_12_SECRET_BAG_OID => Bag::Secret,
            _ => Bag::Unknown,
        })
    }

    /// `sealed` has a cipher and then the ciphertext, after `skip` other fields.
    fn decrypt(&mut self, sealed: &[u8], skip: usize) -> Result<Secret, Lock> {
        let mut fields = asn1::fields(sealed).skip(skip);
        let (cipher, data) = fields.next().zip(fields.next()).ok_or(Lock::Cipher)?;
        for passphrase in self.passphrase.into_iter().chain([&b""[..]]) {
            let mut plain = asn1::octets(data);
            let Some(len) = self.attempt(cipher, passphrase, plain.expose_mut())? else {
                continue;
            };
            plain.truncate(len);
            // CBC has no tag, and one wrong passphrase in 256 gives valid padding.
            let is_whole = |it: &[u8]| it[0] == asn1::SEQUENCE && it.len() == len;
            if asn1::whole(plain.expose()).is_some_and(is_whole) {
                if !passphrase.is_empty() {
                    self.proven = str::from_utf8(passphrase).ok();
                }
                return Ok(plain);
            }
        }
        Err(Lock::Passphrase)
    }

    /// Decrypts in place, and gives the length if the padding is right.
    fn attempt(
        &mut self,
        cipher: &[u8],
        passphrase: &[u8],
        data: &mut [u8],
    ) -> Result<Option<usize>, Lock> {
        let mut fields = asn1::fields(cipher);
        let (oid, parameters) = fields.next().zip(fields.next()).ok_or(Lock::Cipher)?;
        let oid = ObjectIdentifier::from_der(oid).map_err(|_| Lock::Cipher)?;
        if oid == PBES2_OID {
            let parameters = pbes2::Parameters::from_ber(parameters).map_err(|_| Lock::Cipher)?;
            let Kdf::Pbkdf2(kdf) = &parameters.kdf else {
                return Err(Lock::Cipher);
            };
            self.spend(kdf.iteration_count.into())?;
            return match parameters.decrypt_in_place(passphrase, data) {
                Err(pkcs5::Error::UnsupportedAlgorithm { .. }) => Err(Lock::Cipher),
                plain => Ok(plain.ok().map(<[u8]>::len)),
            };
        }
        let parameters = Pkcs12PbeParams::from_ber(parameters).map_err(|_| Lock::Cipher)?;
        self.spend(parameters.iterations.unsigned_abs().into())?;
        Ok(match oid {
            pkcs12::PKCS_12_PBE_WITH_SHAAND3_KEY_TRIPLE_DES_CBC => {
                legacy::<des::TdesEde3>(&parameters, 24, passphrase, data)
            }
            pkcs12::PKCS_12_PBEWITH_SHAAND40_BIT_RC2_CBC => {
                legacy::<rc2::Rc2>(&parameters, 5, passphrase, data)
            }
            _ => return Err(Lock::Cipher),
        })
    }

    fn spend(&mut self, iterations: u64) -> Result<(), Lock> {
        *self.work = self.work.checked_sub(iterations).ok_or(Lock::Work)?;
        Ok(())
    }
}

/// Appendices B and C, which Windows, macOS and older OpenSSL and Java write.
fn legacy<C: KeyInit + BlockCipherDecrypt>(
    parameters: &Pkcs12PbeParams,
    key_len: usize,
    passphrase: &[u8],
    data: &mut [u8],
) -> Option<usize> {
    let (text, salt) = (str::from_utf8(passphrase).ok()?, parameters.salt.as_bytes());
    let derive = |purpose, len| {
        let key = derive_key_utf8::<sha1::Sha1>(text, salt, purpose, parameters.iterations, len);
        key.ok().map(Secret::from)
    };
    let key = derive(Pkcs12KeyType::EncryptionKey, key_len)?;
    let iv = derive(Pkcs12KeyType::Iv, 8)?;
    let cipher = cbc::Decryptor::<C>::new_from_slices(key.expose(), iv.expose()).ok()?;
    Some(cipher.decrypt_padded::<Pkcs7>(data).ok()?.len())
}
