//! The images under QEMU, against real servers on loopback.

mod accepted;
mod command;
mod curve448;
mod hostile;
mod lattice;
mod layout;
mod mock;
mod refused;

use std::fs;
use std::sync::LazyLock;

use anyhow::Result;
use base64ct::{Base64, Encoding};
use twinlock_firmware::{Device, Images, Scene, Twinlock};

static IMAGES: LazyLock<Images> = LazyLock::new(|| Images::build().unwrap());
static TWINLOCK: LazyLock<Twinlock> = LazyLock::new(|| Twinlock::find().unwrap());

/// A hybrid CA and server. The images are built first, so that no server waits for that.
fn scene() -> Result<Scene> {
    LazyLock::force(&IMAGES);
    Scene::new(&TWINLOCK, "mldsa87-ed448")
}

fn client(scene: &Scene) -> Device<'_> {
    Device::new(&IMAGES.client, scene)
}

/// A client with a certificate from the CA whose files start with `ca`.
fn certified_client<'a>(scene: &'a Scene, ca: &str) -> Result<Device<'a>> {
    scene.cert(&["issue", "sensor-7", "--client", "--ca", ca, "-o", "device"])?;
    Ok(client(scene)
        .set("cert", "device.crt")
        .set("key", "device.key"))
}

/// Puts `count` intermediate CAs between the scene's CA and a new certificate for its server.
fn lengthen_chain(scene: &Scene, count: usize) -> Result<()> {
    let mut issuer = String::from("ca");
    for level in 0..count {
        let name = format!("intermediate-{level}");
        let beneath = (count - 1 - level).to_string();
        scene.cert(&[
            "ca",
            &name,
            "--ca",
            &issuer,
            "--path-len",
            &beneath,
            "-o",
            &name,
        ])?;
        issuer = name;
    }
    let name = twinlock_firmware::SERVER_NAME;
    scene.cert(&["issue", name, "--ca", &issuer, "-o", "server", "--force"])
}

/// The first certificate of `server.crt`, in DER.
fn server_certificate(scene: &Scene) -> Result<Vec<u8>> {
    let pem = fs::read_to_string(scene.path().join("server.crt"))?;
    let lines = pem.lines().skip(1);
    let text: String = lines.take_while(|line| !line.starts_with('-')).collect();
    Ok(Base64::decode_vec(&text).unwrap())
}

#[track_caller]
fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "no \"{part}\" in: {text}");
}

/// The type and body of each TLS record.
fn records(mut bytes: &[u8]) -> Vec<(u8, &[u8])> {
    let mut records = Vec::new();
    while let Some(([kind, _, _, high, low], rest)) = bytes.split_first_chunk() {
        let body;
        (body, bytes) = rest.split_at(u16::from_be_bytes([*high, *low]).into());
        records.push((*kind, body));
    }
    assert!(bytes.is_empty(), "the last record is cut short");
    records
}
