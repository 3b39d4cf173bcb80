//! A linear probe, whose line is its lead itself.

use nonvac_bounds::Minorant;
use rand::SeedableRng;
use rand::rngs::StdRng;

use super::support::{MINORANTS, all_sure, bound, nudged, random_net, scores, taught_rows};
use crate::geometry::Effort;
use crate::lifted::Lifted;
use crate::line::Ladder;
use crate::net::NEVER_STOP;
use crate::{Model, choose_threshold, kl_by_layer, measure};

#[test]
fn the_line_is_the_lead_less_the_allowance_for_rounding() {
    let mut random = StdRng::seed_from_u64(0);
    for (outputs, bias) in [(1, false), (1, true), (4, false), (4, true)] {
        let twin = random_net(&[6, outputs], bias, &mut random);
        let net = nudged(&twin, 1.0, &mut random);
        let [net, twin] = [&net, &twin].map(|parameters| Model { parameters, beta: 2.0, minorant: Minorant::Identity });
        let rows = taught_rows(twin, 20, &mut random);
        let lifted = Lifted::new(net, twin, rows.inputs(), Effort::Certificate, NEVER_STOP).unwrap();

        let view = lifted.view(&rows, &Vec::from_iter(0..rows.len()));
        for row in 0..rows.len() {
            let scores = scores(net, &rows.inputs().row_f64(row));
            for rival in view.rivals(row) {
                let lead = scores[rows.labels()[row] as usize] - scores[rival];
                let line = Ladder::new(&[], &[]).line(view.pairs(&[(row, rival)], 0.0).get(0), |_, _| {});
                assert!(line < lead && (line + view.allowances[row] - lead).abs() < 1e-12, "{line}, {lead}");
            }
        }
    }
}

#[test]
fn the_activation_that_a_probe_is_given_changes_nothing() {
    let mut random = StdRng::seed_from_u64(1);
    let twin = random_net(&[6, 3], true, &mut random);
    let net = nudged(&twin, 1e-3, &mut random);
    let model = |parameters, minorant| Model { parameters, beta: 3.0, minorant };
    let [seen, held] = [1000; 2].map(|count| taught_rows(model(&twin, Minorant::Identity), count, &mut random));

    let outcome = |minorant| {
        let (net, twin) = (model(&net, minorant), model(&twin, Minorant::Identity));
        let evidence = measure(net, twin, seen.inputs(), &held, all_sure(&held), NEVER_STOP).unwrap();
        let by_layer = kl_by_layer(net, twin, seen.inputs(), evidence.cell.as_ref().unwrap());
        assert_eq!(by_layer, [evidence.kl]);
        (evidence, choose_threshold(net, twin, &seen, &held))
    };
    let expected = outcome(Minorant::Identity);
    assert!(bound(expected.0.clone()) < 0.15);
    for minorant in MINORANTS {
        assert_eq!(outcome(minorant), expected, "{minorant:?}");
    }
}
