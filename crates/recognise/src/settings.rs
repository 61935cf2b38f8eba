//! Key-exchange settings of OpenSSH, nginx, Apache, HAProxy and OpenSSL.
//!
//! Each is judged by what it puts first. One that leaves the choice to the program's
//! version is passed over.

use std::path::Path;

use twinlock_crypto::Level;
use twinlock_keys::Text;
use twinlock_keys::text::Line;

use crate::scan::Scan;
use crate::{Algorithm, Foreign, Item, Kind};

const SSH_HYBRID: &str = "mlkem768x25519-sha256 sntrup761x25519-sha512 \
    sntrup761x25519-sha512@openssh.com mlkem768nistp256-sha256 mlkem1024nistp384-sha384";
const SSH_CLASSICAL: &str = "curve25519-sha256 curve25519-sha256@libssh.org curve448-sha512 \
    ecdh-sha2-nistp256 ecdh-sha2-nistp384 ecdh-sha2-nistp521 \
    diffie-hellman-group-exchange-sha256 diffie-hellman-group-exchange-sha1 \
    diffie-hellman-group16-sha512 diffie-hellman-group18-sha512 diffie-hellman-group14-sha256 \
    diffie-hellman-group14-sha1 diffie-hellman-group1-sha1";
/// The hybrids that OpenSSH offers unless told otherwise.
const SSH_DEFAULT_HYBRIDS: usize = 3;
const TLS_HYBRID: &str = "x25519mlkem768 secp256r1mlkem768 secp384r1mlkem1024 curvesm2mlkem768";
const TLS_POST_QUANTUM: &str = "mlkem512 mlkem768 mlkem1024";
const TLS_CLASSICAL: &str = "x25519 x448 prime256v1 secp256r1 secp384r1 secp521r1 secp256k1 \
    secp224r1 p-256 p-384 p-521 curvesm2 ffdhe2048 ffdhe3072 ffdhe4096 ffdhe6144 ffdhe8192 \
    brainpoolp256r1 brainpoolp384r1 brainpoolp512r1 \
    brainpoolp256r1tls13 brainpoolp384r1tls13 brainpoolp512r1tls13";

pub(crate) fn lines(text: &Text, scan: &mut Scan<'_>) {
    let mut lines = text.lines().peekable();
    while let Some(line) = lines.next() {
        for name in included(line) {
            scan.add(line.number, Item::Include(name));
        }
        if let Some(item) = variable(line) {
            scan.add(line.number, item);
            continue;
        }
        let mut content = line.split_comment().0.to_ascii_lowercase();
        // nginx goes on to a semicolon, and Apache after a backslash.
        let is_open = |it: &str| it.ends_with('\\') || it.starts_with("ssl_") && !it.contains(';');
        let is_value = |it: &Line<'_>| !it.text.contains(['=', '_', '{']);
        while is_open(&content)
            && content.len() < 1024
            && let Some(next) = lines.next_if(|next| content.ends_with('\\') || is_value(next))
        {
            content = format!("{content} {}", next.split_comment().0.to_ascii_lowercase());
        }
        let content = zeroize::Zeroizing::new(content);
        for statement in content.split([';', '{', '}']) {
            let words = statement.split([' ', '\t', '=', '"', '\'', '\\', '[', ']']);
            let words: Vec<_> = words.filter(|word| !word.is_empty()).take(64).collect();
            if let Some(item) = setting(&words) {
                scan.add(line.number, item);
            }
        }
    }
}

/// The files, folders and patterns that a line includes, less those named as something else.
fn included(line: Line<'_>) -> Vec<String> {
    const NAMES: &str = "include includeoptional include_if_exists include_dir .include";

    let content = line.split_comment().0;
    let (name, value) = content.split_once([' ', '\t', '=']).unwrap_or_default();
    if !NAMES.split(' ').any(|it| it.eq_ignore_ascii_case(name)) {
        return Vec::new();
    }
    let value = value.trim_matches([' ', '\t', '=', ';']);
    let paths: Vec<_> = match value.starts_with(['"', '\'']) {
        true => value.split(['"', '\'']).skip(1).step_by(2).collect(),
        false => value.split_whitespace().collect(),
    };
    let is_settings = |path: &str| {
        let ending = Path::new(path).extension().and_then(|it| it.to_str());
        matches!(ending, None | Some("conf" | "config" | "cnf" | "cfg")) || path.ends_with('*')
    };
    // OpenSSH takes several. Among several, a bare word is prose.
    let is_alone = paths.len() == 1;
    (paths.into_iter())
        .filter(|path| !path.is_empty() && (is_alone || path.contains(['/', '.'])))
        .filter(|path| is_settings(path))
        .map(|path| format!("{path:.512}"))
        .collect()
}

/// A setting whose value is in a variable.
fn variable(line: Line<'_>) -> Option<Item> {
    const NAMES: &str = "kexalgorithms ssl_ecdh_curve ssl_groups ssl-default-bind-curves \
        ssl-default-server-curves";

    let (name, value) = line.split_comment().0.split_once([' ', '\t'])?;
    let is = |names: &str| names.split(' ').any(|it| it.eq_ignore_ascii_case(name));
    let names_groups = |text: &str| text.starts_with("Groups ") || text.starts_with("Curves ");
    let is_setting = is(NAMES)
        || names_groups(line.text) && value.trim_start().starts_with('=')
        || is("ssl_conf_command sslopensslconfcmd") && names_groups(value.trim_start());
    let reason = || format!("the setting on line {} comes from a variable", line.number);
    (is_setting && (value.contains('$') || value.contains("{{")))
        .then(|| Item::NotExamined(reason()))
}

fn setting(words: &[&str]) -> Option<Item> {
    // On a command line, or in the options of a service.
    let is_kex = |at: &usize| {
        matches!(
            words[*at..],
            ["-okexalgorithms", ..] | ["-o", "kexalgorithms", ..]
        )
    };
    if let Some(at) = (0..words.len()).find(is_kex) {
        return ssh(words.get(at + 1 + usize::from(words[at] == "-o"))?).map(Item::Ssh);
    }
    let (&name, values) = words.split_first()?;
    let after = |word| Some(&values[values.iter().position(|it| *it == word)? + 1..]);
    // nginx has the same settings for what it connects to, and OpenSSL allows a prefix too.
    let is = |ending| name.ends_with(ending);
    let groups = match name.rsplit('.').next()? {
        "kexalgorithms" => return ssh(values.first()?).map(Item::Ssh),
        "ssl_ecdh_curve" | "ssl_groups" => groups(values),
        "ssl-default-bind-curves" | "ssl-default-server-curves" => groups(values),
        // These are ordinary words, so only a group that we know makes them a setting.
        "groups" | "curves" => groups(values).filter(|all| all.iter().any(|it| it.level.is_some())),
        _ if is("ssl_conf_command") || name == "sslopensslconfcmd" => match values {
            ["groups" | "curves", list @ ..] => groups(list),
            ["ecdhparameters", curve] => groups(&[curve]),
            ["maxprotocol", version] => at_most(version),
            ["protocol", list @ ..] => changed_versions(list),
            _ => None,
        },
        "maxprotocol" | "ssl_max_protocol_version" => at_most(values.first()?),
        "protocol" => changed_versions(values),
        _ if is("ssl_protocols") || name == "sslprotocol" || name == "sslproxyprotocol" => {
            versions(values)
        }
        // A line of HAProxy's crt-list starts with a file.
        "pem"
        | "crt"
        | "bind"
        | "server"
        | "default-server"
        | "ssl-default-bind-options"
        | "ssl-default-server-options" => {
            let list = after("curves")
                .or(after("ecdhe"))
                .and_then(|it| it.get(..1));
            (after("no-tlsv13").or(after("force-tlsv12")))
                .and_then(|_| at_most("tlsv1.2"))
                .or_else(|| at_most(after("ssl-max-ver")?.first()?))
                .or_else(|| groups(list?))
        }
        _ => None,
    };
    judged(name, groups?).map(Item::Tls)
}

/// ssh_config(5): a list replaces the default, unless it starts with `+`, `-` or `^`.
fn ssh(list: &str) -> Option<Foreign> {
    let known = [
        (SSH_HYBRID, Level::Hybrid),
        (SSH_CLASSICAL, Level::Classical),
    ];
    let matches =
        |pattern: &str, name| glob::Pattern::new(pattern).is_ok_and(|it| it.matches(name));
    let all = || known.iter().flat_map(|(names, _)| names.split(' '));
    let patterns = || list.trim_start_matches(['-', '^']).split(',').take(64);
    let names: Vec<_> = match list.chars().next()? {
        '+' => return None,
        '-' => {
            let is_removed = |name| patterns().any(|pattern| matches(pattern, name));
            let removes_all = all().take(SSH_DEFAULT_HYBRIDS).all(is_removed);
            removes_all.then(|| vec!["curve25519-sha256"])?
        }
        first => patterns()
            .map(|pattern| all().find(|name| matches(pattern, name)).unwrap_or(pattern))
            .chain(all().take(usize::from(first == '^')))
            .collect(),
    };
    // Every such name has a hyphen, which the next word of a sentence seldom has.
    names.first().filter(|name| name.contains('-'))?;
    let algorithms = names.iter().map(|name| among(name, &known));
    judged("kexalgorithms", algorithms.collect())
}

/// SSL_CONF_cmd(3): `*` and `?` qualify a group, `-` removes one, and `/` ranks them.
fn groups(words: &[&str]) -> Option<Vec<Algorithm>> {
    let known = [
        (TLS_HYBRID, Level::Hybrid),
        (TLS_POST_QUANTUM, Level::PostQuantum),
        (TLS_CLASSICAL, Level::Classical),
    ];
    let mut names = Vec::new();
    for entry in words.iter().flat_map(|it| it.split([':', '/'])).take(64) {
        match entry.trim_start_matches(['*', '?', '-']) {
            "" => {}
            name if entry.trim_start_matches('?').starts_with('-') => {
                names.retain(|other| *other != name);
            }
            "default" if words != ["default"] => names.extend(["x25519mlkem768", "x25519"]),
            "default" => return None,
            name => names.push(name),
        }
    }
    // Every group's name has a digit, which the next word of a sentence seldom has.
    names.first()?.find(|c: char| c.is_ascii_digit())?;
    Some(names.iter().map(|name| among(name, &known)).collect())
}

/// Every post-quantum group needs TLS 1.3.
fn at_most(version: &str) -> Option<Vec<Algorithm>> {
    let is_old = matches!(version, "tlsv1" | "tlsv1.0" | "tlsv1.1" | "tlsv1.2");
    is_old.then(|| vec![Algorithm::encrypting("tls-1.2", Level::Classical)])
}

fn versions(list: &[&str]) -> Option<Vec<Algorithm>> {
    let is_about_it = |it: &&&str| it.ends_with("all") || it.ends_with("tlsv1.3");
    let is_off = (list.iter().rfind(is_about_it)).is_none_or(|last| last.starts_with('-'));
    at_most("tlsv1.2").filter(|_| is_off && list.iter().any(|it| it.contains("tlsv1")))
}

/// OpenSSL's `Protocol` adds to and takes from the default, which has TLS 1.3.
fn changed_versions(words: &[&str]) -> Option<Vec<Algorithm>> {
    let list: Vec<_> = words.iter().flat_map(|it| it.split(',')).collect();
    versions(&[&["all"], &list[..]].concat())
}

fn among(name: &str, known: &[(&str, Level)]) -> Algorithm {
    let mut lists = known.iter();
    let list = lists.find(|(names, _)| names.split(' ').any(|it| it == name));
    Algorithm::encrypting(name, list.map(|(_, level)| *level))
}

fn judged(name: &str, all: Vec<Algorithm>) -> Option<Foreign> {
    let resists = |it: &Algorithm| Level::assumed(it.level) != Level::Classical;
    let note = match (all.first()?.level, all.iter().any(resists)) {
        (Some(Level::Classical), true) => Some("a classical key exchange comes first"),
        (Some(Level::Classical), false) => Some("every post-quantum key exchange is left out"),
        _ => None,
    };
    Some(Foreign {
        subject: Some(format!("{name:.64}")),
        note,
        ..Foreign::new(Kind::Setting, all.into_iter().take(1))
    })
}
