#include "data/logistic_moments.h"

#include "data/checks.h"
#include "data/reduce.h"
#include "kernels/logit.h"

namespace snapline::internal {
namespace {

// An exponential or a logarithm, with what goes with it, in multiply-adds.
constexpr double kExponentialWork = 60;

/// One thread's share of the pass.
class MomentSummer {
 public:
  MomentSummer(const Response& response, const RowMap& map, const MatrixXd& by_output,
               const Pass& pass, LogisticMoments& sums)
      : response_(&response),
        is_mapped_(map.matrix.size() > 0),
        by_output_(&by_output),
        sums_(&sums),
        mapper_(*response.table, map, pass),
        buffer_(pass.block_rows(),
                2 * response.outputs + 3 + (sums.grams.empty() ? 0 : by_output.cols())) {}

  void add(Range rows, Range next, Team& team) {
    const Table& table = *response_->table;
    const Index outputs = response_->outputs;
    const Block scores = buffer_.block(rows.size, outputs);
    const Block chances = scores.columns({outputs, outputs});
    const Block spare = scores.columns({2 * outputs, 3});
    double* labels = spare.col(0);
    auto weights = spare.vector(1, spare.depth);
    response_->read_labels(rows, labels);
    table.read_weights(rows, weights.data());

    Block z = mapper_.read(rows);
    // A row without weight may be so large that its score would overflow.
    if (table.is_weighted() && weights.minCoeff() == 0) clear_unweighted(weights.data(), z);
    if (is_mapped_) z = mapper_.map();
    z = z.columns({z.cols - by_output_->cols(), by_output_->cols()});

    response_->read_offsets(rows, scores);
    add_combinations(z, strided_const(*by_output_), scores);
    sums_->weight += weights.sum();
    sums_->loss += apply_logit(scores, labels, weights.data(), chances);
    for (Index k = 0; k < outputs; ++k) scores.vector(k, z.depth).array() *= weights.array();
    Prefetcher ahead = mapper_.prefetcher(next);
    if (sums_->grams.empty()) {
      add_cross_products(z, scores, strided(sums_->gradient), ahead);
      return;
    }
    add_cross_products(z, scores, strided(sums_->gradient));
    add_grams(z, chances, spare, ahead, team);
  }

 private:
  void add_grams(const Block& z, const Block& chances, const Block& spare, Prefetcher ahead,
                 Team& team) {
    const auto weights = spare.vector(1, z.depth);
    auto roots = spare.vector(2, z.depth);
    const Block scaled = spare.columns({spare.cols, z.cols});
    auto gram = sums_->grams.begin();
    const auto add_pair = [&](const auto& products) {
      roots = weights.cwiseProduct(products).cwiseSqrt();
      for (Index j = 0; j < z.cols; ++j) {
        scaled.vector(j, z.depth) = z.vector(j, z.depth).cwiseProduct(roots);
      }
      add_gram(scaled, *gram++, std::exchange(ahead, {}), team);
    };
    if (chances.cols == 1) add_pair(chances.vector(0, z.depth));
    for (Index k = 1; k < chances.cols; ++k) {
      team.poll();
      for (Index m = 0; m < k; ++m) {
        add_pair(chances.vector(m, z.depth).cwiseProduct(chances.vector(k, z.depth)));
      }
    }
  }

  const Response* response_;
  bool is_mapped_;
  const MatrixXd* by_output_;
  LogisticMoments* sums_;
  RowMapper mapper_;
  BlockBuffer buffer_;
};

}  // namespace

LogisticMoments& LogisticMoments::operator+=(const LogisticMoments& other) {
  weight += other.weight;
  loss += other.loss;
  gradient += other.gradient;
  for (Index pair = 0; pair < size_of(grams); ++pair) grams[pair] += other.grams[pair];
  return *this;
}

double gradient_work(const RowMap& map, Index width, Index outputs) {
  return map.pass(1).work() +
         (kPackWork + static_cast<double>(2 * outputs)) * static_cast<double>(width) +
         kExponentialWork * static_cast<double>(outputs + 1);
}

double gram_work(Index width, Index outputs) {
  const auto size = static_cast<double>(width);
  return static_cast<double>(count_pairs(outputs)) * (size * (size / 2 + 4) + kPackWork);
}

LogisticMoments logistic_moments(const Response& response, const RowMap& map, const MatrixXd& coef,
                                 bool with_grams, Index stride, Team& team) {
  const Range all{0, response.table->rows()};
  const Index width = coef.rows();
  const Index pairs = with_grams ? count_pairs(response.outputs) : 0;
  const Index block_rows = map.pass(all.size).block_rows();
  const Index count = stride == 1 ? all.size : all.pieces(block_rows * stride) * block_rows;
  const Index accumulators = std::max(pairs * width, response.outputs);
  const Pass pass(count, block_rows,
                  gradient_work(map, width, response.outputs) +
                      (with_grams ? gram_work(width, coef.cols()) : 0),
                  std::max<Index>(2, max_segments(count, accumulators, Form::kGram)));
  const auto spread = [&](Range rows) {
    return rows.size > 0 ? all.piece(rows.first / block_rows * stride, block_rows) : rows;
  };

  const MatrixXd by_output = coef.transpose();
  std::vector<LogisticMoments> parts(pass.segments());
  pass.for_each_segment(team, [&](Index segment) {
    LogisticMoments& sums = parts[segment];
    sums.gradient.setZero(width, coef.cols());
    for (Index pair = 0; pair < pairs; ++pair) {
      sums.grams.push_back(allocate(width, width, "the cross products"));
      sums.grams.back().setZero();
    }
    MomentSummer summer(response, map, by_output, pass, sums);
    pass.for_each_block(segment, team, [&](Range rows, Range next) {
      summer.add(spread(rows), spread(next), team);
    });
  });
  for (Index segment = 1; segment < pass.segments(); ++segment) parts[0] += parts[segment];
  return std::move(parts[0]);
}

}  // namespace snapline::internal
