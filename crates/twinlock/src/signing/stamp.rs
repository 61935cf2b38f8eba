//! Noticing that a file changed while it was signed or verified.

use std::fs::File;
use std::time::SystemTime;

use crate::{Error, ErrorKind, Result};

/// A regular file's size and modification time. A pipe has none.
///
/// The change time is left out: renaming or linking moves it, and leaves the content whole.
#[derive(PartialEq)]
pub struct Stamp(Option<(u64, Option<SystemTime>)>);

impl Stamp {
    /// To be taken before reading.
    pub fn of(file: &File) -> Self {
        let metadata = file.metadata().ok().filter(|it| it.is_file());
        Self(metadata.map(|it| (it.len(), it.modified().ok())))
    }

    /// Fails if it has changed since: what was read may be neither its old content nor its new.
    pub fn confirm(self, file: &File, name: &str) -> Result {
        if self != Self::of(file) {
            let cause = format!("{name} changed while it was being read");
            return Err(Error::new(ErrorKind::Io, cause)
                .with_hint("try again once nothing is writing to it"));
        }
        Ok(())
    }
}
