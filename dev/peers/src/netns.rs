//! Hosts made of Linux namespaces, for running VPNs without touching this machine.
//!
//! Each has its own network, `/run`, hosts file and scratch folder, and asks no name server.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{IpAddr, TcpListener, TcpStream};
use std::os::fd::AsFd;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::thread::{LinkNameSpaceType, move_into_link_name_space};
use tempfile::TempDir;

use crate::{Result, tools};

/// The namespaces last as long as this shell, which ends when its input closes.
const HOLDER: &str = "set -e
    mkdir run bin; : >hosts; echo 'hosts: files' >nsswitch.conf
    mount --bind run /run
    mount --bind hosts /etc/hosts
    mount --bind nsswitch.conf /etc/nsswitch.conf
    ip link set lo up
    echo ready; read -r _";

/// How long anything may take before it counts as stuck.
pub const PATIENCE: Duration = Duration::from_secs(30);

/// A network and mount namespace, removed on drop. It needs root.
pub struct Host {
    holder: Child,
    folder: TempDir,
}

impl Host {
    /// A host with only a loopback interface.
    pub fn new() -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let mut holder = Command::new("unshare")
            .args([
                "--net",
                "--mount",
                "--propagation=private",
                "sh",
                "-c",
                HOLDER,
            ])
            .current_dir(&folder)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let (report, mut line) = (holder.stdout.take().ok_or("no pipe")?, String::new());
        let host = Self { holder, folder };
        BufReader::new(report).read_line(&mut line)?;
        if line != "ready\n" {
            return Err("cannot make a namespace; this needs root, util-linux and iproute2".into());
        }
        Ok(host)
    }

    /// Two hosts, joined as by [`Host::link`] on network 0.
    pub fn pair() -> Result<[Self; 2]> {
        let hosts = [Self::new()?, Self::new()?];
        hosts[0].link(&hosts[1], 0)?;
        Ok(hosts)
    }

    /// Joins two hosts by a link that each calls `ethN`. This one is `198.18.N.1` and
    /// `2001:db8:N::1` on it, and the other ends in 2.
    pub fn link(&self, other: &Self, n: u8) -> Result {
        let there = other.holder.id();
        self.sh(&format!(
            "ip link add eth{n} type veth peer name eth{n} netns {there}"
        ))?;
        for (host, end) in [(self, 1), (other, 2)] {
            host.sh(&format!(
                "echo 0 >/proc/sys/net/ipv6/conf/eth{n}/accept_dad
                 ip address add 198.18.{n}.{end}/24 dev eth{n}
                 ip address add 2001:db8:{n}::{end}/64 dev eth{n} nodad
                 ip link set eth{n} up"
            ))?;
        }
        Ok(())
    }

    /// The path of `name` in its folder.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Writes a file in its folder, in place and for its owner alone.
    pub fn write(&self, name: &str, content: &str) -> Result {
        fs::write(self.path(name), content)?;
        let mode = if name.starts_with("bin/") {
            0o700
        } else {
            0o600
        };
        Ok(fs::set_permissions(
            self.path(name),
            PermissionsExt::from_mode(mode),
        )?)
    }

    /// A program to run in it, from its folder, with the folder's `bin` first in `PATH`.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut path = self.path("bin").into_os_string();
        path.push(":");
        path.push(std::env::var_os("PATH").unwrap_or_default());
        let mut command = Command::new("nsenter");
        command.args([
            "--net",
            "--mount",
            "--wd",
            "--target",
            &self.holder.id().to_string(),
        ]);
        command
            .env("PATH", path)
            .env("TWINLOCK_RUN_DIR", self.path("run/twinlock"));
        command.env_remove("TWINLOCK_STATE_DIR");
        command.env_remove("NOTIFY_SOCKET").arg(program);
        command
    }

    /// Runs a script in it, up to the first failure, and gives its output.
    pub fn sh(&self, script: &str) -> Result<String> {
        let output = tools::output(self.command("sh").args(["-ec", script]));
        Ok(String::from_utf8(
            output.map_err(|error| format!("{script}: {error}"))?,
        )?)
    }

    /// Makes a socket in its network.
    pub fn socket<T: Send>(&self, make: impl FnOnce() -> std::io::Result<T> + Send) -> Result<T> {
        let namespace = File::open(format!("/proc/{}/ns/net", self.holder.id()))?;
        let inside = || {
            move_into_link_name_space(namespace.as_fd(), Some(LinkNameSpaceType::Network))?;
            make()
        };
        let made = std::thread::scope(|scope| scope.spawn(inside).join());
        Ok(made.map_err(|_| "making a socket panicked")??)
    }

    /// Whether it has an answer to a ping within `seconds`.
    pub fn reaches(&self, address: &str, seconds: u32) -> bool {
        self.sh(&format!("ping -n -c 1 -i 0.2 -w {seconds} {address}"))
            .is_ok()
    }

    /// Both ends of a TCP connection from it to `address` on `server`.
    pub fn connect(&self, server: &Self, address: &str) -> Result<[TcpStream; 2]> {
        let address: IpAddr = address.parse()?;
        let listener = server.socket(|| TcpListener::bind((address, 0)))?;
        let near = self.socket(|| TcpStream::connect_timeout(&listener.local_addr()?, PATIENCE))?;
        // If the handshake's last packet is lost, this one completes it.
        (&near).write_all(&[0])?;
        rustix::net::sockopt::set_socket_timeout(
            &listener,
            rustix::net::sockopt::Timeout::Recv,
            Some(PATIENCE),
        )?;
        let ends = [near, listener.accept()?.0];
        for end in &ends {
            end.set_read_timeout(Some(PATIENCE))?;
            end.set_write_timeout(Some(PATIENCE))?;
        }
        (&ends[1]).read_exact(&mut [0])?;
        Ok(ends)
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        // Daemons that a failed test left in the background.
        let control = twinlock_vpn_daemon::Control::new(self.path("run/twinlock"));
        for name in control.interfaces().unwrap_or_default() {
            let _ = control.down(&name);
        }
        let _ = self.holder.kill();
        let _ = self.holder.wait();
    }
}

/// Waits until `condition` holds, or fails and names `what` did not happen.
pub fn until(what: &str, mut condition: impl FnMut() -> bool) -> Result {
    let start = Instant::now();
    while !condition() {
        if start.elapsed() > PATIENCE {
            return Err(format!("gave up waiting until {what}").into());
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    Ok(())
}
