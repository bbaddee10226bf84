// Fisher's directions span the same space as the regressions of the classes' indicators on X, and
// shrinkage makes those ridge regressions. That needs the total covariance and not the inverse of
// the one within the classes, so it also finds directions in which the latter is zero.
#include "snapline/lda.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "data/checks.h"
#include "data/classes.h"
#include "data/design.h"
#include "data/stand_in.h"
#include "kernels/multiply.h"
#include "models/common.h"
#include "models/projection.h"
#include "models/retained.h"
#include "solvers/decomposition.h"
#include "solvers/eigensystem.h"
#include "solvers/pivoted_qr.h"
#include "solvers/shrinkage.h"
#include "solvers/spectrum.h"
#include "solvers/within_classes.h"

namespace snapline {
namespace internal {
namespace {

VectorXd checked_priors(const LdaOptions& options, const VectorXd& weights) {
  if (!options.priors) return weights / weights.sum();
  const VectorXd& priors = *options.priors;
  if (priors.size() != weights.size()) {
    throw InvalidInput("priors", text("has ", count_of(priors.size(), "value"), ", but y has ",
                                      weights.size(), " classes."));
  }
  for (Index k = 0; k < priors.size(); ++k) {
    require_non_negative("priors", priors[k]);
    require(weights[k] > 0 || priors[k] == 0, "priors", "be 0 for a class without weight",
            priors[k]);
  }
  require(priors.maxCoeff() > 0, "priors", "have a sum above 0", 0);
  const VectorXd shares = priors / priors.maxCoeff();
  return shares / shares.sum();
}

/// The way from a table of X and its classes' indicators to directions in which the covariance
/// within the classes is the identity.
class Discriminant {
 public:
  Discriminant(const Table& table, const Partition& classes, VectorXd weights,
               std::optional<double> shrinkage, Team& team)
      : classes_(&classes), weights_(std::move(weights)), team_(&team), scaling_(table, 0) {
    const Index p = table.predictors();
    std::optional<TableMoments> moments;
    if (table.is_wide()) {
      measure_columns(scaling_, team);
      means_ = Design(scaling_, VectorXd::Ones(p))
                   .transpose_times(centred_targets(scaling_), team)
                   .transpose();
    } else {
      means_ = moments.emplace(scaling_, Form::kGram, team).xy().transpose();
    }
    means_ = reciprocals(weights_).asDiagonal() * means_;
    choose_units(shrinkage);

    // A second pass leaves the scaling as it is, so the means still go with it.
    if (!moments) {
      whiten(Decomposition::of(scaling_, team));
    } else if (const auto by_gram = Decomposition::of(scaling_, *moments, team)) {
      whiten(*by_gram);
    } else {
      whiten(Decomposition::by_qr(scaling_, team));
    }
  }

  [[nodiscard]] const Scaling& scaling() const { return scaling_; }
  [[nodiscard]] double shrinkage() const { return shrinkage_; }
  /// In packed units: each class's mean less the mean of all rows, and the directions.
  [[nodiscard]] const MatrixXd& means() const { return means_; }
  [[nodiscard]] const MatrixXd& directions() const { return directions_; }

 private:
  /// Sets the units in which the target of the shrinkage is `target_` squared times the identity.
  /// Without any, it is in standard deviations that dependent columns get the least norm.
  void choose_units(std::optional<double> shrinkage) {
    const Index p = means_.cols();
    const VectorXd scale = scaling_.scale().head(p);
    VectorXd norms = scaling_.norm().head(p);
    shrinkage_ = shrinkage.value_or(0);
    if (shrinkage != 0) {
      const MatrixXd unshifted = means_.rowwise() + scaling_.offset().head(p).transpose();
      WithinClasses within(scaling_, *classes_, unshifted);
      const VectorXd own = within.norms(*team_);
      if (shrinkage) {
        target_ = own.cwiseQuotient(scale).blueNorm() / std::sqrt(p);
        if (target_ > 0) return;
      } else {
        shrinkage_ = within.best_shrinkage(own, *team_);
        target_ = 1;
      }
      norms = (own.array() > 0).select(own, kLeastSpread * norms);
    }
    scaling_.standardize_by((norms.array() > 0).select(norms.cwiseQuotient(scale), 1));
  }

  void whiten(const Decomposition& decomposition) {
    // Full shrinkage is an infinite alpha, and this is as near as rounding can tell.
    const double left = std::max(1 - shrinkage_, 1e-40);
    const double alpha = shrinkage_ / left * std::pow(target_ / decomposition.units().unit, 2);
    const Eigen::ArrayXd squares = decomposition.values().cwiseAbs2();
    const VectorXd kept = kept_shares(squares, alpha).sqrt();

    // The classes' means where the total covariance, with the penalty, is the identity.
    const MatrixXd between = kept.asDiagonal() * decomposition.projections() *
                             reciprocals(weights_.cwiseSqrt()).asDiagonal();
    const MatrixXd basis = span_of(between);
    const MatrixXd weights = (squares + alpha).rsqrt().matrix().asDiagonal() * basis;
    const MatrixXd spanning =
        decomposition.units().factors.asDiagonal() * decomposition.combine(weights, *team_);

    const MatrixXd apart = product(between.transpose(), basis, *team_);
    const Eigensystem system(
        MatrixXd::Identity(basis.cols(), basis.cols()) - reduce(apart, Form::kGram, *team_),
        *team_);
    Spectrum within{
        system.values().cwiseMax(0).cwiseSqrt(), system.vectors(basis.cols(), *team_), {}};
    if (basis.cols() > 0 && rss_cancels(system.values().minCoeff(), 1)) {
      within = within_by_rows(spanning,
                              lost_shares(squares, alpha).sqrt().matrix().asDiagonal() * basis);
      // Below this, too few digits of a score's spread are left after its terms have cancelled.
      const MatrixXd terms = scaling_.norm().head(spanning.rows()).asDiagonal() *
                             product(spanning, within.right, *team_);
      const Eigen::ArrayXd noise = 1e4 * kEpsilon * terms.colwise().norm().cwiseMax(1);
      within.values =
          (within.values.array() > noise.min(kLeastSpread)).select(within.values, kLeastSpread);
    }
    const Table& table = scaling_.table();
    const double df = table.user_weight_sum() - static_cast<double>((weights_.array() > 0).count());
    const double unit = std::sqrt(df / table.user_weight_sum() * table.weight_sum() / left);
    directions_ = product(
        spanning, within.right * (unit * within.values.cwiseInverse()).asDiagonal(), *team_);
  }

  /// An orthonormal basis of the columns, whose sum, with the roots of the weights, is zero.
  [[nodiscard]] MatrixXd span_of(const MatrixXd& between) const {
    const Index count = between.cols();
    const VectorXd sizes = between.colwise().norm();
    if (sizes.maxCoeff() == 0) return MatrixXd(between.rows(), 0);
    const ColumnFacts facts{sizes, 16 * kEpsilon * sizes.maxCoeff() * reciprocals(sizes),
                            std::min<Index>(between.rows(), (weights_.array() > 0).count() - 1)};
    return PivotedQr(between * reciprocals(sizes).asDiagonal(), all_indices(count), facts, *team_)
        .orthonormal(*team_);
  }

  /// The spread within the classes along some directions, with these rows of the penalty.
  [[nodiscard]] Spectrum within_by_rows(const MatrixXd& directions, const MatrixXd& penalty) const {
    const Table& table = scaling_.table();
    const RowMap map = RowMap::along(directions, scaling_);
    const MatrixXd centroids = product(means_, directions, *team_);
    const VectorXd roots = root_weights(table);
    MatrixXd rows = allocate(table.rows() + penalty.rows(), directions.cols(), "the scores");
    rows.bottomRows(penalty.rows()) = penalty;
    for_each_mapped(table, map, *team_, [&](Range some, const Block& block) {
      for (Index i = some.first; i < some.end(); ++i) {
        rows.row(i) = roots[i] * (block.matrix(some.size).row(i - some.first) -
                                  centroids.row(classes_->part_of_row[i]));
        if (roots[i] == 0) rows.row(i).setZero();
      }
    });
    return spectrum_by_svd(reduce(rows, Form::kFactor, *team_));
  }

  /// The share of its total spread that a direction takes if it has none within the classes. That
  /// makes it decide, and leaves digits for the others where it ties.
  static constexpr double kLeastSpread = 1e-5;

  const Partition* classes_;
  VectorXd weights_;
  Team* team_;
  Scaling scaling_;
  MatrixXd means_;
  double shrinkage_ = 0;
  double target_ = 0;
  MatrixXd directions_;
};

/// Turns the directions so that the first holds the most variance between the classes.
void rank_directions(LdaFit& fit, const MatrixXd& means, const MatrixXd& whitening, Index count,
                     Team& team) {
  const MatrixXd centroids = product(means, whitening, team);
  const MatrixXd weighted = fit.priors.cwiseSqrt().asDiagonal() * centroids;
  const Index found = whitening.cols();
  fit.directions.setZero(whitening.rows(), count);
  fit.explained_variance_ratio.setZero(count);
  if (found == 0) return;
  const Spectrum spectrum = spectrum_by_svd(reduce(weighted, Form::kFactor, team));
  fit.directions.leftCols(found) = product(whitening, spectrum.right, team);
  if (spectrum.values[0] > 0)
    fit.explained_variance_ratio.head(found) = spectrum.values.stableNormalized().cwiseAbs2();
}

}  // namespace
}  // namespace internal

LdaFit lda(const Data& data, const LdaOptions& options, const Execution& execution) {
  using namespace internal;
  if (const auto shrinkage = options.shrinkage)
    require(*shrinkage >= 0 && *shrinkage <= 1, "shrinkage", "be from 0 to 1", *shrinkage);
  if (data.stand_in && !data.stand_in->are_classes) require_real_rows(data.stand_in.get(), "lda");
  if (!options.shrinkage) require_real_rows(data.stand_in.get(), R"(shrinkage="auto")");
  Team team(execution);
  const Partition classes = read_classes(data.y, team);
  if (classes.parts == (data.stand_in ? data.stand_in->totals.samples : data.y.rows) &&
      classes.parts > 1)
    throw InvalidInput("y", "has a class for each row. It must hold labels, not measurements.");
  const Indicators indicators = indicators_of(classes);
  const Table table({data.x, indicators, data.sample_weight, data.stand_in}, true, team);
  require_decomposable(table, "lda");
  const VectorXd weights = class_weights(table, classes);
  const Index present = (weights.array() > 0).count();
  if (present < 2)
    throw InvalidInput("y", "has only one class among the rows of positive weight, but needs two.");
  require(table.user_weight_sum() > static_cast<double>(present), "sample_weight",
          "count rows, and so add up to more than the number of classes", table.user_weight_sum());

  const Index p = table.predictors();
  const Index most = std::min(p, classes.parts - 1);
  LdaFit fit;
  fit.n_components = options.n_components.value_or(most);
  require(fit.n_components >= 1 && fit.n_components <= most, "n_components",
          text("be from 1 to ", most, ", the lesser of the columns and the classes less 1").c_str(),
          fit.n_components);
  fit.priors = checked_priors(options, weights);
  fit.n_samples = table.samples();

  const Discriminant discriminant(table, classes, weights, options.shrinkage, team);
  const Scaling& scaling = discriminant.scaling();
  const auto scale = scaling.scale().head(p);
  const MatrixXd middle = product(fit.priors.transpose(), discriminant.means(), team);
  fit.shrinkage = discriminant.shrinkage();
  rank_directions(fit, discriminant.means().rowwise() - middle.row(0), discriminant.directions(),
                  most, team);
  fit.directions = scale.asDiagonal() * fit.directions;
  if (!fit.directions.allFinite()) refuse_range("A direction");
  for (Index j = 0; j < most; ++j) fix_sign(fit.directions.col(j));

  // The centre is rounded, and the centroids are measured from where it then lies.
  const VectorXd shift = scaling.shift().head(p).cwiseQuotient(scale);
  const MatrixXd shifted = (discriminant.means().rowwise() + scaling.offset().head(p).transpose()) *
                           scale.cwiseInverse().asDiagonal();
  fit.centre = shift + product(shifted.transpose(), fit.priors, team);
  fit.centroids =
      product(MatrixXd(shifted.rowwise() - (fit.centre - shift).transpose()), fit.directions, team);
  fit.means = shifted.rowwise() + shift.transpose();
  fit.coef = product(fit.directions, fit.centroids.transpose(), team);
  fit.intercept.resize(classes.parts);
  for (Index k = 0; k < classes.parts; ++k) {
    fit.intercept[k] = std::log(fit.priors[k]) - fit.centroids.row(k).squaredNorm() / 2 -
                       fit.centre.dot(fit.coef.col(k));
    if (weights[k] == 0) fit.means.row(k).setConstant(std::numeric_limits<double>::quiet_NaN());
  }
  return fit;
}

}  // namespace snapline
