#include "block.hpp"

#include <algorithm>
#include <cstring>
#include <deque>
#include <map>
#include <random>
#include <stdexcept>
#include <vector>

#include "fiber.hpp"

namespace emulator {

using phasor::detail::warp_size;
using kernel_ref = phasor::detail::function_ref<void, const block&>;

class scheduler {
 public:
  scheduler(const grid& shape, schedule_options& options, kernel_ref kernel)
      : shape_{shape},
        options_{options},
        kernel_{kernel},
        random_{options.seed++},
        watch_{options.watched},
        shared_(static_cast<std::size_t>(shape.shared_bytes)),
        threads_(static_cast<std::size_t>(shape.threads)),
        ready_((threads_.size() + warp_size - 1) / warp_size) {
    while (fibers().size() < threads_.size()) fibers().emplace_back();
  }

  void run_block(index_t index) {
    index_ = index;
    std::fill(shared_.begin(), shared_.end(), std::byte{0xFF});
    const auto body = [this] { kernel_(block{*this, current_}); };
    for (int thread = 0; thread < shape_.threads; ++thread) {
      fibers()[thread].reset(body);
      threads_[thread].state = status::ready;
      threads_[thread].shuffles = 0;
      threads_[thread].now = {index, thread, 0, 0};
      ready_[thread / warp_size].push_back(thread);
    }
    while (choose_thread()) {
      if (!fibers()[current_].resume()) threads_[current_].state = status::exited;
      if (!fault_.empty()) throw std::logic_error{fault_};
      watch_.inspect(threads_[current_].now);
      const int warp = current_ / warp_size * warp_size;
      release_if_all_wait(status::at_warp_barrier, warp, std::min(warp + warp_size, shape_.threads));
      release_if_all_wait(status::at_block_barrier, 0, shape_.threads);
    }
    for (const thread_state& thread : threads_)
      if (thread.state != status::exited) throw std::logic_error{"deadlock at " + name_of(thread.site)};
  }

 private:
  friend block;
  enum class status : unsigned char { ready, at_warp_barrier, at_block_barrier, exited };

  struct thread_state {
    status state = status::ready;
    call_site site{};
    int shuffles = 0;
    moment now{};
    std::vector<char> offered[2]{};  // in turn, as a lane may offer again before the others have read
  };

  static std::deque<fiber>& fibers() {
    static thread_local std::deque<fiber> pool;
    return pool;
  }

  static std::string name_of(call_site site) {
    const char* const slash = std::strrchr(site.file, '/');
    return std::string{slash ? slash + 1 : site.file} + ":" + std::to_string(site.line);
  }

  // One warp runs for as long as it can, and then a random other.
  bool choose_thread() {
    std::vector<int>* warp = &ready_[current_ / warp_size];
    for (std::size_t tried = 0, start = random_(); warp->empty(); ++tried) {
      if (tried == ready_.size()) return false;
      warp = &ready_[(start + tried) % ready_.size()];
    }
    std::swap((*warp)[random_() % warp->size()], warp->back());
    current_ = warp->back();
    warp->pop_back();
    return true;
  }

  void barrier(status kind, call_site site) {
    const auto [known, is_new] = left_out_.try_emplace({site.file, site.line});
    if (is_new) known->second = *options_.barriers_met.insert(name_of(site)).first == options_.barrier_left_out;
    if (known->second) return;
    wait(kind, site);
    moment& now = threads_[current_].now;
    ++(kind == status::at_block_barrier ? now.block_barriers : now.warp_barriers);
  }

  void wait(status kind, call_site site) {
    threads_[current_].state = kind;
    threads_[current_].site = site;
    fibers()[current_].yield();
  }

  void shuffle(char* value, std::size_t size, int lane) {
    const int source = current_ / warp_size * warp_size + lane, turn = threads_[current_].shuffles++;
    threads_[current_].offered[turn % 2].assign(value, value + size);
    wait(status::at_warp_barrier, call_site{});
    if (lane >= 0 && lane < warp_size && source < shape_.threads && threads_[source].shuffles > turn)
      std::copy_n(threads_[source].offered[turn % 2].begin(), size, value);
    else fault_ = "shuffle from lane " + std::to_string(lane) + ", which is not taking part";
  }

  // As on the GPU, threads that have exited are not waited for.
  void release_if_all_wait(status kind, int begin, int end) {
    const thread_state* first = nullptr;
    for (int thread = begin; thread < end; ++thread) {
      const thread_state& other = threads_[thread];
      if (other.state == status::exited) continue;
      if (other.state != kind) return;
      if (!first) first = &other;
      if (other.site.line != first->site.line)
        throw std::logic_error{"threads wait at both " + name_of(first->site) + " and " + name_of(other.site)};
    }
    for (int thread = begin; thread < end; ++thread) {
      if (threads_[thread].state != kind) continue;
      threads_[thread].state = status::ready;
      ready_[thread / warp_size].push_back(thread);
    }
  }

  grid shape_;
  schedule_options& options_;
  kernel_ref kernel_;
  std::minstd_rand random_;
  race_watch watch_;
  std::vector<std::byte> shared_;
  std::vector<thread_state> threads_;
  std::vector<std::vector<int>> ready_;  // by warp
  std::map<std::pair<const char*, int>, bool> left_out_;
  std::string fault_;
  index_t index_ = 0;
  int current_ = 0;
};

index_t block::index() const { return scheduler_->index_; }
index_t block::count() const { return scheduler_->shape_.blocks; }
std::byte* block::shared() const { return scheduler_->shared_.data(); }
void block::sync(call_site site) const { scheduler_->barrier(scheduler::status::at_block_barrier, site); }
void block::sync_warp(call_site site) const { scheduler_->barrier(scheduler::status::at_warp_barrier, site); }

void block::shuffle_bytes(void* value, std::size_t size, int lane) const {
  scheduler_->shuffle(static_cast<char*>(value), size, lane);
}

void run_grid(const grid& shape, schedule_options& options, kernel_ref kernel) {
  if (shape.blocks < 1 || shape.blocks > INT32_MAX || shape.threads > 1024)
    throw std::logic_error{"no GPU can launch this grid"};
  // Last block first, so that nothing can come to rely on their order.
  scheduler blocks{shape, options, kernel};
  for (index_t index = shape.blocks - 1; index >= shape.first_block; --index) blocks.run_block(index);
}

}  // namespace emulator
