//! The x axis: a setting, along which seeds are averaged, or a measured number, along which each run stands alone.

use nonvac_bounds::Kind;
use nonvac_experiment::wording::setting_name;
use nonvac_experiment::{Config, Entry, Figure, Quantity, Scale, suggestion};

use super::{Dimension, SEED, series};
use crate::axis::{self, Ruler};

const MOST_TEXT_VALUES: usize = 15;
/// Positive values that span this factor get a logarithmic axis by default.
const LOG_SPAN: f64 = 8.0;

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
    /// Each tick's share of the axis, and its label.
    pub ticks: Vec<(f64, String)>,
    /// The column of each run. Those that share one are averaged.
    pub columns: Vec<usize>,
    /// Each column's share of the axis, if it has a value.
    pub positions: Vec<Option<f64>>,
}

impl XAxis {
    pub fn new(figure: &Figure, entries: &[&Entry], kinds: &[Kind]) -> Result<Self, String> {
        if Config::keys().any(|key| key == figure.x) {
            return Self::of_setting(figure, entries);
        }
        match (Quantity::named(&figure.x, kinds), suggestion(&figure.x, Config::keys())) {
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
            Some(numbers) if is_log(figure, &numbers)? => {
                (XValues::Numbers, true, numbers.into_iter().map(libm::log).collect())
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
        Ok(Self {
            name: figure.names.of(key).unwrap_or(setting_name(key)).to_owned(),
            values,
            is_log,
            ticks: positions.iter().copied().zip(setting.labels(&figure.names)).collect(),
            columns: entries.iter().map(|entry| setting.index_of(entry)).collect(),
            positions: positions.into_iter().map(Some).collect(),
        })
    }

    fn of_quantity(quantity: Quantity, figure: &Figure, entries: &[&Entry]) -> Result<Self, String> {
        if !entries.iter().any(|entry| entry.gives(quantity)) {
            return Err(format!("none of its runs has `{quantity}`; choose another `x`"));
        }
        let values: Vec<Option<f64>> = entries.iter().map(|entry| series::value(quantity, entry.record()?)).collect();
        let mut numbers: Vec<f64> = values.iter().flatten().copied().collect();
        numbers.sort_by(f64::total_cmp);
        let is_log = is_log(figure, &numbers)?;
        let ruler = Ruler::covering(*numbers.first().unwrap_or(&1.0), *numbers.last().unwrap_or(&1.0), is_log);
        // A little room at both ends keeps markers off the y axes, and labels within their panel.
        let inset = |share: f64| 0.07 + 0.86 * share;
        Ok(Self {
            name: series::name(quantity, &figure.names),
            values: XValues::Measured(quantity),
            is_log,
            ticks: ruler.ticks().into_iter().map(|(share, label)| (inset(share), label)).collect(),
            columns: (0..entries.len()).collect(),
            positions: values.into_iter().map(|value| Some(inset(ruler.share(value?)))).collect(),
        })
    }
}

fn is_log(figure: &Figure, rising: &[f64]) -> Result<bool, String> {
    let (Some(&least), Some(&most)) = (rising.first(), rising.last()) else { return Ok(false) };
    match figure.x_scale {
        Some(Scale::Log) if least <= 0.0 => {
            Err(format!("{} = {least} has no place on a log axis; use x_scale = \"linear\"", figure.x))
        }
        Some(scale) => Ok(scale == Scale::Log),
        None => Ok(least > 0.0 && most >= LOG_SPAN * least && figure.x != SEED),
    }
}
