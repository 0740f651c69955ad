#include "compile/merges.hpp"

#include <optional>
#include <set>
#include <unordered_set>

#include "compile/strings.hpp"

namespace piecework {
namespace {

struct Triple {
  u32 left, right, rank;
};

// Checks that both IDs of each are below `tokens`.
template <typename Visit>
void for_each_triple(std::span<const u32> triples, size_t tokens, Visit visit) {
  for (size_t at = 0; at + 3 <= triples.size(); at += 3) {
    require(triples[at] < tokens && triples[at + 1] < tokens, "no such token");
    visit(Triple{triples[at], triples[at + 1], triples[at + 2]});
  }
}

// A token is orderly if its characters merge into it in rising order of rank, as nearly all trained ones do.
// Then the merges of two such tokens, side by side, also come in order of rank, and only the symbols at their
// seam can disturb them. That is far less to check than merging the whole.
class OrderlyTokens {
 public:
  OrderlyTokens(const Merger& merger, size_t tokens) : merger_(merger), made_(tokens) {}

  void add_character(u32 id) { made_[id].turn = 0; }

  void try_merge(Triple merge) {
    const u32 id = merge.rank < merger_.ranks() ? merger_.result(merge.rank) : kNone;
    if (id >= made_.size() || made_[id].turn != kNever) return;
    u32 left = merge.left, right = merge.right;
    if (std::max(made_[left].turn, made_[right].turn) > merge.rank) return;
    // Undo the later of the two at the seam. The pair that was there before must not have merged first.
    while (made_[left].turn || made_[right].turn) {
      const u32 turn = std::max(made_[left].turn, made_[right].turn);
      made_[right].turn == turn ? right = made_[right].left : left = made_[left].right;
      if (merger_.rank(left, right) < turn) return;
    }
    if (merger_.rank(merge.left, merge.right) == merge.rank)
      made_[id] = {merge.left, merge.right, merge.rank + 1};
  }

  std::optional<Triple> last_pair(u32 id) const {
    const Made& made = made_[id];
    if (!made.turn || made.turn == kNever) return std::nullopt;
    return Triple{made.left, made.right, made.turn - 1};
  }

 private:
  static constexpr u32 kNever = ~0u;
  struct Made {
    u32 left = 0, right = 0;
    u32 turn = kNever;  // zero for a character, or else one more than the rank
  };

  const Merger& merger_;
  std::vector<Made> made_;
};

}  // namespace

TriplesAndIds find_merges(const WordTable& table, const Strings& halves) {
  require(halves.size() % 2 == 0, "half a pair");
  constexpr size_t kPairsInStep = 21;
  TriplesAndIds found;
  found.triples.reserve(halves.size() / 2 * 3);
  found.ids.reserve(halves.size() / 2);
  for (size_t next = 0; next < halves.size();) {
    Bytes words[3 * kPairsInStep];
    size_t count = 0;
    for (; count < std::size(words) && next < halves.size(); next += 2) {
      const Bytes left = words[count++] = halves[next], right = words[count++] = halves[next + 1];
      words[count++] = {left.data(), left.size() + right.size()};  // strings lie end to end
    }
    table.prefetch({words, count});
    for (size_t at = 0; at < count; at += 3) {
      const u32 left = table.find(words[at]), right = table.find(words[at + 1]),
                joined = table.find(words[at + 2]);
      require(left != kNone && right != kNone && joined != kNone, "no such token");
      found.triples.insert(found.triples.end(), {left, right, static_cast<u32>(found.ids.size())});
      found.ids.push_back(joined);
    }
  }
  return found;
}

// It tries only where both halves have a length that occurs, so that one huge token is not quadratic.
std::vector<u32> joins(const WordTable& table, const Strings& words) {
  std::vector<bool> occurs;
  std::set<size_t> distinct;
  for (size_t place = 0; place < words.size(); ++place) {
    const size_t size = words[place].size();
    if (size >= occurs.size()) occurs.resize(size + 1);
    if (size && !occurs[size]) occurs[size] = true, distinct.insert(size);
  }
  const std::vector<size_t> lengths(distinct.begin(), distinct.end());
  std::vector<u32> triples;
  for (u32 place = 0; place < words.size(); ++place) {
    const Bytes word = words[place];
    for (auto at = lengths.begin(); at != lengths.end() && *at < word.size(); ++at) {
      if (is_continuation(word[*at]) || !occurs[word.size() - *at]) continue;
      const u32 left = table.find(word.first(*at));
      const u32 right = left == kNone ? kNone : table.find(word.subspan(*at));
      if (right != kNone) triples.insert(triples.end(), {left, right, place});
    }
  }
  return triples;
}

TriplesAndIds last_pairs(const Merger& merger, std::span<const u32> triples, const Strings& tokens,
                         std::span<const u32> symbols, const Pulse& pulse) {
  OrderlyTokens orderly(merger, tokens.size());
  for (const u32 id : symbols) {
    if (id < tokens.size()) orderly.add_character(id);
  }
  for_each_triple(triples, tokens.size(), [&](Triple merge) { orderly.try_merge(merge); });

  Worker worker(0);
  std::vector<u32> ids;
  const auto by_merging = [&](Bytes token) -> std::optional<Triple> {
    ids.clear();
    for_each_char(token, [&](u32 point) {
      ids.push_back(point < symbols.size() ? std::min(symbols[point], kNone) : kNone);
    });
    if (std::ranges::count(ids, kNone) || merger.merge(ids, 2, worker) != 2) return std::nullopt;
    return Triple{ids[0], ids[1], merger.rank(ids[0], ids[1])};
  };
  TriplesAndIds found;
  found.triples.reserve(3 * tokens.size());
  found.ids.reserve(tokens.size());
  for (u32 id = 0; id < tokens.size(); ++id) {
    if (id % 4096 == 0) pulse();
    std::optional<Triple> last = orderly.last_pair(id);
    if (!last) last = by_merging(tokens[id]);
    if (!last || last->rank == kNone) continue;
    found.triples.insert(found.triples.end(), {last->left, last->right, last->rank});
    found.ids.push_back(id);
  }
  return found;
}

std::vector<u32> seams(const Strings& tokens, std::span<const u32> triples) {
  std::vector<std::pair<u32, u32>> ends(tokens.size());
  for (size_t id = 0; id < tokens.size(); ++id) {
    if (const Bytes token = tokens[id]; !token.empty())
      ends[id] = {read_char(token.data()).point,
                  read_char(previous_char(token.data(), &token.back() + 1)).point};
  }
  std::unordered_set<u64> seen;
  std::vector<u32> points;
  for_each_triple(triples, tokens.size(), [&](Triple each) {
    const u32 before = ends[each.left].second, after = ends[each.right].first;
    if (seen.insert(u64{before} << 32 | after).second) points.insert(points.end(), {before, after});
  });
  return points;
}

std::vector<u32> ids_among(std::span<const u32> rows, size_t width, size_t columns,
                           std::span<const u32> ids) {
  require(width && columns <= width && rows.size() % width == 0, "bad rows");
  std::vector<bool> sought(kNone + 1);
  for (const u32 id : ids) sought[std::min(id, kNone)] = id < kNone;
  std::vector<u32> found;
  for (size_t row = 0; row < rows.size(); row += width) {
    for (const u32 id : rows.subspan(row, columns)) {
      if (id < kNone && sought[id]) sought[id] = false, found.push_back(id);
    }
  }
  return found;
}

std::vector<u32> char_ranks(const Strings& tokens, std::span<const u32> triples, std::span<const u32> lasts,
                            std::span<const u32> ids) {
  require(lasts.size() == 3 * ids.size(), "an ID for each pair");
  std::vector<u32> first_use(tokens.size(), kNone);
  for_each_triple(triples, tokens.size(), [&](Triple each) {
    for (const u32 id : {each.left, each.right}) first_use[id] = std::min(first_use[id], each.rank);
  });
  // The highest rank among the merges that make a short token. Its halves are shorter, so they come first.
  std::vector<u32> highest(tokens.size()), found;
  for (size_t size = 2; size <= 4; ++size) {
    auto next = ids.begin();
    for_each_triple(lasts, tokens.size(), [&](Triple last) {
      const u32 id = *next++;
      require(id < tokens.size(), "no such token");
      if (tokens[id].size() != size) return;
      highest[id] = std::max({last.rank, highest[last.left], highest[last.right]});
      if (last.rank != highest[id] || last.rank >= first_use[id]) return;
      u8 written[4];
      const u32 point = read_char(tokens[id].data()).point;
      if (!std::ranges::equal(Bytes(written, write_char(written, point)), tokens[id])) return;
      if (point >= found.size()) found.resize(point + 1, kNone);
      found[point] = last.rank;
    });
  }
  return found;
}

Claims claims(const Strings& tokens, std::span<const u32> triples) {
  Claims found{std::vector<u32>(256 * 64, kNone), std::vector<u32>(256 * 64, kNone)};
  for_each_triple(triples, tokens.size(), [&](Triple each) {
    const Bytes left = tokens[each.left], right = tokens[each.right];
    if (left.empty() || right.empty() || is_continuation(right[0])) return;
    const auto claim = [&](u32& lowest) { lowest = std::min(lowest, each.rank); };
    if (right.size() < char_size(right[0])) claim(found.heads[left.back() * 64 + right[0] % 64]);
    if (std::ranges::all_of(left, is_continuation)) claim(found.tails[right[0] * 64 + left.back() % 64]);
  });
  return found;
}

}  // namespace piecework
