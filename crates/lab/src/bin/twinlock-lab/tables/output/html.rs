//! The report as one page that needs nothing else.

use super::grid::{Grid, Layout};
use super::{STYLE, chart, escape};
use crate::tables::claim::{Claim, RULES};
use crate::tables::table::Table;
use crate::tables::{Paper, Report};

pub(in crate::tables) fn page(report: &Report) -> String {
    let title = format!("twinlock-lab: {} on this machine", report.title);
    let mut out = format!(
        "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <title>{title}</title>\n<style>\n{STYLE}</style>\n<h1>{title}</h1>\n<dl>\n"
    );
    for (label, fact) in &report.machine.0 {
        out += &format!("<dt>{label}</dt><dd>{}</dd>\n", escape(fact));
    }
    out += "</dl>\n";
    if report.has_claims() {
        out += &format!("<p class=\"note\">{RULES}</p>\n");
    }
    out += "<nav><ul>\n";
    for (id, paper) in &report.papers {
        out += &format!("<li><a href=\"#{id}\">{}</a></li>\n", escape(paper.title));
    }
    out += "</ul></nav>\n";
    for (id, paper) in &report.papers {
        out += &section(id, paper);
    }
    out + "</html>\n"
}

fn section(id: &str, paper: &Paper) -> String {
    format!(
        "<section id=\"{id}\">\n<h2>{}</h2>\n<p class=\"note\">{}</p>\n<p class=\"caution\">{}</p>\n\
         <ul class=\"claims\">\n{}</ul>\n{}</section>\n",
        escape(paper.title),
        escape(&paper.introduction()),
        escape(paper.caution),
        paper.claims.iter().map(claim).collect::<String>(),
        paper.tables.iter().map(table).collect::<String>(),
    )
}

fn claim(claim: &Claim) -> String {
    let mut notes = vec![escape(&claim.finding.evidence)];
    notes.extend(claim.today.iter().map(|today| {
        format!(
            "Today: <b>{}</b>. {}",
            today.verdict.name(),
            escape(&today.evidence)
        )
    }));
    notes.extend(
        claim
            .command
            .iter()
            .map(|command| format!("See <code>{}</code>.", escape(command))),
    );
    let verdict = claim.finding.verdict.name();
    format!(
        "<li><span class=\"verdict {}\">{verdict}</span><div>{} ({})<div class=\"note\">{}</div></div></li>\n",
        verdict.replace(' ', "-"),
        escape(claim.statement),
        escape(claim.source),
        notes.join("<br>"),
    )
}

fn table(table: &Table) -> String {
    let mut out = format!(
        "<h3>{}</h3>\n<p class=\"note\">{}</p>\n",
        escape(&table.title),
        escape(table.note)
    );
    for svg in table
        .charts
        .iter()
        .filter_map(|quantity| chart::svg(table, quantity))
    {
        out += &format!("<figure>\n{svg}</figure>\n");
    }
    let layout = Layout::of(table);
    // A long table is folded away only where a chart stands in for it.
    let open = if table.charts.is_empty() { " open" } else { "" };
    out += &format!("<details{open}><summary>Figures</summary>\n");
    out.extend(layout.grids.iter().map(grid));
    for (i, note) in layout.notes.iter().enumerate() {
        out += &format!("<p class=\"note\">[{}] {}</p>\n", i + 1, escape(note));
    }
    out + "</details>\n"
}

pub fn grid(grid: &Grid) -> String {
    let mut out = String::from("<div class=\"scroll\"><table>\n");
    for (line, row) in grid.rows.iter().enumerate() {
        out += "<tr>";
        for (column, cell) in row.iter().enumerate() {
            let tag = if line == 0 { "th" } else { "td" };
            let class = if column < grid.words {
                " class=\"word\""
            } else {
                ""
            };
            out += &format!("<{tag}{class}>{}</{tag}>", escape(cell));
        }
        out += "</tr>\n";
    }
    out + "</table></div>\n"
}
