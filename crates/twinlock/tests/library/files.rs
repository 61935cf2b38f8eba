//! Encrypting and decrypting through the library.

use std::io::{self, Read, Write};
use std::sync::{Arc, Mutex};

use twinlock::files::{self, Decrypt, Encrypt, Identity, Recipient};
use twinlock::{Callbacks, Error, ErrorKind};
use twinlock_testkit::{Scratch, as_people_save, noise};

const CHUNK: usize = 65536;
const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples/0.1-files");

fn pair() -> (Encrypt, Decrypt) {
    let identity = Identity::generate().unwrap();
    let encrypt = Encrypt::to([identity.recipient().unwrap()]);
    (encrypt, Decrypt::with([identity]))
}

fn read_all(decrypt: &Decrypt, sealed: &[u8]) -> twinlock::Result<Vec<u8>> {
    let mut plaintext = Vec::new();
    decrypt.reader(sealed)?.read_to_end(&mut plaintext)?;
    Ok(plaintext)
}

#[test]
fn the_adapters_and_the_whole_calls_open_each_others_files() {
    let (encrypt, decrypt) = pair();
    for len in [0, 1, CHUNK - 1, CHUNK, CHUNK + 1, 5 * CHUNK] {
        for encrypt in [encrypt.clone(), encrypt.clone().armor(true)] {
            let data = noise(1, len);
            let mut writer = encrypt.writer(Vec::new()).unwrap();
            for piece in data.chunks(7777) {
                writer
                    .write_all(piece)
                    .and_then(|()| writer.flush())
                    .unwrap();
            }
            assert!(decrypt.bytes(&writer.finish().unwrap()).unwrap() == data);
            assert!(read_all(&decrypt, &encrypt.bytes(&data).unwrap()).unwrap() == data);
        }
    }
}

#[test]
fn an_unfinished_writer_leaves_no_valid_file() {
    let (here, (encrypt, decrypt)) = (Scratch::new(""), pair());
    for len in [0, 10, CHUNK, 2 * CHUNK] {
        let mut sealed = Vec::new();
        let (data, mut writer) = (noise(2, len), encrypt.writer(&mut sealed).unwrap());
        writer
            .write_all(&data)
            .and_then(|()| writer.flush())
            .unwrap();
        drop(writer);
        let error = decrypt.bytes(&sealed).unwrap_err();
        assert!(error.to_string().contains("truncated"), "{error}");

        let mut writer = encrypt.create(here.path("out")).unwrap();
        writer.write_all(&data).unwrap();
        drop(writer);
        assert!(here.files().is_empty());
    }

    let mut room = [0; 4000];
    let mut writer = encrypt.writer(&mut room[..]).unwrap();
    assert!(writer.write_all(&noise(3, CHUNK + 1)).is_err());
    assert_eq!(writer.finish().unwrap_err().kind(), ErrorKind::Io);
}

#[test]
fn a_reader_never_ends_cleanly_on_a_file_that_is_not_whole() {
    let (encrypt, decrypt) = pair();
    let sealed = encrypt.bytes(&noise(4, 2 * CHUNK)).unwrap();
    let mut altered = sealed.clone();
    *altered.last_mut().unwrap() ^= 1;
    for (bad, cause) in [
        (&sealed[..sealed.len() - CHUNK - 16], "is truncated:"),
        (&sealed[..sealed.len() - 1], "is truncated, or damaged"),
        (&altered, "is damaged after 65536"),
        (&[&sealed[..], b"x"].concat(), "extra bytes"),
    ] {
        let mut reader = decrypt.reader(bad).unwrap();
        reader.read_exact(&mut [0; CHUNK]).unwrap();
        let error = Error::from(reader.read(&mut [0]).unwrap_err());
        assert!(error.kind() == ErrorKind::Invalid && error.to_string().contains(cause));
        assert!(reader.finish().is_err());
    }
}

#[test]
fn files_replace_nothing_unasked_and_never_their_input_or_key() {
    let here = Scratch::new("");
    let [key, notes, sealed, copy] = ["key", "notes", "sealed", "copy"].map(|it| here.path(it));
    Identity::generate().unwrap().save(&key).unwrap();
    let again = Identity::generate().unwrap().save(&key);
    assert_eq!(again.unwrap_err().kind(), ErrorKind::Exists);
    here.write("notes", "text");

    let encrypt = Encrypt::to(Recipient::load(here.path("key.pub")).unwrap());
    assert_eq!(encrypt.file(&notes, &sealed).unwrap(), 4);
    assert_eq!(
        encrypt.file(&notes, &sealed).unwrap_err().kind(),
        ErrorKind::Exists
    );
    assert!(encrypt.replace(true).file(&notes, &notes).is_err());

    let decrypt = Decrypt::with([Identity::load(&key).unwrap()]).replace(true);
    assert!(decrypt.file(&sealed, &sealed).is_err() && decrypt.file(&sealed, &key).is_err());
    decrypt.file(&sealed, &copy).unwrap();
    assert_eq!(here.text("copy"), here.text("notes"));
}

#[test]
fn a_protected_identity_is_asked_for_once_and_only_when_needed() {
    let (path, asked) = (
        format!("{SAMPLES}/test-only-protected.key"),
        Arc::new(Mutex::new(0)),
    );
    let count = asked.clone();
    let callbacks = Callbacks::new().on_passphrase(move |_| {
        *count.lock().unwrap() += 1;
        Ok(b"public test passphrase".to_vec().into())
    });
    let protected = Identity::load_with(&path, &callbacks).unwrap();
    let plain = Identity::generate().unwrap();
    let sealed = files::encrypt(b"x", &[plain.recipient().unwrap()]).unwrap();
    files::decrypt(&sealed, &[protected.clone(), plain]).unwrap();
    assert_eq!(*asked.lock().unwrap(), 0);

    let sealed = files::encrypt(b"x", &Recipient::load(format!("{path}.pub")).unwrap()).unwrap();
    for _ in 0..2 {
        files::decrypt(&sealed, std::slice::from_ref(&protected)).unwrap();
    }
    assert_eq!(*asked.lock().unwrap(), 1);
    let unattended = files::decrypt(&sealed, &[Identity::load(&path).unwrap()]);
    assert_eq!(unattended.unwrap_err().kind(), ErrorKind::PassphraseNeeded);
}

#[test]
fn refusals_have_a_kind_and_a_hint_and_name_no_option() {
    let (hybrid, classical) = (
        Identity::generate().unwrap(),
        Identity::generate_classical().unwrap(),
    );
    let keys = [&classical, &hybrid].map(|it| it.recipient().unwrap());
    let sealed = files::encrypt(b"x", &keys[1..]).unwrap();
    let by_passphrase = std::fs::read(format!("{SAMPLES}/passphrase.age")).unwrap();
    let saved_as_text = String::from_utf8_lossy(&sealed).replace('\n', "\r\n");
    let secret = String::from_utf8(hybrid.to_file().unwrap().expose().into()).unwrap();
    assert!(!format!("{hybrid} {hybrid:?}").contains("SECRET"));
    let identities = [classical];
    for (error, kind) in [
        (files::encrypt(b"x", &[]).err(), ErrorKind::Usage),
        (files::encrypt(b"x", &keys[..1]).err(), ErrorKind::TooWeak),
        (
            Encrypt::to(keys).allow_classical(true).bytes(b"x").err(),
            ErrorKind::TooWeak,
        ),
        (
            files::decrypt(&sealed, &identities).err(),
            ErrorKind::NoMatchingKey,
        ),
        (files::decrypt(&sealed, &[]).err(), ErrorKind::NoMatchingKey),
        (
            files::decrypt(&by_passphrase, &identities).err(),
            ErrorKind::NoMatchingKey,
        ),
        (
            files::decrypt(saved_as_text.as_bytes(), &identities).err(),
            ErrorKind::Invalid,
        ),
        (Recipient::parse(&secret).err(), ErrorKind::Invalid),
        (
            Recipient::parse("ssh-ed25519 AAAA").err(),
            ErrorKind::Invalid,
        ),
        (Identity::load("no such file").err(), ErrorKind::NotFound),
    ] {
        let error = error.unwrap();
        let (text, hint) = (format!("{error:#}"), error.hint().unwrap());
        assert!(text.starts_with(&error.to_string()), "{text}");
        assert_eq!(text.matches(hint).count(), 1, "{text}");
        assert!(
            error.kind() == kind && !text.contains(" -") && !text.contains("(-"),
            "{text}"
        );
    }
}

#[test]
fn keys_are_read_as_people_save_them() {
    let recipient = Identity::generate().unwrap().recipient().unwrap();
    for (form, file) in as_people_save(&format!("{recipient}\n")) {
        let read = Recipient::read(&file, &Callbacks::new()).expect(form);
        assert_eq!(read, std::slice::from_ref(&recipient));
    }
}

#[test]
fn warnings_and_progress_reach_the_callbacks_and_progress_can_stop_the_job() {
    let warnings = Arc::new(Mutex::new(Vec::new()));
    let heard = warnings.clone();
    let callbacks = Callbacks::new()
        .on_warning(move |warning| heard.lock().unwrap().push(warning.to_owned()))
        .on_progress(|bytes| match bytes {
            ..1_000_000 => Ok(()),
            _ => Err(Error::new(ErrorKind::Interrupted, "enough")),
        });
    let recipient = Identity::generate_classical().unwrap().recipient().unwrap();
    let encrypt = Encrypt::to([recipient]).allow_classical(true);
    let endless = encrypt
        .callbacks(callbacks)
        .stream(io::repeat(0), io::sink());
    assert_eq!(endless.unwrap_err().kind(), ErrorKind::Interrupted);
    assert!(warnings.lock().unwrap().concat().contains("is classical"));
}

#[test]
fn a_signature_goes_through_the_adapters_and_nobody_trusted_means_nothing_opens() {
    use twinlock::signing::{Sign, SigningKey, Verify};

    let (here, (encrypt, decrypt)) = (Scratch::new(""), pair());
    let (key, data) = (SigningKey::generate().unwrap(), noise(5, 3 * CHUNK));
    let encrypt = encrypt.sign(Sign::with(&key).context("backups"));
    let mut writer = encrypt.create(here.path("sealed")).unwrap();
    writer.write_all(&data).unwrap();
    writer.finish().unwrap();

    let by = |keys: Vec<_>, context| decrypt.clone().signed_by(Verify::by(keys).context(context));
    let reader = by(vec![key.public_key()], "backups")
        .open(here.path("sealed"))
        .unwrap();
    assert_eq!(reader.signer(), Some(&key.public_key()));
    reader.save(here.path("copy")).unwrap();
    assert!(here.read("copy") == data);
    for refusing in [by(vec![], "backups"), by(vec![key.public_key()], "")] {
        let errors = [
            refusing.open(here.path("sealed")).err(),
            refusing.bytes(&here.read("sealed")).err(),
        ];
        assert_eq!(
            errors.map(|error| error.unwrap().kind()),
            [ErrorKind::BadSignature; 2]
        );
    }

    fn shared<T: Send + Sync>() {}
    fn sent<T: Send>() {}
    shared::<(Encrypt, Decrypt, Sign, Verify)>();
    sent::<(files::Writer, files::Reader<'_>)>();
}

#[test]
fn plaintext_never_replaces_the_signers_key() {
    use twinlock::signing::{PublicKey, Sign, SigningKey, Verify};

    let (here, (encrypt, decrypt)) = (Scratch::new(""), pair());
    let (key, public) = (SigningKey::generate().unwrap(), here.path("signer.pub"));
    key.save(here.path("signer")).unwrap();
    here.write(
        "sealed",
        encrypt.sign(Sign::with(&key)).bytes(b"data").unwrap(),
    );
    let before = here.read("signer.pub");
    for keys in [
        vec![PublicKey::load(&public).unwrap()],
        PublicKey::load_all(&public).unwrap(),
    ] {
        let decrypt = decrypt.clone().signed_by(Verify::by(keys)).replace(true);
        assert!(decrypt.file(here.path("sealed"), &public).is_err());
        assert_eq!(here.read("signer.pub"), before);
        decrypt
            .file(here.path("sealed"), here.path("copy"))
            .unwrap();
    }
}
