//! The formulas of [`crate::curve448::edwards`] four-way, for verification.
//!
//! A point is (X, Y, Z, T) with T = X Y / Z, and an addend has -d T in place of T.
//! Both are carried.

use core::marker::PhantomData;

use super::{A24, Kernels, Lanes, Limbs, ONE, Quad, ZERO};
use crate::curve448::edwards::{Affine, TableEntry};
use crate::curve448::field::Field;
use crate::curve448::tables::{BASE_HIGH, BASE_LOW};
use crate::curve448::vartime::Sum;

static BASE: [[Limbs; BASE_LOW.len()]; 2] = [addends(&BASE_LOW), addends(&BASE_HIGH)];

const fn addends<const N: usize>(table: &[TableEntry; N]) -> [Limbs; N] {
    let mut addends = [Limbs([[0; 8]; 5]); N];
    let mut i = 0;
    while i < N {
        let [x, y, t] = &table[i];
        addends[i] = Limbs::new([x, y, ONE, t]);
        i += 1;
    }
    addends
}

/// A point that `K` computes with. `F` does the little that is not four-way.
#[derive(Clone, Copy)]
pub struct QuadPoint<K, F>(Limbs, PhantomData<(K, F)>);

impl<K: Kernels, F: Field> Sum for QuadPoint<K, F> {
    type Addend = Limbs;

    const IDENTITY: Self = Self(Limbs::new([ZERO, ONE, ONE, ZERO]), PhantomData);

    fn from_affine(Affine { x, y }: &Affine) -> Self {
        let t = F::from_words(x).mul(&F::from_words(y)).to_words();
        Self(Limbs::new([x, y, ONE, &t]), PhantomData)
    }

    fn addend(&self) -> Limbs {
        K::addend(&self.0)
    }

    fn double(&mut self) {
        K::double(&mut self.0);
    }

    fn add_signed(&mut self, addend: &Limbs, negative: bool) {
        K::add(&mut self.0, addend, negative);
    }

    fn add_base(&mut self, table: usize, index: usize, negative: bool) {
        self.add_signed(&BASE[table][index], negative);
    }

    fn has_low_order(&self) -> bool {
        self.0.element::<F>(3).to_words() == *ZERO
    }
}

#[inline(always)]
pub fn addend<L: Lanes>(point: &Limbs) -> Limbs {
    let factors = Quad::<L>::load(&const { Limbs::new([ONE, ONE, ONE, A24]) });
    factors.mul(Quad::load(point)).store()
}

#[inline(always)]
pub fn double<L: Lanes>(point: &mut Limbs) {
    let p = Quad::<L>::load(point);
    let right = p.pick([0, 1, 2, 1]).blend(p.add(p), [0, 0, 1, 0]);
    // (XX, YY, 2 ZZ, XY).
    let products = p.pick([0, 1, 2, 0]).mul(right);
    let negated = products.neg();
    // G = XX + YY, H = XX - YY, F = G - 2 ZZ and E = XY + XY.
    let second = products.pick([1, 1, 1, 3]).blend(negated, [0, 1, 0, 0]);
    let ghge = products.pick([0, 0, 0, 3]).add(second);
    *point = finish(ghge.blend(ghge.add(negated), [0, 0, 1, 0]));
}

/// `negative` is public.
#[inline(always)]
pub fn add<L: Lanes>(point: &mut Limbs, addend: &Limbs, negative: bool) {
    let (p, mut q) = (Quad::<L>::load(point), Quad::load(addend));
    if negative {
        q = q.blend(q.neg(), [1, 0, 0, 1]);
    }
    // From (XX, YY, ZZ, TT) come G = ZZ - TT, H = YY - XX and F = ZZ + TT.
    let ghf = p.mul(q).pick([1, 0, 2, 3]).sum_and_difference();
    // E = XY + YX needs a multiplication of its own, but that waits for no other.
    let cross = p.mul(q.pick([1, 0, 1, 0]));
    let e = cross.pick([0; 4]).add(cross.pick([1; 4]));
    *point = finish(ghf.pick([3, 1, 2, 0]).blend(e, [0, 0, 0, 1]));
}

/// (G, H, F, E) to (E F, G H, F G, E H). Input: below 4 U.
#[inline(always)]
fn finish<L: Lanes>(ghfe: Quad<L>) -> Limbs {
    ghfe.pick([3, 0, 2, 3]).mul(ghfe.pick([2, 1, 0, 1])).store()
}
