//! `vpn peer add` and `remove`.

use std::path::Path;

use twinlock_keys::Text;
use twinlock_vpn::config::{self, Address, Config, key_in_file};
use twinlock_vpn::{CLASSICAL, IpNet, PublicKey, SUITES};
use twinlock_vpn_daemon::{Control, Error, NewPeer, Options, Status};

use super::daemon::{announce, name_of};
use super::{Add, Peer, advised};
use crate::failure::{About, Result};
use crate::input::read_key_file;
use crate::report::{note, print};

impl Peer {
    pub fn run(self) -> Result {
        match self {
            Self::Add(command) => command.run(),
            Self::Remove { interface, name } => {
                let (options, _) = find(&interface)?;
                let status = options.remove_peer(&name).map_err(advised)?;
                conclude(
                    &options,
                    status,
                    format!("{name} is removed from the peers of"),
                );
                Ok(())
            }
        }
    }
}

impl Add {
    fn run(self) -> Result {
        let text = Text::decode(read_key_file(&self.key)?.expose()).about(self.key.display())?;
        let key =
            PublicKey::parse(&key_in_file(text.as_str()), SUITES).about(self.key.display())?;
        let fingerprint = key.fingerprint();
        let mut new = NewPeer::new(&self.name, key);
        new.addresses.clone_from(&self.address);
        let ((options, running), mut welcome) = (find(&self.interface)?, String::new());
        let added = options.add_peer(new, |config| {
            let port = running
                .map(|status| status.listen_port)
                .or(config.interface.listen_port);
            welcome = self.configuration(config, self.endpoint(port)?);
            Ok(())
        });
        let news = format!("{} ({fingerprint}) is added to the peers of", self.name);
        conclude(&options, added.map_err(advised)?, news);
        if self.endpoint.is_none() {
            note("its Endpoint is this host's own name; if it must use another, change that line");
        }
        // Nothing else prints that file, so a peer without it must be free to be added again.
        print(&welcome).or_else(|failure| {
            options.remove_peer(&self.name)?;
            Err(failure.hint(format_args!("{} has been removed again", self.name)))
        })
    }

    fn endpoint(&self, port: Option<u16>) -> Result<Address, Error> {
        let host = std::fs::read_to_string("/proc/sys/kernel/hostname").unwrap_or_default();
        let guess = || format!("{}:{}", host.trim(), port?).parse().ok();
        let unknown = "this host's name or port is not known; give --endpoint HOST:PORT";
        self.endpoint
            .clone()
            .or_else(guess)
            .ok_or_else(|| Error::Daemon(unknown.into()))
    }

    /// The file for the host of the last peer in `config`.
    fn configuration(&self, config: &Config, endpoint: Address) -> String {
        let (own, new) = (&config.interface, &config.peers[config.peers.len() - 1]);
        let suite = new.public_key.suite();
        let key = own.all_keys().find(|key| key.suite() == suite);
        let mut hub = config::Peer::new(key.expect("checked").public_key().clone());
        hub.allowed_ips = own.addresses.iter().map(IpNet::trunc).collect();
        hub.endpoint = Some(endpoint);
        hub.persistent_keepalive = Some(std::time::Duration::from_secs(25));

        let file = self
            .key
            .file_name()
            .and_then(|name| name.to_str()?.strip_suffix(".pub"));
        let is_plain = |name: &&str| {
            name.chars()
                .all(|c| c.is_alphanumeric() || "._@-".contains(c))
        };
        let private = match *suite == CLASSICAL {
            // That is likely to be a host with wg-quick, which takes no file.
            true => "# Put this host's private key on the next line.\nPrivateKey =".into(),
            false => format!(
                "PrivateKeyFile = {}",
                file.filter(is_plain).unwrap_or("key")
            ),
        };
        // A network behind the peer is no address of its own.
        let hosts = new
            .allowed_ips
            .iter()
            .filter(|net| net.prefix_len() == net.max_prefix_len());
        let addresses = String::from_iter(hosts.map(|host| format!("Address = {host}\n")));
        format!("[Interface]\n{private}\n{addresses}\n{}", *hub.to_text())
    }
}

/// A bare name means the file that its daemon was started from, if it is up.
fn find(interface: &Path) -> Result<(Options, Option<Status>)> {
    let name = name_of(interface)?;
    let status = match Control::default().show(&name) {
        Err(Error::NotUp(_) | Error::Stopped(_)) => None,
        status => Some(status?),
    };
    let running = status.as_ref().and_then(|status| status.config.as_deref());
    let path = running
        .filter(|_| interface == Path::new(&name))
        .map_or(interface, Path::new);
    Ok((Options::new(path, SUITES), status))
}

fn conclude(options: &Options, status: Option<Status>, news: String) {
    note!("{news} {}", options.file.path().display());
    match status {
        Some(status) => announce(&status, "is reloaded"),
        None => note("no interface is up from that file; the change applies from its next start"),
    }
}
