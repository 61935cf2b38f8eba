//! The schemes that the papers compare theirs with, from other libraries.
//!
//! Classic McEliece, BIKE, FrodoKEM, sntrup761 and round-3 Dilithium need the feature `liboqs`.
//! The signatures here take no context string.

mod falcon;
mod hqc;
#[cfg(feature = "liboqs")]
mod liboqs;
mod slh_dsa;

pub use falcon::{FALCON512, FALCON1024, Falcon};
pub use hqc::{HQC128, HQC192, HQC256, Hqc};
#[cfg(feature = "liboqs")]
pub use liboqs::{
    BIKE_L1, BIKE_L3, BIKE_L5, DILITHIUM2, DILITHIUM3, DILITHIUM5, FRODOKEM640_AES,
    FRODOKEM640_SHAKE, FRODOKEM976_AES, FRODOKEM976_SHAKE, FRODOKEM1344_AES, FRODOKEM1344_SHAKE,
    MCELIECE348864, MCELIECE460896, MCELIECE6688128, OqsKem, OqsSignature, SNTRUP761,
};
pub use slh_dsa::{SLH_DSA_128S, SLH_DSA_192S, SLH_DSA_256S, SlhDsa};
