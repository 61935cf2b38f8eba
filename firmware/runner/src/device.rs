//! Booting an image on QEMU's mps2-an386, and reading what it reports.

use std::fs::{self, File};
use std::net::SocketAddr;
use std::process::Stdio;

use anyhow::{Context, Result, ensure};

use crate::process::{Running, wait_for};
use crate::{Image, SERVER_NAME, Scene};

/// An emulated board that is ready to boot.
#[derive(Debug)]
#[must_use]
pub struct Device<'a> {
    image: &'a Image,
    scene: &'a Scene,
    settings: Vec<(&'a str, &'a str)>,
}

impl<'a> Device<'a> {
    /// Set to trust the scene's CA, expect its server, and send its message.
    pub fn new(image: &'a Image, scene: &'a Scene) -> Self {
        let settings = vec![
            ("name", SERVER_NAME),
            ("ca", "ca.crt"),
            ("message", "message"),
            ("reply", "reply"),
        ];
        Self {
            image,
            scene,
            settings,
        }
    }

    /// Adds or replaces one of the image's settings. Files are those of the scene.
    pub fn set(mut self, name: &'a str, value: &'a str) -> Self {
        self.settings.retain(|setting| setting.0 != name);
        self.settings.push((name, value));
        self
    }

    /// Runs to the end, with the UART wired to a TCP connection to `server`.
    pub fn connect(self, server: SocketAddr) -> Result<Run> {
        let (host, port) = (server.ip(), server.port());
        self.boot(&format!("socket,host={host},port={port},nodelay=on"))
    }

    /// Runs to the end, with nothing on the UART.
    pub fn run_alone(self) -> Result<Run> {
        self.boot("null")
    }

    fn boot(self, wire: &str) -> Result<Run> {
        let file = |name| self.scene.path().join(name);
        let mut semihosting = String::from("enable=on,target=native");
        for (name, value) in &self.settings {
            semihosting += &format!(",arg={name}={value}");
        }
        fs::write(file("reply"), [])?;
        let console = File::create(file("console"))?;

        let mut qemu = self.scene.command("qemu-system-arm".as_ref());
        qemu.args([
            "-machine",
            "mps2-an386",
            "-display",
            "none",
            "-monitor",
            "none",
        ]);
        qemu.args(["-icount", "shift=7", "-semihosting-config", &semihosting]);
        qemu.args(["-chardev", &format!("{wire},id=wire,logfile=sent")]);
        qemu.args(["-serial", "chardev:wire", "-kernel"])
            .arg(&self.image.path);
        qemu.stdin(Stdio::null())
            .stdout(console.try_clone()?)
            .stderr(console);
        let mut qemu = Running::start(&mut qemu)?;
        let status = wait_for(|| qemu.status())?;

        let console = String::from_utf8_lossy(&fs::read(file("console"))?).into_owned();
        let status = status.with_context(|| format!("the device did not finish:\n{console}"))?;
        let sent = fs::read(file("sent"));
        Ok(Run {
            success: status.success(),
            sent: sent.with_context(|| format!("QEMU did not start:\n{console}"))?,
            reply: fs::read(file("reply"))?,
            console,
        })
    }
}

/// What came of one boot.
#[derive(Debug)]
pub struct Run {
    /// Whether the image ended with status 0.
    pub success: bool,
    /// All that the image and QEMU printed.
    pub console: String,
    /// Every byte that left the UART, as QEMU recorded it.
    pub sent: Vec<u8>,
    /// The server's answer, as the image decrypted it.
    pub reply: Vec<u8>,
}

impl Run {
    /// An error, with the console in it, unless the image succeeded.
    pub fn succeeded(self) -> Result<Self> {
        ensure!(self.success, "the device failed:\n{}", self.console);
        Ok(self)
    }

    /// The value of every `name=value` line with that name.
    pub fn values(&self, name: &str) -> impl Iterator<Item = &str> {
        let lines = self.console.lines();
        lines.filter_map(move |line| line.strip_prefix(name)?.strip_prefix('='))
    }

    /// The first of them.
    pub fn value(&self, name: &str) -> Result<&str> {
        let first = self.values(name).next();
        first.with_context(|| format!("the device did not report {name}:\n{}", self.console))
    }

    /// The first of them, as a number.
    pub fn number(&self, name: &str) -> Result<u64> {
        Ok(self.value(name)?.parse()?)
    }

    /// The peaks of the stack and of the heap, and the static variables.
    pub fn ram_bytes(&self) -> Result<u64> {
        let parts = ["stack_bytes", "heap_bytes", "static_bytes"];
        parts.into_iter().map(|name| self.number(name)).sum()
    }
}
