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
#' 0 s, or at the `StartTime` that fMRIPrep's sidecar gives after slice timing
#' correction. The regressors are cleaned as the data were.
#'
#' The fit is by generalised least squares with first-order autoregressive
#' noise, whose coefficient is found for each run and network by restricted
#' maximum likelihood. A subject's runs are averaged within session, with
#' weights by how much of the condition they hold.
#'
#' @param x A dual regression. For the methods, a result of `fit_task()`.
#' @param events BIDS events, with `onset` and `duration` in seconds and the
#'   condition as `trial_type`: a data frame or a CSV or TSV file for each run,
#'   or one for all. They are in the order of the runs, unless their names or
#'   file names tell which run each belongs to. Rows with no `trial_type` are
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
  require_dual(x)
  runs <- x$runs
  tr <- if (is.null(tr)) {
    trusted_tr(runs, "A task")
  } else {
    check_tr(tr, nrow(runs))
  }
  events <- run_events(events, runs, tr, x$excluded)
  conditions <- levels(events[[1]]$condition)
  fits <- lapply(seq_len(nrow(runs)), function(i) {
    cleaning <- x$cleanings[[i]]
    kept <- cleaning$kept %||% seq_len(runs$volumes[i])
    start <- x$history$study$motion[[i]]$start_time %||% 0
    regressors <- task_regressors(events[[i]], start + tr[i] * (kept - 1))
    fit_run(
      x$time_courses[[i]],
      nuisance_basis(cleaning, length(kept)),
      regressors,
      kept,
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

task_features <- function(x, chosen, by_condition) {
  estimates <- x$estimates[, chosen, , drop = FALSE]
  if (by_condition) {
    return(list(
      values = matrix(aperm(estimates, c(1, 3, 2)), ncol = length(chosen)),
      table = new_table(component = x$components[chosen], feature = "estimate")
    ))
  }
  list(
    values = matrix(aperm(estimates, c(1, 3, 2)), nrow(estimates)),
    table = new_table(
      component = rep(x$components[chosen], each = length(x$conditions)),
      feature = x$conditions
    )
  )
}

#' @rdname fit_task
#' @export
tidy.neuroica_task <- function(x, ...) {
  subject_rows(
    check_version(x),
    component = rep(x$components, each = length(x$conditions)),
    condition = x$conditions,
    estimate = c(aperm(x$estimates))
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
      list(component = x$components),
      stats::setNames(lapply(asplit(means, 2), c), x$conditions)
    ))
  )
}
