//! Sweeps that are killed, share a folder, or cannot write.

use std::fs::{self, Permissions};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command};
use std::thread::sleep;
use std::time::Duration;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::support::{Ran, Sandbox, wide_table};

/// Long enough for kills to land in training, in the replay, in the scout and in the twin.
const LONG: &str = "model.activation = ['gelu', 'shel']\nmodel.width = 16\ntrain.seed = [0, 1]\n\
                    train.stop_loss = 0\ntrain.max_epochs = 60\ncoupling.max_epochs = 120\n\
                    certify.kinds = ['margin', 'holdout', 'twin', 'scout']\n";

/// The next line of the child's standard error that starts with `start`.
fn wait_for(child: &mut Child, start: &str) -> String {
    let lines = BufReader::new(child.stderr.as_mut().unwrap()).lines();
    lines.map(Result::unwrap).find(|line| line.starts_with(start)).unwrap_or_else(|| panic!("no line starts {start:?}"))
}

#[test]
fn fifty_kills_change_no_bit() {
    let sandbox = Sandbox::with_experiment(LONG);
    sandbox.nonvac("run e.toml --out alone").exits(0);
    let expected = sandbox.finished("alone");
    assert_eq!(expected.len(), 4);

    let mut random = StdRng::seed_from_u64(5);
    let (mut kills, mut round) = (0, 0);
    while kills < 50 {
        let out = format!("killed-{round}");
        let mut child = sandbox.command(&format!("run e.toml --out {out} --checkpoint-seconds 0")).spawn().unwrap();
        wait_for(&mut child, "");
        sleep(Duration::from_micros(random.random_range(0..40_000)));
        child.kill().unwrap();
        let was_killed = child.wait().unwrap().code().is_none();
        let finished = sandbox.finished(&out);
        assert!(finished.iter().all(|(id, run)| *run == expected[id]), "after kill {kills}");
        assert!(was_killed || finished.len() == 4);
        // On a fast machine the sweep is done early, and the remaining kills go to a new one.
        kills += usize::from(was_killed);
        round += usize::from(finished.len() == 4);
    }
    sandbox.nonvac(&format!("run e.toml --out killed-{round}")).exits(0);
    assert_eq!(sandbox.finished(&format!("killed-{round}")), expected);
}

#[test]
fn a_signal_saves_the_place_in_training_and_in_replay() {
    let endless_training = "train.stop_loss = 0\ntrain.max_epochs = 1000000000";
    let endless_replay = "coupling.patience = 0\ncoupling.max_epochs = 1000000000";
    for (settings, phase) in [(endless_training, "training: epoch "), (endless_replay, "replaying the prefix: epoch ")]
    {
        let sandbox = Sandbox::with_experiment(settings);
        let first_epochs = ["INT", "TERM", "INT"].map(|signal| {
            let mut child = sandbox.command("run e.toml --checkpoint-seconds 1e6").spawn().unwrap();
            let line = wait_for(&mut child, phase);
            Ran::of(Command::new("sh").arg("-c").arg(format!("kill -{signal} {}", child.id()))).exits(0);
            assert_eq!(child.wait().unwrap().code(), Some(130));
            line[phase.len()..].split([',', ' ']).next().unwrap().parse::<u32>().unwrap()
        });
        assert!(first_epochs.is_sorted_by(|a, b| a < b), "{phase}{first_epochs:?}");
        sandbox.nonvac("status e.toml").exits(0).prints("0 failed, 0 damaged, 1 to do");
    }
}

#[test]
fn two_processes_share_a_folder() {
    let sandbox = Sandbox::with_experiment(LONG);
    sandbox.nonvac("run e.toml --out alone").exits(0);
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| {
                assert_eq!(sandbox.nonvac("run e.toml --json --checkpoint-seconds 0").exits(0).json_lines().len(), 4)
            });
        }
    });
    assert_eq!(sandbox.finished("runs"), sandbox.finished("alone"));
}

fn under_ulimit(sandbox: &Sandbox, limit: &str, arguments: &str) -> Ran {
    Ran::of(&mut sandbox.command_under(&["sh", "-c", &format!("ulimit {limit} && exec \"$@\""), "sh"], arguments))
}

/// A limit on file size fails a write partway, as a full disk does.
fn with_little_room(sandbox: &Sandbox, blocks: u32, arguments: &str) -> Ran {
    under_ulimit(sandbox, &format!("-f {blocks}"), arguments)
}

#[cfg(target_os = "linux")]
#[test]
fn a_run_beyond_the_shells_memory_limit_fails_alone() {
    let sandbox = Sandbox::with_experiment("model.width = [4000, 8]\ntrain.max_epochs = 1\ncertify.kinds = 'holdout'");
    sandbox.write("blobs.csv", wide_table(40, 30_000));
    for (limit, out) in [("-v 2000000", "address-space"), ("-d 2000000", "data")] {
        under_ulimit(&sandbox, limit, &format!("run e.toml --threads 1 --out {out}")).exits(1).notes("GB of memory");
        sandbox.nonvac(&format!("status e.toml --out {out}")).exits(0).prints("1 finished, 1 failed");
    }
}

#[test]
fn a_forced_run_that_fails_does_not_pass_the_earlier_record_off_as_its_result() {
    let sandbox = Sandbox::with_experiment("");
    sandbox.nonvac("run e.toml --set train.seed=[0,1]").exits(0);
    for arguments in ["", "--json", "--set train.seed=[0,1]"] {
        let ran = with_little_room(&sandbox, 1, &format!("run e.toml --force {arguments}")).exits(1);
        assert_eq!(ran.notes("earlier result").stdout, "");
    }
}

#[test]
fn a_full_disk_loses_no_finished_run() {
    let sandbox = Sandbox::with_experiment("model.width = [2048, 8]\ntrain.max_epochs = 3\ncertify.kinds = 'holdout'");
    with_little_room(&sandbox, 0, "run e.toml").exits(2).notes("cannot write to the folder runs");
    with_little_room(&sandbox, 40, "run e.toml").exits(1).notes("FAILED").notes("cannot write");
    assert_eq!(sandbox.finished("runs").len(), 1);

    sandbox.nonvac("run e.toml").exits(0);
    sandbox.nonvac("run e.toml --out roomy").exits(0);
    // Now not even a record fits.
    with_little_room(&sandbox, 1, "run e.toml --force").exits(1).notes("2 of 2 runs failed");
    assert_eq!(sandbox.finished("runs"), sandbox.finished("roomy"));
    assert_eq!(fs::read_dir(sandbox.path("runs/.partial")).unwrap().count(), 0);
}

#[test]
fn an_unwritable_folder_is_found_before_training() {
    let sandbox = Sandbox::with_experiment("");
    sandbox.nonvac("run e.toml").exits(0);
    let before = sandbox.finished("runs");
    fs::set_permissions(sandbox.path("runs"), Permissions::from_mode(0o555)).unwrap();
    // Root ignores permissions until it gives up the right to.
    let is_root = fs::create_dir(sandbox.path("runs/probe")).is_ok();
    let wrapper = if is_root { &["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"][..] } else { &[] };

    let ran = Ran::of(&mut sandbox.command_under(wrapper, "run e.toml --set train.seed=1")).exits(2);
    assert!(!ran.notes("Permission denied").stderr.contains("training: epoch"));
    Ran::of(&mut sandbox.command_under(wrapper, "run e.toml")).exits(0).prints("Saved in");
    assert_eq!(sandbox.finished("runs"), before);
    fs::set_permissions(sandbox.path("runs"), Permissions::from_mode(0o755)).unwrap();
}

#[test]
fn a_scout_and_a_twin_that_are_killed_go_on_to_the_same_bits() {
    // Without rows that the scout gets wrong, the twin would be the scout.
    let settings =
        "data.relabel = 0.2\ntrain = { stop_loss = 0, max_epochs = 300, optimiser = 'adam', reshuffle = true }";
    let sandbox = Sandbox::with_experiment("");
    sandbox.write("e.toml", format!("data.source = 'blobs.csv'\ncertify.kinds = ['twin', 'scout']\n{settings}"));
    sandbox.nonvac("run e.toml --out alone").exits(0);
    // The second stage to appear is the scout's, and the third the twin's.
    for (stages, phase) in [(2, "training the scout: epoch "), (3, "training the twin: epoch ")] {
        let mut child = sandbox.command("run e.toml --checkpoint-seconds 0").spawn().unwrap();
        while sandbox.stages() < stages {
            assert_eq!(child.try_wait().unwrap(), None);
        }
        child.kill().unwrap();
        assert_eq!(child.wait().unwrap().code(), None);
        let out = format!("resumed-{stages}");
        sandbox.copy_folder(&sandbox.path("runs"), &out);
        let resumed = sandbox.nonvac(&format!("run e.toml --out {out}")).exits(0).notes(phase);
        assert!(!resumed.stderr.contains(&format!("{phase}1 ")), "{}", resumed.stderr);
        // A record holds the hash of each net.
        assert_eq!(sandbox.finished(&out), sandbox.finished("alone"));
    }
}
