//! Records, their store, and the results file.

use std::fs;
use std::path::Path;

use nonvac_bounds::Kind;
use nonvac_core::Parameters;
use nonvac_experiment::{Curves, Record, State, Store, export, write_atomically};

use crate::support::{FORMAT_1, Project, assert_mentions, only_run, record_of};

/// Stands in for the weights of the sample record, which has no hashes to tell them apart.
fn write_weights(run_dir: &Path) {
    let net = Parameters::paper(vec![0.0; 100], vec![0.0; 1000], 100);
    for name in ["net", "prior", "init"] {
        write_atomically(&run_dir.join(format!("{name}.safetensors")), &net.to_safetensors()).unwrap();
    }
}

#[test]
fn a_record_of_the_first_format_opens_and_belongs_to_the_default_run() {
    let project = Project::new("");
    let run = only_run("");
    write_atomically(&project.store().run_dir(&run.id).join("record.json"), FORMAT_1.as_bytes()).unwrap();
    assert_mentions(&project.results(&[]).damaged().collect::<String>(), &["net.safetensors", "damaged"]);
    write_weights(&project.store().run_dir(&run.id));
    let results = project.results(&[]);
    let (_, record) = results.finished().next().unwrap();
    assert_eq!(record.config, run.config);
    for kind in Kind::shown().filter(|kind| kind.facts().by_default) {
        let certificate = &record.certificates[&kind];
        assert!((certificate.among(1) - certificate.bound).abs() < 1e-6, "the evidence for {kind} was misread");
    }
}

#[test]
fn a_run_goes_from_to_do_through_failed_to_finished() {
    let (project, run) = (Project::new(""), only_run(""));
    let (store, record) = (project.store(), record_of(&run, 1));
    assert_eq!(store.state(&run.id), State::ToDo);
    store.fail(&run, "diverged").unwrap();
    assert_eq!(store.state(&run.id), State::Failed("diverged".into()));
    store.finish(&record, &[("net.safetensors", vec![1, 2])]).unwrap();
    assert_eq!(fs::read_dir(store.run_dir(&run.id)).unwrap().count(), 2);
    store.fail(&run, "a slower process failed").unwrap();
    assert_eq!(store.state(&run.id), State::Finished(record.into()));
}

#[test]
fn a_damaged_newer_or_misplaced_record_is_named() {
    let (project, run) = (Project::new(""), only_run(""));
    let path = project.store().run_dir(&run.id).join("record.json");
    write_weights(&project.store().run_dir(&run.id));
    for (text, expected) in [
        ("", "damaged"),
        (&FORMAT_1[..500], "damaged"),
        ("{\"format\": 6}", "newer nonvac"),
        (&FORMAT_1.replace("\"format\":1", "\"format\":6"), "newer nonvac"),
        (&FORMAT_1.replace(&run.id, "0123"), "record of run 0123"),
    ] {
        write_atomically(&path, text.as_bytes()).unwrap();
        assert_mentions(&project.results(&[]).damaged().collect::<String>(), &[path.to_str().unwrap(), expected]);
    }
}

#[test]
fn a_bound_that_is_not_a_number_is_never_stored() {
    let (project, run) = (Project::new(""), only_run(""));
    let mut record = record_of(&run, 1);
    record.train_error = f64::NAN;
    assert_mentions(&project.store().finish(&record, &[]).unwrap_err().to_string(), &["not a finite number"]);
    assert_eq!(project.store().state(&run.id), State::ToDo);
}

#[test]
fn a_reader_never_sees_part_of_what_two_writers_store() {
    let project = Project::new("");
    let store = project.store();
    store.write_stage("key", &[0; 50_000]).unwrap();
    std::thread::scope(|scope| {
        let writers = [1, 2].map(|byte| {
            let store = &store;
            scope.spawn(move || (0..20).for_each(|_| store.write_stage("key", &[byte; 50_000]).unwrap()))
        });
        while !writers.iter().all(|writer| writer.is_finished()) {
            let bytes = store.read_stage("key").unwrap().unwrap();
            assert!(bytes == [bytes[0]; 50_000]);
        }
    });
    assert_eq!(fs::read_dir(project.path("runs/.partial")).unwrap().count(), 0);
    store.remove_stage("key").unwrap();
    assert_eq!(store.read_stage("key").unwrap(), None);
}

#[test]
fn only_old_partial_files_are_cleared() {
    let project = Project::new("");
    project.store();
    let [old, fresh] = ["old", "fresh"].map(|name| project.path("runs/.partial").join(name));
    fs::File::create(&old).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    fs::File::create(&fresh).unwrap();
    project.store();
    assert_eq!((old.exists(), fresh.exists()), (false, true));
}

#[test]
fn a_folder_that_cannot_be_made_is_refused() {
    let project = Project::new("");
    assert_mentions(
        &Store::create(project.path("e.toml/runs")).unwrap_err().to_string(),
        &["cannot write", "e.toml/runs"],
    );
}

#[test]
fn thinning_keeps_both_ends_and_the_lowest_point() {
    let distance = (0..=100_u32).map(|epoch| (epoch, epoch.abs_diff(37) as f32)).collect();
    let thinned = Curves { loss: vec![(1, 0.5)], distance, ..Curves::default() }.thinned(3);
    assert_eq!(
        thinned,
        Curves {
            loss: vec![(1, 0.5)],
            distance: vec![(0, 37.0), (37, 0.0), (50, 13.0), (100, 63.0)],
            ..Curves::default()
        }
    );
}

#[test]
fn an_export_merges_sorts_and_keeps_what_is_not_its_own() {
    let project = Project::new("results = 'out/r.jsonl'\ndata.source = 'private/a.csv'\ntrain.seed = [0, 1, 2]");
    let path = project.path("out/r.jsonl");
    write_atomically(&path, format!("{{\"format\":9}}\r\n\r\n{FORMAT_1}").as_bytes()).unwrap();
    let loss: Vec<(u32, f32)> = (1..=500).map(|epoch| (epoch, 1.0 / epoch as f32)).collect();
    for run in &project.plan(&[]).runs()[..2] {
        let record = Record { curves: Curves { loss: loss.clone(), ..Curves::default() }, ..record_of(run, 1) };
        project.store().finish(&record, &[]).unwrap();
    }
    let stored = project.results(&[]);
    let counts = |results| export(results, &path).map(|it| (it.added, it.replaced, it.total)).unwrap();
    assert_eq!(counts(&stored), (2, 0, 3));

    let text = fs::read_to_string(&path).unwrap();
    let lines: Vec<&str> = text.lines().collect();
    assert!(lines[..3].is_sorted() && lines.contains(&FORMAT_1.trim()) && !text.contains("private"));
    assert_eq!(lines[3..], ["{\"format\":9}"]);

    fs::remove_dir_all(project.path("runs")).unwrap();
    let exported = project.results(&[]);
    assert_eq!(exported.entries().iter().map(|entry| entry.exported_only).collect::<Vec<_>>(), [true, true, false]);
    for ((_, before), (_, after)) in stored.finished().zip(exported.finished()) {
        assert_eq!((&after.certificates, after.curves.loss.len()), (&before.certificates, 12));
    }
    assert_mentions(&exported.damaged().collect::<String>(), &["r.jsonl, line 4", "newer nonvac"]);
    assert_eq!(counts(&exported), (0, 0, 3));
    assert_eq!(fs::read_to_string(&path).unwrap(), text);
}

#[test]
#[cfg(unix)]
fn a_record_written_on_windows_finds_its_data_and_exports_no_folder() {
    let project = Project::new("data.source = 'data/a.csv'");
    let run = project.plan(&[]).runs()[0].clone();
    project.store().finish(&record_of(&run, 1), &[]).unwrap();
    let folder = project.store().run_dir(&run.id);
    let written = fs::read_to_string(folder.join(Record::FILE)).unwrap();
    assert_mentions(&written, &["\"../../data/a.csv\""]);
    let elsewhere = serde_json::json!({ "source": r"D:\private\a.csv" }).to_string();
    write_atomically(&project.path("runs/.paths").join(&run.id), elsewhere.as_bytes()).unwrap();

    for (stored, found, exported) in [
        (r"../..\data\a.csv", project.path("data/a.csv"), "a.csv"),
        (r".\a.csv", "D:/private/a.csv".into(), "a.csv"),
        (r"C:\private\a.csv", "C:/private/a.csv".into(), "a.csv"),
        (r"\\server\private\a.csv", "//server/private/a.csv".into(), "a.csv"),
        // This one is from Unix, where it is a file's name.
        (r"../../data/b\a.csv", project.path(r"data/b\a.csv"), r"b\a.csv"),
    ] {
        let edited = written.replace("\"../../data/a.csv\"", &serde_json::json!(stored).to_string());
        fs::write(folder.join(Record::FILE), edited).unwrap();
        assert_eq!(Path::new(&Record::read(&folder).unwrap().config.data.source), found);
        export(&project.results(&[]), &project.path("r.jsonl")).unwrap();
        let line: Record = serde_json::from_slice(&fs::read(project.path("r.jsonl")).unwrap()).unwrap();
        assert_eq!(line.config.data.source, exported);
    }
}
