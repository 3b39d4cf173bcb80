//! Records for tests, from invented measurements and the real theorems.

use nonvac_bounds::margin::{Margin, MarginCell, NoiseShape};
use nonvac_bounds::paper::{Sampled, Vote};
use nonvac_bounds::{Disagreement, Evidence, Holdout, Kind, Sampling, Test, Unlabelled};
use nonvac_experiment::{Curves, Provenance, Record, Run};

/// A record of 20 epochs, whose net has this test error.
pub fn record(run: &Run, error: f64) -> Record {
    let (rows, candidates, stochastic_error) = (24_000, 4001, (2.0 * error).min(0.9));
    let prior = Holdout { rows, candidates, errors: (error * rows as f64) as u64 };
    let paper = |kl| match run.config.data.binary {
        true => Evidence::Vote(Vote { rows, choices: candidates, kl, stochastic_error }),
        false => Evidence::Sampled(Sampled {
            rows,
            choices: candidates,
            kl,
            stochastic_error,
            passes: 20,
            sampling: Sampling::Hoeffding,
            sampler_allowance: 0.0,
            sigma_u: None,
            sigma_v: 0.1,
            stochastic_test_error: Some(stochastic_error),
        }),
    };
    let evidence = |kind| match kind {
        Kind::Full => paper(5000.0),
        Kind::Coupled => paper(700.0),
        Kind::Margin => Evidence::Margin(Margin {
            rows,
            candidates,
            kl: 400.0,
            stochastic_error: error / 2.0,
            passes: 20,
            sampler_allowance: 0.0,
            cell: MarginCell { s0: 0.1, sigma_v: 0.04, eta: 1.2, t: 0.5, w: 1.5, g: Some(0.1) },
            noise: NoiseShape::Shaped,
            unsure_rows: (1.5 * error * rows as f64) as u64,
            r: 1.0,
        }),
        Kind::Holdout => Evidence::Holdout(prior.clone()),
        Kind::Test => Evidence::Test(Test { rows: 10_000, errors: (error * 10_000.0) as u64 }),
        _ => Evidence::Disagreement(Disagreement {
            prior: prior.clone(),
            unlabelled: Unlabelled::TestInputs,
            unlabelled_rows: 10_000,
            disagreements: 150,
        }),
    };
    Record {
        format: Record::FORMAT,
        scout_test_error: None,
        twin_test_error: None,
        commonest_class_error: None,
        confusion: None,
        class_errors: Vec::new(),
        id: run.id.clone(),
        config: run.config.clone(),
        epochs: 20,
        converged: true,
        prior_epoch: Some(33),
        replay_epochs: 36,
        train_error: 0.8 * error,
        test_error: Some(error),
        prior_test_error: Some(error),
        drawn_test_error: None,
        twin_distance: None,
        certificates: run.config.certify.kinds.iter().map(|&kind| (kind, evidence(kind).certify())).collect(),
        seconds: [("train".to_owned(), 30.0), ("certify".to_owned(), 6.0)].into(),
        curves: Curves {
            twin_distance: Vec::new(),
            loss: (1..=20).map(|epoch| (epoch, error as f32 + 1.0 / epoch as f32)).collect(),
            distance: (0..=36)
                .map(|epoch| (epoch, 20.0 * error as f32 + 0.1 * (epoch as f32 - 33.0).powi(2)))
                .collect(),
        },
        classes: Vec::new(),
        preprocessing: Default::default(),
        layout: Default::default(),
        ranges: Default::default(),
        warnings: Vec::new(),
        concerns: Vec::new(),
        axes: Vec::new(),
        measures: Default::default(),
        withheld: Default::default(),
        provenance: Provenance { backend: "flex".to_owned(), data_hash: run.facts.hash.clone(), ..Default::default() },
    }
}
