//! An interface that is up, in the order in which wg-quick sets one up and takes it down.

use std::io::ErrorKind;
use std::os::fd::OwnedFd;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use nix::sys::socket::{setsockopt, sockopt};
use rustix::thread::{CapabilitySet, capabilities};
use twinlock_vpn::config::{self, Config, Hook};

use super::endpoints::{Gateways, choose_mtu, resolve_gateways};
use super::engine::OnFailure;
use super::host::{Link, dns_record, lift_kill_switch, raise_kill_switch, set_dns};
use super::log::{Log, limited};
use super::plane::{Local, Order, Parts, Plane, Shape};
use super::record::Record;
use super::retired::Retired;
use super::tun::Tun;
use super::view::View;
use super::worker::Worker;
use super::{NEEDS_PRIVILEGE, Options, Status, lock};
use crate::Error;

pub(super) struct Interface {
    options: Options,
    name: String,
    /// The `[Interface]` section as it was written.
    settings: config::Interface,
    record: Record,
    retired: Retired,
    link: Link,
    view: View,
    /// The plane's sockets, which only we may mark.
    sockets: Vec<OwnedFd>,
    port: u16,
    mtu: u16,
    gateways: Gateways,
    log: Log,
}

/// Why an interface goes down.
pub(super) enum Ending {
    Down,
    /// A restart sends one too, so the kill switch stays.
    Signal,
    /// Nobody asked, so whatever the Up hooks did to keep traffic in stays as well.
    Failure(Error),
}

impl Interface {
    /// Fails before any hook has run if the interface could not be created.
    pub(super) fn check_privilege() -> Result<(), Error> {
        if capabilities(None).is_ok_and(|c| !c.effective.contains(CapabilitySet::NET_ADMIN)) {
            let refusal = Error::system("create an interface", ErrorKind::PermissionDenied);
            return Err(refusal.if_kind(ErrorKind::PermissionDenied, NEEDS_PRIVILEGE));
        }
        Tun::check()
    }

    /// If it fails, all is undone but the kill switch, and no Down hook runs.
    pub(super) fn up(
        options: &Options,
        name: &str,
        config: Config,
        view: View,
        on_failure: OnFailure,
        log: Log,
    ) -> Result<Self, Error> {
        let mut interface = Self {
            options: options.clone(),
            name: name.into(),
            settings: config.interface.clone(),
            record: Record::begin(
                options.control.path(name, "state"),
                name,
                options.file.path(),
            )?,
            retired: Retired::open(options, name, &config, log.clone())?,
            link: Link::new(name, &config)?,
            view,
            sockets: Vec::new(),
            port: 0,
            mtu: 0,
            gateways: Gateways::new(),
            log,
        };
        let started = interface.prepare(&config, on_failure).and_then(|()| {
            let is_repeat = interface.record.note_start(&config.interface)?;
            let started = interface.start(config, is_repeat);
            started.inspect_err(|_| interface.record.forget_start(is_repeat))
        });
        if started.is_err() {
            // The first failure is the one to mend.
            let _ = interface.undo(false, false);
        }
        started.map(|()| interface)
    }

    /// Closes the kill switch, clears away what a killed daemon left, and makes the plane.
    fn prepare(&mut self, config: &Config, on_failure: OnFailure) -> Result<(), Error> {
        self.link.plan(config)?;
        self.raise_kill_switch()?;
        if self.record.changes.kill_switch && !self.settings.kill_switch {
            lift_kill_switch(&self.name)?;
            self.record.note(|changes| changes.kill_switch = false)?;
        }
        if let Err(error) = self.record.changes.footprint.remove(&self.name) {
            (self.log)(&format!("warning: {error}"));
        }
        let open = |this: &mut Self| this.open_plane(on_failure.clone());
        // The kernel takes a moment to free the interface and the port of a daemon that was killed.
        let retries = if self.record.was_left { 40 } else { 0 };
        let plane = (0..retries).fold(open(self), |opened, _| {
            opened.or_else(|_| {
                std::thread::sleep(Duration::from_millis(50));
                open(self)
            })
        })?;
        self.view
            .open(plane, self.facts(), self.retired.warning.clone());
        Ok(())
    }

    fn open_plane(&mut self, on_failure: OnFailure) -> Result<Box<dyn Plane>, Error> {
        self.sockets.clear();
        let shape = Shape::of(&self.name, &self.settings, self.options.no_offload);
        let parts = Parts::open(self.settings.listen_port, &shape)?;
        let failed = |cause| Error::system("keep the sockets", cause);
        self.port = parts.port().map_err(failed)?;
        self.sockets = parts.copy_sockets().map_err(failed)?;
        self.mark_sockets()?;
        let (on_retired, log) = (self.retired.on_retired(), limited(self.log.clone()));
        Ok(match &self.settings.user {
            Some(user) => Box::new(Worker::start(
                &self.options,
                user,
                shape,
                &self.sockets,
                on_failure,
                on_retired,
                log,
            )?),
            None => Box::new(Local::new(
                shape.create()?,
                parts,
                on_failure,
                on_retired,
                log,
            )?),
        })
    }

    fn start(&mut self, mut config: Config, is_repeat: bool) -> Result<(), Error> {
        self.run_hooks("PreUp", &config.interface.pre_up, is_repeat)?;
        // Names are looked up before routes and name servers lead into the tunnel.
        self.gateways = resolve_gateways(&self.view, &config, &self.gateways)?;
        self.view.with_plane(|plane| {
            plane.configure(&config)?;
            plane.ask(Order::Settle)
        })?;
        self.mtu = choose_mtu(&config, &self.view.status()?, &self.log)?;
        self.apply(&mut config, &self.log.clone())?;
        self.view.with_plane(|plane| plane.ask(Order::Start))?;
        if let Some(record) = dns_record(&self.name, &self.settings) {
            self.record
                .note(|changes| changes.footprint.dns = Some(record.clone()))?;
            set_dns(&record, &self.settings)?;
        }
        self.run_hooks("PostUp", &config.interface.post_up, is_repeat)?;
        Ok(())
    }

    /// Applies the file's keys, peers and Down hooks, and puts back whatever has gone from the
    /// host; or fails and changes nothing.
    pub(super) fn reload(&mut self) -> Result<Status, Error> {
        let file = self.options.file.clone();
        let mut config = file.load(&self.options.suites)?;
        let fixed = fixed_changes(&self.settings, &config.interface);
        if !fixed.is_empty() {
            let message = format!(
                "{} cannot change while the interface is up; put that back, or run `twinlock vpn down` and `up`",
                fixed.join(", ")
            );
            return Err(file.refuse(message));
        }
        // The client sees the warnings too.
        let warnings = Arc::new(Mutex::new(Vec::new()));
        let (collected, log) = (warnings.clone(), self.log.clone());
        let log: Log = Arc::new(move |line| {
            lock(&collected).push(line.trim_start_matches("warning: ").to_owned());
            log(line);
        });
        for warning in file.exposures(&config) {
            log(&format!("warning: {warning}"));
        }
        let (settings, gateways) = (
            config.interface.clone(),
            resolve_gateways(&self.view, &config, &self.gateways)?,
        );
        self.raise_kill_switch()?;
        self.apply(&mut config, &log)?;
        self.record.note_reload(&settings)?;
        (self.settings, self.gateways) = (settings, gateways);
        let mut status = self.view.status()?;
        status.warnings.append(&mut lock(&warnings));
        Ok(status)
    }

    /// Undoes what `ending` calls for, whatever fails.
    pub(super) fn down(mut self, ending: Ending) -> Result<(), Error> {
        let failures = match ending {
            Ending::Down => {
                let failures = self.undo(true, true);
                self.record.explain(failures)
            }
            Ending::Signal => self.undo(true, false),
            Ending::Failure(error) => [error].into_iter().chain(self.undo(false, false)).collect(),
        };
        (self.log)("is down");
        Error::all(failures)
    }

    /// What of its status is known without the plane.
    pub(super) fn facts(&self) -> Status {
        let path = std::path::absolute(self.options.file.path()).ok();
        Status {
            name: self.name.clone(),
            pid: std::process::id(),
            config: path.and_then(|path| path.into_os_string().into_string().ok()),
            listen_port: self.port,
            fwmark: self.link.mark(),
            addresses: self
                .settings
                .addresses
                .iter()
                .map(ToString::to_string)
                .collect(),
            mtu: self.mtu,
            kill_switch: self.settings.kill_switch,
            user: self.settings.user.clone(),
            ..Status::default()
        }
    }

    fn undo(&mut self, runs_hooks: bool, lifts_kill_switch: bool) -> Vec<Error> {
        self.record.undo(runs_hooks, lifts_kill_switch, || {
            self.view.close();
            self.sockets.clear();
        })
    }

    /// Brings the host and the plane into line with `config`.
    fn apply(&mut self, config: &mut Config, log: &Log) -> Result<(), Error> {
        let (plan, addresses) = (self.link.plan(config)?, self.settings.addresses.clone());
        self.mark_sockets()?;
        self.record
            .note(|changes| self.link.widen(&mut changes.footprint, &plan))?;
        let routed = self
            .link
            .raise(&addresses, self.mtu)
            .and_then(|()| self.link.route(&plan));
        let noted = self.record.note(|changes| {
            self.link
                .settle(&mut changes.footprint, &addresses, self.port, log)
        });
        self.view.update(self.facts());
        routed.and(noted)?;
        self.link.warn_of_loops(config, log);
        config.interface.mtu = Some(self.mtu);
        let retired = self.retired.configure(config);
        self.view.with_plane(|plane| {
            plane.configure(config)?;
            plane.ask(Order::Retire(retired)).map(drop)
        })
    }

    fn raise_kill_switch(&mut self) -> Result<(), Error> {
        let Some(mark) = self.link.mark().filter(|_| self.settings.kill_switch) else {
            return Ok(());
        };
        let was_raised = self.record.changes.kill_switch;
        self.record.note(|changes| changes.kill_switch = true)?;
        raise_kill_switch(&self.name, Some(mark))
            .inspect_err(|_| self.record.changes.kill_switch = was_raised)
    }

    fn mark_sockets(&mut self) -> Result<(), Error> {
        self.record.changes.mark = self.link.mark();
        let Some(mark) = self.link.mark() else {
            return Ok(());
        };
        let marked = self
            .sockets
            .iter()
            .try_for_each(|socket| setsockopt(socket, sockopt::Mark, &mark));
        marked.map_err(|cause| Error::system("mark the UDP socket", cause))
    }

    /// After a crash, much of what Up hooks do is done already, and doing it again may fail.
    fn run_hooks(&self, kind: &str, hooks: &[Hook], is_repeat: bool) -> Result<(), Error> {
        for hook in hooks {
            let outcome = self.record.shell().run(kind, hook.line, &hook.command);
            match outcome.map_err(|cause| self.options.file.blame(cause)) {
                Err(error) if is_repeat => (self.log)(&format!(
                    "warning: {error}; going on, since it ran before the last daemon failed and has not been undone"
                )),
                other => other?,
            }
        }
        Ok(())
    }
}

/// The settings that differ, of those that only a start applies.
fn fixed_changes(old: &config::Interface, new: &config::Interface) -> Vec<&'static str> {
    let same = |old: &[Hook], new: &[Hook]| {
        old.iter()
            .map(|h| &h.command)
            .eq(new.iter().map(|h| &h.command))
    };
    let settings = [
        ("Address", old.addresses == new.addresses),
        ("ListenPort", old.listen_port == new.listen_port),
        ("MTU", old.mtu == new.mtu),
        (
            "DNS",
            old.dns_servers == new.dns_servers && old.dns_search == new.dns_search,
        ),
        ("Table", old.table == new.table),
        ("FwMark", old.fwmark == new.fwmark),
        ("PreUp", same(&old.pre_up, &new.pre_up)),
        ("PostUp", same(&old.post_up, &new.post_up)),
        ("Offload", old.no_offload == new.no_offload),
        ("Threads", old.threads == new.threads),
        ("KillSwitch", old.kill_switch == new.kill_switch),
        ("User", old.user == new.user),
        ("ControlGroup", old.control_group == new.control_group),
    ];
    settings
        .into_iter()
        .filter(|(_, same)| !same)
        .map(|(name, _)| name)
        .collect()
}
