#include "steps/cached_words.hpp"

namespace piecework {
namespace {

using Key = WordCache::Key;

void encode_word(Text word, Key key, u32 hash, Rest rest) {
  Worker& worker = rest.worker;
  if (word.size() > WordCache::kLongestWord) return rest(word);
  if (worker.cache.find(key, hash, word.bytes(), worker.ids)) return;
  const size_t first = worker.ids.size();
  rest(word);
  worker.cache.insert(key, hash, word.bytes(), worker.ids.from(first));
}

// A few hundred words, in two flat loops: the first starts every memory fetch, and the second collects them.
// They stay out of line, because among the code for misses the compiler runs out of registers.
struct Round {
  u32 bounds[1 + Scanner::kMostEnds];  // word i runs from bounds[i] to bounds[i + 1]
  Key keys[Scanner::kMostEnds];
  u32 hashes[Scanner::kMostEnds];

  [[gnu::noinline]] void make_keys(const u8* text, size_t count, WordCache::View cache) {
    for (size_t word = 0; word < count; ++word) {
      const Key key = WordCache::key_of({text + bounds[word], bounds[word + 1] - bounds[word]});
      const u32 hash = WordCache::hash_of(key);
      __builtin_prefetch(cache.home(hash));
      keys[word] = key;
      hashes[word] = hash;
    }
  }

  // Stops at the first word that is not at home with its IDs inline, and returns its number.
  [[gnu::noinline]] size_t emit_hits(size_t word, size_t count, WordCache::View cache,
                                     Buffer<u32>& ids) const {
    u32* out = ids.room((count - word) * WordCache::kMostInlineIds);
    for (; word < count; ++word) {
      const u64 low = keys[word].low, high = keys[word].high;
      const WordCache::Entry* entry = cache.home(hashes[word]);
      entry += ((entry->key.low ^ low) | (entry->key.high ^ high)) != 0;
      const u32 last = entry->ids[3];
      if (((entry->key.low ^ low) | (entry->key.high ^ high)) != 0 || last >> 24 == 0) [[unlikely]]
        break;
      std::memcpy(out, entry->ids, sizeof entry->ids);
      out[3] = last & kNone;
      out += (last >> 24) - 1;
    }
    ids.end_at(out);
    return word;
  }
};

}  // namespace

void CachedWords::run(Text text, Rest rest) const {
  Worker& worker = rest.worker;
  Round round;
  Opening opening = keeps_opening_ ? text.opening : Opening::kNothing;
  for (u32 from = 0; from < text.size(); opening = Opening::kNothing) {
    round.bounds[0] = from;
    round.bounds[1] = text.size();
    const size_t count = scanner_ ? scanner_->scan(text, from, round.bounds + 1) : 1;
    round.make_keys(text.begin, count, worker.cache.view());
    if (opening != Opening::kNothing) {
      round.keys[0] = WordCache::tagged(round.keys[0], static_cast<u8>(opening));
      round.hashes[0] = WordCache::hash_of(round.keys[0]);
    }
    for (size_t word = 0; (word = round.emit_hits(word, count, worker.cache.view(), worker.ids)) < count;
         ++word) {
      const u8 *begin = text.begin + round.bounds[word], *end = text.begin + round.bounds[word + 1];
      encode_word({begin, end, word ? Opening::kNothing : opening}, round.keys[word], round.hashes[word],
                  rest);
    }
    worker.spent(round.bounds[count] - from);
    from = round.bounds[count];
  }
}

}  // namespace piecework
