mod endpoints;
mod table;

use std::fmt::Display;
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use clap::{Args, ValueHint};
use twinlock::Callbacks;
use twinlock::inspect::{self, Baseline, Report, Tree};
use twinlock_crypto::Policy;
use twinlock_pki::Time;

use self::endpoints::Endpoints;
use crate::choice::policies;
use crate::failure::{About, Failure, Result, write_failure};
use crate::input::Input;
use crate::output::{Content, Destination, Output};
use crate::passphrase::PassphraseSource;

/// Find the files, keys, certificates, tunnels and servers that a quantum computer could break
///
/// It knows age, X.509, CMS, key stores, JWK, SSH, OpenPGP, WireGuard and servers' key-exchange
/// settings by their content, in base64 and in archives too. It needs no key, asks for nothing
/// and prints no secret; --passphrase-file opens PKCS#12 bundles and PKCS#8 keys. The exit status
/// is 3 if anything is below the policy, and otherwise 1 if anything could not be read or was
/// not examined.
#[derive(Args)]
pub struct Audit {
    /// The least that is acceptable
    #[arg(long, default_value = "hybrid", ignore_case = true, value_parser = policies())]
    policy: Policy,

    /// Leave out what has a path that ends with NAME, which may be a glob; may be repeated
    #[arg(long, value_name = "NAME")]
    exclude: Vec<PathBuf>,

    #[command(flatten)]
    source: PassphraseSource,

    /// Show what is new and what is gone since this --json report, and fail only for what is new
    #[arg(long, value_name = "JSON", value_hint = ValueHint::FilePath)]
    baseline: Option<PathBuf>,

    /// List every finding, not just the first few of each kind that needs attention
    #[arg(long)]
    all: bool,

    /// Print every finding as JSON
    #[arg(long)]
    json: bool,

    /// Print a CycloneDX 1.6 cryptography bill of materials
    #[arg(long, conflicts_with = "json")]
    cyclonedx: bool,

    /// Print every finding as CSV, for a spreadsheet
    #[arg(long, conflicts_with_all = ["json", "cyclonedx"])]
    csv: bool,

    /// Also write the report to FILE, as one page for a browser
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    html: Option<PathBuf>,

    /// Replace the page if it exists
    #[arg(long, requires = "html")]
    force: bool,

    #[command(flatten)]
    network: Endpoints,

    /// Files, directories to search, and endpoints: tls://, ssh://, postgres://, smtp://, imap://
    /// or ldap://, with HOST[:PORT]
    #[arg(required_unless_present = "endpoints", value_name = "PATH", value_hint = ValueHint::AnyPath)]
    paths: Vec<PathBuf>,
}

impl Audit {
    pub fn run(self) -> Result {
        let (paths, endpoints) = self.network.sort(&self.paths)?;
        let page = self.page()?;
        let baseline = self.baseline.as_deref().map(baseline).transpose()?;
        let passphrase = self.source.given()?;

        let tree = (self.exclude.iter()).fold(Tree::new(&paths), Tree::exclude);
        let mut audit = inspect::audit_with(&tree, passphrase.as_ref(), &Callbacks::new())?;
        self.network.add_to(&mut audit, &endpoints)?;

        let report = Report::new(&audit, self.policy, Time::now(), baseline.as_ref());
        if let Some(mut page) = page {
            stream(&mut page, report.html()).map_err(twinlock::Error::from)?;
            page.finish()?;
        }
        let out = io::stdout().lock();
        let printed = match () {
            () if self.html.as_deref() == Some(Path::new("-")) => Ok(()),
            () if self.cyclonedx => stream(out, report.cyclonedx()),
            () if self.json => stream(out, report.json()),
            () if self.csv => stream(out, report.csv()),
            () => stream(out, table::text(&report, self.all)),
        };
        printed.map_err(|error| write_failure("standard output", error))?;
        status(&report)
    }

    /// It is opened first, so that a long audit does not end in a refusal.
    fn page(&self) -> Result<Option<Output>> {
        if self.html.as_deref() == Some(Path::new("-")) && (self.json || self.csv || self.cyclonedx)
        {
            return Err(Failure::usage("standard output cannot take two reports")
                .hint("name a file for --html"));
        }
        let inputs = self.paths.iter().chain(&self.baseline);
        let inputs = (self.source).files_with(inputs.chain(&self.network.endpoints));
        let open = |path: &PathBuf| {
            let (output, force) = (Some(path.clone()), self.force);
            let page = Destination { output, force }.open(Content::Text, None, &inputs)?;
            // It could be one of the keys that the audit is about to report.
            let mut start = Vec::new();
            if path.is_file() && path != Path::new("-") {
                twinlock::read::open(path)?
                    .take(15)
                    .read_to_end(&mut start)?;
            }
            if !b"<!doctype html>".starts_with(&start) {
                let cause = format!("{} is not an earlier page", path.display());
                return Err(Failure::new(cause).hint("write to another name"));
            }
            Ok(page)
        };
        self.html.as_ref().map(open).transpose()
    }
}

fn baseline(path: &Path) -> Result<Baseline> {
    let mut input = Input::open(Some(path))?;
    let file = input.read_all(Baseline::MAX_LEN)?.ok_or_else(|| {
        Failure::new(format!("{input} is over 256 MiB, too large for a baseline"))
            .hint("audit the directories apart, each with its own")
    })?;
    Baseline::parse(file.expose()).about(input)
}

fn stream(out: impl Write, text: impl Display) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(64 << 10, out);
    write!(out, "{text}").and_then(|()| out.flush())
}

fn status(report: &Report<'_>) -> Result {
    let incomplete = |what| Failure::new(format!("the audit is incomplete: {what}"));
    let unreadable = report.audit.unreadable.len();
    match (report.failures(), unreadable, report.newly_not_examined()) {
        (0, 0, 0) => Ok(()),
        (0, 0, count) => Err(incomplete(format!("{count} not examined")).hint(
            "unpack them, open them with --passphrase-file, or leave them out with --exclude",
        )),
        (0, count, _) if report.audit.endpoints > 0 => {
            Err(incomplete(format!("{count} could not be reached or read"))
                .hint("see each one's reason in the report"))
        }
        (0, count, _) => Err(incomplete(format!("{count} could not be read"))
            .hint("check their names and permissions, or leave them out with --exclude")),
        (below, ..) => Err(Failure::too_weak(format!(
            "{below} of {} {}findings {} below the {} policy",
            report.fresh().count(),
            report.gone().map_or("", |_| "new "),
            if below == 1 { "is" } else { "are" },
            report.policy,
        ))),
    }
}
