// The before-and-after spectrogram.
#pragma once
#include "survey.hpp"

void write_picture(const std::filesystem::path& path, const spectrogram& before, const spectrogram& after, int rate);
