# Error rates and power of tests of connections, and of dynamic states.
#
#   Rscript bench/connectivity-errors.R [edges] [power] [states] [stationarity]

script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE)[1])
here <- dirname(gsub("~+~", " ", script, fixed = TRUE))
tools <- file.path(here, "..", "tools")
setup <- source(file.path(tools, "setup.R"), new.env(), chdir = TRUE)$value

setup$install_neuroica()
made <- new.env()
sys.source(file.path(setup$root, "tests", "testthat", "helper-series.R"), made)

simulation <- source(
  file.path(setup$root, "bench", "simulation.R"),
  new.env()
)$value
studies <- simulation$studies
report <- simulation$report
children <- simulation$children

edge_tests <- list(
  voxel = list(),
  cluster = list(method = "cluster"),
  tfce = list(method = "tfce"),
  fdr = list(correction = "fdr")
)

test_edges <- function(edges, groups, options, formula = ~group) {
  data <- data.frame(
    subject = edges$subjects$subject,
    group = groups,
    level = rowMeans(edges$z)
  )
  do.call(
    neuroica::group_test,
    c(list(edges, formula, data = data, n_perm = 100), options)
  )
}

random_labels <- function() {
  series <- children()
  for (method in c("correlation", "partial", "tangent")) {
    edges <- neuroica::connectivity(series, method)
    tests <- if (method == "correlation") {
      edge_tests
    } else {
      edge_tests[c("voxel", "tfce")]
    }
    found <- studies(2000, function() {
      groups <- sample(rep(0:1, 50))
      vapply(
        tests,
        \(options) neuroica::glance(test_edges(edges, groups, options))$p,
        0
      )
    })
    report(paste("Random labels,", method), colMeans(found <= 0.05))
  }
}

# One group's values are raised among some regions, by a share of their standard
# deviation. Children differ most in their mean correlation, which makes the
# null's clusters large unless it is in the model.
planted_power <- function(edges, n_nodes, effect, formula) {
  pairs <- t(utils::combn(edges$k, 2))
  found <- studies(200, function() {
    groups <- sample(rep(0:1, 50))
    nodes <- sample(edges$k, n_nodes)
    planted <- which(pairs[, 1] %in% nodes & pairs[, 2] %in% nodes)
    edges$z[, planted] <- edges$z[, planted] +
      outer(groups, effect * apply(edges$z[, planted], 2, stats::sd))
    finds <- function(options) {
      result <- test_edges(edges, groups, options, formula)
      any(neuroica::spatial_maps(result, "p")[planted] <= 0.05)
    }
    vapply(edge_tests[1:3], finds, NA)
  })
  colMeans(found)
}

planted_subnetwork <- function() {
  series <- children()
  plain <- neuroica::connectivity(series)
  settings <- list(
    Correlation = list(plain, ~group),
    `Correlation, beside its mean` = list(plain, ~ level + group),
    Tangent = list(neuroica::connectivity(series, "tangent"), ~group)
  )
  for (name in names(settings)) {
    for (size in list(c(10, 0.4), c(25, 0.25))) {
      report(
        sprintf("%s: %d regions raised by %g", name, size[1], size[2]),
        planted_power(
          settings[[name]][[1]],
          size[1],
          size[2],
          settings[[name]][[2]]
        )
      )
    }
  }
}

planted_states <- function() {
  for (n_states in c(2, 3, 5)) {
    found <- studies(100, function() {
      planted <- made$switching_series(30, 300, 24, n_states)
      dynamics <- \(states) {
        neuroica::dynamic_connectivity(planted$series, states = states, tr = 2)
      }
      fit <- dynamics(n_states)
      truth <- t(vapply(planted$states, tabulate, integer(n_states), n_states))
      c(
        r = min(apply(stats::cor(truth, made$occupancies(fit)), 1, max)),
        dynamic = neuroica::glance(fit)$p <= 0.05,
        chosen = neuroica::glance(dynamics(2:7))$states == n_states
      )
    })
    report(
      paste(n_states, "planted states"),
      c(least_r = min(found[, 1]), colMeans(found))
    )
  }
}

# As another program would filter: before any volume is censored.
band_passed <- function(x) {
  n <- nrow(x)
  hertz <- pmin(0:(n - 1), n:1) / n / 2
  x[] <- Re(stats::mvfft(stats::mvfft(x) * (hertz > 0.01 & hertz < 0.08), TRUE))
  x[50 + 1:150, ]
}

stationary_settings <- function(n, k) {
  series <- \(phi = 0.6) made$series_list(n, 150, k, phi = phi)
  filtered <- \() lapply(made$series_list(n, 250, k, phi = 0.3), band_passed)
  study <- \(x, ...) neuroica::fmri_study(x, tr = 2, ...)
  scattered <- \(i) sample(150, 30)
  bursts <- \(i) outer(sample(146, 5), 0:4, `+`)
  own <- \(censored, ...) {
    made$censored_study(
      series(),
      censored,
      ...,
      high_pass = 0.01,
      low_pass = 0.1
    )
  }
  list(
    White = \() study(series(0)),
    Autocorrelated = \() study(series()),
    `Band-passed here` = \() study(series(), high_pass = 0.01, low_pass = 0.08),
    `Band-passed before` = \() study(filtered()),
    `A fifth censored` = \() made$censored_study(series(), scattered),
    `Unlike spectra, a fifth censored` = \() {
      made$censored_study(series(c(0.2, 0.8)), scattered)
    },
    `Band-passed before, a fifth censored` = \() {
      made$censored_study(filtered(), scattered)
    },
    `Band-passed before, bursts censored` = \() {
      made$censored_study(filtered(), bursts)
    },
    `Bursts censored, 12 confounds` = \() {
      made$censored_study(series(), bursts, 12)
    },
    `Band-passed here, a fifth censored` = \() own(scattered),
    `Band-passed here, bursts, 3 confounds` = \() own(bursts, 3)
  )
}

# Small studies show the rate, and large ones the surrogates' bias.
stationary_series <- function() {
  for (size in list(c(2000, 6, 8), c(20, 100, 40))) {
    settings <- stationary_settings(size[2], size[3])
    for (name in simulation$chosen_settings(settings)) {
      found <- studies(size[1], function() {
        fit <- neuroica::dynamic_connectivity(settings[[name]](), states = 2)
        c(rate = fit$stationarity$p <= 0.05, ratio = fit$stationarity$ratio)
      })
      report(sprintf("%s, %d x %d", name, size[2], size[3]), colMeans(found))
    }
  }
}

parts <- list(
  edges = random_labels,
  power = planted_subnetwork,
  states = planted_states,
  stationarity = stationary_series
)
simulation$run_chosen(parts)
