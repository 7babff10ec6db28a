#' Name, mark, turn and select components
#'
#' `label_components()` records your own decisions, over any that
#' [classify_components()] made. `fit[i]` keeps some components.
#' `write_labels()` writes the verdicts for FSLeyes and FIX.
#'
#' A component keeps its number through all of this. Its name and its verdict go
#' with it into [dual_regression()], and from there into every table, figure and
#' report. Noise stays in the dual regression, where it soaks up its own
#' variance, and [group_test()] and [connectivity()] leave it out unless their
#' `components` ask for it. So mark noise, and do not drop it with `[`.
#'
#' @section Label files:
#' Give a file's path as `names` or as `noise`. The page of [write_report()]
#' saves `labels.json`, with each component's name and verdict. That file also
#' has where each map peaks, so one of another fit is refused.
#'
#' [write_fsl()] writes a folder that FSLeyes opens, with the verdicts in
#' `labels.txt`. Correct them there, and save them. Such a file may be in FIX's
#' and FSLeyes' format, with a line for each component, or be one line with the
#' numbers of the noise, as ICA-AROMA writes. A kept component's labels other
#' than `Signal` and `Unknown` are its name. These files count the components of
#' a whole fit, so label first and select afterwards.
#'
#' @param fit,x A result of [fit_ica()], [group_ica()] or [fit_pca()], or
#'   MELODIC's from [read_fsl()].
#' @param names A name for each component, or for some as
#'   `c("3" = "Motor", "Visual 2" = "Lateral visual")`. `NA` takes a name away.
#' @param noise All the components that are noise, or a logical for each
#'   component. To change a few verdicts and keep the rest, write
#'   `c("3" = TRUE, "7" = FALSE)`.
#' @param flip The components whose maps and time courses change sign.
#' @param i Components by number or name, a logical for each, or the negative
#'   numbers of those to leave out.
#' @param path The file to write.
#' @inheritParams write_maps
#' @return The fit, whose [tidy()][neuroica-tidiers] has each component's
#'   `name`, `is_noise` and `reason`. `write_labels()` returns the path,
#'   invisibly.
#' @export
#' @examples
#' fit <- group_ica(simulate_study(k = 3, seed = 1), k = 4, seed = 1)
#' fit <- label_components(fit, c("1" = "Front", "2" = "Back"), noise = 4)
#' tidy(fit[c("Back", "4")])
#'
#' path <- write_labels(fit, tempfile(fileext = ".txt"))
#' readLines(path)
label_components <- function(fit, names = NULL, noise = NULL, flip = NULL) {
  fit <- check_fit(fit)
  # All three speak of the components by the names that they had before.
  before <- fit
  annotations <- fit[["annotations"]] %||% blank_annotations(fit)
  if (is_labels_path(names, fit$k == 1)) {
    annotations <- with_labels_file(annotations, names, fit)
  } else if (!is.null(names)) {
    annotations$name <- renamed(annotations$name, names, before)
  }
  if (is_labels_path(noise, noise %in% component_names(fit))) {
    annotations <- with_labels_file(annotations, noise, fit)
  } else if (!is.null(noise)) {
    verdicts <- given_verdicts(annotations$is_noise, noise, before)
    annotations <- with_verdicts(annotations, verdicts, "Marked by the user")
  }
  if (!is.null(names) || !is.null(noise)) {
    fit$annotations <- annotations
    fit <- curated(fit, is_labelled = TRUE)
  }
  if (length(flip) > 0) {
    fit <- flipped(fit, chosen_components(before, flip, "flip"))
  }
  fit
}

check_fit <- function(fit) {
  check_result(fit, "neuroica_fit", "fit", "an ICA or a PCA")
}

blank_annotations <- function(fit) {
  new_table(
    component = components_of(fit),
    name = NA_character_,
    is_noise = FALSE,
    reason = NA_character_
  )
}

# A fit's `curation` is what its methods text says was done after fitting: see
# curation_sentences().
curated <- function(fit, ...) {
  curation <- fit[["curation"]] %||% list(n_fitted = fit$k)
  fit$curation <- replace(curation, ...names(), list(...))
  fit
}

# How many components there were before any selection.
count_fitted <- function(fit) fit[["curation"]]$n_fitted %||% fit$k

is_whole_fit <- function(fit) {
  identical(components_of(fit), seq_len(count_fitted(fit)))
}

# `may_be_name` is whether a lone string could mean something else.
is_labels_path <- function(x, may_be_name) {
  rlang::is_string(x) && is.null(names(x)) && (!may_be_name || file.exists(x))
}

# The places of the components that the elements of `x` are for.
addressed_components <- function(fit, x, arg) {
  if (is.null(names(x)) && length(x) != fit$k) {
    abort_input(c(
      "{.arg {arg}} must have {fit$k} element{?s}, not {length(x)}.",
      i = "Or name each by its component's number."
    ))
  }
  if (is.null(names(x))) {
    return(seq_len(fit$k))
  }
  places <- vapply(names(x), component_place, 0L, fit, arg)
  twice <- components_of(fit)[places[duplicated(places)]]
  if (length(twice) > 0) {
    abort_input("{.arg {arg}} has component {twice[1]} twice.")
  }
  places
}

renamed <- function(old, names, fit) {
  if (!is.atomic(names) || is.numeric(names)) {
    abort_input("{.arg names} must be text, not {describe(names)}.")
  }
  places <- addressed_components(fit, names, "names")
  new <- replace(old, places, trimws(enc2utf8(as.character(names))))
  checked_names(replace(new, new %in% "", NA))
}

checked_names <- function(names) {
  wrong <- grep("^[0-9]+$|[[:cntrl:]]", names, value = TRUE)
  if (length(wrong) > 0) {
    abort_input(
      "A component's name must be one line, and more than a number, unlike
       {describe(wrong[1])}."
    )
  }
  twice <- names[duplicated(names) & !is.na(names)]
  if (length(twice) > 0) {
    abort_input("Two components would be named {describe(twice[1])}.")
  }
  names
}

given_verdicts <- function(old, noise, fit) {
  if (is.logical(noise) && length(noise) > 0) {
    if (anyNA(noise)) {
      abort_input("{.arg noise} must be TRUE or FALSE, not NA.")
    }
    return(replace(old, addressed_components(fit, noise, "noise"), noise))
  }
  seq_along(old) %in%
    if (length(noise) > 0) chosen_components(fit, noise, "noise")
}

# A verdict that stands keeps its reason.
with_verdicts <- function(annotations, is_noise, reasons) {
  changed <- is_noise != annotations$is_noise
  annotations$reason[changed] <- rep_len(reasons, length(changed))[changed]
  annotations$is_noise <- is_noise
  annotations
}

flipped <- function(fit, places) {
  fit$maps[places, ] <- -fit$maps[places, ]
  fit$time_courses[, places] <- -fit$time_courses[, places]
  earlier <- fit[["curation"]]$flipped
  now <- components_of(fit)[places]
  curated(
    fit,
    flipped = sort(setdiff(c(earlier, now), intersect(earlier, now)))
  )
}

#' @rdname label_components
#' @export
`[.neuroica_fit` <- function(x, i) {
  x <- current(x)
  if (missing(i)) {
    return(x)
  }
  places <- selected_places(x, i)
  x <- curated(x)
  x$components <- components_of(x)[places]
  x$k <- length(places)
  x$maps <- x$maps[places, , drop = FALSE]
  x$time_courses <- x$time_courses[, places, drop = FALSE]
  for (field in intersect(
    c("variance", "stability", "error_factors"),
    names(x)
  )) {
    x[[field]] <- x[[field]][places]
  }
  if (is_annotated(x)) {
    x$annotations <- take_columns(x$annotations[places, ], TRUE)
  }
  x
}

selected_places <- function(fit, i) {
  places <- if (is.logical(i) && !anyNA(i)) {
    addressed_components(fit, i, "i")[i]
  } else if (is.numeric(i) && length(i) > 0 && isTRUE(all(i < 0))) {
    seq_len(fit$k)[-chosen_components(fit, -i, "i")]
  } else if (length(i) > 0) {
    chosen_components(fit, i, "i")
  }
  if (length(places) == 0) {
    abort_input("{.arg i} selects no component.")
  }
  unname(places)
}
