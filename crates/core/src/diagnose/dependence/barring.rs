//! How much worse the nearest neighbour predicts a row's label, once some suspect rows may not be that neighbour.
//!
//! Barring any rows of the right class does some harm, and more if classes are small. So the suspects are compared with
//! a control: as many other rows, which a shuffle within each stratum has put in their places. For independent rows the
//! two do the same harm.

use std::collections::{BTreeMap, HashMap};

use super::cloud::Cloud;
use super::points::Table;
use crate::diagnose::labels::class_counts;
use crate::diagnose::sampling::evenly_spaced;
use crate::random::{Stream, shuffled};

/// The rows whose labels are predicted.
const MOST_QUERIES: usize = 500;
/// The least evidence, in standard deviations of a paired test. Chance gives as much about three times in 100,000.
pub(super) const CONVINCING: f64 = 4.0;
/// So many distances are compared at once, since few are the least so far.
const GLANCE: usize = 32;

/// Some rows of a table. They are named by their positions in it.
pub(super) struct Sample {
    labels: Vec<u32>,
    /// Equal for exact copies.
    identities: Vec<u64>,
    /// The error of always guessing the commonest class.
    guessing_error: f64,
    /// Where the shuffle of the control puts each row.
    control: Vec<usize>,
    /// A row to predict, and its distance from every row in the order of `precedence`. That is infinite for its exact
    /// copies, which other tests judge, and so for itself.
    queries: Vec<(usize, Vec<f32>)>,
    /// A random order, which breaks ties between rows that are equally near.
    precedence: Vec<u32>,
}

/// What barring the suspects did.
pub(super) struct Harm {
    /// The error with the control barred.
    pub usual_error: f64,
    /// The error with the suspects barred.
    pub barred_error: f64,
    /// Each predicted row, with the neighbour that it got when its suspects were barred.
    pub neighbours: Vec<(usize, usize)>,
}

impl Sample {
    /// `strata` has a key for each of `rows`, and the control keeps rows among those of their key and label. Distances
    /// leave out the column `hidden`.
    pub fn new(table: &Table, rows: &[usize], strata: &[u64], hidden: Option<usize>) -> Self {
        let labels: Vec<u32> = rows.iter().map(|&row| table.labels[row]).collect();
        let commonest = class_counts(&labels, table.data.class_names().len()).into_iter().fold(0.0, f64::max);

        let identities: Vec<u64> = rows.iter().map(|&row| table.identity(row)).collect();
        let precedence = shuffled(rows.len(), Stream::new("nearest neighbours", 0));
        let by_precedence: Vec<usize> = precedence.iter().map(|&position| rows[position as usize]).collect();
        let distances = distances_of_queries(table, &by_precedence, hidden);
        let queries = distances.into_iter().map(|(index, distances)| (precedence[index] as usize, distances)).collect();

        let mut members: BTreeMap<(u64, u32), Vec<usize>> = BTreeMap::new();
        for position in shuffled(rows.len(), Stream::new("control", 0)).into_iter().map(|position| position as usize) {
            members.entry((strata[position], labels[position])).or_default().push(position);
        }
        let mut control = vec![0; rows.len()];
        for mixed in members.into_values() {
            let mut places = mixed.clone();
            places.sort_unstable();
            mixed.into_iter().zip(places).for_each(|(position, place)| control[position] = place);
        }
        Self { guessing_error: 1.0 - commonest / rows.len() as f64, labels, identities, control, queries, precedence }
    }

    /// The share of the rows that repeat the one before them, if that is far more than do in the control.
    pub fn share_of_adjacent_copies(&self) -> Option<f64> {
        const LEAST_SHARE: f64 = 0.02;
        let mut in_control = self.identities.clone();
        self.control.iter().zip(&self.identities).for_each(|(&place, &identity)| in_control[place] = identity);
        let repeats = |identities: &[u64]| identities.windows(2).filter(|pair| pair[0] == pair[1]).count() as f64;
        let (found, usual, rows) = (repeats(&self.identities), repeats(&in_control), self.labels.len() as f64);
        let least_excess = (CONVINCING * (found + usual).sqrt()).max(LEAST_SHARE * rows).max(usual);
        (found - usual > least_excess).then_some(found / rows)
    }

    fn nearest(&self, own: usize, distances: &[f32], is_barred: impl Fn(usize) -> bool) -> Option<usize> {
        let (mut nearest, mut least) = (None, f32::INFINITY);
        // If all rows broke their ties alike, one neighbour would decide many predictions at once.
        for stretch in [own..distances.len(), 0..own] {
            let others = self.precedence[stretch.clone()].chunks(GLANCE);
            for (others, distances) in others.zip(distances[stretch].chunks(GLANCE)) {
                let has_nearer = distances.iter().fold(false, |found, &distance| found | (distance < least));
                if !has_nearer {
                    continue;
                }
                for (&other, &distance) in others.iter().zip(distances) {
                    if distance < least && !is_barred(other as usize) {
                        (nearest, least) = (Some(other as usize), distance);
                    }
                }
            }
        }
        nearest
    }

    /// The harm of barring the pairs that `are_suspect`, if it is beyond chance, at least a third of the usual error,
    /// and at least `least_share` of the error of guessing. That counts as at most a half.
    pub fn harm(&self, are_suspect: impl Fn(usize, usize) -> bool, least_share: f64) -> Option<Harm> {
        let (mut usual_errors, mut barred_errors, mut differences) = (0.0, 0.0, 0.0);
        let mut neighbours = Vec::new();
        for (own, distances) in &self.queries {
            let usual = self.nearest(*own, distances, |other| are_suspect(self.control[*own], self.control[other]));
            let barred = self.nearest(*own, distances, |other| are_suspect(*own, other));
            let Some((usual, barred)) = usual.zip(barred) else { continue };
            let [usual_errs, barred_errs] = [usual, barred].map(|other| self.labels[other] != self.labels[*own]);
            usual_errors += f64::from(usual_errs);
            barred_errors += f64::from(barred_errs);
            differences += f64::from(usual_errs != barred_errs);
            neighbours.push((*own, barred));
        }
        let (excess, queries) = (barred_errors - usual_errors, self.queries.len() as f64);
        let is_beyond_chance = excess > CONVINCING * f64::sqrt(differences);
        let is_large = excess >= least_share * self.guessing_error.min(0.5) * queries && 3.0 * excess >= usual_errors;
        (is_beyond_chance && is_large).then(|| Harm {
            usual_error: usual_errors / queries,
            barred_error: barred_errors / queries,
            neighbours,
        })
    }
}

/// The positions of some of `rows`, each with its distances from them all, which are infinite for its exact copies.
fn distances_of_queries(table: &Table, rows: &[usize], hidden: Option<usize>) -> Vec<(usize, Vec<f32>)> {
    let length = table.coordinates();
    let mut points = vec![0.0; rows.len() * length];
    let mut copies: HashMap<u64, Vec<usize>> = HashMap::new();
    for (position, (&row, point)) in rows.iter().zip(points.chunks_mut(length)).enumerate() {
        table.write_point(row, |column| Some(column) != hidden, point);
        copies.entry(table.identity(row)).or_default().push(position);
    }
    let cloud = Cloud::new(&points, length);
    let query = |own: usize| {
        let mut distances = Vec::with_capacity(rows.len());
        cloud.write_distances(&points[own * length..][..length], &mut distances);
        for &copy in &copies[&table.identity(rows[own])] {
            distances[copy] = f32::INFINITY;
        }
        (own, distances)
    };
    evenly_spaced(rows.len(), MOST_QUERIES).map(query).collect()
}

impl Harm {
    /// The two errors, as the end of a sentence.
    pub fn in_words(&self, suspects: &str) -> String {
        format!(
            "a row's nearest neighbour has another label in {:.0}% of cases, but in {:.0}% if {suspects} are left out",
            100.0 * self.usual_error,
            100.0 * self.barred_error
        )
    }
}
