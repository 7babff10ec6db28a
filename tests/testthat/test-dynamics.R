# Windows x edges of one run, by base R.
plain_windows <- function(x, volumes, width) {
  firsts <- seq(volumes[1], max(volumes) - width + 1)
  taper <- \(lags) {
    (pnorm(lags, -0.5, 3) - pnorm(lags, width - 0.5, 3)) *
      (lags >= -6 & lags < width + 6)
  }
  z <- lapply(firsts, function(first) {
    weights <- taper(volumes - first)
    if (sum(weights) >= sum(taper(-6:(width + 5))) / 2) {
      r <- stats::cov.wt(x, weights, cor = TRUE)$cor
      atanh(r[lower.tri(r)])
    }
  })
  do.call(rbind, z)
}

test_that("states are the k-medians of plainly computed windows", {
  set.seed(1)
  series <- switching_series(4, 150, 13, 2, c(30, 50))$series
  censored <- \(i) c(3, 40 + seq_len(8 * i))
  study <- censored_study(series, censored)
  windows <- do.call(
    rbind,
    lapply(1:4, function(i) {
      kept <- setdiff(1:150, censored(i))
      plain_windows(series[[i]][kept, ], kept, 20)
    })
  )
  for (set in engine_info()$available) {
    withr::local_options(neuroica.instruction_set = set)
    found <- dynamic_connectivity(study, 40, 3, seed = 1)
    states <- tidy(found, "windows")$state
    expect_length(states, nrow(windows))
    rounded <- round(50 * windows)
    distances <- sapply(1:3, function(state) {
      own <- rounded[states == state, ]
      colSums(abs(t(rounded) - apply(own, 2, quantile, 0.5, type = 1)))
    })
    expect_gt(mean(max.col(-distances, "first") == states), 0.995)
    expect_equal(
      found$choice$distance,
      mean(apply(distances, 1, min)) / 50 / 78,
      tolerance = 1e-3
    )
    matrix <- as.matrix(found, 2)
    expect_lt(
      max(abs(matrix[lower.tri(matrix)] - colMeans(windows[states == 2, ]))),
      0.003
    )
  }
})

test_that("planted states are recovered, and their number", {
  set.seed(2)
  planted <- switching_series(16)
  found <- dynamic_connectivity(planted$series, states = 2:5, tr = 2, seed = 1)
  expect_identical(glance(found)$states, 3L)
  truth <- t(sapply(planted$states, tabulate, 3)) / 300
  expect_gt(min(apply(cor(truth, occupancies(found)), 1, max)), 0.95)
  expect_lt(glance(found)$p, 0.001)
  expect_false(is.unsorted(-colMeans(occupancies(found))))
  # A window's time is that of its middle.
  windows <- subset(tidy(found, "windows"), subject == "sub-01")
  expect_identical(range(windows$time), c(29, 569))

  withr::local_options(neuroica.threads = 1)
  again <- dynamic_connectivity(planted$series, states = 2:5, tr = 2, seed = 1)
  expect_identical(again, found)
  withr::local_options(neuroica.window_bytes = 1e5)
  thinned <- dynamic_connectivity(planted$series, states = 3, tr = 2, seed = 1)
  expect_gt(
    mean(tidy(thinned, "windows")$state == tidy(found, "windows")$state),
    0.99
  )
})

test_that("measures follow from the sequences, and no visit bridges runs", {
  set.seed(3)
  series <- switching_series(3, 60)$series
  names(series) <- c("z", "a", "z")
  found <- dynamic_connectivity(series, 20, 3, tr = c(2, 2, 1), seed = 1)
  found$sequences <- lapply(
    list(c(1, 1, 2, 1), c(3, 3), c(1, 1, 1, 2)),
    \(states) list(time = seq_along(states), state = states)
  )
  expect_equal(
    tidy(found),
    data.frame(
      subject = rep(c("z", "a"), each = 3),
      state = rep(1:3, 2),
      occupancy = c(9 / 12, 3 / 12, 0, 0, 0, 1),
      dwell = c(3, 1.5, 0, 0, 0, 4),
      visits = c(3, 2, 0, 0, 0, 1)
    )
  )
  changes <- subset(tidy(found, "transitions"), count > 0)
  expect_equal(changes$from, 1:2)
  expect_equal(changes$to, 2:1)
  expect_equal(changes$rate, c(10, 5))
  numbered <- dynamic_connectivity(unname(series), 20, 2, tr = 2)
  expect_equal(as.integer(unique(tidy(numbered)$subject)), 1:3)
})

test_that("stationary series match their surrogates, filtered or censored", {
  set.seed(4)
  studies <- list(
    \(x) fmri_study(x, tr = 2),
    \(x) fmri_study(x, tr = 2, high_pass = 0.01, low_pass = 0.1),
    \(x) censored_study(x, \(i) sample(150, 30)),
    \(x) {
      censored_study(
        x,
        \(i) sample(150, 10),
        3,
        high_pass = 0.01,
        low_pass = 0.1
      )
    }
  )
  for (make in studies) {
    study <- make(series_list(40, 150, 20, phi = 0.6))
    found <- glance(dynamic_connectivity(study, states = 2, seed = 1))
    expect_gt(found$p, 0.05)
    expect_gt(found$variance_ratio, 0.92)
  }
  expect_output(
    print(dynamic_connectivity(study, seed = 1)),
    "^<Dynamic connectivity>\nTest of stationarity.*no more than chance"
  )
})

test_that("a group's difference in occupancy is found, drawn and reported", {
  set.seed(5)
  planted <- switching_series(24, 200, n_states = 2)
  share <- vapply(planted$states, \(own) mean(own == 1), 0)
  data <- data.frame(
    subject = names(share),
    group = ifelse(share > median(share), "often", "rarely")
  )
  study <- fmri_study(planted$series, participants = data, tr = 2)
  found <- dynamic_connectivity(study, states = 2:3, seed = 1)
  result <- group_test(found, ~group, n_perm = 500, seed = 1)
  row <- subset(tidy(result), component == 1 & feature == "occupancy")
  fit <- lm(occupancy ~ group, subset(tidy(found), state == 1))
  expect_equal(row$estimate, coef(fit)[[2]])
  features <- \(...) {
    colnames(spatial_maps(group_test(found, ~group, n_perm = 50, ...)))
  }
  expect_identical(features(what = "dwell", components = 2), "2: dwell")
  expect_identical(
    features(what = "transitions"),
    c("1: to state 2", "2: to state 1")
  )
  expect_refusal(
    group_test(connectivity(study), ~group, what = "dwell"),
    "dynamic"
  )
  for (type in eval(formals(autoplot.neuroica_dynamics)$type)) {
    expect_draws(found, type)
  }
  expect_draws(result)
  page <- report_text(found)
  expect_match(page, "sequence of states")
  expect_match(page, "into 2 states \\(Allen et al. 2014\\), the number with")
  expect_match(report_text(result), "stationary surrogates")
})

test_that("windows that cannot be made are refused by their cause", {
  set.seed(6)
  series <- series_list(3, 60, 4)
  series[[2]] <- series[[2]][1:25, ]
  dynamics <- \(...) dynamic_connectivity(series, ..., tr = 2)
  expect_refusal(dynamics(), 'longer than the run "sub-02", of 50 s')
  expect_refusal(dynamics(4), "2 volumes")
  expect_refusal(dynamics(30, 1), "from 2 to 50")
  expect_refusal(dynamics(30, "five"), "states")
  expect_refusal(dynamic_connectivity(series), "repetition time")
  expect_refusal(dynamic_connectivity(series[2], 48, tr = 2), "2 windows")
  study <- censored_study(series[-2], \(i) if (i == 2) which(1:60 %% 3 > 0))
  expect_refusal(dynamic_connectivity(study), 'no window of "sub-03"')
  lone <- dynamic_connectivity(series[-2], 120, 2, tr = 2)
  expect_identical(glance(lone)$p, NA_real_)
  series[[3]][, 1] <- 0
  expect_identical(glance(dynamics(30))$k, 3L)
})
