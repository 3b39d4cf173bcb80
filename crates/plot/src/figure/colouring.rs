//! The colours of a figure that shows a setting's values in one panel.

use nonvac_experiment::{Entry, Figure};
use nonvac_report::dimension::Dimension;
use nonvac_report::labels::setting_name;
use plotters::style::RGBColor;

use super::style::distinct_colours;

/// More colours than this cannot be told apart.
const MOST_VALUES: usize = 12;
/// Points along van der Walt and Smith's viridis, which also runs from dark to light in grey.
const RAMP: [[f64; 3]; 5] =
    [[68.0, 1.0, 84.0], [59.0, 82.0, 139.0], [33.0, 145.0, 140.0], [94.0, 201.0, 98.0], [230.0, 200.0, 30.0]];

/// The setting that a figure's `colour` names.
pub(crate) struct Colouring {
    pub setting: Dimension,
    pub name: String,
    /// A label and a colour for each of its values.
    pub shades: Vec<(String, RGBColor)>,
}

impl Colouring {
    pub fn new(key: &str, figure: &Figure, entries: &[&Entry]) -> Result<Self, String> {
        let setting = Dimension::new(key, entries).sorted();
        let count = setting.values.len();
        if count > MOST_VALUES {
            return Err(format!("{key} has {count} values, and `colour` can show {MOST_VALUES}; use `filter`"));
        }
        let colours: Vec<RGBColor> = match setting.numbers() {
            Some(_) => (0..count).map(|rank| along_ramp(rank as f64 / (count - 1).max(1) as f64)).collect(),
            None => distinct_colours().collect(),
        };
        Ok(Self {
            name: figure.names.of(key).map_or_else(|| setting_name(key), str::to_owned),
            shades: setting.labels(&figure.names).into_iter().zip(colours).collect(),
            setting,
        })
    }
}

/// The colour at a `share` from 0 to 1 of the ramp.
fn along_ramp(share: f64) -> RGBColor {
    let place = share * (RAMP.len() - 1) as f64;
    let (from, to) = (RAMP[place.floor() as usize], RAMP[place.ceil() as usize]);
    let channel = |index: usize| (from[index] + place.fract() * (to[index] - from[index])).round() as u8;
    RGBColor(channel(0), channel(1), channel(2))
}
