//! The processor, and the code path that twinlock takes on it.

use twinlock_kernels::cpu::Cpu;

pub fn processor() -> String {
    let info = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let field = |name: &str| {
        let mut fields = info.lines().filter_map(|line| line.split_once(':'));
        fields.find_map(|(key, value)| (key.trim() == name).then_some(value.trim()))
    };
    let mut text = field("model name")
        .unwrap_or(std::env::consts::ARCH)
        .to_owned();
    // A virtual machine's name often leaves out the generation.
    if let Some((family, model)) = field("cpu family").zip(field("model")) {
        text += &format!(" (family {family}, model {model})");
    }
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    format!("{text}, {cores} cores")
}

pub fn path() -> &'static str {
    match Cpu::detect() {
        cpu if cpu.has_ifma() => "AVX-512 with IFMA",
        cpu if cpu.has_avx512() => "AVX-512",
        cpu if cpu.has_avx2() => "AVX2",
        cpu if cpu.has_neon() => "NEON",
        _ => "portable",
    }
}

/// The target of a job whose cipher is faster with AVX-512 IFMA.
pub fn target(with_ifma: f64, otherwise: f64) -> f64 {
    if Cpu::detect().has_ifma() {
        with_ifma
    } else {
        otherwise
    }
}
