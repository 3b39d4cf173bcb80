use nonvac_core::{Concern, Dataset, Preparation, Task, Warning, refuse_dependence};
use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use crate::samples::{Row, dataset};

fn normal(random: &mut StdRng) -> f32 {
    (0..6).map(|_| random.random::<f32>() - 0.5).sum::<f32>() * 2_f32.sqrt()
}

fn normals(count: usize, random: &mut StdRng) -> Vec<f32> {
    (0..count).map(|_| normal(random)).collect()
}

fn evidence_with(data: Dataset, preparation: &Preparation) -> Option<Warning> {
    Task::new(data.into(), preparation).unwrap().warnings().into_iter().find(Warning::voids_bounds)
}

fn evidence(rows: &[Row]) -> Option<Warning> {
    evidence_with(dataset(rows), &Preparation::default())
}

#[track_caller]
fn assert_found(rows: &[Row], concern: Concern, words: &str) {
    let found = evidence(rows).expect("the rows are refused");
    assert!(found.concern() == concern && found.to_string().contains(words), "{found:?}");
}

/// Each patient's visits, together. The label is the patient's coin flip, and the last column is their number.
fn visits(patients: usize, visits: usize, share_ill: f64, random: &mut StdRng) -> Vec<Row> {
    let mut rows = Vec::new();
    for patient in 0..patients {
        let (usual, label) = (normals(12, random), random.random_bool(share_ill).into());
        for _ in 0..visits {
            let measured = usual.iter().map(|value| value + 0.3 * normal(random));
            rows.push((measured.chain([(patient * 7919 % 100_003) as f32]).collect(), label));
        }
    }
    rows
}

fn without_last_column(rows: &[Row]) -> Vec<Row> {
    rows.iter().map(|(values, label)| (values[..values.len() - 1].to_vec(), *label)).collect()
}

#[test]
fn an_unnamed_id_is_found_in_any_order_and_named() {
    let mut random = StdRng::seed_from_u64(1);
    for (patients, each, share_ill) in [(30, 8, 0.5), (400, 2, 0.5), (40, 200, 0.5), (300, 5, 0.08), (12_000, 4, 0.5)] {
        let mut rows = visits(patients, each, share_ill, &mut random);
        assert_found(&rows, Concern::Groups, "feature 13");
        rows.shuffle(&mut random);
        assert_found(&rows, Concern::Groups, "feature 13");
    }
}

#[test]
fn so_is_one_whose_rows_share_nothing_but_their_label() {
    let mut random = StdRng::seed_from_u64(9);
    let mut rows = visits(80, 5, 0.5, &mut random);
    rows.iter_mut().for_each(|row| row.0[..12].copy_from_slice(&normals(12, &mut random)));
    rows.shuffle(&mut random);
    assert_found(&rows, Concern::Groups, "of 80 values that repeat, 80 come with a single label");
    assert_eq!(evidence(&without_last_column(&rows)), None);
}

#[test]
fn one_large_group_does_not_hide_the_others() {
    let mut random = StdRng::seed_from_u64(10);
    let mut rows = visits(100, 10, 0.5, &mut random);
    let large = visits(1, 1500, 0.5, &mut random).into_iter();
    rows.extend(large.map(|(values, label)| ([&values[..12], &[1.0]].concat(), label)));
    rows.shuffle(&mut random);
    assert_found(&rows, Concern::Groups, "feature 13");
}

#[test]
fn a_join_is_found_even_if_each_repeated_column_has_few_values() {
    let mut random = StdRng::seed_from_u64(11);
    let mut record = || ((0..12).map(|_| random.random_range(0..4_u8).into()).collect(), random.random_range(0..2));
    let records: Vec<Row> = (0..60).map(|_| record()).collect();
    let mut joined = || {
        let (values, label) = &records[random.random_range(0..60)];
        ([&values[..], &[normal(&mut random)]].concat(), *label)
    };
    assert_found(&(0..2400).map(|_| joined()).collect::<Vec<_>>(), Concern::Copies, "in 12 of their columns");
}

#[test]
fn groups_that_stand_together_are_found_without_an_id_and_when_sorted_by_label() {
    let mut random = StdRng::seed_from_u64(2);
    for (patients, each) in [(30, 8), (400, 2), (20, 200), (5000, 6)] {
        let mut rows = without_last_column(&visits(patients, each, 0.5, &mut random));
        assert_found(&rows, Concern::Neighbours, "neighbouring rows");
        rows.sort_by_key(|row| row.1);
        assert_found(&rows, Concern::Neighbours, "neighbouring rows");
    }
}

#[test]
fn a_time_series_is_found_even_beside_a_counter_that_it_is_sorted_by() {
    let mut random = StdRng::seed_from_u64(3);
    let (mut state, mut rows) = (normals(9, &mut random), Vec::new());
    for day in 0..1000_u16 {
        state.iter_mut().for_each(|value| *value = 0.97 * *value + 0.24 * normal(&mut random));
        rows.push(([&state[1..], &[day.into()]].concat(), u32::from(state[0] > 0.0)));
    }
    assert_found(&rows, Concern::Neighbours, "time series");
    assert_found(&without_last_column(&rows), Concern::Neighbours, "time series");
}

fn coin_flips(count: usize, random: &mut StdRng) -> Vec<Row> {
    (0..count).map(|_| (normals(10, random), random.random_bool(0.5).into())).collect()
}

#[test]
fn copies_are_found_behind_a_row_number_and_after_a_join() {
    let mut random = StdRng::seed_from_u64(4);
    let originals = coin_flips(300, &mut random);
    let mut joined = |chance_of_another: f64| {
        let mut rows = Vec::new();
        for row in &originals {
            rows.push(row.clone());
            while random.random_bool(chance_of_another) {
                rows.push(row.clone());
            }
        }
        rows
    };
    let (few, mut many) = (joined(0.35), joined(0.75));
    assert!(evidence(&few).is_some() && evidence(&many).is_some());
    many.shuffle(&mut random);
    assert!(evidence(&many).is_some());
    (0_u16..).zip(&mut many).for_each(|(number, row)| row.0.push(number.into()));
    assert_found(&many, Concern::Groups, "share a value");
}

#[test]
fn rows_that_smote_made_are_found_even_when_rounded_and_shuffled() {
    let mut random = StdRng::seed_from_u64(5);
    for (rare, made, steps) in [(80, 640, 1000.0), (300, 150, 1000.0), (8, 3000, 1000.0), (40, 800, 10.0)] {
        let mut rows = coin_flips(800, &mut random);
        (0..).zip(&mut rows).for_each(|(index, row)| row.1 = u32::from(index < rare));
        for _ in 0..made {
            let start = rows[random.random_range(0..rare)].0.clone();
            let distance = |row: &&Row| row.0.iter().zip(&start).map(|(a, b)| (a - b).powi(2)).sum::<f32>();
            let mut others: Vec<&Row> = rows[..rare].iter().collect();
            others.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
            let (end, share) = (&others[random.random_range(1..=5)].0, random.random::<f32>());
            let between = start.iter().zip(end).map(|(a, b)| (steps * (a + share * (b - a))).round() / steps);
            rows.push((between.collect(), 1));
        }
        rows.shuffle(&mut random);
        assert_found(&rows, Concern::Copies, "SMOTE");
        rows.iter_mut().flat_map(|row| &mut row.0).for_each(|value| *value = (*value * steps).round());
        assert_found(&rows, Concern::Copies, "SMOTE");
    }
}

#[test]
fn a_prefix_that_differs_from_the_bound_set_is_found_only_where_file_order_is_kept() {
    let mut rows = coin_flips(500, &mut StdRng::seed_from_u64(6));
    let in_file_order = Preparation { shuffle: false, ..Preparation::default() };
    assert_eq!(evidence_with(dataset(&rows), &in_file_order), None);
    rows.sort_by(|a, b| a.0[3].total_cmp(&b.0[3]));
    assert_eq!(evidence(&rows), None);
    let found = evidence_with(dataset(&rows), &in_file_order).unwrap();
    assert!(found.concern() == Concern::Order && found.to_string().contains("feature 4"), "{found:?}");
}

#[test]
fn the_refusal_names_the_ways_on_and_each_of_them_works() {
    let rows = visits(60, 8, 0.5, &mut StdRng::seed_from_u64(7));
    let refusal = refuse_dependence(evidence(&rows).as_slice()).unwrap_err().to_string();
    assert!(["--group", "remove the copies", "--independent"].iter().all(|way| refusal.contains(way)), "{refusal}");

    let patients: Vec<String> = rows.iter().map(|row| row.0[12].to_string()).collect();
    assert_eq!(evidence_with(dataset(&rows).with_groups(&patients).unwrap(), &Preparation::default()), None);
    assert_eq!(evidence(&rows.iter().step_by(8).cloned().collect::<Vec<_>>()), None);
    assert_eq!(evidence_with(dataset(&rows), &Preparation { independent: true, ..Preparation::default() }), None);
}

#[test]
fn names_of_groups_that_differ_only_in_their_spaces_are_refused() {
    let rows = coin_flips(4, &mut StdRng::seed_from_u64(8));
    let accepts = |other: &str| dataset(&rows).with_groups(&["Ann 1 12", other, "Bo", "Cy"]).is_ok();
    assert!(!["Ann\u{a0}1 12", "Ann  1 12", "Ann1 12", "Ann 1\u{200b} 12"].into_iter().any(accepts));
    assert!(["Ann 1 12", "Ann 11 2", "Ann 112"].into_iter().all(accepts));
}

/// Independent rows of a random kind: how many, how wide, how their columns are related, rounded and sorted.
fn independent_table(random: &mut StdRng) -> Vec<Row> {
    let rows = [60, 150, 400, 1200, 3000][random.random_range(0..5)];
    let columns = [1, 2, 3, 5, 10, 30][random.random_range(0..6)];
    let classes = [2, 2, 3, 10, 25][random.random_range(0..5)].min(rows as usize / 6);
    let factors = random.random_range(1..=columns.min(8));
    let loadings: Vec<Vec<f32>> = (0..columns).map(|_| normals(factors, random)).collect();
    let centres: Vec<Vec<f32>> = (0..classes).map(|_| normals(factors, random)).collect();
    let steps: Vec<f32> = (0..columns).map(|_| [1e-4, 1e-4, 0.01, 0.1, 0.5, 2.0][random.random_range(0..6)]).collect();
    let noise = [0.0, 0.05, 0.3, 1.0][random.random_range(0..4)];
    let (is_skewed, label_noise) = (random.random_bool(0.3), [0.0, 0.3, 2.0][random.random_range(0..3)]);

    let mut table: Vec<Row> = Vec::new();
    for index in 0..rows {
        let hidden = normals(factors, random);
        let dot = |weights: &Vec<f32>| weights.iter().zip(&hidden).map(|(a, b)| a * b).sum::<f32>();
        let score = |centre: &Vec<f32>| dot(centre) - centre.iter().map(|x| x * x).sum::<f32>() / 2.0;
        let scores = (0..).zip(&centres).map(|(class, centre)| (class, score(centre) + label_noise * normal(random)));
        let label = scores.max_by(|a, b| a.1.total_cmp(&b.1)).unwrap().0;
        let value = |(loading, step): (&Vec<f32>, &f32)| {
            let value = dot(loading) + noise * normal(random);
            ((if is_skewed { (value / 2.0).exp() } else { value }) / step).round() * step
        };
        // Every table needs two classes.
        table.push((loadings.iter().zip(&steps).map(value).collect(), if index < 2 { index } else { label }));
    }
    table.shuffle(random);
    for _ in 0..random.random_range(0..3) {
        let (column, sign) = (random.random_range(0..columns), if random.random_bool(0.5) { 1.0 } else { -1.0 });
        table.sort_by(|a, b| (sign * a.0[column] + 0.0).total_cmp(&(sign * b.0[column] + 0.0)));
    }
    if random.random_bool(0.4) {
        table.sort_by_key(|row| row.1);
    }
    if random.random_bool(0.2) {
        (1_u16..).zip(&mut table).for_each(|(number, row)| row.0.insert(0, number.into()));
    }
    table
}

#[test]
fn hardly_any_of_a_thousand_independent_tables_is_refused() {
    let refusal = |seed: u64| {
        let table = independent_table(&mut StdRng::seed_from_u64(seed));
        Some(format!("{seed}, {} × {}: {}", table.len(), table[0].0.len(), evidence(&table)?))
    };
    let refused: Vec<String> = (0..1000).filter_map(refusal).collect();
    assert!(refused.len() <= 2, "{refused:#?}");
}
