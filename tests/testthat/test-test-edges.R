# Patients' first five regions share one more source.
edge_study <- function(n = 30, n_regions = 14, effect = 0.9) {
  data <- data.frame(subject = subject_ids(n), group = c("control", "patient"))
  series <- Map(
    function(x, is_patient) {
      x[, 1:5] <- x[, 1:5] + is_patient * effect * stats::rnorm(nrow(x))
      x
    },
    series_list(n, 80, n_regions, 0.1),
    data$group == "patient"
  )
  connectivity(fmri_study(series, participants = data))
}

sharing_nodes <- function(pairs) {
  has <- outer(pairs[, 1], 1:max(pairs), `==`) |
    outer(pairs[, 2], 1:max(pairs), `==`)
  tcrossprod(has) > 0
}

test_that("clusters equal a graph search's, and TFCE a stepped sum", {
  set.seed(1)
  edges <- edge_study(12, 11, 0.5)
  for (nodes in list(1:11, c(2, 3, 7, 8, 11))) {
    pairs <- t(utils::combn(nodes, 2))
    touch <- sharing_nodes(pairs)
    for (method in c("cluster", "tfce")) {
      result <- group_test(
        edges,
        ~group,
        components = nodes,
        method = method,
        cluster_p = 0.2,
        errors = "exchangeable",
        n_perm = 20,
        seed = 1
      )
      map <- c(spatial_maps(result))
      upper <- function(map) {
        if (method == "tfce") {
          return(stepped_tfce(map, extent_among(touch), 0.4, 3))
        }
        cluster_sums(map > qt(0.9, 10), touch, map - qt(0.9, 10))
      }
      expect_close(
        c(spatial_maps(result, "score")),
        upper(map) + upper(-map),
        1e-4
      )
    }
  }
})

test_that("p-values equal those of every sign flip, scored plainly", {
  set.seed(2)
  edges <- connectivity(series_list(7, 30, 6, 0.15))
  touch <- sharing_nodes(t(utils::combn(6, 2)))
  scores <- t(apply(all_flips(7), 1, function(signs) {
    map <- pooled_t(edges$z * signs, matrix(1, 7))
    stepped_tfce(map, extent_among(touch), 0.4, 3) +
      stepped_tfce(-map, extent_among(touch), 0.4, 3)
  }))
  result <- group_test(edges, ~1, method = "tfce", errors = "symmetric")
  expect_equal(c(spatial_maps(result, "p")), plain_p(scores))
})

test_that("a table names both ends of each edge of a planted subnetwork", {
  set.seed(3)
  edges <- edge_study()
  planted <- utils::combn(paste0("roi", 1:5), 2, paste, collapse = " ")
  test <- \(...) group_test(edges, ~group, n_perm = 500, seed = 1, ...)
  results <- list(
    test(),
    test(correction = "fdr"),
    test(method = "cluster"),
    test(method = "tfce")
  )
  for (result in results) {
    table <- tidy(result)
    expect_contains(paste(table$component, table$partner), planted)
    expect_lte(nrow(table), 12)
    expect_equal(
      table$p,
      spatial_maps(result, "p")[, paste0(
        table$component,
        ": with ",
        table$partner
      )],
      ignore_attr = TRUE
    )
    values <- cluster_values(result)
    expect_identical(unique(values$cluster), unique(table$cluster))
    expect_identical(glance(result)$components, 14L)
  }
  expect_identical(glance(results[[1]])$method, "voxel")
  expect_identical(tidy(results[[1]])$size, rep(1L, nrow(tidy(results[[1]]))))
  expect_identical(table$size[1], sum(table$cluster == 1))
  expect_gte(table$size[1], 10)
  own <- subset(table, cluster == 1)
  z <- subset(tidy(edges), subject == "sub-02")
  expect_equal(
    subset(values, cluster == 1 & subject == "sub-02")$value,
    mean(merge(own[c("component", "partner")], z)$fisher_z)
  )
  page <- report_text(result)
  expect_match(page, "as a circle")
  expect_match(page, "connections that share a node")
  expect_match(report_text(results[[3]]), "Zalesky A")
})

layer_of <- function(figure, geom) {
  is_it <- vapply(figure$layers, \(layer) inherits(layer$geom, geom), NA)
  ggplot2::layer_data(figure, which(is_it)[1])
}

test_that("figures mark the significant edges where their regions are", {
  set.seed(4)
  result <- group_test(edge_study(), ~group, n_perm = 500, seed = 1)
  table <- tidy(result)
  networks <- rep(c("b", "a"), 7)
  figure <- autoplot(result, "matrix", order = networks)
  labels <- figure$scales$get_scales("x")$labels
  expect_identical(labels, paste0("roi", c(seq(1, 13, 2), seq(2, 14, 2))))
  dots <- layer_of(figure, "GeomPoint")
  ends <- \(a, b) paste(pmin(a, b), pmax(a, b))
  expect_setequal(
    ends(labels[dots$x], labels[-dots$y]),
    ends(table$component, table$partner)
  )
  circle <- autoplot(result, "circle", order = networks)
  chords <- layer_of(circle, "GeomPath")
  expect_length(unique(chords$group), nrow(table))
  text <- layer_of(circle, "GeomText")
  at <- \(points) sprintf("%.4f", atan2(points$x, points$y))
  starts <- chords[!duplicated(chords$group), ]
  expect_setequal(text$label[match(at(starts), at(text))], table$component)
  for (type in c("summary", "clusters", "matrix", "circle", "values")) {
    expect_draws(result, type)
  }
  nothing <- group_test(edge_study(effect = 0), ~group, n_perm = 100, seed = 1)
  expect_match(autoplot(nothing, "circle")$labels$caption, "Nothing is signif")
  expect_draws(nothing, "circle")
  expect_refusal(autoplot(result, order = "network"), "not known")
})

test_that("matrices are ordered by networks in the names, or by clustering", {
  set.seed(5)
  module <- rep(1:3, 6)
  series <- lapply(series_list(3, 100, 18, 0), \(x) {
    x + normals(100, 3)[, module]
  })
  drawn_order <- \(...) {
    autoplot(connectivity(series), ...)$scales$get_scales("x")$labels
  }
  expect_length(
    rle(module[match(drawn_order(), paste0("roi", 1:18))])$values,
    3
  )
  expect_identical(drawn_order(order = "given"), paste0("roi", 1:18))
  names <- paste0("7Networks_LH_", c("Vis", "Cont", "Default"), "_", 1:18)
  series <- lapply(series, `colnames<-`, names)
  expect_identical(drawn_order()[6:7], c("LH_Vis_16", "LH_Cont_2"))
  expect_draws(connectivity(series, "tangent"))
})
