//! What an age plugin says and asks, at the terminal.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};

use twinlock::Secret;
use twinlock::files::Prompt;

use crate::report::safe;

pub struct Terminal;

impl Prompt for Terminal {
    fn show(&self, plugin: &str, message: &str) {
        for line in message.lines() {
            note!("age-plugin-{plugin}: {line}");
        }
    }

    fn ask(&self, plugin: &str, question: &str, secret: bool) -> Option<Secret> {
        let question = safe(format_args!("age-plugin-{plugin}: {question} "));
        let answer = match secret {
            true => rpassword::prompt_password(&question),
            false => ask_openly(&question),
        };
        let unasked = |error: &io::Error| {
            warn!("{question}(the terminal could not be asked: {error})");
        };
        Some(answer.inspect_err(unasked).ok()?.into_bytes().into())
    }

    fn confirm(&self, plugin: &str, question: &str, yes: &str, no: Option<&str>) -> Option<bool> {
        let question = match no {
            Some(no) => format!("{question} [1: {yes}, 2: {no}]"),
            None => format!("{question} [Enter: {yes}]"),
        };
        loop {
            match self.ask(plugin, &question, false)?.expose().trim_ascii() {
                _ if no.is_none() => return Some(true),
                b"1" => return Some(true),
                b"2" => return Some(false),
                _ => {}
            }
        }
    }

    fn waiting(&self, plugin: &str) {
        note!("waiting for age-plugin-{plugin}; the key may need a touch");
    }
}

/// Writes to the terminal itself, whatever the standard streams are.
pub fn show(parts: &[&[u8]]) -> io::Result<()> {
    let name = if cfg!(windows) { "CONOUT$" } else { "/dev/tty" };
    let mut screen = File::options().write(true).open(name)?;
    parts.iter().try_for_each(|part| screen.write_all(part))
}

/// Standard input may be carrying the data, so this goes to the terminal itself.
fn ask_openly(question: &str) -> io::Result<String> {
    show(&[question.as_bytes()])?;
    let name = if cfg!(windows) { "CONIN$" } else { "/dev/tty" };
    let answer = BufReader::new(File::open(name)?).lines().next();
    answer.unwrap_or(Err(io::ErrorKind::UnexpectedEof.into()))
}
