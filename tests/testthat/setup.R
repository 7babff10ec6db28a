withr::local_options(
  neuroica.threads = 2,
  cli.progress_show_after = Inf,
  cli.condition_width = Inf,
  rlib_message_verbosity = "quiet",
  .local_envir = teardown_env()
)
