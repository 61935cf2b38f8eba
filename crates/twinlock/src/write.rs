//! Writing files, some of which belong together, and never over one that is being read.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use twinlock_fs::{Options, Output, is_same_file};

use crate::error::{Error, ErrorKind, Result};
use crate::{Callbacks, Secret};

/// Starts writing `path`, which may be none of the `spared` files under any name.
pub fn create(
    path: &Path,
    options: Options,
    spared: &[impl AsRef<Path>],
    callbacks: &Callbacks,
) -> Result<Output> {
    let spared = spared.iter().flat_map(storage);
    refuse_overlap(path.display(), storage(path), None, spared)?;
    let output = Output::create(path, options)?;
    for warning in output.warnings() {
        callbacks.warn(format_args!("{}: {warning}", path.display()));
    }
    Ok(output)
}

/// Fills the files, which then appear all together or not at all.
pub(crate) fn together<'a>(files: impl IntoIterator<Item = (Output, &'a [u8])>) -> Result {
    let fill = |(mut output, content): (Output, &[u8])| match output.write_all(content) {
        Ok(()) => Ok(output),
        Err(source) => {
            let path = output.path().into();
            Err(twinlock_fs::Error::Io { path, source })
        }
    };
    let outputs: Result<Vec<_>, _> = files.into_iter().map(fill).collect();
    Ok(twinlock_fs::commit_together(outputs?)?)
}

/// Writes a private key to `path`, and its public key beside it. Nothing is replaced.
pub(crate) fn key_pair(
    path: &Path,
    private: &Secret,
    public: &str,
    callbacks: &Callbacks,
) -> Result {
    let beside = path.with_added_extension("pub");
    let start = |path: &Path, options| create(path, options, &[] as &[&Path], callbacks);
    together([
        (start(path, Options::new().private(true))?, private.expose()),
        (start(&beside, Options::new())?, public.as_bytes()),
    ])
}

/// Refuses an `existing` output that is the `input`, or one of the `key_files`.
pub fn refuse_overlap(
    name: impl Display,
    existing: Option<File>,
    input: Option<&File>,
    key_files: impl IntoIterator<Item = File>,
) -> Result {
    let is_output = |file: &File| existing.iter().any(|it| is_same_file(it, file));
    let clash = match () {
        () if input.is_some_and(is_output) => "the same file as the input",
        () if key_files.into_iter().any(|file| is_output(&file)) => {
            "a key file that this command reads"
        }
        () => return Ok(()),
    };
    Err(Error::new(ErrorKind::Invalid, format!("{name} is {clash}"))
        .with_hint("write to another name"))
}

/// Opens the input of a job that writes `output`, and gives its name too.
pub(crate) fn open_input(path: &Path, output: &Path) -> Result<(String, File)> {
    let input = crate::read::open(path)?;
    refuse_overlap(output.display(), storage(output), Some(&input), [])?;
    Ok((path.display().to_string(), input))
}

/// A failure to write `name`, as an `io::Error` that converts into an [`Error`] saying so.
pub fn carry(name: impl Display, error: io::Error) -> io::Error {
    let failed = |kind| Error::new(kind, format_args!("cannot write {name}: {error}"));
    let explained = match error.kind() {
        // The reader has what it wanted, as with `| head`.
        io::ErrorKind::BrokenPipe => failed(ErrorKind::Interrupted),
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
            failed(ErrorKind::Io).with_hint("free some space, or write to another disk")
        }
        io::ErrorKind::FileTooLarge => {
            failed(ErrorKind::Io).with_hint("raise the file size limit, or write to another disk")
        }
        _ => failed(ErrorKind::Io),
    };
    io::Error::new(error.kind(), explained)
}

/// A file or a disk. Opening a pipe or another device just to look at it could block, or disturb it.
pub fn storage(path: impl AsRef<Path>) -> Option<File> {
    let kind = path.as_ref().metadata().ok()?.file_type();
    #[cfg(unix)]
    let is_disk = std::os::unix::fs::FileTypeExt::is_block_device(&kind);
    #[cfg(not(unix))]
    let is_disk = false;
    (kind.is_file() || is_disk).then(|| File::open(path).ok())?
}
