//! Each implementation of the ciphers, and the choice of the fastest.

use aws_lc_rs::aead::{AES_256_GCM, Aad, CHACHA20_POLY1305, LessSafeKey, UnboundKey};
use twinlock_crypto::aead::{Cipher, Nonce, Tag};
use twinlock_peers::Result;

use super::openssl;
use crate::measure::{interleave, per_call};

const KEY: [u8; 32] = [1; 32];
const NONCE: Nonce = [2; 12];

/// Seals in place, always under the same key and nonce.
pub type Sealer = Box<dyn FnMut(&mut [u8]) -> Result<Tag> + Send>;

#[derive(Clone, Copy, Debug)]
pub enum Maker {
    Twinlock,
    AwsLc,
    OpenSsl,
}

impl Maker {
    const ALL: [Self; 3] = [Self::Twinlock, Self::AwsLc, Self::OpenSsl];

    /// The fastest here and now, on records of `len` bytes.
    pub fn fastest(cipher: Cipher, len: usize) -> Result<Self> {
        let [a, b, c] = &mut Self::ALL.map(|maker| move || maker.seconds(cipher, len));
        let times = interleave(5, [a, b, c])?.map(|samples| samples.quantile(0.0));
        let ranked = times.into_iter().zip(Self::ALL);
        let (_, maker) = ranked.min_by(|a, b| a.0.total_cmp(&b.0)).ok_or("none")?;
        eprintln!("the limit's {cipher:?} on {len} bytes is {maker:?}'s");
        Ok(maker)
    }

    /// The time to seal `len` bytes, once the result is seen to be AWS-LC's.
    pub fn seconds(self, cipher: Cipher, len: usize) -> Result<f64> {
        let (mut seal, mut data, mut expected) = (self.sealer(cipher)?, vec![0; len], vec![0; len]);
        if seal(&mut data)? != Self::AwsLc.sealer(cipher)?(&mut expected)? || data != expected {
            return Err(format!("{self:?} and AWS-LC disagree on {cipher:?}").into());
        }
        // Several at a time, so that reading the clock does not count.
        Ok(per_call(|| (0..16).for_each(|_| assert!(seal(&mut data).is_ok())))? / 16.0)
    }

    pub fn sealer(self, cipher: Cipher) -> Result<Sealer> {
        let (algorithm, name) = match cipher {
            Cipher::Aes256Gcm => (&AES_256_GCM, c"aes-256-gcm"),
            Cipher::ChaCha20Poly1305 => (&CHACHA20_POLY1305, c"chacha20-poly1305"),
            _ => return Err("no benchmark uses this cipher".into()),
        };
        Ok(match self {
            Self::Twinlock => {
                let key = cipher.key(&KEY)?;
                Box::new(move |data| Ok(key.seal_in_place(&NONCE, b"", data)?))
            }
            Self::AwsLc => {
                let key = LessSafeKey::new(UnboundKey::new(algorithm, &KEY)?);
                Box::new(move |data| {
                    let tag =
                        key.seal_in_place_separate_tag((&NONCE).into(), Aad::empty(), data)?;
                    Ok(tag.as_ref().try_into()?)
                })
            }
            Self::OpenSsl => {
                let mut context = openssl::Context::new(name, &KEY)?;
                Box::new(move |data| context.seal(&NONCE, data))
            }
        })
    }
}
