//! Deciding whether a file is text that deserves a search, and who searches it.

use std::io::{self, Read};
use std::sync::LazyLock;

use memchr::memmem::Finder;
use twinlock_crypto::Secret;
use twinlock_keys::Text;

use crate::bytes::{has_long_word, is_base64url};
use crate::scan::Scan;
use crate::source::{START_LEN, Source};
use crate::{MAX_LEN, age, armor, embedded, jwk, openpgp, settings, ssh};

/// Text with none of these in any case, and no word as long as a key, holds nothing that we know.
const MARKS: &[&str] = &[
    "---begin",
    "--- begin",
    "putty-user-key",
    "age1",
    "age-secret-",
    "age-plugin-",
    "[peer]",
    "[interface]",
    "hybrid-",
    "kty",
];
/// The same for settings, whose words are common, and so get a search of their own.
const SETTING_MARKS: &[&str] = &[
    "kexalgorithms",
    "ssl_ecdh_curve",
    "curves",
    "groups",
    "ecdh",
    "tlsv1",
];

/// Returns whether there is text that it did not reach.
pub(crate) fn file(source: &mut Source<dyn Read + '_>, scan: &mut Scan<'_>) -> io::Result<bool> {
    static FINDERS: LazyLock<[Vec<Finder<'static>>; 2]> = LazyLock::new(|| {
        [MARKS, SETTING_MARKS].map(|marks| marks.iter().map(Finder::new).collect())
    });

    let start = source.first(START_LEN)?;
    if start.contains(&0) && decode(start, false).is_none_or(|text| text.as_str().is_empty()) {
        return Ok(false);
    }
    let is_message = (start.trim_ascii_start()).starts_with(b"-----BEGIN PGP MESSAGE");
    let limit = match is_message && source.exceeds(MAX_LEN)? {
        true => openpgp::MESSAGE_LEN,
        false => MAX_LEN,
    };
    let is_cut = limit == MAX_LEN && source.exceeds(MAX_LEN)?;
    let bytes = source.first(limit)?;

    // This is far quicker than decoding. A NUL may be part of a wide character, and hide a mark.
    let has_nul = memchr::memchr(0, bytes).is_some();
    let mut lower = Secret::from_slice(bytes);
    lower.expose_mut().make_ascii_lowercase();
    let [has_mark, has_setting] = (FINDERS.each_ref())
        .map(|marks| has_nul || marks.iter().any(|it| it.find(lower.expose()).is_some()));
    let has_setting = has_setting || has_include(lower.expose());
    drop(lower);
    let has_key = has_mark
        || has_long_word(bytes)
        || (bytes.split(|it| !is_base64url(*it))).any(embedded::is_url_der);
    let Some(text) = (has_key || has_setting)
        .then(|| decode(bytes, true))
        .flatten()
    else {
        return Ok(is_cut);
    };
    if has_key {
        armor::blocks(&text, scan);
        age::keys(&text, scan);
        ssh::lines(&text, scan);
        jwk::keys(&text, scan);
        embedded::runs(&text, scan);
        #[cfg(feature = "vpn")]
        crate::vpn::file(&text, scan);
        #[cfg(not(feature = "vpn"))]
        if ["[Interface]", "[Peer]", "hybrid-768:"]
            .iter()
            .any(|it| text.as_str().contains(it))
        {
            let reason = "VPN files need twinlock's feature `vpn`";
            scan.add(None, crate::Item::NotExamined(reason.into()));
        }
    }
    if has_setting {
        settings::lines(&text, scan);
    }
    // A character is at most four bytes, so a shorter text ended before the limit did.
    Ok(is_cut && text.as_str().len() >= MAX_LEN / 5)
}

/// Only at the start of a line: elsewhere the word is in most C files, and in prose.
fn has_include(lower: &[u8]) -> bool {
    memchr::memmem::find_iter(lower, "include").any(|at| {
        let before = lower[..at].iter().rfind(|it| !b" \t.".contains(it));
        before.is_none_or(|it| !it.is_ascii_graphic())
    })
}

/// Reading may have stopped between the halves of a character. With `to_nul`, a log that a
/// crash cut off, or a script with an archive after it, is text as far as it goes.
pub(crate) fn decode(bytes: &[u8], to_nul: bool) -> Option<Text> {
    let nul = memchr::memchr(0, bytes).filter(|_| to_nul);
    let mut ends = [bytes.len(), bytes.len().saturating_sub(2)]
        .into_iter()
        .chain(nul);
    ends.find_map(|end| Text::decode_for_search(&bytes[..end]).ok())
}
