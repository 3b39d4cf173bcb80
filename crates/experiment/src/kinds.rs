//! Which certificates apply to a run, and which it gets by default.

use nonvac_bounds::{Capabilities, Kind, Reference, Situation};
use nonvac_core::Facts;

use crate::config::Config;

/// Who trained a run's net.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trained {
    /// nonvac, which can train every other net that a certificate needs.
    Here,
    /// Its owner, so that the only other nets are those that came with it.
    Elsewhere {
        /// Whether a net that saw only the prefix came with it.
        has_prior: bool,
        /// Whether its initialisation did.
        has_init: bool,
    },
}

impl Trained {
    /// The name of `reference`, if that net cannot be had.
    fn lacks(self, reference: Reference) -> Option<&'static str> {
        let Self::Elsewhere { has_prior, has_init } = self else { return None };
        match reference {
            Reference::Init if !has_init => Some("the initialisation"),
            Reference::Prefix | Reference::Scout | Reference::Twin if !has_prior => Some("a prior"),
            _ => None,
        }
    }
}

impl Config {
    /// What decides which kinds apply, for an activation with these capabilities.
    pub fn situation(&self, facts: &Facts, mut capabilities: Capabilities) -> Situation {
        // A minorant bounds how far a net is from linear in its weights, and a probe is exactly linear.
        capabilities.minorant |= self.model.is_probe();
        Situation {
            has_trained_net: !self.twin.delivered,
            paper_shape: self.model.has_paper_shape(),
            binary: self.data.binary,
            unit_rows: self.data.unit_length,
            fitted_rows: self.fits_on_prefix(facts),
            capabilities,
            has_test: facts.test_rows > 0,
            has_unlabelled: facts.unlabelled_rows > 0,
        }
    }

    /// Why a kind's theorem does not cover this run in `situation`, if it does not.
    pub fn obstacle(&self, kind: Kind, situation: &Situation) -> Option<&'static str> {
        let facts = self.certify.facts(kind);
        if self.data.group.is_some() && !kind.covers_groups() {
            Some(
                "its theorem needs independent rows, and a net that has learnt one row of a group has learnt about the rest",
            )
        } else if self.model.is_outside() && facts.needs_dense_net() {
            Some("its theorem covers only the built-in dense nets")
        } else if facts.needs_plain_layers() && (self.model.bias || self.model.kernel > 0) {
            Some("its theorem needs dense layers with no bias")
        } else {
            facts.obstacle(situation)
        }
    }

    /// Checks `certify.kinds` if the user stated them, and otherwise gives them their default. An error says why a
    /// kind cannot be had, or why none can.
    pub fn settle_kinds(&mut self, are_stated: bool, situation: &Situation, trained: Trained) -> Result<(), String> {
        if !are_stated {
            self.certify.kinds = self.default_kinds(situation, trained);
        }
        if self.certify.kinds.is_empty() {
            let why = self.refusal(Kind::Full, situation, trained).unwrap_or_default();
            return Err(format!(
                "no certificate applies. {why}. Give a prior that was trained on a prefix of the rows"
            ));
        }
        let Some(why) = self.certify.kinds.iter().find_map(|&kind| self.refusal(kind, situation, trained)) else {
            return Ok(());
        };
        let possible =
            Kind::shown().filter(|&kind| !kind.is_baseline() && self.refusal(kind, situation, trained).is_none());
        let possible: Vec<&str> = possible.map(Kind::name).collect();
        if possible.is_empty() {
            return Err(why);
        }
        Err(format!("{why}. Here certify.kinds may have {}", possible.join(", ")))
    }

    /// The kinds that a run gets unasked. Its id hashes them, so they may change for no run that can be planned today.
    ///
    /// Most runs get those of the paper's prior that apply: `full`, `coupled`, `margin`, `holdout` and `disagreement`.
    /// Where those would say little about the run's own net, it gets every kind that applies but the baselines.
    fn default_kinds(&self, situation: &Situation, trained: Trained) -> Vec<Kind> {
        let has_groups = self.data.group.is_some();
        let gets_all = match trained {
            Trained::Here => {
                has_groups || !situation.has_trained_net || self.model.is_outside() || self.model.is_probe()
            }
            Trained::Elsewhere { has_prior, .. } => {
                let needs_tangent = Kind::Margin.obstacle(situation).is_some() && situation.capabilities.minorant;
                has_groups || (has_prior && needs_tangent)
            }
        };
        let mut kinds = Vec::new();
        for &kind in Kind::ALL {
            let is_wanted = kind.facts().by_default || (gets_all && !kind.is_baseline());
            if is_wanted && self.refusal(kind, situation, trained).is_none() {
                kinds.push(kind);
            }
        }
        kinds
    }

    /// Why this run cannot have `kind`, if it cannot.
    fn refusal(&self, kind: Kind, situation: &Situation, trained: Trained) -> Option<String> {
        if let Some(why) = self.obstacle(kind, situation) {
            return Some(format!("`{kind}` does not apply: {why}"));
        }
        let lacking = trained.lacks(self.certify.facts(kind).reference)?;
        Some(format!("`{kind}` needs {lacking}"))
    }
}
