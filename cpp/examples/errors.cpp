// Standard errors that allow for noise which grows with x, and a ridge fit that tunes itself.
#include <snapline/snapline.h>

#include <cmath>
#include <exception>
#include <iostream>

int main() try {
  constexpr Eigen::Index kRows = 200;
  const Eigen::VectorXd x = Eigen::VectorXd::LinSpaced(kRows, 0, 10);
  const Eigen::VectorXd y = 1 + 2 * x.array() + x.array() * (100 * x.array()).sin();

  snapline::OlsOptions robust;
  robust.cov = snapline::Covariance::kHc3;
  const snapline::OlsFit fit = snapline::ols({x, y}, robust);
  const snapline::Inference inference = fit.inference();

  const double error = inference.standard_errors()(0);
  std::cout << "slope " << fit.coef(0) << " +- " << error << ", t = " << inference.t_values()(0)
            << " on " << inference.degrees_of_freedom() << " degrees of freedom\n"
            << "AIC " << fit.statistics().aic(0) << ", largest Cook's distance "
            << fit.diagnostics({x, y}).cooks_distance.maxCoeff() << "\n";

  const snapline::RidgeCvFit tuned = snapline::ridge_cv({x, y});
  std::cout << "leave-one-out picks alpha " << tuned.alpha << ", df " << tuned.analysis().df
            << "\n";
  return std::abs(fit.coef(0) - 2) < 2 * error ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
