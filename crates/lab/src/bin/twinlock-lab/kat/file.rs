//! The text of a known-answer file. `dev/fuzz` compiles this module too, so it uses no other.

use std::fmt;

use twinlock_keys::{Error, Text};

pub const MAX_RECORDS: usize = 1000;
const MAX_FIELDS: usize = 16;
const MAX_NAME_LEN: usize = 64;

#[derive(Debug, PartialEq, Eq)]
pub struct File {
    pub scheme: String,
    pub records: Vec<Record>,
}

/// The names and values that follow a `count`.
pub type Record = Vec<(String, Vec<u8>)>;

impl File {
    /// An error names the cause, and never quotes the file.
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let text = Text::decode(bytes).map_err(|error| match error {
            Error::NotText => "it holds a NUL byte, and a known-answer file is text".into(),
            error => error.to_string(),
        })?;
        let mut lines = text.lines().filter(|line| !line.text.starts_with('#'));
        let mut heading = |wanted: &str| {
            let inside = lines.next()?.text.strip_prefix('[')?.strip_suffix(']')?;
            pair(inside)
                .filter(|(name, value)| *name == wanted && is_name(value))
                .map(|pair| pair.1)
        };
        let (scheme, declared) = heading("scheme").zip(heading("records")).ok_or(
            "a known-answer file starts with the lines [scheme = NAME] and [records = N], and this does not",
        )?;
        let declared = declared
            .parse()
            .ok()
            .filter(|count| (1..=MAX_RECORDS).contains(count));
        let declared = declared.ok_or(format!("[records] must be from 1 to {MAX_RECORDS}"))?;

        let mut records = Vec::new();
        for line in lines {
            add(&mut records, declared, line.text)
                .map_err(|why| format!("line {}: {why}", line.number))?;
        }
        if records.len() < declared {
            return Err(format!(
                "it is cut short: it has {} of its {declared} records",
                records.len()
            ));
        }
        Ok(Self {
            scheme: scheme.into(),
            records,
        })
    }
}

fn add(records: &mut Vec<Record>, declared: usize, line: &str) -> Result<(), String> {
    let (name, value) = pair(line).ok_or("expected NAME = VALUE, on one line")?;
    let count = records.len();
    match records.last_mut() {
        _ if name == "count" && count == declared => {
            return Err(format!(
                "there are more records than the {declared} in [records]"
            ));
        }
        _ if name == "count" && value.parse() == Ok(count) => records.push(Record::new()),
        Some(record) if name != "count" && record.len() < MAX_FIELDS => {
            let value = hex::decode(value)
                .map_err(|_| format!("{name} is not a whole number of bytes in hexadecimal"))?;
            record.push((name.into(), value));
        }
        _ => return Err(format!("expected count = {count}")),
    }
    Ok(())
}

fn pair(text: &str) -> Option<(&str, &str)> {
    let (name, value) = text.split_once('=')?;
    Some((name.trim(), value.trim())).filter(|(name, _)| is_name(name))
}

fn is_name(text: &str) -> bool {
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
    (1..=MAX_NAME_LEN).contains(&text.len()) && text.bytes().all(allowed)
}

impl fmt::Display for File {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "# Known answers of twinlock-lab. These keys protect nothing."
        )?;
        writeln!(
            f,
            "[scheme = {}]\n[records = {}]",
            self.scheme,
            self.records.len()
        )?;
        for (count, record) in self.records.iter().enumerate() {
            writeln!(f, "\ncount = {count}")?;
            for (name, value) in record {
                writeln!(f, "{name} = {}", hex::encode_upper(value))?;
            }
        }
        Ok(())
    }
}
