//! One-time tokens, with which a new host gets its first certificate from an online CA.

use std::path::Path;
use std::time::Duration;

use base64ct::{Base64UrlUnpadded, Encoding};
use twinlock_crypto::{Rng, SystemRng};
use twinlock_keys::Text;
use twinlock_pki::{PublicKey, Template, record};

use super::{Authority, Name, Role, Time, after, draft, hours, usable};
use crate::Secret;
use crate::error::{About, Error, ErrorKind, Result};
use crate::read::KEY_FILE;

const START: &str = "twinlock-token-1.";
/// A SHA-256 in hexadecimal, and 256 bits in base64.
const ROOT_LEN: usize = 64;
const SECRET_LEN: usize = 43;

/// `twinlock-token-1.ROOT.SECRET`, where `ROOT` is the SHA-256 of the root's certificate.
/// It is wiped when dropped.
#[derive(Debug)]
pub struct Token(Secret);

impl Token {
    /// The token in a file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        KEY_FILE.parse(path, Self::parse)
    }

    /// The token in a file's content, where it may be wrapped or quoted.
    pub fn parse(content: &[u8]) -> Result<Self> {
        let text = Text::decode(content)?;
        let bytes = || {
            let lines = text.lines().flat_map(|line| line.split_comment().0.bytes());
            lines.filter(|byte| !b" \t>\"'".contains(byte))
        };
        let mut token = Secret::zeroed(bytes().count());
        let places = token.expose_mut().iter_mut();
        places.zip(bytes()).for_each(|(place, byte)| *place = byte);

        let rest = token.expose().strip_prefix(START.as_bytes());
        let is_whole = |rest: &[u8]| {
            rest.len() == ROOT_LEN + 1 + SECRET_LEN
                && rest[..ROOT_LEN].iter().all(u8::is_ascii_hexdigit)
                && rest.is_ascii()
        };
        let partial = Error::new(ErrorKind::BadToken, "this is not one whole token")
            .with_hint("copy all of it; it starts with twinlock-token");
        (rest.is_some_and(is_whole).then_some(Self(token))).ok_or(partial)
    }

    /// Its text, which is a secret until it has been used.
    pub fn expose(&self) -> &str {
        str::from_utf8(self.0.expose()).unwrap_or_default()
    }

    /// The SHA-256 of the root's certificate, in hexadecimal.
    pub fn root(&self) -> &str {
        &self.expose()[START.len()..][..ROOT_LEN]
    }

    fn generate(root: &str) -> Result<Self> {
        let mut random = Secret::zeroed(32);
        SystemRng.fill(random.expose_mut())?;
        let public = format!("{START}{root}.");
        let mut token = Secret::zeroed(public.len() + SECRET_LEN);
        let (start, rest) = token.expose_mut().split_at_mut(public.len());
        start.copy_from_slice(public.as_bytes());
        Base64UrlUnpadded::encode(random.expose(), rest)
            .map_err(|error| Error::new(ErrorKind::Invalid, error))?;
        Ok(Self(token))
    }
}

/// A token that is yet to be made.
#[must_use = "no token exists until it is created"]
pub struct TokenDraft<'a> {
    ca: &'a Authority,
    names: Result<Vec<Name>>,
    role: Role,
    valid_for: Duration,
    expires_in: Duration,
}

impl Authority {
    /// A token that lasts an hour, for a TLS server's certificates that last 24 hours each.
    ///
    /// An intermediate needs [`Authority::with_root`] first.
    pub fn token(&self, names: impl IntoIterator<Item = impl ToString>) -> TokenDraft<'_> {
        TokenDraft {
            ca: self,
            names: draft::names(names),
            role: Role::Server,
            valid_for: USUAL_LIFE,
            expires_in: hours(1),
        }
    }
}

/// That of a certificate from an online CA.
pub(crate) const USUAL_LIFE: Duration = hours(24);

impl TokenDraft<'_> {
    /// What the certificates are for. It cannot be a CA.
    pub fn role(self, role: Role) -> Self {
        Self { role, ..self }
    }

    /// How long each certificate is valid.
    pub fn valid_for(self, valid_for: Duration) -> Self {
        Self { valid_for, ..self }
    }

    /// How long the token can be used.
    pub fn expires_in(self, expires_in: Duration) -> Self {
        Self { expires_in, ..self }
    }

    /// Puts its hash in the record, and returns it with the time at which it expires.
    ///
    /// The CA's key is not needed. If it can be opened, a token that would be of no use is refused.
    pub fn create(self) -> Result<(Token, Time)> {
        let (ca, now) = (self.ca, Time::now());
        if matches!(self.role, Role::Authority { .. }) {
            return Err(Error::new(ErrorKind::Usage, "a token cannot be for a CA")
                .with_hint("make it for a server or a client"));
        }
        ca.check_current(now)?;
        let token = Token::generate(&ca.root_certificate()?.sha256())?;
        let mut template = Template::server(self.names?, now)?;
        template.role = self.role;
        if let Ok(issuer) = ca.issuer() {
            let key = PublicKey::of(&*ca.scheme(false).generate(&mut SystemRng)?)?;
            usable::check(
                &issuer.issue(&template, &key, &mut SystemRng)?,
                &ca.chain,
                now,
            )?;
        }
        let (text, expires) = (token.0.expose(), after(now, self.expires_in));
        let entry = record::Token::new(text, expires, template.names, self.role, self.valid_for);
        ca.with_record(false, |ledger| {
            ledger.add_token(entry).about(ca.record_path.display())
        })?;
        Ok((token, expires))
    }
}
