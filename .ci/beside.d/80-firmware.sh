# shellcheck shell=bash
# Builds and lints the Cortex-M4 client, which .ci/run boots at its end.

cd firmware || exit
cargo fmt --check -p twinlock-board -p twinlock-device -p twinlock-firmware
cargo test --locked --no-run
./run cargo build --locked --release -p twinlock-board --features insecure-baselines
cargo clippy --locked --all-targets -- -D warnings
./run cargo clippy --locked --release --all-features --lib --bins --examples \
    -p twinlock-board -p twinlock-device -- -D warnings
