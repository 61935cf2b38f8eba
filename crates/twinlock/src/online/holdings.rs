//! What a host holds, and checking what a CA sends before it takes the place of any of that.

use std::time::Duration;

use twinlock_crypto::sign::SigningKey;
use twinlock_enroll::Client;
use twinlock_pki::{Algorithms, Purpose, Verifier, file};
use twinlock_tls::Identity;

use super::generations::check_signers;
use crate::authority::{Certificate, Prefix, Revocation, RevocationList, Time};
use crate::error::{About, Error, ErrorKind, Result};
use crate::read::{KEY_FILE, LIST_FILE};
use crate::{Callbacks, Policy, Secret, keys};

/// `PREFIX.ca.crt` and `PREFIX.crl`.
pub(super) struct Trusted {
    /// The root, then the intermediates that sign the lists.
    pub(super) cas: Vec<Certificate>,
    pub(super) lists: Vec<RevocationList>,
}

/// Reads a host's four files. There may be no list yet.
pub(super) fn load(prefix: &Prefix) -> Result<(Identity, Trusted)> {
    let paths = ["key", "crt", "ca.crt", "crl"].map(|extension| prefix.path(extension));
    let [key, crt, cas, crl] = paths.each_ref().map(|path| path.as_path());
    twinlock_fs::read_together(&[key, crt, cas, crl], || {
        // The next key is written in the clear, so this one must not be under a passphrase.
        let key = keys::load(key, &Callbacks::new());
        let key = key.map_err(|error| match error.kind() {
            ErrorKind::PassphraseNeeded => error.with_hint("an agent keeps only keys without one"),
            _ => error,
        })?;
        let chain = KEY_FILE.parse(crt, file::chain)?;
        let mut cas = KEY_FILE.parse(cas, file::certificates)?;
        cas.sort_by_key(|ca| !ca.is_self_issued());
        let lists = match twinlock_fs::exists(crl) {
            true => LIST_FILE.parse(crl, file::revocation_lists)?,
            false => Vec::new(),
        };
        Ok((
            Identity::new(chain, key).about(crt.display())?,
            Trusted { cas, lists },
        ))
    })
}

impl Trusted {
    pub(super) fn root(&self) -> &Certificate {
        &self.cas[0]
    }

    /// What the CA now has under the same root, and how soon it wants to be asked again.
    pub(super) async fn fetch(
        &self,
        client: &mut Client,
        policy: Policy,
        callbacks: &Callbacks,
    ) -> Result<(Self, Option<Duration>)> {
        let (offered, answer) = (client.certificates().await?, client.lists().await?);
        let (algorithms, root) = (Algorithms::standard(), self.root());
        let is_renewed_root = |other: &&Certificate| {
            (other.subject(), other.public_key()) == (root.subject(), root.public_key())
                && other.not_after() > root.not_after()
                && other.is_signed_by(root, &algorithms)
        };
        let root = offered.iter().find(is_renewed_root).unwrap_or(root);
        let verifier = Verifier::new(vec![root.clone()], algorithms.clone())?.with_policy(policy);
        let is_intermediate = |ca: &&Certificate| {
            ca.is_ca()
                && ca.public_key() != root.public_key()
                && verifier
                    .verify(ca, &offered, Purpose::Any, Time::now())
                    .is_ok()
        };
        let intermediates = offered.iter().filter(is_intermediate);
        let cas: Vec<_> = [root].into_iter().chain(intermediates).cloned().collect();
        check_signers(&answer.lists, &cas)?;

        let mut lists = answer.lists;
        for ca in &cas {
            let is_its = |list: &&RevocationList| list.is_signed_by(ca, &algorithms);
            let new = lists.iter().find(is_its).cloned();
            // The first is the CA's last one. Any others were kept like this before.
            for (place, held) in self.lists.iter().filter(is_its).enumerate() {
                let is_needed = new
                    .as_ref()
                    .is_none_or(|new| steps_back(held, new, place > 0));
                if is_needed && held.next_update() > Some(Time::now()) {
                    callbacks.warn(format_args!(
                        "the list from {ca} has gone back, so an earlier one is kept too; \
                         if the CA was restored from a backup, repeat the revocations made since"
                    ));
                    lists.push(held.clone());
                }
            }
        }
        Ok((Self { cas, lists }, answer.refresh))
    }

    /// Whether one of the lists is from the issuer of `certificate`.
    pub(super) fn speaks_for(&self, certificate: &Certificate) -> bool {
        let algorithms = Algorithms::standard();
        let mut issuers = self
            .cas
            .iter()
            .filter(|ca| certificate.is_signed_by(ca, &algorithms));
        issuers.any(|ca| {
            self.lists
                .iter()
                .any(|list| list.is_signed_by(ca, &algorithms))
        })
    }

    /// The contents of `PREFIX.key` and `PREFIX.crt`, once `new` has been verified.
    pub(super) fn pair(
        &self,
        key: &dyn SigningKey,
        new: &Certificate,
        policy: Policy,
    ) -> Result<[(&'static str, Secret); 2]> {
        let verifier = Verifier::new(vec![self.root().clone()], Algorithms::standard())?;
        let verdict =
            verifier
                .with_policy(policy)
                .verify(new, &self.cas, Purpose::Any, Time::now());
        let chain = verdict.map_err(|error| Error::from(twinlock_tls::Error::from(error)))?;
        let links = &chain.links()[..chain.links().len() - 1];
        let pem = links.iter().map(|link| link.certificate.to_pem());
        Ok([("key", keys::file_content(key, None)?), ("crt", text(pem))])
    }

    /// The contents of its two files.
    pub(super) fn files(&self) -> [(&'static str, Secret); 2] {
        [
            ("ca.crt", text(self.cas.iter().map(Certificate::to_pem))),
            ("crl", text(self.lists.iter().map(RevocationList::to_pem))),
        ]
    }
}

/// Whether `new` cannot have followed `held`. An entry leaves the lists only an hour or more after
/// its revocation, and none is taken to have left a list that `was_kept` for such an entry.
fn steps_back(held: &RevocationList, new: &RevocationList, was_kept: bool) -> bool {
    let has_followed = !was_kept && new.number() > held.number();
    // A list is dated an hour back.
    let may_have_left = |entry: &Revocation| has_followed && entry.time < new.this_update();
    let is_lost = |entry: &Revocation| new.find(&entry.serial).is_none() && !may_have_left(entry);
    new.number() < held.number() || held.entries().iter().any(is_lost)
}

fn text(blocks: impl Iterator<Item = String>) -> Secret {
    blocks.collect::<String>().into_bytes().into()
}
