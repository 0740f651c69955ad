#include "steps/cached_words.hpp"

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

// The words of a round that the cache lacks. They are encoded together, and then put in among the others.
class Misses {
 public:
  Misses(const Round& round, Rest rest) : round_(round), rest_(rest), ids_(rest.worker.ids) {}
  ~Misses() { rest_.worker.waiting.allowed = false; }

  void add(size_t word, Text text) {
    misses_[count_] = {word, ids_.size(), 0, text.opening};
    texts_[count_++] = text.bytes();
    if (count_ == kMost) settle();
  }

  void settle() {
    if (!count_) return;
    const size_t known_end = ids_.size();
    encode();
    remember(known_end);
    // From the last miss back, the IDs after it move up to make room.
    const Buffer<u32>& fresh = rest_.worker.new_ids;
    ids_.cut_to(known_end + fresh.size());
    for (size_t end = known_end; count_; end = misses_[--count_].place) {
      const Miss& miss = misses_[count_ - 1];
      const size_t start = count_ > 1 ? misses_[count_ - 2].end : 0;
      std::copy_backward(&ids_[miss.place], &ids_[end], &ids_[end + miss.end]);
      std::copy(&fresh[start], &fresh[miss.end], &ids_[miss.place + start]);
    }
  }

 private:
  static constexpr size_t kMost = 64;

  struct Miss {
    size_t word, place, end;  // `end` is of its IDs: among the worker's at first, and then among the new ones
    Opening opening;
  };

  void encode() {
    WaitingMerges& waiting = rest_.worker.waiting;
    waiting.clear();
    waiting.allowed = true;
    if (count_ > 1) (*rest_.next)->expect({texts_, count_});
    for (size_t at = 0; at < count_; ++at) {
      rest_({texts_[at].data(), texts_[at].data() + texts_[at].size(), misses_[at].opening});
      misses_[at].end = ids_.size();
    }
    waiting.allowed = false;
    if (waiting.count) rest_.model().finish(rest_.worker);
  }

  void remember(size_t from) {
    Buffer<u32>& fresh = rest_.worker.new_ids;
    fresh.cut_to(0);
    u32* out = fresh.room(ids_.size() - from);
    for (size_t at = 0; at < count_; ++at) {
      Miss& miss = misses_[at];
      const u32* const first = out;
      for (; from < miss.end; ++from) out += (*out = ids_[from]) != kNone;
      miss.end = out - fresh.data();
      words_[at] = {round_.keys[miss.word], round_.hashes[miss.word], texts_[at], {first, out}};
    }
    rest_.worker.cache.insert({words_, count_});
    fresh.end_at(out);
  }

  const Round& round_;
  Rest rest_;
  Buffer<u32>& ids_;
  size_t count_ = 0;
  Miss misses_[kMost];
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
  Misses misses(round, rest);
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
        misses.add(word, each);
      }
    }
    misses.settle();
  }
}

}  // namespace piecework
