study <- simulate_study(
  12,
  40,
  c(12, 14, 12),
  k = 4,
  effect = rep(1, 4),
  seed = 1
)
plain <- group_ica(study, 4, seed = 1)
fit <- label_components(plain, c(`1` = "Front", `3` = "Back <b>"), noise = 2)
subjects <- dual_regression(study, fit)
test <- \(x, ...) group_test(x, ~group, n_perm = 200, seed = 1, ...)

test_that("names and verdicts are set, changed and taken away", {
  expect_identical(tidy(fit)$name, c("Front", NA, "Back <b>", NA))
  expect_identical(tidy(fit)$is_noise, 1:4 == 2)
  again <- label_components(fit, c(Front = NA, `4` = "Side"), c(Front = TRUE))
  expect_identical(tidy(again)$name, c(NA, NA, "Back <b>", "Side"))
  expect_identical(tidy(again)$is_noise, 1:4 <= 2)
  verdicts <- \(noise) {
    which(tidy(label_components(fit, noise = noise))$is_noise)
  }
  expect_identical(verdicts(c(4, 3)), 3:4)
  expect_identical(verdicts("Front"), 1L)
  expect_identical(verdicts(1:4 == 3), 3L)
  expect_identical(verdicts(integer()), integer())
  expect_identical(
    tidy(label_components(plain, letters[1:4]))$name,
    letters[1:4]
  )

  expect_refusal(label_components(fit, c("a", "b")), "must have 4 elements")
  expect_refusal(label_components(fit, c(`2` = "Front")), "Two components")
  expect_refusal(label_components(fit, c(`2` = "3")), "more than a number")
  expect_refusal(label_components(fit, c(`2` = "a\nb")), "one line")
  expect_refusal(label_components(fit, c(`1` = "a", Front = "b")), "twice")
  expect_refusal(label_components(fit, 1:4), "must be text")
  expect_refusal(label_components(fit, noise = 5), "from 1 to 4")
  expect_refusal(label_components(fit, noise = c(`1` = NA)), "not NA")
  expect_refusal(label_components(fit, flip = "Side"), '"Front" or "Back <b>"')
})

test_that("a flip changes a component's sign and nothing else", {
  turned <- label_components(fit, flip = c("Front", "4"))
  signs <- c(-1, 1, 1, -1)
  expect_identical(spatial_maps(turned, "z"), signs * spatial_maps(fit, "z"))
  expect_equal(fitted(turned), fitted(fit))
  expect_equal(
    spatial_maps(dual_regression(study, turned), subject = 2),
    signs * spatial_maps(subjects, subject = 2),
    tolerance = 1e-5
  )
  back <- label_components(turned, flip = 4)
  expect_match(methods_section(back)$paragraph, "sign of component 1 was")
})

test_that("selected components keep their numbers", {
  some <- fit[c("4", "Back <b>")]
  expect_equal(tidy(some), tidy(fit)[4:3, ], ignore_attr = "row.names")
  expect_identical(spatial_maps(some, "z"), spatial_maps(fit, "z")[4:3, ])
  expect_identical(time_courses(some)[[2]], time_courses(fit)[[2]][, 4:3])
  expect_identical(tidy(some[3])$name, "Back <b>")
  expect_identical(tidy(fit[-2]), tidy(fit[!tidy(fit)$is_noise]))
  expect_identical(match_components(plain[4:3], fit)$component, 4:3)
  expect_identical(match_components(plain[4:3], fit)$reference, 4:3)
  expect_identical(attr(threshold_maps(some), "mixture")$component, 4:3)
  expect_identical(reproducibility(study, some, 1, seed = 1)$component, 4:3)
  expect_identical(tidy(fit_pca(study, 3)[3])$component, 3L)
  expect_match(titles_of(picture(plain[4]))[1], "^Component 4")
  expect_match(
    methods_section(some)$paragraph,
    "4 principal components.*went on with components 4 and 3"
  )

  dual <- dual_regression(study, plain[c(2, 4)])
  expect_identical(unique(tidy(dual)$component), c(2L, 4L))
  expect_identical(
    spatial_maps(dual, component = 4)[3, ],
    spatial_maps(dual, subject = 3)[2, ]
  )
  expect_identical(unique(tidy(test(dual, components = 4))$component), 4L)
  expect_refusal(spatial_maps(dual, component = 1), "2 or 4")
  expect_refusal(some[1], "4 or 3")
  expect_refusal(fit[logical(4)], "selects no component")
})

test_that("noise stays a regressor, and is tested only if asked for", {
  unmarked <- dual_regression(study, plain)
  expect_identical(subjects$maps, unmarked$maps)
  expect_note(result <- test(subjects), "Left out the noise: component 2")
  expect_identical(result$maps, test(unmarked, components = c(1, 3, 4))$maps)
  expect_setequal(tidy(test(subjects, components = 1:2))$component, 1:2)
  expect_identical(glance(test(subjects, what = "amplitude"))$components, 3L)
  task <- fit_task(subjects, data.frame(onset = 10, duration = 20))
  expect_identical(glance(test(task))$components, 3L)
  expect_identical(tidy(task)$name[1:4], tidy(fit)$name)

  edges <- connectivity(subjects)
  expect_identical(rownames(as.matrix(edges)), c("Front", "Back <b>", "4"))
  expect_equal(
    unname(as.matrix(edges)),
    unname(as.matrix(connectivity(unmarked))[-2, -2])
  )
  expect_identical(glance(connectivity(subjects, components = 1:4))$k, 4L)
  none <- dual_regression(study, label_components(plain, noise = 1:4))
  expect_refusal(test(none), "Every component is marked as noise")
  expect_refusal(c(subjects, unmarked), "names or verdicts")
})

test_that("names reach tables, figures, files and the methods text", {
  result <- test(subjects)
  table <- tidy(result)
  expect_identical(table$name, tidy(fit)$name[table$component])
  expect_identical(unique(cluster_values(result)$name), unique(table$name))
  expect_identical(
    spatial_maps(result, component = "Back <b>"),
    spatial_maps(result, component = 3)
  )
  expect_identical(tidy(subjects)$is_noise[1:4], tidy(fit)$is_noise)
  edges <- connectivity(subjects)
  expect_identical(tidy(edges)$partner_name[1], "Back <b>")
  expect_identical(tidy(test(edges), alpha = 1)$feature[1], "with Back <b>")

  expect_match(
    titles_of(picture(result, "clusters")),
    "Front \\(1\\)",
    all = FALSE
  )
  expect_identical(
    titles_of(picture(subjects, "maps")),
    c("Front (1)", "Noise (2)", "Back <b> (3)", "Component 4")
  )
  for (x in list(fit, subjects, edges, result, test(edges))) {
    expect_draws(x)
    expect_output(print(x), "^<")
  }
  page <- report_text(result)
  expect_match(
    page,
    "named networks were Front \\(1\\) and Back &lt;b&gt; \\(3\\)"
  )
  expect_match(page, "Component 2 was marked as noise.*components 1, 3 and 4")
  expect_no_match(page, "Back <b>")

  stems <- paste0("component-0", c("1_front", "2_noise", "3_back-b", "4"))
  paths <- write_maps(fit, tempfile())
  expect_identical(basename(paths), paste0(stems, ".nii.gz"))
  expect_close(c(read_image(paths[3])), c(as_image(fit[3])), 1e-6)
  paths <- write_maps(result, tempfile())
  own <- paths[basename(paths) == "component-03_back-b_p.nii.gz"]
  expect_close(c(read_image(own)), c(as_image(result, "p", 3)), 1e-6)
})

test_that("a participants' column does not give way to a component's", {
  subjects$participants$name <- letters[1:12]
  expect_identical(unique(tidy(subjects)$participant_name), letters[1:12])
})

# Label files ---------------------------------------------------------------

labels_file <- function(..., sep = "\n") {
  path <- tempfile(fileext = ".txt")
  writeLines(c(character(), ...), path, sep = sep)
  path
}

test_that("label files are written as FSLeyes has them, and read back", {
  fit <- label_components(fit, c(`4` = "Visual, lateral"))
  path <- write_labels(fit, tempfile())
  expect_identical(
    readLines(path),
    c(
      ".",
      "1, Signal, Front, False",
      "2, Unclassified noise, True",
      "3, Signal, Back <b>, False",
      "4, Signal, Visual, lateral, False",
      "[2]"
    )
  )
  write_fsl(fit, folder <- tempfile())
  back <- label_components(read_fsl(folder), file.path(folder, "labels.txt"))
  expect_identical(
    tidy(back)[c("name", "is_noise")],
    tidy(fit)[c("name", "is_noise")]
  )
  expect_refusal(write_fsl(plain, folder, overwrite = TRUE), "labels.txt")
  expect_refusal(write_labels(fit, path), "already exists")
  expect_refusal(write_labels(plain, tempfile()), "no verdicts")
  expect_refusal(write_labels(fit[2:3], tempfile()), "whole fit")
  expect_refusal(label_components(fit[2:3], path), "whole fit")
})

test_that("FIX's, FSLeyes' and ICA-AROMA's files are read as they are saved", {
  lines <- c(
    "filtered_func_data.ica",
    "1, Unknown, False",
    "2, Signal, Front, False, 0.9",
    "4, Unclassified Noise, True",
    "3, Non-brain, Movement, True",
    "[3, 4]",
    ""
  )
  table <- tidy(label_components(fit, labels_file(lines, sep = "\r\n")))
  expect_identical(table$name, c("Front 2", "Front", "Back <b>", NA))
  expect_match(table$reason[3], "^Labelled Non-brain, Movement in ")
  for (list in list(
    lines,
    "[3, 4]",
    "3,\u00a04",
    "\ufeff4 3",
    c("a.ica", "[4,3]")
  )) {
    own <- label_components(fit, noise = labels_file(list))
    expect_identical(tidy(own)$is_noise, 1:4 > 2)
  }
  expect_false(any(tidy(label_components(fit, labels_file("[]")))$is_noise))

  refused <- \(lines, pattern) {
    expect_refusal(label_components(fit, labels_file(lines)), pattern)
  }
  refused(NULL, "it is empty")
  refused("[0, 3]", "lists component 0")
  refused("[5]", "lists component 5, of a fit with 4")
  refused(lines[-6], "last line is no list")
  refused(lines[-2], "3 lines are not those of components 1 to 4")
  refused(replace(lines, 6, "[3]"), "component 4 disagree")
  refused(replace(lines, 2, "1, Signal"), "is not a line such as")
  expect_refusal(label_components(fit, "absent.txt"), "absent.txt")
})
