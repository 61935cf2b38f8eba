//! A report for other programs.

use serde_json::{Value, json};

use super::quote;
use crate::tables::Report;
use crate::tables::claim::{Claim, Finding};
use crate::tables::table::{Entry, Table};

pub fn json(report: &Report, samples: bool) -> String {
    let entry = |entry: &Entry| {
        let mut fields = json!({
            "subject": entry.subject,
            "quantity": entry.quantity,
            "unit": entry.unit.name(),
            "measured": entry.measured.map(|summary| summary.to_json()),
            "published": entry.published,
            "note": entry.note,
        });
        if samples {
            let rounds = entry.rounds.iter();
            fields["rounds"] = rounds
                .map(|(round, samples)| json!({"round": round, "samples": samples}))
                .collect();
        }
        fields
    };
    let table = |table: &Table| {
        json!({
            "title": table.title,
            "note": table.note,
            "entries": Value::from_iter(table.entries.iter().map(entry)),
        })
    };
    let finding =
        |found: &Finding| json!({"verdict": found.verdict.name(), "evidence": found.evidence});
    let papers = report.papers.iter().map(|(id, paper)| {
        let claims = paper.claims.iter().map(|claim| {
            json!({
                "statement": claim.statement,
                "source": claim.source,
                "verdict": claim.finding.verdict.name(),
                "evidence": claim.finding.evidence,
                "today": claim.today.as_ref().map(finding),
                "command": claim.command(id),
            })
        });
        json!({
            "id": id,
            "title": paper.title,
            "published_on": paper.setting,
            "judged": paper.judged,
            "caution": paper.caution,
            "claims": Value::from_iter(claims),
            "tables": Value::from_iter(paper.tables.iter().map(table)),
        })
    });
    let report = json!({
        "version": 1,
        "run": Value::from_iter(report.machine.0.iter().cloned()),
        "papers": Value::from_iter(papers),
    });
    format!("{report:#}\n")
}

/// One line a figure or verdict (RFC 4180). Each names its machine, so that files can be joined.
pub fn csv(report: &Report) -> String {
    let (labels, facts): (Vec<_>, Vec<_>) = report
        .machine
        .0
        .iter()
        .map(|(label, fact)| (*label, quote(fact)))
        .unzip();
    let mut out = format!(
        "paper,table,subject,quantity,unit,samples,lower_quartile,median,upper_quartile,mean,published,note,{},verdict\r\n",
        labels.join(",")
    );
    let facts = facts.join(",");
    for (id, paper) in &report.papers {
        for table in &paper.tables {
            for entry in &table.entries {
                out += &format!(
                    "{id},{},{},{facts},\r\n",
                    quote(&table.title),
                    figure(entry)
                );
            }
        }
        for claim @ Claim {
            statement, source, ..
        } in &paper.claims
        {
            let today = claim.today.iter().map(|today| ("Claims today", today));
            for (table, finding) in [("Claims", &claim.finding)].into_iter().chain(today) {
                let [statement, source, evidence] =
                    [*statement, *source, &finding.evidence].map(quote);
                let verdict = finding.verdict.name();
                out += &format!(
                    "{id},{table},{statement},{source},,,,,,,,{evidence},{facts},{verdict}\r\n"
                );
            }
        }
    }
    out
}

/// The cells from `subject` to `note`.
fn figure(entry: &Entry) -> String {
    let measured = entry.measured.map_or([None; 5], |x| {
        [
            x.count as f64,
            x.lower_quartile,
            x.median,
            x.upper_quartile,
            x.mean,
        ]
        .map(Some)
    });
    let figures = measured.into_iter().chain([entry.published]);
    let mut cells = [&entry.subject, &entry.quantity, entry.unit.name()]
        .map(quote)
        .to_vec();
    cells.extend(
        figures.map(|x| x.map_or(String::new(), |x| ((x * 100.0).round() / 100.0).to_string())),
    );
    cells.push(quote(entry.note.unwrap_or("")));
    cells.join(",")
}
