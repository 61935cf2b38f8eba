//! The TLS 1.3 cipher suites on twinlock-crypto's back end, for builds without aws-lc.

use alloc::boxed::Box;

use rustls::crypto::cipher::{
    AeadKey, InboundOpaqueMessage, InboundPlainMessage, Iv, MessageDecrypter, MessageEncrypter,
    Nonce, OutboundOpaqueMessage, OutboundPlainMessage, PrefixedPayload, Tls13AeadAlgorithm,
    UnsupportedOperationError, make_tls13_aad,
};
use rustls::crypto::tls13::HkdfUsingHmac;
use rustls::crypto::{CipherSuiteCommon, hash, hmac};
use rustls::{
    CipherSuite, ConnectionTrafficSecrets, ContentType, Error, ProtocolVersion,
    SupportedCipherSuite, Tls13CipherSuite,
};
use twinlock_crypto::Secret;
use twinlock_crypto::aead::{self, Cipher, TAG_LEN};
use twinlock_crypto::hash::{Hash, Hasher};

use crate::screen::{self, Screen};

macro_rules! suite {
    ($name:ident, $cipher:ident, $hash:ident, $records_per_key:expr) => {
        SupportedCipherSuite::Tls13(&Tls13CipherSuite {
            common: CipherSuiteCommon {
                suite: CipherSuite::$name,
                hash_provider: &Sha2(Hash::$hash),
                confidentiality_limit: $records_per_key,
            },
            hkdf_provider: &HkdfUsingHmac(&Sha2(Hash::$hash)),
            aead_alg: &Aead(Cipher::$cipher),
            quic: None,
        })
    };
}

/// RFC 8446 §5.5 allows AES-GCM 2^24.5 records under one key.
const GCM_RECORDS: u64 = 1 << 24;

/// TLS_AES_256_GCM_SHA384.
pub static AES_256_GCM_SHA384: SupportedCipherSuite =
    suite!(TLS13_AES_256_GCM_SHA384, Aes256Gcm, Sha384, GCM_RECORDS);
/// TLS_CHACHA20_POLY1305_SHA256, the fastest on a processor without AES instructions.
pub static CHACHA20_POLY1305_SHA256: SupportedCipherSuite = suite!(
    TLS13_CHACHA20_POLY1305_SHA256,
    ChaCha20Poly1305,
    Sha256,
    u64::MAX
);
/// TLS_AES_128_GCM_SHA256.
pub static AES_128_GCM_SHA256: SupportedCipherSuite =
    suite!(TLS13_AES_128_GCM_SHA256, Aes128Gcm, Sha256, GCM_RECORDS);

/// All three, those with 256-bit keys first.
pub static ALL: &[SupportedCipherSuite] = &[
    AES_256_GCM_SHA384,
    CHACHA20_POLY1305_SHA256,
    AES_128_GCM_SHA256,
];

struct Sha2(Hash);

impl hash::Hash for Sha2 {
    fn start(&self) -> Box<dyn hash::Context> {
        Box::new(Transcript(self.0.hasher()))
    }

    fn hash(&self, data: &[u8]) -> hash::Output {
        hash::Output::new(&self.0.digest(&[data]))
    }

    fn output_len(&self) -> usize {
        self.0.output_len()
    }

    fn algorithm(&self) -> hash::HashAlgorithm {
        match self.0 {
            Hash::Sha256 => hash::HashAlgorithm::SHA256,
            _ => hash::HashAlgorithm::SHA384,
        }
    }
}

struct Transcript(Hasher);

impl hash::Context for Transcript {
    fn fork_finish(&self) -> hash::Output {
        hash::Output::new(&self.0.clone().finish())
    }

    fn fork(&self) -> Box<dyn hash::Context> {
        Box::new(Self(self.0.clone()))
    }

    fn finish(self: Box<Self>) -> hash::Output {
        hash::Output::new(&self.0.finish())
    }

    fn update(&mut self, data: &[u8]) {
        self.0.update(data);
    }
}

impl hmac::Hmac for Sha2 {
    fn with_key(&self, key: &[u8]) -> Box<dyn hmac::Key> {
        Box::new(HmacKey(self.0, Secret::from_slice(key)))
    }

    fn hash_output_len(&self) -> usize {
        self.0.output_len()
    }
}

struct HmacKey(Hash, Secret);

impl hmac::Key for HmacKey {
    fn sign_concat(&self, first: &[u8], middle: &[&[u8]], last: &[u8]) -> hmac::Tag {
        let parts = [&[first], middle, &[last]].concat();
        hmac::Tag::new(self.0.hmac(self.1.expose(), &parts).expose())
    }

    fn tag_len(&self) -> usize {
        self.0.output_len()
    }
}

struct Aead(Cipher);

impl Aead {
    fn records(&self, key: &AeadKey, iv: Iv) -> Box<Records> {
        let key = self.0.key(key.as_ref());
        Box::new(Records {
            key: key.expect("rustls derives `key_len` bytes"),
            iv,
            screen: Screen::encrypted(),
        })
    }
}

impl Tls13AeadAlgorithm for Aead {
    fn encrypter(&self, key: AeadKey, iv: Iv) -> Box<dyn MessageEncrypter> {
        self.records(&key, iv)
    }

    fn decrypter(&self, key: AeadKey, iv: Iv) -> Box<dyn MessageDecrypter> {
        self.records(&key, iv)
    }

    fn key_len(&self) -> usize {
        self.0.key_len()
    }

    fn extract_keys(
        &self,
        _: AeadKey,
        _: Iv,
    ) -> Result<ConnectionTrafficSecrets, UnsupportedOperationError> {
        Err(UnsupportedOperationError)
    }
}

/// One direction's record protection (RFC 8446 §5.2).
struct Records {
    key: aead::AeadKey,
    iv: Iv,
    screen: Screen,
}

impl MessageEncrypter for Records {
    fn encrypt(
        &mut self,
        plain: OutboundPlainMessage<'_>,
        seq: u64,
    ) -> Result<OutboundOpaqueMessage, Error> {
        let len = self.encrypted_payload_len(plain.payload.len());
        let mut record = PrefixedPayload::with_capacity(len);
        record.extend_from_chunks(&plain.payload);
        record.extend_from_slice(&[plain.typ.into()]);
        let tag = self.key.seal_in_place(
            &Nonce::new(&self.iv, seq).0,
            &make_tls13_aad(len),
            record.as_mut(),
        );
        record.extend_from_slice(&tag.map_err(|_| Error::EncryptError)?);
        Ok(OutboundOpaqueMessage::new(
            ContentType::ApplicationData,
            ProtocolVersion::TLSv1_2,
            record,
        ))
    }

    fn encrypted_payload_len(&self, plain_len: usize) -> usize {
        plain_len + 1 + TAG_LEN
    }
}

impl MessageDecrypter for Records {
    fn decrypt<'a>(
        &mut self,
        mut record: InboundOpaqueMessage<'a>,
        seq: u64,
    ) -> Result<InboundPlainMessage<'a>, Error> {
        let len = record.payload.len();
        let (body, tag) = record
            .payload
            .split_last_chunk_mut()
            .ok_or(Error::DecryptError)?;
        self.key
            .open_in_place(
                &Nonce::new(&self.iv, seq).0,
                &make_tls13_aad(len),
                body,
                tag,
            )
            .map_err(|_| Error::DecryptError)?;
        record.payload.truncate(len - TAG_LEN);
        let plain = record.into_tls13_unpadded_message()?;
        if screen::IS_ON && plain.typ == ContentType::Handshake {
            self.screen.check(plain.payload)?;
        }
        Ok(plain)
    }
}
