// Reading and writing whole images.

#include "io/encode.h"
#include "r_convert.h"

using namespace neuroica;

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_read_values(const Rcpp::List& engine,
                                    const Rcpp::List& part, size_t rows,
                                    size_t cols) {
  Team team = r::start(engine);
  Rcpp::NumericMatrix values = r::new_matrix(rows, cols);
  read_values(team, r::as_part(part), values.begin());
  return values;
}

// [[Rcpp::export(rng = false)]]
void cpp_write_image(const Rcpp::List& engine, const Rcpp::List& image,
                     const std::string& path, const std::string& name) {
  Team team = r::start(engine);
  const Rcpp::NumericMatrix volumes = image["volumes"];
  const Rcpp::RawVector header = image["header"];
  write_image(team,
              {{header.begin(), header.end()},
               r::view(volumes),
               r::as_indices(image["voxels"]),
               Rcpp::as<float>(image["outside"]),
               Rcpp::as<size_t>(image["grid_size"]),
               Rcpp::as<bool>(image["gzip"])},
              path, name);
}

// [[Rcpp::export(rng = false)]]
std::string cpp_inflater() { return inflater_name(); }
