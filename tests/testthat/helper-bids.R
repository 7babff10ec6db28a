# Folders and tables shaped as fMRIPrep writes them.

write_tsv <- function(table, path) {
  dir.create(dirname(path), showWarnings = FALSE, recursive = TRUE)
  utils::write.table(
    table,
    path,
    sep = "\t",
    quote = FALSE,
    row.names = FALSE,
    na = "n/a"
  )
  path
}

confounds_table <- function(n, jumps = integer(), non_steady = 0) {
  motion <- apply(normals(n, 6) * rep(c(0.02, 0.0004), each = 3 * n), 2, cumsum)
  motion[, 1] <- motion[, 1] + cumsum(seq_len(n) %in% jumps)
  colnames(motion) <- paste0(
    rep(c("trans_", "rot_"), each = 3),
    c("x", "y", "z")
  )
  table <- data.frame(
    global_signal = stats::rnorm(n, 1000),
    csf = stats::rnorm(n, 900),
    white_matter = stats::rnorm(n, 800),
    framewise_displacement = c(
      NA,
      abs(diff(motion)) %*% rep(c(1, 50), each = 3)
    ),
    motion
  )
  for (i in seq_len(non_steady)) {
    table[[sprintf("non_steady_state_outlier%02d", i - 1)]] <- +(1:n == i)
  }
  table
}

# Empty files of these names, in their subjects' and sessions' folders.
bids_folder <- function(names) {
  folder <- tempfile()
  for (name in names) {
    levels <- regmatches(name, gregexpr("(sub|ses)-[0-9a-z]+", name))[[1]]
    path <- paste(
      c(folder, levels, if (length(levels) > 0) "func", name),
      collapse = "/"
    )
    dir.create(dirname(path), showWarnings = FALSE, recursive = TRUE)
    file.create(path)
  }
  folder
}

# Patients have more of network 2, and move more, which shows in network 3.
fmriprep_folder <- function(n = 20, n_volumes = 100) {
  clean <- simulate_study(
    n,
    n_volumes,
    c(14, 16, 12),
    k = 4,
    effect = c(0, 0.6),
    seed = 1
  )
  mask <- as_image(clean)
  folder <- tempfile()
  for (i in seq_len(n)) {
    stem <- sprintf("%s/sub-%02d/func/sub-%02d_task-rest_", folder, i, i)
    table <- confounds_table(n_volumes, sample(10:n_volumes, 2), non_steady = 2)
    table[5:10] <- table[5:10] * if (i %% 2 == 0) 3 else 1
    write_tsv(table, paste0(stem, "desc-confounds_timeseries.tsv"))
    artefact <- 3 *
      (table$trans_x + 20 * table$trans_y) +
      40 * (1:n_volumes <= 2)
    values <- matrix(
      50 + stats::rnorm(length(mask) * n_volumes),
      ncol = n_volumes
    )
    values[mask > 0, ] <- 10 *
      t(as.matrix(clean, i) + outer(artefact, clean$truth$maps[3, ]))
    stem <- paste0(stem, "space-MNI152NLin2009cAsym_desc-")
    write <- \(values, name) {
      RNifti::writeNifti(
        nifti(values, RNifti::xform(mask), tr = 1),
        paste0(stem, name),
        datatype = "float"
      )
    }
    write(array(values, c(dim(mask), n_volumes)), "preproc_bold.nii.gz")
    write(array(mask, dim(mask)), "brain_mask.nii.gz")
    writeLines('{"RepetitionTime": 2}', paste0(stem, "preproc_bold.json"))
  }
  people <- data.frame(
    participant_id = tidy(clean)$subject,
    age = sample(20:60, n),
    clean$participants
  )
  write_tsv(people[sample(n), ], file.path(folder, "participants.tsv"))
  list(folder = folder, maps = clean$truth$maps)
}

cosines <- function(n, orders) cos(outer(seq_len(n) - 0.5, orders) * pi / n)

# What lm.fit() leaves, with the means put back.
plain_cleaning <- function(x, regressors, kept = seq_len(nrow(x))) {
  x <- x[kept, , drop = FALSE]
  fit <- stats::lm.fit(cbind(1, as.matrix(regressors))[kept, ], x)
  unname(fit$residuals + rep(colMeans(x), each = nrow(x)))
}

# Errors are measured against the signal, not the baseline.
expect_cleaned <- function(actual, expected) {
  expect_close(centre(actual), centre(expected), 2e-5)
  expect_close(colMeans(actual), colMeans(expected), 1e-6)
}
