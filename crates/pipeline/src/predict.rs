//! Applying stored weights to rows.

use nonvac_core::{Inputs, NamedWeights, Parameters};
use nonvac_experiment::{Config, Record};
use nonvac_net::{AnyNet, Architecture, Batches, Filtering, Placement, Trainable, probabilities};
use rayon::prelude::*;

use crate::control::RunError;
use crate::engine::Engine;
use crate::setup::check_images;

impl Engine {
    /// Puts a net of the built-in model on the device, with `beta` on its first layer.
    pub(crate) fn load(&self, config: &Config, beta: f64, net: &Parameters) -> Result<(AnyNet, Placement), RunError> {
        let convolution = config.convolution();
        net.check_as(convolution)?;
        let architecture = Architecture { unit: self.activation(&config.model)?, beta };
        let placement = self.place(&net.shape(convolution), Some(architecture.unit.as_ref()), 0)?;
        let filtering = convolution.map(|convolution| Filtering { convolution, whitening: None });
        Ok((AnyNet::new(&architecture.net(net.clone(), placement.device()).with_filtering(filtering)), placement))
    }

    /// One of the nets of `record`, and `inputs` in the form that it takes.
    pub(crate) fn load_for(
        &self,
        record: &Record,
        weights: NamedWeights,
        inputs: &Inputs,
    ) -> Result<(AnyNet, Batches), RunError> {
        let model = &record.config.model;
        let classes = record.classes.len();
        let (net, placement) = if model.is_outside() {
            let (init, placement) = self.initialise_outside(&record.config, inputs, classes)?;
            let misfit =
                format!("the stored weights do not fit the model {} on these rows; was it edited?", model.name);
            (AnyNet::new(&init.net().with_weights(weights).ok_or(RunError::Refused(misfit))?), placement)
        } else {
            let convolution = record.config.convolution();
            check_images(convolution, inputs)?;
            let net = Parameters::of_named(weights, convolution)?;
            if net.outputs().max(2) != classes {
                let own = net.outputs().max(2);
                return Err(RunError::Refused(format!("the net has {own} classes, but its record names {classes}")));
            } else if convolution.is_none() && net.features() != inputs.features() {
                let (takes, have) = (net.features(), inputs.features());
                return Err(RunError::Refused(format!("the net takes {takes} features, but the rows have {have}")));
            }
            self.load(&record.config, model.stored_beta(), &net)?
        };
        Ok((net, Batches::for_evaluation(inputs, &placement)))
    }

    /// Each row's class by a stored net, or `None` where the top scores tie.
    pub fn predict(&self, record: &Record, net: NamedWeights, inputs: &Inputs) -> Result<Vec<Option<u32>>, RunError> {
        let (net, batches) = self.load_for(record, net, inputs)?;
        Ok(net.classifier().predictions(&batches).classes().collect())
    }

    /// The softmax of a stored net's scores, as rows × classes.
    pub fn probabilities(&self, record: &Record, net: NamedWeights, inputs: &Inputs) -> Result<Vec<f64>, RunError> {
        let (net, batches) = self.load_for(record, net, inputs)?;
        let scores = net.classifier().scores(&batches);
        let classes = record.classes.len();
        let mut all = vec![0.0; scores.len() * classes];
        all.par_chunks_mut(classes).zip(scores).for_each(|(row, scores)| row.copy_from_slice(&probabilities(&scores)));
        Ok(all)
    }
}
