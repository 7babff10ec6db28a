# Permutation tests of 20 against 20 smooth maps, on one core. Times are for one
# permutation, and include a share of the call's set-up.

setup <- get("setup")
measure <- get("measure")
python <- get("python")
share <- get("share")
compare <- get("compare")
relative_error <- get("relative_error")
brain_3mm <- get("brain_3mm")
workloads <- get("workloads")

smooth_maps <- function(n, mask) {
  set.seed(1)
  values <- stats::rnorm(length(mask) * n)
  for (size in dim(mask)) {
    blur <- stats::dnorm(outer(seq_len(size), seq_len(size), `-`))
    values <- crossprod(matrix(values, size), blur)
  }
  matrix(values, n)[, which(mask > 0)]
}

per_permutation <- function(run, n_perm) {
  run$seconds <- run$seconds / n_perm
  run
}

# nilearn's voxels run through z first.
nilearn_order <- function(mask) {
  index <- arrayInd(which(neuroica::read_image(mask) > 0), brain_3mm)
  order(index[, 1], index[, 2], index[, 3])
}

# MRtrix3's TFCE of the upper tail of `groups`, for one shuffle: the slope
# between two numbers of them. Its `answer` is the t map and then the scores.
mrclusterstats <- function(y, groups, mask, threads) {
  setup$need_system("mrtrix3")
  withr::local_dir(withr::local_tempdir())
  image <- neuroica::read_image(mask)
  inside <- which(image > 0)
  files <- paste0(seq_along(groups), ".nii")
  for (i in seq_along(files)) {
    RNifti::writeNifti(
      replace(image, inside, y[i, ]),
      files[i],
      datatype = "float"
    )
  }
  writeLines(files, "files.txt")
  writeLines(paste(1, groups), "design.txt")
  writeLines("0 1", "contrast.txt")
  seconds <- function(n) {
    inputs <- c("files.txt", "design.txt", "contrast.txt", mask, "out_")
    options <- c("-nshuffles", n, "-nthreads", threads, "-force", "-quiet")
    run <- \() {
      setup$run("mrclusterstats", c(inputs, options), "OMP_NUM_THREADS=1")
    }
    system.time(run())[["elapsed"]]
  }
  slope <- (seconds(110) - seconds(10)) / 100
  maps <- lapply(c("tvalue", "tfce"), function(name) {
    paths <- paste0("out_", name, c(".mif", ".nii"))
    setup$run("mrconvert", c(paths, "-strides", mask, "-quiet"))
    neuroica::read_image(paths[2])[inside]
  })
  list(seconds = slope, answer = maps)
}

# MRtrix3 sums steps of 0.1, of z where we have t.
mrtrix_error <- function(test, peer, ...) {
  map <- \(what) c(neuroica::spatial_maps(test, what, ...))
  t <- map("statistic")
  max(
    1 - stats::cor(t, peer$answer[[1]]),
    1 - stats::cor(map("score")[t > 0], peer$answer[[2]][t > 0])
  )
}

permutation_rows <- function(y, mask, method, peer_n_perm, target) {
  is_tfce <- method == "tfce"
  peer_order <- nilearn_order(mask)
  peers <- lapply(c("float32", "float64"), function(dtype) {
    python(
      "permute",
      data = share(y[, peer_order]),
      mask = mask,
      tfce = is_tfce,
      n_perm = peer_n_perm,
      dtype = dtype
    )
  })
  peer <- peers[[which.min(vapply(peers, \(peer) peer$seconds, 0))]]
  t_map <- peer$answer[seq_len(ncol(y))]
  other <- peer$answer[-seq_len(ncol(y))]
  mrtrix <- if (is_tfce) mrclusterstats(y, rep_len(0:1, nrow(y)), mask, 1)
  rows <- lapply(c("exchangeable", "either"), function(errors) {
    ours <- measure(
      \() {
        data <- data.frame(group = (seq_len(nrow(y)) - 1) %% 2)
        neuroica::group_test(
          y,
          ~group,
          data = data,
          mask = mask,
          method = method,
          errors = errors,
          seed = 1
        )
      },
      0
    )
    map <- \(what) neuroica::spatial_maps(ours$answer, what)[peer_order]
    # nilearn's TFCE is stepped and scaled its own way. Nulls differ by chance.
    gap <- if (is_tfce) {
      1 - stats::cor(map("score"), abs(other))
    } else {
      relative_error(
        stats::median(apply(ours$answer$nulls[[1]]$maxima, 1, max)),
        stats::median(other)
      )
    }
    row <- function(name, peer, target, error) {
      compare(
        paste0(if (is_tfce) "TFCE, " else "Max-t, ", errors),
        sprintf("%d x %d", nrow(y), ncol(y)),
        per_permutation(ours, 5000),
        name,
        peer,
        target,
        error,
        0.02
      )
    }
    rbind(
      row(
        "nilearn",
        per_permutation(peer, peer_n_perm + is_tfce),
        if (errors == "exchangeable") target else NA,
        max(gap, relative_error(map("statistic"), t_map))
      ),
      if (is_tfce) {
        both_tails <- list(seconds = 2 * mrtrix$seconds)
        row(
          "mrclusterstats, twice",
          both_tails,
          2,
          mrtrix_error(ours$answer, mrtrix)
        )
      }
    )
  })
  do.call(rbind, rows)
}

workloads$inference <- function() {
  old <- options(neuroica.threads = 1)
  on.exit(options(old))
  brain <- neuroica::simulate_study(1, 3, brain_3mm, k = 1, seed = 1)
  mask <- neuroica::write_maps(brain, tempfile(fileext = ".nii.gz"))
  y <- smooth_maps(40, neuroica::as_image(brain))
  rbind(
    permutation_rows(y, mask, "voxel", 1000, 25),
    permutation_rows(y, mask, "tfce", 10, 250)
  )
}
