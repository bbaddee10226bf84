// Householder reflections to a tridiagonal matrix, then implicit QR steps, as in Eigen. But Eigen
// applies each rotation to a whole matrix, on one thread, and cannot be interrupted. Here they are
// recorded, and played back on a few eigenvectors at a time, which stay in the cache.
#include "solvers/eigensystem.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <utility>

#include "kernels/simd.h"

namespace snapline::internal {
namespace {

// Of a matrix whose largest entry is 1.
constexpr double kNegligibleEntry = std::numeric_limits<double>::epsilon();
constexpr Index kMaxSweepsPerValue = 30;

/// For two columns from j on: subtracts v w' + w v', and adds the result times `next` to `sums`.
/// The squares on the diagonal, a vector wide, hold both triangles.
void update_pair(const Block& matrix, Index j, const double* v, const double* w, const double* next,
                 double* sums) {
  std::array<Lanes, 2> of_v{broadcast(-v[j]), broadcast(-v[j + 1])};
  std::array<Lanes, 2> of_w{broadcast(-w[j]), broadcast(-w[j + 1])};
  std::array<Lanes, 2> of_next{broadcast(next[j]), broadcast(next[j + 1])};
  std::array<double*, 2> columns{matrix.col(j), matrix.col(j + 1)};
  std::array<Lanes, kLanes> dots{};
  const auto update = [&](Index i, Lanes sum) {
    const Lanes some_v = load(v + i);
    const Lanes some_w = load(w + i);
    const Lanes some_next = load(next + i);
    SNAPLINE_UNROLL
    for (int k = 0; k < 2; ++k) {
      const Lanes entries =
          multiply_add(some_v, of_w[k], multiply_add(some_w, of_v[k], load(columns[k] + i)));
      store(columns[k] + i, entries);
      dots[k] = multiply_add(entries, some_next, dots[k]);
      sum = multiply_add(entries, of_next[k], sum);
    }
    return sum;
  };
  const Index corner = j / kLanes * kLanes;
  for (Index i = 0; i < corner; i += kLanes) store(sums + i, update(i, load(sums + i)));
  update(corner, Lanes{});
  const Lanes totals = sum_each(dots.data());
  sums[j] += totals[0];
  sums[j + 1] += totals[1];
}

/// Turns a column into the v for which I - v v' leaves it only a last entry, and returns that.
double make_reflection(Eigen::Ref<VectorXd> column) {
  double& last = column[column.size() - 1];
  const double kept = last;
  const double rest = column.head(column.size() - 1).squaredNorm();
  if (rest <= kNegligibleEntry * kNegligibleEntry) {
    column.setZero();
    return kept;
  }
  const double norm = std::copysign(std::sqrt(rest + kept * kept), kept);
  last += norm;
  column *= 1 / std::sqrt(norm * last);
  return -norm;
}

}  // namespace

Indices descending_order(const VectorXd& values) {
  Indices order = all_indices(values.size());
  std::sort(order.begin(), order.end(),
            [&](Index a, Index b) { return std::pair(values[a], b) > std::pair(values[b], a); });
  return order;
}

/// A few eigenvectors, with one in each lane.
class Eigensystem::Panel {
 public:
  static constexpr int kVectors = 4;
  static constexpr Index kWidth = Index{kVectors} * kLanes;

  explicit Panel(Index size) : entries_(MatrixXd::Zero(kWidth, size)) {}

  [[nodiscard]] MatrixXd& entries() { return entries_; }

  void rotate(const Sweep& sweep, const Rotation* rotations) {
    double* data = entries_.data();
    Row carried = read(data + sweep.high * kWidth);
    for (Index k = sweep.high - 1; k >= sweep.low; --k) {
      const Lanes cosine = broadcast(rotations[k - sweep.low].cosine);
      const Lanes sine = broadcast(rotations[k - sweep.low].sine);
      const Row own = read(data + k * kWidth);
      SNAPLINE_UNROLL
      for (Index i = 0; i < kVectors; ++i) {
        store(data + (k + 1) * kWidth + i * kLanes,
              multiply_add(cosine, carried[i], sine * own[i]));
        carried[i] = multiply_add(-sine, carried[i], cosine * own[i]);
      }
    }
    for (Index i = 0; i < kVectors; ++i) store(data + sweep.low * kWidth + i * kLanes, carried[i]);
  }

  /// Each pass finishes one reflection and takes the products for the next.
  void reflect(const MatrixXd& reflections) {
    double* data = entries_.data();
    const Index size = entries_.cols();
    Row products{};
    for (Index k = 1; k <= size; ++k) {
      const double* finished = &reflections(0, k - 1);
      const double* next = &reflections(0, std::min(k, size - 1));
      Row next_products{};
      for (Index j = 0; j < k; ++j) {
        const Lanes amount = broadcast(j + 1 < k ? -finished[j] : 0);
        const Lanes share = broadcast(next[j]);
        SNAPLINE_UNROLL
        for (Index i = 0; i < kVectors; ++i) {
          double* place = data + j * kWidth + i * kLanes;
          const Lanes entry = multiply_add(amount, products[i], load(place));
          store(place, entry);
          next_products[i] = multiply_add(share, entry, next_products[i]);
        }
      }
      products = next_products;
    }
  }

 private:
  using Row = std::array<Lanes, kVectors>;

  SNAPLINE_INLINE static Row read(const double* source) {
    Row row;
    SNAPLINE_UNROLL
    for (Index i = 0; i < kVectors; ++i) row[i] = load(source + i * kLanes);
    return row;
  }

  MatrixXd entries_;
};

Eigensystem::Eigensystem(const MatrixXd& symmetric, Team& team)
    : reflections_(MatrixXd::Zero(spread_stride(symmetric.cols()), padded(symmetric.cols()))) {
  const Index size = symmetric.cols();
  double largest = std::numeric_limits<double>::min();
  for (Index j = 0; j < size; ++j) {
    largest = std::max(largest, symmetric.col(j).head(j + 1).cwiseAbs().maxCoeff());
  }
  for (Index j = 0; j < size; ++j) {
    reflections_.col(j).head(j + 1) = symmetric.col(j).head(j + 1) / largest;
    for (Index i = j / kLanes * kLanes; i < j; ++i) reflections_(j, i) = reflections_(i, j);
  }

  VectorXd diagonal(size);
  VectorXd beside(size);
  tridiagonalise(diagonal, beside, team);
  diagonalise(diagonal, beside, team);
  places_ = descending_order(diagonal);
  values_ = largest * diagonal(at(places_));
}

// From the last column to the first. Each pass over the triangle applies one reflection and
// multiplies by the next, so the matrix is read once for each.
void Eigensystem::tridiagonalise(VectorXd& diagonal, VectorXd& beside, Team& team) {
  constexpr Index kColumnsPerPart = 192;
  const Index depth = reflections_.cols();
  VectorXd v = VectorXd::Zero(depth);
  VectorXd w = v;
  VectorXd next = v;
  MatrixXd sums(depth, 1 + depth / kColumnsPerPart);
  for (Index k = diagonal.size() - 1; k >= 0; --k) {
    auto column = reflections_.col(k).head(k + 1);
    column -= w[k] * v.head(k + 1) + v[k] * w.head(k + 1);
    diagonal[k] = column[k];
    if (k == 0) break;
    beside[k - 1] = make_reflection(column.head(k));
    v[k] = w[k] = next[k] = 0;
    next.head(k) = column.head(k);

    const Index parts = 1 + k / kColumnsPerPart;
    const Index pairs = divide_up(k, 2);
    const auto start_of = [&](Index part) {  // The parts have equal areas.
      const double share = std::sqrt(static_cast<double>(part) / static_cast<double>(parts));
      return 2 * static_cast<Index>(share * static_cast<double>(pairs));
    };
    team.parallel_for(parts, 4 * static_cast<double>(k * k), [&](Index part) {
      sums.col(part).setZero();
      for (Index j = start_of(part), end = start_of(part + 1); j < end; j += 2) {
        update_pair(as_block(reflections_), j, v.data(), w.data(), next.data(), &sums(0, part));
      }
    });
    if (parts > 1) team.poll();

    v = next;
    w.head(k) = sums.col(0).head(k);
    for (Index part = 1; part < parts; ++part) w.head(k) += sums.col(part).head(k);
    w -= w.dot(v) / 2 * v;
  }
}

void Eigensystem::diagonalise(VectorXd& diagonal, VectorXd& beside, Team& team) {
  const Index size = diagonal.size();
  rotations_.reserve(size * size * 5 / 4);
  for (Index high = size - 1; high > 0;) {
    Index low = high;
    while (low > 0 && !(std::abs(beside[low - 1]) <= kNegligibleEntry)) --low;
    if (low == high) {
      if (--high % kLine == kLine - 1) team.poll();
    } else if (size_of(sweeps_) < kMaxSweepsPerValue * size) {
      sweep(low, high, diagonal, beside);
    } else {
      throw std::runtime_error("The eigensolver did not converge.");
    }
  }
}

// Wilkinson's shift starts a bulge, which the rotations chase to the end.
void Eigensystem::sweep(Index low, Index high, VectorXd& diagonal, VectorXd& beside) {
  sweeps_.push_back({low, high, size_of(rotations_)});
  const double half_gap = (diagonal[high - 1] - diagonal[high]) / 2;
  const double coupling = beside[high - 1] * beside[high - 1];
  const double reach = std::copysign(std::sqrt(half_gap * half_gap + coupling), half_gap);
  double kept = diagonal[low] - diagonal[high] + coupling / (half_gap + reach);
  double bulge = beside[low];
  double between = beside[low];
  double upper = diagonal[low];
  for (Index k = low; k < high; ++k) {
    const double squared = kept * kept + bulge * bulge;
    const double length = std::isnormal(squared) ? std::sqrt(squared) : std::hypot(kept, bulge);
    const Rotation turn = length > 0 ? Rotation{kept / length, bulge / length} : Rotation{1, 0};
    rotations_.push_back(turn);
    if (k > low) beside[k - 1] = length;
    const double moved = turn.sine * (diagonal[k + 1] - upper) + 2 * turn.cosine * between;
    diagonal[k] = upper + turn.sine * moved;
    upper = diagonal[k + 1] - turn.sine * moved;
    kept = turn.cosine * moved - between;
    if (k + 1 == high) break;
    bulge = turn.sine * beside[k + 1];
    between = turn.cosine * beside[k + 1];
  }
  diagonal[high] = upper;
  beside[high - 1] = kept;
}

MatrixXd Eigensystem::vectors(Index count, Team& team) const {
  const Index size = values_.size();
  // Sweeps that end above a vector's place leave it alone, so neighbours share a panel.
  Indices order = all_indices(count);
  std::sort(order.begin(), order.end(), [&](Index a, Index b) { return places_[a] < places_[b]; });

  MatrixXd result(size, count);
  const Range all{0, count};
  const double work = 4 * static_cast<double>(size * size) * static_cast<double>(count);
  team.parallel_for(all.pieces(Panel::kWidth), work, [&](Index task) {
    team.poll();
    const Indices own = slice_of(order, all.piece(task, Panel::kWidth));
    Panel panel(size);
    for (Index k = 0; k < size_of(own); ++k) panel.entries()(k, places_[own[k]]) = 1;
    for (auto each = sweeps_.rbegin(); each != sweeps_.rend(); ++each) {
      if (each->high >= places_[own[0]]) panel.rotate(*each, &rotations_[each->first]);
    }
    panel.reflect(reflections_);
    for (Index k = 0; k < size_of(own); ++k) result.col(own[k]) = panel.entries().row(k);
  });
  return result;
}

}  // namespace snapline::internal
