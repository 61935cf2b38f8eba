//! Saying what to certify.

use std::collections::BTreeSet;
use std::time::Duration;

use twinlock_pki::Template;

use super::{Authority, Certificate, Key, Name, Permit, Requested, Role, Time};
use super::{MOST_DAYS, days, end_of, lifetime};
use crate::Callbacks;
use crate::error::{Error, ErrorKind, Result};

pub(super) fn names(names: impl IntoIterator<Item = impl ToString>) -> Result<Vec<Name>> {
    let names = names.into_iter().map(|name| Ok(name.to_string().parse()?));
    names.collect()
}

/// A certificate that is yet to be issued. Nothing is checked or written until [`Draft::save`].
#[must_use = "nothing is issued until it is saved"]
pub struct Draft<'a> {
    /// `None` for a root.
    pub(super) ca: Option<&'a Authority>,
    pub(super) subject: Subject,
    pub(super) key: Key<'a>,
    pub(super) request: Option<Requested>,
    pub(super) callbacks: Callbacks,
    valid_for: Option<Duration>,
    role: Option<Role>,
    permits: Vec<Permit>,
    overrides_names: bool,
}

pub(super) enum Subject {
    Authority(String),
    Names(Result<Vec<Name>>),
    Renewal(Certificate),
}

impl Authority {
    /// A new root CA, for ten years.
    pub fn root(name: &str) -> Draft<'static> {
        Draft::new(None, Subject::Authority(name.into()))
    }

    /// A CA beneath this one, for five years, with no room for others beneath it.
    pub fn intermediate(&self, name: &str) -> Draft<'_> {
        Draft::new(Some(self), Subject::Authority(name.into()))
    }

    /// A TLS server's certificate, for a year. Its `names` are host names, wildcards, IP
    /// addresses, URIs or e-mail addresses, as text or as [`Name`]s.
    pub fn issue(&self, names: impl IntoIterator<Item = impl ToString>) -> Draft<'_> {
        Draft::new(Some(self), Subject::Names(self::names(names)))
    }

    /// The certificate that `request` asks for, for a year.
    pub fn grant(&self, request: Requested) -> Draft<'_> {
        self.issue([""; 0]).request(request)
    }

    /// `old` again, for as long as before, with the same key, names and limits. Only
    /// [`Draft::valid_for`] can be changed. It may have expired, and a root renews itself.
    pub fn renew(&self, old: &Certificate) -> Draft<'_> {
        Draft::new(Some(self), Subject::Renewal(old.clone()))
    }
}

impl<'a> Draft<'a> {
    fn new(ca: Option<&'a Authority>, subject: Subject) -> Self {
        Self {
            ca,
            subject,
            key: Key::default(),
            request: None,
            callbacks: ca.map(|ca| ca.callbacks.clone()).unwrap_or_default(),
            valid_for: None,
            role: None,
            permits: Vec::new(),
            overrides_names: false,
        }
    }

    /// How long it is valid from now. It never outlives its CA.
    pub fn valid_for(mut self, duration: Duration) -> Self {
        self.valid_for = Some(duration);
        self
    }

    /// Makes it a TLS client's certificate instead of a server's.
    pub fn client(self) -> Self {
        self.role(Role::Client)
    }

    /// What it may be used for, and how many levels of CA a CA may have beneath it.
    pub fn role(mut self, role: Role) -> Self {
        self.role = Some(role);
        self
    }

    /// Lets a CA issue these names. Once it has any, it may issue no others, of any kind.
    pub fn permit(mut self, names: impl IntoIterator<Item = Permit>) -> Self {
        self.permits.extend(names);
        self
    }

    /// Which key to certify.
    pub fn key(self, key: Key<'a>) -> Self {
        Self { key, ..self }
    }

    /// Certifies the key in `request`. Any names given must be exactly those that it asks for.
    pub fn request(mut self, request: Requested) -> Self {
        self.request = Some(request);
        self
    }

    /// Whether the names given are issued, with a warning, though the request asks for others.
    pub fn override_names(mut self, overrides_names: bool) -> Self {
        self.overrides_names = overrides_names;
        self
    }

    /// Sets where a given key's passphrase comes from and warnings go, if not as for the CA.
    pub fn with_callbacks(self, callbacks: Callbacks) -> Self {
        Self { callbacks, ..self }
    }

    /// What the certificate is to say. For a renewal, only its end counts.
    pub(super) fn template(&self, now: Time) -> Result<Template> {
        let usage = |error| Error::beneath(ErrorKind::Usage, error);
        let (mut template, life) = match &self.subject {
            Subject::Authority(name) => {
                let mut template = Template::authority(name, now).map_err(usage)?;
                let path_len = self.ca.map(|_| 0);
                template.role = Role::Authority { path_len };
                (template, days(if self.ca.is_some() { 1825 } else { 3650 }))
            }
            Subject::Names(names) => {
                let mut template = Template::server(self.names_to_issue(names.clone()?)?, now)?;
                template.role = self.request.as_ref().map_or(Role::Server, Requested::role);
                (template, days(365))
            }
            Subject::Renewal(old) => (Template::authority("-", now)?, usual_life(old)),
        };
        let is_ca = |role| matches!(role, Role::Authority { .. });
        let fits = match self.subject {
            Subject::Renewal(_) => {
                self.role.is_none() && self.request.is_none() && self.key.is_default()
            }
            _ if self.request.is_some() && (self.ca.is_none() || !self.key.is_default()) => false,
            _ => self
                .role
                .is_none_or(|role| is_ca(role) == is_ca(template.role)),
        };
        let may_permit = matches!(self.subject, Subject::Authority(_));
        if !fits || !(may_permit || self.permits.is_empty()) {
            let cause = "this kind of certificate cannot take that role, key, request or limit";
            return Err(Error::new(ErrorKind::Usage, cause).with_hint("leave it out"));
        }
        template.role = self.role.unwrap_or(template.role);
        template.permits.clone_from(&self.permits);
        template.not_after = end_of(self.valid_for.unwrap_or(life), now)?;
        Ok(template)
    }

    /// A request's names are never changed silently.
    fn names_to_issue(&self, given: Vec<Name>) -> Result<Vec<Name>> {
        let Some(asked) = self.request.as_ref().map(Requested::names) else {
            return Ok(given);
        };
        if given.is_empty() && asked.is_empty() {
            return Err(
                Error::new(ErrorKind::NoNames, "the request asks for no name")
                    .with_hint("give the names to issue, and override the request's"),
            );
        }
        if given.is_empty() {
            return Ok(asked);
        }
        if let Some(changes) = changes(&asked, &given) {
            let cause = format!("the names given differ from the request's: they {changes}");
            if !self.overrides_names {
                return Err(Error::new(ErrorKind::NamesDiffer, cause)
                    .with_hint("give no names to issue the request's, or override them"));
            }
            self.callbacks.warn(cause);
        }
        Ok(given)
    }
}

/// What `new` does to `old`, as in "drop a and add b"; `None` if they are the same names.
pub(super) fn changes(old: &[Name], new: &[Name]) -> Option<String> {
    let (old, new) = (BTreeSet::from_iter(old), BTreeSet::from_iter(new));
    let changes: Vec<_> = [("drop", &old - &new), ("add", &new - &old)]
        .into_iter()
        .filter(|(_, names)| !names.is_empty())
        .map(|(verb, names)| format!("{verb} {}", super::name_list(names)))
        .collect();
    (!changes.is_empty()).then(|| changes.join(" and "))
}

/// Whole days where it is two or more, since another tool may not have backdated it.
fn usual_life(old: &Certificate) -> Duration {
    let life = lifetime(old);
    match (life.as_secs() + 3600) / 86_400 {
        count @ 2.. => days(count.min(MOST_DAYS.into()) as u32),
        _ => life.max(Duration::from_secs(1)),
    }
}
