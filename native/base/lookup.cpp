#include "base/lookup.hpp"

#include <numeric>

namespace piecework {

// Places the fullest buckets first, while there is most room, trying pilots until one fits.
Slots::Built Slots::build(std::span<const u64> hashes, std::span<const u64> values) {
  const size_t room = hashes.size() + hashes.size() / 4 + 16;
  Built built{std::vector<u32>(hashes.size() / 3 + 1), std::vector<u64>(room + 1, ~u64{0})};
  std::vector<std::vector<u32>> members(built.buckets.size());
  for (u32 key = 0; key < hashes.size(); ++key)
    members[high_product(hashes[key], members.size())].push_back(key);
  std::vector<u32> order(members.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](u32 bucket) { return members[bucket].size(); });

  std::vector<bool> taken(room);
  for (u32 bucket : order) {
    const std::vector<u32>& keys = members[bucket];
    u32 pilot = 0;
    const auto slot_of = [&](size_t member) { return place(hashes[keys[member]], pilot, room); };
    for (size_t placed = 0; placed < keys.size();) {
      if (!taken[slot_of(placed)]) {
        taken[slot_of(placed++)] = true;
        continue;
      }
      while (placed) taken[slot_of(--placed)] = false;
      require(++pilot <= 0xFFFF, "keys collide");
    }
    built.buckets[bucket] = pilot;
    for (size_t member = 0; member < keys.size(); ++member) {
      built.buckets[bucket] |= filter_bit(hashes[keys[member]]);
      built.slots[slot_of(member)] = values[keys[member]];
    }
  }
  return built;
}

Slots::Built PairTable::build(std::span<const u32> triples) {
  require(std::ranges::all_of(triples, [](u32 number) { return number < kNone; }), "number too large");
  std::vector<u64> hashes, values;
  for (size_t at = 0; at + 3 <= triples.size(); at += 3) {
    const u64 key = key_of(triples[at], triples[at + 1]);
    hashes.push_back(key * kOdd1);
    values.push_back(key << 21 | triples[at + 2]);
  }
  return Slots::build(hashes, values);
}

Slots::Built WordTable::build(const Strings& strings, std::span<const u32> places, u64 seed) {
  std::vector<u64> hashes, values;
  for (u32 place : places) {
    require(place < strings.size() && place < kNone, "no such string");
    hashes.push_back(hash_bytes(strings[place], seed));
    values.push_back((hashes.back() & ~u64{kNone}) | place);
  }
  return Slots::build(hashes, values);
}

}  // namespace piecework
