# The studies that errors.R counts. A setting's draw() gives the arguments of
# one call to group_test(). Skewed errors are chi-squared with 4 degrees of
# freedom, whose skewness is 1.4, unless a setting says otherwise.

normal <- function(n, voxels) matrix(stats::rnorm(n * voxels), n)

skewed <- function(n, voxels, skewness = sqrt(2)) {
  shape <- 4 / skewness^2
  matrix(stats::rgamma(n * voxels, shape) - shape, n) / sqrt(shape)
}

cube <- c(16, 16, 16)

# A Gaussian blur of one voxel along each axis.
smooth <- function(n, voxels) {
  blur <- stats::dnorm(outer(1:16, 1:16, `-`))
  values <- normal(n, voxels)
  for (axis in 1:3) {
    values <- crossprod(matrix(values, 16), blur)
  }
  matrix(values, n)
}

setting <- function(draw, errors = "either", studies = 2000, bounded = TRUE) {
  list(draw = draw, errors = errors, studies = studies, bounded = bounded)
}

groups <- function(
  sizes,
  spreads = 1,
  noise = normal,
  voxels = 4096,
  effect = 0
) {
  group <- rep(seq_along(sizes), sizes)
  function() {
    x <- noise(sum(sizes), voxels) * rep_len(spreads, length(sizes))[group]
    x[, 1] <- x[, 1] + effect * group
    list(x = x, formula = ~group, data = data.frame(group = letters[group]))
  }
}

slope <- function(voxels = 4096) {
  function() {
    age <- stats::runif(40)
    list(
      x = normal(40, voxels) * exp(2 * age),
      formula = ~age,
      data = data.frame(age)
    )
  }
}

one_sample <- function(n, noise = normal, ...) {
  \() list(x = noise(n, 4096, ...), formula = ~1)
}

# Age differs between the groups, and age and site have effects.
with_nuisance <- function(draw, ...) {
  function() {
    study <- draw()
    n <- nrow(study$x)
    age <- stats::rnorm(n) + (study$data$group == "a")
    site <- rep_len(1:3, n)
    study$x <- study$x + cbind(age, site) %*% normal(2, ncol(study$x))
    study$data <- list2DF(c(study$data, list(age = age, site = letters[site])))
    study$formula <- ~ age + site + group
    utils::modifyList(study, list(...))
  }
}

# Subjects differ much more than their sessions do.
repeated <- function(
  formula,
  sizes,
  sessions = c(1, 1),
  spreads = c(1, 1),
  noise = normal,
  missing = 0,
  ...
) {
  function() {
    data <- expand.grid(
      session = seq_along(sessions),
      subject = seq_len(sum(sizes))
    )
    group <- rep(seq_along(sizes), sizes)[data$subject]
    data$group <- letters[group]
    own <- 3 * normal(sum(sizes), 4096)[data$subject, ]
    x <- (own + noise(nrow(data), 4096) * sessions[data$session]) *
      spreads[group]
    kept <- sort(sample(nrow(data), nrow(data) - missing))
    list(x = x[kept, ], formula = formula, data = data[kept, ], ...)
  }
}

in_cube <- function(draw, ...) {
  \() c(draw(), list(mask = array(TRUE, cube), ...))
}

# Three networks in runs whose noise is larger in the small group.
networks <- function() {
  group <- rep(c("a", "b"), c(10, 20))
  maps <- smooth(3, 4096)
  runs <- lapply(group, function(own) {
    normal(5, 3) %*% maps + smooth(5, 4096) * if (own == "a") 1.5 else 1
  })
  study <- neuroica::fmri_study(runs, array(TRUE, cube))
  list(
    x = neuroica::dual_regression(study, maps),
    formula = ~group,
    data = data.frame(group)
  )
}

all_errors <- c("exchangeable", "symmetric", "either")
small <- \(draw, ...) setting(draw, all_errors, ...)

list(
  `100 voxels: 20 against 20` = small(groups(c(20, 20), voxels = 100)),
  `100 voxels: 10 against 30, 1.5 times as variable` = small(groups(
    c(10, 30),
    c(1.5, 1),
    voxels = 100
  )),
  `100 voxels: 10 against 30, 3 times as variable` = small(groups(
    c(10, 30),
    c(3, 1),
    voxels = 100
  )),
  `100 voxels: 10 against 30, skewed` = small(groups(
    c(10, 30),
    noise = skewed,
    voxels = 100
  )),
  `100 voxels: a slope, with growing spread` = small(slope(100)),
  `100 voxels: power, 20 against 20` = small(
    groups(c(20, 20), voxels = 100, effect = 1.4),
    bounded = FALSE
  ),
  `20 against 20` = setting(groups(c(20, 20))),
  `10 against 30, 1.5 times as variable` = setting(groups(
    c(10, 30),
    c(1.5, 1)
  )),
  `10 against 30, 3 times as variable` = setting(groups(c(10, 30), c(3, 1))),
  `10 against 30, a third as variable` = setting(groups(c(10, 30), c(1, 3))),
  `6 against 12, twice as variable` = setting(groups(c(6, 12), c(2, 1))),
  `10 against 30, skewed` = setting(groups(c(10, 30), noise = skewed)),
  `A slope, with growing spread` = setting(slope()),
  `Three groups of 8, 12 and 20` = setting(groups(c(8, 12, 20))),
  `Three groups, spreads 3, 2 and 1` = setting(groups(c(8, 12, 20), 3:1)),
  `Three groups, skewed` = setting(groups(c(8, 12, 20), noise = skewed)),
  `Nuisance: 20 against 20` = setting(with_nuisance(groups(c(20, 20)))),
  `Nuisance: 10 against 30, twice as variable` = setting(with_nuisance(groups(
    c(10, 30),
    2:1
  ))),
  `Nuisance: 10 against 30, skewed` = setting(with_nuisance(groups(
    c(10, 30),
    noise = skewed
  ))),
  `Nuisance: t and F in one family` = setting(with_nuisance(
    groups(c(15, 25), 2:1),
    formula = ~ age * group + site * group,
    test = c("age:group", "group:site")
  )),
  `Paired: 20 subjects` = setting(repeated(~session, 20)),
  `Paired: skewed differences` = setting(repeated(
    ~session,
    20,
    c(1, 2),
    noise = skewed
  )),
  `Paired: interaction, 10 against 20, unequal` = setting(repeated(
    ~ group * session,
    c(10, 20),
    spreads = 2:1
  )),
  `Paired: group, unequal, 6 sessions missing` = setting(repeated(
    ~ session + group,
    c(10, 20),
    spreads = 2:1,
    missing = 6
  )),
  `Paired: three sessions, spreads 1, 2 and 3` = setting(repeated(
    ~session,
    15,
    1:3
  )),
  `One sample of 20` = setting(one_sample(20)),
  `One sample of 20, skewness 0.2` = setting(one_sample(20, skewed, 0.2)),
  `One sample of 20, skewness 0.95` = setting(one_sample(20, skewed, 0.95)),
  `One sample of 50, skewness 2` = setting(one_sample(50, skewed, 2)),
  `TFCE: one sample of 20` = setting(in_cube(one_sample(20, smooth))),
  `TFCE: 10 against 30, twice as variable` = setting(in_cube(groups(
    c(10, 30),
    2:1,
    smooth
  ))),
  `Cluster mass: 10 against 30, twice as variable` = setting(in_cube(
    groups(c(10, 30), 2:1, smooth),
    method = "cluster"
  )),
  `TFCE: three networks, 10 against 20, unequal` = setting(networks),
  `Skewed and unequal: 10 against 30` = setting(
    groups(c(10, 30), 2:1, skewed),
    bounded = FALSE
  )
)
