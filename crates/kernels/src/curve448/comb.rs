//! Secret multiples of the base point, by Hamburg's signed multi-comb.
//!
//! An odd scalar is a sum of ±2^i over all i below 450. Each comb gathers five
//! of those terms, 18 places apart, into one table entry. Negation is cheap, so
//! the table holds only the sums whose highest term is positive.

use subtle::{Choice, ConstantTimeEq};
use zeroize::Zeroizing;

use super::edwards::{Addend, Point, TableEntry};
use super::field::Field;
use super::scalar::ORDER;
use super::tables::COMB;
use super::words::{self, Words};

pub const COMBS: usize = 5;
pub const TEETH: usize = 5;
pub const SPACING: usize = 18;
pub const ENTRIES: usize = 1 << (TEETH - 1);

/// `scalar` times the base point. The scalar need not be reduced.
pub fn mul_base<F: Field>(scalar: &Words) -> Zeroizing<Point<F>> {
    let signs = signs(scalar);
    let mut sum = Zeroizing::new(Point::IDENTITY);
    for offset in (0..SPACING).rev() {
        for (comb, table) in COMB.chunks_exact(ENTRIES).enumerate() {
            let tooth = |i| words::bit(&*signs, offset + SPACING * (comb * TEETH + i));
            let lower = (0..TEETH - 1).fold(0, |bits, i| bits | (tooth(i) << i));
            let negative = tooth(TEETH - 1) ^ 1;
            let index = (lower ^ negative.wrapping_neg()) & (ENTRIES as u8 - 1);
            let mut addend = Addend::from_table(&lookup(table, index));
            addend.negate_if(Choice::from(negative));
            sum.add(&addend);
        }
        if offset > 0 {
            sum.double();
        }
    }
    sum
}

/// Bit i is set where the term is +2^i, and clear where it is -2^i.
fn signs(scalar: &Words) -> Zeroizing<[u64; 8]> {
    let even = Choice::from(words::bit(scalar, 0) ^ 1);
    let padding = words::select(&[0; 8], &words::resize(&ORDER), even);
    let odd = Zeroizing::new(words::add(&words::resize(scalar), &padding));
    // The terms add up to 2 signs - (2^450 - 1), and `odd` is below 2^449.
    let mut signs = Zeroizing::new([0; 8]);
    for (i, word) in signs.iter_mut().enumerate() {
        *word = words::bits_from(&*odd, 64 * i + 1);
    }
    signs[7] |= 1 << (COMBS * TEETH * SPACING - 1 - 448);
    signs
}

/// Reads every entry, and keeps the one at `index`.
#[cfg(not(umaal))]
#[inline(never)]
fn lookup(table: &[TableEntry], index: u8) -> TableEntry {
    let masks: [u64; ENTRIES] =
        core::array::from_fn(|i| u64::from(index.ct_eq(&(i as u8)).unwrap_u8()).wrapping_neg());
    let mut found = [[0; 7]; 3];
    for (entry, mask) in table.iter().zip(masks) {
        for (found, word) in found
            .as_flattened_mut()
            .iter_mut()
            .zip(entry.as_flattened())
        {
            *found |= word & mask;
        }
    }
    found
}

/// The same. With no vector registers to hold the result, four entries at a time spare most stores.
#[cfg(umaal)]
#[inline(never)]
fn lookup(table: &[TableEntry], index: u8) -> TableEntry {
    let mut found = [[0; 7]; 3];
    for (group, entries) in table.as_chunks::<4>().0.iter().enumerate() {
        let mask = |i| i32::from(index.ct_eq(&((4 * group + i) as u8)).unwrap_u8()).wrapping_neg();
        let masks = [mask(0), mask(1), mask(2), mask(3)];
        for (at, found) in found.as_flattened_mut().iter_mut().enumerate() {
            let word = |i: usize| entries[i].as_flattened()[at] & masks[i] as u64;
            *found |= word(0) | word(1) | word(2) | word(3);
        }
    }
    found
}
