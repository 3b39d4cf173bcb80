//! Rows that lie on the line between two others of their class, as SMOTE makes them.

use super::evenly_spaced;
use super::points::{Role, Table, squared_distance};
use crate::random::{Stream, shuffled};
use crate::warning::{Concern, Warning};

const QUERIES: usize = 200;
/// The nearest rows of its class, among which a row's two parents are looked for.
const NEIGHBOURS: usize = 12;
/// Folding the columns into fewer coordinates keeps every line straight.
const COORDINATES: usize = 16;
/// A row is on a line if it misses it by less than this share of its length, which leaves room for rounding.
const ON_THE_LINE: f32 = 0.01;
/// A near miss is within this share. Where chance puts some rows on a line, it gives many more near misses.
const NEAR_THE_LINE: f32 = 0.1;
/// The least number of the tested rows that must be on a line.
const LEAST_FOUND: usize = 6;
/// If most of the lines are this near to parallel, as a cosine, the data itself lies along a curve.
const PARALLEL: f32 = 0.8;

type Point = [f32; COORDINATES];

/// A row that is tested, and the nearest rows of its class so far, nearest first.
struct Query {
    point: Point,
    neighbours: Vec<(f32, Point)>,
}

impl Query {
    fn offer(&mut self, point: &Point) {
        let distance = squared_distance(&self.point, point);
        let is_nearer = self.neighbours.len() < NEIGHBOURS || distance < self.neighbours[NEIGHBOURS - 1].0;
        if is_nearer && distance > 0.0 {
            self.neighbours.insert(self.neighbours.partition_point(|known| known.0 <= distance), (distance, *point));
            self.neighbours.truncate(NEIGHBOURS);
        }
    }

    /// Of the lines between two neighbours that pass the row, the one that misses it least.
    fn nearest_line(&self) -> Option<Line> {
        let mut lines = Vec::new();
        for (index, (_, start)) in self.neighbours.iter().enumerate() {
            for (_, end) in &self.neighbours[index + 1..] {
                let length = squared_distance(start, end).sqrt();
                let direction: Point = std::array::from_fn(|at| (end[at] - start[at]) / length);
                let share = dot(&std::array::from_fn(|at| self.point[at] - start[at]), &direction) / length;
                if (0.05..0.95).contains(&share) && !is_a_simple_fraction(share) {
                    let foot: Point = std::array::from_fn(|at| start[at] + share * (end[at] - start[at]));
                    lines.push(Line { miss: squared_distance(&self.point, &foot).sqrt() / length, direction });
                }
            }
        }
        lines.into_iter().min_by(|a, b| a.miss.total_cmp(&b.miss))
    }
}

/// The line between two rows.
struct Line {
    /// Its distance from the row that is tested, as a share of its length.
    miss: f32,
    /// Of length 1.
    direction: Point,
}

fn dot(a: &Point, b: &Point) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// Measurements with few digits lie on a grid, and so often halfway or a third of the way between two others.
fn is_a_simple_fraction(share: f32) -> bool {
    (2..=6_u8).map(f32::from).any(|parts| (share * parts - (share * parts).round()).abs() < 0.004 * parts)
}

pub(super) fn evidence(table: &Table) -> Option<Warning> {
    // Interpolation makes fractions, and leaves categories and rounded columns off the line.
    let uses = |column: usize| matches!(table.roles[column], Role::Number { has_fractions: true, .. });
    if (0..table.roles.len()).filter(|&column| uses(column)).count() < 3 {
        return None;
    }
    let rows = table.labels.len();
    let point_of = |row: usize| {
        let mut point = [0.0; COORDINATES];
        table.write_point(row, uses, &mut point);
        point
    };

    // Drawn from several times as many, since evenly spaced rows could all be of one class.
    let spaced: Vec<usize> = evenly_spaced(rows, 7 * QUERIES).collect();
    let mut queries: Vec<Vec<Query>> = table.data.class_names().iter().map(|_| Vec::new()).collect();
    for index in shuffled(spaced.len(), Stream::new("interpolated", 0)).into_iter().take(QUERIES) {
        let row = spaced[index as usize];
        queries[table.labels[row] as usize].push(Query { point: point_of(row), neighbours: Vec::new() });
    }
    for (row, &label) in table.labels.iter().enumerate() {
        let point = point_of(row);
        queries[label as usize].iter_mut().for_each(|query| query.offer(&point));
    }

    let lines: Vec<Line> = queries.iter().flatten().filter_map(Query::nearest_line).collect();
    let found: Vec<&Line> = lines.iter().filter(|line| line.miss < ON_THE_LINE).collect();
    let near_misses = lines.iter().filter(|line| (ON_THE_LINE..NEAR_THE_LINE).contains(&line.miss)).count();
    let parallel = found.windows(2).filter(|pair| dot(&pair[0].direction, &pair[1].direction).abs() > PARALLEL).count();
    let (found, share) = (found.len(), found.len() as f64 / rows.min(QUERIES) as f64);
    let is_made_up = found >= LEAST_FOUND && found > 2 * near_misses && 2 * parallel < found;
    is_made_up.then(|| {
        let finding = format!(
            "about {:.0}% of the rows lie exactly between two others of their class, as SMOTE makes them",
            100.0 * share
        );
        Warning::new(Concern::Copies, finding)
    })
}
