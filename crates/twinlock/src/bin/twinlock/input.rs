//! Where data and key files come from.

use std::fmt;
use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use twinlock::read::{self, Whole};
use twinlock_crypto::Secret;

use crate::failure::{About, Failure, Result};
use crate::progress::Progress;
use crate::stdio;

/// A named file, or standard input. Reads from a pipe are `Interrupted` while it is silent.
pub struct Input {
    file: File,
    path: Option<PathBuf>,
    /// The size of a regular file.
    len: Option<u64>,
    can_stall: bool,
    progress: Progress,
}

impl Input {
    /// No path, or `-`, is standard input, which can be opened once.
    pub fn open(path: Option<&Path>) -> Result<Self> {
        static STDIN_TAKEN: AtomicBool = AtomicBool::new(false);

        let path = path.filter(|path| *path != Path::new("-"));
        let file = match path {
            Some(path) => read::open(path).map_err(|error| open_failure(path, error))?,
            None => stdio::as_file(io::stdin())?,
        };
        if (path.is_none() || stdio::is_the_pipe_on_stdin(&file))
            && STDIN_TAKEN.swap(true, Ordering::Relaxed)
        {
            return Err(
                Failure::usage("standard input cannot be read for two things")
                    .hint("name a file for one of them"),
            );
        }
        let input = Self::new(file, path);
        read::refuse_directory(&input.file, &input)?;
        Ok(input)
    }

    pub fn new(file: File, path: Option<&Path>) -> Self {
        let len = read::size(&file);
        stdio::widen_pipe(&file);
        Self {
            can_stall: len.is_none() && !file.is_terminal(),
            file,
            path: path.map(Into::into),
            len,
            progress: Progress::new(len),
        }
    }

    pub fn file(&self) -> &File {
        &self.file
    }

    /// Its name, unless it is standard input.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// Ends the reading, and takes the bar away.
    pub fn into_file(self) -> File {
        self.file
    }

    /// Its size, if it is a regular file.
    pub fn size(&self) -> Option<u64> {
        self.len
    }

    /// Whether it is a regular file given by name, and so can be read again later.
    pub fn is_named_file(&self) -> bool {
        let descriptor = |path: &Path| {
            ["/dev/stdin", "/dev/fd", "/proc/self/fd"]
                .iter()
                .any(|prefix| path.starts_with(prefix))
        };
        self.len.is_some() && self.path.as_deref().is_some_and(|path| !descriptor(path))
    }

    /// Its bar, which can be started later, even if the input has been handed on.
    pub fn progress(&self) -> Progress {
        self.progress.clone()
    }

    /// All of it, or `None` if that is more than `limit` bytes.
    pub fn read_all(&mut self, limit: usize) -> Result<Option<Secret>> {
        let (size, name) = (self.len, self.to_string());
        Ok(read::all(self, size, limit, name)?)
    }
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.can_stall {
            stdio::wait_briefly(&self.file)?;
        }
        let len = self.file.read(buffer)?;
        // What is typed gets no bar.
        if self.len.is_some() || self.can_stall {
            self.progress.advance(len);
        }
        Ok(len)
    }
}

/// Its name, for messages.
impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.path {
            Some(path) => path.display().fmt(f),
            None => f.write_str("standard input"),
        }
    }
}

/// The whole of a key, certificate, passphrase or configuration file.
pub fn read_key_file(path: &Path) -> Result<Secret> {
    Ok(read_whole(read::KEY_FILE, path)?)
}

/// The same, parsed. An error names the file.
pub fn parse_key_file<T, E: Into<Failure>>(
    path: &Path,
    parse: impl FnOnce(&[u8]) -> Result<T, E>,
) -> Result<T> {
    parse(read_key_file(path)?.expose()).about(path.display())
}

/// How the library is to read a file, so that `-` is standard input.
pub fn read_whole(whole: Whole, path: &Path) -> twinlock::Result<Secret> {
    let input = Input::open(Some(path))?;
    let (size, name) = (input.len, input.to_string());
    whole.read_from(input, size, name)
}

fn open_failure(path: &Path, error: twinlock::Error) -> Failure {
    let name = path.to_string_lossy();
    if name.starts_with("age1") && name.len() >= 62 && !path.exists() {
        return Failure::usage("a public key was given in place of a file name")
            .hint("to encrypt to it, use -r");
    }
    error.into()
}
