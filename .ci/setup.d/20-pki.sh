# shellcheck shell=bash
# OpenSSL 4 (3.5 brought ML-DSA) and BouncyCastle (composite signatures).

conda_install openssl 'openssl>=4,<5'
export TWINLOCK_OPENSSL="$TOOLS/openssl/bin/openssl"

command -v javac >/dev/null || apt_install default-jdk-headless
export TWINLOCK_BOUNCYCASTLE="$TOOLS/bouncycastle-1.87"
for artifact in bcprov bcutil bcpkix; do
    if [[ ! -f $TWINLOCK_BOUNCYCASTLE/$artifact-jdk18on-1.87.jar ]]; then
        command -v mvn >/dev/null || apt_install maven
        mvn --quiet --batch-mode dependency:copy -DoutputDirectory="$TWINLOCK_BOUNCYCASTLE" \
            -Dartifact="org.bouncycastle:$artifact-jdk18on:1.87"
    fi
done

# The signing benchmark's peer, and what bindgen needs to build its limit.
apt_install minisign libclang-dev
