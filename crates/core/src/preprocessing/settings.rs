//! The steps of preprocessing, and how they are fitted.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::cells::Cells;
use crate::encoding::{Coding, Encoding};
use crate::error::Parsed;
use crate::layout::FileLayout;
use crate::limits::check_shape;
use crate::matrix::Matrix;

/// What is done to a raw row, in this order: encoding, scaling, shifting or standardising, the constant feature, and
/// unit length.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Preprocessing {
    /// For a table with text or gaps.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub encoding: Option<Encoding>,
    /// Fitted on the prefix, after scaling. Where there is no encoding, its means fill any gaps.
    pub standardisation: Option<Standardisation>,
    /// Appends a last feature of 1, which acts as a bias.
    pub constant_feature: bool,
    /// Whether the row is finally scaled to length 1.
    #[serde(default = "yes", skip_serializing_if = "Clone::clone")]
    pub unit_length: bool,
    /// Multiplies every value. The product is rounded to `f32`.
    #[serde(default = "one", skip_serializing_if = "is_one")]
    pub scale: f64,
    /// Is added to every value after that, and the sum is rounded to `f32`. Standardising would undo it, and so skips it.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub shift: f64,
}

fn is_zero(shift: &f64) -> bool {
    *shift == 0.0
}

fn yes() -> bool {
    true
}

fn one() -> f64 {
    1.0
}

fn is_one(scale: &f64) -> bool {
    *scale == 1.0
}

impl Default for Preprocessing {
    fn default() -> Self {
        Self {
            encoding: None,
            standardisation: None,
            constant_feature: false,
            unit_length: true,
            scale: 1.0,
            shift: 0.0,
        }
    }
}

pub(crate) fn check_scale(scale: f64, shift: f64) -> Parsed<()> {
    if !(-1e30..=1e30).contains(&shift) {
        return Err(format!("data.shift is {shift}, but must be from -1e30 to 1e30"));
    }
    let fits = (1e-30..=1e30).contains(&scale);
    fits.then_some(()).ok_or_else(|| format!("data.scale is {scale}, but must be from 1e-30 to 1e30"))
}

/// The nearest finite `f32`.
pub(super) fn clamped(value: f64) -> f32 {
    (value as f32).clamp(f32::MIN, f32::MAX)
}

/// Feature `j` becomes `(x[j] - mean[j]) / deviation[j]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Standardisation {
    /// The mean in the prefix.
    pub mean: Vec<f64>,
    /// The population standard deviation, or 1 for a feature that is constant in the prefix. For a feature that
    /// marks a category or a gap it is the scale, so that such a feature is only centred.
    pub deviation: Vec<f64>,
}

impl Standardisation {
    fn fit(matrix: &Matrix, rows: &[usize], scale: f64) -> Self {
        let average = |term: &dyn Fn(usize, f64) -> f64| {
            let mut sums = vec![0.0; matrix.columns()];
            for &row in rows {
                for (column, value) in matrix.row(row).to_vec().into_iter().enumerate() {
                    sums[column] += term(column, clamped(value * scale).into());
                }
            }
            sums.into_iter().map(|sum| sum / rows.len() as f64).collect::<Vec<_>>()
        };
        let mean = average(&|_, value| value);
        let variance = average(&|column, value| (value - mean[column]) * (value - mean[column]));
        let deviation = variance.into_iter().map(|variance| if variance > 0.0 { variance.sqrt() } else { 1.0 });
        Self { deviation: deviation.collect(), mean }
    }
}

impl Preprocessing {
    /// Fits the encoding and the standardisation, as far as they are needed, to `prefix`: the rows of `cells` that a
    /// prior may see. It also gives all of `cells`, encoded.
    pub(crate) fn fit(
        mut self,
        cells: &Cells,
        prefix: &[usize],
        encode_like: Option<&FileLayout>,
        standardise: bool,
    ) -> Parsed<(Self, Arc<Matrix>)> {
        let encoding =
            encode_like.map(|layout| Parsed::Ok(Encoding::fit(&cells.select(prefix)?, layout))).transpose()?;
        // The means fill gaps just as well, and then a gap after the prefix leaves no trace here.
        self.encoding = encoding.filter(|encoding| !(standardise && encoding.only_fills()));
        let scale = self.scale;
        let fit = |matrix: &Matrix, rows: &[usize]| {
            check_shape(rows.len(), matrix.columns())
                .map_err(|cause| format!("data.standardise would fill in the zeros of sparse rows, and {cause}"))?;
            Parsed::Ok(Standardisation::fit(matrix, rows, scale))
        };
        if standardise && self.encoding.is_none() {
            self.standardisation = Some(match cells.texts.is_empty() {
                true => fit(&cells.matrix, prefix)?,
                false => fit(&cells.select(prefix)?.matrix, &Vec::from_iter(0..prefix.len()))?,
            });
        }
        let matrix = self.encode(cells)?;
        if let Some(encoding) = self.encoding.as_ref().filter(|_| standardise) {
            let mut fitted = fit(&matrix, prefix)?;
            // Divided by its own small deviation, a rare category would outweigh every other feature of its rows.
            let deviations = fitted.deviation.iter_mut().zip(encoding.indicators());
            deviations.filter(|(_, is_indicator)| *is_indicator).for_each(|(deviation, _)| *deviation = scale);
            self.standardisation = Some(fitted);
        }
        Ok((self, matrix))
    }

    /// The first step, which leaves only numbers.
    pub(crate) fn encode(&self, cells: &Cells) -> Parsed<Arc<Matrix>> {
        match (&self.encoding, &self.standardisation) {
            (Some(encoding), _) => encoding.apply(cells).map(Arc::new),
            _ if cells.is_plain() => Ok(cells.matrix.clone()),
            (None, Some(Standardisation { mean, .. })) => {
                Encoding::filling(mean.iter().map(|mean| mean / self.scale)).apply(cells).map(Arc::new)
            }
            (None, None) => Err(match cells.matrix.first_gap() {
                Some((row, column)) => format!(
                    "row {}, feature {}: the value is missing, and the net was trained on rows without gaps, so nothing \
                     is stored to fill it with. Fill it in, or remove the row",
                    row + 1,
                    column + 1
                ),
                None => "the rows hold text, but no encoding is stored".into(),
            }),
        }
    }

    /// Checks a stored value against rows of `columns` raw columns.
    pub(crate) fn check(&self, columns: usize) -> Parsed<()> {
        check_scale(self.scale, self.shift)?;
        let is_sound = |coding: &Coding| !matches!(coding, Coding::Number { fill, .. } if !fill.is_finite());
        if self.encoding.as_ref().is_some_and(|e| e.columns.len() != columns || !e.columns.iter().all(is_sound)) {
            return Err(format!("the stored encoding does not suit {columns} columns"));
        }
        let features = self.encoding.as_ref().map_or(columns, Encoding::features);
        let Some(Standardisation { mean, deviation }) = &self.standardisation else { return Ok(()) };
        // No fit to 32-bit floats leaves these ranges, and inside them no square overflows.
        let fits = mean.len() == features
            && deviation.len() == features
            && mean.iter().all(|mean| mean.abs() < 1e39)
            && deviation.iter().all(|deviation| (1e-100..1e39).contains(deviation));
        fits.then_some(()).ok_or_else(|| format!("the stored standardisation does not suit {features} features"))
    }
}
