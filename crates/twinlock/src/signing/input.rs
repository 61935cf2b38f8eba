//! What signing and verifying share: reading the data, and their complaints.

use std::io::{self, Read};

use twinlock_crypto::Error as Crypto;
use twinlock_crypto::sign::Prehash;

use crate::counted::Counted;
use crate::{Callbacks, Error, ErrorKind, Level, Result, Secret, read};

/// The most that is held in memory for an algorithm that needs its whole message.
const WHOLE_LIMIT: usize = 16 << 20;

pub(super) struct Input<'a, R> {
    name: &'a str,
    reader: Counted<R>,
}

impl<'a, R: Read> Input<'a, R> {
    pub(super) fn new(name: &'a str, reader: R, callbacks: &Callbacks) -> Self {
        let reader = Counted::new(reader, callbacks);
        Self { name, reader }
    }

    pub(super) fn feed(mut self, mut consume: impl FnMut(&[u8])) -> Result {
        let mut buffer = Secret::zeroed(256 << 10);
        loop {
            match self.reader.read(buffer.expose_mut()) {
                Ok(0) => return Ok(()),
                Ok(len) => consume(&buffer.expose()[..len]),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(read::failure(self.name, error)),
            }
        }
    }

    pub(super) fn digest(self, hash: Prehash) -> Result<Vec<u8>> {
        let mut hasher = hash.hasher();
        self.feed(|piece| hasher.update(piece))?;
        Ok(hasher.finish())
    }

    pub(super) fn whole(self) -> Result<Secret> {
        let name = self.name;
        read::all(self.reader, None, WHOLE_LIMIT, name)?.ok_or_else(|| {
            let cause =
                format!("{name} is over 16 MiB, the limit of a bare signature with this algorithm");
            Error::new(ErrorKind::TooLarge, cause)
                .with_hint("use a signature file, or use a composite key")
        })
    }
}

pub(super) fn bare_error(error: Crypto) -> Error {
    let (cause, fix) = match error {
        Crypto::Unsupported(_) => (
            "this algorithm's bare signatures have no context",
            "use a signature file, or no context",
        ),
        Crypto::Length(_) => (
            "a bare signature's context is at most 255 bytes",
            "shorten it, or use a signature file",
        ),
        other => return other.into(),
    };
    Error::new(ErrorKind::Usage, cause).with_hint(fix)
}

pub(crate) fn warn_if_classical(level: Level, callbacks: &Callbacks) {
    if level == Level::Classical {
        callbacks.warn("this signature is classical: a quantum computer could forge it");
    }
}
