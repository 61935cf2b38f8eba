//! `tls connect`.

use std::path::PathBuf;

use clap::{Args, ValueHint};
use twinlock::tls::{Files, Loaded};
use twinlock_pki::Certificate;
use twinlock_tls::Level;
use twinlock_tls::rustls::pki_types::ServerName;
use twinlock_tunnel::{Address, Remote, system_roots};

use super::files::{self, Loader};
use super::{Strength, block_on, daemon, parse_name, server_name};
use crate::failure::{Failure, Result};
use crate::passphrase::PassphraseSource;
use crate::report::warn;

/// Reach a TLS server, from a local port or from standard input and output
///
/// Without --listen, the exit status is 0 only if the server's data ended cleanly, and 3 if
/// the server is weaker than the policy. With it, signals and the log are as for `tls serve`.
#[derive(Args, Clone)]
pub struct Connect {
    /// The server: HOST:PORT or unix:PATH
    #[arg(value_name = "HOST:PORT")]
    server: Address,

    /// Accept plain connections here, and carry each to the server: PORT (on 127.0.0.1), HOST:PORT or unix:PATH
    #[arg(long, value_name = "ADDR")]
    listen: Option<Address>,

    /// The CAs to trust; may be repeated [default: the system's, which need --policy key-exchange]
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    ca: Vec<PathBuf>,

    /// The name that the server's certificate must have [default: HOST]
    #[arg(long, value_parser = parse_name)]
    name: Option<ServerName<'static>>,

    /// Our certificate and its intermediates, for a server that asks
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    cert: Option<PathBuf>,

    /// Its private key; a .p12 or .pfx file needs none
    #[arg(long, value_name = "FILE", requires = "cert", value_hint = ValueHint::FilePath)]
    key: Option<PathBuf>,

    /// Revocation lists, among them a current one from the server's issuer; may be repeated
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    crl: Vec<PathBuf>,

    #[command(flatten)]
    strength: Strength,

    #[command(flatten)]
    passphrase: PassphraseSource,

    #[command(flatten)]
    daemon: daemon::Options,
}

impl Connect {
    pub fn run(self) -> Result {
        let mut loader = Loader::new(self.passphrase.clone());
        if let Some(listen) = &self.listen {
            let command = self.clone();
            return self
                .daemon
                .run(listen, &self.server, self.files()?, move || {
                    command
                        .load(&mut loader)
                        .map(|(files, remote)| (files, remote.into()))
                });
        }
        let (files, remote) = self.load(&mut loader)?;
        files.problems().iter().for_each(warn);
        let record =
            block_on(async { Ok(remote.pipe_stdio(self.daemon.handshake_timeout).await) })?;
        if record.error.is_none() || self.daemon.log.json {
            let (_flush, log) = self.daemon.log.start()?;
            log.record(&record);
        }
        match record.error {
            None => Ok(()),
            Some(error) if error.is_below_policy() => Err(Failure::too_weak(error)),
            Some(error) => Err(error.into()),
        }
    }

    fn files(&self) -> Result<Files> {
        files::named(
            (self.cert.as_slice(), self.key.as_slice()),
            &self.ca,
            &self.crl,
        )
    }

    fn load(&self, loader: &mut Loader) -> Result<(Loaded, Remote)> {
        let (provider, name) = (
            self.strength.provider()?,
            server_name(&self.server, self.name.as_ref())?,
        );
        let mut files = self.files()?.provider(provider);
        if self.ca.is_empty() {
            files = files.anchors(self.system_anchors()?);
        }
        let loaded = loader.load(files)?;
        let client = loaded.client()?.alpn(&self.daemon.alpn).resumption();
        let client = client.build().map_err(twinlock::Error::from)?;
        Ok((loaded, Remote::new(client, self.server.clone(), name)))
    }

    fn system_anchors(&self) -> Result<Vec<Certificate>> {
        let (roots, policy) = (system_roots()?, self.strength.policy);
        let level = |root: &Certificate| Level::assumed(root.public_key().algorithm().level);
        if roots
            .iter()
            .any(|root| policy.allows_signature(level(root)))
        {
            return Ok(roots);
        }
        Err(Failure::usage(format!("no --ca was given, and the system's roots are classical, so no server could meet the {policy} policy"))
            .hint("name your own CA with --ca, or trust the system's with --policy key-exchange"))
    }
}
