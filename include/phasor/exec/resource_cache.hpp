// The registry's logic: a thread-safe cache with a byte limit, least recently used out first. It knows nothing of CUDA.
#pragma once
#include <atomic>
#include <compare>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <phasor/core/error.hpp>
#include <phasor/core/function_ref.hpp>
#include <utility>

namespace phasor {

/// Counts since the process began, and the bytes held now.
struct registry_stats {
  index_t hits = 0;
  index_t misses = 0;  ///< each made one entry: a plan, a table, a block of scratch or a kernel's launch settings
  index_t plans_created = 0;
  index_t evictions = 0;
  std::size_t bytes = 0;
  std::size_t limit = 0;
};

namespace detail {

enum class resource_kind : unsigned char { table, twiddles, plan, kernel, scratch };

struct resource_key {
  std::uint64_t context;
  resource_kind kind;
  std::uint64_t a = 0, b = 0, c = 0, d = 0;
  auto operator<=>(const resource_key&) const = default;
};

// Dropping the pointer releases the object, by whatever deleter it carries.
struct resource {
  std::shared_ptr<void> object;
  std::size_t bytes;
};

class resource_cache {
  struct entry {
    entry(const resource_key& under, resource made, const void* by) : key{under}, held{std::move(made)}, module{by} {}

    resource_key key;
    resource held;
    const void* module;             // whose code the deleter is in
    std::atomic<int> pins{0};       // a pinned entry is never evicted
    std::atomic<bool> busy{false};  // scratch is lent to one assignment at a time
  };
  using entry_list = std::list<entry>;

 public:
  // Keeps an entry alive. Ending a lease takes no lock and frees nothing, so any thread or callback may do it.
  class lease {
   public:
    lease() = default;
    lease(lease&& other) noexcept : entry_{std::exchange(other.entry_, nullptr)}, exclusive_{other.exclusive_} {}
    lease& operator=(lease&&) = delete;
    ~lease() {
      if (!entry_) return;
      if (exclusive_) entry_->busy = false;
      --entry_->pins;
    }

    explicit operator bool() const { return entry_ != nullptr; }
    void* get() const { return entry_->held.object.get(); }

    // Another lease that only keeps the entry alive.
    lease pin() const { return {*entry_, false}; }

   private:
    friend class resource_cache;
    lease(entry& leased, bool exclusive) : entry_{&leased}, exclusive_{exclusive} {
      ++leased.pins;
      if (exclusive) leased.busy = true;
    }

    entry* entry_ = nullptr;
    bool exclusive_ = false;
  };

  explicit resource_cache(std::size_t limit) { stats_.limit = limit; }

  // An entry of at least `bytes` under the key, from make() if there is none. make() runs outside the lock.
  lease acquire(const resource_key& key, std::size_t bytes, const void* module, function_ref<resource> make) {
    if (lease found = find(key, bytes)) return found;
    if (key.kind == resource_kind::scratch) evict(0, [&](const entry& too_small) { return too_small.key == key; });
    return insert(key, evicting_once(make), module);
  }

  // make(), and if memory runs out, make() again with the cache emptied.
  [[gnu::cold]] resource evicting_once(function_ref<resource> make) {
    try {
      return make();
    } catch (const out_of_memory&) {
      clear();
      return make();
    }
  }

  // An entry that alone exceeds the limit must go anyway, so it goes before it can push the others out.
  void trim() {
    const registry_stats now = stats();
    const std::size_t limit = now.limit;
    if (limit > 0 && now.bytes <= limit) return;
    evict(limit, [&](const entry& e) { return e.held.bytes > limit; });
    evict(limit, [](const entry&) { return true; });
  }

  void clear() {
    evict(0, [](const entry&) { return true; });
  }

  void set_limit(std::size_t bytes) {
    {
      const std::lock_guard lock{mutex_};
      stats_.limit = bytes;
    }
    trim();
  }

  registry_stats stats() const {
    const std::lock_guard lock{mutex_};
    return stats_;
  }

  // Forgets a module's entries without running their deleters, whose code or whose CUDA runtime is about to go.
  void abandon(const void* module) {
    const std::lock_guard lock{mutex_};
    for (auto at = entries_.begin(); at != entries_.end();) {
      const auto current = at++;
      if (current->module == module) remove(current, abandoned_);
    }
  }

 private:
  [[gnu::noinline]] lease find(const resource_key& key, std::size_t bytes) {
    const std::lock_guard lock{mutex_};
    const auto found = best_match(key, bytes);
    if (found == entries_.end()) return {};
    ++stats_.hits;
    entries_.splice(entries_.end(), entries_, found);
    return {*found, key.kind == resource_kind::scratch};
  }

  entry_list::iterator best_match(const resource_key& key, std::size_t bytes) {
    auto best = entries_.end();
    for (auto at = index_.lower_bound(key); at != index_.end() && at->first == key; ++at) {
      const entry& candidate = *at->second;
      if (candidate.busy || candidate.held.bytes < bytes) continue;
      if (best == entries_.end() || candidate.held.bytes < best->held.bytes) best = at->second;
    }
    return best;
  }

  // If another thread has made the same thing meanwhile, that one is kept, and `made` is dropped after the lock.
  [[gnu::cold]] lease insert(const resource_key& key, const resource& made, const void* module) {
    const bool exclusive = key.kind == resource_kind::scratch;
    entry_list added;
    added.emplace_back(key, made, module);
    const std::lock_guard lock{mutex_};
    ++stats_.misses;
    stats_.plans_created += key.kind == resource_kind::plan;
    if (const auto rival = best_match(key, 0); !exclusive && rival != entries_.end()) return {*rival, false};
    index_.emplace(key, added.begin());
    entries_.splice(entries_.end(), added);
    stats_.bytes += made.bytes;
    return {entries_.back(), exclusive};
  }

  // Evicts the chosen entries that are idle, oldest first, until `target` bytes are left.
  [[gnu::noinline]] void evict(std::size_t target, function_ref<bool, const entry&> chosen) {
    entry_list evicted;  // destroyed after the lock is released, since freeing may wait for a GPU
    const std::lock_guard lock{mutex_};
    for (auto at = entries_.begin(); at != entries_.end() && (target == 0 || stats_.bytes > target);) {
      const auto current = at++;
      if (current->pins > 0 || !chosen(*current)) continue;
      remove(current, evicted);
      ++stats_.evictions;
    }
  }

  [[gnu::cold]] void remove(entry_list::iterator removed, entry_list& into) {
    auto at = index_.lower_bound(removed->key);
    while (at->second != removed) ++at;
    index_.erase(at);
    stats_.bytes -= removed->held.bytes;
    into.splice(into.end(), entries_, removed);
  }

  mutable std::mutex mutex_;
  entry_list entries_, abandoned_;  // least recently used first
  std::multimap<resource_key, entry_list::iterator> index_;
  registry_stats stats_;
};

}  // namespace detail
}  // namespace phasor
