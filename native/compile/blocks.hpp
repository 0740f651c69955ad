// Builds the two tables of a `CharTable`.
#pragma once

#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/table.hpp"

namespace piecework {

struct Blocks {
  std::vector<u16> index;
  std::vector<u8> values;
};

// By code point, a byte whose bit i says whether set i holds it. A set is a bit for each code point.
inline std::vector<u8> flags_of(std::span<const Table<u8>> sets) {
  std::vector<u8> flags(kCodePoints);
  for (size_t place = 0; place < sets.size(); ++place) {
    require(place < 8 && sets[place].size() == kCodePoints / 8, "bad set");
    for (size_t at = 0; at < kCodePoints / 8; ++at) {
      const u64 own_bits = sets[place][at] * u64{0x0101010101010101} & 0x8040201008040201;
      const u64 ones = (own_bits + 0x7F7F7F7F7F7F7F7F) >> 7 & 0x0101010101010101;
      store(&flags[8 * at], load<u64>(&flags[8 * at]) | ones << place);
    }
  }
  return flags;
}

// `values` is by code point, in whole blocks of 64 values of `width` bytes. Its last block also stands for
// all later ones.
inline Blocks distinct_blocks(Bytes values, size_t width) {
  const size_t size = 64 * width;
  require((width == 1 || width == 4) && !values.empty() && values.size() % size == 0 &&
              values.size() <= kCodePoints * width,
          "bad character table");
  Blocks made;
  std::unordered_map<std::string_view, u16> places;
  std::string_view previous;
  for (size_t at = 0; at < values.size(); at += size) {
    const std::string_view block(reinterpret_cast<const char*>(&values[at]), size);
    if (block == previous) {  // most of Unicode is stretches of one value
      made.index.push_back(made.index.back());
      continue;
    }
    const auto [found, is_new] = places.emplace(previous = block, places.size());
    if (is_new) made.values.insert(made.values.end(), block.begin(), block.end());
    made.index.push_back(found->second);
  }
  made.index.resize(kCodePoints / 64, u16{made.index.back()});
  return made;
}

}  // namespace piecework
