// The register-tiled products on which the Gram matrix, QR and Cholesky are built.
#pragma once

#include "kernels/block.h"
#include "kernels/prefetcher.h"
#include "kernels/team.h"

namespace snapline::internal {

/// A column-major matrix whose shape the caller and the kernel both know.
template <typename Scalar>
struct Strided {
  Scalar* data;
  Index stride;

  Scalar& operator()(Index i, Index j) const { return data[i + j * stride]; }
  [[nodiscard]] Strided from(Index i, Index j) const { return {&(*this)(i, j), stride}; }
};

inline Strided<double> strided(MatrixXd& matrix) { return {matrix.data(), matrix.rows()}; }
inline Strided<const double> strided_const(const Eigen::Ref<const MatrixXd>& matrix) {
  return {matrix.data(), matrix.outerStride()};
}

/// out += sign * a' b.
void add_cross_products(const Block& a, const Block& b, Strided<double> out, double sign = 1);
void add_cross_products(const Block& a, const Block& b, Strided<double> out, Prefetcher& ahead);

/// Adds the upper triangle of block' block to that of `gram`, which may hold only its first rows.
/// Each entry is summed by one thread, in an order that does not depend on the team.
void add_gram(const Block& block, MatrixXd& gram, Prefetcher ahead, Team& team);

/// out += a * factors', where `factors` has a row for each column of `out`.
void add_combinations(const Block& a, Strided<const double> factors, const Block& out);
void add_combinations(const Block& a, Strided<const double> factors, const Block& out,
                      Prefetcher& ahead);

/// out = a * factors, which is the faster way with many terms. If `factors` is `triangular`, it is
/// square with zeros below the diagonal, half the work is skipped, and `out` may be `a`.
void multiply_block(const Block& a, Strided<const double> factors, bool triangular,
                    const Block& out, Prefetcher ahead = {});

}  // namespace snapline::internal
