#include "audio.hpp"

#include <sndfile.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstdio>
#include <fstream>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "pending_file.hpp"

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

std::runtime_error unreadable(const fs::path& path, const std::string& cause) {
  return std::runtime_error{"cannot read " + path.string() + ": " + cause};
}

// A pipe can be read only once, so it is copied to a file that has no name.
std::shared_ptr<std::FILE> copy_of_pipe(const fs::path& path) {
  std::ifstream pipe{path, std::ios::binary};
  std::FILE* const file = pipe ? std::tmpfile() : nullptr;
  if (!file) throw unreadable(path, std::generic_category().message(errno));
  std::shared_ptr<std::FILE> copy{file, [](std::FILE* open) { std::fclose(open); }};
  for (std::vector<char> bytes(1 << 16); pipe.read(bytes.data(), std::ssize(bytes)).gcount() > 0;)
    std::fwrite(bytes.data(), 1, pipe.gcount(), file);
  if (std::fflush(file) != 0 || std::ferror(file)) throw unreadable(path, "there is no room for a temporary copy");
  return copy;
}

sound_file open_for_reading(const fs::path& path, std::FILE* copy, SF_INFO& info) {
  const bool rewound = copy && lseek(fileno(copy), 0, SEEK_SET) == 0;
  sound_file file{rewound ? sf_open_fd(fileno(copy), SFM_READ, &info, SF_FALSE)
                          : sf_open(path.c_str(), SFM_READ, &info)};
  if (!file) throw unreadable(path, sf_strerror(nullptr));
  return file;
}

void play_file(const fs::path& path, std::FILE* copy, const block_sink& sink) {
  SF_INFO info{};
  const sound_file file = open_for_reading(path, copy, info);
  std::vector<float> samples(block_length * info.channels);
  sf_count_t length = 0;
  while (const sf_count_t frames = sf_readf_float(file.get(), samples.data(), block_length)) {
    if (sf_error(file.get()) != SF_ERR_NO_ERROR) break;
    const auto block = std::span{samples}.first(frames * info.channels);
    const auto bad = std::find_if(block.begin(), block.end(), [](float sample) { return !std::isfinite(sample); });
    if (bad != block.end())
      throw unreadable(
          path, "sample " + std::to_string(length + (bad - block.begin()) / info.channels) + " is not a finite number");
    sink(block);
    length += frames;
  }
  if (sf_error(file.get()) != SF_ERR_NO_ERROR) throw unreadable(path, sf_strerror(file.get()));
  if (length == 0) throw unreadable(path, "it holds no samples");
  const bool is_mpeg = (info.format & SF_FORMAT_TYPEMASK) == SF_FORMAT_MPEG;  // whose headers only estimate
  if (info.seekable && info.frames != SF_COUNT_MAX && !is_mpeg && length < info.frames)
    throw unreadable(path,
                     "it ends after " + std::to_string(length) + " of its " + std::to_string(info.frames) + " samples");
}

}  // namespace

recording open_recording(const fs::path& path) {
  if (!fs::exists(path)) throw unreadable(path, "there is no such file");
  if (fs::is_directory(path)) throw unreadable(path, "it is a folder");
  if (fs::is_regular_file(path) && fs::is_empty(path)) throw unreadable(path, "the file is empty");
  const auto copy = fs::is_fifo(path) ? copy_of_pipe(path) : nullptr;
  SF_INFO info{};
  open_for_reading(path, copy.get(), info);
  return {info.samplerate, info.channels, info.format, info.frames,
          [path, copy](const block_sink& sink) { play_file(path, copy.get(), sink); }};
}

int format_for(const fs::path& path, const recording& sound) {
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

void write_audio(const fs::path& path, int format, const recording& like, const block_source& source) {
  SF_INFO info{0, like.rate, like.channels, format, 0, 0};
  sound_file file{sf_open(path.c_str(), SFM_WRITE, &info)};
  if (!file) throw write_error{sf_strerror(nullptr)};
  sf_command(file.get(), SFC_SET_CLIPPING, nullptr, SF_TRUE);

  std::vector<float> part;
  source([&](std::span<const float> block) {
    for (; !block.empty(); block = block.subspan(part.size())) {
      const sf_count_t frames = std::min<sf_count_t>(4096, std::ssize(block) / like.channels);  // as Vorbis needs
      part.assign(block.begin(), block.begin() + frames * like.channels);
      for (float& sample : part) sample = representable(sample, format & SF_FORMAT_SUBMASK);
      if (sf_writef_float(file.get(), part.data(), frames) != frames) throw write_error{sf_strerror(file.get())};
    }
  });
  if (const int status = sf_close(file.release())) throw write_error{sf_error_number(status)};
}
