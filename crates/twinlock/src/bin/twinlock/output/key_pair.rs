//! Writing a new private key and, beside it, its public key.

use std::fs::File;
use std::io::Write;
use std::iter::once;
use std::path::Path;

use twinlock_crypto::Level;
use twinlock_keys::Fingerprint;

use super::{Content, Destination, Output, finish_together};
use crate::failure::Result;
use crate::report::warn;

/// Both names, checked before there is a key to lose or a passphrase to type.
pub struct KeyPairOutput {
    private: Output,
    /// A key that goes to a pipe or device has nothing to stand beside.
    public: Option<Output>,
}

impl KeyPairOutput {
    pub fn open(destination: &Destination, key_files: &[&Path]) -> Result<Self> {
        let private = destination.open(Content::PrivateKey, None, key_files)?;
        let beside = destination.path().filter(|_| !private.is_direct());
        let public = beside.map(|path| {
            Destination {
                output: Some(path.with_added_extension("pub")),
                force: destination.force,
            }
            .open(Content::Text, None, key_files)
        });
        Ok(Self {
            private,
            public: public.transpose()?,
        })
    }

    /// Puts both on disk, the private key first, and tells the user about them.
    pub fn write(
        mut self,
        private: &[u8],
        public: &str,
        summary: &str,
        level: Level,
        fingerprint: Fingerprint,
    ) -> Result {
        let (private_name, public_name) = (
            self.private.to_string(),
            self.public.as_ref().map(Output::to_string),
        );
        for (output, bytes) in once(&mut self.private)
            .chain(&mut self.public)
            .zip([private, public.as_bytes()])
        {
            output.write_all(bytes).map_err(twinlock::Error::from)?;
        }
        finish_together(once(self.private).chain(self.public))?;
        note!("private key: {private_name} ({summary}, {level})");
        if let Some(name) = public_name {
            note!("public key:  {name}");
        }
        note!("fingerprint: {fingerprint}");
        if level == Level::Classical {
            warn("this key is classical: a quantum computer could break it");
        }
        Ok(())
    }
}

/// The shell's `>` makes a file that others can usually read.
pub(super) fn restrict(file: &File) {
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        let is_exposed = || {
            file.metadata()
                .is_ok_and(|found| found.is_file() && found.permissions().mode() & 0o077 != 0)
        };
        if is_exposed() {
            // Some file systems accept a mode and ignore it.
            let _ = file.set_permissions(PermissionsExt::from_mode(0o600));
        }
        if is_exposed() {
            warn("other users may be able to read the file that the private key goes to");
        }
    }
    #[cfg(not(unix))]
    let _ = file;
}
