//! Computes SHAKE, ML-KEM and ML-DSA on the core itself, for the host to judge.
//!
//! The file `message` holds requests, each of five strings: an operation, and its arguments. Each
//! gets two strings in `reply`: the result, which is empty if the input was refused, and the
//! instructions that its secret part took. A string is two little-endian bytes of length, then those bytes.

#![no_std]
#![no_main]

extern crate alloc;

use alloc::{vec, vec::Vec};

use semihosting::fs::File;
use semihosting::io::{self, Read, Write};
use shake::{ExtendableOutput, XofReader};
use twinlock_board::meter::count;
use twinlock_device::tls::crypto::Replay;
use twinlock_device::tls::crypto::sign::{MLDSA44, MLDSA65, MLDSA87, MlDsa, SignatureScheme};
use twinlock_kernels::cpu::Cpu;
use twinlock_kernels::mlkem::{ML_KEM_512, ML_KEM_768, ML_KEM_1024, ParameterSet};
use twinlock_kernels::sponge::{Shake128, Shake256};

type Arguments = [Vec<u8>; 4];
/// A result, and a number of instructions.
type Answer = Option<(Vec<u8>, u64)>;

#[cortex_m_rt::entry]
fn main() -> ! {
    twinlock_board::boot(|| serve().map_err(|_| "a file of requests or replies failed".into()))
}

fn serve() -> io::Result<()> {
    let (mut requests, mut replies) = (File::open(c"message")?, File::create(c"reply")?);
    let mut next = || {
        let mut len = [0; 2];
        requests.read_exact(&mut len)?;
        let mut string = vec![0; u16::from_le_bytes(len).into()];
        requests.read_exact(&mut string).map(|()| string)
    };
    while let Ok(operation) = next() {
        let answer = answer(&operation, &[next()?, next()?, next()?, next()?]);
        let (result, instructions) = answer.unwrap_or_default();
        for string in [&result[..], &instructions.to_le_bytes()] {
            replies.write_all(&(string.len() as u16).to_le_bytes())?;
            replies.write_all(string)?;
        }
    }
    Ok(())
}

fn answer(operation: &[u8], arguments: &Arguments) -> Answer {
    let (algorithm, function) = str::from_utf8(operation).unwrap().split_once(' ').unwrap();
    match algorithm {
        "SHAKE128" => xof::<Shake128>(arguments),
        "SHAKE256" => xof::<Shake256>(arguments),
        "ML-KEM-512" => kem(&ML_KEM_512, function, arguments),
        "ML-KEM-768" => kem(&ML_KEM_768, function, arguments),
        "ML-KEM-1024" => kem(&ML_KEM_1024, function, arguments),
        "ML-DSA-44" => dsa(&MLDSA44, function, arguments),
        "ML-DSA-65" => dsa(&MLDSA65, function, arguments),
        "ML-DSA-87" => dsa(&MLDSA87, function, arguments),
        _ => panic!("unknown algorithm {algorithm}"),
    }
}

/// The input is in two pieces, and the 400 bytes of output are cut at the same place.
fn xof<X: Default + ExtendableOutput>([first, second, ..]: &Arguments) -> Answer {
    let mut out = vec![0; 400];
    let ((), instructions) = count(|| {
        let mut state = X::default();
        state.update(first);
        state.update(second);
        let mut reader = state.finalize_xof();
        reader.read(&mut out[..first.len()]);
        reader.read(&mut out[first.len()..]);
    });
    Some((out, instructions))
}

fn kem(set: &ParameterSet, function: &str, [key, input, ..]: &Arguments) -> Answer {
    let cpu = Cpu::detect();
    Some(match function {
        "keyGen" => {
            let seed = key[..].try_into().ok()?;
            let (key, whole) = count(|| set.key_from_seed(cpu, seed));
            let (expanded, public) = (key.expanded_bytes(), key.public_bytes().to_vec());
            // Both sample the public matrix, which takes a varying time.
            let matrix = count(|| set.public_key(cpu, &public)).1;
            (expanded.to_vec(), whole - matrix)
        }
        "encapsulation" => {
            let (key, message) = (set.public_key(cpu, key)?, input[..].try_into().ok()?);
            let ((ciphertext, secret), instructions) = count(|| key.encapsulate(message));
            ([&ciphertext, &secret[..]].concat(), instructions)
        }
        "decapsulation" => {
            let key = set.key_from_expanded(cpu, key)?;
            let (secret, instructions) = count(|| key.decapsulate(input));
            (secret?.to_vec(), instructions)
        }
        "encapsulationKeyCheck" => set.public_key(cpu, key).map(|_| (vec![1], 0))?,
        "decapsulationKeyCheck" => set.key_from_expanded(cpu, key).map(|_| (vec![1], 0))?,
        _ => panic!("unknown function {function}"),
    })
}

/// The last argument is the randomness for signing, or the signature to verify.
fn dsa(set: &MlDsa, function: &str, [key, context, message, last]: &Arguments) -> Answer {
    let (result, instructions) = count(|| match function {
        "keyGen" => {
            let key = set.private_key(key).ok()?;
            Some([key.public_bytes(), key.expanded_bytes()?.expose()].concat())
        }
        "sigGen" => {
            let key = set.private_key(key).ok()?;
            key.sign(context, message, &mut Replay::new(last)).ok()
        }
        "sigVer" => {
            let verdict = set.public_key(key).ok()?.verify(context, message, last);
            verdict.ok().map(|()| vec![1])
        }
        _ => panic!("unknown function {function}"),
    });
    Some((result?, instructions))
}
