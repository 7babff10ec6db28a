# Fuzzes the decoders in C++ with libFuzzer under ASan and UBSan, with ISA-L and
# with zlib, and then the parsers in R by random damage. Findings stay in
# the folder _build/fuzz.
#
#   Rscript tools/fuzz.R [seconds for each, 60 by default]

script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE)[1])
here <- dirname(gsub("~+~", " ", script, fixed = TRUE))
setup <- source(file.path(here, "setup.R"), new.env(), chdir = TRUE)$value

seconds <- as.integer(c(commandArgs(trailingOnly = TRUE), 60)[1])
setup$need_system(c("clang", "libclang-rt-dev", "libxml2-dev"))
setup$need_packages("xml2")
setup$install_neuroica()
folder <- file.path(setup$root, "_build", "fuzz")
dir.create(file.path(folder, "corpus"), showWarnings = FALSE, recursive = TRUE)
setwd(folder)
unlink(c("samples", "cache", "values.dat"), recursive = TRUE)
options(rlib_message_verbosity = "quiet")
bytes_of <- function(path) readBin(path, "raw", file.size(path))

study <- neuroica::simulate_study(1, 6, c(4, 3, 2), k = 1, seed = 1)
images <- vapply(
  c("samples/a.nii", "samples/b.nii.gz"),
  neuroica::write_runs,
  "",
  x = study
)
invisible(neuroica::fmri_study(images[1], cache = "cache"))

# The tests' writers of GIFTI know every encoding.
writers <- new.env(parent = asNamespace("neuroica"))
for (name in c("images", "surfaces", "gifti")) {
  helper <- paste0("tests/testthat/helper-", name, ".R")
  sys.source(file.path(setup$root, helper), writers)
}
# In the order of the core's Encoding, from 1.
gifti_runs <- lapply(c("ASCII", "Base64Binary", "GZipBase64Binary"), \(name) {
  bytes_of(writers$write_hemisphere(
    matrix(round(sin((1:36)^2), 2), 3),
    "samples/a.gii",
    "left",
    encoding = name,
    meta = writers$gifti_meta(TimeStep = "<![CDATA[2000]]>")
  ))
})

# Each starts with the settings that tools/native/fuzz_decoders.cpp reads.
seeds <- list(
  c(as.raw(c(0, 3, 23, 5, 0, 0, 0, 0)), bytes_of(images[1])[-(1:352)]),
  c(as.raw(c(1, 3, 23, 5, 0, 0, 0, 0)), rep(bytes_of(images[2]), 2)),
  c(
    as.raw(c(192, 0, 0, 0, 0, 0, 0, 0)),
    bytes_of(dir("cache", full.names = TRUE))
  )
)
seeds <- c(
  seeds,
  lapply(1:3, \(i) c(as.raw(c(128, 3, 11, 2, i, 0, 0, 0)), gifti_runs[[i]]))
)
invisible(Map(writeBin, seeds, file.path("corpus", seq_along(seeds))))

fuzz_decoders <- function(inflater) {
  sources <- c(
    "tools/native/fuzz_decoders.cpp",
    "src/base/*.cpp",
    "src/io/*.cpp",
    "src/simd/*.cpp"
  )
  program <- file.path(folder, inflater)
  setup$run(
    "clang++",
    c(
      "-std=c++17",
      "-O1",
      "-g1",
      "-fsanitize=fuzzer,address,undefined",
      "-fno-sanitize-recover=all",
      paste0("-I", file.path(setup$root, "src")),
      Sys.glob(file.path(setup$root, sources)),
      if (inflater == "isal") c("-DNEUROICA_HAS_ISAL", "-lisal"),
      "-lz",
      "-o",
      program
    )
  )
  limits <- c(
    paste0("-max_total_time=", seconds),
    "-timeout=10",
    "-malloc_limit_mb=200"
  )
  setup$run(
    program,
    c(
      "corpus",
      limits,
      "-verbosity=0",
      "-print_final_stats=1",
      "-print_funcs=0"
    )
  )
  TRUE
}

cifti_sample <- function() {
  xml <- '<MatrixIndicesMap AppliesToMatrixDimension="1"
    IndicesMapToDataType="CIFTI_INDEX_TYPE_BRAIN_MODELS">
    <Volume VolumeDimensions="2,2,2">
    <TransformationMatrixVoxelIndicesIJKtoXYZ MeterExponent="-3">
    2 0 0 1 0 2 0 1 0 0 2 1 0 0 0 1
    </TransformationMatrixVoxelIndicesIJKtoXYZ></Volume>
    <BrainModel IndexOffset="0" IndexCount="3" SurfaceNumberOfVertices="5"
    ModelType="CIFTI_MODEL_TYPE_SURFACE"
    BrainStructure="CIFTI_STRUCTURE_CORTEX_LEFT">
    <VertexIndices>0 2 4</VertexIndices></BrainModel>
    <BrainModel IndexOffset="3" IndexCount="2"
    ModelType="CIFTI_MODEL_TYPE_VOXELS"
    BrainStructure="CIFTI_STRUCTURE_BRAIN_STEM">
    <VoxelIndicesIJK>0 0 0 1 1 0</VoxelIndicesIJK></BrainModel>
    </MatrixIndicesMap>'
  package <- asNamespace("neuroica")
  header <- package$cifti_header_bytes(
    package$cifti_grid(xml2::read_xml(xml), 5),
    1:6,
    list(tr = 2, start = 0)
  )
  c(header, writeBin(sin((1:30)^2), raw(), 4))
}

# Each has a sample's bytes, its suffix and what reads it.
parsers <- function() {
  run <- as.matrix(study)
  text <- \(...) charToRaw(paste0(c(...), "\n", collapse = ""))
  test_image <- function(path) {
    neuroica::fit_pca(path, 1)
    neuroica::tidy(neuroica::group_test(path, ~1, n_perm = 2), alpha = 1)
  }
  dual <- neuroica::dual_regression(study, study$truth$maps)
  mesh <- writers$write_mesh(writers$icosphere(0), "samples/mesh.gii", "left")
  external <- writers$stored_array(
    matrix(sin((1:36)^2), 12),
    "ExternalFileBinary",
    external = "values.dat"
  )
  table <- writers$write_gifti_arrays(
    external,
    "samples/table.gii",
    labels = '<Label Key="1">a</Label>'
  )
  test_gifti <- \(path) neuroica::fit_pca(path, 1)
  list(
    list(bytes_of(images[1]), ".nii", test_image),
    list(gifti_runs[[1]], ".gii", test_gifti),
    list(gifti_runs[[3]], ".gii", test_gifti),
    list(bytes_of(table), ".gii", test_gifti),
    list(bytes_of(mesh), ".gii", \(path) {
      neuroica::fmri_study("samples/a.gii", fwhm = 1, surface = path)
    }),
    list(cifti_sample(), ".dtseries.nii", test_image),
    list(
      text("/NumWaves 2", "/ContrastName1 a", "/Matrix", "1 0.5"),
      ".con",
      neuroica::read_fsl
    ),
    list(
      text("id,g,age", paste0(1:6, ",", c("a", "b"), ",", 21:26)),
      ".csv",
      \(path) {
        neuroica::group_test(`rownames<-`(run, 1:6), ~ age + g, data = path)
      }
    ),
    list(
      text("csf\tframewise_displacement", paste0(c(1, 4, 2, 8, 5, 7), "\t0.1")),
      ".tsv",
      \(path) {
        neuroica::fmri_study(run, confounds = list(path), scrub_fd = 0.5)
      }
    ),
    list(
      text(
        "onset\tduration\ttrial_type\tmodulation",
        "0\t2\ta\t1",
        "4.5\t0\ta\t2"
      ),
      ".tsv",
      \(path) neuroica::fit_task(dual, path, contrasts = "2 * a")
    ),
    list(
      text("#7\t#8", paste0(c(1, 4, 2, 8, 5, 7), ".5\t", c(3, 1, 4, 1, 5, 9))),
      ".1D",
      neuroica::connectivity
    )
  )
}

damage <- function(bytes) {
  at <- sample(length(bytes), sample(4, 1))
  likely <- c(as.raw(c(0, 127, 128, 255)), charToRaw("0123456789-.,e\t\n\" "))
  new <- sample(
    if (stats::runif(1) < 0.7) likely else as.raw(0:255),
    length(at),
    TRUE
  )
  switch(
    sample(c("replace", "insert", "cut"), 1, prob = c(8, 1, 1)),
    replace = replace(bytes, at, new),
    insert = append(bytes, new, at[1]),
    cut = utils::head(bytes, at[1])
  )
}

# Anything but a result or one of the package's errors is a finding.
fuzz_parsers <- function() {
  targets <- parsers()
  end <- Sys.time() + seconds
  findings <- character()
  n <- 0
  while (Sys.time() < end) {
    n <- n + 1
    target <- targets[[n %% length(targets) + 1]]
    path <- paste0("finding-", length(findings) + 1, target[[2]])
    writeBin(damage(target[[1]]), path)
    note <- \(condition) conditionMessage(condition)
    fault <- tryCatch(
      {
        target[[3]](path)
        NULL
      },
      neuroica_error = \(e) NULL,
      error = note,
      warning = note
    )
    if (is.null(fault) || fault %in% findings) {
      unlink(path)
    } else {
      findings[path] <- fault
    }
  }
  writeLines(c(
    sprintf("%s: %s", names(findings), findings),
    paste(n, "inputs to the parsers")
  ))
  length(findings) == 0
}

clean <- c(
  parallel::mclapply(c("isal", "zlib"), fuzz_decoders, mc.cores = 2),
  fuzz_parsers()
)
quit(status = as.integer(!all(vapply(clean, isTRUE, NA))))
