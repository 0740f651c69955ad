// Cuts text into words, and sends down the chain only those that the cache lacks.
#pragma once

#include <memory>

#include "steps/step.hpp"

namespace piecework {

class Scanner {
 public:
  // A round is long enough to hide memory latency, and short enough to stay in the first-level cache.
  static constexpr size_t kRound = 256, kMostEnds = kRound + 80;

  virtual ~Scanner() = default;
  // Writes where the next words end, from the word that starts at `from`, and returns how many: from one to
  // kMostEnds. Ends are offsets into the text, rising, and never beyond it.
  virtual size_t scan(Text text, u32 from, u32* ends) const = 0;
};

// Writes `base + i` for each set bit i, and returns the new end.
// Bounds: may write up to seven values past that end, which saves a branch on each bit.
inline u32* write_positions(u32* out, u64 mask, u32 base) {
  u32* const end = out + std::popcount(mask);
  for (; out < end; out += 8) {
    for (size_t at = 0; at < 8; ++at, mask &= mask - 1) out[at] = base + std::countr_zero(mask);
  }
  return end;
}

class CachedWords final : public Step {
 public:
  // Without a scanner, each text is one word. `keeps_opening` is for when a later step reads Text::opening.
  CachedWords(std::shared_ptr<Scanner> scanner, bool keeps_opening)
      : scanner_(std::move(scanner)), keeps_opening_(keeps_opening) {}

  void run(Text text, Rest rest) const override;
  Role role() const override { return Role::kCache; }

 private:
  std::shared_ptr<Scanner> scanner_;
  bool keeps_opening_;
};

}  // namespace piecework
