//! The net as a Burn module.

use burn::module::{Module, Param};
use burn::tensor::Tensor;
use nonvac_net::tensors::parameter;
use nonvac_net::{Activation, PaperModel};

use crate::unit::Shel;

/// F(x) = V erf(β U x), for rows x of unit length.
#[derive(Module, Debug)]
pub struct ShelNet {
    /// U, with a row uₖ for each hidden unit.
    pub u: Param<Tensor<2>>,
    /// V, with a row for each class, or a single row if there are two classes.
    pub v: Param<Tensor<2>>,
    /// β. The larger it is, the less noise each random unit has.
    #[module(skip)]
    pub beta: f64,
}

impl PaperModel for ShelNet {
    type Unit = Shel;

    fn forward(&self, rows: Tensor<2>) -> Tensor<2> {
        let a = rows.matmul(self.u.val().transpose()) * self.beta;
        let hidden = Shel.activate(a);
        hidden.matmul(self.v.val().transpose())
    }

    fn from_parts(u: Tensor<2>, v: Tensor<2>, beta: f64) -> Self {
        Self { u: parameter(u), v: parameter(v), beta }
    }

    fn parts(&self) -> (Tensor<2>, Tensor<2>, f64) {
        (self.u.val(), self.v.val(), self.beta)
    }
}
