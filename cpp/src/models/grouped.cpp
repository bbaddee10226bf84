#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "data/checks.h"
#include "models/accumulate.h"
#include "snapline/batch.h"
#include "solvers/lane_solver.h"

namespace snapline {
namespace internal {
namespace {

constexpr Index kMaxGroupedColumns = 1000;
// Rows that are read at a time, and of those, that go into the factor together.
constexpr Index kGroupReadRows = 128;
constexpr Index kGroupAddedRows = 32;
// With more multiply-adds, a group is quicker through the kernel of `ols`, in chunks of this many
// values.
constexpr Index kLargeGroupWork = 1'000'000;
constexpr Index kGroupChunkValues = 1 << 16;

/// The rows of each group.
class Membership {
 public:
  /// For groups of one size, one after another.
  Membership(Index rows, Index count) : starts_(count + 2) {
    for (Index group = 1; group <= count; ++group) starts_[group + 1] = group * (rows / count);
  }

  Membership(const MatrixView& groups, Index count, Team& team) : starts_(count + 2) {
    bool is_in_order = true;
    Index last = 0;
    for_each_run(groups, count, team, [&](Index group, Range rows) {
      is_in_order = is_in_order && group >= std::exchange(last, group);
      starts_[group + 1] += rows.size;
    });
    // The first entry counts the rows of no group, which so come first.
    std::exclusive_scan(starts_.begin(), starts_.end(), starts_.begin(), Index{0});
    if (is_in_order) return;
    order_.resize(groups.rows);
    Indices next = starts_;
    for_each_run(groups, count, team, [&](Index group, Range rows) {
      for (Index i = rows.first; i < rows.end(); ++i) order_[next[group + 1]++] = i;
    });
  }

  [[nodiscard]] Index size(Index group) const { return starts_[group + 2] - starts_[group + 1]; }

  [[nodiscard]] Index count() const { return size_of(starts_) - 2; }
  /// If so, `span` has the rows of the groups from `first` to `last`.
  [[nodiscard]] bool is_sorted() const { return order_.empty(); }
  [[nodiscard]] Range span(Index first, Index last) const {
    return {starts_[first + 1], starts_[last + 2] - starts_[first + 1]};
  }

  /// Gives a lane a piece of a group's rows, and returns how many those are.
  Index read(Index group, Index piece, Index length, int lane, LaneRows& rows) const {
    const Range some = span(group, group).piece(piece, length);
    if (is_sorted()) {
      rows.read(lane, some);
    } else {
      rows.read(lane, slice_of(order_, some));
    }
    return some.size;
  }

 private:
  /// Calls visit(group, rows) for runs of rows of one group.
  template <typename Visit>
  static void for_each_run(const MatrixView& groups, Index count, Team& team, const Visit& visit) {
    alignas(64) std::array<double, kMaxBlockRows> labels;
    Pass(groups.rows, kMaxBlockRows, kPackWork, 1).for_each_block(0, team, [&](Range rows, Range) {
      pack(slice(groups, rows), {}, {labels.data(), kMaxBlockRows, padded(rows.size), 1});
      for (Index first = 0, end = 0; first < rows.size; first = end) {
        const double label = labels[first];
        require(label >= -1 && label < static_cast<double>(count) && label == std::floor(label),
                "Each of groups", "be a whole number from -1 and below their count", label);
        while (end < rows.size && labels[end] == label) ++end;
        visit(static_cast<Index>(label), Range{rows.first + first, end - first});
      }
    });
  }

  Indices starts_;
  /// Empty if the rows are in the order of their groups.
  Indices order_;
};

/// Whether a large group needs no copy, to clean or to scale it.
bool is_read_in_place(const BatchTable& batch, const Membership& members) {
  return members.is_sorted() && !batch.skips_missing && batch.scale.isOnes(0) &&
         batch.table.weight_exponent() == 0;
}

class GroupFitter {
 public:
  GroupFitter(const BatchTable& batch, const Membership& members, BatchFit& fit, Index capacity,
              Team& team)
      : solver_(batch, fit),
        batch_(&batch),
        members_(&members),
        team_(&team),
        capacity_(capacity),
        rows_(batch, capacity, team),
        factor_(batch.table.predictors(), batch.table.has_intercept()) {}

  /// A group for each lane, or fewer.
  void fit_side_by_side(const Indices& groups) {
    // Groups of one size stay in their order, so these rows are likely to come next.
    const Index last = std::min(groups.back() + kLanes, members_->count() - 1);
    const bool are_adjacent = groups.back() - groups.front() + 1 == kLanes && last > groups.back();
    ahead_ = are_adjacent && members_->is_sorted()
                 ? Prefetcher(slice(batch_->table.x(), members_->span(groups.back() + 1, last)))
                 : Prefetcher();
    ahead_.pace(divide_up(members_->size(groups.back()), kGroupAddedRows) * factor_.width());
    LaneSolver::Places places;
    places.fill(-1);
    std::copy(groups.begin(), groups.end(), places.begin());
    factor_.clear();
    for (Index piece = 0, longest = capacity_; longest == capacity_; ++piece) {
      longest = 0;
      for (int lane = 0; lane < size_of(groups); ++lane)
        longest = std::max(longest, members_->read(groups[lane], piece, capacity_, lane, rows_));
      add_rows(longest);
    }
    solver_.solve(factor_, places, least_rows(*batch_));
  }

  void fit_alone(Index group) {
    MomentsState state = moments_of(group);
    factor_.clear();
    const auto samples = static_cast<double>(state.samples);
    if (samples > 0) {
      const Data stand_in = Moments(std::move(state));
      rows_.read(0, stand_in);
      add_rows(stand_in.x.rows());
      factor_.set_samples(samples);
    }
    LaneSolver::Places places;
    places.fill(-1);
    places[0] = group;
    solver_.solve(factor_, places, least_rows(*batch_));
  }

 private:
  /// Of the scaled rows.
  MomentsState moments_of(Index group) {
    MomentsState state;
    const auto add = [&](const Data& chunk) {
      if (!is_weightless(chunk, *team_))
        state = merged(state, moments_of_chunk(Table(chunk, true, *team_), *team_), *team_);
    };
    if (!is_read_in_place(*batch_, *members_)) {
      for (Index piece = 0; members_->read(group, piece, capacity_, 0, rows_) > 0; ++piece)
        add(rows_.cleaned(0));
      return state;
    }
    const Table& table = batch_->table;
    const Range own = members_->span(group, group);
    Data whole{slice(table.x(), own), slice(table.y(), own)};
    if (const auto& weights = table.weight_view()) whole.sample_weight = slice(*weights, own);
    try {
      add(whole);
    } catch (const InvalidInput&) {
      table.require_finite(*team_);  // This counts the rows as the caller does.
      throw;
    }
    return state;
  }

  void add_rows(Index count) {
    rows_.interleave(count);
    const Range all{0, count};
    for (Index k = 0; k < all.pieces(kGroupAddedRows); ++k) {
      const Range some = all.piece(k, kGroupAddedRows);
      factor_.add(rows_[some.first], some.size, &ahead_);
      if (factor_.width() > kGroupAddedRows) team_->poll();
    }
  }

  LaneSolver solver_;
  const BatchTable* batch_;
  const Membership* members_;
  Team* team_;
  Index capacity_;
  LaneRows rows_;
  LaneFactor factor_;
  Prefetcher ahead_;
};

BatchFit fit_groups(const BatchTable& batch, const Membership& members, Team& team) {
  const Index count = members.count();
  BatchFit fit;
  make_room(fit, batch, count);
  // Groups of a like size share a vector.
  Indices order = all_indices(count);
  const auto is_before = [&](Index a, Index b) {
    return std::pair(members.size(a), a) < std::pair(members.size(b), b);
  };
  if (!std::is_sorted(order.begin(), order.end(), is_before))
    std::sort(order.begin(), order.end(), is_before);
  const Index width = batch.table.cols() + 1;
  const Index most_rows = std::max(kLargeGroupWork / (width * width), 4 * width);
  const Index small =
      std::partition_point(order.begin(), order.end(),
                           [&](Index group) { return members.size(group) <= most_rows; }) -
      order.begin();
  const auto work =
      static_cast<double>((batch.table.rows() + count * width) * width * (width + 16));

  const Range vectors{0, divide_up(small, kLanes)};
  const Index together = std::max<Index>(1, vectors.size / kMaxSegments);
  const Index small_tasks = vectors.pieces(together);
  team.parallel_for(count - small + small_tasks, work, [&](Index task) {
    team.poll();
    if (task < count - small) {
      const Index capacity =
          std::max(is_read_in_place(batch, members) ? 0 : kGroupChunkValues / width, 8 * width);
      GroupFitter(batch, members, fit, capacity, team).fit_alone(order[count - 1 - task]);
      return;
    }
    GroupFitter fitter(batch, members, fit, kGroupReadRows, team);
    const Range some = vectors.piece(task - (count - small), together);
    for (Index k = some.first; k < some.end(); ++k) {
      fitter.fit_side_by_side(slice_of(order, Range{0, small}.piece(k, kLanes)));
      team.poll();
    }
  });
  return fit;
}

}  // namespace
}  // namespace internal

BatchFit grouped_ols(const Data& data, const MatrixView& groups, Index count,
                     const BatchOptions& options, const Execution& execution) {
  using namespace internal;
  Team team(execution);
  const BatchTable batch(data, options, "grouped_ols", kMaxGroupedColumns, team);
  require_same_rows("groups", groups, batch.table.rows());
  require(groups.cols == 1, "groups", "be one column", groups.cols);
  require(count >= 0, "The number of groups", "be at least 0", count);
  return fit_groups(batch, {groups, count, team}, team);
}

BatchFit grouped_ols(const Data& data, Index count, const BatchOptions& options,
                     const Execution& execution) {
  using namespace internal;
  Team team(execution);
  const BatchTable batch(data, options, "grouped_ols", kMaxGroupedColumns, team);
  require(count > 0 && batch.table.rows() % count == 0, "The number of groups",
          "divide that of the rows", count);
  return fit_groups(batch, {batch.table.rows(), count}, team);
}

}  // namespace snapline
