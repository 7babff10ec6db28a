# The label files of FIX and FSLeyes. The first line names the MELODIC folder.
# Each component has a line of its number, its labels and whether it is noise,
# and the last line lists the noise: "[2, 5]". A file may be only that list.

#' @rdname label_components
#' @export
write_labels <- function(fit, path, overwrite = FALSE) {
  fit <- check_fit(fit)
  path <- check_path(path, "path")
  require_whole_fit(fit)
  if (!is_annotated(fit)) {
    abort_input(c(
      "The components have no verdicts to write.",
      i = "Call {.fn classify_components} or {.fn label_components} first."
    ))
  }
  write_files(
    path,
    \(i, draft) write_text(label_lines(fit), draft, path),
    overwrite
  )
}

require_whole_fit <- function(fit) {
  if (!is_whole_fit(fit)) {
    abort_input(c(
      "A label file counts all of a fit's components, and these were selected.",
      i = "Use the whole fit."
    ))
  }
}

plain_labels <- c(kept = "Signal", noise = "Unclassified noise", "Unknown")

# FSLeyes keeps whatever has the label "Signal", so each line starts with ours.
# The folder is given from the file, which write_fsl() puts in it.
label_lines <- function(fit) {
  table <- fit$annotations
  c(
    ".",
    paste0(
      table$component,
      ", ",
      plain_labels[1 + table$is_noise],
      ifelse(is.na(table$name) | table$is_noise, "", paste0(", ", table$name)),
      ifelse(table$is_noise, ", True", ", False")
    ),
    sprintf("[%s]", toString(table$component[table$is_noise]))
  )
}

with_labels_file <- function(annotations, path, fit) {
  lines <- as_text(read_lines(path))
  if (isTRUE(startsWith(lines[1], "{"))) {
    return(with_report_labels(annotations, lines, path, fit))
  }
  require_whole_fit(fit)
  file <- read_verdicts(lines, path, fit$k)
  source <- paste("in", basename(path))
  annotations <- with_verdicts(
    annotations,
    file$is_noise,
    ifelse(
      file$is_noise & !is.na(file$label),
      paste("Labelled", file$label, source),
      paste("Marked", source)
    )
  )
  named <- !file$is_noise & !is.na(file$label)
  names <- replace(annotations$name, named, file$label[named])
  annotations$name <- checked_names(numbered_names(names, order(!named)))
  annotations
}

# For each of `k` components, whether it `is_noise`, and any `label` of its own.
read_verdicts <- function(lines, path, k) {
  if (length(lines) == 0) {
    abort_file(
      path,
      "it is empty",
      "If nothing is noise, give {.code noise = integer()}."
    )
  }
  last <- lines[length(lines)]
  listed <- as_text(gsub("^\\[|\\]$", "", last))
  noise <- strsplit(listed, "[\\h,]+", perl = TRUE)[[1]]
  if (!all(grepl("^[0-9]+$", noise))) {
    abort_file(path, "its last line is no list of components, such as [2, 5]")
  }
  noise <- as.double(noise)
  if (!all(noise %in% seq_len(k))) {
    beyond <- noise[!noise %in% seq_len(k)][1]
    abort_file(
      path,
      sprintf("it lists component %g, of a fit with %d", beyond, k)
    )
  }
  file <- new_table(is_noise = seq_len(k) %in% noise, label = NA_character_)
  # FIX's oldest files have the folder and the list, and nothing between.
  rows <- lapply(lines[-c(1, length(lines))], label_fields, path)
  if (length(rows) == 0) {
    return(file)
  }
  numbers <- vapply(rows, \(row) row$number, 0)
  if (length(rows) != k || !setequal(numbers, seq_len(k))) {
    abort_file(
      path,
      sprintf(
        "its %d lines are not those of components 1 to %d",
        length(rows),
        k
      ),
      "Is it of another fit?"
    )
  }
  rows <- rows[order(numbers)]
  differs <- which(vapply(rows, \(row) row$is_noise, NA) != file$is_noise)
  if (length(differs) > 0) {
    abort_file(
      path,
      sprintf("its last line and the line of component %d disagree", differs[1])
    )
  }
  file$label <- vapply(rows, \(row) row$label, "")
  file
}

# FIX may add a probability after the verdict.
label_fields <- function(line, path) {
  fields <- as_text(strsplit(line, ",", fixed = TRUE)[[1]])
  verdict <- utils::tail(which(fold_case(fields) %in% c("true", "false")), 1)
  if (length(verdict) == 0 || !grepl("^[0-9]+$", fields[1])) {
    abort_file(
      path,
      paste(describe(line), 'is not a line such as "2, Movement, True"')
    )
  }
  labels <- fields[seq_len(verdict - 1)][-1]
  own <- labels[!fold_case(labels) %in% c(fold_case(plain_labels), "noise", "")]
  list(
    number = as.double(fields[1]),
    is_noise = fold_case(fields[verdict]) == "true",
    label = if (length(own) > 0) toString(own) else NA_character_
  )
}
