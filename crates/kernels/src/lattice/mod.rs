//! Polynomials modulo X^256 + 1 and a prime q, in constant time and little code, for the
//! ML-KEM and ML-DSA that microcontrollers run.
//!
//! Coefficients are signed and reduced lazily. Each function states the sizes that it takes and gives.

mod packing;

pub use packing::Packing;

/// The number of coefficients.
pub const N: usize = 256;

/// The coefficients, lowest first, or their transform.
pub type Poly = [i32; N];

/// A prime below 2^23, and what its number-theoretic transform needs.
pub struct Ring {
    modulus: Modulus,
    /// The transform leaves factors with this many coefficients.
    shortest: usize,
    /// 2^32 mod q.
    one: i32,
    /// 2^64 mod q, divided by the number of factors.
    scale: i32,
    /// `root^BitRev(i) * 2^32 mod q`.
    zetas: Poly,
}

impl Ring {
    /// The transform has 7 or 8 `layers`, and `root` has order 2^(layers + 1).
    /// It divides, so it is for constants. Inlining keeps it out of the machine code.
    #[inline(always)]
    pub const fn new(q: i32, root: i64, layers: u32) -> Self {
        let one = (1 << 32) % q as i64;
        let (mut zetas, mut power, mut i) = ([0; N], one, 0_usize);
        while i < 1 << layers {
            zetas[i.reverse_bits() >> (usize::BITS - layers)] = power as i32;
            power = power * root % q as i64;
            i += 1;
        }
        Self {
            modulus: Modulus::new(q),
            shortest: N >> layers,
            one: one as i32,
            scale: ((1 << (64 - layers)) % q as i64) as i32,
            zetas,
        }
    }

    /// The roots of the last layer, times 2^32.
    pub fn last_zetas(&self) -> &[i32] {
        let factors = N >> self.shortest.ilog2();
        &self.zetas[factors / 2..factors]
    }

    /// FIPS 203 Algorithm 9, or FIPS 204 Algorithm 41. Input: below q in size. Output: below 9 q,
    /// and below 5 q if q is under 2^12.
    #[inline(never)]
    pub fn ntt(&self, w: &mut Poly) {
        self.forward::<64>(w);
        self.forward::<16>(w);
        self.forward::<4>(w);
        self.forward::<1>(w);
    }

    /// The inverse, for the products of [`Modulus::multiply`]: it restores their factor 2^32.
    ///
    /// Input: below 2^30 in size. Output: below q / 2 + 2^15 for ML-DSA, and below q for ML-KEM.
    #[inline(never)]
    pub fn inverse_ntt(&self, w: &mut Poly) {
        // This leaves less than q, so eight doublings stay under 2^31.
        self.modulus.scale(w, self.one);
        self.backward::<1>(w);
        self.backward::<4>(w);
        self.backward::<16>(w);
        self.backward::<64>(w);
        self.modulus.scale(w, self.scale);
    }

    /// The layers whose pairs are `2 GAP` and `GAP` apart. Two at once take half the loads and stores.
    #[inline(always)]
    fn forward<const GAP: usize>(&self, w: &mut Poly) {
        let (modulus, has_both) = (self.modulus, GAP > 1 || self.shortest == 1);
        let butterfly = |zeta, low, high| {
            let t = modulus.multiply(zeta, high);
            (low + t, low - t)
        };
        let blocks = N / (4 * GAP);
        for block in 0..blocks {
            let [wide, left, right] = self.roots(blocks + block);
            for i in 0..GAP {
                let at = 4 * GAP * block + i;
                let (mut a, mut c) = butterfly(wide, w[at], w[at + 2 * GAP]);
                let (mut b, mut d) = butterfly(wide, w[at + GAP], w[at + 3 * GAP]);
                if has_both {
                    ((a, b), (c, d)) = (butterfly(left, a, b), butterfly(right, c, d));
                }
                (w[at], w[at + GAP], w[at + 2 * GAP], w[at + 3 * GAP]) = (a, b, c, d);
            }
        }
    }

    /// Undoes [`Self::forward`], but for a factor of 2 for each layer.
    #[inline(always)]
    fn backward<const GAP: usize>(&self, w: &mut Poly) {
        let (modulus, has_both) = (self.modulus, GAP > 1 || self.shortest == 1);
        let butterfly = |zeta, low, high| (low + high, modulus.multiply(zeta, high - low));
        let blocks = N / (4 * GAP);
        for block in 0..blocks {
            let [wide, right, left] = self.roots(2 * blocks - 1 - block);
            for i in 0..GAP {
                let at = 4 * GAP * block + i;
                let (mut a, mut b) = (w[at], w[at + GAP]);
                let (mut c, mut d) = (w[at + 2 * GAP], w[at + 3 * GAP]);
                if has_both {
                    ((a, b), (c, d)) = (butterfly(left, a, b), butterfly(right, c, d));
                }
                (w[at], w[at + 2 * GAP]) = butterfly(wide, a, c);
                (w[at + GAP], w[at + 3 * GAP]) = butterfly(wide, b, d);
            }
        }
    }

    /// A block's root, and those of its two halves.
    #[inline(always)]
    fn roots(&self, index: usize) -> [i32; 3] {
        let zetas = &self.zetas;
        [zetas[index], zetas[2 * index], zetas[2 * index + 1]]
    }
}

/// Montgomery's multiplication modulo an odd q.
#[derive(Clone, Copy)]
pub struct Modulus {
    q: i32,
    /// -1 / q mod 2^32.
    factor: i32,
}

impl Modulus {
    /// For an odd `q` below 2^23.
    pub const fn new(q: i32) -> Self {
        Self {
            q,
            // The odd numbers modulo 2^32 form a group of order 2^31.
            factor: q.wrapping_pow((1 << 31) - 1).wrapping_neg(),
        }
    }

    /// `a b / 2^32`, at most `q / 2 + |a b| / 2^32` in size.
    #[inline(always)]
    pub fn multiply(self, a: i32, b: i32) -> i32 {
        #[cfg(not(umaal))]
        let high = {
            let product = i64::from(a) * i64::from(b);
            let m = (product as i32).wrapping_mul(self.factor);
            ((product + i64::from(m) * i64::from(self.q)) >> 32) as i32
        };
        // In a loop, the compiler makes up to eight instructions of these three.
        #[cfg(umaal)]
        let high;
        #[cfg(umaal)]
        // SAFETY: it computes in the registers that it names, and does nothing else.
        unsafe {
            core::arch::asm!(
                "smull {low}, {high}, {a}, {b}",
                "mul {b}, {low}, {factor}",
                "smlal {low}, {high}, {b}, {q}",
                a = in(reg) a,
                b = inout(reg) b => _,
                factor = in(reg) self.factor,
                q = in(reg) self.q,
                low = out(reg) _,
                high = out(reg) high,
                options(pure, nomem, nostack, preserves_flags),
            );
        }
        high
    }

    /// Multiplies each coefficient by `factor / 2^32`.
    #[inline(never)]
    pub fn scale(self, w: &mut Poly, factor: i32) {
        w.iter_mut().for_each(|c| *c = self.multiply(factor, *c));
    }
}
