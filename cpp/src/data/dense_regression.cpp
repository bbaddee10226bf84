#include <algorithm>
#include <cmath>
#include <utility>

#include "data/blocks.h"
#include "data/regression.h"
#include "kernels/multiply.h"

namespace snapline::internal {
namespace {

/// Room for a lasso's largest support and its rivals; or for more, while that is far less than X.
Index dense_capacity(const Design& design) {
  constexpr Index kSmall = 256;
  const double affordable =
      std::sqrt(static_cast<double>(design.rows()) * static_cast<double>(design.cols()) / 8);
  return std::min(design.cols(),
                  std::max({kSmall, design.rows() * 3 / 2, static_cast<Index>(affordable)}));
}

/// Keeps a copy of the chosen columns, unless that would be a large part of X.
class DenseRegression : public RowRegression {
 public:
  DenseRegression(const Design& design, Index max_rank, Index max_chosen, VectorXd target,
                  double unreachable)
      : RowRegression(design.cols(), max_rank, std::move(target), unreachable),
        design_(&design),
        capacity_(std::min(dense_capacity(design), max_chosen)),
        copy_limit_(std::min(std::max(capacity_, design.cols() / 4), max_chosen)),
        buffer_(design.rows(), copy_limit_) {}

  [[nodiscard]] Index gram_capacity() const override { return capacity_; }

  void rearrange(const Indices& kept, const Indices& added, Team& team) override {
    const bool had_copy = has_copy();
    Regression::rearrange(kept, added, team);
    if (!has_copy()) return;
    const Block block = copy();
    const Index first = had_copy ? size_of(kept) : 0;
    for (Index slot = 0; slot < first; ++slot) {
      if (kept[slot] != slot)
        block.vector(slot, block.depth) = block.vector(kept[slot], block.depth);
    }

    constexpr Index kTogether = 32;
    const Range fresh{first, block.cols - first};
    const double work = 4 * kPackWork * static_cast<double>(fresh.size * block.depth);
    team.parallel_for(fresh.pieces(kTogether), work, [&](Index task) {
      const Range slots = fresh.piece(task, kTogether);
      design_->pack({0, design_->rows()}, &chosen()[slots.first], block.columns(slots));
    });
  }

  void cross_products(Index first, Strided<double> gram, Eigen::Ref<VectorXd> products,
                      Team& team) const override {
    // Both operands of a product then stay in the second-level cache.
    constexpr Index kStrip = 48;
    constexpr Index kBand = 48;
    constexpr Index kDepth = 336;
    const Block block = copy();
    const Range fresh{first, block.cols - first};
    const Range all_rows{0, block.depth};
    const Index strips = fresh.pieces(kStrip);
    const auto work = 0.5 * static_cast<double>(fresh.size * (first + block.cols) * block.depth);
    team.parallel_for(strips, work, [&](Index task) {
      team.poll();
      const Range strip = fresh.piece(strips - 1 - task, kStrip);
      const Range above{0, strip.end()};
      for (Index j = strip.first; j < strip.end(); ++j) {
        std::fill_n(&gram(0, j), above.size, 0.0);
        products[j] = block.vector(j, block.depth).dot(target());
      }
      for (Index r = 0; r < all_rows.pieces(kDepth); ++r) {
        const Block rows = block.rows(all_rows.piece(r, kDepth));
        for (Index b = 0; b < above.pieces(kBand); ++b) {
          const Range band = above.piece(b, kBand);
          add_cross_products(rows.columns(band), rows.columns(strip),
                             gram.from(band.first, strip.first));
        }
      }
    });
  }

  [[nodiscard]] MatrixXd times(const MatrixXd& coef, Team& team) const override {
    if (!has_copy()) {
      MatrixXd on_all = MatrixXd::Zero(cols(), coef.cols());
      for (Index k = 0; k < coef.cols(); ++k) on_all.col(k)(at(chosen())) = coef.col(k);
      return design_->times(on_all, team);
    }
    MatrixXd result = MatrixXd::Zero(design_->depth(), coef.cols());
    if (coef.rows() > 0) add_product(copy_view(), coef, result, team);
    return result;
  }

  [[nodiscard]] VectorXd transpose_times(const VectorXd& vector, Team& team) const override {
    if (!has_copy()) return design_->transpose_times(vector, team)(at(chosen()), 0);
    VectorXd result = VectorXd::Zero(size_of(chosen()));
    if (result.size() > 0) add_product(transposed(copy_view()), vector, result, team);
    return result;
  }

  [[nodiscard]] MatrixXd columns(const Indices& slots, Team& /*team*/) const override {
    if (!has_copy()) {
      Indices indices = slots;
      for (Index& index : indices) index = chosen()[index];
      return design_->columns(indices);
    }
    MatrixXd result(design_->depth(), size_of(slots));
    for (Index k = 0; k < result.cols(); ++k)
      result.col(k) = copy().vector(slots[k], result.rows());
    return result;
  }

 private:
  void transpose_times_all(const MatrixXd& vectors, Eigen::Ref<MatrixXd> result, bool precise,
                           Team& team) const override {
    if (precise) {
      result = design_->transpose_times(vectors, team);
    } else {
      design_->quick_transpose_times(vectors, result, team);
    }
  }

  [[nodiscard]] bool has_copy() const { return size_of(chosen()) <= copy_limit_; }
  [[nodiscard]] Block copy() const { return whole_.columns({0, size_of(chosen())}); }
  [[nodiscard]] MatrixView copy_view() const {
    const Block block = copy();
    return MatrixXd::Map(block.data, block.stride, block.cols).topRows(block.depth);
  }

  const Design* design_;
  Index capacity_;
  Index copy_limit_;
  /// Only the pages that get used take up memory.
  BlockBuffer buffer_;
  Block whole_ = buffer_.block(design_->rows(), copy_limit_);
};

}  // namespace

std::unique_ptr<RowRegression> dense_regression(const Design& design, Index max_rank,
                                                Index max_chosen, VectorXd target,
                                                double unreachable) {
  return std::make_unique<DenseRegression>(design, max_rank, max_chosen, std::move(target),
                                           unreachable);
}

}  // namespace snapline::internal
