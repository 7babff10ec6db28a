# From the shell's words to the options' values, by name.

# Gives the `positional` words too.
parse_command <- function(args) {
  options <- command_options()
  parser <- optparse::OptionParser(
    add_help_option = FALSE,
    option_list = lapply(unname(options), function(option) {
      optparse::make_option(
        paste0("--", option$name),
        action = if (is_switch(option)) "store_true" else "append",
        type = if (is_switch(option)) "logical" else "character"
      )
    })
  )
  words <- one_value_each(args, options)
  parsed <- tryCatch(
    optparse::parse_args(parser, words, positional_arguments = TRUE),
    optparse_parse_error = \(e) {
      abort_usage("{capitalised(conditionMessage(e))}.")
    }
  )
  given <- intersect(names(options), names(parsed$options))
  list(
    positional = parsed$args,
    values = Map(option_value, parsed$options[given], options[given])
  )
}

abort_usage <- function(message, .envir = parent.frame()) {
  abort_input(c(message, i = "See {.code neuroica --help}."), .envir)
}

# Other BIDS Apps' spellings.
option_aliases <- c(
  `n-cpus` = "threads",
  nprocs = "threads",
  `session-label` = "session"
)

# optparse gives an option one value, and BIDS Apps give it all the words up to
# the next option. So "--run 1 2" becomes "--run=1 --run=2". optparse would also
# complete a name, so that "--n 5" might come to mean something else.
one_value_each <- function(args, options) {
  args[args == "-h"] <- "--help"
  after <- cumsum(args == "--") > 0
  is_option <- grepl("^(--|-[A-Za-z]$)", args, useBytes = TRUE) & !after
  groups <- split(args[!after], cumsum(is_option)[!after])
  words <- lapply(groups, function(group) {
    if (!group[1] %in% args[is_option]) {
      return(group)
    }
    option <- named_option(sub("=.*", "", group[1]), options)
    attached <- if (grepl("=", group[1], fixed = TRUE)) {
      sub("^[^=]*=", "", group[1])
    }
    option_words(option, attached, group[-1])
  })
  c(unlist(words, use.names = FALSE), args[after], character())
}

named_option <- function(word, options) {
  name <- chartr("_", "-", sub("^--", "", word))
  found <- match(option_aliases[name] %|% name, names(options))
  if (!is.na(found)) {
    return(options[[found]])
  }
  distances <- c(utils::adist(sub("^-", "", name), names(options)))
  like <- names(options)[
    distances == min(distances) & distances <= nchar(name) / 3
  ]
  abort_usage(c(
    "There is no option {.code {word}}.",
    i = if (length(like) > 0) "Did you mean {.code --{like[1]}}?"
  ))
}

# `rest` are the words up to the next option.
option_words <- function(option, attached, rest) {
  flag <- paste0("--", option$name)
  if (is_switch(option)) {
    if (!is.null(attached)) {
      abort_usage("{.code {flag}} takes no value.")
    }
    return(c(flag, rest))
  }
  words <- c(attached, rest)
  is_value <- seq_along(words) == 1 | takes_several(option)
  # An empty word is usually a shell's variable that was not set.
  if (length(words) == 0 || !all(nzchar(words[is_value]))) {
    abort_usage("{.code {flag}} needs a value.")
  }
  c(paste0(flag, "=", words[is_value]), words[!is_value])
}

option_value <- function(texts, option) {
  flag <- paste0("--", option$name)
  if (is_switch(option)) {
    return(option$kind == "on")
  }
  if (!takes_several(option) && length(unique(texts)) > 1) {
    abort_usage("{.code {flag}} is given twice, as {.val {unique(texts)}}.")
  }
  texts <- unique(texts)
  listed <- \() setdiff(unlist(strsplit(texts, " *, *")), "")
  value <- switch(
    option$kind,
    number = option_numbers(texts, flag),
    numbers = option_numbers(listed(), flag),
    list = listed(),
    entities = as_entity(listed()),
    formula = as_safe_formula(texts),
    texts
  )
  if (length(value) == 0) {
    abort_usage("{.code {flag}} needs a value.")
  }
  value
}

option_numbers <- function(texts, flag) {
  is_decimal <- grepl(
    "^[+-]?([0-9]+\\.?[0-9]*|\\.[0-9]+)([eE][+-]?[0-9]+)?$",
    texts
  )
  if (!all(is_decimal)) {
    abort_input(
      "{.code {flag}} must be a number, not {describe(texts[!is_decimal][1])}."
    )
  }
  as.double(texts)
}

as_entity <- function(texts) replace(texts, texts == "NA", NA)

# A model runs the calls in its formula, and a shell's words may have come from
# anywhere. These only compute.
formula_functions <- c(
  "I",
  "abs",
  "as.factor",
  "as.numeric",
  "c",
  "cut",
  "exp",
  "factor",
  "interaction",
  "log",
  "log10",
  "log1p",
  "log2",
  "poly",
  "rank",
  "relevel",
  "scale",
  "sqrt"
)
formula_operators <- c(
  "~",
  "+",
  "-",
  "*",
  "/",
  ":",
  "^",
  "(",
  "%in%",
  "==",
  "!=",
  "<",
  ">",
  "<=",
  ">=",
  "&",
  "!"
)

as_safe_formula <- function(text) {
  if (is_design_file(text)) {
    return(text)
  }
  call <- tryCatch(str2lang(text), error = \(e) NULL)
  if (!rlang::is_call(call, "~")) {
    abort_input(c(
      "{.arg formula} must be such as {.code \"~ age + group\"}, not
       {describe(text)}.",
      i = "Put it in quotes, or the shell changes it."
    ))
  }
  formula <- structure(
    call,
    class = "formula",
    .Environment = asNamespace("stats")
  )
  check_formula(formula)
  others <- setdiff(
    called_functions(call),
    c(formula_functions, formula_operators)
  )
  if (length(others) > 0) {
    abort_input(c(
      "{.arg formula} can't call {.val {others[1]}}.",
      i = "It may use {formula_functions}. Put other variables in the table."
    ))
  }
  formula
}

called_functions <- function(expression) {
  if (is.call(expression)) {
    c(
      deparse1(expression[[1]]),
      unlist(lapply(as.list(expression)[-1], called_functions))
    )
  }
}
