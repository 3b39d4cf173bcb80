//! The backends give the same certificates.

use serde_json::Value;

use crate::support::{Sandbox, blobs, fresh_blobs};

/// Sums run in other orders, so a few near ties may fall the other way.
const TOLERANCE: f64 = 0.002;

const BACKENDS: [(&str, bool); 3] =
    [("flex", cfg!(feature = "flex")), ("ndarray", cfg!(feature = "ndarray")), ("wgpu", cfg!(feature = "wgpu"))];

#[test]
fn every_backend_and_both_kernels_agree() {
    assert_agreement(
        "data = { source = 'blobs.csv', test = 'test.csv', binary = [false, true] }\n\
         model = { activation = ['gelu', 'shel'], width = 20 }\n\
         train = { batch_size = 250, learning_rate = 0.1, max_epochs = 4 }\n\
         certify.passes = 3",
    );
}

#[test]
fn they_agree_on_ordinary_nets_and_their_twins() {
    assert_agreement(
        "data = { source = 'blobs.csv', test = 'test.csv', unit_length = false, standardise = true }\n\
         model = { activation = 'tanh', width = 20, depth = [1, 2], bias = true, init = 'torch', beta = 1 }\n\
         certify.kinds = ['tangent', 'twin', 'scout', 'test']\n\
         twin.threshold = 0.5\n\
         [train]\n\
         optimiser = ['sgd', 'adam']\n\
         batch_size = 250\nlearning_rate = 0.02\nstop_loss = 0\nmax_epochs = 3\nschedule = 'linear'\nreshuffle = true",
    );
}

/// Runs an experiment of four runs on everything that this build has.
fn assert_agreement(experiment: &str) {
    let sandbox = Sandbox::new();
    sandbox.write("blobs.csv", blobs(3000));
    sandbox.write("test.csv", fresh_blobs(3000));
    sandbox.write("e.toml", experiment);
    let mut expected: Option<Vec<Value>> = None;
    for (backend, _) in BACKENDS.into_iter().filter(|(_, built)| *built) {
        for kernels in if backend == "wgpu" { &["tuned"][..] } else { &["tuned", "plain"] } {
            let command =
                format!("run e.toml --json --jobs 1 --backend {backend} --kernels {kernels} --out {backend}-{kernels}");
            let records = sandbox.nonvac(&command).exits(0).json_lines();
            assert_eq!(records.len(), 4);
            for (record, expected) in records.iter().zip(expected.get_or_insert(records.clone())) {
                assert_eq!((&record["id"], record["provenance"]["backend"].as_str()), (&expected["id"], Some(backend)));
                for (kind, certificate) in expected["certificates"].as_object().unwrap() {
                    let [ours, theirs] =
                        [&record["certificates"][kind], certificate].map(|it| it["bound"].as_f64().unwrap());
                    assert!(
                        (kind == "full" || theirs < 1.0) && (ours - theirs).abs() < TOLERANCE,
                        "{backend} {kernels} {kind}: {ours}, {theirs}"
                    );
                }
            }
        }
    }
}

#[test]
fn a_backend_that_cannot_run_says_what_to_do() {
    let sandbox = Sandbox::with_experiment("");
    for (backend, _) in BACKENDS.into_iter().filter(|(_, built)| !built) {
        sandbox.nonvac(&format!("run e.toml --backend {backend}")).exits(2).notes(&format!("--features {backend}"));
    }
    if cfg!(all(feature = "wgpu", target_os = "linux")) {
        let no_drivers =
            ["env", "VK_ICD_FILENAMES=missing", "VK_DRIVER_FILES=missing", "__EGL_VENDOR_LIBRARY_FILENAMES=missing"];
        let ran = crate::support::Ran::of(&mut sandbox.command_under(&no_drivers, "run e.toml --backend wgpu"));
        ran.exits(2).notes("no graphics adapter").notes("--backend flex");
    }
}
