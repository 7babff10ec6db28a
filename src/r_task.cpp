// Task models. The lists come from R/task-design.R and R/task-timing.R.

#include "r_convert.h"
#include "regress/task_fit.h"
#include "regress/timing.h"

using namespace neuroica;
using Rcpp::as;
using Rcpp::Named;

namespace {

// `condition` counts from 1.
std::vector<Event> as_events(const Rcpp::List& table) {
  const auto column = [&](const char* name) {
    return as<std::vector<double>>(table[name]);
  };
  const std::vector<double> onsets = column("onset");
  const std::vector<double> durations = column("duration");
  const std::vector<double> weights = column("modulation");
  const std::vector<int> conditions = r::as_indices(table["condition"]);
  std::vector<Event> events;
  for (size_t i = 0; i < onsets.size(); ++i) {
    events.push_back({onsets[i], durations[i], weights[i],
                      static_cast<size_t>(conditions[i])});
  }
  return events;
}

TaskDesign as_design(const Rcpp::List& design) {
  return {r::as_mat(design["basis"]), as<size_t>(design["n_task"]),
          as<std::vector<int>>(design["gaps"]), r::as_mat(design["solver"]),
          as<double>(design["freedom"])};
}

Rcpp::List fit_subject(Team& team, const Rcpp::List& runs,
                       const Smoother* smoother) {
  std::optional<TaskFit> fit;
  arma::mat coefficients;
  for (const Rcpp::List run : runs) {
    const Data data = r::as_data(run["data"]);
    const TaskDesign design = as_design(run);
    if (!fit) fit.emplace(design.solver.n_rows, data.n_voxels());
    coefficients = arma::join_cols(
        coefficients, add_task_run(team, data, design, smoother, *fit));
    team.advance();
  }
  if (!fit) Rcpp::stop("A subject must have a run.");
  return Rcpp::List::create(
      Named("estimates") = r::to_matrix(fit->estimates),
      Named("errors") = r::to_matrix(arma::sqrt(fit->variances)),
      Named("freedom") =
          r::to_matrix(2 * arma::square(fit->variances) / fit->uncertainties),
      Named("r_squared") = r::to_matrix(fit->explained / fit->total),
      Named("autocorrelation") = r::to_matrix(coefficients));
}

}  // namespace

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_event_regressors(const Rcpp::List& events,
                                         size_t n_conditions,
                                         const std::vector<double>& times,
                                         bool as_slope) {
  return r::to_matrix(
      event_regressors(as_events(events), n_conditions, times, as_slope));
}

// Each of the `subjects` is a list of runs: their designs, with their `data`.
// The `kernel` smooths the noise's autocorrelation, unless it is empty.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_fit_task(const Rcpp::List& engine, const Rcpp::List& subjects,
                        const Rcpp::List& kernel) {
  const Smoothing smoothing = r::as_smoothing(kernel);
  Team team = r::start(engine);
  team.begin_stage("Fitting the task");
  const Smoother smoother(team, smoothing);
  Rcpp::List results;
  for (const Rcpp::List runs : subjects)
    results.push_back(
        fit_subject(team, runs, smoothing.empty() ? nullptr : &smoother));
  return results;
}

// Shifts x runs.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_shift_evidence(const Rcpp::List& engine,
                                       const Rcpp::List& runs,
                                       const std::vector<double>& shifts) {
  std::vector<TimedRun> timed;
  for (const Rcpp::List run : runs) {
    timed.push_back({r::view_of(run["series"]), r::as_mat(run["nuisance"]),
                     as<std::vector<int>>(run["gaps"]),
                     as<std::vector<double>>(run["times"]),
                     as_events(run["events"]),
                     as<size_t>(run["n_conditions"])});
  }
  Team team = r::start(engine);
  arma::mat evidence(shifts.size(), timed.size());
  team.for_each(timed.size(), [&](size_t i, size_t) {
    evidence.col(i) = shift_evidence(team, timed[i], shifts);
  });
  return r::to_matrix(evidence);
}
