// The Viterbi search of Unigram, in either width. Twin, which states the rules: stages.unigram.
// Bounds: linear in the word, times the length of the longest token.
#pragma once

#include <cmath>
#include <limits>

#include "base/trie.hpp"
#include "models/fallback.hpp"

namespace piecework {

template <typename Score>
class Unigram final : public Step {
 public:
  Unigram(Table<u64> trie, Table<Score> scores, Score unknown_score, Fallback fallback)
      : trie_(std::move(trie), scores.size()),
        scores_(std::move(scores)),
        unknown_score_(unknown_score),
        fallback_(std::move(fallback)) {
    Score largest = std::abs(unknown_score);
    for (const Score score : scores_) largest = std::max(largest, std::abs(score));
    const Score largest_sum = largest * kLongestParted;
    margin_ = largest_sum * kLongestParted * 4 * std::numeric_limits<Score>::epsilon();
  }

  void run(Text word, Rest rest) const override {
    rest.scratch->cut_to(0);
    Edge* const best = reinterpret_cast<Edge*>(rest.scratch->room((word.size() + 1) * sizeof(Edge)));
    search(word, best, rest.worker);
    if (!best[word.size()].size) throw Refused();

    // Move each winning edge from its end to its start, so that the path can be read forwards.
    Edge edge = std::exchange(best[word.size()], Edge{0, kNone, 0});
    for (size_t at = word.size(); at;) std::swap(edge, best[at -= edge.size]);

    for (size_t at = 0; at < word.size();) {
      const u32 id = best[at].id;
      const u8* start = word.begin + at;
      do at += best[at].size;
      while (id == fallback_.unknown() && best[at].id == id);
      id == fallback_.unknown() ? emit_unknown(start, word.begin + at, rest.worker)
                                : rest.worker.ids.push(id);
    }
  }

  Role role() const override { return Role::kModel; }

 private:
  static constexpr bool kSingle = sizeof(Score) == 4;

  // The best way to reach a position.
  struct Edge {
    Score sum;
    u32 id;
    u32 size;  // in bytes; zero if nothing reaches it
  };

  void search(Text word, Edge* const best, Worker& worker) const {
    std::fill_n(best, word.size() + 1, Edge{});
    size_t furthest = 0;
    bool close_call = false;
    for (size_t start = 0, width; start < word.size(); start += width) {
      width = std::min<size_t>(char_size(word.begin[start]), word.size() - start);
      if (start && !best[start].size) continue;
      if (const Score offset = best[start].sum; kSingle && std::abs(offset) > 100'000) {
        for (size_t at = start; at <= furthest; ++at) best[at].sum -= offset;
      }
      const Score so_far = best[start].sum;
      const auto offer = [&](size_t end, u32 id, Score score) {
        const Score sum = so_far + score;
        close_call |= !(std::abs(sum - best[end].sum) > margin_) & (best[end].size != 0);
        if (!best[end].size || sum > best[end].sum) best[end] = {sum, id, static_cast<u32>(end - start)};
        furthest = std::max(furthest, end);
      };
      bool has_character = false;
      Trie::Node node = trie_.root();
      size_t at = start;
      while (at < word.size() && trie_.step(node, word.begin[at++])) {
        if (node.value() == kNone) continue;
        offer(at, node.value(), scores_[node.value()]);
        has_character |= at - start == width;
      }
      if (!has_character && fallback_.unknown() != kNone)
        offer(start + width, fallback_.unknown(), unknown_score_);
      worker.spent(at - start);
    }
    worker.close_call = close_call;
  }

  void emit_unknown(const u8* start, const u8* end, Worker& worker) const {
    Buffer<u32>& ids = worker.ids;
    const Trie::Match whole = trie_.longest(trie_.root(), start, end);
    (!kSingle && whole.end == end) ? ids.push(whole.value) : fallback_.emit({start, end}, ids);
    if (worker.origins && ids[ids.size() - 1] == fallback_.unknown())
      worker.origins->unknown_sizes.push_back(end - start);
  }

  Trie trie_;
  Table<Score> scores_;
  Score unknown_score_;
  Fallback fallback_;
  // More than rounding can move the difference of two sums, in a word of kLongestParted bytes. If every
  // comparison in a part of it is won by this much, the part has the same tokens whatever comes before it.
  Score margin_;
};

}  // namespace piecework
