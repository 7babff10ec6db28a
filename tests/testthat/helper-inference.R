# Slow, plain versions of what group_test() computes.

subject_table <- function(n = 24) {
  data.frame(
    group = rep(c("control", "patient"), c(n / 3, 2 * n / 3)),
    site = rep_len(c("a", "b", "c"), n),
    age = stats::runif(n, 20, 70)
  )
}

statistics <- function(..., what = "statistic") {
  drop(unname(spatial_maps(group_test(..., n_perm = 20, seed = 1), what)))
}

# A grid for a matrix's columns.
all_voxels <- function(...) array(TRUE, c(...))

touching <- function(dim, neighbours, voxels = seq_len(prod(dim))) {
  index <- arrayInd(voxels, dim)
  reach <- c(`6` = 1, `18` = 2, `26` = 3)[[as.character(neighbours)]]
  as.matrix(stats::dist(index, "maximum")) <= 1 &
    as.matrix(stats::dist(index, "manhattan")) <= reach
}

# For each voxel, the sum of `values` over its cluster among those `inside`.
cluster_sums <- function(inside, touch, values = inside) {
  sums <- numeric(length(inside))
  while (any(inside)) {
    members <- seq_along(inside) == which(inside)[1]
    repeat {
      grown <- inside & colSums(touch[members, , drop = FALSE]) > 0
      if (all(grown == members)) {
        break
      }
      members <- grown
    }
    sums[members] <- sum(values[members])
    inside <- inside & !members
  }
  sums
}

# TFCE of a map's upper tail, made exact by a step at each of its heights.
# `extent(inside)` gives the extent of each element's cluster, and 0 outside.
stepped_tfce <- function(map, extent, e = 0.5, h = 2) {
  heights <- sort(unique(c(0, map[map > 0])))
  steps <- diff(heights^(h + 1)) / (h + 1)
  scores <- 0 * map
  for (i in seq_along(steps)) {
    inside <- map >= heights[i + 1]
    scores <- scores + inside * extent(inside)^e * steps[i]
  }
  scores
}

extent_among <- function(touch, extents = rep(1, nrow(touch))) {
  \(inside) cluster_sums(inside, touch, extents)
}

# Along a line a cluster is a run.
extent_on_line <- function(inside) {
  runs <- rle(inside)
  rep(runs$lengths * runs$values, runs$lengths)
}

# Rows are shuffles, the unshuffled data first, and columns the family.
plain_p <- function(scores) {
  maxima <- apply(scores, 1, max)
  sapply(scores[1, ], \(score) mean(maxima >= score - 1e-9))
}

all_flips <- function(n) as.matrix(expand.grid(rep(list(c(1, -1)), n)))

all_orders <- function(n) {
  orders <- as.matrix(expand.grid(rep(list(seq_len(n)), n)))
  orders <- orders[apply(orders, 1, anyDuplicated) == 0, ]
  unname(orders[do.call(order, asplit(orders, 2)), ])
}

pooled_t <- function(y, design) {
  fit <- stats::lm.fit(design, y)
  last <- ncol(design)
  variance <- colSums(fit$residuals^2) / fit$df.residual
  fit$coefficients[last, ] /
    sqrt(variance * solve(crossprod(design))[last, last])
}

hc2_t <- function(y, design) {
  weights <- solve(crossprod(design), t(design))[ncol(design), ]
  squares <- stats::lm.fit(design, y)$residuals^2 /
    (1 - stats::hat(design, FALSE))
  drop(weights %*% y) / sqrt(drop(weights^2 %*% squares))
}

wald_f <- function(fit, columns, covariance) {
  b <- stats::coef(fit)[columns]
  drop(b %*% solve(covariance[columns, columns], b)) / length(b)
}

# The response by a sum over twentieths of a second.
plain_regressor <- function(onsets, duration, times) {
  response <- \(s) (dgamma(s, 6) - dgamma(s, 16) / 6) * (s <= 30)
  moments <- outer(onsets, seq(0.025, duration, by = 0.05), `+`)
  sapply(times, \(t) sum(response(t - moments))) *
    0.05 /
    max(response(2 * 0:15))
}

# Times x conditions, for events whose duration is the same within a condition.
task_regressors <- function(events, times) {
  sapply(split(events, events$trial_type), function(own) {
    plain_regressor(own$onset, own$duration[1], times)
  })
}
