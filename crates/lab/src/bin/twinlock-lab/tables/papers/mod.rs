//! One module a paper: its published figures, how each is measured, and its claims.

mod etm;
mod hpke;
mod hppk;
pub mod tls;
mod wireguard;

use super::Paper;
use super::timing::Bench;
use crate::failure::Result;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum PaperId {
    /// ML-KEM+, the encrypt-then-MAC KEM
    Etm,
    /// The HPPK KEM and signature
    Hppk,
    /// Post-quantum HPKE with Kyber and SIKE
    Hpke,
    /// Fully hybrid TLS 1.3
    Tls,
    /// KEM-WireGuard
    Wireguard,
}

impl PaperId {
    pub fn name(self) -> &'static str {
        match self {
            Self::Etm => "etm",
            Self::Hppk => "hppk",
            Self::Hpke => "hpke",
            Self::Tls => "tls",
            Self::Wireguard => "wireguard",
        }
    }

    pub(super) fn measure(self, bench: &Bench) -> Result<Paper> {
        match self {
            Self::Etm => etm::measure(bench),
            Self::Hppk => hppk::measure(bench),
            Self::Hpke => hpke::measure(bench),
            Self::Tls => tls::measure(bench),
            Self::Wireguard => wireguard::measure(bench),
        }
    }
}
