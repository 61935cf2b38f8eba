//! The files that share a prefix, such as `db.crt` and `db.key`.

use std::path::{Path, PathBuf};

use twinlock_fs::{Options, Output};
use twinlock_keys::private_file;
use twinlock_pki::file;

use super::{Certificate, read_certificate};
use crate::error::{Error, ErrorKind, Result};
use crate::read::KEY_FILE;
use crate::{Callbacks, Secret, write};

/// What the names of new files start with. Any path converts into one that replaces nothing.
#[derive(Clone, Debug)]
pub struct Prefix {
    start: PathBuf,
    replace: bool,
    spared: Vec<PathBuf>,
}

impl Prefix {
    /// For `db.crt` and `db.key`, this takes `db`, or either of those names.
    pub fn new(start: impl AsRef<Path>) -> Self {
        Self {
            start: start.as_ref().into(),
            replace: false,
            spared: Vec::new(),
        }
    }

    /// Whether files that exist may be replaced. They are replaced together or not at all.
    #[must_use]
    pub fn replace(self, replace: bool) -> Self {
        Self { replace, ..self }
    }

    /// Adds files that must not be written over, under any name.
    #[must_use]
    pub fn sparing(mut self, files: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let files = files.into_iter().map(|path| path.as_ref().into());
        self.spared.extend(files);
        self
    }

    /// `PREFIX.extension`.
    pub fn path(&self, extension: &str) -> PathBuf {
        with_extension(&self.start, extension)
    }

    /// The same files, whatever the current directory becomes.
    #[cfg(feature = "online")]
    pub(crate) fn pinned(mut self) -> Self {
        if self.start != Path::new("-") {
            self.start = std::path::absolute(&self.start).unwrap_or(self.start);
        }
        self
    }

    /// The CA whose key or record would lose its certificate if these files were replaced.
    pub(super) fn resident(&self) -> Option<Certificate> {
        let is_in_use = self.path("key").exists() || self.path("record").exists();
        let path = Some(self.path("crt")).filter(|path| is_in_use && path.is_file())?;
        read_certificate(path).ok().filter(Certificate::is_ca)
    }

    /// Only another CA may take a CA's place: one wrong prefix in a script must not end it.
    pub(crate) fn refuse_resident(&self) -> Result {
        self.resident()
            .filter(|_| self.replace)
            .map_or(Ok(()), |ca| {
                let cause = format!(
                    "{} is the CA {ca}, which would be lost",
                    self.path("crt").display()
                );
                Err(Error::new(ErrorKind::Invalid, cause).with_hint("write to another prefix"))
            })
    }

    /// Starts writing `PREFIX.extension`.
    pub(crate) fn create(&self, extension: &str, callbacks: &Callbacks) -> Result<Output> {
        let name = self.start.to_string_lossy();
        if name == "-"
            || name.ends_with(std::path::is_separator)
            || self.start.file_name().is_none()
        {
            let cause = format!("{name} is not the start of a file's name");
            return Err(Error::new(ErrorKind::NotAPrefix, cause)
                .with_hint("for db.crt and db.key, give db"));
        }
        let (path, is_key) = (self.path(extension), extension.ends_with("key"));
        if self.replace && !is_key {
            refuse_private_key(&path)?;
        }
        let options = Options::new().replace(self.replace).private(is_key);
        write::create(&path, options, &self.spared, callbacks)
    }
}

impl<P: AsRef<Path>> From<P> for Prefix {
    fn from(start: P) -> Self {
        Self::new(start)
    }
}

/// Fills the files, which then appear all together or not at all.
pub(crate) fn save_together(files: Vec<(Output, Secret)>) -> Result {
    let (outputs, contents): (Vec<_>, Vec<_>) = files.into_iter().unzip();
    write::together(outputs.into_iter().zip(contents.iter().map(Secret::expose)))
}

/// The file of certificates that a CA's name means wherever one is taken: `PREFIX.crt`, or else
/// the name itself.
pub fn certificate_file(prefix: &Path) -> Result<PathBuf> {
    let beside = with_extension(prefix, "crt");
    if beside == prefix || !twinlock_fs::exists(&beside) {
        if prefix.is_dir() {
            let cause = format!("{} is a directory", prefix.display());
            let hint = "name a file of certificates in it, such as ca-certificates.crt";
            return Err(Error::new(ErrorKind::Invalid, cause).with_hint(hint));
        }
        return Ok(prefix.into());
    }
    let certificates =
        |path: &Path| (path.is_file()).then(|| KEY_FILE.parse(path, file::certificates).ok())?;
    // A key file may hold its certificate as it was before a renewal.
    let is_key = prefix == with_extension(prefix, "key");
    match certificates(prefix) {
        Some(own) if !is_key && Some(&own) != certificates(&beside).as_ref() => {
            let (prefix, beside) = (prefix.display(), beside.display());
            let cause = format!(
                "{prefix} and {beside} hold different certificates, and either could be meant"
            );
            Err(Error::new(ErrorKind::Invalid, cause)
                .with_hint(format_args!("give {beside}, or rename one of them")))
        }
        _ => Ok(beside),
    }
}

/// `PREFIX.extension`. A prefix may be given as the name of one of its files.
pub(super) fn with_extension(prefix: &Path, extension: &str) -> PathBuf {
    let is_file_name = prefix
        .extension()
        .is_some_and(|end| end == "crt" || end == "key" || end == "csr");
    if is_file_name {
        return prefix.with_extension(extension);
    }
    let mut name = prefix.as_os_str().to_owned();
    name.push(format!(".{extension}"));
    name.into()
}

/// A certificate or list must not replace a file that has a key in it.
pub(super) fn refuse_private_key(path: &Path) -> Result {
    use twinlock_keys::Error::{OldProtection, Protected, SeveralKeys};
    let is_key = |file: Secret| {
        let key = private_file::read(file.expose());
        matches!(key, Ok(_) | Err(Protected | OldProtection | SeveralKeys))
    };
    if path.is_file() && KEY_FILE.read(path).is_ok_and(is_key) {
        let path = path.display();
        let cause = format!("{path} also holds a private key, which would be lost");
        return Err(Error::new(ErrorKind::Invalid, cause).with_hint("write to another prefix"));
    }
    Ok(())
}
