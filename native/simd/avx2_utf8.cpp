// Characters to UTF-8, eight at a time: each is spelled in its own 32-bit lane, and a shuffle closes the
// gaps.
#include "simd/classifier.hpp"

#ifdef __x86_64__
#include <immintrin.h>

#include <array>

#define AVX2 __attribute__((target("avx2,bmi2,popcnt")))

namespace piecework {
namespace {

// For four lanes. Bit i of the index says that lane i has a second byte, and bit 4 + i that it has a third.
constexpr auto kShuffles = [] {
  std::array<std::array<u8, 16>, 256> shuffles{};
  for (size_t index = 0; index < shuffles.size(); ++index) {
    for (size_t lane = 0, size = 0; lane < 4; ++lane) {
      for (size_t byte = 0; byte <= (index >> lane & 1) + (index >> (4 + lane) & 1); ++byte)
        shuffles[index][size++] = 4 * lane + byte;
    }
  }
  return shuffles;
}();

using Lanes [[gnu::vector_size(32)]] = int;

AVX2 Lanes widened(const u8* at) {
  return Lanes(_mm256_cvtepu8_epi32(_mm_loadl_epi64(reinterpret_cast<const __m128i*>(at))));
}
AVX2 Lanes widened(const u16* at) {
  return Lanes(_mm256_cvtepu16_epi32(_mm_loadu_si128(reinterpret_cast<const __m128i*>(at))));
}
AVX2 Lanes widened(const u32* at) { return Lanes(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(at))); }

AVX2 u32 mask_of(Lanes chosen) { return _mm256_movemask_ps(__m256(chosen)); }

AVX2 u8* write_four(__m128i lanes, u32 index, u8* out) {
  const __m128i shuffle = _mm_loadu_si128(reinterpret_cast<const __m128i*>(kShuffles[index].data()));
  _mm_storeu_si128(reinterpret_cast<__m128i*>(out), _mm_shuffle_epi8(lanes, shuffle));
  return out + 4 + std::popcount(index);
}

[[gnu::always_inline]] inline AVX2 u8* write_eight(Lanes points, u8* out) {
  const Lanes has_second = points > 0x7F, has_third = points > 0x7FF;
  const Lanes two = 0x80C0 | points >> 6 | (points & 63) << 8;
  const Lanes three = 0x8080E0 | points >> 12 | (points >> 6 & 63) << 8 | (points & 63) << 16;
  const auto bytes = __m256i((points & ~has_second) | (two & has_second & ~has_third) | (three & has_third));
  const u32 seconds = mask_of(has_second), thirds = mask_of(has_third);
  out = write_four(_mm256_castsi256_si128(bytes), (seconds & 15) | (thirds & 15) << 4, out);
  return write_four(_mm256_extracti128_si256(bytes, 1), seconds >> 4 | (thirds & 0xF0), out);
}

AVX2 Lanes is_unusual(Lanes points) { return (points >> 11 == 0xD800 >> 11) | (points > 0xFFFF); }

template <typename Unit>
AVX2 size_t write_blocks(const Unit* const units, size_t count, u8*& written) {
  u8* out = written;
  size_t at = 0;
  for (; at + kUtf8Block <= count; at += kUtf8Block) {
    const Lanes first = widened(units + at), second = widened(units + at + 8);
    if (!mask_of((first | second) > 0x7F)) {
      const __m256i halves =
          _mm256_permute4x64_epi64(_mm256_packs_epi32(__m256i(first), __m256i(second)), 0xD8);
      _mm_storeu_si128(reinterpret_cast<__m128i*>(out),
                       _mm_packus_epi16(_mm256_castsi256_si128(halves), _mm256_extracti128_si256(halves, 1)));
      out += kUtf8Block;
    } else if (mask_of(is_unusual(first) | is_unusual(second))) {
      break;
    } else {
      out = write_eight(second, write_eight(first, out));
    }
  }
  written = out;
  return at;
}

}  // namespace

size_t avx2_write_utf8(const void* units, size_t width, size_t count, u8*& out) {
  if (width == 1) return write_blocks(static_cast<const u8*>(units), count, out);
  if (width == 2) return write_blocks(static_cast<const u16*>(units), count, out);
  return write_blocks(static_cast<const u32*>(units), count, out);
}

}  // namespace piecework
#endif
