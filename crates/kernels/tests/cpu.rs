//! The choice of code path. It is the whole process's, so this test has a process to itself.

use twinlock_kernels::cpu::{Cpu, UnknownPath, limit_cpu};

#[test]
fn each_name_narrows_what_is_detected_and_an_unknown_one_changes_nothing() {
    let all = Cpu::detect();
    let paths = [
        ("portable", Cpu::PORTABLE),
        ("avx2", all.without_avx512()),
        ("", all),
    ];
    for (name, expected) in paths {
        assert_eq!(limit_cpu(name), Ok(()));
        assert_eq!(limit_cpu("avx512"), Err(UnknownPath));
        assert_eq!(Cpu::detect(), expected);
    }
}
