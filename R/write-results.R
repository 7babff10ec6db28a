#' Write a folder of results
#'
#' Writes all that a result holds as a BIDS derivatives folder, for people and
#' programs that have no R: maps, tables, the [report][write_report()], and the
#' result itself for [readRDS()]. Each map and table has a JSON file beside it,
#' which says what its volumes or columns are.
#'
#' @section Files:
#' The folder has `report.html`, `result.rds`, `dataset_description.json`, a
#' `README` that lists its files, and for subjects `participants.tsv`. The rest
#' are in `group/`, or where marked in `sub-<id>/[ses-<id>/]func/`. Their names
#' start with the runs' entities, such as `task-rest_space-fsLR_`, and end so:
#'
#' | Result | After `desc-` | Holds |
#' |---|---|---|
#' | Any | `analysis_mask` | The voxels that were used |
#' | | `analysed_runs`, `excluded_runs`, `quality_runs` | The study's runs |
#' | Study | `denoising_metrics` | [auto_denoise()]'s verdicts |
#' | Fit | `ica_components`, `icaZ_components` | The maps; `pca` for a PCA |
#' | | `ica_metrics` | [tidy()][neuroica-tidiers] |
#' | | `ica_mixing` (subjects) | Each run's time courses |
#' | Dual regression | `dualreg_components` (subjects) | The maps |
#' | | `dualreg_timeseries` (subjects) | Each run's time courses |
#' | | `dualreg_amplitudes` | `tidy()` |
#' | Region series | `regions_timeseries` (subjects) | Each run's series |
#' | | `regions_amplitudes` | `tidy()` |
#' | Connectivity | `<method>_relmat` (also subjects) | The matrices |
#' | | `<method>_edges` | `tidy()`, if it has up to a million rows |
#' | Dynamics | `states_metrics`, `transitions_metrics` | `tidy()` |
#' | | `windows_metrics`, `state<n>_relmat` | The windows, and each state |
#' | Task | `task_estimates` | `tidy()` |
#' | Task maps | `statistic_statmap` (subjects) | t of each estimate |
#' | | `estimate_statmap`, `stdError_statmap` (subjects) | Its two parts |
#' | | `task_peaks` | `tidy()` |
#' | Test | `statistic_statmap`, `p_statmap` and so on | Each kind of map |
#' | | `significant_clusters` | [tidy()][neuroica-test-results] |
#' | | `clusters_values` | [cluster_values()] |
#' | | `tested_contrasts` | The degrees of freedom and the sample |
#' | | `all_statistics` | In place of maps, where there is no geometry |
#'
#' Maps are `.nii.gz`, CIFTI or GIFTI as the data were, and without geometry
#' tables. **A map of p holds p, not 1 - p.** BIDS has no names yet for most of
#' these files, so `.bidsignore` lists them.
#'
#' @section Tables:
#' Tables are UTF-8 with tabs, and `n/a` for what is missing. Numbers have all
#' their digits, under any locale or option. Text that a spreadsheet would run,
#' as it starts with `=`, `+`, `-` or `@`, gets an apostrophe before it. Text
#' with a tab, a line break or a quote is in double quotes. Only `result.rds`
#' holds paths.
#'
#' @section Earlier results:
#' The folder is written under another name and then renamed, so that a failure
#' or an interrupt leaves no part of it. Into a folder that exists, such as a
#' mount point, the finished files are moved, `dataset_description.json` last.
#' The next call clears up after a process that was killed.
#'
#' A folder that holds anything needs `overwrite = TRUE`. That removes the files
#' of the earlier call, which the hidden file `.neuroica` lists, and no others.
#'
#' @param x A study or any result.
#' @param dir The folder. It is made if it is missing.
#' @param overwrite Replace the results that are there?
#' @param ... Not used.
#' @param networks The fit that `x` was made from, to write too.
#' @param subjects The dual regression or other result of subjects that `x` was
#'   made from, or a list of these, to write too.
#' @inheritParams write_report
#' @return The folder's path, invisibly.
#' @seealso [neuroica-command] does a whole analysis from a shell.
#' @export
#' @examples
#' study <- simulate_study(8, 40, c(10, 10, 8), k = 2, effect = 1, seed = 1)
#' subjects <- dual_regression(study, study$truth$maps)
#' result <- group_test(subjects, ~group, what = "amplitude", seed = 1)
#' dir(write_results(result, tempfile()), recursive = TRUE)
write_results <- function(
  x,
  dir,
  overwrite = FALSE,
  ...,
  networks = NULL,
  subjects = NULL,
  title = NULL,
  anatomy = NULL
) {
  check_no_dots(...)
  x <- check_result(x, "neuroica", "x", "a study or a result")
  folder <- check_path(dir, "dir")
  check_flag(overwrite, "overwrite")
  networks <- if (!is.null(networks)) check_own_networks(networks, x)
  if (!is.null(subjects) && !rlang::is_bare_list(subjects)) {
    subjects <- list(subjects)
  }
  subjects <- lapply(subjects, check_own_subjects, x)
  local_plain_numbers()
  write <- function(draft) {
    inside <- \(name) file.path(draft, name)
    write_report(x, inside("report.html"), title, anatomy, networks = networks)
    outputs <- all_outputs(x, networks, subjects)
    for (i in cli::cli_progress_along(outputs, "Writing results")) {
      write_output(outputs[[i]], draft)
    }
    write_object(x, inside("result.rds"))
    texts <- dataset_texts(outputs, title)
    for (name in names(texts)) {
      write_text(texts[[name]], inside(name), file.path(folder, name))
    }
  }
  write_folder(folder, write, overwrite, "dataset_description.json")
}

# What every folder of results has.
fixed_files <- c(
  "dataset_description.json",
  "README",
  ".bidsignore",
  "report.html",
  "result.rds"
)

# A result's history has every step before it.
check_own_subjects <- function(subjects, x) {
  subjects <- check_result(
    subjects,
    "neuroica",
    "subjects",
    "a result of subjects"
  )
  # A later step may have taken only some of the components.
  steps <- \(x) lapply(history_of(x), \(step) replace(unclass(step), "k", NULL))
  own <- steps(subjects)
  is_own <- !is.null(subjects[["subjects"]]) &&
    identical(own, steps(x)[names(own)]) &&
    identical(subjects$runs$path, x$runs$path) &&
    (is.null(x[["networks"]]) ||
      identical(x$networks, tested_networks(subjects, x)))
  if (!is_own) {
    abort_input("{.arg subjects} is not what {.arg x} was made from.")
  }
  subjects
}

tested_networks <- function(subjects, x) {
  places <- match(x$components, subjects$components)
  subjects[["networks"]][places, , drop = FALSE]
}

# Where a result's cache was is no part of it, so equal results give equal
# files. Doubles hardly compress, and gzip would take longer than all the rest.
write_object <- function(x, path) {
  if (is.null(x[["sources"]])) {
    x$cache <- NULL
  }
  fail <- function(condition) {
    abort_write(c(
      "Can't write {.file {basename(path)}}: {conditionMessage(condition)}.",
      i = "Is the disk full?"
    ))
  }
  tryCatch(
    saveRDS(x, path, version = 2, compress = FALSE),
    error = fail,
    warning = fail
  )
}

dataset_texts <- function(outputs, title) {
  stems <- vapply(outputs, \(output) output$stem, "")
  # One line serves all subjects.
  patterns <- sub("^sub-.*_desc-", "sub-*/.../*_desc-", stems)
  about <- vapply(outputs, \(output) output$fields$Description %||% "", "")
  listed <- !duplicated(patterns) & nzchar(about)
  list(
    dataset_description.json = json_text(list(
      Name = title %||% "neuroica results",
      BIDSVersion = "1.10.0",
      DatasetType = "derivative",
      GeneratedBy = list(list(
        Name = "neuroica",
        Version = session$versions[["neuroica"]]
      ))
    )),
    README = c(
      "Results of neuroica. Open report.html first: it has the findings and",
      "the methods. In R, readRDS() opens result.rds. Each map and table has a",
      "JSON file beside it, which says what its volumes or columns are.",
      rbind("", patterns[listed], paste0("  ", about[listed]))
    ),
    .bidsignore = c(
      "report.html",
      "result.rds",
      "group/",
      unique(sub(
        "^sub-.*_",
        "*_",
        sprintf("%s.*", stems[startsWith(stems, "sub-")])
      ))
    )
  )
}
