// Every robust covariance is the Gram matrix of some sums of the rows' scores, where a score is a
// whitened row times its weighted residual: of single rows, of clusters, or of runs of rows.
#include "models/robust.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <unordered_map>
#include <utility>

#include "data/checks.h"
#include "data/reduce.h"
#include "kernels/multiply.h"
#include "models/common.h"
#include "models/retained.h"

namespace snapline {
namespace internal {
namespace {

constexpr std::array<std::string_view, 7> kCovarianceNames{"classical", "HC0", "HC1",    "HC2",
                                                           "HC3",       "HAC", "cluster"};
// With fewer, even t with G - 1 degrees of freedom rejects too often.
constexpr Index kFewClusters = 20;
// Residuals this small beside the fit are not even rounding errors.
constexpr double kVanishingResiduals = 1e-100;

/// What the scores of one target are made from.
struct ScoreRecipe {
  const Table* table;
  const RowMap* map;
  /// Takes a block to its residuals, over their root mean square.
  VectorXd residuals;
  /// The power of 1 - leverage that squared residuals are divided by.
  int leverage_power;
  /// If not, the caller whitens the sums, which is cheaper but less accurate.
  bool whitens;
  double residual_df;
  /// The number of rows that fit themselves.
  std::atomic<Index>* self_fitted;

  [[nodiscard]] Index width() const { return whitens ? map->matrix.cols() : map->matrix.rows(); }
};

/// One thread's source of scores.
class Scores {
 public:
  Scores(const ScoreRecipe& recipe, const Pass& pass)
      : recipe_(&recipe),
        mapper_(*recipe.table, *recipe.map, pass),
        buffer_(pass.block_rows(), 2) {}

  [[nodiscard]] Prefetcher prefetcher(Range next) const { return mapper_.prefetcher(next); }

  Block of(Range rows) {
    const Table& table = *recipe_->table;
    const Block packed = mapper_.read(rows);
    const Block factors = buffer_.block(rows.size, 1);
    double* weights = factors.col(1);
    table.read_weights(rows, weights);
    if (table.samples() < table.rows()) clear_unweighted(weights, packed);
    multiply_block(packed, strided_const(recipe_->residuals), false, factors);
    auto factor = factors.vector(0, factors.depth);
    factor.array() *= Eigen::ArrayXd::Map(weights, factors.depth);

    const Block scores = recipe_->whitens ? mapper_.map() : packed.columns({0, recipe_->width()});
    if (recipe_->leverage_power > 0) inflate(scores, weights, rows.size, factor.data());
    for (Index j = 0; j < scores.cols; ++j)
      scores.vector(j, scores.depth).array() *= factor.array();
    return scores;
  }

 private:
  void inflate(const Block& whitened, const double* weights, Index rows, double* factors) const {
    const double weight_sum = recipe_->table->weight_sum();
    const VectorXd squares = row_squares(whitened, rows);
    for (Index i = 0; i < rows; ++i) {
      const double leverage = squares[i] * weights[i] / weight_sum;
      if (leverage <= kMaxLeverage) {
        factors[i] /= recipe_->leverage_power == 1 ? std::sqrt(1 - leverage) : 1 - leverage;
      } else {
        factors[i] = std::sqrt(weights[i] * weight_sum / recipe_->residual_df);
        ++*recipe_->self_fitted;
      }
    }
  }

  const ScoreRecipe* recipe_;
  RowMapper mapper_;
  BlockBuffer buffer_;
};

/// Adds up, in order, what add(segment, sums) leaves in a matrix of zeros for each segment.
template <typename Add>
MatrixXd sum_segments(const Pass& pass, Index rows, Index cols, Team& team, const Add& add) {
  std::vector<MatrixXd> sums(pass.segments());
  pass.for_each_segment(team, [&](Index segment) {
    sums[segment] = allocate(rows, cols, "the sums of the scores");
    add(segment, sums[segment].setZero());
  });
  for (Index segment = 1; segment < pass.segments(); ++segment) sums[0] += sums[segment];
  return std::move(sums[0]);
}

Pass gram_pass(const ScoreRecipe& recipe, Index rows, Index most_segments = kMaxSegments) {
  const Index width = recipe.width();
  return recipe.map->pass(rows, static_cast<double>(width * width) / 2,
                          std::min(most_segments, max_segments(rows, width, Form::kGram)));
}

MatrixXd gram_of_rows(const ScoreRecipe& recipe, Team& team) {
  const Pass pass = gram_pass(recipe, recipe.table->rows());
  return sum_segments(pass, recipe.width(), recipe.width(), team,
                      [&](Index segment, MatrixXd& gram) {
                        Scores scores(recipe, pass);
                        pass.for_each_block(segment, team, [&](Range rows, Range next) {
                          add_gram(scores.of(rows), gram, scores.prefetcher(next), team);
                        });
                      });
}

/// The sums of the scores over each run of `length` rows that ends in a block.
class Runs {
 public:
  Runs(const ScoreRecipe& recipe, const Pass& pass, Index length)
      : scores_(recipe, pass),
        buffer_(pass.block_rows(), recipe.width()),
        rows_(recipe.table->rows()),
        block_rows_(pass.block_rows()),
        length_(length),
        width_(recipe.width()) {}

  [[nodiscard]] const Scores& scores() const { return scores_; }

  /// Each block must follow the last.
  Block ending_in(Range ends, Team& team) {
    if (last_.size() == 0) start(ends.first, team);
    const Block sums = buffer_.block(ends.size, width_);
    auto changes = sums.matrix(sums.depth);
    changes.setZero();
    const Range entering = within(ends);
    if (entering.size > 0)
      changes.topRows(entering.size) = scores_.of(entering).matrix(entering.size);
    const Range leaving = within({ends.first - length_, ends.size});
    if (leaving.size > 0) {
      changes.middleRows(leaving.first + length_ - ends.first, leaving.size) -=
          scores_.of(leaving).matrix(leaving.size);
    }
    for (Index i = 0; i < ends.size; ++i) {
      for (Index j = 0; j < width_; ++j) changes(i, j) = last_[j] += changes(i, j);
    }
    return sums;
  }

 private:
  [[nodiscard]] Range within(Range rows) const {
    const Index first = std::max<Index>(rows.first, 0);
    return {first, std::max<Index>(std::min(rows.end(), rows_) - first, 0)};
  }

  void start(Index first, Team& team) {
    last_.setZero(width_);
    const Range before = within({first - length_, length_});
    for (Index b = 0; b < before.pieces(block_rows_); ++b) {
      team.poll();
      const Range rows = before.piece(b, block_rows_);
      last_ += scores_.of(rows).matrix(rows.size).colwise().sum();
    }
  }

  Scores scores_;
  BlockBuffer buffer_;
  Index rows_;
  Index block_rows_;
  Index length_;
  Index width_;
  VectorXd last_;
};

// Two rows that are k apart share lags + 1 - k runs, which is Bartlett's weight. So the cost does
// not grow with the lags.
MatrixXd gram_of_runs(const ScoreRecipe& recipe, Index lags, Team& team) {
  const Index runs = recipe.table->rows() + lags;
  const Pass pass = gram_pass(recipe, runs, std::max<Index>(2, runs / (lags + 1)));
  const auto add = [&](Index segment, MatrixXd& gram) {
    Runs sums(recipe, pass, lags + 1);
    pass.for_each_block(segment, team, [&](Range ends, Range next) {
      if (next.end() > recipe.table->rows()) next.size = 0;
      add_gram(sums.ending_in(ends, team), gram, sums.scores().prefetcher(next), team);
    });
  };
  return sum_segments(pass, recipe.width(), recipe.width(), team, add) /
         static_cast<double>(lags + 1);
}

/// Numbers the labels of the rows of positive weight from 0.
Partition number_clusters(const Table& table, const std::vector<std::int64_t>& labels) {
  const VectorXd weights = table.is_weighted() ? table.weights() : VectorXd();
  std::unordered_map<std::int64_t, std::int32_t> numbers;
  Partition clusters{0, std::vector<std::int32_t>(labels.size())};
  for (Index i = 0; i < table.rows(); ++i) {
    if (weights.size() > 0 && weights[i] == 0) continue;
    clusters.part_of_row[i] =
        numbers.try_emplace(labels[i], static_cast<std::int32_t>(numbers.size())).first->second;
  }
  clusters.parts = static_cast<Index>(numbers.size());
  require(clusters.parts >= 2, "The number of clusters", "be at least 2", clusters.parts);
  return clusters;
}

MatrixXd gram_of_clusters(const ScoreRecipe& recipe, const Partition& clusters, Team& team) {
  const Index n = recipe.table->rows();
  const Pass pass = recipe.map->pass(n, 0, std::clamp<Index>(n / (32 * clusters.parts), 2, 16));
  const auto add = [&](Index segment, MatrixXd& sums) {
    Scores scores(recipe, pass);
    pass.for_each_block(segment, team, [&](Range rows, Range next) {
      const auto block = scores.of(rows).matrix(rows.size);
      Prefetcher ahead = scores.prefetcher(next);
      ahead.pace(rows.size);
      for (Index i = 0; i < rows.size; ++i) {
        ahead.step();
        sums.col(clusters.part_of_row[rows.first + i]) += block.row(i).transpose();
      }
    });
  };
  return reduce(sum_segments(pass, recipe.width(), clusters.parts, team, add).transpose(),
                Form::kGram, team);
}

/// A covariance in the whitened coordinates, up to its factor.
MatrixXd whitened_gram(const ScoreRecipe& recipe, const RetainedMoments& retained,
                       const Partition& clusters, Team& team) {
  MatrixXd gram;
  if (retained.covariance == Covariance::kCluster) {
    gram = gram_of_clusters(recipe, clusters, team);
  } else if (retained.covariance == Covariance::kHac) {
    gram = gram_of_runs(recipe, retained.lags, team);
  } else {
    gram = gram_of_rows(recipe, team);
  }
  gram = MatrixXd(gram.selfadjointView<Eigen::Upper>());
  if (recipe.whitens) return gram;
  const MatrixXd& matrix = recipe.map->matrix;
  return product(matrix.transpose(), product(gram, matrix, team), team);
}

/// The small-sample correction, times the degrees of freedom that the classical errors divide by.
double corrected_df(const RetainedMoments& retained, double rows, double df) {
  const auto clusters = static_cast<double>(retained.clusters);
  if (retained.covariance == Covariance::kCluster) return (rows - 1) * clusters / (clusters - 1);
  return retained.covariance == Covariance::kHc1 ? rows : df;
}

/// The columns whose errors vanish.
Indices without_errors(const Whitening& whitening, const MatrixXd& relative, Team& team) {
  const MatrixXd root = whitening.root();
  const MatrixXd spread = product(root, relative.bottomRightCorner(root.cols(), root.cols()), team);
  Indices columns;
  for (Index j = 0; j < root.rows(); ++j) {
    if (root.row(j).dot(spread.row(j)) < std::pow(kLeastRobustShare, 2) * root.row(j).squaredNorm())
      columns.push_back(j);
  }
  return columns;
}

void warn_of_doubts(OlsFit& fit, RetainedMoments& retained, const Whitening& whitening,
                    Index self_fitted, Team& team) {
  const auto warn = [&](std::string message) {
    retained.doubts.push_back(message);
    fit.warnings.push_back({Warning::Code::kDoubtfulErrors, std::move(message), {}});
  };
  if (retained.covariance == Covariance::kCluster && retained.clusters < kFewClusters) {
    warn(text("There are only ", retained.clusters, " clusters. With fewer than about ",
              kFewClusters, ", clustered standard errors tend to be too small."));
  }
  const Indices lost = without_errors(whitening, retained.relative_covariances[0], team);
  if (!lost.empty()) {
    warn(text(
        "The residuals say nothing about the error of ", name_columns(lost),
        ", which is NaN. That happens if X has a dummy for a whole cluster, or for a single row."));
  }
  if (self_fitted > 0) {
    warn(text("The leverage is 1 in ", count_of(self_fitted, "row"),
              ", as for a category that occurs once. ", to_string(retained.covariance),
              " is not defined there, so it takes the average variance of the other rows."));
  }
}

}  // namespace

void require_valid_covariance(const Table& table, const OlsOptions& options) {
  const Covariance kind = options.cov;
  if (options.lags.has_value() != (kind == Covariance::kHac)) {
    throw InvalidInput(
        "lags", options.lags ? R"(is only for cov="HAC".)" : R"(must be given for cov="HAC".)");
  }
  if (options.lags && (*options.lags < 0 || *options.lags >= table.rows())) {
    throw InvalidInput(
        "lags", text("must be from 0 to ", table.rows() - 1, ", but is ", *options.lags, "."));
  }
  if (!options.cluster) {
    if (kind == Covariance::kCluster)
      throw InvalidInput("cluster", R"(must be given for cov="cluster".)");
    if (kind == Covariance::kClassical) return;
  } else if (kind != Covariance::kClassical && kind != Covariance::kCluster) {
    throw InvalidInput("cluster", text("gives clustered errors, so it cannot go with cov=\"",
                                       to_string(kind), "\"."));
  } else if (size_of(*options.cluster) != table.rows()) {
    throw InvalidInput("cluster", text("has ", count_of(size_of(*options.cluster), "row"),
                                       ", but X has ", table.rows(), "."));
  }
  const char* name = options.cluster ? "cluster" : "cov";
  if (options.positive)
    throw InvalidInput(name, "cannot go with positive, which has no inference.");
  if (needs_iteration(table)) refuse_sparse_width(table, name, "Leave it out.");
  if (table.is_wide())
    throw InvalidInput(name, "needs X to have at least as many rows as columns.");
}

void add_robust_covariance(OlsFit& fit, const Table& table, const OlsOptions& options, Team& team) {
  const Covariance kind = options.cluster ? Covariance::kCluster : options.cov;
  if (kind == Covariance::kClassical || !fit.retained) return;
  RetainedMoments& retained = *fit.retained;
  const Partition clusters =
      options.cluster ? number_clusters(table, *options.cluster) : Partition();
  retained.covariance = kind;
  retained.lags = options.lags.value_or(0);
  retained.clusters = clusters.parts;

  Whitening whitening(retained, team);
  const auto df = static_cast<double>(table.max_rank() - whitening.rank());
  if (df == 0) return;
  const ResidualMap residuals(fit, retained, whitening);
  const int power = (kind == Covariance::kHc2 ? 1 : 0) + (kind == Covariance::kHc3 ? 2 : 0);
  const bool whitens = power > 0 || fit.method != Method::kCholesky;
  const double factor = corrected_df(retained, static_cast<double>(table.samples()), df) /
                        table.weight_sum() / table.weight_sum();

  std::atomic<Index> self_fitted = 0;
  for (Index k = 0; k < table.targets(); ++k) {
    const double rms = retained.residual_rms[k] * residuals.scale[k];
    MatrixXd relative = MatrixXd::Identity(1 + whitening.rank(), 1 + whitening.rank());
    if (rms > kVanishingResiduals) {
      self_fitted = 0;
      const ScoreRecipe recipe{
          &table, &whitening.map, residuals.matrix.col(k) / rms, power, whitens, df, &self_fitted};
      relative = factor * whitened_gram(recipe, retained, clusters, team);
    }
    retained.relative_covariances.push_back(std::move(relative));
  }
  warn_of_doubts(fit, retained, whitening, self_fitted, team);
}

}  // namespace internal

std::string_view to_string(Covariance covariance) {
  return internal::kCovarianceNames.at(static_cast<std::size_t>(covariance));
}

Covariance parse_covariance(std::string_view name) {
  for (std::size_t k = 0; k < internal::kCovarianceNames.size(); ++k) {
    if (internal::kCovarianceNames[k] == name) return static_cast<Covariance>(k);
  }
  throw InvalidInput("cov",
                     internal::text(R"(must be "classical", "HC0", "HC1", "HC2", "HC3", "HAC" )",
                                    R"(or "cluster", but is ")", name, "\"."));
}

}  // namespace snapline
