# A task's model: all that does not depend on the data's values.
#   conditions, contrasts  their names, and the contrasts' weights as rows
#   events, tr             each run's
#   tested                 the estimates that are tested by default
#   derivative, shift      as the user gave them
# Its estimates are those of the conditions, and then those of the contrasts.

task_model <- function(x, events, tr, contrasts, derivative, column, shift) {
  tr <- series_tr(x, tr, "A task")
  ends <- unlist(Map(scan_end, x$timelines, tr, seq_along(tr)))
  events <- lapply(run_events(events, x, ends, column), function(own) {
    own$onset <- own$onset + shift
    own
  })
  conditions <- levels(events[[1]]$condition)
  contrasts <- condition_contrasts(contrasts, conditions, "contrasts")
  model <- list(
    conditions = conditions,
    contrasts = contrasts,
    events = events,
    tr = tr,
    derivative = derivative,
    shift = shift
  )
  # A contrast that is one condition has that condition's estimate.
  weights <- estimate_weights(model)
  twins <- duplicated(estimate_labels(model))
  if (any(weights[twins, ] != weights[estimate_labels(model)[twins], ])) {
    abort_input("Each of the {.arg contrasts} needs a name of its own.")
  }
  model$tested <- unique(
    if (nrow(contrasts) > 0) rownames(contrasts) else conditions
  )
  model$contrasts <- weights[!twins, , drop = FALSE][
    -seq_along(conditions),
    ,
    drop = FALSE
  ]
  model
}

estimate_labels <- function(model) {
  c(model$conditions, rownames(model$contrasts))
}

# Estimates x conditions.
estimate_weights <- function(model) {
  weights <- rbind(diag(length(model$conditions)), model$contrasts)
  with_names(weights, estimate_labels(model), model$conditions)
}

# Kept volumes x conditions.
run_regressors <- function(model, run, timeline, as_slope = FALSE) {
  values <- cpp_event_regressors(
    model$events[[run]],
    length(model$conditions),
    kept_times(timeline, model$tr[run]),
    as_slope
  )
  with_names(values, columns = model$conditions)
}

# A run's design as src/regress/task_fit.h takes it, with a `solver` for the
# conditions and the `information` that it has of each, which is 0 for one that
# it lacks. Fitting what cleaning removed beside the regressors cleans them as
# it did the data.
run_design <- function(model, run, timeline, label, is_voxelwise) {
  nuisance <- nuisance_basis(timeline)
  regressors <- run_regressors(model, run, timeline)
  unit <- max(abs(model$events[[run]]$modulation), 0)
  present <- which(colSums(regressors^2) > 1e-6 * unit^2)
  task <- regressors[, present, drop = FALSE]
  if (model$derivative) {
    slopes <- run_regressors(model, run, timeline, TRUE)[,
      present,
      drop = FALSE
    ]
    task <- cbind(task, orthogonal_slopes(slopes, task, nuisance))
  }
  n_columns <- ncol(nuisance) + ncol(task)
  # A removal that is not aggressive takes from the voxels, and not from
  # networks.
  lost <- if (is_voxelwise) {
    nrow(task) - ncol(nuisance) - timeline$freedom
  } else {
    0
  }
  freedom <- nrow(task) - n_columns - lost
  if (freedom < 1) {
    abort_input(
      "Run {.val {label}} has too few volumes, after those that cleaning uses
       up, for {ncol(task)} regressor{?s}."
    )
  }
  # The nuisance is orthonormal already, and after a low-pass it is large. A
  # second round removes what rounding left of the first.
  plain <- qr(without_span(without_span(task, nuisance), nuisance), tol = 0)
  is_lost <- abs(diag(plain$qr)) <= 1e-7 * sqrt(colSums(task^2))
  if (any(is_lost)) {
    abort_input(
      "In run {.val {label}}, condition {.val {colnames(task)[is_lost][1]}}
       can't be told from the other conditions, the baseline and the confounds."
    )
  }
  solver <- matrix(0, ncol(regressors), n_columns)
  if (length(present) > 0) {
    inverse <- backsolve(qr.R(plain), diag(ncol(task)))
    solver[present, -seq_len(ncol(nuisance))] <- inverse[seq_along(present), ]
  }
  list(
    basis = cbind(nuisance, qr.Q(plain)),
    n_task = ncol(task),
    gaps = diff(kept_volumes(timeline)),
    freedom = freedom,
    solver = solver,
    information = finite_or_zero(1 / rowSums(solver^2))
  )
}

# Each derivative, less its own condition's regressor. So it takes up a response
# that is early or late, and leaves the estimate its meaning.
orthogonal_slopes <- function(slopes, regressors, nuisance) {
  cleaned <- without_span(regressors, nuisance)
  shares <- finite_or_zero(colSums(slopes * cleaned) / colSums(cleaned^2))
  slopes - regressors * rep(shares, each = nrow(slopes))
}

# The designs of one subject's `runs`, whose solvers give their shares of each
# estimate. A run's share of a condition is by its information. The attribute
# `lacking` marks the estimates that need a condition which no run has.
subject_designs <- function(model, x, runs, labels, is_voxelwise) {
  designs <- lapply(runs, function(run) {
    run_design(model, run, x$timelines[[run]], labels[run], is_voxelwise)
  })
  total <- Reduce(`+`, lapply(designs, \(design) design$information))
  weights <- estimate_weights(model)
  designs <- lapply(designs, function(design) {
    shares <- finite_or_zero(design$information / total)
    design$solver <- weights %*% (shares * design$solver)
    design
  })
  structure(designs, lacking = c(abs(weights) %*% (total == 0)) > 0)
}

# Fits each unit, and gives what `keep(fit)` makes of it. A fit has the matrices
# of src/r_task.cpp, and `read(run)` is a run as study_data() gives it.
fit_units <- function(model, x, read, keep, kernel = NULL) {
  units <- unname(split(seq_len(nrow(x$runs)), subject_units(x$runs)$of_run))
  labels <- run_names(x$runs)
  # Units share the making of a mesh's kernel, and their fits take about 10 MB
  # each.
  chunks <- in_chunks(units, 4)
  kept <- lapply(
    cli::cli_progress_along(chunks, "Fitting the task"),
    function(i) {
      designs <- lapply(
        chunks[[i]],
        subject_designs,
        model = model,
        x = x,
        labels = labels,
        is_voxelwise = !is.null(kernel)
      )
      subjects <- Map(
        \(own, runs) {
          Map(\(design, run) c(design, list(data = read(run))), own, runs)
        },
        designs,
        chunks[[i]]
      )
      Map(
        function(fit, own) {
          for (name in c("estimates", "errors", "freedom")) {
            fit[[name]][attr(own, "lacking"), ] <- NA
          }
          keep(fit)
        },
        core(cpp_fit_task, subjects, c(list(), kernel)),
        designs
      )
    }
  )
  do.call(c, kept)
}
