//! Reading a configuration, and the key files that it names, from disk.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern, glob_with};
use twinlock_keys::Text;
use twinlock_vpn::config::{self, Config, Conversion};
use twinlock_vpn::{PrivateKey, Suite};
use zeroize::Zeroizing;

use crate::Error;

/// Where a bare name is looked up.
const DIRECTORY: &str = "/etc/twinlock";
/// Room for 150,000 hybrid peers.
const MAX_CONFIG_MIB: u64 = 256;
/// Room for the largest McEliece key, several times over.
const MAX_KEY_MIB: u64 = 16;

/// The place of a configuration. Key files are found relative to it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConfigFile(pub(crate) PathBuf);

impl ConfigFile {
    /// The file at `path`; but a bare name such as `wg0` means `/etc/twinlock/wg0.conf`.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        match path.to_str() {
            Some(name) if is_interface_name(name) && !name.ends_with(".conf") => {
                Self(Path::new(DIRECTORY).join(format!("{name}.conf")))
            }
            _ => Self(path),
        }
    }

    /// Its path.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// The name of its interface: the file's, without `.conf`.
    pub fn interface(&self) -> Result<String, Error> {
        let file = self.0.file_name().unwrap_or_default().to_string_lossy();
        let name = file.strip_suffix(".conf").unwrap_or(&file);
        match is_interface_name(name) {
            true => Ok(name.into()),
            false => Err(Error::Name(name.into())),
        }
    }

    /// Reads and checks it, with the files that it includes.
    pub fn load(&self, suites: &[&'static Suite]) -> Result<Config, Error> {
        let blame = |cause| self.blame(cause);
        let config = Config::parse(self.text()?.as_str(), suites, &mut |path| {
            self.key_file(path)
        });
        let mut config = config.map_err(blame)?;
        let includes = config.interface.includes.clone();
        let mut seen = HashSet::new();
        for include in &includes {
            for path in self.included(&include.pattern)? {
                if !seen.insert(path.clone()) {
                    continue;
                }
                let file = Self(path);
                let name = file.0.strip_prefix(self.folder()).unwrap_or(&file.0);
                let (name, text) = (name.to_string_lossy(), file.text()?);
                config
                    .include(&name, text.as_str(), suites, &mut |path| {
                        file.key_file(path)
                    })
                    .map_err(|cause| file.blame(cause))?;
            }
        }
        if !includes.is_empty() {
            config.check().map_err(blame)?;
        }
        Ok(config)
    }

    /// The files that the value of an `Include` stands for, in order. A wildcard may match none.
    pub fn included(&self, pattern: &str) -> Result<Vec<PathBuf>, Error> {
        let Some(pattern) = self.wildcard(pattern) else {
            return Ok(vec![self.folder().join(pattern)]);
        };
        let failed = |cause| Error::system(format!("find the files of Include = {pattern}"), cause);
        let folder = Pattern::escape(&self.folder().to_string_lossy());
        let options = MatchOptions {
            require_literal_leading_dot: true,
            ..MatchOptions::new()
        };
        let found = glob_with(
            &Path::new(&folder).join(&pattern).to_string_lossy(),
            options,
        );
        let found = found.map_err(|error| failed(io::Error::other(error.msg)))?;
        found
            .map(|path| path.map_err(|error| failed(error.into())))
            .collect()
    }

    /// The value of an `Include` as a pattern; `None` if it names one file.
    pub(crate) fn wildcard(&self, value: &str) -> Option<String> {
        if value.ends_with('/') || self.folder().join(value).is_dir() {
            return Some(format!(
                "{}/*.conf",
                Pattern::escape(value.trim_end_matches('/'))
            ));
        }
        value.contains(['*', '?', '[']).then(|| value.into())
    }

    /// A warning for it, and for each file of secrets that `config` names, if any user can read
    /// or write that.
    #[cfg(unix)]
    pub fn exposures(&self, config: &Config) -> Vec<String> {
        use std::os::unix::fs::MetadataExt;

        let named = config
            .secret_files
            .iter()
            .map(|name| self.folder().join(name));
        let paths = std::collections::BTreeSet::from_iter(named.chain([self.0.clone()]));
        let is_open = |path: &&PathBuf| {
            path.metadata()
                .is_ok_and(|m| m.is_file() && m.mode() & 0o006 != 0)
        };
        let warning = |path: &PathBuf| {
            format!(
                "{0} is open to every user; run `chmod 600 {0}`",
                path.display()
            )
        };
        paths.iter().filter(is_open).map(warning).collect()
    }

    /// The text of [`ConfigFile::conversion`].
    pub fn convert(&self, key: &PrivateKey) -> Result<Zeroizing<String>, Error> {
        Ok(self.conversion(key)?.text)
    }

    /// Reads it as WireGuard's, and gives a mixed one that also has `key`.
    pub fn conversion(&self, key: &PrivateKey) -> Result<Conversion, Error> {
        config::conversion(self.text()?.as_str(), key, &mut |path| self.key_file(path))
            .map_err(|cause| self.blame(cause))
    }

    /// The private keys in `text`, which the caller has read from it.
    pub fn private_keys(
        &self,
        text: &Text,
        suites: &[&'static Suite],
    ) -> Result<Vec<PrivateKey>, Error> {
        config::private_keys(text.as_str(), suites, &mut |path| self.key_file(path))
            .map_err(|cause| self.blame(cause))
    }

    pub(crate) fn blame(&self, cause: twinlock_vpn::Error) -> Error {
        Error::Config {
            path: self.0.clone(),
            cause,
        }
    }

    /// A fault of the file as a whole.
    #[cfg(target_os = "linux")]
    pub(crate) fn refuse(&self, message: impl Into<String>) -> Error {
        let (line, message) = (None, message.into());
        self.blame(twinlock_vpn::Error::Config { line, message })
    }

    /// Where its relative paths start.
    pub(crate) fn folder(&self) -> PathBuf {
        self.0.with_file_name("")
    }

    pub(crate) fn text(&self) -> Result<Text, Error> {
        read(&self.0, MAX_CONFIG_MIB)
    }

    fn key_file(&self, path: &str) -> Result<Text, String> {
        read(&self.folder().join(path), MAX_KEY_MIB).map_err(|e| e.to_string())
    }
}

pub(crate) fn is_interface_name(name: &str) -> bool {
    let is_allowed = |c: u8| c.is_ascii_alphanumeric() || b"_=+.-".contains(&c);
    (1..=15).contains(&name.len()) && !name.starts_with(['-', '.']) && name.bytes().all(is_allowed)
}

fn read(path: &Path, max_mib: u64) -> Result<Text, Error> {
    let attempt = || {
        let (file, limit) = (File::open(path)?, max_mib << 20);
        let too_long = || io::Error::other(format!("it is longer than {max_mib} MiB"));
        let len = file.metadata()?.len();
        if len > limit {
            return Err(too_long());
        }
        // Sized so that growing leaves no copy of a key behind.
        let mut bytes = Zeroizing::new(Vec::with_capacity(len as usize + 4096));
        if file.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
            return Err(too_long());
        }
        Text::decode(&bytes).map_err(io::Error::other)
    };
    attempt().map_err(|cause| {
        Error::system(format!("read {}", path.display()), cause).if_kind(
            ErrorKind::PermissionDenied,
            "run this as the file's owner, or with sudo",
        )
    })
}
