//! What a summary shows, and what it explains.

use nonvac_bounds::{Evidence, Kind, Scout, Strata, Term, Twin};
use nonvac_experiment::{ENCODER_IS_INDEPENDENT, Record, TrainConfig};
use nonvac_report::summary::{self, Detail, page};
use serde_json::{Value, json};

use crate::support::{FORMAT_1, assert_mentions};

/// The first cell of each row of the table of certificates.
fn kinds_in(summary: &[String]) -> Vec<&str> {
    let rows = summary.iter().skip_while(|line| !line.starts_with("certificate")).skip(1);
    rows.take_while(|row| row.contains("  ")).filter_map(|row| row.split("  ").next()).collect()
}

/// A stored run with `tangent`, `twin` and `scout`.
fn with_tangent() -> Value {
    let lines = include_str!("../../../../tests/released/format-2/results.jsonl");
    serde_json::from_str(lines.lines().next().unwrap()).unwrap()
}

#[test]
fn a_brief_summary_names_what_it_leaves_out() {
    let record: Record = serde_json::from_str(FORMAT_1).unwrap();
    let brief = summary::of(&record);
    assert_eq!(kinds_in(&brief), ["margin", "coupled", "holdout", "(test error)"]);
    assert_mentions(&brief.join("\n"), &["Why they differ", "also has disagreement and full. --all-certificates"]);
    assert_eq!(brief.join("\n").matches("96.5%").count(), 2);

    let all = summary::in_detail(&record, &[], Detail::AllCertificates);
    assert_eq!(kinds_in(&all), ["margin", "disagreement", "coupled", "full", "holdout", "(test error)"]);
    assert!(!all.join("\n").contains("--all-certificates"));
}

#[test]
fn confidences_that_differ_get_a_column() {
    let mut record: Record = serde_json::from_str(FORMAT_1).unwrap();
    let holdout = record.certificates[&Kind::Holdout].evidence.clone().certify_at(Some(0.9));
    record.certificates.insert(Kind::Holdout, holdout);
    let summary = summary::of(&record);
    let row = |kind: &str| summary.iter().find(|line| line.starts_with(kind)).unwrap();
    assert!(row("holdout").contains("90.0%") && row("margin").contains("96.5%"), "{summary:#?}");
}

#[test]
fn unsure_rows_are_defined_and_a_picked_threshold_is_blamed_for_them() {
    let mut record: Record = serde_json::from_value(with_tangent()).unwrap();
    record.certificates.insert(Kind::Scout, Evidence::Scout(Scout { rows: 400, choices: 1, errors: 30 }).certify());
    let mut words = |threshold: f64, stated: bool| {
        let strata = Strata { held_out: 400, unsure: 90, threshold, choices: 8 };
        let Evidence::Twin(stored) = &record.certificates[&Kind::Twin].evidence else { unreachable!() };
        let twin = Evidence::Twin(Twin { strata, rows: 310, ..stored.clone() }).certify();
        record.certificates.insert(Kind::Twin, twin);
        record.config.twin.threshold = stated.then_some(threshold);
        summary::of(&record).join("\n")
    };
    assert_mentions(&words(1.4, false), &["Unsure rows are the held-out rows", "γ was picked", "scout's 30 errors"]);
    assert!(!words(1.4, true).contains("γ was picked"));
}

#[test]
fn the_encoder_stands_beside_the_bound() {
    let mut record: Record = serde_json::from_str(FORMAT_1).unwrap();
    record.config.data.encoder = Some("lab/big".to_owned());
    for certificate in record.certificates.values_mut() {
        *certificate = certificate.clone().resting_on(&[ENCODER_IS_INDEPENDENT]);
    }
    for text in [summary::of(&record).join("\n"), page::of_run(&record, None).document()] {
        assert_mentions(&text, &["(margin, if the encoder never learnt", "made by the encoder lab/big"]);
    }
    assert_mentions(&summary::in_brief(&record), &["lab/big"]);
}

#[test]
fn few_rows_for_each_of_many_classes_get_advice_of_their_own() {
    let advice = |classes: usize| {
        let mut stored = with_tangent();
        stored["classes"] = (0..classes).map(|class| class.to_string()).collect();
        stored["config"]["data"]["train_rows"] = json!(10_000);
        stored["certificates"]["tangent"]["bound"] = json!(1.0);
        stored["certificates"]["tangent"]["breakdown"] = json!([{ "term": Term::Kl, "cost": 1.0 }]);
        summary::advice(&serde_json::from_value(stored).unwrap()).join("\n")
    };
    assert_mentions(&advice(100), &["only 100 rows for each of 100 classes", "model.depth=0"]);
    assert!(!advice(100).contains("stopping earlier"));
    assert!(advice(10).contains("stopping earlier") && !advice(10).contains("for each of"));
}

#[test]
fn a_net_far_from_its_twin_is_told_what_it_lacks_of_the_gentle_recipe() {
    let advice = |kl: f64, warmup: f64| {
        let mut record: Record = serde_json::from_value(with_tangent()).unwrap();
        let Evidence::Tangent(mut tangent) = record.certificates[&Kind::Tangent].evidence.clone() else { panic!() };
        (tangent.rows, tangent.loss, tangent.kl) = (6000, 0.0, kl);
        tangent.strata = Strata { held_out: 6100, unsure: 100, ..tangent.strata };
        record.certificates.insert(Kind::Tangent, Evidence::Tangent(tangent).certify());
        record.config.train = TrainConfig { warmup, ..TrainConfig::default() };
        summary::of(&record).into_iter().find(|line| line.contains("gentle recipe"))
    };
    assert_eq!(advice(30.0, 0.0), None);
    assert_mentions(&advice(900.0, 0.0).unwrap(), &["train.warmup=0.2", "train.schedule=linear", "found on MNIST"]);
    assert!(!advice(900.0, 0.3).unwrap().contains("train.warmup"));
}
