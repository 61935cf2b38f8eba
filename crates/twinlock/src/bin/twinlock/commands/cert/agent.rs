//! `cert enroll` and `cert agent`: a host's side of the online CA.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant, SystemTime};

use clap::{Args, ValueHint};
use twinlock::authority::{Time, Token};
use twinlock::online::{self, Address, Refreshed};
use twinlock::{Callbacks, Policy};

use super::files::Prefix;
use super::summary::{describe, warn_if_classical};
use crate::choice::policies;
use crate::failure::{About, Failure, Result};
use crate::input::read_key_file;
use crate::notes::warnings;

/// A command that hangs must not stop renewal.
const COMMAND_TIME: Duration = Duration::from_secs(60);
/// A sleep does not count the time that the machine spends suspended.
const LONGEST_SLEEP: Duration = Duration::from_secs(5);

/// Turn a token into a key, a certificate, the root and the revocation list
///
/// It writes PREFIX.key, PREFIX.crt, PREFIX.ca.crt and PREFIX.crl. If it is interrupted, run it
/// again with the same token.
#[derive(Args)]
pub struct Enroll {
    /// Where `cert serve` listens
    #[arg(value_name = "HOST:PORT")]
    server: Address,

    /// The token from `cert token`; - is standard input
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    token_file: PathBuf,

    #[command(flatten)]
    demands: Demands,

    #[command(flatten)]
    prefix: Prefix,
}

/// Keep an enrolled host's certificate and revocation list fresh
///
/// It renews at two thirds of the certificate's life, with a new key, and keeps trying while the
/// CA is down.
#[derive(Args)]
pub struct Agent {
    /// What `cert enroll -o` was given
    #[arg(value_name = "PREFIX", value_hint = ValueHint::FilePath)]
    prefix: PathBuf,

    /// Where `cert serve` listens
    #[arg(long, value_name = "HOST:PORT")]
    server: Address,

    /// Do what is due and exit, as from cron
    #[arg(long)]
    once: bool,

    /// Run COMMAND, given after --, whenever a file has changed
    #[arg(long, requires = "command")]
    exec: bool,

    /// The command for --exec, with its arguments
    #[arg(value_name = "COMMAND", last = true, requires = "exec")]
    command: Vec<OsString>,

    #[command(flatten)]
    demands: Demands,
}

#[derive(Args)]
struct Demands {
    /// The least that the connection and every key in the chains must be
    #[arg(long, ignore_case = true, default_value_t, value_parser = policies())]
    policy: Policy,
}

impl Enroll {
    pub fn run(self) -> Result {
        let path = self.token_file.as_path();
        let token = Token::parse(read_key_file(path)?.expose()).about(path.display())?;
        let prefix = self.prefix.sparing([path])?;
        let certificate = online::Agent::new(prefix.clone(), self.server)
            .with_policy(self.demands.policy)
            .with_callbacks(warnings())
            .enroll(&token)?;
        for (label, end) in [
            ("private key:", "key"),
            ("trusted CAs:", "ca.crt"),
            ("revocations:", "crl"),
            ("certificate:", "crt"),
        ] {
            note!("{label} {}", prefix.path(end).display());
        }
        describe(&certificate);
        warn_if_classical(certificate.level());
        Ok(())
    }
}

impl Agent {
    pub fn run(self) -> Result {
        twinlock_fs::clean_up_on_signals()?;
        let callbacks = Callbacks::new().on_warning(|text| say(format_args!("warning: {text}")));
        let mut agent = online::Agent::new(&self.prefix, self.server.clone())
            .with_policy(self.demands.policy)
            .with_callbacks(callbacks);
        if let Some((program, arguments)) = self.command.split_first() {
            let mut command = Command::new(program);
            command.args(arguments).stdin(Stdio::null());
            agent = agent.on_change(move |refreshed| {
                report(refreshed);
                Ok(run(&mut command)?)
            });
        }
        let certificate = agent.certificate()?;
        if !self.once {
            say(format_args!(
                "keeping {certificate} fresh from {}",
                self.server
            ));
        }
        loop {
            match agent.refresh() {
                Ok(refreshed) if !self.exec => report(&refreshed),
                Ok(_) => {}
                Err(error) if self.once => return Err(error.into()),
                Err(error) => say(format_args!("error: {}", Failure::from(error).into_text())),
            }
            if self.once {
                return Ok(());
            }
            wait(agent.pause());
        }
    }
}

fn say(text: impl std::fmt::Display) {
    note!("{} {text}", Time::now());
}

fn report(refreshed: &Refreshed) {
    if refreshed.has_new_lists {
        say("installed a new revocation list");
    }
    if let Some(new) = &refreshed.renewed {
        say(format_args!("renewed {new} until {}", new.not_after()));
    }
}

fn run(command: &mut Command) -> Result {
    let name = Path::new(command.get_program()).display().to_string();
    let mut child = command.spawn().about(format_args!("cannot run {name}"))?;
    let deadline = Instant::now() + COMMAND_TIME;
    while Instant::now() < deadline {
        match child.try_wait()? {
            Some(status) if status.success() => return Ok(()),
            Some(status) => return Err(Failure::new(format!("{name} failed ({status})"))),
            None => sleep(Duration::from_millis(20)),
        }
    }
    child.kill().and_then(|()| child.wait())?;
    Err(Failure::new(format!(
        "{name} was killed after {COMMAND_TIME:?}"
    )))
}

/// Waits until either clock says that `pause` is over.
fn wait(pause: Duration) {
    let (steady, wall) = (Instant::now(), SystemTime::now());
    let elapsed = || steady.elapsed().max(wall.elapsed().unwrap_or_default());
    while let Some(left) = pause.checked_sub(elapsed()) {
        sleep(left.min(LONGEST_SLEEP));
    }
}
