// What the machine has, and direct ways to the kernels for tests and
// benchmarks.

#include "ica/samples.h"
#include "linalg/eigen.h"
#include "linalg/multiply.h"
#include "r_convert.h"

using namespace neuroica;
using Rcpp::Named;

namespace {

template <typename T>
arma::mat product_in(const arma::mat& a, const arma::mat& b, const arma::mat& c,
                     const Rcpp::List& options) {
  const auto left = arma::conv_to<arma::Mat<T>>::from(a);
  const auto right = arma::conv_to<arma::Mat<T>>::from(b);
  auto result = arma::conv_to<arma::Mat<T>>::from(c);
  const auto flag = [&](const char* name) {
    return Rcpp::as<bool>(options[name]);
  };
  Multiplier<T> multiplier;
  for (int i = Rcpp::as<int>(options["repeats"]); i > 0; --i) {
    multiplier({flag("transpose_a") ? view(left).t() : view(left),
                flag("transpose_b") ? view(right).t() : view(right),
                result.memptr(), result.n_rows, flag("accumulate"),
                flag("lower_only")});
  }
  return arma::conv_to<arma::mat>::from(result);
}

}  // namespace

// [[Rcpp::export(rng = false)]]
std::vector<std::string> cpp_instruction_sets() {
  return simd::instruction_sets();
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_kernel_product(const Rcpp::List& engine,
                                       const Rcpp::NumericMatrix& a,
                                       const Rcpp::NumericMatrix& b,
                                       const Rcpp::NumericMatrix& c,
                                       const Rcpp::List& options) {
  const Team team = r::start(engine);
  const auto product = Rcpp::as<bool>(options["single"]) ? product_in<float>
                                                         : product_in<double>;
  return r::to_matrix(
      product(r::as_mat(a), r::as_mat(b), r::as_mat(c), options));
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_kernel_ica(const Rcpp::List& engine,
                          const Rcpp::NumericMatrix& basis,
                          const Rcpp::NumericMatrix& unmixing,
                          const std::string& contrast) {
  Team team = r::start(engine);
  const Samples samples(team, r::view(basis), r::as_contrast(contrast));
  const arma::mat rows = r::as_mat(unmixing);
  return Rcpp::List::create(
      Named("fixed_point") = r::to_matrix(samples.fixed_point(rows)),
      Named("negentropy") = r::to_vector(samples.negentropy(rows)),
      Named("pairs") = r::to_matrix(samples.pair_negentropy(rows)));
}

// A limit must not outlive the call that set it: the option may have changed by
// the time that one of the small functions without an engine runs.
// [[Rcpp::export(rng = false)]]
void cpp_release_engine() {
  set_memory_limit(std::numeric_limits<double>::infinity());
}

// All the eigenvalues of a symmetric matrix, and the first k eigenvectors.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_kernel_eigen(const Rcpp::List& engine,
                            const Rcpp::NumericMatrix& x, size_t k) {
  Team team = r::start(engine);
  const SymmetricEigen eigen(team, r::as_mat(x));
  return Rcpp::List::create(
      Named("values") = r::to_vector(eigen.values()),
      Named("vectors") = r::to_matrix(eigen.vectors(team, k)));
}

// [[Rcpp::export(rng = false)]]
double cpp_system_memory() { return system_memory(); }

// [[Rcpp::export(rng = false)]]
double cpp_free_space(const std::string& folder) { return free_space(folder); }
