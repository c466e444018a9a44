// The rest of the sweep over sizes.
#include "mask.hpp"

namespace bench {
namespace {

const workload more_masks[] = {
    {"mask_256", {.n_fft = 256, .hop = 128, .batch = 256, .frames = 2000}, mask<256>},
    {"mask_400", {.n_fft = 400, .hop = 160, .batch = 256, .frames = 1250}, mask<400>},
    {"mask_8192", {.n_fft = 8192, .hop = 2048, .batch = 256, .frames = 62}, mask<8192>},
};

}  // namespace
}  // namespace bench
