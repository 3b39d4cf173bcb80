//! Complexity measures: plain numbers about the trained net, built in or a user's own.

use std::collections::BTreeMap;
use std::fmt::Debug;

use nonvac_core::Rows;
use nonvac_experiment::ModelConfig;
use nonvac_net::AnyNet;

use crate::bound::given::normals_of;
use crate::control::RunError;
use crate::extensions::Extensions;
use crate::nets::RunNets;

/// A number about a trained net, such as a norm. It is no bound, and so has no confidence.
pub trait Measure: Debug + Send + Sync + 'static {
    /// The entry of `certify.measures` that asks for it.
    fn name(&self) -> &'static str;

    /// It joins the run's id. Raise it with each edit, so that no stored run is taken for the new code's.
    fn version(&self) -> u32;

    /// Its value. A run whose value is infinite or NaN counts as having none.
    fn measure(&self, trained: &TrainedNet) -> Result<f64, RunError>;
}

/// What a [`Measure`] is handed.
pub struct TrainedNet<'a> {
    run: &'a RunNets<'a>,
    name: &'a str,
    rows: Rows,
}

impl TrainedNet<'_> {
    /// The run's net.
    pub fn net(&self) -> &AnyNet {
        &self.run.net
    }

    /// Its initialisation. That is refused for a net that was trained elsewhere and came without one.
    pub fn init(&self) -> Result<&AnyNet, RunError> {
        let refusal = || format!("the measure {} needs the net's initialisation, and none was given", self.name);
        self.run.init.as_ref().ok_or_else(|| RunError::Refused(refusal()))
    }

    /// All the training rows.
    pub fn rows(&self) -> &Rows {
        &self.rows
    }

    /// The run's `[model]`.
    pub fn model(&self) -> &ModelConfig {
        &self.run.config.model
    }

    /// How far each row's label is ahead of the best other class by `net`, or −∞ where a score is not finite.
    pub fn leads(&self, net: &AnyNet, rows: &Rows) -> Vec<f64> {
        self.run.leads(net, rows)
    }

    /// A function from any net to its share of errors on `rows`. It prepares the rows once, for many nets.
    pub fn error_on<'r>(&self, rows: &'r Rows) -> impl Fn(&AnyNet) -> f64 + use<'r> {
        let batches = self.run.batches_of(rows);
        move |net| net.classifier().predictions(&batches).error(rows.labels())
    }

    /// Standard normals that the run's seed, the measure's name and `draw` decide.
    pub fn normals(&self, draw: u32, count: usize) -> Vec<f32> {
        // No bound can have this name, so none shares the stream.
        normals_of(&format!("measure {}", self.name), self.seed(), draw, count)
    }

    /// The run's seed.
    pub fn seed(&self) -> u64 {
        self.run.config.train.seed
    }

    /// [`RunError::Interrupted`], once the caller has asked the run to stop.
    pub fn check_stop(&self) -> Result<(), RunError> {
        self.run.control.check_stop()
    }
}

/// Each measure that the settings name.
pub fn measure_all(run: &RunNets, extensions: &Extensions) -> Result<BTreeMap<String, Option<f64>>, RunError> {
    let settings = &run.config.certify;
    let mut values = BTreeMap::new();
    for name in &settings.measures {
        run.control.check_stop()?;
        let trained = TrainedNet { run, name, rows: run.prepared.train.task().train() };
        let value = extensions.measure(name, settings)?.measure(&trained)?;
        values.insert(name.clone(), value.is_finite().then_some(value));
    }
    Ok(values)
}
