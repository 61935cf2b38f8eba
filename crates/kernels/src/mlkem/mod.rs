//! ML-KEM (FIPS 203) on libcrux, with the three things that it leaves to its
//! caller: choosing a path for the CPU, validating keys, and wiping them.
//!
//! Keys are held unpacked, so the matrix is sampled once per key rather than
//! once per operation. Copies that libcrux leaves on the stack are not wiped.
//! A Cortex-M4 has no room for that, and takes our own path in `compact`.

#[cfg(all(feature = "aws-lc", target_arch = "x86_64", target_os = "linux"))]
mod aws_lc;
#[cfg(any(test, umaal))]
mod compact;
mod once;

use alloc::{boxed::Box, vec::Vec};
use core::fmt;

pub use once::SingleUseKey;
use zeroize::Zeroizing;

use crate::cpu::Cpu;

/// The 32 bytes that both sides end up with.
pub type SharedSecret = Zeroizing<[u8; 32]>;

/// One of the three parameter sets of FIPS 203.
pub struct ParameterSet {
    rank: usize,
    ciphertext_len: usize,
    path: fn(Cpu) -> &'static dyn Path,
}

impl ParameterSet {
    /// The length of an encapsulation key.
    pub const fn public_key_len(&self) -> usize {
        384 * self.rank + 32
    }

    /// The length of a decapsulation key in FIPS 203's expanded form.
    pub const fn expanded_key_len(&self) -> usize {
        768 * self.rank + 96
    }

    /// The length of a ciphertext.
    pub const fn ciphertext_len(&self) -> usize {
        self.ciphertext_len
    }

    /// `ML-KEM.KeyGen_internal` of the seed `d || z`.
    pub fn key_from_seed(&self, cpu: Cpu, seed: &[u8; 64]) -> PrivateKey {
        PrivateKey::new((self.path)(cpu).generate(seed))
    }

    /// Loads an expanded key; `None` if it fails the checks of FIPS 203 §7.3,
    /// or if its secret vector does not belong to its public half.
    pub fn key_from_expanded(&self, cpu: Cpu, expanded: &[u8]) -> Option<PrivateKey> {
        let key = PrivateKey::new((self.path)(cpu).load_expanded(expanded)?);
        let embedded = &expanded[384 * self.rank..][..self.public_key_len()];
        let (ciphertext, sent) = self.public_key(cpu, embedded)?.encapsulate(&[0x5a; 32]);
        // The trial message is fixed, so neither value is a secret.
        (key.decapsulate(&ciphertext)? == sent).then_some(key)
    }

    /// Loads an encapsulation key; `None` if it fails the checks of FIPS 203 §7.2.
    pub fn public_key(&self, cpu: Cpu, bytes: &[u8]) -> Option<PublicKey> {
        (self.path)(cpu).load_public(bytes).map(PublicKey)
    }
}

/// A validated encapsulation key.
pub struct PublicKey(Box<dyn Encapsulate>);

impl PublicKey {
    /// `ML-KEM.Encaps_internal`. `message` must be fresh random bytes.
    pub fn encapsulate(&self, message: &[u8; 32]) -> (Vec<u8>, SharedSecret) {
        self.0.encapsulate(message)
    }
}

/// A decapsulation key, wiped on drop.
pub struct PrivateKey {
    pair: Box<dyn Decapsulate>,
    public: Vec<u8>,
}

impl PrivateKey {
    fn new(pair: Box<dyn Decapsulate>) -> Self {
        let public = pair.public_bytes();
        Self { pair, public }
    }

    /// The encoded encapsulation key.
    pub fn public_bytes(&self) -> &[u8] {
        &self.public
    }

    /// The key in FIPS 203's expanded form.
    pub fn expanded_bytes(&self) -> Zeroizing<Vec<u8>> {
        self.pair.expanded_bytes()
    }

    /// `ML-KEM.Decaps`; `None` only for a ciphertext of the wrong length.
    /// An altered ciphertext yields an unrelated secret.
    pub fn decapsulate(&self, ciphertext: &[u8]) -> Option<SharedSecret> {
        self.pair.decapsulate(ciphertext)
    }
}

impl fmt::Debug for ParameterSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ML-KEM-{}", 256 * self.rank)
    }
}

impl fmt::Debug for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("PublicKey(..)")
    }
}

impl fmt::Debug for PrivateKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("PrivateKey(..)")
    }
}

/// One parameter set on one instruction set.
trait Path: Sync {
    fn generate(&self, seed: &[u8; 64]) -> Box<dyn Decapsulate>;
    fn load_expanded(&self, bytes: &[u8]) -> Option<Box<dyn Decapsulate>>;
    fn load_public(&self, bytes: &[u8]) -> Option<Box<dyn Encapsulate>>;
}

trait Encapsulate: Send + Sync {
    fn encapsulate(&self, message: &[u8; 32]) -> (Vec<u8>, SharedSecret);
}

trait Decapsulate: Send + Sync {
    fn public_bytes(&self) -> Vec<u8>;
    fn expanded_bytes(&self) -> Zeroizing<Vec<u8>>;
    fn decapsulate(&self, ciphertext: &[u8]) -> Option<SharedSecret>;
}

/// A libcrux value that owns no pointer and is overwritten on drop.
#[derive(Default)]
struct Wiped<T: Flat>(T);

/// # Safety
/// The type holds only integers and vectors of them, and has no destructor.
unsafe trait Flat {}

// SAFETY: this is a newtype around `[u8; N]`.
unsafe impl<const N: usize> Flat for libcrux_ml_kem::MlKemPrivateKey<N> {}

impl<T: Flat> Drop for Wiped<T> {
    fn drop(&mut self) {
        // SAFETY: by `Flat`, all zeros is a value of `T` and nothing leaks.
        unsafe { zeroize::zeroize_flat_type(&raw mut self.0) }
    }
}

/// libcrux has a module per set and path, with no trait that joins them.
macro_rules! path {
    ($set:ident::$path:ident, $public:ident, $pair:ident) => {{
        use libcrux_ml_kem::$set::$path::{self as packed, unpacked};

        struct This;

        // SAFETY: polynomials and byte arrays only (libcrux's version is pinned).
        #[allow(non_local_definitions)]
        unsafe impl Flat for unpacked::$pair {}

        impl Path for This {
            fn generate(&self, seed: &[u8; 64]) -> Box<dyn Decapsulate> {
                let mut pair = Box::<Wiped<unpacked::$pair>>::default();
                unpacked::generate_key_pair_mut(*seed, &mut pair.0);
                pair
            }

            fn load_expanded(&self, bytes: &[u8]) -> Option<Box<dyn Decapsulate>> {
                let key = Wiped(bytes.try_into().ok()?);
                if !packed::validate_private_key_only(&key.0) {
                    return None;
                }
                let mut pair = Box::<Wiped<unpacked::$pair>>::default();
                unpacked::key_pair_from_private_mut(&key.0, &mut pair.0);
                Some(pair)
            }

            fn load_public(&self, bytes: &[u8]) -> Option<Box<dyn Encapsulate>> {
                let key = bytes.try_into().ok()?;
                if !packed::validate_public_key(&key) {
                    return None;
                }
                let mut public = Box::<unpacked::$public>::default();
                unpacked::unpacked_public_key(&key, &mut public);
                Some(public)
            }
        }

        #[allow(non_local_definitions)]
        impl Encapsulate for unpacked::$public {
            fn encapsulate(&self, message: &[u8; 32]) -> (Vec<u8>, SharedSecret) {
                let (ciphertext, secret) = unpacked::encapsulate(self, *message);
                (ciphertext.as_slice().to_vec(), Zeroizing::new(secret))
            }
        }

        #[allow(non_local_definitions)]
        impl Decapsulate for Wiped<unpacked::$pair> {
            fn public_bytes(&self) -> Vec<u8> {
                let key = unpacked::key_pair_serialized_public_key(&self.0);
                key.as_slice().to_vec()
            }

            fn expanded_bytes(&self) -> Zeroizing<Vec<u8>> {
                let mut key = Wiped::default();
                unpacked::key_pair_serialized_private_key_mut(&self.0, &mut key.0);
                Zeroizing::new(key.0.as_slice().to_vec())
            }

            fn decapsulate(&self, ciphertext: &[u8]) -> Option<SharedSecret> {
                let ciphertext = ciphertext.try_into().ok()?;
                Some(Zeroizing::new(unpacked::decapsulate(&self.0, &ciphertext)))
            }
        }

        &This
    }};
}

/// libcrux's vector modules look safe but run their instructions unchecked, so
/// they are reachable only from behind a [`Cpu`] that allows them.
macro_rules! dispatch {
    ($set:ident, $public:ident, $pair:ident, $compact:ident) => {
        |_cpu| {
            #[cfg(umaal)]
            if _cpu.has_umaal() || !crate::cpu::was_ever_forced() {
                return &compact::$compact;
            }
            #[cfg(target_arch = "x86_64")]
            if _cpu.has_avx2() {
                return path!($set::avx2, $public, $pair);
            }
            #[cfg(target_arch = "aarch64")]
            if _cpu.has_neon() {
                return path!($set::neon, $public, $pair);
            }
            path!($set::portable, $public, $pair)
        }
    };
}

/// ML-KEM-512, NIST category 1.
pub static ML_KEM_512: ParameterSet = ParameterSet {
    rank: 2,
    ciphertext_len: 768,
    path: dispatch!(
        mlkem512,
        MlKem512PublicKeyUnpacked,
        MlKem512KeyPairUnpacked,
        ML_KEM_512
    ),
};

/// ML-KEM-768, NIST category 3.
pub static ML_KEM_768: ParameterSet = ParameterSet {
    rank: 3,
    ciphertext_len: 1088,
    path: dispatch!(
        mlkem768,
        MlKem768PublicKeyUnpacked,
        MlKem768KeyPairUnpacked,
        ML_KEM_768
    ),
};

/// ML-KEM-1024, NIST category 5.
pub static ML_KEM_1024: ParameterSet = ParameterSet {
    rank: 4,
    ciphertext_len: 1568,
    path: dispatch!(
        mlkem1024,
        MlKem1024PublicKeyUnpacked,
        MlKem1024KeyPairUnpacked,
        ML_KEM_1024
    ),
};

#[cfg(test)]
mod tests {
    use core::mem::ManuallyDrop;

    use super::*;

    #[test]
    fn the_tuned_and_portable_paths_agree() {
        for set in [&ML_KEM_512, &ML_KEM_768, &ML_KEM_1024] {
            for fill in [0, 1, 0x80, 0xff] {
                let [tuned, portable] = [Cpu::detect(), Cpu::PORTABLE].map(|cpu| {
                    let key = set.key_from_seed(cpu, &[fill; 64]);
                    let public = set.public_key(cpu, key.public_bytes()).unwrap();
                    let (mut ciphertext, secret) = public.encapsulate(&[!fill; 32]);
                    assert_eq!(key.decapsulate(&ciphertext).unwrap(), secret);
                    ciphertext[0] ^= 1;
                    let rejected = key.decapsulate(&ciphertext).unwrap();
                    assert_ne!(rejected, secret);
                    (key.expanded_bytes(), ciphertext, secret, rejected)
                });
                assert_eq!(tuned, portable);
            }
        }
    }

    #[test]
    fn inconsistent_keys_are_refused() {
        let (set, cpu) = (&ML_KEM_768, Cpu::detect());
        let key = set.key_from_seed(cpu, &[7; 64]);
        let mut public = key.public_bytes().to_vec();
        public[..2].fill(0xff);
        assert!(set.public_key(cpu, &public).is_none());
        assert!(set.public_key(cpu, &key.public_bytes()[1..]).is_none());

        let expanded = key.expanded_bytes();
        assert!(set.key_from_expanded(cpu, &expanded).is_some());
        // In the secret vector, the public key and its hash.
        for position in [1, 1200, 2340] {
            let mut altered = expanded.clone();
            altered[position] ^= 4;
            assert!(set.key_from_expanded(cpu, &altered).is_none(), "{position}");
        }
    }

    #[test]
    fn dropping_wipes() {
        let key = libcrux_ml_kem::MlKemPrivateKey::from([0xaa; 2400]);
        let mut slot = ManuallyDrop::new(Wiped(key));
        // SAFETY: the storage outlives the drop, and holds plain bytes after it.
        unsafe { ManuallyDrop::drop(&mut slot) };
        assert_eq!(slot.0.as_slice(), &[0; 2400]);
    }
}
