#' Exchange results with FSL
#'
#' `write_fsl()` writes a folder as FSL's programs would, for FSLeyes, FSLNets
#' and `randomise`. `read_fsl()` reads theirs.
#'
#' | Result | FSL's program | Files |
#' |---|---|---|
#' | An ICA | `melodic` | `melodic_IC` (z maps), `melodic_mix`, `melodic_FTmix`,
#' `melodic_ICstats`, `mean`, `mask`, and any verdicts in `labels.txt` |
#' | A dual regression | `dual_regression` | `dr_stage1_subject00000.txt`,
#' `dr_stage2_subject00000`, the same with `_Z`, `dr_stage2_ic0000`, `mask` |
#' | A test | `randomise` | `*_tstat1`, `*_vox_p_tstat1`, `*_tfce_corrp_tstat1`,
#' `mask`, `contrasts.json` |
#'
#' @section Writing:
#' Subjects and components are numbered from 0, in the result's order. A test
#' of some components keeps their numbers in the dual regression. A subject has
#' one set of files for each session, with its runs' time courses end to end.
#' Guided ICA has no `_Z` maps. FSL's values need a study with
#' `rescale = FALSE`, and FSL's mask.
#'
#' A test's maps hold 1 - p, and one tail each. So a two-sided contrast gets two
#' numbers, of which the second is its negative. `contrasts.json` says which
#' file is which. The p-values stay corrected for the whole family, where
#' `randomise` corrects each file alone. Those adjusted for the false discovery
#' rate are in `*_fdrp_*` in place of `*_corrp_*`, and are not read back.
#'
#' A failure leaves no partial file. A folder that holds files of a larger
#' result is refused, as FSL's programs would read them too.
#'
#' @section Reading:
#' MELODIC's folder gives an ICA whose maps are z maps. It can be plotted,
#' matched and passed to [dual_regression()], but cannot rebuild or denoise
#' data. A dual regression serves wherever ours does. FSL's folder lacks the
#' networks, so plots show the subjects' mean maps. `randomise`'s maps give a
#' test with its statistics and p-values, whose components are the files'
#' prefixes. A `.mat`, `.con`, `.fts` or `.grp` file gives its matrix; see also
#' [group_test()].
#'
#' @param x A result of [fit_ica()], [group_ica()], [dual_regression()],
#'   [guided_ica()] or [group_test()], made from volumes.
#' @param dir The folder. For `read_fsl()` it may be a design file.
#' @param what Which program's files to read. `NULL` takes the first of
#'   `"melodic"`, `"dual_regression"` and `"randomise"` that the folder has.
#' @param subjects For a dual regression, the subjects' IDs in the order that
#'   FSL was given them. Without them, a test's `data` go by position.
#' @param method For `randomise`, whose corrected p to read: `"tfce"`,
#'   `"voxel"`, `"cluster"` (mass) or `"extent"`. `NULL` takes the first there.
#' @param prefix For `randomise`, the prefixes of the files to read, as given to
#'   its `-o`. `NULL` takes all, which must then have the same contrasts.
#' @inheritParams write_maps
#' @return `write_fsl()` returns the paths, invisibly, and `read_fsl()` a
#'   result.
#' @export
#' @examples
#' study <- simulate_study(3, 40, k = 3, seed = 1)
#' folder <- tempfile(fileext = ".ica")
#' basename(write_fsl(group_ica(study, k = 3, seed = 1), folder))
#' dual_regression(study, read_fsl(folder))
write_fsl <- function(x, dir, overwrite = FALSE) {
  dir <- check_path(dir, "dir")
  x <- current(x)
  folder <- fsl_folder(x)
  require_volume(x$space$grid)
  files <- folder$files
  files$mask.nii.gz <- \() with_unused(t(rep(1, length(x$space$used))), x$space)
  # Another fit's labels would mark the wrong components.
  own <- paste0(fsl_patterns[[folder$program]], "|^labels\\.txt$")
  stale <- setdiff(dir(dir, own), names(files))
  if (length(stale) > 0) {
    abort_input(c(
      "{.file {dir}} holds files of another result, such as
       {.file {stale[1]}}.",
      i = "Choose an empty folder."
    ))
  }
  paths <- file.path(dir, names(files))
  write <- function(i, draft) {
    content <- files[[i]]()
    if (is.character(content)) {
      write_text(content, draft, paths[i])
    } else {
      write_image(draft, content, x$space, paths[i])
    }
  }
  write_files(paths, write, overwrite)
}

# The files by which each program's folder is known.
fsl_patterns <- c(
  melodic = "^melodic_(IC|mix)",
  dual_regression = "^dr_stage[12]_",
  randomise = "_[tf]stat[0-9]+\\.nii(\\.gz)?$"
)

#' @export
fsl_folder.neuroica_ica <- function(x) {
  list(program = "melodic", files = melodic_files(x))
}

#' @export
fsl_folder.neuroica_dual <- function(x) {
  list(program = "dual_regression", files = dual_files(x))
}

#' @export
fsl_folder.neuroica_test <- function(x) {
  list(program = "randomise", files = randomise_files(x))
}

# Each of the *_files() gives a function for each file's name, which makes its
# lines or its maps. So one file's content is in memory at a time.

number_lines <- function(values) {
  text <- matrix(sprintf("%.10g", values), nrow(values))
  do.call(paste, c(asplit(text, 2), sep = "  "))
}

melodic_files <- function(x) {
  shares <- 100 * cbind(proportions(x$variance), x$variance)
  files <- list(
    melodic_IC.nii.gz = \() spatial_maps(x, "z"),
    melodic_mix = \() number_lines(x$time_courses),
    melodic_FTmix = \() number_lines(power_spectra(x$time_courses)),
    melodic_ICstats = if (!anyNA(shares)) \() number_lines(shares),
    mean.nii.gz = \() t(finite_or_zero(mean_image(x))),
    labels.txt = if (is_annotated(x) && is_whole_fit(x)) \() label_lines(x)
  )
  Filter(Negate(is.null), files)
}

dual_files <- function(x) {
  each <- function(name, numbers, content) {
    makers <- lapply(numbers, \(i) \() content(i))
    stats::setNames(makers, sprintf(name, numbers - 1))
  }
  maps <- \(content) \(i) with_unused(content(x, i), x$space)
  units <- seq_along(x$maps)
  c(
    each("dr_stage1_subject%05d.txt", units, \(i) stage_one_lines(x, i)),
    each("dr_stage2_subject%05d.nii.gz", units, maps(subject_maps)),
    each(
      "dr_stage2_subject%05d_Z.nii.gz",
      units[residual_freedom(x) > 0],
      maps(subject_z)
    ),
    each("dr_stage2_ic%04d.nii.gz", seq_len(x$k), maps(component_maps))
  )
}

# FSL keeps each column's mean. A subject's runs share theirs, as steps between
# them would pass for connectivity.
stage_one_lines <- function(x, unit) {
  own <- subject_units(x$runs)$of_run == unit
  courses <- do.call(rbind, unname(x$time_courses[own]))
  means <- if (is.null(x$course_means)) {
    0
  } else {
    colMeans(x$course_means[own, , drop = FALSE])
  }
  number_lines(t(t(courses) + means))
}

randomise_methods <- c(
  tfce = "tfce",
  voxel = "vox",
  cluster = "clusterm",
  extent = "clustere"
)

# A row for each tail of each map: its `row` in the test, `sign`, and the
# `prefix` and `ending` of its files.
randomise_tails <- function(x) {
  is_f <- x$contrasts$df1 > 1
  tails <- x$contrasts[["alternative"]] %||% x$options$alternative
  signs <- list(two.sided = c(1, -1), greater = 1, less = -1)[
    ifelse(is_f, "greater", tails)
  ]
  contrast <- rep(seq_along(signs), lengths(signs))
  kind <- ifelse(is_f, "fstat", "tstat")[contrast]
  number <- stats::ave(contrast, kind, FUN = seq_along)
  component <- rep(seq_along(x$components), each = length(contrast))
  ids <- x$positions[component]
  by_network <- !is.null(x$networks) || length(x$components) > 1
  new_table(
    row = (component - 1) * length(signs) + contrast,
    is_shared = lengths(signs)[contrast] > 1,
    sign = unlist(signs, use.names = FALSE),
    prefix = if (by_network) sprintf("dr_stage3_ic%04d", ids - 1) else "test",
    ending = paste0(kind, number),
    component = component_names(x)[component],
    contrast = x$contrasts$contrast[contrast]
  )
}

randomise_files <- function(x) {
  tails <- randomise_tails(x)
  each <- function(infix, what) {
    wanted <- which(!is.na(rowSums(x$maps[[what]])[tails$row]))
    names <- sprintf("%s_%s%s.nii.gz", tails$prefix, infix, tails$ending)
    makers <- lapply(wanted, \(i) \() tail_map(x, what, tails[i, ]))
    stats::setNames(makers, names[wanted])
  }
  # FSL's users take "corrp" for family-wise.
  corrected <- if (identical(x$options$correction, "fdr")) {
    "_fdrp_"
  } else {
    "_corrp_"
  }
  key <- \() c(jsonlite::toJSON(tails[-(1:2)], pretty = TRUE))
  c(
    each("", "statistic"),
    each("vox_p_", "p_uncorrected"),
    each(paste0(randomise_methods[[x$options$method]], corrected), "p"),
    contrasts.json = key
  )
}

tail_map <- function(x, what, tail) {
  values <- tail$sign * x$maps$statistic[tail$row, ]
  if (what != "statistic") {
    # A two-sided p belongs to the tail that its statistic lies in.
    values <- (1 - x$maps[[what]][tail$row, ]) * (values > 0 | !tail$is_shared)
  }
  with_unused(t(values), x$space)
}
