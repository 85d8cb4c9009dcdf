//! Finds the combinations of defects that best predict a solution's outcomes, by beam search.

use std::cmp::Reverse;

use super::defect::{DEFECTS, Defect};
use super::model::Model;
use super::oracle::{Observation, Prober, is_small};
use super::small_probes::SMALL_PROBES;
use crate::puzzle::Grid;

/// The maximum number of defects in a model.
const MAX_DEFECT_COUNT: usize = 3;
/// The number of best models that are kept for each number of defects.
const BEAM_WIDTH: usize = 5;
/// The size of the sample of mismatches, which are the observations that a model does not explain.
/// A model with an added defect is scored only if it explains a sampled mismatch.
const SAMPLED_MISMATCH_COUNT: usize = 16;
/// The maximum number of iterations of [`refine_best_fit`].
const MAX_REFINEMENT_COUNT: usize = 3;
/// The number of extra probes that may be run to decide between models that fit equally well.
const MAX_TIEBREAK_COUNT: usize = 8;

/// A model, with the number of observations on small grids that it does not explain.
pub struct Fit {
    pub model: Model,
    pub mismatch_count: usize,
}

/// Returns the best fit for each number of defects, starting with one defect.
///
/// Returns the best fit for each number of defects, starting with one defect.
///
/// If the time limit prevented some probes from running, several models with different behaviour
/// can explain every observation. This function then runs probes that distinguish them. It returns
/// an empty list if the ambiguity remains.
pub fn select_fits(prober: &mut Prober<'_>) -> Vec<Fit> {
    prober.oracle.begin_stage();
    for _ in 0..MAX_TIEBREAK_COUNT {
        let beams = fit_models(prober.observations.iter());
        let Some(grid) = beams.last().and_then(|beam| find_tiebreak_probe(beam)) else {
            let best_fits = beams.into_iter().map(|mut beam| beam.swap_remove(0));
            return best_fits.collect();
        };
        if prober.probe(grid).is_none() {
            break;
        }
    }
    Vec::new()
}

/// Returns a model that explains every small grid of `observations`, if one was found.
pub fn find_exact_model<'a>(observations: impl Iterator<Item = &'a Observation>) -> Option<Model> {
    let best_fit = fit_models(observations).pop()?.swap_remove(0);
    (best_fit.mismatch_count == 0).then_some(best_fit.model)
}

/// Returns a probe on which two exact fits of `beam` contradict each other.
fn find_tiebreak_probe(beam: &[Fit]) -> Option<&'static Grid> {
    let mut exact_fits = beam.iter().filter(|fit| fit.mismatch_count == 0);
    let best_model = &exact_fits.next()?.model;
    exact_fits.find_map(|rival| {
        let mut probes = SMALL_PROBES.iter();
        probes.find(|grid| {
            best_model
                .predict(grid)
                .contradicts(rival.model.predict(grid))
        })
    })
}

/// Returns the best fits with one defect, then those with two, and so on, up to the first number
/// of defects that explains every small grid. Each list is non-empty, and has its best fit first.
fn fit_models<'a>(observations: impl Iterator<Item = &'a Observation>) -> Vec<Vec<Fit>> {
    let observations: Vec<_> = observations
        .filter(|observation| is_small(&observation.grid))
        .collect();
    let mut beams: Vec<Vec<Fit>> = Vec::new();
    while beams.len() < MAX_DEFECT_COUNT {
        let mut beam = Vec::new();
        match beams.last() {
            None => extend_model(&Model::new(Vec::new()), &observations, &mut beam),
            Some(parents) if parents[0].mismatch_count == 0 => break,
            Some(parents) => {
                for parent in parents {
                    extend_model(&parent.model, &observations, &mut beam);
                }
            }
        }
        if beam.is_empty() {
            break;
        }
        refine_best_fit(&observations, &mut beam);
        beams.push(beam);
    }
    beams
}

/// Tries to replace the first defect of the best fit in `beam`. That defect was selected without
/// the others, so it may only approximate a combination of bugs.
fn refine_best_fit(observations: &[&Observation], beam: &mut Vec<Fit>) {
    for _ in 0..MAX_REFINEMENT_COUNT {
        let Fit {
            model,
            mismatch_count,
        } = &beam[0];
        let previous_count = *mismatch_count;
        if previous_count == 0 || model.defects.len() == 1 {
            return;
        }
        let parent = model.remove_defect(model.defects[0]);
        extend_model(&parent, observations, beam);
        if beam[0].mismatch_count == previous_count {
            return;
        }
    }
}

/// Scores the models that add one defect to `parent`, and keeps the best [`BEAM_WIDTH`] fits in
/// `beam`.
fn extend_model(parent: &Model, observations: &[&Observation], beam: &mut Vec<Fit>) {
    let (matches, mismatches): (Vec<&Observation>, Vec<&Observation>) = observations
        .iter()
        .partition(|observation| parent.explains(observation));
    if mismatches.is_empty() {
        return;
    }
    let sample_step = mismatches.len().div_ceil(SAMPLED_MISMATCH_COUNT);
    let count_explained_samples = |model: &Model| {
        let samples = mismatches.iter().step_by(sample_step);
        samples.filter(|sample| model.explains(sample)).count()
    };
    let mut candidates: Vec<_> = DEFECTS
        .iter()
        .filter(|defect| {
            !parent
                .defects
                .iter()
                .any(|other| other.conflicts_with(defect))
        })
        .map(|defect| Model::new([&parent.defects[..], &[defect]].concat()))
        .map(|model| (count_explained_samples(&model), model))
        .filter(|(explained_count, _)| *explained_count > 0)
        .collect();
    // Scoring the most promising models first lowers `max_mismatch_count` early, which saves time.
    candidates.sort_by_key(|(explained_count, _)| Reverse(*explained_count));

    for (_, model) in candidates {
        let max_mismatch_count = match &beam[..] {
            [best, ..] if best.mismatch_count == 0 => 0,
            [.., worst] if beam.len() == BEAM_WIDTH => worst.mismatch_count,
            _ => mismatches.len() - 1,
        };
        let mismatch_count = (mismatches.iter().chain(&matches))
            .filter(|observation| !model.explains(observation))
            .take(max_mismatch_count + 1)
            .count();
        let is_duplicate = |fit: &Fit| {
            let mut defects = fit.model.defects.iter();
            defects.all(|defect| model.has_defect(defect))
        };
        if mismatch_count <= max_mismatch_count && !beam.iter().any(is_duplicate) {
            beam.push(Fit {
                model,
                mismatch_count,
            });
            beam.sort_by_cached_key(|fit| (fit.mismatch_count, sum_indices(&fit.model.defects)));
            beam.truncate(BEAM_WIDTH);
        }
    }
}

/// Returns the sum of the indices of `defects` in [`DEFECTS`], which breaks ties between models.
fn sum_indices(defects: &[&Defect]) -> usize {
    let indices = defects.iter().map(|defect| DEFECTS.element_offset(defect));
    indices.flatten().sum()
}
