//! On made-up samples: nothing here is timed.

use twinlock_crypto::Rng;

use super::Verdict::*;
use super::*;
use crate::seed::Seeded;
use crate::tables::table::tests::timed;
use crate::tables::table::{Table, Unit};

/// A ratio whose eight rounds run from `low` to `high`.
fn between(low: f64, high: f64, published: f64) -> Ratio {
    let over = timed([low, high].repeat(4), published);
    Ratio::new("", Some(&over), Some(&timed([1.0; 8], 1.0)))
}

#[test]
fn a_verdict_takes_the_whole_interval() {
    for ((low, high, published), verdicts) in [
        ((3.7, 4.3, 4.0), [Holds, Holds, Holds]),
        ((3.5, 4.5, 4.0), [Holds, Inconclusive, Inconclusive]),
        ((2.0, 2.9, 4.0), [Holds, Fails, Holds]),
        ((5.4, 9.0, 4.0), [Holds, Holds, Fails]),
        ((1.05, 1.08, 1.0), [Inconclusive, Holds, Holds]),
        ((0.5, 2.0, 1.0), [Inconclusive; 3]),
        ((0.8, 0.85, 1.0), [Fails, Inconclusive, Holds]),
    ] {
        let judges = [Case::above_one, Case::speed_up, Case::cost];
        let found = judges.map(|judge| judge(between(low, high, published)).verdict);
        assert_eq!(found, verdicts, "{low} to {high}");
    }
}

#[test]
fn no_lead_makes_up_for_too_few_rounds() {
    let verdict = |rounds| {
        let [fast, slow] = [1.0, 1e6].map(|time| timed(vec![time; rounds], 1.0));
        Case::lower(Some(&fast), Some(&slow)).verdict
    };
    assert_eq!(
        [0, 1, 7, 8].map(verdict),
        [NotMeasured, Inconclusive, Inconclusive, Holds]
    );
}

#[test]
fn a_claim_holds_only_if_every_case_does() {
    for (cases, verdict) in [
        (&[Holds, Holds][..], Holds),
        (&[Fails, Fails], Fails),
        (&[Holds, Fails, Inconclusive], Partly),
        (&[Holds, Inconclusive], Inconclusive),
        (&[Fails, Inconclusive], Inconclusive),
        (&[Holds, NotMeasured], PartlyMeasured),
        (&[Fails, NotMeasured], PartlyMeasured),
        (&[NotMeasured], NotMeasured),
        (&[], NotMeasured),
    ] {
        let case = |&verdict| Case {
            verdict,
            text: String::new(),
            margin: None,
        };
        assert_eq!(
            Finding::of(cases.iter().map(case)).verdict,
            verdict,
            "{cases:?}"
        );
    }
}

#[test]
fn a_failed_demonstration_does_not_show_security() {
    let verdict = |successes, control_successes| {
        let mut tally = Tally::default();
        (tally.trials, tally.successes) = (2, successes);
        tally.control_successes = control_successes;
        Case::attacked("", &[tally]).verdict
    };
    assert_eq!(verdict(2, 0), Fails);
    assert_eq!(
        [verdict(0, 0), verdict(1, 0), verdict(2, 1)],
        [Inconclusive; 3]
    );
}

#[test]
fn evidence_names_the_exceptions() {
    let mut table = Table::new("", "", &[]);
    table.sizes("a", ["x", "y"], [1, 924], [1.0, 252.0]);
    table.sizes("b", ["x"; 4], [1; 4], [1.0; 4]);
    table.skip("c", Unit::Bytes, ["x"], [5.0], "absent");
    assert_eq!(
        Finding::of(Case::sizes(&table.entries)).evidence,
        "true in 5 of 6 cases, with 1 more not measured. Exceptions: a y, 924 (paper: 252)"
    );

    let [x, y, absent] = [("a", "x"), ("a", "y"), ("c", "x")].map(|(s, q)| table.get(s, q));
    let verdicts = [(x, y), (y, x), (x, x), (x, absent)].map(|(x, y)| Case::lower(x, y).verdict);
    assert_eq!(verdicts, [Holds, Fails, Fails, NotMeasured]);
}

/// The machine's speed wanders by 1.5x between rounds, a turn has 10% of noise, one turn in
/// twenty is interrupted, and each run favours one contender by up to 8%.
#[test]
fn verdicts_do_not_flip_on_a_noisy_machine() {
    let mut rng = Seeded::new(1, "noise");
    let mut uniform = |low: f64, high: f64| {
        let mut bytes = [0; 2];
        rng.fill(&mut bytes).unwrap();
        low + (high - low) * f64::from(u16::from_le_bytes(bytes)) / 65536.0
    };
    for percent in (50..=200).step_by(2) {
        let verdicts = [(); 100].map(|()| {
            let truth = f64::from(percent) / 100.0 * uniform(0.92, 1.08);
            let speeds = [(); 16].map(|()| uniform(1.0, 1.5));
            let [over, under] = [truth, 1.0].map(|time| {
                let turns = speeds.map(|speed| {
                    let interrupted = if uniform(0.0, 20.0) < 1.0 { 5.0 } else { 1.0 };
                    time * speed * uniform(0.9, 1.1) * interrupted
                });
                timed(turns, 1.0)
            });
            Case::lower(Some(&under), Some(&over)).verdict
        });
        let count = |verdict| verdicts.iter().filter(|&&found| found == verdict).count();
        assert!(count(Holds) == 0 || count(Fails) == 0, "{percent}%");
        // Caution must not be all there is.
        assert!(percent < 150 || count(Holds) >= 85, "{percent}%");
        assert!(percent > 66 || count(Fails) >= 85, "{percent}%");
    }
}
