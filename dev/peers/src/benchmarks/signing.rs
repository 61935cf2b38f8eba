//! Signing and verifying 1 GiB in both formats, each command run as a process.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use twinlock_crypto::sign::{self, stream};
use twinlock_keys::sign_key;
use twinlock_keys::signature_file::SignatureFile;
use twinlock_peers::{Result, pki_tools, tools};

use super::files::in_memory;
use crate::measure::{interleave, run_time};
use crate::table::{Row, Unit};

/// From memory, with the default algorithm.
pub fn files() -> Result<Vec<Row>> {
    let directory = tempfile::tempdir_in(in_memory())?;
    let path = |name| directory.path().join(name);
    let command = |program: &Path, arguments: &str| {
        let mut command = Command::new(program);
        command.current_dir(&directory).args(arguments.split(' '));
        command
    };
    let text = |program, arguments| -> Result<String> {
        let printed = tools::output(&mut command(program, arguments))?;
        Ok(String::from_utf8(printed)?.trim().into())
    };
    let time = |program, arguments| run_time(&mut command(program, arguments));
    let (ours, minisign) = (&tools::twinlock()?, &tools::find("minisign")?);
    let (openssl, xkcp) = (&pki_tools::openssl()?, &build_xkcp()?);

    let (mut data, block) = (
        File::create(path("data"))?,
        twinlock_testkit::noise(1, 1 << 20),
    );
    (0..1024).try_for_each(|_| data.write_all(&block))?;
    text(ours, "keygen --sign -o key")?;
    text(ours, "sign -k key -o 1.sig data")?;
    text(ours, "sign -k key --format 2 -o 2.sig data")?;
    text(minisign, "-G -W -s mini -p mini.pub")?;
    text(minisign, "-S -s mini -m data")?;

    // What we signed is the digest that the limit computes.
    let digest = hex::decode(text(xkcp, "data 1")?)?[..].try_into()?;
    let key = sign_key::read_public(&fs::read(path("key.pub"))?, sign::ALL)?;
    let file = SignatureFile::read(&fs::read(path("2.sig"))?)?.ok_or("no signature")?;
    stream::verify_kt256(&*key, b"", &digest, &file.signature)?;

    let on_every_core = format!("data {}", std::thread::available_parallelism()?);
    let bare_sha512 = || -> Result<f64> {
        let report = text(
            openssl,
            "speed -mr -elapsed -seconds 1 -bytes 262144 -evp sha512",
        )?;
        let rate: f64 = report.rsplit(':').next().unwrap_or_default().parse()?;
        Ok(f64::from(1 << 30) / rate)
    };
    let [
        sign_1,
        sign_2,
        sign_peer,
        verify_1,
        verify_2,
        verify_peer,
        dgst,
        sha512,
        kt256,
    ] = interleave(
        5,
        [
            &mut || time(ours, "sign -k key data"),
            &mut || time(ours, "sign -k key --format 2 data"),
            &mut || time(minisign, "-S -s mini -m data"),
            &mut || time(ours, "verify -k key.pub -s 1.sig data"),
            &mut || time(ours, "verify -k key.pub -s 2.sig data"),
            &mut || time(minisign, "-V -p mini.pub -m data"),
            &mut || time(openssl, "dgst -sha512 data"),
            &mut || bare_sha512(),
            &mut || time(xkcp, &on_every_core),
        ],
    )?;

    let (minisign, mut rows) = (text(minisign, "-v")?, Vec::new());
    for (job, first, second, theirs) in [
        ("sign", sign_1, sign_2, sign_peer),
        ("verify", verify_1, verify_2, verify_peer),
    ] {
        let row = |format, peer: &str, ours, theirs| {
            let name = format!("{job} 1 GiB, format {format}");
            Row::new(name, peer, Unit::Seconds, ours, theirs)
        };
        rows.extend([
            (row(2, &minisign, &second, &theirs).target(1.5)).limit(&kt256),
            (row(1, "openssl dgst -sha512", &first, &dgst).target(1.0 / 1.1)).limit(&sha512),
            row(1, &minisign, &first, &theirs),
        ]);
    }
    Ok(rows)
}

/// Builds the program in `xkcp/`, which needs libclang, and gives its path.
fn build_xkcp() -> Result<PathBuf> {
    let target = std::env::current_exe()?.with_file_name("xkcp-peer");
    tools::output(
        Command::new(env!("CARGO"))
            .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/xkcp"))
            .args(["build", "--quiet", "--release", "--locked", "--target-dir"])
            .arg(&target),
    )?;
    Ok(target.join("release/xkcp"))
}
