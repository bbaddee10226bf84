// TLS and DLS both depend on the smallest singular values of the data. Those are the largest of the
// inverse of its triangular factor, where columns in very different units cannot hide them.
#pragma once

#include <optional>

#include "snapline/errors.h"
#include "solvers/gradient_descent.h"
#include "solvers/triangle.h"

namespace snapline::internal {

/// A regression A x = b with independent columns, as the factor [R q; 0 rho] of its packed [A b].
struct FactoredRegression {
  Triangle predictors;
  VectorXd projection;
  double remainder = 0;
  /// The size of the noise in each packed column of [A b], up to a common factor; 0 if it is exact.
  VectorXd noise_scale;
  /// The relative error of a factor that came from a Gram matrix.
  double arithmetic_error = 0;
  /// The relative error to expect in the singular values, the data's own rounding included.
  double error = 0;
  /// Which of the two ways to a `Spectrum` to take.
  bool with_svd = false;

  /// The spectrum of `inverse`, whose rows go with the first packed columns, in units of the noise
  /// and with a largest value of 1. With `only_cluster`, vectors outside its `Cluster` may be
  /// missing.
  [[nodiscard]] Spectrum spectrum_of(MatrixXd inverse, bool only_cluster, Team& team) const;
};

/// The singular values that cannot be told from the largest, given this relative error.
struct Cluster {
  Cluster(const VectorXd& values, double error);

  Index size = 1;
  /// From the largest value down to the first outside the cluster, relatively.
  double gap = 1;
};

struct CorrectedFit {
  /// Set if there is no single solution, in which case the rest is not.
  std::optional<NoSolution::Cause> failure;
  /// In packed units.
  VectorXd coef;
  double rss = 0;
  /// How much an error in the factor grows on its way into `coef`.
  double sensitivity = 0;
  Index iterations = 0;
  bool converged = true;
  /// Of gradient descent: the objective at each step, over its last value.
  VectorXd losses;
};

CorrectedFit solve_tls(const FactoredRegression& problem, Team& team);
CorrectedFit solve_dls(const FactoredRegression& problem, double tol, Index max_iter, Team& team);
CorrectedFit descend_to_dls(const FactoredRegression& problem, const DescentRule& rule, Team& team);

}  // namespace snapline::internal
