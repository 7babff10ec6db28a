#pragma once

#include "ica/ascent.h"

namespace neuroica {

enum class Algorithm { fastica, deflation, infomax };

// ICA from one start. FastICA's objective is the sum of the sources'
// negentropies, and its unmixing is orthogonal.
Rotation search(Team& team, const Samples& samples, Algorithm algorithm,
                const arma::mat& start, const Stopping& stopping);

// Takes a fit further. Its iterations count towards the limit.
Rotation refine(Team& team, const Samples& samples, Algorithm algorithm,
                const Rotation& fit, const Stopping& stopping);

}  // namespace neuroica
