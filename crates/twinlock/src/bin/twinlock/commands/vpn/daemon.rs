//! `vpn up`, `down`, `reload` and `check`.

use std::path::Path;
use std::process::Command;

use twinlock_crypto::Level;
use twinlock_vpn::SUITES;
use twinlock_vpn_daemon::{ConfigFile, Control, Options, Status};

use super::{Check, Target, Up, advised};
use crate::failure::{Failure, Result};
use crate::report::warn;

impl Up {
    pub fn run(self) -> Result {
        if self.worker {
            return Ok(twinlock_vpn_daemon::run_worker(SUITES)?);
        }
        let mut options = Options::new(&self.config, SUITES);
        options.no_offload = self.no_offload;
        let arguments = ["vpn", "up", "--worker", "--"].map(Into::into).into_iter();
        options.worker_arguments = Some(arguments.chain([self.config.clone().into()]).collect());
        if self.detached {
            let succeeded = twinlock_vpn_daemon::run_detached(&options);
            return succeeded.then_some(()).ok_or_else(Failure::silent);
        }
        if self.foreground {
            return twinlock_vpn_daemon::run(&options, |status| announce(status, "is up"))
                .map_err(advised);
        }
        let mut command = Command::new(std::env::current_exe()?);
        command.args(["vpn", "up", "--detached"]);
        command.args(self.no_offload.then_some("--no-offload"));
        let status = twinlock_vpn_daemon::start_detached(command.arg("--").arg(self.config))
            .map_err(advised)?;
        announce(&status, "is up");
        Ok(())
    }
}

impl Check {
    pub fn run(self) -> Result {
        let options = Options::new(self.config, SUITES);
        let config = twinlock_vpn_daemon::check(&options).map_err(advised)?;
        options.file.exposures(&config).iter().for_each(warn);
        let settings = &config.interface;
        for include in &settings.includes {
            if options.file.included(&include.pattern)?.is_empty() {
                warn!("line {}: Include matches no file", include.line);
            }
        }
        let has_dns = !settings.dns_servers.is_empty() || !settings.dns_search.is_empty();
        for (is_set, setting, program) in [
            (has_dns, "DNS", "resolvconf"),
            (settings.kill_switch, "KillSwitch", "nft"),
        ] {
            if is_set && !is_installed(program) {
                warn!("{setting} needs {program}, which this host lacks, so `up` would fail here");
            }
        }
        let (path, count) = (options.file.path().display(), config.peers.len());
        note!("{path} is valid: {}", peers(count));
        let suites = config.peers.iter().map(|peer| peer.public_key.suite());
        warn_of_classical(suites.map(|suite| suite.level().name()), count);
        Ok(())
    }
}

impl Target {
    pub fn down(self) -> Result {
        let status = Control::default().down(&self.name()?)?;
        status.warnings.iter().for_each(warn);
        note!("{} is down", status.name);
        Ok(())
    }

    pub fn reload(self) -> Result {
        let status = Control::default().reload(&self.name()?).map_err(advised)?;
        announce(&status, "is reloaded");
        Ok(())
    }

    fn name(&self) -> Result<String> {
        if let Some(interface) = &self.interface {
            return name_of(interface);
        }
        let control = Control::default();
        match &[control.interfaces()?, control.stopped()?].concat()[..] {
            [] => {
                Err(Failure::new("no interface is up").hint("`twinlock vpn up CONFIG` starts one"))
            }
            [only] => Ok(only.clone()),
            several => Err(Failure::usage("several interfaces are up")
                .hint(format_args!("name one: {}", several.join(", ")))),
        }
    }
}

pub fn name_of(interface: &Path) -> Result<String> {
    Ok(ConfigFile::new(interface).interface()?)
}

pub fn announce(status: &Status, news: &str) {
    let (name, port, count) = (&status.name, status.listen_port, status.peers.len());
    status.warnings.iter().for_each(warn);
    note!("{name} {news}: UDP port {port}, {}", peers(count));
    warn_of_classical(status.peers.iter().map(|peer| &*peer.key.level), count);
}

/// `up` runs as root, whose PATH has more than that of whoever checks.
fn is_installed(program: &str) -> bool {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let mut folders = std::env::split_paths(&path).chain(["/usr/sbin", "/sbin"].map(Into::into));
    folders.any(|folder| folder.join(program).is_file())
}

fn peers(count: usize) -> String {
    format!("{count} {}", if count == 1 { "peer" } else { "peers" })
}

fn warn_of_classical<'a>(levels: impl Iterator<Item = &'a str>, count: usize) {
    let classical = levels.filter(|it| *it == Level::Classical.name()).count();
    if classical > 0 {
        warn!(
            "classical peers: {classical} of {count}; a quantum computer could read their recorded traffic"
        );
    }
}
