//! The paper's baseline: RSA-OAEP, block by block.

use std::rc::Rc;

use aws_lc_rs::rsa::{
    KeySize, OAEP_SHA1_MGF1SHA1, OaepPrivateDecryptingKey, OaepPublicEncryptingKey,
    PrivateDecryptingKey,
};

use super::published::{MESSAGES, cycles};
use crate::failure::Result;
use crate::tables::specimen::check;
use crate::tables::table::{Table, Unit};
use crate::tables::timing::{Bench, Timings};

/// Name, bytes in a block and key generation; then encryption and decryption of one block and of each message
/// from 1 kB on, in thousands of cycles.
type Rsa = (&'static str, KeySize, f64, f64, [[f64; 2]; 5]);

#[rustfmt::skip]
const RSA: [Rsa; 3] = [
    ("rsa2048", KeySize::Rsa2048, 214., 152192.,
        [[53., 1655.], [263., 8294.], [2478., 79459.], [24596., 791299.], [245681., 7899892.]]),
    ("rsa3072", KeySize::Rsa3072, 342., 868299.,
        [[104., 5044.], [313., 15127.], [3132., 153195.], [30483., 1494822.], [304194., 14916783.]]),
    ("rsa4096", KeySize::Rsa4096, 470., 2071684.,
        [[175., 11343.], [3005., 179232.], [31524., 1878696.], [37211., 2436978.], [370868., 24338208.]]),
];

pub fn rows(bench: &Bench) -> Result<Timings<'static>> {
    let note = "OAEP with SHA-1, as the paper's block sizes imply. Long messages are cut into independent blocks, \
        which is insecure.";
    let mut timings = Timings::new(
        Table::new("Table 2: the RSA-OAEP baseline", note, &[]),
        Unit::Cycles,
    );
    // No verdict needs the slowest rows, and one run of them takes seconds.
    timings.least_rounds = 1;
    for (name, bits, block, generate, published) in RSA {
        let private = PrivateDecryptingKey::generate(bits)?;
        let keys = Rc::new((
            OaepPublicEncryptingKey::new(private.public_key())?,
            OaepPrivateDecryptingKey::new(private)?,
        ));
        let block_len = keys.0.max_plaintext_size(&OAEP_SHA1_MGF1SHA1);
        timings.table.sizes(name, ["block"], [block_len], [block]);
        timings.add_one(name, "key generation", generate * 1000.0, move || {
            PrivateDecryptingKey::generate(bits)
        });

        for ((size, len), published) in [("one block", block_len)]
            .into_iter()
            .chain(MESSAGES[3..].iter().copied())
            .zip(published)
        {
            let quantities = ["encrypt", "decrypt"].map(|step| format!("{step}, {size}"));
            let quantities = quantities.each_ref().map(String::as_str);
            let (message, keys) = (vec![0xa5; len], keys.clone());
            timings.add(name, quantities, cycles(published), move |clock| {
                let (public, private) = &*keys;
                let (mut sealed, mut opened) = (
                    vec![0; public.ciphertext_size()],
                    vec![0; private.min_output_size()],
                );
                message
                    .chunks(block_len)
                    .try_fold([0, 0], |[encrypt, decrypt], block| {
                        let (first, sealed) = clock.time(|| {
                            public.encrypt(&OAEP_SHA1_MGF1SHA1, block, &mut sealed, None)
                        })?;
                        let (second, opened) = clock.time(|| {
                            private.decrypt(&OAEP_SHA1_MGF1SHA1, sealed, &mut opened, None)
                        })?;
                        check(opened == block).map(|()| [encrypt + first, decrypt + second])
                    })
            });
        }
    }
    for quantity in [
        "encrypt, 1 kB",
        "decrypt, 1 kB",
        "encrypt, 10 kB",
        "decrypt, 10 kB",
    ] {
        let note = "apparently a misprint: it is five to eight times what the paper's blocks cost";
        timings.table.footnote("rsa4096", quantity, note);
    }
    let slow = ["key generation", "100 kB", "1 MB"];
    timings.spare(bench, |entry| {
        slow.iter().any(|end| entry.quantity.ends_with(end))
    });
    Ok(timings)
}
