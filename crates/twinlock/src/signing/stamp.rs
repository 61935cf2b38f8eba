//! Noticing that a file changed while it was signed or verified.

use std::fs::File;

use twinlock_fs::Version;

use crate::{Error, ErrorKind, Result};

/// A regular file's state, with the change time that no writer can put back. A pipe has none.
#[derive(PartialEq)]
pub struct Stamp(Option<Version>);

impl Stamp {
    /// To be taken before reading.
    pub fn of(file: &File) -> Self {
        let metadata = file.metadata().ok().filter(|it| it.is_file());
        Self(metadata.as_ref().map(Version::from))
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
