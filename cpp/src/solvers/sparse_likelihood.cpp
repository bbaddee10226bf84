#include "solvers/sparse_likelihood.h"

namespace snapline::internal {
namespace {

class ProductCurvature : public DiagonalCurvature {
 public:
  ProductCurvature(const SortedDesign& design, RowCurvatures rows, Team& team)
      : DiagonalCurvature(design.squares_times(rows.diagonal, team)),
        design_(&design),
        rows_(std::move(rows)),
        team_(&team) {}

  VectorXd step(const VectorXd& coef, const VectorXd& gradient, const Penalty& penalty,
                Aim aim) override {
    const VectorXd slope = gradient - penalty.l2.cwiseProduct(coef);
    const VectorXd compliances = compliance(coef, penalty);
    MatrixXd scores;
    const auto multiply = [&](const VectorXd& direction, VectorXd& product) {
      design_->times(direction, scores, *team_);
      rows_.apply(scores);
      design_->transpose_times(scores, product, *team_);
      product += penalty.l2.cwiseProduct(direction);
    };
    const double share = aim.share_of(std::sqrt(compliances.dot(slope.cwiseAbs2())));
    Index passes_left = kMaxPasses;
    return solve_by_products(multiply, compliances, slope, share, passes_left);
  }

 private:
  const SortedDesign* design_;
  RowCurvatures rows_;
  Team* team_;
};

}  // namespace

Expansion SparseLikelihood::expand(const VectorXd& coef, bool with_curvature) {
  MatrixXd of_rows;
  design_->times(coef, scores_, *team_);
  Expansion result{rows_.apply(scores_, of_rows, *team_), {}};
  design_->transpose_times(scores_, result.gradient, *team_);
  if (with_curvature)
    result.curvature =
        std::make_unique<ProductCurvature>(*design_, RowCurvatures(std::move(of_rows)), *team_);
  return result;
}

}  // namespace snapline::internal
