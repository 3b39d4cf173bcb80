//! Runs a sweep, cancels it, resumes it, verifies a run and predicts: `cargo run --release --example sweep`.

use std::fs;
use std::sync::atomic::{AtomicBool, Ordering};

use nonvac::certificate::Subject;
use nonvac::error::Error;
use nonvac::monitor::{Event, Monitor};
use nonvac::run::{FinishedRun, Runner};
use nonvac::settings::Settings;
use nonvac::sweep::{Options, Sweep, Table};
use nonvac::verify::{self, verify};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

/// Points in the plane, labelled by their side.
fn points(rows: usize) -> String {
    let mut random = StdRng::seed_from_u64(1);
    let row = |_| {
        let (x, y): (f32, f32) = (random.random_range(-1.0..1.0), random.random_range(-1.0..1.0));
        format!("{x},{y},{}\n", if x < 0.0 { "west" } else { "east" })
    };
    "x,y,side\n".to_owned() + &(0..rows).map(row).collect::<String>()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    let (data, out) = (folder.path().join("points.csv"), folder.path().join("runs"));
    fs::write(&data, points(4000))?;
    let settings = Settings::new().data_path(&data).set("model.width", [8, 16]).set("train.seed", [0, 1]);
    let (runner, quiet) = (Runner::new(None)?, Monitor::new());
    let mut options = Options::default();
    options.jobs = Some(1);

    // Any thread may set the flag. Here the listener does, as the first run ends.
    let stop = AtomicBool::new(false);
    let listener = |event: Event| {
        if let Event::Ended { label, .. } = event {
            println!("{label} has ended; cancelling");
            stop.store(true, Ordering::SeqCst);
        }
    };
    let cancelling = Monitor::new().on_event(&listener).stopped_by(&stop);
    let cancelled = Sweep::open(&settings, &out, &quiet)?.run(&runner, &options, &cancelling);
    assert!(matches!(cancelled, Err(Error::Interrupted)));

    let mut sweep = Sweep::open(&settings, &out, &quiet)?;
    let tally = sweep.run(&runner, &options, &quiet)?;
    assert_eq!((tally.skipped, tally.finished), (1, 3));
    println!("{}", Table::means(&sweep.results).to_markdown());

    let run_dir = sweep.store.run_dir(&sweep.plan.runs()[0].id);
    let verification = verify(&run_dir, &verify::Options::default(), &quiet)?;
    println!("{}", verification.conclusion());
    assert!(verification.passed());

    let (run, new_rows) = (FinishedRun::open(&run_dir)?, folder.path().join("new.csv"));
    fs::write(&new_rows, "x,y\n-0.8,0.1\n0.7,-0.2\n")?;
    let classes = runner.predict(&run, Subject::Net, &run.read_inputs(&new_rows)?)?;
    let names: Vec<&str> =
        classes.iter().flatten().map(|&class| run.record().classes[class as usize].as_str()).collect();
    println!("The new rows are {names:?}.");
    assert_eq!(names, ["west", "east"]);
    Ok(())
}
