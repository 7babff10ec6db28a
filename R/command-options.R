# The command's options. Each is an argument of the function of its `step`,
# and has no default of its own: one that is not given is not passed. Its `kind`
# says how its text is read: see option_value().

option <- function(
  name,
  kind,
  step,
  help,
  arg = chartr("-", "_", name),
  value = NULL
) {
  list(
    name = name,
    kind = kind,
    step = step,
    help = help,
    arg = arg,
    value = value
  )
}

# The help's sections. Defaults in it are read from the functions.
command_sections <- function() {
  list(
    `Which runs (find_runs)` = run_options(),
    `Cleaning (fmri_study, auto_denoise)` = study_options(),
    `Networks (group_ica, dual_regression, parcellate)` = network_options(),
    `Other measures (connectivity, fit_task)` = measure_options(),
    `The test (group_test)` = test_options(),
    `Running and writing (write_results)` = running_options()
  )
}

command_options <- function() {
  options <- do.call(c, unname(command_sections()))
  stats::setNames(options, vapply(options, \(x) x$name, ""))
}

run_options <- function() {
  entity <- \(name, help) {
    option(name, "entities", "runs", help, value = "LABEL")
  }
  list(
    option(
      "participant-label",
      "list",
      "runs",
      "Only these subjects, with or without sub-",
      "subject",
      "ID"
    ),
    entity("task", "Only this task"),
    option(
      "space",
      "text",
      "runs",
      "Only this space. NA is the native one, here as for other entities. MNI
       takes the runs in MNI space, or says that those which name no space are
       in it",
      value = "LABEL"
    ),
    entity("session", "Only these sessions"),
    entity("run", "Only these runs"),
    entity("acq", "Only these acquisitions"),
    entity("direction", "Only these phase directions"),
    entity("res", "Only this resolution"),
    entity("den", "Only this density"),
    entity("desc", "Only this description"),
    entity("seg", "Only this atlas's region series"),
    option(
      "entity",
      "list",
      "runs",
      "Only these values of other entities",
      value = "KEY=VALUE"
    ),
    option("format", "text", "runs", "nifti, cifti, gifti, table or ptseries"),
    option(
      "raw",
      "path",
      "runs",
      "The raw dataset, if it lies elsewhere",
      value = "DIR"
    )
  )
}

study_options <- function() {
  number <- \(name, value, help) {
    option(name, "number", "study", help, value = value)
  }
  list(
    option(
      "participants",
      "path",
      "study",
      "The subjects' table, or none. By default participants.tsv in FOLDER, or
       else in its raw dataset"
    ),
    option("mask", "paths", "study", "The voxels to analyse"),
    option("surface", "paths", "study", "The left and the right mesh"),
    option(
      "confounds",
      "list",
      "study",
      "Strategies or columns to regress out: motion6, motion24, tissue,
       acompcor, global",
      value = "NAME"
    ),
    number("tr", "SECONDS", "The repetition time, in place of the files'"),
    number("drop", "N", "The volumes to remove from each run's start"),
    number("fwhm", "MM", "Smooth by this width"),
    number("high-pass", "HZ", "The lower edge of the pass band"),
    number("low-pass", "HZ", "The upper edge of the pass band"),
    number("scrub-fd", "MM", "Censor volumes that move more"),
    number("scrub-dvars", "X", "Censor volumes of a higher standardised DVARS"),
    number("max-mean-fd", "MM", "Exclude runs that move more on average"),
    number("min-volumes", "N", "Exclude runs that keep fewer volumes"),
    option("no-rescale", "off", "study", "Keep the scanner's units", "rescale"),
    option(
      "auto-denoise",
      "on",
      "plan",
      "Remove each run's artefacts by its own ICA"
    ),
    option(
      "denoise-k",
      "number",
      "denoise",
      "The components of each run's ICA",
      "k",
      "N"
    ),
    option(
      "aggressive",
      "on",
      "denoise",
      "Also remove what the noise shares with the signal"
    )
  )
}

network_options <- function() {
  list(
    option(
      "k",
      "number",
      "ica",
      "The number of components. By default it is estimated",
      value = "N"
    ),
    option(
      "ica-method",
      "text",
      "ica",
      "fastica, deflation or infomax",
      "method"
    ),
    option(
      "ica-contrast",
      "text",
      "ica",
      "logcosh, exp, skew or kurtosis",
      "contrast"
    ),
    option(
      "scale",
      "text",
      "ica",
      "What voxels are divided by: noise, sd or none"
    ),
    option("restarts", "number", "ica", "The random starts", value = "N"),
    option(
      "max-iter",
      "number",
      "ica",
      "The most iterations of a start",
      value = "N"
    ),
    option("tol", "number", "ica", "The change at which a start has converged"),
    option(
      "no-classify",
      "off",
      "curation",
      "Do not name components or mark noise",
      "classify"
    ),
    option(
      "labels",
      "path",
      "curation",
      "Your own names and verdicts, as the report saves them"
    ),
    option("networks", "paths", "plan", "These maps, in place of a group ICA"),
    option(
      "no-normalize",
      "off",
      "dual",
      "Subjects' maps carry no amplitude",
      "normalize"
    ),
    option(
      "atlas",
      "paths",
      "regions",
      "These regions' means, in place of networks"
    ),
    option(
      "coverage",
      "number",
      "regions",
      "The least share of a region that a run must have"
    )
  )
}

measure_options <- function() {
  list(
    option(
      "connectivity",
      "text",
      "connectivity",
      "correlation, partial or tangent",
      "method",
      "METHOD"
    ),
    option(
      "ridge",
      "number",
      "connectivity",
      "The penalty of a partial correlation"
    ),
    option(
      "states",
      "numbers",
      "dynamics",
      "Find this many dynamic states, or the best of several",
      value = "N"
    ),
    option("window", "number", "dynamics", "Their window", value = "SECONDS"),
    option(
      "fit-task",
      "text",
      "plan",
      "Fit the runs' events to the series, or to the voxels",
      value = "series|voxels"
    ),
    option(
      "contrasts",
      "texts",
      "task",
      'Contrasts of conditions, such as "face - house"'
    ),
    option(
      "condition",
      "text",
      "task",
      "The events' column of conditions",
      value = "COLUMN"
    ),
    option(
      "derivative",
      "on",
      "task",
      "Add the responses' temporal derivatives"
    ),
    option(
      "shift",
      "number",
      "task",
      "Add this to each onset",
      value = "SECONDS"
    )
  )
}

test_options <- function() {
  text <- \(name, help, ...) option(name, "text", "test", help, ...)
  list(
    option(
      "formula",
      "formula",
      "test",
      'The model, such as "~ age + group", or the path of a design.mat. Without
       it nothing is tested'
    ),
    option(
      "test",
      "texts",
      "test",
      "The terms or contrasts to test. By default the last term",
      value = "TERM"
    ),
    option(
      "contrast",
      "texts",
      "test",
      "The task's conditions or contrasts to test"
    ),
    option("data", "path", "test", "A table of further variables"),
    text(
      "what",
      "maps or amplitude; of states, occupancy, dwell or transitions"
    ),
    option(
      "components",
      "list",
      "test",
      "The components to test. By default all but the noise",
      value = "ID"
    ),
    text("method", "tfce, voxel or cluster. By default tfce for maps"),
    option(
      "cluster-p",
      "number",
      "test",
      "The p that forms clusters",
      value = "P"
    ),
    text("correction", "family or fdr"),
    text("errors", "either, exchangeable or symmetric"),
    text("alternative", "two.sided, greater or less"),
    option(
      "n-perm",
      "number",
      "test",
      "The most shuffles of each null",
      value = "N"
    ),
    text("blocks", "The column of sites or families", value = "COLUMN"),
    text("block-type", "site or family"),
    option("neighbours", "number", "test", "6, 18 or 26", value = "N")
  )
}

running_options <- function() {
  list(
    option(
      "seed",
      "number",
      "plan",
      "The seed of every random step [1]",
      value = "N"
    ),
    option(
      "cache",
      "path",
      "plan",
      "The folder of decoded runs and saved progress [OUT-cache]",
      value = "DIR"
    ),
    option(
      "threads",
      "number",
      "plan",
      "By default the cores that the job has",
      value = "N"
    ),
    option(
      "memory-gb",
      "number",
      "plan",
      "The memory that the job has",
      value = "GB"
    ),
    option("title", "text", "write", "The report's title"),
    option("anatomy", "path", "write", "The image to draw maps on"),
    option("overwrite", "on", "write", "Replace the results in OUT"),
    option("help", "on", "plan", "Show this help"),
    option("version", "on", "plan", "Show the version")
  )
}

# Each step's function, and for a step that may not run, when it does.
command_steps <- function() {
  ica <- paste(
    "a group ICA. There is none with `--networks`, `--atlas`,",
    "`--fit-task voxels` or runs of regions"
  )
  list(
    study = list(fun = fmri_study),
    denoise = list(fun = auto_denoise, needs = "`--auto-denoise`"),
    ica = list(fun = fit_ica, needs = ica),
    curation = list(needs = ica),
    dual = list(
      fun = dual_regression,
      needs = "networks, not regions or voxels"
    ),
    regions = list(fun = parcellate, needs = "`--atlas`"),
    connectivity = list(fun = connectivity, needs = "`--connectivity`"),
    dynamics = list(fun = dynamic_connectivity, needs = "`--states`"),
    task = list(fun = fit_task, needs = "`--fit-task`"),
    test = list(fun = group_test, needs = "`--formula`")
  )
}

is_switch <- function(option) option$kind %in% c("on", "off")

takes_several <- function(option) {
  option$kind %in% c("list", "entities", "texts", "paths", "numbers")
}

# Help ------------------------------------------------------------------------

command_usage <- "neuroica FOLDER OUT LEVEL [options]"

command_help <- function() {
  sections <- command_sections()
  c(
    paste("Usage:", command_usage),
    "",
    "From preprocessed runs to networks, subjects' maps, a test and a report.",
    "",
    "  FOLDER  fMRIPrep's or other BIDS derivatives",
    "  OUT     The folder of results to make",
    "  LEVEL   participant: decode, clean and denoise runs into the cache",
    "          group: the rest, and whatever of that is still to do",
    "",
    "Options are the R functions' arguments, and have their defaults.",
    unlist(
      Map(
        \(title, options) {
          c("", paste0(title, ":"), unlist(lapply(options, option_help)))
        },
        names(sections),
        sections
      ),
      use.names = FALSE
    ),
    "",
    "A command that was killed resumes when it is run again.",
    "It exits with 0, with 2 for bad input, and else with 1.",
    'In R, help("neuroica-command") has more.'
  )
}

option_help <- function(option) {
  usual <- c(path = "FILE", paths = "FILE", number = "X", formula = "FORMULA")
  words <- c(
    paste0("  --", option$name),
    if (!is_switch(option)) option$value %||% (usual[option$kind] %|% "TEXT"),
    if (takes_several(option)) "..."
  )
  default <- formals(command_steps()[[option$step]]$fun %||% \() NULL)[
    option$arg
  ]
  shown <- if (is.numeric(default[[1]]) && option$kind == "number") {
    sprintf(" [%g]", default[[1]])
  }
  text <- strwrap(paste0(option$help, shown), 50)
  starts <- c(paste(words, collapse = " "), character(length(text) - 1))
  sprintf("%-29s %s", starts, text)
}
