# Which of fMRIPrep's aCompCor components come from its combined mask of white
# matter and CSF. The series a_comp_cor_* holds
#   up to 1.3     six of the combined mask
#   1.4 to 20.1   those of the combined mask, then of CSF, then of white matter
#   20.2          those of CSF, then of white matter, then of the combined mask
#   from 21       those of the combined mask, beside c_ and w_comp_cor_*

combined_compcor <- function(table, purpose) {
  names <- numbered_columns(table, "acompcor")
  if (length(names) == 0) {
    return("a_comp_cor_00") # For the error that names it.
  }
  if (any(grepl("^[cw]compcor[0-9]", confound_key(names(table))))) {
    return(names)
  }
  path <- attr(table, "path")
  sidecar <- paste0(sub("\\.[^./]*(\\.gz)?$", "", path), ".json")[length(path)]
  masks <- if (isTRUE(file.exists(sidecar))) compcor_masks(sidecar, names)
  if (!is.null(masks)) {
    if (!"combined" %in% masks) {
      abort_input(
        "{purpose} needs components of the combined mask, and {.file {sidecar}}
         lists none."
      )
    }
    return(names[masks == "combined"])
  }
  if (!starts_with_combined(table, names)) {
    report_unknown_masks(table, names, sidecar, purpose)
  }
  names
}

# NULL unless the sidecar gives the mask of every component.
compcor_masks <- function(sidecar, names) {
  fields <- read_sidecar(sidecar)[names]
  masks <- lapply(fields, \(field) if (is.list(field)) field[["Mask"]])
  if (all(vapply(masks, rlang::is_string, NA))) unlist(masks)
}

# Version 20.2 writes csf_wm, but only a whole table can show that it lacks it.
# The combined mask is the largest, so it has six of any 18 components.
starts_with_combined <- function(table, names) {
  whole <- has_confounds(table, c("csf", "std_dvars", "t_comp_cor_00"))
  startsWith(names[1], "aCompCor") ||
    whole &&
      !has_confounds(table, "csf_wm") &&
      (length(names) == 6 || length(names) >= 18)
}

report_unknown_masks <- function(table, names, sidecar, purpose) {
  # A link with no content gets the hint on how to fetch it.
  if (!all(Sys.readlink(sidecar) %in% c("", NA))) {
    require_file(sidecar)
  }
  # Few enough to have been picked by hand, and all of them are taken.
  if (length(names) <= 6 && !has_confounds(table, "csf_wm")) {
    return(inform_user(c(
      `!` = "Took the aCompCor columns of {attr(table, 'label')} as they are: no
             JSON file tells that they are of the combined mask."
    )))
  }
  abort_input(c(
    "{purpose} can't tell which aCompCor components in {attr(table, 'label')}
     are of the combined mask.",
    i = "fMRIPrep 20.2 numbers those of CSF first, and only its JSON file gives
         each one's mask.",
    i = "Give the table as a file with that JSON file beside it, or name the
         columns in {.arg confounds}."
  ))
}
