// The two outputs of an example that makes a sound. Neither appears until both are whole.
#pragma once
#include "pending_file.hpp"

struct audio_and_picture {
  using path = std::filesystem::path;
  pending_file audio, picture;

  // Without a name of its own, the picture takes the audio's with .png.
  audio_and_picture(const path& input, const path& audio_name, const path& picture_name)
      : audio{audio_name}, picture{picture_name.empty() ? path{audio_name}.replace_extension("png") : picture_name} {
    if (std::error_code missing; picture.target() == audio.target() || equivalent(picture.target(), input, missing))
      throw std::runtime_error{"cannot write " + picture.name().string() + ": the picture would replace the audio"};
  }

  void commit() const {
    audio.commit();
    picture.commit();
  }
};
