#include "solvers/column_likelihood.h"

#include <limits>
#include <unordered_map>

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
  const MatrixXd roots = RowCurvatures(of_rows).diagonal.cwiseSqrt();
  MatrixXd hessian = of_rows.cols() == 1 ? gram(all, roots) : MatrixXd(-gram(all, of_rows));
  for (const Range run : columns.runs) {
    if (of_rows.cols() > 1 && run.size > 0)
      hessian.block(run.first, run.first, run.size, run.size) = gram(run, roots);
  }
  for (Index j = 0; j < all.size; ++j) {
    for (Index i = 0; i < j; ++i) hessian(j, i) = hessian(i, j);
  }
  return hessian;
}

}  // namespace

ColumnLikelihood::ColumnLikelihood(const ScoredRows& rows, ColumnRuns columns, Indices names,
                                   Experience& experience, Team& team)
    : rows_(&rows),
      columns_(std::move(columns)),
      names_(std::move(names)),
      experience_(&experience),
      team_(&team),
      is_sparse_(columns_.columns.back().rows != nullptr) {
  // In the multiply-adds of a matrix product.
  constexpr double kDenseEntry = 7;
  constexpr double kSparseEntry = 20;
  constexpr double kPerRow = 40;
  constexpr double kMaxSize = 6000;
  const auto size = static_cast<double>(columns_.columns.size());
  const auto depth = static_cast<double>(columns_.depth);
  const double pass =
      (is_sparse_ ? kSparseEntry : kDenseEntry) * static_cast<double>(columns_.entries) +
      kPerRow * depth * static_cast<double>(columns_.runs.size());
  hessian_cost_ = size <= kMaxSize
                      ? size * (depth * (size / 2 + kDenseEntry) + size * size / 2) / pass
                      : std::numeric_limits<double>::infinity();
}

Expansion ColumnLikelihood::expand(const VectorXd& coef, bool with_curvature) {
  ++experience_->overspent;
  columns_.times(coef, scores_, *team_);
  const double loss = rows_->apply(scores_, of_rows_, *team_);
  return {loss, columns_.transpose_times(scores_, *team_),
          with_curvature ? curvature_from(of_rows_) : nullptr};
}

std::unique_ptr<Curvature> ColumnLikelihood::curvature_from(const MatrixXd& of_rows) {
  Experience& kept = *experience_;
  if (!is_exact()) return swept_curvature(columns_, of_rows, kept.passes, *team_);
  MatrixXd hessian = hessian_of_runs(columns_, of_rows, *team_);
  if (is_kept()) kept = {kept.passes, hessian, names_, of_rows.cwiseSqrt()};
  return std::make_unique<DenseCurvature>(std::move(hessian), *team_);
}

std::unique_ptr<Curvature> ColumnLikelihood::recall() {
  // What a fresh Hessian takes too, and the share of its cost that may go on doing without.
  constexpr double kFewestExpansions = 1.5;
  constexpr double kPatience = 0.12;
  Experience& kept = *experience_;
  kept.overspent -= kFewestExpansions;
  if (!is_exact() || !is_kept() || kept.overspent > kPatience * hessian_cost_) return nullptr;
  std::unordered_map<Index, Index> places;
  for (Index k = 0; k < size_of(kept.names); ++k) places[kept.names[k]] = k;
  Indices fresh;
  Indices old;
  Indices sources;
  for (Index j = 0; j < size_of(names_); ++j) {
    const auto place = places.find(names_[j]);
    (place == places.end() ? fresh : old).push_back(j);
    if (place != places.end()) sources.push_back(place->second);
  }
  if (4 * fresh.size() > old.size()) return nullptr;

  const Range all{0, size_of(names_)};
  MatrixXd hessian(all.size, all.size);
  for (Index k = 0; k < size_of(old); ++k)
    hessian.col(old[k])(at(old)) = kept.hessian.col(sources[k])(at(sources));
  if (!fresh.empty()) {
    Indices order = fresh;
    order.insert(order.end(), old.begin(), old.end());
    ColumnRuns reordered = columns_;
    for (Index k = 0; k < all.size; ++k) reordered.columns[k] = columns_.columns[order[k]];
    const MatrixXd rows = reduce_leading(FactoredColumns(reordered, all, kept.roots),
                                         size_of(fresh), Form::kGram, *team_)
                              .leading;
    for (Index k = 0; k < all.size; ++k) {
      for (Index i = 0; i < std::min(k + 1, size_of(fresh)); ++i)
        hessian(order[i], order[k]) = hessian(order[k], order[i]) = rows(i, k);
    }
  }
  kept.hessian = hessian;
  kept.names = names_;
  return std::make_unique<DenseCurvature>(std::move(hessian), *team_);
}

}  // namespace snapline::internal
