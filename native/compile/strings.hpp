// Loops over all of a vocabulary's strings at once, so that Python needs no object for each.
#pragma once

#include <vector>

#include "base/buffer.hpp"
#include "base/table.hpp"

namespace piecework {

// The two tables of a `Strings`, while they grow.
struct NewStrings {
  Buffer<u32> offsets;
  Buffer<u8> bytes;

  NewStrings() { offsets.push(0); }
  // Takes one of a `Strings`, of which 16 bytes can be read.
  void append(Bytes more) {
    if (more.size() > 16) return bytes.append(more);
    std::memcpy(bytes.room(16), more.data(), 16);
    bytes.cut_to(bytes.size() + more.size());
  }
  void end_string() {
    if (bytes.size() >> 32) throw TooLong();
    offsets.push(bytes.size());
  }
};

// Visits each code point of one of a `Strings`.
template <typename Visit>
void for_each_char(Bytes text, Visit visit) {
  for (size_t at = 0; at < text.size();) {
    const Char each = text[at] < 0x80 ? Char{text[at], 1} : read_char(&text[at]);
    visit(each.point);
    at += each.size;
  }
}

// The strings of a text in which each follows a mark: a byte from `least_mark` up.
NewStrings split_strings(Bytes text, u8 least_mark);

// With `others` at `places`, which must ascend. Empty strings fill any gap past the end.
NewStrings replace_strings(const Strings& strings, std::span<const u32> places, const Strings& others);

// What follows `prefix` in each string; nothing for one that lacks it.
NewStrings strings_after(const Strings& strings, Bytes prefix);

// Each character as its byte in `byte_of`, which is by code point. A string with a character that has none
// stays as it is if `keeps_others`, and otherwise becomes empty.
NewStrings recode_strings(const Strings& strings, std::span<const u32> byte_of, bool keeps_others);

// The places of the strings that are not empty.
std::vector<u32> filled_places(const Strings& strings);

// The places of the strings that are one character.
std::vector<u32> character_places(const Strings& strings);

struct Syntax {
  u8 quote, escape;  // within a quotation, `escape` keeps the next byte from ending it, and both stay
  u8 open, close;    // a pair of brackets
};

struct Quotations {
  Buffer<u8> outside;  // the text, with one quote in place of each quotation
  Buffer<u8> inside;   // the quotations, each after the next of the marks, which repeat
  size_t end = 0;      // in the text
};

// Reads up to the bracket that closes the first one. Throws if there is none.
Quotations find_quotations(Bytes text, Syntax syntax, Bytes marks);

}  // namespace piecework
