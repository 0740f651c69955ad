// Plain C++ for any processor, eight bytes at a time.
#include "simd/classifier.hpp"

namespace piecework {
namespace {

constexpr u64 kEachByte = 0x0101010101010101, kTopBits = kEachByte * 0x80;

// `first` and `last` must agree in their top bit. Adding to seven-bit values never carries between bytes.
u64 within(const u8* block, u8 first, u8 last) {
  u64 mask = 0;
  for (size_t at = 0; at < 64; at += 8) {
    const u64 bytes = load<u64>(block + at), low = bytes & ~kTopBits;
    const u64 inside = (low + kEachByte * (128 - first % 128)) & ~(low + kEachByte * (127 - last % 128));
    const u64 tops = inside & (first < 128 ? ~bytes : bytes) & kTopBits;
    mask |= (tops * 0x0002040810204081 >> 56) << at;  // the product gathers the eight top bits
  }
  return mask;
}

void classify(const u8* block, ByteMasks& masks) {
  classify_by_ranges(masks, [&](u8 first, u8 last) { return within(block, first, last); });
}

u64 members(const u8* block, const ByteSet& set) {
  u64 mask = 0;
  for (size_t at = 0; at < 64; ++at) mask |= u64{set.has(block[at])} << at;
  return mask;
}

void members_of_each(const u8* block, std::span<const ByteSet> sets, u64* masks) {
  for (const ByteSet& set : sets) *masks++ = members(block, set);
}

}  // namespace

const Classifier* portable_classifier() {
  static const Classifier classifier{"portable", classify, members, members_of_each};
  return &classifier;
}

}  // namespace piecework
