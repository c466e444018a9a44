// Each mistake is compiled alone. The comment after its name is the text that the first error must contain.
#include "support/executor.hpp"

struct host_only {
  float operator()(float x) const { return x; }
};

struct host_only_step {
  float operator()(float& total, float value) const { return total += value; }
};

struct host_only_pair {
  float operator()(float a, float b) const { return a + b; }
};

// A step that copies its state gets a warning. A right one gets none, and is compiled only as it is called.
template <auto Step>
constexpr bool is_warned_of = ph::detail::copies_state<decltype(Step), float, float>;
static_assert(is_warned_of<host_only_pair{}>);
static_assert(is_warned_of<[](const auto& total, float value) { return total + value; }>);
static_assert(!is_warned_of<[](float& total, auto value) { return total += value; }>);
static_assert(!is_warned_of<[]<class Value>(auto& total, Value value) { return total += value; }>);
static_assert(!is_warned_of<[](auto&& total, auto value) { return std::forward<decltype(total)>(total) += value; }>);

// A user's own overload wins over the advice, even with an argument to convert.
template <class Values, class Lengths>
int operator*(const ph::ragged<Values, Lengths>& batch, double gain);
static_assert(std::is_same_v<decltype(ph::ragged{ph::hann(4), ph::sum(ph::iota(2))} * 2), int>);

// NOLINTNEXTLINE(misc-use-internal-linkage): nvcc would drop an unused function before compiling its kernels
void mistake([[maybe_unused]] const test_executor& ex, [[maybe_unused]] const ph::tensor<float, 2>& x,
             [[maybe_unused]] std::vector<float>& host) {
#if defined(RANK_OF_SHAPE)  // a shape takes exactly as many extents as its rank
  ph::tensor<float, 3>{ex, {2, 3}};
#elif defined(RANK_OF_DESTINATION)      // the expression has a higher rank than its destination
  ph::assign(ex, x, ph::frame(x, 2, 1));
#elif defined(RANK_OF_AXIS)             // rank is too low for this axis
  ph::slice<2>(x, 0, 1);
#elif defined(RANK_OF_FRAMES)           // overlap_add takes
  ph::overlap_add(ph::hann(4), 2);
#elif defined(COMPLEX_INTO_REAL)        // would drop an imaginary or fractional part
  ph::assign(ex, x, ph::fft(x));
#elif defined(COMPLEX_ORDER)            // not defined for complex values
  ph::fft(x) > 0;
#elif defined(COMPLEX_RFFT)             // rfft takes real values
  ph::rfft(ph::fft(x));
#elif defined(WRONG_FUNCTOR)            // this function cannot be called
  ph::map(host_only{}, ph::fft(x));
#elif defined(REPEATED_AXIS)            // an axis is named twice
  ph::sum<1, -1>(x);
#elif defined(INCOMPLETE_PERMUTATION)   // permute must name each axis once
  ph::permute<1>(x);
#elif defined(COMPLEX_MAXIMUM)          // only real values have an order
  ph::max(ph::fft(x));
#elif defined(WRONG_STEP)               // this step cannot be called
  ph::recur(host_only{}, 0.0, x);
#elif defined(RANK_OF_WEIGHTS)          // beamform takes weights of shape
  ph::beamform(ph::frame(x, 2, 1), x);
#elif defined(PRECISION_OF_CHUNK)       // this stream works in float
  ph::stft_stream{ex, ph::framing{16, {.hop = 4}}, ph::shape{2}}.push(ph::cast<double>(x));
#elif defined(COUNT_OF_SIZES)           // give one size for each axis
  ph::fftn<0>(x, ph::fixed<4, 4>);
#elif defined(CONST_DESTINATION)        // a view of const elements
  ph::assign(ph::host_executor{}, ph::view(std::as_const(host)), 0);
#elif defined(LAZY_DESTINATION)         // a destination is a tensor, a view, or a slice of one
  ph::assign(ex, x * 2, x);
#elif defined(UNEVEN_TIE)               // as many destinations as results
  ph::assign(ex, ph::tie(x, x), x);
#elif defined(TEMPORARY_VIEW)           // a view of a temporary container would dangle
  ph::view(std::vector<float>(4));
#elif defined(UNSUPPORTED_LENGTH)       // pass any other length as a plain integer
  ph::rfft(x, ph::fixed<1103>);
#elif defined(DEVICE_VIEW_ON_HOST)      // the host executor cannot reach a device view
  ph::evaluate(ph::host_executor{}, ph::device_view(host.data(), {4}));
#elif defined(HOST_VIEW_ON_GPU)         // a GPU executor cannot reach this host view
  ph::assign(ex, x, ph::view(host) * 2);
#elif defined(RECURRENCE_AS_OPERAND)    // take its .values
  ph::evaluate(ex, x * ph::wiener_mask(x, 1.0));
#elif defined(RECURRENCE_ASSIGNED)      // take its .values
  ph::assign(ex, x, ph::wiener_mask(x, 1.0));
#elif defined(RECURRENCE_EVALUATED)     // take its .values
  ph::evaluate(ex, ph::wiener_mask(x, 1.0));
#elif defined(RAGGED_AS_OPERAND)        // does not take a ragged batch
  ph::evaluate(ex, ph::rfft(ph::ragged{x, ph::iota(2)}));
#elif defined(VECTOR_AS_OPERAND)        // so pass view
  ph::evaluate(ex, ph::where(x > 0, x, host));
#elif defined(FUNCTION_AS_OPERAND)      // so call it
  ph::evaluate(ex, x * ph::hann);
#elif defined(FUNCTION_AS_WINDOW)       // a window needs its length
  ph::framing{16, {.hop = 4, .window = ph::hann}};
#elif defined(AXIS_AS_ARGUMENT)         // write sum<-1>
  ph::evaluate(ex, ph::sum(x, -1));
#elif defined(NO_EXECUTOR)              // pass an executor first: assign
  ph::assign(x, x * 2);
#elif defined(TENSOR_WITHOUT_EXECUTOR)  // pass an executor first, as in tensor
  ph::tensor<float, 2>{{2, 3}};
#elif defined(NO_FRAMING)               // pass a framing
  ph::evaluate(ex, ph::stft(x, 512, 128));
#elif defined(REAL_INDICES)             // indices are integers
  ph::evaluate(ex, ph::take(x, ph::iota(2) * 0.5));
#elif defined(AXIS_OF_GATHER)           // write take<-1>
  ph::evaluate(ex, ph::take(x, ph::iota(2), 0));
#elif defined(RANK_OF_FILTER_STATE)     // initial state is a number, or an array
  ph::butterworth(2, {.high = 0.1})(x, ph::iota(2));
#elif defined(FILTER_AFTER_SIGNAL)      // the filter comes first
  ph::filtfilt(x, ph::butterworth(2, {.high = 0.1}));
#elif defined(COPIED_STATE)             // take the state by a reference
  ph::recur([](auto total, auto value) { return total += value; }, 0.0, x);
#elif defined(GRADIENT_OF_RECUR)        // recur has no gradient
  ph::vjp([](const auto& a) { return ph::recur(host_only_step{}, 0.0, a).values; }, x, x);
#elif defined(GRADIENT_OF_REDUCE)       // reduce has no gradient
  ph::grad([](const auto& a) { return ph::reduce(host_only_pair{}, 0, a); }, x);
#elif defined(GRADIENTS_EVALUATED)      // give a tuple
  ph::evaluate(ex, ph::vjp([](const auto& a) { return a * a; }, x, x));
#elif defined(PLAIN_FUNCTOR_GRADIENT)   // make its call operator a template
  ph::vjp([](const auto& v) { return ph::map(host_only{}, v); }, x, x);
#elif defined(DROPPED_DERIVATIVE)       // would drop a derivative
  ph::vjp([](const auto& v) { return ph::map([](auto a) { return static_cast<float>(a); }, v); }, x, x);
#elif defined(NVCC_HOST_ONLY_FUNCTOR)   // calling a __host__ function.*functor_must_be_marked_PHASOR_HOST_DEVICE
  ph::assign(ex, x, ph::map(host_only{}, x));
#elif defined(NVCC_HOST_ONLY_EPILOGUE)  // calling a __host__ function.*functor_must_be_marked_PHASOR_HOST_DEVICE
  ph::assign(ex, x, ph::map(host_only{}, ph::overlap_add(ph::irfft(x, ph::fixed<16>), 4)));
#elif defined(NVCC_HOST_ONLY_STEP)      // calling a __host__ function.*functor_must_be_marked_PHASOR_HOST_DEVICE
  ph::assign(ex, x, ph::recur(host_only_step{}, 0.0, x).values);
#elif defined(NVCC_HOST_ONLY_REDUCER)   // calling a __host__ function.*functor_must_be_marked_PHASOR_HOST_DEVICE
  ph::evaluate(ex, ph::reduce<-1>(host_only_pair{}, 0, x));
#endif
}
