//! Hints as bytes (FIPS 204 §7.1).

use super::ring::N;

/// Algorithm 20, into zeroed bytes. The hints are public by now, and at most `omega` are set.
pub fn pack_hints(rows: &[[u8; N]], omega: usize, out: &mut [u8]) {
    let mut count = 0;
    for (row, hints) in rows.iter().enumerate() {
        for position in (0..N).filter(|&position| hints[position] != 0) {
            out[count] = position as u8;
            count += 1;
        }
        out[omega + row] = count as u8;
    }
}

/// Algorithm 21: for each row, the positions of its hints. `false` unless `bytes` is the one
/// encoding that [`pack_hints`] gives them.
pub fn unpack_hints<'a>(bytes: &'a [u8], omega: usize, rows: &mut [&'a [u8]]) -> bool {
    let (positions, ends) = bytes.split_at(omega);
    let mut start = 0;
    for (row, &end) in rows.iter_mut().zip(ends) {
        match positions.get(start..end.into()) {
            Some(found) if found.is_sorted_by(|a, b| a < b) => *row = found,
            _ => return false,
        }
        start = end.into();
    }
    positions[start..].iter().all(|&unused| unused == 0)
}
