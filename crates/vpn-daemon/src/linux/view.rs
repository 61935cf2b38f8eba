//! What the control socket can see of an interface, even while a hook runs.

use std::sync::{Arc, PoisonError, RwLock};

use super::host::has_kill_switch;
use super::lock;
use super::plane::{Order, Plane};
use super::retired::Warning;
use super::status::Status;
use crate::Error;

const SWITCH_IS_GONE: &str =
    "the kill switch has been removed from the firewall; `twinlock vpn reload` puts it back";

/// It owns the plane, from when that is made until the interface is removed.
#[derive(Clone, Default)]
pub(super) struct View(Arc<RwLock<Option<Live>>>);

struct Live {
    plane: Box<dyn Plane>,
    /// All of the status that the plane does not know.
    facts: Status,
    store_warning: Warning,
}

impl View {
    pub(super) fn open(&self, plane: Box<dyn Plane>, facts: Status, store_warning: Warning) {
        *self.0.write().unwrap_or_else(PoisonError::into_inner) = Some(Live {
            plane,
            facts,
            store_warning,
        });
    }

    /// Stops the plane, which removes the interface.
    pub(super) fn close(&self) {
        *self.0.write().unwrap_or_else(PoisonError::into_inner) = None;
    }

    pub(super) fn update(&self, facts: Status) {
        if let Some(live) = &mut *self.0.write().unwrap_or_else(PoisonError::into_inner) {
            live.facts = facts;
        }
    }

    pub(super) fn with_plane<T>(
        &self,
        act: impl FnOnce(&dyn Plane) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.with(|live| act(&*live.plane))
    }

    pub(super) fn status(&self) -> Result<Status, Error> {
        self.with(|live| {
            let seen = live.plane.ask(Order::Report)?;
            let is_open = live.facts.kill_switch && !has_kill_switch(&live.facts.name);
            let warnings = [
                is_open.then(|| SWITCH_IS_GONE.into()),
                lock(&live.store_warning).clone(),
            ];
            Ok(Status {
                kill_switch: live.facts.kill_switch && !is_open,
                warnings: warnings.into_iter().flatten().collect(),
                keys: seen.keys,
                previous_keys: seen.previous_keys,
                offloads: seen.offloads,
                threads: seen.threads,
                unknown_keys: seen.unknown_keys,
                bad_macs: seen.bad_macs,
                unroutable: seen.unroutable,
                peers: seen.peers,
                ..live.facts.clone()
            })
        })
    }

    fn with<T>(&self, act: impl FnOnce(&Live) -> Result<T, Error>) -> Result<T, Error> {
        match &*self.0.read().unwrap_or_else(PoisonError::into_inner) {
            Some(live) => act(live),
            None => Err(Error::Daemon(
                "the interface is starting, or has been removed".into(),
            )),
        }
    }
}
