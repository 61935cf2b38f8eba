//! `firmware/run` itself, and the budget that its figures must keep to.

use std::process::{Command, Output};

use anyhow::Result;
use serde_json::Value;

use crate::assert_contains;

fn run() -> Command {
    Command::new(env!("CARGO_BIN_EXE_twinlock-firmware"))
}

fn stderr(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into()
}

#[test]
fn the_fully_hybrid_row_keeps_to_its_budget() -> Result<()> {
    let output = run().arg("--json").output()?;
    assert!(output.status.success(), "{}", stderr(&output));
    let report: Value = serde_json::from_slice(&output.stdout)?;
    let rows = report["rows"].as_array().unwrap();
    let names: Vec<_> = rows.iter().map(|row| row["name"].clone()).collect();
    assert_eq!(
        names,
        ["classical", "hybrid-unverified", "hybrid", "hybrid-mutual"]
    );

    for (name, most) in [
        ("instructions", 20_000_000),
        ("ram_bytes", 90_000),
        ("flash_bytes", 400_000),
    ] {
        assert_eq!(report[name], rows[2][name]);
        assert!(report[name].as_u64().unwrap() <= most, "{name}: {report:#}");
    }
    // Each row does more than the one before, and the message adds to each.
    let counts = rows.iter().flat_map(|row| {
        ["instructions", "instructions_with_message"].map(|name| row[name].as_u64().unwrap())
    });
    assert!(counts.is_sorted_by(|a, b| a < b), "{report:#}");
    Ok(())
}

#[test]
fn a_missing_tool_is_named_with_its_fix() -> Result<()> {
    let empty = tempfile::tempdir()?;
    let output = run().env("PATH", empty.path()).output()?;
    assert_eq!(output.status.code(), Some(1));
    assert_contains(&stderr(&output), "apt install qemu-system-arm");
    assert_eq!(output.stdout, b"");
    Ok(())
}

#[test]
fn an_unknown_option_is_wrong_usage() -> Result<()> {
    let output = run().arg("--jsno").output()?;
    assert_eq!(output.status.code(), Some(2));
    assert_contains(&stderr(&output), "Usage: firmware/run [--json]");
    Ok(())
}
