// Polynomials in 1/z: their roots, and the second-order sections that those make.
#pragma once
#include <phasor/ops/iir_tables.hpp>

namespace phasor::detail {

// A point of the z-plane. Unlike `complex`, it computes in long double too.
template <class Real>
struct z_point {
  Real re, im = 0;

  Real norm() const { return re * re + im * im; }
  z_point inverse() const { return {re / norm(), -im / norm()}; }
  z_point operator+(z_point z) const { return {re + z.re, im + z.im}; }
  z_point operator-(z_point z) const { return {re - z.re, im - z.im}; }
  z_point operator*(z_point z) const { return {re * z.re - im * z.im, re * z.im + im * z.re}; }
};

// gain times the product of (lead - root / z). `lead` is 1, or 0 for a delay. A root above the real axis stands for its
// conjugate too.
template <class Real>
struct factored {
  struct factor {
    z_point<Real> root;
    Real lead = 1;
    std::size_t place = 0;  // in the order of finding
  };
  std::vector<factor> factors;
  Real gain = 1;

  void add(Real re, Real im = 0) { factors.push_back({{re, std::abs(im)}, 1, factors.size()}); }

  int degree() const {
    int sum = 0;
    for (const factor& one : factors) sum += one.root.im == 0 ? 1 : 2;
    return sum;
  }

  // Removes the first factor of least cost and its partner, which is its conjugate or the next such real factor.
  // Returns the first, and writes their product.
  template <class Cost>
  factor take_pair(const Cost& cost, double& c0, double& c1, double& c2) {
    const auto take = [&](bool only_real) {
      auto best = factors.end();
      for (auto one = factors.begin(); one != factors.end(); ++one)
        if ((!only_real || one->root.im == 0) && (best == factors.end() || cost(*one) < cost(*best))) best = one;
      const factor taken = *best;
      factors.erase(best);
      return taken;
    };
    const factor first = take(false),
                 second = first.root.im == 0 ? take(true) : factor{{first.root.re, -first.root.im}};
    const Real scale = factors.empty() ? gain : 1;
    c0 = static_cast<double>(scale * first.lead * second.lead);
    c1 = static_cast<double>(0 - scale * (first.lead * second.root.re + second.lead * first.root.re));
    c2 = static_cast<double>(scale * (first.root * second.root).re);
    return first;
  }
};

// As in SciPy's `zpk2sos`, the sharpest poles choose the zeros nearest to them first. SciPy also puts the
// `sharpest_last`; otherwise the sections keep the poles' order, reversed.
template <class Real, class Section = second_order_section>
std::vector<Section> paired_sections(factored<Real> zeros, factored<Real> poles, bool sharpest_last) {
  const int count = greater(ceil_div(greater(zeros.degree(), poles.degree()), 2), 1);
  while (zeros.degree() < 2 * count) zeros.add(0);
  while (poles.degree() < 2 * count) poles.add(0);
  std::vector<Section> sections;
  decltype(poles.factors) paired;
  while (!poles.factors.empty()) {
    Section row{};
    const auto pole = poles.take_pair([](const auto& one) { return -one.root.norm(); }, row.a0, row.a1, row.a2);
    const auto distance = [&](const auto& one) { return pole.root.norm() > 0 ? (one.root - pole.root).norm() : 0; };
    zeros.take_pair(distance, row.b0, row.b1, row.b2);
    auto position = sections.begin();
    for (const auto& other : paired) position += !sharpest_last && other.place > pole.place;
    sections.insert(position, row);
    paired.push_back(pole);
  }
  return sections;
}

// Divides a root and its conjugate out of p, if the remainder is negligible beside the quotient.
template <class Real>
bool divides_out(std::vector<Real>& p, z_point<Real> root, Real tolerance) {
  const std::size_t degree = root.im == 0 ? 1 : 2;
  if (p.size() <= degree) return false;
  std::vector<Real> quotient = p;
  Real size = 0;
  for (std::size_t i = 0; i + degree < p.size(); ++i) {
    size += std::abs(quotient[i]);
    quotient[i + 1] += static_cast<Real>(degree) * root.re * quotient[i];
    if (degree == 2) quotient[i + 2] -= root.norm() * quotient[i];
  }
  Real remainder = 0;
  for (std::size_t i = 0; i < degree; ++i) remainder += std::abs(quotient.back()), quotient.pop_back();
  if (const bool is_negligible = remainder <= tolerance * size; !is_negligible) return false;
  p.swap(quotient);
  return true;
}

// Roots at 1 and -1 are often repeated, and then only division finds them exactly.
template <class Real>
void move_roots_at_ends(std::vector<Real>& p, factored<Real>& found) {
  for (const Real end : {Real{1}, Real{-1}})
    while (divides_out<Real>(p, {end}, std::numeric_limits<Real>::epsilon())) found.add(end);
}

// Moves a root from p to `found`, if Newton's method finds one from z. Division is stable only for roots within the
// unit circle, so one outside is sought as its reciprocal, in the reversed polynomial.
template <class Real>
void seek_root(std::vector<Real>& p, z_point<Real> z, factored<Real>& found) {
  bool is_reversed = false;
  const auto reverse = [&] { p = std::vector<Real>(p.rbegin(), p.rend()), is_reversed = !is_reversed; };
  const Real longest_step = Real{4} / static_cast<Real>(p.size());
  Real tolerance = std::numeric_limits<Real>::epsilon();
  for (int step = 0; step < 100; ++step, tolerance *= Real{1.1}) {
    if (const bool is_real = divides_out<Real>(p, {z.re}, tolerance); is_real || divides_out(p, z, tolerance)) {
      if (is_real) z.im = 0;
      if (is_reversed) found.gain *= is_real ? -z.re : z.norm(), z = z.inverse();
      found.add(z.re, z.im);
      break;
    }
    z_point<Real> value{0}, slope{0};
    for (const Real coefficient : p) slope = slope * z + value, value = value * z + z_point<Real>{coefficient};
    const z_point<Real> change = value * slope.inverse();
    z = z - change * z_point<Real>{lesser<Real>(1, longest_step / std::sqrt(change.norm()))};
    if (z.norm() > 1) z = z.inverse(), reverse();
  }
  if (is_reversed) reverse();
}

// Each root is divided out as it is found. So the factors multiply back to p even where a repeated root leaves each of
// them uncertain. The searches start a golden angle apart, which keeps the roots that are left spread round the circle:
// otherwise the coefficients of a long filter would grow exponentially, here and in the cascade.
template <class Real>
factored<Real> factors_of(std::vector<Real> p) {
  factored<Real> found;
  Real negligible = 0;
  for (const Real coefficient : p)
    negligible = greater(negligible, std::abs(coefficient) * std::numeric_limits<Real>::epsilon());
  while (p.size() > 1 && std::abs(p.back()) <= negligible) p.pop_back();
  for (; p.size() > 1 && std::abs(p.front()) <= negligible; p.erase(p.begin())) found.factors.push_back({{-1}, 0});
  move_roots_at_ends(p, found);

  const auto most_searches = static_cast<int>(2 * p.size()) + 20;
  for (int search = 1; p.size() > 1 && search < most_searches; ++search) {
    const Real angle = std::fmod(Real{1.94161103872546657} * search, Real{3.14159265358979324});
    seek_root<Real>(p, {std::cos(angle), std::sin(angle)}, found);
  }
  found.gain *= p[0];
  return found;
}

// Whether the sections' numerators, or their denominators, multiply to p.
template <class Section, class Real>
bool multiply_to(const std::vector<Section>& sections, bool numerators, const std::vector<Real>& p) {
  std::vector<Real> product(greater(2 * sections.size() + 1, p.size()) + 2);
  product[2] = 1;
  for (const auto& [b0, b1, b2, a0, a1, a2] : sections)
    for (std::size_t i = product.size() - 1; i >= 2; --i)
      product[i] = numerators ? b0 * product[i] + b1 * product[i - 1] + b2 * product[i - 2]
                              : a0 * product[i] + a1 * product[i - 1] + a2 * product[i - 2];
  Real error = 0, size = 0;
  for (std::size_t i = 0; i + 2 < product.size(); ++i) {
    const Real wanted = i < p.size() ? p[i] : 0;
    error += std::abs(product[i + 2] - wanted), size += std::abs(wanted);
  }
  return error <= size * Real{1e-13};
}

// b / a as sections, for polynomials of one length with a[0] = 1; or none if the direct form suits it better. Many
// sections lose accuracy, which is worth it only where feedback from recent outputs would make the direct form slow.
// And sections always feed back, so they would keep a NaN that an FIR filter forgets.
template <class Real>
auto sections_of(const std::vector<Real>& b, const std::vector<Real>& a) {
  using Sections = decltype(paired_sections<Real>({}, {}, false));
  const auto rounded = [](Real number) { return static_cast<double>(number); };
  const std::size_t order = a.size() - 1;
  std::size_t shortest_lag = 1;
  while (shortest_lag <= order && a[shortest_lag] == 0) ++shortest_lag;
  if (shortest_lag > order || order > (shortest_lag < 16 ? 64 : 16)) return Sections{};
  if (order == 2) return Sections{{rounded(b[0]), rounded(b[1]), rounded(b[2]), 1, rounded(a[1]), rounded(a[2])}};
  Sections rows = paired_sections(factors_of(b), factors_of(a), false);
  bool is_sound = multiply_to(rows, true, b) && multiply_to(rows, false, a);
  for (const auto& row : rows) is_sound = is_sound && row.a0 != 0;  // a huge pole is taken for a delay
  return is_sound ? rows : Sections{};
}

// Whether no root of p, whose p[0] is 1, lies beyond a `radius` above 1: the Schur-Cohn test, which needs no roots.
template <class Real>
bool has_roots_within(Real radius, std::vector<Real> p) {
  Real scale = 1, size = 0;
  for (const Real coefficient : p) size += std::abs(coefficient);
  if (size < 1 + radius) return true;  // out there, the other terms cannot cancel the first
  factored<Real> on_the_circle;
  move_roots_at_ends(p, on_the_circle);
  for (Real& coefficient : p) coefficient /= scale, scale *= radius;
  for (; p.size() > 1; p.pop_back()) {
    const Real reflection = p.back(), divisor = 1 - reflection * reflection;
    if (const bool is_within = divisor > 0; !is_within) return false;
    for (std::size_t i = 1, k = p.size() - 2; i <= k && reflection != 0; ++i, --k) {
      const Real first = p[i], second = p[k];
      p[i] = (first - reflection * second) / divisor;
      p[k] = (second - reflection * first) / divisor;
    }
  }
  return true;
}

}  // namespace phasor::detail
