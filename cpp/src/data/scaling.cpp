#include "data/scaling.h"

#include <array>
#include <utility>

#include "data/blocks.h"
#include "data/rounding.h"
#include "data/stand_in.h"

namespace snapline::internal {
namespace {

constexpr Index kSampleRows = 16;
constexpr Index kSamplePanel = 64;

// Within these bounds on a sum of squares, whatever the solvers form from it stays in range.
constexpr double kMaxSquares = 0x1p300;
constexpr double kMinSquares = 0x1p-300;
// Values that differ from a shift above this do so by enough for their squares to be in range.
constexpr double kMinShift = 0x1p-100;
constexpr int kMaxPenaltyExponent = 150;
constexpr int kMaxExponent = 1000;

// Centring cancels digits if a shift is over four standard deviations from the mean.
constexpr double kMaxCancellation = 16;
// A sparse column whose entries carry less of the weight than this is within two of them.
constexpr double kFullShare = 0.75;

/// The largest absolute value in each of these columns, over the rows of positive weight.
VectorXd magnitudes(const Table& table, const Indices& columns, Team& team) {
  VectorXd largest = VectorXd::Zero(static_cast<Index>(columns.size()));
  table.scan_columns(columns, team, [&](Index k, const Eigen::Map<VectorXd>& values) {
    largest[k] = std::max(largest[k], values.cwiseAbs().maxCoeff());
    return true;
  });
  return largest;
}

}  // namespace

Scaling::Scaling(const Table& table, double root_penalty, bool standardized)
    : table_(&table),
      standardized_(standardized),
      max_exponent_(root_penalty > 0 && !standardized
                        ? kMaxPenaltyExponent - std::ilogb(root_penalty)
                        : kMaxExponent),
      scale_(VectorXd::Ones(table.cols())),
      shift_(VectorXd::Zero(table.cols())) {
  if (max_exponent_ < 0) scale_.head(table.predictors()).setConstant(capped_scale(0, 0));
  guess_shifts();
}

double Scaling::capped_scale(Index j, int exponent) const {
  if (j < table_->predictors()) exponent = std::min(exponent, max_exponent_);
  return std::ldexp(1.0, std::clamp(exponent, -kMaxExponent, kMaxExponent));
}

// The guess is the heaviest row plus a sample's mean difference from it. A constant column
// therefore packs to exact zeros, whatever the rows of zero weight hold.
void Scaling::guess_shifts() {
  if (!table_->has_intercept()) return;
  const Table sample = table_->thinned(kSampleRows);
  const Range rows{0, sample.rows()};

  Eigen::Matrix<double, kSampleRows, 1> shares;
  shares.setZero();
  sample.read_weights(rows, shares.data());
  const Index anchor = table_->heaviest_row();
  std::array<double, kLine> anchor_weight;
  table_->read_weights({anchor, 1}, anchor_weight.data());
  shares /= std::max(shares.sum(), anchor_weight[0]);

  Eigen::Matrix<double, kSampleRows, kSamplePanel> values;
  const Index first = table_->sparse() != nullptr ? table_->predictors() : 0;
  if (first > 0) shift_full_columns(*table_->sparse());
  const Range all{first, table_->cols() - first};
  for (Index k = 0; k < all.pieces(kSamplePanel); ++k) {
    const Range cols = all.piece(k, kSamplePanel);
    const Block block{values.data(), kSampleRows, kSampleRows, cols.size};
    table_->pack({anchor, 1}, cols, {scale_.data()}, block.rows({0, 1}));
    shift_.segment(cols.first, cols.size) = values.row(0).head(cols.size);
    sample.pack(rows, cols, {scale_.data(), shift_.data(), shares.data()}, block);
    if (known_finite_) clear_unweighted(shares.data(), block);
    for (Index j = 0; j < cols.size; ++j) shift_[cols.first + j] += values.col(j).sum();
  }
}

void Scaling::shift_full_columns(const SparseMatrix& x) {
  const VectorXd weights = table_->weights();
  for (Index j = 0; j < x.cols(); ++j) {
    shift_[j] = 0;
    double filled = 0;
    for (SparseMatrix::InnerIterator entry(x, j); entry; ++entry) filled += weights[entry.row()];
    if (filled < kFullShare * table_->weight_sum()) continue;

    const double anchor = x.coeff(table_->heaviest_row(), j) * scale_[j];
    double difference = 0;
    Index zeros = table_->samples();
    for (SparseMatrix::InnerIterator entry(x, j); entry; ++entry) {
      if (weights[entry.row()] == 0) continue;
      difference += weights[entry.row()] * (entry.value() * scale_[j] - anchor);
      --zeros;
    }
    if (zeros > 0) difference -= (table_->weight_sum() - filled) * anchor;
    shift_[j] = anchor + difference / table_->weight_sum();
  }
}

void Scaling::shift_to_means() {
  for (Index j = 0; j < shift_.size(); ++j) {
    const bool stays_sparse =
        table_->sparse() != nullptr && j < table_->predictors() && shift_[j] == 0;
    if (!stays_sparse) shift_[j] += offset_[j];
  }
}

std::optional<Scaling> Scaling::of_part(const Table& part, const ColumnSums& sums,
                                        Team& team) const {
  Scaling result = *this;
  result.table_ = &part;
  if (result.measure(sums)) return std::nullopt;
  // A column that is far smaller here than in the whole may have underflowed.
  const auto squares = sums.squares.array();
  if ((squares > 0 && squares < kMinSquares).any()) return std::nullopt;
  if (standardized_) result.find_deviations(team);
  return result;
}

void Scaling::standardize_by(VectorXd sizes) {
  standardized_ = true;
  given_deviations_ = std::move(sizes);
  deviations_ = scale_;
  deviations_.head(given_deviations_.size()).array() *= given_deviations_.array();
}

// A column that is constant, to within its own rounding, keeps the user's units.
void Scaling::find_deviations(Team& team) {
  if (given_deviations_.size() > 0) {
    standardize_by(given_deviations_);
    return;
  }
  const Table centred = table_->with_intercept();
  std::optional<Scaling> other;
  if (!table_->has_intercept()) measure_columns(other.emplace(centred, 0), team);
  const Scaling& about_means = other ? *other : *this;
  const VectorXd norms = about_means.norm_.cwiseProduct(scale_.cwiseQuotient(about_means.scale_));
  const VectorXd rounding = carried_rounding(about_means, 1, team);
  deviations_ = (norms.array() > 0 && rounding.array() < 1)
                    .select(norms / std::sqrt(table_->weight_sum()), scale_);
}

bool Scaling::bring_into_range(const VectorXd& squares, Team& team) {
  Indices suspects;
  for (Index j = 0; j < squares.size(); ++j) {
    const bool too_small = squares[j] < kMinSquares && std::abs(shift_[j]) < kMinShift;
    const bool too_large = !(squares[j] + shift_[j] * shift_[j] <= kMaxSquares);
    if (too_small || too_large) suspects.push_back(j);
  }
  if (suspects.empty()) return false;

  bool changed = !std::isfinite(squares.sum());
  if (changed) table_->require_finite(team);
  known_finite_ = true;
  const VectorXd largest = magnitudes(*table_, suspects, team);
  for (Index k = 0; k < largest.size(); ++k) {
    if (largest[k] == 0) continue;
    const double scale = capped_scale(suspects[k], -std::ilogb(largest[k]));
    changed = std::exchange(scale_[suspects[k]], scale) != scale || changed;
  }
  if (changed) guess_shifts();
  return changed;
}

bool Scaling::measure(const ColumnSums& column_sums) {
  const auto& [sums, squares] = column_sums;
  offset_ = sums / table_->weight_sum();
  norm_.resize(sums.size());
  double cancellation = 0;
  for (Index j = 0; j < sums.size(); ++j) {
    const double removed = offset_[j] * sums[j];
    const double centred = std::max(squares[j] - removed, kEpsilon * squares[j]);
    if (removed > cancellation * centred && centred > 0) cancellation = removed / centred;
    norm_[j] = std::sqrt(centred);
  }

  // Rounding errors add up like a random walk over the blocks of a segment.
  double steps = static_cast<double>(table_->rows()) / (kMaxBlockRows * kMaxSegments);
  if (const StandIn* stand_in = table_->stand_in()) {
    steps = static_cast<double>(table_->samples()) / (kMaxBlockRows * kMaxSegments) +
            static_cast<double>(stand_in->totals.chunks);
  }
  arithmetic_error_ = kEpsilon * (1 + std::sqrt(steps) / 2) * (1 + cancellation);
  return cancellation > kMaxCancellation;
}

void Scaling::pack(const Table& sample, Range rows, Range cols, const double* roots,
                   const Block& target) const {
  const bool weighted = sample.is_weighted();
  sample.pack(rows, cols, {scale_.data(), shift_.data(), weighted ? roots : nullptr}, target);
  if (weighted && known_finite_) clear_unweighted(roots, target);
}

VectorXd Scaling::unscaled_norms() const {
  const Index p = table_->predictors();
  return norm_.head(p).cwiseQuotient(units().head(p)).cwiseMin(std::numeric_limits<double>::max());
}

}  // namespace snapline::internal
