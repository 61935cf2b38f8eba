//! Adding peers to a configuration and removing them, in its files and in its running daemon.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use twinlock_vpn::config::{Config, Include, Peer, without_peer};
use twinlock_vpn::{IpNet, PublicKey};
use zeroize::Zeroizing;

use super::{Options, Status};
use crate::{ConfigFile, Error};

/// Someone who is to join.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NewPeer {
    /// What to call it. It may also name a file, so it has only letters, digits and `._@-`.
    pub name: String,
    /// Its public key.
    pub key: PublicKey,
    /// Its addresses in the tunnel. If there are none, free ones are picked.
    pub addresses: Vec<IpNet>,
}

impl NewPeer {
    /// One that takes whatever addresses are free.
    pub fn new(name: impl Into<String>, key: PublicKey) -> Self {
        Self {
            name: name.into(),
            key,
            addresses: Vec::new(),
        }
    }
}

impl Options {
    /// Adds a peer: in a file of its own if an `Include` has a place for one, and otherwise at the
    /// end. If the interface is up, this reloads it and gives its state; if that fails, nothing
    /// changes.
    ///
    /// `welcome` is first given the configuration as it will be, with the peer last, and may refuse.
    pub fn add_peer(
        &self,
        new: NewPeer,
        welcome: impl FnOnce(&Config) -> Result<(), Error>,
    ) -> Result<Option<Status>, Error> {
        let _turn = self.take_turn()?;
        let mut config = self.file.load(&self.suites)?;
        let peer = self.admit(new, &config)?;
        let (section, own_file) = (peer.to_text(), self.own_file(&config, &peer));
        config.peers.push(peer);
        config.check().map_err(|cause| self.file.blame(cause))?;
        welcome(&config)?;
        match own_file {
            Some(path) => self.rewrite(&path, None, Some(&section)),
            None => {
                let old = self.file.text()?;
                let new = Zeroizing::new([old.as_str().trim_end(), "\n\n", &section].concat());
                self.rewrite(self.file.path(), Some(old.as_str()), Some(&new))
            }
        }
    }

    /// Removes the peer that has this name or fingerprint, and its file if that holds nothing else.
    /// The interface is reloaded as by [`Options::add_peer`].
    pub fn remove_peer(&self, name: &str) -> Result<Option<Status>, Error> {
        let _turn = self.take_turn()?;
        let config = self.file.load(&self.suites)?;
        let named = config
            .peers
            .iter()
            .find(|peer| peer.name.as_deref() == Some(name));
        let has_fingerprint =
            |peer: &&Peer| peer.keys().any(|key| key.fingerprint().to_string() == name);
        let Some(peer) = named.or_else(|| config.peers.iter().find(has_fingerprint)) else {
            return Err(self
                .file
                .refuse(format!("no peer has the name or fingerprint {name}")));
        };
        let file = match &peer.file {
            Some(included) => ConfigFile(self.file.folder().join(included)),
            None => self.file.clone(),
        };
        let old = file.text()?;
        let new = without_peer(old.as_str(), peer.line.unwrap_or_default());
        // An Include that names the file itself needs it to stay.
        let is_named = |include: &Include| self.file.folder().join(&include.pattern) == file.0;
        let stays = !new.trim().is_empty() || config.interface.includes.iter().any(is_named);
        self.rewrite(file.path(), Some(old.as_str()), stays.then_some(&new))
    }

    fn admit(&self, new: NewPeer, config: &Config) -> Result<Peer, Error> {
        let is_allowed = |c: char| c.is_alphanumeric() || "._@-".contains(c);
        if !new.name.starts_with(char::is_alphanumeric) || !new.name.chars().all(is_allowed) {
            return Err(self.file.refuse(
                "a new peer's name has letters and digits, and after the first also `._@-`",
            ));
        }
        if *new.key.suite() == twinlock_vpn::CLASSICAL && !config.interface.allow_classical {
            return Err(self.file.refuse(
                "the new peer's key is a classical WireGuard key; ask for a hybrid one, or add `AllowClassical = true` to [Interface]",
            ));
        }
        let mut peer = Peer::new(new.key);
        peer.name = Some(new.name);
        peer.allowed_ips = new.addresses.iter().map(IpNet::trunc).collect();
        let own = &config.interface.addresses;
        if let Some(taken) = own
            .iter()
            .find(|own| peer.allowed_ips.iter().any(|p| p.contains(&own.addr())))
        {
            return Err(self.file.refuse(format!(
                "the new peer would have {}, which is this interface's own; give it one address, such as a /32",
                taken.addr()
            )));
        }
        if peer.allowed_ips.is_empty() {
            peer.allowed_ips = config
                .free_addresses()
                .into_iter()
                .map(IpNet::from)
                .collect();
            let has_room = |net: &&IpNet| net.prefix_len() < net.max_prefix_len();
            let is_served = |net: &IpNet| {
                peer.allowed_ips
                    .iter()
                    .any(|p| p.addr().is_ipv6() == net.addr().is_ipv6())
            };
            if peer.allowed_ips.is_empty() || !own.iter().filter(has_room).all(is_served) {
                return Err(self.file.refuse(
                    "the networks of Address have no free address; widen them, or name one",
                ));
            }
        }
        Ok(peer)
    }

    /// `FOLDER/NAME.conf`, for the first `Include` of the form `FOLDER/*.conf`.
    fn own_file(&self, config: &Config, peer: &Peer) -> Option<PathBuf> {
        config.interface.includes.iter().find_map(|include| {
            let pattern = self.file.wildcard(&include.pattern)?;
            let (start, end) = pattern.split_once('*')?;
            let is_plain = !end.contains(['*', '?', '[', '/']) && !start.contains(['?', '[']);
            let name = [start, peer.name.as_ref()?, end].concat();
            is_plain.then(|| self.file.folder().join(name))
        })
    }

    /// Turns the file from `old` to `new`, where `None` is no file, and back if the daemon refuses.
    fn rewrite(
        &self,
        path: &Path,
        old: Option<&str>,
        new: Option<&str>,
    ) -> Result<Option<Status>, Error> {
        let name = self.file.interface()?;
        put(path, old, new)?;
        let is_ours = |status: &Status| {
            let theirs = status.config.as_ref().map(fs::canonicalize);
            theirs.is_none_or(|theirs| theirs.ok() == fs::canonicalize(self.file.path()).ok())
        };
        let reloaded = match self.control.show(&name) {
            Ok(status) if is_ours(&status) => self.control.reload(&name).map(Some),
            Ok(_) | Err(Error::NotUp(_) | Error::Stopped(_)) => Ok(None),
            Err(error) => Err(error),
        };
        reloaded.or_else(|error| {
            put(path, new, old)?;
            Err(Error::Daemon(format!("nothing was changed: {error}")))
        })
    }

    /// Two edits at once would pick the same address, or lose one of the peers.
    fn take_turn(&self) -> Result<File, Error> {
        let folder = self.file.folder().join(".");
        let locked = File::open(&folder).and_then(|file| file.lock().map(|()| file));
        locked.map_err(|cause| {
            Error::system(format!("read {}", self.file.path().display()), cause)
                .if_kind(io::ErrorKind::PermissionDenied, "run this with sudo")
        })
    }
}

fn put(path: &Path, old: Option<&str>, new: Option<&str>) -> Result<(), Error> {
    let Some(new) = new else {
        return fs::remove_file(path)
            .map_err(|cause| Error::system(format!("remove {}", path.display()), cause));
    };
    let folder = path
        .parent()
        .filter(|folder| old.is_none() && !folder.as_os_str().is_empty());
    let options = twinlock_fs::Options::new()
        .private(true)
        .replace(old.is_some());
    let made = folder.map_or(Ok(()), twinlock_fs::create_private_dir);
    made.and_then(|()| twinlock_fs::write(path, new.as_bytes(), options))
        .map_err(|error| Error::Daemon(error.to_string()))
}
