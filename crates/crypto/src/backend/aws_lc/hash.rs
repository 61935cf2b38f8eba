use alloc::vec::Vec;

use aws_lc_rs::{digest, hmac};
use twinlock_kernels::cpu::Cpu;

use super::sha512::Sha512;
use crate::{Secret, backend::names::Hash};

#[derive(Clone)]
pub(crate) enum Hasher {
    AwsLc(digest::Context),
    Avx2(Sha512),
}

impl Hasher {
    pub(crate) fn new(hash: Hash) -> Self {
        if hash == Hash::Sha512 && Cpu::detect().has_avx2() {
            return Self::Avx2(Sha512::new());
        }
        Self::AwsLc(digest::Context::new(algorithm(hash).digest_algorithm()))
    }

    pub(crate) fn update(&mut self, data: &[u8]) {
        match self {
            Self::AwsLc(state) => state.update(data),
            Self::Avx2(state) => state.update(data),
        }
    }

    pub(crate) fn finish(self) -> Vec<u8> {
        match self {
            Self::AwsLc(state) => state.finish().as_ref().to_vec(),
            Self::Avx2(state) => state.finish(),
        }
    }
}

pub(crate) fn hmac(hash: Hash, key: &[u8], parts: &mut dyn Iterator<Item = &[u8]>) -> Secret {
    let mut context = hmac::Context::with_key(&hmac::Key::new(algorithm(hash), key));
    parts.for_each(|part| context.update(part));
    Secret::from_slice(context.sign().as_ref())
}

fn algorithm(hash: Hash) -> hmac::Algorithm {
    match hash {
        Hash::Sha256 => hmac::HMAC_SHA256,
        Hash::Sha384 => hmac::HMAC_SHA384,
        Hash::Sha512 => hmac::HMAC_SHA512,
    }
}
