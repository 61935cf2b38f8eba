//! A division takes a time that depends on its operands, and Valgrind does not report it.

use std::collections::BTreeSet;
use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Each kernel, and a function that shows that its code was read.
const KERNELS: [(&str, &str); 2] = [
    ("twinlock_kernels", "ladder_avx2"),
    ("twinlock_lab_kernels", "inverse_ntt"),
];

/// HPPK and SIKE are broken, and run in variable time.
const EXEMPT: &str = "insecure";

/// Whether the kernels are free of divisions, both as compiled and as linked into this program.
pub fn scan() -> bool {
    black_box((control_64(black_box(3)), control_128(black_box(3))));
    let program = std::env::current_exe().unwrap();
    let linked = disassemble(&program);
    for control in ["control_64", "control_128"] {
        let caught = |function: &Function| function.symbol.contains(control) && function.divides;
        assert!(linked.iter().any(caught), "{control} went unseen");
    }
    println!("control: a division instruction and a division routine are caught");

    let mut clean = true;
    for (kernel, landmark) in KERNELS {
        let compiled = disassemble(&newest_library(&program, kernel));
        let reached = reachable(&compiled, kernel);
        assert!(reached.iter().any(|found| found.symbol.contains(landmark)));
        // Generic functions are compiled where they are used.
        let instances = linked.iter().filter(|found| found.belongs_to(kernel));
        let dividing: BTreeSet<_> = (reached.iter().copied().chain(instances))
            .filter_map(|function| function.divides.then_some(&function.symbol))
            .collect();
        let (all, bad) = (reached.len(), dividing.len());
        println!("{kernel}: {bad} of {all} functions divide");
        dividing.iter().for_each(|symbol| println!("    {symbol}"));
        clean &= dividing.is_empty();
    }
    clean
}

#[derive(Default)]
struct Function {
    /// Mangled, so that the instances of a generic function differ.
    symbol: String,
    /// The lines that name other symbols.
    references: String,
    divides: bool,
}

impl Function {
    fn belongs_to(&self, kernel: &str) -> bool {
        self.symbol.contains(kernel) && !self.symbol.contains(EXEMPT)
    }
}

/// The kernel's own functions, and the instances of others' that they call.
fn reachable<'a>(functions: &'a [Function], kernel: &str) -> Vec<&'a Function> {
    let (mut reached, mut rest): (Vec<_>, Vec<_>) =
        functions.iter().partition(|found| found.belongs_to(kernel));
    let mut next = 0;
    while let Some(&caller) = reached.get(next) {
        reached.extend(rest.extract_if(.., |callee| {
            let symbol = callee.symbol.split(".llvm.").next().unwrap_or_default();
            caller.references.contains(symbol)
        }));
        next += 1;
    }
    reached
}

fn disassemble(file: &Path) -> Vec<Function> {
    let routines = routines(file);
    let mut functions: Vec<Function> = Vec::new();
    for line in objdump("-dr", file).lines() {
        if let Some((_, symbol)) = line.strip_suffix(">:").and_then(|it| it.split_once('<')) {
            functions.push(Function {
                symbol: symbol.into(),
                ..Function::default()
            });
        } else if let Some(function) = functions.last_mut() {
            let mnemonic = line.split_whitespace().nth(1).unwrap_or_default();
            if mnemonic.starts_with("R_") {
                function.references += line;
            }
            function.divides |=
                mnemonic.contains("div") || routines.iter().any(|routine| line.contains(routine));
        }
    }
    functions
}

/// How a call to one of the compiler's 128-bit divisions shows: by its name, or once
/// linked, by the slot of the offset table that holds its address.
fn routines(file: &Path) -> Vec<String> {
    const NAMES: [&str; 3] = ["divti3", "modti3", "divmodti4"];
    let first_word = |line: &str| line.split(' ').next().unwrap_or_default().to_owned();
    let (symbols, slots) = (objdump("-t", file), objdump("-R", file));
    let addresses: Vec<_> = (symbols.lines())
        .filter(|line| NAMES.iter().any(|name| line.ends_with(name)))
        .map(first_word)
        .collect();
    (slots.lines())
        .filter(|line| addresses.iter().any(|address| line.ends_with(address)))
        .map(|line| format!("# {} ", first_word(line).trim_start_matches('0')))
        .chain(NAMES.map(String::from))
        .collect()
}

fn objdump(option: &str, file: &Path) -> String {
    let mut command = Command::new("objdump");
    command.args([option, "--no-show-raw-insn"]).arg(file);
    let output = command.output().expect("install binutils");
    String::from_utf8_lossy(&output.stdout).into()
}

pub fn newest_library(program: &Path, name: &str) -> PathBuf {
    let prefix = format!("lib{name}-");
    let files = program.with_file_name("deps").read_dir().unwrap().flatten();
    files
        .filter(|file| {
            let name = file.file_name().to_string_lossy().into_owned();
            name.starts_with(&prefix) && name.ends_with(".rlib")
        })
        .max_by_key(|file| file.metadata().and_then(|it| it.modified()).unwrap())
        .expect("run this with `cargo run`")
        .path()
}

#[inline(never)]
fn control_64(divisor: u64) -> u64 {
    u64::MAX / divisor
}

#[inline(never)]
fn control_128(divisor: u128) -> u128 {
    u128::MAX / divisor
}
