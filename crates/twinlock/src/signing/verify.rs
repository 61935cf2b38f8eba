use std::io::Read;
use std::path::Path;

use twinlock_crypto::Error as Crypto;
use twinlock_crypto::sign::stream;
use twinlock_keys::Fingerprint;
use twinlock_keys::signature_file::Format;

use super::input::{Input, bare_error, warn_if_classical};
use super::public::PublicKey;
use super::signature::{Form, Signature};
use super::stamp::Stamp;
use crate::{Callbacks, Error, ErrorKind, Policy, Result, read};

/// Whose signatures to accept. Each check gives the key that signed; a classical one
/// passes with a warning.
#[derive(Clone, Debug)]
#[must_use]
pub struct Verify {
    pub(crate) keys: Vec<PublicKey>,
    pub(crate) context: Vec<u8>,
    policy: Option<Policy>,
    callbacks: Callbacks,
}

impl Verify {
    /// By any one of these keys, with no context.
    pub fn by(keys: impl IntoIterator<Item = PublicKey>) -> Self {
        Self {
            keys: keys.into_iter().collect(),
            context: Vec::new(),
            policy: None,
            callbacks: Callbacks::new(),
        }
    }

    /// The context that the signer gave.
    pub fn context(self, context: impl AsRef<[u8]>) -> Self {
        let context = context.as_ref().into();
        Self { context, ..self }
    }

    /// Refuses, as [`ErrorKind::TooWeak`], a good signature by a key that is below `policy`.
    pub fn policy(self, policy: Policy) -> Self {
        let policy = Some(policy);
        Self { policy, ..self }
    }

    /// Where warnings and progress go.
    pub fn callbacks(self, callbacks: Callbacks) -> Self {
        Self { callbacks, ..self }
    }

    /// Checks data in memory.
    pub fn bytes(&self, data: &[u8], signature: &Signature) -> Result<PublicKey> {
        self.stream(data, signature)
    }

    /// Checks a file's content. It fails if the file changes meanwhile.
    pub fn file(&self, path: impl AsRef<Path>, signature: &Signature) -> Result<PublicKey> {
        let (name, file) = (
            path.as_ref().display().to_string(),
            read::open(path.as_ref())?,
        );
        let stamp = Stamp::of(&file, Some(path.as_ref()));
        let verdict = self.named_stream(&name, &file, signature);
        stamp.confirm(&file, &name).and(verdict)
    }

    /// Checks all of `input`, which needs no buffering.
    pub fn stream(&self, input: impl Read, signature: &Signature) -> Result<PublicKey> {
        self.named_stream("the input", input, signature)
    }

    /// The same, with a `name` for messages.
    #[doc(hidden)]
    pub fn named_stream(
        &self,
        name: &str,
        input: impl Read,
        signature: &Signature,
    ) -> Result<PublicKey> {
        let (input, context) = (Input::new(name, input, &self.callbacks), &self.context[..]);
        let (signer, verdict) = match &signature.form {
            Form::File(file) => {
                let signer = self.find(&signature.name, file.signer, &file.algorithm)?;
                let verdict = if file.format() == Format::V2 {
                    stream::verify_kt256(&*signer.key, context, &input.kt256()?, &file.signature)
                } else {
                    let mut verifier = stream::Verifier::new(&*signer.key, context);
                    input.feed(|piece| verifier.update(piece))?;
                    verifier.finish(&file.signature)
                };
                (signer, verdict)
            }
            Form::Bare(bytes) => {
                let [signer] = &self.keys[..] else {
                    let cause = "a bare signature does not name its signer";
                    return Err(
                        Error::new(ErrorKind::Usage, cause).with_hint("give exactly one key")
                    );
                };
                let verdict = match signer.key.info().prehash {
                    Some(hash) => signer
                        .key
                        .verify_prehashed(context, &input.digest(hash)?, bytes),
                    None => signer.key.verify(context, input.whole()?.expose(), bytes),
                };
                (signer, verdict)
            }
        };
        verdict.map_err(|error| match error {
            Crypto::InvalidSignature => mismatch(name),
            other => bare_error(other),
        })?;
        self.admit(signer).map(|()| signer.clone())
    }

    /// The verdict on a signature of `signer`'s that has been found good.
    pub(crate) fn admit(&self, signer: &PublicKey) -> Result {
        let level = signer.level();
        if let Some(policy) = self.policy.filter(|policy| !policy.allows_signature(level)) {
            let cause = format!(
                "the signature by {signer} is good, but {level}, which is below the {} policy",
                policy.name()
            );
            let fix = match policy.allows_signature(signer.key.info().level) {
                true => "the weak link is a CA above the key; have a hybrid CA certify it",
                false => "have it signed with a hybrid key",
            };
            return Err(Error::new(ErrorKind::TooWeak, cause).with_hint(fix));
        }
        warn_if_classical(level, &self.callbacks);
        Ok(())
    }

    /// The trusted key that the signature in `name` claims to be from.
    pub(crate) fn find(
        &self,
        name: &str,
        signer: Fingerprint,
        algorithm: &str,
    ) -> Result<&PublicKey> {
        let is_named =
            |key: &&PublicKey| key.fingerprint() == signer && key.algorithm() == algorithm;
        self.keys.iter().find(is_named).ok_or_else(|| {
            let trusted = match &self.keys[..] {
                [key] => format!("{key} is {} ({})", key.fingerprint(), key.algorithm()),
                keys => format!("that is none of the {} trusted keys", keys.len()),
            };
            let cause = format!("{name} names the signer {signer} ({algorithm}), but {trusted}");
            Error::new(ErrorKind::BadSignature, cause)
                .with_hint("give the signer's public key, if you trust it")
        })
    }
}

fn mismatch(name: &str) -> Error {
    let cause = format!("the signature does not match {name}");
    Error::new(ErrorKind::BadSignature, cause)
        .with_hint("the data or the signature was changed, or the context is not the signer's")
}
