//! `--exec`: a command's output, whose end counts only if the command succeeded.
//!
//! A failure surfaces as a read error in place of the end of input. The last chunk
//! is then never sealed, so even what went down a pipe cannot pass for a whole file.

use std::ffi::OsString;
use std::io::{self, Read};
use std::process::{Child, Command, ExitStatus};

use crate::failure::{Failure, Result};
use crate::input::Input;
use crate::stdio;

pub struct Producer {
    name: String,
    child: Child,
    pipe: Input,
    status: Option<ExitStatus>,
    is_empty: bool,
}

impl Producer {
    /// Runs `command`, which must not be empty, with our standard input and error.
    pub fn start(command: &[OsString], show_progress: bool) -> Result<Self> {
        let name = command[0].display().to_string();
        let (reader, writer) = io::pipe()?;
        let pipe = Input::new(stdio::as_file(reader)?, None);
        pipe.progress().start(show_progress);
        let child = Command::new(&command[0])
            .args(&command[1..])
            .stdout(writer)
            .spawn()
            .map_err(|error| {
                Failure::new(format!("cannot run {name}: {error}")).hint(
                    "give the program and each argument as a word of its own; \
                     for a pipeline, use bash -o pipefail -c '...'",
                )
            })?;
        Ok(Self {
            name,
            child,
            pipe,
            status: None,
            is_empty: true,
        })
    }

    /// The outcome of the whole job, given that of the encryption.
    pub fn conclude(mut self, encrypted: Result) -> Result {
        // This erases the progress bar.
        drop(self.pipe);
        let name = self.name;
        match self.status {
            Some(status) if !status.success() => Err(Failure::new(format!(
                "{name} failed ({status}), so its output was not kept"
            ))
            .hint("fix the command and run this again")),
            Some(_) if self.is_empty => {
                encrypted.inspect(|()| warn!("{name} succeeded but printed nothing"))
            }
            Some(_) => encrypted,
            None => {
                // Our side failed, and nobody will read the rest.
                let _ = self.child.kill();
                let _ = self.child.wait();
                encrypted
            }
        }
    }
}

impl Read for Producer {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.pipe.read(buffer)?;
        self.is_empty &= len == 0;
        if len == 0 && !buffer.is_empty() && !self.status.insert(self.child.wait()?).success() {
            return Err(io::Error::other("the command failed"));
        }
        Ok(len)
    }
}
