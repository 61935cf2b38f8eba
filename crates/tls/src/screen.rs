//! Limits on a peer's handshake messages, for devices with little memory.
//!
//! rustls and the X.509 parser copy each entry of a list to the heap, where two bytes from a peer
//! can become sixty, and neither survives a failed allocation. So lists are counted before they
//! are parsed. Without `std`, the [`suites`](crate::suites) screen all that they decrypt, and
//! chains are screened before they are judged. The driver must screen the plaintext records.
//!
//! A refusal is [`InvalidMessage::UnexpectedMessage`], with words for what was sent.

use rustls::pki_types::CertificateDer;
use rustls::{Error, InvalidMessage};
use twinlock_pki::Bulk;

/// Whether this build applies the limits.
pub(crate) const IS_ON: bool = !cfg!(feature = "std");

/// The most that is allowed, and the words for more.
struct Limit(usize, &'static str);

const MESSAGES: Limit = Limit(16, "more than 16 handshake messages in one record");
const EXTENSIONS: Limit = Limit(32, "more than 32 extensions in one message");
const EXTENSION_LEN: Limit = Limit(1024, "an extension of more than 1 KiB");
const AUTHORITIES: Limit = Limit(1024, "the names of more than 1,024 CAs");
const CERTIFICATES: Limit = Limit(10, "more than 10 certificates");
const SIGNATURE_LEN: Limit = Limit(8192, "a signature of more than 8 KiB");
const CHAIN_ELEMENTS: Limit = Limit(1024, "a chain of more than 1,024 DER elements");
const CHAIN_TEXT: Limit = Limit(16_384, "a chain with over 16 KiB of names and extensions");

impl Limit {
    fn check(&self, amount: usize) -> Result<(), Error> {
        if amount > self.0 {
            return Err(refusal(self.1));
        }
        Ok(())
    }

    fn count(&self, seen: &mut usize) -> Result<(), Error> {
        *seen += 1;
        self.check(*seen)
    }
}

fn refusal(what: &'static str) -> Error {
    InvalidMessage::UnexpectedMessage(what).into()
}

/// Refuses a chain that would take too much memory once parsed.
pub fn check_chain<'a>(chain: impl Iterator<Item = &'a CertificateDer<'a>>) -> Result<(), Error> {
    let mut bulk = Bulk::default();
    chain.for_each(|certificate| bulk.add(certificate));
    CHAIN_ELEMENTS.check(bulk.elements)?;
    CHAIN_TEXT.check(bulk.text)
}

/// Follows the handshake messages under one key, however they are cut into records, and keeps
/// none of their bytes.
///
/// It reads only the lengths that lead to lists. A list's own length is passed over: where that
/// disagrees with the message's, rustls stops at an entry that has already been counted.
#[derive(Debug, Default)]
pub struct Screen {
    is_encrypted: bool,
    /// The bytes to pass over before `field`.
    skip: usize,
    field: Field,
    /// The bytes of `field` so far, and their value.
    filled: usize,
    value: u32,
    message: Message,
}

#[derive(Debug, Default)]
struct Message {
    kind: u8,
    /// The bytes of it that are still to come.
    left: usize,
    /// Its extensions or certificates so far.
    entries: usize,
    authorities: usize,
    /// What `left` will be at the end of the current extension.
    extension_end: usize,
}

impl Message {
    /// What comes after `skip` bytes of a list of CAs. Whatever the lengths in the list say, the
    /// next extension is looked for where rustls would look.
    fn next_authority(&self, skip: usize) -> (usize, Field) {
        let room = self.left.saturating_sub(self.extension_end);
        if skip + Field::Authority.width() <= room {
            (skip, Field::Authority)
        } else {
            (room, Field::Extension)
        }
    }
}

/// A length, with the type before it if it has one (RFC 8446 §4).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Field {
    #[default]
    Header,
    SessionId,
    RequestContext,
    TicketNonce,
    Ticket,
    Extension,
    Authority,
    ChainContext,
    Certificate,
    CertificateExtensions,
}

impl Field {
    fn width(self) -> usize {
        match self {
            Self::SessionId | Self::RequestContext | Self::TicketNonce | Self::ChainContext => 1,
            Self::Ticket | Self::Authority | Self::CertificateExtensions => 2,
            Self::Certificate => 3,
            Self::Header | Self::Extension => 4,
        }
    }
}

const SERVER_HELLO: u8 = 2;
const NEW_SESSION_TICKET: u8 = 4;
const END_OF_EARLY_DATA: u8 = 5;
const ENCRYPTED_EXTENSIONS: u8 = 8;
const CERTIFICATE: u8 = 11;
const CERTIFICATE_REQUEST: u8 = 13;
const CERTIFICATE_VERIFY: u8 = 15;
const FINISHED: u8 = 20;
const KEY_UPDATE: u8 = 24;

const COOKIE: usize = 44;
const CERTIFICATE_AUTHORITIES: usize = 47;
const KEY_SHARE: usize = 51;

impl Screen {
    /// For what a server sends before there are keys.
    pub fn plaintext() -> Self {
        Self::default()
    }

    /// For what a peer sends under one key.
    pub fn encrypted() -> Self {
        Self {
            is_encrypted: true,
            ..Self::default()
        }
    }

    /// Takes the content of the next handshake record. After an error, the connection must end.
    pub fn check(&mut self, mut record: &[u8]) -> Result<(), Error> {
        let mut messages = 0;
        loop {
            let skipped = self.skip.min(self.message.left).min(record.len());
            record = &record[skipped..];
            self.skip -= skipped;
            self.message.left -= skipped;
            if self.message.left == 0 && self.field != Field::Header {
                self.expect(0, Field::Header);
            }
            let Some((&byte, rest)) = record.split_first() else {
                return Ok(());
            };
            (record, self.filled) = (rest, self.filled + 1);
            self.value = self.value << 8 | u32::from(byte);
            self.message.left = self.message.left.saturating_sub(1);
            if self.filled == self.field.width() {
                if self.field == Field::Header {
                    MESSAGES.count(&mut messages)?;
                }
                let (skip, next) = self.after_field()?;
                self.expect(skip, next);
            }
        }
    }

    fn expect(&mut self, skip: usize, field: Field) {
        (self.skip, self.field, self.filled, self.value) = (skip, field, 0, 0);
    }

    /// How far the next field is from the one just read, and which it is.
    fn after_field(&mut self) -> Result<(usize, Field), Error> {
        let (len, message) = (self.value as usize, &mut self.message);
        Ok(match self.field {
            Field::Header => return self.start_message(),
            // The cipher suite, the compression method, and the length of the extensions.
            Field::SessionId => (len + 2 + 1 + 2, Field::Extension),
            Field::TicketNonce => (len, Field::Ticket),
            Field::RequestContext | Field::Ticket => (len + 2, Field::Extension),
            Field::Extension => {
                EXTENSIONS.count(&mut message.entries)?;
                let (kind, len) = (len >> 16, len & 0xffff);
                message.extension_end = message.left.saturating_sub(len);
                match (message.kind, kind) {
                    (CERTIFICATE_REQUEST, CERTIFICATE_AUTHORITIES) => message.next_authority(2),
                    (SERVER_HELLO, COOKIE | KEY_SHARE) => (len, Field::Extension),
                    _ => EXTENSION_LEN.check(len).map(|()| (len, Field::Extension))?,
                }
            }
            Field::Authority => {
                AUTHORITIES.count(&mut message.authorities)?;
                message.next_authority(len)
            }
            Field::ChainContext => (len + 3, Field::Certificate),
            Field::Certificate => {
                CERTIFICATES.count(&mut message.entries)?;
                (len, Field::CertificateExtensions)
            }
            // rustls takes only a stapled OCSP response here, and keeps it in one piece.
            Field::CertificateExtensions => (len, Field::Certificate),
        })
    }

    /// rustls parses a message of any type before it asks whether one was due.
    fn start_message(&mut self) -> Result<(usize, Field), Error> {
        let (kind, left) = ((self.value >> 24) as u8, self.value as usize & 0xff_ffff);
        self.message = Message {
            kind,
            left,
            ..Message::default()
        };
        Ok(match (self.is_encrypted, kind) {
            // The version and the random value.
            (false, SERVER_HELLO) => (2 + 32, Field::SessionId),
            (true, ENCRYPTED_EXTENSIONS) => (2, Field::Extension),
            (true, CERTIFICATE_REQUEST) => (0, Field::RequestContext),
            (true, CERTIFICATE) => (0, Field::ChainContext),
            // The lifetime and the age's mask.
            (true, NEW_SESSION_TICKET) => (4 + 4, Field::TicketNonce),
            (true, CERTIFICATE_VERIFY) => {
                // The scheme and the signature's length come first.
                SIGNATURE_LEN.check(left.saturating_sub(2 + 2))?;
                (left, Field::Header)
            }
            (true, FINISHED | KEY_UPDATE | END_OF_EARLY_DATA) => (left, Field::Header),
            _ => return Err(refusal("a handshake message that has no place there")),
        })
    }
}
