// The tables that steps are made from, and the loops that build them.
#include "base/lookup.hpp"
#include "base/trie.hpp"
#include "models/fallback.hpp"
#include "models/merger.hpp"
#include "python/casters.hpp"
#include "simd/classifier.hpp"
#include "steps/charsmap.hpp"
#include "steps/cuts.hpp"

namespace piecework {
namespace {

nb::tuple tuple_of(const Slots::Built& built) {
  return nb::make_tuple(bytes_of(built.buckets), bytes_of(built.slots));
}

// Merges each run of IDs down to two symbols, and gives those two, or kNone twice if it stops short of that.
nb::bytes last_pairs(const Merger& merger, const Strings& runs) {
  Worker worker(0);
  std::vector<u32> pairs, ids;
  for (size_t run = 0; run < runs.size(); ++run) {
    ids.resize(runs[run].size() / sizeof(u32));
    for (size_t at = 0; at < ids.size(); ++at)
      ids[at] = std::min(load<u32>(&runs[run][at * sizeof(u32)]), kNone);
    const bool reached = std::ranges::count(ids, kNone) == 0 && merger.merge(ids, 2, worker) == 2;
    pairs.insert(pairs.end(), {reached ? ids[0] : kNone, reached ? ids[1] : kNone});
  }
  return bytes_of(pairs);
}

}  // namespace

void bind_tables(nb::module_& module) {
  module.attr("NONE") = kNone;
  nb::class_<Classifier>(module, "Classifier").def_ro("name", &Classifier::name);
  module.def("usable_classifiers", usable_classifiers);
  module.def("checksum", [](Table<u8> bytes) { return checksum(bytes); });

  nb::class_<CharTable<u8>>(module, "CharTable8").def(nb::init<Table<u16>, Table<u8>>());
  nb::class_<CharTable<u32>>(module, "CharTable32").def(nb::init<Table<u16>, Table<u32>>());
  nb::class_<Strings>(module, "Strings").def(nb::init<Table<u32>, Table<u8>>());
  nb::class_<PairTable>(module, "PairTable").def(nb::init<Table<u32>, Table<u64>>());
  nb::class_<WordTable>(module, "WordTable").def(nb::init<Table<u32>, Table<u64>, Strings, u64>());
  nb::class_<Merger>(module, "Merger")
      .def(nb::init<PairTable, Table<u32>, PairTable>())
      .def("last_pairs", last_pairs);
  nb::class_<Charsmap>(module, "Charsmap").def(nb::init<Table<u32>, Table<u8>>());
  nb::class_<Fallback>(module, "Fallback").def(nb::init<u32, bool, Table<u32>>());
  nb::class_<Cuts>(module, "Cuts").def(nb::init<CharTable<u8>>());

  module.def("build_pair_table", [](Table<u32> triples) { return tuple_of(PairTable::build(triples)); });
  module.def("build_word_table", [](const Strings& strings, Table<u32> places, u64 seed) {
    return tuple_of(WordTable::build(strings, places, seed));
  });
  module.def("build_trie",
             [](const Strings& keys, Table<u32> places) { return bytes_of(Trie::build(keys, places)); });
}

}  // namespace piecework
