//! `cert export`, and its file in place of a certificate and key.

use super::*;

#[test]
fn an_exported_bundle_stands_in_for_its_two_files() {
    let here = with_certificates();
    here.write("secret", "open up\n");
    here.write("wrong", "let me in\n");
    let export = |arguments| {
        here.run(&format!(
            "cert export --pkcs12 --passphrase-file secret {arguments}"
        ))
    };
    export("server -o server.p12").ok();
    export("alice.crt -o alice.bin").ok();
    #[cfg(unix)]
    assert_eq!(here.shell("ls -l server.p12").text()[..10], *"-rw-------");

    let options = "--cert server.p12 --passphrase-file secret --client-ca ca.crt";
    let (_server, address) = serve(&here, &echo(), options);
    let connect = |file| {
        let identity = format!("--cert alice.bin --key alice.bin --passphrase-file {file}");
        here.pipe(
            &format!("tls connect {address} --ca ca.crt {identity}"),
            b"hello",
        )
    };
    assert_eq!(connect("secret").ok(), b"hello");
    connect("wrong").ends(1, "the passphrase does not open");
    here.run("cert verify --ca ca.crt --client alice.bin").ok();

    let before = here.files();
    export("server -o server.p12").ends(1, "--force");
    export("server -o server.key --force").ends(1, "a key file that this command reads");
    here.write("server.key", here.read("alice.key"));
    export("server -o other.p12").ends(1, "does not match");
    assert_eq!(here.files(), before);
}

#[test]
fn a_ca_signs_from_its_bundle() {
    let here = with_certificates();
    here.write("secret", "open up\n");
    here.run("cert export --pkcs12 --passphrase-file secret ca -o moved.p12")
        .ok();
    let ca = "--ca moved.p12 --passphrase-file secret";
    here.run(&format!("cert issue db {ca} -o db"))
        .ends(0, "record");
    here.run("cert verify --ca ca.crt --name db db.crt").ok();
    here.run(&format!("cert token web {ca}")).ok();
    here.run(&format!("cert revoke db.crt {ca}")).ok();
    let listed = here.run(&format!("cert list {ca}"));
    assert!(listed.text().contains("revoked"));
    here.write("secret", "let me in\n");
    here.run(&format!("cert issue web {ca} -o web"))
        .ends(1, "the passphrase does not open");
}

#[test]
fn a_damaged_bundle_does_not_sign_with_another_key() {
    let here = with_certificates();
    here.write("secret", "open up\n");
    here.run("cert export --pkcs12 --passphrase-file secret server -o whole.p12")
        .ok();
    let sign = |file| here.run(&format!("sign -k {file} --passphrase-file secret secret"));
    sign("whole.p12").ok();

    // In the key's third block of ciphertext, and so in its seed. The IV follows AES-256-CBC's OID.
    let mut bundle = here.read("whole.p12");
    let aes = b"\x60\x86\x48\x01\x65\x03\x04\x01\x2a\x04\x10";
    let iv = bundle.windows(aes.len()).position(|it| it == aes).unwrap() + aes.len();
    bundle[iv + 16 + 2 + 40] ^= 1;
    here.write("damaged.p12", bundle);
    sign("damaged.p12").ends(1, "damaged");
}
