//! Run-time choice between a tuned code path and its portable twin.

use core::sync::atomic::{AtomicBool, Ordering};

static PORTABLE_ONLY: AtomicBool = AtomicBool::new(false);
static NO_AVX512: AtomicBool = AtomicBool::new(false);

/// The instructions that a kernel may use.
///
/// Only [`Cpu::detect`] yields a value that allows more than the portable
/// path, so holding one proves that the processor was asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cpu {
    avx2: bool,
    avx512: bool,
    ifma: bool,
    adx: bool,
    neon: bool,
    umaal: bool,
}

impl Cpu {
    /// Allows the portable path only.
    pub const PORTABLE: Self = Self {
        avx2: false,
        avx512: false,
        ifma: false,
        adx: false,
        neon: false,
        umaal: false,
    };

    /// What this processor offers, less what [`force_portable`] and [`withhold_avx512`] take away.
    pub fn detect() -> Self {
        if PORTABLE_ONLY.load(Ordering::Relaxed) {
            return Self::PORTABLE;
        }
        if NO_AVX512.load(Ordering::Relaxed) {
            return Self::probe().without_avx512();
        }
        Self::probe()
    }

    /// The same, less every part of AVX-512.
    pub fn without_avx512(self) -> Self {
        Self {
            avx512: false,
            ifma: false,
            ..self
        }
    }

    /// Whether AVX2, BMI1, BMI2 and POPCNT may be used.
    pub fn has_avx2(self) -> bool {
        self.avx2
    }

    /// Whether AVX-512 F, VL, BW and DQ may be used, beside all that [`Cpu::has_avx2`] allows.
    pub fn has_avx512(self) -> bool {
        self.avx512
    }

    /// Whether AVX-512 IFMA may be used, beside all that [`Cpu::has_avx512`] allows.
    pub fn has_ifma(self) -> bool {
        self.ifma
    }

    /// Whether MULX (BMI2) and ADX may be used.
    pub fn has_adx(self) -> bool {
        self.adx
    }

    /// Whether 64-bit Arm's NEON may be used.
    pub fn has_neon(self) -> bool {
        self.neon
    }

    /// Whether ARMv7E-M's UMAAL may be used. The compilation target decides that.
    pub fn has_umaal(self) -> bool {
        self.umaal
    }

    #[cfg(target_arch = "x86_64")]
    fn probe() -> Self {
        cpufeatures::new!(vector, "avx2", "bmi1", "bmi2", "popcnt");
        cpufeatures::new!(wide, "avx512f", "avx512vl", "avx512bw", "avx512dq");
        cpufeatures::new!(fused, "avx512ifma");
        cpufeatures::new!(carry, "bmi2", "adx");
        Self {
            avx2: vector::get(),
            avx512: vector::get() && wide::get(),
            ifma: vector::get() && wide::get() && fused::get(),
            adx: carry::get(),
            ..Self::PORTABLE
        }
    }

    #[cfg(not(target_arch = "x86_64"))]
    fn probe() -> Self {
        Self {
            neon: cfg!(all(target_arch = "aarch64", target_feature = "neon")),
            umaal: cfg!(umaal),
            ..Self::PORTABLE
        }
    }
}

/// Makes [`Cpu::detect`] report no extensions, for the whole process.
///
/// Tests use this to run on the portable paths. Results are the same on either
/// path, and keys that already exist keep the path they were made on.
pub fn force_portable(portable: bool) {
    #[cfg(umaal)]
    EVER_FORCED.store(true, Ordering::Relaxed);
    PORTABLE_ONLY.store(portable, Ordering::Relaxed);
}

#[cfg(umaal)]
static EVER_FORCED: AtomicBool = AtomicBool::new(false);

/// Guards the portable twins on a microcontroller. In a program that never calls
/// [`force_portable`], link-time optimisation finds this false and leaves them out of the flash.
#[cfg(umaal)]
pub(crate) fn was_ever_forced() -> bool {
    EVER_FORCED.load(Ordering::Relaxed)
}

/// Makes [`Cpu::detect`] report no AVX-512, for the whole process, so that the AVX2 paths run.
pub fn withhold_avx512(withhold: bool) {
    NO_AVX512.store(withhold, Ordering::Relaxed);
}

/// Narrows [`Cpu::detect`], for the whole process, to the path that `TWINLOCK_CPU` would name:
/// `avx2`, `portable`, or nothing for all that the processor has.
pub fn limit_cpu(path: &str) -> Result<(), UnknownPath> {
    if !["", "avx2", "portable"].contains(&path) {
        return Err(UnknownPath);
    }
    force_portable(path == "portable");
    withhold_avx512(path == "avx2");
    Ok(())
}

/// [`limit_cpu`] was given a name that it does not know.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UnknownPath;

impl core::fmt::Display for UnknownPath {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.write_str("the code path must be avx2 or portable")
    }
}

impl core::error::Error for UnknownPath {}
