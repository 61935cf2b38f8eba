//! Changing keys while the tunnel is in use.

use twinlock_vpn::config::Config;
use twinlock_vpn::{CLASSICAL, HYBRID_768, PresharedKey, Suite, Trouble};

use crate::network::*;

/// Node `n`'s new key is that of node `n + NEW`.
const NEW: usize = 50;

/// One edit to one node's configuration, about the key of `node`.
#[derive(Clone, Copy, Debug)]
enum Step {
    /// It takes its new key, and keeps the old as its previous one.
    Take(usize),
    /// The other learns the new key as the next one.
    Learn(usize),
    /// The other makes that the only one.
    Promote(usize),
    /// It forgets its previous key.
    Forget(usize),
}
use Step::*;

impl Step {
    /// Gives the node that it changed.
    fn apply(self, network: &mut Network, new: &'static Suite) -> usize {
        let (Take(node) | Learn(node) | Promote(node) | Forget(node)) = self;
        let edited = if matches!(self, Take(_) | Forget(_)) {
            node
        } else {
            1 - node
        };
        let fresh = key(new, node + NEW);
        network.reconfigure(
            edited,
            |Config {
                 interface, peers, ..
             }| match self {
                Take(_) => {
                    interface.previous_private_keys =
                        std::mem::replace(&mut interface.private_keys, vec![fresh]);
                }
                Learn(_) => peers[0].next_public_key = Some(fresh.public_key().clone()),
                Promote(_) => peers[0].public_key = peers[0].next_public_key.take().unwrap(),
                Forget(_) => interface.previous_private_keys.clear(),
            },
        );
        edited
    }
}

/// The old and new suites, and an order of steps.
fn rotations() -> Vec<(&'static Suite, &'static Suite, Vec<Step>)> {
    let ending = [Promote(0), Promote(1), Forget(0), Forget(1)];
    let both = |start: [Step; 4]| [&start[..], &ending].concat();
    let mut all = Vec::new();
    for suite in ALL {
        all.push((suite, suite, vec![Take(0), Learn(0), Promote(0), Forget(0)]));
        all.push((suite, suite, vec![Learn(0), Take(0), Forget(0), Promote(0)]));
        all.push((suite, suite, both([Learn(0), Learn(1), Take(0), Take(1)])));
    }
    // A hybrid next key needs a hybrid key of one's own.
    all.push((
        &CLASSICAL,
        &HYBRID_768,
        both([Take(0), Take(1), Learn(0), Learn(1)]),
    ));
    all.push((
        &CLASSICAL,
        &HYBRID_768,
        both([Take(1), Learn(0), Take(0), Learn(1)]),
    ));
    all
}

#[test]
fn no_packet_is_lost_at_any_step() {
    for (old, new, steps) in rotations() {
        let mut network = Network::connected(old);
        network.jitter = ms(15);
        let mut sent = [0, 1];
        for &step in &steps {
            // Dense traffic around the step, and then time for a handshake that came out of order.
            for tick in 0..130 {
                if tick == 10 {
                    step.apply(&mut network, new);
                }
                for (node, count) in [1, 0].into_iter().zip(&mut sent) {
                    network.send(node, &packet(node, 1 - node, *count as u32));
                    *count += 1;
                }
                network.run(if tick < 100 { ms(4) } else { secs(5) });
            }
        }
        network.run(secs(1));
        assert_eq!(
            [0, 1].map(|node| network.nodes[node].inbox.len()),
            sent,
            "{old} {steps:?}"
        );
        assert_eq!(network.status(1).public_key, *key(new, NEW).public_key());
    }
}

#[test]
fn the_tunnel_comes_back_at_every_step_under_loss_and_restarts() {
    for (seed, (old, new, steps)) in (0..).zip(rotations()) {
        for restarted in [0, 1] {
            let mut network = Network::pair(old, 2 * seed + restarted as u64);
            (
                network.loss_percent,
                network.duplicate_percent,
                network.jitter,
            ) = (15, 5, ms(40));
            let talks = |network: &mut Network, from| {
                (0..90).any(|_| network.delivers(from, 1 - from, secs(1)))
            };
            for &step in &steps {
                let edited = step.apply(&mut network, new);
                // The restart comes in the middle of the handshake that the step began.
                network.run(ms(20));
                network.restart(restarted);
                for from in [edited, 1 - edited] {
                    assert!(talks(&mut network, from), "{old}, {step:?} of {steps:?}");
                }
            }
        }
    }
}

#[test]
fn a_peers_old_key_is_refused_once_it_has_used_the_new() {
    for suite in ALL {
        let mut network = Network::connected(suite);
        let thief = network.nodes[0].config.clone();
        Learn(0).apply(&mut network, suite);
        assert!(network.delivers(0, 1, secs(1)) && !network.status(1).on_next_key);
        network.drops = |_| true;
        network.send(0, &packet(0, 1, 77));
        let on_the_old_session = network.log.pop().unwrap().bytes;
        network.drops = |_| false;

        Take(0).apply(&mut network, suite);
        network.run(secs(16));
        let status = network.status(1);
        assert!(status.on_next_key && status.public_key == *key(suite, 0).public_key());
        network.inject(1, address(0), &on_the_old_session);
        assert!(!network.nodes[1].inbox.contains(&packet(0, 1, 77)));

        network.nodes[0].config = thief;
        network.restart(0);
        // A reload does not make it forget.
        network.reconfigure(1, |_| {});
        assert!(
            !network.delivers(0, 1, secs(8)) && !network.delivers(1, 0, secs(30)),
            "{suite}"
        );
        let mut events = network.nodes[1].events.iter();
        assert!(events.any(|e| matches!(e, twinlock_vpn::Event::Troubled(_, Trouble::RetiredKey))));
        // Taking the next key away steps back.
        network.reconfigure(1, |c| c.peers[0].next_public_key = None);
        assert!(network.delivers(0, 1, secs(20)));
    }
}

#[test]
fn our_previous_key_is_refused_only_to_the_peers_that_have_moved() {
    let mut network = Network::star(&[&HYBRID_768, &HYBRID_768]);
    let (fresh, stale) = (key(&HYBRID_768, NEW), network.nodes[1].config.clone());
    network.reconfigure(0, |c| {
        let old = std::mem::replace(&mut c.interface.private_keys[0], fresh.clone());
        c.interface.previous_private_keys = vec![old];
    });
    network.reconfigure(1, |c| c.peers[0].public_key = fresh.public_key().clone());
    assert!(network.delivers(1, 0, secs(1)) && network.delivers(2, 0, secs(1)));
    let peers = network.nodes[0].device.peers();
    assert_eq!(peers[0].previous_keys, []);
    assert_eq!(
        peers[1].previous_keys,
        [key(&HYBRID_768, 0).public_key().clone()]
    );

    network.nodes[1].config = stale;
    [1, 2].into_iter().for_each(|node| network.restart(node));
    assert!(!network.delivers(1, 0, secs(10)) && network.delivers(2, 0, secs(1)));
}

/// Whether node 1 and a node 0 with the configuration `old` can talk, whichever calls.
fn admits(network: &mut Network, old: &Config) -> bool {
    let present = std::mem::replace(&mut network.nodes[0].config, old.clone());
    let disk = std::mem::take(&mut network.nodes[0].retired);
    network.restart(0);
    let admitted = network.delivers(0, 1, secs(8)) || network.delivers(1, 0, secs(30));
    (network.nodes[0].config, network.nodes[0].retired) = (present, disk);
    network.restart(0);
    admitted
}

#[test]
fn a_retired_key_stays_refused_across_restarts() {
    let mut stories = vec![(
        &CLASSICAL,
        &HYBRID_768,
        vec![Take(0), Take(1), Learn(0), Learn(1)],
    )];
    for suite in ALL {
        stories.push((suite, suite, vec![Learn(0), Take(0)]));
        stories.push((suite, suite, vec![Take(1), Learn(1)]));
    }
    for (old, new, steps) in stories {
        let mut network = Network::connected(old);
        let before = network.nodes[0].config.clone();
        for step in &steps {
            step.apply(&mut network, new);
            network.run(secs(1));
        }
        for _ in 0..2 {
            network.restart(1);
            assert!(!admits(&mut network, &before), "{old} {steps:?}");
            assert_eq!(network.status(1).previous_keys, []);
        }
        assert!(network.delivers(0, 1, secs(20)), "{old} {steps:?}");

        // The control: it is the stored retirements that refuse it.
        network.nodes[1].retired.clear();
        network.restart(1);
        assert!(admits(&mut network, &before), "{old} {steps:?}");
    }
}

#[test]
fn our_retired_key_stays_refused_while_the_peer_changes_its_own() {
    let mut network = Network::connected(&HYBRID_768);
    let mut stale = network.nodes[0].config.clone();
    stale.interface.private_keys = vec![key(&HYBRID_768, NEW)];
    for step in [Take(1), Learn(1), Learn(0), Promote(0)] {
        step.apply(&mut network, &HYBRID_768);
        network.run(secs(1));
        network.restart(1);
    }
    // The peer's new key has been in no handshake yet.
    assert!(!admits(&mut network, &stale));
    assert_eq!(network.nodes[1].retired.len(), 1);
}

#[test]
fn another_next_key_does_not_bring_the_retired_one_back() {
    let mut network = Network::connected(&HYBRID_768);
    let before = network.nodes[0].config.clone();
    for step in [Learn(0), Take(0)] {
        step.apply(&mut network, &HYBRID_768);
        network.run(secs(1));
    }
    let third = key(&HYBRID_768, 2 * NEW).public_key().clone();
    network.reconfigure(1, |c| c.peers[0].next_public_key = Some(third));
    assert!(!admits(&mut network, &before));
    network.restart(1);
    assert!(!admits(&mut network, &before));
}

#[test]
fn exchanging_the_old_key_and_the_new_rolls_a_rotation_back() {
    for suite in ALL {
        let mut network = Network::connected(suite);
        let before = network.nodes[0].config.clone();
        for step in [Take(1), Learn(1)] {
            step.apply(&mut network, suite);
            network.run(secs(1));
        }
        exchange_keys(&mut network, 1);
        assert!(network.delivers(0, 1, secs(1)));
        network.restart(1);
        assert!(admits(&mut network, &before), "{suite}");
    }
}

#[test]
fn taking_a_peers_next_key_away_after_it_has_gone_back_costs_one_round_trip() {
    for suite in ALL {
        let mut network = Network::connected(suite);
        for step in [Take(1), Learn(1)] {
            step.apply(&mut network, suite);
            network.run(secs(1));
        }
        exchange_keys(&mut network, 1);
        network.run(secs(1));
        network.reconfigure(0, |c| c.peers[0].next_public_key = None);
        network.run(ms(100));
        assert!(network.delivers(1, 0, ms(100)), "{suite}");
    }
}

#[test]
fn ends_that_have_retired_different_keys_are_mended_by_the_keys_owner_alone() {
    let mut network = Network::connected(&HYBRID_768);
    for step in [Take(1), Learn(1)] {
        step.apply(&mut network, &HYBRID_768);
        network.run(secs(1));
    }
    // As if the two handshakes had crossed: node 0 is left with the new key, and node 1 with the old.
    let moved = std::mem::take(&mut network.nodes[0].retired);
    exchange_keys(&mut network, 1);
    let next = network.nodes[0].config.peers[0].next_public_key.take();
    network.restart(0);
    assert!(network.delivers(0, 1, secs(1)));
    network.nodes[0].config.peers[0].next_public_key = next;
    network.nodes[0].retired = moved;
    network.restart(0);
    assert!(!network.delivers(0, 1, secs(20)));

    exchange_keys(&mut network, 1);
    assert!(network.delivers(0, 1, secs(20)));
}

fn exchange_keys(network: &mut Network, node: usize) {
    network.reconfigure(node, |Config { interface, .. }| {
        let previous = &mut interface.previous_private_keys;
        std::mem::swap(&mut interface.private_keys, previous);
    });
}

#[test]
fn a_new_preshared_key_ends_the_sessions_at_once() {
    for suite in ALL {
        let mut network = Network::connected(suite);
        let psk = PresharedKey::generate(&mut Seeded(1)).ok();
        network.reconfigure(1, |c| c.peers[0].preshared_key = psk.clone());
        assert!(!network.delivers(0, 1, ms(100)) && !network.delivers(1, 0, ms(100)));
        network.reconfigure(0, |c| c.peers[0].preshared_key = psk);
        assert!(network.delivers(0, 1, ms(100)), "{suite}");
    }
}
