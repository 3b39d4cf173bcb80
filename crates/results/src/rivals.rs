//! The rival bounds of `examples/`, which are measured on the nets of other experiments.

use std::path::Path;

use nonvac_bounds::{Declaration, Reference, Subject};
use nonvac_experiment::{Experiment, Registry};

use crate::repository::{ACTIVATIONS, Fallible};

/// The experiments whose nets get every bound.
const SHARED_NETS: [&str; 2] = ["baselines", "along-training"];

/// Each rival's name, the net that it is about, and the built-in kind that its example puts beside it.
const RIVALS: [(&str, Subject, &str); 2] =
    [("trained-on-bound", Subject::Posterior, "holdout"), ("tandem", Subject::Vote, "coupled")];

/// Each of [`SHARED_NETS`], as each example runs it.
pub fn experiments(root: &Path) -> Fallible<Vec<Experiment>> {
    let mut experiments = Vec::new();
    for (name, subject, beside) in RIVALS {
        let mut registry = Registry::new(&ACTIVATIONS);
        registry.add_bound(Declaration::new(name, 1, subject, Reference::Prefix))?;
        for nets in SHARED_NETS {
            let (file, kinds) =
                (root.join(format!("experiments/{nets}.toml")), format!("certify.kinds=[{name}, {beside}]"));
            if file.exists() {
                experiments.push(Experiment::read_knowing(Some(&file), &[kinds], &registry)?);
            }
        }
    }
    Ok(experiments)
}
