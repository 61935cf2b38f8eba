//! What the user is told about a new certificate.

use std::path::Path;

use twinlock::Level;
use twinlock::authority::{Certificate, Saved, SavedKey, name_list};

use crate::report::{note, warn};

pub fn name_key(key: &SavedKey) {
    let protection = match key.is_protected {
        true => " (under a passphrase)",
        false => "",
    };
    note!("private key: {}{protection}", key.path.display());
}

pub fn summarise(saved: &Saved) {
    saved.key.iter().for_each(name_key);
    if let Some(record) = &saved.record {
        note!("record:      {}", record.display());
    }
    saved
        .retired
        .as_deref()
        .inspect(|prefix| name_retired(prefix));
    let (file, certificate) = (saved.path.display(), &saved.certificate);
    let algorithm = certificate.public_key().algorithm();
    note!(
        "certificate: {file} ({algorithm} key, {} chain)",
        Level::name_of(saved.level)
    );
    describe(certificate);
    if saved.is_cut_short {
        warn("it ends earlier than asked, because it may not outlive its CA");
    }
    warn_if_classical(saved.level);
    saved.not_granted.iter().for_each(warn);
}

pub fn describe(certificate: &Certificate) {
    const CODE_SIGNING: &str = "1.3.6.1.5.5.7.3.3";
    match (certificate.is_ca(), certificate.purposes()) {
        (true, _) => note!("CA:          {}", certificate.subject()),
        (false, purposes) => {
            note!("names:       {}", name_list(certificate.names()));
            match purposes.as_deref() {
                Some([only]) if only == CODE_SIGNING => note("for:         code signing"),
                Some(ends) => note!("for:         TLS {}", ends.join(" and ")),
                None => {}
            }
        }
    }
    note!("serial:      {}", certificate.serial());
    note!("expires:     {}", certificate.not_after());
}

pub fn name_retired(prefix: &Path) {
    note!(
        "retired:     {}.crt and .key, which sign lists for what the old CA issued",
        prefix.display()
    );
}

pub fn warn_if_classical(level: Option<Level>) {
    if level == Some(Level::Classical) {
        warn(
            "this is classical: a quantum computer could forge it, and only --policy key-exchange accepts it",
        );
    }
}
