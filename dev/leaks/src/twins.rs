//! The plain twins of AVX-512 kernels.

use twinlock_kernels::chacha20poly1305::{Key, Text};
use twinlock_kernels::x25519;
use twinlock_testkit::memcheck::{assert_secret, mark_secret, published, secret};

pub fn chacha20_poly1305() {
    let (key, nonce, aad) = (Key::plain_twin(&secret()), [0; 12], secret::<300>());
    // Each size of batch, and whole and partial blocks and groups.
    for len in [1, 64, 500, 1420, 3333] {
        let (mut plain, mut sealed) = (vec![0; len], vec![0; len]);
        mark_secret(&mut plain);
        let text = Text::apart(&plain, &mut sealed).unwrap();
        let tag = key.seal(&nonce, &aad, text).unwrap();
        assert_secret(&sealed);
        assert_secret(&tag);
        let opens = |aad, text: &mut [u8]| {
            let opened = key.open(&nonce, aad, Text::in_place(text), &tag);
            published(&[opened.is_some().into()]) == [1]
        };
        assert!(opens(&aad[..], &mut sealed));
        assert_secret(&sealed);
        assert!(!opens(&[], &mut sealed));
    }
}

pub fn x25519() {
    for shared in x25519::plain_twin([&secret(); 2], [&[9; 32]; 2]) {
        assert_secret(&shared);
    }
}
