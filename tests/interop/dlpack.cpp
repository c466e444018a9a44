// DLPack: what is accepted, what is refused, and who frees what.
#include <phasor/interop/dlpack.hpp>

#include "support/testing.hpp"

namespace dlpack_tests {
namespace {

#ifndef DLPACK_MAJOR_VERSION
// What DLPack 1.0 added, for an older header.
struct DLManagedTensorVersioned {
  struct {
    std::uint32_t major, minor;
  } version;
  void* manager_ctx;
  void (*deleter)(DLManagedTensorVersioned*);
  std::uint64_t flags;
  DLTensor dl_tensor;
};
#endif

constexpr DLDeviceType own_device = on_host ? kDLCPU : kDLCUDA;

// Another library's 2 by 3 tensor of 1 to 6, which counts its deletions.
template <class Managed>
struct producer {
  explicit producer(const test_executor& ex) : memory{ramp(ex, ph::shape{2, 3})} {
    managed.dl_tensor = {memory.data(), {own_device, 0}, 2, {kDLFloat, 32, 1}, extents, nullptr, 0};
    managed.manager_ctx = this;
    managed.deleter = [](Managed* self) { ++static_cast<producer*>(self->manager_ctx)->deletions; };
  }

  ph::tensor<float, 2> memory;
  std::int64_t extents[2]{2, 3};
  Managed managed{};
  int deletions = 0;
};

// Import reads no element, so this can stand for a GPU anywhere.
struct first_gpu {
  static constexpr ph::memory_space space = ph::memory_space::device;
  void synchronize() const {}
};

template <class T>
std::pair<int, int> code_and_bits() {
  T element{};
  DLManagedTensor* const exported = ph::to_dlpack(ph::host_executor{}, ph::host_view(&element, ph::shape<0>{}));
  const DLDataType type = exported->dl_tensor.dtype;
  CHECK(static_cast<void*>(ph::from_dlpack<T, 0>(ph::host_executor{}, exported->dl_tensor).data()) == &element);
  exported->deleter(exported);
  return {type.code, type.bits};
}

TEST_CASE("a DLTensor is viewed in place, with its strides and offset") {
  const test_executor ex;
  producer<DLManagedTensor> from{ex};
  DLTensor tensor = from.managed.dl_tensor;

  const auto x = ph::from_dlpack<float, 2>(ex, tensor);  // a view: the producer keeps its memory
  CHECK(x.data() == from.memory.data());
  CHECK(ph::to_vector(ex, x) == std::vector<float>{1, 2, 3, 4, 5, 6});

  std::int64_t extents[]{3, 2}, strides[]{-1, 3};
  tensor.shape = extents, tensor.strides = strides, tensor.byte_offset = 8;
  CHECK(ph::to_vector(ex, ph::from_dlpack<float, 2>(ex, tensor)) == std::vector<float>{3, 6, 2, 5, 1, 4});

  extents[0] = 1, strides[0] = INT64_MAX;
  ph::assign(ex, ph::from_dlpack<float, 2>(ex, tensor), 60);
  CHECK(ph::to_vector(ex, x) == std::vector<float>{1, 2, 60, 4, 5, 60});

  extents[0] = 0, tensor.data = nullptr;
  CHECK(ph::from_dlpack<float, 2>(ex, tensor).shape() == ph::shape{0, 2});
  CHECK(from.deletions == 0);
}

TEST_CASE("a tensor that is not what was asked for is refused, and stays its producer's") {
  const test_executor ex;
  producer<DLManagedTensor> from{ex};
  DLTensor& tensor = from.managed.dl_tensor;
  const auto take = [&] { return ph::from_dlpack<float, 2>(ex, &from.managed); };

  CHECK_REFUSED(ph::argument_error, "holds float32, not float64", ph::from_dlpack<double, 2>(ex, &from.managed));
  CHECK_REFUSED(ph::argument_error, "holds float32, not int32", ph::from_dlpack<int, 2>(ex, tensor));
  CHECK_REFUSED(ph::shape_error, "rank 2, not 1", ph::from_dlpack<float, 1>(ex, tensor));
  CHECK_REFUSED(ph::argument_error, "null", ph::from_dlpack<float, 2>(ex, static_cast<DLManagedTensor*>(nullptr)));

  const DLTensor good = tensor;
  std::int64_t negative[]{2, -3}, huge[]{INT64_MAX / 2, 1};
  tensor.dtype.lanes = 4;
  CHECK_REFUSED(ph::argument_error, "float32x4", take());
  tensor = good, tensor.dtype.code = 200;
  CHECK_REFUSED(ph::argument_error, "type code 200", take());
  tensor = good, tensor.device.device_type = kDLROCM;
  CHECK_REFUSED(ph::argument_error, "device type 10", take());
  tensor = good, tensor.shape = nullptr;
  CHECK_REFUSED(ph::argument_error, "shape is null", take());
  tensor = good, tensor.shape = negative;
  CHECK_REFUSED(ph::shape_error, "negative", take());
  tensor = good, tensor.strides = huge;
  CHECK_REFUSED(ph::shape_error, "overflow", take());
  tensor = good, tensor.byte_offset = 2;
  CHECK_REFUSED(ph::argument_error, "aligned", take());
  tensor = good, tensor.data = nullptr;
  CHECK_REFUSED(ph::argument_error, "null", take());
  CHECK(from.deletions == 0);
}

TEST_CASE("a tensor must be where its executor can reach it") {
  float value = 0;
  const auto on = [&](DLDeviceType type, int id) {
    return DLTensor{&value, {type, id}, 0, {kDLFloat, 32, 1}, nullptr, nullptr, 0};
  };
  const ph::host_executor host;
  CHECK(ph::from_dlpack<float, 0>(first_gpu{}, on(kDLCUDA, 0)).space() == ph::memory_space::device);
  CHECK(ph::from_dlpack<float, 0>(first_gpu{}, on(kDLCUDAManaged, 0)).data() == &value);
  CHECK(ph::from_dlpack<float, 0>(host, on(kDLCUDAManaged, 0)).data() == &value);
  CHECK(ph::from_dlpack<float, 0>(host, on(kDLCUDAHost, 0)).space() == ph::memory_space::host);
  CHECK_REFUSED(ph::argument_error, "on cuda:1, but the executor is on cuda:0",
                ph::from_dlpack<float, 0>(first_gpu{}, on(kDLCUDA, 1)));
  CHECK_REFUSED(ph::argument_error, "on the host, but", ph::from_dlpack<float, 0>(first_gpu{}, on(kDLCPU, 0)));
  CHECK_REFUSED(ph::argument_error, "executor is on the host", ph::from_dlpack<float, 0>(host, on(kDLCUDA, 0)));
  CHECK_REFUSED(ph::argument_error, "not in the executor's memory",
                ph::to_dlpack(first_gpu{}, ph::host_view(&value, {1})));
}

TEST_CASE("a managed tensor is deleted once, after the last expression that reads it") {
  const test_executor ex;
  producer<DLManagedTensor> from{ex};
  DLManagedTensor* const managed = &from.managed;
  DLManagedTensor* result = nullptr;
  {
    const auto doubled = 2 * ph::from_dlpack<float, 2>(ex, managed);  // now phasor calls the deleter
    result = ph::to_dlpack(ex, ph::evaluate(ex, doubled));            // and the consumer calls this one's
    CHECK(from.deletions == 0);
  }
  CHECK(from.deletions == 1);
  CHECK(ph::to_vector(ex, ph::from_dlpack<float, 2>(ex, result)) == std::vector<float>{2, 4, 6, 8, 10, 12});

  managed->deleter = nullptr;
  CHECK(ph::from_dlpack<float, 2>(ex, managed).size() == 6);
}

TEST_CASE("an export describes a slice, and keeps its tensor's memory until it is deleted") {
  const test_executor ex;
  DLManagedTensor* exported = nullptr;
  std::weak_ptr<void> memory;
  {
    const auto x = ramp(ex, ph::shape{2, 3});
    memory = x.storage();
    exported = ph::to_dlpack(ex, ph::flip(x));
    CHECK(static_cast<std::byte*>(exported->dl_tensor.data) + exported->dl_tensor.byte_offset ==
          static_cast<void*>(x.data() + 2));
  }
  const DLTensor& tensor = exported->dl_tensor;
  CHECK(tensor.device.device_type == own_device);
  REQUIRE(tensor.ndim == 2);
  CHECK(std::vector(tensor.shape, tensor.shape + 2) == std::vector<std::int64_t>{2, 3});
  CHECK(std::vector(tensor.strides, tensor.strides + 2) == std::vector<std::int64_t>{3, -1});
  CHECK(!memory.expired());
  exported->deleter(exported);
  CHECK(memory.expired());
}

#ifdef __CUDACC__
TEST_CASE("an export names the device that holds the memory, whichever is current") {
  int devices = 0;
  REQUIRE(cudaGetDeviceCount(&devices) == cudaSuccess);
  if (devices < 2) {
    MESSAGE("skipped: there is only one GPU");
    return;
  }
  const test_executor ex;
  const auto device_of = [&](const auto& array) {
    DLManagedTensor* const exported = ph::to_dlpack(ex, array);
    const int device = exported->dl_tensor.device.device_id;
    exported->deleter(exported);
    return device;
  };
  for (const int holder : {0, 1}) {
    REQUIRE(cudaSetDevice(holder) == cudaSuccess);
    const ph::tensor<float, 2> x{ex, {2, 3}};
    REQUIRE(cudaSetDevice(1 - holder) == cudaSuccess);
    CHECK(device_of(x) == holder);
    CHECK(device_of(ph::slice(x, 3, 3)) == holder);
    CHECK(device_of(ph::device_view(x.data() + 1, {2})) == holder);
    CHECK(device_of(ph::tensor<float, 2>{ex, {0, 3}}) == 1 - holder);  // it has no memory
  }
}
#endif

TEST_CASE("each element type has DLPack's code") {
  CHECK(code_and_bits<std::int64_t>() == std::pair{0, 64});
  CHECK(code_and_bits<ph::pcm16>() == std::pair{0, 16});
  CHECK(code_and_bits<std::uint8_t>() == std::pair{1, 8});
  CHECK(code_and_bits<ph::half>() == std::pair{2, 16});
  CHECK(code_and_bits<ph::bfloat16>() == std::pair{4, 16});
  CHECK(code_and_bits<cfloat>() == std::pair{5, 64});
  CHECK(code_and_bits<bool>() == std::pair{6, 8});
}

TEST_CASE("a versioned tensor can be read-only, and must be of version 1") {
  const test_executor ex;
  producer<DLManagedTensorVersioned> from{ex};
  from.managed.version = {2, 0};
  CHECK_REFUSED(ph::argument_error, "version 2", ph::from_dlpack<float, 2>(ex, &from.managed));
  from.managed.version = {1, 3}, from.managed.flags = 1;
  CHECK_REFUSED(ph::argument_error, "read-only", ph::from_dlpack<float, 2>(ex, &from.managed));

  auto* const again = ph::to_dlpack<DLManagedTensorVersioned>(ex, ph::from_dlpack<const float, 2>(ex, &from.managed));
  CHECK(again->version.major == 1);
  CHECK(again->flags == 1);
  CHECK(from.deletions == 0);
  again->deleter(again);
  CHECK(from.deletions == 1);

  auto* const writable = ph::to_dlpack<DLManagedTensorVersioned>(ex, from.memory);
  CHECK(writable->flags == 0);
  writable->deleter(writable);
}

}  // namespace
}  // namespace dlpack_tests
