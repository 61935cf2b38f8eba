//! The one error of every job.

use std::fmt::{self, Display};
use std::{io, iter::successors};

use twinlock_keys::Printable;
use twinlock_pki::Fault;
use twinlock_tls::rustls;

/// The result of every job.
pub type Result<T = (), E = Error> = std::result::Result<T, E>;

/// Why a job failed. It displays as the cause, which may end in the fix, and with `{:#}` as both,
/// once each, on one line with control characters escaped.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    hint: Option<String>,
}

/// What went wrong, for a program to match on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The arguments make no sense, alone or together.
    Usage,
    /// A file that is needed does not exist.
    NotFound,
    /// A file exists, and replacing it was not allowed.
    Exists,
    /// Reading or writing failed.
    Io,
    /// The input is damaged, or is not what the job takes.
    Invalid,
    /// The input is over one of the stated limits.
    TooLarge,
    /// Valid, but weaker than the policy.
    TooWeak,
    /// A key is under a passphrase, and none could be had.
    PassphraseNeeded,
    /// The passphrase is not the right one.
    WrongPassphrase,
    /// A callback, the person at the prompt, or the reader of a pipe stopped the job.
    Interrupted,
    /// None of the keys opens the file.
    NoMatchingKey,
    /// An age plugin is missing, or failed.
    Plugin,
    /// The signature is missing, is not a trusted key's, or does not match.
    BadSignature,
    /// The key is of a kind that does not sign.
    NotASigningKey,
    /// The file holds no key for HPKE.
    NotAnHpkeKey,
    /// A name is a directory's, where the start of files' names is wanted.
    NotAPrefix,
    /// There is no CA under that prefix.
    NoAuthority,
    /// The CA's record is missing.
    NoRecord,
    /// The CA's record is damaged, or is another CA's.
    BadRecord,
    /// The CA's record has no such certificate.
    NotIssued,
    /// A request asks for no name, and none was given.
    NoNames,
    /// A request asks for other names than it may have.
    NamesDiffer,
    /// A certificate, the CA's included, is outside its validity.
    Expired,
    /// The certificate has been revoked.
    Revoked,
    /// The key has been reported as compromised.
    Compromised,
    /// Verifiers or TLS would refuse the certificate, so it was not issued.
    Unusable,
    /// The CA is an intermediate, and the job needs its root's certificate.
    NoRoot,
    /// A token is damaged, unknown, used or expired.
    BadToken,
    /// An online CA will not do what was asked, or is not the one to ask.
    Refused,
    /// An online CA could not be reached or is out of order. Trying again may help.
    Unreachable,
}

impl Error {
    /// An error of one's own, such as a [callback](crate::Callbacks) returns.
    pub fn new(kind: ErrorKind, cause: impl Display) -> Self {
        Self {
            kind,
            message: cause.to_string(),
            hint: None,
        }
    }

    /// The error of a crate beneath this one. These all read "cause; fix".
    pub(crate) fn beneath(kind: ErrorKind, error: impl Display) -> Self {
        let mut error = Self::new(kind, error);
        error.hint = error.message.rsplit_once("; ").map(|(_, fix)| fix.into());
        error
    }

    /// Adds what to do about it.
    #[must_use]
    pub fn with_hint(mut self, hint: impl Display) -> Self {
        self.hint = Some(hint.to_string());
        self
    }

    /// Says which file it is about.
    #[must_use]
    pub fn about(mut self, subject: impl Display) -> Self {
        self.message = format!("{subject}: {}", self.message);
        self
    }

    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// What to do about it, in words that suit any program.
    pub fn hint(&self) -> Option<&str> {
        self.hint.as_deref()
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", Printable(&self.message))?;
        let fix = (self.hint()).filter(|fix| f.alternate() && !self.message.ends_with(fix));
        fix.map_or(Ok(()), |fix| write!(f, "; {}", Printable(fix)))
    }
}

impl std::error::Error for Error {}

/// Says which file an error is about.
pub(crate) trait About<T> {
    fn about(self, subject: impl Display) -> Result<T>;
}

impl<T, E: Into<Error>> About<T> for Result<T, E> {
    fn about(self, subject: impl Display) -> Result<T> {
        self.map_err(|error| error.into().about(subject))
    }
}

/// An `Error` that a `Read` or `Write` adapter wrapped comes out as it went in, however many
/// others have wrapped it since. So does the reason for which a TLS stream refused its peer.
impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        let first: &dyn std::error::Error = &error;
        let mut causes = successors(Some(first), |&it| match it.downcast_ref::<io::Error>() {
            Some(wrapper) => Some(wrapper.get_ref()?),
            None => it.source(),
        });
        let ours = causes.find_map(|it| match it.downcast_ref::<rustls::Error>() {
            Some(refusal) => Some(refusal.clone().into()),
            None => it.downcast_ref().cloned(),
        });
        ours.unwrap_or_else(|| Self::new(ErrorKind::Io, &error))
    }
}

impl From<twinlock_crypto::Error> for Error {
    fn from(error: twinlock_crypto::Error) -> Self {
        Self::beneath(ErrorKind::Invalid, error)
    }
}

impl From<twinlock_keys::Error> for Error {
    fn from(error: twinlock_keys::Error) -> Self {
        use twinlock_keys::Error as Key;
        let kind = match error {
            Key::Protected => ErrorKind::PassphraseNeeded,
            Key::WrongPassphrase => ErrorKind::WrongPassphrase,
            Key::CostlyProtection => ErrorKind::TooLarge,
            _ => ErrorKind::Invalid,
        };
        Self::beneath(kind, error)
    }
}

impl From<twinlock_fs::Error> for Error {
    fn from(error: twinlock_fs::Error) -> Self {
        let kind = match error {
            twinlock_fs::Error::Exists(_) => ErrorKind::Exists,
            _ => ErrorKind::Io,
        };
        Self::beneath(kind, error)
    }
}

impl From<twinlock_pki::Error> for Error {
    fn from(error: twinlock_pki::Error) -> Self {
        match error {
            twinlock_pki::Error::Key(error) => error.into(),
            error => Self::beneath(ErrorKind::Invalid, error),
        }
    }
}

impl From<twinlock_tls::Error> for Error {
    fn from(error: twinlock_tls::Error) -> Self {
        use twinlock_tls::Error as Tls;
        let kind = match error {
            Tls::Pki(error) => return error.into(),
            Tls::Key(error) => return error.into(),
            Tls::WeakGroup { .. } | Tls::NoGroups | Tls::BadPattern(_) => ErrorKind::Usage,
            Tls::WeakIdentity { .. } => ErrorKind::TooWeak,
            _ if error.is_below_policy() => ErrorKind::TooWeak,
            Tls::Chain(ref why) if matches!(*why.fault, Fault::Revoked(_)) => ErrorKind::Revoked,
            Tls::Chain(ref why) if matches!(*why.fault, Fault::Expired) => ErrorKind::Expired,
            _ => ErrorKind::Invalid,
        };
        Self::beneath(kind, error)
    }
}

/// Recovers the reason for a refusal from the error of a failed handshake.
impl From<rustls::Error> for Error {
    fn from(error: rustls::Error) -> Self {
        twinlock_tls::Error::from(error).into()
    }
}
