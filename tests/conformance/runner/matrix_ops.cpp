// Each op of group `matrices` as public calls. Built for each executor, in single precision.
#include "tensors.hpp"

namespace conformance {

results run_matrix_op(const test_case& c) {
  const std::string& op = c.text("op");
  if (op == "matmul" || op == "solve") {
    const auto a = framed<complex>(c.input("a")), b = framed<complex>(c.input("b"));
    return {{"", op == "matmul" ? downloaded(ph::matmul(a, b)) : downloaded(ph::solve(a, b))}};
  }
  const auto X = batched<complex, 3>(c.input("spectrum"));
  if (op == "spatial_covariance") {
    if (c.is("inputs", "spectrum")) return {{"", downloaded(ph::spatial_covariance(X))}};
    return {{"", downloaded(ph::spatial_covariance(X, framed<real>(c.input("mask"))))}};
  }
  if (op != "mvdr") return {};
  const auto speech = batched<complex, 3>(c.input("speech")), noise = batched<complex, 3>(c.input("noise"));
  return {{"", downloaded(ph::beamform(X, ph::mvdr_weights(speech, noise, {.reference = c.integer("reference")})))}};
}

}  // namespace conformance
