#include "steps/known_words.hpp"

namespace piecework {

using enum std::memory_order;

bool KnownWords::find(Key key, u32 hash, Bytes word, Buffer<u32>& out) const {
  for (const Entry& entry : std::span(view().home(hash), kProbes)) {
    if (!entry.high.load(relaxed)) break;
    if (!entry.holds(key)) continue;
    if (const u32 count = entry.ids[3] >> 24) {
      u32* ids = out.room(kMostInlineIds);
      for (size_t at = 0; at < kMostInlineIds; ++at) ids[at] = entry.ids[at] & kNone;
      out.end_at(ids + count - 1);
      return true;
    }
    const std::span<const u32> ids(arena_.data() + entry.ids[1], entry.ids[0]);
    if (word.size() > kLongestInlineWord && std::memcmp(ids.data() + ids.size(), word.data(), word.size()))
      break;
    out.append(ids);
    return true;
  }
  return false;
}

size_t KnownWords::arena_needed(const Word& word) {
  if (word.text.size() > kLongestInlineWord) return word.ids.size() + (word.text.size() + 3) / 4;
  return word.ids.size() > kMostInlineIds ? word.ids.size() : 0;
}

// A free entry, now this thread's to write. Null if the key is there already, or nothing in reach is free.
inline KnownWords::Entry* KnownWords::claim(Key key, u32 hash) {
  for (Entry& entry : std::span(&entries_[hash & mask_], kProbes)) {
    u64 high = entry.high.load(relaxed);
    if (!high && entry.high.compare_exchange_strong(high, kBeingWritten, relaxed)) return &entry;
    if (entry.holds(key)) break;
  }
  return nullptr;
}

bool KnownWords::insert(std::span<const Word> words) {
  size_t needed = 0, sampled = 0;  // counting a sixteenth of the words spares threads a fight over `used_`
  for (const Word& word : words) needed += arena_needed(word), sampled += word.hash >> 28 == 0;
  size_t place = needed ? arena_end_.fetch_add(needed, relaxed) : 0;
  const bool fits = place + needed <= arena_.size();
  for (const Word& word : words) {
    const size_t stored = arena_needed(word);
    Entry* const entry = fits || !stored ? claim(word.key, word.hash) : nullptr;
    if (!entry) continue;
    if (stored) {
      entry->ids[0] = word.ids.size(), entry->ids[1] = place;
      u32* const spelling = std::copy(word.ids.begin(), word.ids.end(), &arena_[place]);
      if (word.text.size() > kLongestInlineWord) std::memcpy(spelling, word.text.data(), word.text.size());
      place += stored;
    } else {
      std::memcpy(entry->ids, word.ids.data(), sizeof entry->ids);  // they lie in a Buffer, which has slack
      entry->ids[3] = (entry->ids[3] & kNone) | (word.ids.size() + 1) << 24;
    }
    entry->low.store(word.key.low, relaxed);
    entry->high.store(word.key.high, release);
  }
  return fits && (!sampled || used_.fetch_add(16 * sampled, relaxed) < capacity() / 8 * 5);
}

void KnownWords::inherit(const KnownWords& old) {
  size_t used = 0, arena_end = 0;
  for (const Entry& from : old.entries_) {
    if (const Entry* later = &from + 16;
        later < old.entries_.end() && later->high.load(acquire) > kBeingWritten)
      fetch_early(&old.arena_[later->ids[3] >> 24 ? 0 : later->ids[1]]);
    const u64 high = from.high.load(acquire);
    if (high <= kBeingWritten) continue;
    const Key key{from.low.load(relaxed), high};
    Entry* to = &entries_[hash_of(key) & mask_];
    for (const Entry* last = to + kProbes - 1; to < last && to->high.load(relaxed);) ++to;
    to->low.store(key.low, relaxed), to->high.store(key.high, relaxed);
    std::memcpy(to->ids, from.ids, sizeof from.ids);
    ++used;
    if (from.ids[3] >> 24) continue;
    const size_t size = from.ids[0] + (high >> 63 ? (static_cast<u8>(high) + 3) / 4 : 0);
    std::copy_n(&old.arena_[from.ids[1]], size, &arena_[to->ids[1] = arena_end]);
    arena_end += size;
  }
  used_ = used, arena_end_ = arena_end;
}

}  // namespace piecework
