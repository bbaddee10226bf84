#include "models/predict.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "data/blocks.h"
#include "data/checks.h"
#include "data/row_map.h"
#include "data/sparse.h"
#include "kernels/multiply.h"
#include "kernels/pack.h"
#include "snapline/fit.h"

namespace snapline {
namespace internal {
namespace {

/// Blocks are long enough to stream well in either layout, and there are a few to share out.
Pass prediction_pass(Index rows, Index cols, Index targets, Index longest) {
  constexpr Index kShortest = 64;
  const double work = static_cast<double>(cols + 1) * (kPackWork + static_cast<double>(targets));
  return {rows, std::clamp(padded(divide_up(rows, 2)), kShortest, longest), work};
}

MatrixXd empty_predictions(const Predictors& x, Index cols, Index targets, Index intercepts) {
  require_columns(x, cols);
  require(intercepts == targets, "intercept's length", "be the number of targets", intercepts);
  return allocate(x.rows(), targets, "the predictions");
}

/// A NaN or an infinity in X shows in its prediction, even under a coefficient of zero.
void require_finite_predictions(const Eigen::Ref<const MatrixXd>& predictions, const Predictors& x,
                                Team& team) {
  if (is_finite(predictions)) return;
  if (const MatrixView* dense = x.dense()) {
    require_finite("X", *dense, team);
  } else {
    SparseMatrix checked;
    copy_by_columns(*x.sparse(), checked, team);
  }
  throw InvalidInput("X", "is so large that a prediction is beyond the range of float64.");
}

/// predictions += x coef, for one target.
void add_sparse_product(const SparseView& x, const double* coef, double* predictions, Team& team) {
  const StoredEntries entries(x);
  const Range all{0, entries.lines()};
  if (!x.by_rows) {
    entries.for_each(all, team,
                     [&](Index j, Index i, double value) { predictions[i] += value * coef[j]; });
    return;
  }
  constexpr Index kTasks = 16;
  const Index together = divide_up(all.size, kTasks);
  team.parallel_for(kTasks, 4 * kPackWork * static_cast<double>(entries.size()), [&](Index task) {
    entries.for_each(all.piece(task, together), team,
                     [&](Index i, Index j, double value) { predictions[i] += value * coef[j]; });
  });
}

}  // namespace

UsedCoefficients::UsedCoefficients(const SparseMatrix& coef, VectorXd intercept)
    : intercept_(std::move(intercept)) {
  const auto for_each_entry = [&](const auto& visit) {
    for (Index k = 0; k < coef.cols(); ++k) {
      for (SparseMatrix::InnerIterator entry(coef, k); entry; ++entry) visit(entry);
    }
  };
  Indices place(coef.rows(), -1);
  for_each_entry([&](const auto& entry) { place[entry.row()] = 0; });
  for (Index j = 0; j < coef.rows(); ++j) {
    if (place[j] < 0) continue;
    place[j] = size_of(columns_);
    columns_.push_back(j);
  }
  by_target_ = allocate(coef.cols(), size_of(columns_), "the coefficients in use");
  by_target_.setZero();
  for_each_entry(
      [&](const auto& entry) { by_target_(entry.col(), place[entry.row()]) = entry.value(); });
}

MatrixXd UsedCoefficients::predict(const MatrixView& x, const Indices& rows) const {
  constexpr Index kTogether = 192;
  MatrixXd result = intercept_.transpose().replicate(size_of(rows), 1);
  const Range all{0, size_of(columns_)};
  MatrixXd values;
  for (Index piece = 0; piece < all.pieces(kTogether); ++piece) {
    const Range some = all.piece(piece, kTogether);
    gather(x, rows, slice_of(columns_, some), values);
    add_product(values, by_target_.middleCols(some.first, some.size).transpose(), result);
  }
  return result;
}

MatrixXd UsedCoefficients::predict(const SparseMatrix& x, const Indices& rows) const {
  if (rows.empty()) return MatrixXd(0, intercept_.size());
  Indices place(rows.back() + 1 - rows.front(), -1);
  for (Index k = 0; k < size_of(rows); ++k) place[rows[k] - rows.front()] = k;
  MatrixXd by_row = intercept_.replicate(1, size_of(rows));
  const int* stored_rows = x.innerIndexPtr();
  for (Index k = 0; k < size_of(columns_); ++k) {
    const int* starts = x.outerIndexPtr() + columns_[k];
    const int* end = stored_rows + starts[1];
    for (const int* row = std::lower_bound(stored_rows + starts[0], end, rows.front());
         row != end && *row <= rows.back(); ++row) {
      const Index own = place[*row - rows.front()];
      if (own >= 0) by_row.col(own) += x.valuePtr()[row - stored_rows] * by_target_.col(k);
    }
  }
  return by_row.transpose();
}

}  // namespace internal

MatrixXd predict(const Predictors& x, const Eigen::Ref<const MatrixXd>& coef,
                 const Eigen::Ref<const VectorXd>& intercept, const Execution& execution) {
  internal::Team team(execution);
  MatrixXd result = internal::empty_predictions(x, coef.rows(), coef.cols(), intercept.size());
  if (const SparseView* sparse = x.sparse()) {
    for (Index k = 0; k < coef.cols(); ++k) {
      result.col(k).setConstant(intercept[k]);
      internal::add_sparse_product(*sparse, coef.col(k).data(), result.col(k).data(), team);
    }
    internal::require_finite_predictions(result, x, team);
    return result;
  }

  const internal::Pass pass = internal::prediction_pass(x.rows(), x.cols(), coef.cols(), 4096);
  pass.for_each_segment(team, [&](Index segment) {
    pass.for_each_block(segment, team, [&](internal::Range rows, internal::Range /*next*/) {
      auto part = result.middleRows(rows.first, rows.size);
      for (Index k = 0; k < part.cols(); ++k) part.col(k).setConstant(intercept[k]);
      internal::add_product(internal::slice(*x.dense(), rows), coef, part);
      internal::require_finite_predictions(part, x, team);
    });
  });
  return result;
}

MatrixXd predict(const Predictors& x, const SparseMatrix& coef,
                 const Eigen::Ref<const VectorXd>& intercept, const Execution& execution) {
  internal::Team team(execution);
  MatrixXd result = internal::empty_predictions(x, coef.rows(), coef.cols(), intercept.size());
  const internal::UsedCoefficients used(coef, intercept);
  const Index width = internal::size_of(used.columns());
  if (x.dense() != nullptr && 2 * width > x.cols())
    return predict(x, MatrixXd(coef), intercept, execution);

  SparseMatrix copy;
  if (const SparseView* sparse = x.sparse()) {
    internal::copy_by_columns(*sparse, copy, team);
  } else {
    internal::require_finite("X", *x.dense(), team);
  }
  const internal::Pass pass =
      internal::prediction_pass(x.rows(), width, coef.cols(), x.dense() != nullptr ? 256 : 4096);
  pass.for_each_segment(team, [&](Index segment) {
    pass.for_each_block(segment, team, [&](internal::Range block, internal::Range /*next*/) {
      internal::Indices rows(block.size);
      std::iota(rows.begin(), rows.end(), block.first);
      auto part = result.middleRows(block.first, block.size);
      part = x.dense() != nullptr ? used.predict(*x.dense(), rows) : used.predict(copy, rows);
      internal::require_finite_predictions(part, x, team);
    });
  });
  return result;
}

MatrixXd LinearFit::predict(const Predictors& x, const Execution& execution) const {
  return snapline::predict(x, coef, intercept, execution);
}

}  // namespace snapline
