# What the command says. Its log goes to the standard error, in plain lines
# that start with the time, and speaks of options where R's messages speak of
# arguments.

# A log that `is_held` keeps its lines until release_log(), so that bad input
# gets one message and nothing else.
new_log <- function() {
  rlang::new_environment(list(
    is_held = TRUE,
    held = NULL,
    said = NULL,
    step = "plan",
    last = seconds_now()
  ))
}

log_lines <- function(log, lines) {
  lines <- unlist(strsplit(cli::ansi_strip(lines), "\n", fixed = TRUE))
  stamped <- sprintf("%s %s", format(Sys.time(), "%Y-%m-%d %H:%M:%S"), lines)
  log$last <- seconds_now()
  if (log$is_held) {
    log$held <- c(log$held, stamped)
  } else {
    writeLines(stamped, stderr())
  }
}

release_log <- function(log) {
  writeLines(as.character(log$held), stderr())
  log$held <- NULL
  log$is_held <- FALSE
}

# A long step says how far it is after so many seconds of silence.
progress_seconds <- 30

# Runs `code` with its messages, warnings and progress going to the log.
with_log <- function(log, code) {
  is_terminal <- isatty(stderr())
  rlang::local_options(
    cli.num_colors = 1,
    cli.hyperlink = FALSE,
    cli.unicode = FALSE,
    cli.condition_width = Inf,
    cli.width = 1e4,
    rlib_message_verbosity = "default"
  )
  if (is_terminal) {
    rlang::local_options(cli.width = NULL)
  } else {
    rlang::local_options(
      cli.dynamic = FALSE,
      cli.spinner = list(name = "none", interval = 1, frames = ""),
      cli.progress_format_iterator = paste(
        "{cli::pb_name}({cli::pb_current} of",
        "{cli::pb_total})"
      )
    )
  }
  # The checks and the work itself have the same things to say.
  say_once <- function(text) {
    if (!text %in% log$said) {
      log$said <- c(log$said, text)
      log_lines(log, in_option_words(text, log$step))
    }
  }
  withCallingHandlers(
    code,
    message = function(condition) {
      text <- conditionMessage(condition)
      if (!inherits(condition, "cliMessage")) {
        say_once(text)
      } else if (is_terminal) {
        return()
      } else if (seconds_now() - log$last >= progress_seconds) {
        log_lines(log, paste0("  ", one_line(trimws(text))))
      }
      tryInvokeRestart("muffleMessage")
    },
    warning = function(condition) {
      say_once(paste("Warning:", conditionMessage(condition)))
      tryInvokeRestart("muffleWarning")
    }
  )
}

# `high_pass` becomes `--high-pass`, and `method = "voxel"` `--method voxel`. Of
# options for arguments of one name, that of the `step` is meant. Hints to call
# an R function are left out.
in_option_words <- function(text, step) {
  options <- command_options()
  options <- options[order(vapply(options, \(x) x$step != step, NA))]
  for (option in options) {
    flag <- paste0("`--", option$name)
    named <- paste0("`", option$arg)
    text <- gsub(paste0(named, "( = (TRUE|FALSE))?`"), paste0(flag, "`"), text)
    text <- gsub(paste0(named, ' = "?([^"`]*)"?`'), paste0(flag, " \\1`"), text)
  }
  text <- gsub("Give `fmri_study()`", "Give the command", text, fixed = TRUE)
  lines <- strsplit(text, "\n", fixed = TRUE)[[1]]
  is_for_r <- grepl("^i .*`[a-z_]+\\(.*\\)`", lines) & seq_along(lines) > 1
  paste(lines[!is_for_r], collapse = "\n")
}
