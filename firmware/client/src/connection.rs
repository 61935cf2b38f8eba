//! Drives rustls's unbuffered connection over a blocking transport.

use alloc::{collections::VecDeque, vec, vec::Vec};
use core::fmt;

use embedded_io::{ErrorType, Read, Write};
use twinlock_tls::rustls::client::{ClientConnectionData, UnbufferedClientConnection};
use twinlock_tls::rustls::unbuffered::{
    ConnectionState, EncodeError, EncodeTlsData, EncryptError, UnbufferedStatus, WriteTraffic,
};
use twinlock_tls::rustls::{self, CommonState};

use crate::Error;
use crate::incoming::Incoming;

/// The most data in a record that we send. Each is in memory twice for a moment.
const WRITE_LIMIT: usize = 4096;

/// A byte stream to a server that has been verified.
///
/// A read of 0 bytes means that the server closed the connection. After any error but that
/// of a read from the transport, every call gives [`Error::Closed`]. Keys are wiped on drop.
pub struct Connection<T> {
    tls: UnbufferedClientConnection,
    transport: T,
    incoming: Incoming,
    /// What the caller has yet to read: one record at most.
    plaintext: VecDeque<u8>,
    we_closed: bool,
    server_closed: bool,
    failed: bool,
}

/// What to encrypt, once rustls has nothing of its own to send.
#[derive(Clone, Copy)]
enum Outgoing<'a> {
    Data(&'a [u8]),
    CloseNotify,
}

impl<T: Read + Write> Connection<T> {
    pub(crate) fn establish(
        tls: UnbufferedClientConnection,
        transport: T,
        receive_limit: usize,
    ) -> Result<Self, Error<T::Error>> {
        let mut connection = Self {
            tls,
            transport,
            incoming: Incoming::new(receive_limit),
            plaintext: VecDeque::new(),
            we_closed: false,
            server_closed: false,
            failed: false,
        };
        connection.advance(None)?;
        while connection.tls.is_handshaking() {
            if connection.server_closed {
                return Err(Error::Closed);
            }
            connection.receive()?;
        }
        Ok(connection)
    }

    /// Tells the server that we have sent everything. Its reply can still be read.
    pub fn close(&mut self) -> Result<(), Error<T::Error>> {
        if !self.we_closed {
            self.advance(Some(Outgoing::CloseNotify))?;
            self.we_closed = true;
        }
        self.flush()
    }

    /// What was agreed: the group, the cipher suite and the server's certificates.
    pub fn state(&self) -> &CommonState {
        &self.tls
    }

    /// The transport, for its settings. Reading or writing it breaks the connection.
    pub fn transport_mut(&mut self) -> &mut T {
        &mut self.transport
    }

    fn receive(&mut self) -> Result<(), Error<T::Error>> {
        if self.failed {
            return Err(Error::Closed);
        }
        let filled = self.incoming.fill(&mut self.transport);
        self.failed = !matches!(filled, Ok(()) | Err(Error::Transport(_)));
        filled?;
        self.advance(None)
    }

    /// Runs rustls until it needs more from the server, and has sent `outgoing`.
    fn advance(&mut self, outgoing: Option<Outgoing<'_>>) -> Result<(), Error<T::Error>> {
        if self.failed {
            return Err(Error::Closed);
        }
        loop {
            match self.step(outgoing) {
                Ok(Progress::Again) => {}
                Ok(Progress::Idle) => return Ok(()),
                Err(error) => {
                    self.failed = true;
                    if matches!(error, Error::Tls(_) | Error::Excessive { .. }) {
                        self.send_alert();
                    }
                    return Err(error);
                }
            }
        }
    }

    fn step(&mut self, outgoing: Option<Outgoing<'_>>) -> Result<Progress, Error<T::Error>> {
        let UnbufferedStatus { discard, state } =
            self.tls.process_tls_records(self.incoming.bytes());
        let transport = &mut self.transport;
        let mut progress = Progress::Again;
        match (state?, outgoing) {
            (ConnectionState::EncodeTlsData(record), _) => {
                let record = encode(record)?;
                transport.write_all(&record).map_err(Error::Transport)?;
            }
            (ConnectionState::TransmitTlsData(flight), _) => {
                transport.flush().map_err(Error::Transport)?;
                flight.done();
            }
            (ConnectionState::ReadTraffic(mut traffic), _) => {
                while let Some(record) = traffic.next_record() {
                    let data = record?.payload;
                    self.plaintext.reserve_exact(data.len());
                    self.plaintext.extend(data);
                }
            }
            (ConnectionState::PeerClosed, _) => self.server_closed = true,
            (ConnectionState::WriteTraffic(traffic), Some(outgoing)) => {
                let record = encrypt(traffic, outgoing)?;
                transport.write_all(&record).map_err(Error::Transport)?;
                progress = Progress::Idle;
            }
            (_, Some(_)) => return Err(Error::Closed),
            (_, None) => progress = Progress::Idle,
        }
        self.incoming.discard(discard);
        Ok(progress)
    }

    /// Tells the server why it was refused, if the link still works.
    fn send_alert(&mut self) {
        while self.tls.wants_write() && self.step(None).is_ok() {}
        let _ = self.transport.flush();
    }
}

enum Progress {
    Again,
    Idle,
}

/// rustls says how long a record is only when given too little room for it.
fn encode(mut record: EncodeTlsData<'_, ClientConnectionData>) -> Result<Vec<u8>, rustls::Error> {
    let mut bytes = Vec::new();
    if let Err(EncodeError::InsufficientSize(need)) = record.encode(&mut bytes) {
        bytes = vec![0; need.required_size];
        record
            .encode(&mut bytes)
            .map_err(|_| rustls::Error::EncryptError)?;
    }
    Ok(bytes)
}

fn encrypt(
    mut traffic: WriteTraffic<'_, ClientConnectionData>,
    outgoing: Outgoing<'_>,
) -> Result<Vec<u8>, rustls::Error> {
    let mut bytes = Vec::new();
    loop {
        let written = match outgoing {
            Outgoing::Data(data) => traffic.encrypt(data, &mut bytes),
            Outgoing::CloseNotify => traffic.queue_close_notify(&mut bytes),
        };
        match written {
            Ok(len) => {
                bytes.truncate(len);
                return Ok(bytes);
            }
            Err(EncryptError::InsufficientSize(need)) => bytes = vec![0; need.required_size],
            Err(EncryptError::EncryptExhausted) => return Err(rustls::Error::EncryptError),
        }
    }
}

impl<T: ErrorType> ErrorType for Connection<T> {
    type Error = Error<T::Error>;
}

impl<T: Read + Write> Read for Connection<T> {
    fn read(&mut self, out: &mut [u8]) -> Result<usize, Self::Error> {
        while self.plaintext.is_empty() && !self.server_closed && !out.is_empty() {
            self.receive()?;
        }
        let len = out.len().min(self.plaintext.len());
        for (slot, byte) in out.iter_mut().zip(self.plaintext.drain(..len)) {
            *slot = byte;
        }
        Ok(len)
    }
}

impl<T: Read + Write> Write for Connection<T> {
    fn write(&mut self, data: &[u8]) -> Result<usize, Self::Error> {
        if self.we_closed {
            return Err(Error::Closed);
        }
        let data = &data[..data.len().min(WRITE_LIMIT)];
        self.advance(Some(Outgoing::Data(data)))?;
        Ok(data.len())
    }

    fn flush(&mut self) -> Result<(), Self::Error> {
        if self.failed {
            return Err(Error::Closed);
        }
        let flushed = self.transport.flush();
        self.failed = flushed.is_err();
        flushed.map_err(Error::Transport)
    }
}

impl<T> fmt::Debug for Connection<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Connection").finish_non_exhaustive()
    }
}
