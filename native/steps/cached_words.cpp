#include "steps/cached_words.hpp"

namespace piecework {
namespace {

[[gnu::noinline]] void encode_word(Text word, WordCache::Key key, u32 hash, Rest rest) {
  Worker& worker = rest.worker;
  if (word.size() > WordCache::kLongestWord) return rest(word);
  if (worker.cache.find(key, hash, word.bytes(), worker.ids)) return;
  const size_t first = worker.ids.size();
  rest(word);
  worker.cache.insert(key, hash, word.bytes(), worker.ids.from(first));
}

// Word i runs from bounds[i] to bounds[i + 1]. Two flat loops: the first starts every memory fetch, and the
// second has one branch, taken when a word is not at home with its IDs inline.
void encode_round(Text text, const u32* bounds, size_t count, Opening opening, Rest rest) {
  const WordCache& cache = rest.worker.cache;
  WordCache::Key keys[Scanner::kMostEnds];
  u32 hashes[Scanner::kMostEnds];
  for (size_t word = 0; word < count; ++word) {
    keys[word] = WordCache::key_of({text.begin + bounds[word], text.begin + bounds[word + 1]});
    hashes[word] = WordCache::hash_of(keys[word]);
    __builtin_prefetch(cache.home(hashes[word]));
  }
  if (opening != Opening::kNothing) {
    keys[0] = WordCache::tagged(keys[0], static_cast<u8>(opening));
    hashes[0] = WordCache::hash_of(keys[0]);
  }

  Buffer<u32>& ids = rest.worker.ids;
  u32* out = ids.room(count * WordCache::kMostInlineIds);
  for (size_t word = 0; word < count; ++word) {
    const WordCache::Key key = keys[word];
    const WordCache::Entry* entry = cache.home(hashes[word]);
    entry += ((entry->key.low ^ key.low) | (entry->key.high ^ key.high)) != 0;
    const u64 front = load<u64>(entry->ids), back = load<u64>(entry->ids + 2);
    if (entry->key == key && back >> 56) [[likely]] {
      store(out, front);
      store(out + 2, back & low_bits(56));
      out += (back >> 56) - 1;
    } else {
      ids.end_at(out);
      const Text missed{text.begin + bounds[word], text.begin + bounds[word + 1],
                        word ? Opening::kNothing : opening};
      encode_word(missed, key, hashes[word], rest);
      out = ids.room((count - word) * WordCache::kMostInlineIds);
    }
  }
  ids.end_at(out);
}

}  // namespace

void CachedWords::run(Text text, Rest rest) const {
  u32 bounds[1 + Scanner::kMostEnds];
  for (u32 from = 0; from < text.size();) {
    bounds[0] = from;
    bounds[1] = text.size();
    const size_t count = scanner_ ? scanner_->scan(text, from, bounds + 1) : 1;
    encode_round(text, bounds, count, keeps_opening_ && !from ? text.opening : Opening::kNothing, rest);
    from = bounds[count];
    rest.worker.spent(from - bounds[0]);
  }
}

}  // namespace piecework
