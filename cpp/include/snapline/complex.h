// `ols`, `ridge`, `tls` and `dls` on dense complex data. Each minimises the objective of its real
// namesake, with squared moduli for squares, to nine digits or the accuracy of QR.
#pragma once

#include <complex>
#include <optional>

#include "snapline/dls.h"
#include "snapline/ridge.h"
#include "snapline/tls.h"

namespace snapline {

/// Views a complex matrix as a real one, with each column's real and imaginary parts side by side.
/// The functions below take their X and y so: `complex_ols({interleaved(x), interleaved(y)})`.
template <typename Derived>
MatrixView interleaved(const Eigen::PlainObjectBase<Derived>& matrix) {
  static_assert(Derived::IsRowMajor || Derived::ColsAtCompileTime == 1,
                "A complex matrix must be row-major, or a vector");
  using Real = typename Derived::Scalar::value_type;
  using Parts = Eigen::Matrix<Real, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  return Parts::Map(reinterpret_cast<const Real*>(matrix.data()), matrix.rows(), 2 * matrix.cols());
}

/// The fields are those of the real fits.
struct ComplexFit : FitReport {
  Eigen::MatrixXcd coef;
  Eigen::VectorXcd intercept;
  /// Only from `complex_ols`.
  std::optional<Index> rank;
  /// Only from `complex_tls` and `complex_dls`.
  double correction_norm = 0.0;
  VectorXd noise_scale;

  /// X and y are interleaved here too.
  [[nodiscard]] Eigen::MatrixXcd predict(const MatrixView& x,
                                         const Execution& execution = {}) const;
  [[nodiscard]] Corrections<std::complex<double>> corrections(
      const Data& data, const Execution& execution = {}) const;
};

/// They throw as their namesakes do, and `InvalidInput` for `positive`, `standardize`, `df` and
/// robust errors.
ComplexFit complex_ols(const Data& data, const OlsOptions& options = {},
                       const Execution& execution = {});
ComplexFit complex_ridge(const Data& data, const RidgeOptions& options = {},
                         const Execution& execution = {});
ComplexFit complex_tls(const Data& data, const TlsOptions& options = {},
                       const Execution& execution = {});
ComplexFit complex_dls(const Data& data, const DlsOptions& options = {},
                       const Execution& execution = {});

}  // namespace snapline
