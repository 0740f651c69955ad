// Encodes many texts, or one large one, on several threads. The result never depends on how many.
#pragma once

#include "run/encoder.hpp"
#include "run/pool.hpp"

namespace piecework {

struct BatchRequest {
  std::span<const Source> texts;
  std::span<const u32> prefix, suffix;  // go around each text's IDs
  bool keep_ids;                        // or only count them
  size_t threads;
  float sum = 0;  // where the first text continues from a cut: see steps/running_sum.hpp
};

struct BatchResult {
  Buffer<u32> ids;
  Buffer<std::int64_t> row_starts;  // one more than there are texts
  float sum = 0;                    // at the end of the last text
};

BatchResult encode_batch(const Encoder& encoder, const BatchRequest& request, const Pulse& interrupt);

}  // namespace piecework
