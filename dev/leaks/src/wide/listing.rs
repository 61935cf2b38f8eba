//! objdump's listing, in Intel's syntax, as functions, instructions and operands.

use std::path::Path;
use std::process::Command;

pub struct Function {
    pub name: String,
    pub instructions: Vec<Instruction>,
}

pub struct Instruction {
    pub address: u64,
    pub mnemonic: String,
    /// The destination is first.
    pub operands: Vec<Operand>,
    pub mask: Option<usize>,
    /// The symbol that the linker is to put in it.
    pub refers_to: Option<String>,
    pub line: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Operand {
    /// Its number among the general and then the mask registers, whatever part of it is meant.
    Register(usize),
    Vector,
    Memory(Memory),
    Number(i64),
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Memory {
    pub base: Option<usize>,
    pub index: Option<usize>,
    pub has_vector_index: bool,
    pub offset: i64,
    pub size: i64,
}

pub const RAX: usize = 0;
pub const RCX: usize = 1;
pub const RDX: usize = 2;
pub const RSP: usize = 4;
pub const RSI: usize = 6;
pub const RDI: usize = 7;
pub const K0: usize = 16;

impl Function {
    pub fn is_wide(&self) -> bool {
        let is_wide = |it: &Instruction| it.mask.is_some() || it.line.contains("zmm");
        self.instructions.iter().any(is_wide)
    }
}

pub fn read(file: &Path) -> Vec<Function> {
    let mut objdump = Command::new("objdump");
    objdump.args(["-drC", "-Mintel", "--no-show-raw-insn"]);
    let output = objdump.arg(file).output().expect("install binutils");
    let mut functions: Vec<Function> = Vec::new();
    for line in String::from_utf8_lossy(&output.stdout).lines() {
        if let Some((_, name)) = line.strip_suffix(">:").and_then(|it| it.split_once('<')) {
            functions.push(Function {
                name: name.into(),
                instructions: Vec::new(),
            });
        } else if let Some(Function { instructions, .. }) = functions.last_mut() {
            match (line.split_once(": R_"), instructions.last_mut()) {
                (Some((_, symbol)), Some(last)) => last.refers_to = Some(symbol.into()),
                _ => instructions.extend(instruction(line)),
            }
        }
    }
    functions
}

fn instruction(line: &str) -> Option<Instruction> {
    const PREFIXES: [&str; 8] = [
        "rep", "repz", "repnz", "lock", "notrack", "data16", "cs", "ds",
    ];
    let (address, text) = line.trim().split_once(":\t")?;
    let code = text.split(['#', '<']).next()?;
    let mut words = code
        .split_whitespace()
        .skip_while(|it| PREFIXES.contains(it));
    let mnemonic = words.next()?.to_owned();
    let rest = Vec::from_iter(words).join(" ");
    let operands = rest.split(',').filter(|it| !it.is_empty());
    Some(Instruction {
        address: u64::from_str_radix(address, 16).ok()?,
        mnemonic,
        operands: operands.map(operand).collect(),
        mask: (1..8)
            .find(|k| rest.contains(&format!("{{k{k}}}")))
            .map(|k| K0 + k),
        refers_to: None,
        line: format!("{address}: {text}"),
    })
}

fn operand(text: &str) -> Operand {
    let text = text.split('{').next().unwrap_or_default();
    let Some((before, inside)) = text.split_once('[') else {
        return register(text).unwrap_or_else(|| Operand::Number(number(text)));
    };
    let sizes = [
        "BYTE", "WORD", "DWORD", "QWORD", "XMMWORD", "YMMWORD", "ZMMWORD",
    ];
    let size = sizes.iter().position(|size| before.starts_with(size));
    let mut memory = Memory {
        size: 1 << size.unwrap_or(6),
        ..Memory::default()
    };
    for term in inside.trim_end_matches(']').replace('-', "+-").split('+') {
        let (name, scale) = term.split_once('*').unzip();
        match register(name.unwrap_or(term)) {
            Some(Operand::Register(n)) if scale.is_some() => memory.index = Some(n),
            Some(Operand::Register(n)) => memory.base = Some(n),
            Some(_) => memory.has_vector_index = true,
            None => memory.offset = number(term),
        }
    }
    Operand::Memory(memory)
}

fn register(name: &str) -> Option<Operand> {
    const FIRST_EIGHT: [&str; 5] = [
        "rax rcx rdx rbx rsp rbp rsi rdi",
        "eax ecx edx ebx esp ebp esi edi",
        "ax cx dx bx sp bp si di",
        "al cl dl bl spl bpl sil dil",
        "ah ch dh bh",
    ];
    if name.contains("mm") {
        return Some(Operand::Vector);
    }
    let number = |prefix| {
        name.strip_prefix(prefix)?
            .trim_end_matches(['d', 'w', 'b'])
            .parse()
            .ok()
    };
    let named = |names: &&str| names.split(' ').position(|it| it == name);
    let general = number('r').or_else(|| FIRST_EIGHT.iter().find_map(named));
    general
        .or(number('k').map(|k| K0 + k))
        .map(Operand::Register)
}

fn number(text: &str) -> i64 {
    let digits = text.trim_start_matches('-').trim_start_matches("0x");
    let value = u64::from_str_radix(digits, 16).unwrap_or(0).cast_signed();
    if text.starts_with('-') {
        value.wrapping_neg()
    } else {
        value
    }
}
