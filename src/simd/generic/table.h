#pragma once

// The kernels of one target, which has defined kName, kVectorBytes and
// kRegisters.

#include "simd/generic/bytes.h"
#include "simd/generic/contrast.h"
#include "simd/generic/correlation.h"
#include "simd/generic/edges.h"
#include "simd/generic/glm.h"
#include "simd/generic/householder.h"
#include "simd/generic/patch.h"
#include "simd/generic/product.h"
#include "simd/generic/series.h"
#include "simd/generic/tails.h"

template <typename T>
constexpr TypedKernels<T> kTyped{product<T>,
                                 moments<T>,
                                 standardise<T, float>,
                                 standardise<T, double>,
                                 add_to<T>,
                                 add_squared_steps<T>,
                                 lagged_products<T>,
                                 glm_statistics<T>,
                                 fisher_z<T>};

// NOLINTNEXTLINE(misc-definitions-in-headers): once in each target's namespace
const Kernels table{kName,      kLanes<float>,  kTyped<float>,   kTyped<double>,
                    ica_pass,   contrast_sum,   reflection_step, dot,
                    add_scaled, count_reaching, extremes,        signed_bands,
                    find_edges, blur_patch,     weigh_window,    to_bytes,
                    city_block, byte_medians};
