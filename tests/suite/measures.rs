//! Complexity measures through the command and the library. `python/tests/test_measures.py` recomputes their values.

use nonvac::certificate::Subject;
use nonvac::error::{Error, RunError};
use nonvac::measure::{BUILT_IN_MEASURES, Measure, TrainedNet};
use nonvac::monitor::Monitor;
use nonvac::run::Runner;
use nonvac::settings::Settings;
use nonvac::sweep::{Options, Sweep, Table};

use self::example::LargestMove;
use crate::fixtures::{cpu, dataset, devices};
use crate::support::Sandbox;

#[path = "../../examples/own_measure.rs"]
#[expect(dead_code, reason = "its `main`")]
mod example;

const SWEEP: &str = "model.width = 8\ntrain.stop_loss = 0\ntrain.max_epochs = [1, 2, 4]\ncertify.kinds = ['scout']\n";

#[derive(Debug)]
struct Constant(&'static str, u32, f64);

impl Measure for Constant {
    fn name(&self) -> &'static str {
        self.0
    }

    fn version(&self) -> u32 {
        self.1
    }

    fn measure(&self, _: &TrainedNet) -> Result<f64, RunError> {
        Ok(self.2)
    }
}

fn small() -> Settings {
    Settings::new()
        .data(dataset(200, 5, 3))
        .set("model.width", 6)
        .set("train.max_epochs", 3)
        .set("certify.kinds", ["scout"])
}

#[test]
fn asking_for_measures_trains_nothing_again_and_shows_them_everywhere() {
    let sandbox = Sandbox::with_experiment(SWEEP);
    sandbox.nonvac("run e.toml").exits(0);
    let stages = sandbox.stages();
    let asked = "e.toml --set certify.measures=[path-norm,distance]";
    sandbox.nonvac(&format!("run {asked}")).exits(0).prints("| distance").prints("| path norm");
    assert_eq!(sandbox.stages(), stages);

    sandbox.nonvac(&format!("run {asked} --set train.max_epochs=2")).exits(0).prints("which is no bound");
    let granulated = format!("table {asked} --correlate --granulated --of distance --with epochs --format csv");
    sandbox.nonvac(&granulated).exits(0).prints("distance,train.max_epochs,1,1.0,");
    sandbox.nonvac("table e.toml --correlate --of distance --with epochs").exits(2).notes("certify.measures");
    sandbox.nonvac("run e.toml --set certify.measures=[sharpness]").exits(2).notes(&BUILT_IN_MEASURES.join(", "));
    sandbox.nonvac("table e.toml --granulated").exits(2).notes("--correlate");
}

#[test]
fn every_backend_gives_the_same_measures() {
    let settings = small().set("certify.measures", BUILT_IN_MEASURES);
    let measures_on = |device| Runner::on(device).run(&settings, &Monitor::new()).unwrap().record().measures.clone();
    let expected = measures_on(cpu());
    assert_eq!(expected.len(), 7);
    for device in devices() {
        for (name, value) in measures_on(device) {
            assert!((value.unwrap() / expected[&name].unwrap() - 1.0).abs() < 0.01, "{name}");
        }
    }
}

#[test]
fn a_users_own_is_stored_and_shown_by_the_stock_command() {
    let sandbox = Sandbox::with_experiment(&format!("{SWEEP}certify.measures = ['largest-move']"));
    let (runner, quiet) = (Runner::on(cpu()).measure(LargestMove), Monitor::new());
    let settings = Settings::from_file(sandbox.path("e.toml"));
    let mut sweep = Sweep::open_for(&runner, &settings, sandbox.path("runs"), &quiet).unwrap();
    sweep.run(&runner, &Options::default(), &quiet).unwrap();
    sandbox.nonvac("table e.toml").exits(0).prints("largest move").prints("1 of 1");
    sandbox.nonvac("run e.toml").exits(2).notes("must be one of weight-norm");

    let from_files = sweep.add_measure("again", |run| {
        let (net, init) = (run.weights(Subject::Net)?, run.init().unwrap());
        Ok::<_, Error>(net.values().zip(init.values()).map(|(a, b)| f64::from(a - b).abs()).fold(0.0, f64::max))
    });
    from_files.unwrap();
    for (_, record) in sweep.results.finished() {
        assert!(record.measures["again"] == record.measures["largest-move"] && record.measures["again"] > Some(0.0));
    }
    assert!(Table::means(&sweep.results).columns.contains(&"again".to_owned()));
    assert!(sweep.add_measure("largest_move", |_| Ok::<_, Error>(0.0)).unwrap_err().to_string().contains("already"));
}

#[test]
fn its_version_joins_the_id_and_its_name_may_mean_nothing_else() {
    let run = |measure: Constant| {
        let settings = small().set("certify.measures", [measure.0]);
        Runner::on(cpu()).measure(measure).run(&settings, &Monitor::new())
    };
    let (first, second) = (run(Constant("mine", 1, -2.5)).unwrap(), run(Constant("mine", 2, f64::NAN)).unwrap());
    assert_ne!(first.record().id, second.record().id);
    assert_eq!([first.record().measures["mine"], second.record().measures["mine"]], [Some(-2.5), None]);
    for name in ["tangent", "test_error", "distance", "seeds", "Mine"] {
        assert!(run(Constant(name, 1, 0.0)).unwrap_err().to_string().contains(name), "{name}");
    }
}
