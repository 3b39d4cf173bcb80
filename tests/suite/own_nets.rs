//! `nonvac certify` and `nonvac predict`.

use serde_json::{Value, json};

use crate::fixtures::random_weights;
use crate::support::{Sandbox, blobs};

const STATED: &str = "--set coupling.prefix=0.6 --set coupling.max_epochs=4000";

/// Trains a net, and returns its record and its folder.
fn trained(sandbox: &Sandbox, settings: &str) -> (Value, String) {
    let record = sandbox.nonvac(&format!("run e.toml --json {settings}")).exits(0).json_lines().remove(0);
    let folder = format!("runs/{}", record["id"].as_str().unwrap());
    (record, folder)
}

#[test]
fn stored_weights_get_the_certificates_of_their_run_and_the_claim_is_stated() {
    let sandbox = Sandbox::with_experiment("data.order = 'file'");
    let (record, run) = trained(&sandbox, "");
    let net = format!(
        "certify --set model.activation=gelu --data blobs.csv --set certify.passes=2 --net {run}/net.safetensors"
    );
    let both = format!("{net} --prior {run}/prior.safetensors --init {run}/init.safetensors {STATED}");
    let certified = sandbox.nonvac(&format!("{both} --json")).exits(0).json_lines().remove(0);
    assert_eq!(certified["config"]["train"], json!({ "seed": 0 }));
    assert_eq!(certified["certificates"].as_object().unwrap().len(), 4);
    for (kind, certificate) in certified["certificates"].as_object().unwrap() {
        let difference =
            certificate["bound"].as_f64().unwrap() - record["certificates"][kind]["bound"].as_f64().unwrap();
        assert!(difference.abs() < 1e-3, "{kind}");
        assert!(certificate["assumes"].as_array().unwrap().contains(&json!("prior-independent")));
    }
    sandbox.nonvac(&both).exits(0).prints("your claim").prints("first 180 rows").prints("4001 candidates");

    let alone = sandbox.nonvac(&format!("{net} --init {run}/init.safetensors --json")).exits(0).json_lines().remove(0);
    assert_eq!(alone["certificates"].as_object().unwrap().keys().collect::<Vec<_>>(), ["full"]);
}

#[test]
fn certify_guesses_nothing_that_could_shrink_a_bound() {
    let sandbox = Sandbox::with_experiment("");
    for (name, sizes) in [("net", [5, 6, 3]), ("prior", [5, 6, 3]), ("narrow", [4, 6, 3]), ("other", [5, 7, 3])] {
        sandbox.write(name, random_weights(name.len() as u64, sizes, 0.1).to_safetensors());
    }
    let certify =
        |arguments: &str| sandbox.nonvac(&format!("certify --set model.activation=gelu --data blobs.csv {arguments}"));
    certify("--net net").exits(2).notes("--prior");
    certify("--net net --prior net").exits(2).notes("coupling.prefix");
    certify("--net net --prior net --set coupling.prefix=0.6").exits(2).notes("coupling.max_epochs");
    certify(&format!("--net net --prior narrow {STATED}")).exits(2).notes("the prior has u of 4 × 6");
    certify("--net other --init other").exits(2).notes("other");
    certify("--net net --init net --set data.order=shuffled").exits(2).notes("data.order");
    certify("--net net --init net --set model.beta=[1,5]").exits(2).notes("model.beta must have one value");
    certify("--net net --init net --set certify.kinds=['margin']").exits(2).notes("needs a prior");
    // 0.501 of 300 rows is 150.3, which the owner may have rounded up.
    let rounded = certify("--net net --prior prior --json --set coupling.prefix=0.501 --set coupling.max_epochs=0");
    assert_eq!(rounded.exits(0).json_lines()[0]["certificates"]["holdout"]["rows"], 149);
}

#[test]
fn predict_applies_the_stored_preprocessing_and_names() {
    let sandbox = Sandbox::with_experiment("");
    sandbox.write("blobs.csv", blobs(300).replace("red", "=1+1").replace("green", "\"a,b\"").replace("blue", "-1"));
    let (record, run) = trained(&sandbox, "--set data.standardise=true --set data.constant_feature=true");
    let names = sandbox.nonvac(&format!("predict {run} blobs.csv --json")).exits(0).json_lines().remove(0);
    let wrong =
        names.as_array().unwrap().iter().enumerate().filter(|(row, name)| **name != ["=1+1", "a,b", "-1"][row % 3]);
    assert_eq!(wrong.count() as f64 / 300.0, record["train_error"].as_f64().unwrap());

    sandbox.write("new.csv", "a,b,c,d,e,f\n1,0,0,1,0,0\n0,1,0,0,1,0\n0,0,1,0,0,1\n");
    assert_eq!(sandbox.nonvac(&format!("predict {run} new.csv")).exits(0).stdout, "'=1+1\n\"a,b\"\n-1\n");
    sandbox.write("short.csv", "1,2\n3,4\n");
    sandbox.nonvac(&format!("predict {run} short.csv")).exits(2).notes("short.csv");

    let (_, plain) = trained(&sandbox, "");
    sandbox.write("zero.csv", "a,b,c,d,e,f\n0,0,0,0,0,0\n");
    sandbox.nonvac(&format!("predict {plain} zero.csv --json")).exits(0).prints("[null]").notes("tie");
}

#[test]
fn a_run_that_keeps_other_class_names_says_so() {
    let sandbox = Sandbox::with_experiment("");
    trained(&sandbox, "");
    assert!(!sandbox.nonvac("run e.toml").exits(0).stderr.contains("--force takes"));
    sandbox.write("blobs.csv", blobs(300).replace("red", "rose"));
    sandbox.nonvac("run e.toml").exits(0).notes("--force takes");
}

#[test]
fn a_net_is_refused_as_its_own_prior_even_at_another_precision() {
    let sandbox = Sandbox::with_experiment("");
    let mut net = random_weights(1, [5, 6, 3], 0.1);
    sandbox.write("net", net.to_safetensors());
    let to_bf16 = |value: &mut f32| *value = f32::from_bits((value.to_bits() + 0x8000) & 0xffff_0000);
    net.layers.iter_mut().flat_map(|layer| &mut layer.weight).for_each(to_bf16);
    sandbox.write("rounded", net.to_safetensors());
    for other in ["--prior net", "--prior rounded", "--init rounded"] {
        sandbox
            .nonvac(&format!("certify --set model.activation=gelu --data blobs.csv --net net {other} {STATED}"))
            .exits(2)
            .notes("is the net itself");
    }
}

#[test]
fn the_prefix_is_a_share_of_the_file_whatever_is_kept_of_it() {
    let sandbox = Sandbox::with_experiment("");
    for name in ["net", "prior"] {
        sandbox.write(name, random_weights(name.len() as u64, [5, 6, 3], 0.1).to_safetensors());
    }
    let certify = |rows| {
        sandbox.nonvac(&format!(
            "certify --set model.activation=gelu --data blobs.csv --net net --prior prior --json {STATED} --set data.train_rows={rows}"
        ))
    };
    assert_eq!(certify(200).exits(0).json_lines()[0]["certificates"]["holdout"]["rows"], 20);
    certify(150).exits(2).notes("the first 180 of the file's 300 rows");
}

#[test]
fn an_ordinary_net_gets_tangent_once_its_preprocessing_is_stated() {
    let ordinary = "model = { activation = 'relu', depth = 2, bias = true, width = 8, init = 'torch' }\n\
                    data.unit_length = false\ndata.order = 'file'";
    let sandbox = Sandbox::with_experiment(ordinary);
    let (record, run) = trained(&sandbox, "");
    let nets = format!(
        "certify --set model.activation=gelu --data blobs.csv --net {run}/net.safetensors --prior {run}/prior.safetensors {STATED}"
    );
    sandbox.nonvac(&nets).exits(2).notes("data.unit_length");
    let stated = format!("{nets} --set data.unit_length=false --set model.activation=relu");
    let certified = sandbox.nonvac(&format!("{stated} --json")).exits(0).json_lines().remove(0);
    assert_eq!(certified["train_error"], record["train_error"]);
    assert_eq!(certified["certificates"]["holdout"]["errors"], record["certificates"]["holdout"]["errors"]);
    let tangent = &certified["certificates"]["tangent"];
    assert_eq!([&tangent["held_out"], &tangent["choices"]], [120, 8 * 4001]);
    sandbox.nonvac(&format!("{stated} --set certify.kinds=margin")).exits(2).notes("`margin` does not apply");
}
