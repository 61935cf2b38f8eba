use alloc::{sync::Arc, vec::Vec};

use rustls::client::danger::{ServerCertVerified, ServerCertVerifier};
use rustls::client::{KeyShareSelection, KeyShareSelector, Resumption};
use rustls::crypto::SupportedKxGroup;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::sign::SingleCertAndKey;
use rustls::{ClientConfig, CommonState, SignatureScheme};
use twinlock_pki::Name;

use crate::identity::Credential;
use crate::trust::Judge;
use crate::{Error, Identity, Level, Lifetime, Provider, Session, Trust};

/// A TLS 1.3 client's configuration under a policy. Clones share it.
#[derive(Clone, Debug)]
pub struct Client {
    config: Arc<ClientConfig>,
    verifier: Arc<ServerVerifier>,
    own_level: Option<Level>,
    lifetimes: Arc<[Lifetime]>,
}

impl Client {
    /// Starts a client that believes the servers that `trust` vouches for.
    pub fn builder(provider: Provider, trust: Trust) -> ClientBuilder {
        ClientBuilder {
            provider,
            trust,
            identity: None,
            alpn: Vec::new(),
            resumption: Resumption::disabled(),
        }
    }

    /// The configuration to hand to rustls.
    ///
    /// When a handshake fails, `Error::from` recovers the reason from rustls's error.
    pub fn config(&self) -> Arc<ClientConfig> {
        self.config.clone()
    }

    /// The provider.
    pub fn provider(&self) -> &Provider {
        &self.verifier.provider
    }

    /// The trust anchors.
    pub fn anchors(&self) -> &[twinlock_pki::Certificate] {
        self.verifier.judge.verifier.anchors()
    }

    /// The certificates and revocation lists that it needs to be current.
    pub fn lifetimes(&self) -> &[Lifetime] {
        &self.lifetimes
    }

    /// Verifies the server's chain as of now, and says what protects the connection.
    ///
    /// With resumption on, call this after every handshake and before using a byte:
    /// rustls does not look at the chain of a resumed session.
    pub fn check(
        &self,
        connection: &CommonState,
        server: &ServerName<'_>,
    ) -> Result<Session, Error> {
        let ServerVerifier {
            provider, judge, ..
        } = &*self.verifier;
        let group = provider.negotiated(connection, &[])?;
        let chain = connection.peer_certificates().and_then(<[_]>::split_first);
        let (leaf, intermediates) = chain.ok_or(Error::NoCertificate)?;
        let chain = judge.judge(leaf, intermediates, Some(&name(server)?), provider.now()?)?;
        let signature = chain.links()[0].algorithm.name.clone();
        Ok(Session::new(
            connection,
            group,
            signature,
            self.own_level,
            Some(chain),
        ))
    }
}

/// The options of a [`Client`].
#[derive(Clone, Debug)]
#[must_use]
pub struct ClientBuilder {
    provider: Provider,
    trust: Trust,
    identity: Option<Identity>,
    alpn: Vec<Vec<u8>>,
    resumption: Resumption,
}

impl ClientBuilder {
    /// Shows this certificate to servers that ask for one.
    pub fn identity(mut self, identity: Identity) -> Self {
        self.identity = Some(identity);
        self
    }

    /// Offers these application protocols, the preferred first.
    pub fn alpn(mut self, protocols: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        self.alpn = protocols
            .into_iter()
            .map(|name| name.as_ref().into())
            .collect();
        self
    }

    /// Resumes sessions. Every connection must then pass [`Client::check`].
    #[cfg(feature = "std")]
    pub fn resumption(mut self) -> Self {
        self.resumption = Resumption::in_memory_sessions(256);
        self
    }

    /// Fails if our own certificate is below the policy, or the CAs or lists are unusable.
    pub fn build(self) -> Result<Client, Error> {
        let provider = self.provider;
        let lifetimes = Lifetime::all(self.identity.as_slice(), Some(&self.trust)).into();
        let verifier = Arc::new(ServerVerifier {
            schemes: provider.signature_schemes(self.trust.anchors()),
            judge: self.trust.prepare(&provider)?,
            provider,
        });
        let provider = &verifier.provider;
        let credential = self
            .identity
            .map(|identity| identity.prepare(provider))
            .transpose()?;
        let mut config = config(provider, verifier.clone(), credential.as_ref())?;
        config.alpn_protocols = self.alpn;
        config.resumption = self.resumption;
        Ok(Client {
            config: Arc::new(config),
            verifier,
            own_level: credential.map(|credential| credential.level),
            lifetimes,
        })
    }
}

pub(crate) fn config(
    provider: &Provider,
    verifier: Arc<dyn ServerCertVerifier>,
    credential: Option<&Credential>,
) -> Result<ClientConfig, Error> {
    let theirs = Arc::new(provider.for_own_verifiers(&provider.groups));
    let builder = ClientConfig::builder_with_details(theirs, provider.clock.clone())
        .with_protocol_versions(&[&rustls::version::TLS13])?
        .dangerous()
        .with_custom_certificate_verifier(verifier);
    let mut config = match credential {
        Some(ours) => builder
            .with_client_cert_resolver(Arc::new(SingleCertAndKey::from(ours.certified.clone()))),
        None => builder.with_no_client_auth(),
    };
    config.kx_selector = &OneShare;
    config.resumption = Resumption::disabled();
    Ok(config)
}

fn name(server: &ServerName<'_>) -> Result<Name, Error> {
    match server {
        ServerName::DnsName(name) => Ok(Name::Dns(
            name.as_ref().trim_end_matches('.').to_ascii_lowercase(),
        )),
        ServerName::IpAddress(rustls::pki_types::IpAddr::V4(ip)) => {
            Ok(Name::Ip((*ip.as_ref()).into()))
        }
        ServerName::IpAddress(rustls::pki_types::IpAddr::V6(ip)) => {
            Ok(Name::Ip((*ip.as_ref()).into()))
        }
        _ => Err(rustls::Error::UnsupportedNameType.into()),
    }
}

/// rustls would add a second share, taking any group that it does not know for a classical fallback.
#[derive(Debug)]
struct OneShare;

impl KeyShareSelector for OneShare {
    fn select_key_shares(
        &self,
        hint: Option<usize>,
        _: &[&'static dyn SupportedKxGroup],
    ) -> KeyShareSelection {
        KeyShareSelection::new().with(hint.unwrap_or(0))
    }
}

struct ServerVerifier {
    provider: Provider,
    judge: Judge,
    schemes: Vec<SignatureScheme>,
}

/// rustls's table of methods keeps this in a device's flash, with all that it would print.
impl core::fmt::Debug for ServerVerifier {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.write_str("ServerVerifier(..)")
    }
}

impl ServerCertVerifier for ServerVerifier {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        server: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        name(server)
            .and_then(|name| {
                self.judge
                    .judge(leaf, intermediates, Some(&name), now.into())
            })
            .map(|_| ServerCertVerified::assertion())
            .map_err(Error::into_rustls)
    }

    crate::signature::checks_tls13_signatures!(provider);

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.schemes.clone()
    }
}
