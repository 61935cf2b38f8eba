//! What the tests of several crates share: finding vectors, making data and running commands.
//!
//! Everything here panics on failure, so that a test cannot pass by finding
//! nothing to do.

mod background;
pub mod memcheck;
mod scratch;

use std::fmt::Debug;
use std::path::PathBuf;
use std::sync::Mutex;

pub use background::Background;
pub use scratch::{Run, Scratch};
pub use serde_json::Value;

/// The path of a file or folder of conformance vectors, under `TWINLOCK_VECTORS`.
pub fn vector_path(name: &str) -> PathBuf {
    let root = std::env::var_os("TWINLOCK_VECTORS")
        .expect("set TWINLOCK_VECTORS to the folder of conformance vectors");
    let path = PathBuf::from(root).join(name);
    assert!(path.exists(), "{} is missing", path.display());
    path
}

/// Runs `test` on every code path, or on the one that `TWINLOCK_CPU` names. Pass it `limit_cpu`.
///
/// The path is the whole process's, so such tests take turns.
pub fn on_every_path<E: Debug>(limit_cpu: fn(&str) -> Result<(), E>, mut test: impl FnMut()) {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock();
    let named = std::env::var_os("TWINLOCK_CPU").unwrap_or_default();
    let paths = match &*named.to_string_lossy() {
        "" => ["portable", "avx2", ""].map(String::from).to_vec(),
        named => vec![named.into()],
    };
    for path in paths {
        // Shown if the test fails.
        println!("TWINLOCK_CPU={path}");
        limit_cpu(&path).expect("TWINLOCK_CPU must be avx2 or portable");
        test();
    }
}

/// The bytes of a vector file.
pub fn vector_bytes(name: &str) -> Vec<u8> {
    std::fs::read(vector_path(name)).expect("an unreadable vector file")
}

/// A vector file in JSON.
pub fn vector_json(name: &str) -> Value {
    serde_json::from_slice(&vector_bytes(name)).expect("a vector file that is not JSON")
}

/// The items of a JSON list.
#[track_caller]
pub fn list(value: &Value) -> &[Value] {
    value.as_array().expect("a JSON list")
}

/// The bytes of a JSON string in hexadecimal.
#[track_caller]
pub fn unhex(value: &Value) -> Vec<u8> {
    hex::decode(value.as_str().expect("a JSON string")).expect("hexadecimal")
}

/// `len` repeatable bytes in which no two blocks are alike. Not for keys that matter.
pub fn noise(seed: u64, len: usize) -> Vec<u8> {
    let mut state = seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) | 1;
    let mut bytes = vec![0; len];
    for word in bytes.chunks_mut(8) {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
        word.copy_from_slice(&state.to_le_bytes()[..word.len()]);
    }
    bytes
}

/// A text file as editors, shells and mail programs save it, each form with its name.
pub fn as_people_save(clean: &str) -> Vec<(&'static str, Vec<u8>)> {
    let crlf = clean.replace('\n', "\r\n");
    let marked = format!("\u{feff}{crlf}");
    let each_line =
        |edit: &dyn Fn(&str) -> String| clean.lines().map(edit).collect::<String>().into_bytes();
    let wrap = |line: &str, lead: &str| {
        let rows = line
            .as_bytes()
            .chunks(64)
            .map(|row| format!("{lead}{}\r\n", String::from_utf8_lossy(row)));
        rows.collect::<String>()
    };
    vec![
        ("clean", clean.into()),
        ("CRLF", crlf.clone().into()),
        ("CR", clean.replace('\n', "\r").into()),
        ("CR CR LF", clean.replace('\n', "\r\r\n").into()),
        ("byte-order mark", marked.clone().into()),
        (
            "UTF-16LE",
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        ),
        (
            "UTF-16BE",
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        ),
        (
            "UTF-16 unmarked",
            crlf.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        ),
        (
            "UTF-32",
            marked
                .chars()
                .flat_map(|c| u32::from(c).to_le_bytes())
                .collect(),
        ),
        ("no final newline", clean.trim_end().into()),
        (
            "stray spaces",
            each_line(&|line| format!(" \t{line}\u{a0} \n")),
        ),
        ("blank lines", each_line(&|line| format!("\n{line}\n \n"))),
        (
            "comments",
            format!("# José's key\n{clean}\n  # the end").into(),
        ),
        (
            "Latin-1 comment",
            [b"# Jos\xe9\x92s key\x85 new\n", clean.as_bytes()].concat(),
        ),
        ("wrapped", each_line(&|line| wrap(line, ""))),
        ("wrapped and quoted", each_line(&|line| wrap(line, "> "))),
    ]
}
