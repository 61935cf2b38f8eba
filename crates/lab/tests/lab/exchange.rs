//! KE, UAKE, AKE, NNkem and KKkem, as a library and over loopback TCP.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::process::Stdio;

use twinlock_crypto::kem::{Kem, MLKEM768, SingleUseKem};
use twinlock_crypto::{Replay, SystemRng};
use twinlock_lab::etm::{Mac, MlKemPlus, Parameters};
use twinlock_lab::exchange::{Client, Server};
use twinlock_testkit::{Run, Scratch, noise};

use crate::{scratch, shake256};

#[test]
fn the_session_key_hashes_the_secrets_in_the_papers_order() {
    let kem = MlKemPlus::get(Parameters::K768, Mac::Gmac);
    let keys = [(); 2].map(|()| MLKEM768.generate(&mut SystemRng).unwrap());
    let publics = keys
        .each_ref()
        .map(|key| MLKEM768.public_key(key.public_bytes()).unwrap());
    let ([sk_s, sk_c], [pk_s, pk_c]) = (
        keys.each_ref().map(|key| &**key),
        publics.each_ref().map(|key| &**key),
    );
    for (client, server, lens) in [
        (Client::ke(kem), Server::ke(kem), [1184, 1104]),
        (
            Client::uake(kem, pk_s),
            Server::uake(kem, sk_s),
            [2272, 1104],
        ),
        (
            Client::ake(kem, pk_s, sk_c),
            Server::ake(kem, sk_s, pk_c),
            [2272, 2192],
        ),
    ] {
        let seed = noise(1, 96);
        let start = || client.start(&mut Replay::new(&seed)).unwrap();
        let (request, pending) = start();
        let (reply, key) = server.respond(&request, &mut SystemRng).unwrap();
        assert_eq!([request.len(), reply.len()], lens);
        assert_eq!([server.request_len(), client.reply_len()], lens);
        assert_eq!(pending.finish(&reply).unwrap(), key);

        let ephemeral = kem.generate_single_use(&mut Replay::new(&seed)).unwrap();
        let secrets = [
            ephemeral.decapsulate(&reply[..1104]),
            sk_s.decapsulate(&request[1184..]),
            sk_c.decapsulate(&reply[1104..]),
        ];
        let secrets: Vec<_> = secrets
            .iter()
            .flatten()
            .map(|secret| secret.expose())
            .collect();
        assert_eq!(key.expose(), shake256(&secrets, 32));

        assert!(server.respond(&request[1..], &mut SystemRng).is_err());
        assert!(start().1.finish(&[&reply[..], &[0]].concat()).is_err());
    }
}

#[test]
fn a_recording_of_kkkem_and_the_static_keys_give_its_session_key() {
    let [sk_s, sk_c] = [(); 2].map(|()| MLKEM768.generate(&mut SystemRng).unwrap());
    let [pk_s, pk_c] = [&sk_s, &sk_c].map(|key| MLKEM768.public_key(key.public_bytes()).unwrap());
    let (client, server) = (Client::kkkem(&*pk_s, &*sk_c), Server::kkkem(&*sk_s, &*pk_c));
    let (request, pending) = client.start(&mut SystemRng).unwrap();
    let (reply, key) = server.respond(&request, &mut SystemRng).unwrap();
    assert_eq!(pending.finish(&reply).unwrap(), key);

    let secrets = [sk_s.decapsulate(&request), sk_c.decapsulate(&reply)].map(Result::unwrap);
    assert_eq!(
        key.expose(),
        shake256(&[secrets[0].expose(), secrets[1].expose()], 32)
    );
}

/// Runs a server for one client. Returns the client's run, and the server's status and error output.
fn meet(scratch: &Scratch, server: &str, client: &str) -> (Run, Option<i32>, String) {
    let mut command = scratch.command(&format!(
        "exchange serve --once --listen 127.0.0.1:0 {server}"
    ));
    let mut server = command
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut errors = BufReader::new(server.stderr.take().unwrap());
    let address = (&mut errors)
        .lines()
        .find_map(|line| Some(line.unwrap().strip_prefix("listening on ")?.to_owned()));
    let run = scratch.run(&format!(
        "exchange connect {} --rounds 20 --json {client}",
        address.unwrap()
    ));
    if run.status == Some(2) {
        server.kill().unwrap();
    }
    let mut rest = String::new();
    errors.read_to_string(&mut rest).unwrap();
    (run, server.wait().unwrap().code(), rest)
}

#[test]
fn client_and_server_report_the_papers_bytes() {
    let scratch = scratch();
    let reused = "mlkem768plus-poly1305-reused --insecure";
    for (scheme, name) in [
        ("mlkem768", "s"),
        ("mlkem768", "c"),
        (reused, "rs"),
        (reused, "rc"),
    ] {
        scratch.run(&format!("kem keygen {scheme} -o {name}")).ok();
    }
    for (both, server, client, bytes) in [
        ("", "", "", [1184, 1104]),
        ("--kem kyber512", "", "", [800, 768]),
        ("--protocol NNkem --kem kyber512", "", "", [800, 768]),
        (
            "--protocol kkkem",
            "--key s --peer c.pub",
            "--key c --peer s.pub",
            [1088, 1088],
        ),
        ("--protocol uake", "--key s", "--peer s.pub", [2272, 1104]),
        (
            "--protocol ake",
            "--key s --peer c.pub",
            "--key c --peer s.pub",
            [2272, 2192],
        ),
        (
            &format!("--protocol ake --static-kem {reused}"),
            "--key rs --peer rc.pub",
            "--key rc --peer rs.pub",
            [2288, 2208],
        ),
    ] {
        let (run, status, _) = meet(
            &scratch,
            &format!("{both} {server}"),
            &format!("{both} {client}"),
        );
        let report = run.json();
        assert_eq!(
            [&report["client_bytes"], &report["server_bytes"]],
            [&bytes[0], &bytes[1]]
        );
        assert_eq!(report["microseconds"]["samples"], 20);
        assert_eq!(status, Some(0));
    }

    for (server, client, words) in [
        (
            "--protocol uake --key s",
            "--protocol uake --peer c.pub",
            "different keys",
        ),
        (
            "--protocol ake --key s --peer s.pub",
            "--protocol ake --key c --peer s.pub",
            "different keys",
        ),
        (
            "--protocol kkkem --key s --peer s.pub",
            "--protocol kkkem --key c --peer s.pub",
            "different keys",
        ),
        ("--kem kyber768", "", "give both the same options"),
    ] {
        let (run, status, errors) = meet(&scratch, server, client);
        run.ends(1, words);
        assert!(status == Some(1) && errors.contains(words), "{errors}");
    }
}

#[test]
fn wrong_settings_are_refused_before_connecting() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    for (settings, words) in [
        ("--protocol uake", "needs --peer"),
        ("--peer s.pub", "does not use --peer"),
        (
            "--protocol uake --peer s.pub --static-kem mlkem768plus-gmac",
            "cannot be static",
        ),
        (
            "--protocol uake --peer s.pub --static-kem mlkem768plus-gmac-reused",
            "add --insecure",
        ),
        ("--kem sikep434", "add --insecure"),
        ("--rounds 0", "--rounds"),
    ] {
        scratch()
            .run(&format!(
                "exchange connect {} {settings}",
                listener.local_addr().unwrap()
            ))
            .ends(2, words);
    }
}

#[test]
fn a_strange_server_is_reported_as_text() {
    for (greeting, words) in [
        (
            &b"SSH-2.0-OpenSSH\r\n"[..],
            "is not `twinlock-lab exchange`",
        ),
        (b"twinlock-lab exchange v1: \x1b[2J\n", "runs \\u{1b}[2J"),
        (b"", "hung up"),
    ] {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let server = std::thread::spawn(move || {
            let mut stream = listener.accept().unwrap().0;
            BufReader::new(&stream)
                .read_line(&mut String::new())
                .unwrap();
            stream.write_all(greeting).unwrap();
        });
        scratch()
            .run(&format!("exchange connect {address}"))
            .ends(1, words);
        server.join().unwrap();
    }
}
