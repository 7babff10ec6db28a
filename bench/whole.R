# A whole analysis: 40 runs from files, 30 networks, 5,000 permutations with
# TFCE over all of them, and the report. FSL is not at hand, so its randomise
# counts as four times as fast as nilearn's TFCE of the same maps, on every
# core, and its other steps as free.

measure <- get("measure")
python <- get("python")
share <- get("share")
compare <- get("compare")
threads <- get("threads")
brain_3mm <- get("brain_3mm")
nilearn_order <- get("nilearn_order")
workloads <- get("workloads")

fsl_seconds <- function(subjects, mask) {
  y <- neuroica::spatial_maps(subjects, component = 1)[, nilearn_order(mask)]
  peer <- python(
    "permute",
    data = share(y),
    mask = mask,
    tfce = TRUE,
    n_perm = 10,
    dtype = "float32"
  )
  peer$seconds / 11 / 4 * 5000 * 30 / threads
}

whole_rows <- function(simulated, mask, fwhm) {
  once <- \(work) measure(work, budget = 0)
  participants <- data.frame(subject = 1:40, simulated$participants)
  study <- once(\() {
    neuroica::fmri_study(
      simulated$runs$path,
      participants = participants,
      fwhm = fwhm
    )
  })
  networks <- once(\() neuroica::group_ica(study$answer, 30, seed = 1))
  subjects <- once(\() neuroica::dual_regression(study$answer, networks$answer))
  fsl <- list(seconds = fsl_seconds(subjects$answer, mask))
  rows <- lapply(c("exchangeable", "either"), function(errors) {
    test <- once(\() {
      neuroica::group_test(
        subjects$answer,
        ~group,
        errors = errors,
        seed = 1
      )
    })
    report <- once(\() {
      neuroica::write_report(test$answer, tempfile(fileext = ".html"))
    })
    steps <- list(
      read = study,
      ICA = networks,
      dual = subjects,
      test = test,
      report = report
    )
    seconds <- vapply(steps, \(step) step$seconds, 0)
    compare(
      paste0(errors, ": ", toString(sprintf("%s %.1f", names(steps), seconds))),
      paste(
        "40 files,",
        if (is.null(fwhm)) "white noise" else "smoothed by 6 mm"
      ),
      list(
        seconds = sum(seconds),
        memory = toString(vapply(steps[2:4], \(step) step$memory, ""))
      ),
      "FSL, estimated",
      fsl,
      if (errors == "either") 50 else 100
    )
  })
  do.call(rbind, rows)
}

workloads$whole <- function() {
  folder <- tempfile()
  on.exit(unlink(folder, recursive = TRUE))
  simulated <- neuroica::simulate_study(
    40,
    200,
    brain_3mm,
    30,
    effect = c(0.3, -0.3),
    dir = folder,
    seed = 1
  )
  mask <- neuroica::write_maps(simulated, file.path(folder, "mask.nii.gz"))
  rbind(
    whole_rows(simulated, mask, 6),
    whole_rows(simulated, mask, NULL)
  )
}
