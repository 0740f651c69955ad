// A table of words and their IDs, which any number of threads read and fill at once, without locks.
// Invariant: an entry is written once, and the high half of its key last, so whoever sees that sees the rest.
// Bounds: a look-up reads at most kProbes entries. A word that finds no room is simply not remembered.
#pragma once

#include <atomic>

#include "base/hash.hpp"
#include "base/pages.hpp"

namespace piecework {

class KnownWords {
 public:
  static constexpr size_t kLongestWord = 96, kLongestInlineWord = 15, kMostInlineIds = 4;

  // A short word is its own key, with its length in the top byte; a longer one is keyed by its hash.
  using Key = Sixteen;

  // With a short word and few IDs, `ids` holds them and the top byte of the last one their count plus 1.
  // Otherwise that byte is zero, and `ids` holds a count and where in the arena the IDs and the word are.
  struct alignas(32) Entry {
    std::atomic<u64> low, high;  // the key; `high` is zero while the entry is free
    u32 ids[4];

    bool holds(Key key) const {
      const u64 difference = high.load(std::memory_order_acquire) ^ key.high;
      return !(difference | (low.load(std::memory_order_relaxed) ^ key.low));
    }
  };

  struct Word {
    Key key;
    u32 hash;
    Bytes text;
    std::span<const u32> ids;
  };

  static Key key_of(Bytes word) {
    if (word.size() > kLongestInlineWord) return {hash_bytes(word, 0), u64{0x80} << 56 | word.size()};
    Key key = load_prefix(word.data(), word.size());
    key.high |= u64{word.size()} << 56;
    return key;
  }

  // A different key for the same word, for each tag from 0 to 7.
  static Key tagged(Key key, u8 tag) { return {key.low, key.high | u64{tag} << 60}; }

  static u32 hash_of(Key key) { return mix(key.low, key.high) >> 32; }

  static constexpr size_t bytes_for(size_t capacity) {
    return capacity * sizeof(Entry) + arena_size(capacity) * sizeof(u32);
  }

  // The capacity is a power of two.
  explicit KnownWords(size_t capacity)
      : entries_(capacity + kProbes), arena_(arena_size(capacity)), mask_(capacity - 2) {}

  size_t capacity() const { return mask_ + 2; }

  // A copy that a loop can keep in registers.
  struct View {
    const Entry* entries;
    size_t mask;

    // The two entries, on one cache line, where a key most likely is.
    const Entry* home(u32 hash) const { return entries + (hash & mask); }

    // The usual case, without a loop: the word is at home with its IDs inline. Writes kMostInlineIds values.
    bool write_if_at_home(Key key, u32 hash, u32*& out) const {
      const Entry* entry = home(hash);
      entry += !entry->holds(key);
      if (!entry->holds(key) || entry->ids[3] >> 24 == 0) [[unlikely]]
        return false;
      const u32 last = entry->ids[3];
      std::memcpy(out, entry->ids, sizeof entry->ids);
      out[3] = last & kNone;
      out += (last >> 24) - 1;
      return true;
    }
  };
  View view() const { return {entries_.data(), mask_}; }

  // Appends the word's IDs, if it is known.
  bool find(Key key, u32 hash, Bytes word, Buffer<u32>& out) const;
  // Returns false once the table is full enough to want a larger one.
  bool insert(std::span<const Word> words);
  // Takes the words of a smaller table, which may be in use. This one must be empty, and not yet shared.
  void inherit(const KnownWords& old);

 private:
  static constexpr size_t kProbes = 8;
  static constexpr u64 kBeingWritten = 1;  // no key has a top byte of zero

  // Roomy at first, for scripts whose words are all long. Pages that are never touched cost nothing.
  static constexpr size_t arena_size(size_t capacity) {
    return 4 * capacity + 12 * std::min<size_t>(capacity, 1 << 19);
  }
  static size_t arena_needed(const Word& word);
  Entry* claim(Key key, u32 hash);

  Pages<Entry> entries_;
  Pages<u32> arena_;
  size_t mask_;  // even, so that pairs of entries are aligned
  alignas(64) std::atomic<size_t> used_ = 0;
  std::atomic<size_t> arena_end_ = 0;
};

}  // namespace piecework
