#include "base/trie.hpp"

#include "base/hash.hpp"

namespace piecework {
namespace {

constexpr u64 kUnused = u64{kNone} << 32 | 511;
constexpr size_t kMostNodes = 1 << 23;

// Hands out bases. Base 0 belongs to the leaves, which have no children.
class Layout {
 public:
  std::vector<u64> nodes = std::vector<u64>(256, kUnused);

  u32 claim(std::span<const u8> labels) {
    // Gaps far behind are given up, which bounds the search.
    if (nodes.size() > 512) first_free_ = std::max(first_free_, nodes.size() - 512);
    while (first_free_ < nodes.size() && nodes[first_free_] != kUnused) ++first_free_;
    // Most nodes have one child, and a gap that one of them cannot use is seldom any use to the next.
    size_t own = first_free_, &slot = labels.size() == 1 ? single_ = std::max(single_, first_free_) : own;
    for (;; ++slot) {
      if (slot == nodes.size()) grow();
      const u32 base = slot ^ labels[0];
      const auto is_free = [&](u8 label) { return base != label && nodes[base ^ label] == kUnused; };
      if (nodes[slot] == kUnused && base && !claimed_[base] && std::ranges::all_of(labels, is_free)) {
        claimed_[base] = true;
        return base;
      }
    }
  }

 private:
  void grow() {
    if (nodes.size() == kMostNodes) throw TooLong();
    nodes.resize(nodes.size() + 256, kUnused);
    claimed_.resize(nodes.size());
  }

  std::vector<bool> claimed_ = std::vector<bool>(256);
  size_t first_free_ = 1, single_ = 1;
};

}  // namespace

std::vector<u64> Trie::build(const Strings& keys, std::span<const u32> places) {
  for (u32 place : places) require(place < keys.size() && place < kNone && !keys[place].empty(), "bad key");
  // Most comparisons and most nodes need only a key's first bytes, which spares a cache miss each time.
  struct Key {
    u64 first_bytes;
    u32 place, size;
  };
  std::vector<Key> order;
  for (const u32 place : places) {
    const Bytes key = keys[place];
    order.push_back({__builtin_bswap64(load_prefix(key.data(), std::min<size_t>(key.size(), 8)).low), place,
                     u32(key.size())});
  }
  std::ranges::sort(order, [&](const Key& a, const Key& b) {
    if (a.first_bytes != b.first_bytes) return a.first_bytes < b.first_bytes;
    return std::ranges::lexicographical_compare(keys[a.place], keys[b.place]);
  });
  const auto byte_of = [&](const Key& key, size_t at) -> u8 {
    return at < 8 ? key.first_bytes >> (56 - 8 * at) : keys[key.place][at];
  };

  struct Pending {  // a node, and the keys in `order` that pass through it
    size_t node, depth, first, last;
  };
  Layout layout;
  std::vector<Pending> pending{{0, 0, 0, order.size()}};
  std::vector<u8> labels;
  std::vector<size_t> firsts;
  while (!pending.empty()) {
    auto [node, depth, first, last] = pending.back();
    pending.pop_back();
    u64 value = kNone;
    while (first < last && order[first].size == depth) value = order[first++].place;
    labels.clear();
    firsts.clear();
    for (size_t key = first; key < last; ++key) {
      if (!labels.empty() && labels.back() == byte_of(order[key], depth)) continue;
      labels.push_back(byte_of(order[key], depth));
      firsts.push_back(key);
    }
    firsts.push_back(last);
    const u32 base = labels.empty() ? 0 : layout.claim(labels);
    layout.nodes[node] = value << 32 | base << 9 | Node{layout.nodes[node]}.label();
    for (size_t child = labels.size(); child--;) {
      layout.nodes[base ^ labels[child]] = labels[child];
      pending.push_back({base ^ labels[child], depth + 1, firsts[child], firsts[child + 1]});
    }
  }
  return std::move(layout.nodes);
}

Trie::Trie(Table<u64> nodes, size_t values) : nodes_(std::move(nodes)) {
  bool sound = !nodes_.empty() && nodes_.size() % 256 == 0;
  for (u64 bits : nodes_) {
    const Node node{bits};
    const u32 value = node.value();
    sound &= node.base() < nodes_.size();
    sound &= (value < std::min<size_t>(values, kNone)) | (value == kNone);
  }
  require(sound, "bad trie");
}

}  // namespace piecework
