#include "solvers/separation.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "solvers/questions.h"

namespace snapline::internal {
namespace {

// A margin that is this small a part of its terms is a tie.
constexpr double kTie = 1e-10;

}  // namespace

Margins margins_along(const Response& response, const RowMap& map, const MatrixXd& direction,
                      Team& team) {
  const Table& table = *response.table;
  const RowMap reading{map.scale, map.shift, {}};
  const Pass pass = reading.pass(table.rows());
  RowMapper mapper(table, reading, pass);
  // With one output, the first class has a score of zero.
  const Index classes = std::max<Index>(response.outputs, 2);
  const Range scored{classes - response.outputs, response.outputs};
  const MatrixXd magnitudes = direction.cwiseAbs();
  BlockBuffer buffer(pass.block_rows(), 2 * classes + 2);

  bool has_gain = false;
  const Range all{0, table.rows()};
  for (Index b = 0; b < all.pieces(pass.block_rows()); ++b) {
    team.poll();
    const Range rows = all.piece(b, pass.block_rows());
    const Block scores = buffer.block(rows.size, classes);
    const Block terms = scores.columns({classes, classes});
    double* labels = terms.col(classes);
    double* weights = terms.col(classes + 1);
    response.read_labels(rows, labels);
    table.read_weights(rows, weights);
    scores.columns({0, 2 * classes}).matrix(scores.depth).setZero();
    const Block z = mapper.read(rows);
    multiply_block(z, strided_const(direction), false, scores.columns(scored));
    z.matrix(z.depth) = z.matrix(z.depth).cwiseAbs();
    multiply_block(z, strided_const(magnitudes), false, terms.columns(scored));

    for (Index i = 0; i < rows.size; ++i) {
      const auto own = static_cast<Index>(labels[i]);
      for (Index k = 0; k < classes && weights[i] > 0; ++k) {
        const double margin = scores.col(own)[i] - scores.col(k)[i];
        const double tie = kTie * (terms.col(own)[i] + terms.col(k)[i]);
        if (!(margin >= -tie)) return {has_gain, true};
        has_gain = has_gain || margin > tie;
      }
    }
  }
  return {has_gain, false};
}

bool separates(const Response& response, const RowMap& map, const MatrixXd& direction, Team& team) {
  const Margins margins = response.table->stand_in() != nullptr
                              ? ask_margins(response, map, direction)
                              : margins_along(response, map, direction, team);
  return margins.has_gain && !margins.has_loss;
}

// A column separates if, for some class, it has one sign in that class and the other in the rest.
std::optional<Index> first_separating_column(const Response& response) {
  const Table& table = *response.table;
  const VectorXd weights = table.weights();
  VectorXd labels(weights.size());
  response.read_labels({0, table.rows()}, labels.data());
  const Index classes = std::max<Index>(response.outputs, 2);

  Eigen::Array<Index, Eigen::Dynamic, 2> counts(classes, 2);
  for (Index j = 0; j < table.predictors(); ++j) {
    counts.setZero();
    for (SparseMatrix::InnerIterator entry(*table.sparse(), j); entry; ++entry) {
      if (weights[entry.row()] > 0)
        ++counts(static_cast<Index>(labels[entry.row()]), entry.value() > 0 ? 0 : 1);
    }
    const auto totals = counts.colwise().sum().eval();
    const auto is_split = [&](Index sign) {
      return (counts.col(sign) == totals[sign] && counts.col(1 - sign) == 0).any();
    };
    if (totals.sum() > 0 && (is_split(0) || is_split(1))) return j;
  }
  return std::nullopt;
}

}  // namespace snapline::internal
