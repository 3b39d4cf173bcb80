//! Certifies a convolutional net made of `burn::nn` layers: `cargo run --release --example own_model -- RUNS_DIR`.

use nonvac::burn;
use nonvac::burn::module::Module;
use nonvac::burn::nn::conv::{Conv2d, Conv2dConfig};
use nonvac::burn::nn::{BatchNorm, BatchNormConfig, Dropout, DropoutConfig, Linear, LinearConfig};
use nonvac::burn::tensor::activation::relu;
use nonvac::burn::tensor::{Device, Tensor};
use nonvac::model::{Model, Sizes};
use nonvac::monitor::Monitor;
use nonvac::run::Runner;
use nonvac::settings::Settings;

/// The side of an MNIST image, and that of what the convolution makes of it.
const SIDE: usize = 28;
const SMALL_SIDE: usize = 8;

#[derive(Module, Debug)]
pub struct Layers {
    convolution: Conv2d,
    norm: BatchNorm,
    dropout: Dropout,
    head: Linear,
}

#[derive(Debug)]
pub struct SmallCnn;

impl Model for SmallCnn {
    type Module = Layers;

    fn name(&self) -> &'static str {
        "small-cnn"
    }

    fn version(&self) -> u32 {
        1
    }

    fn build(&self, sizes: &Sizes, device: &Device) -> Layers {
        Layers {
            convolution: Conv2dConfig::new([1, sizes.width], [7, 7]).with_stride([3, 3]).init(device),
            norm: BatchNormConfig::new(sizes.width).init(device),
            dropout: DropoutConfig::new(0.1).init(),
            head: LinearConfig::new(sizes.width * SMALL_SIDE * SMALL_SIDE, sizes.outputs).init(device),
        }
    }

    fn scores(&self, layers: &Layers, rows: Tensor<2>) -> Tensor<2> {
        let [count, _] = rows.dims();
        let images = rows.reshape([count, 1, SIDE, SIDE]);
        let features = relu(layers.norm.forward(layers.convolution.forward(images)));
        layers.head.forward(layers.dropout.forward(features.flatten::<2>(1, 3)))
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let out = std::env::args().nth(1).ok_or("give the folder to store the run in")?;
    let settings = Settings::new()
        .set("data.train_rows", 20_000)
        .set("data.unit_length", false)
        .set("data.scale", 1.0 / 255.0)
        .set("model.name", "small-cnn")
        .set("model.width", 8)
        .set("train.learning_rate", 0.05)
        .set("train.stop_loss", 0.0)
        .set("train.max_epochs", 2)
        .set("coupling.max_epochs", 4);
    let run = Runner::new(None)?.model(SmallCnn).run(&settings, &Monitor::new())?;
    println!("{run}\n\nSaved in {}", run.save(out)?.display());
    Ok(())
}
