//! The libraries say how to mend a fault without naming options. This names them.
//!
//! Their errors nest inside each other and inside log lines, so it works on the finished text.

use std::collections::BTreeSet;
use std::fmt::Display;

use twinlock::Policy;

/// A library's words, and the command's. `{}` stands for each policy's name.
const FIXES: &[(&str, &str)] = &[
    (" it with the {} policy", " it with --policy {}"),
    (
        "one with its key, under the {} policy",
        "one with --cert and --key, under --policy {}",
    ),
    ("; the {} policy admits it", "; --policy {} admits it"),
    ("; no policy admits ", "; no --policy admits "),
    (
        "; give one with its key",
        "; give one with --cert and --key",
    ),
    (
        "; it needs one from a trusted CA",
        "; it needs one from a trusted CA (--cert and --key)",
    ),
    ("; issue a client certificate", "; issue one with --client"),
    (
        "here; issue a certificate with another algorithm",
        "here; issue a certificate with another --algorithm",
    ),
    (
        "; admit it by allowing one of its own",
        "; admit it with --allow",
    ),
    (
        "; add one of its groups to ours",
        "; add one of its groups to --groups",
    ),
    ("; add it to our groups", "; add it to --groups"),
    (
        "reached; raise that limit",
        "reached; raise it with --max-connections",
    ),
    ("; name a CA to trust", "; name a CA with --ca"),
    ("protocols; check those offered", "protocols; check --alpn"),
    ("; check the name asked for", "; check --name"),
];

/// How a message or hint about files or signatures ends, and how the command's does.
const ENDINGS: &[(&str, &str)] = &[
    (
        "encrypt it again straight to a file, or as armor",
        "encrypt it again with -o, or with -a",
    ),
    (
        "give its public key (age1...)",
        "give its public key (age1..., from `twinlock pubkey`)",
    ),
    (
        "old files, and nothing more; make a new age key",
        "old files (-i), and nothing more; make a new key with `twinlock keygen`",
    ),
    (
        "encryption; use an age key",
        "encryption; use a key from `twinlock keygen`",
    ),
    (
        "ask for a post-quantum key, or allow classical recipients",
        "ask for a post-quantum key (`twinlock keygen` or `age-keygen -pq`), or add --allow-classical",
    ),
    (
        "a separate, classical copy to it",
        "a separate copy to it with --allow-classical",
    ),
    ("give the passphrase in place of keys", "leave out -i"),
    (
        "name the file of the private key",
        "give the private key with -i FILE",
    ),
    (
        "give the matching private key",
        "give the matching private key with -i",
    ),
    (
        "the limit of a bare signature with this algorithm",
        "the limit of --raw with this algorithm",
    ),
    (
        "use a signature file, or use a composite key",
        "leave out --raw, or use a composite key",
    ),
    (
        "use a signature file, or no context",
        "leave out --raw or --context",
    ),
    (
        "shorten it, or use a signature file",
        "shorten it, or leave out --raw",
    ),
    (
        "if it is a bare signature, read it as one",
        "if it is a bare signature from `sign --raw` or another tool, add --raw",
    ),
    (
        "is not for code signing; issue one that is",
        "is not for code signing; issue one with --code-signing",
    ),
    ("read it as a signature file", "leave out --raw"),
    (
        "or the context is not the signer's",
        "or --context is not the signer's",
    ),
];

pub fn with_options(text: impl Display) -> String {
    let mut text = text.to_string();
    let reword = |(theirs, ours): &(&str, &str)| Some(text.strip_suffix(theirs)?.to_owned() + ours);
    if let Some(reworded) = ENDINGS.iter().find_map(reword) {
        return reworded;
    }
    if !text.contains("; ") {
        return text;
    }
    for (theirs, ours) in FIXES {
        let named = |policy: Policy| [theirs, ours].map(|it| it.replace("{}", policy.name()));
        for [theirs, ours] in BTreeSet::from(Policy::ALL.map(named)) {
            text = text.replace(&theirs, &ours);
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use twinlock::Level;
    use twinlock_tls::Error as Tls;
    use twinlock_tls::rustls::AlertDescription as Alert;
    use twinlock_tunnel::Error;

    use super::*;

    #[test]
    fn every_fix_names_its_option_here_and_only_here() {
        let (offered, policy) = (Vec::new, Policy::Hybrid);
        let no_group = |level| {
            Tls::NoCommonGroup {
                offered: offered(),
                level,
                policy,
            }
            .into()
        };
        let weak_group = |level| Error::WeakGroup {
            group: "g".into(),
            level,
            signature: level,
            policy,
        };
        let level = Level::Classical;
        for (error, words) in [
            (Tls::OldProtocol.into(), "no --policy admits that"),
            (
                Tls::UnsupportedKey("k".into()).into(),
                "another --algorithm",
            ),
            (Tls::NoCertificate.into(), "CA (--cert and --key)"),
            (
                Tls::NoCommonSignature {
                    offered: offered(),
                    level,
                }
                .into(),
                "--key, under --policy key-exchange",
            ),
            (no_group(Level::Hybrid), "to --groups"),
            (no_group(Level::PostQuantum), "--policy post-quantum admits"),
            (no_group(level), "no --policy admits"),
            (weak_group(Level::Hybrid), "to --groups"),
            (weak_group(Level::PostQuantum), "with --policy post-quantum"),
            (weak_group(level), "no --policy admits"),
            (Error::Full(1), "--max-connections"),
            (Error::NoSystemRoots, "--ca"),
            (Error::Alert(Alert::CertificateRequired), "--cert and --key"),
            (Error::Alert(Alert::NoApplicationProtocol), "--alpn"),
            (Error::Alert(Alert::UnrecognisedName), "--name"),
        ] {
            assert!(!error.to_string().contains("--"), "{error}");
            assert!(with_options(&error).contains(words), "{error}");
        }
    }
}
