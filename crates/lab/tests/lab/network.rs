//! `network`, against closed forms and against real tunnels.

use twinlock_testkit::{Value, list};

use crate::scratch;

/// The report on one instance.
fn simulate(arguments: &str) -> Value {
    let report = scratch()
        .run(&format!("network {arguments} --seed 1 --json"))
        .json();
    report["instances"][0].clone()
}

/// A figure at the first loss.
fn figure(instance: &Value, name: &str) -> f64 {
    instance["points"][0][name]
        .as_f64()
        .unwrap_or(f64::INFINITY)
}

fn lossless(arguments: &str) -> (Value, f64) {
    let instance = simulate(&format!("{arguments} --loss 0 --trials 1"));
    let milliseconds = figure(&instance, "median_ms");
    (instance, milliseconds)
}

fn counts(instance: &Value, name: &str) -> [u64; 2] {
    ["initiator", "responder"].map(|side| instance[side][name].as_u64().unwrap())
}

/// Five standard deviations of a share among `trials`, which chance exceeds once in 1.7 million.
fn bound(share: f64, trials: f64) -> f64 {
    5.0 * (share * (1.0 - share) / trials).sqrt()
}

#[test]
fn a_tunnel_takes_a_round_trip_and_the_time_to_send_its_fragments() {
    for (name, mtu, bytes, datagrams, packets) in [
        ("wireguard", 1500, [148, 92], 2, [1, 1]),
        ("x25519+x25519", 1500, [132 + 64, 60 + 64], 2, [1, 1]),
        ("hybrid-768", 1260, [1232 + 1224, 1148 + 1132], 4, [2, 2]),
        ("hybrid-768", 1259, [1232 + 1224, 1148 + 1132], 4, [3, 2]),
        ("kemwg-512", 1500, [1700, 1596], 2, [2, 2]),
        ("kemwg-512", 1728, [1700, 1596], 2, [1, 1]),
        // A fragment of 591 bytes has room for 571, and carries 568.
        ("kemwg-512", 591, [1700, 1596], 2, [4, 3]),
        (
            "mlkem768+mlkem512plus-gmac",
            1500,
            [132 + 1088 + 800, 60 + 1088 + 784],
            2,
            [2, 2],
        ),
    ] {
        let (instance, time) =
            lossless(&format!("{name} --mtu {mtu} --rtt 40ms --bandwidth 1MB/s"));
        assert_eq!(
            [counts(&instance, "bytes"), counts(&instance, "packets")],
            [bytes, packets],
            "{name}"
        );
        let wire = bytes[0] + bytes[1] + 8 * datagrams + 20 * (packets[0] + packets[1]);
        assert!(
            (time - 40.0 - wire as f64 / 1000.0).abs() < 0.002,
            "{name}: {time}"
        );
    }
}

#[test]
fn every_packet_must_arrive_and_the_devices_timers_retry() {
    // A try succeeds with the chance q, so the number of tries is geometric. Its median and
    // 95th percentile are the first n with (1 − q)^n below 0.5 and 0.05.
    for (name, loss, q, median, tail) in [
        // Tries 1 and 2, which WireGuard makes 5 to 5.33 s apart.
        ("wireguard", 8, 0.92f64.powi(2), 0.0, 5000.0..=5334.0),
        // Tries 2 and 6: five repeats a second apart, and then a new attempt.
        ("kemwg-512", 22, 0.78f64.powi(4), 1000.0, 5000.0..=6334.0),
    ] {
        let instance = simulate(&format!(
            "{name} --loss {loss}% --rtt 0 --bandwidth 1000Gbit --trials 1000"
        ));
        assert!(
            (figure(&instance, "undelayed") - q).abs() < bound(q, 1000.0),
            "{instance}"
        );
        assert_eq!(figure(&instance, "median_ms").round(), median, "{instance}");
        assert!(
            tail.contains(&figure(&instance, "p95_ms").round()),
            "{instance}"
        );
    }
}

#[test]
fn tls_takes_a_round_trip_for_tcp_and_one_for_each_window() {
    // The windows hold 10, 20 and 40 segments.
    for (name, mtu, segments, round_trips) in [
        ("tls-classical", 1500, 1, 2.0),
        ("tls-standard", 1500, 10, 2.0),
        ("tls-standard", 1400, 11, 3.0),
        ("tls-standard", 530, 30, 3.0),
        ("tls-standard", 520, 31, 4.0),
    ] {
        let (instance, time) = lossless(&format!(
            "{name} --mtu {mtu} --rtt 0.1s --bandwidth 1000Gbit"
        ));
        assert_eq!(counts(&instance, "packets")[1], segments, "{instance}");
        assert_eq!(time.round(), 100.0 * round_trips, "{instance}");
    }
}

#[test]
fn tcp_recovers_on_its_timers() {
    // With one segment each way, four packets must arrive. Losing a SYN costs a second. Losing
    // a hello costs SRTT + 4 RTTVAR, which is three round trips after one sample.
    let instance =
        simulate("tls-classical --loss 5%,20% --rtt 100ms --bandwidth 1000Gbit --trials 400");
    let q = 0.95f64.powi(4);
    assert!(
        (figure(&instance, "undelayed") - q).abs() < bound(q, 400.0),
        "{instance}"
    );
    // 90% have no SYN lost, and 98% are done when the second one's handshake is.
    assert_eq!(figure(&instance, "p95_ms").round(), 1200.0, "{instance}");
    // 41% lose nothing, and another 12% one hello.
    assert_eq!(
        instance["points"][1]["median_ms"].as_f64().unwrap().round(),
        500.0,
        "{instance}"
    );
}

#[test]
fn a_lost_segment_is_sent_again_without_a_timeout() {
    // Nearly half of these lose some of their 14 packets. All but the last few segments have
    // others behind them, whose acknowledgements report the gap within a round trip.
    let instance = simulate("tls-standard --loss 7% --rtt 10ms --bandwidth 1000Gbit --trials 100");
    assert!(figure(&instance, "undelayed") < 0.5, "{instance}");
    assert!(
        (30.0..=40.0).contains(&figure(&instance, "median_ms").round()),
        "{instance}"
    );
}

#[test]
fn the_serial_line_takes_ten_bits_a_byte() {
    let (instance, time) = lossless("tls-standard --rtt 0 --bandwidth 115,200baud");
    let [bytes, packets] =
        ["bytes", "packets"].map(|name| counts(&instance, name).iter().sum::<u64>() as f64);
    assert!(bytes > 2.0 * 1568.0 + 2592.0 + 2.0 * 4627.0);
    let bare = instance["serial_line_ms"].as_f64().unwrap();
    assert!((bare - bytes / 11.52).abs() < 0.002, "{instance}");
    // Two SYNs and each segment have 52 bytes of headers. Acknowledgements go the other way while the
    // server sends, and so does the segment with the client's ChangeCipherSpec, of 6 bytes.
    let headers = 52.0 * (2.0 + packets) - (52.0 + 6.0);
    assert!((time - bare - headers / 11.52).abs() < 0.01, "{instance}");
}

#[test]
fn a_handshake_that_never_ends_is_no_time() {
    for name in ["kemwg-512", "tls-default"] {
        let point = &simulate(&format!("{name} --loss 100% --trials 2"))["points"][0];
        assert!(
            point["failed"] == 2 && point["undelayed"] == 0.0 && point["median_ms"].is_null(),
            "{point}"
        );
    }
}

#[test]
fn a_seed_repeats_every_format() {
    let scratch = scratch();
    let run = |more: &str| {
        scratch
            .run(&format!(
                "network wireguard tls-classical --loss 30%,100% --trials 9 {more}"
            ))
            .text()
    };
    let text = run("--seed 7 --html a.html");
    assert_eq!(text, run("--seed 7 --html b.html"));
    assert!(text.contains("> 90,000"), "{text}");
    let html = scratch.text("a.html");
    assert_eq!(html, scratch.text("b.html"));
    assert!(html.matches("<svg").count() == 2 && !html.contains("NaN") && !html.contains("inf"));

    let times = |csv: String| {
        Vec::from_iter(
            csv.lines()
                .map(|line| Vec::from_iter(line.split(',').take(8)).join(",")),
        )
    };
    let csv = times(run("--seed 7 --csv"));
    assert_eq!(
        csv[0],
        "instance,loss_percent,trials,failed,undelayed,median_ms,p95_ms,initiator_bytes"
    );
    assert_eq!(csv[2], "wireguard,100,9,9,0,,,148");
    assert_ne!(csv, times(run("--seed 8 --csv")));

    // Without --seed, the report names the one that it drew.
    let first = run("--json");
    let seed = &first.parse::<Value>().unwrap()["seed"];
    assert_eq!(first, run(&format!("--json --seed {seed}")));
}

#[test]
fn every_instance_runs_or_says_why_not() {
    let report = scratch().run("network --loss 0 --trials 1 --json").json();
    let (run, left_out) = (list(&report["instances"]), list(&report["left_out"]));
    assert!(
        run.iter()
            .all(|instance| figure(instance, "undelayed") == 1.0)
    );
    let expected = if cfg!(feature = "liboqs") {
        (11, 1)
    } else {
        (8, 4)
    };
    assert_eq!((run.len(), left_out.len()), expected, "{report}");
}

#[test]
fn options_take_units_and_refuse_what_is_unclear() {
    let scratch = scratch();
    let run = |option: &str, value: &str| {
        let mut command = scratch.command("network wireguard --trials 1 --json");
        twinlock_testkit::Run::of(command.arg(format!("--{option}={value}")), b"")
    };
    for (option, field, expected, values) in [
        (
            "rtt",
            "rtt_ms",
            600.0,
            &["600ms", "0.6s", " 600 MS ", "600000µs"][..],
        ),
        ("mtu", "mtu", 1280.0, &["1280", "1,280 bytes"]),
        (
            "bandwidth",
            "bits_per_second",
            8e6,
            &[
                "8Mbit",
                "8 Mb/s",
                "8mbps",
                "1MB/s",
                "8,000 kbit/s",
                "10Mbaud",
            ],
        ),
    ] {
        for value in values {
            assert_eq!(
                run(option, value).json()["link"][field],
                expected,
                "{value}"
            );
        }
    }
    for (option, value, words) in [
        ("rtt", "50", "such as 50ms"),
        ("rtt", "-5ms", "such as 50ms"),
        ("rtt", "1,5s", "such as 50ms"),
        ("rtt", "11s", "from 0 to 10s"),
        ("loss", "0.5", "with a % sign"),
        ("loss", "NaN%", "with a % sign"),
        ("loss", "101%", "from 0% to 100%"),
        ("loss", &"1%,".repeat(33)[..98], "at most 32"),
        ("mtu", "127", "from 128 to 65535"),
        ("mtu", "1280.5", "whole number"),
        ("bandwidth", "115200", "115200baud"),
        ("bandwidth", "0", "from 100bit"),
    ] {
        run(option, value).ends(2, words);
    }
    scratch.run("network --trials 0").ends(2, "1..=100000");
    scratch.run("network tls").ends(2, "tls-standard");
    scratch.run("network mlkem768+").ends(2, "join a static");
    scratch.run("network --html -").ends(2, "-o FILE");
    scratch
        .run("network x25519+sikep434")
        .ends(2, "add --insecure");
    let words = if cfg!(feature = "liboqs") {
        "a UDP datagram holds"
    } else {
        "--features liboqs"
    };
    scratch.run("network kemwg-mceliece-only").ends(2, words);
}

/// It needs nothing of liboqs, so CI runs it once.
#[cfg(not(feature = "liboqs"))]
mod real {
    use twinlock_crypto::SystemRng;
    use twinlock_lab::kemwg::KEMWG_512;
    use twinlock_testkit::Run;
    use twinlock_vpn::PrivateKey;

    use super::{bound, figure, scratch, simulate};

    /// Each of this many daemons on the left calls each of as many on the right.
    const DAEMONS: usize = 40;
    const TRIALS: usize = 3000;

    /// Runs as the first process of new PID, mount and network namespaces, so that nothing
    /// outlives it or touches the host. Only a pair's first initiation may arrive, so each pair
    /// ends up connected or unanswered, and no clock of ours decides which.
    const SCRIPT: &str = r#"
mount -t tmpfs none /run
ip netns add left
ip netns add right
ip link add wire netns left type veth peer name wire netns right
for side in left:1 right:2; do
    ip -n "${side%:*}" address add "192.0.2.${side#*:}/24" dev wire
    ip -n "${side%:*}" link set wire up
done
ip netns exec left ping -c 1 -w 20 192.0.2.2 >&2

# Ingress sees each fragment before reassembly, and output each datagram before fragmentation.
# Repeats are marked and dropped on arrival: a sender would notice a drop on its own side.
for side in left right; do
    ip netns exec "$side" nft -f - <<END
table netdev link {
    chain lossy {
        type filter hook ingress device wire priority 0
        ip dscp cs7 drop
        meta protocol ip numgen random mod 100 < 20 drop
    }
}
END
done
ip netns exec left nft -f - <<END
table ip tries {
    set begun { type inet_service . inet_service; flags dynamic; size 65535; }
    chain first {
        type filter hook output priority 0
        udp sport . udp dport @begun ip dscp set cs7
        meta l4proto udp add @begun { udp sport . udp dport }
    }
}
END

await() {
    for _ in $(seq 600); do
        [ "$(cat "$1"*.log | grep -cE "$2")" -ge "$3" ] && return
        sleep 0.2
    done
    tail "$1"*.log >&2
    exit 1
}
for side in right left; do
    for file in "$side"*.conf; do
        : >"$file.log"
        ip netns exec "$side" "$TWINLOCK" vpn up "./$file" 2>>"$file.log" &
    done
    await "$side" 'is up' "$1"
done
await left 'is connected|no answer;' $(($1 * $1))
cat left*.log | grep -c 'is connected'
"#;

    #[test]
    #[ignore = "needs root, iproute2, ping and nftables"]
    fn as_many_first_tries_succeed_as_between_real_daemons() {
        let scratch = scratch();
        let key = || PrivateKey::generate(&KEMWG_512, &mut SystemRng).unwrap();
        let keys = [(); 2].map(|()| [(); DAEMONS].map(|()| key()));
        for (side, name) in ["left", "right"].into_iter().enumerate() {
            for (number, own) in keys[side].iter().enumerate() {
                let (own, port) = (own.to_text(), 50_000 + number);
                let mut config =
                    format!("[Interface]\nPrivateKey = {}\nListenPort = {port}\n", *own);
                for (port, peer) in (50_000..).zip(&keys[1 - side]) {
                    config += &format!("[Peer]\nPublicKey = {}\n", peer.public_key());
                    if name == "left" {
                        config +=
                            &format!("Endpoint = 192.0.2.2:{port}\nPersistentKeepalive = 600\n");
                    }
                }
                scratch.write(format!("{name}{number}.conf"), config);
            }
        }
        scratch.write("tunnels.sh", SCRIPT);
        let arguments =
            format!("--pid --fork --kill-child --mount-proc --net sh -eu tunnels.sh {DAEMONS}");
        let connected = Run::of(&mut scratch.other("unshare", &arguments), b"").text();
        let pairs = (DAEMONS * DAEMONS) as f64;
        let real = connected.trim().parse::<f64>().unwrap() / pairs;

        let agrees = |options: &str, trials: usize| {
            let instance = simulate(&format!("kemwg-512 --loss 20% --trials {trials} {options}"));
            let simulated = figure(&instance, "undelayed");
            let bound = bound(simulated, pairs).hypot(bound(simulated, trials as f64));
            println!("{options}: real {real:.3}, simulated {simulated:.3}, bound {bound:.3}");
            (real - simulated).abs() < bound
        };
        assert!(agrees("--mtu 1500", TRIALS));
        // The control is a model that knows nothing of fragments.
        assert!(!agrees("--mtu 9000", TRIALS / 3));
    }
}
