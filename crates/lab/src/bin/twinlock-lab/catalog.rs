//! Every scheme that the command knows, with its status and the reason.

use twinlock_crypto::Level;
use twinlock_crypto::kem::{self, Kem, SingleUseKem};
use twinlock_crypto::sign::{self, SignatureScheme};
use twinlock_lab::insecure::{hppk, reused, sike};
use twinlock_lab::{draft00, etm, hpke2021, kyber, others};

use self::Status::{Broken, Experimental, Standard};
use crate::failure::{Failure, Result};
use crate::text;

pub const NEEDS_LIBOQS: &str = "needs a build with --features liboqs";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Standard,
    Experimental,
    Broken,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Standard => "standard",
            Experimental => "experimental",
            Broken => "broken",
        }
    }
}

#[derive(Clone, Copy)]
pub enum Scheme {
    Kem(&'static dyn Kem),
    SingleUse(&'static dyn SingleUseKem),
    Signature(&'static dyn SignatureScheme),
    /// Only the name is known to this build.
    NeedsLiboqs(&'static str),
}

/// Schemes that have one status for one reason.
pub struct Family {
    pub title: &'static str,
    pub status: Status,
    pub reason: &'static str,
    pub source: &'static str,
    pub schemes: Vec<Scheme>,
}

/// `Some` of an expression that exists only with the feature `liboqs`, or `None`.
#[cfg(feature = "liboqs")]
macro_rules! with_liboqs {
    ($value:expr) => {
        Some($value)
    };
}
#[cfg(not(feature = "liboqs"))]
macro_rules! with_liboqs {
    ($value:expr) => {
        None
    };
}
pub(crate) use with_liboqs;

macro_rules! liboqs {
    ($kind:ident: $($name:literal $scheme:path),*) => {
        [$((with_liboqs!(Scheme::$kind(&$scheme)), $name)),*]
            .map(|(scheme, name): (Option<Scheme>, _)| scheme.unwrap_or(Scheme::NeedsLiboqs(name)))
            .into()
    };
}

fn kems<K: Kem + 'static>(kems: impl IntoIterator<Item = &'static K>) -> Vec<Scheme> {
    kems.into_iter().map(|kem| Scheme::Kem(kem)).collect()
}

fn signatures<S: SignatureScheme + 'static>(
    all: impl IntoIterator<Item = &'static S>,
) -> Vec<Scheme> {
    all.into_iter()
        .map(|scheme| Scheme::Signature(scheme))
        .collect()
}

const ETM_PAPER: &str =
    "\"Faster generic IND-CCA2 secure KEM using 'encrypt-then-MAC'\", section 5";
const HPKE_PAPER: &str = "Anastasova, Massimo and Kampanakis, \"PQ HPKE\" (2021)";

pub fn families() -> Vec<Family> {
    let all = [papers_schemes(), broken_schemes(), comparisons(), shipped()];
    all.into_iter().flatten().collect()
}

fn papers_schemes() -> Vec<Family> {
    vec![
        Family {
            title: "ML-KEM+",
            status: Experimental,
            reason: "One decapsulation per key. The paper concedes that it is not IND-CCA2 secure, and only conjectures that single use is safe.",
            source: ETM_PAPER,
            schemes: etm::MLKEM_PLUS
                .iter()
                .map(|kem| Scheme::SingleUse(kem))
                .collect(),
        },
        Family {
            title: "Round-3 Kyber",
            status: Experimental,
            reason: "No known break, but ML-KEM replaced it and the two do not interoperate.",
            source: "\"Faster generic IND-CCA2 secure KEM using 'encrypt-then-MAC'\", section 4, on how they differ",
            schemes: kems([&kyber::KYBER512, &kyber::KYBER768, &kyber::KYBER1024]),
        },
        Family {
            title: "PQ HPKE of 2021, with Kyber",
            status: Experimental,
            reason: "Round-3 Kyber in a construction with no proof and no registered code point.",
            source: HPKE_PAPER,
            schemes: kems([&hpke2021::KYBER, &hpke2021::X25519_KYBER]),
        },
        Family {
            title: "X25519Kyber768Draft00",
            status: Experimental,
            reason: "A stopgap on round-3 Kyber, from before ML-KEM.",
            source: "draft-westerbaan-cfrg-hpke-xyber768d00, section 1.1",
            schemes: kems([&draft00::X25519_KYBER768_DRAFT00]),
        },
        Family {
            title: "Ed448 with Dilithium5",
            status: Experimental,
            reason: "Two signatures side by side, with nothing to bind them, on round-3 Dilithium. MLDSA87-Ed448 is its successor.",
            source: "Anastasova, Azarderakhsh and Mozaffari Kermani, \"Fully Hybrid TLSv1.3 in WolfSSL on Cortex-M4\", section 3",
            schemes: liboqs!(Signature: "ed448-dilithium5" twinlock_lab::tls::ED448_DILITHIUM5),
        },
    ]
}

fn broken_schemes() -> Vec<Family> {
    vec![
        Family {
            title: "ML-KEM+ with a reused key",
            status: Broken,
            reason: "Whoever can send ciphertexts to a long-lived key can recover it.",
            source: "`twinlock-lab demonstrate mlkem-plus-reuse`; section 5 of the paper concedes it",
            schemes: kems(&reused::MLKEM_PLUS_REUSED),
        },
        Family {
            title: "HPPK KEM",
            status: Broken,
            reason: "Lattice reduction recovers the secret from the public key and the ciphertext, on an ordinary computer.",
            source: "`twinlock-lab demonstrate hppk-kem`; see also the Lattice Reconstitution Attack, github.com/dejohnson86/lra-hppk",
            schemes: kems(&hppk::KEMS),
        },
        Family {
            title: "HPPK signature",
            status: Broken,
            reason: "Lattice reduction forges a signature of any message from the public key, on an ordinary computer.",
            source: "`twinlock-lab demonstrate hppk-ds`",
            schemes: signatures(&hppk::SIGNATURES),
        },
        Family {
            title: "SIKE",
            status: Broken,
            reason: "Castryck and Decru recover the private key in about an hour on one core. With X25519 it is only as strong as X25519.",
            source: "research.nccgroup.com/2022/08/08/implementing-the-castryck-decru-sidh-key-recovery-attack-in-sagemath",
            schemes: [
                kems([&sike::SIKEP434]),
                kems([&sike::HPKE_SIKE, &sike::HPKE_X25519_SIKE]),
            ]
            .concat(),
        },
    ]
}

fn comparisons() -> Vec<Family> {
    vec![
        Family {
            title: "ML-KEM",
            status: Standard,
            reason: "FIPS 203. The plain names are twinlock's own; the others are rebuilt on the K-PKE of ML-KEM+, without and with a cached matrix.",
            source: "NIST's ACVP vectors for FIPS 203",
            schemes: [
                kems([&kem::MLKEM512, &kem::MLKEM768, &kem::MLKEM1024]),
                kems(kyber::MLKEM_REBUILT.iter().chain(&kyber::MLKEM_CACHED)),
            ]
            .concat(),
        },
        Family {
            title: "DHKEM(X25519)",
            status: Standard,
            reason: "RFC 9180. It is classical: a quantum computer breaks it.",
            source: HPKE_PAPER,
            schemes: kems([&kem::X25519]),
        },
        Family {
            title: "HQC",
            status: Experimental,
            reason: "A pre-release implementation of NIST's coming FIPS 207.",
            source: "the documentation of the hqc-kem crate, 0.1.0-rc.0",
            schemes: kems([&others::HQC128, &others::HQC192, &others::HQC256]),
        },
        Family {
            title: "Classic McEliece and BIKE",
            status: Experimental,
            reason: "Candidates of NIST's fourth round that are not NIST standards. A private key file ends with the public key.",
            source: "arXiv:2401.02803v1, Table 3",
            schemes: liboqs!(Kem:
                "mceliece348864" others::MCELIECE348864, "mceliece460896" others::MCELIECE460896,
                "mceliece6688128" others::MCELIECE6688128,
                "bike-l1" others::BIKE_L1, "bike-l3" others::BIKE_L3, "bike-l5" others::BIKE_L5),
        },
        Family {
            title: "FrodoKEM and sntrup761",
            status: Experimental,
            reason: "Lattice KEMs that are not NIST standards. FrodoKEM has no salt here. A private key file ends with the public key.",
            source: "the README and headers of liboqs 0.13",
            schemes: liboqs!(Kem:
                "frodokem640-aes" others::FRODOKEM640_AES, "frodokem640-shake" others::FRODOKEM640_SHAKE,
                "frodokem976-aes" others::FRODOKEM976_AES, "frodokem976-shake" others::FRODOKEM976_SHAKE,
                "frodokem1344-aes" others::FRODOKEM1344_AES, "frodokem1344-shake" others::FRODOKEM1344_SHAKE,
                "sntrup761" others::SNTRUP761),
        },
        Family {
            title: "ML-DSA",
            status: Standard,
            reason: "FIPS 204, as twinlock ships it.",
            source: "NIST's ACVP vectors for FIPS 204",
            schemes: signatures([&sign::MLDSA44, &sign::MLDSA65, &sign::MLDSA87]),
        },
        Family {
            title: "SLH-DSA",
            status: Standard,
            reason: "FIPS 205, the standard form of SPHINCS+.",
            source: "the documentation of the slh-dsa crate, 0.2",
            schemes: signatures([
                &others::SLH_DSA_128S,
                &others::SLH_DSA_192S,
                &others::SLH_DSA_256S,
            ]),
        },
        Family {
            title: "Falcon",
            status: Experimental,
            reason: "This follows a guess at the FN-DSA standard, so its encodings may change.",
            source: "the documentation of the fn-dsa crate, 0.4",
            schemes: signatures([&others::FALCON512, &others::FALCON1024]),
        },
        Family {
            title: "Round-3 Dilithium",
            status: Experimental,
            reason: "No known break, but ML-DSA replaced it. A private key file ends with the public key.",
            source: "the README of liboqs 0.13",
            schemes: liboqs!(Signature:
                "dilithium2" others::DILITHIUM2, "dilithium3" others::DILITHIUM3, "dilithium5" others::DILITHIUM5),
        },
    ]
}

/// The rest of what twinlock ships.
fn shipped() -> Vec<Family> {
    let composites = sign::ALL
        .iter()
        .filter(|scheme| scheme.info().level == Level::Hybrid);
    vec![
        Family {
            title: "Hybrid KEMs",
            status: Standard,
            reason: "ML-KEM with a curve, as twinlock ships them.",
            source: "draft-ietf-hpke-pq-05",
            schemes: kems([
                &kem::MLKEM768_X25519,
                &kem::MLKEM768_P256,
                &kem::MLKEM1024_P384,
            ]),
        },
        Family {
            title: "DHKEM on other curves",
            status: Standard,
            reason: "They are classical: a quantum computer breaks them.",
            source: "RFC 9180",
            schemes: kems([&kem::X448, &kem::P256, &kem::P384, &kem::P521]),
        },
        Family {
            title: "Composite signatures",
            status: Standard,
            reason: "ML-DSA with a curve, as twinlock ships them. With P-256 or P-384 a signature may be shorter than is listed.",
            source: "draft-ietf-lamps-pq-composite-sigs-19",
            schemes: composites
                .map(|&scheme| Scheme::Signature(scheme))
                .collect(),
        },
        Family {
            title: "EdDSA and ECDSA",
            status: Standard,
            reason: "They are classical: a quantum computer breaks them. An ECDSA signature may be shorter than is listed.",
            source: "RFC 8032 and FIPS 186-5",
            schemes: [
                signatures([&sign::ED25519]),
                signatures([&sign::ED448]),
                signatures([&sign::P256, &sign::P384]),
            ]
            .concat(),
        },
    ]
}

impl Scheme {
    pub fn name(self) -> &'static str {
        match self {
            Self::Kem(kem) => kem.info().name,
            Self::SingleUse(kem) => kem.info().name,
            Self::Signature(scheme) => match scheme.info().name {
                // The KEMs have these names.
                "p256" => "ecdsa-p256",
                "p384" => "ecdsa-p384",
                name => name,
            },
            Self::NeedsLiboqs(name) => name,
        }
    }

    /// Any KEM, for its single-use interface.
    pub fn any_kem(self) -> Result<&'static dyn SingleUseKem> {
        match self {
            Self::Kem(kem) => Ok(kem),
            Self::SingleUse(kem) => Ok(kem),
            _ => Err(self.is_not("a KEM")),
        }
    }

    pub fn long_lived_kem(self) -> Result<&'static dyn Kem> {
        match self {
            Self::Kem(kem) => Ok(kem),
            Self::SingleUse(_) => Err(Failure::usage(format!(
                "a key of {0} is for one use, so it cannot be static; choose ML-KEM, or {0}-reused with --insecure",
                self.name()
            ))),
            _ => Err(self.is_not("a KEM")),
        }
    }

    pub fn signature(self) -> Result<&'static dyn SignatureScheme> {
        match self {
            Self::Signature(scheme) => Ok(scheme),
            _ => Err(self.is_not("a signature scheme")),
        }
    }

    fn is_not(self, kind: &str) -> Failure {
        Failure::usage(match self {
            Self::NeedsLiboqs(name) => format!("{name} {NEEDS_LIBOQS}"),
            _ => format!("{} is not {kind}; see `twinlock-lab list`", self.name()),
        })
    }
}

/// The scheme of that name, in any case, whatever its status.
pub fn find(name: &str) -> Result<(Scheme, Family)> {
    let found = families().into_iter().find_map(|family| {
        let scheme = family
            .schemes
            .iter()
            .find(|scheme| scheme.name().eq_ignore_ascii_case(name));
        Some((*scheme?, family))
    });
    found.ok_or_else(|| {
        Failure::usage(format!(
            "there is no scheme named {name}; see `twinlock-lab list`"
        ))
    })
}

/// The same for use outside a benchmark, where a broken scheme takes `--insecure`.
pub fn choose(name: &str, insecure: bool) -> Result<Scheme> {
    let (scheme, Family { status, reason, .. }) = find(name)?;
    if status == Broken {
        let warning = format!("{} is broken. {reason}", scheme.name());
        if !insecure {
            return Err(Failure::usage(format!(
                "{warning} To study it anyway, add --insecure"
            )));
        }
        text::note(format_args!("warning: {warning}"));
    }
    Ok(scheme)
}

#[derive(clap::Args)]
pub struct Choice {
    /// A name from `twinlock-lab list`
    scheme: String,
    /// Allow a broken scheme
    #[arg(long)]
    insecure: bool,
}

impl Choice {
    pub fn get(&self) -> Result<Scheme> {
        choose(&self.scheme, self.insecure)
    }
}
