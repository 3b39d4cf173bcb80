//! What a run's settings imply: its net's shape, how its rows are read and split, and what its bounds rest on.

use std::path::Path;

use nonvac_bounds::{Declaration, Kind, KindFacts, PRIOR_IS_INDEPENDENT, ROWS_ARE_INDEPENDENT, Reference, Subject};
use nonvac_core::{
    Convolution, DataError, Facts, Image, Named, Origin, Preparation, Shape, Source, Split, Task, held_out_rows,
    prefix_share,
};

use crate::choices::{Channels, ClassWeights, Order};
use crate::config::{CertifyConfig, Config, ModelConfig, TrainConfig};

/// Among a certificate's assumptions: the owner's word that `data.encoder` never learnt from the rows.
pub const ENCODER_IS_INDEPENDENT: &str = "encoder-independent";

impl TrainConfig {
    /// Whether the number of epochs is stated in advance, so that no row can influence it.
    pub fn has_fixed_epochs(&self) -> bool {
        self.stop_loss == 0.0
    }
}

impl CertifyConfig {
    /// What `kind` declares, if it is one of this run's outside bounds.
    pub fn declaration(&self, kind: Kind) -> Option<&Declaration> {
        self.outside.iter().find(|bound| bound.facts(kind).is_some())
    }

    /// The row of the table of kinds, for an outside bound too.
    pub fn facts(&self, kind: Kind) -> KindFacts {
        self.outside.iter().find_map(|bound| bound.facts(kind)).unwrap_or(kind.facts())
    }

    /// Whether some kind needs this net. The twin needs the scout.
    pub fn needs(&self, reference: Reference) -> bool {
        let asks_for = |reference| self.kinds.iter().any(|&kind| self.facts(kind).reference == reference);
        asks_for(reference) || (reference == Reference::Scout && asks_for(Reference::Twin))
    }
}

impl Config {
    /// The shape of the built-in net, for rows of `features` values and so many `outputs`.
    pub fn shape(&self, features: usize, outputs: usize) -> Shape {
        let model = &self.model;
        let shape = match self.convolution() {
            Some(convolution) => Shape::convolutional(convolution, model.width, outputs),
            None => Shape::dense(features, &vec![model.width; model.depth], outputs),
        };
        shape.with_bias(model.bias)
    }

    /// Where the data comes from.
    pub fn source(&self) -> Source {
        let data = &self.data;
        Source {
            origin: origin(&data.source),
            label: data.label.clone(),
            header: data.header,
            test: data.test.clone(),
            unlabelled: data.unlabelled.clone(),
            drop: data.drop.clone(),
            group: data.group.clone(),
        }
    }

    /// How the data becomes this run's task.
    pub fn preparation(&self) -> Preparation {
        Preparation {
            binary: self.data.binary,
            train_rows: Some(self.data.train_rows),
            relabel: self.data.relabel,
            shuffle: self.data.order == Order::Shuffled,
            standardise: self.data.standardise,
            constant_feature: self.data.constant_feature,
            unit_length: self.data.unit_length,
            scale: self.data.scale,
            shift: self.data.shift,
            whiten: self.model.whiten,
            balance_classes: self.train.class_weights == ClassWeights::Balanced,
            prefix: self.prefix_share(),
            seed: self.train.seed,
            independent: self.data.independent,
        }
    }

    /// What every certificate of the run assumes on its owner's word.
    pub fn owners_words(&self) -> Vec<&'static str> {
        let mut words = Vec::new();
        if self.certify.claim.is_some() {
            words.push(PRIOR_IS_INDEPENDENT);
        }
        if self.data.independent {
            words.push(ROWS_ARE_INDEPENDENT);
        }
        if self.data.encoder.is_some() {
            words.push(ENCODER_IS_INDEPENDENT);
        }
        words
    }

    /// The hidden layer, if it is a convolution.
    #[doc(hidden)]
    pub fn convolution(&self) -> Option<Convolution> {
        let ModelConfig { kernel, stride, padding, pool, .. } = self.model;
        // Without a shape, the convolution fails its check.
        let image =
            Image { shape: self.data.image.unwrap_or_default(), channels_last: self.data.channels == Channels::Last };
        (kernel > 0).then_some(Convolution { image, kernel, stride, padding, pool })
    }

    /// The shape of a row as the data has it, if the net is a convolution.
    pub fn image_axes(&self) -> Option<Vec<usize>> {
        let Image { shape: [channels, height, width], channels_last } = self.convolution()?.image;
        Some(if channels_last { vec![height, width, channels] } else { vec![channels, height, width] })
    }

    /// The seen and the held-out rows of this run's task.
    pub fn split(&self, task: &Task) -> Result<Split, DataError> {
        match self.twin.after_prefix {
            true => Ok(task.split_at_prefix()),
            false => task.held_out(held_out_rows(self.data.train_rows, self.twin.held_out)),
        }
    }

    /// Whether the model, some bound or some measure is from outside nonvac.
    pub fn has_outside_parts(&self) -> bool {
        self.model.is_outside() || !self.certify.outside.is_empty() || !self.certify.measure_versions.is_empty()
    }

    /// Whether the preprocessing looks at the prefix.
    pub fn fits_on_prefix(&self, facts: &Facts) -> bool {
        self.data.standardise
            || facts.encoded
            || self.model.whiten > 0.0
            || self.train.class_weights != ClassWeights::None
    }

    /// The net that `net.safetensors` holds. Where none is trained on all rows it is the twin, or with groups the scout.
    pub fn own_net(&self) -> Subject {
        match self.data.group {
            _ if !self.twin.delivered => Subject::Net,
            Some(_) => Subject::Scout,
            None => Subject::Twin,
        }
    }

    /// Whether `scout`, `twin` and `test` also bound each class: in a fit, with groups, and with class weights.
    pub fn bounds_each_class(&self) -> bool {
        self.twin.delivered
            || (self.twin.after_prefix && self.certify.claim.is_none())
            || self.train.class_weights != ClassWeights::None
    }

    /// The share of the training rows that gives the prefix, once it is rounded down.
    pub fn prefix_share(&self) -> f64 {
        let of_rows = |rows: usize| prefix_share(rows, self.data.train_rows);
        self.coupling.prefix_rows.map_or(self.coupling.prefix, of_rows)
    }
}

fn origin(source: &str) -> Origin {
    Named::from_name(source).map_or_else(|| Origin::Path(Path::new(source).to_owned()), Origin::Named)
}
