#include "solvers/working_set.h"

#include <utility>

#include "data/checks.h"

namespace snapline::internal {

WorkingSet::WorkingSet(Regression& regression, Index capacity, Team& team)
    : regression_(&regression),
      team_(&team),
      gram_(allocate(spread_stride(capacity), capacity, "the Gram matrix of a working set")),
      products_(capacity) {
  extend();
}

void WorkingSet::rearrange(const Indices& kept) {
  Indices moved;
  for (Index slot = 0; slot < size_of(kept); ++slot) {
    if (kept[slot] == slot) continue;
    moved.push_back(slot);
    gram_.col(slot).head(size_) = gram(kept[slot]);
    products_[slot] = products_[kept[slot]];
  }
  size_ = size_of(kept);
  for (Index j = 0; j < size_ && !moved.empty(); ++j) {
    for (const Index slot : moved) gram_(slot, j) = gram_(kept[slot], j);
  }
  extend();
}

void WorkingSet::extend() {
  const Range fresh{size_, size_of(regression_->chosen()) - size_};
  size_ = fresh.end();
  if (fresh.size == 0) return;
  regression_->cross_products(fresh.first, strided(gram_), products_, *team_);

  constexpr Index kStrip = 32;
  const double work = 8 * static_cast<double>(fresh.size * size_);
  team_->parallel_for(fresh.pieces(kStrip), work, [&](Index task) {
    const Range strip = fresh.piece(task, kStrip);
    for (Index j = 0; j < strip.end(); ++j) {
      for (Index i = std::max(strip.first, j + 1); i < strip.end(); ++i) gram_(i, j) = gram_(j, i);
    }
  });
}

void WorkingSet::restart(const VectorXd& start, Penalty own_penalty) {
  penalty = std::move(own_penalty);
  coef = start;
  if (is_precise()) residual_ = fresh_residual();
  refresh();
}

void WorkingSet::change_penalty(Penalty own_penalty) {
  const bool same_l2 = own_penalty.l2 == penalty.l2;
  penalty = std::move(own_penalty);
  if (!same_l2) refresh();
}

void WorkingSet::move(const VectorXd& step) {
  coef += step;
  if (is_precise()) residual_ -= rows_->times(step, *team_);
  refresh();
}

void WorkingSet::refresh() {
  if (is_precise()) {
    gradient = rows_->transpose_times(residual_, *team_) - penalty.l2.cwiseProduct(coef);
    return;
  }
  gradient = products_.head(size_) - penalty.l2.cwiseProduct(coef);
  const Indices support = support_of(coef);
  const auto term = [&](Index k) { return coef[support[k]] * gram(support[k]); };
  Index k = 0;
  for (; k + 4 <= size_of(support); k += 4) {
    gradient -= (term(k) + term(k + 1)) + (term(k + 2) + term(k + 3));
  }
  for (; k < size_of(support); ++k) gradient -= term(k);
}

void WorkingSet::refresh(const Indices& slots) {
  if (is_precise()) return;
  for (const Index j : slots) {
    gradient[j] = products_[j] - gram(j).dot(coef) - penalty.l2[j] * coef[j];
  }
}

double WorkingSet::rounding() const {
  if (!is_precise()) return gradient_rounding(1 + coef.lpNorm<1>()) / 2;
  return gradient_rounding(residual_.norm() + penalty.l2.cwiseProduct(coef).norm());
}

VectorXd WorkingSet::fresh_residual() const {
  const RowRegression& rows = regression_->rows(*team_);
  return rows.target() - rows.times(coef, *team_);
}

void WorkingSet::make_precise() {
  if (is_precise()) return;
  rows_ = &regression_->rows(*team_);
  rows_->make_precise();
  residual_ = fresh_residual();
  refresh();
}

bool WorkingSet::correct_drift() {
  if (!is_precise()) return false;
  VectorXd fresh = fresh_residual();
  if ((fresh - residual_).norm() <= gradient_rounding(1 + coef.lpNorm<1>())) return false;
  residual_ = std::move(fresh);
  refresh();
  return true;
}

}  // namespace snapline::internal
