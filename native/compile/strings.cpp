#include "compile/strings.hpp"

namespace piecework {
namespace {

// Its lowest set bit is in the first of the eight bytes that equals `byte`.
u64 first_of(u64 eight, u8 byte) {
  constexpr u64 kOnes = ~u64{0} / 255;
  const u64 differences = eight ^ kOnes * byte;
  return (differences - kOnes) & ~differences & kOnes << 7;
}

}  // namespace

NewStrings split_strings(Bytes text, u8 least_mark) {
  require(text.empty() || text[0] >= least_mark, "no mark");
  if (text.size() >> 32) throw TooLong();
  NewStrings made;
  u32* offset =
      made.offsets.room(std::ranges::count_if(text, [=](u8 byte) { return byte >= least_mark; })) - 1;
  u8* const out = made.bytes.room(text.size());
  u32 size = 0;
  for (const u8 byte : text) {  // without branches, since the strings are short
    *offset = size;
    out[size] = byte;
    offset += byte >= least_mark;
    size += byte < least_mark;
  }
  *offset = size;
  made.offsets.end_at(offset + 1), made.bytes.cut_to(size);
  return made;
}

NewStrings replace_strings(const Strings& strings, std::span<const u32> places, const Strings& others) {
  require(places.size() == others.size() && (places.empty() || places.back() < kNone), "bad places");
  NewStrings made;
  size_t next = 0;
  for (size_t place = 0; place < strings.size() || (!places.empty() && place <= places.back()); ++place) {
    if (next < places.size() && places[next] == place)
      made.append(others[next++]);
    else if (place < strings.size())
      made.append(strings[place]);
    made.end_string();
  }
  require(next == places.size(), "bad places");
  return made;
}

NewStrings strings_after(const Strings& strings, Bytes prefix) {
  NewStrings made;
  for (size_t place = 0; place < strings.size(); ++place) {
    const Bytes text = strings[place];
    if (text.size() > prefix.size() && std::ranges::equal(text.first(prefix.size()), prefix))
      made.append(text.subspan(prefix.size()));
    made.end_string();
  }
  return made;
}

NewStrings recode_strings(const Strings& strings, std::span<const u32> byte_of, bool keeps_others) {
  NewStrings made;
  for (size_t place = 0; place < strings.size(); ++place) {
    const Bytes text = strings[place];
    u8* out = made.bytes.room(text.size());
    u32 all_bits = 0;
    for_each_char(text, [&](u32 point) {
      const u32 byte = point < byte_of.size() ? byte_of[point] : kNone;
      *out++ = byte;
      all_bits |= byte;
    });
    if (all_bits < 256)
      made.bytes.end_at(out);
    else if (keeps_others)
      made.append(text);
    made.end_string();
  }
  return made;
}

std::vector<u32> filled_places(const Strings& strings) {
  std::vector<u32> places;
  places.reserve(strings.size());
  for (size_t place = 0; place < strings.size(); ++place) {
    if (!strings[place].empty()) places.push_back(place);
  }
  return places;
}

std::vector<u32> character_places(const Strings& strings) {
  std::vector<u32> places;
  for (size_t place = 0; place < strings.size(); ++place) {
    if (const Bytes text = strings[place]; !text.empty() && text.size() == char_size(text[0]))
      places.push_back(place);
  }
  return places;
}

Quotations find_quotations(Bytes text, Syntax syntax, Bytes marks) {
  require(!marks.empty(), "no marks");
  Quotations found;
  u8 *outside = found.outside.room(text.size()), *inside = found.inside.room(text.size());
  const u8 *at = text.data(), *const end = at + text.size();
  for (size_t mark = 0, depth = 0;;) {
    require(at < end, "unclosed bracket");
    const u8 byte = *outside++ = *at++;
    depth += byte == syntax.open;
    if (byte == syntax.close && !--depth) break;
    if (byte != syntax.quote) continue;
    *inside++ = marks[mark];
    mark = mark + 1 < marks.size() ? mark + 1 : 0;
    for (;; *inside++ = *at++) {
      if (end - at >= 8) {  // eight bytes at a time, up to the first of note
        const u64 eight = load<u64>(at);
        const size_t plain =
            std::countr_zero(first_of(eight, syntax.quote) | first_of(eight, syntax.escape)) / 8;
        store(inside, eight);
        at += plain, inside += plain;
      }
      require(at < end, "unclosed quotation");
      if (*at == syntax.quote) break;
      if (*at == syntax.escape && end - at > 1) *inside++ = *at++;
    }
    ++at;
  }
  found.outside.end_at(outside), found.inside.end_at(inside);
  found.end = at - text.data();
  return found;
}

}  // namespace piecework
