//! A CA's place in time and in its chain: its root, and the intermediates that it has replaced.
//!
//! One record outlasts them all. A replaced certificate and key stay beside it, as
//! `PREFIX.retired-FINGERPRINT.crt` and `.key`, to vouch for what they issued and sign its lists.

use std::path::{Path, PathBuf};

use twinlock_fs::{Options, Output};
use twinlock_pki::{Algorithms, Purpose, Verifier, file};

use super::{Authority, Certificate, Prefix, Time, save_together};
use crate::error::{About, Error, ErrorKind, Result};
use crate::read::KEY_FILE;
use crate::{Policy, Secret, write};

impl Authority {
    /// Completes an intermediate's chain from its root's file. Tokens and serving need that.
    pub fn with_root(mut self, root: impl AsRef<Path>) -> Result<Self> {
        let path = super::certificate_file(root.as_ref())?;
        let roots = KEY_FILE.parse(&path, file::certificates)?;
        self.chain = self.chain_to(roots).about(path.display())?;
        self.root_certificate().about(path.display())?;
        Ok(self)
    }

    /// Puts the intermediate `new` in this one's place, and returns the prefix under which this
    /// one is retired. What it issued can still be renewed and revoked, and stays in the lists.
    ///
    /// The files of `new` are copied. Delete them, as its own record is not used.
    pub fn replace_with(&self, new: &Self) -> Result<PathBuf> {
        new.check_current(Time::now())?;
        new.unlock()?;
        let root = |ca: &Self| ca.chain.last().map(|top| top.issuer().clone());
        let problem = match () {
            () if self.certificate().is_self_issued() || new.certificate().is_self_issued() => {
                Some("a root cannot be replaced, or replace another CA")
            }
            () if root(self) != root(new) => Some("the two CAs are under different roots"),
            () if self.certificate().public_key() == new.certificate().public_key() => {
                Some("the two CAs have the same key")
            }
            () if new.pinned_record().exists() && !new.list()?.is_empty() => {
                Some("the new CA has issued certificates of its own")
            }
            () => None,
        };
        if let Some(problem) = problem {
            return Err(Error::new(ErrorKind::Invalid, problem)
                .with_hint("give a new intermediate from this CA's own root"));
        }
        let prefix = Prefix::new(self.pinned_record().with_extension("crt")).replace(true);
        let chain: String = new.chain.iter().map(Certificate::to_pem).collect();
        let mut files = vec![
            (
                prefix.create("key", &self.callbacks)?,
                KEY_FILE.read(new.pinned_key())?,
            ),
            (
                prefix.create("crt", &self.callbacks)?,
                chain.into_bytes().into(),
            ),
        ];
        let retired = self.retire(new.certificate(), &mut files)?;
        save_together(files).map(|()| retired)
    }

    /// Hands the record on to `successor`, and adds this CA's retired files to the `files` that
    /// will replace it. If they are never written, the record's extra line does no harm.
    pub(super) fn retire(
        &self,
        successor: &Certificate,
        files: &mut Vec<(Output, Secret)>,
    ) -> Result<PathBuf> {
        let old = self.certificate();
        match (old.name_constraints(), successor.name_constraints()) {
            (Some(_), None) => {
                let cause = format!("{old} may issue only certain names, and the new CA any");
                return Err(Error::new(ErrorKind::Invalid, cause)
                    .with_hint("say which names the new one is permitted"));
            }
            (Some(before), Some(after)) if before != after => self.callbacks.warn(format_args!(
                "the new CA is not permitted the same names as {old}"
            )),
            _ => {}
        }
        let fingerprint = self.certificate().public_key().fingerprint().to_string();
        let prefix = self.retired_prefix(&fingerprint);
        let key = self.has_key_file().then_some(("key", self.pinned_key()));
        for (extension, path) in key.into_iter().chain([("crt", self.paths()[0])]) {
            let options = Options::new().replace(true).private(extension == "key");
            let copy = Prefix::new(&prefix).path(extension);
            let copy = write::create(&copy, options, &self.paths(), &self.callbacks)?;
            // A service must be able to read what root retires for it.
            #[cfg(unix)]
            if let Ok(old) = path.metadata() {
                use std::os::unix::fs::{MetadataExt, fchown};
                let owned = fchown(copy.file(), Some(old.uid()), Some(old.gid()));
                if owned
                    .and_then(|()| copy.file().set_permissions(old.permissions()))
                    .is_err()
                {
                    let (copy, path) = (copy.path().display(), path.display());
                    self.callbacks
                        .warn(format_args!("{copy} lacks the owner of {path}"));
                }
            }
            files.push((copy, KEY_FILE.read(path)?));
        }
        self.with_record(false, |ledger| {
            Ok(ledger.add_successor(successor.public_key())?)
        })?;
        Ok(self
            .record_path
            .with_file_name(prefix.file_name().unwrap_or_default()))
    }

    /// The CAs that this one has replaced and whose certificates are still here. They have no
    /// records of their own. This uses the record, so it must not be called with that in hand.
    pub(crate) fn retired(&self) -> Result<&[Self]> {
        if let Some(retired) = self.retired.get() {
            return Ok(retired);
        }
        let mut keys = match self.with_record(false, |ledger| Ok(ledger.keys().to_vec())) {
            Err(error) if error.kind() == ErrorKind::NoRecord => Vec::new(),
            keys => keys?,
        };
        keys.sort();
        keys.dedup();
        let mut retired = Vec::new();
        for key in keys {
            let old = match Self::open_with(self.retired_prefix(&key), self.callbacks.clone()) {
                Err(error) if error.kind() == ErrorKind::NoAuthority => continue,
                old => old?,
            };
            let its_key = old.certificate().public_key();
            if its_key.fingerprint().to_string() == key
                && its_key != self.certificate().public_key()
            {
                retired.push(old);
            }
        }
        Ok(self.retired.get_or_init(|| retired))
    }

    /// Those that can still sign a revocation list.
    pub(crate) fn retired_signers(&self, now: Time) -> Result<impl Iterator<Item = &Self>> {
        let can_sign = move |old: &&Self| old.has_key_file() && old.check_current(now).is_ok();
        Ok(self.retired()?.iter().filter(can_sign))
    }

    /// This CA or the retired one that signed `certificate`.
    pub(super) fn signer_of(&self, certificate: &Certificate) -> Result<&Self> {
        let algorithms = Algorithms::standard();
        let signed = |ca: &&Self| certificate.is_signed_by(ca.certificate(), &algorithms);
        if signed(&self) {
            return Ok(self);
        }
        let certificate = certificate.to_string();
        let stranger = || twinlock_pki::Error::OtherIssuer { certificate }.into();
        self.retired()?.iter().find(signed).ok_or_else(stranger)
    }

    pub(crate) fn root_certificate(&self) -> Result<&Certificate> {
        let root = self.chain.last().filter(|top| top.is_self_issued());
        root.ok_or_else(|| {
            let cause = format!("the root above {} is not known", self.certificate());
            Error::new(ErrorKind::NoRoot, cause).with_hint("give the root's certificate")
        })
    }

    /// Its verified chain, up to one of `roots`.
    pub(crate) fn chain_to(&self, roots: Vec<Certificate>) -> Result<Vec<Certificate>> {
        let verifier =
            Verifier::new(roots, Algorithms::standard())?.with_policy(Policy::KeyExchange);
        let chain = verifier.verify(
            self.certificate(),
            &self.chain[1..],
            Purpose::Any,
            Time::now(),
        );
        let chain = chain.map_err(|error| Error::beneath(ErrorKind::Invalid, error))?;
        Ok(chain.certificates())
    }

    fn has_key_file(&self) -> bool {
        self.key_path != self.certificate_path
    }

    fn retired_prefix(&self, fingerprint: &str) -> PathBuf {
        let start: String = fingerprint
            .chars()
            .filter(char::is_ascii_hexdigit)
            .take(12)
            .collect();
        self.pinned_record()
            .with_extension(format!("retired-{start}"))
    }
}
