# Timing, the peers' processes, and the table. run.R provides `setup` and the
# folder `peers`.

setup <- get("setup")
peers <- get("peers")
threads <- neuroica::engine_info()$threads

resident_megabytes <- function(field) {
  line <- grep(paste0("^", field), readLines("/proc/self/status"), value = TRUE)
  as.double(gsub("\\D", "", line)) * 1024 / 1e6
}

# The median of repeated calls that fill the `budget` in seconds, their answer,
# and what the first adds to the peak memory. That call warms up, unless it is
# slow enough to stand alone.
measure <- function(work, budget = 2) {
  once <- function() {
    # Python frees its last answer at once, and R only when it collects.
    gc(full = FALSE)
    start <- Sys.time()
    answer <- suppressMessages(suppressWarnings(work()))
    list(
      seconds = as.double(Sys.time() - start, units = "secs"),
      answer = answer
    )
  }
  gc()
  # This resets Linux's record of the peak.
  cat(5, file = "/proc/self/clear_refs")
  before <- resident_megabytes("VmRSS")
  first <- once()
  first$memory <- sprintf(
    "+%.0f MB",
    max(resident_megabytes("VmHWM") - before, 0)
  )
  if (first$seconds < 2.5 * budget) {
    repeats <- min(max(3, ceiling(budget / first$seconds)), 101)
    first$seconds <- stats::median(replicate(repeats, once()$seconds))
  }
  first
}

read_answer <- function(path) {
  values <- readBin(path, "double", file.size(path) / 8)
  list(seconds = values[1], answer = values[-1])
}

# A peer runs in its own process, on OpenBLAS and on as many threads as we do.
# It reads a JSON job, and writes its seconds and then its answer as doubles.
run_peer <- function(
  command,
  script,
  job,
  env = character(),
  read = read_answer
) {
  job$out <- tempfile()
  job$threads <- threads
  path <- tempfile(fileext = ".json")
  on.exit(unlink(c(job$out, path)))
  jsonlite::write_json(job, path, auto_unbox = TRUE, digits = NA)
  setup$run(
    "env",
    c(
      c("-u", "OPENBLAS_CORETYPE", "-u", "OPENBLAS_L2_SIZE"),
      paste0(c("OPENBLAS", "OMP"), "_NUM_THREADS=", threads),
      c("PYTHONDONTWRITEBYTECODE=1", env),
      c(command, file.path(setup$root, "bench", script), path)
    )
  )
  read(job$out)
}

python <- function(task, ..., script = "peers.py") {
  run_peer(file.path(peers, "bin", "python"), script, list(task = task, ...))
}

python_times <- function(script, ...) {
  run_peer(
    file.path(peers, "bin", "python"),
    script,
    list(...),
    read = jsonlite::read_json
  )
}

# A matrix as the peers read it.
share <- function(x) {
  path <- tempfile()
  writeBin(c(x), path)
  list(path = path, volumes = nrow(x), voxels = ncol(x))
}

# `error` is how far the answers are apart, and `allowed` how far they may be.
compare <- function(
  work,
  shape,
  ours,
  name,
  peer,
  target,
  error = NA,
  allowed = NULL
) {
  data.frame(
    work = work,
    shape = shape,
    ours = ours$seconds,
    memory = ours$memory,
    peer = name,
    theirs = peer$seconds,
    ratio = peer$seconds / ours$seconds,
    target = target,
    error = error,
    agrees = is.null(allowed) || isTRUE(error <= allowed)
  )
}

print_setting <- function() {
  cpu <- if (file.exists("/proc/cpuinfo")) {
    sub(
      ".*: ",
      "",
      grep("model name", readLines("/proc/cpuinfo"), value = TRUE)[1]
    )
  }
  cat(
    cpu,
    " with ",
    neuroica::engine_info()$instruction_set,
    ", ",
    threads,
    " threads\n",
    sep = ""
  )
  cat(
    R.version.string,
    " on ",
    basename(extSoftVersion()[["BLAS"]]),
    "\n",
    sep = ""
  )
  python("versions")
  invisible()
}

print_table <- function(title, rows) {
  time <- function(s) {
    ifelse(s < 1, sprintf("%.3g ms", 1000 * s), sprintf("%.3g s", s))
  }
  verdict <- ifelse(rows$ratio >= rows$target, "met", "MISSED")
  cat("\n== ", title, "\n", sep = "")
  print(
    data.frame(
      work = rows$work,
      shape = rows$shape,
      neuroica = time(rows$ours),
      peer = rows$peer,
      time = time(rows$theirs),
      ratio = sprintf("%.2f", rows$ratio),
      target = ifelse(is.na(rows$target), "", paste(rows$target, verdict)),
      memory = rows$memory,
      difference = ifelse(
        rows$agrees,
        ifelse(is.na(rows$error), "", sprintf("%.0e", rows$error)),
        sprintf("DISAGREES by %.0e", rows$error)
      )
    ),
    row.names = FALSE,
    right = FALSE
  )
}
