//! The report as JSON, and the writing of a large document piece by piece.

use std::fmt::{self, Formatter};
use std::path::Path;

use serde_json::{Value, json};
use twinlock_crypto::Level;

use super::Report;
use crate::audit::{Algorithm, Finding, Omission, place};

/// A member of the outermost object.
pub(super) enum Member<'a> {
    One(Value),
    /// An array, of which one element exists at a time.
    Many(Box<dyn Iterator<Item = Value> + 'a>),
}

pub(super) fn many<'a>(values: impl Iterator<Item = Value> + 'a) -> Member<'a> {
    Member::Many(Box::new(values))
}

pub(super) fn write(report: &Report<'_>, out: &mut Formatter<'_>) -> fmt::Result {
    let audit = report.audit;
    let below = audit.findings.iter().filter(|it| report.is_below(it));
    let findings = (report.findings()).map(|(it, is_new)| finding(report, it, is_new));
    let mut members = vec![
        ("below_policy", Member::One(below.count().into())),
        ("files", Member::One(audit.files.into())),
        ("endpoints", Member::One(audit.endpoints.into())),
        ("findings", many(findings)),
        ("policy", Member::One(report.policy.name().into())),
    ];
    let omissions = report.omissions().into_iter();
    members.extend(omissions.map(|(name, _, list)| (name, many(list.iter().map(omission)))));
    if let Some(all) = report.gone() {
        members.push(("gone", many(all.iter().map(|it| json!(it)))));
        members.push(("new_below_policy", Member::One(report.failures().into())));
    }
    object(members, out)
}

fn finding(report: &Report<'_>, finding: &Finding, is_new: Option<bool>) -> Value {
    let algorithm = |it: &Algorithm| json!({"name": it.name, "level": Level::name_of(it.level), "use": it.role.name(), "oid": it.oid});
    let mut entry = json!({
        "container": finding.container,
        "line": finding.line,
        "format": finding.format.name(),
        "kind": finding.kind.name(),
        "algorithms": finding.algorithms.iter().map(algorithm).collect::<Value>(),
        "level": Level::name_of(finding.level()),
        "risk": finding.risk().name(),
        "verdict": finding.verdict(report.policy).name(),
        "subject": finding.subject,
        "issuer": finding.issuer,
        "fingerprint": finding.fingerprint.map(|it| it.to_string()),
        "public_root": finding.public_root,
        "expires": finding.expires.map(|time| time.to_string()),
        "expired": finding.expires.is_some_and(|time| time < report.now),
        "note": finding.remark(),
        "upgrade": finding.upgrade(),
    });
    if let Some(is_new) = is_new {
        entry["new"] = is_new.into();
    }
    placed(entry, &finding.path, finding.member.as_deref())
}

fn omission(it: &Omission) -> Value {
    placed(json!({"reason": it.reason}), &it.path, it.member.as_deref())
}

fn placed(mut entry: Value, path: &Path, member: Option<&str>) -> Value {
    (entry["path"], entry["member"]) = (place::name(path).into(), member.into());
    if path.to_str().is_none() {
        let bytes = path.as_os_str().as_encoded_bytes().iter();
        entry["path_hex"] = (bytes.map(|byte| format!("{byte:02x}")).collect::<String>()).into();
    }
    entry
}

/// Indented, with the members in order of name.
pub(super) fn object(mut members: Vec<(&str, Member<'_>)>, out: &mut Formatter<'_>) -> fmt::Result {
    members.sort_by_key(|(name, _)| *name);
    let mut before = '{';
    for (name, member) in members {
        write!(out, "{before}\n  \"{name}\": ")?;
        before = ',';
        match member {
            Member::One(value) => nested(&value, "\n  ", out)?,
            Member::Many(values) => {
                let mut before = '[';
                for value in values {
                    write!(out, "{before}\n    ")?;
                    nested(&value, "\n    ", out)?;
                    before = ',';
                }
                out.write_str(if before == '[' { "[]" } else { "\n  ]" })?;
            }
        }
    }
    out.write_str("\n}\n")
}

fn nested(value: &Value, line_end: &str, out: &mut Formatter<'_>) -> fmt::Result {
    out.write_str(&ascii_json(value).replace('\n', line_end))
}

/// Indented, and in ASCII only, since JSON's own escaping lets some terminal controls through.
#[doc(hidden)]
pub fn ascii_json(value: &Value) -> String {
    let text = format!("{value:#}");
    if text.is_ascii() && !text.contains('\x7f') {
        return text;
    }
    let escaped = |unit| match u8::try_from(unit) {
        Ok(byte @ ..0x7f) => char::from(byte).into(),
        _ => format!("\\u{unit:04x}"),
    };
    text.encode_utf16().map(escaped).collect()
}
