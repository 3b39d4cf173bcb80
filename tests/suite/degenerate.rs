//! Broken weights and empty rows never give a bound below the true error.

use nonvac::certificate::{Kind, Subject};
use nonvac::data::{Dataset, Parameters};
use nonvac::device::Backend;
use nonvac::monitor::Monitor;
use nonvac::run::{Claim, Runner};
use nonvac::settings::Settings;

use crate::fixtures::*;

const ROWS: usize = 4000;

fn error(name: &str, net: &Parameters, (values, labels): &(Vec<f32>, Vec<usize>)) -> f64 {
    let wrong = values.chunks(6).zip(labels).filter(|(row, label)| {
        let row = widened(row);
        let length = dot(&row, &row).sqrt().max(f64::MIN_POSITIVE);
        let unit: Vec<f64> = row.iter().map(|value| value / length).collect();
        errs(&scores(name, &widened(net.u()), &widened(net.v()), &unit), **label)
    });
    wrong.count() as f64 / labels.len() as f64
}

const WIDTH: usize = 12;

/// Changes U and V.
type Damage = fn(&mut [f32], &mut [f32]);

const DAMAGES: [(&str, Damage); 12] = [
    ("equal output rows", |_, v| v.copy_from_slice(&v[..WIDTH].repeat(v.len() / WIDTH))),
    ("two equal output rows", |_, v| v.copy_within(v.len() - WIDTH.., 0)),
    ("zero u", |u, _| u.fill(0.0)),
    ("zero v", |_, v| v.fill(0.0)),
    ("NaN in u", |u, _| u[3] = f32::NAN),
    ("NaN in v", |_, v| v[3] = f32::NAN),
    ("infinity in u", |u, _| u[3] = f32::INFINITY),
    ("infinity in v", |_, v| v[3] = f32::NEG_INFINITY),
    ("huge, wrong v", |_, v| v.iter_mut().for_each(|v| *v *= -1e37)),
    ("tiny, wrong v", |_, v| v.iter_mut().for_each(|v| *v *= -1e-37)),
    ("tiny, wrong u", |u, _| u.iter_mut().for_each(|u| *u *= -1e-30)),
    ("wide, wrong v, so that c is not positive", |_, v| v.iter_mut().for_each(|v| *v *= -300.0)),
];

fn damaged(net: &Parameters, damage: Damage) -> Parameters {
    let (mut u, mut v) = (net.u().to_vec(), net.v().to_vec());
    damage(&mut u, &mut v);
    Parameters::paper(u, v, WIDTH)
}

#[test]
fn no_bound_is_below_the_error() {
    for (activation, classes) in [("gelu", 3), ("shel", 3), ("gelu", 2), ("shel", 2)] {
        let settings =
            Settings::new().set("model.activation", activation).set("data.order", "file").set("certify.passes", 2);
        let settings = settings.set("model.width", WIDTH).set("coupling.prefix", 0.5).set("coupling.max_epochs", 50);
        let rows = arrays(ROWS, 6, classes);
        let data = |(values, labels): &(Vec<f32>, Vec<usize>)| {
            // Fresh rows, with zeros where these have them.
            let fresh = arrays(ROWS + 1, 6, classes).0;
            let or_zero =
                |(ours, fresh): (&[f32], &[f32])| if ours == [0.0; 6] { ours.to_vec() } else { fresh.to_vec() };
            let unlabelled = values.chunks(6).zip(fresh.chunks(6)).flat_map(or_zero).collect();
            Dataset::from_arrays(values.clone(), 6, labels).unwrap().with_unlabelled(unlabelled).unwrap()
        };
        let good = run_on(&settings, data(&rows)).unwrap();
        assert!(good.record().certificates[&Kind::Margin].bound < 0.5);
        let good = good.net(Subject::Net).unwrap();
        let runner = Runner::new(Some(Backend::Flex)).unwrap();

        let check = |what: &str, net: &Parameters, prior: &Parameters, rows: &(Vec<f32>, Vec<usize>)| {
            // A net is refused as its own prior, so the prior has one weight moved.
            let prior = &damaged(prior, |u, _| u[0] = u[0] * 1.1 + 1e-3);
            let claim = Claim { net, prior: Some(prior), init: Some(prior) };
            let run = runner.certify(claim, &settings.clone().data(data(rows)), &Monitor::new()).unwrap();
            let certified = run.record();
            let [net_error, prior_error] = [net, prior].map(|weights| error(activation, weights, rows));
            for (kind, certificate) in &certified.certificates {
                let error = if certificate.certifies == Subject::Net { net_error } else { prior_error };
                assert!(certificate.bound >= error, "{activation}, {classes} classes, {what}: {kind} is below {error}");
            }
            assert!(!serde_json::to_string(&certified.certificates).unwrap().contains(r#""kl":null"#));
        };
        for (what, damage) in DAMAGES {
            let broken = damaged(&good, damage);
            check(what, &broken, &good, &rows);
            check(what, &good, &broken, &rows);
            check(what, &broken, &broken, &rows);
        }
        for zeroed_of_ten in [&[0, 3, 6][..], &[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]] {
            let mut rows = rows.clone();
            let zeroed = rows.0.chunks_mut(6).enumerate().filter(|(row, _)| zeroed_of_ten.contains(&(row % 10)));
            zeroed.for_each(|(_, values)| values.fill(0.0));
            check("all-zero rows", &good, &good, &rows);
        }
    }
}
