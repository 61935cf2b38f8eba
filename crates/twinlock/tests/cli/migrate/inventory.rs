//! What `audit` finds inside other text, and what it admits that it did not understand.

use base64ct::{Base64, Encoding};
use twinlock_keys::pem;
use twinlock_testkit::{Scratch, as_people_save, list, noise};

use super::audit::{audit, summary};
use crate::scratch;

/// The findings of one file, which `inspect` must describe too.
#[track_caller]
fn found(here: &Scratch, content: impl AsRef<[u8]>, status: i32) -> Vec<String> {
    here.write("f", content);
    let findings = summary(&audit(here, "f", status));
    if !findings.is_empty() {
        let described = here.run("inspect --json f").json();
        let count = described.get("items").map_or(1, |items| list(items).len());
        assert_eq!(count, findings.len());
    }
    findings.iter().map(|it| it[2..].into()).collect()
}

fn wrapped(text: &str, width: usize, line_end: &str) -> String {
    let rows = text.as_bytes().chunks(width).map(String::from_utf8_lossy);
    rows.collect::<Vec<_>>().join(line_end)
}

#[test]
fn base64_is_opened_wherever_it_is() {
    let here = scratch();
    here.run("cert ca Root --algorithm p256 -o ca").ok();
    let [certificate, key] = ["ca.crt", "ca.key"].map(|name| here.text(name));
    let both = [
        "ca-certificate p256 ecdsa-sha256 classical",
        "private-key p256 classical",
    ];
    // Each number of padding characters.
    for extra in ["", "\n", "\n\n"] {
        let [c, k] =
            [&certificate, &key].map(|it| Base64::encode_string(format!("{it}{extra}").as_bytes()));
        let secret = format!("data:\n  tls.crt: {c}\n  tls.key: {k}\ntype: kubernetes.io/tls\n");
        for text in [
            format!("{{\"auth\":\"{c}\",\"key\":\"{k}\"}}"),
            format!("CERT={c}\nKEY={k}\n# OLD={k}\n"),
            format!(
                "a: |\n  {}\nb: |\n  {}\n",
                wrapped(&c, 76, "\n  "),
                wrapped(&k, 64, "\n  ")
            ),
            format!("[\"{}\", \"x\\n{k}\"]", wrapped(&c, 60, "\\n")),
            format!("<a>\n{}\n</a><b>{k}</b>", wrapped(&c, 76, "&#13;\n")),
            format!("release: {}", Base64::encode_string(secret.as_bytes())),
            format!("{certificate}key: {k}"),
            secret,
        ] {
            assert_eq!(found(&here, &text, 3), both, "{text}");
        }
    }
    let secret = format!("data:\n  key: {}\n", Base64::encode_string(key.as_bytes()));
    for (form, file) in as_people_save(&secret) {
        assert_eq!(found(&here, file, 3), both[1..], "{form}");
    }
    here.write("f", secret);
    let finding = &audit(&here, "f", 3)["findings"][0];
    assert_eq!(
        (&finding["line"], &finding["container"]),
        (&2.into(), &"base64".into())
    );

    let digest = |seed| {
        format!(
            "integrity: sha512-{}\n",
            Base64::encode_string(&noise(seed, 64))
        )
    };
    assert!(found(&here, (0..5000).map(digest).collect::<String>(), 0).is_empty());
}

#[test]
fn settings_are_judged_by_what_comes_first() {
    let here = scratch();
    let cases = "\
        KexAlgorithms curve25519-sha256,mlkem768x25519-sha256 -> curve25519-sha256 classical
        kexalgorithms=mlkem768x25519-sha256,curve25519-sha256 -> mlkem768x25519-sha256 hybrid
        KexAlgorithms sntrup761x25519-sha512@openssh.com # new -> sntrup761x25519-sha512@openssh.com hybrid
        KexAlgorithms ^ecdh-sha2-nistp256 -> ecdh-sha2-nistp256 classical
        KexAlgorithms -sntrup*,mlkem* -> curve25519-sha256 classical
        KexAlgorithms -sntrup*,diffie-hellman* -> nothing
        KexAlgorithms +diffie-hellman-group14-sha1 -> nothing
        KexAlgorithms mlkem768x25519-fake -> mlkem768x25519-fake unknown
        # KexAlgorithms curve25519-sha256 -> nothing
        KexAlgorithms lists the methods -> nothing
        server { ssl_ecdh_curve X25519:X25519MLKEM768; } -> x25519 classical
        ssl_ecdh_curve\\n   secp384r1; -> secp384r1 classical
        ssl_ecdh_curve X25519MLKEM768:X25519; -> x25519mlkem768 hybrid
        ssl_ecdh_curve auto; -> nothing
        proxy_ssl_conf_command Groups \"P-256\"; -> p-256 classical
        ssl_protocols TLSv1.1 TLSv1.2; -> tls-1.2 classical
        ssl_protocols TLSv1.2 TLSv1.3; -> nothing
        SSLOpenSSLConfCmd Curves \\\\n  prime256v1:secp384r1 -> prime256v1 classical
        SSLProtocol all -SSLv3 -TLSv1 -TLSv1.1 -> nothing
        SSLProtocol all -TLSv1.3 -> tls-1.2 classical
        SSLProtocol -all +TLSv1.2 -> tls-1.2 classical
        ssl-default-bind-curves X25519:P-256 -> x25519 classical
        bind :443 ssl crt a.pem curves SecP256r1MLKEM768:P-256 alpn h2 -> secp256r1mlkem768 hybrid
        bind :443 ssl curves X25519MLKEM768 ssl-max-ver TLSv1.2 -> tls-1.2 classical
        Groups = ?*X25519MLKEM768 / *X25519 -> x25519mlkem768 hybrid
        Groups = DEFAULT:-X25519MLKEM768 -> x25519 classical
        Groups = MLKEM1024 -> mlkem1024 post-quantum
        MaxProtocol = TLSv1.2 -> tls-1.2 classical
        server supports curves such as these -> nothing
        ssl_conf_command Protocol -TLSv1.3; -> tls-1.2 classical
        Protocol = -ALL, TLSv1.2 -> tls-1.2 classical
        Protocol = -TLSv1.1,-TLSv1 -> nothing
        ssl_groups = 'X25519' -> x25519 classical
        ssl_max_protocol_version = 'TLSv1.2' -> tls-1.2 classical
        /x.pem [curves X25519] a.example -> x25519 classical
        SSHD_OPTS=-oKexAlgorithms=curve25519-sha256 -> curve25519-sha256 classical
        Groups = wheel:staff -> nothing";
    for (text, expected) in cases.lines().flat_map(|it| it.rsplit_once(" -> ")) {
        here.write("f", format!("Port 22\n{}\n", text.replace("\\n", "\n")));
        let is_fine = expected == "nothing" || expected.ends_with("hybrid");
        let report = audit(&here, "f", if is_fine { 0 } else { 3 });
        let expected = (expected != "nothing").then(|| format!("f setting {expected}"));
        assert_eq!(summary(&report), expected.as_slice(), "{text}");
    }
    for (list, note) in [
        ("X25519:X25519MLKEM768", "comes first"),
        ("X25519", "is left out"),
    ] {
        found(&here, format!("Groups = {list}"), 3);
        assert!(here.run("inspect f").text().contains(note));
    }
}

#[test]
fn json_web_keys_are_found_without_their_secrets() {
    let here = scratch();
    let modulus = format!("w{}", "A".repeat(341));
    let set = format!(
        r#"jwks: |
          {{"keys": [
            {{"kty": "RSA", "use": "enc", "kid": "one", "n": "{modulus}", "e": "AQAB"}},
            {{"crv": "P-256", "d": "SECRETSECRET", "x": "AA", "y": "AA", "kty": "EC"}},
            {{"kty":"OKP","crv":"Ed25519","x":"AB"}}, {{"kty": "oct", "k": "SECRETSECRET"}},
            {{"kty": "AKP", "alg": "ML-DSA-65", "pub": "AC"}}]}}
        code: key["kty"]"#
    );
    assert_eq!(
        found(&here, set, 3),
        [
            "public-key rsa-2048 classical",
            "private-key p256 classical",
            "public-key ed25519 classical",
            "private-key shared-key symmetric",
            "public-key mldsa65 post-quantum"
        ]
    );
    let report = audit(&here, "f", 3);
    assert_eq!(report["findings"][0]["risk"], "key-exchange");
    assert_eq!(report["findings"][1]["line"], 4);
    assert!(!report.to_string().contains("SECRET"));
}

fn ssh_line(name: &str, rest: &[&[u8]]) -> String {
    let blob = [&string(name.as_bytes())[..], &rest.concat()].concat();
    format!("{name} {}\n", Base64::encode_string(&blob))
}

fn string(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u32).to_be_bytes()[..], bytes].concat()
}

#[test]
fn an_ssh_type_is_judged_only_if_it_is_known_and_a_certificate_by_its_signer_too() {
    let here = scratch();
    let key = string(&noise(1, 1344));
    for name in ["ssh-mldsa44-ed25519", "ssh-mldsa44-ed25519@openssh.com"] {
        let expected = format!("public-key {name} hybrid");
        assert_eq!(found(&here, ssh_line(name, &[&key]), 0), [expected]);
    }
    here.write("f", ssh_line("ssh-mldsa99-ed25519", &[&key]));
    let report = audit(&here, "--policy key-exchange f", 1);
    assert_eq!(
        summary(&report),
        ["f public-key ssh-mldsa99-ed25519 unknown"]
    );

    let signer = string(&[string(b"ssh-ed25519"), string(&[9; 32])].concat());
    let (nonce, id) = (string(&[1; 32]), string(b"laptop"));
    let fields = [
        &nonce[..],
        &key,
        &[0; 12],
        &id,
        &[0; 12],
        &[0xff; 8],
        &[0; 12],
        &signer,
    ];
    assert_eq!(
        found(&here, ssh_line("ssh-mldsa44-ed25519-cert", &fields), 3),
        ["certificate ssh-mldsa44-ed25519 ssh-ed25519 classical"]
    );
    assert!(found(&here, ssh_line("ssh-mldsa44-ed25519-cert", &fields[..7]), 1).is_empty());
}

#[test]
fn composite_kems_and_prehashed_slh_dsa_are_known() {
    let here = scratch();
    let (iana, nist) = (
        &b"\x2b\x06\x01\x05\x05\x07\x06"[..],
        &b"\x60\x86\x48\x01\x65\x03\x04\x03"[..],
    );
    for (arc, last, status, expected) in [
        (iana, 55, 0, "mlkem768-rsa2048-sha3 hybrid"),
        (iana, 58, 0, "mlkem768-x25519-sha3 hybrid"),
        (iana, 66, 0, "mlkem1024-p521-sha3 hybrid"),
        (nist, 35, 3, "hash-slh-dsa-sha2-128s post-quantum"),
        (nist, 46, 3, "hash-slh-dsa-shake-256f post-quantum"),
    ] {
        let len = arc.len() as u8 + 1;
        let key = [
            &[0x30, len + 8, 0x30, len + 2, 6, len],
            arc,
            &[last, 3, 2, 0, 0],
        ]
        .concat();
        assert_eq!(
            found(&here, key, status),
            [format!("public-key {expected}")]
        );
    }
}

#[test]
fn what_was_not_understood_is_counted_and_is_no_clean_result() {
    let here = scratch();
    let block = |label| pem::encode(label, &noise(1, 200)).to_string();
    let quoted: String = (block("PRIVATE KEY").lines())
        .map(|row| format!("  \"{row}\" +\n"))
        .collect();
    here.run("cert ca Root -o ca").ok();
    let text = twinlock_keys::Text::decode(&here.read("ca.crt")).unwrap();
    let der = pem::blocks(&text).next().unwrap().unwrap().bytes;
    for (content, reason) in [
        (
            block("NEW KIND OF KEY").into_bytes(),
            "unknown label NEW KIND",
        ),
        (
            block("OpenVPN Static key V1").into(),
            "unknown label OpenVPN",
        ),
        (quoted.into(), "broken up by quotation marks"),
        (der.expose()[..900].into(), "DER that names an algorithm"),
        (b"\xfd7zXZ\0\0".into(), "an xz file"),
        (
            b"\x1f\x8b\x08\0\0\0\0\0\0\x03".into(),
            "the rest of a gzip file",
        ),
        (br#""{\"kty\":\"RSA\"}""#.into(), "JSON Web Key"),
        (b"key:\n  kty: RSA\n".into(), "not in JSON"),
        (b"key = {'kty': 'EC', 'd': 'AA'}".into(), "not in JSON"),
        (b"Groups = $g\n".into(), "comes from a variable"),
        (
            b"ssl_ecdh_curve {{ curves }};".into(),
            "comes from a variable",
        ),
        (vec![b'\n'; (16 << 20) + 1], "first 16 MiB"),
    ] {
        here.write("f", content);
        let table = here.run("audit f").ends(1, "1 not examined");
        let table = String::from_utf8(table).unwrap();
        assert!(table.starts_with("files: 1, findings: 0, not examined: 1,"));
        assert!(table.contains(reason), "{table}");
        here.run("inspect f").ends(1, reason);
    }
    let late = format!("{}{}", "padding\n".repeat(200_000), here.text("ca.crt"));
    assert_eq!(found(&here, late, 0).len(), 1);
}

#[test]
fn der_is_found_in_base64url() {
    let here = scratch();
    let start = b"\x30\x2e\x02\x01\0\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20";
    let key = base64ct::Base64UrlUnpadded::encode_string(&[&start[..], &[0xfb; 32]].concat());
    assert!(key.contains('-'));
    assert_eq!(
        found(&here, format!("key={key}\n"), 3),
        ["private-key ed25519 classical"]
    );
}

#[test]
fn settings_included_from_outside_are_not_examined() {
    let here = scratch();
    std::fs::create_dir(here.path("more")).unwrap();
    here.write(
        "f",
        format!("Include {}/*.conf\n", here.path("more").display()),
    );
    here.run("audit f").ok();
    here.write("more/a.conf", "Port 22\n");
    here.run("audit f").ends(1, "1 not examined");
    here.run("audit f more").ok();
}

#[test]
fn a_relative_include_is_sought_beside_its_file_and_above_it() {
    let here = scratch();
    for folder in ["etc/more", "etc/sites"] {
        std::fs::create_dir_all(here.path(folder)).unwrap();
    }
    here.write("etc/more/a.conf", "Port 22\n");
    for line in [
        "Include more/*.conf",
        "\tinclude\tmore/a.conf;",
        "IncludeOptional \"more/*\"",
        ".include = more/a.conf",
        "include_dir = 'more'\t# and a comment",
        "include_if_exists 'more/a.conf'",
    ] {
        for file in ["etc/main", "etc/sites/one"] {
            here.write(file, format!("{line}\n"));
            here.run(&format!("audit {file}")).ends(1, "1 not examined");
            here.run(&format!("audit {file} etc/more")).ok();
        }
        here.run("audit etc").ok();
    }
    // A pattern that matches nothing in its folder is not tried on the folders above.
    here.write("unrelated.conf", "Port 22\n");
    here.write("etc/main", "Include absent/*.conf\ninclude *.conf;\n");
    here.run("audit etc/main").ok();
}

#[test]
fn every_form_of_an_include_counts() {
    let here = scratch();
    std::fs::create_dir_all(here.path("more/deep")).unwrap();
    for file in [
        "server.config",
        "params",
        "a b.conf",
        "deep/a.conf",
        "x.types",
    ] {
        here.write(format!("more/{file}"), "Port 22\n");
    }
    for line in [
        "Include more/server.config",
        "include more/params;",
        "Include more/",
        "Include=more/params",
        "Include \"more/a b.conf\"",
        "Include absent.conf more/params",
        "include more/*/a.conf;",
    ] {
        here.write("main", format!("{line}\n"));
        here.run("audit main").ends(1, "1 not examined");
        here.run("audit main more").ok();
    }
    here.write("main", "include more/x.types;\ninclude more of them.\n");
    here.run("audit main").ok();
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs root, to run the audit as another user"]
fn an_include_that_the_user_cannot_read_is_not_examined() {
    let here = scratch();
    std::fs::copy(env!("CARGO_BIN_EXE_twinlock"), here.path("twinlock")).unwrap();
    here.shell("chmod 755 . && mkdir -m 700 shut && touch shut/a.conf")
        .ok();
    for name in ["shut/*.conf", "shut/a.conf"] {
        here.write("main", format!("Include {name}\n"));
        here.shell("chmod 644 main && setpriv --reuid 65534 ./twinlock audit main")
            .ends(1, "1 not examined");
    }
}
