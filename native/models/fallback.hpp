// What a model emits for text that none of its tokens covers.
#pragma once

#include "base/table.hpp"
#include "steps/step.hpp"

namespace piecework {

class Fallback {
 public:
  // `unknown` may be kNone. `byte_ids` is empty without byte fallback, and has kNone for a byte with no
  // token.
  Fallback(u32 unknown, bool fuses, Table<u32> byte_ids)
      : unknown_(unknown), fuses_(fuses), byte_ids_(std::move(byte_ids)) {
    require(
        unknown <= kNone && (byte_ids_.empty() || byte_ids_.size() == 256) && byte_ids_.all_below(kNone + 1),
        "bad fallback");
  }

  u32 unknown() const { return unknown_; }
  // Whether neighbouring unknowns become one.
  bool fuses() const { return fuses_; }

  bool spells(Bytes text) const {
    return !byte_ids_.empty() &&
           std::ranges::none_of(text, [&](u8 byte) { return byte_ids_[byte] == kNone; });
  }

  // Requires that it `spells` the text.
  void emit_bytes(Bytes text, Buffer<u32>& ids) const {
    for (u8 byte : text) ids.push(byte_ids_[byte]);
  }

  // The text's bytes if each has a token, and otherwise one unknown token.
  void emit(Bytes text, Buffer<u32>& ids) const {
    if (spells(text)) return emit_bytes(text, ids);
    if (unknown_ == kNone) throw Refused();
    ids.push(unknown_);
  }

 private:
  u32 unknown_;
  bool fuses_;
  Table<u32> byte_ids_;
};

}  // namespace piecework
