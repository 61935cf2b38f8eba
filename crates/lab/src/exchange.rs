//! The one-round-trip key exchanges KE, UAKE, AKE and KKkem, over any KEM. No I/O.
//!
//! The first three are Figures 11 to 13 of the encrypt-then-MAC paper. NNkem and KKkem
//! are Figures 3.1 and 3.2 of the WireGuard thesis; NNkem is KE by another name. The keys
//! that the parties hold choose the protocol:
//!
//! | Static keys | Protocol | Client sends | Server replies | Session key |
//! |---|---|---|---|---|
//! | none | KE, NNkem | pkₑ | cₑ | KDF(Kₑ) |
//! | the server's | UAKE | pkₑ ‖ c_S | cₑ | KDF(Kₑ ‖ K_S) |
//! | both | AKE | pkₑ ‖ c_S | cₑ ‖ c_C | KDF(Kₑ ‖ K_S ‖ K_C) |
//! | both, and no ephemeral one | KKkem | c_S | c_C | KDF(K_S ‖ K_C) |
//!
//! KE authenticates nobody. The others authenticate only implicitly: an impostor
//! ends up with a different key, and nothing here says so. The transcript is not
//! hashed. Forward secrecy is weak, and KKkem has none. Static keys come from a
//! [`Kem`](twinlock_crypto::kem::Kem), so ML-KEM+ fits the ephemeral role only.
//!
//! ```
//! use twinlock_crypto::{SystemRng, kem::{Kem, MLKEM768}};
//! use twinlock_lab::etm::{Mac, MlKemPlus, Parameters};
//! use twinlock_lab::exchange::{Client, Server};
//!
//! let ephemeral = MlKemPlus::get(Parameters::K768, Mac::Poly1305);
//! let server_key = MLKEM768.generate(&mut SystemRng)?;
//! let known = MLKEM768.public_key(server_key.public_bytes())?;
//!
//! let (request, pending) = Client::uake(ephemeral, &*known).start(&mut SystemRng)?;
//! let (reply, key) = Server::uake(ephemeral, &*server_key).respond(&request, &mut SystemRng)?;
//! assert_eq!(pending.finish(&reply)?, key);
//! # Ok::<(), twinlock_crypto::Error>(())
//! ```

use twinlock_crypto::hash::Xof;
use twinlock_crypto::kem::{DecapsulationKey, EncapsulationKey, SingleUseKem, SingleUseKey};
use twinlock_crypto::{Error, Rng, Secret};

/// What one party holds.
#[derive(Clone, Copy, Debug)]
struct Keys<'a> {
    ephemeral: Option<&'a dyn SingleUseKem>,
    own: Option<&'a dyn DecapsulationKey>,
    peer: Option<&'a dyn EncapsulationKey>,
}

impl Keys<'_> {
    fn own_ciphertext_len(&self) -> usize {
        self.own.map_or(0, |key| key.info().ciphertext_len)
    }

    fn encapsulate_to_peer(
        &self,
        message: &mut Vec<u8>,
        rng: &mut dyn Rng,
    ) -> Result<Option<Secret>, Error> {
        let sent = self.peer.map(|key| key.encapsulate(rng)).transpose()?;
        Ok(sent.map(|sent| {
            message.extend(sent.ciphertext);
            sent.secret
        }))
    }

    /// Splits a message into its ephemeral part and the secret in the rest.
    fn receive<'m>(
        &self,
        message: &'m [u8],
        len: usize,
    ) -> Result<(&'m [u8], Option<Secret>), Error> {
        if message.len() != len {
            return Err(Error::Length("key exchange message"));
        }
        let (ephemeral, rest) = message.split_at(len - self.own_ciphertext_len());
        Ok((
            ephemeral,
            self.own.map(|key| key.decapsulate(rest)).transpose()?,
        ))
    }
}

/// The party that sends first.
#[derive(Clone, Copy, Debug)]
pub struct Client<'a>(Keys<'a>);

impl<'a> Client<'a> {
    /// A client that authenticates nobody.
    #[doc(alias = "nnkem")]
    pub fn ke(ephemeral: &'a dyn SingleUseKem) -> Self {
        Self(Keys {
            ephemeral: Some(ephemeral),
            own: None,
            peer: None,
        })
    }

    /// A client that knows the server's key.
    pub fn uake(ephemeral: &'a dyn SingleUseKem, server: &'a dyn EncapsulationKey) -> Self {
        Self(Keys {
            ephemeral: Some(ephemeral),
            own: None,
            peer: Some(server),
        })
    }

    /// A client that also has a key of its own.
    pub fn ake(
        ephemeral: &'a dyn SingleUseKem,
        server: &'a dyn EncapsulationKey,
        own: &'a dyn DecapsulationKey,
    ) -> Self {
        Self(Keys {
            ephemeral: Some(ephemeral),
            own: Some(own),
            peer: Some(server),
        })
    }

    /// The same without an ephemeral key. Whoever learns both static keys can read every past session.
    pub fn kkkem(server: &'a dyn EncapsulationKey, own: &'a dyn DecapsulationKey) -> Self {
        Self(Keys {
            ephemeral: None,
            own: Some(own),
            peer: Some(server),
        })
    }

    /// The length of the server's reply.
    pub fn reply_len(&self) -> usize {
        self.0.ephemeral.map_or(0, |kem| kem.info().ciphertext_len) + self.0.own_ciphertext_len()
    }

    /// The request, and the state that waits for its reply.
    pub fn start(&self, rng: &mut dyn Rng) -> Result<(Vec<u8>, Pending<'a>), Error> {
        let key = self
            .0
            .ephemeral
            .map(|kem| kem.generate_single_use(rng))
            .transpose()?;
        let mut request = key
            .as_ref()
            .map_or(Vec::new(), |key| key.public_bytes().to_vec());
        let server_secret = self.0.encapsulate_to_peer(&mut request, rng)?;
        Ok((
            request,
            Pending {
                client: *self,
                key,
                server_secret,
            },
        ))
    }
}

/// A client that has sent its request. It takes one reply, valid or not.
pub struct Pending<'a> {
    client: Client<'a>,
    key: Option<Box<dyn SingleUseKey>>,
    server_secret: Option<Secret>,
}

impl Pending<'_> {
    /// The 32-byte session key.
    pub fn finish(self, reply: &[u8]) -> Result<Secret, Error> {
        // Figure 13 opens c_C with the ephemeral key; it is for the static one.
        let (ciphertext, client_secret) = self.client.0.receive(reply, self.client.reply_len())?;
        Ok(kdf([
            self.key
                .map(|key| key.decapsulate(ciphertext))
                .transpose()?,
            self.server_secret,
            client_secret,
        ]))
    }
}

/// The party that replies.
#[derive(Clone, Copy, Debug)]
pub struct Server<'a>(Keys<'a>);

impl<'a> Server<'a> {
    /// A server without a key.
    #[doc(alias = "nnkem")]
    pub fn ke(ephemeral: &'a dyn SingleUseKem) -> Self {
        Self(Keys {
            ephemeral: Some(ephemeral),
            own: None,
            peer: None,
        })
    }

    /// A server with a key, for any client.
    pub fn uake(ephemeral: &'a dyn SingleUseKem, own: &'a dyn DecapsulationKey) -> Self {
        Self(Keys {
            ephemeral: Some(ephemeral),
            own: Some(own),
            peer: None,
        })
    }

    /// A server with a key, for the client whose key it knows.
    pub fn ake(
        ephemeral: &'a dyn SingleUseKem,
        own: &'a dyn DecapsulationKey,
        client: &'a dyn EncapsulationKey,
    ) -> Self {
        Self(Keys {
            ephemeral: Some(ephemeral),
            own: Some(own),
            peer: Some(client),
        })
    }

    /// The same for a client without an ephemeral key.
    pub fn kkkem(own: &'a dyn DecapsulationKey, client: &'a dyn EncapsulationKey) -> Self {
        Self(Keys {
            ephemeral: None,
            own: Some(own),
            peer: Some(client),
        })
    }

    /// The length of the client's request.
    pub fn request_len(&self) -> usize {
        self.0.ephemeral.map_or(0, |kem| kem.info().public_key_len) + self.0.own_ciphertext_len()
    }

    /// The reply and the 32-byte session key.
    pub fn respond(&self, request: &[u8], rng: &mut dyn Rng) -> Result<(Vec<u8>, Secret), Error> {
        let (public, server_secret) = self.0.receive(request, self.request_len())?;
        let sent = self
            .0
            .ephemeral
            .map(|kem| kem.encapsulate_once(public, rng))
            .transpose()?;
        let (mut reply, secret) = sent.map_or((Vec::new(), None), |sent| {
            (sent.ciphertext, Some(sent.secret))
        });
        let client_secret = self.0.encapsulate_to_peer(&mut reply, rng)?;
        Ok((reply, kdf([secret, server_secret, client_secret])))
    }
}

fn kdf(secrets: [Option<Secret>; 3]) -> Secret {
    let parts = secrets
        .each_ref()
        .map(|secret| secret.as_ref().map_or(&[][..], Secret::expose));
    Xof::Shake256.derive(&parts, 32)
}
