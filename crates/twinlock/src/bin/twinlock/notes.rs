//! Lines on standard error, made safe to show.

use std::fmt::Display;
use std::io::Write;

use twinlock_keys::Printable;

/// `note`, with the arguments of `format!`.
macro_rules! note {
    ($($text:tt)+) => { $crate::notes::note(format_args!($($text)+)) };
}

/// `warn`, likewise.
macro_rules! warn {
    ($($text:tt)+) => { $crate::notes::warn(format_args!($($text)+)) };
}

/// Prints one line on standard error. If that is closed, the job goes on.
pub fn note(line: impl Display) {
    let _ = std::io::stderr().write_all(format!("{}\n", safe(line)).as_bytes());
}

pub fn warn(line: impl Display) {
    note!("warning: {line}");
}

/// Has the library's warnings printed.
pub fn warnings() -> twinlock::Callbacks {
    twinlock::Callbacks::new().on_warning(|warning| warn(warning))
}

/// Text with control characters escaped, and without a private key that was
/// given where a file name belongs.
pub fn safe(text: impl Display) -> String {
    let mut text = Printable(text).to_string();
    // Nothing after the start of a PEM private key is worth the risk of finding its end.
    if let Some(start) = text.find("PRIVATE KEY-----") {
        text.replace_range(start.., "PRIVATE KEY (hidden)");
    }
    let text = hide(&hide(&text, "AGE-SECRET-KEY-", "-"), "AGE-PLUGIN-", "-+._");
    let text = hide(&text, "twinlock-token-1.", "-._");
    hide(&text, "PRIVATE-hybrid-768:", "+/=")
}

/// Hides the letters, digits and `symbols` that follow each `prefix`.
fn hide(text: &str, prefix: &str, symbols: &str) -> String {
    let mut parts = text.split(prefix);
    let mut shown = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let rest =
            part.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || symbols.contains(c));
        let hidden = if rest.len() < part.len() {
            "(hidden)"
        } else {
            ""
        };
        shown.extend([prefix, hidden, rest]);
    }
    shown
}
