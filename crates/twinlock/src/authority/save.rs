//! Issuing a draft: sign, verify, record, and only then write.

use std::path::PathBuf;

use twinlock_crypto::{Level, SystemRng};
use twinlock_fs::Version;
use twinlock_pki::{Algorithms, Issuer, PublicKey};

use super::draft::Subject;
use super::key::DEFAULT;
use super::save_together;
use super::{Authority, Certificate, Draft, Prefix, Time, read_certificate, record, usable};
use crate::error::{About, Error, ErrorKind, Result};
use crate::{Callbacks, keys};

/// A certificate that has been issued and written.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Saved {
    /// The certificate.
    pub certificate: Certificate,
    /// Its file, which holds its intermediates too.
    pub path: PathBuf,
    /// The private key, if a new one was made.
    pub key: Option<SavedKey>,
    /// A new CA's record.
    pub record: Option<PathBuf>,
    /// The prefix under which the intermediate that it replaced is kept.
    pub retired: Option<PathBuf>,
    /// That of the weakest link in its chain; `None` if that is not known.
    pub level: Option<Level>,
    /// Whether it ends a day, or a tenth of its life, earlier than was asked, because its CA does.
    pub is_cut_short: bool,
    /// What a request asked for and did not get, in words.
    pub not_granted: Vec<String>,
}

/// The file of a new private key.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SavedKey {
    /// Its name.
    pub path: PathBuf,
    /// Whether it is under a passphrase.
    pub is_protected: bool,
}

impl Draft<'_> {
    /// Issues it as `PREFIX.crt`, with `PREFIX.key` for a new key and `PREFIX.record` for a new CA.
    ///
    /// An intermediate that replaces another from the same CA takes over its record, as with
    /// [`Authority::replace_with`].
    pub fn save(self, prefix: impl Into<Prefix>) -> Result<Saved> {
        let (now, ca, callbacks) = (Time::now(), self.ca, &self.callbacks);
        let template = self.template(now)?;
        let (old, is_new_ca) = match &self.subject {
            Subject::Renewal(old) => (Some(old), false),
            subject => (None, matches!(subject, Subject::Authority(_))),
        };
        let mut prefix = prefix.into().sparing(self.key.path());
        match ca {
            // A root that has expired can still renew itself, in its own file.
            Some(ca) if old == Some(ca.certificate()) => prefix = prefix.sparing(&ca.paths()[1..]),
            Some(ca) => prefix = ca.check_current(now).map(|()| prefix.sparing(ca.paths()))?,
            None => {}
        }
        let mut output = prefix.create("crt", callbacks)?;
        let record = is_new_ca.then(|| prefix.create("record", callbacks));
        let record = record.transpose()?;
        let seen = Version::of(output.path()).about(output.path().display())?;

        // The CA's passphrase is asked for before a new one.
        let issuer = ca.map(Authority::issuer).transpose()?;
        let (mut files, rng) = (Vec::new(), &mut SystemRng);
        let (certificate, key) = match (ca.zip(issuer), old, &self.request) {
            (Some((ca, issuer)), Some(old), _) => {
                check_pair_stays(&prefix, old)?;
                if ca.signer_of(old)?.certificate() != ca.certificate() {
                    ca.with_record(false, |ledger| record::check_known(ledger, old))?;
                }
                let validity = (now, template.not_after);
                (
                    issuer.reissue(old, old.public_key(), None, validity, rng)?,
                    None,
                )
            }
            (Some((_, issuer)), _, Some(request)) => {
                (issuer.issue(&template, request.key(), rng)?, None)
            }
            _ => {
                let scheme = ca.map_or(DEFAULT, |ca| ca.scheme(is_new_ca));
                let (key, saved) = self.key.obtain(scheme, &prefix, callbacks, &mut files)?;
                let certificate = match issuer {
                    Some(issuer) => issuer.issue(&template, &PublicKey::of(&*key)?, rng)?,
                    None => Issuer::self_signed(&template, key, rng)?
                        .certificate()
                        .clone(),
                };
                (certificate, saved)
            }
        };
        let displaced = prefix
            .resident()
            .filter(|it| it.public_key() != certificate.public_key());
        if let Some(displaced) = &displaced {
            let mut chain = ca.into_iter().flat_map(Authority::chain);
            if !is_new_ca || chain.any(|it| it.is_signed_by(displaced, &Algorithms::standard())) {
                prefix.refuse_resident()?;
            }
        }
        let record_text = is_new_ca.then(|| record::initial(&prefix, &certificate, callbacks));
        let record_text = record_text.transpose()?.flatten();
        ca.map_or(Ok(()), |ca| ca.admit(&certificate, old, now))?;

        let mut retired = None;
        if let Some((record, text)) = record.zip(record_text) {
            match ca.and_then(|parent| parent.child_at(&prefix, &certificate)) {
                Some(old) => retired = Some(old.retire(&certificate, &mut files)?),
                None => files.insert(0, (record, text.into_bytes().into())),
            }
        }
        // The key that was read may be this prefix's, which another run may be replacing.
        if key.is_none() {
            output.only_over(seen);
        }
        let intermediates = ca.into_iter().flat_map(Authority::intermediates);
        let chain = [&certificate].into_iter().chain(intermediates);
        let chain: String = chain.map(Certificate::to_pem).collect();
        files.push((output, chain.into_bytes().into()));
        save_together(files)?;
        if let Some(displaced) = displaced.filter(|_| retired.is_none()) {
            callbacks.warn(format_args!(
                "the CA {displaced} is gone, and what it issued cannot be renewed or revoked"
            ));
        }

        let lost = (template.not_after.unix()).saturating_sub(certificate.not_after().unix());
        let issuers = ca.into_iter().flat_map(Authority::chain);
        Ok(Saved {
            path: prefix.path("crt"),
            record: is_new_ca.then(|| prefix.path("record")),
            level: Level::weakest_of(issuers.chain([&certificate]).map(Certificate::level)),
            // Seconds lost to a CA that was made a moment ago do not count.
            is_cut_short: lost >= 86_400 || 10 * lost > super::lifetime(&certificate).as_secs(),
            not_granted: Vec::from_iter(self.request.iter().flat_map(|it| it.not_in(&template))),
            certificate,
            key,
            retired,
        })
    }
}

impl Authority {
    /// Puts a certificate that has just been signed into the record, unless a rule is against
    /// it. It goes to nobody before this has succeeded.
    fn admit(&self, new: &Certificate, old: Option<&Certificate>, now: Time) -> Result {
        if !new.is_self_issued() {
            usable::check(new, &self.chain, now)?;
        }
        let may_start = self.may_start_record || self.callbacks.hears_warnings();
        self.with_record(may_start, |ledger| {
            record::check_key(ledger, new.public_key())?;
            old.map_or(Ok(()), |old| record::check_not_revoked(ledger, old))?;
            ledger.add(new).about(self.record_path.display())
        })
    }

    /// The intermediate under `prefix`, if this CA signed it and `new` is for another key.
    fn child_at(&self, prefix: &Prefix, new: &Certificate) -> Option<Self> {
        let old = Self::open_with(prefix.path("crt"), self.callbacks.clone()).ok()?;
        let is_child = old.certificate().is_ca()
            && old.certificate().public_key() != new.public_key()
            && self.signer_of(old.certificate()).is_ok()
            && old.record_path.exists();
        is_child.then_some(old)
    }

    /// The algorithm of the keys that it makes: its own, unless they are for TLS and that is not.
    pub(super) fn scheme(&self, is_for_ca: bool) -> super::key::Scheme {
        let own = Algorithms::standard().scheme_of(self.certificate().public_key());
        let fitting = own.filter(|scheme| is_for_ca || scheme.info().tls_id.is_some());
        fitting.unwrap_or(DEFAULT)
    }
}

/// A renewal writes no key, so it must not take the place of the certificate for another one.
fn check_pair_stays(prefix: &Prefix, renewed: &Certificate) -> Result {
    let (path, key_path) = (prefix.path("crt"), prefix.path("key"));
    let is_for_another = path.is_file()
        && read_certificate(&path).is_ok_and(|there| there.public_key() != renewed.public_key());
    let key = || keys::load(&key_path, &Callbacks::new());
    let key_fits = || key().is_ok_and(|key| renewed.check_key(&*key).is_ok());
    if is_for_another && key_path.is_file() && !key_fits() {
        let cause = format!("{} is not the key of {renewed}", key_path.display());
        return Err(Error::new(ErrorKind::Invalid, cause).with_hint("write to another prefix"));
    }
    Ok(())
}
