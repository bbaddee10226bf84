#include "solvers/column_basis.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "data/blocks.h"
#include "data/rounding.h"
#include "kernels/cholesky.h"
#include "kernels/multiply.h"
#include "kernels/products.h"
#include "snapline/errors.h"

namespace snapline::internal {
namespace {

// Exactly dependent columns leave remainders of a few times the arithmetic error.
constexpr double kNoiseMargin = 16;
// The estimate of the smallest singular value can be a few times too high.
constexpr double kClearMargin = 4;
constexpr Index kExpressedTogether = 64;

/// Back substitution that takes a right-hand side within `tolerance` of zero as zero. Left in, such
/// noise on a column of small units would outweigh the real entries once the units are restored.
void solve_ignoring_noise(const MatrixXd& upper, double tolerance, Eigen::Ref<VectorXd> right) {
  for (Index k = right.size() - 1; k >= 0; --k) {
    right[k] = std::abs(right[k]) > tolerance ? right[k] / upper(k, k) : 0;
    if (right[k] != 0) right.head(k) -= right[k] * upper.col(k).head(k);
  }
}

}  // namespace

void refuse_unresolved_dependence() {
  throw NoSolution(NoSolution::Cause::kIllConditioned,
                   "The dependence between the columns of X is too close to their rounding to "
                   "resolve. Centre them, and bring them to similar units.");
}

double decomposition_noise(const Scaling& scaling) {
  return kNoiseMargin * scaling.arithmetic_error();
}

VectorXd column_noise(const Scaling& scaling, double smallest, Team& team) {
  const double floor = decomposition_noise(scaling);
  const double relevant = smallest / (kClearMargin * std::sqrt(scaling.table().cols()));
  VectorXd noise = carried_rounding(scaling, std::max(relevant, floor), team);
  noise = noise.cwiseMax(floor);
  return noise;
}

bool is_clear_of(double smallest, const Eigen::Ref<const VectorXd>& noise) {
  return smallest > kClearMargin * noise.norm();
}

ColumnBasis::ColumnBasis(Design design, const Scaling& scaling, VectorXd noise, Team& team)
    : design_(std::move(design)),
      scaling_(&scaling),
      facts_{scaling.unscaled_norms(), std::move(noise),
             std::min(scaling.table().max_rank(), design_.rows())} {
  choose_basis(team);
  build_metric(team);
}

// A tournament: the basis so far meets the next columns, so only a few are held at a time.
void ColumnBasis::choose_basis(Team& team) {
  const Range all{0, design_.cols()};
  const Index entrants = std::max(design_.rows(), kExpressedTogether);
  for (Index round = 0; round < all.pieces(entrants); ++round) {
    const Range next = all.piece(round, entrants);
    for (Index j = next.first; j < next.end(); ++j) basic_.push_back(j);
    const PivotedQr factors(design_.columns(basic_), basic_, facts_, team);
    basic_ = factors.basic();
    if (next.end() < all.end()) continue;
    MatrixXd upper = factors.upper();
    for (Index k = 0; k < rank(); ++k) upper.col(k) *= scaling_->norm()[basic_[k]];
    triangle_ = Triangle(std::move(upper));
    orthonormal_ = factors.orthonormal(team);
  }
  others_ = all_but(basic_, all.size);
}

void ColumnBasis::build_metric(Team& team) {
  entangled_ = others_;
  metric_ = MatrixXd::Identity(rank(), rank());
  if (rank() == 0 || others_.empty()) return;
  metric_ = triangle_.solve(std::move(metric_));
  sensitivity_ = metric_.rowwise().norm();
  metric_.setIdentity();

  const Range all{0, static_cast<Index>(others_.size())};
  constexpr Index kPieces = kMaxBlockRows / kExpressedTogether;
  std::vector<Eigen::ArrayXi> involved(kPieces, Eigen::ArrayXi::Zero(rank()));
  BlockBuffer buffer(std::min(all.size, kMaxBlockRows), rank());
  for (Index b = 0; b < all.pieces(kMaxBlockRows); ++b) {
    const Range rows = all.piece(b, kMaxBlockRows);
    const Block block = buffer.block(rows.size, rank());
    const auto work = static_cast<double>(4 * rows.size * rank() * design_.rows());
    team.parallel_for(rows.pieces(kExpressedTogether), work, [&](Index task) {
      const Range part = rows.piece(task, kExpressedTogether);
      const MatrixXd links = express(part, &involved[task]);
      pack(links.transpose(), {},
           {block.data + task * kExpressedTogether, block.stride, padded(part.size), block.cols});
    });
    add_gram(block, metric_, {}, team);
    team.poll();
  }
  if (!cholesky_in_place(metric_, team)) refuse_unresolved_dependence();

  for (Index k = 0; k < rank(); ++k) {
    const auto marks = [k](const Eigen::ArrayXi& marked) { return marked[k] != 0; };
    if (std::any_of(involved.begin(), involved.end(), marks)) entangled_.push_back(basic_[k]);
  }
  std::sort(entangled_.begin(), entangled_.end());
}

MatrixXd ColumnBasis::express(Range others, Eigen::ArrayXi* involved) const {
  const Indices labels = slice_of(others_, others);
  const MatrixXd projections = project(design_.columns(labels));
  MatrixXd links = triangle_.solve(projections);

  for (Index j = 0; j < others.size; ++j) {
    auto link = links.col(j);
    const double tolerance =
        facts_.tolerance(labels[j], basic_.data(), link.cwiseProduct(triangle_.norms()));
    if (link.cwiseProduct(triangle_.upper().diagonal()).cwiseAbs().minCoeff() <= tolerance) {
      link = projections.col(j);
      solve_ignoring_noise(triangle_.upper(), tolerance, link);
    }
    for (Index k = 0; k < rank(); ++k) {
      if (link[k] == 0) continue;
      const bool is_clear = std::abs(link[k]) > tolerance * sensitivity_[k];
      if (is_clear && involved != nullptr) (*involved)[k] = 1;
      link[k] *= facts_.size[labels[j]] * scaling_->units()[basic_[k]];
    }
  }
  return links;
}

MatrixXd ColumnBasis::basic_rows(const MatrixXd& matrix) const {
  MatrixXd result(rank(), matrix.cols());
  for (Index k = 0; k < rank(); ++k) result.row(k) = matrix.row(basic_[k]);
  return result;
}

MatrixXd ColumnBasis::project(const MatrixXd& vectors) const {
  MatrixXd result = MatrixXd::Zero(rank(), vectors.cols());
  if (rank() > 0) add_cross_products(as_block(orthonormal_), as_block(vectors), strided(result));
  return result;
}

MatrixXd ColumnBasis::spread(const MatrixXd& fit, Team& team) const {
  const VectorXd& scale = scaling_->units();
  MatrixXd coef = MatrixXd::Zero(design_.cols(), fit.cols());
  if (rank() == 0) return coef;

  // With a largest entry of 1, nothing that matters underflows on its way through the user's units.
  const VectorXd sizes = fit.cwiseAbs().colwise().maxCoeff();
  MatrixXd share = fit * reciprocals(sizes).asDiagonal();
  for (Index k = 0; k < rank(); ++k) share.row(k) *= scale[basic_[k]];
  solve_upper_transposed(metric_, share);
  solve_upper(metric_, share);
  for (Index k = 0; k < rank(); ++k) coef.row(basic_[k]) = share.row(k) / scale[basic_[k]];

  const Pass pass(static_cast<Index>(others_.size()), kExpressedTogether,
                  static_cast<double>(4 * rank() * design_.rows()));
  pass.for_each_segment(team, [&](Index segment) {
    pass.for_each_block(segment, team, [&](Range part, Range /*next*/) {
      const MatrixXd links = express(part);
      for (Index j = 0; j < part.size; ++j) {
        const Index column = others_[part.first + j];
        coef.row(column) = links.col(j).transpose().lazyProduct(share) / scale[column];
      }
    });
  });
  return coef * sizes.asDiagonal();
}

MatrixXd ColumnBasis::release_factor(Team& team) {
  const VectorXd& units = scaling_->units();
  metric_.resize(0, 0);
  MatrixXd dependent(rank(), size_of(others_));
  const Range all{0, rank() > 0 ? size_of(others_) : 0};
  const auto work = static_cast<double>(4 * all.size * rank() * design_.rows());
  team.parallel_for(all.pieces(kExpressedTogether), work, [&](Index task) {
    const Range part = all.piece(task, kExpressedTogether);
    MatrixXd links = express(part);
    for (Index k = 0; k < rank(); ++k) links.row(k) /= units[basic_[k]];
    dependent.middleCols(part.first, part.size) = product(triangle_.upper(), links, team);
  });
  orthonormal_.resize(0, 0);

  MatrixXd result(rank(), design_.cols());
  for (Index k = 0; k < rank(); ++k) result.col(basic_[k]) = triangle_.upper().col(k);
  for (Index k = 0; k < all.size; ++k)
    result.col(others_[k]) = dependent.col(k) * units[others_[k]];
  return result;
}

MatrixXd ColumnBasis::metric_root() const {
  return metric_.transpose().triangularView<Eigen::Lower>();
}

MatrixXd ColumnBasis::square_factor(double unit, Team& team) const {
  const VectorXd factors = (unit * scaling_->units()(at(basic_))).cwiseInverse();
  return product(MatrixXd(triangle_.upper() * factors.asDiagonal()), metric_root(), team);
}

MatrixXd ColumnBasis::norm_operator(double factor) const {
  MatrixXd result = MatrixXd::Zero(rank(), rank());
  for (Index k = 0; k < rank(); ++k) result(k, k) = factor * scaling_->units()[basic_[k]];
  solve_upper_transposed(metric_, result);
  return result;
}

}  // namespace snapline::internal
