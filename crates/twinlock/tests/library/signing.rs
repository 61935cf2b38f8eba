//! Signing and verifying through the library.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use twinlock::signing::{Format, PublicKey, Sign, Signature, SigningKey, Verify};
use twinlock::{Callbacks, ErrorKind};
use twinlock_crypto::kt256::{Leaves, Tree};
use twinlock_crypto::sign::{self, stream};
use twinlock_keys::sign_key;
use twinlock_keys::signature_file::SignatureFile;
use twinlock_testkit::{Scratch, noise};

/// What one thread hashes at a time.
const PIECE: usize = 256 << 10;

#[test]
fn a_saved_key_signs_a_file_and_its_public_half_says_who_did() {
    let here = Scratch::new("");
    let [path, data, sig] = ["key", "data", "sig"].map(|name| here.path(name));
    let passphrase = || b"six random words".to_vec().into();
    let key = SigningKey::generate().unwrap().protect(passphrase());
    key.save(&path).unwrap();
    assert_eq!(
        SigningKey::load(&path).unwrap_err().kind(),
        ErrorKind::PassphraseNeeded
    );
    let callbacks = Callbacks::new().on_passphrase(move |_| Ok(passphrase()));
    let key = SigningKey::load_with(&path, &callbacks).unwrap();

    here.write("data", "version 2");
    Sign::with(&key).file(&data).unwrap().save(&sig).unwrap();
    let other = SigningKey::generate_with("MLDSA44").unwrap().public_key();
    let verify = Verify::by([other, PublicKey::load(here.path("key.pub")).unwrap()]);
    let signer = verify.file(&data, &Signature::load(&sig).unwrap()).unwrap();
    assert_eq!(signer, key.public_key());
}

#[test]
fn other_data_another_context_and_another_signer_are_refused() {
    let [key, other] = [(); 2].map(|()| SigningKey::generate().unwrap());
    for bare in [false, true] {
        let signature = Sign::with(&key)
            .context("a")
            .bare(bare)
            .bytes(b"x")
            .unwrap();
        let check = |key: &SigningKey, context, data: &[u8]| {
            let verdict = Verify::by([key.public_key()])
                .context(context)
                .bytes(data, &signature);
            verdict.map(drop).map_err(|error| error.kind())
        };
        assert_eq!(check(&key, "a", b"x"), Ok(()));
        for refused in [
            check(&key, "a", b"y"),
            check(&key, "b", b"x"),
            check(&other, "a", b"x"),
        ] {
            assert_eq!(refused, Err(ErrorKind::BadSignature));
        }
        // Neither form passes for the other.
        assert_eq!(Signature::parse(signature.to_bytes()).is_err(), bare);
        assert_eq!(Signature::parse_bare(signature.to_bytes()).is_ok(), bare);
        assert!(Verify::by([]).context("a").bytes(b"x", &signature).is_err());
    }
}

#[test]
fn a_second_key_is_not_dropped_and_no_output_replaces_a_key_in_use() {
    use twinlock::files::{Encrypt, Identity};

    let here = Scratch::new("");
    let keys = [(); 2].map(|()| SigningKey::generate().unwrap());
    let both = keys
        .each_ref()
        .map(|key| key.public_key().to_pem().to_owned());
    assert_eq!(
        PublicKey::parse(both.concat()).unwrap_err().kind(),
        ErrorKind::Invalid
    );

    let [signer, identity] = ["signer", "identity"].map(|name| here.path(name));
    keys[0].save(&signer).unwrap();
    Identity::generate().unwrap().save(&identity).unwrap();
    let encrypt = Encrypt::to(Identity::load(&identity).unwrap().recipients().unwrap());
    let encrypt = encrypt
        .sign(Sign::with(&SigningKey::load(&signer).unwrap()))
        .replace(true);
    for path in [signer, identity] {
        assert!(
            encrypt
                .create(path)
                .unwrap_err()
                .to_string()
                .contains("key file")
        );
    }
}

/// Gives a little at a time, with interruptions, as a pipe may.
struct Trickle<'a>(&'a [u8], usize);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.1 += 1;
        if self.1.is_multiple_of(5) {
            return Err(io::ErrorKind::Interrupted.into());
        }
        (&mut self.0).take(50_001).read(buffer)
    }
}

#[test]
fn threads_sign_what_one_pass_verifies_at_every_edge_of_a_piece() {
    let key = SigningKey::generate_with("ed25519").unwrap();
    let pem = key.public_key().to_pem().to_owned();
    let public = sign_key::read_public(pem.as_bytes(), sign::ALL).unwrap();
    let data = noise(1, 40 * PIECE + 9000);
    let edges = [1, 2, 9].map(|pieces| pieces * PIECE - 1..=pieces * PIECE + 1);
    for len in [0, 1, data.len()]
        .into_iter()
        .chain(edges.into_iter().flatten())
    {
        let data = &data[..len];
        let [first, second] = [Format::V1, Format::V2].map(|format| {
            let signature = Sign::with(&key)
                .format(format)
                .stream(Trickle(data, 0))
                .unwrap();
            Verify::by([key.public_key()])
                .bytes(data, &signature)
                .unwrap();
            SignatureFile::read(&signature.to_bytes())
                .unwrap()
                .unwrap()
                .signature
        });
        let (mut verifier, mut tree) = (stream::Verifier::new(&*public, b""), Tree::default());
        verifier.update(data);
        verifier.finish(&first).unwrap();
        tree.add(data, Leaves::of(data, true));
        stream::verify_kt256(&*public, b"", &tree.finish(), &second).unwrap();
    }
}

#[test]
fn an_input_that_fails_or_changes_midway_is_no_success() {
    let (here, key) = (Scratch::new(""), SigningKey::generate().unwrap());
    let (path, data) = (here.path("data"), noise(1, 4 * PIECE));
    for format in [Format::V1, Format::V2] {
        let (sign, verify) = (
            Sign::with(&key).format(format),
            Verify::by([key.public_key()]),
        );
        let signature = sign.bytes(&data).unwrap();

        let stop = Callbacks::new().on_progress(|read| match read > PIECE as u64 {
            true => Err(io::Error::other("stop").into()),
            false => Ok(()),
        });
        assert!(sign.clone().callbacks(stop).bytes(&data).is_err());

        let midway = |meddle: fn(&Path) -> io::Result<()>| {
            let target = path.clone();
            let callbacks = Callbacks::new().on_progress(move |read| {
                if read == PIECE as u64 {
                    // Past the tick of a coarse clock.
                    std::thread::sleep(std::time::Duration::from_millis(25));
                    meddle(&target).unwrap();
                }
                Ok(())
            });
            here.write("data", &data);
            let signing = sign.clone().callbacks(callbacks.clone()).file(&path);
            here.write("data", &data);
            let verifying = verify.clone().callbacks(callbacks).file(&path, &signature);
            [signing.map(drop), verifying.map(drop)]
        };
        // This spares what is yet to be read, so the bytes read are those that were signed.
        let written = midway(|path| File::options().write(true).open(path)?.write_all(b"new"));
        let replaced = midway(|path| {
            std::fs::remove_file(path).and_then(|()| std::fs::write(path, "another"))
        });
        for result in written.into_iter().chain(replaced) {
            let error = result.unwrap_err();
            assert!(error.to_string().contains("changed while"), "{error}");
        }
        for result in midway(|path| std::fs::rename(path, path.with_extension("moved"))) {
            result.unwrap();
        }
    }
}

#[test]
fn a_bare_signature_has_no_format_2() {
    let sign = Sign::with(&SigningKey::generate().unwrap()).bare(true);
    let error = sign.format(Format::V2).bytes(b"").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Usage);
}
