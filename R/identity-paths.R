# What a path says of whose file it is.

# The value of `key` in each name, or NA. Programs put their own prefixes before
# the subject, as in SPM's "swsub-01".
name_entity <- function(names, key) {
  start <- if (key == "sub") "" else "(?<![[:alnum:]])"
  found <- regexpr(paste0(start, key, "-\\K[[:alnum:]+]+"), names, perl = TRUE)
  values <- substring(names, found, found + attr(found, "match.length") - 1)
  replace(values, is.na(found) | found < 0, NA)
}

# The same for the last of a path's folders that has it.
folder_entity <- function(folders, key) {
  name_entity(
    sub(paste0("^.*/(?=[^/]*", key, "-)"), "", folders, perl = TRUE),
    key
  )
}

# An entity counts in the file's name, or else in its folders.
path_identity <- function(paths) {
  if (all(is.na(paths))) {
    return(new_identity(list(), length(paths)))
  }
  paths <- hcp_as_bids(paths)
  names <- basename(paths)
  folders <- dirname(paths)
  owners <- folder_entity(folders, "sub")
  # A folder such as "sub-study", above all the files, is nobody's.
  if (length(unique(owners)) == 1 && !grepl("[0-9]", owners[1])) {
    owners[] <- NA
  }
  # What lies above the subjects belongs to the project, unless it differs.
  below <- ifelse(
    is.na(owners),
    NA,
    sub("^.*/(?=[^/]*sub-)", "", folders, perl = TRUE)
  )
  entities <- lapply(entity_keys, function(key) {
    values <- name_entity(names, key)
    if (anyNA(values) && any(grepl(paste0(key, "-"), folders, fixed = TRUE))) {
      anywhere <- if (key == "sub") owners else folder_entity(folders, key)
      counts <- key == "sub" || length(unique(anywhere)) > 1
      lacking <- is.na(values)
      values[lacking] <- (if (counts) anywhere else folder_entity(below, key))[
        lacking
      ]
    }
    values
  })
  require_own_folder(paths, entities$subject, owners, below)
  for (name in unit_entities) {
    entities[[name]] <- sub(
      "^",
      paste0(entity_keys[[name]], "-"),
      entities[[name]]
    )
  }
  new_identity(entities, length(paths))
}

# A file that names one subject may not lie in another's func folder.
require_own_folder <- function(paths, subjects, owners, below) {
  is_near <- grepl("^sub-[^/]*(/ses-[^/]*)?(/func)?$", below)
  astray <- which(is_near & canonical_id(subjects) != canonical_id(owners))
  if (length(astray) > 0) {
    abort_input(
      "{.file {paths[astray[1]]}} is named for one subject, and lies in
       another's folder. Move it, or rename it."
    )
  }
}

# The Human Connectome Project keeps a run in
# <subject>/MNINonLinear/Results/rfMRI_REST1_LR/.
hcp_as_bids <- function(paths) {
  sub(
    paste0(
      "/([[:alnum:]]+)/MNINonLinear/Results/",
      "[rt]fMRI_([[:alnum:]]+)_(LR|RL|AP|PA)/"
    ),
    "/sub-\\1/task-\\2_dir-\\3/",
    paths
  )
}

# The words and numbers of each path that not all of them have, in one string.
# Files of other kinds that were named by the same scheme have the same ones:
# "07/rest2.nii" and "motion/7_rest_02.txt" both give "2 7".
path_signatures <- function(paths) {
  parts <- path_parts(paths, "[[:alpha:]]+|[0-9]+")
  vapply(parts, \(own) paste(canonical_id(own), collapse = " "), "")
}

# For each path, the matches of `pattern` that tell it from the others. Where
# the paths are built alike a match counts by its place, and otherwise by its
# text.
path_parts <- function(paths, pattern) {
  parts <- regmatches(paths, gregexpr(pattern, paths))
  if (length(unique(lengths(parts))) == 1) {
    places <- matrix(unlist(parts), ncol = length(paths))
    varies <- rowSums(places != places[, 1]) > 0
    return(lapply(parts, \(own) unique(own[varies])))
  }
  common <- Reduce(intersect, parts)
  lapply(parts, setdiff, common)
}

# The one of `ids` that each path holds, as a folder's name or a part of a name.
# NULL unless every path has one. An ID may repeat only where it stands whole: a
# number within a name may count runs.
ids_in_paths <- function(paths, ids) {
  if (length(paths) < 2 || anyNA(paths)) {
    return(NULL)
  }
  ids <- unique(ids[!is.na(ids)])
  stems <- without_suffix(paths)
  # From the largest parts to the smallest.
  patterns <- c("[^/]+", "[^/_.]+", "[[:alnum:]]+", "[0-9]+")
  for (pattern in patterns) {
    parts <- path_parts(stems, pattern)
    owner <- factor(rep(seq_along(paths), lengths(parts)), seq_along(paths))
    rows <- split(match(canonical_id(unlist(parts)), canonical_id(ids)), owner)
    found <- lapply(rows, \(own) unique(own[!is.na(own)]))
    # Among several numbers in a name, a small one may match by chance.
    is_chance <- pattern == "[0-9]+" &&
      any(lengths(parts) > 1) &&
      any(nchar(canonical_id(ids[unlist(found)])) < 3)
    if (all(lengths(found) == 1) && !is_chance) {
      found <- ids[unlist(found)]
      is_whole <- pattern == patterns[1] ||
        !any(grepl("^[0-9]{1,2}$", canonical_id(found)))
      # "patients/01" and "controls/01" may be two people.
      above <- Map(\(own, rows) own[cumsum(!is.na(rows)) == 0], parts, rows)
      is_one <- length(unique(Map(c, found, above))) == length(unique(found))
      if (!anyDuplicated(found) || (is_whole && is_one)) {
        return(found)
      }
    }
  }
  NULL
}

# For each of `paths`, the one of `others` that shares most of its folders. NULL
# unless that pairs them one to one.
nearest_paths <- function(paths, others) {
  found <- rep(NA_integer_, length(paths))
  folders <- dirname(paths)
  while (anyNA(found) && !anyDuplicated(folders[is.na(found)])) {
    for (i in which(is.na(found))) {
      inside <- which(startsWith(others, paste0(folders[i], "/")))
      if (length(inside) > 1 || folders[i] == dirname(folders[i])) {
        return(NULL)
      }
      found[i] <- inside[1]
    }
    folders <- dirname(folders)
  }
  if (!anyNA(found) && !anyDuplicated(found)) found
}

# dir() sorts "vol10" before "vol2". The order in time of files that came so, or
# NULL if they came in any other.
numbered_order <- function(paths) {
  order <- order(natural_keys(paths), method = "radix")
  is_listed <- !anyNA(paths) &&
    length(unique(gsub("[0-9]+", "0", paths))) == 1 &&
    (!is.unsorted(paths) || identical(paths, sort(paths, method = "radix")))
  if (is_listed && is.unsorted(order)) order
}
