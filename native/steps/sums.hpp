// What a worker knows of the sum that a 32-bit Unigram carries from word to word. See running_sum.hpp.
#pragma once

#include <atomic>

#include "base/types.hpp"

namespace piecework {

// The sum at a cut, which one task hands to the next.
struct Handover {
  std::atomic<bool> ready = false;
  float sum = 0;

  void give(float value) { sum = value, ready.store(true, std::memory_order_release); }
};

struct Sums {
  // Beyond this, the search starts again from zero.
  static constexpr float kResetBeyond = 100'000;
  // In a draft, this follows for each character that was scored as unknown. It is above every ID.
  static constexpr u32 kUnknownChar = (1 << 20) - 1;

  enum class Mode : u8 { kApart, kDrafting, kCarrying };

  Mode mode = Mode::kApart;
  const Handover* before = nullptr;  // of a text that continues from a cut
  float sum = 0;                     // so far
  size_t draft_end = 0;              // how many IDs there were when the model last had a say
  float sure_below = 0;              // the size of sum up to which that draft holds
};

}  // namespace piecework
