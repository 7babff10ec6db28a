#' @rdname autoplot
#' @exportS3Method ggplot2::autoplot
autoplot.neuroica_study <- function(
  object,
  type = c("quality", "mask", "motion"),
  anatomy = NULL,
  slices = NULL,
  run = NULL,
  ...
) {
  check_no_dots(...)
  object <- current(object)
  if (!is.null(run)) {
    if (!missing(type)) {
      abort_input("Give either {.arg run} or {.arg type}.")
    }
    return(plot_carpet(object, run))
  }
  type <- check_choice(type, c("quality", "mask", "motion"), "type")
  motion <- plot_motion(object, object$options)
  if (type == "motion") {
    return(
      motion %||% abort_input("The study has no motion or censoring to draw.")
    )
  }
  look <- map_look(object, "mosaic", anatomy, slices)
  mask <- as_ggplot(plot_mask(object, look))
  if (type == "mask" || is.null(motion)) {
    mask
  } else {
    stacked(mask, motion, c(5, 4))
  }
}

plot_mask <- function(x, look) {
  noun <- if (is.null(look$frame)) "voxel" else place_noun(x$space$grid)
  caption <- paste(count_of(length(x$space$used), noun), "used.")
  if (is.null(look$frame)) {
    mean <- t(finite_or_zero(look$mean))
    return(plot_profiles(mean, x$space, caption, "Mean"))
  }
  # A mask is judged against the data, which a template would hide.
  if (isTRUE(look$anatomy$is_standard) && !is.null(look$mean)) {
    look <- with_anatomy(look, NULL)
  }
  is_used <- seq_along(x$space$voxels) %in% x$space$used
  outline <- function(i, columns) {
    list(new_coat(which(is_used[columns]), outline = ink[["orange"]]))
  }
  draw_picture(
    x$space$grid,
    look,
    central_column(look$frame),
    "",
    outline,
    paste("The line is the mask's edge:", caption)
  )
}

# NULL if the study knows of no motion and lost no volume.
plot_motion <- function(x, options) {
  volumes <- motion_table(x)
  if (all(is.na(volumes$displacement)) && !any(volumes$censored)) {
    return(NULL)
  }
  as_lines <- nlevels(volumes$panel) <= 8 && !all(is.na(volumes$displacement))
  name <- "Framewise displacement (mm)"
  figure <- if (as_lines) {
    volumes$mark <- finite_or_zero(volumes$displacement)
    chart(volumes, ggplot2::aes(.data$volume, .data$displacement)) +
      ggplot2::geom_hline(
        yintercept = c(options$scrub_fd, numeric()),
        linetype = "dashed",
        colour = ink[["grey"]]
      ) +
      ggplot2::geom_line(
        colour = ink[["blue"]],
        linewidth = 0.3,
        na.rm = TRUE
      ) +
      panels(volumes, strip.position = "right") +
      ggplot2::theme(strip.text.y = ggplot2::element_text(angle = 0)) +
      ggplot2::expand_limits(y = 0) +
      ggplot2::ylab(name)
  } else {
    volumes$mark <- volumes$panel
    chart(volumes, ggplot2::aes(.data$volume, .data$panel)) +
      ggplot2::geom_raster(ggplot2::aes(fill = .data$displacement)) +
      ggplot2::scale_fill_gradient(
        name,
        low = "#EEF4FA",
        high = "#08306B",
        na.value = "grey90",
        n.breaks = 4,
        limits = c(0, max(0.1, volumes$displacement, na.rm = TRUE))
      ) +
      ggplot2::scale_y_discrete(
        NULL,
        limits = rev,
        guide = ggplot2::guide_axis(check.overlap = TRUE)
      )
  }
  figure + count_axis("Volume") + censoring_marks(volumes[volumes$censored, ])
}

censoring_marks <- function(censored) {
  if (nrow(censored) > 0) {
    list(
      ggplot2::geom_point(
        ggplot2::aes(y = .data$mark, shape = "Censored or dropped"),
        censored,
        colour = ink[["red"]],
        size = 1.2
      ),
      ggplot2::scale_shape_manual(
        NULL,
        values = 4,
        # Else the order of the two legends differs between R processes.
        guide = ggplot2::guide_legend(order = 1)
      )
    )
  }
}

motion_table <- function(x) {
  each <- \(field) unlist(lapply(x$timelines, field))
  new_table(
    panel = rep(in_order(run_names(x$runs)), x$runs$volumes),
    volume = each(\(run) run$scanned),
    displacement = each(\(run) run$displacement %||% (NA_real_ * run$scanned)),
    censored = each(\(run) !run$scanned %in% kept_volumes(run))
  )
}
