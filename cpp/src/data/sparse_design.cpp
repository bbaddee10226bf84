#include "data/sparse_design.h"

#include <vector>

#include "data/blocks.h"
#include "data/checks.h"
#include "data/design.h"
#include "data/sparse.h"
#include "kernels/sparse_columns.h"

namespace snapline::internal {
namespace {

// An entry that is reached through an index takes as long as this many multiply-adds.
constexpr double kEntryWork = 24;
constexpr Index kColumnsTogether = 256;
// Long sums are taken in runs of this length, which keeps their errors as small as dense ones.
constexpr Index kRun = 128;

/// Reads the packed columns of a sparse table, without the rows of zero weight.
class PackedEntries {
 public:
  explicit PackedEntries(const Scaling& scaling)
      : scaling_(&scaling), roots_(root_weights(scaling.table())) {}

  [[nodiscard]] const VectorXd& roots() const { return roots_; }

  /// Calls visit(row, value) for column j of [1 X y], where the ones are column -1.
  template <typename Visit>
  void for_each(Index j, const Visit& visit) const {
    const Table& table = scaling_->table();
    if (is_full(j)) {
      VectorXd column = roots_;
      if (j >= 0) scaling_->pack({0, table.rows()}, {j, 1}, roots_.data(), as_block(column));
      for (Index i = 0; i < table.rows(); ++i) {
        if (roots_[i] > 0) visit(i, column[i]);
      }
      return;
    }
    const double scale = scaling_->scale()[j];
    for (SparseMatrix::InnerIterator entry(*table.sparse(), j); entry; ++entry) {
      const double root = roots_[entry.row()];
      if (root > 0) visit(entry.row(), entry.value() * scale * root);
    }
  }

  /// Stores these columns, each times factor(j).
  template <typename Factor>
  void store(Range cols, const Factor& factor, SparseMatrix& matrix, Team& team) const {
    const Table& table = scaling_->table();
    Index most = 0;
    for (Index j = cols.first; j < cols.end(); ++j) {
      most += is_full(j) ? table.samples() : table.sparse()->col(j).nonZeros();
    }
    require_storable(most);
    matrix.resize(table.rows(), cols.size);
    matrix.resizeNonZeros(most);
    int count = 0;
    for (Index k = 0; k < cols.size; ++k) {
      if (k % kColumnsTogether == 0) team.poll();
      if (const double own = factor(cols.first + k); own != 0) {
        for_each(cols.first + k, [&](Index row, double value) {
          matrix.innerIndexPtr()[count] = static_cast<int>(row);
          matrix.valuePtr()[count++] = value * own;
        });
      }
      matrix.outerIndexPtr()[k + 1] = count;
    }
    matrix.resizeNonZeros(count);
  }

 private:
  [[nodiscard]] bool is_full(Index j) const {
    return j < 0 || j >= scaling_->table().predictors() || scaling_->shift()[j] != 0;
  }

  const Scaling* scaling_;
  VectorXd roots_;
};

}  // namespace

SparseDesign::SparseDesign(const Scaling& scaling, const VectorXd& factors, Team& team)
    : weight_sum_(scaling.table().weight_sum()),
      offsets_(scaling.offset().head(factors.size()).cwiseProduct(factors)),
      squared_norms_(scaling.norm().head(factors.size()).cwiseProduct(factors).cwiseAbs2()) {
  const PackedEntries entries(scaling);
  entries.store({0, factors.size()}, [&](Index j) { return factors[j]; }, stored_, team);
  roots_ = entries.roots();
}

double SparseDesign::work(const Indices& chosen) const {
  Index total = size_of(chosen);
  for (const Index j : chosen) total += entries(j);
  return kEntryWork * static_cast<double>(total);
}

MatrixXd SparseDesign::times(const Indices& chosen, const MatrixXd& coef, Team& team) const {
  MatrixXd result(roots_.size(), coef.cols());
  const Range all{0, coef.cols()};
  team.parallel_for(all.pieces(kLine), 2 * work(chosen), [&](Index group) {
    team.poll();
    const Range some = all.piece(group, kLine);
    for (Index k = some.first; k < some.end(); ++k) {
      result.col(k) = -offsets_(at(chosen)).dot(coef.col(k)) * roots_;
    }
    if (some.size == 1) {
      for (Index slot = 0; slot < coef.rows(); ++slot) {
        const double factor = coef(slot, some.first);
        if (factor != 0) add_column(stored_, chosen[slot], factor, &result(0, some.first));
      }
      return;
    }
    std::vector<Line> lines(rows());
    for (Index slot = 0; slot < coef.rows(); ++slot) {
      if (coef.row(slot).segment(some.first, some.size).isZero(0)) continue;
      Line factors{};
      for (Index k = 0; k < some.size; ++k) factors.set(k, coef(slot, some.first + k));
      add_column(stored_, chosen[slot], factors, lines.data());
    }
    for (Index i = 0; i < rows(); ++i) {
      for (Index k = 0; k < some.size; ++k) result(i, some.first + k) += lines[i][k];
    }
  });
  return result;
}

void SparseDesign::transpose_times(const Indices& chosen, const MatrixXd& vectors,
                                   Eigen::Ref<MatrixXd> result, Team& team) const {
  const Pass pass(size_of(chosen), kColumnsTogether,
                  work(chosen) / static_cast<double>(chosen.size() + 1));
  const auto for_each_column = [&](const auto& body) {
    pass.for_each_segment(team, [&](Index segment) {
      pass.for_each_block(segment, team, [&](Range slots, Range /*next*/) {
        for (Index slot = slots.first; slot < slots.end(); ++slot) body(slot, chosen[slot]);
      });
    });
  };

  const Range all{0, vectors.cols()};
  std::vector<Line> lines;
  for (Index group = 0; group < all.pieces(kLine); ++group) {
    const Range some = all.piece(group, kLine);
    std::array<double, kLine> totals{};
    for (Index k = 0; k < some.size; ++k) totals[k] = roots_.dot(vectors.col(some.first + k));
    if (some.size == 1) {
      for_each_column([&](Index slot, Index j) {
        result(slot, some.first) =
            column_dot(stored_, j, &vectors(0, some.first)) - offsets_[j] * totals[0];
      });
      continue;
    }
    lines.resize(rows());
    pack(vectors.block(0, some.first, rows(), some.size).transpose(), {},
         {reinterpret_cast<double*>(lines.data()), kLine, kLine, rows()});
    for_each_column([&](Index slot, Index j) {
      const Line sums = column_dot(stored_, j, lines.data());
      for (Index k = 0; k < some.size; ++k) {
        result(slot, some.first + k) = sums[k] - offsets_[j] * totals[k];
      }
    });
  }
}

void add_sparse_sums(const Scaling& scaling, ColumnSums& sums, Team& team) {
  const PackedEntries entries(scaling);
  const SparseMatrix& x = *scaling.table().sparse();
  const Pass pass(
      x.cols(), kColumnsTogether,
      kEntryWork * (1 + static_cast<double>(x.nonZeros()) / static_cast<double>(x.cols())));
  pass.for_each_segment(team, [&](Index segment) {
    pass.for_each_block(segment, team, [&](Range cols, Range /*next*/) {
      for (Index j = cols.first; j < cols.end(); ++j) {
        double total = 0;
        double squares = 0;
        Index count = 0;
        const auto end_run = [&] {
          sums.totals[j] += std::exchange(total, 0);
          sums.squares[j] += std::exchange(squares, 0);
        };
        entries.for_each(j, [&](Index row, double value) {
          total += value * entries.roots()[row];
          squares += value * value;
          if (++count % kRun == 0) end_run();
        });
        end_run();
      }
    });
  });
}

// Column j of the result is the sum of the rows in which column j has an entry, times that entry.
MatrixXd sparse_gram(const Scaling& scaling, Team& team) {
  const Index ones = scaling.table().has_intercept() ? 1 : 0;
  const Index size = ones + scaling.table().cols();
  SparseMatrix by_columns;
  PackedEntries(scaling).store({-ones, size}, [](Index) { return 1.0; }, by_columns, team);
  using ByRows = Eigen::SparseMatrix<double, Eigen::RowMajor>;
  const ByRows by_rows = by_columns;

  MatrixXd gram = allocate(size, size, "the cross products");
  const auto stored = static_cast<double>(by_rows.nonZeros());
  const double work = stored * (kEntryWork + 8 * stored / static_cast<double>(by_rows.rows()));
  team.parallel_for(size, work, [&](Index task) {
    const Index j = size - 1 - task;
    gram.col(j).setZero();
    VectorXd run = VectorXd::Zero(j + 1);
    Index count = 0;
    for (SparseMatrix::InnerIterator entry(by_columns, j); entry; ++entry) {
      const double value = entry.value();
      for (ByRows::InnerIterator other(by_rows, entry.row()); other && other.col() <= j; ++other) {
        run[other.col()] += value * other.value();
      }
      if (++count % kRun != 0) continue;
      gram.col(j).head(j + 1) += run;
      run.setZero();
      team.poll();
    }
    gram.col(j).head(j + 1) += run;
  });
  return gram;
}

}  // namespace snapline::internal
