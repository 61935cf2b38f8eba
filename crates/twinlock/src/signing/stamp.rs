//! Noticing that a file changed while it was signed or verified.

use std::fs::{File, Metadata};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::{Error, ErrorKind, Result};

/// The change time is left out: renaming or linking moves it, and leaves the content whole.
type State = (u64, Option<SystemTime>);

/// A regular file's size and modification time. A pipe has none.
pub struct Stamp(Option<State>, Option<PathBuf>);

impl Stamp {
    /// To be taken before reading.
    pub fn of(file: &File, path: Option<&Path>) -> Self {
        Self(state(file.metadata().ok()), path.map(Into::into))
    }

    /// Fails if it has changed since, or another has taken its name: the verdict or the signature
    /// would not be for what is there.
    pub fn confirm(self, file: &File, name: &str) -> Result {
        let named = self.1.and_then(|path| state(path.metadata().ok()));
        if self.0 != state(file.metadata().ok()) || named.is_some_and(|it| Some(it) != self.0) {
            let cause = format!("{name} changed while it was being read");
            return Err(Error::new(ErrorKind::Io, cause)
                .with_hint("try again once nothing is writing to it"));
        }
        Ok(())
    }
}

fn state(metadata: Option<Metadata>) -> Option<State> {
    let file = metadata.filter(Metadata::is_file)?;
    Some((file.len(), file.modified().ok()))
}
