//! The cost of a connection, from classical to fully hybrid.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::{Device, Image, Images, MESSAGE, Run, Scene, Twinlock, answer};

/// The RAM that the `hybrid` connection may take, and so may refusing what is over a limit.
pub const RAM_BUDGET: u64 = 90_000;
/// The RAM that the tests allow a server which goes as far as every limit.
pub const WORST_RAM: u64 = 240_000;

/// The most that the `hybrid` row may show.
const BUDGET: [(&str, u64); 3] = [
    ("instructions", 20_000_000),
    ("ram_bytes", RAM_BUDGET),
    ("flash_bytes", 400_000),
];

/// The numbers that an image reports.
const REPORTED: [&str; 11] = [
    "setup_instructions",
    "instructions",
    "instructions_with_message",
    "stack_bytes",
    "heap_bytes",
    "heap_live_bytes",
    "static_bytes",
    "bytes_sent",
    "bytes_received",
    "bytes_sent_with_message",
    "bytes_received_with_message",
];

/// One connection of each kind.
#[derive(Debug)]
pub struct Table {
    classical: Row,
    unverified: Row,
    hybrid: Row,
    mutual: Row,
    stm32f413_flash_bytes: u64,
}

impl Table {
    /// Makes the connections, with new keys. Progress goes to standard error.
    pub fn measure(images: &Images, twinlock: &Twinlock) -> Result<Self> {
        let scene = Scene::new(twinlock, "ed448")?;
        let server = scene.serve_classical()?;
        let classical = Row::measure("classical", &images.classical, &scene, |device| {
            device.connect(server.address())
        })?;

        let scene = Scene::new(twinlock, "mldsa87-ed448")?;
        let server = scene.serve(&[])?;
        let connect = |device: Device<'_>| device.connect(server.address());
        let unverified = Row::measure("hybrid-unverified", &images.unverified, &scene, connect)?;
        let hybrid = Row::measure("hybrid", &images.client, &scene, connect)?;

        scene.cert(&["issue", "device", "--client", "--ca", "ca", "-o", "device"])?;
        let server = scene.serve(&["--client-ca", "ca.crt"])?;
        let mutual = Row::measure("hybrid-mutual", &images.client, &scene, |device| {
            let device = device.set("cert", "device.crt").set("key", "device.key");
            device.connect(server.address())
        })?;
        Ok(Self {
            classical,
            unverified,
            hybrid,
            mutual,
            stm32f413_flash_bytes: images.client_stm32f413.flash_bytes(),
        })
    }

    /// Fails if a headline figure is over its budget.
    pub fn check_budget(&self) -> Result<()> {
        for (name, most) in BUDGET {
            let figure = self.hybrid.figures[name];
            ensure!(
                figure <= most,
                "{name} is {figure}, over its budget of {most}"
            );
        }
        Ok(())
    }

    /// The fully hybrid row's headline figures, and every row under `rows`.
    pub fn to_json(&self) -> Value {
        let hybrid = &self.hybrid.figures;
        json!({
            "instructions": hybrid["instructions"],
            "ram_bytes": hybrid["ram_bytes"],
            "flash_bytes": hybrid["flash_bytes"],
            "stm32f413_flash_bytes": self.stm32f413_flash_bytes,
            "rows": self.rows().map(Row::to_json),
        })
    }

    fn rows(&self) -> [&Row; 4] {
        [
            &self.classical,
            &self.unverified,
            &self.hybrid,
            &self.mutual,
        ]
    }
}

/// A line for each figure, and a column for each connection.
impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const LINES: [(&str, &str); 12] = [
            ("instructions, handshake", "instructions"),
            ("  with the message", "instructions_with_message"),
            ("instructions, set-up", "setup_instructions"),
            ("RAM", "ram_bytes"),
            ("  stack", "stack_bytes"),
            ("  heap", "heap_bytes"),
            ("  static", "static_bytes"),
            ("flash", "flash_bytes"),
            ("sent, handshake", "bytes_sent"),
            ("  with the message", "bytes_sent_with_message"),
            ("received, handshake", "bytes_received"),
            ("  with the message", "bytes_received_with_message"),
        ];
        let mut line = |label: &str, cells: [String; 4]| {
            let cells = cells.map(|cell| format!("{cell:>19}")).concat();
            writeln!(f, "{label:23}{cells}")
        };
        line("", self.rows().map(|row| row.name.into()))?;
        line("key exchange", self.rows().map(|row| row.group.clone()))?;
        for (label, name) in LINES {
            line(label, self.rows().map(|row| with_commas(row.figures[name])))?;
        }
        write!(
            f,
            "\nSizes are in bytes. Instructions are emulated, and are not cycles on a board."
        )
    }
}

#[derive(Debug)]
struct Row {
    name: &'static str,
    group: String,
    cipher_suite: String,
    figures: BTreeMap<&'static str, u64>,
}

impl Row {
    fn measure(
        name: &'static str,
        image: &Image,
        scene: &Scene,
        connect: impl FnOnce(Device<'_>) -> Result<Run>,
    ) -> Result<Self> {
        eprintln!("connecting: {name}");
        let run = connect(Device::new(image, scene))?.succeeded()?;
        ensure!(run.reply == answer(MESSAGE), "the device got a wrong reply");
        let mut figures = BTreeMap::new();
        for figure in REPORTED {
            figures.insert(figure, run.number(figure)?);
        }
        let ram = run.ram_bytes()?;
        figures.extend([("ram_bytes", ram), ("flash_bytes", image.flash_bytes())]);
        Ok(Self {
            name,
            group: run.value("group")?.into(),
            cipher_suite: run.value("cipher_suite")?.into(),
            figures,
        })
    }

    fn to_json(&self) -> Value {
        let mut row = json!(self.figures);
        row["name"] = json!(self.name);
        row["group"] = json!(self.group);
        row["cipher_suite"] = json!(self.cipher_suite);
        row
    }
}

fn with_commas(number: u64) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", with_commas(number / 1000), number % 1000),
    }
}
