//! `twinlock-lab vpn`.

use twinlock_lab::kemwg::TUNNEL_SUITES;
use twinlock_testkit::Run;

use crate::scratch;

/// Runs as the first process of new PID, mount and network namespaces, so that
/// nothing outlives it or touches the host.
const TUNNEL: &str = r#"
mount -t tmpfs none /run
ip netns add left
ip netns add right
ip link add wire netns left type veth peer name wire netns right
for side in left:1 right:2; do
    name=${side%:*}
    ip -n "$name" address add "192.0.2.${side#*:}/24" dev wire
    ip -n "$name" link set wire up
    ip netns exec "$name" "$TWINLOCK" vpn up "./$name.conf" --suite "$1" 2>"$name.log" &
    for _ in $(seq 200); do grep -qs 'is up' "$name.log" && break; sleep 0.1; done
    cat "$name.log" >&2
done
ip netns exec left ping -c 3 -i 0.2 -s 1300 -w 20 10.9.0.2
ip netns exec left grep '^Ip:' /proc/net/snmp
"#;

#[test]
#[ignore = "needs root, iproute2 and ping"]
fn each_suite_carries_packets_between_two_hosts() {
    assert_eq!(
        TUNNEL_SUITES.len(),
        1 + usize::from(cfg!(feature = "liboqs"))
    );
    let named = TUNNEL_SUITES.iter().map(|suite| suite.name());
    for suite in named.chain(["hqc128+mlkem768plus-poly1305"]) {
        let scratch = scratch();
        for (name, own, peer, other) in [("left", 1, "right", 2), ("right", 2, "left", 1)] {
            scratch
                .run(&format!("vpn keygen --suite {suite} -o {name}"))
                .ok();
            scratch.write(
                format!("{name}.conf"),
                format!(
                    "[Interface]\nPrivateKeyFile = {name}\nAddress = 10.9.0.{own}/24\nListenPort = 51820\n\
                     [Peer]\nPublicKeyFile = {peer}.pub\nAllowedIPs = 10.9.0.{other}/32\nEndpoint = 192.0.2.{other}:51820\n"
                ),
            );
        }
        scratch.write("tunnel.sh", TUNNEL);
        let mut command = scratch.other(
            "unshare",
            &format!("--pid --fork --kill-child --mount-proc --net sh -eu tunnel.sh {suite}"),
        );
        let output = Run::of(&mut command, b"").text();
        assert!(output.contains(" 3 received"), "{output}");

        // Only kemwg-mceliece's handshake fits the link's 1500 bytes.
        let mut counters = output
            .lines()
            .filter(|line| line.starts_with("Ip:"))
            .map(str::split_whitespace);
        let mut counters = counters.next().unwrap().zip(counters.next().unwrap());
        let fragmented = counters.find(|(name, _)| *name == "FragOKs").unwrap().1 != "0";
        assert_eq!(fragmented, suite != "kemwg-mceliece", "{output}");
    }
}

/// Stored keys start with these names, and are derived from them.
#[test]
fn two_kems_give_a_suite_a_name_that_fits_in_a_key() {
    for (suite, name) in [
        ("MLKEM768+hqc128", "kemwg-mlkem768-hqc128:"),
        (
            "mlkem768+mlkem768plus-poly1305",
            "kemwg-mlkem768-mlkem768-bd9270c7:",
        ),
    ] {
        let scratch = scratch();
        scratch
            .run(&format!("vpn keygen --suite {suite} -o key"))
            .ends(0, "the same --suite");
        assert!(scratch.text("key.pub").starts_with(name));
    }
}

#[test]
fn keys_name_their_suite_and_mistakes_are_explained() {
    let scratch = scratch();
    scratch.run("vpn keygen -o key").ok();
    assert!(scratch.text("key.pub").starts_with("kemwg-512:"));
    for (suite, words) in [
        ("hybrid-768", "kemwg-mceliece"),
        ("mlkem768+nothing", "no scheme named nothing"),
        ("mlkem768+mldsa65", "is not a KEM"),
        ("mlkem768plus-gmac+mlkem768", "cannot be static"),
        ("mlkem768+sikep434", "add --insecure"),
    ] {
        scratch
            .run(&format!("vpn keygen --suite {suite} -o other"))
            .ends(2, words);
    }
    scratch.run("vpn up ./absent.conf").ends(1, "absent.conf");
    if !cfg!(feature = "liboqs") {
        scratch
            .run("vpn keygen --suite kemwg-mceliece -o other")
            .ends(2, "--features liboqs");
    }
}
