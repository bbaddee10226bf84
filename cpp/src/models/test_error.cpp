#include "models/test_error.h"

#include <cmath>

#include "kernels/multiply.h"
#include "models/predict.h"
#include "solvers/solution.h"

namespace snapline::internal {

VectorXd mean_test_losses(const Table& table, const Fold& fold, const SparseMatrix& coefs,
                          const VectorXd& intercepts, Team& team, const RowLosses& losses_of) {
  // Each piece of a sparse table takes a pass over the columns in use.
  constexpr Index kRowsTogether = 1024;
  const Index together = std::max(kRowsTogether, table.sparse() != nullptr ? table.rows() / 16 : 0);
  const UsedCoefficients used(coefs, intercepts);
  const Range all{0, size_of(fold.test_rows)};
  VectorXd sums;
  for (Index piece = 0; piece < all.pieces(together); ++piece) {
    team.poll();
    const Range some = all.piece(piece, together);
    const Indices rows = slice_of(fold.test_rows, some);
    const MatrixXd losses =
        losses_of(rows, table.sparse() != nullptr ? used.predict(*table.sparse(), rows)
                                                  : used.predict(table.x(), rows));
    if (piece == 0) sums.setZero(losses.cols());
    for (Index k = 0; k < sums.size(); ++k)
      sums[k] += losses.col(k).dot(fold.test_weights.segment(some.first, some.size));
  }
  return sums / fold.test_weights.sum();
}

VectorXd test_errors(const Table& table, const Fold& fold, Index target, const SparseMatrix& coefs,
                     const VectorXd& intercepts, double unit, Team& team) {
  MatrixXd observed;
  return mean_test_losses(
      table, fold, coefs, intercepts, team, [&](const Indices& rows, MatrixXd predicted) {
        gather(table.y(), rows, {target}, observed);
        predicted = ((predicted.colwise() - observed.col(0)) * unit).cwiseAbs2();
        return predicted;
      });
}

// The residuals are the packed [1 X y] times a combination c, so their squares add up to c' sums c.
std::optional<VectorXd> test_errors(const MatrixXd& sums, double weight, const Scaling& training,
                                    Index target, const SparseMatrix& coefs) {
  const Index p = coefs.rows();
  const Index ones = sums.cols() - training.table().cols();
  MatrixXd combinations = MatrixXd::Zero(sums.cols(), coefs.cols());
  for (Index k = 0; k < coefs.cols(); ++k) {
    auto combination = combinations.col(k).tail(training.table().cols());
    for (SparseMatrix::InnerIterator entry(coefs, k); entry; ++entry) {
      combination[entry.row()] =
          -entry.value() / training.scale()[entry.row()] * training.scale()[p + target];
    }
    combination[p + target] = 1;
    if (ones > 0) combinations(0, k) = -combination.dot(training.offset());
  }

  const MatrixXd gram = sums.selfadjointView<Eigen::Upper>();
  MatrixXd products = MatrixXd::Zero(sums.cols(), coefs.cols());
  add_product(gram, combinations, products);
  VectorXd errors(coefs.cols());
  for (Index k = 0; k < errors.size(); ++k) {
    errors[k] = combinations.col(k).dot(products.col(k));
    const double terms = combinations.col(k).cwiseAbs2().dot(gram.diagonal());
    if (!std::isfinite(terms) || rss_cancels(errors[k], terms)) return std::nullopt;
  }
  return errors / weight;
}

}  // namespace snapline::internal
