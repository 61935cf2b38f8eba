//! Which handshake signatures to ask for, and checking them.

use alloc::{format, string::String, vec::Vec};

use rustls::client::danger::HandshakeSignatureValid;
use rustls::pki_types::CertificateDer;
use rustls::{CertificateError, DigitallySignedStruct, PeerMisbehaved, SignatureScheme as Code};
use twinlock_crypto::Level;
use twinlock_crypto::sign;
use twinlock_pki::{Algorithm, Certificate};

use crate::Provider;

/// The schemes of RFC 8446 that rustls has and twinlock-crypto lacks.
static OTHERS: &[(Code, &str)] = &[
    (Code::ECDSA_NISTP521_SHA512, "p521"),
    (Code::RSA_PSS_SHA256, "rsa-pss-sha256"),
    (Code::RSA_PSS_SHA384, "rsa-pss-sha384"),
    (Code::RSA_PSS_SHA512, "rsa-pss-sha512"),
    (Code::RSA_PKCS1_SHA256, "rsa-sha256"),
    (Code::RSA_PKCS1_SHA384, "rsa-sha384"),
    (Code::RSA_PKCS1_SHA512, "rsa-sha512"),
];

/// The name and level of a signature code point, if twinlock knows it.
pub fn scheme_name(code: Code) -> Option<(&'static str, Level)> {
    let mut ours = sign::ALL.iter().map(|scheme| scheme.info());
    match ours.find(|info| info.tls_id == Some(code.into())) {
        Some(info) => Some((info.name, info.level)),
        None => OTHERS
            .iter()
            .find(|other| other.0 == code)
            .map(|other| (other.1, Level::Classical)),
    }
}

/// Sorts levels with the strongest first.
pub(crate) fn rank(level: Level) -> u8 {
    match level {
        Level::Hybrid | Level::Symmetric => 0,
        Level::PostQuantum => 1,
        Level::Classical => 2,
    }
}

/// A stable sort for our own short lists. The library's takes 7 KB of a device's flash for each key.
fn sorted<T, K: Ord>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> K) -> Vec<T> {
    let mut sorted = Vec::new();
    for item in items {
        let place = sorted.partition_point(|other| key(other) <= key(&item));
        sorted.insert(place, item);
    }
    sorted
}

/// Names for a message, and the best level among them.
pub(crate) fn summarise(offered: impl Iterator<Item = (String, Level)>) -> (Vec<String>, Level) {
    let mut offered: Vec<_> = offered.collect();
    offered.sort_by_key(|(_, level)| rank(*level));
    let best = offered.first().map_or(Level::Classical, |first| first.1);
    (offered.into_iter().map(|(name, _)| name).collect(), best)
}

impl Provider {
    /// The signature schemes that the policy allows, as a client that trusts `anchors` offers them.
    ///
    /// Those as strong as one of the anchors come first, so that a server with several
    /// certificates picks the one most likely to lead there.
    pub fn signature_schemes(&self, anchors: &[Certificate]) -> Vec<Code> {
        let anchors: Vec<Algorithm> = anchors
            .iter()
            .map(|anchor| self.algorithms.describe(anchor.public_key()))
            .collect();
        let mut schemes = self.every_scheme();
        schemes.retain(|(_, _, level)| self.policy.allows_signature(*level));
        let schemes = sorted(schemes, |(_, name, level)| {
            let same_level = anchors.iter().any(|anchor| anchor.level == Some(*level));
            let same_scheme = anchors.iter().any(|anchor| anchor.name == *name);
            (!same_level, rank(*level), !same_scheme)
        });
        schemes.into_iter().map(|(code, ..)| code).collect()
    }

    /// Every scheme that can be verified, whatever the policy, strongest first.
    pub(crate) fn every_scheme(&self) -> Vec<(Code, &'static str, Level)> {
        let ours = self.schemes.iter().map(|scheme| scheme.info());
        let ours = ours.filter_map(|info| Some((info.tls_id?.into(), info.name, info.level)));
        let others = OTHERS.iter().filter(|_| self.borrowed.is_some());
        let schemes = ours.chain(others.map(|(code, name)| (*code, *name, Level::Classical)));
        sorted(schemes, |(_, _, level)| rank(*level))
    }

    /// Checks a TLS 1.3 CertificateVerify by `certificate`'s key, in a scheme that the policy allows.
    pub fn verify_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        let code = Some(signed.scheme.into());
        if let Some(scheme) = self
            .allowed_schemes()
            .find(|scheme| scheme.info().tls_id == code)
        {
            let certificate =
                Certificate::from_der(certificate).map_err(|_| CertificateError::BadEncoding)?;
            let key = certificate.public_key().to_verifying_key(&[scheme]);
            let key = key.map_err(|_| CertificateError::BadSignature)?;
            key.verify(&[], message, signed.signature())
                .map_err(|_| CertificateError::BadSignature)?;
            return Ok(HandshakeSignatureValid::assertion());
        }
        #[cfg(feature = "aws-lc")]
        if let Some(theirs) = &self.borrowed
            && self.policy.allows_signature(Level::Classical)
        {
            return rustls::crypto::verify_tls13_signature(message, certificate, signed, theirs);
        }
        Err(PeerMisbehaved::SignedHandshakeWithUnadvertisedSigScheme.into())
    }

    /// The algorithm that `certificate`'s issuer signed with, and its code point if it is one of ours.
    pub(crate) fn issuer_scheme(&self, certificate: &Certificate) -> (Algorithm, Option<Code>) {
        let mut algorithm = certificate.signature_algorithm();
        let mut ours = self.schemes.iter().map(|scheme| scheme.info());
        let info = ours.find(|info| {
            info.signature_oid
                .is_some_and(|oid| format!("{oid}") == algorithm.oid)
        });
        if let Some(info) = info {
            (algorithm.name, algorithm.level) = (info.name.into(), Some(info.level));
        }
        (algorithm, info.and_then(|info| info.tls_id).map(Code::from))
    }
}

/// The methods that every verifier of ours has alike. `$provider` is the path to its provider.
macro_rules! checks_tls13_signatures {
    ($($provider:tt)+) => {
        fn verify_tls12_signature(
            &self,
            _: &[u8],
            _: &CertificateDer<'_>,
            _: &rustls::DigitallySignedStruct,
        ) -> Result<rustls::client::danger::HandshakeSignatureValid, rustls::Error> {
            Err(rustls::PeerIncompatible::Tls12NotOfferedOrEnabled.into())
        }

        fn verify_tls13_signature(
            &self,
            message: &[u8],
            leaf: &CertificateDer<'_>,
            signed: &rustls::DigitallySignedStruct,
        ) -> Result<rustls::client::danger::HandshakeSignatureValid, rustls::Error> {
            self.$($provider)+.verify_signature(message, leaf, signed)
        }
    };
}
pub(crate) use checks_tls13_signatures;
