//! Ed448 signatures (RFC 8032 §5.2), with contexts and without prehashing.
//!
//! Verification uses the cofactored equation of §5.2.7. It refuses every
//! encoding that is not canonical, and public keys of low order, under which
//! one signature would be valid for every message.

use core::fmt;

use shake::{ExtendableOutput, Update, XofReader};
use zeroize::{ZeroizeOnDrop, Zeroizing};

use super::edwards::Affine;
use super::field::{Backend, with_field};
use super::words::{self, Words};
use super::{Error, comb, scalar, vartime, x448};
use crate::sponge::Shake256;

/// The size in bytes of a seed and of a public key.
pub const KEY_LEN: usize = 57;
/// The size in bytes of a signature.
pub const SIGNATURE_LEN: usize = 114;

/// An Ed448 private key. It is wiped on drop and never printed.
pub struct SigningKey {
    scalar: Zeroizing<Words>,
    prefix: Zeroizing<[u8; KEY_LEN]>,
    public: VerifyingKey,
}

impl SigningKey {
    /// Expands 57 uniformly random bytes: the private key of RFC 8032 §5.2.5.
    pub fn from_seed(seed: &[u8; KEY_LEN]) -> Self {
        Self::on(Backend::detect(), seed)
    }

    pub(super) fn on(backend: Backend, seed: &[u8; KEY_LEN]) -> Self {
        let h = hash(Shake256::default(), &[seed]);
        let scalar = x448::clamp(&h[..56]);
        let mut prefix = Zeroizing::new([0; KEY_LEN]);
        prefix.copy_from_slice(&h[KEY_LEN..]);
        let point = mul_base(backend, &scalar);
        let public = VerifyingKey {
            bytes: point.encode(),
            point,
            backend,
        };
        Self {
            scalar,
            prefix,
            public,
        }
    }

    /// The public key.
    pub fn verifying_key(&self) -> &VerifyingKey {
        &self.public
    }

    /// Signs deterministically. Most protocols use an empty `context`.
    ///
    /// # Errors
    ///
    /// [`Error::ContextTooLong`] beyond 255 bytes of context.
    pub fn sign(&self, context: &[u8], message: &[u8]) -> Result<[u8; SIGNATURE_LEN], Error> {
        let domain = dom4(context)?;
        let nonce_hash = hash(domain.clone(), &[&*self.prefix, message]);
        let nonce = Zeroizing::new(scalar::from_hash(&nonce_hash));
        let r = mul_base(self.public.backend, &nonce).encode();
        let k = self.public.challenge(domain, &r, message);
        let s = scalar::mul_add(&k, &self.scalar, &nonce);

        let mut signature = [0; SIGNATURE_LEN];
        signature[..KEY_LEN].copy_from_slice(&r);
        signature[KEY_LEN..SIGNATURE_LEN - 1].copy_from_slice(&words::to_bytes(&s));
        Ok(signature)
    }
}

impl ZeroizeOnDrop for SigningKey {}

impl fmt::Debug for SigningKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("ed448::SigningKey(..)")
    }
}

/// An Ed448 public key: a point of the curve that is not of low order.
#[derive(Clone)]
pub struct VerifyingKey {
    bytes: [u8; KEY_LEN],
    point: Affine,
    backend: Backend,
}

impl VerifyingKey {
    /// Decodes and checks a public key.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidPublicKey`] and [`Error::LowOrderPublicKey`].
    pub fn from_bytes(bytes: &[u8; KEY_LEN]) -> Result<Self, Error> {
        Self::on(Backend::detect(), bytes)
    }

    pub(super) fn on(backend: Backend, bytes: &[u8; KEY_LEN]) -> Result<Self, Error> {
        let point = decode(backend, bytes).ok_or(Error::InvalidPublicKey)?;
        if point.has_low_order() {
            return Err(Error::LowOrderPublicKey);
        }
        Ok(Self {
            bytes: *bytes,
            point,
            backend,
        })
    }

    /// The encoding.
    pub fn as_bytes(&self) -> &[u8; KEY_LEN] {
        &self.bytes
    }

    /// Checks a signature. The time taken depends on all the arguments.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidSignature`] and [`Error::ContextTooLong`].
    pub fn verify(
        &self,
        context: &[u8],
        message: &[u8],
        signature: &[u8; SIGNATURE_LEN],
    ) -> Result<(), Error> {
        let domain = dom4(context)?;
        let r_bytes = core::array::from_fn(|i| signature[i]);
        let s = words::from_bytes(&signature[KEY_LEN..SIGNATURE_LEN - 1]);
        if signature[SIGNATURE_LEN - 1] != 0 || !words::less_than(&s, &scalar::ORDER) {
            return Err(Error::InvalidSignature);
        }
        let r = decode(self.backend, &r_bytes).ok_or(Error::InvalidSignature)?;
        let k = self.challenge(domain, &r_bytes, message);
        vartime::equation_holds(self.backend, &s, &r, &k, &self.point)
            .then_some(())
            .ok_or(Error::InvalidSignature)
    }

    fn challenge(&self, domain: Shake256, r: &[u8; KEY_LEN], message: &[u8]) -> Words {
        scalar::from_hash(&hash(domain, &[r, &self.bytes, message]))
    }
}

impl PartialEq for VerifyingKey {
    fn eq(&self, other: &Self) -> bool {
        self.bytes == other.bytes
    }
}

impl Eq for VerifyingKey {}

impl fmt::Debug for VerifyingKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("ed448::VerifyingKey(")?;
        self.bytes.iter().try_for_each(|b| write!(f, "{b:02x}"))?;
        f.write_str(")")
    }
}

fn mul_base(backend: Backend, scalar: &Words) -> Affine {
    with_field!(backend, F => comb::mul_base::<F>(scalar).affine())
}

fn decode(backend: Backend, bytes: &[u8; KEY_LEN]) -> Option<Affine> {
    with_field!(backend, F => Affine::decode::<F>(bytes))
}

/// A hash that has absorbed dom4(0, context), from RFC 8032 §2.
fn dom4(context: &[u8]) -> Result<Shake256, Error> {
    let length = u8::try_from(context.len()).map_err(|_| Error::ContextTooLong)?;
    let prefix = Shake256::default().chain(b"SigEd448");
    Ok(prefix.chain([0, length]).chain(context))
}

fn hash(mut state: Shake256, parts: &[&[u8]]) -> Zeroizing<[u8; 114]> {
    for part in parts {
        state.update(part);
    }
    let mut output = Zeroizing::new([0; 114]);
    state.finalize_xof().read(&mut *output);
    output
}
