//! The firmware images, and what their ELF files say of them.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use elf::{ElfBytes, abi::PT_LOAD, endian::LittleEndian};

use crate::toolchain;

/// Every image.
#[derive(Debug)]
pub struct Images {
    /// The fully hybrid client.
    pub client: Image,
    /// The same, linked at the STM32F413's addresses.
    pub client_stm32f413: Image,
    /// The baseline with X448 and Ed448 alone.
    pub classical: Image,
    /// The baseline that does not verify the chain.
    pub unverified: Image,
    /// The checks of Curve448.
    pub curve448_test: Image,
}

impl Images {
    /// Builds whatever is out of date.
    pub fn build() -> Result<Self> {
        let manifest = toolchain::workspace().join("Cargo.toml");
        let options = [
            "--release",
            "--package=twinlock-board",
            "--features=insecure-baselines",
        ];
        let files = toolchain::build(toolchain::cross_cargo()?, &manifest, &options)?;
        let image = |name: &str| {
            let path = files.iter().find(|file| file.ends_with(name));
            Image::read(path.with_context(|| format!("Cargo did not build {name}"))?)
        };
        Ok(Self {
            client: image("client")?,
            client_stm32f413: image("client-stm32f413")?,
            classical: image("insecure-classical")?,
            unverified: image("insecure-unverified")?,
            curve448_test: image("curve448-test")?,
        })
    }

    /// The image that computes SHAKE, ML-KEM and ML-DSA on request.
    pub fn lattice_test(&self) -> Result<Image> {
        Image::read(&self.client.path.with_file_name("lattice-test"))
    }
}

/// A linked program.
#[derive(Debug)]
pub struct Image {
    /// Its ELF file.
    pub path: PathBuf,
    /// What it puts in memory.
    pub segments: Vec<Segment>,
}

/// One piece of an [`Image`].
#[derive(Debug)]
pub struct Segment {
    /// Where its bytes are programmed. It is empty for variables that start as zero.
    pub stored: Range<u64>,
    /// Where it is when the program runs.
    pub running: Range<u64>,
}

impl Image {
    fn read(path: &Path) -> Result<Self> {
        let bytes = fs::read(path)?;
        let headers = ElfBytes::<LittleEndian>::minimal_parse(&bytes)?.segments();
        let loaded = headers
            .into_iter()
            .flatten()
            .filter(|h| h.p_type == PT_LOAD);
        let segments = loaded.map(|header| Segment {
            stored: header.p_paddr..header.p_paddr + header.p_filesz,
            running: header.p_vaddr..header.p_vaddr + header.p_memsz,
        });
        Ok(Self {
            path: path.into(),
            segments: segments.collect(),
        })
    }

    /// The distance from the first byte that is programmed to the last.
    pub fn flash_bytes(&self) -> u64 {
        let stored = self.segments.iter().map(|segment| &segment.stored);
        let stored = stored.filter(|range| !range.is_empty());
        let end = stored.clone().map(|range| range.end).max();
        end.unwrap_or(0) - stored.map(|range| range.start).min().unwrap_or(0)
    }
}
