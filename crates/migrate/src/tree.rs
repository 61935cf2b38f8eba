//! Walking directories without being led astray.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};
use walkdir::WalkDir;

/// The files and directories to work on.
///
/// A symbolic link is followed if it is one of the paths given, and nowhere else.
/// Paths that overlap count once. Pipes, sockets and devices are never opened.
#[derive(Clone, Debug)]
pub struct Tree {
    paths: Vec<PathBuf>,
    /// Each name, and the same as a pattern unless it is none.
    excluded: Vec<(PathBuf, Option<Pattern>)>,
}

pub(crate) struct Entry {
    pub(crate) path: PathBuf,
    /// Whether it is one of the paths given.
    pub(crate) named: bool,
    pub(crate) kind: EntryKind,
}

pub(crate) enum EntryKind {
    File,
    /// A symbolic link to something that the walk does not reach.
    LinkOut,
    /// A pipe, socket or device, or the kernel's own file system.
    Special,
    Unreadable(io::Error),
}

impl Tree {
    /// These files, and all that is under these directories.
    pub fn new(paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        Self {
            paths: paths.into_iter().map(Into::into).collect(),
            excluded: Vec::new(),
        }
    }

    /// Leaves out whatever has a path that ends with `name`, in whole components.
    /// It may be a glob, with `*`, `?`, `[...]` and `**`.
    #[must_use]
    pub fn exclude(mut self, name: impl AsRef<Path>) -> Self {
        let name = name.as_ref();
        let name: PathBuf = name
            .strip_prefix(".")
            .unwrap_or(name)
            .components()
            .collect();
        let glob = name.to_str().filter(|name| name.contains(['*', '?', '[']));
        let pattern = glob.and_then(|glob| Pattern::new(glob).ok());
        self.excluded.push((name, pattern));
        self
    }

    pub(crate) fn paths(&self) -> &[PathBuf] {
        &self.paths
    }

    /// Everything but directories, in order of name.
    pub(crate) fn walk(&self) -> Vec<Entry> {
        let real: Vec<_> = self.paths.iter().map(|path| path.canonicalize()).collect();
        let roots: HashSet<&Path> = real.iter().flatten().map(PathBuf::as_path).collect();
        let covered = |real: &Path| real.ancestors().any(|path| roots.contains(path));

        let (mut entries, mut seen) = (Vec::new(), HashSet::new());
        for (path, real) in self.paths.iter().zip(&real) {
            let repeated =
                |real: &PathBuf| real.parent().is_some_and(covered) || seen.contains(real);
            if real.as_ref().is_ok_and(repeated) {
                continue;
            }
            seen.extend(real.as_ref().ok().cloned());
            let mut walk = WalkDir::new(path).sort_by_file_name().into_iter();
            while let Some(found) = walk.next() {
                let found = match found {
                    Ok(found) => found,
                    Err(error) => {
                        entries.push(Entry {
                            path: error.path().unwrap_or(path).into(),
                            named: error.depth() == 0,
                            kind: EntryKind::Unreadable(
                                error.into_io_error().unwrap_or(io::ErrorKind::Other.into()),
                            ),
                        });
                        continue;
                    }
                };
                let named = found.depth() == 0;
                let is_dir = found.file_type().is_dir() || (named && path.is_dir());
                let excluded = !named && self.excludes(found.path());
                let kind = match found.file_type() {
                    _ if excluded => None,
                    _ if is_dir => is_kernel(found.path()).then_some(EntryKind::Special),
                    kind if kind.is_file() || (named && path.is_file()) => Some(EntryKind::File),
                    kind if kind.is_symlink() && !named => (found.path().canonicalize())
                        .is_ok_and(|target| !covered(&target))
                        .then_some(EntryKind::LinkOut),
                    _ => Some(EntryKind::Special),
                };
                if is_dir && (excluded || kind.is_some()) {
                    walk.skip_current_dir();
                }
                let path = found.into_path();
                entries.extend(kind.map(|kind| Entry { path, named, kind }));
            }
        }
        entries
    }

    /// Whether `file` may include one that the walk does not reach. Of `name`'s globs only the first
    /// is matched, since the rest lies beneath it. What is closed to us counts as missed.
    pub(crate) fn misses(&self, name: &str, file: &Path) -> bool {
        let is_glob = |part: &&OsStr| part.to_string_lossy().contains(['*', '?', '[']);
        let parts = || Path::new(name).iter();
        let fixed: PathBuf = parts().take_while(|part| !is_glob(part)).collect();
        let Some(place) = locate(&fixed, file) else {
            return false;
        };
        let roots: Vec<_> = self.paths.iter().flat_map(|it| it.canonicalize()).collect();
        let is_missed = |path: &Path| match path.canonicalize() {
            Ok(real) => !roots.iter().any(|root| real.starts_with(root)),
            Err(error) => error.kind() == io::ErrorKind::PermissionDenied,
        };
        let pattern = (parts().find(is_glob)).and_then(|it| Pattern::new(it.to_str()?).ok());
        let Some((pattern, entries)) = pattern.zip(place.read_dir().ok()) else {
            return is_missed(&place);
        };
        (entries.flatten())
            .filter(|entry| pattern.matches(&entry.file_name().to_string_lossy()))
            .any(|entry| is_missed(&entry.path()))
    }

    /// Whether a member of an archive, or a directory or archive that it is in, is left out.
    pub(crate) fn excludes_member(&self, name: &str) -> bool {
        let path = PathBuf::from(name.replace('!', "/"));
        path.ancestors().any(|path| self.excludes(path))
    }

    fn excludes(&self, path: &Path) -> bool {
        let options = MatchOptions {
            require_literal_separator: true,
            ..MatchOptions::new()
        };
        let ends_like = |pattern: &Pattern| {
            let text = path.to_string_lossy();
            let starts = text
                .match_indices(std::path::is_separator)
                .map(|(at, _)| at + 1);
            (starts.chain([0])).any(|at| pattern.matches_with(&text[at..], options))
        };
        (self.excluded.iter())
            .any(|(name, pattern)| path.ends_with(name) || pattern.as_ref().is_some_and(ends_like))
    }
}

/// Programs take a relative include from the folder of their main file, which is `file`'s or above it.
fn locate(name: &Path, file: &Path) -> Option<PathBuf> {
    let may_exist = |path: &PathBuf| match path.metadata() {
        Ok(_) => true,
        Err(error) => error.kind() == io::ErrorKind::PermissionDenied,
    };
    let file = std::path::absolute(file).ok()?;
    (file.ancestors().skip(1))
        .map(|folder| folder.join(name))
        .find(may_exist)
}

/// Reading what looks like a file in procfs, sysfs, debugfs or tracefs can block or act.
#[cfg(target_os = "linux")]
pub(crate) fn is_kernel(path: &Path) -> bool {
    rustix::fs::statfs(path).is_ok_and(|system| {
        [0x9fa0, 0x6265_6572, 0x6462_6720, 0x7472_6163].contains(&system.f_type)
    })
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn is_kernel(_: &Path) -> bool {
    false
}
