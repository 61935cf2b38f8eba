//! What signing and verifying share: reading the data, and their complaints.

use std::io::Read;
use std::sync::{Mutex, PoisonError};

use twinlock_crypto::Error as Crypto;
use twinlock_crypto::kt256::{self, Leaves, Tree};
use twinlock_crypto::sign::Prehash;

use super::spread::spread;
use crate::counted::Counted;
use crate::{Callbacks, Error, ErrorKind, Level, Result, Secret, read};

/// The most that is held in memory for an algorithm that needs its whole message.
const WHOLE_LIMIT: usize = 16 << 20;
/// Keeps the pieces to 8 MiB. Reading is the limit before this.
const MAX_HELPERS: usize = 8;

pub(super) struct Input<'a, R> {
    name: &'a str,
    reader: Counted<R>,
}

impl<'a, R: Read> Input<'a, R> {
    pub(super) fn new(name: &'a str, reader: R, callbacks: &Callbacks) -> Self {
        let reader = Counted::new(reader, callbacks);
        Self { name, reader }
    }

    /// For a hash that takes its pieces in order, which leaves a second core only the reading.
    pub(super) fn feed(mut self, consume: impl FnMut(&[u8]) + Send) -> Result {
        let consume = Mutex::new(consume);
        let work = |piece: &[u8], _| consume.lock().unwrap_or_else(PoisonError::into_inner)(piece);
        spread(&mut self.reader, 1, work, |_, ()| ())
            .map_err(|error| read::failure(self.name, error))
    }

    pub(super) fn kt256(mut self) -> Result<kt256::Digest> {
        let mut tree = Tree::default();
        let add = |piece: &[u8], leaves| tree.add(piece, leaves);
        spread(&mut self.reader, MAX_HELPERS, Leaves::of, add)
            .map_err(|it| read::failure(self.name, it))?;
        Ok(tree.finish())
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
