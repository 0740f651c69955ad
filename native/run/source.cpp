#include "run/source.hpp"

namespace piecework {
namespace {

template <typename Unit>
void transcode(const Unit* at, const Unit* const end, Buffer<u8>& buffer, Utf8Writer quickly) {
  u8* out = buffer.room((end - at) * std::min<size_t>(sizeof(Unit) + 1, 4));
  while (at < end) {
    if (quickly) at += quickly(at, sizeof(Unit), end - at, out);
    const Unit* stop = at + std::min<size_t>(8, end - at);
    if (stop - at == 8) {
      Unit units[8], all = 0;
      std::memcpy(units, at, sizeof units);
      for (Unit unit : units) all |= unit;
      if (all < 0x80) {
        out = std::copy_n(units, 8, out);
        at = stop;
        continue;
      }
      if (all < 0x800) {  // Cyrillic, Greek, Arabic, Hebrew and accents: one or two bytes each
        u16 bytes[8];
        for (size_t each = 0; each < 8; ++each) {
          const u16 unit = units[each];
          bytes[each] = unit < 0x80 ? unit : 0x80C0 | unit >> 6 | (unit & 63) << 8;
        }
        for (const u16 pair : bytes) store(out, pair), out += 1 + (pair >> 15);
        at = stop;
        continue;
      }
      bool plain = true;
      for (Unit unit : units) plain &= (unit >> 11 != 0xD800 >> 11) & (u32{unit} < 0x10000);
      if (plain) {
        u32 bytes[8], sizes[8];  // the compiler does these with vectors
        for (size_t each = 0; each < 8; ++each) bytes[each] = narrow_char(units[each], sizes[each]);
        for (size_t each = 0; each < 8; ++each) store(out, bytes[each]), out += sizes[each];
        at = stop;
        continue;
      }
    }
    while (at < stop) {
      u32 point = *at++;
      if (point >> 11 == 0xD800 >> 11) [[unlikely]] {
        const bool paired = point < 0xDC00 && at < end && u32{*at} >> 10 == 0xDC00 >> 10;
        point = paired ? 0x10000 + ((point & 1023) << 10 | (*at++ & 1023)) : 0xFFFD;
      }
      out = write_char(out, point);
    }
  }
  buffer.end_at(out);
}

}  // namespace

void Source::write_utf8(size_t from, size_t to, Buffer<u8>& out, Utf8Writer quickly) const {
  const auto* bytes = static_cast<const u8*>(data);
  switch (kind) {
    case Kind::kAscii:
    case Kind::kUtf8:
      return out.append({bytes + from, bytes + to});
    case Kind::kLatin1:
      return transcode(bytes + from, bytes + to, out, quickly);
    case Kind::kUcs2:
      return transcode(static_cast<const u16*>(data) + from, static_cast<const u16*>(data) + to, out,
                       quickly);
    case Kind::kUcs4:
      return transcode(static_cast<const u32*>(data) + from, static_cast<const u32*>(data) + to, out,
                       quickly);
  }
}

}  // namespace piecework
