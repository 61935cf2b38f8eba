//! A certificate authority in its files: `PREFIX.crt`, `PREFIX.key` and `PREFIX.record`.
//!
//! ```
//! # let folder = tempfile::tempdir()?;
//! # std::env::set_current_dir(&folder)?;
//! use twinlock::authority::{Authority, RevocationReason, days, hours};
//!
//! Authority::root("Example CA").save("ca")?;
//!
//! let ca = Authority::open("ca")?;
//! let db = ca.issue(["db.example.com"]).valid_for(hours(8)).save("db")?;
//!
//! ca.revoke(&db.certificate, RevocationReason::KeyCompromise)?;
//! ca.save_revocation_list("ca.crl", days(30))?;
//! assert!(ca.renew(&db.certificate).save("again").is_err());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Every certificate is verified and is in the record before anyone gets it. An expired CA
//! issues nothing, a compromised key is never certified again, and a revoked certificate is
//! not renewed. Any number of threads and programs may use one CA at once.

mod draft;
mod export;
mod key;
mod list;
mod prefix;
mod record;
#[cfg(feature = "online")]
mod remote;
mod request;
mod revoke;
mod save;
mod succession;
mod token;
mod usable;

use std::fmt;
use std::path::{Path, PathBuf, absolute};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use twinlock_crypto::Secret;
use twinlock_keys::protected;
use twinlock_pki::record::Ledger;
use twinlock_pki::{Issuer, file};

pub use draft::Draft;
pub use export::Bundle;
pub use key::Key;
pub use list::Entry;
pub use prefix::{Prefix, certificate_file};
pub use request::{Requested, request};
pub use revoke::Revoked;
pub use save::{Saved, SavedKey};
pub use token::{Token, TokenDraft};
pub use twinlock_pki::record::Issued;
pub use twinlock_pki::{
    Certificate, Name, Permit, Revocation, RevocationList, RevocationReason, Role, Serial, Time,
    name_list,
};

use crate::error::{About, Error, ErrorKind, Result};
use crate::read::KEY_FILE;
use crate::{Callbacks, keys};
pub(crate) use prefix::save_together;
use prefix::with_extension;
#[cfg(feature = "online")]
pub(crate) use {list::sign_lists, remote::Remote, token::USUAL_LIFE};

/// The longest that a certificate or a revocation list may be valid.
pub const MOST_DAYS: u32 = 36_500;

/// That many hours.
pub const fn hours(count: u32) -> Duration {
    Duration::from_secs(count as u64 * 3600)
}

/// That many days.
pub const fn days(count: u32) -> Duration {
    Duration::from_secs(count as u64 * 86_400)
}

/// The certificate in a file, which may also hold its issuers and its key.
pub fn read_certificate(path: impl AsRef<Path>) -> Result<Certificate> {
    Ok(KEY_FILE.parse(path, file::chain)?.remove(0))
}

/// An open CA. Its key and its record are read when they are first needed. It keeps the
/// certificate that it was opened with, so open it again once that is renewed or replaced.
pub struct Authority {
    certificate_path: PathBuf,
    key_path: PathBuf,
    record_path: PathBuf,
    /// The same three as absolute paths, which are for I/O. Messages use the names as given.
    pinned: [PathBuf; 3],
    /// Its own certificate, then its issuers'.
    chain: Vec<Certificate>,
    /// It may hold the key too.
    certificate_file: Secret,
    callbacks: Callbacks,
    may_start_record: bool,
    unlocked: OnceLock<Unlocked>,
    ledger: Mutex<Option<Ledger>>,
    retired: OnceLock<Vec<Self>>,
}

struct Unlocked {
    issuer: Issuer,
    was_protected: bool,
}

impl Authority {
    /// Opens the CA whose files start with `prefix`. One file may also hold both its
    /// certificates and its key.
    pub fn open(prefix: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(prefix, Callbacks::new())
    }

    /// The same, with `callbacks` for its passphrase and for warnings.
    pub fn open_with(prefix: impl AsRef<Path>, callbacks: Callbacks) -> Result<Self> {
        let prefix = prefix.as_ref();
        let certificate_path = certificate_file(prefix)?;
        if !twinlock_fs::exists(&certificate_path) || certificate_path.is_dir() {
            let cause = format!("there is no {}", with_extension(prefix, "crt").display());
            return Err(Error::new(ErrorKind::NoAuthority, cause)
                .with_hint("give the prefix under which the CA was saved"));
        }
        let certificate_file = KEY_FILE.read(&certificate_path)?;
        let name = certificate_path.display();
        let certificates =
            keys::unbundle_certificates(name, certificate_file.expose(), &callbacks)?;
        let key_path = Some(with_extension(prefix, "key")).filter(|path| twinlock_fs::exists(path));
        let key_path = key_path.unwrap_or_else(|| certificate_path.clone());
        let record_path = with_extension(prefix, "record");
        Ok(Self {
            pinned: [
                absolute(&certificate_path)?,
                absolute(&key_path)?,
                absolute(&record_path)?,
            ],
            chain: file::chain(certificates.expose()).about(certificate_path.display())?,
            key_path,
            record_path,
            certificate_path,
            certificate_file,
            callbacks,
            may_start_record: false,
            unlocked: OnceLock::new(),
            ledger: Mutex::new(None),
            retired: OnceLock::new(),
        })
    }

    /// Whether a record that is missing may be started, as it must be for a CA made by another
    /// tool. Its list may then replace one with more revocations. Issuing also starts one if the
    /// callbacks take the warning.
    #[must_use]
    pub fn may_start_record(mut self, may_start_record: bool) -> Self {
        self.may_start_record = may_start_record;
        self
    }

    /// The CA's own certificate.
    pub fn certificate(&self) -> &Certificate {
        &self.chain[0]
    }

    /// That certificate, then those of its issuers that are in its file.
    pub fn chain(&self) -> &[Certificate] {
        &self.chain
    }

    /// Its files, which nothing should be written over.
    pub fn paths(&self) -> Vec<&Path> {
        self.pinned.iter().map(PathBuf::as_path).collect()
    }

    /// Opens the CA's key now, unless it is open, and says whether that took a passphrase.
    pub fn unlock(&self) -> Result<bool> {
        Ok(self.unlocked()?.was_protected)
    }

    fn pinned_key(&self) -> &Path {
        &self.pinned[1]
    }

    fn pinned_record(&self) -> &Path {
        &self.pinned[2]
    }

    fn issuer(&self) -> Result<&Issuer> {
        Ok(&self.unlocked()?.issuer)
    }

    fn unlocked(&self) -> Result<&Unlocked> {
        if let Some(unlocked) = self.unlocked.get() {
            return Ok(unlocked);
        }
        let is_beside = self.key_path != self.certificate_path;
        let file = match is_beside {
            true => KEY_FILE.read(self.pinned_key())?,
            false => self.certificate_file.clone(),
        };
        let stored = file;
        let file = keys::unbundle(self.key_path.display(), stored.expose(), &self.callbacks)?;
        let is_key = |item: file::Item| matches!(item, file::Item::PrivateKey(_));
        if !is_beside && !file::items(file.expose()).into_iter().flatten().any(is_key) {
            let missing = self.record_path.with_extension("key");
            let cause = format!("the CA's private key {} is missing", missing.display());
            return Err(
                Error::new(ErrorKind::NotFound, cause).with_hint("run this where the key is kept")
            );
        }
        let key = keys::parse(self.key_path.display(), file.expose(), &self.callbacks)?;
        let (key_path, path) = (self.key_path.display(), self.certificate_path.display());
        let unlocked = Unlocked {
            issuer: Issuer::new(self.certificate().clone(), key)
                .about(format_args!("{key_path} and {path}"))?,
            was_protected: file != stored || protected::is_protected(file.expose()),
        };
        Ok(self.unlocked.get_or_init(|| unlocked))
    }

    /// A certificate is backdated, so an `Issuer` alone would let a just-expired CA issue one.
    pub(crate) fn check_current(&self, now: Time) -> Result {
        let is_current = |ca: &&Certificate| (ca.not_before()..=ca.not_after()).contains(&now);
        let Some(ca) = self.chain.iter().find(|ca| !is_current(ca)) else {
            return Ok(());
        };
        let error = twinlock_pki::Error::IssuerValidity {
            not_before: ca.not_before(),
            not_after: ca.not_after(),
        };
        Err(Error::beneath(ErrorKind::Expired, error).about(ca))
    }

    /// The CAs above what it issues that a peer needs to be sent.
    fn intermediates(&self) -> impl Iterator<Item = &Certificate> {
        self.chain.iter().filter(|ca| !ca.is_self_issued())
    }
}

impl fmt::Debug for Authority {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Authority({})", self.certificate())
    }
}

/// How long a certificate was issued for, without the hour by which it is backdated.
pub(crate) fn lifetime(certificate: &Certificate) -> Duration {
    let (start, end) = (certificate.not_before(), certificate.not_after());
    let span = end.unix().saturating_sub(start.unix());
    Duration::from_secs(if span > 3600 { span - 3600 } else { span })
}

/// When something that is valid for `life` ends.
fn end_of(life: Duration, now: Time) -> Result<Time> {
    if !(Duration::from_secs(1)..=days(MOST_DAYS)).contains(&life) {
        let hint = format!("give from 1s to {MOST_DAYS} days");
        let cause = format!("nothing is valid for {life:?}");
        return Err(Error::new(ErrorKind::Usage, cause).with_hint(hint));
    }
    Ok(after(now, life))
}

pub(crate) fn after(time: Time, duration: Duration) -> Time {
    Time::from_unix(time.unix().saturating_add(duration.as_secs()))
}
