//! The lab's known-answer files.

// The parser is part of the lab's command, which no crate can depend on.
#[path = "../../../../crates/lab/src/bin/twinlock-lab/kat/file.rs"]
mod file;

use self::file::{File, MAX_RECORDS};
use crate::Target;
use crate::check::{accepted, plain};
use crate::material::owned;

/// A file reads back the same, its names are safe to show, and without its last record it is refused.
pub const FILE: Target = Target {
    name: "known_answers",
    seeds: || {
        owned([
            &include_bytes!("../../../../crates/lab/known-answers/x25519.rsp")[..],
            b"\xef\xbb\xbf[scheme=a]\r\n[records=2]\r\ncount=0\r\nseed=0aFF\r\n# b\r\ncount=1\r\nss=\r\n",
        ])
    },
    run,
};

fn run(input: &[u8]) -> bool {
    let Some(file) = accepted(File::parse(input)) else {
        return false;
    };
    assert!((1..=MAX_RECORDS).contains(&file.records.len()));
    plain(&file.scheme);
    for (name, _) in file.records.iter().flatten() {
        plain(name);
    }
    let written = file.to_string();
    assert_eq!(File::parse(written.as_bytes()), Ok(file));
    let (cut, _) = written.rsplit_once("\ncount = ").unwrap();
    assert!(File::parse(cut.as_bytes()).is_err());
    true
}
