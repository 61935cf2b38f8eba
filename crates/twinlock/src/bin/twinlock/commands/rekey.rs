use std::num::NonZero;
use std::path::PathBuf;

use clap::{ArgGroup, Args, ValueHint};
use serde_json::{Value, json};
use twinlock::files::{Identity, Recipient, default_identity};
use twinlock::{Callbacks, Level};
use twinlock_age::AnyIdentity;
use twinlock_migrate::Tree;
use twinlock_migrate::rekey::{Error, FileError, FileReport, Job, Options, Outcome, Plan, Report};

use super::encrypt::recipients::Recipients;
use crate::failure::{Failure, Result};
use crate::identity;
use crate::passphrase::PassphraseSource;
use crate::progress::Progress;
use crate::report::{json_text, note, print, safe, warn};
use crate::wording::with_options;

/// Re-encrypt age files, or whole directories of them, to new keys
///
/// Each file is replaced in one step, and only once all of it has been authenticated and its
/// replacement is on disk. If the work is interrupted, run the same command again. Copies made
/// earlier still open with the old keys.
#[derive(Args)]
#[command(
    group(ArgGroup::new("to").required(true).multiple(true).args(["recipients", "recipient_files"])),
    after_help = "Example:\n  twinlock rekey -i old.key -i new.key -R team.pub backups/"
)]
pub struct Rekey {
    /// Private keys (age, SSH or plugin): the old ones, and one that is in the new list; may be
    /// repeated [default: your default identity]
    #[arg(short, long = "identity", value_name = "FILE", value_hint = ValueHint::FilePath)]
    identities: Vec<PathBuf>,

    /// Also try the program age-plugin-PLUGIN, for plugins that need no key file
    #[arg(short = 'j', long = "plugin", value_name = "PLUGIN")]
    plugins: Vec<String>,

    #[command(flatten)]
    to: Recipients,

    #[command(flatten)]
    source: PassphraseSource,

    /// Check that every file opens, show what would happen, and change nothing
    #[arg(short = 'n', long)]
    dry_run: bool,

    /// Accept a new list that none of the private keys can open
    #[arg(long)]
    allow_lockout: bool,

    /// Accept recipients that a quantum computer could break
    #[arg(long)]
    allow_classical: bool,

    /// Leave out files and directories whose path ends with NAME; may be repeated
    #[arg(long, value_name = "NAME")]
    exclude: Vec<PathBuf>,

    /// Keep the journal in FILE [default: .twinlock-rekey.journal in the first PATH]
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    journal: Option<PathBuf>,

    /// Work on N files at once [default: four a core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZero<u8>>,

    /// Print JSON
    #[arg(long)]
    json: bool,

    /// Files, and directories to search for age files
    #[arg(required = true, value_name = "PATH", value_hint = ValueHint::AnyPath)]
    paths: Vec<PathBuf>,
}

impl Rekey {
    pub fn run(self) -> Result {
        let callbacks = self.source.callbacks();
        let list = Recipient::distinct(&self.to.read(&callbacks)?);
        let identities = self.identities(&callbacks)?;
        // Every passphrase is asked for now, so that the work can then be left alone.
        let mut keys = Vec::new();
        for identity in &identities {
            keys.extend(identity.keys()?);
        }
        keys.sort_by_key(|key| matches!(key, AnyIdentity::Plugin(_)));
        let keys: Vec<&dyn twinlock_age::Identity> = keys.into_iter().map(|key| key as _).collect();
        let job = Job::new(&keys, &list, self.options()).map_err(|error| match error {
            Error::Age(error) => Recipient::refusal(error, &list).into(),
            Error::Lockout => Failure::new(error).hint(
                "add the new private key with another -i, or add --allow-lockout if the files are for others",
            ),
            other => other.into(),
        })?;
        if job.level() == Level::Classical {
            warn("the new list is classical: a quantum computer could open these files");
        }

        let tree = (self.exclude.iter()).fold(Tree::new(&self.paths), Tree::exclude);
        let plan = Plan::of(&tree);
        twinlock_fs::clean_up_on_signals()?;
        let progress = Progress::new(Some(plan.bytes()));
        progress.clone().start(true);
        let report = job.run(&plan, &move |bytes| progress.advance(bytes));
        let report = report.map_err(|error| {
            Failure::new(error)
                .hint("no file was changed; --journal FILE puts the journal elsewhere")
        })?;
        if report.files.is_empty() {
            return Err(Failure::new("no age files were found").hint("check the paths"));
        }
        let printed = print(&match self.json {
            true => json_text(&self.to_json(&report)),
            false => report.files.iter().map(|file| self.line(file)).collect(),
        });
        self.conclude(&report).and(printed)
    }

    fn identities(&self, callbacks: &Callbacks) -> Result<Vec<Identity>> {
        let mut identities = identity::read_all(&self.identities, &self.plugins, callbacks)?;
        if identities.is_empty() {
            identities.push(default_identity::load(callbacks)?.ok_or_else(|| {
                Failure::usage("there is no private key to open the files with")
                    .hint("give the old key with -i FILE")
            })?);
        }
        Ok(identities)
    }

    fn options(&self) -> Options {
        let options = Options::new()
            .dry_run(self.dry_run)
            .allow_classical(self.allow_classical)
            .allow_lockout(self.allow_lockout);
        let options = self.journal.iter().fold(options, Options::journal);
        (self.jobs.into_iter()).fold(options, |options, jobs| options.threads(jobs.into()))
    }

    fn status(&self, outcome: &Outcome) -> &'static str {
        match outcome {
            Outcome::Rekeyed { .. } if self.dry_run => "would rekey",
            Outcome::Rekeyed { .. } => "rekeyed",
            Outcome::AlreadyDone => "already done",
            Outcome::Skipped(_) => "skipped",
            _ => "failed",
        }
    }

    fn line(&self, FileReport { path, outcome, .. }: &FileReport) -> String {
        let detail = match outcome {
            Outcome::Rekeyed { before, after } => format!(" (recipients: {before} -> {after})"),
            _ => reason(outcome).map_or(String::new(), |reason| format!(": {reason}")),
        };
        let status = self.status(outcome);
        safe(format_args!("{status:12}  {}{detail}", path.display())) + "\n"
    }

    fn to_json(&self, report: &Report) -> Value {
        let file = |FileReport { path, outcome, .. }: &FileReport| {
            let counts = match outcome {
                Outcome::Rekeyed { before, after } => Some((before, after)),
                _ => None,
            };
            json!({
                "path": path.to_string_lossy(),
                "status": self.status(outcome),
                "recipients_before": counts.map(|counts| counts.0),
                "recipients_after": counts.map(|counts| counts.1),
                "reason": reason(outcome),
            })
        };
        json!({
            "complete": report.is_complete(),
            "dry_run": self.dry_run,
            "files": report.files.iter().map(file).collect::<Value>(),
            "other_files": report.other_files,
            "journal": report.journal.as_ref().map(|path| path.to_string_lossy()),
        })
    }

    /// The totals, and the exit status.
    fn conclude(&self, report: &Report) -> Result {
        let outcomes = || report.files.iter().map(|file| &file.outcome);
        let statuses = [
            "rekeyed",
            "would rekey",
            "already done",
            "skipped",
            "failed",
        ];
        let count = |status| outcomes().filter(|it| self.status(it) == status).count();
        let totals: Vec<_> = (statuses.into_iter().map(|status| (status, count(status))))
            .chain([("not age files", report.other_files)])
            .filter(|(_, count)| *count > 0)
            .map(|(status, count)| format!("{status}: {count}"))
            .collect();
        note(totals.join(", "));
        let narrowed = outcomes()
            .filter(|it| matches!(it, Outcome::Rekeyed { before, after } if after < before))
            .count();
        if narrowed > 0 {
            warn!(
                "the new list is shorter than that of {narrowed} of the files; check that nobody is left out"
            );
        }
        if report.is_complete() {
            return Ok(());
        }
        if let Some(journal) = &report.journal {
            note!("the journal {} is kept", journal.display());
        }
        Err(match self.dry_run {
            true => Failure::new("some files could not be rekeyed")
                .hint("see to those that failed or have hard links; nothing was changed"),
            false => Failure::new("some files were left as they were, so keep the old keys").hint(
                "see to those that failed or have hard links, and run this again: it does only what is left",
            ),
        })
    }
}

fn reason(outcome: &Outcome) -> Option<String> {
    match outcome {
        Outcome::Skipped(reason) => Some(reason.to_string()),
        Outcome::Failed(FileError::Age(twinlock_age::Error::NoMatch)) => {
            Some("no key matches it; add its private key with -i".into())
        }
        Outcome::Failed(error) => Some(with_options(error)),
        _ => None,
    }
}
