//! Getting Rust's libraries for the Cortex-M4, and running Cargo with them.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, anyhow};
use serde_json::Value;

use crate::process::output;

/// The Cortex-M4 with its floating-point unit.
pub const TARGET: &str = "thumbv7em-none-eabihf";

/// Cargo, set to compile for [`TARGET`].
///
/// A missing target is added with rustup. Where that fails, `core` and `alloc` are
/// built once from conda-forge's copy of their source.
pub fn cross_cargo() -> Result<Command> {
    // With its loops unrolled, SHA-2 takes 30 KB more flash.
    let mut flags = vec![String::from("--cfg=sha2_backend_soft=\"compact\"")];
    flags.extend(source_roots().map(|root| format!("--remap-path-prefix={}=", root.display())));
    if !target_is_installed()? {
        flags.extend(sysroot()?.map(|path| format!("--sysroot={}", path.display())));
    }
    let mut cargo = cargo();
    // Flags meant for the host would change the figures, or not compile at all.
    cargo.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
    cargo.env("CARGO_BUILD_TARGET", TARGET);
    Ok(cargo)
}

/// What to cut from the paths in panic messages, so that the flash figure does not depend on
/// where the repository and Cargo's downloads are.
fn source_roots() -> impl Iterator<Item = PathBuf> {
    let home = env::var_os("CARGO_HOME").map(PathBuf::from);
    let home = home.or_else(|| Some(env::home_dir()?.join(".cargo")));
    let registries = home.and_then(|home| fs::read_dir(home.join("registry/src")).ok());
    let registries = registries.into_iter().flatten().flatten();
    let repository = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2);
    let crates = repository.map(|repository| repository.join("crates"));
    registries.map(|entry| entry.path()).chain(crates)
}

pub(crate) fn cargo() -> Command {
    Command::new(env::var_os("CARGO").unwrap_or("cargo".into()))
}

/// The firmware's workspace.
pub(crate) fn workspace() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
}

/// Runs `cargo build` with its progress on standard error, and returns the files that it made.
pub(crate) fn build(mut cargo: Command, manifest: &Path, options: &[&str]) -> Result<Vec<PathBuf>> {
    cargo.args([
        "build",
        "--locked",
        "--message-format=json-render-diagnostics",
    ]);
    cargo.arg("--manifest-path").arg(manifest).args(options);
    let mut files = Vec::new();
    for line in output(cargo.stderr(Stdio::inherit()))?.lines() {
        let message: Value = serde_json::from_str(line)?;
        let names = message["filenames"].as_array().into_iter().flatten();
        files.extend(names.filter_map(Value::as_str).map(PathBuf::from));
    }
    Ok(files)
}

fn rustc(arguments: &[&str]) -> Result<String> {
    let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()));
    Ok(output(rustc.args(arguments))?.trim().into())
}

fn target_is_installed() -> Result<bool> {
    Ok(Path::new(&rustc(&["--print", "target-libdir", "--target", TARGET])?).is_dir())
}

/// `None` if rustup has added the target, so that no sysroot of ours is needed.
fn sysroot() -> Result<Option<PathBuf>> {
    let banner = rustc(&["--version"])?;
    let version = banner.split(' ').nth(1).context("rustc gave no version")?;
    let cache = workspace().join("target");
    let sysroot = cache.join(format!("sysroot-{version}"));
    if sysroot.is_dir() {
        return Ok(Some(sysroot));
    }
    eprintln!("adding the {TARGET} target with rustup");
    let added = output(Command::new("rustup").args(["target", "add", TARGET]));
    if added.is_ok() && target_is_installed()? {
        return Ok(None);
    }
    let rustup = added
        .err()
        .unwrap_or(anyhow!("rustup manages another rustc"));
    eprintln!("{rustup}\nbuilding core and alloc from conda-forge's rust-src instead");
    fs::create_dir_all(&cache)?;
    build_sysroot(version, &cache, &sysroot).with_context(|| {
        format!("Rust's {TARGET} target is missing; run `rustup target add {TARGET}`")
    })?;
    Ok(Some(sysroot))
}

fn build_sysroot(version: &str, cache: &Path, sysroot: &Path) -> Result<()> {
    let scratch = tempfile::tempdir_in(cache)?;
    let [source, built, staged] = ["source", "built", "staged"].map(|dir| scratch.path().join(dir));
    let mut install = Command::new("micromamba");
    install.args(["create", "--quiet", "--yes", "--channel", "conda-forge"]);
    output(
        install
            .arg("--prefix")
            .arg(&source)
            .arg(format!("rust-src={version}")),
    )?;

    // The standard library's own crates use unstable features.
    let mut cargo = cargo();
    let flags = [
        "-Zforce-unstable-if-unmarked",
        "-Cembed-bitcode=yes",
        "-Cpanic=abort",
    ];
    cargo.env("RUSTC_BOOTSTRAP", "1");
    cargo.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
    cargo.env("CARGO_TARGET_DIR", built);
    let manifest = source.join("lib/rustlib/src/rust/library/alloc/Cargo.toml");
    let options = [
        "--release",
        "--target",
        TARGET,
        "--features",
        "compiler-builtins-mem",
    ];
    let files = build(cargo, &manifest, &options)?;

    let libraries = staged.join("lib/rustlib").join(TARGET).join("lib");
    fs::create_dir_all(&libraries)?;
    for file in files
        .iter()
        .filter(|file| file.extension() == Some("rlib".as_ref()))
    {
        fs::copy(file, libraries.join(file.file_name().unwrap_or_default()))?;
    }
    // Only a whole sysroot gets the name that later runs look for.
    Ok(fs::rename(staged, sysroot)?)
}
