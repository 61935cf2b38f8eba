//! How a job reaches the program that runs it.

use std::fmt::{self, Display};
use std::sync::Arc;

use twinlock_age::plugin::{Prompt, Unattended};
use twinlock_crypto::Secret;
use twinlock_keys::Printable;

use crate::error::{Error, ErrorKind, Result};

type Passphrase = dyn Fn(&str) -> Result<Secret> + Send + Sync;
type Warning = dyn Fn(&str) + Send + Sync;
type Progress = dyn Fn(u64) -> Result + Send + Sync;

/// Where passphrases come from, and where warnings and progress go.
///
/// By default a protected key is an error, and nobody is told anything. A CA then refuses to go on
/// with a lost or outdated record, of which it would otherwise warn.
///
/// ```
/// let callbacks = twinlock::Callbacks::new()
///     .on_passphrase(|_file| Ok(b"correct horse".to_vec().into()))
///     .on_warning(|warning| eprintln!("warning: {warning}"));
/// ```
#[derive(Clone, Default)]
pub struct Callbacks {
    passphrase: Option<Arc<Passphrase>>,
    warning: Option<Arc<Warning>>,
    progress: Option<Arc<Progress>>,
    plugin: Option<Arc<dyn Prompt>>,
}

impl Callbacks {
    /// None at all.
    pub fn new() -> Self {
        Self::default()
    }

    /// Is given the name of a protected file, and returns its passphrase.
    #[must_use]
    pub fn on_passphrase(
        mut self,
        ask: impl Fn(&str) -> Result<Secret> + Send + Sync + 'static,
    ) -> Self {
        self.passphrase = Some(Arc::new(ask));
        self
    }

    /// Is given one line about something that did not stop the job, but that its user should know.
    #[must_use]
    pub fn on_warning(mut self, tell: impl Fn(&str) + Send + Sync + 'static) -> Self {
        self.warning = Some(Arc::new(tell));
        self
    }

    /// Is given the number of bytes read so far, from any thread. An error stops the job.
    /// A [`Writer`](crate::files::Writer) reads nothing, so it never calls this.
    #[must_use]
    pub fn on_progress(mut self, tell: impl Fn(u64) -> Result + Send + Sync + 'static) -> Self {
        self.progress = Some(Arc::new(tell));
        self
    }

    /// Shows the messages of age plugins, and answers their questions. Without it they are declined.
    #[must_use]
    pub fn on_plugin(mut self, prompt: Arc<dyn Prompt>) -> Self {
        self.plugin = Some(prompt);
        self
    }

    pub(crate) fn plugin_prompt(&self) -> Arc<dyn Prompt> {
        self.plugin.clone().unwrap_or_else(|| Arc::new(Unattended))
    }

    pub(crate) fn passphrase(&self, subject: impl Display) -> Result<Secret> {
        let subject = subject.to_string();
        match &self.passphrase {
            Some(ask) => ask(&subject),
            None => Err(Error::new(
                ErrorKind::PassphraseNeeded,
                format_args!("{subject} needs a passphrase"),
            )
            .with_hint("load or open it with callbacks that give the passphrase")),
        }
    }

    pub(crate) fn warn(&self, warning: impl Display) {
        if let Some(tell) = &self.warning {
            tell(&Printable(warning).to_string());
        }
    }

    /// What could undo a revocation is an error, unless somebody gets its warning.
    pub(crate) fn hears_warnings(&self) -> bool {
        self.warning.is_some()
    }

    pub(crate) fn progress(&self, bytes: u64) -> Result {
        self.progress.as_ref().map_or(Ok(()), |tell| tell(bytes))
    }
}

impl fmt::Debug for Callbacks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Callbacks").finish_non_exhaustive()
    }
}
