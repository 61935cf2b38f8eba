//! Files of CA certificates and of revocation lists, as every job takes them.

use std::path::{Path, PathBuf};

use twinlock_pki::{Anchors, Chain, RevocationList, file};

use crate::authority::certificate_file;
use crate::error::{About, Result};
use crate::read::{KEY_FILE, LIST_FILE, Whole};
use crate::{Callbacks, Secret};

/// How a file's content is had. For the command, `-` is standard input.
pub type Reader = fn(Whole, &Path) -> Result<Secret>;

/// The certificates in some files, or of the CAs with these prefixes. Each block that had to be
/// left out is a warning.
pub fn anchors(paths: &[PathBuf], read: Reader, callbacks: &Callbacks) -> Result<Anchors> {
    let mut all = Anchors::default();
    for path in paths {
        let path = certificate_file(path)?;
        let anchors = Anchors::read(read(KEY_FILE, &path)?.expose()).about(path.display())?;
        for problem in anchors.skipped() {
            callbacks.warn(format_args!("{}: {problem}", path.display()));
        }
        all.add(anchors);
    }
    Ok(all)
}

/// The revocation lists in some files.
pub fn lists(paths: &[PathBuf], read: Reader) -> Result<Vec<RevocationList>> {
    let mut all = Vec::new();
    for path in paths {
        all.extend(file::revocation_lists(read(LIST_FILE, path)?.expose()).about(path.display())?);
    }
    Ok(all)
}

/// Warns of each certificate below the anchor that no list spoke for.
pub fn warn_of_unchecked(chain: &Chain, callbacks: &Callbacks) {
    let below = &chain.links()[..chain.links().len() - 1];
    for link in below.iter().filter(|link| !link.revocation_checked) {
        let (certificate, issuer) = (&link.certificate, link.certificate.issuer());
        callbacks.warn(format_args!(
            "certificate {certificate} was not checked for revocation: no list from \"{issuer}\" covers it"
        ));
    }
}
