# Text that reads and writes the same under any locale and option.

fold_case <- function(x) chartr("A-Z", "a-z", x)
