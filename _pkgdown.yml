destination: _build/site

template:
  bootstrap: 5

reference:
  - title: Studies
    contents:
      [fmri_study, find_runs, run_quality, neuroica-pairing, neuroica-tables,
       neuroica-combine, neuroica-surfaces, read_image, read_atlas,
       standard_image, simulate_study, lab_data]
  - title: Networks
    contents:
      [fit_pca, choose_k, fit_ica, threshold_maps, reproducibility,
       match_components, classify_components, label_components, denoise,
       auto_denoise]
  - title: Subjects
    contents:
      [dual_regression, guided_ica, parcellate, connectivity,
       dynamic_connectivity, fit_task, neuroica-task-results]
  - title: Inference
    contents: [group_test, neuroica-test-results, cluster_values]
  - title: Reading results
    contents:
      [spatial_maps, neuroica-tidiers, fitted.neuroica_fit, autoplot,
       neuroica-edge-plots]
  - title: Writing results
    contents: [write_results, write_report, write_maps, write_runs, write_fsl]
  - title: From a shell
    contents: [neuroica-command]
  - title: Settings
    contents: [neuroica-package, neuroica-limits, neuroica-clusters, engine_info]

articles:
  - title: Guides
    navbar: ~
    contents:
      [group-study, surfaces, connectivity, task, lab, cocktail-party, coming-from]
