//! The course of training and of the replay, with one line for each seed.

use nonvac_experiment::{Curves, Record};
use plotters::style::RGBColor;

use crate::axis::{self, Ruler};
use crate::scene::{Anchor, Font, Frame, GRID, INK, MUTED, Mark, Pen, Scene};

const POINTS: usize = 40;
const FONT: Font = Font { size: 13.0, colour: MUTED };
const LINE: Pen = Pen::solid(RGBColor(0x00, 0x72, 0xb2), 1.25);
const FRAME: Frame = Frame { left: 58.0, top: 10.0, right: 336.0, bottom: 170.0 };

/// A heading and a picture for each kind of curve that the records have.
pub(crate) fn of(records: &[&Record]) -> Vec<(&'static str, Scene)> {
    let curves: Vec<Curves> = records.iter().map(|record| record.curves.thinned(POINTS)).collect();
    let loss = curves.iter().map(|curves| (&curves.loss[..], None)).collect();
    let distance = curves.iter().zip(records).map(|(curves, record)| (&curves.distance[..], record.prior_epoch));
    let twin = curves.iter().map(|curves| (&curves.twin_distance[..], None)).collect();
    [
        ("Training loss", loss),
        ("Replay: distance² to the net", distance.collect::<Vec<_>>()),
        ("Twin: distance² to the net, estimated", twin),
    ]
    .into_iter()
    .filter_map(|(name, lines)| Some((name, scene(&lines)?)))
    .collect()
}

/// Values by epoch, and the epoch of the prior.
type Line<'a> = (&'a [(u32, f32)], Option<u32>);

fn scene(lines: &[Line]) -> Option<Scene> {
    let points = || lines.iter().flat_map(|(points, _)| *points);
    let epochs = Ruler::reaching(f64::from(points().map(|point| point.0).max()?.max(4)));
    let values = Ruler::reaching(points().map(|point| f64::from(point.1)).fold(1e-3, f64::max));
    let place = |(epoch, value): (u32, f32)| FRAME.at(epochs.share(epoch.into()), values.share(value.into()));

    let mut scene = Scene { width: 360.0, height: 212.0, marks: Vec::new() };
    for (up, label) in values.ticks() {
        scene.segment(FRAME.at(0.0, up), FRAME.at(1.0, up), Pen::solid(GRID, 1.0));
        scene.text(&label, (FRAME.left - 6.0, FRAME.at(0.0, up).1), FONT, Anchor::End);
    }
    let ticks = epochs.ticks();
    let ticks = ticks.iter().map(|(across, label)| (FRAME.at(*across, 0.0).0, label.as_str()));
    for (x, label) in axis::uncrowded(ticks, (0.0, scene.width), FONT) {
        scene.text(label, (x, FRAME.bottom + 13.0), FONT, Anchor::Middle);
    }
    for (points, _) in lines {
        scene.marks.push(match points {
            [only] => Mark::Disc(place(*only), 2.0, LINE.colour),
            _ => Mark::Line(points.iter().copied().map(place).collect(), LINE),
        });
    }
    let priors = lines.iter().filter_map(|(points, prior)| points.iter().find(|point| Some(point.0) == *prior));
    let priors: Vec<Mark> = priors.map(|&point| Mark::Disc(place(point), 3.0, INK)).collect();
    let name = if priors.is_empty() { "epoch" } else { "epoch (● the prior)" };
    scene.marks.extend(priors);
    scene.text(name, (FRAME.at(0.5, 0.0).0, FRAME.bottom + 32.0), FONT, Anchor::Middle);
    Some(scene)
}
