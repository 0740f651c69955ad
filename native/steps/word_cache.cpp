#include "steps/word_cache.hpp"

#include <atomic>

namespace piecework {
namespace {

constexpr size_t kFirstCapacity = 1 << 11, kLastCapacity = 1 << 20;
constexpr size_t kArenaWordsPerEntry = 8;

std::atomic<size_t> reserved_bytes{0};

// The entries, and the arena at its largest.
constexpr size_t cost_of(size_t capacity) {
  return capacity * (sizeof(WordCache::Entry) + kArenaWordsPerEntry * sizeof(u32));
}

// Small pages cost far more to fault in than huge ones, so the sizes just under a huge page are skipped.
constexpr size_t next_capacity(size_t capacity) {
  return capacity == 4 * kFirstCapacity ? kHugePage / sizeof(WordCache::Entry)
                                        : capacity * (capacity < 1 << 17 ? 4 : 2);
}

bool reserve(size_t bytes) {
  if (reserved_bytes.fetch_add(bytes) + bytes <= WordCache::kBudgetBytes) return true;
  reserved_bytes -= bytes;
  return false;
}

}  // namespace

WordCache::WordCache() {
  allocate(kFirstCapacity);
  reserved_bytes += cost_of(kFirstCapacity);  // the smallest cache is never refused
}

WordCache::~WordCache() { reserved_bytes -= cost_of(capacity()); }

size_t WordCache::bytes_in_use() { return reserved_bytes; }

bool WordCache::find(Key key, u32 hash, Bytes word, Buffer<u32>& out) {
  Entry* const home = entries_ + (hash & mask_);
  for (Entry& entry : std::span(home, kProbes)) {
    if (!entry.key.high) break;
    if (entry.key != key) continue;
    if (const u32 count = entry.ids[3] >> 24) {
      u32* ids = out.room(kMostInlineIds);
      for (size_t at = 0; at < kMostInlineIds; ++at) ids[at] = entry.ids[at] & kNone;
      out.end_at(ids + count - 1);
      std::swap(entry, home[1]);  // at worst the other word is now out of its reach, and is encoded again
      return true;
    }
    const std::span<const u32> ids(arena_.data() + entry.ids[1], entry.ids[0]);
    if (word.size() > kLongestInlineWord && std::memcmp(ids.data() + ids.size(), word.data(), word.size()))
      continue;
    out.append(ids);
    return true;
  }
  return false;
}

void WordCache::insert(Key key, u32 hash, Bytes word, std::span<const u32> ids) {
  const size_t spelled = word.size() > kLongestInlineWord ? word.size() : 0;
  const size_t stored = ids.size() + (spelled + 3) / 4;
  if (stored > kFirstCapacity) return;
  const bool arena_full = arena_.size() + stored > capacity() * kArenaWordsPerEntry;
  if ((arena_full || used_ >= capacity() / 8 * 5) && !grow() && arena_full) {
    std::fill_n(entries_, capacity() + kProbes, Entry{});
    used_ = 0;
    arena_.cut_to(0);
  }
  Entry entry{key, {}};
  if (!spelled && ids.size() <= kMostInlineIds) {
    std::ranges::copy(ids, entry.ids);
    entry.ids[3] |= (ids.size() + 1) << 24;
  } else {
    entry.ids[0] = ids.size();
    entry.ids[1] = arena_.size();
    u32* place = arena_.room(stored);
    std::memcpy(std::ranges::copy(ids, place).out, word.data(), spelled);
    arena_.end_at(place + stored);
  }
  free_entry(hash) = entry;
}

// With no free entry in reach, the last one gives way.
WordCache::Entry& WordCache::free_entry(u32 hash) {
  Entry* entry = entries_ + (hash & mask_);
  for (const Entry* last = entry + kProbes - 1; entry < last && entry->key.high;) ++entry;
  used_ += !entry->key.high;
  return *entry;
}

void WordCache::allocate(size_t capacity) {
  const size_t bytes = capacity * sizeof(Entry), overhang = kProbes * sizeof(Entry);
  void* memory;
  if (posix_memalign(&memory, bytes < kHugePage ? 64 : kHugePage, bytes + overhang)) throw std::bad_alloc();
  prefer_huge_pages(memory, bytes);
  std::memset(memory, 0, bytes + overhang);
  memory_.release();  // the caller owns the old entries now
  memory_.reset(memory);
  entries_ = static_cast<Entry*>(memory);
  mask_ = capacity - 2;
  used_ = 0;
}

bool WordCache::grow() {
  const std::span<Entry> old(entries_, capacity() + kProbes);
  const size_t wanted = next_capacity(capacity()), more = cost_of(wanted) - cost_of(capacity());
  if (wanted > kLastCapacity || !reserve(more)) return false;
  void* old_memory = memory_.get();
  try {
    allocate(wanted);
  } catch (...) {
    reserved_bytes -= more;
    throw;
  }
  for (const Entry& entry : old) {
    if (entry.key.high) free_entry(hash_of(entry.key)) = entry;
  }
  std::free(old_memory);
  return true;
}

}  // namespace piecework
