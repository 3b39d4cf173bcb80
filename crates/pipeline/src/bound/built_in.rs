//! Which function measures each built-in kind.

use nonvac_bounds::Kind;

use super::interface::AnyBound;
use super::{counting, paper, tangent};

/// All but the baselines, which `nonvac-baselines` adds.
pub fn all() -> Vec<AnyBound> {
    vec![
        AnyBound::built_in(Kind::Full, |given| paper::full(given.run)),
        AnyBound::built_in(Kind::Coupled, |given| paper::coupled(given.run)),
        AnyBound::built_in(Kind::Margin, |given| paper::margin(given.run)),
        AnyBound::built_in(Kind::Tangent, |given| tangent::measure(given.run)),
        AnyBound::built_in(Kind::Twin, counting::twin),
        AnyBound::built_in(Kind::Scout, |given| counting::plain_test(Kind::Scout, given)),
        AnyBound::built_in(Kind::Holdout, |given| counting::plain_test(Kind::Holdout, given)),
        AnyBound::built_in(Kind::Test, |given| counting::plain_test(Kind::Test, given)),
        AnyBound::built_in(Kind::Disagreement, counting::disagreement),
    ]
}
