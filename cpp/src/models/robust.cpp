#include "models/robust.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <limits>
#include <string>
#include <unordered_map>
#include <utility>

#include "data/checks.h"
#include "data/stand_in.h"
#include "kernels/multiply.h"
#include "models/common.h"
#include "models/retained.h"
#include "models/scores.h"

namespace snapline {
namespace internal {
namespace {

constexpr std::array<std::string_view, 7> kCovarianceNames{"classical", "HC0", "HC1",    "HC2",
                                                           "HC3",       "HAC", "cluster"};
// With fewer, even t with G - 1 degrees of freedom rejects too often.
constexpr Index kFewClusters = 20;
// Residuals this small beside the fit are not even rounding errors.
constexpr double kVanishingResiduals = 1e-100;

/// Numbers the labels of the rows of positive weight from 0.
Partition number_clusters(const Table& table, const std::vector<std::int64_t>& labels) {
  const VectorXd weights = table.is_weighted() ? table.weights() : VectorXd();
  std::unordered_map<std::int64_t, std::int32_t> numbers;
  Partition clusters{0, std::vector<std::int32_t>(labels.size())};
  for (Index i = 0; i < table.rows(); ++i) {
    if (weights.size() > 0 && weights[i] == 0) continue;
    clusters.part_of_row[i] =
        numbers.try_emplace(labels[i], static_cast<std::int32_t>(numbers.size())).first->second;
  }
  clusters.parts = static_cast<Index>(numbers.size());
  require(clusters.parts >= 2, "The number of clusters", "be at least 2", clusters.parts);
  return clusters;
}

/// A covariance in the whitened coordinates, up to its factor.
MatrixXd whitened_gram(const ScoreRecipe& recipe, const RetainedMoments& retained,
                       const Partition& clusters, Team& team) {
  MatrixXd gram;
  if (retained.covariance == Covariance::kCluster) {
    gram = gram_of_clusters(recipe, clusters, team);
  } else if (retained.covariance == Covariance::kHac) {
    gram = gram_of_runs(recipe, retained.lags, team);
  } else {
    gram = gram_of_rows(recipe, team);
  }
  gram = MatrixXd(gram.selfadjointView<Eigen::Upper>());
  if (recipe.whitens) return gram;
  const MatrixXd& matrix = recipe.map->matrix;
  return product(matrix.transpose(), product(gram, matrix, team), team);
}

/// The small-sample correction, times the degrees of freedom that the classical errors divide by.
double corrected_df(const RetainedMoments& retained, double rows, double df) {
  const auto clusters = static_cast<double>(retained.clusters);
  if (retained.covariance == Covariance::kCluster) return (rows - 1) * clusters / (clusters - 1);
  return retained.covariance == Covariance::kHc1 ? rows : df;
}

/// Names the terms whose errors vanish for some target, or returns nothing.
std::string name_vanishing(const Whitening& whitening, const RetainedMoments& retained,
                           Team& team) {
  MatrixXd terms = whitening.map.matrix;
  terms.row(0) -= product(whitening.map.shift.head(whitening.predictors()).transpose(),
                          terms.bottomRows(whitening.predictors()), team);
  Eigen::ArrayXd least =
      Eigen::ArrayXd::Constant(terms.rows(), std::numeric_limits<double>::infinity());
  for (const MatrixXd& relative : retained.relative_covariances) {
    least = least.min(product(terms, relative, team).cwiseProduct(terms).rowwise().sum().array());
  }
  const auto vanishes = [&](Index term) {
    return least[term] < std::pow(kLeastRobustShare, 2) * terms.row(term).squaredNorm();
  };
  Indices columns;
  for (const Index j : all_but(retained.entangled, whitening.predictors())) {
    if (vanishes(1 + j)) columns.push_back(j);
  }
  if (!vanishes(0)) return columns.empty() ? "" : name_columns(columns);
  return columns.empty() ? "the intercept" : name_columns(columns) + ", or of the intercept";
}

void warn_of_doubts(OlsFit& fit, RetainedMoments& retained, const Whitening& whitening,
                    Index self_fitted, Team& team) {
  const auto warn = [&](std::string message) {
    retained.doubts.push_back(message);
    fit.warnings.push_back({Warning::Code::kDoubtfulErrors, std::move(message), {}});
  };
  if (retained.covariance == Covariance::kCluster && retained.clusters < kFewClusters) {
    warn(text("There are only ", retained.clusters, " clusters. With fewer than about ",
              kFewClusters, ", clustered standard errors tend to be too small."));
  }
  if (const std::string terms = name_vanishing(whitening, retained, team); !terms.empty()) {
    warn(text("The residuals say nothing about the error of ", terms,
              ", which is NaN. That happens if X has a dummy for a whole cluster, or for rows "
              "whose y does not vary."));
  }
  if (self_fitted > 0) {
    warn(text("The leverage is 1 in ", count_of(self_fitted, "row"),
              ", as for a category that occurs once. ", to_string(retained.covariance),
              " is not defined there, so it takes the average variance of the other rows."));
  }
}

}  // namespace

void require_valid_covariance(const Table& table, const OlsOptions& options) {
  const Covariance kind = options.cov;
  if (options.cluster || kind != Covariance::kClassical)
    require_real_rows(table.stand_in(), options.cluster ? "cluster" : "A robust cov");
  if (options.lags.has_value() != (kind == Covariance::kHac)) {
    throw InvalidInput(
        "lags", options.lags ? R"(is only for cov="HAC".)" : R"(must be given for cov="HAC".)");
  }
  if (options.lags && (*options.lags < 0 || *options.lags >= table.rows())) {
    throw InvalidInput(
        "lags", text("must be from 0 to ", table.rows() - 1, ", but is ", *options.lags, "."));
  }
  if (!options.cluster) {
    if (kind == Covariance::kCluster)
      throw InvalidInput("cluster", R"(must be given for cov="cluster".)");
    if (kind == Covariance::kClassical) return;
  } else if (kind != Covariance::kClassical && kind != Covariance::kCluster) {
    throw InvalidInput("cluster", text("gives clustered errors, so it cannot go with cov=\"",
                                       to_string(kind), "\"."));
  } else if (size_of(*options.cluster) != table.rows()) {
    throw InvalidInput("cluster", text("has ", count_of(size_of(*options.cluster), "row"),
                                       ", but X has ", table.rows(), "."));
  }
  const char* name = options.cluster ? "cluster" : "cov";
  if (options.positive)
    throw InvalidInput(name, "cannot go with positive, which has no inference.");
  if (needs_iteration(table)) refuse_sparse_width(table, name, "Leave it out.");
  if (table.is_wide())
    throw InvalidInput(name, "needs X to have at least as many rows as columns.");
}

void add_robust_covariance(OlsFit& fit, const Table& table, const OlsOptions& options, Team& team) {
  const Covariance kind = options.cluster ? Covariance::kCluster : options.cov;
  if (kind == Covariance::kClassical || !fit.retained) return;
  RetainedMoments& retained = *fit.retained;
  const Partition clusters =
      options.cluster ? number_clusters(table, *options.cluster) : Partition();
  retained.covariance = kind;
  retained.lags = options.lags.value_or(0);
  retained.clusters = clusters.parts;

  Whitening whitening(retained, team);
  const auto df = static_cast<double>(table.max_rank() - whitening.rank());
  if (df == 0) return;
  const ResidualMap residuals(fit, retained, whitening);
  const int power = (kind == Covariance::kHc2 ? 1 : 0) + (kind == Covariance::kHc3 ? 2 : 0);
  const bool whitens = power > 0 || fit.method != Method::kCholesky;
  const double factor = corrected_df(retained, static_cast<double>(table.samples()), df) /
                        table.weight_sum() / table.weight_sum();

  std::atomic<Index> self_fitted = 0;
  for (Index k = 0; k < table.targets(); ++k) {
    const double rms = retained.residual_rms[k] * residuals.scale[k];
    MatrixXd relative = MatrixXd::Identity(1 + whitening.rank(), 1 + whitening.rank());
    if (rms > kVanishingResiduals) {
      self_fitted = 0;
      const ScoreRecipe recipe{
          &table, &whitening.map, residuals.matrix.col(k) / rms, power, whitens, df, &self_fitted};
      relative = factor * whitened_gram(recipe, retained, clusters, team);
    }
    retained.relative_covariances.push_back(std::move(relative));
  }
  warn_of_doubts(fit, retained, whitening, self_fitted, team);
}

}  // namespace internal

std::string_view to_string(Covariance covariance) {
  return internal::kCovarianceNames.at(static_cast<std::size_t>(covariance));
}

Covariance parse_covariance(std::string_view name) {
  for (std::size_t k = 0; k < internal::kCovarianceNames.size(); ++k) {
    if (internal::kCovarianceNames[k] == name) return static_cast<Covariance>(k);
  }
  throw InvalidInput("cov",
                     internal::text(R"(must be "classical", "HC0", "HC1", "HC2", "HC3", "HAC" )",
                                    R"(or "cluster", but is ")", name, "\"."));
}

}  // namespace snapline
