// Meshes and numbers for pictures. R has a row for each vertex, triangle or
// pixel.

#include "draw/inflate.h"
#include "draw/normals.h"
#include "draw/pack.h"
#include "draw/raster.h"
#include "r_convert.h"

using namespace neuroica;
using Rcpp::Named;

namespace {

arma::mat as_columns(const Rcpp::NumericMatrix& rows) {
  return r::as_mat(rows).t();
}

arma::umat as_faces(const Rcpp::NumericMatrix& rows) {
  return arma::conv_to<arma::umat>::from(as_columns(rows) - 1);
}

}  // namespace

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_inflate(const Rcpp::List& engine, const Rcpp::List& mesh) {
  Team team = r::start(engine);
  team.begin_stage("Inflating the surface");
  const arma::mat points = as_columns(mesh["points"]);
  const Inflation inflation =
      inflate(team, points, wound_outwards(points, as_faces(mesh["faces"])));
  return Rcpp::List::create(
      Named("points") = r::to_matrix(inflation.points.t()),
      Named("heights") = r::to_vector(inflation.heights));
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_vertex_normals(const Rcpp::List& mesh) {
  const arma::mat points = as_columns(mesh["points"]);
  const arma::umat faces = wound_outwards(points, as_faces(mesh["faces"]));
  return r::to_matrix(vertex_normals(points, faces).t());
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_rasterise(const Rcpp::NumericMatrix& points,
                         const Rcpp::NumericMatrix& faces,
                         const Rcpp::NumericMatrix& values, size_t height,
                         size_t width) {
  const Raster raster = rasterise(as_columns(points), as_faces(faces),
                                  as_columns(values), height, width);
  return Rcpp::List::create(Named("nearest") = Rcpp::IntegerVector(
                                raster.nearest.begin(), raster.nearest.end()),
                            Named("values") = r::to_matrix(raster.values.t()));
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_pack(const Rcpp::IntegerVector& numbers, unsigned width) {
  const Packed packed = pack({numbers.begin(), numbers.end()}, width);
  return Rcpp::List::create(
      Named("differences") = packed.differences,
      Named("deflated") =
          Rcpp::RawVector(packed.deflated.begin(), packed.deflated.end()));
}
