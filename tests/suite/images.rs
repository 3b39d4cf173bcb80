//! `nonvac predict` on a folder of images, and the net that it takes.

use std::fs;

use crate::support::*;

fn write_image(sandbox: &Sandbox, name: &str, pixels: &[u8; 4]) {
    let path = sandbox.path(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let encoder = png::Encoder::new(fs::File::create(path).unwrap(), 2, 2);
    encoder.write_header().unwrap().write_image_data(pixels).unwrap();
}

#[test]
fn each_answer_names_its_image() {
    let sandbox = Sandbox::new();
    for number in 0..120_u8 {
        let (class, pixels) = match number / 2 % 2 {
            0 => ("top", [250, 130 + number, number % 7, 0]),
            _ => ("bottom", [0, number % 7, 130 + number, 250]),
        };
        write_image(&sandbox, &format!("train/{class}/p{}_{number}.png", number / 2), &pixels);
    }
    write_image(&sandbox, "new/10.png", &[250, 200, 0, 0]);
    write_image(&sandbox, "new/2.png", &[0, 0, 200, 250]);
    sandbox.nonvac("run --data train --group name --set model.width=8 --set train.batch_size=16").exits(0);
    let (id, _) = sandbox.finished("runs").pop_first().unwrap();
    let printed = sandbox.nonvac(&format!("predict runs/{id} new")).exits(0).stdout;
    assert_eq!(printed, "file,prediction\n10.png,top\n2.png,bottom\n");
}

#[test]
fn the_certified_net_answers_unless_another_is_named() {
    let sandbox = Sandbox::new();
    let with_patient = |(row, line): (usize, &str)| match row {
        0 => format!("patient,{line}\n"),
        _ => format!("p{},{line}\n", (row - 1) / 2),
    };
    sandbox.write("visits.csv", blobs(240).lines().enumerate().map(with_patient).collect::<String>());
    sandbox.nonvac("run --data visits.csv --group patient --set model.width=8 --set train.max_epochs=3").exits(0);
    let (trained, _) = sandbox.finished("runs").pop_first().unwrap();
    let nets = format!("--net runs/{trained}/net.safetensors --prior runs/{trained}/init.safetensors");
    let settings =
        "--set coupling.prefix_rows=100 --set coupling.max_epochs=0 --set model.activation=gelu --out claimed";
    sandbox.nonvac(&format!("certify {nets} --data visits.csv --group patient {settings}")).exits(0);
    let (id, _) = sandbox.finished("claimed").pop_first().unwrap();
    let predict =
        |net: &str| sandbox.nonvac(&format!("predict claimed/{id} visits.csv --probabilities {net}")).exits(0);
    assert_eq!(predict("").stdout, predict("--net prior").stdout);
    assert_ne!(predict("").stdout, predict("--net net").stdout);
}
