//! What a file or a claim states, and what it leaves open, from the command line.

use serde_json::json;

use crate::fixtures::random_weights;
use crate::support::{Sandbox, blobs};

#[test]
fn certify_needs_the_activation_to_be_stated() {
    let sandbox = Sandbox::with_experiment("");
    for name in ["net", "init"] {
        sandbox.write(name, random_weights(name.len() as u64, [5, 6, 3], 0.1).to_safetensors());
    }
    let command = "certify --data blobs.csv --net net --init init --set certify.passes=2";
    sandbox.nonvac(command).exits(2).notes("Set model.activation");
    sandbox.nonvac(&format!("{command} --set model.activation=shel")).exits(0).prints("V·shel(");
}

#[test]
fn padded_labels_keep_their_names_and_a_record_with_the_short_ones_still_verifies() {
    let sandbox = Sandbox::with_experiment("certify.kinds = 'holdout'\ndata.standardise = true");
    sandbox.write("blobs.csv", blobs(300).replace("red", "01").replace("green", "02").replace("blue", "12"));
    let record = sandbox.nonvac("run e.toml --json").exits(0).json_lines().remove(0);
    let run = format!("runs/{}", record["id"].as_str().unwrap());
    sandbox.write("new.csv", "a,b,c,d,e,f\n1,0,0,1,0,0\n,,,,,\n0,1,0,0,1,0\n");
    let answers = sandbox.nonvac(&format!("predict {run} new.csv --json")).exits(0).json_lines().remove(0);
    assert_eq!((answers.as_array().unwrap().len(), &answers[0], &answers[2]), (3, &json!("01"), &json!("02")));

    for (classes, status) in [(["1", "2", "12"], 0), (["2", "1", "12"], 1)] {
        sandbox.edit_json(&format!("{run}/record.json"), |record| {
            record["classes"] = json!(classes);
            // As in an early record of format 1, which has no hashes.
            record.as_object_mut().unwrap().remove("hashes");
        });
        sandbox.nonvac(&format!("verify {run}")).exits(status);
    }
}
