//! Nets of any depth: the stored forms, and files from other frameworks.

use nonvac_data::{DataError, Layer, Orientation, Parameters};

use crate::files::*;

type Tensors = Vec<(String, Vec<usize>, Vec<f32>)>;

/// Every value is different, so that a wrong order or orientation shows.
pub fn net(sizes: &[usize], biased: bool) -> Parameters {
    let mut counter = (1..).map(|count| count as f32);
    let mut draw = |count| counter.by_ref().take(count).collect();
    let layers = sizes.windows(2).map(|two| Layer {
        weight: draw(two[0] * two[1]),
        bias: biased.then(|| draw(two[1])),
        inputs: two[0],
        outputs: two[1],
    });
    Parameters { layers: layers.collect() }
}

/// `names` gives a layer's position the names of its matrix and its bias.
fn tensors(net: &Parameters, transposed: bool, names: impl Fn(usize) -> [String; 2]) -> Tensors {
    let mut tensors = Vec::new();
    for (position, Layer { weight, bias, inputs, outputs }) in net.layers.iter().cloned().enumerate() {
        let [matrix_name, bias_name] = names(position);
        tensors.push(if transposed {
            let values = (0..weight.len()).map(|at| weight[at % outputs * inputs + at / outputs]);
            (matrix_name, vec![inputs, outputs], values.collect())
        } else {
            (matrix_name, vec![outputs, inputs], weight)
        });
        tensors.extend(bias.map(|bias| (bias_name, vec![outputs], bias)));
    }
    tensors
}

fn module(name: impl std::fmt::Display) -> [String; 2] {
    [format!("{name}.weight"), format!("{name}.bias")]
}

fn import(tensors: &Tensors, ends: [usize; 2], orientation: Option<Orientation>) -> Result<Parameters, DataError> {
    let arrays: Vec<_> =
        tensors.iter().map(|(name, shape, x)| (&name[..], npy("<f4", shape, &encode(x, f32::to_le_bytes)))).collect();
    nonvac_data::import_weights(Folder::new().write("net", npz(&arrays)), ends[0], ends[1], orientation)
}

#[test]
fn stored_nets_come_back_whole() {
    let paper = crate::weights::sample();
    for net in [paper, net(&[3, 2, 3], true), net(&[3; 13], false)] {
        assert_eq!(net.check(), Ok(()));
        let folder = Folder::new();
        let path = folder.write("net", net.to_safetensors());
        assert_eq!(Parameters::read(&path).unwrap(), net);
        assert_eq!(nonvac_data::import_weights(&path, 3, net.outputs().max(2), None).unwrap(), net);
    }
    let bytes = net(&[3, 2, 4], true).to_safetensors();
    let file = safetensors::SafeTensors::deserialize(&bytes).unwrap();
    assert_eq!((file.len(), file.tensor("2.weight").unwrap().shape()), (4, &[4, 2][..]));
}

#[test]
fn layers_that_do_not_chain_are_refused() {
    let mut broken = net(&[3, 2, 4, 2], true);
    broken.layers.swap(1, 2);
    assert_mentions(broken.check().unwrap_err(), &["layer 2 takes 4 inputs", "gives 2"]);
    assert_mentions(Parameters::from_bytes(&broken.to_safetensors()).unwrap_err(), &["layer 2"]);
    broken.layers[0].weight.pop();
    assert_mentions(broken.check().unwrap_err(), &["layer 1 has 5 weights"]);
}

#[test]
fn each_framework_gives_the_same_net() {
    type Naming = (bool, fn(usize) -> [String; 2]);
    let namings: [Naming; 8] = [
        (false, |layer| module(format!("_orig_mod.net.{}", 3 * layer))),
        (false, |layer| module(format!("fc{}", layer + 1))),
        (false, |layer| module(if layer == 11 { "head".into() } else { format!("hidden.{layer}") })),
        (true, |layer| [format!("coefs_{layer}"), format!("intercepts_{layer}")]),
        (true, |layer| ["kernel:0", "bias:0"].map(|part| format!("dense_{layer}/{part}").replace("_0/", "/"))),
        (true, |layer| [format!("arr_{}", 2 * layer), format!("arr_{}", 2 * layer + 1)]),
        (true, |layer| [format!("arr_{layer}"), format!("arr_{}", 12 + layer)]),
        (true, |layer| [format!("W{layer}"), format!("b{layer}")]),
    ];
    for (biased, outputs) in [(true, 1), (false, 2)] {
        let expected = net(&[&[3][..], &[4; 11], &[outputs]].concat(), biased);
        for (transposed, names) in namings {
            assert_eq!(import(&tensors(&expected, transposed, names), [3, 2], None).unwrap(), expected);
        }
    }
}

#[test]
fn what_shapes_leave_open_is_asked() {
    let square = net(&[3, 3, 3], true);
    let plain = tensors(&square, true, |layer| [format!("w{layer}"), format!("b{layer}")]);
    assert_mentions(import(&plain, [3, 3], None).unwrap_err(), &["ambiguous", "--orientation"]);
    assert_eq!(import(&plain, [3, 3], Some(Orientation::InOut)).unwrap(), square);

    let by_word = |sizes| tensors(&net(sizes, true), false, |layer| module(["low", "high", "centre", "end"][layer]));
    assert_eq!(import(&by_word(&[3, 4, 4, 5, 2]), [3, 2], None).unwrap(), net(&[3, 4, 4, 5, 2], true));
    assert_mentions(import(&by_word(&[3, 4, 4, 4, 2]), [3, 2], None).unwrap_err(), &["order", "Number them"]);
    assert_mentions(import(&by_word(&[3, 4, 2]), [5, 2], None).unwrap_err(), &["5 features to 2 classes", "[4, 3]"]);
    assert_mentions(import(&by_word(&[3, 4, 2]), [3, 2], Some(Orientation::InOut)).unwrap_err(), &["other orient"]);
}

#[test]
fn other_layers_and_containers_are_named() {
    let extras: [(&str, &[usize], &str); 4] = [
        ("1.running_mean", &[4], "batch norm"),
        ("1.weight", &[4], "layer norm"),
        ("mean", &[3], "not the bias"),
        ("conv.weight", &[4, 1, 3, 3], "convolution"),
    ];
    for (name, shape, cause) in extras {
        let mut all = tensors(&net(&[3, 4, 2], false), false, |layer| module(2 * layer));
        all.push((name.into(), shape.into(), vec![1.0; shape.iter().product()]));
        assert_mentions(import(&all, [3, 2], None).unwrap_err(), &[name, cause]);
    }
    let containers = [
        (b"\x89HDF\r\n\x1a\n\0\0".to_vec(), "HDF5", "get_weights"),
        (b"\x80\x02\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20".to_vec(), "PyTorch", "save_file"),
        (b"\x80\x04\x95\0\0\0\0\0\0\0".to_vec(), "pickle", "coefs_"),
        (zip([("model.weights.h5".into(), vec![1])]), "Keras", "get_weights"),
    ];
    for (content, format, advice) in containers {
        let error = nonvac_data::import_weights(Folder::new().write("net", content), 3, 2, None).unwrap_err();
        assert_mentions(error, &[format, advice]);
    }
}

#[test]
fn a_single_layer_is_a_probe() {
    let frameworks = [
        (["weight", "bias"], false),
        (["head.weight", "head.bias"], false),
        (["coef_", "intercept_"], false),
        (["dense/kernel:0", "dense/bias:0"], true),
    ];
    // With as many features as classes, only the names tell the orientation.
    for (sizes, classes) in [([5, 3], 3), ([3, 3], 3), ([5, 1], 2)] {
        for biased in [false, true] {
            let probe = net(&sizes, biased);
            for (names, transposed) in frameworks {
                let file = tensors(&probe, transposed, |_| names.map(String::from));
                assert_eq!(import(&file, [sizes[0], classes], None).unwrap(), probe, "{names:?}");
            }
        }
    }
    for transposed in [false, true] {
        let unnamed =
            |sizes: &[usize]| tensors(&net(sizes, true), transposed, |_| ["arr_0", "arr_1"].map(String::from));
        assert_eq!(import(&unnamed(&[5, 3]), [5, 3], None).unwrap(), net(&[5, 3], true));
        assert_mentions(import(&unnamed(&[3, 3]), [3, 3], None).unwrap_err(), &["--orientation"]);
    }
    let flat = vec![("coef_".into(), vec![2], vec![1.0, 2.0]), ("intercept_".into(), vec![], vec![3.0])];
    assert_eq!(import(&flat, [2, 2], None).unwrap(), net(&[2, 1], true));
}

#[test]
fn tied_weights_are_refused() {
    let bytes = net(&[3, 4, 4, 2], false).to_safetensors();
    let with_metadata = |key: &str, value: &str| {
        let tensors = safetensors::SafeTensors::deserialize(&bytes).unwrap().tensors();
        let file = safetensors::serialize(tensors, Some([(key.into(), value.into())].into())).unwrap();
        nonvac_data::import_weights(Folder::new().write("net", file), 3, 2, None)
    };
    assert_mentions(with_metadata("3.weight", "2.weight").unwrap_err(), &["tied weights", "\"3.weight\"", "clone()"]);
    assert_eq!(with_metadata("format", "pt").unwrap(), net(&[3, 4, 4, 2], false));
}

#[test]
fn pruning_and_parametrisations_are_named() {
    let cases = [
        (["weight_orig", "weight_mask"], ["pruning", "prune.remove("]),
        (["weight_orig", "weight_u"], ["parametrisation", "remove_spectral_norm("]),
        (["weight_v", "weight_g"], ["parametrisation", "remove_weight_norm("]),
        (
            ["parametrizations.weight.original0", "parametrizations.weight.original1"],
            ["parametrisation", "remove_parametrizations("],
        ),
    ];
    for (parts, words) in cases {
        let mut file = tensors(&net(&[3, 4, 2], true), false, module);
        let (_, shape, values) = file.remove(0);
        file.extend(parts.map(|part| (format!("0.{part}"), shape.clone(), values.clone())));
        assert_mentions(import(&file, [3, 2], None).unwrap_err(), &words);
    }
}
