# shellcheck shell=bash
# The optimised build, as users get it, keeps secrets out of its timing.

# The check links these and runs none of them.
unoptimised=()
for package in twinlock-{vpn-daemon,pki,fs} rustls-webpki rustix tun-rs simple-dns \
    clap_builder indicatif num-bigint serde_json zerocopy fn-dsa-{comm,kgen,sign} slh-dsa hqc-kem; do
    unoptimised+=(--config "profile.release.package.$package.opt-level=0")
done
cargo run --locked --release -p twinlock-leaks "${unoptimised[@]}"

# The Valgrind test among these exists only in the release profile.
report=$(cargo test --locked --release -p twinlock-kernels --lib curve448 -- --include-ignored) || {
    echo "$report"
    exit 1
}
grep 'secrets_steer_no_branch_or_address \.\.\. ok' <<<"$report"
