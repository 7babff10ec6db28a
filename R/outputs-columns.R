# What the columns of written tables hold, for their JSON sidecars.

# BIDS's data dictionary. `own` are descriptions for this table alone, and the
# `given` columns are the user's, whatever their names.
column_dictionary <- function(table, own = NULL, given = NULL) {
  known <- c(own, column_descriptions)
  names <- names(table)
  descriptions <- one_line(unname(known[match(names, names(known))]))
  descriptions[names %in% given] <- "From the study's table of participants."
  units <- replace(column_units[names], names %in% c(given, names(own)), NA)
  entry <- \(description, unit) {
    c(list(Description = description), if (!is.na(unit)) list(Units = unit))
  }
  entries <- Map(entry, descriptions, unname(units))
  stats::setNames(entries, column_names(table))[!is.na(descriptions)]
}

column_units <- c(
  tr = "s",
  mean_fd = "mm",
  x = "mm",
  y = "mm",
  z = "mm",
  volume = "mm^3",
  area = "mm^2",
  time = "s",
  dwell = "s",
  rate = "1/min"
)

column_descriptions <- c(
  # Whose it is
  participant_id = "The subject, as in this folder's names.",
  subject = "The subject's ID.",
  session = "The session.",
  task = "The task.",
  acq = "The acquisition.",
  ce = "The contrast agent.",
  rec = "The reconstruction.",
  dir = "The phase direction.",
  run = "The run.",
  echo = "The echo.",
  part = "The part of the complex signal.",

  # Runs
  volumes = "The volumes in the run's file.",
  tr = "The repetition time.",
  tr_source = "Where the repetition time came from.",
  dropped = "The volumes removed from the start.",
  non_steady = "The volumes censored as not in the steady state.",
  scrubbed = "The other volumes that were censored.",
  n_kept = "The volumes that are left.",
  confounds = "How many confounds were regressed out.",
  cosines = "How many cosines were regressed out, as a filter.",
  removed = "How many of the run's own components were removed as noise.",
  freedom = "The degrees of freedom in time that are left.",
  mean_fd = "The mean framewise displacement.",
  voxels = "How many voxels or other places vary in the run.",
  baseline = "The value that rescaling made 100.",
  tsnr = "The median voxel's mean over its standard deviation.",
  dvars = "The mean standardised DVARS.",
  noise = "The median voxel's standard deviation, as it was analysed.",
  outlier = "Whether the run is far worse than the rest. It was kept.",
  reason = "The reason for the verdict.",

  # Components
  component = "The number or label of the component, region or state.",
  name = "Its name.",
  is_noise = "Whether it is marked as noise.",
  variance = "Its share of the variance.",
  cumulative = "The share of the variance up to this component.",
  singular_value = "Its singular value.",
  null = "The share of the variance that it had to exceed.",
  kept = "Whether it is counted.",
  stability = "Its correlation between halves of the samples.",
  edge = "The share of its map at the brain's edge.",
  csf = "The share of its map in the ventricles and cisterns.",
  grey = "The mean probability of grey matter under its map.",
  white = "The mean probability of white matter under its map.",
  opposite = "The share of its map that has the rarer sign.",
  high_frequency = "Its median frequency: 0 at 0.01 Hz, and 1 at Nyquist's.",
  autocorrelation = "Its autocorrelation at a lag of one volume.",
  motion = "Its largest correlation with head motion.",
  overlap = "The cosine of its map with the most similar template.",
  amplitude = "The standard deviation of its time course.",
  network = "The network that the region belongs to.",

  # Places
  feature = "What was measured, or the column of the data.",
  x = "The coordinate of the peak or centre, from left to right.",
  y = "The coordinate of the peak or centre, from back to front.",
  z = "The coordinate of the peak or centre, from below to above.",
  size = "How many voxels, vertices or connections it has.",
  volume = "The cluster's volume.",
  area = "The cluster's area on the surface.",
  structure = "The brain structure that holds the peak.",
  vertex = "The peak's vertex, counted from 0.",
  region = "The atlas's name for the peak's place.",

  # Connections
  node = "The row's component or region.",
  partner = "The connection's other end.",
  partner_name = "The name of the other end.",
  fisher_z = "The Fisher z of the correlation, or of the partial one.",
  tangent = "The value in tangent space, relative to this sample's mean.",
  state = "The state's number.",
  occupancy = "The share of the subject's windows in the state.",
  dwell = "The mean length of a visit, or 0 if there was none.",
  visits = "The number of visits.",
  from = "The state that was left.",
  to = "The state that was entered.",
  count = "The number of such changes.",
  rate = "Their rate.",
  time = "The window's middle, from the start of the run.",

  # Models
  condition = "The condition or contrast.",
  contrast = "What was tested.",
  statistic = "t, or F for a contrast of several parts.",
  estimate = "The estimated effect.",
  std.error = "The estimate's standard error.",
  conf.low = "The lower end of its 95% interval, which is not corrected.",
  conf.high = "The upper end of its 95% interval, which is not corrected.",
  df = "The degrees of freedom of t.",
  p.value = "The two-sided p, not corrected.",
  r.squared = "The share of the cleaned time course that the task explains.",
  p_uncorrected = "p, not corrected.",
  cluster = "The cluster's number.",
  peak = "The peak's rank in its cluster.",
  df1 = "The number of the contrast's parts: 1 for t, and more for F.",
  df2 = "The degrees of freedom of the errors.",
  level = "Whether it was tested within or between blocks.",
  level_of = "What those blocks are.",
  alternative = "The tails that were tested.",
  subjects = "How many subjects it used.",
  blocks = "The kind of blocks that the subjects are in.",
  n_blocks = "The number of blocks.",
  value = "The subject's mean over the cluster.",
  adjusted = "That, less the fitted effects of the other terms.",
  fitted = "The model's prediction of the adjusted value.",
  regressor = "The tested part of the design, with the rest regressed out.",
  decisive = "Whether the cluster rests on this one subject."
)
