//! Rows that lie on the line between two others of their class, as SMOTE makes them.

use super::cloud::Cloud;
use super::points::{Role, Table};
use crate::branchless::is_any_true;
use crate::diagnose::sampling::evenly_spaced;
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
    /// Takes in a row that is nearer than the furthest neighbour, and gives the distance that the next has to beat.
    fn add_neighbour(&mut self, point: &Point, distance: f32) -> f32 {
        self.neighbours.insert(self.neighbours.partition_point(|known| known.0 <= distance), (distance, *point));
        self.neighbours.truncate(NEIGHBOURS);
        self.neighbours.get(NEIGHBOURS - 1).map_or(f32::INFINITY, |furthest| furthest.0)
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

fn squared_distance(a: &Point, b: &Point) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}

/// The tested rows of one class, with their neighbours among `others`.
fn with_neighbours(tested: &[Point], others: impl Iterator<Item = Point>) -> Vec<Query> {
    let mut queries: Vec<Query> = tested.iter().map(|&point| Query { point, neighbours: Vec::new() }).collect();
    let cloud = Cloud::new(tested.as_flattened(), COORDINATES);
    // For each tested row, the distance that a new neighbour has to beat.
    let mut reaches = vec![f32::INFINITY; tested.len()];
    let mut distances = Vec::new();
    for other in others {
        cloud.write_distances(&other, &mut distances);
        // Most rows are no one's neighbour.
        let is_near_one = is_any_true(distances.iter().zip(&reaches).map(|(distance, reach)| distance < reach));
        if !is_near_one {
            continue;
        }
        for ((query, reach), &distance) in queries.iter_mut().zip(&mut reaches).zip(&distances) {
            if distance < *reach && distance > 0.0 {
                *reach = query.add_neighbour(&other, distance);
            }
        }
    }
    queries
}

/// Measurements with few digits lie on a grid, and so often halfway or a third of the way between two others.
fn is_a_simple_fraction(share: f32) -> bool {
    (2..=6_u8).map(f32::from).any(|parts| (share * parts - (share * parts).round()).abs() < 0.004 * parts)
}

pub(super) fn evidence(table: &Table) -> Option<Warning> {
    // Rounded columns lie a little off the line, so they are used only where there are too few others.
    let has_fractions = |role: &Role| matches!(role, Role::Number { has_fractions: true, .. });
    let is_number = |role: &Role| matches!(role, Role::Number { .. });
    let has_enough = |kind: &&fn(&Role) -> bool| table.roles.iter().filter(|role| kind(role)).count() >= 3;
    let kinds: [fn(&Role) -> bool; 2] = [has_fractions, is_number];
    let kind = kinds.iter().find(has_enough)?;
    let is_used: Vec<bool> = table.roles.iter().map(kind).collect();
    let rows = table.labels.len();
    let point_of = |row: usize| {
        let mut point = [0.0; COORDINATES];
        table.write_point(row, |column| is_used[column], &mut point);
        point
    };

    // Drawn from several times as many, since evenly spaced rows could all be of one class.
    let spaced: Vec<usize> = evenly_spaced(rows, 7 * QUERIES).collect();
    let classes = table.data.class_names().len();
    let mut tested: Vec<Vec<Point>> = vec![Vec::new(); classes];
    for index in shuffled(spaced.len(), Stream::new("interpolated", 0)).into_iter().take(QUERIES) {
        let row = spaced[index as usize];
        tested[table.labels[row] as usize].push(point_of(row));
    }
    let mut members: Vec<Vec<usize>> = vec![Vec::new(); classes];
    for (row, &label) in table.labels.iter().enumerate() {
        members[label as usize].push(row);
    }

    let mut by_class: Vec<Vec<Option<Line>>> = Vec::new();
    for (tested, members) in tested.iter().zip(members).filter(|(tested, _)| !tested.is_empty()) {
        let queries = with_neighbours(tested, members.into_iter().map(point_of));
        by_class.push(queries.iter().map(Query::nearest_line).collect());
    }
    let found = exactly_on_lines(&by_class).or_else(|| one_class_near_lines(&by_class))?;
    let parallel = found.windows(2).filter(|pair| dot(&pair[0].direction, &pair[1].direction).abs() > PARALLEL).count();
    (2 * parallel < found.len()).then(|| {
        let percent = 100 * found.len() / rows.min(QUERIES);
        let finding =
            format!("about {percent}% of the rows lie between two others of their class, as SMOTE makes them");
        Warning::new(Concern::Copies, finding)
    })
}

fn lines_within(class: &[Option<Line>], miss: f32) -> Vec<&Line> {
    class.iter().flatten().filter(|line| line.miss < miss).collect()
}

/// The lines that rows lie on, if they are more than chance explains.
fn exactly_on_lines(by_class: &[Vec<Option<Line>>]) -> Option<Vec<&Line>> {
    let within = |miss: f32| by_class.iter().flat_map(|class| lines_within(class, miss)).collect::<Vec<_>>();
    let found = within(ON_THE_LINE);
    let near_misses = within(NEAR_THE_LINE).len() - found.len();
    (found.len() >= LEAST_FOUND && found.len() > 2 * near_misses).then_some(found)
}

/// Coarse rounding turns the hits into near misses. They still show where most rows of one class are near a line, and
/// none of another is, since SMOTE leaves the largest class as it is.
fn one_class_near_lines(by_class: &[Vec<Option<Line>>]) -> Option<Vec<&Line>> {
    const LEAST_QUERIES: usize = 30;
    let classes = || by_class.iter().filter(|class| class.len() >= LEAST_QUERIES);
    classes().find(|class| lines_within(class, NEAR_THE_LINE).is_empty())?;
    classes()
        .map(|class| (class.len(), lines_within(class, NEAR_THE_LINE)))
        .find(|(all, near)| 2 * near.len() > *all)
        .map(|(_, near)| near)
}
