//! An online CA's files, as they were read at one time.

use std::path::PathBuf;

use twinlock_fs::Version;
use twinlock_pki::{Algorithms, file};
use twinlock_tls::Lifetime;

use super::Settings;
use crate::authority::{self, Authority, Certificate, RevocationList, Time};
use crate::error::{About, Error, ErrorKind, Result};
use crate::read::LIST_FILE;

/// The CA, and those that it has replaced.
pub(super) struct Generations {
    pub(super) current: Authority,
    /// Those that still sign lists, with their chains completed.
    pub(super) retired: Vec<Authority>,
    /// Lists from the CAs above, which came in the root's file.
    pub(super) lists_above: Vec<RevocationList>,
    files: Vec<(PathBuf, Option<Version>)>,
}

impl Generations {
    pub(super) fn load(settings: &Settings) -> Result<Self> {
        let seen = |path: PathBuf| (path.clone(), Version::of(&path).ok());
        let root = settings.root.as_deref().map(authority::certificate_file);
        let root = root.transpose()?;
        let own = ["crt", "key"].map(|end| authority::Prefix::new(&settings.ca).path(end));
        let mut files: Vec<_> = own.into_iter().chain(root.clone()).map(seen).collect();

        let open = |prefix| {
            let ca = Authority::open_with(prefix, settings.callbacks.clone())?;
            root.iter().try_fold(ca, Authority::with_root)
        };
        let (now, current) = (Time::now(), open(settings.ca.as_path())?);
        current.root_certificate()?;
        current.check_current(now)?;
        current.unlock()?;
        current.with_record(false, |_| Ok(()))?;

        let lists_above = match &root {
            Some(path) => lists_in(path, &current.chain()[1..])?,
            None => Vec::new(),
        };
        for old in current.retired()? {
            files.extend(old.paths()[..2].iter().map(|path| seen(path.into())));
        }
        let mut retired = Vec::new();
        for old in current.retired_signers(now)? {
            let old = open(old.paths()[0])?;
            if first_revoked(old.chain(), &lists_above).is_none() {
                old.unlock()?;
                retired.push(old);
            }
        }
        Ok(Self {
            current,
            retired,
            lists_above,
            files,
        })
    }

    /// A CA that its root has revoked issues nothing, but still passes that news on.
    pub(super) fn check_not_revoked(&self) -> Result {
        first_revoked(self.current.chain(), &self.lists_above).map_or(Ok(()), |revoked| {
            let cause = format!("the CA {revoked} has been revoked");
            Err(Error::new(ErrorKind::Invalid, cause).with_hint("replace it"))
        })
    }

    /// Whether hosts can use what it issues.
    pub(super) fn check_health(&self) -> Result {
        self.check_not_revoked()?;
        check_lists_current(&self.lists_above)
    }

    pub(super) fn have_changed(&self) -> bool {
        let has_changed = |(path, seen): &(PathBuf, _)| Version::of(path).ok() != *seen;
        self.files.iter().any(has_changed)
    }

    /// Those whose certificates are valid, the current one first.
    pub(super) fn signers(&self, now: Time) -> Vec<&Authority> {
        let retired = self
            .retired
            .iter()
            .filter(|old| old.check_current(now).is_ok());
        [&self.current].into_iter().chain(retired).collect()
    }
}

/// The first certificate of `chain` that a list from the next one names.
pub(super) fn first_revoked<'a>(
    chain: &'a [Certificate],
    lists: &[RevocationList],
) -> Option<&'a Certificate> {
    let is_revoked = |pair: &&[Certificate]| {
        lists.iter().any(|list| {
            list.find(pair[0].serial()).is_some()
                && list.is_signed_by(&pair[1], &Algorithms::standard())
        })
    };
    chain.windows(2).find(is_revoked).map(|pair| &pair[0])
}

/// Any lists in a file of certificates. Each must be from one of `issuers`.
fn lists_in(path: &std::path::Path, issuers: &[Certificate]) -> Result<Vec<RevocationList>> {
    let lists = match file::revocation_lists(LIST_FILE.read(path)?.expose()) {
        Err(twinlock_pki::Error::Missing(_)) => Vec::new(),
        lists => lists.about(path.display())?,
    };
    check_signers(&lists, issuers).about(path.display())?;
    Ok(lists)
}

pub(super) fn check_signers(lists: &[RevocationList], issuers: &[Certificate]) -> Result {
    let algorithms = Algorithms::standard();
    for list in lists {
        if !issuers.iter().any(|ca| list.is_signed_by(ca, &algorithms)) {
            let list = Lifetime::List(list.clone());
            let cause = format!("{list} is not from a CA of this chain");
            return Err(Error::new(ErrorKind::Invalid, cause).with_hint("check the CA's files"));
        }
    }
    Ok(())
}

/// Of each issuer's lists, one must be current.
pub(super) fn check_lists_current(lists: &[RevocationList]) -> Result {
    let is_current = |list: &RevocationList| list.next_update() > Some(Time::now());
    for issuer in lists.iter().map(RevocationList::issuer) {
        if !(lists.iter()).any(|list| list.issuer() == issuer && is_current(list)) {
            let cause =
                format!("the list from \"{issuer}\" has expired, so hosts refuse every chain");
            let fix = "give the CA's server a new one";
            return Err(Error::new(ErrorKind::Expired, cause).with_hint(fix));
        }
    }
    Ok(())
}
