//! Opening files, and reading small ones whole, within a limit and leaving no copy in freed memory.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use twinlock_crypto::Secret;
use twinlock_recognise::Source;

use crate::error::{About, Error, ErrorKind, Result};

/// A kind of file that is read whole.
#[derive(Clone, Copy)]
pub struct Whole {
    /// The most bytes that it may have.
    pub limit: usize,
    what: &'static str,
}

/// Keys, certificates, passphrases and configuration: four times a full list of recipients in UTF-16.
pub const KEY_FILE: Whole = Whole {
    limit: 16 << 20,
    what: "a key file",
};

/// Revocation lists: two million entries in PEM.
pub const LIST_FILE: Whole = Whole {
    limit: 128 << 20,
    what: "a revocation list",
};

impl Whole {
    /// The content of the file at `path`.
    pub fn read(self, path: &Path) -> Result<Secret> {
        let file = open(path)?;
        self.read_from(&file, size(&file), path.display())
    }

    /// The same, parsed. An error names the file.
    pub(crate) fn parse<T, E: Into<Error>>(
        self,
        path: impl AsRef<Path>,
        parse: impl FnOnce(&[u8]) -> Result<T, E>,
    ) -> Result<T> {
        parse(self.read(path.as_ref())?.expose()).about(path.as_ref().display())
    }

    /// The rest of `reader`, which has `size` bytes if that is known.
    pub fn read_from(
        self,
        reader: impl Read,
        size: Option<u64>,
        name: impl Display,
    ) -> Result<Secret> {
        all(reader, size, self.limit, &name)?.ok_or_else(|| {
            let (limit, what) = (self.limit >> 20, self.what);
            Error::new(
                ErrorKind::TooLarge,
                format_args!("{name} is over {limit} MiB, too large for {what}"),
            )
            .with_hint("check the order of the arguments")
        })
    }
}

/// Opens anything but a directory. A file that is one of a set is that of a whole set.
pub fn open(path: &Path) -> Result<File> {
    let file = twinlock_fs::open(path).map_err(|error| open_error(path, &error))?;
    refuse_directory(&file, path.display())?;
    Ok(file)
}

/// A directory opens, and then fails to be read with a less helpful message.
pub fn refuse_directory(file: &File, name: impl Display) -> Result {
    if file.metadata().is_ok_and(|metadata| metadata.is_dir()) {
        return Err(
            Error::new(ErrorKind::Invalid, format_args!("{name} is a directory"))
                .with_hint("name a file, or pack the directory into one with tar"),
        );
    }
    Ok(())
}

/// The size of a regular file.
pub fn size(file: &File) -> Option<u64> {
    let metadata = file.metadata().ok()?;
    metadata.is_file().then_some(metadata.len())
}

/// All of `reader`, or `None` if that is more than `limit` bytes.
pub fn all(
    reader: impl Read,
    size: Option<u64>,
    limit: usize,
    name: impl Display,
) -> Result<Option<Secret>> {
    let mut source = Source::new(reader, size);
    let failed = |error| failure(&name, error);
    // A file can grow after its size was taken.
    let fits = !source.exceeds(limit).map_err(failed)?
        && source.first(limit + 1).map_err(failed)?.len() <= limit;
    Ok(fits.then(|| source.into_read()))
}

/// Why `name` could not be read. A callback's error comes out as it went in.
pub(crate) fn failure(name: impl Display, error: io::Error) -> Error {
    let failed = |error| Error::new(ErrorKind::Io, format!("cannot read {name}: {error}"));
    error.downcast().unwrap_or_else(failed)
}

fn open_error(path: &Path, error: &io::Error) -> Error {
    let name = path.to_string_lossy();
    let marks = ["AGE-SECRET-KEY-", "AGE-PLUGIN-", "PRIVATE KEY-----"];
    if marks.iter().any(|mark| name.contains(mark)) {
        let cause = "a private key was given in place of a file name";
        return Error::new(ErrorKind::Usage, cause)
            .with_hint("put it in a file, and clear it from your shell's history");
    }
    let failed = |kind| Error::new(kind, format_args!("cannot open {name}: {error}"));
    match error.kind() {
        io::ErrorKind::NotFound => {
            failed(ErrorKind::NotFound).with_hint("check the name and the current directory")
        }
        io::ErrorKind::PermissionDenied => {
            failed(ErrorKind::Io).with_hint("check the file's owner and mode")
        }
        _ => failed(ErrorKind::Io),
    }
}
