# shellcheck shell=bash
# The optimised build, as users get it, keeps secrets out of its timing.

cargo run --locked --release -p twinlock-leaks

# The Valgrind test among these exists only in the release profile.
report=$(cargo test --locked --release -p twinlock-kernels --lib curve448 -- --include-ignored) || {
    echo "$report"
    exit 1
}
grep 'secrets_steer_no_branch_or_address \.\.\. ok' <<<"$report"
