// An answer is a vector, so that whoever carries it need only add. It has the weight, the loss, the
// gradient and any Gram matrices; or whether some row gains, and whether some row loses.
#include "solvers/questions.h"

#include <cmath>

#include "data/classes.h"
#include "data/stand_in.h"

namespace snapline {
namespace internal {
namespace {

LogisticQuestion question_of(const Response& response, const RowMap& map, const MatrixXd& coef) {
  LogisticQuestion question;
  question.has_intercept = response.table->has_intercept();
  question.positive = response.positive;
  question.class_weight = response.class_weight;
  question.scale = map.scale;
  question.shift = map.shift;
  question.map = map.matrix;
  question.coef = coef;
  return question;
}

Index answer_size(const LogisticQuestion& question) {
  if (question.is_of_separation) return 2;
  const Index pairs = question.with_curvature ? count_pairs(question.coef.cols()) : 0;
  return 2 + question.coef.size() + pairs * question.coef.rows() * question.coef.rows();
}

VectorXd put_to_parts(const Response& response, const LogisticQuestion& question) {
  VectorXd sums = response.table->stand_in()->ask(question);
  require(sums.size() == answer_size(question), "The size of the answer", "suit the question",
          sums.size());
  return sums;
}

void require_suitable(const LogisticQuestion& question, const Data& part, Index classes) {
  require_columns(part.x, question.shift.size());
  const Index read = 1 + part.x.cols();
  const bool is_mapped = question.map.size() > 0 && !question.is_of_separation;
  const Index width = is_mapped ? question.map.cols() : read;
  const Index skipped = question.has_intercept || question.is_of_separation ? 0 : 1;
  const Index outputs = question.coef.cols();
  const Index weights = question.class_weight.size();
  if (question.scale.size() < part.x.cols() || question.coef.rows() != width - skipped ||
      (is_mapped && question.map.rows() != read) || outputs < 1 ||
      (outputs > 1 && classes > outputs) || (weights > 0 && classes > weights)) {
    throw InvalidInput("The question", "is not about rows such as these.");
  }
}

}  // namespace

LogisticMoments ask_moments(const Response& response, const RowMap& map, const MatrixXd& coef,
                            bool with_grams) {
  LogisticQuestion question = question_of(response, map, coef);
  question.with_curvature = with_grams;
  const VectorXd sums = put_to_parts(response, question);
  const Index width = coef.rows();
  LogisticMoments moments{sums[0], sums[1], MatrixXd::Map(sums.data() + 2, width, coef.cols()), {}};
  for (Index first = 2 + coef.size(); first < sums.size(); first += width * width)
    moments.grams.emplace_back(MatrixXd::Map(sums.data() + first, width, width));
  return moments;
}

Margins ask_margins(const Response& response, const RowMap& map, const MatrixXd& direction) {
  LogisticQuestion question = question_of(response, map, direction);
  question.is_of_separation = true;
  const VectorXd sums = put_to_parts(response, question);
  return {sums[0] > 0, sums[1] > 0};
}

}  // namespace internal

VectorXd answer(const LogisticQuestion& question, const Data& part, const Execution& execution) {
  using namespace internal;
  Team team(execution);
  VectorXd sums = VectorXd::Zero(answer_size(question));
  if (part.x.rows() == 0 || is_weightless(part, team)) return sums;
  Table table(part, question.has_intercept, team);
  const Partition classes = read_classes(part.y, team);
  require_suitable(question, part, classes.parts);
  VectorXd weights;
  if (question.class_weight.size() > 0) {
    weights = weights_by_class(table, classes, question.class_weight);
    table = table.reweighted(weights, team);
  }

  const Response response{&table, question.coef.cols(), question.positive};
  const RowMap map{question.scale, question.shift, question.map};
  if (question.is_of_separation) {
    const Margins margins = margins_along(response, map, question.coef, team);
    sums[0] = margins.has_gain ? 1 : 0;
    sums[1] = margins.has_loss ? 1 : 0;
    return sums;
  }
  const LogisticMoments moments =
      logistic_moments(response, map, question.coef, question.with_curvature, 1, team);
  sums[0] = moments.weight;
  sums[1] = moments.loss;
  Index next = 2;
  const auto append = [&](const MatrixXd& values) {
    sums.segment(next, values.size()) = values.reshaped();
    next += values.size();
  };
  append(moments.gradient);
  for (const MatrixXd& gram : moments.grams) append(gram);
  return sums * std::ldexp(1.0, -table.weight_exponent());
}

}  // namespace snapline
