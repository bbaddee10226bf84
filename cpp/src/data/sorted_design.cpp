#include "data/sorted_design.h"

#include <vector>

#include "data/blocks.h"
#include "data/sparse.h"
#include "kernels/sparse_columns.h"

namespace snapline::internal {
namespace {

// In entries: what a line costs beside its own, and the least share that is worth a task.
constexpr Index kLineCost = 3;
constexpr Index kShareCost = 25'000;

/// The longest first, and otherwise in order.
Indices by_length(const Indices& lengths) {
  const Index longest = *std::max_element(lengths.begin(), lengths.end());
  Indices places(longest + 2);
  for (const Index length : lengths) ++places[longest - length + 1];
  std::partial_sum(places.begin(), places.end(), places.begin());
  Indices order(lengths.size());
  for (Index k = 0; k < size_of(lengths); ++k) order[places[longest - lengths[k]]++] = k;
  return order;
}

}  // namespace

void SortedDesign::Lines::allot(const Indices& lengths, const Indices& order) {
  starts.resize(size_of(order) + 1);
  starts[0] = 0;
  cuts = {0};
  for (Index k = 0, cost = 0; k < size_of(order); ++k) {
    starts[k + 1] = starts[k] + static_cast<int>(lengths[order[k]]);
    cost += lengths[order[k]] + kLineCost;
    if (cost < kShareCost && k + 1 < size_of(order)) continue;
    cuts.push_back(k + 1);
    cost = 0;
  }
  indices.resize(starts[size_of(order)]);
  values.resize(indices.size());
}

SortedDesign::SortedDesign(const SparseDesign& design, bool has_intercept, Team& team) {
  const SparseMatrix& stored = design.stored();
  const Index ones = has_intercept ? 1 : 0;
  require_storable(stored.nonZeros() + ones * design.rows());
  Indices row_lengths(design.rows(), ones);
  for (Index k = 0; k < stored.nonZeros(); ++k) ++row_lengths[stored.innerIndexPtr()[k]];
  Indices column_lengths(ones + design.cols(), design.rows());
  for (Index j = 0; j < design.cols(); ++j) column_lengths[ones + j] = design.entries(j);
  row_order_ = by_length(row_lengths);
  column_order_ = by_length(column_lengths);
  rows_.allot(row_lengths, row_order_);
  columns_.allot(column_lengths, column_order_);

  Eigen::VectorXi place(design.rows());
  for (int i = 0; i < place.size(); ++i) place[row_order_[i]] = i;
  const double unit = 1 / std::sqrt(design.weight_sum());
  ones_.setZero(ones * padded(design.rows()));
  if (has_intercept) ones_.head(design.rows()) = unit * design.roots()(at(row_order_));
  const auto for_each_entry = [&](const auto& visit) {
    for (Index i = 0; i < ones * design.rows(); ++i) visit(static_cast<int>(i), 0, ones_[i]);
    for (auto j = static_cast<int>(ones); j < cols(); ++j) {
      if (j % kShareCost == 0) team.poll();
      for (SparseMatrix::InnerIterator entry(stored, column_order_[j] - ones); entry; ++entry)
        visit(place[entry.row()], j, entry.value());
    }
  };
  const double work = 16 * kPackWork * static_cast<double>(stored.nonZeros());
  team.parallel_for(2, work, [&](Index task) {
    Lines& lines = task == 0 ? rows_ : columns_;
    Eigen::VectorXi ends = lines.starts;
    for_each_entry([&](int row, int column, double value) {
      const int next = ends[task == 0 ? row : column]++;
      lines.indices[next] = task == 0 ? column : row;
      lines.values[next] = value;
    });
    if (task == 1) squares_ = lines.values.cwiseAbs2();
  });
}

void SortedDesign::Lines::multiply(const VectorXd& entries,
                                   const Eigen::Ref<const MatrixXd>& vectors,
                                   Eigen::Ref<MatrixXd> result, Team& team) const {
  constexpr double kEntryWork = 16;
  const auto for_each_product = [&](const auto* vector, const auto& emit) {
    const double work = kEntryWork * static_cast<double>(entries.size() + kLineCost * cuts.back());
    team.parallel_for(size_of(cuts) - 1, work, [&](Index task) {
      for (Index line = cuts[task], end = cuts[task + 1]; line < end; ++line) {
        const int first = starts[line];
        emit(line, sparse_dot(indices.data() + first, entries.data() + first,
                              starts[line + 1] - first, vector));
      }
    });
  };
  team.poll();
  const Range all{0, vectors.cols()};
  std::vector<Line> together;
  for (Index group = 0; group < all.pieces(kLine); ++group) {
    const Range some = all.piece(group, kLine);
    if (some.size == 1) {
      double* out = &result(0, some.first);
      for_each_product(&vectors.coeffRef(0, some.first),
                       [out](Index line, double sum) { out[line] = sum; });
      continue;
    }
    together.resize(vectors.rows());
    pack(vectors.middleCols(some.first, some.size).transpose(), {},
         {reinterpret_cast<double*>(together.data()), kLine, kLine, vectors.rows()});
    for_each_product(together.data(), [&](Index line, const Line& sums) {
      for (Index k = 0; k < some.size; ++k) result(line, some.first + k) = sums[k];
    });
  }
}

void SortedDesign::times(const VectorXd& coef, MatrixXd& result, Team& team) const {
  const Index rows = size_of(row_order_);
  result.resize(padded(rows), coef.size() / cols());
  result.bottomRows(result.rows() - rows).setZero();
  rows_.multiply(rows_.values, MatrixXd::Map(coef.data(), cols(), result.cols()), result, team);
}

void SortedDesign::transpose_times(const MatrixXd& vectors, VectorXd& result, Team& team) const {
  result.resize(cols() * vectors.cols());
  columns_.multiply(columns_.values, vectors, MatrixXd::Map(result.data(), cols(), vectors.cols()),
                    team);
}

VectorXd SortedDesign::squares_times(const MatrixXd& vectors, Team& team) const {
  VectorXd result(cols() * vectors.cols());
  columns_.multiply(squares_, vectors, MatrixXd::Map(result.data(), cols(), vectors.cols()), team);
  return result;
}

}  // namespace snapline::internal
