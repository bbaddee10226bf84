#include "solvers/centred_factor.h"

#include <utility>

#include "data/moments.h"
#include "solvers/triangle.h"

namespace snapline::internal {

MatrixXd centred_factor(Scaling& scaling, double max_error, Team& team) {
  auto triangle = Triangle::of_gram(TableMoments(scaling, Form::kGram, team, true).all(), team);
  if (!triangle || !(triangle->gram_error(scaling.arithmetic_error()) <= max_error))
    return TableMoments(scaling, Form::kFactor, team, true).all();
  // Cholesky has made unit vectors of the constant columns.
  return std::move(*triangle).release() * scaling.norm().cwiseSign().asDiagonal();
}

}  // namespace snapline::internal
