#include "mask.hpp"

namespace bench {
namespace {

const workload masks[] = {
    {"mask_512", {.n_fft = 512, .hop = 256, .batch = 256, .frames = 1000}, mask<512>},
    {"mask_512_small", {.n_fft = 512, .hop = 256, .batch = 8, .frames = 249}, mask<512>},
    {"mask_960", {.n_fft = 960, .hop = 480, .batch = 256, .frames = 500}, mask<960>},
    {"mask_1024", {.n_fft = 1024, .hop = 256, .batch = 256, .frames = 500}, mask<1024>},
    {"mask_2048", {.n_fft = 2048, .hop = 512, .batch = 256, .frames = 250}, mask<2048>},
    {"mask_4096", {.n_fft = 4096, .hop = 1024, .batch = 256, .frames = 125}, mask<4096>},
    {"mask_runtime_512", {.n_fft = 512, .hop = 256, .batch = 256, .frames = 1000}, mask<ph::runtime_length>},
};

}  // namespace
}  // namespace bench
