//! The targets, one module for each area.

mod age_file;
mod age_keys;
mod age_plugin;
mod age_signed;
#[cfg(target_os = "linux")]
mod daemon;
mod enroll;
mod keys;
mod known_answers;
mod messages;
mod migrate;
mod pki;
mod probe;
mod recognise;
mod replacement;
mod screen;
mod text;
mod vpn_config;
mod vpn_packets;

use crate::Target;

/// Every target.
pub static TARGETS: &[Target] = &[
    age_file::FILE,
    age_file::STREAM,
    age_keys::KEY_FILE,
    age_keys::BECH32,
    age_keys::SSH,
    age_plugin::PLUGIN,
    age_signed::SIGNATURE,
    age_signed::SSH_RECIPIENT,
    text::TEXT,
    text::PEM,
    text::NAMES,
    keys::KEY,
    keys::PROTECTED_KEY,
    keys::SIGNATURE_FILE,
    messages::SIGNATURE,
    messages::HPKE,
    messages::TLS_SHARE,
    screen::SCREEN,
    pki::CERTIFICATE,
    pki::REQUEST,
    pki::CRL,
    pki::BUNDLE,
    pki::RECORD,
    enroll::EST,
    probe::FLIGHT,
    probe::STARTTLS,
    probe::SSH,
    probe::ENDPOINTS,
    vpn_config::KEY,
    vpn_config::CONFIG,
    vpn_packets::PACKETS,
    #[cfg(target_os = "linux")]
    daemon::NETLINK,
    #[cfg(target_os = "linux")]
    daemon::CONTROL,
    migrate::AUDIT,
    migrate::JOURNAL,
    replacement::NOTE,
    recognise::CONTAINERS,
    recognise::BASELINE,
    known_answers::FILE,
];
