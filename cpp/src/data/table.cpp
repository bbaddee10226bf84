#include "data/table.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "data/blocks.h"
#include "data/checks.h"
#include "data/sparse.h"
#include "data/stand_in.h"
#include "kernels/survey.h"

namespace snapline::internal {
namespace {

// Weights whose largest is within this many powers of two of 1 are used as they are.
constexpr int kPlainWeightExponent = 40;
constexpr int kMaxWeightExponent = 1000;

[[noreturn]] void refuse_weights(const MatrixView& weights, Team& team) {
  require_finite("sample_weight", weights, team);
  for (Index i = 0; i < weights.rows; ++i) {
    const double weight = value_at(weights, i, 0);
    if (weight >= 0) continue;
    throw InvalidInput("sample_weight",
                       text("must not be negative, but is ", weight, " in row ", i, "."), i, 0);
  }
  throw InvalidInput("sample_weight", "has a sum that is too large for float64.");
}

}  // namespace

Table::Table(const Data& data, bool fit_intercept, Team& team)
    : source_(data.x),
      stand_in_(data.stand_in),
      y_(data.y),
      has_intercept_(fit_intercept),
      samples_(data.x.rows()),
      weight_sum_(static_cast<double>(data.x.rows())) {
  x_.rows = data.x.rows();
  x_.cols = data.x.cols();
  if (rows() < 1) throw InvalidInput("X", "has no rows.");
  if (predictors() < 1) throw InvalidInput("X", "has no columns.");
  require_same_rows("y", y(), rows());
  if (targets() < 1) throw InvalidInput("y", "has no columns.");
  if (data.sample_weight) survey_weights(*data.sample_weight, team);
  if (stand_in_) {
    weight_sum_ = std::ldexp(stand_in_->totals.weight_sum, weight_exponent_);
    log_weight_sum_ = stand_in_->totals.log_weight_sum;
  }

  if (const SparseView* sparse = data.x.sparse()) {
    auto matrix = std::make_shared<SparseMatrix>();
    copy_by_columns(*sparse, *matrix, team);
    sparse_ = std::move(matrix);
    x_.type = sparse->values.type;
  } else {
    x_ = *data.x.dense();
  }
}

Table Table::of_predictors(const Predictors& x, const std::optional<MatrixView>& weights,
                           Team& team, std::shared_ptr<const StandIn> stand_in) {
  static constexpr double kZero = 0;
  MatrixView zeros = VectorXd::Map(&kZero, 1);
  zeros.rows = x.rows();
  zeros.row_stride = 0;
  return Table({x, zeros, weights, std::move(stand_in)}, true, team);
}

Table Table::reweighted(const VectorXd& weights, Team& team) const {
  Table result = *this;
  result.weight_exponent_ = 0;
  result.survey_weights(weights.head(rows()), team);
  return result;
}

Table Table::with_intercept() const {
  Table result = *this;
  result.has_intercept_ = true;
  return result;
}

Table Table::with_predictors(const MatrixXd& x) const {
  Table result = *this;
  result.x_ = x.topRows(rows());
  result.sparse_.reset();
  result.inherited_rounding_.resize(0);
  return result;
}

Table Table::with_columns(const Indices& columns) const {
  Table result = *this;
  result.inherited_rounding_.resize(0);
  result.origins_ = columns;
  if (sparse_) {
    auto matrix = std::make_shared<SparseMatrix>();
    copy_columns(*sparse_, columns, *matrix);
    result.sparse_ = std::move(matrix);
    result.x_.cols = size_of(columns);
    return result;
  }
  std::vector<MatrixView> views;
  for (const Index j : columns) views.push_back(column(j));
  result.source_ = Predictors(std::move(views));
  result.x_ = *result.source_.dense();
  return result;
}

void Table::survey_weights(const MatrixView& weights, Team& team) {
  require_same_rows("sample_weight", weights, rows());
  if (weights.cols != 1) {
    throw InvalidInput("sample_weight", text("must have one column, but has ", weights.cols, "."));
  }

  weights_ = weights;
  WeightSurvey survey;
  alignas(64) std::array<double, kMaxBlockRows> buffer;
  Pass(rows(), kMaxBlockRows, kPackWork, 1).for_each_block(0, team, [&](Range block, Range) {
    read_weights(block, buffer.data());
    const double largest_before = survey.largest;
    survey.add(buffer.data(), padded(block.size));
    if (survey.least < 0 || !std::isfinite(survey.sum)) refuse_weights(weights, team);
    if (survey.largest > largest_before) {
      heaviest_row_ =
          block.first + (std::find(buffer.begin(), buffer.end(), survey.largest) - buffer.begin());
    }
  });
  samples_ = survey.positives;
  log_weight_sum_ = survey.log_sum;
  if (samples_ == 0) {
    throw InvalidInput("sample_weight", "is zero in every row. At least one must be positive.");
  }

  weight_spread_ = survey.largest / survey.smallest;
  // An even power leaves the square roots' bits as they are.
  const int exponent = std::max(std::ilogb(survey.largest), -kMaxWeightExponent) / 2 * 2;
  if (std::abs(exponent) > kPlainWeightExponent) weight_exponent_ = -exponent;
  weight_sum_ = std::ldexp(survey.sum, weight_exponent_);
  if (!stand_in_) return;

  // Folds and classes weigh each part as a whole.
  weight_spread_ = stand_in_->totals.greatest_weight / stand_in_->totals.least_weight;
  Indices uncounted = stand_in_->samples;
  samples_ = 0;
  for (Index i = 0; i < rows(); ++i) {
    if (value_at(weights, i, 0) > 0)
      samples_ += std::exchange(uncounted[stand_in_->parts.part_of_row[i]], 0);
  }
}

MatrixView Table::column(Index j) const {
  return j < predictors() ? column_of(x(), j) : column_of(y(), j - predictors());
}

VectorXd Table::weights() const {
  VectorXd result(padded(rows()));
  read_weights({0, rows()}, result.data());
  return result;
}

void Table::read_weights(Range rows, double* weights) const {
  const Index depth = padded(rows.size);
  if (weights_) {
    const double scale = weight_exponent_ == 0 ? 1 : std::ldexp(1.0, weight_exponent_);
    internal::pack(slice(*weights_, rows), {&scale}, {weights, depth, depth, 1});
  } else {
    Eigen::Map<VectorXd>(weights, depth).setOnes();
    std::fill(weights + rows.size, weights + depth, 0.0);
  }
}

void Table::read_root_weights(Range rows, double* roots) const {
  read_weights(rows, roots);
  if (!is_weighted()) return;
  Eigen::Map<VectorXd> values(roots, padded(rows.size));
  values = values.cwiseSqrt();
}

void Table::pack(Range rows, Range cols, const Transform& transform, const Block& target) const {
  const auto pack_part = [&](const MatrixView& part, const SparseMatrix* sparse, Index start) {
    const Index first = std::max(cols.first, start);
    const Index count = std::min(cols.end(), start + part.cols) - first;
    if (count <= 0) return;
    const Range own{first - start, count};
    const Block block = target.columns({first - cols.first, count});
    if (sparse != nullptr) {
      internal::pack(*sparse, rows, own, transform.from_column(first), block);
    } else {
      internal::pack(slice(part, rows, own), transform.from_column(first), block);
    }
  };
  pack_part(x(), sparse(), 0);
  pack_part(y(), nullptr, predictors());
}

Indices Table::scan_columns(
    const Indices& columns, Team& team,
    const std::function<bool(Index, const Eigen::Map<VectorXd>&)>& visit) const {
  Indices ended;
  Indices left;
  const VectorXd all_weights = sparse_ ? weights() : VectorXd();
  std::vector<double> stored;
  for (Index k = 0; k < size_of(columns); ++k) {
    if (!sparse_ || columns[k] >= predictors()) {
      left.push_back(k);
      continue;
    }
    stored.assign(1, 0.0);
    for (SparseMatrix::InnerIterator entry(*sparse_, columns[k]); entry; ++entry) {
      if (all_weights[entry.row()] > 0) stored.push_back(entry.value());
    }
    if (visit(k, {stored.data(), size_of(stored)})) ended.push_back(columns[k]);
  }

  const Pass pass(rows(), kMaxBlockRows, kPackWork * static_cast<double>(left.size()), 1);
  BlockBuffer buffer(pass.block_rows(), 2);
  pass.for_each_block(0, team, [&](Range block_rows, Range /*next*/) {
    if (left.empty()) return;
    const Block block = buffer.block(block_rows.size, 1);
    double* weights = block.col(1);
    read_weights(block_rows, weights);
    const auto is_done = [&](Index k) {
      pack(block_rows, {columns[k], 1}, {}, block);
      clear_unweighted(weights, block);
      return !visit(k, block.vector(0, block.depth));
    };
    left.erase(std::remove_if(left.begin(), left.end(), is_done), left.end());
  });
  for (const Index k : left) ended.push_back(columns[k]);
  return ended;
}

void Table::refuse_weight_spread() const {
  throw InvalidInput("sample_weight",
                     text("spans a ratio of ", weight_spread_,
                          ", and the fit depends on rows that are too light for float64 to resolve "
                          "beside the heaviest. Narrow its range."));
}

bool is_weightless(const Data& data, Team& team) {
  if (!data.sample_weight) return false;
  for (Index i = 0; i < data.sample_weight->rows; ++i) {
    if (value_at(*data.sample_weight, i, 0) != 0) return false;
  }
  require_same_rows("sample_weight", *data.sample_weight, data.x.rows());
  Table({data.x, data.y}, true, team).require_finite(team);
  return true;
}

Table Table::thinned(Index count) const {
  // Data often repeat every 2, 3, 5, 7, 10, 12 or 24 rows; such a step would see one phase only.
  Index step = std::max<Index>(1, rows() / count);
  while (std::gcd(step, 2 * 3 * 5 * 7) > 1) --step;

  Table result = *this;
  const auto thin = [&](MatrixView& view) {
    view.rows = std::min(count, view.rows);
    view.row_stride *= step;
  };
  thin(result.x_);
  thin(result.y_);
  if (result.weights_) thin(*result.weights_);
  return result;
}

void Table::require_finite(Team& team) const {
  if (!sparse_) internal::require_finite("X", x(), team);
  internal::require_finite("y", y(), team);
}

}  // namespace snapline::internal
