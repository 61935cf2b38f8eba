# shellcheck shell=bash
# The last release, built from this repository's history, and the tool that compares two APIs.

RELEASE=9f3e8e9
export TWINLOCK_RELEASED="$TOOLS/released-$RELEASE/twinlock"

if [[ ! -x $TWINLOCK_RELEASED ]]; then
    (
        set -e
        kept=$(dirname "$TWINLOCK_RELEASED")
        mkdir -p "$kept/source"
        git archive "$RELEASE" | tar -x -C "$kept/source"
        cd "$kept/source"
        # It runs only briefly, so optimising more than scrypt costs more than it saves.
        sed -i -E '/opt-level/ { /^(scrypt|salsa20)\./!d }' Cargo.toml
        export CARGO_TARGET_DIR=$kept/target CARGO_PROFILE_DEV_DEBUG=false
        cargo build --quiet --locked -p twinlock -p twinlock-lab
        mv "$CARGO_TARGET_DIR"/debug/twinlock{-lab,} "$kept"
    )
fi

if [[ $(cargo semver-checks --version 2>&1) != "cargo-semver-checks 0.51.0" ]]; then
    # Its own profile optimises every dependency, which takes far longer than it saves here.
    cargo install cargo-semver-checks --version 0.51.0 --locked --quiet --root "$TOOLS" \
        --debug --config profile.dev.debug=false --config 'profile.dev.package."*".opt-level=0'
fi
