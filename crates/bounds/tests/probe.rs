//! A linear probe has no activation, so nothing that it pays for may depend on one.

use nonvac_bounds::tangent::{TangentCell, log_cells};
use nonvac_bounds::{Capabilities, Kind, Minorant, Situation};

const MINORANTS: [Minorant; 3] = [Minorant::Identity, Minorant::Gelu, Minorant::Relu];

#[test]
fn a_probe_pays_for_32_scales_and_8_offsets() {
    for minorant in MINORANTS {
        assert!((0.0..1e-12).contains(&(log_cells(0, minorant) - 256_f64.ln())), "{minorant:?}");
    }
}

#[test]
fn only_a_probe_may_have_any_q() {
    let probe = TangentCell { sigma: vec![0.5], sigma_square: vec![], zeta: vec![], m: vec![], t: 1.0, q: 0.399 };
    for minorant in MINORANTS {
        assert!(probe.is_declared(0, minorant));
        assert!(!TangentCell { sigma: vec![0.3], ..probe.clone() }.is_declared(0, minorant));
        assert!(!TangentCell { t: 0.9, ..probe.clone() }.is_declared(0, minorant));
    }

    let head = TangentCell { sigma: vec![0.5; 2], sigma_square: vec![1.0], zeta: vec![1.0], m: vec![1.0], ..probe };
    assert!(head.is_declared(1, Minorant::Gelu));
    assert!(!head.is_declared(1, Minorant::Relu));
}

#[test]
fn a_probe_gets_tangent_and_none_of_the_kinds_that_need_a_hidden_layer() {
    let probe = Situation {
        has_trained_net: true,
        paper_shape: false,
        binary: false,
        unit_rows: true,
        fitted_rows: false,
        capabilities: Capabilities { minorant: true, ..Capabilities::default() },
        has_test: true,
        has_unlabelled: false,
    };
    for &kind in Kind::ALL {
        let needs_hidden_layer = matches!(kind, Kind::Full | Kind::Coupled | Kind::Gibbs | Kind::Margin);
        let expected = needs_hidden_layer.then_some("its theorem needs one hidden layer and no bias");
        assert_eq!(kind.obstacle(&probe), expected, "{kind}");
    }
}
