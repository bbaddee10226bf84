#include "kernels/logit.h"

#include "kernels/lanewise.h"

namespace snapline::internal {
namespace {

constexpr Index kLogitRows = 192;
using RowValues = Eigen::Array<double, Eigen::Dynamic, 1, 0, kLogitRows, 1>;

/// The loss of a row is its shortfall plus log(own + others), where the largest term is 1.
struct RowOdds {
  explicit RowOdds(Index rows) : shortfall(rows), own(rows), others(rows) {}

  // The last term makes up for the rounding of a sum that is near 1.
  [[nodiscard]] double loss(const double* weights, const RowValues& inverse_total) const {
    const RowValues total = own + others;
    return (Eigen::ArrayXd::Map(weights, own.size()) *
            (shortfall + total.log() + (others - (total - own)) * inverse_total))
        .sum();
  }

  RowValues shortfall;
  RowValues own;
  RowValues others;
};

double of_two_classes(const Block& scores, const double* labels, const double* weights,
                      const Block& curvature) {
  const Index rows = scores.depth;
  RowOdds odds(rows);
  const RowValues lesser = (-scores.vector(0, rows).array().abs()).max(kImpossible).exp();
  RowValues inverse_total(rows);
  for (Index i = 0; i < rows; i += kLanes) {
    const Lanes side = 2 * load(labels + i) - 1;
    const Lanes margin = side * load(scores.data + i);
    const Lanes least = magnitude(margin) < -kImpossible ? load(&lesser[i]) : Lanes{};
    const Lanes others = margin >= 0 ? least : broadcast(1);
    const Lanes inverse = 1 / (1 + least);
    store(&odds.shortfall[i], margin >= 0 ? Lanes{} : -margin);
    store(&odds.own[i], margin >= 0 ? broadcast(1) : least);
    store(&odds.others[i], others);
    store(&inverse_total[i], inverse);
    store(scores.data + i, side * others * inverse);
    store(curvature.data + i, least * inverse * inverse);
  }
  return odds.loss(weights, inverse_total);
}

double of_many_classes(const Block& scores, const double* labels, const double* weights,
                       const Block& chances) {
  const Index rows = scores.depth;
  RowValues largest = scores.vector(0, rows);
  for (Index k = 1; k < scores.cols; ++k) largest = largest.max(scores.vector(k, rows).array());

  RowOdds odds(rows);
  for (RowValues* values : {&odds.shortfall, &odds.own, &odds.others}) values->setZero();
  for (Index k = 0; k < scores.cols; ++k) {
    chances.vector(k, rows) = (scores.vector(k, rows).array() - largest).max(kImpossible).exp();
    for (Index i = 0; i < rows; i += kLanes) {
      const Lanes behind = load(&largest[i]) - load(scores.col(k) + i);
      const Lanes term = behind < -kImpossible ? load(chances.col(k) + i) : Lanes{};
      const auto is_own = load(labels + i) == static_cast<double>(k);
      store(chances.col(k) + i, term);
      store(&odds.shortfall[i], is_own ? behind : load(&odds.shortfall[i]));
      store(&odds.own[i], is_own ? term : load(&odds.own[i]));
      store(&odds.others[i], load(&odds.others[i]) + (is_own ? Lanes{} : term));
    }
  }

  const RowValues inverse_total = (odds.own + odds.others).inverse();
  for (Index k = 0; k < scores.cols; ++k) {
    for (Index i = 0; i < rows; i += kLanes) {
      const Lanes term = load(chances.col(k) + i);
      const auto is_own = load(labels + i) == static_cast<double>(k);
      store(scores.col(k) + i, (is_own ? load(&odds.others[i]) : -term) * load(&inverse_total[i]));
      store(chances.col(k) + i, term * load(&inverse_total[i]));
    }
  }
  return odds.loss(weights, inverse_total);
}

}  // namespace

double apply_logit(const Block& scores, const double* labels, const double* weights,
                   const Block& curvature) {
  const auto of_piece = scores.cols == 1 ? of_two_classes : of_many_classes;
  const Range all{0, scores.depth};
  double loss = 0;
  for (Index piece = 0; piece < all.pieces(kLogitRows); ++piece) {
    const Range rows = all.piece(piece, kLogitRows);
    loss += of_piece(scores.rows(rows), labels + rows.first, weights + rows.first,
                     curvature.rows(rows));
  }
  return loss;
}

Eigen::ArrayXXd chances_of(const Eigen::ArrayXXd& odds) {
  Eigen::ArrayXXd chances = odds.max(kImpossible).exp();
  for (Index k = 0; k < odds.size(); ++k) chances(k) *= odds(k) > kImpossible ? 1 : 0;
  chances.colwise() /= chances.rowwise().sum().eval();
  return chances;
}

}  // namespace snapline::internal
