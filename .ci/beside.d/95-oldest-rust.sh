# shellcheck shell=bash
# The oldest Rust, for this system. The other systems are left to a release.

CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-target}/oldest packaging/check-platforms "$(rustc --print host-tuple)"
