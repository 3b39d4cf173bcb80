//! The y axes, which all panels share, and which series goes on which.

use nonvac_experiment::{Quantity, Scale};

use super::chart::Chart;
use super::series::is_error;
use crate::axis::Ruler;

#[derive(Clone, Copy)]
pub(super) struct YAxes {
    pub left: Ruler,
    pub right: Option<Ruler>,
    pub is_on_the_right: fn(Quantity) -> bool,
}

impl YAxes {
    pub fn of(self, series: Quantity) -> Ruler {
        self.right.filter(|_| (self.is_on_the_right)(series)).unwrap_or(self.left)
    }
}

impl Chart<'_> {
    pub(super) fn y_axes(&self) -> YAxes {
        let figure = &self.figure;
        let splits = |is_on_the_right: fn(Quantity) -> bool| {
            let on_the_right = self.series.iter().filter(|&&series| is_on_the_right(series)).count();
            !figure.one_scale && (1..self.series.len()).contains(&on_the_right)
        };
        let is_usual = figure.y_range.is_none() && !self.is_y_log();
        let has_only_the_papers = self.series.iter().all(|&series| series.is_bound() || is_error(series));
        if is_usual && has_only_the_papers && splits(is_error) {
            // As in the paper, errors take half the range of bounds, so that both meet the same grid lines.
            let reach = self.extent(Quantity::is_bound).1.max(2.0 * self.extent(is_error).1);
            let left = Ruler::reaching(reach.max(1.0));
            return YAxes { left, right: Some(left.scaled(0.5)), is_on_the_right: is_error };
        }
        let is_on_the_right: fn(Quantity) -> bool =
            if splits(Quantity::is_rate) { |series| !series.is_rate() } else { |_| false };
        let left = match figure.y_range {
            Some((low, high)) => Ruler::between(low, high, self.is_y_log()),
            None => self.ruler(|series| !is_on_the_right(series)),
        };
        YAxes { left, right: splits(is_on_the_right).then(|| self.ruler(is_on_the_right)), is_on_the_right }
    }

    /// The words beside the axis of these series, unless the user has others.
    pub(super) fn y_words(&self, is_on_it: impl Fn(Quantity) -> bool) -> String {
        let on_it: Vec<Quantity> = self.series.iter().copied().filter(|&series| is_on_it(series)).collect();
        if let [measure @ Quantity::Measure(_)] = on_it[..] {
            return measure.title();
        }
        let mut words: Vec<&str> = Vec::new();
        for series in on_it {
            let word = match series {
                Quantity::Bound(_) => "bound",
                Quantity::Cost(..) => "term",
                Quantity::Kappa(_) => "κ",
                Quantity::Gap => "gap",
                Quantity::Epochs | Quantity::PriorEpoch => "epochs",
                Quantity::Measure(_) => "measure",
                _ => "error",
            };
            words.extend((!words.contains(&word)).then_some(word));
        }
        if words.len() > 2 { "value".to_owned() } else { words.join(" or ") }
    }

    fn is_y_log(&self) -> bool {
        self.figure.y_scale == Some(Scale::Log)
    }

    /// A ruler that holds every bar of these series. A linear one starts at 0, and for bounds reaches 1.
    fn ruler(&self, is_on_it: impl Fn(Quantity) -> bool) -> Ruler {
        let (least, most) = self.extent(&is_on_it);
        if self.is_y_log() {
            return if least <= most { Ruler::covering(least, most, true) } else { Ruler::between(0.01, 1.0, true) };
        }
        let on_it = || self.series.iter().copied().filter(|&series| is_on_it(series));
        let usual = match (on_it().any(Quantity::is_bound), on_it().all(is_error)) {
            (true, _) => 1.0,
            (false, true) => 0.5,
            // A measure may be of any size.
            (false, false) if most > 0.0 && !on_it().any(Quantity::is_rate) => 0.0,
            (false, false) => 1e-3,
        };
        Ruler::covering(least.min(0.0), most.max(usual), false)
    }

    /// The lowest and the highest end of these series' bars. Only the gap and a measure can go under 0, and only on
    /// a linear axis.
    fn extent(&self, is_wanted: impl Fn(Quantity) -> bool) -> (f64, f64) {
        let mut ends = Vec::new();
        for &series in self.series.iter().filter(|&&series| is_wanted(series)) {
            let may_be_negative = matches!(series, Quantity::Gap | Quantity::Measure(_)) && !self.is_y_log();
            for point in self.groups().filter_map(|group| group.point(series)) {
                let deviation = point.deviation.unwrap_or(0.0);
                let bar = [point.mean - deviation, point.mean, point.mean + deviation];
                ends.extend(bar.into_iter().filter(|&end| end > 0.0 || may_be_negative));
            }
        }
        (ends.iter().copied().fold(f64::INFINITY, f64::min), ends.iter().copied().fold(f64::NEG_INFINITY, f64::max))
    }
}
