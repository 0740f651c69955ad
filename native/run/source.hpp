// Text as Python stores it: one, two or four bytes a character. Reading it in place needs no GIL, and leaves
// no UTF-8 copy attached to the string.
#pragma once

#include "base/buffer.hpp"
#include "base/table.hpp"

namespace piecework {

struct Source {
  enum class Kind : u8 { kAscii, kLatin1, kUcs2, kUcs4 };

  const void* data;
  size_t size;  // in characters
  Kind kind;

  u32 operator[](size_t at) const {
    if (kind == Kind::kUcs4) return static_cast<const u32*>(data)[at];
    return kind == Kind::kUcs2 ? static_cast<const u16*>(data)[at] : static_cast<const u8*>(data)[at];
  }

  // Appends characters `from` to `to` as UTF-8. Twin, for surrogates: stages.normalize.without_surrogates.
  void write_utf8(size_t from, size_t to, Buffer<u8>& out) const;
};

// Where text can be cut without changing any ID. Twin: stages.cuts.
// A character's low four bits are the rules that allow a cut after it; its high four, before it.
class Cuts {
 public:
  explicit Cuts(CharTable<u8> rules) : rules_(std::move(rules)) {}

  // The first cut at or after `from`, or else the end of the text.
  size_t next(Source text, size_t from) const {
    for (from = std::max<size_t>(from, 1); from < text.size; ++from) {
      if (rules_[text[from - 1]] & rules_[text[from]] >> 4) return from;
    }
    return text.size;
  }

 private:
  CharTable<u8> rules_;
};

}  // namespace piecework
