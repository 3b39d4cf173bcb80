//! Rows that a net has not seen, each marked right or wrong, and the evidence that they give.

use nonvac_bounds::{Evidence, Grouped, Holdout, Scout, Subject, Test};
use nonvac_core::Rows;

/// Rows, and whether a net errs on each.
#[derive(Clone, Debug)]
pub struct Marked {
    rows: Rows,
    wrong: Vec<bool>,
}

impl Marked {
    /// `wrong` has a flag for each row.
    pub fn new(rows: Rows, wrong: Vec<bool>) -> Self {
        assert_eq!(rows.len(), wrong.len(), "a flag for each row");
        Self { rows, wrong }
    }

    /// The number of rows.
    pub fn rows(&self) -> u64 {
        self.rows.len() as u64
    }

    /// The number that are wrong.
    pub fn errors(&self) -> u64 {
        self.wrong.iter().filter(|&&wrong| wrong).count() as u64
    }

    /// The rows of each of so many classes.
    pub fn by_class(&self, classes: usize) -> Vec<Self> {
        let mut positions = vec![Vec::new(); classes];
        for (row, &label) in (0..).zip(self.rows.labels()) {
            positions[label as usize].push(row);
        }
        let part = |rows: &Vec<u32>| {
            Self::new(self.rows.select(rows), rows.iter().map(|&row| self.wrong[row as usize]).collect())
        };
        positions.iter().map(part).collect()
    }

    /// The evidence of `scout`, of `holdout`, or for any other `net` of `test`. Rows in groups count group by group.
    pub fn evidence(&self, net: Subject, choices: u64) -> Evidence {
        if let Some(groups) = self.rows.members() {
            let count = |rows: &Vec<u32>| {
                (rows.len() as u64, rows.iter().filter(|&&row| self.wrong[row as usize]).count() as u64)
            };
            return Evidence::Grouped(Grouped::new(net, choices, groups.iter().map(count)));
        }
        let (rows, errors) = (self.rows(), self.errors());
        match net {
            Subject::Scout => Evidence::Scout(Scout { rows, choices, errors }),
            Subject::Prior => Evidence::Holdout(Holdout { rows, candidates: choices, errors }),
            _ => Evidence::Test(Test { rows, errors }),
        }
    }
}
