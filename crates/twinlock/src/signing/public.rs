//! Public keys.

use std::collections::HashSet;
use std::fmt::{self, Display};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use twinlock_crypto::sign::{self, VerifyingKey};
use twinlock_keys::{Fingerprint, Text, pem, sign_key};
use twinlock_pki::{Algorithms, Certificate, Purpose, Time, Verifier, file};

use crate::error::About;
use crate::read::Whole;
use crate::{Callbacks, Error, ErrorKind, Level, Policy, Result, keys, read, trust};

/// A signer's public key. It displays as the name of its file.
#[derive(Clone, Debug)]
pub struct PublicKey {
    pub(crate) key: Arc<dyn VerifyingKey>,
    fingerprint: Fingerprint,
    level: Level,
    pem: String,
    name: String,
    certificate: Option<Certificate>,
    /// The file that it came from, which no output may replace.
    pub(crate) source: Option<PathBuf>,
}

impl PublicKey {
    /// The key in a file, PEM or DER. A certificate gives its key, and is not itself checked.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let file = read::KEY_FILE.read(path.as_ref())?;
        Ok(Self::read(path.as_ref().display(), file.expose())?.kept_in(&path))
    }

    /// The key in a file's content.
    pub fn parse(file: impl AsRef<[u8]>) -> Result<Self> {
        Self::read("the public key", file.as_ref())
    }

    /// The same, with a `name` for messages.
    pub fn read(name: impl Display, file: &[u8]) -> Result<Self> {
        let keys = <[Self; 1]>::try_from(Self::read_all(&name, file)?);
        keys.map(|[key]| key).map_err(|keys| {
            let cause = format!("{name} holds {} keys where one is expected", keys.len());
            Error::new(ErrorKind::Invalid, cause)
                .with_hint("load all of them, or keep one in a file")
        })
    }

    /// Every signer in a file: its public keys, and the keys of its certificates, which are not
    /// checked. The CAs that follow a certificate are not signers.
    pub fn load_all(path: impl AsRef<Path>) -> Result<Vec<Self>> {
        let file = read::KEY_FILE.read(path.as_ref())?;
        let keys = Self::read_all(path.as_ref().display(), file.expose())?;
        Ok(keys.into_iter().map(|key| key.kept_in(&path)).collect())
    }

    /// The same for a file's content, with a `name` for messages.
    pub fn read_all(name: impl Display, file: &[u8]) -> Result<Vec<Self>> {
        let leaves = leaves(file).about(&name)?.into_iter();
        let mut keys = leaves
            .map(|leaf| Self::of_certificate(&name, leaf))
            .collect::<Result<Vec<_>>>()?;
        for block in Text::decode(file).iter().flat_map(pem::blocks) {
            let block = block.about(&name)?;
            if block.label == "PUBLIC KEY" {
                let place = format!("{name}, line {}", block.line);
                keys.push(Self::of_key(place, block.bytes.expose())?);
            }
        }
        match &mut keys[..] {
            // This reads DER, and explains a file that has no key.
            [] => keys.push(Self::of_key(name, file)?),
            [only] => only.name = name.to_string(),
            _ => {}
        }
        Ok(keys)
    }

    /// The key in a certificate that is valid now, is for code signing, and leads to a CA in
    /// the file `ca`, or to the CA with that prefix. Its [level](PublicKey::level) is that of the whole chain.
    ///
    /// With `lists`, it also needs a current revocation list from its issuer.
    pub fn load_certified(
        certificate: impl AsRef<Path>,
        ca: impl AsRef<Path>,
        lists: &[PathBuf],
        callbacks: &Callbacks,
    ) -> Result<Self> {
        let path = certificate.as_ref();
        let anchors = trust::anchors(&[ca.as_ref().into()], Whole::read, callbacks)?;
        // The level is judged with the signature, once that is known to be good.
        let verifier = Verifier::trusting(&anchors, Algorithms::standard())?
            .with_policy(Policy::KeyExchange)
            .with_revocation_lists(trust::lists(lists, Whole::read)?)?;
        let given = read::KEY_FILE.parse(path, file::chain)?;
        if given[0].is_ca() {
            let cause = format!("certificate {} is a CA's", given[0]);
            return Err(Error::new(ErrorKind::BadSignature, cause)
                .with_hint("issue a code-signing certificate from it, and sign with that"));
        }
        let chain = verifier.verify(&given[0], &given[1..], Purpose::CodeSigning, Time::now());
        let chain = chain.map_err(|error| Error::beneath(ErrorKind::BadSignature, error))?;
        if !lists.is_empty() {
            trust::warn_of_unchecked(&chain, callbacks);
        }
        Ok(Self {
            level: chain.level(),
            ..Self::of_certificate(path.display(), chain.leaf().clone())?
        }
        .kept_in(path))
    }

    fn of_certificate(name: impl Display, certificate: Certificate) -> Result<Self> {
        let key = Self::of_key(name, certificate.public_key().as_der())?;
        let certificate = Some(certificate);
        Ok(Self { certificate, ..key })
    }

    fn kept_in(self, path: impl AsRef<Path>) -> Self {
        let source = std::path::absolute(path).ok();
        Self { source, ..self }
    }

    fn of_key(name: impl Display, file: &[u8]) -> Result<Self> {
        let key =
            sign_key::read_public(file, sign::ALL).map_err(|error| keys::explain(file, error));
        let key = key.about(&name)?;
        Ok(Self {
            fingerprint: sign_key::fingerprint(key.info(), key.as_bytes())?,
            pem: sign_key::public_to_pem(key.info(), key.as_bytes())?,
            level: key.info().level,
            key: key.into(),
            name: name.to_string(),
            certificate: None,
            source: None,
        })
    }

    /// The name of its algorithm.
    pub fn algorithm(&self) -> &'static str {
        self.key.info().name
    }

    /// How well it resists a quantum computer.
    pub fn level(&self) -> Level {
        self.level
    }

    /// What signatures name it by.
    pub fn fingerprint(&self) -> Fingerprint {
        self.fingerprint
    }

    /// The certificate that it was taken from.
    pub fn certificate(&self) -> Option<&Certificate> {
        self.certificate.as_ref()
    }

    /// The content of its file.
    pub fn to_pem(&self) -> &str {
        &self.pem
    }
}

/// The end of each chain in a file; none if the file is of another kind.
fn leaves(file: &[u8]) -> Result<Vec<Certificate>, twinlock_pki::Error> {
    let mut all = match file::certificates(file) {
        Err(twinlock_pki::Error::Missing(_)) => return Ok(Vec::new()),
        all => all?,
    };
    // A version 1 root cannot say that it is a CA.
    let issuers = HashSet::<_>::from_iter(all.iter().map(|it| it.issuer().to_string()));
    all.retain(|it| !it.is_ca() && !issuers.contains(&it.subject().to_string()));
    if all.is_empty() {
        all.push(file::chain(file)?.remove(0));
    }
    Ok(all)
}

impl PartialEq for PublicKey {
    fn eq(&self, other: &Self) -> bool {
        self.pem == other.pem
    }
}

impl Eq for PublicKey {}

impl Display for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}
