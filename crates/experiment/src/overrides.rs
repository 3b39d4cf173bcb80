//! `--set KEY=VALUE`.

use toml::Value as Toml;

use crate::domain::{Context, Domain};
use crate::error::ExperimentError;
use crate::keys::{self, Setting, Settings};

/// The settings that the overrides make. Of two for one key, the later wins.
pub(crate) fn read(overrides: &[String], context: Context) -> Result<Settings, ExperimentError> {
    let mut settings = Settings::new();
    for text in overrides {
        let place = format!("--set {text}");
        let refuse = |problem| ExperimentError::at(&place, problem);
        let (name, written) =
            text.split_once('=').ok_or_else(|| refuse("write KEY=VALUE, such as model.width=200".to_owned()))?;
        let key = keys::find(name.trim()).map_err(refuse)?;
        let values = key.check(&parse(written.trim(), &key.domain), context).map_err(refuse)?;
        settings.insert(key.name, values.into_iter().map(|value| Setting { value, place: place.clone() }).collect());
    }
    Ok(settings)
}

/// A TOML value. A bare word is a string, in a list too, because shells strip quotes.
fn parse(written: &str, domain: &Domain) -> Toml {
    let takes_text = matches!(
        domain,
        Domain::Path | Domain::Source | Domain::Column | Domain::Columns | Domain::Hash | Domain::Name
    );
    match (written.parse(), written.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'))) {
        (Ok(value @ (Toml::String(_) | Toml::Array(_))), _) => value,
        (Ok(value), _) if !takes_text => value,
        (_, Some(items)) if !items.contains('[') => {
            Toml::Array(items.split(',').map(|item| parse(item.trim(), domain)).collect())
        }
        _ => Toml::String(written.to_owned()),
    }
}
