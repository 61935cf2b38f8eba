//! VPN keys and configurations.

use twinlock_crypto::Level;

use super::{Facts, VpnKey, half};

pub(super) fn key(key: &VpnKey) -> Facts {
    let kind = key
        .private
        .map_or("private, public or pre-shared key", half);
    let facts = Facts::new()
        .with("type", kind)
        .with("use", "VPN")
        .with("algorithm", &*key.algorithm.name)
        .with("level", Level::name_of(key.algorithm.level));
    let fingerprint = key.public.fingerprint.to_string();
    let if_public = key.fingerprint_if_public.map(|it| it.to_string());
    match key.private {
        Some(_) => facts.with("fingerprint", fingerprint),
        None => facts
            .with("fingerprint_if_private", fingerprint)
            .with("fingerprint_if_public", if_public),
    }
}

/// Key files are not opened. Without `AllowClassical`, none that works is classical.
#[cfg(feature = "vpn")]
pub(super) fn configuration(outline: &twinlock_vpn::config::Outline) -> Facts {
    use twinlock_vpn::SUITES;
    use twinlock_vpn::config::{KeySource, PeerOutline};

    let level = |source: &KeySource| match source {
        KeySource::Suite(name) => SUITES
            .iter()
            .find(|suite| suite.name() == name)
            .map(|suite| suite.level()),
        _ => None,
    };
    let key = |facts: Facts, source: &KeySource| match source {
        KeySource::Suite(name) => facts
            .with("algorithm", name.as_str())
            .with("level", level(source).map(Level::name)),
        KeySource::File(path) => facts.with("file", path.as_str()),
        _ => facts.with("algorithm", "malformed"),
    };
    let peers = outline.peers.iter();
    let previous = outline.previous_private_keys.iter().map(|(_, key)| key);
    let sources = outline
        .private_keys
        .iter()
        .chain(previous.clone())
        .chain(peers.clone().map(|peer| &peer.key));
    let weakest = Level::weakest_of(sources.map(|source| match source {
        KeySource::File(_) if !outline.allows_classical => Some(Level::Hybrid),
        other => level(other),
    }));
    let peer = |peer: &PeerOutline| {
        key(Facts::new().with("line", peer.line), &peer.key).with("preshared_key", peer.preshared)
    };
    let mut facts = Facts::new()
        .with("type", "VPN configuration")
        .with("level", Level::name_of(weakest))
        .with_list(
            "private_keys",
            outline
                .private_keys
                .iter()
                .map(|source| key(Facts::new(), source)),
        )
        .with_list("peers", peers.map(peer));
    if !outline.includes.is_empty() {
        facts = facts.with("includes_not_read", outline.includes.clone());
    }
    match outline.previous_private_keys.is_empty() {
        true => facts,
        false => facts.with_list(
            "previous_private_keys",
            previous.map(|source| key(Facts::new(), source)),
        ),
    }
}
