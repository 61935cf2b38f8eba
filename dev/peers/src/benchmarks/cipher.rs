//! ChaCha20-Poly1305 on one core: an age chunk, a full packet, and a TCP acknowledgement.

use twinlock_crypto::aead::Cipher;
use twinlock_peers::Result;

use crate::limits::Maker;
use crate::measure::interleave;
use crate::table::{Row, Unit};

pub fn seal() -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for len in [65_536, 1420, 64] {
        let [a, b, c] = &mut [Maker::Twinlock, Maker::AwsLc, Maker::OpenSsl]
            .map(|maker| move || Ok(len as f64 / maker.seconds(Cipher::ChaCha20Poly1305, len)?));
        let [ours, aws_lc, openssl] = interleave(15, [a, b, c])?;
        for (peer, theirs) in [("AWS-LC", aws_lc), ("OpenSSL 4", openssl)] {
            let name = format!("seal {len} bytes");
            rows.push(Row::new(name, peer, Unit::BytesPerSecond, &ours, &theirs));
        }
    }
    Ok(rows)
}
