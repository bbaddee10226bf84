// Fits every model to readings that the program holds in a buffer of its own, and checks each
// against the gains that made them.
#include <snapline/snapline.h>

#include <cstdlib>
#include <iostream>
#include <vector>

namespace {

constexpr Eigen::Index kReadings = 50'000;
constexpr Eigen::Index kSensors = 12;

using Readings = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

bool calibrate() {
  std::vector<float> buffer(kReadings * kSensors);
  Eigen::Map<Readings> readings(buffer.data(), kReadings, kSensors);
  readings.setRandom();
  const Eigen::VectorXd gains = Eigen::VectorXd::LinSpaced(kSensors, -1, 2);
  const Eigen::VectorXd output =
      readings.cast<double>() * gains + 0.01 * Eigen::VectorXd::Random(kReadings);
  const snapline::Data data{readings, output};

  snapline::ElasticNetOptions sparse;
  sparse.alpha = 1e-4;
  snapline::Execution execution;
  execution.threads = 2;

  bool recovered = true;
  const auto report = [&](const char* name, const snapline::LinearFit& fit) {
    const double error = (fit.coef - gains).cwiseAbs().maxCoeff();
    std::cout << name << " by " << to_string(fit.method) << ": off by " << error << "\n";
    recovered = recovered && error < 1e-3;
  };
  report("ols", snapline::ols(data, {}, execution));
  report("ridge", snapline::ridge(data, {}, execution));
  snapline::LassoOptions bounded;
  bounded.bound = gains.lpNorm<1>();
  report("lasso", snapline::lasso(data, bounded, execution));
  report("elastic net", snapline::elastic_net(data, sparse, execution));
  report("tls", snapline::tls(data, {}, execution));
  report("dls", snapline::dls(data, {}, execution));
  return recovered;
}

}  // namespace

int main() {
  try {
    return calibrate() ? EXIT_SUCCESS : EXIT_FAILURE;
  } catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
    return EXIT_FAILURE;
  }
}
