//! `twinlock-lab bench`: the sizes and times of any schemes in the catalogue.

use super::specimen::{self, KEM_OPERATIONS, SIGNATURE_OPERATIONS};
use super::table::{NONE, Table, Unit};
use super::timing::{Bench, Timings};
use super::{Paper, Run};
use crate::catalog::{self, Family, Scheme, Status};
use crate::failure::Result;

#[derive(clap::Args)]
pub struct Args {
    /// Names from `twinlock-lab list`
    #[arg(required = true, value_name = "SCHEME")]
    schemes: Vec<String>,
    #[command(flatten)]
    run: Run,
}

pub fn run(args: &Args) -> Result {
    let mut schemes: Vec<(Scheme, Family)> = Vec::new();
    for name in &args.schemes {
        let (scheme, family) = catalog::find(name)?;
        if scheme.signature().is_err() {
            // What is neither needs liboqs, and this says so.
            scheme.any_kem()?;
        }
        if schemes
            .iter()
            .all(|(other, _)| other.name() != scheme.name())
        {
            schemes.push((scheme, family));
        }
    }
    args.run.report("benchmarks", |bench| {
        bench.announce("bench".into());
        Ok(vec![("bench", measure(&schemes, bench)?)])
    })
}

fn measure(schemes: &[(Scheme, Family)], bench: &Bench) -> Result<Paper> {
    let mut kems = Timings::new(Table::new("KEMs", "", &KEM_OPERATIONS), Unit::Cycles);
    let mut signatures = Timings::new(
        Table::new("Signatures", "", &SIGNATURE_OPERATIONS),
        Unit::Cycles,
    );
    for (scheme, family) in schemes {
        let (name, mut sizes) = (scheme.name(), Table::new("", "", &[]));
        let times = if let Scheme::Signature(_) = scheme {
            specimen::add_signature(
                name,
                (&mut sizes, [NONE; 3]),
                Some((&mut signatures, [NONE; 3])),
            )?;
            &mut signatures
        } else {
            specimen::add_kem(name, (&mut sizes, [NONE; 4]), Some((&mut kems, [NONE; 3])))?;
            &mut kems
        };
        times.table.entries.extend(sizes.entries);
        if family.status == Status::Broken {
            let rows = times
                .table
                .entries
                .iter_mut()
                .filter(|entry| entry.subject == name);
            rows.for_each(|entry| entry.note = Some("broken; `twinlock-lab list` says why"));
        }
    }
    let mut tables = Vec::from(bench.measure([kems, signatures])?);
    tables.retain(|table| !table.entries.is_empty());
    Ok(Paper {
        title: "Sizes and times",
        setting: "",
        judged: "Keys are loaded beforehand, except that a single-use key is new in every run and encapsulation \
            starts from its bytes. A signed message has 32 bytes. A private key is counted in its expanded form, if it has one.",
        caution: "A time is that of one implementation, and says nothing of security.",
        claims: Vec::new(),
        tables,
    })
}
