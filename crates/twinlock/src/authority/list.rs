//! Revocation lists, and what the CA has issued.

use std::path::Path;
use std::time::Duration;

use twinlock_crypto::SystemRng;
use twinlock_fs::Options;
use twinlock_pki::record::Ledger;
use twinlock_pki::{Algorithms, file};

use super::{Authority, Issued, Revocation, RevocationList, Time, end_of};
use crate::error::{About, Error, ErrorKind, Result};
use crate::read::LIST_FILE;
use crate::write;

/// A certificate in the CA's record.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Entry {
    /// The certificate.
    pub certificate: Issued,
    /// Its revocation, if it has been revoked.
    pub revocation: Option<Revocation>,
}

impl Entry {
    /// `valid`, `expired` or `revoked`.
    pub fn status(&self) -> &'static str {
        match self.revocation {
            Some(_) => "revoked",
            None if Time::now() > self.certificate.not_after => "expired",
            None => "valid",
        }
    }
}

impl Authority {
    /// Writes a new revocation list, in place of any list at `path`, and returns it. In the file,
    /// one from each intermediate that this CA has replaced follows it.
    ///
    /// Verifiers refuse every certificate of this CA once their list has expired.
    pub fn save_revocation_list(
        &self,
        path: impl AsRef<Path>,
        valid_for: Duration,
    ) -> Result<RevocationList> {
        let path = path.as_ref();
        let options = Options::new().replace(self.check_list_file(path)?);
        let output = write::create(path, options, &self.paths(), &self.callbacks)?;
        self.publish_revocation_list(valid_for, |pem| write::together([(output, pem.as_bytes())]))
    }

    /// Refuses to let a list replace a key, a record, or a list with revocations that the record
    /// has lost. Says whether the name is free, an empty file's or a list's.
    #[doc(hidden)]
    pub fn check_list_file(&self, path: &Path) -> Result<bool> {
        if !path.is_file() {
            return Ok(true);
        }
        super::prefix::refuse_private_key(path)?;
        let old = LIST_FILE.read(path).unwrap_or_else(|_| Vec::new().into());
        let is_record = path.extension().is_some_and(|end| end == "record");
        if is_record || old.expose().starts_with(b"twinlock-ca-record") {
            let cause = format!("{} is a CA's record, which would be lost", path.display());
            return Err(Error::new(ErrorKind::Invalid, cause).with_hint("write to another name"));
        }
        let lists = file::revocation_lists(old.expose()).unwrap_or_default();
        let is_ours =
            |list: &&RevocationList| list.is_signed_by(self.certificate(), &Algorithms::standard());
        for list in lists.iter().filter(is_ours) {
            self.check_record_has(list, path)?;
        }
        Ok(!lists.is_empty() || path.metadata()?.len() == 0)
    }

    /// A list of ours is the only evidence that the record was restored from an old backup.
    fn check_record_has(&self, list: &RevocationList, path: &Path) -> Result {
        let (last, lost) = self.with_record(self.may_start_record, |ledger| {
            Ok((ledger.last_list(), ledger.first_lost(list)))
        })?;
        let harm = match lost {
            Some(entry) => format!("would clear serial {}", entry.serial),
            None if list.number() > Some(last) => "may lack revocations".into(),
            None => return Ok(()),
        };
        let cause = format!(
            "the list in {} is newer than the record, so the new one {harm}; \
             repeat the revocations made since the record was backed up",
            path.display()
        );
        if lost.is_some() && !self.may_start_record || !self.callbacks.hears_warnings() {
            let cause = cause + ", or remove that list to give them up";
            return Err(Error::beneath(ErrorKind::BadRecord, cause));
        }
        self.callbacks.warn(cause);
        Ok(())
    }

    /// Makes the same lists, but their PEM text is handed to `publish`. The record stays locked until that
    /// returns, so that an older list cannot replace a newer; it must not use this CA.
    pub fn publish_revocation_list(
        &self,
        valid_for: Duration,
        publish: impl FnOnce(&str) -> Result,
    ) -> Result<RevocationList> {
        self.unlock()?;
        let retired = self.retired_signers(Time::now())?;
        let signers: Vec<_> = [self].into_iter().chain(retired).collect();
        signers.iter().try_for_each(|ca| ca.unlock().map(drop))?;
        self.with_record(self.may_start_record, |ledger| {
            let mut lists = sign_lists(ledger, &signers, valid_for)?;
            publish(&lists.iter().map(RevocationList::to_pem).collect::<String>())?;
            Ok(lists.swap_remove(0))
        })
    }

    /// What the CA has issued, oldest first.
    pub fn list(&self) -> Result<Vec<Entry>> {
        self.with_record(self.may_start_record, |ledger| {
            let all = ledger.select(|_| true)?;
            let entry = |certificate: Issued| Entry {
                revocation: ledger.revocation(&certificate.serial).cloned(),
                certificate,
            };
            Ok(all.into_iter().map(entry).collect())
        })
    }
}

/// A list from each of a CA's keys, the current one first. Serial numbers are random, so all
/// can have the same entries.
pub(crate) fn sign_lists(
    ledger: &mut Ledger,
    signers: &[&Authority],
    valid_for: Duration,
) -> Result<Vec<RevocationList>> {
    if ledger.may_lack_revocations() && !signers[0].may_start_record {
        let cause = "this record was started after its CA, so a list could clear what was revoked";
        return Err(Error::new(ErrorKind::NoRecord, cause)
            .with_hint("restore the old record, or accept this one for its first list")
            .about(signers[0].record_path.display()));
    }
    let now = Time::now();
    let expiry = end_of(valid_for, now)?;
    let (number, entries) = ledger
        .next_list(now)
        .about(signers[0].record_path.display())?;
    // Verifiers refuse a list from the future, so it is backdated as a certificate is.
    let start = Time::from_unix(now.unix().saturating_sub(3600));
    let sign = |ca: &&Authority| {
        let issuer = ca.issuer()?;
        Ok(issuer.revocation_list(&entries, number, start, expiry, &mut SystemRng)?)
    };
    signers.iter().map(sign).collect()
}
