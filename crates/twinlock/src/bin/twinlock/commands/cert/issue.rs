//! `cert ca`, `issue` and `request`.

use std::path::PathBuf;

use clap::{Args, ValueHint};
use twinlock::authority::{self, Authority, Draft, Name, Permit, Requested, Role, name_list};

use super::files::{self, Prefix};
use super::key::{self, KeyOptions};
use super::life::Life;
use super::summary::{name_key, summarise, warn_if_classical};
use crate::failure::Result;

/// Make a root CA, or with --ca an intermediate one
///
/// It writes PREFIX.crt, PREFIX.key and PREFIX.record, the CA's record of what it issues
/// and revokes. Keep the three together, and give out only PREFIX.crt.
#[derive(Args)]
#[command(mut_arg("days", |arg| arg.help("How long it is valid [default: 3650 for a root, 1825 for an intermediate]")))]
pub struct Ca {
    /// What to call it, such as "Example CA"
    name: String,

    /// The CA that signs this one
    #[arg(long, value_name = "PREFIX", value_hint = ValueHint::FilePath)]
    ca: Option<PathBuf>,

    #[command(flatten)]
    life: Life,

    /// How many levels of CA it may have beneath it [default: any for a root, 0 for an intermediate]
    #[arg(long, value_name = "N")]
    path_len: Option<u8>,

    /// Let it issue only such names: a domain, *.DOMAIN, a network, @DOMAIN or a URI; may be repeated
    #[arg(long, value_name = "NAME")]
    permit: Vec<Permit>,

    /// Certify the key in this request, so that the two CAs' keys never meet
    #[arg(long, value_name = "FILE", requires = "ca", conflicts_with_all = key::OPTIONS)]
    csr: Option<PathBuf>,

    #[command(flatten)]
    key: KeyOptions,

    #[command(flatten)]
    prefix: Prefix,
}

/// Issue a server, client or code-signing certificate
///
/// It writes PREFIX.crt, with any intermediates, and a new key in PREFIX.key.
#[derive(Args)]
#[command(mut_arg("days", |arg| arg.help("How long it is valid; never beyond the CA").default_value("365")))]
pub struct Issue {
    /// Host names, wildcards, IP addresses, URIs or e-mail addresses
    #[arg(value_name = "NAME", required_unless_present = "csr")]
    names: Vec<Name>,

    /// The CA that signs it
    #[arg(long, value_name = "PREFIX", value_hint = ValueHint::FilePath)]
    ca: PathBuf,

    #[command(flatten)]
    ends: Ends,

    /// For signing files, as `verify --ca` requires, instead of for TLS
    #[arg(long, conflicts_with_all = ["client", "server"])]
    code_signing: bool,

    #[command(flatten)]
    life: Life,

    /// Certify the key in this request. Any NAMEs must be exactly those that it asks for
    #[arg(long, value_name = "FILE", conflicts_with_all = key::OPTIONS)]
    csr: Option<PathBuf>,

    /// Issue the NAMEs given even though the request asks for others
    #[arg(long, requires_all = ["csr", "names"])]
    override_names: bool,

    #[command(flatten)]
    key: KeyOptions,

    #[command(flatten)]
    prefix: Prefix,
}

/// Ask a CA for a certificate, keeping the private key here
///
/// It writes PREFIX.csr, to send to the CA, and a new key in PREFIX.key.
#[derive(Args)]
pub struct MakeRequest {
    /// Host names, wildcards, IP addresses, URIs or e-mail addresses
    #[arg(value_name = "NAME", required = true)]
    names: Vec<Name>,

    #[command(flatten)]
    ends: Ends,

    #[command(flatten)]
    key: KeyOptions,

    #[command(flatten)]
    prefix: Prefix,
}

/// Which ends of a TLS connection a certificate is for.
#[derive(Args)]
pub struct Ends {
    /// For a TLS client instead of a server
    #[arg(long)]
    client: bool,

    /// For a TLS server; with --client, for both
    #[arg(long)]
    server: bool,
}

impl Ends {
    /// With neither flag, a request has its way.
    pub fn role(&self) -> Option<Role> {
        match (self.server, self.client) {
            (true, true) => Some(Role::ServerAndClient),
            (true, false) => Some(Role::Server),
            (false, true) => Some(Role::Client),
            (false, false) => None,
        }
    }
}

impl Ca {
    pub fn run(self) -> Result {
        let request = self.csr.as_deref().map(files::request).transpose()?;
        let open = |ca| Authority::open_with(ca, self.key.source.callbacks());
        let parent = self.ca.as_ref().map(open).transpose()?;
        let mut draft = match &parent {
            Some(parent) => parent.intermediate(&self.name),
            None => Authority::root(&self.name).with_callbacks(self.key.source.callbacks()),
        };
        draft = self.life.given().into_iter().fold(draft, Draft::valid_for);
        if let path_len @ Some(_) = self.path_len {
            draft = draft.role(Role::Authority { path_len });
        }
        save(
            draft.permit(self.permit),
            parent.as_ref(),
            request,
            &self.key,
            &self.prefix,
        )
    }
}

impl Issue {
    pub fn run(self) -> Result {
        let request = self.csr.as_deref().map(files::request).transpose()?;
        let ca = Authority::open_with(&self.ca, self.key.source.callbacks())?;
        let mut draft = ca.issue(self.names).override_names(self.override_names);
        draft = self.life.given().into_iter().fold(draft, Draft::valid_for);
        let signer = self.code_signing.then_some(Role::CodeSigning);
        if let Some(role) = self.ends.role().or(signer) {
            draft = draft.role(role);
        }
        save(draft, Some(&ca), request, &self.key, &self.prefix)
    }
}

/// Certifies the request's key, or else the one that `options` choose.
fn save<'a>(
    draft: Draft<'a>,
    ca: Option<&'a Authority>,
    request: Option<Requested>,
    options: &'a KeyOptions,
    prefix: &Prefix,
) -> Result {
    let draft = match request {
        Some(request) => draft.request(request),
        None => draft.key(options.key(ca)?),
    };
    summarise(&draft.save(prefix.sparing(options.paths())?)?);
    Ok(())
}

impl MakeRequest {
    pub fn run(self) -> Result {
        let (role, key) = (
            self.ends.role().unwrap_or(Role::Server),
            self.key.key(None)?,
        );
        let (prefix, callbacks) = (
            self.prefix.sparing(self.key.paths())?,
            self.key.source.callbacks(),
        );
        let file = prefix.path("csr").display().to_string();
        let (request, saved) = authority::request(self.names, role, key, prefix, &callbacks)?;
        saved.iter().for_each(name_key);
        let (key, names) = (request.unverified_key(), name_list(request.names()));
        let algorithm = key.algorithm();
        let level = twinlock::Level::name_of(algorithm.level);
        note!("request:     {file} ({algorithm}, {level})");
        note!("names:       {names}");
        note!("fingerprint: {}", key.fingerprint());
        warn_if_classical(algorithm.level);
        Ok(())
    }
}
