// The before-and-after spectrogram.
#pragma once
#include "denoise.hpp"

void write_picture(const std::filesystem::path& path, const denoise_result& result);
