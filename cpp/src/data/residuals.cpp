#include "data/residuals.h"

#include "data/blocks.h"
#include "kernels/prefetcher.h"

namespace snapline::internal {
namespace {

constexpr Index kResidualRows = 128;
// Wider data is packed twice, a panel at a time, so that a block is never as large as X.
constexpr Index kWidestBlock = 512;
constexpr Index kStripe = 4;
constexpr double kExtendedWork = 32;
// Further from zero than this, in standard deviations, even double-double residuals are noise.
// Only a row that outweighs all others by far can bring that about.
constexpr double kMaxLevel = 1e23;

/// Adds blocks of rows to the sums of one segment.
class Summer {
 public:
  Summer(const Scaling& scaling, const std::vector<ExtendedTerms>& terms, Index block_rows)
      : scaling_(&scaling),
        terms_(&terms),
        targets_(scaling.table().targets()),
        all_{0, scaling.table().predictors()},
        buffer_(block_rows, first_predictor() + std::min(all_.size, kWidestBlock)) {}

  void add(Range rows, Prefetcher ahead, std::vector<ResidualSums>& sums) {
    const Table& table = scaling_->table();
    scratch_ = buffer_.block(rows.size, 0);
    table.read_weights(rows, scratch_.col(kWeights));
    const Block ones = scratch_.columns({kOnes, 1});
    ones.vector(0, ones.depth).setOnes();
    read(rows, {all_.size, targets_}, scratch_.columns({kResiduals, targets_}));

    for (Index k = 0; k < targets_; ++k) {
      Eigen::Map<VectorXd>(residual(k).low, ones.depth).setZero();
      subtract_extended(ones, (*terms_)[k].data(), residual(k));
    }
    ahead.pace(2 * all_.pieces(kStripe));
    for_each_stripe(rows, true, ahead, [&](Index k, Index j, const Block& stripe) {
      subtract_extended(stripe, &(*terms_)[k][1 + j], residual(k));
    });

    for (Index k = 0; k < targets_; ++k) {
      sums[k].rss += weigh_extended(residual(k), scratch_.col(kWeights), ones.depth);
      add_extended_products(ones, residual(k), sums[k].gradient.data());
    }
    for_each_stripe(rows, all_.size > kWidestBlock, ahead,
                    [&](Index k, Index j, const Block& stripe) {
                      add_extended_products(stripe, residual(k), &sums[k].gradient[1 + j]);
                    });
  }

 private:
  // The columns of the buffer.
  static constexpr Index kWeights = 0;
  static constexpr Index kOnes = 1;
  static constexpr Index kResiduals = 2;
  [[nodiscard]] Index first_predictor() const { return kResiduals + 2 * targets_; }
  [[nodiscard]] ExtendedColumn residual(Index k) const {
    return {scratch_.col(kResiduals + k), scratch_.col(kResiduals + targets_ + k)};
  }

  /// Scales, which is exact, and does no more.
  void read(Range rows, Range cols, const Block& target) const {
    scaling_->table().pack(rows, cols, {scaling_->scale().data()}, target);
    if (scaling_->table().samples() < scaling_->table().rows()) {
      clear_unweighted(scratch_.col(kWeights), target);
    }
  }

  /// Calls body(target, first column, columns) for each few columns of X and each target.
  template <typename Body>
  void for_each_stripe(Range rows, bool must_read, Prefetcher& ahead, const Body& body) const {
    for (Index p = 0; p < all_.pieces(kWidestBlock); ++p) {
      const Range panel = all_.piece(p, kWidestBlock);
      const Block block = scratch_.columns({first_predictor(), panel.size});
      if (must_read) read(rows, panel, block);
      for (Index j = 0; j < panel.size; j += kStripe) {
        ahead.step();
        const Block stripe = block.columns({j, std::min(kStripe, panel.size - j)});
        for (Index k = 0; k < targets_; ++k) body(k, panel.first + j, stripe);
      }
    }
  }

  const Scaling* scaling_;
  const std::vector<ExtendedTerms>* terms_;
  Index targets_;
  Range all_;
  BlockBuffer buffer_;
  Block scratch_;
};

ResidualSums sum_sparse_residuals(const Scaling& scaling, Index target, const ExtendedTerms& terms,
                                  Team& team) {
  const Table& table = scaling.table();
  const SparseMatrix& x = *table.sparse();
  const VectorXd weights = table.weights();
  const auto for_each_entry = [&](const auto& visit) {
    for (Index j = 0; j < x.cols(); ++j) {
      team.poll();
      for (SparseMatrix::InnerIterator entry(x, j); entry; ++entry) {
        if (weights[entry.row()] > 0) visit(entry.row(), j, entry.value() * scaling.scale()[j]);
      }
    }
  };

  VectorXd y(weights.size());
  table.pack({0, table.rows()}, {x.cols() + target, 1}, {scaling.scale().data()}, as_block(y));
  clear_unweighted(weights.data(), as_block(y));
  std::vector<DoubleDouble> residuals(table.rows(), terms[0] * -1);
  for_each_entry(
      [&](Index i, Index j, double value) { residuals[i] = residuals[i] + terms[1 + j] * -value; });

  ResidualSums sums{ExtendedTerms(terms.size())};
  DoubleDouble rss;
  for (Index i = 0; i < table.rows(); ++i) {
    const DoubleDouble residual = residuals[i] + DoubleDouble{y[i], 0};
    residuals[i] = residual * weights[i];
    rss = rss + residuals[i] * residual.high;
    sums.gradient[0] = sums.gradient[0] + residuals[i];
  }
  sums.rss = rss.high;
  for_each_entry([&](Index i, Index j, double value) {
    sums.gradient[1 + j] = sums.gradient[1 + j] + residuals[i] * value;
  });
  return sums;
}

}  // namespace

DoubleDouble mean_times(const Scaling& scaling, Index j, const DoubleDouble& factor) {
  return factor * scaling.shift()[j] + factor * scaling.offset()[j];
}

ExtendedTerms with_intercept(const Scaling& scaling, Index target,
                             const Eigen::Ref<const VectorXd>& coef) {
  ExtendedTerms terms(coef.size() + 1);
  terms[0] = mean_times(scaling, coef.size() + target, {1, 0});
  for (Index j = 0; j < coef.size(); ++j) {
    terms[1 + j].high = coef[j];
    if (coef[j] != 0) terms[0] = terms[0] + mean_times(scaling, j, {-coef[j], 0});
  }
  return terms;
}

std::vector<ResidualSums> sum_residuals(const Scaling& scaling,
                                        const std::vector<ExtendedTerms>& terms, Team& team) {
  const Table& table = scaling.table();
  for (Index j = 0; j < table.cols() && table.is_weighted(); ++j) {
    if (scaling.level(j) > kMaxLevel) table.refuse_weight_spread();
  }

  if (table.sparse() != nullptr) {
    std::vector<ResidualSums> sums(terms.size());
    const double work = 4 * kExtendedWork * static_cast<double>(table.sparse()->nonZeros());
    team.parallel_for(size_of(terms), work,
                      [&](Index k) { sums[k] = sum_sparse_residuals(scaling, k, terms[k], team); });
    return sums;
  }

  const auto width = static_cast<double>(table.predictors() + 2);
  const double work = width * (kPackWork + kExtendedWork * static_cast<double>(table.targets()));
  // The segments' sums stay far smaller than the data.
  const Index affordable =
      std::clamp<Index>(table.rows() / (64 * table.targets()), 1, kMaxSegments);
  const Pass pass(table.rows(), kResidualRows, work, affordable);

  std::vector<std::vector<ResidualSums>> sums(pass.segments());
  pass.for_each_segment(team, [&](Index segment) {
    sums[segment].resize(terms.size());
    for (ResidualSums& target : sums[segment]) target.gradient.resize(table.predictors() + 1);
    Summer summer(scaling, terms, pass.block_rows());
    pass.for_each_block(segment, team, [&](Range rows, Range next) {
      const bool prefetch = next.size > 0 && table.predictors() <= kWidestBlock;
      summer.add(rows, prefetch ? Prefetcher(slice(table.x(), next)) : Prefetcher(), sums[segment]);
    });
  });

  for (Index segment = 1; segment < pass.segments(); ++segment) {
    for (Index k = 0; k < table.targets(); ++k) {
      ResidualSums& total = sums[0][k];
      const ResidualSums& part = sums[segment][k];
      total.rss += part.rss;
      for (Index j = 0; j <= table.predictors(); ++j) {
        total.gradient[j] = total.gradient[j] + part.gradient[j];
      }
    }
  }
  return std::move(sums[0]);
}

}  // namespace snapline::internal
