//! `submit`'s scripts, run by the shell alone. `.ci/slurm` runs them under a real Slurm.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;

use crate::support::{Ran, Sandbox};

const OUT: &str = "it's-$HOME-`x`";
const BACKEND: &str = if cfg!(feature = "flex") { "--backend=flex" } else { "" };

fn only_submission(sandbox: &Sandbox) -> PathBuf {
    fs::read_dir(sandbox.path(OUT).join("slurm")).unwrap().next().unwrap().unwrap().path()
}

#[test]
fn the_scripts_do_the_plan_as_it_was_submitted() {
    let sandbox = Sandbox::with_experiment("model.width = [8, 16]");
    sandbox.nonvac("run e.toml --set train.seed=[3,4] --out local").exits(0);
    sandbox.nonvac(&format!("submit e.toml --set train.seed=[3,4] --out {OUT} --tasks 2 --print {BACKEND}")).exits(0);
    sandbox.write("e.toml", "no longer an experiment");

    let folder = only_submission(&sandbox);
    let script = |name: &str, task: &str| {
        Ran::of(Command::new("sh").arg(folder.join(name)).env("SLURM_ARRAY_TASK_ID", task).current_dir(&folder))
    };
    script("array.sh", "1").exits(0);
    script("final.sh", "").exits(1).prints("2 finished, 0 failed, 0 damaged, 2 to do");
    script("array.sh", "0").exits(0);
    script("final.sh", "").exits(0);
    assert_eq!(sandbox.finished(OUT), sandbox.finished("local"));
    assert!(fs::read_to_string(sandbox.path("figures/e.md")).unwrap().contains("2 of 2"));
}

#[test]
fn only_tasks_with_work_left_are_asked_for() {
    let sandbox = Sandbox::with_experiment("train.seed = [0, 1, 2, 3]");
    sandbox.nonvac("run e.toml --shard 1/4").exits(0);
    let options = "--tasks 4 --throttle 2 --partition gpu --time 1:00:00 --mem 4G --gpus 1 --sbatch --account=lab";
    let ran = sandbox.nonvac(&format!("submit e.toml --print {options}")).exits(0).prints("$SLURM_ARRAY_TASK_ID/4");
    let ran = ran.notes("--gpus books GPUs that these runs will not use");
    for (directive, scripts) in [
        ("array=0,2-3%2", 1),
        ("gpus=1", 1),
        ("partition=gpu", 1),
        ("nodes=1", 2),
        ("time=1:00:00", 2),
        ("mem=4G", 2),
        ("account=lab", 2),
    ] {
        assert_eq!(ran.stdout.matches(&format!("\n#SBATCH --{directive}\n")).count(), scripts, "{directive}");
    }
}

#[test]
fn the_final_job_has_options_of_its_own() {
    let final_script = |options: &str| {
        let ran =
            Sandbox::with_experiment("").nonvac(&format!("submit e.toml --print --partition p --mem 9G {options}"));
        ran.exits(0).stdout.rsplit("#!/bin/sh").next().unwrap().to_owned()
    };
    assert!(final_script("").contains("--partition=p\n"));
    let own = final_script("--gpus 1 --final-partition cpu --final-time 5 --final-mem 1G --final-sbatch --qos=low");
    let asked: Vec<&str> = own.lines().filter_map(|line| line.strip_prefix("#SBATCH --")).collect();
    assert!(asked.ends_with(&["partition=cpu", "time=5", "mem=1G", "qos=low"]) && !own.contains("gpus"), "{own}");
}

#[test]
fn the_frozen_plan_pays_for_the_whole_file() {
    let sandbox = Sandbox::with_experiment("train.seed = [0, 1, 2]");
    sandbox.nonvac("run e.toml --set train.seed=1").exits(0);
    sandbox.nonvac(&format!("submit e.toml --set train.seed=1 --out {OUT} --print")).exits(0);
    let table = |file: PathBuf| Ran::of(sandbox.command("table --best --set train.seed=1").arg(file)).exits(0).stdout;
    let frozen = table(only_submission(&sandbox).join("e.toml"));
    assert!(frozen.contains(" 12 certificates") && frozen == table(sandbox.path("e.toml")), "{frozen}");
}

#[test]
fn the_environment_can_neither_move_the_cache_nor_overrule_the_scripts() {
    let sandbox = Sandbox::with_experiment("");
    sandbox.write(
        "bin/sbatch",
        "#!/bin/sh\necho \"$* array=$SBATCH_ARRAY_INX account=$SBATCH_ACCOUNT\" >> calls\necho 41\n",
    );
    fs::set_permissions(sandbox.path("bin/sbatch"), fs::Permissions::from_mode(0o755)).unwrap();
    let variables = [
        ("NONVAC_CACHE", "cache"),
        ("SBATCH_PARTITION", "other"),
        ("SBATCH_ARRAY_INX", "0-9"),
        ("SBATCH_ACCOUNT", "lab"),
    ];
    let mut command = sandbox.command(&format!("submit e.toml --partition mine --out {OUT}"));
    Ran::of(command.env("PATH", sandbox.path("bin")).envs(variables)).exits(0).prints("Job 41");

    // sbatch obeys its arguments first, then its variables, and only then the script.
    let calls = fs::read_to_string(sandbox.path("calls")).unwrap();
    let [array, last]: [&str; 2] = calls.lines().collect::<Vec<_>>().try_into().unwrap();
    assert!(array.contains(" --array=0 ") && last.contains(" --dependency=afterany:41 "), "{calls}");
    for call in [array, last] {
        assert!(call.contains(" --partition=mine ") && call.ends_with(" array= account=lab"), "{call}");
    }
    let cache = sandbox.path("").canonicalize().unwrap().join("cache");
    let script = fs::read_to_string(only_submission(&sandbox).join("array.sh")).unwrap();
    assert!(script.contains(&format!("export NONVAC_CACHE='{}'\n", cache.display())), "{script}");
}

#[test]
fn an_option_cannot_add_a_line_to_a_script() {
    let sandbox = Sandbox::with_experiment("");
    Ran::of(sandbox.command("submit e.toml --print --partition").arg("a\necho b")).exits(2).notes("one line");
}

#[test]
fn a_missing_sbatch_says_what_to_do() {
    let sandbox = Sandbox::with_experiment("");
    Ran::of(sandbox.command("submit e.toml").env("PATH", sandbox.path("nothing"))).exits(1).notes("--print");
}
