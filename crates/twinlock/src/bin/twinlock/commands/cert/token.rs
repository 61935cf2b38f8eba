//! `cert token`.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueHint};
use twinlock::authority::{Authority, Name, Role, name_list};

use super::issue::Ends;
use super::life::duration;
use crate::failure::Result;
use crate::passphrase::PassphraseSource;
use crate::report::print;

/// Make a one-time token, with which a host enrolls at `cert serve`
///
/// It goes to standard output. Whoever has it can get the certificate, so send it as a secret.
#[derive(Args)]
pub struct Token {
    /// Host names, wildcards, IP addresses, URIs or e-mail addresses
    #[arg(value_name = "NAME", required = true)]
    names: Vec<Name>,

    /// The CA that is served
    #[arg(long, value_name = "PREFIX", value_hint = ValueHint::FilePath)]
    ca: PathBuf,

    /// The root's certificate, if the CA is an intermediate
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    root: Option<PathBuf>,

    #[command(flatten)]
    ends: Ends,

    /// How long each of the host's certificates is valid
    #[arg(long, value_name = "DURATION", value_parser = duration, default_value = "24h")]
    valid_for: Duration,

    /// How long the token can be used
    #[arg(long, value_name = "DURATION", value_parser = duration, default_value = "1h")]
    expires_in: Duration,

    #[command(flatten)]
    source: PassphraseSource,
}

impl Token {
    pub fn run(self) -> Result {
        // A token needs no key, so nobody is asked for its passphrase.
        let callbacks = self.source.file().map(|_| self.source.callbacks());
        let ca = Authority::open_with(&self.ca, callbacks.unwrap_or_default())?;
        let ca = self.root.iter().try_fold(ca, Authority::with_root)?;
        let names = name_list(&self.names);
        let (token, expires) = ca
            .token(self.names)
            .role(self.ends.role().unwrap_or(Role::Server))
            .valid_for(self.valid_for)
            .expires_in(self.expires_in)
            .create()?;
        print(token.expose()).and_then(|()| print("\n"))?;
        note!("token for {names}; use it once, by {expires}");
        Ok(())
    }
}
