//! PKCS#12, both ways with OpenSSL 4 and keytool.

use twinlock_testkit::{Run, Scratch};

use crate::openssl::openssl;
use crate::scratch;

/// `db`, under an intermediate, and exported to `db.p12`.
fn exported(algorithm: &str) -> Scratch {
    let here = scratch();
    here.write("secret", "open-up\n");
    for command in [
        &format!("cert ca Root --algorithm {algorithm} -o root"),
        "cert ca Middle --ca root -o middle",
        "cert issue db.test --ca middle -o db",
        "cert export db --pkcs12 --passphrase-file secret -o db.p12",
    ] {
        here.run(command).ok();
    }
    here
}

/// Checks that `theirs.p12` gives us `db`'s chain and key.
#[track_caller]
fn assert_read(here: &Scratch) {
    let opened = "--passphrase-file secret";
    here.run(&format!(
        "cert verify --ca root.crt --policy key-exchange {opened} theirs.p12"
    ))
    .ok();
    let signature = here
        .run(&format!("sign -k theirs.p12 {opened} secret"))
        .ok();
    here.write("signature", signature);
    here.run("verify -k db.crt -s signature secret").ok();
}

#[test]
#[ignore = "needs OpenSSL 4"]
fn openssl_reads_ours_and_we_read_its() {
    let here = exported("mldsa65");
    let read = |passphrase| {
        openssl(
            &here,
            &format!("pkcs12 -in db.p12 -noenc -passin pass:{passphrase}"),
        )
    };
    read("wrong").ends(1, "Mac verify error");
    here.write("both", read("open-up").ok());
    openssl(&here, "verify -CAfile root.crt -untrusted both both").ok();
    let public = openssl(&here, "pkey -in both -pubout").ok();
    assert_eq!(public, here.run("pubkey db.key").ok());

    for options in [
        "",
        "-keypbe PBE-SHA1-3DES -certpbe PBE-SHA1-3DES -macalg sha1",
        "-macalg sha384",
        "-macalg sha512 -nomaciter",
        "-pbmac1_pbkdf2",
        "-nomac",
    ] {
        let export = "pkcs12 -export -in db.crt -inkey db.key -passout pass:open-up";
        openssl(&here, &format!("{export} {options} -out theirs.p12")).ok();
        assert_read(&here);
    }
}

#[test]
#[ignore = "needs keytool"]
fn keytool_reads_ours_and_we_read_its() {
    let here = exported("p256");
    let keytool = |arguments| Run::of(&mut here.other("keytool", arguments), b"").text();
    let listed = keytool("-list -v -keystore db.p12 -storepass open-up");
    assert!(
        listed.contains("Alias name: db") && listed.contains("chain length: 2"),
        "{listed}"
    );
    keytool(
        "-importkeystore -srckeystore db.p12 -srcstorepass open-up \
         -destkeystore theirs.p12 -deststorepass open-up",
    );
    assert_read(&here);
}
