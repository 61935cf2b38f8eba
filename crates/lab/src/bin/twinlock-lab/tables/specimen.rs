//! Table rows for any KEM or signature in the catalogue, from real keys and messages.

use twinlock_crypto::Secret;
use twinlock_crypto::kem::SingleUseKem;

use super::table::{Table, Unit};
use super::timing::Timings;
use crate::catalog::{self, NEEDS_LIBOQS, Scheme};
use crate::failure::{Failure, Result};
use crate::seed::{self, Seeded};

pub const KEM_SIZES: [&str; 4] = ["public key", "private key", "ciphertext", "secret"];
pub const KEM_OPERATIONS: [&str; 3] = ["key generation", "encapsulation", "decapsulation"];
pub const SIGNATURE_SIZES: [&str; 3] = ["public key", "private key", "signature"];
pub const SIGNATURE_OPERATIONS: [&str; 3] = ["key generation", "signing", "verification"];

const MESSAGE: &[u8; 32] = b"thirty-two bytes for every table";

/// A benchmark of something that does not work would mean nothing.
pub fn check(agreed: bool) -> Result {
    agreed
        .then_some(())
        .ok_or_else(|| Failure::new("the two sides disagree, which is a bug; please report it"))
}

/// A generator for one row, so that its inputs do not depend on how often the others ran.
/// It also keeps the system call for randomness out of the times.
pub fn rng(subject: &str, quantity: &str) -> Result<Seeded> {
    Ok(Seeded::new(
        seed::chosen()?,
        &format!("{subject} {quantity}"),
    ))
}

/// Adds a KEM's sizes, and the times of its three operations, on loaded keys if it has any.
pub fn add_kem(
    name: &str,
    sizes: (&mut Table, [f64; 4]),
    times: Option<(&mut Timings, [f64; 3])>,
) -> Result {
    let scheme = catalog::find(name)?.0;
    if let Scheme::NeedsLiboqs(_) = scheme {
        skip(name, (KEM_SIZES, sizes), (KEM_OPERATIONS, times));
        return Ok(());
    }
    let mut setup = rng(name, "setup")?;
    if let Scheme::SingleUse(kem) = scheme {
        let key = kem.generate_single_use(&mut setup)?;
        let sent = kem.encapsulate_once(key.public_bytes(), &mut setup)?;
        let found = [
            key.public_bytes().len(),
            kem.info().private_key_len,
            sent.ciphertext.len(),
            sent.secret.len(),
        ];
        sizes.0.sizes(name, KEM_SIZES, found, sizes.1);
        return times.map_or(Ok(()), |(timings, published)| {
            add_single_use(timings, kem, published)
        });
    }
    let kem = scheme.long_lived_kem()?;
    let private = kem.generate(&mut setup)?;
    let public = kem.public_key(private.public_bytes())?;
    let sent = public.encapsulate(&mut setup)?;
    check(private.decapsulate(&sent.ciphertext)? == sent.secret)?;
    let private_len = own_len(
        name,
        private.to_bytes(),
        private.expanded_bytes(),
        public.as_bytes(),
    );
    let found = [
        public.as_bytes().len(),
        private_len,
        sent.ciphertext.len(),
        sent.secret.len(),
    ];
    sizes.0.sizes(name, KEM_SIZES, found, sizes.1);

    if let Some((timings, published)) = times {
        let [generate, encapsulate, decapsulate] = KEM_OPERATIONS;
        let (mut keys, mut coins) = (rng(name, generate)?, rng(name, encapsulate)?);
        timings.add_one(name, generate, published[0], move || {
            kem.generate(&mut keys)
        });
        timings.add_one(name, encapsulate, published[1], move || {
            public.encapsulate(&mut coins)
        });
        timings.add_one(name, decapsulate, published[2], move || {
            private.decapsulate(&sent.ciphertext)
        });
    }
    Ok(())
}

/// Times a KEM with a new key in every run. Encapsulation starts from the key's bytes.
pub fn add_single_use(
    timings: &mut Timings,
    kem: &'static dyn SingleUseKem,
    published: [f64; 3],
) -> Result {
    let name = kem.info().name;
    let mut rng = rng(name, "single use")?;
    timings.add(name, KEM_OPERATIONS, published, move |clock| {
        let (generate, key) = clock.time(|| kem.generate_single_use(&mut rng))?;
        let (encapsulate, sent) =
            clock.time(|| kem.encapsulate_once(key.public_bytes(), &mut rng))?;
        let (decapsulate, secret) = clock.time(|| key.decapsulate(&sent.ciphertext))?;
        check(secret == sent.secret).map(|()| [generate, encapsulate, decapsulate])
    });
    Ok(())
}

/// Adds a signature's sizes, and the times of its three operations on a 32-byte message.
pub fn add_signature(
    name: &str,
    sizes: (&mut Table, [f64; 3]),
    times: Option<(&mut Timings, [f64; 3])>,
) -> Result {
    let scheme = catalog::find(name)?.0;
    if let Scheme::NeedsLiboqs(_) = scheme {
        skip(
            name,
            (SIGNATURE_SIZES, sizes),
            (SIGNATURE_OPERATIONS, times),
        );
        return Ok(());
    }
    let scheme = scheme.signature()?;
    let mut setup = rng(name, "setup")?;
    let private = scheme.generate(&mut setup)?;
    let public = scheme.public_key(private.public_bytes())?;
    let signature = private.sign(b"", MESSAGE, &mut setup)?;
    public.verify(b"", MESSAGE, &signature)?;
    let private_len = own_len(
        name,
        private.to_bytes(),
        private.expanded_bytes(),
        public.as_bytes(),
    );
    sizes.0.sizes(
        name,
        SIGNATURE_SIZES,
        [public.as_bytes().len(), private_len, signature.len()],
        sizes.1,
    );

    if let Some((timings, published)) = times {
        let [generate, sign, verify] = SIGNATURE_OPERATIONS;
        let (mut keys, mut coins) = (rng(name, generate)?, rng(name, sign)?);
        timings.add_one(name, generate, published[0], move || {
            scheme.generate(&mut keys)
        });
        // A deterministic signer would repeat one message's luck in rejection sampling.
        let mut count = 0u64;
        timings.add_one(name, sign, published[1], move || {
            count += 1;
            private.sign(b"", [count.to_le_bytes(); 4].as_flattened(), &mut coins)
        });
        timings.add_one(name, verify, published[2], move || {
            public.verify(b"", MESSAGE, &signature)
        });
    }
    Ok(())
}

/// The length of a private key as its scheme defines it: expanded, and without
/// the public key that is stored after one of liboqs's.
fn own_len(name: &str, stored: Secret, expanded: Option<Secret>, public: &[u8]) -> usize {
    let appended = ["mceliece", "bike", "dilithium", "frodo", "sntrup"]
        .iter()
        .any(|prefix| name.starts_with(prefix));
    expanded.unwrap_or(stored).len() - if appended { public.len() } else { 0 }
}

fn skip<const N: usize>(
    name: &str,
    (parts, (table, sizes)): ([&str; N], (&mut Table, [f64; N])),
    (operations, times): ([&str; 3], Option<(&mut Timings, [f64; 3])>),
) {
    table.skip(name, Unit::Bytes, parts, sizes, NEEDS_LIBOQS);
    if let Some((timings, published)) = times {
        timings
            .table
            .skip(name, timings.unit, operations, published, NEEDS_LIBOQS);
    }
}
