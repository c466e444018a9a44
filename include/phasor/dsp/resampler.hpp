// From one sample rate to another, for whole signals and for chunks.
#pragma once
#include <phasor/dsp/firwin.hpp>
#include <phasor/dsp/stream_buffer.hpp>
#include <phasor/ops/resampling.hpp>

namespace phasor {

/// A polyphase sample-rate converter, equal to SciPy's `resample_poly` with zeros beyond the signal's ends. Equal rates
/// copy the signal. Making one designs its filter, which copies share.
class resampler {
 public:
  /// With SciPy's filter: 20 * max(up, down) + 1 taps under a Kaiser window with beta 5. Throws `argument_error` for a
  /// rate below 1, or if `up()` or `down()` would be over 2^20.
  resampler(index_t from_rate, index_t to_rate) : op_{planned(from_rate, to_rate, nullptr)} {}

  /// With a low-pass filter of unit gain at the rate from_rate * up(), like an array as SciPy's `window`. Its tap
  /// (size - 1) / 2 is taken for its centre.
  resampler(index_t from_rate, index_t to_rate, const window& taps) : op_{planned(from_rate, to_rate, &taps)} {}

  /// The upsampling factor: the numerator of to_rate / from_rate in lowest terms.
  index_t up() const { return op_.up; }
  /// The downsampling factor: the denominator of to_rate / from_rate in lowest terms.
  index_t down() const { return op_.down; }

  /// The length of the result for this many samples: samples * up() / down(), rounded up.
  index_t length(index_t samples) const {
    detail::require_at_least(0, samples, "resampler", "the number of samples");
    return detail::ceil_div(detail::checked_size("resampler", samples, up(), op_.first_tick) - op_.first_tick, down());
  }

  /// Resamples the last axis: real or complex [..., samples] to [..., length(samples)]. Integers are taken as reals.
  template <expression X>
  auto operator()(const X& x) const {
    return along<-1>(x);
  }
  void operator()(detail::non_array) const;  // gives advice, and does not compile

  /// Resamples an axis, whose extent n becomes `length(n)`.
  template <int Axis, expression X>
  auto along(const X& x) const {
    constexpr int axis = detail::axis_from_end<Axis, X::rank>();
    return part_of<axis>(x, op_.first_tick, length(x.extent(axis)));
  }

 private:
  template <executor, int, class>
  friend class resample_stream;

  static constexpr index_t largest_factor = 1 << 20;

  template <int Axis, class X>
  auto part_of(const X& x, index_t first_tick, index_t outputs) const {
    return detail::resampled<Axis>({op_.phases, op_.up, op_.down, first_tick, outputs, op_.transpose}, x);
  }

  [[gnu::cold]] static detail::resampling_op planned(index_t from_rate, index_t to_rate, const window* taps) {
    using namespace detail;
    if (lesser(from_rate, to_rate) < 1)
      fail<argument_error>({"resampler: the rate to convert ", from_rate < 1 ? "from" : "to",
                            " must be at least 1, not ", from_rate < 1 ? from_rate : to_rate});
    index_t common = from_rate;
    for (index_t rest = to_rate; rest != 0;) rest = std::exchange(common, rest) % rest;
    const index_t up = to_rate / common, down = from_rate / common, factor = greater(up, down);
    if (factor > largest_factor)
      fail<argument_error>({"resampler: the rates ", from_rate, " and ", to_rate, " have the ratio ", down, " to ", up,
                            ", and a term over ", largest_factor, " needs too large a filter"});
    if (factor == 1) return {table{{1.0}}, 1, 1, 0, 0};

    const window filter = taps ? *taps
                               : firwin(20 * factor + 1, {.high = 1, .sample_rate = 2 * static_cast<double>(factor)},
                                        kaiser(20 * factor + 1, 5, symmetry::symmetric));
    // SciPy delays the filter until its centre falls on an output. The same zeros make a NaN reach the same outputs.
    const index_t centre = (filter.size() - 1) / 2, delay = down - centre % down;
    const index_t each = ceil_div(delay + filter.size(), up);
    std::vector<double> phases = zeroed_table("resampler", up, each);
    index_t tick = delay;
    for (const double tap : filter.samples()) phases[place_of_tap(tick++, up, each)] = tap * static_cast<double>(up);
    return {table{std::move(phases)}, static_cast<int>(up), static_cast<int>(down), delay + centre, 0};
  }

  detail::resampling_op op_;
};

/// Applies a `resampler` to a signal that arrives in chunks. The pushes and the flush together are bit-identical to the
/// result for the whole signal. For samples other than `float`, name the type in full, as in
/// `resample_stream<Executor, BatchRank, complex<float>>`.
template <executor Executor, int BatchRank = 0, class Sample = float>
class resample_stream {
  static_assert(detail::floating<Sample>, "phasor: a stream works in float, double or a complex type.");

 public:
  /// A stream of chunks [batch..., samples]. A push grows the buffer only if its chunk is longer than `largest_chunk`
  /// and than all before it. Throws `shape_error` for a negative `largest_chunk`.
  resample_stream(const Executor& ex, const resampler& by, const shape<BatchRank>& batch = {},
                  index_t largest_chunk = 0)
      : ex_{ex}, by_{by}, buffer_{batch}, kept_{ex, buffer_.shape_for(by.op_.taps() - 1)} {
    detail::require_at_least(0, largest_chunk, "resample_stream", "the largest chunk");
    buffer_.rows(ex, detail::checked_size("resample_stream", 1, kept_.extent(-1), largest_chunk));
    reset();
  }

  /// Takes a chunk [batch..., samples], and returns the samples whose inputs have all arrived, which may be none. They
  /// are lazy, and valid until the next push or flush. Throws `shape_error` for another batch shape.
  template <expression Chunk>
  auto push(const Chunk& chunk) {
    const index_t ticks = detail::checked_size("resample_stream", chunk.extent(-1), by_.up());
    const auto signal = buffer_.gather("resample_stream", ex_, kept_, chunk);
    const auto result = outputs_before(ticks, signal);
    assign(ex_, kept_, slice(signal, chunk.extent(-1), end));
    next_tick_ += result.extent(-1) * by_.down() - ticks;
    return result;
  }

  /// Returns the samples that were held back, and resets the stream.
  auto flush() {
    const auto signal = buffer_.rows(ex_, kept_.extent(-1));
    assign(ex_, signal, kept_);
    const auto result = outputs_before(by_.op_.first_tick, signal);
    reset();
    return result;
  }

  /// Discards the state, for a new signal.
  void reset() {
    assign(ex_, kept_, Sample{});
    next_tick_ = by_.op_.first_tick;
  }

 private:
  // Ticks count from the end of what is kept, with which `signal` starts.
  template <class Signal>
  auto outputs_before(index_t tick, const Signal& signal) const {
    const index_t outputs = detail::ceil_div(detail::greater<index_t>(tick - next_tick_, 0), by_.down());
    return by_.part_of<-1>(signal, next_tick_ + kept_.extent(-1) * by_.up(), outputs);
  }

  Executor ex_;
  resampler by_;
  detail::stream_buffer<Sample, BatchRank> buffer_;
  tensor<Sample, BatchRank + 1> kept_;
  index_t next_tick_ = 0;  // of the next output
};

}  // namespace phasor
