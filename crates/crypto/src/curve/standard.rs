//! The curves that the back end supplies.

use alloc::{boxed::Box, vec::Vec};

use super::{AgreementKey, Curve, CurveInfo};
use crate::backend::{self, CurveId};
use crate::{Error, Secret};

/// X25519 (RFC 7748).
pub static X25519: StandardCurve = StandardCurve {
    id: CurveId::X25519,
    info: CurveInfo {
        name: "x25519",
        private_key_len: 32,
        public_key_len: 32,
        secret_len: 32,
        rejection_mask: None,
    },
};
/// NIST P-256.
pub static P256: StandardCurve = StandardCurve::nist(CurveId::P256, "p256", 32, 0xff);
/// NIST P-384.
pub static P384: StandardCurve = StandardCurve::nist(CurveId::P384, "p384", 48, 0xff);
/// NIST P-521.
pub static P521: StandardCurve = StandardCurve::nist(CurveId::P521, "p521", 66, 0x01);

/// X25519 or a NIST curve.
#[derive(Clone, Copy, Debug)]
pub struct StandardCurve {
    id: CurveId,
    info: CurveInfo,
}

impl StandardCurve {
    const fn nist(id: CurveId, name: &'static str, len: usize, mask: u8) -> Self {
        let info = CurveInfo {
            name,
            private_key_len: len,
            public_key_len: 1 + 2 * len,
            secret_len: len,
            rejection_mask: Some(mask),
        };
        Self { id, info }
    }

    /// [`AgreementKey::agree`] for two keys of this curve, each with its peer's point.
    /// X25519 does both at once where the processor has AVX-512 IFMA.
    pub fn agree_twice(
        &self,
        keys: [&dyn AgreementKey; 2],
        peers: [&[u8]; 2],
    ) -> Result<[Secret; 2], Error> {
        if keys
            .iter()
            .any(|key| key.public_bytes().len() != self.info.public_key_len)
        {
            return Err(Error::InvalidPrivateKey);
        }
        #[cfg(target_arch = "x86_64")]
        if self.id == CurveId::X25519 {
            use subtle::ConstantTimeEq;
            use twinlock_kernels::{cpu::Cpu, x25519};

            let scalars = keys.map(|key| key.to_bytes());
            if let [Ok(j), Ok(k), Ok(u), Ok(v)] =
                [scalars[0].expose(), scalars[1].expose(), peers[0], peers[1]]
                    .map(TryInto::try_into)
                && let Some(shared) = x25519::twice(Cpu::detect(), [j, k], [u, v])
            {
                if (shared[0].ct_eq(&[0; 32]) | shared[1].ct_eq(&[0; 32])).into() {
                    return Err(Error::ZeroSharedSecret);
                }
                return Ok(shared.each_ref().map(|bytes| Secret::from_slice(bytes)));
            }
        }
        Ok([keys[0].agree(peers[0])?, keys[1].agree(peers[1])?])
    }

    /// The libraries also take compressed, "hybrid" and DER forms; the protocols do not.
    fn check_form(&self, point: &[u8]) -> Result<(), Error> {
        let fits = point.len() == self.info.public_key_len
            && (self.id == CurveId::X25519 || point[0] == 4);
        fits.then_some(()).ok_or(Error::InvalidPublicKey)
    }
}

impl Curve for StandardCurve {
    fn info(&self) -> &CurveInfo {
        &self.info
    }

    fn private_key(&self, bytes: &[u8]) -> Result<Box<dyn AgreementKey>, Error> {
        if bytes.len() != self.info.private_key_len {
            return Err(Error::InvalidPrivateKey);
        }
        let (key, public) =
            backend::AgreementKey::new(self.id, bytes).ok_or(Error::InvalidPrivateKey)?;
        Ok(Box::new(Key {
            curve: *self,
            scalar: Secret::from_slice(bytes),
            key,
            public,
        }))
    }

    fn check_public_key(&self, bytes: &[u8]) -> Result<(), Error> {
        self.check_form(bytes)?;
        let valid = self.id == CurveId::X25519 || backend::is_on_curve(self.id, bytes);
        valid.then_some(()).ok_or(Error::InvalidPublicKey)
    }
}

struct Key {
    curve: StandardCurve,
    scalar: Secret,
    key: backend::AgreementKey,
    public: Vec<u8>,
}

impl AgreementKey for Key {
    fn public_bytes(&self) -> &[u8] {
        &self.public
    }

    fn to_bytes(&self) -> Secret {
        self.scalar.clone()
    }

    fn agree(&self, peer: &[u8]) -> Result<Secret, Error> {
        self.curve.check_form(peer)?;
        self.key.agree(peer).ok_or(match self.curve.id {
            CurveId::X25519 => Error::ZeroSharedSecret,
            _ => Error::InvalidPublicKey,
        })
    }
}

/// The uncompressed form of a compressed P-256 point.
pub fn decompress_p256(point: &[u8]) -> Result<[u8; 65], Error> {
    <&[u8; 33]>::try_from(point)
        .ok()
        .filter(|point| matches!(point[0], 2 | 3))
        .and_then(backend::decompress_p256)
        .ok_or(Error::InvalidPublicKey)
}

#[cfg(test)]
mod tests {
    use twinlock_testkit::noise;

    use super::*;

    /// Zero, one, and those around 2^255 - 19, with and without the bit that is ignored.
    fn extreme_points() -> impl Iterator<Item = Vec<u8>> {
        let point = |low, middle, high| [&[low][..], &[middle; 30], &[high]].concat();
        let ends = (0..4).chain(0xe8..=0xff);
        ends.flat_map(move |low| {
            [(0, 0), (0, 0x80), (0xff, 0x7f), (0xff, 0xff)]
                .map(|(middle, high)| point(low, middle, high))
        })
    }

    #[test]
    fn two_agreements_at_once_are_the_back_ends_one_by_one() {
        let random = (0..200).map(|seed| noise(seed + 1000, 32));
        let mut refused = 0;
        for (seed, point) in (0..).zip(extreme_points().chain(random).chain([noise(1, 31)])) {
            let scalar = [noise(seed, 32), [0; 32].into(), [0xff; 32].into()];
            let first = X25519.private_key(&scalar[seed as usize % 3]).unwrap();
            let second = X25519.private_key(&noise(!seed, 32)).unwrap();
            let other = noise(seed + 2000, 32);
            let expected = first
                .agree(&point)
                .map(|it| [it, second.agree(&other).unwrap()]);
            refused += usize::from(expected.is_err());
            assert_eq!(
                X25519.agree_twice([&*first, &*second], [&point, &other]),
                expected
            );
            let turned = X25519.agree_twice([&*second, &*first], [&other, &point]);
            assert_eq!(turned.map(|[a, b]| [b, a]), expected);
        }
        // 0, 1, p - 1, p and p + 1 in both forms, and the short one.
        assert_eq!(refused, 11);

        let foreign = P256.private_key(&[1; 32]).unwrap();
        let result = X25519.agree_twice([&*foreign; 2], [&[9; 32]; 2]);
        assert_eq!(result, Err(Error::InvalidPrivateKey));
    }
}
