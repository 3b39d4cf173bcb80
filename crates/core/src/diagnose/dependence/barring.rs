//! How much worse the nearest neighbour predicts a row's label, once some suspect rows may not be that neighbour.
//!
//! Barring any rows of the right class does some harm, and more if classes are small. So the suspects are compared with
//! a control: as many other rows, which a shuffle within each stratum has put in their places. For independent rows the
//! two do the same harm.

use std::collections::{BTreeMap, HashMap};

use foldhash::fast::RandomState;

use super::cloud::Cloud;
use super::points::Table;
use crate::branchless::is_any_true;
use crate::diagnose::labels::class_counts;
use crate::diagnose::sampling::evenly_spaced;
use crate::random::{Stream, shuffled};

/// The rows whose labels are predicted.
const MOST_QUERIES: usize = 500;
/// The least evidence, in standard deviations of a paired test. Chance gives as much about three times in 100,000.
pub(super) const CONVINCING: f64 = 4.0;
/// The search for the nearest row passes over this many distances at once, if none of them beats the least so far.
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
    /// A random order, which breaks ties between rows that are equally near.
    precedence: Vec<u32>,
    /// The rows as points, in the order of `precedence`.
    cloud: Cloud,
    /// The places in that order of the rows with each identity.
    places_of: HashMap<u64, Vec<usize>, RandomState>,
}

/// Counts over the predicted rows.
#[derive(Clone, Default)]
struct Tally {
    usual_errors: f64,
    barred_errors: f64,
    /// The rows on which only one of the two errs.
    differences: f64,
    neighbours: Vec<(usize, usize)>,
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
        let length = table.coordinates();
        let mut points = vec![0.0; rows.len() * length];
        let mut places_of: HashMap<u64, Vec<usize>, RandomState> = HashMap::default();
        for (place, (&position, point)) in precedence.iter().zip(points.chunks_mut(length)).enumerate() {
            table.write_point(rows[position as usize], |column| Some(column) != hidden, point);
            places_of.entry(identities[position as usize]).or_default().push(place);
        }
        let cloud = Cloud::new(&points, length);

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
        Self {
            guessing_error: 1.0 - commonest / rows.len() as f64,
            labels,
            identities,
            control,
            precedence,
            cloud,
            places_of,
        }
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

    /// Writes the distance of the row at `place` from every row, both in the order of `precedence`. It is infinite for
    /// the row's exact copies, which other tests judge, and so for itself.
    fn write_distances(&self, place: usize, distances: &mut Vec<f32>) {
        self.cloud.write_distances(&self.cloud.point(place), distances);
        for &copy in &self.places_of[&self.identities[self.precedence[place] as usize]] {
            distances[copy] = f32::INFINITY;
        }
    }

    fn nearest(&self, own: usize, distances: &[f32], is_barred: impl Fn(usize) -> bool) -> Option<usize> {
        let (mut nearest, mut least) = (None, f32::INFINITY);
        // If all rows broke their ties alike, one neighbour would decide many predictions at once.
        for stretch in [own..distances.len(), 0..own] {
            let others = self.precedence[stretch.clone()].chunks(GLANCE);
            for (others, distances) in others.zip(distances[stretch].chunks(GLANCE)) {
                let has_nearer = is_any_true(distances.iter().map(|&distance| distance < least));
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

    /// Each of `suspicions` says which pairs of rows are suspect. This bars the pairs of each in turn, and gives the
    /// first [`harm`](Self::harm) that counts. They are taken together, so that the distances are computed only once.
    pub fn first_harm(&self, suspicions: &[impl Fn(usize, usize) -> bool], least_share: f64) -> Option<Harm> {
        let mut tallies = vec![Tally::default(); suspicions.len()];
        let mut distances = Vec::new();
        for place in evenly_spaced(self.labels.len(), MOST_QUERIES) {
            let own = self.precedence[place] as usize;
            self.write_distances(place, &mut distances);
            let Some(nearest) = self.nearest(own, &distances, |_| false) else { continue };
            // Mostly the nearest of all is not barred, and no second search is needed.
            let nearest_but = |is_barred: &dyn Fn(usize) -> bool| {
                if is_barred(nearest) { self.nearest(own, &distances, is_barred) } else { Some(nearest) }
            };
            for (are_suspect, tally) in suspicions.iter().zip(&mut tallies) {
                let usual = nearest_but(&|other| are_suspect(self.control[own], self.control[other]));
                let barred = nearest_but(&|other| are_suspect(own, other));
                let Some((usual, barred)) = usual.zip(barred) else { continue };
                let [usual_errs, barred_errs] = [usual, barred].map(|other| self.labels[other] != self.labels[own]);
                tally.usual_errors += f64::from(usual_errs);
                tally.barred_errors += f64::from(barred_errs);
                tally.differences += f64::from(usual_errs != barred_errs);
                tally.neighbours.push((own, barred));
            }
        }
        tallies.into_iter().find_map(|tally| self.harm(tally, least_share))
    }

    /// A harm counts if it is beyond chance, at least a third of the usual error, and at least `least_share` of the
    /// error of guessing. The error of guessing is taken as at most a half.
    fn harm(&self, tally: Tally, least_share: f64) -> Option<Harm> {
        let Tally { usual_errors, barred_errors, differences, neighbours } = tally;
        let (excess, queries) = (barred_errors - usual_errors, self.labels.len().min(MOST_QUERIES) as f64);
        let is_beyond_chance = excess > CONVINCING * f64::sqrt(differences);
        let is_large = excess >= least_share * self.guessing_error.min(0.5) * queries && 3.0 * excess >= usual_errors;
        (is_beyond_chance && is_large).then(|| Harm {
            usual_error: usual_errors / queries,
            barred_error: barred_errors / queries,
            neighbours,
        })
    }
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
