use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::num::NonZero;

use twinlock_crypto::aead::AeadKey;
use twinlock_crypto::kt256::Tree;
use twinlock_crypto::sign::VerifyingKey;

use crate::header::VERSION_LINE;
use crate::source::{Source, Stop};
use crate::spool::{Spool, Tee};
use crate::stream::{self, Open, Reseal};
use crate::{
    Encryptor, Error, FileKey, Header, Identity, Signature, Stanza, armor, pipeline, signature,
    sniff,
};

/// Reads larger than this bypass the buffer, so a binary payload is not copied through it.
const BUFFER_LEN: usize = 32 * 1024;

/// A file, binary or armored, whose header has been read.
pub struct Decryptor<'a> {
    pub(crate) input: Box<dyn BufRead + Send + 'a>,
    header: Header,
    nonce: [u8; stream::NONCE_LEN],
    armored: bool,
    threads: Option<NonZero<usize>>,
    stop: Stop,
}

/// Proof that an identity matched and the header is authentic. It opens one file.
#[derive(Debug)]
pub struct PayloadKey {
    pub(crate) payload: AeadKey,
    file_key: FileKey,
    signatures: Vec<Stanza>,
}

impl PayloadKey {
    /// Who claims to have signed the file, or [`Error::Unsigned`]. Nothing is checked yet.
    pub fn signature(&self) -> Result<Signature, Error> {
        Signature::parse(&self.signature_body()?.ok_or(Error::Unsigned)?)
    }

    /// Gives the file's signature, if it has one, to the file that is to take its place.
    /// [`Decryptor::reencrypt`] does this itself; call it to see the final header sooner.
    pub fn pass_signature_to(&self, encryptor: &mut Encryptor) -> Result<(), Error> {
        encryptor.keep_signature(self.signature_body()?)
    }

    fn signature_body(&self) -> Result<Option<Vec<u8>>, Error> {
        signature::open(&self.signatures, &self.file_key)
    }
}

impl<'a> Decryptor<'a> {
    /// Reads the header. `input` needs no buffering.
    pub fn new(input: impl Read + Send + 'a) -> Result<Self, Error> {
        let stop = Stop::default();
        let mut input = BufReader::with_capacity(
            BUFFER_LEN,
            Source {
                reader: input,
                stop: stop.clone(),
            },
        );
        let first = input.fill_buf().map_err(Error::reading)?.first();
        let armored = first.is_some_and(|byte| *byte == b'-' || byte.is_ascii_whitespace());
        let mut input: Box<dyn BufRead + Send> = if armored {
            Box::new(armor::Reader::new(input))
        } else {
            Box::new(input)
        };

        let mut start = Vec::new();
        input
            .by_ref()
            .take(VERSION_LINE.len() as u64)
            .read_to_end(&mut start)
            .map_err(Error::reading)?;
        if start != VERSION_LINE.as_bytes() {
            return Err(sniff::explain(start, input));
        }
        let header = Header::read_after_version(&mut input)?;
        let mut nonce = [0; stream::NONCE_LEN];
        input
            .read_exact(&mut nonce)
            .map_err(|error| match error.kind() {
                ErrorKind::UnexpectedEof => Error::TruncatedHeader,
                _ => Error::reading(error),
            })?;
        Ok(Self {
            input,
            header,
            nonce,
            armored,
            threads: None,
            stop,
        })
    }

    /// The most threads to use, the caller's included. The default is one a core.
    #[must_use]
    pub fn threads(self, threads: NonZero<usize>) -> Self {
        Self {
            threads: Some(threads),
            ..self
        }
    }

    /// Whom the file is for.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// Whether the file is in the text form.
    pub fn is_armored(&self) -> bool {
        self.armored
    }

    /// Tries the identities in order. After [`Error::NoMatch`], others may be tried.
    pub fn unlock(&self, identities: &[&dyn Identity]) -> Result<PayloadKey, Error> {
        let found = identities
            .iter()
            .find_map(|identity| identity.unwrap(self.header.stanzas()).transpose());
        let file_key = found.ok_or(Error::NoMatch)??;
        self.header.verify(&file_key)?;
        let stanzas = self.header.stanzas().iter();
        Ok(PayloadKey {
            payload: file_key.payload_key(&self.nonce)?,
            file_key,
            signatures: stanzas.filter(|it| it.is_signature()).cloned().collect(),
        })
    }

    /// Writes the plaintext and returns its length.
    ///
    /// Each chunk is authenticated before it is written, but only `Ok` says that
    /// the file was whole: after an error, `output` holds a true prefix.
    pub fn decrypt(
        mut self,
        key: &PayloadKey,
        mut output: impl Write + Send,
    ) -> Result<u64, Error> {
        let (open, input) = (Open(&key.payload), &mut self.input);
        pipeline::run(&open, input, &mut output, self.threads, &self.stop, None)
            .map(|totals| totals.written)
    }

    /// The same, and then checks that `signer` signed it for `context`.
    ///
    /// What it writes is unchecked until it returns `Ok`, so nothing may use `output` before.
    /// For any other output, see [`Decryptor::verified`].
    pub fn decrypt_and_verify(
        mut self,
        key: &PayloadKey,
        signer: &dyn VerifyingKey,
        context: &[u8],
        mut output: impl Write + Send,
    ) -> Result<u64, Error> {
        let (signature, mut tree) = (key.signature()?, Tree::default());
        let (open, input) = (Open(&key.payload), &mut self.input);
        let totals = pipeline::run(
            &open,
            input,
            &mut output,
            self.threads,
            &self.stop,
            Some(&mut tree),
        )?;
        signature.verify(signer, context, &tree.finish())?;
        Ok(totals.written)
    }

    /// Checks that `signer` signed the content for `context`, and gives a file to decrypt.
    ///
    /// That is a private copy of the ciphertext, since a fellow recipient could change the
    /// original between two readings.
    pub fn verified(
        self,
        key: &PayloadKey,
        signer: &dyn VerifyingKey,
        context: &[u8],
    ) -> Result<Decryptor<'static>, Error> {
        let mut spool = Spool::new()?;
        let (header, nonce, armored, threads) =
            (self.header.clone(), self.nonce, self.armored, self.threads);
        let copying = Decryptor {
            input: Box::new(BufReader::new(Tee(self.input, &mut spool))),
            ..self
        };
        copying.decrypt_and_verify(key, signer, context, io::sink())?;
        Ok(Decryptor {
            input: Box::new(spool.replay()?),
            header,
            nonce,
            armored,
            threads,
            stop: Stop::default(),
        })
    }

    /// Writes the same content as the file that `encryptor` describes, and returns
    /// the length of the plaintext, which exists only a chunk at a time, in memory. A signature
    /// carries over, unchecked.
    ///
    /// Only `Ok` says that the input was whole: after an error, discard `output`.
    pub fn reencrypt(
        mut self,
        key: &PayloadKey,
        mut encryptor: Encryptor,
        output: impl Write + Send,
    ) -> Result<u64, Error> {
        // The pipeline counts what it writes, which here is not plaintext.
        let plain = |written| stream::plaintext_len(written).unwrap_or(0);
        key.pass_signature_to(&mut encryptor)?;
        let mut frame = encryptor.begin(output)?;
        let reseal = Reseal {
            old: &key.payload,
            new: &encryptor.key,
        };
        match pipeline::run(
            &reseal,
            &mut self.input,
            &mut frame,
            self.threads,
            &self.stop,
            None,
        ) {
            Ok(totals) => frame
                .finish(&encryptor.start())
                .map(|_| plain(totals.written)),
            Err(Error::Truncated { offset }) => Err(Error::Truncated {
                offset: plain(offset),
            }),
            Err(error) => Err(error),
        }
    }

    /// The length of the plaintext if the file is whole, worked out without a key;
    /// `None` if no whole file has this size.
    ///
    /// Given `file_len`, a binary file is not read further.
    pub fn plaintext_len(mut self, file_len: Option<u64>) -> Result<Option<u64>, Error> {
        let payload_len = match file_len {
            Some(len) if !self.armored => {
                len.saturating_sub((self.header.as_bytes().len() + self.nonce.len()) as u64)
            }
            _ => io::copy(&mut self.input, &mut io::sink()).map_err(Error::reading)?,
        };
        Ok(stream::plaintext_len(payload_len))
    }
}

impl std::fmt::Debug for Decryptor<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Decryptor")
            .field("armored", &self.armored)
            .finish_non_exhaustive()
    }
}
