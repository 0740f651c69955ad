// A double-array trie over bytes: one load a step.
// Invariant: a node's child for byte b is node (base ^ b), if that node's label is b; no two nodes share a
// base. Bounds: the size is a multiple of 256 and above every base, so that index always exists.
#pragma once

#include <vector>

#include "base/buffer.hpp"
#include "base/table.hpp"

namespace piecework {

class Trie {
 public:
  // From the low bits up: a 9-bit label (all ones in an unused node), a 23-bit base, a 32-bit value.
  struct Node {
    u64 bits;
    u32 label() const { return bits & 511; }
    u32 base() const { return static_cast<u32>(bits) >> 9; }
    u32 value() const { return bits >> 32; }  // kNone unless a key ends here
  };

  // The keys must be distinct and not empty. A key's value is its place in the list.
  static std::vector<u64> build(const Strings& keys, std::span<const u32> places);

  // The nodes of a built trie, less the keys that have these values.
  static Buffer<u64> without(std::span<const u64> nodes, std::span<const u32> values);

  // Every value must be below `values`.
  Trie(Table<u64> nodes, size_t values);

  Node root() const { return {nodes_[0]}; }

  // Moves to the child for `byte`, or returns false and leaves `node` meaningless.
  bool step(Node& node, u8 byte) const {
    node = {nodes_[node.base() ^ byte]};
    return node.label() == byte;
  }

  struct Match {
    u32 value;  // kNone if no key matches
    const u8* end;
    const u8* read_to;  // at or past the end: how much work the search was
  };

  // The longest key that continues from `node` with the text at `at`.
  Match longest(Node node, const u8* at, const u8* end) const {
    Match found{kNone, at, at};
    while (at < end && step(node, *at++)) {
      if (node.value() != kNone) found = {node.value(), at, at};
    }
    found.read_to = at;
    return found;
  }

 private:
  Table<u64> nodes_;
};

}  // namespace piecework
