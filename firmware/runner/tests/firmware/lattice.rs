//! SHAKE, ML-KEM and ML-DSA on the core: equal to the vectors and to other libraries, and as
//! long for every secret.

use std::collections::BTreeSet;
use std::fs;

use anyhow::Result;
use ml_dsa::{ExpandedSigningKey, MlDsa87};
use ml_kem::{Decapsulate, DecapsulationKey1024};
use shake::{ExtendableOutput, Shake128, Shake256};
use twinlock_firmware::Device;
use twinlock_testkit::{list, noise, unhex, vector_json};

use crate::{IMAGES, scene};

/// The answers to a check that passes, and to one that fails.
const YES: &[u8] = &[1];
const NO: &[u8] = &[];

#[test]
fn shake_agrees_with_the_library_at_every_length() -> Result<()> {
    let mut requests = Requests::default();
    for len in 0..=2 * 168 + 9 {
        for input in inputs(len, 1) {
            let (first, second) = input.split_at(len / 2);
            let mut out = [0; 400];
            Shake128::digest_xof(&input, &mut out);
            requests.add("SHAKE128 xof", &[first, second], &out);
            Shake256::digest_xof(&input, &mut out);
            requests.add("SHAKE256 xof", &[first, second], &out);
        }
    }
    let counts = requests.check()?;
    for same_length in counts.chunks(3 * 2) {
        assert_eq!(same_length[..2].repeat(3), same_length);
    }
    // The meter sees the difference that a byte makes.
    assert_ne!(counts[0], counts[3 * 2]);
    Ok(())
}

#[test]
fn ml_kem_agrees_with_the_library_and_no_secret_changes_the_instruction_count() -> Result<()> {
    let [mut keys, mut sent, mut received] = [(); 3].map(|()| Requests::default());
    for (seed, message) in inputs(64, 14).zip(inputs(32, 14)) {
        let key = DecapsulationKey1024::from_seed(seed[..].try_into()?);
        // FIPS 203's vectors have keys in this form.
        #[allow(deprecated)]
        let expanded = ml_kem::ExpandedKeyEncoding::to_expanded_bytes(&key);
        keys.add("ML-KEM-1024 keyGen", &[&seed], &expanded);

        let (public, encoded) = (key.encapsulation_key(), &expanded[1536..][..1568]);
        let (genuine, secret) = public.encapsulate_deterministic(message[..].try_into()?);
        let both = [&genuine[..], &secret].concat();
        sent.add("ML-KEM-1024 encapsulation", &[encoded, &message], &both);

        let mut altered = genuine.to_vec();
        altered[1567] ^= 0x80;
        for ciphertext in inputs(1568, 1).chain([genuine.to_vec(), altered]) {
            let secret = key.decapsulate(ciphertext[..].try_into()?);
            received.add(
                "ML-KEM-1024 decapsulation",
                &[&expanded, &ciphertext],
                &secret,
            );
        }
    }
    for (name, requests) in [("keyGen", keys), ("encaps", sent), ("decaps", received)] {
        let counts = BTreeSet::from_iter(requests.check()?);
        println!("{name}: {counts:?}");
        assert_eq!(counts.len(), 1, "{name}");
    }
    Ok(())
}

#[test]
fn ml_dsa_agrees_with_the_library() -> Result<()> {
    let mut requests = Requests::default();
    for (seed, message) in inputs(32, 4).zip(inputs(300, 4)) {
        let key = ExpandedSigningKey::<MlDsa87>::from_seed(seed[..].try_into()?);
        let public = key.verifying_key().encode();
        let genuine = key.sign_deterministic(&message, b"c").unwrap().encode();
        requests.add(
            "ML-DSA-87 sigGen",
            &[&seed, b"c", &message, &[0; 32]],
            &genuine,
        );
        let mut verify = |signature: &[u8], expected| {
            requests.add(
                "ML-DSA-87 sigVer",
                &[&public, b"c", &message, signature],
                expected,
            );
        };
        verify(&genuine, YES);
        inputs(genuine.len(), 1).for_each(|signature| verify(&signature, NO));
        // The commitment, the response, and the hints.
        for place in [0, 2000, 64 + 7 * 640] {
            let mut altered = genuine.to_vec();
            altered[place] ^= 1;
            verify(&altered, NO);
        }
    }
    println!("sign, verify: {:?}", &requests.check()?[..2]);
    Ok(())
}

#[test]
#[ignore = "needs TWINLOCK_VECTORS"]
fn acvp() -> Result<()> {
    let mut requests = Requests::default();
    for file in [
        "ML-KEM-keyGen-FIPS203",
        "ML-KEM-encapDecap-FIPS203",
        "ML-DSA-keyGen-FIPS204",
        "ML-DSA-sigGen-FIPS204",
        "ML-DSA-sigVer-FIPS204",
    ] {
        let vectors = vector_json(&format!("acvp/{file}.json"));
        let groups = list(&vectors["testGroups"]).iter();
        for group in groups.filter(|group| group["signatureInterface"] != "internal") {
            let function = group.get("function").unwrap_or(&vectors["mode"]);
            let [set, function] = [&group["parameterSet"], function].map(|s| s.as_str().unwrap());
            let (arguments, result): (&[&str], _) = match function {
                "keyGen" if set.contains("KEM") => (&["d z"], "dk"),
                "encapsulation" => (&["ek", "m"], "c k"),
                "decapsulation" => (&["dk", "c"], "k"),
                "encapsulationKeyCheck" => (&["ek"], "testPassed"),
                "decapsulationKeyCheck" => (&["dk"], "testPassed"),
                "keyGen" => (&["seed"], "pk sk"),
                "sigGen" => (&["sk", "context", "message", "rnd"], "signature"),
                _ => (&["pk", "context", "message", "signature"], "testPassed"),
            };
            for case in list(&group["tests"]) {
                let field = |name| match case[name].as_bool() {
                    Some(passed) => if passed { YES } else { NO }.to_vec(),
                    None if name == "rnd" => case.get(name).map_or(vec![0; 32], unhex),
                    None => unhex(&case[name]),
                };
                let joined = |names: &'static str| Vec::from_iter(names.split(' ').flat_map(field));
                let arguments = Vec::from_iter(arguments.iter().copied().map(joined));
                let arguments = Vec::from_iter(arguments.iter().map(Vec::as_slice));
                requests.add(&format!("{set} {function}"), &arguments, &joined(result));
            }
        }
    }
    assert_eq!(requests.check()?.len(), 75 + 165 + 75 + 90 + 45);
    Ok(())
}

/// The two extremes, then that many random strings.
fn inputs(len: usize, random: u64) -> impl Iterator<Item = Vec<u8>> {
    let random = (0..random).map(move |seed| noise(seed << 16 | len as u64, len));
    [vec![0; len], vec![0xff; len]].into_iter().chain(random)
}

/// Work for the `lattice-test` image, which describes the format.
#[derive(Default)]
struct Requests {
    file: Vec<u8>,
    expected: Vec<(String, Vec<u8>)>,
}

impl Requests {
    fn add(&mut self, operation: &str, arguments: &[&[u8]], expected: &[u8]) {
        let strings = [&[operation.as_bytes()], arguments, &[NO; 4]].concat();
        for string in &strings[..5] {
            self.file.extend((string.len() as u16).to_le_bytes());
            self.file.extend(*string);
        }
        self.expected.push((operation.into(), expected.into()));
    }

    /// Compares every result, and gives the instructions that each took.
    fn check(self) -> Result<Vec<u64>> {
        let scene = scene()?;
        fs::write(scene.path().join("message"), self.file)?;
        let run = Device::new(&IMAGES.lattice_test()?, &scene).run_alone()?;
        let mut reply = &run.succeeded()?.reply[..];
        let mut next = || {
            let (len, string);
            (len, reply) = reply.split_first_chunk().expect("a reply is missing");
            (string, reply) = reply.split_at(u16::from_le_bytes(*len).into());
            string
        };
        let mut counts = Vec::new();
        for (index, (operation, expected)) in self.expected.iter().enumerate() {
            assert!(next() == expected, "request {index}, {operation}");
            counts.push(u64::from_le_bytes(next().try_into()?));
        }
        Ok(counts)
    }
}
