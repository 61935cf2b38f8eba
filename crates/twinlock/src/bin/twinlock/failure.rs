//! How a command fails: a cause, a fix, and an exit status.

use std::any::Any;
use std::fmt::Display;
use std::process::ExitCode;

use twinlock::{Error, ErrorKind};

use crate::wording::with_options;

pub type Result<T = (), E = Failure> = std::result::Result<T, E>;

/// Any error converts into this with `?`. Its text is escaped when it is printed.
#[derive(Debug)]
pub struct Failure(Error);

impl Failure {
    /// The job could not be done: status 1.
    pub fn new(message: impl Display) -> Self {
        Self(Error::new(ErrorKind::Io, message))
    }

    /// The arguments make no sense together: status 2.
    pub fn usage(message: impl Display) -> Self {
        Self(Error::new(ErrorKind::Usage, message))
    }

    /// Valid, but weaker than the policy: status 3.
    pub fn too_weak(message: impl Display) -> Self {
        Self(Error::new(ErrorKind::TooWeak, message))
    }

    /// Status 1, with nothing to add to what the user already knows.
    pub fn silent() -> Self {
        Self(Error::new(ErrorKind::Interrupted, ""))
    }

    /// Adds what to do about it.
    #[must_use]
    pub fn hint(self, hint: impl Display) -> Self {
        Self(self.0.with_hint(hint))
    }

    /// The cause and the fix on one line, for a command that goes on running.
    pub fn into_text(self) -> String {
        with_options(self.words().join("; "))
    }

    pub fn report(self) -> ExitCode {
        twinlock_fs::end_if_signalled();
        for (label, text) in ["error", "hint"].into_iter().zip(self.words()) {
            note!("{label}: {}", with_options(text));
        }
        ExitCode::from(match self.0.kind() {
            ErrorKind::Usage | ErrorKind::NotAPrefix => 2,
            ErrorKind::TooWeak => 3,
            _ => 1,
        })
    }

    /// The cause, and then the fix if there is one. The library names no options, so the hints
    /// that do are added here.
    fn words(&self) -> Vec<String> {
        let message = self.0.to_string();
        let own = self.0.hint().filter(|hint| !message.ends_with(hint));
        let hint = match self.0.kind() {
            ErrorKind::Interrupted => return Vec::new(),
            ErrorKind::Exists => own.or(Some("choose another name, or add --force to replace it")),
            ErrorKind::NotASigningKey => Some("make a signing key with `twinlock keygen --sign`"),
            ErrorKind::NotAnHpkeKey => Some("HPKE keys come from `twinlock hpke keygen`"),
            ErrorKind::NotAPrefix => Some("for db.crt and db.key, use -o db"),
            ErrorKind::NoAuthority => {
                Some("give --ca the prefix that `twinlock cert ca -o` was given")
            }
            ErrorKind::NoRecord => Some("if this CA has never revoked anything, add --new-record"),
            ErrorKind::NoRoot => Some("give the root's certificate with --root"),
            ErrorKind::NotIssued => {
                Some("see `twinlock cert list`, or give the certificate's file")
            }
            ErrorKind::NoNames => Some("give the names to issue, with --override-names"),
            ErrorKind::NamesDiffer => {
                Some("give no names to issue the request's, or add --override-names to issue yours")
            }
            ErrorKind::Revoked => Some("issue a new one with `twinlock cert issue`"),
            _ => own,
        };
        [message].into_iter().chain(hint.map(Into::into)).collect()
    }
}

impl<E: std::error::Error + 'static> From<E> for Failure {
    fn from(error: E) -> Self {
        let ours = (&error as &dyn Any).downcast_ref::<Error>().cloned();
        ours.map_or_else(|| Self::new(error), Self)
    }
}

pub fn write_failure(name: impl Display, error: std::io::Error) -> Failure {
    Failure(twinlock::write::carry(name, error).into())
}

/// For a failure inside a callback, which comes back out of the library as it went in.
impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        failure.0
    }
}

/// Says which file an error is about.
pub trait About<T> {
    fn about(self, subject: impl Display) -> Result<T>;
}

impl<T, E: Into<Failure>> About<T> for Result<T, E> {
    fn about(self, subject: impl Display) -> Result<T> {
        self.map_err(|error| Failure(error.into().0.about(subject)))
    }
}
