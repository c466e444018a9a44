// The registry's logic: a thread-safe cache with a byte limit, least recently used out first. It knows nothing of CUDA.
// Lending, taking back and evicting an entry each cost O(log n), and only a new entry or a new peak of leases
// allocates.
#pragma once
#include <atomic>
#include <compare>
#include <forward_list>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <phasor/core/error.hpp>
#include <phasor/core/function_ref.hpp>
#include <thread>
#include <utility>

namespace phasor {

/// The registry's counters since the process began, and its present size.
struct registry_stats {
  index_t hits = 0;           ///< lookups that found their entry
  index_t misses = 0;         ///< lookups that made a plan, a table, a block of scratch or a kernel's launch settings
  index_t plans_created = 0;  ///< FFT plans made, by cuFFT or for the host
  index_t evictions = 0;      ///< entries evicted
  std::size_t bytes = 0;      ///< the memory held now, on the host and all devices
  std::size_t limit = 0;      ///< the limit in bytes, which `registry::set_limit` sets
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

// Scratch is lent to one assignment at a time, and a graph may pin it for longer. Other entries always count as idle.
enum class scratch_state : unsigned char { idle, pinned, lent };

// In this order, one search finds the smallest block that is free and large enough.
struct resource_order {
  resource_key key;
  scratch_state state;
  std::size_t bytes;
  auto operator<=>(const resource_order&) const = default;
};

class resource_cache {
  struct entry;
  using entry_list = std::list<entry>;
  using entry_index = std::multimap<resource_order, entry_list::iterator>;

  struct entry {
    resource held;
    const void* module;  // whose code the deleter is in
    entry_list* list = nullptr;
    entry_index::iterator indexed{};
    int loans = 0;  // while there are any, it is never evicted
  };

  struct loan {
    entry_list::iterator of;
    std::size_t unneeded = 0;  // of the entry's bytes
    std::thread::id borrower;  // none for a pin
    loan* next = nullptr;      // in the same lease, or among the spare ones
  };

 public:
  // Keeps entries alive. Ending a lease frees nothing, and nothing waits for a GPU while it holds the cache's lock, so
  // any thread or callback may do it.
  class lease {
   public:
    lease() = default;
    lease(lease&& other) noexcept : cache_{other.cache_}, loans_{std::exchange(other.loans_, nullptr)} {}
    lease& operator=(lease&&) = delete;
    ~lease() {
      if (loans_) cache_->take_back(loans_);
    }

    explicit operator bool() const { return loans_ != nullptr; }

    // These two concern the entry that joined last. A pin only keeps it alive, and belongs to no thread.
    void* get() const { return loans_->of->held.object.get(); }
    lease pin() const { return cache_->pin(loans_->of); }

    // Takes over a lease of one entry.
    void join(lease single) {
      cache_ = single.cache_;
      single.loans_->next = loans_;
      loans_ = std::exchange(single.loans_, nullptr);
    }

   private:
    friend class resource_cache;
    lease(resource_cache& cache, loan& first) : cache_{&cache}, loans_{&first} {}

    resource_cache* cache_ = nullptr;
    loan* loans_ = nullptr;
  };

  // Each entry counts as `overhead` bytes more than it holds.
  explicit resource_cache(std::size_t limit, std::size_t overhead = 0) : overhead_{overhead} { stats_.limit = limit; }

  // An entry of at least `bytes` under the key, from make() if there is none. make() runs outside the lock.
  lease acquire(const resource_key& key, std::size_t bytes, const void* module, function_ref<resource> make) {
    if (lease found = find(key, bytes)) return found;
    if (key.kind == resource_kind::scratch) evict_smaller(key, bytes);
    return insert(key, bytes, evicting_once(make), module);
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

  // Ends an assignment's lease, and trims. If what it needs, with all else that is in use, is over the limit by no more
  // than half, the limit stretches that far for a while, so that repeating it allocates nothing.
  [[gnu::noinline]] void finish(lease& all) {
    eviction evicting{*this};
    if (stretched_for_ > 0) --stretched_for_;
    if (all && leased_bytes_ > stats_.limit) {
      const std::size_t needed = leased_bytes_ - unneeded_by(all.loans_);
      if (stats_.limit < needed && needed <= stretched_limit()) stretched_for_ = stretched_assignments;
    }
    end_loans(std::exchange(all.loans_, nullptr));
    evict_down_to(stretched_for_ > 0 ? stretched_limit() : stats_.limit, evicting);
  }

  void trim() {
    eviction evicting{*this};
    evict_down_to(stats_.limit, evicting);
  }

  void clear() {
    eviction evicting{*this};
    stretched_for_ = 0;
    evict_down_to(0, evicting);
  }

  void set_limit(std::size_t bytes) {
    eviction evicting{*this};
    const bool lowered = bytes < lesser(stats_.limit, stats_.bytes);
    stats_.limit = bytes;
    stretched_for_ = 0;
    reshelve(lowered ? idle_ : oversized_);
    evict_down_to(bytes, evicting);
  }

  registry_stats stats() const {
    const std::lock_guard lock{mutex_};
    return stats_;
  }

  // Forgets a module's entries without running their deleters, whose code or whose CUDA runtime is about to go.
  void abandon(const void* module) {
    const std::lock_guard lock{mutex_};
    for (auto at = index_.begin(); at != index_.end();)
      if (const auto current = (at++)->second; current->module == module) remove(current, abandoned_);
  }

  // The lock is held across a fork, so that the child gets a whole cache. Every module calls these, and the first wins.
  void before_fork() {
    if (forking_ == std::this_thread::get_id()) return;
    mutex_.lock();
    forking_ = std::this_thread::get_id();
  }

  // A child has only the thread that forked, so no other's lease will ever end there.
  void after_fork(bool in_child) {
    const std::thread::id self = std::this_thread::get_id(), nobody;
    if (forking_ != self) return;
    if (in_child)
      for (loan& orphan : loans_)
        if (orphan.borrower != self && orphan.borrower != nobody) end_loan(orphan);
    forking_ = nobody;
    mutex_.unlock();
  }

 private:
  static constexpr int stretched_assignments = 100;

  // Holds the lock, and frees what was evicted once it has let go, since freeing may wait for a GPU.
  struct eviction {
    explicit eviction(resource_cache& cache) : lock{cache.mutex_} {}

    entry_list evicted;
    std::lock_guard<std::mutex> lock;
  };

  // ---- These take the lock.

  [[gnu::noinline]] lease find(const resource_key& key, std::size_t bytes) {
    const std::lock_guard lock{mutex_};
    auto found = smallest({key, scratch_state::idle, bytes});
    if (found == index_.end()) found = smallest({key, scratch_state::pinned, bytes});
    if (found == index_.end()) return {};
    ++stats_.hits;
    return lend(found->second, bytes);
  }

  // If another thread has made the same thing meanwhile, that one is kept, and `made` is dropped after the lock.
  [[gnu::cold]] lease insert(const resource_key& key, std::size_t bytes, const resource& made, const void* module) {
    entry_list added{{made, module}};
    const std::lock_guard lock{mutex_};
    ++stats_.misses;
    stats_.plans_created += key.kind == resource_kind::plan;
    auto at = key.kind == resource_kind::scratch ? index_.end() : smallest({key, scratch_state::idle, bytes});
    if (at == index_.end()) {
      at = index_.emplace(resource_order{key, scratch_state::idle, made.bytes}, added.begin());
      at->second->indexed = at;
      at->second->list = &added;
      stats_.bytes += cost_of(*at->second);
      shelve(at->second);
    }
    return lend(at->second, bytes);
  }

  [[gnu::cold]] lease pin(entry_list::iterator leased) {
    const std::lock_guard lock{mutex_};
    return open_loan(leased, 0, {});
  }

  [[gnu::noinline]] void take_back(loan* first) {
    const std::lock_guard lock{mutex_};
    end_loans(first);
  }

  [[gnu::cold]] void evict_smaller(const resource_key& key, std::size_t bytes) {
    eviction evicting{*this};
    const resource_order least{key, scratch_state::idle, 0};
    for (auto at = smallest(least); at != index_.end() && at->first.bytes < bytes; at = smallest(least))
      evict(at->second, evicting);
  }

  // ---- These need it held.

  std::size_t cost_of(const entry& e) const { return e.held.bytes + overhead_; }
  std::size_t stretched_limit() const { return stats_.limit + lesser(stats_.limit / 2, SIZE_MAX - stats_.limit); }

  entry_index::iterator smallest(const resource_order& least) {
    const auto at = index_.lower_bound(least);
    return at != index_.end() && at->first.key == least.key && at->first.state == least.state ? at : index_.end();
  }

  // Scratch may be far larger than was asked for. Only what rounding could have added counts as needed.
  lease lend(entry_list::iterator lent, std::size_t bytes) {
    const bool is_scratch = lent->indexed->first.key.kind == resource_kind::scratch;
    const std::size_t unneeded = is_scratch ? lent->held.bytes - lesser(lent->held.bytes, bytes + bytes / 4) : 0;
    lease made = open_loan(lent, unneeded, std::this_thread::get_id());
    move_to(leased_, lent);
    set_state(*lent, scratch_state::lent);
    return made;
  }

  lease open_loan(entry_list::iterator of, std::size_t unneeded, std::thread::id borrower) {
    loan& opened = spare_loans_ ? *std::exchange(spare_loans_, spare_loans_->next) : loans_.emplace_front();
    opened = {of, unneeded, borrower};
    ++of->loans;
    return {*this, opened};
  }

  void end_loans(loan* first) {
    while (first) end_loan(*std::exchange(first, first->next));
  }

  void end_loan(loan& ended) {
    const auto of = ended.of;
    const bool was_pin = std::exchange(ended.borrower, {}) == std::thread::id{};
    ended.next = std::exchange(spare_loans_, &ended);
    if (of->list == &abandoned_) return;
    if (--of->loans == 0) shelve(of);
    else if (!was_pin) set_state(*of, scratch_state::pinned);
  }

  static std::size_t unneeded_by(const loan* first) {
    std::size_t total = 0;
    for (; first; first = first->next) total += first->unneeded;
    return total;
  }

  void shelve(entry_list::iterator unused) {
    move_to(cost_of(*unused) > stats_.limit ? oversized_ : idle_, unused);
    set_state(*unused, scratch_state::idle);
  }

  // Sorts the entries of a list anew after the limit has changed, and keeps their order.
  void reshelve(entry_list& list) {
    auto at = list.begin();
    for (std::size_t left = list.size(); left > 0; --left) shelve(at++);
  }

  void move_to(entry_list& list, entry_list::iterator moved) {
    if (moved->list == &leased_) leased_bytes_ -= cost_of(*moved);
    if (&list == &leased_) leased_bytes_ += cost_of(*moved);
    list.splice(list.end(), *std::exchange(moved->list, &list), moved);
  }

  void set_state(entry& e, scratch_state state) {
    if (e.indexed->first.key.kind != resource_kind::scratch || e.indexed->first.state == state) return;
    auto node = index_.extract(e.indexed);
    node.key().state = state;
    e.indexed = index_.insert(std::move(node));
  }

  // An entry that alone exceeds the target must go anyway, so it goes before it can push the others out.
  void evict_down_to(std::size_t target, eviction& evicting) {
    for (auto at = oversized_.begin(); at != oversized_.end();)
      if (const auto current = at++; cost_of(*current) > target) evict(current, evicting);
    for (entry_list* const list : {&idle_, &oversized_})
      while (!list->empty() && (target == 0 || stats_.bytes > target)) evict(list->begin(), evicting);
  }

  void evict(entry_list::iterator evicted, eviction& evicting) {
    remove(evicted, evicting.evicted);
    ++stats_.evictions;
  }

  [[gnu::cold]] void remove(entry_list::iterator removed, entry_list& into) {
    index_.erase(removed->indexed);
    stats_.bytes -= cost_of(*removed);
    move_to(into, removed);
  }

  mutable std::mutex mutex_;
  std::atomic<std::thread::id> forking_;
  entry_list idle_, oversized_;  // least recently used first; each of the second is over the limit by itself
  entry_list leased_, abandoned_;
  entry_index index_;
  std::forward_list<loan> loans_;
  loan* spare_loans_ = nullptr;
  std::size_t overhead_, leased_bytes_ = 0;
  int stretched_for_ = 0;  // so many more assignments
  registry_stats stats_;
};

}  // namespace detail
}  // namespace phasor
