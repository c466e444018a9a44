// The tables with which kernels run a recursive filter. They are worked out in long double, and rounded once.
#pragma once
#include <cmath>
#include <phasor/core/table.hpp>
#include <phasor/kernels/biquad_scan.hpp>

namespace phasor::detail {

// A row of SciPy's `sos`.
struct second_order_section {
  double b0, b1, b2, a0, a1, a2;

  bool operator==(const second_order_section&) const = default;
};

// The couplings grow as the square of the sections. Without them, a GPU does not cut a row into segments.
inline constexpr int most_coupled_sections = 32;

struct cascade_tables {
  table biquads;    // a `biquad` for each section
  table scales;     // see cascade_job
  table jumps;      // a `section_jumps` for each section
  table couplings;  // [jump_levels, to section, from section] of `state_jump`
};

struct term_tables {
  table lags, weights;
};

struct direct_tables {
  term_tables of_input, of_output;
  table steady;
};

// A filter in direct form has empty tables for a cascade. One in sections lists the terms of each, for its gradient.
struct iir_tables {
  cascade_tables cascade;
  direct_tables direct;
  int state_pairs;
  bool has_steady_state;

  bool has_sections() const { return cascade.scales.size() > 0; }
};

struct shared_iir_tables {
  keep_alive owner;

  const iir_tables& operator*() const { return *static_cast<const iir_tables*>(owner.get()); }
  const iir_tables* operator->() const { return &**this; }
  bool operator==(const shared_iir_tables& other) const { return owner.get() == other.owner.get(); }
};

template <class Tables>
shared_iir_tables shared(Tables tables) {
  return {keep_alive{std::make_shared<const Tables>(std::move(tables))}};
}

template <class Wide>
table rounded_table(const std::vector<Wide>& numbers) {
  return table{std::vector<double>(numbers.begin(), numbers.end())};
}

// A denominator that is no larger at z = 1 has a pole there.
inline constexpr double least_steady_denominator = 1e-15;

// Appends the transition matrix of `count` sections over 1, 2, 4, ... samples.
template <class Wide>
void append_jumps(std::vector<Wide>& to, const biquad<Wide>* sections, int count) {
  const int size = 2 * count;
  std::vector<Wide> power(size * size), square(size * size);
  for (int from = 0; from < size; ++from) {
    Wide sample = 0;
    power[from * size + from] = 1;
    for (int row = 0; row < size; row += 2)
      sections[row / 2].step(power[row * size + from], power[(row + 1) * size + from], sample);
  }
  for (int level = 0; level < jump_levels; ++level, power.swap(square)) {
    for (int row = 0; row < size; row += 2)
      for (int from = 0; from < size; from += 2)
        for (const int corner : {0, 1, size, size + 1}) to.push_back(power[row * size + from + corner]);
    // No section feeds an earlier one.
    for (int row = 0; row < size; ++row)
      for (int from = 0; from <= (row | 1); ++from) {
        Wide sum = 0;
        for (int via = from & ~1; via <= (row | 1); ++via) sum += power[row * size + via] * power[via * size + from];
        square[row * size + from] = sum;
      }
  }
}

// For sections whose a0 is 1.
template <class Section, class Wide = long double>
shared_iir_tables tables_of_sections(const std::vector<Section>& rows) {
  // SciPy gives the first section all of the gain, which a float may not hold. Powers of two spread it evenly.
  const auto count = static_cast<int>(rows.size());
  const auto gain_bits = [](const Section& row) {
    const double largest = greater(std::abs(row.b0), greater(std::abs(row.b1), std::abs(row.b2)));
    return largest == 0 ? 0 : std::ilogb(largest);
  };
  int all_bits = 0, bits_so_far = 0, scale_bits = 0;
  for (const Section& row : rows) all_bits += gain_bits(row);

  std::vector<biquad<Wide>> sections;
  std::vector<Wide> biquads, scales, jumps, couplings;
  Wide level = 1;  // of a section's steady input
  bool is_steady = true;
  for (int i = 0; i < count; ++i) {
    const int earlier_bits =
        std::exchange(scale_bits, (bits_so_far += gain_bits(rows[i])) - all_bits * (i + 1) / count);
    const Wide gain = std::ldexp(Wide{1}, earlier_bits - scale_bits);
    const Wide b0 = rows[i].b0 * gain, b1 = rows[i].b1 * gain, b2 = rows[i].b2 * gain, a1 = rows[i].a1, a2 = rows[i].a2;
    const Wide at_one = 1 + a1 + a2, at_minus_one = 1 - a1 + a2;
    const Wide shift = at_one < 0.5 && at_minus_one > 1 ? 1 : at_minus_one < 0.5 && at_one > 1 ? -1 : 0;
    const Wide u_to_u = -(2 * shift + a1), u_to_v = -((shift + a1) * shift + a2);
    is_steady = is_steady && at_one > least_steady_denominator;
    const Wide output = is_steady ? level * (b0 + b1 + b2) / at_one : 0, steady = output - b0 * level;
    const biquad<Wide>& section =
        sections.emplace_back(biquad<Wide>{b0,
                                           shift,
                                           2 * shift * b0 + b1 + u_to_u * b0,
                                           (shift * b0 + b1) * shift + b2 + u_to_v * b0,
                                           u_to_u,
                                           u_to_v,
                                           {steady, b2 * level - a2 * output + shift * steady}});
    level = output;

    biquads.insert(biquads.end(), {b0, shift, section.input_to_u, section.input_to_v, u_to_u, u_to_v});
    biquads.insert(biquads.end(), {section.steady.u, section.steady.v});
    scales.push_back(std::ldexp(1.0, clamped(scale_bits, -1000, 1000)));
    Wide u = 0, v = 0;
    for (int time = 0; time < longest_part; ++time) {
      Wide sample = time == 0;
      section.step(u, v, sample);
      jumps.insert(jumps.end(), {u, v});
    }
    append_jumps(jumps, &section, 1);
  }
  if (count <= most_coupled_sections) append_jumps(couplings, sections.data(), count);
  const table none = rounded_table<Wide>({});
  const cascade_tables cascade{rounded_table(biquads), rounded_table(scales), rounded_table(jumps),
                               rounded_table(couplings)};
  return shared(iir_tables{cascade, {{none, none}, {none, none}, none}, count, is_steady});
}

// For polynomials of one length, with a[0] = 1.
template <class Wide>
shared_iir_tables tables_of_terms(const std::vector<Wide>& b, const std::vector<Wide>& a) {
  const auto terms = [](const std::vector<Wide>& side, std::size_t first, int sign) {
    std::vector<Wide> lags, weights;
    for (std::size_t lag = first; lag < side.size(); ++lag)
      if (side[lag] != 0) lags.push_back(static_cast<Wide>(lag)), weights.push_back(sign * side[lag]);
    return term_tables{rounded_table(lags), rounded_table(weights)};
  };
  Wide above = 0, below = 0, later = 0;
  for (std::size_t lag = 0; lag < a.size(); ++lag) above += b[lag], below += a[lag];
  const bool is_steady = below > least_steady_denominator;
  std::vector<Wide> steady(a.size() / 2 * 2);
  for (std::size_t lag = a.size() - 1; lag > 0 && is_steady; --lag)
    steady[lag - 1] = later += b[lag] - a[lag] * above / below;
  const table none = rounded_table<Wide>({});
  const direct_tables direct{terms(b, 0, 1), terms(a, 1, -1), rounded_table(steady)};
  return shared(iir_tables{{none, none, none, none}, direct, static_cast<int>(a.size() / 2), is_steady});
}

}  // namespace phasor::detail
