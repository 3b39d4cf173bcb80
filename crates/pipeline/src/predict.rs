//! Applying stored weights to rows.

use nonvac_core::{Inputs, Parameters};
use nonvac_experiment::ModelConfig;
use nonvac_net::{Architecture, Batches, Net, Placement, Predictions};

use crate::control::RunError;
use crate::engine::Engine;

impl Engine {
    /// Puts weights on the device, with `beta` on their first layer.
    pub(crate) fn load(&self, activation: &str, beta: f64, net: &Parameters) -> Result<(Net, Placement), RunError> {
        net.check()?;
        let architecture = Architecture { unit: self.activation(activation)?, beta };
        let shapes: Vec<_> = net.layers.iter().map(|layer| [layer.outputs, layer.inputs]).collect();
        let placement = self.place(architecture.unit.as_ref(), &shapes)?;
        Ok((architecture.net(net.clone(), placement.device()), placement))
    }

    fn load_for(&self, model: &ModelConfig, net: &Parameters, inputs: &Inputs) -> Result<(Net, Batches), RunError> {
        if net.features() != inputs.features() {
            let (takes, have) = (net.features(), inputs.features());
            return Err(RunError::Refused(format!("the net takes {takes} features, but the rows have {have}")));
        }
        let (net, placement) = self.load(&model.activation, model.stored_beta(), net)?;
        Ok((net, Batches::for_evaluation(inputs, &placement)))
    }

    /// Each row's class by a stored net, or `None` where the top scores tie.
    pub fn predict(
        &self,
        model: &ModelConfig,
        net: &Parameters,
        inputs: &Inputs,
    ) -> Result<Vec<Option<u32>>, RunError> {
        Ok(self.predictions(model, net, inputs)?.classes().collect())
    }

    /// What a stored net says of each row.
    pub fn predictions(&self, model: &ModelConfig, net: &Parameters, inputs: &Inputs) -> Result<Predictions, RunError> {
        let (net, batches) = self.load_for(model, net, inputs)?;
        Ok(Predictions::new(&net, &batches))
    }

    /// The softmax of a stored net's scores, as rows × classes.
    pub fn probabilities(&self, model: &ModelConfig, net: &Parameters, inputs: &Inputs) -> Result<Vec<f64>, RunError> {
        let (net, batches) = self.load_for(model, net, inputs)?;
        Ok(net.map_scores(&batches, |row| row.probabilities()).concat())
    }
}
