//! Which certificates a test set speaks against. Withholding them only removes answers, so it costs no confidence.

use std::collections::BTreeMap;

use nonvac_bounds::{Certificate, Kind, Subject};
use nonvac_core::Rows;
use nonvac_coupling::Marked;

/// A test set speaks against a certificate only if one that holds would give such errors no more often than this.
const CHANCE: f64 = 1e-3;

/// The reason for each certificate that must be withheld. `wrong` has each net's errors on the `test` rows.
pub fn contradicted(
    certificates: &BTreeMap<Kind, Certificate>,
    test: &Rows,
    wrong: &BTreeMap<Subject, Vec<bool>>,
) -> BTreeMap<Kind, String> {
    let mut withheld = BTreeMap::new();
    for (&kind, certificate) in certificates {
        let Some(wrong) = wrong.get(&certificate.certifies) else { continue };
        let least_error = least_true_error(test, wrong);
        let measured = format!(
            "the {} errs on {:.3} of its {} rows",
            certificate.certifies.title(),
            test.share(wrong),
            test.len()
        );
        // Such a certificate has an assumption of its own to blame. Any other shows a fault in what they all assume.
        let is_alone = certificate.assumes_star() || matches!(kind, Kind::Outside(_) | Kind::Spectral);
        if least_error > certificate.bound {
            let reason = format!(
                "the test set contradicts the {kind} bound: {measured}. Either it comes from another distribution, or \
                 an assumption is false"
            );
            let falls_too = |other: &&Kind| **other == kind || (!is_alone && **other != Kind::Test);
            for &other in certificates.keys().filter(falls_too) {
                withheld.entry(other).or_insert_with(|| reason.clone());
            }
        } else if let Some(stochastic) = certificate.stochastic_test_error() {
            let hoeffding = (CHANCE.recip().ln() / (2.0 * test.len() as f64)).sqrt();
            if least_error > 2.0 * (stochastic + hoeffding) {
                let reason = format!(
                    "the test set contradicts assumption ⋆: {measured}, and its stochastic version on {stochastic:.3}"
                );
                withheld.entry(kind).or_insert(reason);
            }
        }
    }
    withheld
}

/// A lower bound on the true error of a net with these errors on the test rows.
fn least_true_error(test: &Rows, wrong: &[bool]) -> f64 {
    let right = Marked::new(test.clone(), wrong.iter().map(|wrong| !wrong).collect());
    1.0 - right.evidence(Subject::Net, 1).certify_at(Some(1.0 - CHANCE)).bound
}
