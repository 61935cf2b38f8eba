//! Baselines for benchmarks and the probe. Nothing here is fit to protect data.

use alloc::{sync::Arc, vec::Vec};

use rustls::client::danger::{ServerCertVerified, ServerCertVerifier};
use rustls::crypto::SecureRandom;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::time_provider::TimeProvider;
use rustls::{ClientConfig, SignatureScheme};
use twinlock_crypto::{Policy, curve, sign};

use crate::{Error, Group, Provider};

/// X25519 alone.
pub static X25519: Group = Group::curve("X25519", 0x001d, &curve::X25519);
/// X448 alone: with Ed448, the classical baseline of X448MLKEM1024 with MLDSA87-Ed448.
pub static X448: Group = Group::curve("X448", 0x001e, &curve::X448);
/// P-256 alone.
pub static SECP256R1: Group = Group::curve("secp256r1", 0x0017, &curve::P256);
/// P-384 alone.
pub static SECP384R1: Group = Group::curve("secp384r1", 0x0018, &curve::P384);
/// P-521 alone.
pub static SECP521R1: Group = Group::curve("secp521r1", 0x0019, &curve::P521);

/// Every classical group.
pub static CLASSICAL_GROUPS: &[&Group] = &[&X25519, &X448, &SECP256R1, &SECP384R1, &SECP521R1];

/// `provider` with only `group`, even one that no policy allows.
pub fn with_any_group(mut provider: Provider, group: &'static Group) -> Provider {
    provider.groups = [group].into();
    provider
}

/// X448 and Ed448 alone, without `std`. A program that uses only this links no post-quantum code.
pub fn curve448_provider(
    random: &'static dyn SecureRandom,
    clock: Arc<dyn TimeProvider>,
) -> Provider {
    let provider = Provider::without_groups(Policy::KeyExchange, &[&sign::ED448], random, clock);
    with_any_group(provider, &X448)
}

/// A client that checks the handshake signature but believes any certificate,
/// to measure what verifying the chain costs.
pub fn client_without_chain_verification(provider: &Provider) -> Result<Arc<ClientConfig>, Error> {
    crate::client::config(provider, Arc::new(AnyChain(provider.clone())), None).map(Arc::new)
}

#[derive(Debug)]
struct AnyChain(Provider);

impl ServerCertVerifier for AnyChain {
    fn verify_server_cert(
        &self,
        _: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        Ok(ServerCertVerified::assertion())
    }

    crate::signature::checks_tls13_signatures!(0);

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.0.signature_schemes(&[])
    }
}
