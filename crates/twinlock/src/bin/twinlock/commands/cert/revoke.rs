//! `cert revoke`, `crl` and `list`: the commands of the CA's record.

use std::path::PathBuf;

use clap::{Args, ValueHint};
use twinlock::authority::{Authority, Entry, Name, RevocationReason, Serial};
use twinlock::inspect::Facts;

use super::files;
use super::life::Life;
use crate::choice::one_of;
use crate::failure::Result;
use crate::output::{Content, Destination};
use crate::passphrase::PassphraseSource;
use crate::report::print_facts;

/// The CA whose record is used.
#[derive(Args)]
struct Keeper {
    /// The CA
    #[arg(long, value_name = "PREFIX", value_hint = ValueHint::FilePath)]
    ca: PathBuf,

    /// Start PREFIX.record if it is missing, as it is for a CA made by another tool, and accept that a list
    /// lacks what was revoked before
    #[arg(long)]
    new_record: bool,

    #[command(flatten)]
    source: PassphraseSource,
}

/// Revoke a certificate
///
/// Verifiers learn of it from the next revocation list: see `cert crl`.
#[derive(Args)]
pub struct Revoke {
    /// The certificate
    #[arg(value_name = "CERT", required_unless_present_any = ["serial", "name"], value_hint = ValueHint::FilePath)]
    certificate: Option<PathBuf>,

    /// Its serial number instead, as `cert list` shows it
    #[arg(
        long,
        value_name = "HEX",
        conflicts_with = "certificate",
        allow_hyphen_values = true
    )]
    serial: Option<Serial>,

    /// Or a name: every unexpired certificate and token that has it
    #[arg(long, value_name = "NAME", conflicts_with_all = ["certificate", "serial"])]
    name: Option<Name>,

    /// Why
    #[arg(long, ignore_case = true, default_value_t,
          value_parser = one_of(RevocationReason::ALL.iter().map(|r| r.name()), RevocationReason::by_name))]
    reason: RevocationReason,

    #[command(flatten)]
    keeper: Keeper,
}

/// Make a revocation list of everything that the CA has revoked
///
/// Verifiers refuse a list that has expired, so make a new one before then.
#[derive(Args)]
#[command(mut_arg("days", |arg| arg.help("How long the list is valid").default_value("30")))]
pub struct Crl {
    #[command(flatten)]
    keeper: Keeper,

    #[command(flatten)]
    life: Life,

    #[command(flatten)]
    destination: Destination,
}

/// List what a CA has issued, and whether each is valid, expired or revoked
#[derive(Args)]
pub struct List {
    #[command(flatten)]
    keeper: Keeper,

    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Keeper {
    fn open(&self) -> Result<Authority> {
        let ca = Authority::open_with(&self.ca, self.source.callbacks())?;
        Ok(ca.may_start_record(self.new_record))
    }
}

impl Revoke {
    pub fn run(self) -> Result {
        let ca = self.keeper.open()?;
        let revoked = match (self.serial, self.name) {
            (Some(serial), _) => ca.revoke_serial(&serial, self.reason)?,
            (_, Some(name)) => ca.revoke_name(name, self.reason)?,
            _ => ca.revoke(
                &files::certificate(&self.certificate.unwrap_or_default())?,
                self.reason,
            )?,
        };
        for (certificates, verb, why) in [
            (revoked.revoked, "revoked", ""),
            (revoked.already, "already revoked", ""),
            (revoked.same_key, "revoked", ", which has the same key"),
            (
                revoked.renewals,
                "revoked",
                ", which is from the same enrolment",
            ),
        ] {
            for it in certificates {
                note!("{verb}: {} (serial {}){why}", it.names, it.serial);
            }
        }
        if revoked.tokens > 0 {
            note!("tokens cancelled: {}", revoked.tokens);
        }
        for other in revoked.still_valid {
            warn!(
                "serial {} has the same key and is still valid",
                other.serial
            );
        }
        note!(
            "It takes effect where a new list is installed; make one with `twinlock cert crl --ca {}`.",
            self.keeper.ca.display()
        );
        Ok(())
    }
}

impl Crl {
    pub fn run(self) -> Result {
        let ca = self.keeper.open()?;
        let keep = Vec::from_iter(ca.paths().into_iter().chain(self.keeper.source.file()));
        let output = self.destination.open(Content::Text, None, &keep)?;
        self.destination
            .path()
            .map_or(Ok(true), |path| ca.check_list_file(path))?;
        let name = output.to_string();
        let life = self.life.given().unwrap_or_default();
        let list = ca.publish_revocation_list(life, |pem| Ok(output.put(pem.as_bytes())?))?;
        let (number, count) = (list.number().unwrap_or_default(), list.entries().len());
        note!("revocation list: {name} (number {number}, {count} revoked)");
        if let Some(expiry) = list.next_update() {
            note!("expires:         {expiry}; replace it before then");
        }
        Ok(())
    }
}

impl List {
    pub fn run(self) -> Result {
        let describe = |entry: Entry| {
            let (status, revocation) = (entry.status(), entry.revocation.as_ref());
            Facts::new()
                .with("serial", entry.certificate.serial.to_string())
                .with("names", entry.certificate.names)
                .with("status", status)
                .with("not_after", entry.certificate.not_after.to_string())
                .with("revoked_at", revocation.map(|entry| entry.time.to_string()))
                .with("reason", revocation.map(|entry| entry.reason.name()))
        };
        let entries = self.keeper.open()?.list()?;
        let report = Facts::new().with_list("certificates", entries.into_iter().map(describe));
        print_facts(&report, self.json)
    }
}
