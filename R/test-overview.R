# What a test says of itself.

#' @export
overview.neuroica_test <- function(x) {
  sizes <- glance(x)
  lines <- c(
    paste("<Group test>", x$formula),
    toString(c(
      count_of(sizes$subjects, "subject"),
      count_of(sizes$voxels, place_noun(x$space$grid)),
      if (!is.null(x$networks)) count_of(sizes$components, "component")
    )),
    statistic_lines(x)
  )
  if (is_circular(x)) {
    return(new_overview(c(lines, "No p-values: the test is circular")))
  }
  with_clusters(
    x,
    lines,
    sprintf(
      "%s, %s, seed %d: %s",
      if (sizes$correction == "fdr") {
        "False discovery rate"
      } else {
        paste("Maximum", score_names[[sizes$method]])
      },
      sub(".", "-", x$options$alternative, fixed = TRUE),
      sizes$seed,
      paste(vapply(x$nulls, describe_null, ""), collapse = " and ")
    )
  )
}

# Each contrast's statistic and degrees of freedom.
statistic_lines <- function(x) {
  contrasts <- x$contrasts
  paste0(
    contrasts$contrast,
    ": ",
    ifelse(
      contrasts$df1 > 1,
      paste0("F(", plain_number(contrasts$df1), ", "),
      "t("
    ),
    plain_number(contrasts$df2),
    ")",
    if (x$options$errors != "exchangeable") ", robust to unequal variance",
    if (!is_plain_sample(x)) paste(";", sample_words(contrasts))
  )
}

# For each row of a test's `contrasts`, whom it used and how they were grouped,
# as in "300 subjects in 290 families, each flipped as one". Older results know
# only their level.
sample_words <- function(contrasts) {
  if (is.null(contrasts[["blocks"]])) {
    level <- contrasts$level
    return(ifelse(nzchar(level), paste(level, "blocks"), ""))
  }
  rows <- split(contrasts, seq_len(nrow(contrasts)))
  unname(vapply(rows, contrast_sample, ""))
}

contrast_sample <- function(contrast) {
  type <- contrast$blocks
  n <- format_count(contrast$n_blocks)
  plurals <- c(
    subject = "subjects",
    site = "sites",
    family = "families",
    block = "blocks"
  )
  paste0(
    # The rows of an unknown block may all be one subject's.
    count_of(contrast$subjects, if (type == "block") "row" else "subject"),
    switch(
      type,
      site = paste(" at", count_of(contrast$n_blocks, "site")),
      family = paste(" in", n, "families, each flipped as one"),
      block = paste(" in", n, "blocks, each flipped as a family")
    ),
    if (nzchar(contrast$level)) {
      paste(", tested", contrast$level, plurals[[contrast$level_of]])
    }
  )
}

# The methods text's sentence on whom each contrast used, or NULL where the
# number of subjects says it all.
sample_sentence <- function(x) {
  if (is_plain_sample(x)) {
    return(NULL)
  }
  words <- sample_words(x$contrasts)
  verb <- if (is.null(x$contrasts[["blocks"]])) "was made" else "used"
  alike <- split(x$contrasts$contrast, renumber(words))
  sentences <- sprintf(
    "The test of %s %s %s.",
    vapply(alike, and_list, ""),
    verb,
    unique(words)
  )
  paste(sentences, collapse = " ")
}

is_plain_sample <- function(x) {
  all(sample_words(x$contrasts) %in% c("", count_of(x$n_subjects, "subject")))
}

score_names <- c(
  tfce = "TFCE",
  voxel = "statistic",
  cluster = "cluster mass",
  extent = "cluster extent"
)

is_circular <- function(x) length(x$nulls) == 0 && anyNA(x$maps$p)

with_clusters <- function(x, ...) {
  table <- tidy(x)
  # The rest would not fit a line.
  wide <- c(
    "peak",
    "volume",
    "area",
    "std.error",
    "conf.low",
    "conf.high",
    if (!is.null(table$partner)) c("feature", if (!forms_clusters(x)) "size"),
    if (has_neighbours(x$space$grid) && !is.null(table$structure)) {
      "feature"
    } else {
      c("structure", "vertex")
    }
  )
  table <- table[union("cluster", setdiff(names(table), wide))]
  new_overview(
    c(
      ...,
      if (nrow(table) == 0) no_finding(x, seq_len(nrow(x$maps$p)), 0.05),
      influence_lines(x)
    ),
    Filter(\(column) !all(is.na(column)), table)
  )
}

shuffle_nouns <- c(
  flip = "sign flips",
  permute = "permutations",
  mirror = "mirror flips",
  resample = "bootstrap samples"
)

describe_null <- function(null) {
  paste0(
    if (null$exhaustive) "all ",
    format_count(null$n),
    " ",
    paste(shuffle_nouns[null$moves], collapse = " or ")
  )
}
