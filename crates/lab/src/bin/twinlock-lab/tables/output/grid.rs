//! A table's cells, for the text and the HTML alike.

use super::distinct;
use crate::tables::table::{Entry, Table, Unit};
use crate::text::number;

/// The first row is the heading. The first `words` columns are not numbers.
pub struct Grid {
    pub rows: Vec<Vec<String>>,
    pub words: usize,
}

pub(super) struct Layout<'a> {
    pub grids: Vec<Grid>,
    /// The footnotes, which cells cite from 1.
    pub notes: Vec<&'a str>,
}

impl<'a> Layout<'a> {
    pub fn of(table: &'a Table) -> Self {
        let entries: Vec<_> = table.entries.iter().collect();
        let mut layout = Self {
            grids: Vec::new(),
            notes: distinct(&entries, |entry| entry.note),
        };
        let (sizes, times): (Vec<_>, Vec<_>) = entries
            .into_iter()
            .partition(|entry| entry.unit.is_exact() || entry.unit == Unit::Percent);
        let grids = [layout.sizes(&sizes), layout.times(&times)];
        layout
            .grids
            .extend(grids.into_iter().filter(|grid| grid.rows.len() > 1));
        layout
    }

    /// The median or a dash, with its footnote.
    fn here(&self, entry: &Entry) -> String {
        let figure = entry.median().map_or("-".into(), number);
        match self.notes.iter().position(|note| Some(*note) == entry.note) {
            Some(i) => format!("[{}] {figure}", i + 1),
            None => figure,
        }
    }

    /// A line a subject, with two columns for each size, count or percentage.
    fn sizes(&self, entries: &[&Entry]) -> Grid {
        let quantities = distinct(entries, |entry| Some(&entry.quantity));
        let published = |quantity: &str| {
            entries
                .iter()
                .any(|entry| entry.quantity == quantity && entry.published.is_some())
        };
        let unit = entries.first().map_or("", |entry| entry.unit.name());
        let mut rows = vec![vec![unit.to_owned()]];
        for &quantity in &quantities {
            rows[0].push(quantity.into());
            rows[0].extend(published(quantity).then(|| "paper".into()));
        }
        for subject in distinct(entries, |entry| Some(&entry.subject)) {
            let mut row = vec![subject.to_owned()];
            for &quantity in &quantities {
                let entry = entries
                    .iter()
                    .find(|entry| entry.subject == subject && entry.quantity == quantity);
                row.push(entry.map_or(String::new(), |entry| self.here(entry)));
                let paper = entry
                    .and_then(|entry| entry.published)
                    .map_or(String::new(), number);
                row.extend(published(quantity).then_some(paper));
            }
            rows.push(row);
        }
        Grid { rows, words: 1 }
    }

    /// A line a figure.
    fn times(&self, entries: &[&Entry]) -> Grid {
        let unit = entries.first().map_or("", |entry| entry.unit.name());
        let heading = [
            unit,
            "",
            "median",
            "lower quartile",
            "upper quartile",
            "mean",
            "runs",
            "paper",
            "here/paper",
        ];
        let mut rows = vec![heading.map(String::from).to_vec()];
        let mut previous = "";
        for entry in entries {
            let subject = if entry.subject == previous {
                ""
            } else {
                &entry.subject
            };
            previous = &entry.subject;
            let spread = entry.measured.map_or([None; 4], |x| {
                [x.lower_quartile, x.upper_quartile, x.mean, x.count as f64].map(Some)
            });
            let ratio = entry
                .median()
                .zip(entry.published)
                .map(|(here, paper)| here / paper);
            let mut row = vec![subject.into(), entry.quantity.clone(), self.here(entry)];
            row.extend(
                spread
                    .into_iter()
                    .chain([entry.published])
                    .map(|x| x.map_or(String::new(), number)),
            );
            row.push(ratio.map_or(String::new(), |x| {
                format!("{x:.*}", if x < 0.1 { 3 } else { 2 })
            }));
            rows.push(row);
        }
        if entries.iter().all(|entry| entry.published.is_none()) {
            rows.iter_mut()
                .for_each(|row| row.truncate(heading.len() - 2));
        }
        Grid { rows, words: 2 }
    }
}
