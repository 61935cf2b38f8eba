use embedded_io::ErrorKind;
use twinlock_tls::rustls::{self, InvalidMessage};

/// Why a connection failed. `E` is the transport's error.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error<E> {
    /// The transport failed. If it was reading, the read may be tried again.
    #[error("the link failed: {0}")]
    Transport(E),
    /// One end refused the other, or entropy or the time was missing. A refused chain is
    /// [`rustls::Error::InvalidCertificate`], with the reason inside.
    #[error("{0}")]
    Tls(rustls::Error),
    /// The name to connect to is malformed.
    #[error("the server's name is neither a DNS name nor an IP address")]
    ServerName,
    /// The transport ended before TLS did, so data may be missing.
    #[error("the link ended before the server closed the connection; data may be missing")]
    Truncated,
    /// The server's chain, or one record, is larger than the receive limit.
    #[error(
        "the server sent more than {limit} bytes in one piece; \
         shorten its chain, or raise the receive limit"
    )]
    TooLarge {
        /// The limit in force.
        limit: usize,
    },
    /// The server sent a list or a message that is over one of the fixed limits.
    #[error("the server sent {what}, which a small device refuses; have it send less")]
    Excessive {
        /// Words for it, with the limit.
        what: &'static str,
    },
    /// The connection was closed, or failed earlier.
    #[error("the connection is over; make a new one")]
    Closed,
}

impl<E> From<rustls::Error> for Error<E> {
    fn from(error: rustls::Error) -> Self {
        match error {
            rustls::Error::InvalidMessage(InvalidMessage::UnexpectedMessage(what)) => {
                Self::Excessive { what }
            }
            error => Self::Tls(error),
        }
    }
}

impl<E: embedded_io::Error> embedded_io::Error for Error<E> {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::Transport(error) => error.kind(),
            Self::Tls(_) => ErrorKind::InvalidData,
            Self::ServerName => ErrorKind::InvalidInput,
            Self::Truncated => ErrorKind::ConnectionAborted,
            Self::TooLarge { .. } | Self::Excessive { .. } => ErrorKind::OutOfMemory,
            Self::Closed => ErrorKind::NotConnected,
        }
    }
}
