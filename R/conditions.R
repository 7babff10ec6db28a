# Messages are cli templates. Text from users goes in by `{name}`, never by
# paste(), so that it is not read as a template.

abort_input <- function(message, .envir = parent.frame()) {
  abort_as("neuroica_input_error", message, .envir)
}

# Input that is valid, and too large for a stated limit or for the machine.
abort_limit <- function(message, .envir = parent.frame()) {
  abort_as("neuroica_limit_error", message, .envir)
}

abort_write <- function(message, .envir = parent.frame()) {
  abort_as("neuroica_write_error", message, .envir)
}

abort_worker <- function(message, .envir = parent.frame()) {
  abort_as("neuroica_worker_error", message, .envir)
}

abort_as <- function(class, message, .envir) {
  local_plain_numbers()
  cli::cli_abort(
    message,
    class = c(class, "neuroica_error"),
    call = outermost_call(),
    .envir = .envir
  )
}

warn_user <- function(message, .envir = parent.frame()) {
  local_plain_numbers()
  cli::cli_warn(message, class = "neuroica_warning", .envir = .envir)
}

inform_user <- function(message, .envir = parent.frame()) {
  # cli's formatting takes longer than reading a small run.
  if (any(grepl("[{\n]", message))) {
    local_plain_numbers()
    message <- cli::format_message(message, .envir = .envir)
  }
  inform_verbatim(message)
}

# For lines that are no template.
inform_verbatim <- function(lines) {
  rlang::inform(lines, class = "neuroica_message")
}

# The frame of the package's function that the user called.
outermost_call <- function() {
  for (i in seq_len(sys.nframe())) {
    if (identical(environment(sys.function(i)), topenv())) {
      return(sys.frame(i))
    }
  }
}

# A value as an error names it.
describe <- function(x) {
  if (is.null(x)) {
    "NULL"
  } else if (is.array(x)) {
    paste("a", format_dim(dim(x)), typeof(x), "array")
  } else if (is.object(x) || !is.atomic(x)) {
    paste("an object of class", class(x)[1])
  } else if (length(x) != 1) {
    paste("a", class(x), "vector of length", length(x))
  } else if (is.character(x)) {
    encodeString(x, quote = '"')
  } else {
    format(x)
  }
}

# cli would shorten a list of over 20 names.
in_full <- function(x) cli::cli_vec(x, list(`vec-trunc` = 100))

format_dim <- function(dim) {
  paste(format(dim, scientific = FALSE, trim = TRUE), collapse = " x ")
}

format_count <- function(n) {
  formatC(n, format = "f", digits = 0, big.mark = ",", decimal.mark = ".")
}

format_bytes <- function(n) {
  if (is.infinite(n)) {
    return("the machine's")
  }
  format(structure(n, class = "object_size"), units = "auto", standard = "SI")
}

count_of <- function(n, noun) {
  plural <- if (noun == "vertex") "vertices" else paste0(noun, "s")
  paste(format_count(n), if (n == 1) noun else plural)
}
