//! Signatures, keys in PEM or DER, certificates, requests and revocation lists.

use twinlock_crypto::{Level, sign};
use twinlock_keys::signature_file::SignatureFile;
use twinlock_pki::{Algorithms, Certificate, Name, Request, RevocationList, Time};

use super::{Facts, Key, KeyUse, half, start};
use crate::Result;

pub(super) fn signature(signature: &SignatureFile) -> Facts {
    let level = sign::by_name(&signature.algorithm).map(|scheme| scheme.info().level);
    start("signature", level)
        .with("algorithm", &*signature.algorithm)
        .with("signer", signature.signer.to_string())
        .with("version", u64::from(signature.format().number()))
}

fn names(names: &[Name]) -> Option<Vec<String>> {
    (!names.is_empty()).then(|| names.iter().map(ToString::to_string).collect())
}

pub(super) fn certificate(certificate: &Certificate) -> Facts {
    let (key, now) = (certificate.public_key(), Time::now());
    start("certificate", certificate.level())
        .with("subject", certificate.subject().to_string())
        .with("names", names(certificate.names()))
        .with("issuer", certificate.issuer().to_string())
        .with("serial", certificate.serial().to_string())
        .with("not_before", certificate.not_before().to_string())
        .with("not_after", certificate.not_after().to_string())
        .with("expired", now > certificate.not_after())
        .with("ca", certificate.is_ca())
        .with("path_len", certificate.path_len())
        .with(
            "key_usage",
            certificate
                .key_usage()
                .map(|usage| usage.names().collect::<Vec<_>>()),
        )
        .with("purposes", certificate.purposes())
        .with("algorithm", key.algorithm().name)
        .with("fingerprint", key.fingerprint().to_string())
        .with("signed_with", certificate.signature_algorithm().name)
        .with("sha256", certificate.sha256())
}

pub(super) fn request(request: &Request) -> Facts {
    let key = request.unverified_key();
    let signature = match request.verify(&Algorithms::standard()) {
        Ok(_) => "good",
        Err(twinlock_pki::Error::RequestSignature) => "wrong",
        Err(_) => "unchecked",
    };
    start("certificate request", key.algorithm().level)
        .with("subject", request.subject().to_string())
        .with("names", names(request.names()))
        .with("ca", request.asks_for_ca())
        .with("algorithm", key.algorithm().name)
        .with("fingerprint", key.fingerprint().to_string())
        .with("signature", signature)
}

pub(super) fn revocation_list(list: &RevocationList) -> Facts {
    let algorithm = list.signature_algorithm();
    let entries = list.entries().iter().map(|entry| {
        Facts::new()
            .with("serial", entry.serial.to_string())
            .with("revoked_at", entry.time.to_string())
            .with("reason", entry.reason.name())
    });
    start("revocation list", algorithm.level)
        .with("issuer", list.issuer().to_string())
        .with("number", list.number())
        .with("this_update", list.this_update().to_string())
        .with(
            "next_update",
            list.next_update().map(|time| time.to_string()),
        )
        .with(
            "expired",
            list.next_update().map(|time| Time::now() >= time),
        )
        .with("signed_with", algorithm.name)
        .with_list("revoked", entries)
}

/// A key of ours that is damaged is an error; one that cannot be loaded is still described.
pub(super) fn key(key: &Key, is_alone: bool) -> Result<Facts> {
    let name = key.algorithm.as_ref().map(|algorithm| &*algorithm.name);
    let level = key.algorithm.as_ref().and_then(|algorithm| algorithm.level);
    let fingerprint = key.public.as_ref().map(|it| it.fingerprint.to_string());
    let usable = key.usable.clone()?.map(|usable| match usable {
        KeyUse::Hpke => "HPKE",
        _ => "signing",
    });
    let mut facts = Facts::new().with("type", half(key.private));
    if is_alone && usable == Some("HPKE") {
        facts = (facts.with("use", usable).with("algorithm", name))
            .with("level", Level::name_of(level));
    } else {
        facts = (facts.with("level", Level::name_of(level)))
            .with("use", usable)
            .with("algorithm", name);
        if key.private {
            facts = facts.with("protected", key.protected);
        }
    }
    Ok(facts.with("fingerprint", fingerprint))
}
