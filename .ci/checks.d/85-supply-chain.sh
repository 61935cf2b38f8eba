# shellcheck shell=bash
# Licences, bans, sources and unused dependencies in every workspace, and the .deb.

for lock in Cargo.lock */Cargo.lock; do
    cargo deny --locked --manifest-path "${lock%.lock}.toml" check --config deny.toml \
        --allow license-not-encountered --allow license-exception-not-encountered \
        --allow unused-wrapper bans licenses sources
done
cargo machete --with-metadata

# The other ways to install each take a release build, so they are left to a release.
packaging/check "$TWINLOCK_BIN" "$TWINLOCK_MODULE"
