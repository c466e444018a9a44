#include "audio.hpp"

#include <sndfile.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>

namespace {

namespace fs = std::filesystem;

struct file_closer {
  void operator()(SNDFILE* file) const { sf_close(file); }
};
using sound_file = std::unique_ptr<SNDFILE, file_closer>;

std::string extension_of(const fs::path& path) {
  std::string extension = path.extension().string().erase(0, 1);
  for (char& letter : extension) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  const std::map<std::string, std::string> to_libsndfile{
      {"aif", "aiff"}, {"aifc", "aiff"}, {"ogg", "oga"}, {"opus", "oga"}, {"mp3", "m1a"}};
  return to_libsndfile.contains(extension) ? to_libsndfile.at(extension) : extension;
}

// Several containers share an extension. The sound's own is preferred, then the usual one.
int container_for(const std::string& extension, int own) {
  int count = 0, found = 0;
  sf_command(nullptr, SFC_GET_FORMAT_MAJOR_COUNT, &count, sizeof count);
  for (int index = 0; index < count; ++index) {
    SF_FORMAT_INFO info{index, nullptr, nullptr};
    sf_command(nullptr, SFC_GET_FORMAT_MAJOR, &info, sizeof info);
    if (extension != info.extension) continue;
    if (info.format == own) return own;
    if (found == 0 || info.format == SF_FORMAT_WAV) found = info.format;
  }
  return extension == "wav" && own == SF_FORMAT_RF64 ? own : found;
}

// libsndfile's clipping truncates instead of rounding, and leaves out the companded encodings.
float representable(float sample, int encoding) {
  if (encoding == SF_FORMAT_FLOAT || encoding == SF_FORMAT_DOUBLE) return sample;
  const bool bytes = encoding == SF_FORMAT_PCM_S8 || encoding == SF_FORMAT_PCM_U8;
  const float steps = bytes ? 0x1p7F : encoding == SF_FORMAT_PCM_16 ? 0x1p15F : 0x1p23F;
  return std::clamp(std::rint(sample * steps) / steps, -1.0F, 1.0F);
}

}  // namespace

audio read_audio(const fs::path& path) {
  const auto problem = [&](const std::string& cause) {
    return std::runtime_error{"cannot read " + path.string() + ": " + cause};
  };
  if (!fs::exists(path)) throw problem("there is no such file");
  if (fs::is_directory(path)) throw problem("it is a folder");
  if (fs::is_regular_file(path) && fs::is_empty(path)) throw problem("the file is empty");
  SF_INFO info{};
  const sound_file file{sf_open(path.c_str(), SFM_READ, &info)};
  if (!file) throw problem(sf_strerror(nullptr));

  // In blocks, since a damaged header may promise any length.
  audio sound{info.samplerate, info.channels, info.format, {}};
  constexpr sf_count_t block_frames = 4096;
  std::vector<float> block(block_frames * info.channels);
  while (const sf_count_t frames = sf_readf_float(file.get(), block.data(), block_frames)) {
    if (sf_error(file.get()) != SF_ERR_NO_ERROR) break;
    sound.samples.insert(sound.samples.end(), block.begin(), block.begin() + frames * info.channels);
  }
  if (sf_error(file.get()) != SF_ERR_NO_ERROR) throw problem(sf_strerror(file.get()));
  if (sound.samples.empty()) throw problem("it holds no samples");
  const bool length_is_exact = info.seekable && info.frames != SF_COUNT_MAX && extension_of(path) != "m1a";
  if (length_is_exact && sound.length() < info.frames)
    throw problem("it ends after " + std::to_string(sound.length()) + " of its " + std::to_string(info.frames) +
                  " samples");
  const auto bad =
      std::find_if(sound.samples.begin(), sound.samples.end(), [](float sample) { return !std::isfinite(sample); });
  if (bad != sound.samples.end())
    throw problem("sample " + std::to_string((bad - sound.samples.begin()) / sound.channels) +
                  " is not a finite number");
  return sound;
}

int format_for(const fs::path& path, const audio& sound) {
  const int own = sound.format & SF_FORMAT_TYPEMASK, container = container_for(extension_of(path), own);
  if (container == 0)
    throw std::runtime_error{"cannot write " + path.string() + ": give it an extension such as .wav or .flac"};

  // Block codecs would round the length up, so only encodings of single samples, or the container's own, carry over.
  const int encoding = sound.format & SF_FORMAT_SUBMASK;
  const int kept = encoding <= SF_FORMAT_ALAW ? encoding : 0;
  const int compressed = container == SF_FORMAT_MPEG   ? SF_FORMAT_MPEG_LAYER_III
                         : path.extension() == ".opus" ? SF_FORMAT_OPUS
                                                       : SF_FORMAT_VORBIS;
  const int deep = kept > SF_FORMAT_PCM_16 && kept != SF_FORMAT_PCM_U8 ? SF_FORMAT_PCM_24 : SF_FORMAT_PCM_16;
  for (const int subtype :
       {container == SF_FORMAT_OGG || container == SF_FORMAT_MPEG ? compressed : kept, deep, int{SF_FORMAT_PCM_16}}) {
    const SF_INFO info{0, sound.rate, sound.channels, container | subtype, 0, 0};
    if (subtype != 0 && sf_format_check(&info)) return info.format;
  }
  throw std::runtime_error{"cannot write " + path.string() + ": that format does not take " +
                           std::to_string(sound.channels) + " channels"};
}

void write_audio(const fs::path& path, const audio& sound, int format) {
  SF_INFO info{0, sound.rate, sound.channels, format, 0, 0};
  sound_file file{sf_open(path.c_str(), SFM_WRITE, &info)};
  if (!file) throw std::runtime_error{sf_strerror(nullptr)};
  sf_command(file.get(), SFC_SET_CLIPPING, nullptr, SF_TRUE);

  // In blocks, as the Vorbis encoder needs.
  for (sf_count_t start = 0, frames = 0; start < sound.length(); start += frames) {
    frames = std::min<sf_count_t>(4096, sound.length() - start);
    const auto first = sound.samples.begin() + start * sound.channels;
    std::vector<float> block{first, first + frames * sound.channels};
    for (float& sample : block) sample = representable(sample, format & SF_FORMAT_SUBMASK);
    if (sf_writef_float(file.get(), block.data(), frames) != frames) throw std::runtime_error{sf_strerror(file.get())};
  }
  if (const int status = sf_close(file.release())) throw std::runtime_error{sf_error_number(status)};
}
