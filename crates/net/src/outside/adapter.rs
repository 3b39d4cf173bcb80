//! Takes the tensors out of a module of any type, and puts others in.

use std::fmt::Debug;
use std::sync::{Arc, Mutex, PoisonError};

use burn::module::{Module, ModuleMapper, ModuleVisitor, Param, ParamId};
use burn::tensor::{Device, Tensor};

use super::model::{Model, Sizes};

/// One of a module's float tensors. Tied weights have one slot.
#[derive(Clone, Debug)]
pub(super) struct Slot {
    id: ParamId,
    pub name: String,
    pub shape: Vec<usize>,
    /// False for frozen weights and running statistics.
    pub is_trained: bool,
}

/// Finds a module's slots, and their values as 1 × n.
#[derive(Default)]
struct Reader {
    path: Vec<String>,
    slots: Vec<Slot>,
    tensors: Vec<Tensor<2>>,
}

impl ModuleVisitor for Reader {
    fn enter_module(&mut self, name: &str, _container: &str) {
        self.path.push(name.to_owned());
    }

    fn exit_module(&mut self, _name: &str, _container: &str) {
        self.path.pop();
    }

    fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
        if self.slots.iter().any(|slot| slot.id == param.id) {
            return;
        }
        let mut name = self.path.join(".");
        while name.is_empty() || self.slots.iter().any(|slot| slot.name == name) {
            name.push('_');
        }
        let tensor = param.val();
        let shape = tensor.dims().to_vec();
        self.slots.push(Slot { id: param.id, name, shape: shape.clone(), is_trained: tensor.is_require_grad() });
        self.tensors.push(tensor.without_autodiff().reshape([1, shape.iter().product()]));
    }
}

fn read(module: &impl Module) -> Reader {
    let mut reader = Reader::default();
    module.visit(&mut reader);
    reader
}

struct Writer<'a> {
    slots: &'a [Slot],
    tensors: &'a [Tensor<2>],
}

impl ModuleMapper for Writer<'_> {
    fn map_float<const D: usize>(&mut self, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
        let slot = self.slots.iter().position(|slot| slot.id == param.id).expect("the module's own slots");
        param.map(|old| self.tensors[slot].clone().reshape(old.dims()))
    }
}

/// A module that was built once, and is copied for each use.
pub(super) trait Template: Debug + Send + Sync {
    fn slots(&self) -> &[Slot];

    /// In eval mode, with a tensor for each slot.
    fn scores(&self, tensors: &[Tensor<2>], rows: Tensor<2>) -> Tensor<2>;

    /// In training mode. Also gives each slot's tensor afterwards, for the running statistics.
    fn train(&self, tensors: &[Tensor<2>], rows: Tensor<2>) -> (Tensor<2>, Vec<Tensor<2>>);
}

#[derive(Debug)]
struct Built<M: Model> {
    model: Arc<M>,
    /// A module need not be `Sync`.
    module: Mutex<M::Module>,
    slots: Vec<Slot>,
}

impl<M: Model> Built<M> {
    /// A `clone` would share its running statistics, and so pass rows from one net to another. `valid` copies them.
    fn copy(&self) -> M::Module {
        self.module.lock().unwrap_or_else(PoisonError::into_inner).valid()
    }
}

impl<M: Model> Template for Built<M> {
    fn slots(&self) -> &[Slot] {
        &self.slots
    }

    fn scores(&self, tensors: &[Tensor<2>], rows: Tensor<2>) -> Tensor<2> {
        self.model.scores(&self.copy().map(&mut Writer { slots: &self.slots, tensors }), rows)
    }

    fn train(&self, tensors: &[Tensor<2>], rows: Tensor<2>) -> (Tensor<2>, Vec<Tensor<2>>) {
        let module = self.copy().train().map(&mut Writer { slots: &self.slots, tensors });
        let scores = self.model.scores(&module, rows);
        (scores, read(&module.valid()).tensors)
    }
}

type Builder = dyn Fn(&Sizes, &Device) -> (Arc<dyn Template>, Vec<Tensor<2>>) + Send + Sync;

/// A [`Model`] of any type.
#[derive(Clone)]
pub struct AnyModel {
    /// See [`Model::name`].
    pub name: &'static str,
    /// See [`Model::version`].
    pub version: u32,
    pub(super) build: Arc<Builder>,
}

impl AnyModel {
    /// Hides the type of `model`.
    pub fn new(model: impl Model) -> Self {
        let (name, version) = (model.name(), model.version());
        let model = Arc::new(model);
        let build = move |sizes: &Sizes, device: &Device| {
            let module = model.build(sizes, device).valid();
            let Reader { slots, tensors, .. } = read(&module.valid().train());
            let template: Arc<dyn Template> =
                Arc::new(Built { model: model.clone(), module: Mutex::new(module), slots });
            (template, tensors)
        };
        Self { name, version, build: Arc::new(build) }
    }
}

impl Debug for AnyModel {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "AnyModel({}, version {})", self.name, self.version)
    }
}
