//! The bytes from the server that rustls has not finished with.
//!
//! They are read as a record's header, then its body. So the buffer is never larger than it
//! must be, and nothing past the end of the connection is taken from the transport.

use alloc::{vec, vec::Vec};

use embedded_io::Read;
use twinlock_tls::screen::Screen;

use crate::Error;

/// RFC 8446 §5.1: a type, a version, and two bytes of length.
const HEADER_LEN: usize = 5;
/// The type of a handshake record that is not encrypted.
const HANDSHAKE: u8 = 22;

pub(crate) struct Incoming {
    /// What has arrived, then room for the rest of the current header or body.
    buffer: Vec<u8>,
    filled: usize,
    /// The record's type and length, from the end of its header to the end of its body.
    header: Option<(u8, usize)>,
    limit: usize,
    screen: Screen,
}

impl Incoming {
    pub(crate) fn new(limit: usize) -> Self {
        Self {
            buffer: Vec::new(),
            filled: 0,
            header: None,
            limit,
            screen: Screen::plaintext(),
        }
    }

    pub(crate) fn bytes(&mut self) -> &mut [u8] {
        &mut self.buffer[..self.filled]
    }

    pub(crate) fn discard(&mut self, len: usize) {
        self.buffer.drain(..len);
        self.filled -= len;
        if self.buffer.is_empty() {
            self.buffer = Vec::new();
        }
    }

    /// Reads the next header or body. After an error of the transport, it carries on where it was.
    pub(crate) fn fill<T: Read>(&mut self, transport: &mut T) -> Result<(), Error<T::Error>> {
        if self.filled == self.buffer.len() {
            let len = self.header.map_or(HEADER_LEN, |(_, len)| len);
            if self.filled + len > self.limit {
                return Err(Error::TooLarge { limit: self.limit });
            }
            if self.header.is_some() {
                // Room for the next header too, or a chain that spans records would be moved for
                // it. Compiled for size, this is zeroed much faster than `resize` would do it.
                let mut larger = vec![0; self.filled + len + HEADER_LEN];
                larger[..self.filled].copy_from_slice(&self.buffer);
                self.buffer = larger;
            } else {
                self.buffer.reserve_exact(len);
            }
            self.buffer.resize(self.filled + len, 0);
        }
        while self.filled < self.buffer.len() {
            let read = transport.read(&mut self.buffer[self.filled..]);
            match read.map_err(Error::Transport)? {
                0 => return Err(Error::Truncated),
                len => self.filled += len,
            }
        }
        match (self.header.take(), &self.buffer[..]) {
            (None, &[.., kind, _, _, high, low]) => {
                self.header = Some((kind, u16::from_be_bytes([high, low]).into()));
            }
            (Some((HANDSHAKE, len)), all) => {
                self.screen.check(&all[all.len().saturating_sub(len)..])?
            }
            _ => {}
        }
        Ok(())
    }
}
