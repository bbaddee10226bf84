#include "solvers/column_likelihood.h"

#include <limits>

#include "data/reduce.h"
#include "solvers/swept_curvature.h"

namespace snapline::internal {
namespace {

/// Some columns, with each row times its factor for their run.
class FactoredColumns : public RowSource {
 public:
  FactoredColumns(const ColumnRuns& all, Range some, const MatrixXd& factors)
      : RowSource(all.depth, some.size), all_(&all), first_(some.first), factors_(&factors) {}

  void pack(Range block_rows, Range block_cols, const Block& target) const override {
    for (Index c = 0, k = 0; c < block_cols.size; ++c) {
      const Index j = first_ + block_cols.first + c;
      while (j >= all_->runs[k].end()) ++k;
      const ColumnView& column = all_->columns[j];
      const auto factors = factors_->col(k);
      auto packed = target.vector(c, target.depth);
      if (column.rows == nullptr) {
        packed = column.entries().cwiseProduct(factors).segment(block_rows.first, target.depth);
        continue;
      }
      packed.setZero();
      const int* end = column.rows + column.size;
      for (const int* row = std::lower_bound(column.rows, end, block_rows.first);
           row != end && *row < block_rows.end(); ++row) {
        packed[*row - block_rows.first] = column.values[row - column.rows] * factors[*row];
      }
    }
  }

 private:
  const ColumnRuns* all_;
  Index first_;
  const MatrixXd* factors_;
};

MatrixXd hessian_of_runs(const ColumnRuns& columns, const MatrixXd& of_rows, Team& team) {
  const auto gram = [&](Range some, const MatrixXd& factors) {
    return reduce(FactoredColumns(columns, some, factors), Form::kGram, team);
  };
  const Range all{0, size_of(columns.columns)};
  const RowCurvatures own(of_rows);
  MatrixXd hessian = of_rows.cols() == 1 ? gram(all, own.roots) : MatrixXd(-gram(all, of_rows));
  for (const Range run : columns.runs) {
    if (of_rows.cols() > 1 && run.size > 0)
      hessian.block(run.first, run.first, run.size, run.size) = gram(run, own.roots);
  }
  for (Index j = 0; j < all.size; ++j) {
    for (Index i = 0; i < j; ++i) hessian(j, i) = hessian(i, j);
  }
  return hessian;
}

}  // namespace

ColumnLikelihood::ColumnLikelihood(const ScoredRows& rows, ColumnRuns columns, double& passes,
                                   Team& team)
    : rows_(&rows), columns_(std::move(columns)), passes_(&passes), team_(&team) {
  // In the multiply-adds of a matrix product.
  constexpr double kDenseEntry = 7;
  constexpr double kSparseEntry = 20;
  constexpr double kPerRow = 40;
  constexpr double kMaxSize = 6000;
  const auto size = static_cast<double>(columns_.columns.size());
  const auto depth = static_cast<double>(columns_.depth);
  const bool is_sparse = size > 0 && columns_.columns.back().rows != nullptr;
  const double pass =
      (is_sparse ? kSparseEntry : kDenseEntry) * static_cast<double>(columns_.entries) +
      kPerRow * depth * static_cast<double>(columns_.runs.size());
  hessian_cost_ = size <= kMaxSize
                      ? size * (depth * (size / 2 + kDenseEntry) + size * size / 2) / pass
                      : std::numeric_limits<double>::infinity();
}

Expansion ColumnLikelihood::expand(const VectorXd& coef, bool with_curvature) {
  columns_.times(coef, scores_);
  const double loss = rows_->apply(scores_, of_rows_, *team_);
  return {loss, columns_.transpose_times(scores_),
          with_curvature ? curvature_from(of_rows_) : nullptr};
}

std::unique_ptr<Curvature> ColumnLikelihood::curvature_from(const MatrixXd& of_rows) const {
  if (!is_exact()) return swept_curvature(columns_, of_rows, *passes_, *team_);
  return std::make_unique<DenseCurvature>(hessian_of_runs(columns_, of_rows, *team_), *team_);
}

}  // namespace snapline::internal
