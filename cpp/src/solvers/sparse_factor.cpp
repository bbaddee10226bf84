#include "solvers/sparse_factor.h"

#include "data/moments.h"
#include "data/sparse_design.h"
#include "kernels/multiply.h"
#include "solvers/column_basis.h"
#include "solvers/updated_factor.h"

namespace snapline::internal {
namespace {

MatrixXd entries_of(const MatrixXd& matrix, const Indices& rows, const Indices& cols) {
  MatrixXd result;
  gather(matrix, rows, cols, result);
  return result;
}

/// The columns that are clearly independent of the earlier ones among them.
Indices clearly_independent(const MatrixXd& gram, Team& team) {
  constexpr Index kTogether = 48;
  constexpr double kClearShare = 1e-7;
  const Range all{0, gram.cols()};
  const Indices columns = all_indices(all.size);
  UpdatedFactor factor(all.size);
  Indices basic;
  for (Index piece = 0; piece < all.pieces(kTogether); ++piece) {
    team.poll();
    const Indices some = slice_of(columns, all.piece(piece, kTogether));
    const MatrixXd above = with_padding(entries_of(gram, basic, some));
    const MatrixXd corner = entries_of(gram, some, some);
    for (const Index k : factor.append(as_block(above), corner, kClearShare, team)) {
      basic.push_back(some[k]);
    }
  }
  return basic;
}

}  // namespace

std::optional<ProjectedTable> project_by_sparse_gram(Scaling& scaling, Team& team) {
  const TableMoments moments(scaling, Form::kGram, team);
  const Index p = scaling.table().predictors();
  const VectorXd norms = scaling.norm().head(p);
  const VectorXd factors = reciprocals(norms);
  MatrixXd gram = moments.xx().selfadjointView<Eigen::Upper>();
  gram = factors.asDiagonal() * gram * factors.asDiagonal();

  const Indices basic = clearly_independent(gram, team);
  const Indices others = all_but(basic, p);
  if (basic.empty() || others.empty()) return std::nullopt;
  const std::optional<Triangle> triangle = Triangle::of_gram(entries_of(gram, basic, basic), team);
  if (!triangle || !(triangle->gram_error(scaling.arithmetic_error()) <= kMaxGramError)) {
    return std::nullopt;
  }

  MatrixXd predictors(size_of(basic), p);
  for (Index k = 0; k < size_of(basic); ++k) predictors.col(basic[k]) = triangle->upper().col(k);
  const SparseDesign design(scaling, factors, team);
  const Range rest{0, size_of(others)};
  for (Index piece = 0; piece < rest.pieces(kLine); ++piece) {
    const Indices some = slice_of(others, rest.piece(piece, kLine));
    const MatrixXd columns =
        design.times(some, MatrixXd::Identity(size_of(some), size_of(some)), team);
    MatrixXd links = triangle->solve(triangle->solve_transposed(entries_of(gram, basic, some)));
    MatrixXd overlap(links.rows(), links.cols());
    design.transpose_times(basic, columns - design.times(basic, links, team), overlap, team);
    links += triangle->solve(triangle->solve_transposed(overlap));

    const MatrixXd remainders = columns - design.times(basic, links, team);
    MatrixXd projected = MatrixXd::Zero(links.rows(), links.cols());
    add_product(triangle->upper(), links, projected);
    for (Index k = 0; k < size_of(some); ++k) {
      const double noise = decomposition_noise(scaling) * (1 + links.col(k).lpNorm<1>());
      if (!(remainders.col(k).norm() <= noise)) return std::nullopt;
      predictors.col(some[k]) = projected.col(k);
    }
  }

  const MatrixXd products = factors.asDiagonal() * moments.xy();
  return ProjectedTable{
      predictors * norms.asDiagonal(),
      triangle->solve_transposed(entries_of(products, basic, all_indices(products.cols())))};
}

}  // namespace snapline::internal
