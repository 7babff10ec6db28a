library(testthat)
library(neuroica)

test_check("neuroica")
