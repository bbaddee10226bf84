#include "solvers/subset_walk.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "kernels/products.h"

namespace snapline::internal {
namespace {

// What a step costs beside its arithmetic.
constexpr double kStepWork = 1000;
// The last one or two columns are screened by their cross products, with this much room for
// rounding errors as a share of the RSS.
constexpr double kScreenSlack = 1e-12;
constexpr Index kPairedTogether = 3;
constexpr Index kNoSecond = -1;
// Reordering a node costs a factorisation. It pays for a subtree that is this deep and wide, once
// the order is a few steps old.
constexpr Index kReorderedDepth = 8;
constexpr Index kReorderedCandidates = 24;
constexpr Index kStaleOrder = 2;

}  // namespace

void SubsetWalk::start() {
  levels_.resize(1);
  depth_ = 1;
  SubsetNode& root = levels_[0].node;
  root.make_root(*problem_);
  if (root.size() <= root.rows()) root.reorder(*team_);
}

bool SubsetWalk::relieve(SubsetWalk& other) {
  for (Index depth = 0; depth + 1 < other.depth_; ++depth) {
    if (other.reach(other.levels_[depth].node) == 0) continue;
    levels_.clear();
    levels_.push_back(std::exchange(other.levels_[depth], {}));
    depth_ = 1;
    return true;
  }
  return false;
}

Index SubsetWalk::reach(const SubsetNode& node) const {
  const Index size = size_of(node.chosen());
  Index more = std::min({size_of(bars_) - 1 - size, node.size(), node.rows()});
  while (more > 0 && bars_[size + more] <= node.bound()) --more;
  return more;
}

std::vector<Subset> SubsetWalk::advance(const std::vector<double>& bars, double work) {
  bars_ = bars;
  for (work_left_ = work; work_left_ > 0 && depth_ > 0;) {
    Level& level = levels_[depth_ - 1];
    const Index more = reach(level.node);
    work_left_ -= kStepWork + static_cast<double>(4 * level.node.size() * level.node.rows());
    if (more > 2) {
      branch();
      continue;
    }
    if (more > 0 && !level.is_measured) try_singles(level);
    if (more == 2) {
      try_pairs(level);
    } else {
      --depth_;
    }
  }
  return std::exchange(found_, {});
}

/// Goes down to the subsets that have the last candidate, and leaves the others for later.
void SubsetWalk::branch() {
  if (depth_ == size_of(levels_)) levels_.emplace_back();
  SubsetNode& node = levels_[depth_ - 1].node;
  if (!(node.remainder(node.size() - 1).norm() > problem_->noise[node.candidates().back()])) {
    node.rule_out_last();
    return;
  }
  Level& next = levels_[depth_++];
  SubsetNode& child = next.node;
  next.is_measured = false;
  child.make_child(node);
  node.rule_out_last();
  if (child.rss() < bars_[child.chosen().size()]) verify(child.chosen());

  if (child.size() >= kReorderedCandidates && child.size() <= child.rows() &&
      child.order_age() >= kStaleOrder && reach(child) >= kReorderedDepth) {
    child.reorder(*team_);
    work_left_ -= 4 * std::pow(child.size(), 3);
  }
}

void SubsetWalk::try_singles(Level& level) {
  const SubsetNode& node = level.node;
  const Block block = node.block();
  level.is_measured = true;
  if (level.squares.size() < block.depth) {
    level.squares.resize(block.depth);
    level.pulls.resize(block.depth);
  }
  for (Index first = 0; first < block.depth; first += kLine) {
    using CacheLine = Eigen::Array<double, kLine, 1>;
    CacheLine squares = CacheLine::Zero();
    CacheLine pulls = CacheLine::Zero();
    for (Index t = 0; t < block.cols; ++t) {
      const CacheLine entries = CacheLine::Map(block.col(t) + first);
      squares += entries.square();
      pulls += node.target()[t] * entries;
    }
    level.squares.segment<kLine>(first) = squares;
    level.pulls.segment<kLine>(first) = pulls;
  }

  const double rss = (1 - kScreenSlack) * node.rss();
  for (Index j = node.size() - 1; j >= 0; --j) {
    const double needed = rss - bars_[node.chosen().size() + 1];
    if (std::pow(level.pulls[j], 2) > needed * level.squares[j]) try_additions(node, j, kNoSecond);
  }
}

/// Pairs each of the last few candidates with all before it, and rules those few out.
void SubsetWalk::try_pairs(Level& level) {
  SubsetNode& node = level.node;
  const Block block = node.block();
  const Index count = std::min(kPairedTogether, node.size());
  const Index first = node.size() - count;
  if (products_.rows() < block.depth) products_.resize(block.depth, kPairedTogether);
  const Block products = as_block(products_).columns({0, count}).rows({0, node.size()});
  products.matrix(products.depth).setZero();
  add_combinations(block, {block.data + first, block.stride}, products);

  const double rss = node.rss();
  for (Index i = node.size() - 1; i >= std::max<Index>(first, 1); --i) {
    const double noise = problem_->noise[node.candidates()[i]];
    if (!(level.squares[i] > noise * noise)) continue;
    const double inverse = 1 / level.squares[i];
    const double coef = level.pulls[i] * inverse;
    const double needed = rss - coef * level.pulls[i] - bars_[node.chosen().size() + 2];
    const auto overlaps = products.vector(i - first, i).array();
    const auto squares = level.squares.head(i).array();
    const auto surplus = (level.pulls.head(i).array() - coef * overlaps).square() +
                         kScreenSlack * rss * squares -
                         needed * (squares - inverse * overlaps.square());
    if (!(surplus.maxCoeff() > 0)) continue;
    for (Index j = i - 1; j >= 0; --j) {
      if (surplus[j] > 0) try_additions(node, i, j);
    }
  }
  for (Index k = 0; k < count; ++k) node.rule_out_last();
}

/// Works out the RSS of what has passed a screen, without cancellation.
void SubsetWalk::try_additions(const SubsetNode& node, Index first, Index second) {
  work_left_ -= kStepWork + static_cast<double>(16 * node.rows());
  Indices columns = node.chosen();
  VectorXd residual = node.target();
  VectorXd earlier = VectorXd::Zero(node.rows());
  for (const Index candidate : {first, second}) {
    if (candidate == kNoSecond) break;
    columns.push_back(node.candidates()[candidate]);
    VectorXd direction = node.remainder(candidate);
    direction -= earlier.dot(direction) * earlier;
    const double length = direction.norm();
    if (!(length > problem_->noise[columns.back()])) return;
    earlier = direction / length;
    residual -= earlier.dot(residual) * earlier;
  }
  if (node.bound() + residual.squaredNorm() < bars_[columns.size()]) verify(columns);
}

void SubsetWalk::verify(const Indices& columns) {
  const auto size = static_cast<double>(columns.size() + problem_->forced.size());
  work_left_ -= size * (kStepWork + 4 * size * static_cast<double>(problem_->design.rows()));
  team_->poll();
  SubsetFactor factor(*problem_);
  if (!factor.move_to(columns)) return;
  Subset subset = factor.subset();
  double& bar = bars_[columns.size()];
  if (!(subset.rss < bar)) return;
  bar = subset.bar;
  found_.push_back(std::move(subset));
}

}  // namespace snapline::internal
