//! The page of claims, or the figures of a report that has none.

use super::grid::Layout;
use crate::tables::Report;
use crate::tables::claim::{Claim, Finding, RULES};
use crate::tables::table::Table;
use crate::text::wrap;

pub fn page(report: &Report) -> String {
    let mut out = if report.has_claims() {
        format!(
            "# The papers' claims\n\nWritten by `twinlock-lab tables --markdown`. Without `--markdown`, it also gives \
             the figures behind each verdict.\n\n{}\n",
            wrap(RULES, "")
        )
    } else {
        format!("# twinlock-lab: {}\n\n", report.title)
    };
    for (label, fact) in &report.machine.0 {
        out += &format!("- **{label}:** {fact}\n");
    }
    for (id, paper) in &report.papers {
        let (introduction, caution) = (wrap(&paper.introduction(), ""), wrap(paper.caution, ""));
        out += &format!("\n## {id}: {}\n\n{introduction}\n{caution}", paper.title);
        if paper.claims.is_empty() {
            out.extend(paper.tables.iter().map(figures));
        } else {
            let heading = [
                "Claim",
                "Where",
                "In the paper's setting",
                "Today",
                "Command",
            ];
            let mut rows = vec![heading.map(String::from).to_vec()];
            rows.extend(paper.claims.iter().map(|claim| row(id, claim)));
            out += &grid(&rows);
        }
    }
    out
}

fn row(id: &str, claim: &Claim) -> Vec<String> {
    let cell = |found: &Finding| format!("**{}**<br>{}", found.verdict.name(), found.evidence);
    vec![
        claim.statement.into(),
        claim.source.into(),
        cell(&claim.finding),
        claim.today.as_ref().map_or(String::new(), cell),
        format!("`{}`", claim.command(id)),
    ]
}

fn figures(table: &Table) -> String {
    let layout = Layout::of(table);
    let mut out = format!("\n### {}\n", table.title);
    out.extend(layout.grids.iter().map(|cells| grid(&cells.rows)));
    for (i, note) in layout.notes.iter().enumerate() {
        out += &format!("\n[{}] {note}\n", i + 1);
    }
    out
}

/// The first row is the heading.
fn grid(rows: &[Vec<String>]) -> String {
    let line = |row: &Vec<String>| format!("| {} |\n", row.join(" | "));
    let mut out = format!("\n{}|{}\n", line(&rows[0]), "---|".repeat(rows[0].len()));
    out.extend(rows[1..].iter().map(line));
    out
}
