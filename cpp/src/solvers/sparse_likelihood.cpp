#include "solvers/sparse_likelihood.h"

#include "solvers/product_solver.h"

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
    const Range all{0, coef.size()};
    std::vector<Range> runs(all.pieces(design_->cols()));
    for (Index k = 0; k < size_of(runs); ++k) runs[k] = all.piece(k, design_->cols());
    VectorXd overlaps;
    if (design_->ones().size() > 0)
      design_->transpose_times(design_->ones().asDiagonal() * rows_.diagonal, overlaps, *team_);
    MatrixXd scores;
    const auto multiply = [&](const VectorXd& direction, VectorXd& product) {
      design_->times(direction, scores, *team_);
      rows_.apply(scores);
      design_->transpose_times(scores, product, *team_);
      product += penalty.l2.cwiseProduct(direction);
    };
    Index passes_left = kMaxPasses;
    return solve_by_products(
        multiply, {compliance(coef, penalty), std::move(overlaps), runs},
        gradient - penalty.l2.cwiseProduct(coef),
        [&](double imbalance) { return aim.share_of(imbalance); }, passes_left);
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
