#include "solvers/active_set.h"

#include <algorithm>
#include <cmath>

namespace snapline::internal {
namespace {

// A column whose squared remainder is a smaller share than this joins alone, and with care.
constexpr double kClearRemainder = 1e-6;
constexpr Index kEnrolledTogether = 48;
// Columns are watched from this share of their thresholds on.
constexpr double kWatchedShare = 0.85;
// Columns that tie to within rounding could otherwise replace each other for ever.
constexpr int kMaxEntries = 16;
constexpr int kLoneEntry = 4;

}  // namespace

VectorXd ActiveSet::over_set(const VectorXd& member_values) const {
  VectorXd values = VectorXd::Zero(set_->size());
  values(at(members_)) = member_values;
  return values;
}

VectorXd ActiveSet::imbalance() const {
  VectorXd result(size_of(members_));
  for (Index k = 0; k < result.size(); ++k) {
    const Index j = members_[k];
    result[k] = set_->gradient[j] - set_->penalty.l1[j] * signs_[j];
  }
  return result;
}

void ActiveSet::rearrange(const Indices& kept) {
  Indices new_slot(set_->capacity(), -1);
  for (Index slot = 0; slot < size_of(kept); ++slot) new_slot[kept[slot]] = slot;
  Indices gone;
  for (Index k = 0; k < size_of(members_); ++k) {
    members_[k] = new_slot[members_[k]];
    if (members_[k] < 0) gone.push_back(k);
  }
  if (gone.empty()) return;
  factor_.remove(gone);
  members_.erase(std::remove(members_.begin(), members_.end(), -1), members_.end());
}

void ActiveSet::forget_factor() {
  members_.clear();
  factor_.clear();
}

bool ActiveSet::solve(Budget& budget) {
  budget_ = &budget;
  entries_.assign(set_->size(), 0);
  adopt_support();
  watched_.clear();
  for (Index j = 0; j < set_->size(); ++j) {
    const bool is_near =
        set_->penalty.pull(set_->gradient[j]) > kWatchedShare * set_->penalty.l1[j];
    if (is_near && signs_[j] == 0) watched_.push_back(j);
  }

  while (descend()) {
    Indices violators = find_violators();
    if (violators.empty()) return held_back_ || stalled_;
    if (!budget.spend()) break;
    let_in(std::move(violators));
  }
  set_->refresh();
  return false;
}

void ActiveSet::adopt_support() {
  signs_ = set_->coef.cwiseSign();
  Indices gone;
  for (Index k = 0; k < size_of(members_); ++k) {
    if (signs_[members_[k]] == 0) gone.push_back(k);
  }
  // Past this share, factoring afresh is cheaper than rotating.
  if (size_of(gone) > size_of(members_) / 8) {
    forget_factor();
  } else if (!gone.empty()) {
    dismiss(gone);
  }

  VectorXd outsiders = set_->coef;
  outsiders(at(members_)).setZero();
  Indices joining = support_of(outsiders);
  // The small ones are the likeliest to leave, which is cheapest from the end of the factor.
  std::sort(joining.begin(), joining.end(), [this](Index a, Index b) {
    return std::pair(std::abs(set_->coef[a]), b) > std::pair(std::abs(set_->coef[b]), a);
  });
  for (const Index j : enrol(joining)) admit(j);
}

Indices ActiveSet::violators_among(const Indices& slots) {
  held_back_ = false;
  const double tolerance =
      set_->rounding() + (members_.empty() ? 0 : imbalance().lpNorm<Eigen::Infinity>());
  Indices violators;
  for (const Index j : slots) {
    const double violation = set_->penalty.pull(set_->gradient[j]) - set_->penalty.l1[j];
    if (violation <= tolerance) continue;
    held_back_ = held_back_ || entries_[j] >= kMaxEntries;
    if (entries_[j] < kMaxEntries) violators.push_back(j);
  }
  return violators;
}

Indices ActiveSet::find_violators() {
  const auto is_member = [this](Index j) { return signs_[j] != 0; };
  watched_.erase(std::remove_if(watched_.begin(), watched_.end(), is_member), watched_.end());
  std::sort(watched_.begin(), watched_.end());
  watched_.erase(std::unique(watched_.begin(), watched_.end()), watched_.end());
  // A refresh reads a column of the Gram matrix for each slot asked for, or for each member.
  if (watched_.size() < members_.size()) {
    set_->refresh(watched_);
    if (Indices violators = violators_among(watched_); !violators.empty()) return violators;
  }

  Indices others;
  for (Index j = 0; j < set_->size(); ++j) {
    if (!is_member(j)) others.push_back(j);
  }
  if (others.size() < members_.size()) {
    set_->refresh(others);
  } else if (!set_->is_precise()) {
    set_->refresh();
  }
  return violators_among(others);
}

void ActiveSet::let_in(Indices violators) {
  const auto violation = [this](Index j) {
    return set_->penalty.pull(set_->gradient[j]) - set_->penalty.l1[j];
  };
  std::sort(violators.begin(), violators.end(), [&](Index a, Index b) {
    return std::pair(violation(a), b) > std::pair(violation(b), a);
  });
  watched_.insert(watched_.end(), violators.begin(), violators.end());

  // The more join at once, and the nearer to the rank, the more are thrown out again.
  Index room = kEnrolledTogether / 3 + size_of(members_) / 8;
  if (!set_->penalty.has_l2()) {
    room = std::min(room, (set_->regression().max_rank() - size_of(members_)) / 2 + 1);
  }
  violators.resize(std::clamp<Index>(room, 1, size_of(violators)));
  for (const Index j : violators) {
    signs_[j] = set_->gradient[j] > 0 ? 1 : -1;
    ++entries_[j];
  }

  const Indices refused = enrol(violators);
  for (const Index j : refused) signs_[j] = 0;
  if (refused.size() < violators.size()) return;
  const Index worst = violators[0];
  signs_[worst] = set_->gradient[worst] > 0 ? 1 : -1;
  entries_[worst] += kLoneEntry;
  admit(worst);
}

/// Makes members of those that are clearly independent, and returns the rest.
Indices ActiveSet::enrol(const Indices& slots) {
  const Index room =
      set_->penalty.has_l2() ? size_of(slots) : set_->regression().max_rank() - size_of(members_);
  const Index count = std::clamp<Index>(room, 0, size_of(slots));
  const auto fill_gram = [&](Range some, Strided<double> out) {
    constexpr Index kTogether = 32;
    const Range all{0, some.size};
    const Index* own = &slots[some.first];
    team().parallel_for(all.pieces(kTogether), 8 * std::pow(all.size, 2), [&](Index task) {
      const Range piece = all.piece(task, kTogether);
      for (Index k = piece.first; k < piece.end(); ++k) {
        const auto column = set_->gram(own[k]);
        for (Index i = 0; i < k; ++i) out(i, k) = column[own[i]];
        out(k, k) = set_->curvature(own[k]);
      }
    });
  };

  Range rest{0, count};
  if (members_.empty() && count > kEnrolledTogether) {
    factor_.reset(count, kClearRemainder, team(),
                  [&](Strided<double> out) { fill_gram(rest, out); });
    members_.assign(slots.begin(), slots.begin() + factor_.size());
    rest = {factor_.size(), count - factor_.size()};
  }

  Indices refused;
  for (Index piece = 0; piece < rest.pieces(kEnrolledTogether); ++piece) {
    team().poll();
    const Range some = rest.piece(piece, kEnrolledTogether);
    MatrixXd above = MatrixXd::Zero(padded(size_of(members_)), some.size);
    for (Index k = 0; k < some.size; ++k) {
      above.col(k).head(size_of(members_)) = set_->gram(slots[some.first + k])(at(members_));
    }
    MatrixXd corner = MatrixXd::Zero(some.size, some.size);
    fill_gram(some, strided(corner));
    const Indices taken =
        factor_.append(as_block(above), std::move(corner), kClearRemainder, team());
    for (Index k = 0; k < some.size; ++k) {
      const bool is_taken = std::binary_search(taken.begin(), taken.end(), k);
      (is_taken ? members_ : refused).push_back(slots[some.first + k]);
    }
  }
  refused.insert(refused.end(), slots.begin() + count, slots.end());
  return refused;
}

void ActiveSet::dismiss(const Indices& positions) {
  factor_.remove(positions);
  for (const Index k : positions) {
    signs_[members_[k]] = 0;
    watched_.push_back(std::exchange(members_[k], -1));
  }
  members_.erase(std::remove(members_.begin(), members_.end(), -1), members_.end());
}

}  // namespace snapline::internal
