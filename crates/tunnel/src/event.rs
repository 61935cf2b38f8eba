use std::time::{Duration, Instant};
use std::{fmt, io};

use rustls::{AlertDescription, Connection};
use twinlock_keys::Printable;
use twinlock_tls::pki::{Certificate, Time};
use twinlock_tls::{Level, Session};

use crate::{Address, Error};

/// Something to log. It is shown as one line, with text from peers escaped.
#[derive(Debug)]
#[non_exhaustive]
pub enum Event {
    /// A connection has ended. Each gives exactly one of these.
    Connection(Box<Record>),
    /// Accepting fails, usually for want of descriptors. The tunnel keeps trying.
    CannotAccept(io::Error),
}

/// The story of one connection.
#[derive(Debug)]
#[non_exhaustive]
pub struct Record {
    /// The other end of the TLS connection.
    pub peer: Address,
    /// What protected it, if the handshake succeeded.
    pub security: Option<Security>,
    /// Bytes of data to the peer.
    pub sent: u64,
    /// Bytes of data from the peer.
    pub received: u64,
    /// How long it lasted.
    pub duration: Duration,
    /// Why it did not end cleanly in both directions.
    pub error: Option<Error>,
    /// The client left without close_notify, but after a complete exchange.
    pub(crate) merely_left: bool,
    /// One of ours that had expired when the peer was shown it.
    expired: Option<Certificate>,
    start: Instant,
}

/// What a [`Record`] keeps of a [`Session`]: no certificates, which would add kilobytes to each connection.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Security {
    /// The first name in the peer's certificate, if it showed one.
    pub name: Option<String>,
    /// The key exchange group.
    pub group: &'static str,
    /// That group's level.
    pub group_level: Level,
    /// The algorithm of the server's key.
    pub signature: String,
    /// The algorithm of the peer's key, if it showed a certificate.
    pub peer_signature: Option<String>,
    /// The weakest of the group and both chains.
    pub level: Level,
    /// Whether it continued an earlier session.
    pub resumed: bool,
    /// The application protocol agreed.
    pub alpn: Option<String>,
}

impl Security {
    pub(crate) fn new(session: Session, alpn: Option<&[u8]>) -> Self {
        let leaf = session.peer.as_ref().map(|chain| &chain.links()[0]);
        Self {
            name: leaf.map(|leaf| match leaf.certificate.names() {
                [first, ..] => first.value(),
                [] => leaf.certificate.subject().to_string(),
            }),
            peer_signature: leaf.map(|leaf| leaf.algorithm.name.clone()),
            group: session.group.name(),
            group_level: session.group.level(),
            signature: session.signature,
            level: session.level,
            resumed: session.resumed,
            alpn: alpn.map(|name| String::from_utf8_lossy(name).into()),
        }
    }
}

/// How a connection ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Outcome {
    /// Both directions ended cleanly.
    Closed,
    /// One end would not have the other.
    Refused,
    /// The next hop could not be reached, or the handshake did not finish.
    Failed,
    /// It was open, and did not end cleanly.
    Cut,
}

impl Outcome {
    /// The word that logs and metrics use.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Closed => "closed",
            Self::Refused => "refused",
            Self::Failed => "failed",
            Self::Cut => "cut",
        }
    }
}

impl Record {
    pub(crate) fn new(peer: Address) -> Self {
        Self {
            peer,
            security: None,
            sent: 0,
            received: 0,
            duration: Duration::ZERO,
            error: None,
            merely_left: false,
            expired: None,
            start: Instant::now(),
        }
    }

    /// Notes the chain that the peer is about to be shown.
    pub(crate) fn shown<'a>(&mut self, ours: impl IntoIterator<Item = &'a Certificate>, now: Time) {
        self.expired = ours.into_iter().find(|it| it.not_after() < now).cloned();
    }

    pub(crate) fn secured(&mut self, tls: &Connection, session: Session) -> &Security {
        self.security
            .insert(Security::new(session, tls.alpn_protocol()))
    }

    /// Sets `error`, with the expiry behind it if there is one. Peers seldom say which it is.
    pub(crate) fn end(&mut self, result: Result<(), Error>) {
        const SAYS_EXPIRED: AlertDescription = AlertDescription::CertificateExpired;
        self.duration = self.start.elapsed();
        self.error = result
            .err()
            .map(|error| match (error, self.expired.take()) {
                (Error::Alert(SAYS_EXPIRED), None) => Error::TheirsExpired,
                (error @ Error::Alert(SAYS_EXPIRED), _) => error,
                (
                    error @ (Error::Alert(_) | Error::Abandoned | Error::Cut | Error::Wire(_)),
                    Some(certificate),
                ) if self.received == 0 => {
                    self.merely_left = false;
                    let error = Box::new(error);
                    Error::OursExpired { certificate, error }
                }
                (error, _) => error,
            });
    }

    /// Whether it needs nobody's attention: it ended cleanly, or the client left without
    /// close_notify after a complete exchange, as browsers do. A classical key exchange is never routine.
    pub fn is_routine(&self) -> bool {
        let is_classical = |it: &Security| it.group_level == Level::Classical;
        (self.error.is_none() || self.merely_left)
            && !self.security.as_ref().is_some_and(is_classical)
    }

    /// How it ended.
    pub fn outcome(&self) -> Outcome {
        match (&self.error, &self.security) {
            (None, _) => Outcome::Closed,
            // A TLS 1.3 client hears only after its handshake that its certificate was refused.
            (Some(Error::Alert(_)), _) if self.received == 0 => Outcome::Refused,
            (Some(Error::OursExpired { .. } | Error::TheirsExpired), _) => Outcome::Refused,
            (Some(Error::Connect(..)), _) => Outcome::Failed,
            (Some(_), Some(_)) => Outcome::Cut,
            (
                Some(
                    Error::Tls(_)
                    | Error::WeakGroup { .. }
                    | Error::WeakSignature { .. }
                    | Error::TooLarge
                    | Error::Full(_)
                    | Error::OverShare(_),
                ),
                None,
            ) => Outcome::Refused,
            (Some(_), None) => Outcome::Failed,
        }
    }
}

impl fmt::Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} peer={}", self.outcome().name(), Value(&self.peer))?;
        if let Some(security) = &self.security {
            if let Some(name) = &security.name {
                write!(f, " name={}", Value(name))?;
            }
            write!(
                f,
                " group={} signature={}",
                security.group, security.signature
            )?;
            if let Some(other) = security
                .peer_signature
                .as_ref()
                .filter(|other| **other != security.signature)
            {
                write!(f, " peer_signature={other}")?;
            }
            write!(f, " level={}", security.level)?;
            if let Some(alpn) = &security.alpn {
                write!(f, " alpn={}", Value(alpn))?;
            }
            if security.resumed {
                write!(f, " resumed=yes")?;
            }
            write!(f, " sent={} received={}", self.sent, self.received)?;
        }
        write!(f, " seconds={:.3}", self.duration.as_secs_f64())?;
        self.error
            .iter()
            .try_for_each(|error| write!(f, " error={}", Value(error)))
    }
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Connection(record) => record.fmt(f),
            Self::CannotAccept(error) => {
                write!(f, "warning: cannot accept connections for now: {error}")
            }
        }
    }
}

/// A value that cannot pass for another field, or another line.
struct Value<T>(T);

impl<T: fmt::Display> fmt::Display for Value<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = self.0.to_string();
        if text
            .bytes()
            .all(|byte| byte.is_ascii_graphic() && !b"\"=\\".contains(&byte))
        {
            return f.write_str(&text);
        }
        write!(
            f,
            "\"{}\"",
            Printable(text.replace('\\', "\\\\").replace('"', "\\\""))
        )
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_value_cannot_forge_a_field_or_a_line() {
        assert_eq!(super::Value("alice").to_string(), "alice");
        assert_eq!(
            super::Value("a\\\" level=hybrid\n").to_string(),
            r#""a\\\" level=hybrid\n""#
        );
    }
}
