//! The sponge around its permutation's twin. firmware/ checks the assembly on the core itself.

use alloc::vec;

use sha3::{Digest, Sha3_256, Sha3_512};
use shake::{ExtendableOutput, XofReader};
use twinlock_testkit::noise;

use super::interleaved::{Shake128, Shake256, sha3};

/// Input and output are each taken in two pieces.
fn xof<X: Default + ExtendableOutput>(input: &[u8], cut: usize) -> [u8; 400] {
    let (mut state, mut out) = (X::default(), [0; 400]);
    state.update(&input[..cut]);
    state.update(&input[cut..]);
    let mut reader = state.finalize_xof();
    reader.read(&mut out[..cut]);
    reader.read(&mut out[cut..]);
    out
}

#[test]
fn it_agrees_with_the_library_at_every_length() {
    for len in 0..=2 * 168 + 9 {
        let fill = [0, 0xff][len % 2];
        for (input, cut) in [(noise(len as u64, len), len / 2), (vec![fill; len], len)] {
            let ours = [xof::<Shake128>(&input, cut), xof::<Shake256>(&input, cut)];
            assert_eq!(ours[0], xof::<shake::Shake128>(&input, 0), "{len}");
            assert_eq!(ours[1], xof::<shake::Shake256>(&input, 0), "{len}");

            let (mut short, mut long) = ([0; 32], [0; 64]);
            sha3(&[&input[..cut], &input[cut..]], &mut short);
            sha3(&[&input[..cut], &input[cut..]], &mut long);
            assert_eq!(short[..], Sha3_256::digest(&input)[..], "{len}");
            assert_eq!(long[..], Sha3_512::digest(&input)[..], "{len}");
        }
    }
}
