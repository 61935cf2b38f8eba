//! Changing keys under traffic, and talking to the released twinlock.

use std::net::UdpSocket;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use rustix::process::Signal;
use serde_json::json;
use twinlock_peers::netns::{PATIENCE, until};
use twinlock_peers::vpn::key;
use twinlock_vpn::{CLASSICAL, Suite};

use super::*;

const SPOKES: u16 = 30;
/// The hub is node 1, and its new key is that of this node.
const NEW_HUB: u16 = 200;
/// The node that starts out on wireguard-go.
const LAGGARD: u16 = 100;

fn public(suite: &'static Suite, n: u16) -> String {
    key(suite, n).public_key().to_string()
}

#[track_caller]
fn edit(host: &Host, old: &str, new: &str) {
    let text = std::fs::read_to_string(host.path("tl0.conf")).unwrap();
    assert!(text.contains(old));
    host.write("tl0.conf", &text.replacen(old, new, 1)).unwrap();
    run(host, "vpn reload").ok();
}

/// Gives the hub its new key, and gives the line that holds the old one.
fn take_new_key(hub: &Host) -> String {
    let [old, new] =
        [1, NEW_HUB].map(|n| format!("PrivateKey = {}\n", *key(&HYBRID_768, n).to_text()));
    edit(hub, &old, &format!("{new}Previous{old}"));
    format!("Previous{old}")
}

fn spoke(hub: &Host, n: u16, suite: &'static Suite) -> (Host, String) {
    let host = Host::new().unwrap();
    hub.link(&host, n as u8).unwrap();
    (
        host,
        interface(n, &[suite]) + &peer(1, suite, &format!("198.18.{n}.1:51820")),
    )
}

#[test]
#[ignore = "needs root and wireguard-go"]
fn a_hub_changes_its_key_and_a_wireguard_spoke_turns_hybrid_with_no_ping_lost() {
    let hub = Host::new().unwrap();
    let mut config = interface(1, &[&HYBRID_768, &CLASSICAL]) + &peer(LAGGARD, &CLASSICAL, "");
    config.extend((2..2 + SPOKES).map(|n| peer(n, &HYBRID_768, "") + &format!("Name = s{n}\n")));
    let _hub = up(&hub, &config);
    let (spokes, _daemons): (Vec<_>, Vec<_>) = (2..2 + SPOKES)
        .map(|n| {
            let (host, config) = spoke(&hub, n, &HYBRID_768);
            let daemon = up(&host, &config.replace("Listen", "Threads = 1\nListen"));
            (host, daemon)
        })
        .unzip();

    let bind = |host: &Host| {
        let socket = host.socket(|| UdpSocket::bind("0.0.0.0:7")).unwrap();
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        socket
    };
    let (echo, pingers, rounds) = (
        bind(&hub),
        Vec::from_iter(spokes.iter().map(bind)),
        AtomicUsize::new(0),
    );
    // Nothing is sent twice, so one lost datagram in either direction fails the test.
    let ping_all = || {
        let (number, mut buffer) = (rounds.load(Relaxed).to_le_bytes(), [0; 8]);
        for pinger in &pingers {
            pinger.send_to(&number, "10.7.0.1:7").unwrap();
        }
        for _ in &pingers {
            let (_, from) = echo.recv_from(&mut buffer).expect("a ping was lost");
            echo.send_to(&buffer, from).unwrap();
        }
        for pinger in &pingers {
            pinger.recv(&mut buffer).expect("an answer was lost");
            assert_eq!(buffer, number);
        }
        rounds.fetch_add(1, Relaxed);
    };
    ping_all();
    std::thread::scope(|scope| {
        let story = scope.spawn(|| {
            change_the_hubs_key(&hub, &spokes);
            replace_the_wireguard_spoke(&hub);
        });
        while !story.is_finished() {
            ping_all();
            std::thread::sleep(Duration::from_millis(5));
        }
    });
    ping_all();
    assert!(rounds.into_inner() > 10);
}

fn change_the_hubs_key(hub: &Host, spokes: &[Host]) {
    let [old, new] = [1, NEW_HUB].map(|n| public(&HYBRID_768, n));
    let both = format!("{old}\nNextPublicKey = {new}");
    let still_used_by = |names: Value| {
        until("spokes move", || {
            show(hub)["previous_keys"][0]["used_by"] == names
        })
        .unwrap();
    };
    // Half learn the key before the hub has it, and half after.
    let (early, late) = spokes.split_at(spokes.len() / 2);
    early.iter().for_each(|spoke| edit(spoke, &old, &both));
    let previous = take_new_key(hub);
    still_used_by(
        (2 + SPOKES / 2..2 + SPOKES)
            .map(|n| format!("s{n}"))
            .collect(),
    );
    assert!(
        run(hub, "vpn show")
            .text()
            .contains("still used by s17, s18")
    );
    late.iter().for_each(|spoke| edit(spoke, &old, &both));
    still_used_by(json!([]));
    edit(hub, &previous, "");
    spokes.iter().for_each(|spoke| edit(spoke, &both, &new));
}

fn replace_the_wireguard_spoke(hub: &Host) {
    let (host, classical) = spoke(hub, LAGGARD, &CLASSICAL);
    let [old, new] = [&CLASSICAL, &HYBRID_768].map(|suite| public(suite, LAGGARD));
    let (both, seen) = (format!("{old}\nNextPublicKey = {new}"), || {
        show(hub)["peers"][0].take()
    });
    let go = Daemon::wireguard_go(&host, "wg0", &classical).unwrap();
    edit(hub, &old, &both);
    assert_pings(&host, 1);
    drop(go);

    let hybrid = interface(LAGGARD, &[&HYBRID_768]) + &peer(1, &HYBRID_768, "198.18.100.1:51820");
    let hybrid = hybrid.replace(&public(&HYBRID_768, 1), &public(&HYBRID_768, NEW_HUB));
    let upgraded = up(&host, &hybrid);
    assert_pings(&host, 1);
    assert_eq!(
        (&seen()["on_next_key"], &seen()["level"]),
        (&json!(true), &json!("classical"))
    );
    drop(upgraded);

    let _go = Daemon::wireguard_go(&host, "wg0", &classical).unwrap();
    until("the old key is refused", || {
        assert!(!host.reaches("10.7.0.1", 1));
        seen()["last_error"]["kind"] == "retired-key"
    })
    .unwrap();
    edit(hub, &both, &new);
    assert_eq!(seen()["level"], "hybrid");
}

/// Node 2 as it was before a rotation, and after it; then node 1 during it, and before.
fn rotations() -> [[String; 4]; 3] {
    let private = |suite, n| format!("PrivateKey = {}\n", *key(suite, n).to_text());
    let next = |n| format!("NextPublicKey = {}\n", public(&HYBRID_768, n));
    let host = |n, suite, other| {
        let endpoint = format!("198.18.0.{other}:51820");
        interface(n, &[suite]) + &peer(other, suite, &endpoint)
    };
    let rekeyed = |config: &str, suite, n, new| {
        let old = private(suite, n);
        config.replace(&old, &(private(&HYBRID_768, new) + "Previous" + &old))
    };
    let (hub, spoke) = (host(1, &HYBRID_768, 2), host(2, &HYBRID_768, 1));
    let (old_hub, old_spoke) = (host(1, &CLASSICAL, 2), host(2, &CLASSICAL, 1));
    [
        [
            spoke.clone(),
            rekeyed(&spoke, &HYBRID_768, 2, NEW_HUB),
            hub.clone() + &next(NEW_HUB),
            hub.clone(),
        ],
        [
            spoke.clone(),
            spoke + &next(NEW_HUB),
            rekeyed(&hub, &HYBRID_768, 1, NEW_HUB),
            hub,
        ],
        [
            old_spoke.clone(),
            rekeyed(&old_spoke, &CLASSICAL, 2, 2) + &next(1),
            rekeyed(&old_hub, &CLASSICAL, 1, 1) + &next(2),
            old_hub,
        ],
    ]
}

fn stored(host: &Host) -> usize {
    let text = std::fs::read_to_string(host.path("tl0.retired"));
    text.unwrap_or_default().matches('{').count()
}

#[track_caller]
fn assert_refused(hub: &Host, spoke: &Host, config: &str) {
    let _thief = up(spoke, &format!("{config}PersistentKeepalive = 1\n"));
    until("the old key is refused", || {
        let seen = show(hub)["peers"][0].take();
        assert_eq!(seen["handshakes"], 0);
        seen["last_error"]["kind"] == "retired-key"
    })
    .unwrap();
}

#[test]
#[ignore = "needs root"]
fn a_retired_key_stays_refused_after_a_kill_a_down_and_a_reboot_until_it_is_rolled_back() {
    let users = ["", "User = nobody\n", "User = nobody\n"];
    for ([before, after, rotating, rolled_back], user) in rotations().into_iter().zip(users) {
        let [hub, spoke] = Host::pair().unwrap();
        let as_user = |config: &str| config.replace("Listen", &format!("{user}Listen"));
        let (rotating, rolled_back) = (as_user(&rotating), as_user(&rolled_back));
        let (daemon, moved) = (up(&hub, &rotating), up(&spoke, &after));
        assert_pings(&spoke, 1);
        until("the retirement is stored", || stored(&hub) > 0).unwrap();
        drop((moved, daemon));

        let daemon = up(&hub, &rotating);
        assert_refused(&hub, &spoke, &before);
        run(&hub, "vpn down").ok();
        daemon.wait().unwrap();
        // All that a reboot takes away.
        hub.sh("rm -r /run/twinlock").unwrap();
        let _daemon = up(&hub, &rotating);
        assert_refused(&hub, &spoke, &before);

        edit(&hub, &rotating, &rolled_back);
        assert!(!hub.path("tl0.retired").exists());
        let _spoke = up(&spoke, &before);
        assert_pings(&spoke, 1);
    }
}

#[test]
#[ignore = "needs root"]
fn a_store_that_cannot_be_written_is_reported_and_one_that_cannot_be_read_stops_the_start() {
    let [[_, after, rotating, rolled_back], ..] = rotations();
    let [hub, spoke] = Host::pair().unwrap();
    // The machine's own folders, in this host's mounts alone.
    hub.sh("mount -t tmpfs -o ro none /var/lib").unwrap();
    let (program, store) = (hub.path("bin/plain"), "/var/lib/twinlock-vpn/tl0.retired");
    let twinlock = tools::twinlock().unwrap();
    let script = format!("#!/bin/sh\nunset TWINLOCK_RUN_DIR\nexec {twinlock:?} \"$@\"\n");
    hub.write("bin/plain", &script).unwrap();
    let start = |config| Daemon::program(&program, &hub, "tl0", config);

    let (daemon, _spoke) = (start(&rotating).unwrap(), up(&spoke, &after));
    assert_pings(&spoke, 1);
    let complaint = format!("cannot store the retired keys in {store}");
    assert!(show(&hub)["warnings"].to_string().contains(&complaint));
    assert!(hub.sh("cat tl0.log").unwrap().contains(&complaint));
    run(&hub, "vpn reload").ends(0, &complaint);
    hub.sh("mount -o remount,rw /var/lib").unwrap();
    until("it is written", || show(&hub)["warnings"].is_null()).unwrap();
    let old = key(&HYBRID_768, 2).public_key().fingerprint();
    assert_eq!(
        hub.sh(&format!("cat {store}")).unwrap(),
        format!(
            "{}\nend\n",
            json!({"key": old.to_string(), "peer": old.to_string()})
        )
    );
    daemon.signal(Signal::TERM).unwrap();
    daemon.wait().unwrap();

    for damage in ["truncate -s 50", ": >", "ln -sf /dev/null"] {
        hub.sh(&format!("{damage} {store}")).unwrap();
        let check = hub.sh(&format!("sh {program:?} vpn check ./tl0.conf"));
        assert_eq!(check.is_ok(), damage.starts_with("ln"), "{check:?}");
        let refusal = start(&rotating).err().unwrap().to_string();
        assert!(refusal.contains(&format!("cannot read the retired keys in {store}")));
    }
    // With no old key, nothing depends on it.
    let _daemon = start(&rolled_back).unwrap();
    hub.sh(&format!("test ! -e {store}")).unwrap();
}

#[test]
#[ignore = "needs root and the released twinlock"]
fn the_released_twinlock_is_a_peer_in_both_roles_and_through_a_rotation() {
    let released = std::env::var_os("TWINLOCK_RELEASED").expect("source .ci/setup first");
    for (ours, theirs) in [("198.18.0.2:51820", ""), ("", "198.18.0.1:51820")] {
        let [a, b] = Host::pair().unwrap();
        let config = interface(2, &[&HYBRID_768]) + &peer(1, &HYBRID_768, theirs);
        let start = || Daemon::program(&released, &b, "tl0", &config).unwrap();
        let calls = || {
            if theirs.is_empty() {
                assert_pings(&a, 2)
            } else {
                assert_pings(&b, 1)
            }
        };
        let daemons = [up(&a, &client("", ours)), start()];
        calls();
        transfer(&connections(&a, &b, 2), 1 << 20);

        // Each one's command also drives the other's daemon.
        assert_eq!(show(&b)["peers"][0]["handshakes"], 1);
        captured(a.command(&released).args(["vpn", "reload"])).ends(0, "1 peer");

        take_new_key(&a);
        drop(daemons);
        let _daemons = [up(&a, &a.sh("cat tl0.conf").unwrap()), start()];
        calls();
        assert_eq!(
            show(&a)["previous_keys"][0]["used_by"]
                .as_array()
                .unwrap()
                .len(),
            1
        );
    }
}
