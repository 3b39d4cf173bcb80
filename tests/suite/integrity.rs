//! No command vouches for a record that has been edited, or for weights that are not its own.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Sandbox, blobs};

/// Two finished runs, and their folders by seed.
fn two_runs(settings: &str) -> (Sandbox, [String; 2]) {
    let sandbox = Sandbox::with_experiment(&format!("{settings}\nmodel.width = 8\ntrain.seed = [0, 1]"));
    let records = sandbox.nonvac("run e.toml --json --jobs 1").exits(0).json_lines();
    let folders = [0, 1].map(|seed| format!("runs/{}", records[seed]["id"].as_str().unwrap()));
    (sandbox, folders)
}

/// Every reader names `cause`, and `--force` mends the run of seed 0.
#[track_caller]
fn assert_damaged(sandbox: &Sandbox, folder: &str, cause: &str) {
    assert_eq!(sandbox.nonvac("run e.toml --set train.seed=0").exits(1).notes(cause).notes("damaged").stdout, "");
    sandbox.nonvac("status e.toml --check").exits(1).prints("1 finished, 0 failed, 1 damaged").prints(cause);
    sandbox.nonvac("table e.toml").exits(0).prints("1 of 2").notes(cause);
    assert_eq!(sandbox.nonvac(&format!("predict {folder} blobs.csv")).exits(2).notes(cause).stdout, "");
    sandbox.nonvac("run e.toml --set train.seed=0 --force").exits(0);
    sandbox.nonvac("status e.toml --check").exits(0);
}

#[test]
fn weights_of_another_run_or_none_are_damage() {
    let (sandbox, [own, other]) = two_runs("");
    for file in ["net.safetensors", "prior.safetensors"] {
        fs::copy(sandbox.path(&format!("{other}/{file}")), sandbox.path(&format!("{own}/{file}"))).unwrap();
        sandbox.nonvac(&format!("verify {own}")).exits(1).notes(&format!("hash.{}", file.replace(".safetensors", "")));
        assert_damaged(&sandbox, &own, file);
    }
    fs::remove_file(sandbox.path(&format!("{own}/net.safetensors"))).unwrap();
    assert_damaged(&sandbox, &own, "net.safetensors");
}

#[test]
fn an_edited_record_is_damaged() {
    let (sandbox, [own, other]) = two_runs("");
    let other: Value =
        serde_json::from_slice(&fs::read(sandbox.path(&format!("{other}/record.json"))).unwrap()).unwrap();
    for (pointer, value, cause) in [
        ("/certificates/margin/bound", json!(0.01), "margin.bound"),
        ("/certificates/holdout/confidence", json!(0.999), "holdout.confidence"),
        ("/certificates/margin", other["certificates"]["margin"].clone(), "results have changed"),
        ("/train_error", json!(0.5), "results have changed"),
        ("/layout/columns", json!(["f", "e", "d", "c", "b", "a"]), "layout"),
        ("/classes", json!(["red", "green", "blue"]), "classes"),
        ("/config/model/beta", json!(1.0), "settings"),
    ] {
        sandbox.edit_json(&format!("{own}/record.json"), |record| *record.pointer_mut(pointer).unwrap() = value);
        sandbox.nonvac(&format!("verify {own}")).exits(1);
        assert_damaged(&sandbox, &own, cause);
    }
    sandbox.edit_json(&format!("{own}/record.json"), |record| drop(record.as_object_mut().unwrap().remove("hashes")));
    assert_damaged(&sandbox, &own, "hashes are missing");
}

#[test]
fn a_record_that_is_only_saved_again_is_sound() {
    let (sandbox, [own, _]) = two_runs("");
    sandbox.edit_json(&format!("{own}/record.json"), |record| record["seconds"] = json!({}));
    sandbox.nonvac("status e.toml --check").exits(0);
}

#[test]
fn a_large_plan_hashes_its_weights_where_it_vouches_for_them() {
    let (sandbox, [own, other]) = two_runs("results = 'r.jsonl'");
    fs::copy(sandbox.path(&format!("{other}/net.safetensors")), sandbox.path(&format!("{own}/net.safetensors")))
        .unwrap();
    let seeds = format!("--set train.seed={}", json!((0..150).collect::<Vec<_>>()));
    sandbox.nonvac(&format!("status e.toml --check {seeds}")).exits(1).prints("1 damaged");
    sandbox.nonvac(&format!("run e.toml --dry-run {seeds}")).exits(0).prints("1 finished").notes("net.safetensors");
    sandbox.nonvac(&format!("export e.toml {seeds}")).exits(0).prints("Added 1 run");
    sandbox.write(&format!("{other}/net.safetensors"), "cut short");
    sandbox.nonvac(&format!("table e.toml {seeds}")).exits(0).notes(&other);
}

#[test]
fn lines_of_a_results_file_that_conflict_or_do_not_add_up_give_no_result() {
    let (sandbox, _) = two_runs("results = 'r.jsonl'");
    sandbox.nonvac("export e.toml").exits(0);
    let sound = fs::read_to_string(sandbox.path("r.jsonl")).unwrap();
    let lines: Vec<Value> = sound.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let status = || sandbox.nonvac("status e.toml --check --out none");

    sandbox.write("r.jsonl", sound.repeat(2));
    status().exits(0);

    let mut rival = lines[0].clone();
    rival["certificates"] = lines[1]["certificates"].clone();
    sandbox.write("r.jsonl", format!("{sound}{rival}\n"));
    status().exits(1).prints("1 damaged").prints("lines 1 and 3");
    sandbox.nonvac("export e.toml --out none").exits(0).notes("conflict");
    assert_eq!(fs::read_to_string(sandbox.path("r.jsonl")).unwrap().lines().count(), 3, "neither line is lost");
    sandbox.nonvac("export e.toml").exits(0).prints("replaced 1");
    assert_eq!(fs::read_to_string(sandbox.path("r.jsonl")).unwrap(), sound);

    rival["certificates"]["margin"]["bound"] = json!(0.01);
    sandbox.write("r.jsonl", format!("{rival}\n{}\n", lines[1]));
    status().exits(1).prints("line 1").prints("margin.bound");
}

#[test]
fn export_leaves_a_file_of_another_kind_alone() {
    let (sandbox, _) = two_runs("results = 'r.jsonl'");
    for content in [blobs(9), "{\"text\": \"a row of data\", \"format\": 1}\n".to_owned()] {
        sandbox.write("r.jsonl", &content);
        sandbox.nonvac("export e.toml").exits(2).notes("r.jsonl is not a results file");
        assert_eq!(fs::read_to_string(sandbox.path("r.jsonl")).unwrap(), content);
    }
}

#[cfg(unix)]
#[test]
fn export_writes_through_a_link_and_says_what_it_replaced() {
    let (sandbox, _) = two_runs("results = 'r.jsonl'");
    sandbox.write("shared/all.jsonl", "");
    std::os::unix::fs::symlink("shared/all.jsonl", sandbox.path("r.jsonl")).unwrap();
    sandbox.nonvac("export e.toml").exits(0).prints("Added 2 runs");
    assert!(sandbox.path("r.jsonl").is_symlink());
    assert_eq!(fs::read_to_string(sandbox.path("shared/all.jsonl")).unwrap().lines().count(), 2);

    assert!(!sandbox.nonvac("export e.toml").exits(0).stdout.contains("replaced"));
    sandbox.nonvac("run e.toml --set train.seed=1 --force").exits(0);
    sandbox.nonvac("export e.toml").exits(0).prints("Added 0 runs").prints("replaced 1");
}

#[test]
fn a_record_names_no_folder_of_its_owner_and_verify_still_finds_the_data() {
    let (inside, [run, _]) = two_runs("");
    let record = |sandbox: &Sandbox| fs::read_to_string(sandbox.path(&format!("{run}/record.json"))).unwrap();
    assert!(
        record(&inside).contains("\"../../blobs.csv\"") && !record(&inside).contains(inside.path("").to_str().unwrap())
    );
    let moved = Sandbox::new();
    moved.copy_folder(&inside.path(""), "project");
    moved.nonvac(&format!("verify project/{run}")).exits(0);

    let (outside, data) = (Sandbox::new(), inside.path("blobs.csv"));
    let mut command = outside.command("run --set train.seed=0");
    crate::support::Ran::of(command.arg(inside.path("e.toml"))).exits(0);
    assert!(record(&outside).contains("\"./blobs.csv\"") && !record(&outside).contains(data.to_str().unwrap()));
    outside.nonvac(&format!("verify {run}")).exits(0);
    moved.copy_folder(&outside.path(&run), "alone");
    moved.nonvac("verify alone").exits(2).notes("--data");
    moved.nonvac("verify alone --data project/blobs.csv").exits(0);
}
