// How well a least squares fit does, as a whole and row by row.
#include <cmath>
#include <limits>

#include "data/checks.h"
#include "models/common.h"
#include "models/retained.h"

namespace snapline {
namespace internal {
namespace {

constexpr double kUndefined = std::numeric_limits<double>::quiet_NaN();

[[noreturn]] void refuse_other_rows() {
  throw InvalidInput("X, y and sample_weight",
                     "must be those of the fit: diagnostics describe the rows that it has seen.");
}

/// Fills in each row's squared whitened length, as its leverage, and its scaled residuals.
void map_rows(const Table& table, const RowMap& map, const ResidualMap& residuals,
              Diagnostics& result, Team& team) {
  const Pass pass = map.pass(table.rows(), static_cast<double>(residuals.matrix.size()));
  pass.for_each_segment(team, [&](Index segment) {
    RowMapper mapper(table, map, pass);
    BlockBuffer buffer(pass.block_rows(), table.targets());
    pass.for_each_block(segment, team, [&](Range rows, Range next) {
      const Block block = buffer.block(rows.size, table.targets());
      multiply_block(mapper.read(rows), strided_const(residuals.matrix), false, block);
      require_finite_result(block.matrix(rows.size), table, team);
      result.residuals.middleRows(rows.first, rows.size) = block.matrix(rows.size);
      result.leverage.segment(rows.first, rows.size) = row_squares(mapper.map(next), rows.size);
    });
  });
}

}  // namespace
}  // namespace internal

OlsStatistics OlsFit::statistics() const {
  const RetainedMoments& kept = internal::retained_by(*this);
  const Index ones = kept.has_intercept ? 1 : 0;
  const auto n = static_cast<double>(n_samples);
  const auto parameters = static_cast<double>(rank.value_or(0) + ones);
  const double df = n > parameters ? n - parameters : internal::kUndefined;
  const auto rms = kept.residual_rms.array();

  OlsStatistics result;
  result.df_resid = n_samples - rank.value_or(0) - ones;
  result.sigma = rms * std::sqrt(kept.weight_sum / df);
  result.adjusted_r2 = 1 - (1 - r2.array()) * (static_cast<double>(n_samples - ones) / df);
  result.log_likelihood = kept.residual_rms.unaryExpr([&](double each) {
    const double log_variance =
        2 * std::log(n > parameters ? each : 0) + std::log(kept.weight_sum) - std::log(n);
    return (kept.log_weight_sum - n * (internal::kLogTwoPi + log_variance + 1)) / 2;
  });
  result.aic = 2 * parameters - 2 * result.log_likelihood.array();
  result.bic = std::log(n) * parameters - 2 * result.log_likelihood.array();
  result.train_error = rms.square();
  result.expected_test_error = result.train_error * (1 + 2 * parameters / df);
  return result;
}

Diagnostics OlsFit::diagnostics(const Data& data, const Execution& execution) const {
  using internal::kUndefined;
  const RetainedMoments& kept = internal::retained_by(*this);
  if (!kept.factor) internal::refuse_wide("diagnostics");
  internal::Team team(execution);
  internal::require_columns(data.x, coef.rows());
  const internal::Table table(data, kept.has_intercept, team);
  if (table.targets() != coef.cols() || table.samples() != n_samples ||
      std::abs(table.user_weight_sum() / kept.weight_sum - 1) > 1e-6) {
    internal::refuse_other_rows();
  }

  internal::Whitening whitening(kept, team);
  const internal::ResidualMap map(*this, kept, whitening);
  const Index n = table.rows();
  const auto empty = [&] { return internal::allocate(n, table.targets(), "the diagnostics"); };
  Diagnostics result{VectorXd(n), empty(), empty(), empty(), empty(), {}};
  internal::map_rows(table, whitening.map, map, result, team);

  const Eigen::ArrayXd shares = table.weights().head(n) / table.weight_sum();
  result.leverage = (shares > 0).select((shares * result.leverage.array()).min(1.0), 0);
  const Eigen::ArrayXd room = (result.leverage.array() <= internal::kMaxLeverage)
                                  .select(1 - result.leverage.array(), kUndefined);
  const auto df = static_cast<double>(table.max_rank() - whitening.rank());
  const double parameters = static_cast<double>(n_samples) - df;
  for (Index k = 0; k < table.targets(); ++k) {
    auto standardized = result.standardized_residuals.col(k).array();
    standardized = shares.sqrt() * result.residuals.col(k).array();
    const double rms = standardized.matrix().stableNorm();
    // Float32 copies of the rows should pass, and the terms have been scaled to about 1.
    if (std::abs(rms - kept.residual_rms[k] * map.scale[k]) > 1e-4 * rms + 1e-6) {
      internal::refuse_other_rows();
    }
    standardized *= (df / room).sqrt() / rms;
    result.studentized_residuals.col(k) =
        standardized *
        ((df > 1 ? df - 1 : kUndefined) / (df - standardized.square()).max(0.0)).sqrt();
    result.cooks_distance.col(k) =
        standardized.square() * result.leverage.array() / (room * parameters);
    result.residuals.col(k) /= map.scale[k];
  }

  result.variance_inflation = whitening.root().rowwise().squaredNorm().cwiseProduct(
      whitening.factor.colwise().squaredNorm().transpose());
  result.variance_inflation(internal::at(kept.entangled))
      .setConstant(std::numeric_limits<double>::infinity());
  return result;
}

}  // namespace snapline
