#include "data/regression.h"

#include <utility>

#include "kernels/multiply.h"

namespace snapline::internal {
namespace {

class GramRegression : public Regression {
 public:
  GramRegression(const MatrixXd& gram, Index max_rank, VectorXd products,
                 std::function<std::unique_ptr<RowRegression>(Team&)> make_rows)
      : Regression(gram.cols(), max_rank),
        gram_(&gram),
        products_(std::move(products)),
        make_rows_(std::move(make_rows)) {}

  [[nodiscard]] Index gram_capacity() const override { return cols(); }

  void rearrange(const Indices& kept, const Indices& added, Team& team) override {
    Regression::rearrange(kept, added, team);
    if (rows_) rows_->rearrange(kept, added, team);
  }

  void cross_products(Index first, Strided<double> gram, Eigen::Ref<VectorXd> products,
                      Team& /*team*/) const override {
    for (Index j = first; j < size_of(chosen()); ++j) {
      for (Index i = 0; i <= j; ++i) gram(i, j) = (*gram_)(chosen()[i], chosen()[j]);
      products[j] = products_[chosen()[j]];
    }
  }

  void evaluate(const MatrixXd& coef, Eigen::Ref<MatrixXd> gradient, VectorXd& rss,
                Team& team) const override {
    if (rows_) {
      rows_->evaluate(coef, gradient, rss, team);
      return;
    }
    MatrixXd negated = MatrixXd::Zero(cols(), coef.cols());
    for (Index k = 0; k < coef.cols(); ++k) negated.col(k)(at(chosen())) = -coef.col(k);
    gradient.colwise() = products_;
    if (!chosen().empty()) add_product(*gram_, negated, gradient, team);
    rss.resize(coef.cols());
    for (Index k = 0; k < coef.cols(); ++k) {
      rss[k] = std::max(0.0, 1 + negated.col(k).dot(products_ + gradient.col(k)));
    }
  }

  [[nodiscard]] bool has_rows() const override { return rows_ != nullptr; }

  RowRegression& rows(Team& team) override {
    if (!rows_) {
      rows_ = make_rows_(team);
      rows_->rearrange({}, chosen(), team);
    }
    return *rows_;
  }

 private:
  const MatrixXd* gram_;
  VectorXd products_;
  std::function<std::unique_ptr<RowRegression>(Team&)> make_rows_;
  std::unique_ptr<RowRegression> rows_;
};

}  // namespace

void Regression::rearrange(const Indices& kept, const Indices& added, Team& /*team*/) {
  for (Index slot = 0; slot < size_of(kept); ++slot) chosen_[slot] = chosen_[kept[slot]];
  chosen_.resize(kept.size());
  chosen_.insert(chosen_.end(), added.begin(), added.end());
}

void RowRegression::evaluate(const MatrixXd& coef, Eigen::Ref<MatrixXd> gradient, VectorXd& rss,
                             Team& team) const {
  MatrixXd residuals = times(coef, team);
  residuals = (-residuals).colwise() + target_;
  evaluate_residuals(residuals, gradient, rss, team);
}

void RowRegression::evaluate_residuals(const MatrixXd& residuals, Eigen::Ref<MatrixXd> gradient,
                                       VectorXd& rss, Team& team) const {
  rss = residuals.colwise().squaredNorm().array() + unreachable_;
  if (chosen().empty() && products_.size() > 0) {
    gradient.colwise() = products_;
  } else {
    transpose_times_all(residuals, gradient, precise_, team);
  }
}

std::unique_ptr<Regression> gram_regression(
    const MatrixXd& gram, Index max_rank, VectorXd products,
    std::function<std::unique_ptr<RowRegression>(Team&)> make_rows) {
  return std::make_unique<GramRegression>(gram, max_rank, std::move(products),
                                          std::move(make_rows));
}

}  // namespace snapline::internal
