#include "steps/cached_words.hpp"

#include <bitset>

namespace piecework {
namespace {

using Key = KnownWords::Key;

// A few hundred words, in two flat loops: the first makes their keys, and the second looks them up. They stay
// out of line, because among the code for misses the compiler runs out of registers.
// A small table of each thread's recent words, in front of the shared one, measured slower.
struct Round : Words {
  static constexpr size_t kAhead = 32;  // how many words early an entry is fetched

  Key keys[kMost];
  u32 hashes[kMost + kAhead];

  [[gnu::noinline]] void make_keys(const u8* text, KnownWords::View cache) {
    const size_t count = this->count;
    for (size_t word = 0; word < count; ++word) {
      const Key key = KnownWords::key_of({text + starts[word], ends[word] - starts[word]});
      keys[word] = key;
      hashes[word] = KnownWords::hash_of(key);
      if (word < kAhead) __builtin_prefetch(cache.home(hashes[word]));
    }
    std::fill_n(hashes + count, kAhead, hashes[0]);
  }

  // Stops at the first word that is not at home with its IDs inline, and returns its number.
  [[gnu::noinline]] size_t emit_hits(size_t word, size_t count, KnownWords::View cache,
                                     Buffer<u32>& ids) const {
    u32* out = ids.room((count - word) * KnownWords::kMostInlineIds);
    for (; word < count; ++word) {
      __builtin_prefetch(cache.home(hashes[word + kAhead]));
      if (!cache.write_if_at_home(keys[word], hashes[word], out)) break;
    }
    ids.end_at(out);
    return word;
  }
};

// Words that the cache lacks. They wait until there are enough for their look-ups to overlap, are encoded
// together, and are then put in among the others.
class Misses {
 public:
  explicit Misses(Rest rest) : rest_(rest), ids_(rest.worker.ids) {}
  ~Misses() { rest_.worker.waiting.allowed = false; }

  // A rare word tends to come several times in a row, and is encoded once.
  void add(Key key, u32 hash, Text text) {
    size_t word = words_count_;
    if (seen_[hash % seen_.size()]) {
      const auto is_same = [&](size_t at) {
        return words_[at].key == key && std::ranges::equal(texts_[at], text.bytes());
      };
      for (word = 0; word < words_count_ && !is_same(word);) ++word;
    }
    if (word == words_count_) {
      seen_[hash % seen_.size()] = true;
      words_[word] = {key, hash, text.bytes(), {}};
      texts_[word] = text.bytes(), openings_[words_count_++] = text.opening;
    }
    misses_[count_++] = {word, ids_.size()};
    if (count_ == kMost) settle();
  }

  void settle() {
    if (!count_) return;
    const size_t known_end = ids_.size();
    encode();
    remember(known_end);
    size_t more = 0;
    for (const Miss& miss : std::span(misses_, count_)) more += words_[miss.word].ids.size();
    ids_.cut_to(known_end);
    ids_.end_at(ids_.room(more) + more);
    // From the last miss back, the IDs after it move up to make room.
    for (size_t end = known_end; count_; end = misses_[--count_].place) {
      const Miss& miss = misses_[count_ - 1];
      const std::span<const u32> fresh = words_[miss.word].ids;
      std::copy_backward(&ids_[miss.place], &ids_[end], &ids_[end + more]);
      std::ranges::copy(fresh, &ids_[miss.place + (more -= fresh.size())]);
    }
    words_count_ = 0;
    seen_.reset();
  }

 private:
  static constexpr size_t kMost = 64;

  struct Miss {
    size_t word, place;
  };

  void encode() {
    WaitingMerges& waiting = rest_.worker.waiting;
    waiting.clear();
    waiting.allowed = true;
    if (words_count_ > 1) (*rest_.next)->expect({texts_, words_count_});
    for (size_t at = 0; at < words_count_; ++at) {
      rest_({texts_[at].data(), texts_[at].data() + texts_[at].size(), openings_[at]});
      ends_[at] = ids_.size();
    }
    waiting.allowed = false;
    if (waiting.count) rest_.model().finish(rest_.worker);
  }

  void remember(size_t from) {
    Buffer<u32>& fresh = rest_.worker.new_ids;
    fresh.cut_to(0);
    u32* out = fresh.room(ids_.size() - from);
    for (size_t at = 0; at < words_count_; ++at) {
      const u32* const first = out;
      for (; from < ends_[at]; ++from) out += (*out = ids_[from]) != kNone;
      words_[at].ids = {first, out};
    }
    rest_.worker.cache.insert({words_, words_count_});
  }

  Rest rest_;
  Buffer<u32>& ids_;
  size_t count_ = 0, words_count_ = 0;
  Miss misses_[kMost];
  std::bitset<512> seen_;  // by hash
  size_t ends_[kMost];     // of each word's IDs, among the worker's
  Opening openings_[kMost];
  union {  // which keeps these from being cleared for every text
    Bytes texts_[kMost];
  };
  union {
    KnownWords::Word words_[kMost];
  };
};

}  // namespace

void CachedWords::run(Text text, Rest rest) const {
  Worker& worker = rest.worker;
  Round round;
  Misses misses(rest);
  Opening opening = keeps_opening_ ? text.opening : Opening::kNothing;
  for (u32 from = 0; from < text.size(); from = round.scanned, opening = Opening::kNothing) {
    worker.cache.refresh();
    round.ends[0] = text.size();
    scanner_ ? scanner_->scan(text, rest, round) : round.tile(1);
    worker.spent(round.scanned - from);
    const size_t count = round.count;
    if (!count) continue;
    round.make_keys(text.begin, worker.cache->view());
    if (opening != Opening::kNothing) {
      round.keys[0] = KnownWords::tagged(round.keys[0], static_cast<u8>(opening));
      round.hashes[0] = KnownWords::hash_of(round.keys[0]);
    }
    for (size_t word = 0; (word = round.emit_hits(word, count, worker.cache->view(), worker.ids)) < count;
         ++word) {
      const Text each(text.begin + round.starts[word], text.begin + round.ends[word],
                      word ? Opening::kNothing : opening);
      if (each.size() > KnownWords::kLongestWord) {
        misses.settle();
        rest(each);
      } else if (!worker.cache->find(round.keys[word], round.hashes[word], each.bytes(), worker.ids)) {
        misses.add(round.keys[word], round.hashes[word], each);
      }
    }
  }
  misses.settle();
}

}  // namespace piecework
