// The loss |target - Z coef|^2 / 2 as a sparse model's solvers reach it: in detail on a few chosen
// columns, and on the others only to check them. No column or target has a norm above 1.
#pragma once

#include <functional>
#include <memory>

#include "data/design.h"
#include "data/sparse_design.h"
#include "kernels/products.h"

namespace snapline::internal {

class RowRegression;

class Regression {
 public:
  Regression(Index cols, Index max_rank) : cols_(cols), max_rank_(std::min(cols, max_rank)) {}
  Regression(const Regression&) = delete;
  Regression(Regression&&) = delete;
  Regression& operator=(const Regression&) = delete;
  Regression& operator=(Regression&&) = delete;
  virtual ~Regression() = default;

  [[nodiscard]] Index cols() const { return cols_; }
  [[nodiscard]] Index max_rank() const { return max_rank_; }
  /// The most columns whose Gram matrix is worth its time and memory.
  [[nodiscard]] virtual Index gram_capacity() const = 0;

  /// The chosen column in each slot. Coefficients below have a row for each slot.
  [[nodiscard]] const Indices& chosen() const { return chosen_; }
  /// Slot i takes the column from slot kept[i], which is i or no longer a slot. `added` follow.
  virtual void rearrange(const Indices& kept, const Indices& added, Team& team);

  /// For the slots from `first` on: their columns of the Gram matrix, at least down to the
  /// diagonal, and their products with the target.
  virtual void cross_products(Index first, Strided<double> gram, Eigen::Ref<VectorXd> products,
                              Team& team) const = 0;

  /// For each column of `coef`: Z' residual on all columns, and the RSS.
  virtual void evaluate(const MatrixXd& coef, Eigen::Ref<MatrixXd> gradient, VectorXd& rss,
                        Team& team) const = 0;

  /// Whether `rows` is free. Otherwise, its first call takes a pass over the data.
  [[nodiscard]] virtual bool has_rows() const = 0;
  virtual RowRegression& rows(Team& team) = 0;
  /// Null unless the columns are sparse.
  [[nodiscard]] virtual const SparseDesign* sparse() const { return nullptr; }

 private:
  Index cols_;
  Index max_rank_;
  Indices chosen_;
};

/// One that has residuals, which resolve what a Gram matrix rounds away. They are padded.
class RowRegression : public Regression {
 public:
  /// `unreachable` is the part of the RSS that is outside these rows.
  RowRegression(Index cols, Index max_rank, VectorXd target, double unreachable)
      : Regression(cols, max_rank), target_(std::move(target)), unreachable_(unreachable) {}

  [[nodiscard]] const VectorXd& target() const { return target_; }

  /// Z coef and Z' vector, on the chosen columns.
  [[nodiscard]] virtual MatrixXd times(const MatrixXd& coef, Team& team) const = 0;
  [[nodiscard]] virtual VectorXd transpose_times(const VectorXd& vector, Team& team) const = 0;
  /// The columns of some slots.
  [[nodiscard]] virtual MatrixXd columns(const Indices& slots, Team& team) const = 0;

  /// Z' target, if it is known, spares the first `evaluate` its pass.
  void remember_products(VectorXd products) { products_ = std::move(products); }
  /// From here on, `evaluate` takes no short cut that costs digits.
  void make_precise() { precise_ = true; }

  void evaluate(const MatrixXd& coef, Eigen::Ref<MatrixXd> gradient, VectorXd& rss,
                Team& team) const final;
  /// The same, given the residuals.
  void evaluate_residuals(const MatrixXd& residuals, Eigen::Ref<MatrixXd> gradient, VectorXd& rss,
                          Team& team) const;
  [[nodiscard]] bool has_rows() const final { return true; }
  RowRegression& rows(Team& /*team*/) final { return *this; }

 private:
  virtual void transpose_times_all(const MatrixXd& vectors, Eigen::Ref<MatrixXd> result,
                                   bool precise, Team& team) const = 0;

  VectorXd target_;
  double unreachable_;
  VectorXd products_;
  bool precise_ = false;
};

// The designs and the Gram matrix must outlive the regressions.

/// No more than `max_chosen` columns are worth choosing.
std::unique_ptr<RowRegression> dense_regression(const Design& design, Index max_rank,
                                                Index max_chosen, VectorXd target,
                                                double unreachable);
std::unique_ptr<RowRegression> sparse_regression(const SparseDesign& design, Index max_rank,
                                                 VectorXd target);
/// From both triangles of Z'Z, and from Z' target, for a target of unit norm.
std::unique_ptr<Regression> gram_regression(
    const MatrixXd& gram, Index max_rank, VectorXd products,
    std::function<std::unique_ptr<RowRegression>(Team&)> make_rows);

}  // namespace snapline::internal
