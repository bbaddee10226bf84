#include <snapline/ols.h>

#include <iostream>

int main() {
  const Eigen::Vector4d x{0, 1, 2, 3};
  const Eigen::Vector4d y{1.1, 3.0, 5.0, 7.1};

  const snapline::OlsFit fit = snapline::ols({x, y});

  std::cout << "y = " << fit.intercept(0) << " + " << fit.coef(0) << " x\n";
  std::cout << "at 10: " << fit.predict(Eigen::MatrixXd{{10.0}}) << "\n";
}
