# Text that reads and writes the same under any locale and option.

fold_case <- function(x) chartr("A-Z", "a-z", x)

# as.character() follows `scipen` and `OutDec`, and makes 100000 into "1e+05".
plain_number <- function(x) sprintf("%.15g", x)

# By code points, with capitals beside their small letters.
sort_text <- function(x) x[order(fold_case(x), x, method = "radix")]

# Keys under which "run-2" comes before "run-10".
natural_keys <- function(x) {
  gsub("0*([0-9]{12})", "\\1", gsub("([0-9]+)", "00000000000\\1", x))
}

# R's own formatting of numbers is the default one until `frame` ends.
local_plain_numbers <- function(frame = parent.frame()) {
  rlang::local_options(OutDec = ".", scipen = 0, digits = 7, .frame = frame)
}

# One text from each row of a matrix of reasons, or NA if it has none.
joined_reasons <- function(reasons) {
  joined <- apply(reasons, 1, \(own) paste(own[!is.na(own)], collapse = "; "))
  replace(joined, !nzchar(joined), NA)
}

capitalised <- function(text) {
  paste0(chartr("a-z", "A-Z", substr(text, 1, 1)), substring(text, 2))
}

decapitalised <- function(text) {
  paste0(fold_case(substr(text, 1, 1)), substring(text, 2))
}

# Up to five items in words, and else the first three and a count.
some_of <- function(items) {
  if (length(items) > 5) {
    items <- c(items[1:3], count_of(length(items) - 3, "other"))
  }
  and_list(items)
}

# Text that was written over several lines of code.
one_line <- function(text) gsub("\\s+", " ", text)
