//! A cell that dwarfs its column is named.

use nonvac_core::{Concern, Csr, Dataset};

use crate::samples::*;

fn far_cells(data: &Dataset) -> Vec<String> {
    let far = data.warnings().into_iter().filter(|warning| warning.concern() == Concern::FarCell);
    far.map(|warning| warning.to_string()).collect()
}

#[test]
fn a_far_cell_is_named_whatever_its_sign_and_its_columns_offset() {
    for (value, offset, spelt) in
        [(1e6, 0.0, "1000000.0"), (-999.0, 0.0, "-999.0"), (1e20, 0.0, "1e20"), (0.0, 2020.0, "0.0")]
    {
        let mut rows = sample(measurements, 1000, 1);
        rows.iter_mut().for_each(|row| row.0[2] += offset);
        rows[192].0[2] = value;
        let [found] = far_cells(&dataset(&rows)).try_into().unwrap();
        assert!(found.starts_with(&format!("row 193 has {spelt} in feature 3,")), "{found}");
    }
}

#[test]
fn a_code_for_missing_is_counted_also_among_bits() {
    for draw in [measurements, bits::<6>, symptoms] {
        let mut rows = sample(draw, 1000, 1);
        rows.iter_mut().step_by(25).for_each(|row| row.0[1] = 9999.0);
        let [found] = far_cells(&dataset(&rows)).try_into().unwrap();
        assert!(found.contains("9999.0 in feature 2") && found.contains("39 more"), "{found}");
    }
}

#[test]
fn sparse_rows_are_searched_too() {
    let starts: Vec<usize> = (0..=300).collect();
    let columns: Vec<u32> = (0..300).map(|row| row * 7).collect();
    let mut values = vec![1.0; 300];
    values[4] = 1e6;
    let rows = Csr { starts: &starts, columns: &columns, values: &values, features: 5000 };
    let [found] = far_cells(&Dataset::from_sparse(rows, &[0, 1].repeat(150)).unwrap()).try_into().unwrap();
    assert!(found.starts_with("row 5 has 1000000.0 in feature 29,"), "{found}");
}

#[test]
fn long_tails_mostly_empty_columns_and_columns_of_other_scales_are_ordinary() {
    for seed in 0..30 {
        let mut rows = sample(measurements, 500, seed);
        for (row, _) in &mut rows {
            row[1] = row[1].powf(-0.5);
            row[2] = if row[2] < 0.04 { 1e5 * row[3] } else { 0.0 };
            row[4] *= 1e9;
        }
        assert_eq!(far_cells(&dataset(&rows)), [""; 0], "{seed}");
    }
}
