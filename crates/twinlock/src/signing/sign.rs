use std::io::Read;
use std::path::Path;

use twinlock_crypto::SystemRng;
use twinlock_crypto::sign::stream;
use twinlock_keys::signature_file::{Format, SignatureFile};

use super::input::{Input, bare_error, warn_if_classical};
use super::private::SigningKey;
use super::signature::{Form, Signature};
use super::stamp::Stamp;
use crate::{Callbacks, Error, ErrorKind, Result, read};

/// How to sign. It can be used again. A classical key signs with a warning.
#[derive(Clone, Debug)]
#[must_use]
pub struct Sign {
    pub(crate) key: SigningKey,
    pub(crate) context: Vec<u8>,
    bare: bool,
    format: Format,
    callbacks: Callbacks,
}

impl Sign {
    /// With this key, and no context.
    pub fn with(key: &SigningKey) -> Self {
        Self {
            key: key.clone(),
            context: Vec::new(),
            bare: false,
            format: Format::V1,
            callbacks: Callbacks::new(),
        }
    }

    /// What the signature is for. It is not stored: the verifier must give the same.
    pub fn context(self, context: impl AsRef<[u8]>) -> Self {
        let context = context.as_ref().into();
        Self { context, ..self }
    }

    /// Whether to make the algorithm's standard signature, for other tools. Composites then
    /// take data of any size, and other algorithms up to 16 MiB.
    ///
    /// Without a context that is also what signs certificates and handshakes, so never do
    /// it with a CA's or a server's key for data that someone else chose.
    pub fn bare(self, bare: bool) -> Self {
        Self { bare, ..self }
    }

    /// The version of the signature file. [`Format::V2`] is several times faster on large data,
    /// but the first release cannot verify it. A signature inside an encrypted file ignores this.
    pub fn format(self, format: Format) -> Self {
        Self { format, ..self }
    }

    /// Where warnings and progress go.
    pub fn callbacks(self, callbacks: Callbacks) -> Self {
        Self { callbacks, ..self }
    }

    /// Signs data in memory.
    pub fn bytes(&self, data: &[u8]) -> Result<Signature> {
        self.stream(data)
    }

    /// Signs a file's content. It fails if the file changes meanwhile.
    pub fn file(&self, path: impl AsRef<Path>) -> Result<Signature> {
        let (name, file) = (
            path.as_ref().display().to_string(),
            read::open(path.as_ref())?,
        );
        let stamp = Stamp::of(&file, Some(path.as_ref()));
        let signature = self.named_stream(&name, &file)?;
        stamp.confirm(&file, &name).map(|()| signature)
    }

    /// Signs all of `input`, which needs no buffering.
    pub fn stream(&self, input: impl Read) -> Result<Signature> {
        self.named_stream("the input", input)
    }

    /// The same, with a `name` for messages.
    #[doc(hidden)]
    pub fn named_stream(&self, name: &str, input: impl Read) -> Result<Signature> {
        let (key, context) = (&*self.key.key, &self.context[..]);
        let input = Input::new(name, input, &self.callbacks);
        if self.bare && self.format != Format::V1 {
            let cause = "a bare signature has no format 2";
            return Err(Error::new(ErrorKind::Usage, cause).with_hint("choose one or the other"));
        }
        let form = if self.bare {
            let signature = match key.info().prehash {
                Some(hash) => key.sign_prehashed(context, &input.digest(hash)?, &mut SystemRng),
                None => key.sign(context, input.whole()?.expose(), &mut SystemRng),
            };
            Form::Bare(signature.map_err(bare_error)?)
        } else {
            let signature = if self.format == Format::V2 {
                stream::sign_kt256(key, context, &input.kt256()?, &mut SystemRng)?
            } else {
                let mut signer = stream::Signer::new(key, context);
                input.feed(|piece| signer.update(piece))?;
                signer.finish(&mut SystemRng)?
            };
            Form::File(SignatureFile::new(key, signature)?.with_format(self.format))
        };
        warn_if_classical(key.info().level, &self.callbacks);
        let name = "the signature".into();
        Ok(Signature { name, form })
    }
}
