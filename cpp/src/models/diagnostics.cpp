// How well a least squares fit does, as a whole and row by row.
#include <cmath>
#include <limits>

#include "data/checks.h"
#include "data/rounding.h"
#include "data/stand_in.h"
#include "kernels/multiply.h"
#include "models/common.h"
#include "models/retained.h"

namespace snapline {
namespace internal {
namespace {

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

/// What the residuals would be without one row.
VectorXd residuals_without(Index row, const Table& table, const RowMap& map,
                           const Eigen::Ref<const VectorXd>& residuals, double pull, Team& team) {
  const Pass one = map.pass(1);
  RowMapper mapper(table, map, one);
  mapper.read({row, 1});
  const MatrixXd whitened = mapper.map().matrix(1).transpose();
  VectorXd result(table.rows());
  for_each_mapped(table, {map.scale, map.shift, product(map.matrix, whitened, team)}, team,
                  [&](Range rows, const Block& block) {
                    result.segment(rows.first, rows.size) =
                        residuals.segment(rows.first, rows.size) +
                        pull * block.vector(0, rows.size);
                  });
  result[row] = 0;
  return result;
}

}  // namespace
}  // namespace internal

OlsStatistics OlsFit::statistics() const {
  const RetainedMoments& kept = internal::retained_by(*this);
  const Index ones = kept.has_intercept ? 1 : 0;
  const auto n = static_cast<double>(n_samples);
  const auto parameters = static_cast<double>(rank.value_or(0) + ones);
  const double df = n > parameters ? n - parameters : internal::kNotEstimable;
  const auto rms = kept.residual_rms.array();

  OlsStatistics result;
  result.df_resid = n_samples - rank.value_or(0) - ones;
  result.sigma = rms * std::sqrt(kept.weight_sum / df);
  result.adjusted_r2 = 1 - (1 - r2.array()) * (static_cast<double>(n_samples - ones) / df);
  result.log_likelihood = kept.residual_rms.unaryExpr([&](double each) {
    const double log_variance =
        2 * std::log(n > parameters ? each : 0) + std::log(kept.weight_sum) - std::log(n);
    return internal::normal_log_likelihood(n, log_variance, kept.log_weight_sum);
  });
  result.aic = 2 * parameters - 2 * result.log_likelihood.array();
  result.bic = std::log(n) * parameters - 2 * result.log_likelihood.array();
  result.train_error = rms.square();
  result.expected_test_error = result.train_error * (1 + 2 * parameters / df);
  return result;
}

Diagnostics OlsFit::diagnostics(const Data& data, const Execution& execution) const {
  using internal::kNotEstimable;
  const RetainedMoments& kept = internal::retained_by(*this);
  if (!kept.factor) internal::refuse_wide("diagnostics");
  internal::Team team(execution);
  internal::require_columns(data.x, coef.rows());
  internal::require_real_rows(data.stand_in.get(), "diagnostics");
  const internal::Table table(data, kept.has_intercept, team);
  if (table.targets() != coef.cols() || table.samples() != n_samples ||
      std::abs(table.user_weight_sum() / kept.weight_sum - 1) > 1e-6) {
    if (!data.sample_weight && kept.log_weight_sum != 0)
      throw InvalidInput("sample_weight", "must be given, since the fit had weights.");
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
                                  .select(1 - result.leverage.array(), kNotEstimable);
  const auto df = static_cast<double>(table.max_rank() - whitening.rank());
  const double parameters = static_cast<double>(n_samples) - df;
  // Float32 copies of the rows should pass. The terms have been scaled to about 1.
  const double slack =
      internal::is_narrow(table.x().type) || internal::is_narrow(table.y().type) ? 1e-6 : 1e-11;
  for (Index k = 0; k < table.targets(); ++k) {
    auto standardized = result.standardized_residuals.col(k).array();
    standardized = shares.sqrt() * result.residuals.col(k).array();
    const double rms = standardized.matrix().blueNorm();
    if (std::abs(rms - kept.residual_rms[k] * map.scale[k]) > 1e-4 * rms + slack) {
      internal::refuse_other_rows();
    }
    standardized *= (df / room).sqrt() / rms;
    // The share of the RSS that is left without each row cancels for a gross outlier.
    Eigen::ArrayXd left = 1 - standardized.square() / df;
    for (Index i = 0; i < n && df > 1; ++i) {
      if (!internal::rss_cancels(left[i], 1)) continue;
      const auto residuals = result.residuals.col(k);
      const Eigen::ArrayXd others = internal::residuals_without(
          i, table, whitening.map, residuals, shares[i] * residuals[i] / room[i], team);
      left[i] = (shares > 0).select(shares * (others / rms).square(), 0).sum();
    }
    result.studentized_residuals.col(k) =
        standardized * ((df > 1 ? 1 - 1 / df : kNotEstimable) / left).sqrt();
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
