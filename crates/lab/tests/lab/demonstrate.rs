//! `twinlock-lab demonstrate`.

use twinlock_testkit::{Value, list};

use crate::scratch;

#[test]
fn every_demonstration_succeeds_on_every_set_and_every_control_fails() {
    let report = scratch()
        .run("demonstrate --seed 1 --trials 1 --json")
        .json();
    let listed = scratch().run("list broken --json").json();
    let all = list(&report["demonstrations"]);
    let counts: Vec<_> = all.iter().map(|one| list(&one["cases"]).len()).collect();
    assert_eq!(counts, [12, 15, 12, 2]);
    for one in all {
        assert_eq!(one["shown"], true);
        for case in list(&one["cases"]) {
            let found = ["trials", "successes", "control_successes"].map(|name| &case[name]);
            assert_eq!(found, [1, 1, 0].map(Value::from).each_ref(), "{case}");
            assert!(case["mean_work"].as_f64().unwrap() >= 1.0, "{case}");
        }
    }

    // Whatever `list` calls broken, SIKE aside, points to the demonstration that covers it.
    for scheme in list(&listed).iter().filter(|one| one["family"] != "SIKE") {
        let covers = |one: &&Value| {
            list(&one["cases"])
                .iter()
                .any(|case| case["scheme"] == scheme["name"])
        };
        let name = all.iter().find(covers).unwrap()["name"].as_str().unwrap();
        let command = format!("`twinlock-lab demonstrate {name}`");
        assert!(
            scheme["source"].as_str().unwrap().contains(&command),
            "{scheme}"
        );
    }
}

#[test]
fn it_takes_a_name_and_nothing_from_outside() {
    let scratch = scratch();
    let text = scratch.run("demonstrate KEMWG-initiation").text();
    assert!(text.starts_with("kemwg-initiation: shown\n"), "{text}");
    assert!(
        text.contains("hybrid-768") && text.contains("--seed") && !text.contains("hppk"),
        "{text}"
    );
    scratch.run("demonstrate sike").ends(2, "mlkem-plus-reuse");
    scratch
        .run("demonstrate hppk-kem key.pub")
        .ends(2, "unexpected argument");
    scratch.run("demonstrate --trials 0").ends(2, "--trials");
    assert!(scratch.files().is_empty());
}
