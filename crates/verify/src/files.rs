//! The stored nets, each checked for its shape.

use nonvac_bounds::{Kind, Reference, Subject};
use nonvac_core::{Convolution, NamedWeights, Parameters, Task};
use nonvac_experiment::Retrain;

use crate::activation::Activation;
use crate::checks::Checks;
use crate::net::Net;
use crate::request::{Request, VerifyError};

/// The nets that a run's certificates need.
pub struct Nets {
    pub net: Net,
    pub init: Option<Net>,
    pub prior: Option<Net>,
    pub scout: Option<Net>,
    pub twin: Option<Net>,
    pub drawn: Option<Net>,
}

impl Nets {
    pub fn get(&self, net: Subject) -> Option<&Net> {
        match net {
            Subject::Net => Some(&self.net),
            Subject::Prior => self.prior.as_ref(),
            Subject::Scout => self.scout.as_ref(),
            Subject::Twin => self.twin.as_ref(),
            Subject::Drawn => self.drawn.as_ref(),
            _ => None,
        }
    }
}

pub fn read_file(request: &Request, name: &str) -> Result<Vec<u8>, VerifyError> {
    let path = request.run_dir.join(name);
    std::fs::read(&path).map_err(|error| VerifyError::BadInput(format!("cannot read {}: {error}", path.display())))
}

/// Whether a net fits the data and the settings. Weights trained elsewhere may vary in width and bias by layer.
fn fits(net: &Parameters, request: &Request, task: &Task) -> bool {
    let (model, layers) = (&request.record.config.model, &net.layers);
    let is_uniform = layers.iter().all(|layer| layer.bias.is_some() == model.bias)
        && layers.iter().rev().skip(1).all(|layer| layer.outputs == model.width);
    let convolution = request.record.config.convolution();
    net.features() == convolution.map_or(task.train().inputs().features(), Convolution::patch_len)
        && net.outputs().max(2) == task.outputs().max(2)
        && layers.len() - 1 == model.depth
        && Some(net.shape(convolution).family()) == model.family()
        && (request.record.is_claimed() || (is_uniform && net.outputs() == task.outputs()))
}

/// `None` if a file fails its check.
pub fn read_nets(
    checks: Checks,
    request: &Request,
    task: &Task,
    activation: Activation,
) -> Result<Option<Nets>, VerifyError> {
    let (record, config) = (request.record, &request.record.config);
    let read = |role: &str, like: Option<&Parameters>| -> Result<Option<Parameters>, VerifyError> {
        let parsed = NamedWeights::from_bytes(&read_file(request, &format!("{role}.safetensors"))?);
        let parsed = parsed.and_then(|weights| Parameters::of_named(weights, config.convolution()));
        let checked = parsed.map_err(|error| error.to_string()).and_then(|net| {
            match (net.shape(None), like.map(|like| like.shape(None))) {
                (shape, Some(like)) if shape != like => Err(format!("{shape}, but it must be {like}")),
                (shape, None) if !fits(&net, request, task) => {
                    Err(format!("{shape}, which does not fit the data and the settings"))
                }
                _ => Ok(net),
            }
        });
        checks.require(
            role,
            checked.is_ok(),
            checked.as_ref().map_or_else(String::clone, |net| net.shape(None).to_string()),
        );
        Ok(checked.ok())
    };
    let Some(net) = read("net", None)? else { return Ok(None) };

    let needs = |reference| record.certificates.keys().any(|&kind| config.certify.facts(kind).reference == reference);
    let (has_twin, claimed) = (needs(Reference::Twin), record.is_claimed());
    let has_scout = has_twin || needs(Reference::Scout);
    let roles = [
        ("init", !claimed || needs(Reference::Init)),
        ("prior", needs(Reference::Prefix)),
        ("scout", has_scout),
        ("twin", has_twin),
        ("drawn", record.certificates.contains_key(&Kind::Draw) || request.run_dir.join("drawn.safetensors").exists()),
    ];
    let mut others = [const { None }; 5];
    for (other, (role, _)) in others.iter_mut().zip(roles).filter(|(_, (_, is_needed))| *is_needed) {
        let Some(parameters) = read(role, Some(&net))? else { return Ok(None) };
        *other = Some(parameters);
    }
    let [mut init, prior, scout, twin, drawn] = others;
    if claimed {
        if let Some(scout) = scout.as_ref().filter(|_| config.twin.after_prefix) {
            let holds = [&prior, &twin].into_iter().flatten().all(|other| other == scout);
            checks.require(
                "claimed",
                holds,
                format!("the prior, scout and twin {} one net", if holds { "are" } else { "are not" }),
            );
        }
    } else {
        let seeded = Some(request.trainers[0](task, Retrain::Init).map_err(VerifyError::BadInput)?);
        let is_or_not = if init == seeded { "is" } else { "is not" };
        let detail = format!("init.safetensors {is_or_not} the initialisation of seed {}", config.train.seed);
        checks.require("seed", init == seeded, detail);
        init = seeded;
    }
    if config.twin.delivered && has_scout {
        let own = config.own_net();
        let holds = if own == Subject::Scout { &scout } else { &twin }.as_ref() == Some(&net);
        checks.require(
            "delivered",
            holds,
            format!("net.safetensors {} the {}", if holds { "is" } else { "is not" }, own.name()),
        );
    }
    let load =
        |parameters: &Parameters| Net::new(parameters, config.model.stored_beta(), activation, config.convolution());
    let [init, prior, scout, twin, drawn] = [init, prior, scout, twin, drawn].map(|other| other.as_ref().map(load));
    Ok(Some(Nets { net: load(&net), init, prior, scout, twin, drawn }))
}
