//! The x axis: a setting, along which seeds are averaged, or a measured number, along which each run stands alone.

use nonvac_experiment::{Config, Entry, Figure, Quantity, Results, suggestion};
use nonvac_report::dimension::Dimension;
use nonvac_report::labels::setting_name;

use super::{series, x_scale};
use crate::axis::{self, Ruler};

const MOST_TEXT_VALUES: usize = 15;
/// On a measured log axis with a place for 0, the ruler of the positive values starts at this share.
const AFTER_ZERO: f64 = 0.18;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum XValues {
    Words,
    Numbers,
    Measured(Quantity),
}

pub(crate) struct XAxis {
    pub name: String,
    pub values: XValues,
    pub is_log: bool,
    /// The share at which a log axis is broken, between 0 and the positive values.
    pub break_at: Option<f64>,
    /// Each tick's share of the axis, and its label.
    pub ticks: Vec<(f64, String)>,
    /// The column of each run. Those that share one are averaged.
    pub columns: Vec<usize>,
    /// Each column's share of the axis, if it has a value.
    pub positions: Vec<Option<f64>>,
}

impl XAxis {
    pub fn new(figure: &Figure, entries: &[&Entry], results: &Results) -> Result<Self, String> {
        if Config::keys().any(|key| key == figure.x) {
            return Self::of_setting(figure, entries);
        }
        match (results.quantity(&figure.x), suggestion(&figure.x, Config::keys())) {
            (Ok(quantity), _) => Self::of_quantity(quantity, figure, entries),
            (Err(_), Some(near)) => Err(format!("there is no setting `{}`; did you mean `{near}`?", figure.x)),
            (Err(problem), None) => Err(format!("`x` is no setting, and {problem}")),
        }
    }

    pub fn quantity(&self) -> Option<Quantity> {
        if let XValues::Measured(quantity) = self.values { Some(quantity) } else { None }
    }

    fn of_setting(figure: &Figure, entries: &[&Entry]) -> Result<Self, String> {
        let key = &figure.x;
        let setting = Dimension::new(key, entries).sorted();
        let count = setting.values.len();
        let (values, is_log, coordinates) = match setting.numbers() {
            Some(numbers) if x_scale::is_log(figure, &numbers, x_scale::settings_pile_up)? => {
                (XValues::Numbers, true, x_scale::log_places(&numbers))
            }
            Some(numbers) => (XValues::Numbers, false, numbers),
            None if figure.x_scale.is_some() => {
                return Err(format!("`x_scale` needs numbers, and {key} has none; remove it"));
            }
            None if count > MOST_TEXT_VALUES => {
                return Err(format!(
                    "{key} has {count} values, and an axis can label {MOST_TEXT_VALUES}; use `filter`"
                ));
            }
            None => (XValues::Words, false, (0..count).map(|index| index as f64).collect()),
        };
        let positions = axis::spread(&coordinates);
        let zeros = setting.values.iter().filter(|value| value.as_f64() == Some(0.0)).count();
        let is_broken = is_log && (1..count).contains(&zeros);
        Ok(Self {
            name: figure.names.of(key).map_or_else(|| setting_name(key), str::to_owned),
            values,
            is_log,
            break_at: is_broken.then(|| positions[zeros - 1].midpoint(positions[zeros])),
            ticks: positions.iter().copied().zip(setting.labels(&figure.names)).collect(),
            columns: entries.iter().map(|entry| setting.index_of(entry)).collect(),
            positions: positions.into_iter().map(Some).collect(),
        })
    }

    fn of_quantity(quantity: Quantity, figure: &Figure, entries: &[&Entry]) -> Result<Self, String> {
        if !entries.iter().any(|entry| entry.gives(quantity)) {
            let remedy = if let Quantity::Measure(_) = quantity { ", or add it to certify.measures" } else { "" };
            return Err(format!("none of its runs has `{quantity}`; choose another `x`{remedy}"));
        }
        let values: Vec<Option<f64>> = entries.iter().map(|entry| series::value(quantity, entry.record()?)).collect();
        let mut numbers: Vec<f64> = values.iter().flatten().copied().collect();
        numbers.sort_by(f64::total_cmp);
        let is_log = x_scale::is_log(figure, &numbers, x_scale::measurements_pile_up)?;
        let on_ruler = if is_log { x_scale::positive(&numbers) } else { &numbers };
        let ruler = Ruler::covering(*on_ruler.first().unwrap_or(&1.0), *on_ruler.last().unwrap_or(&1.0), is_log);
        let is_broken = on_ruler.len() < numbers.len();

        // A little room at both ends keeps markers off the y axes, and labels within their panel.
        let inset = |share: f64| 0.07 + 0.86 * share;
        let start = if is_broken { AFTER_ZERO } else { 0.0 };
        let along_ruler = |share: f64| inset(start + (1.0 - start) * share);
        let place = |value: f64| if is_broken && value == 0.0 { inset(0.0) } else { along_ruler(ruler.share(value)) };
        let mut ticks = Vec::from_iter(is_broken.then(|| (inset(0.0), "0".to_owned())));
        ticks.extend(ruler.ticks().into_iter().map(|(share, label)| (along_ruler(share), label)));
        Ok(Self {
            name: series::name(quantity, &figure.names),
            values: XValues::Measured(quantity),
            is_log,
            break_at: is_broken.then(|| inset(AFTER_ZERO / 2.0)),
            ticks,
            columns: (0..entries.len()).collect(),
            positions: values.into_iter().map(|value| value.map(place)).collect(),
        })
    }
}
