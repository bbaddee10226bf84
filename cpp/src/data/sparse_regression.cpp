#include <algorithm>
#include <utility>
#include <vector>

#include "data/regression.h"
#include "kernels/sparse_columns.h"

namespace snapline::internal {
namespace {

class SparseRegression : public RowRegression {
 public:
  SparseRegression(const SparseDesign& design, Index max_rank, VectorXd target)
      : RowRegression(design.cols(), max_rank, std::move(target), 0),
        design_(&design),
        all_(all_indices(design.cols())) {}

  // A step on the Gram matrix costs the square of the size, and a sweep the entries.
  [[nodiscard]] Index gram_capacity() const override {
    constexpr Index kColumnsPerEntry = 12;
    constexpr Index kLeast = 256;
    constexpr Index kMost = 2000;
    const Index entries = design_->stored().nonZeros() / cols();
    return std::min(cols(), std::clamp(kColumnsPerEntry * entries, kLeast, kMost));
  }

  [[nodiscard]] const SparseDesign* sparse() const override { return design_; }

  void cross_products(Index first, Strided<double> gram, Eigen::Ref<VectorXd> products,
                      Team& team) const override {
    const Range fresh{first, size_of(chosen()) - first};
    products.segment(first, fresh.size) = transpose_times(target(), team).tail(fresh.size);

    // Each task has a dense vector to clear, so there are few.
    constexpr Index kTasks = 4;
    const Index groups = fresh.pieces(kLanes);
    const double work = design_->work(chosen()) * static_cast<double>(groups) / 2;
    team.parallel_for(std::min(kTasks, groups), work, [&](Index task) {
      std::vector<Lanes> scattered(design_->rows());
      for (Index group = task; group < groups; group += kTasks) {
        team.poll();
        fill_columns(fresh.piece(group, kLanes), gram, scattered);
      }
    });
  }

  [[nodiscard]] MatrixXd times(const MatrixXd& coef, Team& team) const override {
    return design_->times(chosen(), coef, team);
  }

  [[nodiscard]] VectorXd transpose_times(const VectorXd& vector, Team& team) const override {
    VectorXd result(size_of(chosen()));
    design_->transpose_times(chosen(), vector, result, team);
    return result;
  }

  [[nodiscard]] MatrixXd columns(const Indices& slots, Team& /*team*/) const override {
    MatrixXd result(target().size(), size_of(slots));
    for (Index k = 0; k < result.cols(); ++k) {
      const Index j = chosen()[slots[k]];
      result.col(k) = -design_->offsets()[j] * design_->roots();
      add_column(design_->stored(), j, 1.0, &result(0, k));
    }
    return result;
  }

 private:
  void transpose_times_all(const MatrixXd& vectors, Eigen::Ref<MatrixXd> result, bool /*precise*/,
                           Team& team) const override {
    design_->transpose_times(all_, vectors, result, team);
  }

  /// `scattered` is zero before and after.
  void fill_columns(Range slots, Strided<double> gram, std::vector<Lanes>& scattered) const {
    const auto for_each_entry = [&](const auto& visit) {
      for (Index k = 0; k < slots.size; ++k) {
        SparseMatrix::InnerIterator entry(design_->stored(), chosen()[slots.first + k]);
        for (; entry; ++entry) visit(scattered[entry.row()], k, entry.value());
      }
    };
    for_each_entry([](Lanes& row, Index k, double value) { row[k] = value; });
    Lanes totals{};
    for (Index k = 0; k < slots.size; ++k) {
      totals[k] = design_->offsets()[chosen()[slots.first + k]] * design_->weight_sum();
    }
    for (Index i = 0; i < slots.end(); ++i) {
      const Index j = chosen()[i];
      const Lanes sums =
          column_dot(design_->stored(), j, scattered.data()) - design_->offsets()[j] * totals;
      for (Index k = 0; k < slots.size; ++k) gram(i, slots.first + k) = sums[k];
    }
    for_each_entry([](Lanes& row, Index, double) { row = Lanes{}; });
  }

  const SparseDesign* design_;
  Indices all_;
};

}  // namespace

std::unique_ptr<RowRegression> sparse_regression(const SparseDesign& design, Index max_rank,
                                                 VectorXd target) {
  return std::make_unique<SparseRegression>(design, max_rank, std::move(target));
}

}  // namespace snapline::internal
