//! Exit statuses and JSON fields, from one story that both commands play.

use twinlock_testkit::{Background, Scratch, Value};

use super::{Facts, assert_all_kept, options, then_and_now};

/// `SERVER` stands for a running `tls serve`.
const STORY: &str = "
    keygen -o key
    keygen -o key
    keygen -o other
    keygen --algorithm x25519 -o old
    keygen --algorithm none
    keygen --sign -o signer
    pubkey key
    pubkey notes
    encrypt -R key.pub -o notes.age notes
    encrypt -R old.pub -o old.age notes
    encrypt -R old.pub --allow-classical -o old.age notes
    encrypt -p --passphrase-file notes -o secret.age notes
    encrypt notes
    decrypt -i key notes.age
    decrypt -i other notes.age
    sign -k signer -o notes.sig notes
    sign -k key notes
    verify --json -k signer.pub -s notes.sig notes
    verify --json -k signer.pub -s notes.sig key.pub
    hpke keygen -o kem
    hpke seal -k kem.pub -o sealed notes
    hpke open -k kem sealed
    hpke open -k kem --info other sealed
    cert ca Root -o root
    cert ca Issuing --ca root -o ca
    cert ca Classical --algorithm p256 -o weak
    cert issue localhost 127.0.0.1 --ca ca -o server
    cert issue localhost --ca weak -o legacy
    cert request alice --client -o alice
    cert issue --csr alice.csr --ca ca -o alice
    cert issue --ca ca -o nameless
    cert renew server.crt --ca ca -o renewed
    cert revoke alice.crt --ca ca
    cert renew alice.crt --ca ca -o again
    cert crl --ca ca -o ca.crl
    cert list --json --ca ca
    cert verify --json --ca root.crt --name localhost --crl ca.crl server.crt
    cert verify --json --ca root.crt --crl ca.crl alice.crt
    cert verify --json --ca root.crt --name other server.crt
    cert verify --json --ca weak.crt legacy.crt
    tls probe --json --ca root.crt SERVER
    tls probe --json --ca weak.crt SERVER
    tls connect --ca weak.crt SERVER
    tls serve --listen 0 --to 1 --cert legacy.crt --key legacy.key
    tls serve --listen 0 --to 1 --cert server.crt --key alice.key
    vpn keygen -o vpn
    vpn convert notes
    vpn down none
    inspect --json key
    inspect --json old.pub
    inspect --json notes.age
    inspect --json secret.age
    inspect --json signer
    inspect --json signer.pub
    inspect --json notes.sig
    inspect --json kem
    inspect --json kem.pub
    inspect --json root.crt
    inspect --json server.crt
    inspect --json alice.csr
    inspect --json ca.crl
    inspect --json vpn
    inspect --json vpn.pub
    inspect --json notes
    audit --json --all .
    audit --json key.pub
    audit --json missing
    audit --cyclonedx old.age weak.crt signer
    rekey --json --dry-run -i old -i other -R other.pub old.age
    rekey --json -i old -i other -R other.pub old.age notes.age
    rekey -i key -R old.pub notes.age
    completions bash
    man pages
";

/// A tunnel that is up, shown and down again, in a network of its own.
const VPN: &str = r#"
    export TWINLOCK_RUN_DIR=$PWD/run
    "$TWINLOCK" vpn keygen -o peer
    umask 077
    printf '[Interface]\nPrivateKeyFile = vpn\nAddress = 10.7.0.1/24\n[Peer]\nPublicKeyFile = peer.pub\nAllowedIPs = 10.7.0.2/32\nEndpoint = 127.0.0.1:9\n' >tl0.conf
    "$TWINLOCK" vpn up ./tl0.conf
    trap '"$TWINLOCK" vpn down tl0' EXIT
    "$TWINLOCK" vpn reload tl0
    "$TWINLOCK" vpn show --json tl0
"#;

#[test]
#[ignore = "needs the released command, and root for a network namespace"]
fn every_released_status_and_json_field_is_still_there() {
    let both = then_and_now("twinlock");
    let played = both.each_ref().map(play);
    for fact in options::facts(&both[0], "") {
        if let Some(command) = fact.strip_suffix(": --json takes nothing") {
            let shows = |fact: &String| fact.starts_with(command) && fact.ends_with(" is text");
            assert!(played[0].iter().any(shows), "{command} is not in the story");
        }
    }
    assert_all_kept(
        played,
        &[
            "decrypt -i other notes.age: exits 1",
            "encrypt notes: exits 2",
            "cert verify --json --ca weak.crt legacy.crt: exits 3",
            "inspect --json key: .level is text",
        ],
    );
}

fn play(here: &Scratch) -> Facts {
    here.write("notes", "six random words make one\n");
    let mut facts = Facts::new();
    let mut server = None;
    for line in STORY.trim().lines().map(str::trim) {
        let mut arguments = line.to_owned();
        if line.contains("SERVER") {
            let (_, address) = server.get_or_insert_with(|| tunnels(here, &mut facts));
            arguments = line.replace("SERVER", address);
        }
        let run = here.run(&arguments);
        facts.insert(format!("{line}: exits {}", run.status.unwrap()));
        if let Ok(json) = serde_json::from_slice(&run.stdout) {
            fields(&format!("{line}: "), &json, &mut facts);
        }
    }
    here.write("vpn.sh", VPN);
    let shown = here.shell("unshare --net sh -e vpn.sh").json();
    fields("vpn show: ", &shown, &mut facts);
    facts
}

/// Starts `tls serve`, and notes what it and `tls connect` log about one connection.
fn tunnels(here: &Scratch, facts: &mut Facts) -> (Background, String) {
    let mut note = |name: &str, tunnel: &mut Background, event: &str| {
        let line = tunnel.line(event);
        let json: Value = serde_json::from_str(&line).unwrap();
        fields(&format!("{name}, {event}: "), &json, facts);
        json
    };
    let mut start = |name: &str, arguments: String| {
        let command = here.command(&format!("{name} --json --listen 0 {arguments}"));
        let mut tunnel = Background::start(command);
        let message = note(name, &mut tunnel, "listening on ")["message"].to_string();
        (tunnel, message.split(' ').nth(2).unwrap().to_owned())
    };
    let service = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let to = service.local_addr().unwrap();
    let (mut server, outer) = start(
        "tls serve",
        format!("--to {to} --cert server.crt --key server.key"),
    );
    let (mut client, inner) = start("tls connect", format!("--ca root.crt {outer}"));
    drop((std::net::TcpStream::connect(inner), service.accept()));
    note("tls serve", &mut server, "signature");
    note("tls connect", &mut client, "signature");
    (server, outer)
}

/// Every path into `value`, with the type of what is there.
fn fields(path: &str, value: &Value, facts: &mut Facts) {
    facts.insert(format!("{path} exists"));
    let kind = match value {
        Value::Null => return,
        Value::Bool(_) => "true or false",
        Value::Number(_) => "a number",
        Value::String(_) => "text",
        Value::Array(items) => {
            for item in items {
                fields(&format!("{path}[]"), item, facts);
            }
            "a list"
        }
        Value::Object(members) => {
            for (name, member) in members {
                fields(&format!("{path}.{name}"), member, facts);
            }
            "an object"
        }
    };
    facts.insert(format!("{path} is {kind}"));
}

#[test]
#[ignore = "needs the released command"]
fn the_release_verifies_todays_default_signature_and_calls_format_2_newer() {
    let [then, now] = then_and_now("twinlock");
    let data = twinlock_testkit::noise(1, 600_000);
    now.run("keygen --sign -o key").ok();
    then.write("key.pub", now.read("key.pub"));
    for (sign, status, words) in [
        ("sign -k key", 0, ""),
        ("sign -k key --format 2", 1, "from a newer version"),
    ] {
        then.write("sig", now.pipe(sign, &data).ok());
        then.pipe("verify -k key.pub -s sig", &data)
            .ends(status, words);
    }
}
