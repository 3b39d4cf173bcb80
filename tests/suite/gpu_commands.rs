//! The wgpu backend from the command line, on Mesa's software Vulkan.

use std::fs;
use std::thread::sleep;
use std::time::Duration;

use crate::support::{Ran, Sandbox, blobs};

const WGPU: &str = "run e.toml --backend wgpu --device llvmpipe";

/// Four runs on the same rows, which end at different epochs, each with a prior, a scout and a twin.
const SWEEP: &str = "model = { activation = ['gelu', 'shel'], width = [9, 70] }\ntrain.max_epochs = 12\n\
                     train.stop_loss = 0.3\ncoupling.max_epochs = 6\ncertify.kinds = ['holdout', 'twin', 'scout']\n";

/// What reached the driver, from Mesa's own trace of it.
#[derive(Debug)]
struct Traffic {
    launches: usize,
    /// Uploads and read-backs.
    copies: usize,
    allocations: usize,
}

fn traced(sandbox: &Sandbox, options: &str) -> Traffic {
    Ran::of(sandbox.command(&format!("{WGPU} {options}")).env("GALLIUM_TRACE", sandbox.path("trace.xml"))).exits(0);
    let trace = String::from_utf8_lossy(&fs::read(sandbox.path("trace.xml")).unwrap()).into_owned();
    let calls =
        |methods: &[&str]| methods.iter().map(|method| trace.matches(&format!("method='{method}'")).count()).sum();
    Traffic {
        launches: calls(&["launch_grid"]),
        copies: calls(&["resource_copy_region", "buffer_subdata", "buffer_map"]),
        allocations: calls(&["allocate_memory"]),
    }
}

#[test]
fn a_step_is_four_launches_with_no_upload_or_allocation() {
    // A scout and then its twin train for two epochs, each alone and with row weights. An epoch has 3 steps, or 30.
    let sandbox = Sandbox::with_experiment(
        "model.bias = true\ntrain.stop_loss = 0\ntrain.max_epochs = 2\ntwin = { delivered = true, threshold = 50 }\ncertify.kinds = ['twin']",
    );
    let [few, many] = [100, 10].map(|rows| traced(&sandbox, &format!("--set train.batch_size={rows}")));
    let extra_steps = 2 * 2 * 27;
    // Outside the steps, Burn copies a tensor that its own thread has not let go of yet, so a count varies by a few.
    let launches_per_step = (many.launches - few.launches) as f64 / f64::from(extra_steps);
    assert!((launches_per_step - 4.0).abs() < 0.1, "{few:?} {many:?}");
    assert!(few.copies > 0 && few.allocations > 0, "{few:?}");
    assert_eq!((many.copies, many.allocations), (few.copies, few.allocations));
}

/// The records and the weights, with those of the scout and the twin.
fn results(sandbox: &Sandbox, out: &str) -> Vec<impl PartialEq + use<>> {
    let with_twins = |(id, run)| {
        let read = |net: &str| fs::read(sandbox.path(&format!("{out}/{id}/{net}.safetensors"))).unwrap();
        (run, read("scout"), read("twin"))
    };
    sandbox.finished(out).into_iter().map(with_twins).collect()
}

#[test]
fn runs_together_equal_runs_alone_and_resume_after_kills() {
    let sandbox = Sandbox::with_experiment(SWEEP);
    // With the nets finished beforehand, not even a scout has company.
    let nets_alone = traced(&sandbox, "--out alone --jobs 1 --set certify.kinds=holdout");
    fs::rename(sandbox.path("alone"), sandbox.path("nets")).unwrap();
    sandbox.copy_folder(&sandbox.path("nets/.stages"), "alone/.stages");
    let rest_alone = traced(&sandbox, "--out alone --jobs 1");
    let expected = results(&sandbox, "alone");
    assert_eq!(expected.len(), 4);

    let together = traced(&sandbox, "--out together");
    assert!(results(&sandbox, "together") == expected);
    // Without sharing, the two counts would be within a few per cent.
    let apart = nets_alone.launches + rest_alone.launches;
    assert!(4 * together.launches < 3 * apart, "{together:?}, {apart}");

    for stages in [2, 7] {
        let mut child = sandbox.command(&format!("{WGPU} --out killed --checkpoint-seconds 0")).spawn().unwrap();
        while fs::read_dir(sandbox.path("killed/.stages")).map_or(0, Iterator::count) < stages {
            assert_eq!(child.try_wait().unwrap(), None);
            sleep(Duration::from_millis(2));
        }
        child.kill().unwrap();
        assert_eq!(child.wait().unwrap().code(), None);
    }
    assert!(sandbox.finished("killed").len() < 4);
    // It ends on the kernel of a real card, which must give the same bits.
    Ran::of(sandbox.command(&format!("{WGPU} --out killed")).env("NONVAC_GPU_PATCH", "card")).exits(0);
    assert!(results(&sandbox, "killed") == expected);
}

#[test]
fn the_adapter_is_listed_checked_and_named() {
    let sandbox =
        Sandbox::with_experiment("train.max_epochs = 1\ncertify.kinds = ['holdout']\ncoupling.max_epochs = 1");
    let check = Ran::of(sandbox.command("devices --check --device llvmpipe").env("NONVAC_GPU_PATCH", "card"));
    check.exits(0).prints("software").prints(" GB").prints("gelu: training");
    sandbox.nonvac(WGPU).exits(0).notes("Computing on adapter").notes("warning: this adapter is a software renderer");
    sandbox
        .nonvac("run e.toml --backend wgpu --device 99 --force")
        .exits(2)
        .notes("names no adapter")
        .notes("llvmpipe");
    sandbox.nonvac("run e.toml --backend flex --device 0").exits(2).notes("needs --backend wgpu");
    sandbox.nonvac("submit e.toml --print --backend wgpu --device H100 --out later").exits(0).prints("'--device=H100'");

    let unclear = Ran::of(sandbox.command("run e.toml --backend wgpu --force").env("CUDA_VISIBLE_DEVICES", "63"));
    unclear.exits(2).notes("CUDA_VISIBLE_DEVICES=\"63\"").notes("--device");
}

#[test]
fn a_sum_that_the_software_renderer_would_cut_short_is_refused() {
    let sandbox = Sandbox::with_experiment("model.width = 70000");
    sandbox.nonvac(WGPU).exits(2).notes("software renderer may cut").notes("--backend flex");
    sandbox.write("many.csv", blobs(70_000));
    let one_batch = "--set model.width=4 --set data.source=many.csv --set train.batch_size=70000";
    sandbox.nonvac(&format!("{WGPU} {one_batch}")).exits(2).notes("a batch's rows, number 70000");
}

#[test]
fn a_dropped_launch_fails_the_run_and_stops_the_sweep() {
    let sandbox = Sandbox::with_experiment(
        "train.max_epochs = 1\ntrain.stop_loss = 0\ntrain.seed = [0, 1]\ncoupling.max_epochs = 1\n\
         certify.kinds = ['coupled']",
    );
    let dropping = |launch: usize| {
        let mut command = sandbox.command(&format!("{WGPU} --jobs 1 --out dropped-{launch}"));
        Ran::of(command.env("NONVAC_GPU_DROP_LAUNCH", launch.to_string()))
    };
    // The check before the first run.
    dropping(1).exits(1).notes("the GPU reported work as done that it had not done");
    // It takes 29 launches. These are a copy, an update, the two of a pass, and one of the replay.
    for launch in [30, 53, 99, 100, 110] {
        dropping(launch).exits(1).notes("had not done").notes("left 1 unfinished");
        assert!(sandbox.finished(&format!("dropped-{launch}")).is_empty());
    }
    dropping(1_000_000).exits(0);
}

#[test]
fn a_convolution_trains_on_the_gpu_only_if_that_is_asked_for() {
    let sandbox = Sandbox::with_experiment("model.width = 2\ntrain.max_epochs = 1\ncertify.kinds = ['scout']");
    let is_on_gpu = |options: &str| {
        // `command` would add a backend to what starts with `run`.
        let arguments = format!("run e.toml --json --force {options}");
        let record = Ran::of(sandbox.command("").args(arguments.split_whitespace())).exits(0).json_lines().remove(0);
        record["provenance"]["backend"] == "wgpu"
    };
    let convolution =
        "--set data.image=[1,2,3] --set data.unit_length=false --set model.kernel=2 --set model.padding=1";
    assert!(is_on_gpu(""));
    assert!(!is_on_gpu(convolution));
    assert!(is_on_gpu(&format!("{convolution} --backend wgpu")));
    assert!(is_on_gpu(&format!("{convolution} --device llvmpipe")));
}
