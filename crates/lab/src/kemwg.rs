//! **Experimental.** The instances of Q. Wang, *Effects of PQC on Wireguard protocol*
//! (2023), on `twinlock-vpn`'s thesis handshake.
//!
//! They have no classical half and no outside review. Without a pre-shared key,
//! anyone who knows both public keys can forge an initiation, though not complete it.
//! [`Suite::thesis`] makes an instance of any other two KEMs. NNkem and KKkem, the steps by
//! which the thesis reaches its handshake, are in [`exchange`](crate::exchange).
//!
//! ```
//! use twinlock_lab::kemwg::KEMWG_512;
//!
//! assert_eq!((KEMWG_512.initiation_lens(), KEMWG_512.response_lens()), (vec![1700], vec![1596]));
//! ```

use twinlock_crypto::kem::MLKEM512;
use twinlock_vpn::Suite;

use crate::others::HQC128;
#[cfg(feature = "liboqs")]
use crate::others::{BIKE_L1, MCELIECE348864};

/// ML-KEM-512, which has Kyber512's sizes. Both messages need IP fragmentation.
pub static KEMWG_512: Suite = Suite::thesis("kemwg-512", &MLKEM512, &MLKEM512);

/// McEliece 348864 for static keys and ML-KEM-512 for ephemeral ones: 1028 and 924 bytes.
#[cfg(feature = "liboqs")]
pub static KEMWG_MCELIECE: Suite = Suite::thesis("kemwg-mceliece", &MCELIECE348864, &MLKEM512);

/// The two that the thesis recommends, for time and for size.
pub static TUNNEL_SUITES: &[&Suite] = &[
    &KEMWG_512,
    #[cfg(feature = "liboqs")]
    &KEMWG_MCELIECE,
];

/// HQC-128.
pub static KEMWG_HQC: Suite = Suite::thesis("kemwg-hqc", &HQC128, &HQC128);

/// BIKE-L1.
#[cfg(feature = "liboqs")]
pub static KEMWG_BIKE: Suite = Suite::thesis("kemwg-bike", &BIKE_L1, &BIKE_L1);

/// McEliece 348864 alone. Its initiation is larger than any UDP datagram.
#[cfg(feature = "liboqs")]
pub static KEMWG_MCELIECE_ONLY: Suite =
    Suite::thesis("kemwg-mceliece-only", &MCELIECE348864, &MCELIECE348864);
