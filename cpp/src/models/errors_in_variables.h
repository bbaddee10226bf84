#pragma once

#include "data/checks.h"
#include "data/table.h"
#include "models/common.h"
#include "snapline/dls.h"
#include "snapline/tls.h"

namespace snapline::internal {

constexpr const char* kTlsName = "Total least squares";
constexpr const char* kDlsName = "Data least squares";

/// The checked size of the errors in each column of [X y].
VectorXd noise_scale_of(const TlsOptions& options, Index predictors);
VectorXd noise_scale_of(const DlsOptions& options, Index predictors);

void require_enough_rows(const char* name, const Table& table, Index predictors, Team& team);

TlsFit fit_tls(const Table& table, const TlsOptions& options, VectorXd noise_scale, Team& team);
DlsFit fit_dls(const Table& table, const DlsOptions& options, VectorXd noise_scale, Team& team);

/// What the errors of each column of [X y] add to a residual.
template <typename Coef>
Eigen::VectorX<typename Coef::Scalar> residual_noise(const VectorXd& noise_scale,
                                                     const Coef& coef) {
  require_intact(noise_scale.size() == coef.size() + 1);
  Eigen::VectorX<typename Coef::Scalar> noise(noise_scale.size());
  noise << -coef.cwiseProduct(noise_scale.head(coef.size())), noise_scale[coef.size()];
  return noise;
}

/// Shares each residual out among the columns of its row.
template <typename Scalar>
Corrections<Scalar> spread_residuals(const Eigen::VectorX<Scalar>& residuals,
                                     const VectorXd& noise_scale,
                                     const Eigen::VectorX<Scalar>& coef) {
  const Eigen::VectorX<Scalar> noise = residual_noise(noise_scale, coef);
  const double norm = noise.blueNorm();
  if (norm == 0 && !residuals.isZero(0)) {
    throw NoSolution(
        NoSolution::Cause::kDoesNotExist,
        "The fit uses no column that may be corrected, so no correction fits these rows.");
  }
  const auto correction = [&](Index j) {
    const Scalar share =
        norm > 0 ? -Eigen::numext::conj(noise[j] / norm) * (noise_scale[j] / norm) : Scalar{0};
    return (share * residuals).array() + Scalar{0};  // No negative zeros.
  };
  Corrections<Scalar> result{Eigen::MatrixX<Scalar>(residuals.size(), coef.size()),
                             correction(coef.size())};
  for (Index j = 0; j < coef.size(); ++j) result.x.col(j) = correction(j);
  return result;
}

}  // namespace snapline::internal
