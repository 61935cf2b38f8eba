//! What a file can hold.

use std::sync::Arc;

use twinlock_age::{AnyRecipient, Header};
use twinlock_crypto::Level;
use twinlock_keys::Fingerprint;
use twinlock_keys::signature_file::SignatureFile;
use twinlock_pki::{Certificate, Request, RevocationList, Time};

/// An item, and where it is.
#[derive(Debug)]
#[non_exhaustive]
pub struct Found {
    /// What it is directly inside, such as `base64`, `tar` or `PKCS#12`.
    pub container: Option<&'static str>,
    /// Its file's name in an archive. A `!` leads into an archive within that one.
    pub member: Option<Arc<str>>,
    /// The line on which it starts, in a text.
    pub line: Option<usize>,
    /// What it is.
    pub item: Item,
}

/// One thing in a file. Its names come from the file: escape them before showing them.
#[derive(Debug)]
#[non_exhaustive]
pub enum Item {
    /// An encrypted age file.
    AgeFile(AgeFile),
    /// An age identity or recipient.
    AgeKey {
        /// The recipient, or the one that belongs to the identity.
        public: AnyRecipient,
        /// Whether it is an identity.
        private: bool,
    },
    /// An X.509 certificate.
    Certificate(Certificate),
    /// A certificate request.
    Request(Request),
    /// A revocation list.
    RevocationList(RevocationList),
    /// A key in PEM or DER.
    Key(Key),
    /// What `twinlock sign` writes.
    Signature(SignatureFile),
    /// A file that is one VPN key.
    VpnKey(VpnKey),
    /// A WireGuard or twinlock configuration.
    #[cfg(feature = "vpn")]
    VpnConfiguration(twinlock_vpn::config::Outline),
    /// Something of OpenSSH's or PuTTY's.
    Ssh(Foreign),
    /// Something of OpenPGP's.
    OpenPgp(Foreign),
    /// Parameters or a secret key, in PEM, DER or PKCS#12.
    Pkix(Foreign),
    /// A CMS, PKCS#7 or S/MIME message.
    Cms(Foreign),
    /// A JSON Web Key.
    Jwk(Foreign),
    /// A setting of nginx, Apache, HAProxy or OpenSSL.
    Tls(Foreign),
    /// The path or pattern of settings that a configuration includes.
    Include(String),
    /// Something that looks cryptographic or could hide what is, and why it was not understood.
    NotExamined(String),
    /// Something that is meant to be one of these, and cannot be read.
    Damaged(Damage),
}

/// What an age file shows without a key.
#[derive(Debug)]
#[non_exhaustive]
pub struct AgeFile {
    /// Whom it is for.
    pub header: Header,
    /// Whether it is in the text form.
    pub armored: bool,
    /// The length of its plaintext, if all of it was read and it is whole.
    pub plaintext_len: Option<u64>,
}

/// A public or private key in PEM or DER, of any algorithm.
#[derive(Debug)]
#[non_exhaustive]
pub struct Key {
    /// Whether it is the private half.
    pub private: bool,
    /// Whether it is under a passphrase.
    pub protected: bool,
    /// Its algorithm; `None` if a passphrase hides it.
    pub algorithm: Option<Algorithm>,
    /// The public half, if it is at hand.
    pub public: Option<Public>,
    /// What twinlock can do with it, if anything; an error if its algorithm refuses it.
    pub usable: Result<Option<KeyUse>, twinlock_keys::Error>,
}

/// What twinlock does with a [`Key`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum KeyUse {
    /// Signatures and certificates.
    Signing,
    /// HPKE.
    Hpke,
}

/// A public key, ready to hand on.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Public {
    /// The content of its file, with a final newline.
    pub text: String,
    /// Its fingerprint.
    pub fingerprint: Fingerprint,
}

/// A VPN key in a file of its own.
#[derive(Debug)]
#[non_exhaustive]
pub struct VpnKey {
    /// Whether it is private; `None` for WireGuard's, whose halves and pre-shared keys look alike.
    pub private: Option<bool>,
    /// Its suite.
    pub algorithm: Algorithm,
    /// The public half, taking a WireGuard key to be private.
    pub public: Public,
    /// The fingerprint of a WireGuard key, taking it to be public.
    pub fingerprint_if_public: Option<Fingerprint>,
}

/// What can be said of something that another program keeps.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Foreign {
    /// What it is.
    pub kind: Kind,
    /// What it relies on: a certificate's key and then its signature, or each type of recipient.
    pub algorithms: Vec<Algorithm>,
    /// Whose it is, if it says.
    pub subject: Option<String>,
    /// When it expires, if it does.
    pub expires: Option<Time>,
    /// The fingerprint of its public key, if that is at hand.
    pub fingerprint: Option<Fingerprint>,
    /// Anything else that bears on it.
    pub note: Option<&'static str>,
}

/// What a [`Foreign`] item is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// An encrypted file or message.
    Ciphertext,
    /// A private key.
    PrivateKey,
    /// A public key.
    PublicKey,
    /// A certificate.
    Certificate,
    /// A signature.
    Signature,
    /// The parameters of a group.
    Parameters,
    /// A choice of key exchanges.
    Setting,
}

/// An algorithm, as one item uses it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Algorithm {
    /// Its name, with the size for RSA where that can be seen.
    pub name: String,
    /// How well it resists a quantum computer; `None` if we do not know it.
    pub level: Option<Level>,
    /// Whether it encrypts or exchanges keys, and does not sign.
    pub encrypts: bool,
    /// Its object identifier, if the file names it by one.
    pub oid: Option<String>,
}

/// Why something could not be read.
#[derive(Debug)]
#[non_exhaustive]
pub struct Damage {
    /// What is damaged, for a list of many.
    pub summary: String,
    /// The cause and the fix.
    pub cause: String,
    /// False if it may be only a mention, as in prose and source code.
    pub certain: bool,
}

impl Foreign {
    pub(crate) fn new(kind: Kind, algorithms: impl IntoIterator<Item = Algorithm>) -> Self {
        Self {
            kind,
            algorithms: algorithms.into_iter().collect(),
            subject: None,
            expires: None,
            fingerprint: None,
            note: None,
        }
    }

    pub(crate) fn of_key(self, public: &[u8]) -> Self {
        let fingerprint = Some(Fingerprint::of(public));
        Self {
            fingerprint,
            ..self
        }
    }
}

impl Algorithm {
    pub(crate) fn signing(name: &str, level: impl Into<Option<Level>>) -> Self {
        Self {
            // An unknown one's name comes from the file, and could be of any length.
            name: format!("{name:.64}"),
            level: level.into(),
            encrypts: false,
            oid: None,
        }
    }

    pub(crate) fn encrypting(name: &str, level: impl Into<Option<Level>>) -> Self {
        Self {
            encrypts: true,
            ..Self::signing(name, level)
        }
    }
}

/// RSA and elliptic-curve keys can do either job, and in TLS 1.3 they only sign.
impl From<twinlock_pki::Algorithm> for Algorithm {
    fn from(known: twinlock_pki::Algorithm) -> Self {
        let encrypting = ["mlkem", "x25519", "x448", "dh", "rsa-oaep"];
        Self {
            encrypts: encrypting.iter().any(|start| known.name.starts_with(start)),
            oid: Some(known.oid),
            ..Self::signing(&known.name, known.level)
        }
    }
}

impl From<&twinlock_pki::PublicKey> for Public {
    fn from(key: &twinlock_pki::PublicKey) -> Self {
        Self {
            text: key.to_pem(),
            fingerprint: key.fingerprint(),
        }
    }
}

impl From<&AnyRecipient> for Public {
    fn from(key: &AnyRecipient) -> Self {
        Self {
            text: format!("{key}\n"),
            fingerprint: key.fingerprint(),
        }
    }
}

impl Item {
    pub(crate) fn damaged(cause: impl ToString, certain: bool) -> Self {
        Self::Damaged(Damage {
            summary: cause.to_string(),
            cause: cause.to_string(),
            certain,
        })
    }
}
