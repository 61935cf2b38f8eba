use std::io::{Read, Seek, SeekFrom, Write};
use std::num::NonZero;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use twinlock_crypto::aead::AeadKey;
use twinlock_crypto::kt256::Tree;
use twinlock_crypto::sign::SigningKey;
use twinlock_crypto::{Level, Rng, SystemRng};

use crate::frame::Frame;
use crate::signature::{self, Signer};
use crate::source::{Source, Stop};
use crate::stream::{self, Seal};
use crate::{Error, FileKey, Header, Recipient, Stanza, Wrapped, pipeline};

/// How to encrypt. By default: binary, no classical recipients, every core.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    armor: bool,
    allow_classical: bool,
    threads: Option<NonZero<usize>>,
}

impl Options {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether to write text, which is a third larger.
    #[must_use]
    pub fn armor(self, armor: bool) -> Self {
        Self { armor, ..self }
    }

    /// Whether to accept recipients that a quantum computer breaks. They are
    /// still refused beside post-quantum ones, whose protection they would undo.
    #[must_use]
    pub fn allow_classical(self, allow_classical: bool) -> Self {
        Self {
            allow_classical,
            ..self
        }
    }

    /// The most threads to use, the caller's included.
    #[must_use]
    pub fn threads(self, threads: NonZero<usize>) -> Self {
        Self {
            threads: Some(threads),
            ..self
        }
    }
}

/// A fresh file key, wrapped for its recipients and good for one file.
#[derive(Debug)]
pub struct Encryptor {
    header: Header,
    nonce: [u8; stream::NONCE_LEN],
    pub(crate) key: AeadKey,
    file_key: FileKey,
    /// Signing does not change the key, so a panic cannot leave it half changed.
    signer: Option<AssertUnwindSafe<Signer>>,
    level: Level,
    options: Options,
}

impl Encryptor {
    /// Checks the recipients and wraps a new file key for each.
    pub fn new(recipients: &[&dyn Recipient], options: Options) -> Result<Self, Error> {
        // Before any wrapping, which for each recipient may run a plugin.
        if recipients.len() > crate::MAX_STANZAS {
            return Err(Error::TooManyRecipients);
        }
        let file_key = FileKey::generate()?;
        let wrapped = recipients
            .iter()
            .map(|recipient| recipient.wrap_with_labels(&file_key))
            .collect::<Result<Vec<_>, _>>()?;
        let level = check(&wrapped, options)?;
        let stanzas: Vec<_> = wrapped.into_iter().flat_map(|each| each.stanzas).collect();
        let mut nonce = [0; stream::NONCE_LEN];
        SystemRng.fill(&mut nonce)?;
        Ok(Self {
            header: Header::new(&stanzas, &file_key)?,
            key: file_key.payload_key(&nonce)?,
            file_key,
            signer: None,
            nonce,
            level,
            options,
        })
    }

    /// Also signs the content with `key`, for `context`. Only recipients learn who signed.
    ///
    /// The signature is in the header, so the ciphertext waits in a temporary file, except
    /// with [`Encryptor::encrypt_seekable`].
    pub fn signed(mut self, key: Arc<dyn SigningKey>, context: &[u8]) -> Result<Self, Error> {
        self.set_signature(signature::placeholder())?;
        let context = context.into();
        self.signer = Some(AssertUnwindSafe(Signer { key, context }));
        Ok(self)
    }

    /// The header that the file will have. A new signature's stanza is still blank.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// The level of the weakest recipient. Unlike [`Header::level`], it includes
    /// what plugins say of their own stanzas.
    pub fn level(&self) -> Level {
        self.level
    }

    /// Encrypts all of `input` and returns its length. Neither side needs buffering.
    ///
    /// If this fails, what was written lacks its last chunk and will not decrypt.
    pub fn encrypt(
        mut self,
        input: impl Read + Send,
        output: impl Write + Send,
    ) -> Result<u64, Error> {
        let mut frame = self.begin(output)?;
        let len = self.seal(input, &mut frame)?;
        frame.finish(&self.start()).map(|_| len)
    }

    /// The same, but a signed binary file is written in place, its header last.
    pub fn encrypt_seekable(
        mut self,
        input: impl Read + Send,
        mut output: impl Write + Seek + Send,
    ) -> Result<u64, Error> {
        if self.signer.is_none() || self.options.armor {
            return self.encrypt(input, output);
        }
        let origin = output.stream_position().map_err(Error::Write)?;
        (output.write_all(&vec![0; self.start().len()])).map_err(Error::Write)?;
        let len = self.seal(input, &mut output)?;
        let mut finish = || {
            let end = output.stream_position()?;
            output.seek(SeekFrom::Start(origin))?;
            output.write_all(&self.start())?;
            output.seek(SeekFrom::Start(end))?;
            output.flush()
        };
        finish().map(|()| len).map_err(Error::Write)
    }

    pub(crate) fn begin<W: Write>(&self, output: W) -> Result<Frame<W>, Error> {
        let start = self.signer.is_none().then(|| self.start());
        Frame::new(output, self.options.armor, start.as_deref())
    }

    /// All that comes before the payload.
    pub(crate) fn start(&self) -> Vec<u8> {
        [self.header.as_bytes(), &self.nonce].concat()
    }

    /// What the plaintext must be given to, if it is to be signed.
    pub(crate) fn tree(&self) -> Option<Tree> {
        self.signer.as_ref().map(|_| Tree::default())
    }

    pub(crate) fn sign(&mut self, tree: Option<Tree>) -> Result<(), Error> {
        match self.signer.take().zip(tree) {
            Some((signer, tree)) => self.keep_signature(Some(signer.body(&tree.finish())?)),
            None => Ok(()),
        }
    }

    /// Has the file bear this signature, if there is one.
    pub(crate) fn keep_signature(&mut self, body: Option<Vec<u8>>) -> Result<(), Error> {
        if self.signer.is_some() {
            let what = "a new signature while re-encrypting";
            return Err(twinlock_crypto::Error::Unsupported(what).into());
        }
        body.map_or(Ok(()), |body| {
            self.set_signature(signature::seal(&body, &self.file_key)?)
        })
    }

    fn set_signature(&mut self, signature: Stanza) -> Result<(), Error> {
        if self.header.needs_passphrase() {
            return Err(Error::SignedPassphrase);
        }
        let mut stanzas = self.header.stanzas().to_vec();
        stanzas.retain(|stanza| !stanza.is_signature());
        stanzas.push(signature);
        self.header = Header::new(&stanzas, &self.file_key)?;
        Ok(())
    }

    /// Writes the payload, and completes the header.
    fn seal(
        &mut self,
        input: impl Read + Send,
        output: &mut (dyn Write + Send),
    ) -> Result<u64, Error> {
        let (stop, mut tree) = (Stop::default(), self.tree());
        let mut input = Source {
            reader: input,
            stop: stop.clone(),
        };
        let (seal, threads) = (Seal(&self.key), self.options.threads);
        let totals = pipeline::run(&seal, &mut input, output, threads, &stop, tree.as_mut())?;
        self.sign(tree).map(|()| totals.read)
    }
}

/// The weakest level, if these recipients may share a file.
fn check(wrapped: &[Wrapped], options: Options) -> Result<Level, Error> {
    let first_at = |level| wrapped.iter().position(|each| each.level == level);
    if wrapped.len() > 1 && first_at(Level::Symmetric).is_some() {
        return Err(Error::PassphraseNotAlone);
    }
    if let Some(index) = first_at(Level::Classical) {
        if wrapped.iter().any(|each| each.level != Level::Classical) {
            return Err(Error::MixedRecipients { index });
        }
        if !options.allow_classical {
            return Err(Error::ClassicalRecipient { index });
        }
    }
    if let Some(index) = wrapped
        .iter()
        .position(|each| each.labels != wrapped[0].labels)
    {
        return Err(Error::IncompatibleRecipients { index });
    }
    let levels = wrapped.iter().map(|each| each.level);
    levels.reduce(Level::weakest).ok_or(Error::NoRecipients)
}
