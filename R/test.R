#' Group inference by permutation
#'
#' Fits one linear model to every voxel or feature, and tests its terms against
#' shuffled data. The corrected p-values control the family-wise error, or the
#' false discovery rate, over everything in the call: voxels, components, tails
#' and contrasts. A design that can't be tested, or can't reach a p of 0.05,
#' says so before any shuffling.
#'
#' @section The model:
#' Numeric covariates are centred, and a main effect is averaged over the
#' factors that it interacts with. A factor's columns are its later levels minus
#' the first, as in `patient - control`, and the intercept is the mean of its
#' levels. A term with one column gets a t statistic, and one with several an F.
#' Where a family mixes degrees of freedom, statistics are turned into the t of
#' the same tail probability before they are enhanced and compared.
#'
#' A subject with a missing value is dropped and named, as is one that holds a
#' level of a nuisance factor alone. A voxel that is constant or fitted
#' perfectly gets a statistic of 0 and a p of 1.
#'
#' @section Errors:
#' The residuals of the model without the tested term are shuffled (Freedman and
#' Lane). The unshuffled data count as one shuffle. If there are no more than
#' `n_perm` distinct shuffles, each is made once.
#'
#' * `"exchangeable"` permutes, and pools the variance as [lm()] and FSL's
#'   `randomise` do. It fails badly where variances differ.
#' * `"symmetric"` flips signs, and uses the HC2 statistic: Welch's t for two
#'   groups, and the ordinary t for one. It fails where errors are skewed.
#' * `"either"` allows for both. It builds two nulls for the HC2 statistic and
#'   reports the larger p. One permutes, or flips signs where the design has
#'   nothing to permute, and so is exact where those are. The other is of
#'   *mirror flips*.
#'
#' A mirror flip takes each residual of the full model to its mirror image in a
#' skewed distribution, whose shape all the voxels estimate together. Skew makes
#' one tail of t heavy and the other light, so each tail of each contrast has
#' its own maximum, and their p-values are joined by the smallest (Westfall and
#' Young). So the tails' thresholds differ, and an effect in the heavy tail,
#' such as a negative mean under positive skew, is harder to find. A lone
#' feature shows little of its shape: under strong skew and unequal variance its
#' error rate can reach 0.08.
#'
#' TFCE scores 200 shuffles in full, and of 500 or more the rest only as far as
#' they can matter. Each corrected p up to 0.2 is then that of the full
#' computation, and a larger one has a standard error of about 0.03. Where every
#' permutation or sign flip is made, all are scored in full.
#'
#' @section The false discovery rate:
#' `correction = "fdr"` applies Benjamini and Hochberg's adjustment to every
#' voxel's own uncorrected p, the larger of the nulls'. A voxel that fewer than
#' ten shuffles reach takes that p from the pooled shuffles of all its
#' contrast's voxels, which resolve far smaller values than `1 / n_perm`.
#'
#' @section Runs that differ in length or cleaning:
#' Time courses are slow, so a slow confound or a filter takes more of their
#' variance than its degrees of freedom say, and a short run's amplitudes and
#' Fisher z are biased. Where subjects' runs differ, each network's
#' autocorrelation is estimated from all of them. It gives each run's expected
#' bias, whose difference from the mean subject's is taken out of amplitudes,
#' normalised maps and connections before they are tested. So estimates may
#' differ a little from those of `tidy(x)`'s values.
#'
#' [guided_ica()], tangent space and dynamic states depend on the degrees of
#' freedom in further ways. Where they differ along a tested term, their inverse
#' is added to the model, and a term that cannot be told from them is refused.
#'
#' @section Connections:
#' By default each connection is tested on its own, by the maximum statistic.
#' `method = "cluster"` is the network-based statistic (Zalesky et al. 2010),
#' and `"tfce"` its threshold-free form with E = 0.4 and H = 3. Those show that
#' a cluster holds an effect, and not that each of its connections does. They
#' are better at finding a subnetwork, unless subjects differ much in their
#' overall level of correlation, as without global signal regression. Then test
#' tangent vectors, or put each subject's mean in the model.
#'
#' @section Repeated measures, sites and families:
#' Subjects that repeat are blocks. A term is tested within them, with an
#' intercept for each, if that estimates it more precisely than their means do.
#' With two sessions `~ session` is the paired t, and `group:session` is Welch's
#' t on the differences. With more, each subject is a cluster (CR2), so
#' sphericity is not assumed. Any other term, such as an age that changes little
#' between sessions, is tested on the subjects' means, which are permuted only
#' among subjects with as many rows. To test change with age, use the time since
#' the first session.
#'
#' Sites get intercepts and bound the permutations, and their subjects are
#' flipped one by one. `~ 1` tests the mean of these sites' subjects. A term
#' that is constant within sites is tested on the sites' means.
#'
#' In families, lone subjects and siblings all inform the term. Each family is a
#' cluster (CR2) and is flipped as one. Only a comparison within complete
#' families, or between families of one size, can be permuted.
#'
#' @section FSL's design files:
#' `formula` may be the path of a `design.mat`. Then `test` is the path of its
#' `design.con`, or that and a `design.fts`. The rows go by position, in the
#' order of the images or of a result's subjects. The columns are used as they
#' are, except that a design of centred columns gets an intercept, as by
#' `randomise -D`. As in FSL each t contrast tests its upper tail, unless
#' `alternative` is given. `blocks` may be the path of a `design.grp`.
#'
#' @section Long tests:
#' With a `cache`, a test saves its progress there. Called again with the same
#' data, model and `seed`, it resumes, and gives the identical result. It saves
#' after every 5 s of work, or `options(neuroica.checkpoint_seconds)`. It stops
#' within a map only every 5,000 shuffles, or every 5 minutes if that is sooner.
#' Each test has one `.test` file, which is safe to delete, and the oldest go
#' once all exceed 2 GB.
#'
#' @section Means of subject maps:
#' Dual regression makes every subject's map resemble its network, even in pure
#' noise. A test of their mean is circular, so it gets a t map, as a
#' description, and no p-values.
#'
#' @param x What to test, with a row or an image for each subject or session:
#'   * a result of [dual_regression()], [parcellate()], [connectivity()],
#'     [dynamic_connectivity()] or [fit_task()];
#'   * 3-D images, as paths or a list, or as a data frame of `path`, `subject`
#'     and perhaps `session`; or one 4-D image. CIFTI scalar files serve too;
#'   * a subjects by features matrix or data frame.
#'
#'   IDs are the names or row names, or come from paths such as
#'   `sub-01/con_0001.nii`.
#' @param formula A one-sided formula, such as `~ age + group`. `~ 1` tests the
#'   mean. For a task result it may use `condition`, and otherwise each
#'   contrast or condition is tested on its own. Or FSL's design file: see
#'   below.
#' @param test Names of terms or of the model's columns, by default the last
#'   term; `"mean"` is the intercept. Or contrasts of a factor's levels, such as
#'   `"face - house"`. Or a named list of weights: a vector for t, or a matrix
#'   with a row for each part of an F. Those are over the model's columns, or
#'   are named after some columns or levels. A level stands for its fitted mean.
#' @param contrast For a result of [fit_task()], the conditions or contrasts to
#'   test, by name or as new texts.
#' @param data A data frame, or a CSV or TSV file. It adds to the study's
#'   participants, and is joined by ID: see [neuroica-pairing].
#' @param what For a dual regression, test its `"maps"` or each network's
#'   `"amplitude"`? The other choices are for [dynamic_connectivity()].
#' @param components The components to test, by the numbers or names that
#'   [tidy()][neuroica-tidiers] shows. `NULL` is all.
#' @param method What the maximum is taken of: `"tfce"`, threshold-free cluster
#'   enhancement as the exact integral, with H = 2 and E = 0.5, or E = 1 on
#'   [surfaces][neuroica-surfaces]; `"voxel"`, the statistic; or `"cluster"`,
#'   the sum of its excess over a threshold. Without a 3-D grid or a mesh the
#'   default is `"voxel"`, and only connections have the others.
#' @param cluster_p For `"cluster"`, the threshold as a parametric, uncorrected
#'   p. A two-sided test gives each tail half.
#' @param errors What is assumed of the errors. See below.
#' @param alternative The tails of a t statistic to test.
#' @param n_perm The most shuffles for each null.
#' @param blocks A column's name, or a vector with a value for each row of `x`,
#'   which groups subjects into sites or families. See below.
#' @param block_type `"site"` or `"family"`. With `NULL`, blocks with a median
#'   of under 4 subjects are families, and larger ones are sites. Without IDs,
#'   10 or more larger blocks are tested as one subject's repeats are, which is
#'   valid for either. `print()` says which was taken.
#' @param mask The voxels to test, as in [fmri_study()]. For a dual regression
#'   it may differ by component, as a 4-D image or a components by voxels
#'   matrix. `NULL` takes those that vary. With or without it, a voxel that is
#'   0 or not finite in any image is left out, and images that cost many are
#'   named. Zeros are values in a matrix, and in images that look thresholded,
#'   binary or counted; there, mark what was not scanned with `NaN`.
#' @param correction Control the `"family"`-wise error, or the false discovery
#'   rate, `"fdr"`, which has only the method `"voxel"`.
#' @param neighbours Voxels touch by their faces (6), also by their edges (18),
#'   or also by their corners (26).
#' @param cache A folder in which to save progress. `NULL` takes the cache of
#'   the study that `x` was made from, if it had one.
#' @inheritParams choose_k
#' @inheritParams fmri_study
#' @return A `neuroica_test`. [neuroica-test-results] shows how to read it.
#' @references
#' Winkler AM, Ridgway GR, Webster MA, Smith SM, Nichols TE (2014). Permutation
#' inference for the general linear model. *NeuroImage* 92, 381-397.
#'
#' Smith SM, Nichols TE (2009). Threshold-free cluster enhancement.
#' *NeuroImage* 44, 83-98.
#'
#' Westfall PH, Young SS (1993). *Resampling-Based Multiple Testing*. Wiley.
#'
#' Zalesky A, Fornito A, Bullmore ET (2010). Network-based statistic:
#' identifying differences in brain networks. *NeuroImage* 53, 1197-1207.
#' @export
#' @examples
#' study <- simulate_study(16, 60, k = 3, effect = 0.5, seed = 1)
#' subjects <- dual_regression(study, group_ica(study, k = 3, seed = 1))
#' group_test(subjects, ~group, n_perm = 200, seed = 1)
#' tidy(group_test(subjects, ~group, what = "amplitude", seed = 1))
group_test <- function(
  x,
  formula,
  test = NULL,
  data = NULL,
  what = c("maps", "amplitude", "occupancy", "dwell", "transitions"),
  components = NULL,
  method = c("tfce", "voxel", "cluster"),
  cluster_p = 0.001,
  errors = c("either", "exchangeable", "symmetric"),
  alternative = c("two.sided", "greater", "less"),
  n_perm = 5000,
  blocks = NULL,
  mask = NULL,
  neighbours = 6,
  seed = NULL,
  correction = c("family", "fdr"),
  block_type = NULL,
  space = NULL,
  surface = NULL,
  contrast = NULL,
  cache = NULL
) {
  formula <- if (!missing(formula)) formula
  from_fsl <- is_design_file(formula)
  if (!from_fsl) {
    check_formula(formula)
  } else if (missing(alternative)) {
    alternative <- "greater"
  }
  if (!is_number(neighbours) || !neighbours %in% c(6, 18, 26)) {
    abort_input(
      "{.arg neighbours} must be 6, 18 or 26, not {describe(neighbours)}."
    )
  }
  choose <- \(value, arg) {
    check_choice(value, eval(formals(group_test)[[arg]]), arg)
  }
  options <- list(
    method = choose(method, "method"),
    cluster_p = check_number(cluster_p, "cluster_p", 1e-15, 0.5),
    correction = choose(correction, "correction"),
    errors = choose(errors, "errors"),
    alternative = choose(alternative, "alternative"),
    n_perm = check_count(n_perm, "n_perm", min = 2, max = 1e6),
    neighbours = neighbours,
    seed = resolve_seed(seed)
  )
  if (options$correction == "fdr") {
    require_voxel_method(method)
    options$method <- "voxel"
  }
  data <- if (!is.null(data)) as_table(data, "`data`")
  part <- tested_part(current(x), formula, test, contrast, data)
  input <- test_input(part$x, choose(what, "what"), components, mask)
  input$space$grid <- tested_grid(input, x, space, surface)
  if (options$method != "voxel" && !has_neighbours(input$space$grid)) {
    report_no_neighbours(input$space$grid, method)
    options$method <- "voxel"
  }
  if (is_itemised(input$space$grid) && length(method) > 1) {
    options$method <- "voxel"
  }
  make_design <- if (from_fsl) fsl_design else test_design
  design <- make_design(formula, part$test, input, data, blocks, block_type)
  if (!is.null(input$depends_on_freedom)) {
    design <- with_freedom_covariate(
      design,
      input$freedom,
      input$depends_on_freedom
    )
  }
  contrasts <- contrast_models(design, options, !is.null(input$networks))
  new_test(
    input,
    design,
    contrasts,
    run_test(input, contrasts, options, test_cache(cache, input$result)),
    options
  )
}

# The user's folder, or else the study's if that is still there.
test_cache <- function(cache, result) {
  if (is.null(cache)) {
    find_cache(result[["cache"]], remake = FALSE)
  } else {
    open_cache(check_path(cache, "cache"))
  }
}

# Several methods are the default, which is no choice.
report_no_neighbours <- function(grid, method) {
  if (length(method) == 1) {
    abort_input(c(
      "{.code method = {describe(method)}} needs to know which places touch.",
      i = geometry_hint(grid),
      i = '{.code method = "voxel"} does not.'
    ))
  }
  if (length(surface_models(grid)) > 0) {
    inform_user(c(
      i = "Testing by the maximum statistic, and not by TFCE.",
      i = geometry_hint(grid)
    ))
  }
}

require_voxel_method <- function(method) {
  if (length(method) == 1 && method != "voxel") {
    abort_input(c(
      "The false discovery rate adjusts each voxel's own p, so it can't go with
       {.code method = {describe(method)}}.",
      i = 'Leave {.arg method} out, or use {.code correction = "family"}.'
    ))
  }
}
