//! What was trained, or what was claimed of weights from elsewhere.

use nonvac_bounds::{Kind, PRIOR_IS_INDEPENDENT};
use nonvac_experiment::{Channels, Record};
use serde_json::Value;

use crate::caveats::stopped_short;
use crate::wording::count;

pub(super) fn what_was_done(record: &Record, chosen: &[(String, Value)]) -> Vec<String> {
    let (data, model, train) = (&record.config.data, &record.config.model, &record.config.train);
    let name = match model.activation.as_str() {
        "relu" => "ReLU".to_owned(),
        "tanh" => "tanh".to_owned(),
        other => other.to_uppercase(),
    };
    let layers = if model.depth > 1 { format!(" with {} hidden layers", model.depth) } else { String::new() };
    let net = match model.version {
        Some(version) => format!("net of the model {} (version {version})", model.name),
        None if model.is_probe() => "linear probe".to_owned(),
        None if model.kernel > 0 => format!(
            "convolutional {name} net ({} filters of {side} × {side}, stride {}, padding {}, average pooling by {})",
            model.width,
            model.stride,
            model.padding,
            model.pool,
            side = model.kernel
        ),
        None => format!("{name} net{layers} of width {}", model.width),
    };
    let order = if data.channels == Channels::Last { ", channels last" } else { "" };
    let images =
        data.image.map(|[channels, height, width]| format!(" (images of {channels} × {height} × {width}{order})"));
    let classes = if data.binary { " (two classes)" } else { "" };
    let label = record.layout.label().map(|label| format!(", with the label in {label}")).unwrap_or_default();
    let rows = format!("{}{}{classes}{label}", data.source, images.unwrap_or_default());
    if record.is_claimed() {
        return vec![format!("An imported {net}, certified on {rows}."), how_it_was_read(record)];
    }

    let mut lines = vec![format!("A {net} on {rows}, trained for {}.", count(record.epochs as usize, "epoch"))];
    if stopped_short(record) {
        lines.push(format!(
            "It has NOT CONVERGED: train.max_epochs came before a loss of {}. The bounds hold all the same.",
            train.stop_loss
        ));
    }
    if !chosen.is_empty() {
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        lines.push("A pilot chose these settings without seeing the held-out rows. --set pins any of them.".to_owned());
        lines.extend(chosen.iter().map(|(key, value)| format!("  {key}={}", text(value))));
    }
    lines
}

/// A file of weights does not say any of this, and a wrong guess certifies another function than the user's.
fn how_it_was_read(record: &Record) -> String {
    let (data, model) = (&record.config.data, &record.config.model);
    let input = if data.unit_length { "x/‖x‖" } else { "x" };
    if model.has_paper_shape() && data.scale == 1.0 && data.shift == 0.0 {
        return format!("It was read as F(x) = V·{}({}·U·{input}).", model.activation, model.beta);
    }
    let shift = if data.shift == 0.0 { String::new() } else { format!(", data.shift={}", data.shift) };
    let activation = if model.is_probe() { String::new() } else { format!("model.activation={}, ", model.activation) };
    format!(
        "It was read with {activation}model.beta={}, data.scale={}{shift} and data.unit_length={}.",
        model.beta, data.scale, data.unit_length
    )
}

pub(super) fn claim(record: &Record) -> Vec<String> {
    let (coupling, has) = (&record.config.coupling, |kind| record.certificates.contains_key(&kind));
    let has_prior = record.certificates.keys().any(|kind| ![Kind::Full, Kind::Test].contains(kind));
    let prior = has_prior.then(|| {
        if !record.config.twin.after_prefix {
            let calls = count(coupling.max_epochs as usize + 1, "attempt");
            return format!(
                "  The scout and the twin were trained from nothing on their own rows, in one of {calls} declared in \
                 advance."
            );
        }
        format!(
            "  The prior saw only the first {} rows, and is one of {} declared in advance.",
            coupling.prefix_rows.unwrap_or(0),
            count(coupling.max_epochs as usize + 1, "candidate")
        )
    });
    let init = has(Kind::Full).then(|| "  The initialisation was chosen without any of the rows.".to_owned());
    let test = has(Kind::Test).then(|| "  The test rows guided no choice about the net.".to_owned());
    let heading = format!("The bounds rest on your claim ({PRIOR_IS_INDEPENDENT}), which nonvac cannot check:");
    [Some(heading), prior, init, test].into_iter().flatten().filter(|_| record.is_claimed()).collect()
}
