//! The lab's KEMs inside the product's HPKE, and `twinlock-lab hpke`.

use twinlock_crypto::curve::{self, Curve};
use twinlock_crypto::hash::Hash::Sha256;
use twinlock_crypto::kem::{self, Kem, KemScheme, SingleUseKem};
use twinlock_crypto::{Error, Replay, SystemRng};
use twinlock_hpke::{Aead, Kdf, Psk, Suite};
use twinlock_lab::draft00::X25519_KYBER768_DRAFT00 as DRAFT00;
use twinlock_lab::hpke2021::{KYBER, X25519_KYBER};
use twinlock_lab::insecure::sike::{HPKE_SIKE, HPKE_X25519_SIKE, SIKEP434};
use twinlock_lab::kyber::KYBER768;
use twinlock_testkit::{list, on_every_path, unhex, vector_json};

use crate::kat::{committed, field};
use crate::scratch;

#[test]
#[ignore = "needs TWINLOCK_VECTORS"]
fn draft00_vectors() {
    on_every_path(twinlock_crypto::limit_cpu, || {
        let cases = vector_json("hpke-x25519kyber768draft00/test-vectors.json");
        let mut checked = 0;
        for case in list(&cases) {
            let field = |name: &str| unhex(&case[name]);
            let private = DRAFT00.derive(&field("ikmR")).unwrap();
            assert_eq!(private.public_bytes(), field("pkRm"));
            assert_eq!(private.to_bytes().expose(), field("skRm"));
            let private = DRAFT00.private_key(&field("skRm")).unwrap();
            assert_eq!(
                private.decapsulate(&field("enc")).unwrap().expose(),
                field("shared_secret")
            );

            let suite = Suite::new(&DRAFT00, Kdf::HkdfSha256, Aead::Aes128Gcm).unwrap();
            let (public, info) = (DRAFT00.public_key(&field("pkRm")).unwrap(), field("info"));
            let (mut sender, mut recipient) = (
                suite.sender(&*public).info(&info),
                suite.recipient(&*private).info(&info),
            );
            let psk = (case["mode"] == 1).then(|| (field("psk"), field("psk_id")));
            if let Some((key, id)) = &psk {
                sender = sender.psk(Psk::new(key, id).unwrap());
                recipient = recipient.psk(Psk::new(key, id).unwrap());
            }
            let (enc, mut sender) = sender.setup(&mut Replay::new(&field("ier"))).unwrap();
            assert_eq!(enc, field("enc"));
            let mut recipient = recipient.setup(&enc).unwrap();
            for seq in 0..=256 {
                let Some(step) = list(&case["encryptions"])
                    .iter()
                    .find(|step| step["seq"] == seq)
                else {
                    recipient
                        .open(b"", &sender.seal(b"", b"").unwrap())
                        .unwrap();
                    continue;
                };
                let [aad, pt, ct] = ["aad", "pt", "ct"].map(|name| unhex(&step[name]));
                assert_eq!(sender.seal(&aad, &pt).unwrap(), ct);
                assert_eq!(recipient.open(&aad, &ct).unwrap(), pt);
                checked += 1;
            }
            for export in list(&case["exports"]) {
                let value = recipient.export(
                    &unhex(&export["exporter_context"]),
                    export["L"].as_u64().unwrap() as usize,
                );
                assert_eq!(value.unwrap().expose(), unhex(&export["exported_value"]));
                checked += 1;
            }
        }
        assert_eq!(checked, 2 * (6 + 3));
    });
}

/// The paper has no vectors, so the secret is derived again from its components.
#[test]
fn the_2021_kems_combine_as_the_paper_says() {
    let cases: [(_, &dyn Kem, u8, _, _); 4] = [
        (&HPKE_SIKE, &SIKEP434, 0x22, 0, [330, 374, 346]),
        (&KYBER, &KYBER768, 0x23, 0, [1184, 2400, 1088]),
        (&HPKE_X25519_SIKE, &SIKEP434, 0x24, 32, [362, 406, 378]),
        (&X25519_KYBER, &KYBER768, 0x25, 32, [1216, 2432, 1120]),
    ];
    for (kem, inner, id, x, sizes) in cases {
        let key = kem.generate(&mut SystemRng).unwrap();
        let sent = kem
            .encapsulate_once(key.public_bytes(), &mut SystemRng)
            .unwrap();
        let (pk, sk, enc) = (key.public_bytes(), key.to_bytes(), &sent.ciphertext);
        assert_eq!([pk.len(), sk.len(), enc.len()], sizes);

        let mut ikm = Vec::new();
        if x > 0 {
            let scalar = curve::X25519.private_key(&sk.expose()[..x]).unwrap();
            ikm.extend(scalar.agree(&enc[..x]).unwrap().expose());
        }
        let inner = inner.private_key(&sk.expose()[x..]).unwrap();
        ikm.extend(inner.decapsulate(&enc[x..]).unwrap().expose());
        let prefix = [b"HPKE-v1KEM\0", &[id][..]].concat();
        let prk = Sha256.hmac(b"", &[&prefix, b"eae_prk", &ikm]);
        let context = [&enc[..x], &pk[..x], &enc[x..], &pk[x..]].concat();
        assert_eq!(
            sent.secret,
            Sha256.hmac(
                prk.expose(),
                &[&[0, 32], &prefix, b"shared_secret", &context, &[1]]
            )
        );
    }
}

#[test]
fn the_five_suites_work_in_base_and_psk_mode_only() {
    for kem in [
        &kem::X25519 as &dyn Kem,
        &KYBER,
        &X25519_KYBER,
        &HPKE_SIKE,
        &HPKE_X25519_SIKE,
    ] {
        let made = kem.generate(&mut SystemRng).unwrap();
        let private = kem.private_key(made.to_bytes().expose()).unwrap();
        let public = kem.public_key(made.public_bytes()).unwrap();
        let psk = |key| Psk::new(key, b"id").unwrap();
        for aead in [Aead::Aes128Gcm, Aead::Aes256Gcm, Aead::ChaCha20Poly1305] {
            let suite = Suite::new(kem, Kdf::HkdfSha256, aead).unwrap();
            let (sender, recipient) = (|| suite.sender(&*public), || suite.recipient(&*private));
            let mut base = sender().seal(b"aad", b"text", &mut SystemRng).unwrap();
            assert_eq!(recipient().open(b"aad", &base).unwrap(), b"text");
            base[kem.info().ciphertext_len - 1] ^= 1;
            assert!(recipient().open(b"aad", &base).is_err());

            let keyed = sender()
                .psk(psk(&[1; 32]))
                .seal(b"", b"text", &mut SystemRng)
                .unwrap();
            assert_eq!(
                recipient().psk(psk(&[1; 32])).open(b"", &keyed).unwrap(),
                b"text"
            );
            assert!(recipient().psk(psk(&[2; 32])).open(b"", &keyed).is_err());
            assert_eq!(
                sender().auth(&*private).setup(&mut SystemRng).is_ok(),
                kem.info().name == "x25519"
            );
        }
    }
}

#[test]
fn a_hybrid_refuses_a_zero_x25519_result_and_wrong_lengths() {
    let key = X25519_KYBER.generate(&mut SystemRng).unwrap();
    assert_eq!(
        key.decapsulate(&vec![0; X25519_KYBER.info().ciphertext_len]),
        Err(Error::ZeroSharedSecret)
    );
    let public = [&[0; 32], &key.public_bytes()[32..]].concat();
    assert_eq!(
        X25519_KYBER.encapsulate_once(&public, &mut SystemRng).err(),
        Some(Error::ZeroSharedSecret)
    );
    for kem in [&X25519_KYBER as &dyn Kem, &DRAFT00] {
        for wrong in [&[][..], &[9; 31], &[9; 33], &[9; 3000]] {
            assert!(kem.public_key(wrong).is_err() && kem.private_key(wrong).is_err());
            assert!(
                kem.generate(&mut SystemRng)
                    .unwrap()
                    .decapsulate(wrong)
                    .is_err()
            );
        }
    }
}

#[test]
fn the_command_and_the_library_open_each_others_messages() {
    let suites: [(&dyn Kem, _); 5] = [
        (&kem::X25519, Aead::Aes128Gcm),
        (&KYBER, Aead::Aes256Gcm),
        (&X25519_KYBER, Aead::ChaCha20Poly1305),
        (&HPKE_SIKE, Aead::Aes256Gcm),
        (&HPKE_X25519_SIKE, Aead::Aes128Gcm),
    ];
    for (kem, aead) in suites {
        let (scratch, name) = (scratch(), kem.info().name);
        let known = committed(name);
        let [pk, sk, ct, info, aad, msg, sealed] =
            ["pk", "sk", "ct", "info", "aad", "msg", "sealed"].map(|name| field(&known, name));
        let key = kem.private_key(&sk).unwrap();
        let suite = |aead| Suite::new(kem, Kdf::HkdfSha256, aead).unwrap();
        let recipient = suite(Aead::Aes256Gcm).recipient(&*key).info(&info);
        assert_eq!(recipient.open(&aad, &[ct, sealed].concat()).unwrap(), msg);

        scratch.write("key", sk);
        scratch.write("key.pub", &pk);
        scratch.write("psk", [7; 32]);
        let mut options = format!(
            "{name} --aead {} --info i --aad a --psk psk --psk-id id",
            aead.name()
        );
        if name.contains("sike") {
            scratch
                .run(&format!("hpke seal {options} -k key.pub"))
                .ends(2, "add --insecure");
            scratch
                .run(&format!("hpke open {options} -k key"))
                .ends(2, "add --insecure");
            options += " --insecure";
        }
        let psk = || Psk::new(&[7; 32], b"id").unwrap();
        let message = scratch
            .pipe(&format!("hpke seal {options} -k key.pub"), b"text")
            .ok();
        let recipient = suite(aead).recipient(&*key).info(b"i").psk(psk());
        assert_eq!(recipient.open(b"a", &message).unwrap(), b"text");

        let public = kem.public_key(&pk).unwrap();
        let sender = suite(aead).sender(&*public).info(b"i").psk(psk());
        let message = sender.seal(b"a", b"reply", &mut SystemRng).unwrap();
        let opened = scratch.pipe(&format!("hpke open {options} -k key"), &message);
        assert_eq!(opened.ok(), b"reply");
    }
}

#[test]
fn the_command_explains_mistakes_and_leaves_no_file() {
    let scratch = scratch();
    scratch.run("kem keygen hpke-kyber768 -o key").ok();
    scratch.write("empty", "");
    scratch
        .run("hpke seal hpke-kyber768 -k key.pub -o sealed empty")
        .ok();
    assert_eq!(
        scratch.run("hpke open hpke-kyber768 -k key sealed").ok(),
        b""
    );
    let before = scratch.files();
    for (arguments, status, words) in [
        (
            "open hpke-kyber768 -k key sealed --aad x",
            1,
            "did not open",
        ),
        ("open hpke-kyber768 -k key empty", 1, "too short"),
        ("open hpke-kyber768 -k key.pub sealed", 1, "private key"),
        ("seal hpke-kyber768 -k key.pub --psk key", 2, "--psk-id"),
        ("seal hpke-kyber768 -k -", 2, "only once"),
        ("seal kyber768 -k key.pub", 2, "no HPKE code point"),
    ] {
        scratch
            .run(&format!("hpke {arguments} -o new"))
            .ends(status, words);
        assert_eq!(scratch.files(), before);
    }
    scratch
        .run("hpke open hpke-kyber768 -k key sealed -o key --force")
        .ends(2, "named twice");
}
