// Reads decimals as a parser does that rounds twice. Twin: formats.tokenizer_json.models._rounded_twice.
#pragma once

#include <vector>

#include "base/types.hpp"

namespace piecework {

// For each of "-1.5,0.25,...": its digits as a double, over a power of ten. Throws if one has an exponent, or
// more digits than keep that exact.
inline std::vector<double> rounded_twice(Bytes text) {
  std::vector<double> numbers;
  for (size_t at = 0; at < text.size(); ++at) {
    const bool negative = text[at] == '-';
    bool past_point = false;
    u64 digits = 0;
    double power = 1;
    for (at += negative; at < text.size() && text[at] != ','; ++at) {
      if (text[at] == '.') {
        past_point = true;
        continue;
      }
      require(text[at] >= '0' && text[at] <= '9' && digits < u64{1} << 60 && power < 1e22,
              "not a plain decimal");
      digits = 10 * digits + (text[at] - '0');
      if (past_point) power *= 10;
    }
    const double size = static_cast<double>(digits) / power;
    numbers.push_back(negative ? -size : size);
  }
  return numbers;
}

}  // namespace piecework
