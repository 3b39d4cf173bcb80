//! Certificates, the evidence that they follow from, and the bare bounds behind them.

pub use nonvac_bounds::{
    AUTHORS_THEOREM, ActivationFacts, Capabilities, Certificate, Cost, Disagreement, Evidence, GroupTally, Grouped,
    Holdout, Kind, KindFacts, MIN_ROWS, Minorant, Outside, OutsideName, PRIOR_IS_INDEPENDENT, ROUNDING_ALLOWANCE,
    ROWS_ARE_INDEPENDENT, Reference, STAR, Sampling, Scout, Situation, Slack, Spent, Statement, Strata, Subject,
    THRESHOLDS, Term, Test, Twin, Unlabelled, Unseen, baselines, clopper_pearson_upper, epoch_choices,
    kl_inverse_upper, margin, pac_bayes_upper, paper, round_up, tangent,
};
pub use nonvac_experiment::ENCODER_IS_INDEPENDENT;
