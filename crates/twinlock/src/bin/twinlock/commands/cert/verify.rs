//! `cert verify`.

use std::path::PathBuf;

use clap::{Args, ValueHint};
use twinlock::inspect::Facts;
use twinlock::{keys, trust};
use twinlock_crypto::Policy;
use twinlock_pki::{Algorithms, Chain, Fault, Link, Name, Purpose, Time, Verifier, file};

use crate::choice::policies;
use crate::failure::{About, Failure, Result};
use crate::input::{read_key_file, read_whole};
use crate::passphrase::PassphraseSource;
use crate::report::print_facts;
use crate::wording::with_options;

/// Check a certificate's chain, and that every link of it meets the policy
///
/// Exit status: 0 good, 1 not valid, 3 valid but weaker than the policy.
#[derive(Args)]
pub struct Verify {
    /// The certificate, with its intermediates in any order [default: standard input]
    #[arg(value_name = "CERT", value_hint = ValueHint::FilePath)]
    certificate: Option<PathBuf>,

    /// The CA certificates to trust; may be repeated
    #[arg(long, value_name = "FILE", required = true, value_hint = ValueHint::FilePath)]
    ca: Vec<PathBuf>,

    /// A name that the certificate must be valid for; may be repeated
    #[arg(long, value_name = "NAME")]
    name: Vec<Name>,

    /// Revocation lists, among them a current one from the certificate's issuer; may be repeated
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    crl: Vec<PathBuf>,

    /// The least that every key in the chain must be
    #[arg(long, ignore_case = true, default_value_t, value_parser = policies())]
    policy: Policy,

    /// Require that it is for a TLS server
    #[arg(long)]
    server: bool,

    /// Require that it is for a TLS client
    #[arg(long, conflicts_with = "server")]
    client: bool,

    /// More intermediate certificates, which are not trusted by themselves
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    intermediates: Vec<PathBuf>,

    /// Check as of 2030-01-31 or 2030-01-31T12:00:00Z [default: now]
    #[arg(long, value_name = "TIME")]
    at: Option<Time>,

    #[command(flatten)]
    source: PassphraseSource,

    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Verify {
    pub fn run(mut self) -> Result {
        let callbacks = self.source.callbacks();
        let anchors = |paths| trust::anchors(paths, read_whole, &callbacks);
        let verifier = Verifier::trusting(&anchors(&self.ca)?, Algorithms::standard())?
            .with_policy(self.policy)
            .with_revocation_lists(trust::lists(&self.crl, read_whole)?)?;
        let path = self.certificate.take().unwrap_or("-".into());
        let content = read_key_file(&path)?;
        let content = keys::unbundle_certificates(path.display(), content.expose(), &callbacks)?;
        let mut given = file::chain(content.expose()).about(path.display())?;
        given.extend_from_slice(anchors(&self.intermediates)?.certificates());

        let purpose = match (self.server, self.client) {
            (true, _) => Purpose::Server,
            (_, true) => Purpose::Client,
            _ => Purpose::Any,
        };
        let now = self.at.unwrap_or_else(Time::now);
        let verdict = verifier.verify(&given[0], &given[1..], purpose, now);
        let chain = verdict.clone().or_else(|error| match *error.fault {
            Fault::TooWeak { chain, .. } => Ok(chain),
            _ => Err(error),
        });
        // Status 3 promises that all else is well, so a wrong name comes first.
        let named = (self.name.iter()).try_for_each(|name| given[0].check_name(name));
        match chain.and_then(|chain| named.map(|()| chain)) {
            Ok(chain) => {
                self.report(&chain, verdict.is_ok())?;
                verdict.map(drop).map_err(Failure::too_weak)
            }
            Err(error) if self.json => {
                let report = Facts::new()
                    .with("valid", false)
                    .with("subject", error.certificate.subject().to_string())
                    .with("serial", error.certificate.serial().to_string())
                    .with("reason", with_options(&error));
                print_facts(&report, true)?;
                Err(error.into())
            }
            Err(error) => Err(error.into()),
        }
    }

    fn report(&self, chain: &Chain, meets_policy: bool) -> Result {
        let (links, has_lists) = (chain.links(), !self.crl.is_empty());
        if has_lists {
            trust::warn_of_unchecked(chain, &self.source.callbacks());
        }
        let describe = |link: &Link| {
            Facts::new()
                .with("subject", link.certificate.subject().to_string())
                .with("algorithm", &*link.algorithm.name)
                .with("level", link.level.name())
                .with("not_after", link.certificate.not_after().to_string())
                .with(
                    "revocation_checked",
                    (has_lists || self.json).then_some(link.revocation_checked),
                )
        };
        let names = Vec::from_iter(chain.leaf().names().iter().map(Name::to_string));
        let report = Facts::new()
            .with("valid", true)
            .with("names", (self.json || !names.is_empty()).then_some(names))
            .with("level", chain.level().name())
            .with("policy", self.policy.name())
            .with("meets_policy", meets_policy)
            .with_list("chain", links.iter().map(describe));
        print_facts(&report, self.json)
    }
}
