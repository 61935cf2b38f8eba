//! Follows secrets along every path through one function.
//!
//! Every vector register is secret, and so is all that is computed from one. Arguments in general
//! registers are public. A load into a general or mask register is secret, unless it is of
//!
//! - a constant;
//! - a stack slot to which a general register stored something public, or a stack argument;
//! - 64 bits elsewhere (a pointer or a length), by way of an argument through which this function
//!   has stored no secret.

use std::collections::{BTreeMap, BTreeSet};

use super::listing::{Function, Instruction, K0, Memory, Operand, RAX, RCX, RDI, RDX, RSI, RSP};

/// The instructions that a secret could steer, by index, each with "branch", "address" or "mask".
pub fn findings(function: &Function) -> BTreeMap<usize, &'static str> {
    let code = &function.instructions;
    let mut states = vec![None; code.len()];
    let (mut findings, mut pending) = (BTreeMap::new(), BTreeSet::from([0]));
    states[0] = Some(State::at_entry());
    while let Some(index) = pending.pop_first() {
        let mut state = states[index].clone().unwrap();
        findings.extend(state.steers(&code[index]).map(|why| (index, why)));
        state.execute(&code[index]);
        for next in successors(code, index) {
            let joined =
                (states[next].as_ref()).map_or_else(|| state.clone(), |old| state.join(old));
            if states[next].as_ref() != Some(&joined) {
                states[next] = Some(joined);
                pending.insert(next);
            }
        }
    }
    findings
}

fn successors(code: &[Instruction], index: usize) -> Vec<usize> {
    let ends = |it: &Instruction| {
        let never_returns = |name: &String| name.contains("panic") || name.contains("_fail");
        matches!(&*it.mnemonic, "jmp" | "ret" | "ud2" | "int3")
            || it.mnemonic == "call" && it.refers_to.as_ref().is_some_and(never_returns)
    };
    let this = &code[index];
    let mut next = Vec::from_iter(Some(index + 1).filter(|&next| next < code.len() && !ends(this)));
    if this.mnemonic.starts_with('j') && this.refers_to.is_none() {
        if let [Operand::Number(target)] = this.operands[..] {
            next.extend(code.binary_search_by_key(&target.cast_unsigned(), |it| it.address));
        } else {
            // A jump table: it may lead to whatever nothing falls into.
            next.extend((1..code.len()).filter(|&at| ends(&code[at - 1])));
        }
    }
    next
}

/// A place on the stack: the instruction that last realigned it, and the distance from there.
type Slot = (u64, i64);
const ENTRY: u64 = u64::MAX;

/// Bits of [`Value::origins`], beside one for each general register at entry.
const STACK: u32 = 1 << RSP;
const LOADED: u32 = 1 << 16;

#[derive(Clone, Copy, Default, PartialEq)]
struct Value {
    is_secret: bool,
    /// What it was computed from, and so what it may point into. A constant has none.
    origins: u32,
    points_to: Option<Slot>,
}

impl Value {
    const SECRET: Self = Self::from(0, true);
    const PUBLIC: Self = Self::from(0, false);

    const fn from(origins: u32, is_secret: bool) -> Self {
        Self {
            is_secret,
            origins,
            points_to: None,
        }
    }

    fn mix(self, other: Self) -> Self {
        Self::from(
            self.origins | other.origins,
            self.is_secret | other.is_secret,
        )
    }

    fn either(self, other: Self) -> Self {
        if self == other { self } else { self.mix(other) }
    }

    fn plus(self, distance: i64) -> Self {
        let points_to = self
            .points_to
            .map(|(base, at)| (base, at.wrapping_add(distance)));
        Self { points_to, ..self }
    }
}

#[derive(Clone, PartialEq)]
struct State {
    registers: [Value; K0 + 8],
    flags: Value,
    /// The bytes of the stack that are known to be public.
    stack: BTreeMap<Slot, Value>,
    /// The origins through which a secret has been stored.
    soiled: u32,
}

impl State {
    fn at_entry() -> Self {
        let mut registers = std::array::from_fn(|n| Value::from(1 << n, n >= K0));
        registers[RSP].points_to = Some((ENTRY, 0));
        Self {
            registers,
            flags: Value::PUBLIC,
            stack: (8..136)
                .map(|at| ((ENTRY, at), Value::from(LOADED, false)))
                .collect(),
            soiled: 0,
        }
    }

    fn join(&self, other: &Self) -> Self {
        let shared =
            |(slot, value): (&Slot, &Value)| Some((*slot, value.either(*other.stack.get(slot)?)));
        Self {
            registers: std::array::from_fn(|n| self.registers[n].either(other.registers[n])),
            flags: self.flags.mix(other.flags),
            stack: self.stack.iter().filter_map(shared).collect(),
            soiled: self.soiled | other.soiled,
        }
    }

    fn steers(&self, it: &Instruction) -> Option<&'static str> {
        let (name, is_secret) = (&*it.mnemonic, |n: usize| self.registers[n].is_secret);
        if name == "lea" || name.starts_with("nop") {
            return None;
        }
        for operand in &it.operands {
            let Operand::Memory(memory) = operand else {
                continue;
            };
            if self.address(memory).is_secret || it.line.contains(": rep") && is_secret(RCX) {
                return Some("address");
            }
            if it.mask.is_some_and(is_secret) || name.contains("maskmov") {
                return Some("mask");
            }
        }
        let decider = match name {
            "jmp" | "call" => self.read(it.operands[0]),
            "jrcxz" | "loop" => self.registers[RCX],
            _ if name.starts_with('j') => self.flags,
            _ => Value::PUBLIC,
        };
        decider.is_secret.then_some("branch")
    }

    fn execute(&mut self, it: &Instruction) {
        let (name, operands) = (&*it.mnemonic, &it.operands[..]);
        let starts = |prefixes: &str| prefixes.split(' ').any(|prefix| name.starts_with(prefix));
        let top = Operand::Memory(Memory {
            base: Some(RSP),
            size: 8,
            ..Memory::default()
        });
        let all = |state: &Self, operands: &[Operand]| {
            let mask = it.mask.map_or(Value::PUBLIC, |k| state.registers[k]);
            (operands.iter()).fold(mask, |value, operand| value.mix(state.read(*operand)))
        };
        match (name, operands) {
            _ if starts("j nop ret prefetch") => {}
            ("call", _) => {
                for n in [RAX, RCX, RDX, RSI, RDI, 8, 9, 10, 11] {
                    self.registers[n] = Value::from(LOADED, false);
                }
            }
            ("push", &[from]) => {
                let value = self.read(from);
                self.registers[RSP] = self.registers[RSP].plus(-8);
                self.write(top, value);
            }
            ("pop", &[to]) => {
                self.write(to, self.read(top));
                self.registers[RSP] = self.registers[RSP].plus(8);
            }
            ("mov", &[to, from]) => self.write(to, self.read(from)),
            ("lea", &[to, Operand::Memory(from)]) => self.write(to, self.address(&from)),
            ("xchg", &[a, b]) => {
                let values = (self.read(a), self.read(b));
                self.write(a, values.1);
                self.write(b, values.0);
            }
            // Aligning the stack, or probing it in a loop, starts a new count.
            ("and" | "cmp", [Operand::Register(RSP), _]) | ("cmp", [_, Operand::Register(RSP)]) => {
                self.registers[RSP].points_to = Some((it.address, 0));
                self.flags = Value::PUBLIC;
            }
            ("add" | "sub", &[to, Operand::Number(n)]) => {
                self.flags = self.read(to);
                self.write(
                    to,
                    self.flags
                        .plus(if name == "add" { n } else { n.wrapping_neg() }),
                );
            }
            ("xor" | "sub" | "sbb", &[a, b]) if a == b => {
                if name != "sbb" {
                    self.flags = Value::PUBLIC;
                }
                self.write(a, Value::from(0, self.flags.is_secret));
            }
            (_, &[to, a, b]) if a == b && starts("kxor kxnor") => self.write(to, Value::PUBLIC),
            ("cmp" | "test" | "bt", _) => self.flags = all(self, operands),
            _ if starts("kortest ktest vtest")
                || name.ends_with("ptest")
                || name.contains("comis") =>
            {
                self.flags = all(self, operands);
            }
            ("mul" | "imul" | "div" | "idiv", &[by]) => {
                let high = if name.ends_with("div") { RDX } else { RAX };
                self.flags = self
                    .read(by)
                    .mix(self.registers[RAX])
                    .mix(self.registers[high]);
                (self.registers[RAX], self.registers[RDX]) = (self.flags, self.flags);
            }
            ("mulx", &[high, low, by]) => {
                let product = self.read(by).mix(self.registers[RDX]);
                self.write(high, product);
                self.write(low, product);
            }
            ("cdq" | "cqo", _) => self.registers[RDX] = self.registers[RAX].mix(Value::PUBLIC),
            (_, [to, from @ ..]) => {
                let only_writes =
                    starts("mov v k set pmovmsk pextr cvt bls popcnt lzcnt tzcnt rorx")
                        || from.len() == 2 && !starts("shld shrd");
                let mut value = all(self, if only_writes { from } else { operands });
                if starts("set cmov adc adox sbb rcl rcr") {
                    value.is_secret |= self.flags.is_secret;
                }
                let keeps_flags = starts(
                    "mov v k set cmov cvt not bswap pdep pext pmov shlx shrx sarx rorx stos",
                );
                if !keeps_flags && *to != Operand::Vector {
                    self.flags = value;
                }
                self.write(*to, value);
            }
            _ => {}
        }
    }

    fn address(&self, memory: &Memory) -> Value {
        let base = memory.base.map_or(Value::PUBLIC, |n| self.registers[n]);
        match memory.index {
            _ if memory.has_vector_index => Value::SECRET,
            Some(index) => base.mix(self.registers[index]),
            None => base.plus(memory.offset),
        }
    }

    fn read(&self, operand: Operand) -> Value {
        let memory = match operand {
            Operand::Register(n) => return self.registers[n],
            Operand::Vector => return Value::SECRET,
            Operand::Number(_) => return Value::PUBLIC,
            Operand::Memory(memory) => memory,
        };
        let address = self.address(&memory);
        if let Some((base, at)) = address.points_to {
            let byte = |at| *self.stack.get(&(base, at)).unwrap_or(&Value::SECRET);
            return (at..at + memory.size)
                .map(byte)
                .fold(byte(at), Value::either);
        }
        if address.origins == 0 {
            return Value::from(0, address.is_secret);
        }
        let is_word = memory.size == 8 && address.origins & (self.soiled | STACK) == 0;
        Value::from(LOADED, !is_word)
    }

    fn write(&mut self, operand: Operand, value: Value) {
        match operand {
            Operand::Register(n) => self.registers[n] = value,
            Operand::Memory(memory) => {
                let address = self.address(&memory);
                if let Some((base, at)) = address.points_to {
                    for slot in (at..at + memory.size).map(|at| (base, at)) {
                        match value.is_secret {
                            true => self.stack.remove(&slot),
                            false => self.stack.insert(slot, value),
                        };
                    }
                } else if value.is_secret {
                    // An index may come from another argument, into which it does not point.
                    let base = memory.base.map_or(0, |n| self.registers[n].origins);
                    self.soiled |= if base == 0 { address.origins } else { base };
                }
            }
            Operand::Vector | Operand::Number(_) => {}
        }
    }
}
