//! Moving what has expired out of a record.

use alloc::collections::BTreeSet;
use alloc::string::{String, ToString};
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use super::entry::{Entry, peek_issued};
use super::state::is_compromise;
use super::{Ledger, RecordError};
use crate::{Revocation, RevocationList, Time};

impl Ledger {
    /// Moves the lines that no longer matter to the end of the file `archive`, if they are a
    /// quarter of the record or more, and says how many it moved.
    ///
    /// These are expired certificates and tokens, and revocations that have left the lists.
    /// Reports of a compromise stay. A crash can leave a line in both files, but not in neither.
    pub fn archive(&mut self, archive: &Path, now: Time) -> Result<usize, RecordError> {
        self.lock()?;
        let (mut kept, mut forgotten) = (BTreeSet::new(), self.state.forgotten);
        for entry in &self.state.revoked {
            match self.state.retired_end(entry) {
                Some(end) if !is_compromise(entry) => forgotten = forgotten.max(Some(end)),
                _ => drop(kept.insert(entry.serial.to_string())),
            }
        }
        let today = now.to_string();
        let is_stale = |line: &[u8]| self.is_stale(line, &kept, now, &today);

        let (mut lines, mut stale) = (0, 0);
        self.file.scan(|line| {
            (lines, stale) = (lines + 1, stale + usize::from(is_stale(line)));
            Ok(())
        })?;
        if 4 * stale < lines {
            return Ok(0);
        }
        let copy = |to: &mut dyn Write, if_stale: bool| {
            self.file.scan(|line| match is_stale(line) == if_stale {
                true => to.write_all(&[line.trim_ascii_end(), b"\n"].concat()),
                false => Ok(()),
            })
        };
        let mut old = BufWriter::new(self.open_archive(archive)?);
        copy(&mut old, true)?;
        old.flush()?;
        old.get_ref().sync_all()?;
        self.file.replace(|new| {
            copy(new, false)?;
            let mark = forgotten.map(|time| Entry::Forgotten(time).to_line());
            new.write_all(mark.unwrap_or_default().as_bytes())
        })?;
        self.unlock();
        self.lock().map(|()| stale)
    }

    /// Whether it may have been revoked, though the record no longer says so.
    pub fn may_have_forgotten(&self, certificate: &crate::Certificate) -> bool {
        Some(certificate.not_after()) <= self.state.forgotten && !self.knows(certificate)
    }

    /// A revocation in one of this CA's lists that the record lacks, and cannot have archived.
    pub fn first_lost<'a>(&self, list: &'a RevocationList) -> Option<&'a Revocation> {
        let is_newer = list.number() > Some(self.state.last_list);
        let is_lacking = |entry: &&Revocation| self.revocation(&entry.serial).is_none();
        let lacking = list.entries().iter().find(is_lacking);
        lacking.filter(|_| is_newer || self.state.forgotten.is_none())
    }

    /// `kept` has the serial numbers whose revocations stay.
    fn is_stale(&self, line: &[u8], kept: &BTreeSet<String>, now: Time, today: &str) -> bool {
        if let Some(issued) = peek_issued(line) {
            // Times sort as their text does.
            return issued.not_after < today && !kept.contains(issued.serial);
        }
        let is_over = |hash| {
            self.state
                .tokens
                .get(hash)
                .is_none_or(|it| it.expires < now)
        };
        match Entry::from_line(line) {
            Some(Entry::Revoked(entry)) => !kept.contains(&entry.serial.to_string()),
            Some(Entry::List(number, _)) => number < self.state.last_list,
            Some(Entry::Token(token)) => is_over(&token.hash),
            Some(Entry::Used(hash, _) | Entry::Cancelled(hash)) => is_over(&hash),
            Some(Entry::Forgotten(_)) => true,
            _ => false,
        }
    }

    /// A new archive is no more open than the record.
    fn open_archive(&self, path: &Path) -> io::Result<File> {
        let mut options = File::options();
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
            options.mode(self.file.file().metadata()?.mode() & 0o666);
        }
        options.create(true).append(true).open(path)
    }
}
