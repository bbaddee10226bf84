#include "solvers/tableau.h"

#include <algorithm>
#include <limits>

namespace snapline::internal {
namespace {

// A Gram matrix leaves too few digits of a squared remainder that is smaller.
constexpr double kLeastSquares = 1e-10;
constexpr double kBarred = -std::numeric_limits<double>::infinity();
// One pass over X gives this many columns of the Gram matrix for little more than the price of one.
constexpr Index kFetchedTogether = 12;

}  // namespace

Tableau::Tableau(const SubsetProblem& problem, Team& team)
    : problem_(&problem), team_(&team), products_(problem.design.cols()) {
  problem.design.quick_transpose_times(problem.target, products_, team);
  reset();
}

void Tableau::reset() {
  members_.clear();
  squares_.setZero(products_.size());
  squares_(at(problem_->free)).setOnes();
  squares_(at(problem_->forced)).setOnes();
  pulls_ = products_;
  rss_ = problem_->target.squaredNorm();
  held_until_.setConstant(products_.size(), std::numeric_limits<Index>::max());
  held_until_(at(problem_->free)).setZero();
  Scores wanted = Scores::Constant(products_.size(), kBarred);
  wanted(at(problem_->forced)).setOnes();
  for (const Index column : problem_->forced) add(column, wanted);
  forced_ = size();
}

const VectorXd& Tableau::gram(Index column, const Scores& scores) {
  if (const auto known = gram_.find(column); known != gram_.end()) return known->second;
  const Design& design = problem_->design;
  // Of a wide X, they take up no more than a quarter of its memory.
  const Index room = design.rows() >= design.cols() ? design.cols() : design.rows() / 4;
  if (static_cast<Index>(gram_.size()) >= std::max(room, 2 * kFetchedTogether)) gram_.clear();

  Scores left = scores;
  for (const auto& known : gram_) left[known.first] = kBarred;
  Indices fetched;
  for (Index next = column; size_of(fetched) < kFetchedTogether;) {
    fetched.push_back(next);
    left[next] = kBarred;
    if (!(left.maxCoeff(&next) > kBarred)) break;
  }
  MatrixXd products(design.cols(), size_of(fetched));
  design.quick_transpose_times(design.columns(fetched), products, *team_);
  for (Index k = 0; k < products.cols(); ++k) gram_[fetched[k]] = products.col(k);
  return gram_[column];
}

bool Tableau::add(Index column, const Scores& scores) {
  team_->poll();
  const double pivot = squares_[column];
  if (!(pivot > kLeastSquares)) return false;
  const Index k = size();
  if (k == links_.cols()) {
    const Index room = std::min(k + k / 2 + kLine, products_.size());
    links_.conservativeResize(products_.size(), room);
    inverse_.conservativeResize(room, room);
    coef_.conservativeResize(room);
  }

  const VectorXd& products = gram(column, scores);
  auto fresh = links_.col(k);
  fresh = products;
  fresh.noalias() -= links_.leftCols(k) * VectorXd(products(at(members_)));
  fresh /= pivot;
  const VectorXd own = links_.row(column).head(k);
  const double pull = pulls_[column];
  for (Index i = 0; i < k; ++i) {
    links_.col(i) -= own[i] * fresh;
    inverse_.col(i).head(k) += own[i] / pivot * own;
    inverse_(i, k) = inverse_(k, i) = -own[i] / pivot;
  }
  inverse_(k, k) = 1 / pivot;
  coef_[k] = pull / pivot;
  coef_.head(k) -= coef_[k] * own;
  squares_ -= pivot * fresh.array().square();
  squares_[column] = 0;
  pulls_ -= pull * fresh.array();
  rss_ -= pull * coef_[k];
  members_.push_back(column);
  return true;
}

void Tableau::remove(Index position) {
  const Index last = size() - 1;
  std::swap(members_[position], members_[last]);
  std::swap(coef_[position], coef_[last]);
  links_.col(position).swap(links_.col(last));
  inverse_.col(position).head(size()).swap(inverse_.col(last).head(size()));
  inverse_.row(position).head(size()).swap(inverse_.row(last).head(size()));
  members_.pop_back();

  const double pivot = 1 / inverse_(last, last);
  const auto gone = links_.col(last);
  const auto own = inverse_.col(last).head(last);
  for (Index i = 0; i < last; ++i) {
    links_.col(i) -= own[i] * pivot * gone;
    inverse_.col(i).head(last) -= own[i] * pivot * own;
  }
  coef_.head(last) -= coef_[last] * pivot * own;
  squares_ += pivot * gone.array().square();
  pulls_ += coef_[last] * pivot * gone.array();
  rss_ += coef_[last] * coef_[last] * pivot;
}

bool Tableau::move_to(const Indices& columns) {
  swaps_ += kMaxTenure;
  Scores wanted = Scores::Constant(products_.size(), kBarred);
  wanted(at(columns)).setOnes();
  for (Index k = size() - 1; k >= forced_; --k) {
    if (wanted[members_[k]] == kBarred) remove(k);
  }
  wanted(at(members_)).setConstant(kBarred);
  return std::all_of(columns.begin(), columns.end(), [&](Index column) {
    return wanted[column] == kBarred || add(column, wanted);
  });
}

bool Tableau::add_best() {
  const Scores gains = (squares_ > kLeastSquares).select(pulls_.square() / squares_, kBarred);
  Index best = 0;
  return gains.maxCoeff(&best) > kBarred && add(best, gains);
}

bool Tableau::drop_best() {
  const Index count = size() - forced_;
  if (count == 0) return false;
  Index best = 0;
  (coef_.array().square() / inverse_.diagonal().array()).segment(forced_, count).minCoeff(&best);
  remove(forced_ + best);
  return true;
}

auto Tableau::swap_gains(Index position, Range columns) const {
  const double pivot = 1 / inverse_(position, position);
  const double pull = coef_[position] * pivot;
  const auto links = links_.col(position).segment(columns.first, columns.size).array();
  const auto squares = squares_.segment(columns.first, columns.size) + pivot * links.square();
  const auto pulls = pulls_.segment(columns.first, columns.size) + pull * links;
  // The floor gives a column that depends on the rest no gain, where it would get one from noise.
  return pulls.square() / squares.max(kLeastSquares) - pull * coef_[position];
}

bool Tableau::swap_best(double least_gain, Index tenure) {
  Indices movable;
  for (Index k = forced_; k < size(); ++k) {
    if (held_until_[members_[k]] <= swaps_) movable.push_back(k);
  }
  Scores gains = Scores::Constant(products_.size(), kBarred);
  for (const Index k : movable) gains = gains.max(swap_gains(k, {0, gains.size()}));
  gains = (held_until_ > swaps_).select(kBarred, gains);
  gains(at(members_)).setConstant(kBarred);
  Index best = 0;
  if (!(gains.maxCoeff(&best) > least_gain)) return false;

  const Index position = *std::max_element(movable.begin(), movable.end(), [&](Index a, Index b) {
    return swap_gains(a, {best, 1})[0] < swap_gains(b, {best, 1})[0];
  });
  const Index leaving = members_[position];
  remove(position);
  ++swaps_;
  held_until_[leaving] = swaps_ + tenure;
  held_until_[best] = swaps_ + std::min(tenure, size() - forced_) / 2;
  return add(best, gains) || add(leaving, gains);
}

Indices Tableau::columns() const {
  Indices columns(members_.begin() + forced_, members_.end());
  std::sort(columns.begin(), columns.end());
  return columns;
}

}  // namespace snapline::internal
