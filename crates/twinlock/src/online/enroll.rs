//! A host's first certificate.

use std::fs;

use twinlock_crypto::SystemRng;
use twinlock_crypto::sign::{SignatureScheme, SigningKey};
use twinlock_enroll::Client;
use twinlock_fs::Options;
use twinlock_pki::Request;
use twinlock_tls::Provider;

use super::Agent;
use super::agent::{block_on, scheme_of};
use super::generations::check_lists_current;
use super::holdings::Trusted;
use crate::authority::{Certificate, Token, read_certificate, save_together};
use crate::error::{About, ErrorKind, Result};
use crate::keys;

impl Agent {
    /// Turns a token into `PREFIX.key`, `PREFIX.crt`, `PREFIX.ca.crt` and `PREFIX.crl`.
    ///
    /// The token is sent only to a server that has proved its root. The new key waits in
    /// `PREFIX.pending.key`, so that after a lost reply or a kill the same token works again.
    pub fn enroll(&mut self, token: &Token) -> Result<Certificate> {
        self.prefix.refuse_resident()?;
        // A name that is taken must not cost the token.
        let create = |extension| self.prefix.create(extension, &self.callbacks);
        let outputs = ["key", "crt", "ca.crt", "crl"].into_iter().map(create);
        let outputs = outputs.collect::<Result<Vec<_>>>()?;
        let pending = self.prefix.path("pending.key");

        let (new, files) = block_on(async {
            let provider = Provider::new(self.policy);
            let root = Client::find_root(&self.server, &provider, token.root()).await?;
            let (cas, lists) = (vec![root], Vec::new());
            let pinned = Trusted { cas, lists };
            let mut client = self.connect(&pinned, None).await?;
            let (trusted, _) = pinned
                .fetch(&mut client, self.policy, &self.callbacks)
                .await?;
            trusted.check_server(&client)?;
            check_lists_current(&trusted.lists)?;

            let (key, is_new) = self.pending_key(scheme_of(client.server().leaf())?)?;
            let request = Request::unnamed(&*key, &mut SystemRng)?;
            let answer = client.enroll(token.expose().as_bytes(), &request).await;
            let new = answer.map_err(crate::Error::from).inspect_err(|error| {
                if is_new && matches!(error.kind(), ErrorKind::BadToken | ErrorKind::Refused) {
                    let _ = fs::remove_file(&pending);
                }
            })?;
            let pair = trusted.pair(&*key, &new, self.policy)?;
            Ok((new, [pair, trusted.files()].concat()))
        })?;
        let contents = files.into_iter().map(|(_, content)| content);
        save_together(outputs.into_iter().zip(contents).collect())?;
        fs::remove_file(&pending).about(pending.display())?;
        Ok(new)
    }

    /// The key of an earlier attempt, or else a new one that is on disk; and whether it is new.
    fn pending_key(&self, scheme: &dyn SignatureScheme) -> Result<(Box<dyn SigningKey>, bool)> {
        let path = self.prefix.path("pending.key");
        let is_there = twinlock_fs::exists(&path);
        if is_there {
            let key = keys::load(&path, &self.callbacks)?;
            // An attempt that succeeded may have been killed before it removed the file.
            let installed = read_certificate(self.prefix.path("crt"));
            if !installed.is_ok_and(|installed| installed.check_key(&*key).is_ok()) {
                return Ok((key, false));
            }
        }
        let key = scheme.generate(&mut SystemRng)?;
        let options = Options::new().private(true).replace(is_there);
        let content = keys::file_content(&*key, None)?;
        twinlock_fs::write(&path, content.expose(), options)?;
        Ok((key, true))
    }
}
