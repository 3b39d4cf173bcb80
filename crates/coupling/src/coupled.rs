//! A finished scout or twin: a net, with the rows that it has not seen.

use nonvac_net::{AnyNet, Batches};

use crate::protocol::{ScoutRows, Threshold, TwinRows};

/// A net, and the rows that it was kept to. Only a coupling makes one, unless the caller claims it:
///
/// ```compile_fail,E0451
/// fn forge(net: nonvac_net::AnyNet, rows: nonvac_coupling::ScoutRows) -> nonvac_coupling::Scout {
///     nonvac_coupling::Coupled { net, rows }
/// }
/// ```
#[derive(Clone, Debug)]
pub struct Coupled<Rows> {
    pub(crate) net: AnyNet,
    pub(crate) rows: Rows,
}

/// A net that has seen no held-out row.
pub type Scout = Coupled<ScoutRows>;

/// A net that has seen no held-out row that the scout was sure of. It has seen the unsure ones, which count as errors.
pub type Twin = Coupled<TwinRows>;

impl<Rows> Coupled<Rows> {
    /// A net made elsewhere. That it kept to `rows` is the caller's claim.
    pub fn claimed(net: AnyNet, rows: Rows) -> Self {
        Self { net, rows }
    }

    /// The net, as it is stored.
    pub fn net(&self) -> &AnyNet {
        &self.net
    }

    /// The rows that it has and has not seen.
    pub fn rows(&self) -> &Rows {
        &self.rows
    }
}

impl Scout {
    /// The scout as its own twin: it has seen no sure held-out row either. `batches` are all the training rows.
    pub fn as_twin(&self, batches: &Batches, threshold: Threshold) -> Twin {
        let all = self.rows.split().all();
        assert!(all.inputs().is_same(batches.inputs()), "the split is of other rows");
        let sure = self.net.classifier().predictions(batches).leads_by(threshold.value, all.labels());
        Twin { net: self.net.clone(), rows: self.rows.for_twin(sure, threshold) }
    }
}
