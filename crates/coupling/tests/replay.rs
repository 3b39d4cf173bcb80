//! The prefix replay learns nothing from the bound set.

use nonvac_core::{Dataset, Preparation, Shape, Task};
use nonvac_coupling::{Limits, Replay, Resumable};
use nonvac_net::Recipe;
use nonvac_testing::*;

#[test]
fn no_bound_set_row_changes_any_candidate_prior() {
    // The prefix ends inside a batch, and standardising is on.
    let (rows, prefix_rows) = (110, 66);
    let [architecture, _] = architectures();
    let candidates = |changed_row: Option<usize>| {
        let (mut values, mut labels) = arrays(rows, 6, 3);
        if let Some(row) = changed_row {
            values[6 * row..6 * row + 6].copy_from_slice(&[0.0, 9.0, -4.0, 0.0, 0.0, 1.0]);
            labels[row] = (labels[row] + 1) % 3;
        }
        let preparation = Preparation { shuffle: false, standardise: true, ..Preparation::default() };
        let task = Task::new(Dataset::from_arrays(values, 6, &labels).unwrap().into(), &preparation).unwrap();
        let prefix = packed(&task, &architecture).prefix();
        // The trained net depends on every row, so it changes too.
        let [init, trained] = [0, 1 + changed_row.unwrap_or(0) as u64]
            .map(|seed| architecture.initialise(&Shape::paper(6, 9, 3), seed, &cpu()));
        let mut replay = Replay::new(&init, &prefix, trained.net(), Limits { max_epochs: 4, patience: 0, lag: 0 });
        [(); 4].map(|()| {
            replay.advance(&prefix, trained.net(), &Recipe { threads: 1, ..Recipe::sgd(0.1, 0.9) });
            replay.saved().remove(1)
        })
    };
    let expected = candidates(None);
    for row in 0..rows {
        assert_eq!(candidates(Some(row)) == expected, row >= prefix_rows, "row {row}");
    }
}
