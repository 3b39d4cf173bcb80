//! What a finished run knows beyond its record, measured again from its stored nets.

use nonvac_bounds::paper::output_kl;
use nonvac_bounds::{Evidence, Kind, baselines::Gibbs};
use nonvac_core::{Inputs, NamedWeights, Rows};
use nonvac_experiment::Record;
use nonvac_net::lead_of;

use crate::bound::paper::monte_carlo;
use crate::bound::tangent::Pair;
use crate::control::{Control, RunError};
use crate::engine::Engine;

/// The paper's κ and `margin`'s have the same part for the output layer.
fn around_output_layer(kl: f64, sigma_v: f64, nets: &[NamedWeights; 2]) -> Option<Vec<f64>> {
    let pairs = nets[0].get("v")?.values().iter().zip(nets[1].get("v")?.values());
    let output = output_kl(pairs.map(|(&a, &b)| (f64::from(a) - f64::from(b)).powi(2)).sum(), sigma_v);
    Some(vec![kl - output, output])
}

impl Engine {
    /// How far each row's label is ahead of the best other class, by a stored net.
    pub fn leads(&self, record: &Record, net: NamedWeights, rows: &Rows) -> Result<Vec<f64>, RunError> {
        let (net, batches) = self.load_for(record, net, rows.inputs())?;
        let scores = net.classifier().scores(&batches);
        Ok(scores.iter().zip(rows.labels()).map(|(scores, &label)| lead_of(scores, label)).collect())
    }

    /// Each layer's part of the κ of `kind`. `nets` are the trained net and the reference, which has `seen` these rows.
    pub fn kl_by_layer(
        &self,
        record: &Record,
        kind: Kind,
        nets: [NamedWeights; 2],
        seen: &Inputs,
    ) -> Result<Vec<f64>, RunError> {
        let parts = match record.certificates.get(&kind).map(|certificate| &certificate.evidence) {
            Some(Evidence::Sampled(it) | Evidence::Gibbs(Gibbs::Sampled(it))) => {
                around_output_layer(it.kl, it.sigma_v, &nets)
            }
            Some(Evidence::Margin(it)) => around_output_layer(it.kl, it.cell.sigma_v, &nets),
            Some(Evidence::Tangent(tangent)) => {
                let [net, twin] = nets;
                let (net, _) = self.load_for(record, net, &seen.slice(0..1))?;
                let (twin, _) = self.load_for(record, twin, &seen.slice(0..1))?;
                match (Pair::new(&net, &twin), &tangent.cell) {
                    (Some(pair), Some(cell)) => Some(pair.kl_by_layer(seen, cell)),
                    _ => None,
                }
            }
            _ => None,
        };
        parts.ok_or_else(|| {
            RunError::Refused(format!("this run has no {kind} certificate whose κ is a sum over layers"))
        })
    }

    /// The evidence of `full` or `coupled` at every cell of its grid. `nets` are the trained net and its prior, which
    /// is one of `candidates` and has not seen `rows`.
    pub fn sigma_grid(
        &self,
        record: &Record,
        nets: [NamedWeights; 2],
        candidates: u64,
        rows: &Rows,
    ) -> Result<Vec<nonvac_bounds::paper::Sampled>, RunError> {
        let [net, prior] = nets;
        let (net, batches) = self.load_for(record, net, rows.inputs())?;
        let (prior, _) = self.load_for(record, prior, &rows.inputs().slice(0..1))?;
        let rows = batches.whole(rows);
        let no_grid = || RunError::Refused("this net has no grid of σ".to_owned());
        let (Some(net), Some(prior), Some(rows)) = (net.paper(), prior.paper(), rows.unit_rows()) else {
            return Err(no_grid());
        };
        let settings = monte_carlo(&record.config, Control::default().stop);
        nonvac_stochastic::every_cell(net, prior, candidates, &rows, settings).map_err(|_| no_grid())
    }
}
