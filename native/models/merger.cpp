// In both loops a symbol that has merged into its left neighbour becomes kNone, and is squeezed out at the
// end. Bounds: a rank is used only if it is below results_.size(), which kNone never is.
#include "models/merger.hpp"

#include <map>
#include <queue>

namespace piecework {
namespace {

size_t squeeze(std::span<u32> ids) {
  size_t kept = 0;
  for (const u32 id : ids) {
    ids[kept] = id;
    kept += id != kNone;
  }
  return kept;
}

}  // namespace

// For short words, rescanning a small array beats any queue.
size_t Merger::merge_by_scanning(std::span<u32> word, size_t fewest) const {
  const size_t size = word.size();
  if (size <= fewest) return size;
  // Symbols sit at 1 to size, between two that nothing merges with, so the loop needs no tests for the ends.
  u32 ids[kMostScanned + 2];
  u8 next[kMostScanned + 2], previous[kMostScanned + 2];
  std::int32_t keys[kMostScanned + 9];  // rank, then position
  ids[0] = ids[size + 1] = kNone;
  std::ranges::copy(word, ids + 1);
  for (size_t at = 0; at <= size; ++at) {
    next[at] = at + 1;
    previous[at + 1] = at;
  }
  for (size_t at = 1; at < size; ++at) keys[at] = ranks_.find(ids[at], ids[at + 1]) << 8 | at;
  constexpr std::int32_t kNoPair = kNone << 8;
  std::fill_n(keys + size, 8, kNoPair);

  for (size_t left = size; left > fewest; --left) {
    std::int32_t best = kNoPair;
    for (size_t at = 1; at < size; at += 8) {
      const std::int32_t* key = keys + at;
      best = std::min(
          {best, std::min({key[0], key[1], key[2], key[3]}), std::min({key[4], key[5], key[6], key[7]})});
    }
    const u32 rank = best >> 8, at = best & 255;
    if (rank >= results_.size() || next[at] > size) break;
    const u32 gone = next[at], after = next[gone], before = previous[at],
              id = joined(rank, ids[at], ids[gone]);
    ids[at] = id;
    ids[gone] = kNone;
    next[at] = after;
    previous[after] = at;
    keys[gone] = kNoPair;
    keys[at] = ranks_.find(id, ids[after]) << 8 | at;
    keys[before] = ranks_.find(ids[before], id) << 8 | before;
  }
  std::copy_n(ids + 1, size, word.begin());
  return squeeze(word);
}

// A heap of every pair would cost a cache miss at each level once a word has millions. So in a very long
// word, pairs wait in a list for each rank, and the heap takes only those whose rank has already had its
// turn.
size_t Merger::merge_by_queue(std::span<u32> ids, size_t fewest, Worker& worker) const {
  struct Link {
    u32 previous, next, rank;
  };
  const u32 size = ids.size();
  Buffer<Link> storage;
  Link* const links = storage.room(size + 1);
  std::priority_queue<u64, std::vector<u64>, std::greater<>> due;  // rank, then position
  std::map<u32, Buffer<u32>> waiting;
  u32 first_waiting_rank = size < 4096 ? kNone : 0;
  size_t left = size;

  const auto offer = [&](u32 at) {
    const u32 rank = links[at].rank =
        links[at].next < size ? ranks_.find(ids[at], ids[links[at].next]) : kNone;
    worker.spent(8);
    if (rank >= results_.size()) return;
    rank < first_waiting_rank ? due.push(u64{rank} << 32 | at) : waiting[rank].push(at);
  };
  const auto apply = [&](u32 rank, u32 at) {
    if (links[at].rank != rank || left <= fewest) return;  // the pair has changed since it was offered
    const u32 gone = links[at].next;
    ids[at] = joined(rank, ids[at], ids[gone]);
    ids[gone] = links[gone].rank = kNone;
    links[at].next = links[gone].next;
    links[links[at].next].previous = at;
    --left;
    if (at) offer(links[at].previous);
    offer(at);
  };
  const auto apply_due_before = [&](u64 limit) {
    while (!due.empty() && due.top() < limit) {
      const u64 key = due.top();
      due.pop();
      apply(key >> 32, static_cast<u32>(key));
    }
  };

  for (u32 at = 0; at < size; ++at) {
    links[at] = {at - 1, at + 1, kNone};
    offer(at);
  }
  for (apply_due_before(~u64{0}); !waiting.empty(); apply_due_before(~u64{0})) {
    const auto turn = waiting.extract(waiting.begin());
    const std::span<u32> places = turn.mapped().from(0);
    first_waiting_rank = turn.key() + 1;
    if (!std::ranges::is_sorted(places)) std::ranges::sort(places);
    for (u32 at : places) {
      apply_due_before(u64{turn.key()} << 32 | at);
      apply(turn.key(), at);
    }
  }
  return squeeze(ids);
}

}  // namespace piecework
