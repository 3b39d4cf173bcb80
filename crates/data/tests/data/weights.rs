//! Weight files.

use half::{bf16, f16};
use nonvac_data::Parameters;
use safetensors::Dtype;
use safetensors::tensor::TensorView;

use crate::files::*;

pub fn sample() -> Parameters {
    with_output_layer(vec![1.5, -3.0])
}

fn with_output_layer(v: Vec<f32>) -> Parameters {
    Parameters::paper(vec![1.0, -2.0, 0.5, 4.0, 0.0, -0.25], v, 2)
}

fn safetensors(dtype: Dtype, tensors: &[(&str, &[usize], Vec<u8>)]) -> Vec<u8> {
    let views =
        tensors.iter().map(|(name, shape, bytes)| (name, TensorView::new(dtype, shape.to_vec(), bytes).unwrap()));
    safetensors::serialize(views, None).unwrap()
}

#[test]
fn weights_survive_a_file_bit_for_bit() {
    let weights = with_output_layer(vec![-0.0, 1e-42]);
    let read = Parameters::read(Folder::new().write("net", weights.to_safetensors())).unwrap();
    assert_eq!((read.v()[0].to_bits(), read), (1 << 31, weights));
}

#[test]
fn any_float_type_and_any_names_give_the_same_net() {
    type Encoding = (Dtype, Option<&'static str>, fn(&[f32]) -> Vec<u8>);
    let encodings: [Encoding; 4] = [
        (Dtype::F16, Some("<f2"), |values| encode(values, |value| f16::from_f32(value).to_le_bytes())),
        (Dtype::BF16, None, |values| encode(values, |value| bf16::from_f32(value).to_le_bytes())),
        (Dtype::F32, Some("<f4"), |values| encode(values, f32::to_le_bytes)),
        (Dtype::F64, Some("<f8"), |values| encode(values, |value| f64::from(value).to_le_bytes())),
    ];
    let (u, v) = (sample().u().to_vec(), sample().v().to_vec());
    for (dtype, descr, bytes) in encodings {
        for (first, second) in [("u", "v"), ("0.weight", "2.weight"), ("input.weight", "head.weight")] {
            let mut files = vec![safetensors(dtype, &[(first, &[2, 3], bytes(&u)), (second, &[1, 2], bytes(&v))])];
            files.extend(
                descr.map(|d| npz(&[(second, npy(d, &[1, 2], &bytes(&v))), (first, npy(d, &[2, 3], &bytes(&u)))])),
            );
            files.iter().for_each(|file| {
                assert_eq!(nonvac_data::import_weights(Folder::new().write("net", file), 3, 2, None).unwrap(), sample())
            });
        }
    }
    // The largest, the smallest and -1, from the OCP's 8-bit float specification.
    for (dtype, bytes, expected) in [
        (Dtype::F8_E4M3, [0x7e, 0x01, 0xb8], [448.0, 1.0 / 512.0, -1.0]),
        (Dtype::F8_E5M2, [0x7b, 0x01, 0xbc], [57_344.0, 1.0 / 65_536.0, -1.0]),
    ] {
        let file = safetensors(dtype, &[("u", &[1, 3], bytes.into()), ("v", &[1, 1], vec![0])]);
        assert_eq!(nonvac_data::import_weights(Folder::new().write("net", file), 3, 2, None).unwrap().u(), expected);
    }
}

#[test]
fn other_nets_are_refused() {
    let read = |tensors: &[(&str, &[usize])]| {
        let filled = tensors.iter().map(|&(name, shape)| (name, shape, vec![0; 4 * shape.iter().product::<usize>()]));
        Parameters::from_bytes(&safetensors(Dtype::F32, &filled.collect::<Vec<_>>()))
    };
    assert_mentions(read(&[("u", &[2, 3]), ("v", &[1, 2]), ("w", &[2, 2])]).unwrap_err(), &["a stored net", "\"w\""]);
    assert_mentions(read(&[("u", &[2, 3, 3]), ("v", &[1, 2])]).unwrap_err(), &["\"u\"", "[2, 3, 3]"]);
    assert_mentions(read(&[("u", &[3, 2]), ("v", &[2, 1])]).unwrap_err(), &["layer 2 takes 1 inputs"]);
    assert_mentions(read(&[("u", &[0, 3]), ("v", &[1, 0])]).unwrap_err(), &["empty"]);
    assert_eq!(read(&[("u", &[2, 3]), ("v", &[3, 2])]).unwrap().width(), 2);

    let files = [
        (with_output_layer(vec![1.0, f32::NAN]).to_safetensors(), "tensor \"v\": row 1, column 2"),
        (npz(&[("u", npy("|u1", &[1, 1], &[1])), ("v", npy("|u1", &[1, 1], &[1]))]), "floats"),
        (zip([("net/data.pkl".into(), vec![1])]), "PyTorch pickle"),
        (sample().to_safetensors()[..100].into(), "truncated"),
    ];
    for (file, cause) in files {
        let error = nonvac_data::import_weights(Folder::new().write("net", file), 3, 2, None).unwrap_err();
        assert_mentions(error, &["net: ", cause]);
    }
    let with_nan = with_output_layer(vec![1.0, f32::NAN]).to_safetensors();
    assert_mentions(Parameters::from_bytes(&with_nan).unwrap_err(), &["tensor \"v\": row 1, column 2"]);
    let cut_short = &sample().to_safetensors()[..100];
    assert_mentions(Parameters::read(Folder::new().write("net", cut_short)).unwrap_err(), &["net: ", "truncated"]);
}
