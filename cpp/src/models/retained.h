// What results keep of a table, and the coordinates that inference makes of it.
#pragma once

#include <limits>
#include <optional>

#include "data/row_map.h"
#include "snapline/ridge.h"
#include "solvers/least_squares.h"

namespace snapline::internal {

/// `rss` is in packed units.
RetainedMoments retain_moments(const Scaling& scaling, const VectorXd& rss, Remnant remnant);
std::optional<RetainedRidge> retain_ridge(const Scaling& scaling, const VectorXd& rss,
                                          Remnant remnant);

/// What a penalty multiplies each of the user's coefficients by.
VectorXd penalty_units(const Scaling& scaling);
/// The means of the predictors, in the user's units.
VectorXd user_means(const Scaling& scaling);

/// Throws `InvalidInput`, with the reason, if the fit kept nothing.
const RetainedMoments& retained_by(const OlsFit& fit);
/// Throws unless a fit's fields go with what it kept.
void require_intact(const LinearFit& fit, const RetainedMoments& retained);

constexpr const char* kTooWide =
    "is not available if X has more columns than rows: the fit would have to keep a matrix as "
    "large as X.";
[[noreturn]] inline void refuse_wide(const char* subject) { throw InvalidInput(subject, kTooWide); }

/// Coordinates in which a fit's rows are uncorrelated, with weighted mean squares of 1. The first
/// is the intercept's, which is 0 if there is none. The classical covariance is a multiple of the
/// identity in them, and a row's leverage is its squared length times its share of the weight.
struct Whitening {
  /// There must be a factor.
  Whitening(const RetainedMoments& retained, Team& team);

  [[nodiscard]] Index predictors() const { return map.matrix.rows() - 1; }
  [[nodiscard]] Index rank() const { return map.matrix.cols() - 1; }
  /// From the scaled, centred columns to all coordinates but the first.
  [[nodiscard]] auto root() const { return map.matrix.bottomRightCorner(predictors(), rank()); }

  RowMap map;
  /// The scaled columns of the factor.
  MatrixXd factor;
};

/// How a fit's residuals are made from the rows of a whitening.
struct ResidualMap {
  /// Makes `whitening` read the targets too.
  ResidualMap(const LinearFit& fit, const RetainedMoments& retained, Whitening& whitening);

  /// Takes a block of [1 X y] to the residuals, each times its target's scale.
  MatrixXd matrix;
  VectorXd scale;
};

constexpr double kNotEstimable = std::numeric_limits<double>::quiet_NaN();

/// A robust error that is a smaller share of the classical one is zero but for rounding.
constexpr double kLeastRobustShare = 1e-7;

/// Past this, a row is taken to fit itself.
constexpr double kMaxLeverage = 1 - 1e-8;

}  // namespace snapline::internal
