# shellcheck shell=bash
# The lab stays out of twinlock, and works with liboqs.

tree=$(cargo tree --locked -p twinlock --all-features --target all --edges normal,build --prefix none)
grep -q '^twinlock-crypto ' <<<"$tree"
if grep -E '^(twinlock-lab|oqs|hqc-kem|fn-dsa|slh-dsa)' <<<"$tree"; then
    echo "twinlock depends on the lab" >&2
    exit 1
fi

export CMAKE_TOOLCHAIN_FILE=$PWD/crates/lab/liboqs.cmake
# --workspace keeps the other crates' features as they were, so that they are not built again.
liboqs=(--locked --workspace --features twinlock-lab/liboqs)
cargo test "${liboqs[@]}" --test lab -- --include-ignored
cargo clippy "${liboqs[@]}" --bin twinlock-lab --test lab -- -D warnings
