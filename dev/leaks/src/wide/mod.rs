//! Valgrind cannot run AVX-512, so those kernels' machine code is read instead.

mod flow;
mod listing;

use std::hint::black_box;
use std::process::Command;

use crate::division::newest_library;
use listing::Function;

const KERNELS: &str = "twinlock_kernels";
/// Each kernel must show at least one function that uses AVX-512.
const EXPECTED: &[&str] = &["chacha20poly1305", "x25519"];

/// Whether no vector's content can steer a branch or an address in any AVX-512 kernel.
pub fn scan() -> bool {
    let program = std::env::current_exe().unwrap();
    let linked = listing::read(&program);
    assert_controls_are_caught(&linked);

    let mut functions = listing::read(&newest_library(&program, KERNELS));
    // Generic functions are compiled where they are used.
    let is_new = |found: &Function| functions.iter().all(|known| known.name != found.name);
    let instances = (linked.into_iter()).filter(|it| it.name.contains(KERNELS) && is_new(it));
    functions.extend(Vec::from_iter(instances));
    functions.retain(is_covered);
    for kernel in EXPECTED {
        let shows = |function: &Function| function.name.contains(kernel) && function.is_wide();
        assert!(functions.iter().any(shows), "no AVX-512 in {kernel}");
    }
    let bad = functions.iter().filter(|function| report(function)).count();
    let all = functions.len();
    println!("AVX-512: data could steer {bad} of {all} functions");
    bad == 0
}

/// Those in a module named `avx512` or `ifma`, and any other that uses AVX-512's registers.
fn is_covered(function: &Function) -> bool {
    let is_in = |module| function.name.contains(&format!("::{module}::"));
    (is_in("avx512") || is_in("ifma") || function.is_wide()) && !is_in("vartime")
}

fn report(function: &Function) -> bool {
    let findings = flow::findings(function);
    for (index, why) in &findings {
        let line = &function.instructions[*index].line;
        println!("    {}: {why}: {line}", function.name);
    }
    !findings.is_empty()
}

fn assert_controls_are_caught(linked: &[Function]) {
    let object = std::env::current_exe().unwrap().with_extension("controls");
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/src/wide/controls.s");
    let status = Command::new("as")
        .arg(source)
        .arg("-o")
        .arg(&object)
        .status();
    assert!(status.expect("install binutils").success());
    let controls = listing::read(&object);
    assert_eq!(
        controls.len(),
        include_str!("controls.s").matches(":\n").count()
    );
    for control in &controls {
        let found = Vec::from_iter(flow::findings(control).into_values());
        let expected = control.name.split('_').next().filter(|&it| it != "nothing");
        assert_eq!(found, expected.as_slice(), "{}", control.name);
    }

    #[cfg(target_arch = "x86_64")]
    black_box(avx512::control as unsafe fn(_, _) -> _);
    let mut compiled = linked
        .iter()
        .filter(|it| it.name.ends_with("avx512::control"));
    let caught = compiled.any(|it| is_covered(it) && !flow::findings(it).is_empty());
    assert!(caught, "the compiled control went unseen");
    let count = controls.len() + 1;
    println!("control: {count} samples of AVX-512 are judged rightly");
}

#[cfg(target_arch = "x86_64")]
mod avx512 {
    use std::arch::x86_64::{__m512i, _mm512_test_epi64_mask};

    #[target_feature(enable = "avx512f")]
    pub fn control(secret: __m512i, table: &[u8; 256]) -> u8 {
        table[usize::from(_mm512_test_epi64_mask(secret, secret))]
    }
}
