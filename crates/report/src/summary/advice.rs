//! What would help a bound that is vacuous or useless. No setting is recommended that is already on.

use nonvac_bounds::{Certificate, Cost, Evidence, Kind, Reference, Term};
use nonvac_core::quote_list;
use nonvac_experiment::{ClassWeights, OptimiserName, Record, Schedule};

use super::classes::lack_of_rows;
use super::reading::Bounds;
use crate::caveats::stopped_short;

/// The advice on those of the run's `bounds` that are shown.
pub(super) fn of(record: &Record, bounds: Bounds) -> Vec<String> {
    let mut advice = Vec::from_iter(neglected_classes(record));
    let many_classes = many_classes(record);
    let gentle_recipe = gentle_recipe(record).filter(|_| many_classes.is_none());
    advice.extend(runaway_unit(record).or_else(|| parted(record)));
    advice.extend(gentle_recipe);
    advice.extend(many_classes.clone());
    advice.extend(spoilt_twin(record, bounds));
    for (kind, certificate) in bounds.in_order() {
        // The usual remedy for a large KL term, stopping earlier, makes this case worse.
        if kind == Kind::Tangent && many_classes.is_some() {
            continue;
        }
        let (Some(flaw), Some(Cost { term, cost })) = (bounds.flaw(certificate), certificate.largest_cost()) else {
            continue;
        };
        let (cause, remedies) = Case { record, kind, certificate, cost }.diagnose(term);
        let remedies = remedies.join(", or ");
        advice.push(format!("{kind} is {flaw}: the largest part is {term} ({cost:.2}): {cause}; try {remedies}."));
    }
    advice.extend(lack_of_rows(bounds));
    advice
}

fn neglected_classes(record: &Record) -> Option<String> {
    let classes = record.neglected_classes();
    let may_weigh = record.config.train.class_weights == ClassWeights::None && !record.is_claimed();
    (may_weigh && !classes.is_empty()).then(|| {
        format!(
            "A rare class is never or hardly ever predicted: {}. Set train.class_weights=balanced, so that each class \
             counts alike.",
            quote_list(classes)
        )
    })
}

/// A net that is this share of its whole way from its twin has taken another path.
const PARTED: f64 = 0.3;

fn parted(record: &Record) -> Option<String> {
    let certificate = record.certificates.get(&Kind::Tangent)?;
    let share = record.twin_distance.filter(|&share| share > PARTED)?;
    // The distance does no harm where the scout's errors make most of the bound.
    record.certificates.get(&Kind::Scout).is_none_or(|scout| certificate.bound > scout.bound + 0.1).then_some(())?;
    let config = &record.config;
    let is_centred =
        config.data.standardise || config.data.shift != 0.0 || (config.model.whiten > 0.0 && config.model.bias);
    let remedies = those([
        (true, "smaller steps (a lower train.learning_rate, for more epochs)"),
        (config.train.warmup == 0.0, "a warm-up (train.warmup=0.2)"),
        (!is_centred, "centring (a data.shift of minus the mean value)"),
    ]);
    Some(format!(
        "tangent is loose because the net and its twin have parted: they are {:.0}% as far from each other as the net \
         is from its start. Try {}.",
        100.0 * share,
        remedies.join(", or ")
    ))
}

/// Where the distance from the twin adds more than this to `tangent`, gentler training is worth a try.
const LARGE_DISTANCE_COST: f64 = 0.06;

/// Under this recipe a dense net stays near its twin as it goes on learning.
fn gentle_recipe(record: &Record) -> Option<String> {
    let (model, train) = (&record.config.model, &record.config.train);
    let is_dense_sgd_net = !model.is_probe() && model.kernel == 0 && train.optimiser == OptimiserName::Sgd;
    let breakdown = &record.certificates.get(&Kind::Tangent)?.breakdown;
    let of_distance = breakdown.iter().filter(|part| matches!(part.term, Term::Errors | Term::Kl | Term::Factor));
    let cost: f64 = of_distance.map(|part| part.cost).sum();
    let missing = those([
        (train.warmup == 0.0, "train.warmup=0.2"),
        (train.schedule != Schedule::Linear, "train.schedule=linear"),
        (train.weight_decay == 0.0, "train.weight_decay=0.0005"),
    ]);
    if record.is_claimed() || !is_dense_sgd_net || cost < LARGE_DISTANCE_COST || missing.is_empty() {
        return None;
    }
    let epochs = if train.has_fixed_epochs() { "" } else { ", with train.stop_loss=0 and a stated train.max_epochs" };
    Some(format!(
        "The net's distance from its twin adds {cost:.2} to tangent. The gentle recipe keeps the two closer: try \
         {}{epochs}. It was found on MNIST, at learning rate 0.03.",
        missing.join(", ")
    ))
}

/// From this many classes, with under so many rows each, their number is what makes the KL term large.
const MANY_CLASSES: usize = 20;
const FEW_ROWS_PER_CLASS: usize = 400;

/// The KL term of `tangent` grows about as (classes / rows)².
fn many_classes(record: &Record) -> Option<String> {
    let Cost { term, cost } = record.certificates.get(&Kind::Tangent)?.largest_cost()?;
    let (classes, model) = (record.classes.len(), &record.config.model);
    if term != Term::Kl || cost < 0.05 || classes < MANY_CLASSES {
        return None;
    }
    let rows_per_class = record.config.data.train_rows / classes;
    if rows_per_class >= FEW_ROWS_PER_CLASS {
        return None;
    }
    let has_dense_layer = !record.is_claimed() && !model.is_probe() && model.kernel == 0;
    let remedies = those([
        (true, "more rows for each class"),
        (has_dense_layer, "a linear probe (model.depth=0, with train.learning_rate=1) if the rows are embeddings"),
        (has_dense_layer, "a wider net (a larger model.width)"),
        (true, "reporting `twin` or `scout`, which have no KL term"),
    ]);
    Some(format!(
        "tangent is loose because there are only {rows_per_class} rows for each of {classes} classes. Its KL term \
         ({cost:.2}) adds up how far the held-out rows move the weights of every class, and falls quickly as the \
         classes get more rows. Try {}.",
        remedies.join(", or ")
    ))
}

/// γ is picked for `tangent` before anyone knows that it will be vacuous.
fn spoilt_twin(record: &Record, bounds: Bounds) -> Option<String> {
    let twin = record.certificates.get(&Kind::Twin).filter(|_| record.config.twin.threshold.is_none())?;
    let threshold = twin.evidence.strata()?.threshold;
    bounds.flaw(record.certificates.get(&Kind::Tangent)?).map(|flaw| {
        format!(
            "twin is larger than it need be: it counts every row on which the scout leads by at most γ = {threshold} \
             as an error, for the sake of a tangent that is {flaw}. Set twin.threshold=0 (in Python, threshold=0) for \
             the better twin. To report the lower of the two, pay for both."
        )
    })
}

/// One hidden unit that took another path in the twin can multiply `tangent` several times over.
fn runaway_unit(record: &Record) -> Option<String> {
    let Evidence::Tangent(evidence) = &record.certificates.get(&Kind::Tangent)?.evidence else { return None };
    if record.config.model.is_probe() {
        return None;
    }
    let (share, width) = (evidence.largest_unit_share, record.config.model.width);
    let (other, remedy) = if record.is_claimed() {
        ("prior", "Gentler training from the prior may avoid it.")
    } else {
        (
            "twin",
            "Another train.seed usually avoids it, but list the seeds in one file, so that `table --best` pays for the choice.",
        )
    };
    // In a narrow net, any unit has a large share.
    (share > 0.5 && share * width as f64 > 8.0).then(|| {
        format!(
            "tangent is larger than it need be: one hidden unit of {width} took another path in the {other}, and makes \
             up {:.0}% of the first layer's distance from it. {remedy}",
            100.0 * share
        )
    })
}

/// One poor bound, and the size of its largest part.
struct Case<'a> {
    record: &'a Record,
    kind: Kind,
    certificate: &'a Certificate,
    cost: f64,
}

type Remedies = Vec<&'static str>;

/// The remedies whose conditions hold.
fn those<const COUNT: usize>(remedies: [(bool, &'static str); COUNT]) -> Remedies {
    remedies.into_iter().filter(|remedy| remedy.0).map(|remedy| remedy.1).collect()
}

impl Case<'_> {
    /// The likely cause, and at least one remedy.
    fn diagnose(&self, term: Term) -> (&'static str, Remedies) {
        let fits_its_rows = self.record.train_error < self.cost / 2.0;
        let has_noise = self.certificate.kl().is_some();
        match term {
            Term::Errors | Term::Unsure if !fits_its_rows => ("the net errs on many rows", self.learn_more()),
            Term::Errors if has_noise => ("the net is so far from its prior that its noise is large", self.move_less()),
            Term::Errors | Term::Unsure => (
                "the net fits its own rows, but a net that has not seen a row is often wrong or unsure",
                self.generalise(),
            ),
            Term::Kl => ("the net moved far from its prior for so few rows", self.move_less()),
            Term::Disagreement => ("the net and the prefix net differ on many rows", vec!["a larger coupling.prefix"]),
            Term::Norms => ("bounds from norms are far above 1 on real data", vec!["another certificate"]),
            Term::Sampling => ("the loss was estimated from few draws", vec!["more certify.passes"]),
            Term::Confidence if self.certificate.groups().is_some() => ("it rests on few groups", vec!["more groups"]),
            Term::Confidence => ("it rests on few rows", self.certify_on_more()),
            _ => (
                "the weights are not finite, are huge, or have output rows that coincide or differ widely from the prior's",
                vec![if self.record.is_claimed() { "other weights" } else { "a lower train.learning_rate" }],
            ),
        }
    }

    fn learn_more(&self) -> Remedies {
        if self.record.is_claimed() {
            return vec!["checking that model.activation, model.beta, data.scale and data.unit_length are your net's"];
        }
        let (config, has_fixed_epochs) = (&self.record.config, self.record.config.train.has_fixed_epochs());
        let is_own_data = config.data.is_own();
        // `full` does not apply to standardised rows, and the pilot of `fit` has weighed them already.
        let may_standardise =
            is_own_data && !config.data.standardise && self.kind != Kind::Full && !config.twin.delivered;
        // More epochs would not teach it a class that its loss hardly counts.
        let may_train_on = neglected_classes(self.record).is_none();
        those([
            (!may_train_on, "train.class_weights=balanced"),
            (config.data.relabel > 0.0, "a lower data.relabel"),
            (may_standardise, "data.standardise=true"),
            (is_own_data && !config.data.constant_feature && !config.model.bias, "data.constant_feature=true"),
            (may_train_on && (stopped_short(self.record) || has_fixed_epochs), "more train.max_epochs"),
            (may_train_on && self.record.converged && !has_fixed_epochs, "a lower train.stop_loss"),
            (is_own_data && !config.twin.delivered && !config.model.is_outside(), "`nonvac fit`"),
            (true, "checking the labels"),
        ])
    }

    fn stop_earlier(&self) -> &'static str {
        if self.record.converged && !self.record.config.train.has_fixed_epochs() {
            "stopping earlier with a higher train.stop_loss"
        } else {
            "stopping earlier with a higher train.stop_loss or fewer train.max_epochs"
        }
    }

    fn move_less(&self) -> Remedies {
        let (config, is_tangent) = (&self.record.config, self.kind == Kind::Tangent);
        if self.record.is_claimed() {
            return vec!["training the net from its prior, briefly and gently", "more rows"];
        }
        those([
            (true, self.stop_earlier()),
            (is_tangent && config.train.optimiser == OptimiserName::Adam, "train.optimiser=sgd"),
            (is_tangent && !config.model.is_probe() && config.model.activation == "relu", "model.activation=gelu"),
            (is_tangent && config.model.depth > 1, "a smaller twin.held_out"),
            (
                !config.certify.kinds.contains(&Kind::Tangent) && !config.model.is_outside(),
                "`tangent` in certify.kinds",
            ),
            (is_tangent && !config.certify.kinds.contains(&Kind::Twin), "`twin` in certify.kinds"),
            (true, "more rows"),
        ])
    }

    fn generalise(&self) -> Remedies {
        let (config, is_trained_here) = (&self.record.config, !self.record.is_claimed());
        let is_from_prefix = self.record.config.certify.facts(self.kind).reference == Reference::Prefix;
        let has_threshold = self.certificate.evidence.strata().is_some() && config.twin.threshold > Some(0.0);
        those([
            (is_trained_here && !config.twin.delivered, self.stop_earlier()),
            (is_trained_here && is_from_prefix, "a larger coupling.prefix"),
            (has_threshold, "a lower twin.threshold"),
            (true, "more rows"),
        ])
    }

    fn certify_on_more(&self) -> Remedies {
        let (reference, is_trained_here) =
            (self.record.config.certify.facts(self.kind).reference, !self.record.is_claimed());
        those([
            (true, if reference == Reference::Nothing { "more test rows" } else { "more rows" }),
            (is_trained_here && reference == Reference::Prefix, "a smaller coupling.prefix"),
            (is_trained_here && matches!(reference, Reference::Scout | Reference::Twin), "a larger twin.held_out"),
        ])
    }
}
