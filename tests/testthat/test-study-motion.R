motion_file <- function(columns, name, before = NULL, sep = "  ") {
  path <- file.path(tempfile(), name)
  dir.create(dirname(path), recursive = TRUE)
  writeLines(c(before, do.call(paste, c(unname(columns), sep = sep))), path)
  path
}

confounds_of <- function(input) {
  read_confounds(input, list(label = "run 1", n_volumes = 40))
}

in_degrees <- function(table) cbind(table[5:7], table[8:10] * 180 / pi)

as_afni <- function(table) {
  in_degrees(table)[paste0(
    rep(c("rot_", "trans_"), each = 3),
    c("z", "x", "y")
  )]
}

test_that("each tool's motion file gives the same axes and displacement", {
  set.seed(1)
  table <- confounds_table(40, jumps = 20)
  fsl <- table[c(8:10, 5:7)]
  hcp <- in_degrees(table)
  afni <- as_afni(table)
  twelve <- cbind(hcp, rbind(0, diff(as.matrix(hcp))))
  paths <- c(
    motion_file(table[5:10], "rp_bold.txt"),
    motion_file(fsl, "mc/prefiltered_func_data_mcf.par"),
    motion_file(fsl, "bold_mc.par"),
    motion_file(hcp, "MotionCorrection/rfMRI_REST1_LR_mc.par"),
    motion_file(hcp, "rfMRI_REST1_LR_mc.par"),
    motion_file(twelve, "Movement_Regressors.txt"),
    motion_file(twelve, "Movement_Regressors_dt.txt"),
    motion_file(afni, "dfile.r01.1D"),
    motion_file(afni, "sub-1_desc-movementParameters_motion.1D", sep = "\t"),
    motion_file(afni, "a.1D", c("# 3dvolreg", "# roll pitch yaw dS dL dP")),
    motion_file(afni, "a.1D", "# the motion of the first run"),
    motion_file(cbind(0:39, afni, 9.5, 7.5), "a.1D"),
    motion_file(fsl, "a.1D", paste(c("#", names(fsl)), collapse = " "))
  )
  for (path in paths) {
    read <- confounds_of(path)
    expect_equal(
      chosen_confounds(read, motion_columns, FALSE),
      as.matrix(table[5:10])
    )
    expect_equal(framewise_displacement(read), table$framewise_displacement)
  }
  expect_equal(
    confounds_of(paths[6])$rot_y_derivative1,
    c(0, diff(table$rot_y))
  )
  expect_identical(
    colnames(numeric_columns(confounds_of(paths[12]))),
    motion_columns
  )
})

test_that("a layout in doubt serves for regression and for nothing else", {
  set.seed(2)
  table <- confounds_table(40)
  either <- cbind(table[8:10] * 6, table[5:7])
  files <- list(motion.txt = either, bold_mc.par = either, deriv.1D = either)
  for (name in names(files)) {
    read <- confounds_of(motion_file(files[[name]], name))
    expect_equal(
      chosen_confounds(read, "motion6", FALSE),
      as.matrix(either),
      ignore_attr = TRUE
    )
    expect_null(framewise_displacement(read))
    expect_refusal(chosen_confounds(read, "rot_x", FALSE), name)
  }
  nine <- confounds_of(motion_file(table[2:10], "regressors.1D"))
  expect_refusal(chosen_confounds(nine, "motion6", FALSE), "no header")
})

test_that("values that contradict a motion file's name are refused", {
  set.seed(3)
  table <- confounds_table(40)
  refused <- function(columns, name, pattern) {
    expect_refusal(confounds_of(motion_file(columns, name)), pattern)
  }
  refused(in_degrees(table) + 3, "rp_bold.txt", "SPM.*turns\\s+by")
  refused(in_degrees(table), "rp_bold.txt", "SPM.*rotations\\s+move")
  refused(table[5:10], "bold.par", "FSL.*rotations\\s+move")
  refused(table[c(8:10, 5:7)], "bold.1D", "AFNI.*translations\\s+move")
  refused(table[c(8:10, 5:7)], "MotionCorrection/a_mc.par", "HCP")
  table$rot_x[7] <- "0.0o1"
  refused(table[5:10], "rp_bold.txt", "4 of rp_bold.txt.*0.0o1")
})

test_that("named rotations in degrees give no displacement", {
  set.seed(4)
  read <- confounds_of(in_degrees(confounds_table(40)))
  expect_note(fd <- framewise_displacement(read), "No framewise displacement")
  expect_null(fd)
})

test_that("confounds are read by the rules of any table", {
  set.seed(5)
  table <- confounds_table(40)
  column <- function(input, name = "csf") {
    c(chosen_confounds(confounds_of(input), name, FALSE))
  }
  noted <- cbind(table, note = c('"a', "1,2"), keys = "1,2", keys = "3,4")
  path <- write_tsv(noted, scratch_path("c.tsv"))
  expect_equal(column(path), table$csf)
  expect_refusal(column(path, "keys"), "more than one column keys")
  broken <- table
  broken$global_signal[1] <- "#DIV/0!"
  expect_equal(column(write_tsv(broken, path)), table$csf)
  commas <- lapply(table[1:3], \(values) chartr(".", ",", values))
  expect_equal(column(motion_file(commas, "a.csv", sep = ";"), "V2"), table$csf)
  expect_refusal(column(motion_file(commas[2], "a.csv", "csf")), "as text")
  expect_equal(
    column(motion_file(table[1:2], "a.1D", c("# C-PAC", "# a\tb"), "\t"), "b"),
    table$csf
  )
})

test_that("aCompCor takes the combined mask, or says that it cannot tell", {
  set.seed(6)
  components <- function(n, stem = "a_comp_cor_") {
    setNames(data.frame(normals(40, n)), sprintf("%s%02d", stem, 1:n - 1))
  }
  taken <- function(input) {
    colnames(chosen_confounds(confounds_of(input), "acompcor", FALSE))
  }
  older <- cbind(components(18), components(1, "t_comp_cor_"), csf = 1)
  older$std_dvars <- 1
  lts <- cbind(older, csf_wm = 1)
  first <- names(older)[1:6]
  expect_identical(taken(older), first)
  expect_identical(taken(cbind(lts, components(2, "c_comp_cor_"))), first)
  expect_identical(
    taken(components(6, "aCompCor")),
    sprintf("aCompCor0%d", 0:5)
  )
  expect_note(expect_identical(taken(components(6)), first), "no\\s+JSON")
  expect_refusal(taken(components(18)), "can't tell")
  expect_refusal(taken(older[-(9:18)]), "can't tell")

  path <- write_tsv(lts, scratch_path("confounds.tsv"))
  json <- sub("tsv$", "json", path)
  with_masks <- function(masks) {
    fields <- lapply(masks, \(mask) list(Mask = mask))
    names(fields) <- names(lts)[seq_along(masks)]
    jsonlite::write_json(fields, json, auto_unbox = TRUE)
    taken(path)
  }
  expect_refusal(taken(path), "can't tell")
  expect_identical(
    with_masks(rep(c("CSF", "WM", "combined"), c(4, 7, 7))),
    names(lts)[12:17]
  )
  expect_refusal(with_masks("CSF"), "can't tell")
  expect_refusal(with_masks(rep("CSF", 18)), "lists\\s+none")
  unlink(json)
  skip_on_os("windows")
  file.symlink("../.git/annex/objects/key.json", json)
  expect_refusal(taken(path), "datalad get")
})
