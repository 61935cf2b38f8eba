//! Our code that joins the halves of a hybrid, and the protocols' key schedules.
//!
//! The libraries underneath run too. Where they branch on something that is
//! computed from a secret but published anyway, `public.supp` says why.

use twinlock_crypto::hash::Hash;
use twinlock_crypto::kt256::{Leaves, Tree};
use twinlock_crypto::{Error, Rng, SystemRng, kem, sign};
use twinlock_hpke::{Aead, Kdf, Psk, Suite};
use twinlock_kernels::keccak::kt256_leaves_twin;
use twinlock_testkit::memcheck::{assert_secret, published, secret};
use twinlock_tls::group;
use twinlock_tls::rustls::crypto::{GetRandomFailed, SecureRandom};
use twinlock_vpn::config::{Config, Peer};
use twinlock_vpn::{Device, HYBRID_768, Now, Outbox, PrivateKey};

use crate::SecretRng;
use crate::lattice::{agree, exchange};

pub fn kems() {
    for name in ["mlkem768-x25519", "x25519", "x448"] {
        exchange(kem::by_name(name).unwrap());
    }
}

pub fn hpke() {
    for kdf in [Kdf::HkdfSha256, Kdf::Shake256] {
        let suite = Suite::new(&kem::MLKEM768_X25519, kdf, Aead::ChaCha20Poly1305).unwrap();
        let private = suite.kem().generate(&mut SecretRng).unwrap();
        let public = suite.kem().public_key(&published(private.public_bytes()));
        let (public, key) = (public.unwrap(), secret::<32>());
        let psk = Psk::new(&key, b"id").unwrap();
        let (enc, mut sender) = suite
            .sender(&*public)
            .psk(psk)
            .setup(&mut SecretRng)
            .unwrap();
        let recipient = suite.recipient(&*private).psk(psk).setup(&published(&enc));
        assert_secret(&sender.seal(b"", &secret::<100>()).unwrap());
        agree(
            sender.export(b"", 32).unwrap().expose(),
            recipient.unwrap().export(b"", 32).unwrap().expose(),
        );
    }
}

pub fn tls_groups() {
    for group in [&group::X25519MLKEM768, &group::X448MLKEM1024] {
        let group = group.drawing_from(&SecretRandom);
        let client = group.start().unwrap();
        let server = group.start_and_complete(&published(client.pub_key()));
        let server = server.unwrap();
        let received = client.complete(&published(&server.pub_key)).unwrap();
        agree(server.secret.secret_bytes(), received.secret_bytes());
    }
}

#[derive(Debug)]
struct SecretRandom;

impl SecureRandom for SecretRandom {
    fn fill(&self, out: &mut [u8]) -> Result<(), GetRandomFailed> {
        SecretRng.fill(out).map_err(|_| GetRandomFailed)
    }
}

pub fn composites() {
    for name in ["mldsa65-ed25519", "mldsa87-ed448"] {
        let scheme = sign::by_name(name).unwrap();
        let key = scheme.generate(&mut SecretRng).unwrap();
        let key = scheme.private_key(key.to_bytes().expose()).unwrap();
        let signature = key.sign(b"", b"message", &mut SecretRng).unwrap();
        assert_secret(&signature[..32]);
        let public = scheme.public_key(&published(key.public_bytes())).unwrap();
        public
            .verify(b"", b"message", &published(&signature))
            .unwrap();
    }
}

/// What is signed may be secret. The data has four leaves to go side by side, and some over.
/// Valgrind hides AVX-512, so that kernel's source runs on its plain twin.
pub fn file_hashes() {
    let (data, mut tree) = (secret::<50_000>(), Tree::default());
    tree.add(&data, Leaves::of(&data, true));
    assert_secret(&tree.finish());
    assert_secret(&Hash::Sha512.digest(&[&data]));
    for value in kt256_leaves_twin(&[(); 8].map(|()| secret())) {
        assert_secret(&value);
    }
}

/// One side at a time has secret ephemeral keys, which reach every chaining and session key.
pub fn vpn() {
    let (now, mut out) = (Now::system(), Outbox::default());
    let keys = [(); 2].map(|()| PrivateKey::generate(&HYBRID_768, &mut SystemRng).unwrap());
    let device = |own: usize, rng| {
        let mut peer = Peer::new(keys[1 - own].public_key().clone());
        peer.endpoint = Some("192.0.2.1:1".parse().unwrap());
        Device::new(now, &Config::new(vec![keys[own].clone()], vec![peer]), rng).unwrap()
    };
    let last_tag = |out: &Outbox| *out.datagrams[1].bytes.last_chunk::<16>().unwrap();

    device(0, Box::<SecretKeys>::default()).initiate(now, keys[1].public_key(), &mut out);
    assert_secret(&last_tag(&std::mem::take(&mut out)));

    let devices = [
        device(0, Box::new(SystemRng)),
        device(1, Box::<SecretKeys>::default()),
    ];
    devices[0].initiate(now, keys[1].public_key(), &mut out);
    for receiver in [1, 0, 1] {
        if receiver == 0 {
            assert_secret(&last_tag(&out));
        }
        for datagram in std::mem::take(&mut out.datagrams) {
            let bytes = &mut published(&datagram.bytes);
            devices[receiver].receive(now, datagram.to, bytes, &mut out);
        }
    }
    assert_eq!(devices[1].peers()[0].handshakes, 1);
}

/// A device's first draw seeds its session indices and jitter, which anyone on the path sees.
#[derive(Default)]
struct SecretKeys {
    seeded: bool,
}

impl Rng for SecretKeys {
    fn fill(&mut self, out: &mut [u8]) -> Result<(), Error> {
        match std::mem::replace(&mut self.seeded, true) {
            false => SystemRng.fill(out),
            true => SecretRng.fill(out),
        }
    }
}
