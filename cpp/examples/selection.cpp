// Finds the few words that move a score, among thousands, from a sparse matrix of counts.
#include <snapline/elastic_net_cv.h>

#include <cmath>
#include <cstdlib>
#include <iostream>
#include <random>
#include <vector>

namespace {

bool select_words() {
  constexpr int kTexts = 3000;
  constexpr int kWords = 5000;
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the output should repeat
  std::uniform_real_distribution<double> uniform;

  std::vector<Eigen::Triplet<double>> words;
  for (int text = 0; text < kTexts; ++text) {
    for (int k = 0; k < 20; ++k) {
      words.emplace_back(text, static_cast<int>(std::pow(kWords, uniform(random))), 1);
    }
  }
  Eigen::SparseMatrix<double> x(kTexts, kWords);
  x.setFromTriplets(words.begin(), words.end());
  Eigen::VectorXd y = 2 * x.col(7) - x.col(40);
  for (double& score : y) score += uniform(random);

  snapline::LassoCvOptions options;
  options.standardize = true;
  options.cv.folds = 10;
  options.cv.rule = snapline::CrossValidation::Rule::kOneStandardError;
  const snapline::ElasticNetCvFit fit = snapline::lasso_cv({x, y}, options);

  std::cout << "alpha " << fit.alpha << " keeps " << fit.path.df(fit.curve().at_one_standard_error)
            << " words: word 7 has " << fit.coef(7) << ", word 40 has " << fit.coef(40) << "\n";
  return fit.converged && std::abs(fit.coef(7) - 2) < 0.2;
}

}  // namespace

int main() {
  try {
    return select_words() ? EXIT_SUCCESS : EXIT_FAILURE;
  } catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
    return EXIT_FAILURE;
  }
}
