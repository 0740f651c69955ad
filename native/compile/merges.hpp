// Loops over all of a BPE's merges, for the tables that engine/compile/merges.py and byte_bpe.py explain.
// A list of triples holds a left ID, a right ID and a third number, end to end.
#pragma once

#include "models/merger.hpp"
#include "run/pool.hpp"

namespace piecework {

struct TriplesAndIds {
  std::vector<u32> triples, ids;  // an ID for each triple
};

// For each two strings of `halves`: their places in `table` and the pair's own number, then the place of the
// two joined. Throws if the table lacks one.
TriplesAndIds find_merges(const WordTable& table, const Strings& halves);

// Every two of the words that join into a third, with its place.
std::vector<u32> joins(const WordTable& table, const Strings& words);

// For each token whose characters merge into one symbol, the last pair and its rank, then the token's place.
// `triples` are the merger's, and `symbols` has the characters' IDs by code point.
TriplesAndIds last_pairs(const Merger& merger, std::span<const u32> triples, const Strings& tokens,
                         std::span<const u32> symbols, const Pulse& pulse);

// The two characters that meet in each merge, as code points. No two come twice.
std::vector<u32> seams(const Strings& tokens, std::span<const u32> triples);

// Those of `ids` that are in the first few columns of a table of IDs.
std::vector<u32> ids_among(std::span<const u32> rows, size_t width, size_t columns, std::span<const u32> ids);

// By code point, the rank of a character's last merge if that outranks those before it and precedes any that
// uses it, or else kNone. `lasts` and `ids` are from `last_pairs`.
std::vector<u32> char_ranks(const Strings& tokens, std::span<const u32> triples, std::span<const u32> lasts,
                            std::span<const u32> ids);

// The lowest rank that takes an unfinished character's head, and its tail, by the two bytes that meet.
struct Claims {
  std::vector<u32> heads, tails;
};
Claims claims(const Strings& tokens, std::span<const u32> triples);

}  // namespace piecework
