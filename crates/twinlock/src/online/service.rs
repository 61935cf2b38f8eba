//! A CA that runs unattended: it keeps its lists, its own certificate and its record in order.

use std::path::{Path, PathBuf, absolute};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use twinlock_enroll::{Ca, Published, Refusal};

use super::edition::{Edition, digest, remote};
use super::generations::Generations;
use crate::authority::{Certificate, Name, Remote, Requested, RevocationList, Time};
use crate::authority::{after, days, hours};
use crate::error::{Error, ErrorKind, Result};
use crate::{Callbacks, Policy};

const RELOAD_PAUSE: Duration = Duration::from_secs(5);
const ARCHIVE_PAUSE: Duration = hours(1);
const WARNING_PERIOD: Duration = days(7);

/// How to run a [`Service`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// The prefix of the CA's files.
    pub ca: PathBuf,
    /// The names under which hosts reach it.
    pub names: Vec<Name>,
    /// For an intermediate, the root's certificate. Revocation lists in that file are served too.
    pub root: Option<PathBuf>,
    /// The least that connections, its chain and the keys that it certifies must be.
    pub policy: Policy,
    /// How often hosts are told to fetch the revocation lists: every minute.
    pub refresh: Duration,
    /// How long a list is valid: 7 days.
    pub list_life: Duration,
    /// After a restore: until when to renew what the current key signed and the record lacks.
    pub adopt_until: Option<Time>,
    /// For the keys' passphrases, which are asked for again when the files change, and warnings.
    pub callbacks: Callbacks,
}

impl Settings {
    /// The defaults.
    pub fn new(ca: impl AsRef<Path>, names: Vec<Name>) -> Self {
        Self {
            ca: ca.as_ref().into(),
            names,
            root: None,
            policy: Policy::default(),
            refresh: Duration::from_secs(60),
            list_life: days(7),
            adopt_until: None,
            callbacks: Callbacks::new(),
        }
    }
}

/// The CA behind a [`Server`](super::Server). Call [`Service::maintain`] about once a second.
pub struct Service {
    settings: Settings,
    /// Held while a new [`Edition`] is made.
    chores: Mutex<Chores>,
    edition: Mutex<Arc<Edition>>,
    /// Whether the record has failed a request since it was last found to work.
    is_failing: AtomicBool,
}

/// When each is next due.
struct Chores {
    reload: Time,
    archive: Time,
}

impl Service {
    /// Reads the CA's files, and issues its own certificate and first lists.
    pub fn start(mut settings: Settings) -> Result<Self> {
        if settings.list_life < 3 * settings.refresh {
            let cause = "a list would expire before hosts have had three chances to replace it";
            return Err(Error::new(ErrorKind::Usage, cause)
                .with_hint("make lists last longer, or have them fetched more often"));
        }
        settings.ca = absolute(&settings.ca)?;
        settings.root = settings.root.map(absolute).transpose()?;
        let (now, edition) = (Time::now(), Edition::load(&settings)?);
        edition.generations.check_not_revoked()?;
        Ok(Self {
            edition: Mutex::new(Arc::new(edition)),
            chores: Mutex::new(Chores {
                reload: now,
                archive: now,
            }),
            is_failing: AtomicBool::new(false),
            settings,
        })
    }

    /// Does whatever is due, and tells `log` of it. After an error it goes on as it was.
    pub fn maintain(&self, log: impl Fn(&str)) -> Result {
        let (mut due, now) = (lock(&self.chores), Time::now());
        let mut reloaded = Ok(());
        if now >= due.reload && self.edition().generations.have_changed() {
            reloaded = Edition::load(&self.settings).map(|edition| {
                log(&format!(
                    "reloaded {}",
                    edition.generations.current.certificate()
                ));
                self.warn_of_expiry(&edition, now);
                if let Some((_, until)) = edition.handover {
                    log(&format!("it issues from {until}, once hosts have its list"));
                }
                *lock(&self.edition) = Arc::new(edition);
            });
            due.reload = if reloaded.is_ok() {
                now
            } else {
                after(now, RELOAD_PAUSE)
            };
        }
        let old = self.edition();
        if old.handover.is_some_and(|(_, until)| now >= until) {
            let edition = Edition::new(&self.settings, old.generations.clone(), None, None)?;
            *lock(&self.edition) = Arc::new(edition);
            log(&format!(
                "issuing from {}",
                old.generations.current.certificate()
            ));
        }
        let edition = self.freshen(&due)?;
        if now >= due.archive {
            due.archive = after(now, ARCHIVE_PAUSE);
            self.warn_of_expiry(&edition, now);
            if let count @ 1.. = edition.generations.current.archive()? {
                log(&format!("archived {count} lines of the record"));
            }
        }
        reloaded.and_then(|()| edition.generations.check_health())
    }

    /// Makes new lists if anything has been revoked, or they or our certificate are getting old.
    fn freshen(&self, _turn: &MutexGuard<'_, Chores>) -> Result<Arc<Edition>> {
        let old = self.edition();
        let ca = &old.generations.current;
        let revocations = ca.with_record(false, |ledger| Ok(digest(ledger)))?;
        // A new list writes to the record, which shows whether that works again.
        let is_failing = self.is_failing.load(Relaxed);
        if is_failing || revocations != old.revocations || Time::now() >= old.stale_at {
            let (generations, identity) = (old.generations.clone(), Some(&old.identity));
            let new = Edition::new(&self.settings, generations, old.handover, identity)?;
            *lock(&self.edition) = Arc::new(new);
            self.is_failing.store(false, Relaxed);
        }
        Ok(self.edition())
    }

    fn warn_of_expiry(&self, edition: &Edition, now: Time) {
        let Generations {
            current,
            lists_above,
            ..
        } = &*edition.generations;
        let cas = current
            .chain()
            .iter()
            .map(|ca| (format!("the CA {ca}"), Some(ca.not_after())));
        let describe = |list: &RevocationList| format!("the list from \"{}\"", list.issuer());
        let lists = lists_above
            .iter()
            .map(|list| (describe(list), list.next_update()));
        for (what, end) in cas.chain(lists) {
            if let Some(end) = end.filter(|end| *end < after(now, WARNING_PERIOD)) {
                self.settings
                    .callbacks
                    .warn(format_args!("{what} ends at {end}; replace it"));
            }
        }
    }

    fn edition(&self) -> Arc<Edition> {
        lock(&self.edition).clone()
    }

    fn answer(
        &self,
        request: &[u8],
        decide: impl FnOnce(&Remote<'_>, &Requested) -> Result<Certificate>,
    ) -> Result<Certificate, Refusal> {
        let request =
            Requested::parse(request).map_err(|error| Refusal::Malformed(format!("{error:#}")))?;
        let edition = self.edition();
        let remote = remote(&edition.generations, edition.handover, &self.settings);
        edition.generations.check_not_revoked().map_err(failed)?;
        remote.signer.check_current(Time::now()).map_err(failed)?;
        decide(&remote, &request).map_err(|error| match error.kind() {
            ErrorKind::BadToken => Refusal::Unauthorized(format!("{error:#}")),
            ErrorKind::Io | ErrorKind::NoRecord | ErrorKind::BadRecord => {
                self.is_failing.store(true, Relaxed);
                failed(error)
            }
            _ => Refusal::Forbidden(format!("{error:#}")),
        })
    }
}

impl Ca for Service {
    fn published(&self) -> Arc<Published> {
        self.edition().published.clone()
    }

    fn publish(&self) -> Result<Arc<Published>, Refusal> {
        let edition = self.freshen(&lock(&self.chores)).map_err(failed)?;
        Ok(edition.published.clone())
    }

    fn health(&self) -> Result<(), Refusal> {
        self.publish()?;
        self.edition().generations.check_health().map_err(failed)
    }

    fn enroll(&self, token: &[u8], request: &[u8]) -> Result<Certificate, Refusal> {
        self.answer(request, |remote, request| remote.redeem(token, request))
    }

    fn renew(&self, current: &Certificate, request: &[u8]) -> Result<Certificate, Refusal> {
        self.answer(request, |remote, request| remote.renew(current, request))
    }
}

fn failed(error: Error) -> Refusal {
    Refusal::Failed(format!("{error:#}"))
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
