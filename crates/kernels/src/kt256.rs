//! KT256 (RFC 9861 §3) with no customization string, its leaves hashed on any thread.
//!
//! The `k12` crate keeps its leaves to itself and so to one core. Here they go eight or four at
//! a time through our kernel, and all else through the same project's `turboshake`.

use alloc::vec::Vec;

use turboshake::CTurboShake256 as TurboShake;
use turboshake::digest::{ExtendableOutput, Update};
use zeroize::Zeroizing;

use crate::cpu::Cpu;
use crate::keccak::{LEAF_LEN, kt256_leaves};

/// The length of a leaf's chaining value, and of our digest.
const HASH_LEN: usize = 64;

/// The first 64 bytes of output.
pub type Digest = [u8; HASH_LEN];

/// The work on one piece of the message that needs no other piece.
pub struct Leaves(Vec<Digest>);

impl Leaves {
    /// Every piece but the last must be a whole number of leaves.
    pub fn of(piece: &[u8], is_first: bool) -> Self {
        Self::on(Cpu::detect(), piece, is_first)
    }

    fn on(cpu: Cpu, piece: &[u8], is_first: bool) -> Self {
        // The message's first 8 KiB go into the final node as they are.
        let leaves = piece.as_chunks().0.get(is_first.into()..).unwrap_or(&[]);
        let mut values = kt256_leaves(cpu, leaves);
        let rest = &leaves[values.len()..];
        values.extend(rest.iter().map(|leaf| hash::<0x0b>(&[leaf])));
        Self(values)
    }
}

/// The pieces so far.
#[derive(Default)]
pub struct Tree {
    final_node: TurboShake<0x06>,
    /// `None` until the first 8 KiB have come.
    leaves: Option<u64>,
    /// What follows the last whole leaf.
    rest: Zeroizing<Vec<u8>>,
}

impl Tree {
    /// Adds the next piece, given its leaves.
    pub fn add(&mut self, piece: &[u8], Leaves(leaves): Leaves) {
        assert!(
            piece.is_empty() || self.rest.is_empty(),
            "only the last piece may be ragged"
        );
        if let (None, Some(start)) = (self.leaves, piece.get(..LEAF_LEN)) {
            self.final_node.update(start);
            self.final_node.update(&[3, 0, 0, 0, 0, 0, 0, 0]);
            self.leaves = Some(0);
        }
        self.final_node.update(leaves.as_flattened());
        self.leaves = self.leaves.map(|count| count + leaves.len() as u64);
        if !piece.is_empty() {
            self.rest = Zeroizing::new(piece.chunks_exact(LEAF_LEN).remainder().into());
        }
    }

    /// The digest of all the pieces.
    pub fn finish(mut self) -> Digest {
        // The empty customization string is encoded as one zero, so the last leaf is never empty.
        let last = [&self.rest[..], &[0]];
        let Some(leaves) = self.leaves else {
            return hash::<0x07>(&last);
        };
        let count = (leaves + 1).to_be_bytes();
        let count = &count[(leaves + 1).leading_zeros() as usize / 8..];
        for part in [
            &hash::<0x0b>(&last),
            count,
            &[count.len() as u8, 0xff, 0xff],
        ] {
            self.final_node.update(part);
        }
        squeeze(self.final_node)
    }
}

fn hash<const DOMAIN: u8>(parts: &[&[u8]]) -> Digest {
    let mut sponge = TurboShake::<DOMAIN>::default();
    parts.iter().for_each(|part| sponge.update(part));
    squeeze(sponge)
}

fn squeeze(sponge: impl ExtendableOutput) -> Digest {
    let mut digest = [0; HASH_LEN];
    sponge.finalize_xof_into(&mut digest);
    digest
}

#[cfg(test)]
mod tests {
    use k12::Kt256;
    use twinlock_testkit::noise;

    use super::*;

    /// The length of TurboSHAKE256's block.
    const RATE: usize = 136;

    fn on_every_path(message: &[u8], leaves_a_piece: usize) -> [Digest; 3] {
        [Cpu::detect(), Cpu::detect().without_avx512(), Cpu::PORTABLE].map(|cpu| {
            let mut tree = Tree::default();
            for (index, piece) in message.chunks(leaves_a_piece * LEAF_LEN).enumerate() {
                tree.add(piece, Leaves::on(cpu, piece, index == 0));
            }
            tree.finish()
        })
    }

    fn library(message: &[u8]) -> Digest {
        let mut digest = [0; 64];
        (Kt256::default().chain(message)).finalize_xof_into(&mut digest);
        digest
    }

    /// RFC 9861 §5: the first 32 bytes of each `KT256(ptn(n))` that has no customization string.
    #[test]
    fn it_gives_the_rfcs_vectors() {
        #[rustfmt::skip]
        let vectors = [
            (0, "b23d2e9cea9f4904e02bec06817fc10ce38ce8e93ef4c89e6537076af8646404"),
            (1, "0d005a194085360217128cf17f91e1f71314efa5564539d444912e3437efa17f"),
            (17, "1ba3c02b1fc514474f06c8979978a9056c8483f4a1b63d0dccefe3a28a2f323e"),
            (289, "de8ccbc63e0f133ebb4416814d4c66f691bbf8b6a61ec0a7700f836b086cb029"),
            (4913, "647efb49fe9d717500171b41e7f11bd491544443209997ce1c2530d15eb1ffbb"),
            (83_521, "b06275d284cd1cf205bcbe57dccd3ec1ff6686e3ed15776383e1f2fa3c6ac8f0"),
            (1_419_857, "9473831d76a4c7bf77ace45b59f1458b1673d64bcd877a7c66b2664aa6dd149e"),
            (24_137_569, "0652b740d78c5e1f7c8dcc1777097382768b7ff38f9a7a20f29f413bb1b3045b"),
            (8191, "3081434d93a4108d8d8a3305b89682cebedc7ca4ea8a3ce869fbb73cbe4a58ee"),
            (8192, "c6ee8e2ad3200c018ac87aaa031cdac22121b412d07dc6e0dccbb53423747e9a"),
        ];
        let pattern = Vec::from_iter(0..=250).repeat(100_000);
        for (len, expected) in vectors {
            for digest in on_every_path(&pattern[..len], 32) {
                assert_eq!(hex::encode(&digest[..32]), expected, "{len}");
            }
        }
    }

    #[test]
    fn it_is_the_librarys_around_every_block_leaf_and_set_of_lanes() {
        let around = |len: usize| len - 2..=len + 2;
        // After the first leaf come up to two eights, a four and three single leaves.
        let near_leaves = (1..=25).flat_map(|leaves| around(leaves * LEAF_LEN));
        let near_blocks = (1..=LEAF_LEN / RATE).flat_map(|blocks| around(LEAF_LEN + blocks * RATE));
        // The count of leaves takes a second byte at 256.
        let long = [256 * LEAF_LEN - 1, 256 * LEAF_LEN];
        let data = noise(1, 257 * LEAF_LEN);
        for len in (0..=3 * RATE)
            .chain(near_leaves)
            .chain(near_blocks)
            .chain(long)
        {
            // At every alignment.
            let message = &data[len % 64..][..len];
            let expected = [library(message); 3];
            for leaves_a_piece in [1, 8, 32] {
                assert_eq!(on_every_path(message, leaves_a_piece), expected, "{len}");
            }
        }
    }
}
