#include "models/scores.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "data/checks.h"
#include "models/retained.h"

namespace snapline::internal {
namespace {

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

}  // namespace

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

}  // namespace snapline::internal
