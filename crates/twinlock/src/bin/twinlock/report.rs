//! Reports on standard output.

use std::io::Write;

use serde_json::Value;
use twinlock::inspect::Facts;

use crate::failure::{Result, write_failure};
pub use crate::notes::{note, safe, warn};

/// Writes `text` to standard output as it is.
pub fn print(text: &str) -> Result {
    let mut stdout = std::io::stdout().lock();
    stdout
        .write_all(text.as_bytes())
        .and_then(|()| stdout.flush())
        .map_err(|error| write_failure("standard output", error))
}

/// Prints `facts` as aligned lines, or as one JSON object.
pub fn print_facts(facts: &Facts, json: bool) -> Result {
    print(&match json {
        true => json_text(&facts.to_json()),
        false => facts.to_string(),
    })
}

/// Indented JSON in ASCII, with a final newline.
pub fn json_text(value: &Value) -> String {
    twinlock_migrate::audit::ascii_json(value) + "\n"
}
