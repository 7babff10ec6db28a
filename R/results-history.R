# How a result came about, for its plots and its report. A result's `history`
# has the steps before it, each NULL where it was not recorded:
#   study     its runs, options, exclusions and each run's motion and timing
#   mean      the mean image, over the space's voxels
#   networks  where the networks came from
#   subjects  how subjects' maps were found
#   features  what was made of their time courses

# The steps up to and including this object's own.
history_of <- function(x) {
  own <- if (inherits(x, "neuroica_study")) {
    list(study = study_step(x))
  } else if (inherits(x, "neuroica_fit")) {
    list(networks = network_step(x))
  } else if (inherits(x, "neuroica_dual")) {
    list(
      subjects = unclass(x)[intersect(
        c("method", "normalize", "k", "weighted", "from_labels"),
        names(x)
      )]
    )
  } else if (inherits(x, "neuroica_connectivity")) {
    list(features = list(method = x$method, ridge = x$ridge))
  } else if (inherits(x, "neuroica_task")) {
    list(features = list(method = "task", conditions = x$conditions))
  }
  c(x$history, own)
}

study_step <- function(study) {
  c(
    unclass(study)[c("excluded", "options", "rescale")],
    list(
      runs = study$runs[names(study$runs) != "path"],
      n_voxels = length(study$space$used),
      motion = lapply(study$sources, function(source) {
        list(
          displacement = source$displacement,
          kept = source$cleaning$kept,
          start_time = source$start_time
        )
      })
    )
  )
}

network_step <- function(networks) {
  if (!inherits(networks, "neuroica_fit")) {
    return(list(
      kind = "given",
      file = if (rlang::is_string(networks)) basename(networks)
    ))
  }
  list(
    kind = sub("neuroica_", "", class(networks)[1]),
    n_runs = nrow(networks$runs),
    k = networks$k,
    k_was_chosen = networks$k_was_chosen,
    centred = networks$centred,
    weighs_runs = any(networks$run_weights != 1),
    converged = networks$converged,
    options = networks$options
  )
}

# The mean of the runs' means, or NULL. One run's is held at a time.
mean_image <- function(x) {
  if (inherits(x, "neuroica_fit")) {
    return(Reduce(`+`, x$centres) / length(x$centres))
  }
  if (!inherits(x, "neuroica_study")) {
    return(x$history$mean)
  }
  runs <- stored_runs(x)
  gains <- run_gains(x)
  total <- 0
  for (i in seq_along(runs)) {
    total <- total + gains[i] * cpp_run_means(runs[[i]], x$space$voxels)
  }
  total / length(runs)
}

# For each run, where its rows lie among the volumes of its file.
kept_volumes <- function(x) {
  motion <- history_of(x)$study$motion
  lapply(seq_len(nrow(x$runs)), function(run) {
    motion[[run]]$kept %||% seq_len(x$runs$n_kept[run])
  })
}
