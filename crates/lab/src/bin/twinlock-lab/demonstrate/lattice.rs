//! Lattice reduction in exact integers: LLL as in Cohen, *A Course in Computational Algebraic
//! Number Theory*, Algorithm 2.6.7, and Babai's nearest plane.

use num_bigint::BigInt;

pub type Vector = Vec<BigInt>;

pub fn dot(a: &[BigInt], b: &[BigInt]) -> BigInt {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// A reduced basis.
pub struct Lattice {
    pub rows: Vec<Vector>,
    /// How many exchanges of rows the reduction took.
    pub swaps: u64,
    /// `d[i]` is the Gram determinant of the first `i` rows.
    d: Vec<BigInt>,
    /// `lambda[k][j]`, for `j < k`, is the Gram-Schmidt coefficient times `d[j + 1]`.
    lambda: Vec<Vector>,
}

impl Lattice {
    /// Reduces a basis, whose rows must be independent, with δ = 3/4.
    pub fn reduce(basis: impl IntoIterator<Item = Vector>) -> Self {
        let mut lattice = Self {
            rows: Vec::new(),
            swaps: 0,
            d: vec![1.into()],
            lambda: Vec::new(),
        };
        for row in basis {
            let mut k = lattice.push(row).max(1);
            while k < lattice.rows.len() {
                lattice.subtract_nearest(k, k - 1);
                if lattice.swap_if_shorter(k) {
                    k = (k - 1).max(1);
                } else {
                    lattice.shorten(k);
                    k += 1;
                }
            }
        }
        lattice
    }

    /// `target`, less a lattice point that is close to it.
    pub fn remainder(&mut self, target: Vector) -> Vector {
        let k = self.push(target);
        self.shorten(k);
        self.d.pop();
        self.lambda.pop();
        self.rows.remove(k)
    }

    /// Appends a row with its Gram-Schmidt data, and gives its index.
    fn push(&mut self, row: Vector) -> usize {
        let k = self.rows.len();
        self.rows.push(row);
        self.lambda.push(Vec::new());
        for j in 0..=k {
            let mut u = dot(&self.rows[k], &self.rows[j]);
            for i in 0..j {
                u = (&self.d[i + 1] * u - &self.lambda[k][i] * &self.lambda[j][i]) / &self.d[i];
            }
            if j < k {
                self.lambda[k].push(u);
            } else {
                self.d.push(u);
            }
        }
        k
    }

    fn shorten(&mut self, k: usize) {
        (0..k).rev().for_each(|j| self.subtract_nearest(k, j));
    }

    /// Takes from row `k` the multiple of row `j` that is nearest to it.
    fn subtract_nearest(&mut self, k: usize, j: usize) {
        let (lambda, d) = (&self.lambda[k][j], &self.d[j + 1]);
        let rounded = (lambda.magnitude() + (d.magnitude() >> 1u8)) / d.magnitude();
        let q = BigInt::from_biguint(lambda.sign(), rounded);
        if q == BigInt::ZERO {
            return;
        }
        self.lambda[k][j] -= &q * d;
        for matrix in [&mut self.rows, &mut self.lambda] {
            let (earlier, later) = matrix.split_at_mut(k);
            for (own, other) in later[0].iter_mut().zip(&earlier[j]) {
                *own -= &q * other;
            }
        }
    }

    /// Exchanges rows `k - 1` and `k` if they fail Lovász's condition.
    fn swap_if_shorter(&mut self, k: usize) -> bool {
        let (d, lambda) = (&self.d, self.lambda[k][k - 1].clone());
        let swapped = (&d[k - 1] * &d[k + 1] + &lambda * &lambda) / &d[k];
        if &swapped * 4 >= &d[k] * 3 {
            return false;
        }
        for later in &mut self.lambda[k + 1..] {
            let old = later[k].clone();
            later[k] = (&d[k + 1] * &later[k - 1] - &lambda * &old) / &d[k];
            later[k - 1] = (&swapped * old + &lambda * &later[k]) / &d[k + 1];
        }
        self.rows.swap(k - 1, k);
        self.lambda.swap(k - 1, k);
        self.lambda[k - 1].pop();
        self.lambda[k].push(lambda);
        self.d[k] = swapped;
        self.swaps += 1;
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn vector(entries: [i32; 3]) -> Vector {
        entries.map(BigInt::from).into()
    }

    #[test]
    fn a_skewed_basis_of_a_box_becomes_its_edges() {
        // Combinations of (2, 0, 0), (0, 30, 0) and (0, 0, 500) by a matrix of determinant 1.
        let skewed = [[14, 90, 500], [32, 210, 1000], [46, 300, 2000]];
        let mut lattice = Lattice::reduce(skewed.map(vector));
        let squares: Vec<_> = lattice.rows.iter().map(|row| dot(row, row)).collect();
        assert_eq!(squares, vector([4, 900, 250_000]));
        assert_eq!(
            lattice.remainder(vector([8, -44, 1300])),
            vector([0, -14, -200])
        );
    }
}
