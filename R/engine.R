#' The engine in use
#'
#' The numerical kernels are compiled for several instruction sets, and the
#' widest that the processor has is chosen when they run.
#'
#' @return A list of the `instruction_set` in use, the `available` ones, the
#'   number of `threads`, and the `inflater` that reads gzip: ISA-L if it was
#'   found at installation, and else zlib. [neuroica-package] has the options
#'   that set them.
#' @export
#' @examples
#' engine_info()
engine_info <- function() {
  available <- session$instruction_sets
  chosen <- getOption("neuroica.instruction_set", available[length(available)])
  threads <- getOption("neuroica.threads", session$threads)
  list(
    instruction_set = check_choice(
      chosen,
      available,
      "options(neuroica.instruction_set)"
    ),
    available = available,
    threads = check_count(threads, "options(neuroica.threads)", max = 4096),
    inflater = session$inflater
  )
}

# What a cached result's last digits depend on, beside its input.
engine_version <- function() {
  c(session$versions[["neuroica"]], engine_info()$instruction_set)
}

session <- new.env(parent = emptyenv())

# Calls a C++ function that takes the engine first. Shows its progress, and
# turns its exceptions into the package's errors.
core <- function(fun, ..., most_threads = Inf) {
  engine <- engine_info()
  engine$threads <- max(1, min(engine$threads, floor(most_threads)))
  engine$memory <- memory_limit()
  engine$report <- progress_reporter(environment())
  on.exit(cpp_release_engine())
  tryCatch(
    fun(engine, ...),
    `neuroica::LimitError` = function(e) abort_limit("{conditionMessage(e)}"),
    `neuroica::WriteError` = function(e) abort_write("{conditionMessage(e)}"),
    `neuroica::InputError` = function(e) abort_input("{conditionMessage(e)}"),
    `neuroica::MemoryError` = \(e) abort_memory(as.double(conditionMessage(e))),
    `std::bad_alloc` = function(e) {
      abort_limit("There is not enough memory for these data.")
    }
  )
}

# The bar is made when first needed, and ends with `frame`.
progress_reporter <- function(frame) {
  force(frame)
  function(stage, done, total) {
    bar <- rlang::env_cache(
      frame,
      "bar",
      cli::cli_progress_bar(
        format = "{cli::pb_spin} {cli::pb_status} {cli::pb_elapsed}",
        .envir = frame
      )
    )
    count <- if (total > 0) sprintf(" (%d of %d)", done, total)
    cli::cli_progress_update(id = bar, status = paste0(stage, count))
  }
}

# As core(), for a fit of `k` components. The core is handed 0 for a `k` that is
# no count, so that this error too can give the data's true rank.
core_fit <- function(fun, ..., k, hint = NULL) {
  tryCatch(
    core(fun, ..., k = if (is_count(k)) k else 0),
    `neuroica::RankError` = function(e) {
      abort_input(c(
        "{.arg k} must be a whole number from 1 to the rank of the data, not
         {describe(k)}.",
        i = "The largest possible {.arg k} is {conditionMessage(e)}.",
        i = hint
      ))
    }
  )
}

# As %*%, without R's BLAS. See cpp_multiply() for the options.
times <- function(a, b, ...) core(cpp_multiply, a, b, ...)

# As crossprod(), which for small matrices is quicker than a call of the core.
cross <- function(a, b = a) {
  if (as.double(length(a)) * ncol(b) < 1e5) crossprod(a, b) else times(t(a), b)
}
