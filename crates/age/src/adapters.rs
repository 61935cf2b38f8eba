//! `Write` and `Read` over the payload, a chunk at a time on the caller's thread.

use std::fmt;
use std::io::{self, BufRead, Read, Write};
use std::ops::Range;

use twinlock_crypto::Secret;
use twinlock_crypto::kt256::{Leaves, Tree};

use crate::frame::Frame;
use crate::pipeline::{Batch, Transform};
use crate::stream::{CHUNK_LEN, Open, SEALED_LEN, Seal};
use crate::{Decryptor, Encryptor, Error, PayloadKey};

/// Encrypts what is written to it. Until [`Writer::finish`], the output lacks its last
/// chunk and does not decrypt.
pub struct Writer<W> {
    encryptor: Encryptor,
    frame: Frame<W>,
    tree: Option<Tree>,
    plaintext: Secret,
    filled: usize,
    sealed: Vec<u8>,
    /// `None` after a failure, when part of a chunk may be out.
    next_chunk: Option<u64>,
}

impl Encryptor {
    /// Starts a file whose content is then written piece by piece.
    pub fn into_writer<W: Write>(self, output: W) -> Result<Writer<W>, Error> {
        Ok(Writer {
            frame: self.begin(output)?,
            tree: self.tree(),
            encryptor: self,
            plaintext: Secret::zeroed(CHUNK_LEN),
            filled: 0,
            sealed: vec![0; SEALED_LEN],
            next_chunk: Some(0),
        })
    }
}

impl<W: Write> Writer<W> {
    /// Completes the file, and gives the output back.
    pub fn finish(mut self) -> Result<W, Error> {
        self.seal(true).map_err(Error::writing)?;
        self.encryptor.sign(self.tree)?;
        self.frame.finish(&self.encryptor.start())
    }

    fn seal(&mut self, at_end: bool) -> io::Result<()> {
        let first_chunk = self.next_chunk.take().ok_or_else(failed_earlier)?;
        let batch = Batch {
            first_chunk,
            bytes: &self.plaintext.expose()[..self.filled],
            at_end,
        };
        if let Some(tree) = &mut self.tree {
            tree.add(batch.bytes, Leaves::of(batch.bytes, first_chunk == 0));
        }
        let outcome = Seal(&self.encryptor.key).apply(batch, &mut self.sealed);
        outcome
            .error
            .map_or(Ok(()), Err)
            .map_err(io::Error::other)?;
        self.frame.write_all(&self.sealed[..outcome.len])?;
        (self.filled, self.next_chunk) = (0, Some(first_chunk + 1));
        Ok(())
    }
}

impl<W: Write> Write for Writer<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // A full chunk waits for one more byte, which shows that it is not the last.
        if self.filled == CHUNK_LEN && !bytes.is_empty() {
            self.seal(false)?;
        }
        let len = (&mut self.plaintext.expose_mut()[self.filled..]).write(bytes)?;
        self.filled += len;
        Ok(len)
    }

    /// Flushes whole chunks. The format has no way to send part of one.
    fn flush(&mut self) -> io::Result<()> {
        self.frame.flush()
    }
}

/// Yields a file's plaintext. Each chunk is authenticated first, but only the end of the
/// stream says that the file was whole. Its faults are `io::Error`s that hold an [`Error`].
pub struct Reader<'a> {
    input: Box<dyn BufRead + Send + 'a>,
    key: PayloadKey,
    plaintext: Secret,
    unread: Range<usize>,
    sealed: Vec<u8>,
    /// `None` after a failure.
    next_chunk: Option<u64>,
    complete: bool,
}

impl<'a> Decryptor<'a> {
    /// The plaintext, to be read piece by piece.
    pub fn into_reader(self, key: PayloadKey) -> Reader<'a> {
        Reader {
            input: self.input,
            key,
            plaintext: Secret::zeroed(CHUNK_LEN),
            unread: 0..0,
            sealed: Vec::with_capacity(SEALED_LEN),
            next_chunk: Some(0),
            complete: false,
        }
    }
}

impl Reader<'_> {
    fn open(&mut self, first_chunk: u64) -> Result<(), Error> {
        self.sealed.clear();
        let mut chunk = self.input.by_ref().take(SEALED_LEN as u64);
        let len = chunk.read_to_end(&mut self.sealed);
        if len.map_err(Error::reading)? == 0 {
            let offset = first_chunk * CHUNK_LEN as u64;
            return Err(Error::Truncated { offset });
        }
        let batch = Batch {
            first_chunk,
            bytes: &self.sealed,
            at_end: self.sealed.len() < SEALED_LEN,
        };
        let outcome = Open(&self.key.payload).apply(batch, self.plaintext.expose_mut());
        outcome.error.map_or(Ok(()), Err)?;
        if outcome.complete && !self.input.fill_buf().map_err(Error::reading)?.is_empty() {
            return Err(Error::TrailingData);
        }
        (self.unread, self.complete) = (0..outcome.len, outcome.complete);
        Ok(())
    }
}

impl BufRead for Reader<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.unread.is_empty() && !self.complete {
            let chunk = self.next_chunk.take().ok_or_else(failed_earlier)?;
            self.open(chunk).map_err(io::Error::other)?;
            self.next_chunk = Some(chunk + 1);
        }
        Ok(&self.plaintext.expose()[self.unread.clone()])
    }

    fn consume(&mut self, len: usize) {
        self.unread.start += len.min(self.unread.len());
    }
}

impl Read for Reader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.fill_buf()?.read(buffer)?;
        self.consume(len);
        Ok(len)
    }
}

fn failed_earlier() -> io::Error {
    io::Error::other("the stream failed earlier, and cannot go on")
}

impl<W> fmt::Debug for Writer<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Writer").finish_non_exhaustive()
    }
}

impl fmt::Debug for Reader<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader").finish_non_exhaustive()
    }
}
