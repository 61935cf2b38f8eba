//! A report as text, JSON, CSV, Markdown or HTML.

pub mod chart;
pub(super) mod data;
pub mod grid;
pub mod html;
pub(super) mod markdown;

use std::path::{Path, PathBuf};

use self::grid::Layout;
use super::Report;
use super::claim::RULES;
use super::table::Entry;
use crate::failure::{Failure, Result};
use crate::files::{self, Destination};
use crate::text::{self, columns, wrap};

pub const STYLE: &str = include_str!("report.css");

#[derive(clap::Args)]
pub struct Options {
    /// Write JSON in place of text
    #[arg(long, conflicts_with = "csv")]
    pub json: bool,
    /// Write CSV in place of text
    #[arg(long)]
    pub csv: bool,
    /// Also write a report with charts to this file
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write here, not to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Replace files that exist
    #[arg(long)]
    force: bool,
}

pub struct Files {
    output: Option<Destination>,
    html: Option<Destination>,
}

impl Options {
    /// Refuses a name that cannot be written, before any work is done.
    pub fn open(&self) -> Result<Files> {
        let output = self
            .output
            .as_deref()
            .filter(|path| *path != Path::new("-"));
        if output.is_none() && self.html.as_deref() == Some(Path::new("-")) {
            return Err(Failure::usage(
                "--html - needs standard output to itself; give the other report -o FILE",
            ));
        }
        files::keep_apart(self.html.as_deref(), output.as_slice())?;
        let create = |path| Destination::create(Some(path), self.force, false);
        Ok(Files {
            output: output.map(create).transpose()?,
            html: self.html.as_deref().map(create).transpose()?,
        })
    }
}

impl Files {
    pub fn write(self, html: impl FnOnce() -> String, shown: &str) -> Result {
        if let Some(file) = self.html {
            file.write(html().as_bytes())?;
        }
        match self.output {
            Some(file) => file.write(shown.as_bytes()),
            None => text::print(shown),
        }
    }
}

pub(super) fn text(report: &Report) -> String {
    let facts = report
        .machine
        .0
        .iter()
        .map(|(label, fact)| vec![label.to_string(), fact.clone()]);
    let mut out = columns(&facts.collect::<Vec<_>>(), 2);
    if report.has_claims() {
        out += &format!("\n{}", wrap(RULES, "  "));
    }
    for (id, paper) in &report.papers {
        out += &format!("\n== {id}: {}\n", paper.title);
        out += &wrap(&format!("{} {}", paper.introduction(), paper.caution), "");
        for table in &paper.tables {
            let layout = Layout::of(table);
            out += &format!("\n{}\n{}", table.title, wrap(table.note, "  "));
            for grid in &layout.grids {
                out += &format!("\n{}", columns(&grid.rows, grid.words));
            }
            for (i, note) in layout.notes.iter().enumerate() {
                out += &wrap(&format!("[{}] {note}", i + 1), "  ");
            }
        }
        if !paper.claims.is_empty() {
            out += "\nClaims\n";
        }
        let indent = " ".repeat(20);
        for claim in &paper.claims {
            let statement = wrap(&format!("{} ({})", claim.statement, claim.source), &indent);
            out += &format!(
                "  {:<17} {}",
                claim.finding.verdict.name(),
                statement.trim_start()
            );
            out += &wrap(&claim.finding.evidence, &indent);
            if let Some(today) = &claim.today {
                out += &wrap(
                    &format!("Today: {}. {}", today.verdict.name(), today.evidence),
                    &indent,
                );
            }
            if let Some(command) = &claim.command {
                out += &format!("{indent}See `{command}`.\n");
            }
        }
    }
    out
}

pub fn quote(cell: &str) -> String {
    if cell.contains([',', '"']) {
        format!("\"{}\"", cell.replace('"', "\"\""))
    } else {
        cell.into()
    }
}

/// The distinct values of a field, in the order in which they first appear.
fn distinct<'a>(
    entries: &[&'a Entry],
    field: impl Fn(&'a Entry) -> Option<&'a str>,
) -> Vec<&'a str> {
    let mut values = Vec::new();
    for value in entries.iter().filter_map(|entry| field(entry)) {
        if !values.contains(&value) {
            values.push(value);
        }
    }
    values
}

pub fn escape(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text_in_csv_and_html() {
        assert_eq!(quote("a, \"b\""), "\"a, \"\"b\"\"\"");
        assert_eq!(escape("<b x=\"&\">"), "&lt;b x=&quot;&amp;&quot;&gt;");
    }
}
