# shellcheck shell=bash
# The Cortex-M4 client under QEMU: its table and budget, its refusals, and Curve448 on the core.

cd firmware || exit
cargo fmt --check -p twinlock-board -p twinlock-device -p twinlock-firmware
./run
cargo test --locked -- --include-ignored
cargo clippy --locked --all-targets -- -D warnings
./run cargo clippy --locked --release --all-features --lib --bins --examples \
    -p twinlock-board -p twinlock-device -- -D warnings
