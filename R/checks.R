# Each check returns its value, ready for use.

is_number <- function(x) {
  is.numeric(x) && length(x) == 1 && is.finite(x)
}

is_count <- function(x, min = 1, max = .Machine$integer.max) {
  is_number(x) && x == round(x) && x >= min && x <= max
}

check_count <- function(x, arg, min = 1, max = .Machine$integer.max) {
  if (!is_count(x, min, max)) {
    abort_input(
      "{.arg {arg}} must be a whole number from {format_count(min)} to
       {format_count(max)}, not {describe(x)}."
    )
  }
  as.integer(x)
}

check_number <- function(x, arg, min = 0, max = Inf) {
  if (!is_number(x) || x < min || x > max) {
    abort_input(
      "{.arg {arg}} must be a finite number from {min} to {max}, not
       {describe(x)}."
    )
  }
  as.double(x)
}

check_flag <- function(x, arg) {
  if (!rlang::is_bool(x)) {
    abort_input("{.arg {arg}} must be TRUE or FALSE, not {describe(x)}.")
  }
  x
}

check_path <- function(x, arg) {
  if (!rlang::is_string(x) || !nzchar(x)) {
    abort_input("{.arg {arg}} must be one path, not {describe(x)}.")
  }
  path.expand(x)
}

# All the choices, as in a function's signature, stand for the first.
check_choice <- function(x, choices, arg) {
  if (identical(x, choices)) {
    return(choices[1])
  }
  if (!rlang::is_string(x, choices)) {
    abort_input(
      "{.arg {arg}} must be {.or {.val {choices}}}, not {describe(x)}."
    )
  }
  x
}

# A misspelt argument must not be ignored.
check_no_dots <- function(...) {
  if (...length() > 0) {
    given <- rlang::`%|%`(as.character(...names())[1], "")
    abort_input(
      if (nzchar(given)) {
        "There is no argument {.arg {given}}."
      } else {
        "There is an argument too many. Give further options by name."
      }
    )
  }
}

# No seed means one from R's generator, so that set.seed() works.
resolve_seed <- function(seed) {
  if (is.null(seed)) {
    return(sample.int(.Machine$integer.max, 1))
  }
  check_count(seed, "seed", min = -.Machine$integer.max)
}
