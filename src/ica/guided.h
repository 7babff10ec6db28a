#pragma once

#include "data/data.h"

namespace neuroica {

// For each row of `references`, a source that is both far from Gaussian and
// like it (Du and Fan 2013), from the data's `n_dims` leading principal
// components. The sources have a mean of 0 and a slope of 1 on their reference.
arma::mat guided_sources(Team& team, Data& data, arma::mat references,
                         size_t n_dims);

}  // namespace neuroica
