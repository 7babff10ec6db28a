#' Networks' responses to a task
#'
#' Regresses each run's stage-1 time courses on its events, convolved with a
#' haemodynamic response.
#'
#' The response is the Gamma(6) density minus a sixth of the Gamma(16) density,
#' for 30 s, scaled as in the lab: its samples at 0, 2, ... s peak at 1. An
#' event with a `duration` of 0 adds one response, and a longer one adds one for
#' each second. So an estimate is the peak that a brief event, or one second of
#' stimulation, evokes. The file's first volume, even if it was dropped, is at
#' the `StartTime` of its sidecar, else at its header's `toffset` or
#' `SeriesStart`, and else at 0 s. Volumes that XCP-D or [write_runs()] left out
#' keep their places in time. The regressors are cleaned as the data were.
#'
#' The fit is by generalised least squares with first-order autoregressive
#' noise, whose coefficient is found for each run and network by restricted
#' maximum likelihood. A subject's runs are averaged within session, with
#' weights by how much of the condition they hold.
#'
#' @param x A dual regression. For the methods, a result of `fit_task()`.
#' @param events BIDS events, with `onset` and `duration` in seconds and the
#'   condition as `trial_type`: a data frame or a CSV or TSV file for each run,
#'   or one for all. They are paired with the runs by their names or file names
#'   (see [neuroica-pairing]), and one table may hold many runs' events in rows
#'   with a `subject`, `session` or `run`. Rows whose `trial_type` is `n/a` are
#'   left out.
#' @param tr The repetition time in seconds, if not the study's.
#' @param ... Not used.
#' @return A `neuroica_task`, which [group_test()] takes. `tidy()` has a row for
#'   each `subject`, `component` and `condition`, with the `estimate` and the
#'   participants' columns. It is `NA` for a condition that a subject never had.
#' @export
#' @examples
#' lab <- lab_data()
#' subjects <- dual_regression(lab$run, lab$maps)
#' events <- data.frame(
#'   onset = seq(20, 380, by = 40),
#'   duration = 0,
#'   trial_type = c("first", "second")
#' )
#' tidy(fit_task(subjects, events, tr = 2))
fit_task <- function(x, events, tr = NULL) {
  x <- complete_series(check_series(x), "A task")
  runs <- x$runs
  tr <- series_tr(x, tr, "A task")
  events <- run_events(
    events,
    x,
    unlist(Map(scan_end, x$timelines, tr, seq_along(tr)))
  )
  conditions <- levels(events[[1]]$condition)
  fits <- lapply(seq_len(nrow(runs)), function(i) {
    timeline <- x$timelines[[i]]
    fit_run(
      x$time_courses[[i]],
      nuisance_basis(timeline),
      task_regressors(events[[i]], kept_times(timeline, tr[i])),
      kept_volumes(timeline),
      i
    )
  })
  estimates <- lapply(seq_along(conditions), function(j) {
    average_runs(
      do.call(rbind, lapply(fits, \(fit) fit$estimates[j, ])),
      vapply(fits, \(fit) fit$information[j], 0),
      runs
    )
  })
  task <- new_subject_result(
    "neuroica_task",
    x,
    conditions = conditions,
    estimates = array(
      unlist(estimates),
      c(nrow(x$subjects), x$k, length(conditions))
    ),
    autocorrelation = do.call(rbind, lapply(fits, \(fit) fit$autocorrelation))
  )
  task$estimates[is.nan(task$estimates)] <- NA
  task
}

# `f` is the gamma density for the response, or its integral for a step's.
gamma_response <- function(f, seconds) {
  peak <- stats::dgamma(6, 6) - stats::dgamma(6, 16) / 6
  (f(seconds, 6) - f(seconds, 16) / 6) / peak
}

response_length <- 30

# Times x conditions.
task_regressors <- function(events, times) {
  lags <- outer(-events$onset, times, `+`)
  # Most lags lie before a response or after it, where a step's is constant.
  step <- function(lags) {
    rising <- lags > 0 & lags < response_length
    values <- (lags > 0) * gamma_response(stats::pgamma, response_length)
    replace(values, rising, gamma_response(stats::pgamma, lags[rising]))
  }
  responses <- step(lags) - step(lags - events$duration)
  brief <- lags[events$duration == 0, ]
  responses[events$duration == 0, ] <- gamma_response(stats::dgamma, brief) *
    (brief <= response_length)
  belongs <- outer(events$condition, levels(events$condition), `==`)
  colnames(belongs) <- levels(events$condition)
  crossprod(responses, belongs)
}

# Conditions x components. A condition that the run lacks has no information.
# Fitting what cleaning removed beside the regressors cleans them as it did the
# data.
fit_run <- function(courses, nuisance, regressors, kept, number) {
  present <- colSums(regressors^2) > 1e-6
  design <- cbind(nuisance, regressors[, present, drop = FALSE])
  own <- -seq_len(ncol(nuisance))
  plain <- qr(design)
  if (plain$rank < ncol(design) || nrow(design) <= ncol(design)) {
    abort_input(
      "In run {number}, condition {.val {colnames(design)[rev(plain$pivot)[1]]}}
       can't be told from the
       other conditions, the baseline and the confounds."
    )
  }
  fit <- fit_autoregressive(courses, plain, diff(kept))
  estimates <- matrix(0, ncol(regressors), ncol(courses))
  estimates[present, ] <- fit$coefficients[own, ]
  information <- replace(
    numeric(length(present)),
    present,
    1 / diag(chol2inv(qr.R(plain)))[own]
  )
  list(
    estimates = estimates,
    information = information,
    autocorrelation = fit$rho
  )
}

# One grid of coefficients serves all the columns of `y`. `plain` is the QR
# decomposition of the design, and `gaps` are the steps between its rows, in
# volumes. On orthonormal columns and plain residuals the normal equations lose
# no accuracy.
fit_autoregressive <- function(y, plain, gaps) {
  grid <- c(seq(-0.4, 0.9, by = 0.05), 0.93, 0.96, 0.98)
  own <- seq_len(plain$rank)
  values <- cbind(qr.Q(plain), qr.resid(plain, y))
  # A row's innovation is itself less a share of the last, by the gap to that.
  steps <- lapply(split(seq_along(gaps), gaps), function(rows) {
    product <- \(i, j) {
      cross(
        values[rows + i, , drop = FALSE],
        values[rows + j, , drop = FALSE]
      )
    }
    mixed <- product(1, 0)
    list(
      gap = gaps[rows[1]],
      now = product(1, 1),
      mixed = mixed + t(mixed),
      last = product(0, 0)
    )
  })
  first <- tcrossprod(values[1, ])
  fits <- lapply(grid, function(rho) {
    sums <- first
    for (step in steps) {
      carried <- rho^step$gap
      sums <- sums +
        (step$now - carried * step$mixed + carried^2 * step$last) /
          (1 - carried^2)
    }
    root <- chol.default(sums[own, own])
    fitted <- backsolve(root, sums[own, -own, drop = FALSE], transpose = TRUE)
    squares <- pmax.int(diag(sums)[-own] - colSums(fitted^2), 0)
    list(
      root = root,
      fitted = fitted,
      deviance = (nrow(y) - plain$rank) *
        log(squares) +
        sum(log(1 - rho^(2 * gaps))) +
        2 * sum(log(diag(root)))
    )
  })
  best <- apply(do.call(cbind, lapply(fits, \(fit) fit$deviance)), 1, which.min)
  changes <- lapply(seq_along(best), \(j) {
    backsolve(fits[[best[j]]]$root, fits[[best[j]]]$fitted[, j])
  })
  list(
    coefficients = qr.coef(plain, y) +
      backsolve(qr.R(plain), do.call(cbind, changes)),
    rho = grid[best]
  )
}

# With `condition` in the formula each subject has a row for each condition.
#' @export
test_input.neuroica_task <- function(x, what, components, mask, formula) {
  require_maps(what)
  chosen <- analysed_components(x, components)
  labels <- x$components[chosen]
  estimates <- aperm(x$estimates[, chosen, , drop = FALSE], c(1, 3, 2))
  if (!"condition" %in% all.vars(formula)) {
    grid <- feature_grid(rep(labels, each = length(x$conditions)), x$conditions)
    return(feature_input(
      x,
      matrix(estimates, nrow(estimates)),
      new_space(grid),
      mask
    ))
  }
  values <- matrix(estimates, ncol = length(chosen))
  input <- feature_input(
    x,
    values,
    new_space(feature_grid(labels, "estimate")),
    mask
  )
  input$participants <- input$participants %||% list2DF(nrow = nrow(values))
  input$participants$condition <- rep(
    factor(x$conditions, x$conditions),
    each = nrow(x$subjects)
  )
  input
}

#' @export
as_step.neuroica_task <- function(x) list(features = new_step(x, "conditions"))

#' @export
methods_text.neuroica_task <- function(step) {
  sprintf(
    "The time courses were regressed on the events of %s, convolved with a
     double-gamma response, with first-order autoregressive noise.",
    and_list(step$conditions)
  )
}

#' @rdname fit_task
#' @export
tidy.neuroica_task <- function(x, ...) {
  subject_rows(
    current(x),
    c(
      component_columns(x, rep(x$components, each = length(x$conditions))),
      list(condition = x$conditions, estimate = c(aperm(x$estimates)))
    )
  )
}

#' @export
glance.neuroica_task <- function(x, ...) {
  glance_sizes(x, k = x$k, conditions = length(x$conditions))
}

#' @export
overview.neuroica_task <- function(x) {
  means <- colMeans(x$estimates, na.rm = TRUE)
  new_overview(
    heading(x, "Task", "Mean estimates:"),
    list2DF(c(
      component_columns(x),
      stats::setNames(lapply(asplit(means, 2), c), x$conditions)
    ))
  )
}
