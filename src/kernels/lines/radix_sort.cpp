// A stable sort by one byte of the keys at a time, from the lowest up. In each pass a block takes a
// tile of one line, and must know where its keys of each digit go. Where a block may wait for
// another, one launch counts the digits of all passes, and each block looks back for the counts of
// earlier tiles (Onesweep: Adinets and Merrill, 2022). Elsewhere each pass counts each tile first.
#include <algorithm>
#include <bit>

#include "kernels/lines/sort.hpp"

namespace tessel::kernels {
namespace {

constexpr unsigned digit_bits = 8;
constexpr unsigned radix = 1U << digit_bits;
constexpr unsigned least_depth = 4;

/// The words of shared memory that a block has for the records of its tile.
std::size_t tile_words(const Features& features, unsigned warps) {
  const std::size_t all = features.max_shared_bytes / sizeof(unsigned);
  const std::size_t words_of_digit = 1 + divide_up(features.warp_size, 32U);
  return all - std::min(all, (words_of_digit * warps + 3) * radix);
}

/// Eight warps, or as many as leave room for the smallest tile of keys and values.
unsigned threads_for(const Features& features) {
  if (is_cpu(features)) return 1;
  unsigned warps = 8;
  while (warps > 1 && tile_words(features, warps) < 2 * least_depth * warps * features.warp_size)
    warps /= 2;
  return std::min(warps * features.warp_size, std::bit_floor(features.max_block_threads));
}

U32 digit_of(const U32& code, const U32& pass) { return code >> pass * digit_bits & (radix - 1); }

struct Cut {
  U32 length;
  U32 tile_length;
  U32 tiles_in_line;
};

struct CutArguments {
  std::size_t length;
  std::size_t tile_length;
  std::size_t tiles_in_line;
};

struct Tile {
  Tile(const Cut& cut, const U32& tile)
      : number(tile),
        line(tile / cut.tiles_in_line),
        part(tile - line * cut.tiles_in_line),
        line_start(line * cut.length),
        first(line_start + part * cut.tile_length),
        length(min(cut.tile_length, cut.length - part * cut.tile_length)) {}

  U32 number;
  U32 line;
  U32 part;
  U32 line_start;
  U32 first;
  U32 length;
};

/// With a `pass`, `counts` is [line, digit, tile]. Otherwise it is [line, pass, digit], and zeroed.
void count_kernel(Tensor<unsigned> counts, Input keys, U32 descends, std::optional<U32> pass,
                  Cut cut) {
  const Coding coding(keys, descends);
  const Tile tile(cut, block_id());
  const unsigned passes = pass ? 1 : coding.bytes();
  const Shared<unsigned> own(passes * radix);
  For (bin, thread_id(), own.size(), block_size()) own[bin] = 0;
  barrier();
  const auto count = [&](const U32& bits) {
    for (unsigned i = 0; i < passes; ++i)
      atomic_add(own[i * radix + digit_of(coding.code_of(bits), pass.value_or(i))], 1);
  };
  // Loads do not pass an atomic operation, so several are made first.
  const unsigned batch = pass ? 4 : 16;
  const U32 whole = multiple_of(tile.length, batch * block_size());
  For (offset, thread_id(), whole, batch * block_size()) {
    std::vector<U32> loaded;
    loaded.reserve(batch);
    for (unsigned i = 0; i < batch; ++i)
      loaded.push_back(load_bits(keys, tile.first + offset + i * block_size()));
    for (const U32& bits : loaded) count(bits);
  }
  For (offset, whole + thread_id(), tile.length, block_size())
    count(load_bits(keys, tile.first + offset));
  barrier();
  For (bin, thread_id(), own.size(), block_size()) {
    if (pass) counts(tile.line, bin, tile.part) = own[bin];
    if (!pass) atomic_add(counts(tile.line, bin / radix, bin % radix), own[bin]);
  }
}

/// For a CPU. `starts` is the scan of `count_kernel`'s counts.
void scatter_in_turn(Records<Output> out, Records<Input> in, Tensor<const unsigned> starts,
                     U32 descends, U32 pass, Cut cut) {
  const Coding coding(in.keys, descends);
  const Tile tile(cut, block_id());
  Array<unsigned> next(radix, uninitialized);
  For (digit, 0U, radix) next[digit] = tile.line_start + starts(tile.line, digit, tile.part);
  For (from, tile.first, tile.first + tile.length) {
    const U32 bits = load_bits(in.keys, from);
    const U32 to = next[digit_of(coding.code_of(bits), pass)]++;
    store_bits(out.keys, to, bits);
    if (in.values) store_bits(*out.values, to, load_bits(*in.values, from));
  }
}

/// A word for each digit of each tile, which starts as zero, and then one that counts the blocks
/// that have begun. The top bits of a word tell what the rest is the count of.
class Board {
 public:
  static constexpr unsigned posted_tile = 1U << 30;
  static constexpr unsigned posted_line = 1U << 31;

  explicit Board(const Slice<unsigned>& words) : words_(words) {}

  /// Blocks take tiles in the order in which they begin, so that none waits for one that has not.
  U32 take_ticket() const {
    const Shared<unsigned> ticket(1);
    If (thread_id() == 0U) ticket[0] = atomic_add(words_[block_count() * radix], 1);
    barrier();
    return ticket[0];
  }

  void post(const Tile& tile, const U32& digit, const U32& count) const {
    atomic_store(words_[tile.number * radix + digit], count | posted_tile);
  }

  /// The count in the line's earlier tiles. It posts that with this tile's own.
  U32 look_back(const Tile& tile, const U32& digit, const U32& count) const {
    constexpr unsigned window = 4;
    U32 before;
    U32 left = tile.part;
    const U32 first = (tile.number - tile.part) * radix + digit;
    While (left != 0U) {
      // Tiles begin faster than one load returns, so each round asks for several.
      std::vector<U32> words;
      for (unsigned i = 1; i <= window; ++i)
        words.push_back(atomic_load(words_[first + (max(left, i) - i) * radix]));
      Bool goes_on = true;
      for (const U32& word : words) {
        goes_on = goes_on & (word != 0U) & (left != 0U);
        before += select(goes_on, word & (posted_tile - 1), 0U);
        left = select(goes_on, select(word >= posted_line, 0U, left - 1), left);
      }
    }
    atomic_store(words_[tile.number * radix + digit], (before + count) | posted_line);
    return before;
  }

 private:
  Slice<unsigned> words_;
};

/// Sorts a tile by one digit in shared memory, so that its keys leave in runs. A warp's keys follow
/// each other in the tile. A short tile is padded with the highest code, which stays at its end.
class TileSorter {
 public:
  /// A thread takes `depth` keys.
  TileSorter(const Coding& coding, const Tile& tile, const U32& pass, unsigned depth)
      : coding_(coding),
        tile_(tile),
        pass_(pass),
        depth_(depth),
        next_(warp_count() * radix),
        shifts_(radix),
        codes_(depth * block_size()) {}

  /// This thread's elements.
  std::vector<U32> load(const Input& from, bool as_codes) const {
    std::vector<U32> held(depth_, U32(~0U));
    const U32 first = warp_id() * (warp_size() * depth_) + lane_id();
    const auto load_at = [&](const U32& offset) {
      const U32 bits = load_bits(from, tile_.first + offset);
      return as_codes ? coding_.code_of(bits) : bits;
    };
    If (tile_.length == codes_.size()) {
      for (unsigned i = 0; i < held.size(); ++i) held[i] = load_at(first + i * warp_size());
    } else {
      for (unsigned i = 0; i < held.size(); ++i) {
        const U32 offset = first + i * warp_size();
        held[i] = select(offset < tile_.length, load_at(min(offset, tile_.length - 1)), ~0U);
      }
    }
    return held;
  }

  /// Counts each warp's keys of each digit.
  void count(const std::vector<U32>& codes) const {
    For (digit, lane_id(), radix, warp_size()) next_of(digit) = 0;
    warp_barrier();
    for (const U32& code : codes) atomic_add(next_of(digit_of(code, pass_)), 1);
    barrier();
  }

  /// Turns those counts into places in the sorted tile.
  void lay_out(const std::optional<Board>& board) {
    counts_.resize(divide_up(radix, block_size()));
    starts_.resize(counts_.size());
    U32 own;
    for_each_digit([&](unsigned i, const U32& digit) {
      For (warp, 0U, warp_count()) counts_[i] += next_[warp * radix + digit];
      if (board) board->post(tile_, digit, counts_[i]);
      own += counts_[i];
    });
    const Shared<unsigned> of_warps(warp_count());
    U32 place = warp_inclusive_sum(own);
    If (lane_id() == warp_size() - 1) of_warps[warp_id()] = place;
    barrier();
    place -= own;
    for (unsigned warp = 0; warp + 1 < std::min(warp_count(), radix / warp_size()); ++warp)
      place += select(warp < warp_id(), of_warps[warp], 0U);
    for_each_digit([&](unsigned i, const U32& digit) {
      starts_[i] = place;
      For (warp, 0U, warp_count()) {
        const U32 count = next_[warp * radix + digit];
        next_[warp * radix + digit] = place;
        place += count;
      }
    });
    barrier();
  }

  /// A `Mask` has a bit for each lane.
  template <std::unsigned_integral Mask>
  void arrange(const std::vector<U32>& codes, const std::vector<U32>& values) {
    if (!values.empty()) values_.emplace(codes_.size());
    // For each warp, the lanes whose present key has each digit.
    const Shared<Mask> masks(warp_count() * radix);
    For (digit, lane_id(), radix, warp_size()) masks[warp_id() * radix + digit] = 0;
    warp_barrier();
    const Val<Mask> own_lane = Mask{1} << lane_id();
    for (std::size_t i = 0; i < codes.size(); ++i) {
      // Not as `count` has it, or each digit and its address would stay in registers from there.
      const U32 digit = codes[i] << (32 - digit_bits - pass_ * digit_bits) >> (32 - digit_bits);
      atomic_or(masks[warp_id() * radix + digit], own_lane);
      warp_barrier();
      const Val<Mask> alike = masks[warp_id() * radix + digit];
      const U32 place = next_of(digit) + cast<unsigned>(popcount(alike & (own_lane - 1)));
      warp_barrier();
      If ((alike >> lane_id()) == 1U) {
        next_of(digit) = place + 1;
        masks[warp_id() * radix + digit] = 0;
      }
      warp_barrier();
      codes_[place] = codes[i];
      if (values_) (*values_)[place] = values[i];
    }
  }

  /// `start_of` tells where in the line this tile's keys of a digit go, given their count.
  void store(const Records<Output>& out,
             const std::function<U32(const U32& digit, const U32& count)>& start_of) const {
    for_each_digit([&](unsigned i, const U32& digit) {
      shifts_[digit] = tile_.line_start + start_of(digit, counts_[i]) - starts_[i];
    });
    barrier();
    const auto store_from = [&](const U32& place) {
      const U32 code = codes_[place];
      const U32 to = shifts_[digit_of(code, pass_)] + place;
      store_bits(out.keys, to, coding_.bits_of(code));
      if (values_) store_bits(*out.values, to, U32((*values_)[place]));
    };
    If (tile_.length == codes_.size()) {
      for (unsigned i = 0; i < depth_; ++i) store_from(thread_id() + i * block_size());
    } else {
      For (place, thread_id(), tile_.length, block_size()) store_from(place);
    }
  }

 private:
  U32& next_of(const U32& digit) const { return next_[warp_id() * radix + digit]; }

  /// The digits that this thread looks after, which follow each other.
  void for_each_digit(const std::function<void(unsigned, const U32&)>& visit) const {
    const auto each = static_cast<unsigned>(counts_.size());
    If (thread_id() < radix / each) {
      for (unsigned i = 0; i < each; ++i) visit(i, thread_id() * each + i);
    }
  }

  const Coding& coding_;
  const Tile& tile_;
  U32 pass_;
  unsigned depth_;
  /// Where each warp's next key of each digit goes in the sorted tile.
  Shared<unsigned> next_;
  /// For each digit, from a place in the sorted tile to one in the output.
  Shared<unsigned> shifts_;
  Shared<unsigned> codes_;
  std::optional<Shared<unsigned>> values_;
  /// Of this thread's digits, in the whole tile.
  std::vector<U32> counts_;
  std::vector<U32> starts_;
};

/// For a GPU. `starts` is the scan of `count_kernel`'s counts: of all passes if there is a board.
void scatter_by_tiles(Records<Output> out, Records<Input> in, Tensor<const unsigned> starts,
                      std::optional<Slice<unsigned>> words, U32 descends, U32 pass, Cut cut,
                      unsigned depth) {
  keep_blocks_resident(in.values ? 2 : 3);
  const std::optional<Board> board(words);
  const Coding coding(in.keys, descends);
  const Tile tile(cut, board ? board->take_ticket() : block_id());
  TileSorter sorter(coding, tile, pass, depth);
  const std::vector<U32> codes = sorter.load(in.keys, true);
  sorter.count(codes);
  const std::vector<U32> values = in.values ? sorter.load(*in.values, false) : std::vector<U32>();
  sorter.lay_out(board);
  warp_size() > 32 ? sorter.arrange<std::uint64_t>(codes, values)
                   : sorter.arrange<unsigned>(codes, values);
  sorter.store(out, [&](const U32& digit, const U32& count) -> U32 {
    if (!board) return starts(tile.line, digit, tile.part);
    const U32 start = starts(tile.line, pass, digit);
    return start + board->look_back(tile, digit, count);
  });
}

/// Launches the passes of one sort.
class Passes {
 public:
  Passes(const Context& context, const Records<Operand>& in, std::size_t length, bool descends)
      : context_(context),
        features_(context.features()),
        descends_(descends),
        lines_(in.keys.shape[0] / length),
        looks_back_(features_.forward_progress && length < Board::posted_tile),
        threads_(threads_for(features_)),
        depth_(depth_for(in, length)),
        cut_(cut_of(length, is_cpu(features_) ? cpu_part_length : std::size_t{threads_} * depth_)) {
    if (!looks_back_) return;
    constexpr std::size_t counted_tiles = 8;
    const CutArguments cut = cut_of(length, counted_tiles * cut_.tile_length);
    const std::size_t passes = in.keys.span.type.bytes;
    starts_ = zeros(lines_ * passes * radix).tensor({lines_, passes, radix});
    context_.launch(count_kernel, grid_for(cut), *starts_, in.keys.argument(), descends_,
                    std::nullopt, cut);
    scan(context_, *starts_, *starts_, Scan::exclusive);
  }

  void launch(const Records<Operand>& out, const Records<Operand>& in, unsigned pass) {
    std::optional<Buffer<unsigned>> board;
    if (looks_back_) {
      board = zeros(lines_ * cut_.tiles_in_line * radix + 1);
    } else {
      count_tiles(in.keys, pass);
    }
    if (is_cpu(features_)) {
      return context_.launch(scatter_in_turn, grid_for(cut_), arguments_of(out), arguments_of(in),
                             *starts_, descends_, pass, cut_);
    }
    context_.launch(scatter_by_tiles, grid_for(cut_), arguments_of(out), arguments_of(in), *starts_,
                    board, descends_, pass, cut_, depth_);
  }

 private:
  static CutArguments cut_of(std::size_t length, std::size_t tile_length) {
    return {length, tile_length, divide_up(length, tile_length)};
  }

  /// As deep as shared memory allows, while lines fill their tiles and tiles the device.
  unsigned depth_for(const Records<Operand>& in, std::size_t length) const {
    const std::size_t words_of_key = in.values ? 2 : 1;
    const std::size_t spare_words = tile_words(features_, threads_ / features_.warp_size);
    const std::size_t most = std::min({spare_words / words_of_key, 2 * length,
                                       in.keys.shape[0] / (2 * features_.processor_count)});
    unsigned depth = looks_back_ ? 32 : 16 / static_cast<unsigned>(words_of_key);
    while (depth > least_depth && std::size_t{depth} * threads_ > most) depth /= 2;
    return depth;
  }

  Grid grid_for(const CutArguments& cut) const {
    return grid_of(lines_ * cut.tiles_in_line, threads_);
  }

  Buffer<unsigned> zeros(std::size_t count) const {
    return context_.device().alloc<unsigned>(count, context_.where());
  }

  void count_tiles(const Operand& keys, unsigned pass) {
    const std::size_t in_line = radix * cut_.tiles_in_line;
    const auto counts =
        context_.device().alloc_uninitialized<unsigned>(lines_ * in_line, context_.where());
    starts_ = counts.tensor({lines_, radix, cut_.tiles_in_line});
    context_.launch(count_kernel, grid_for(cut_), *starts_, keys.argument(), descends_, pass, cut_);
    scan(context_, counts.tensor({lines_, in_line}), counts.tensor({lines_, in_line}),
         Scan::exclusive);
  }

  const Context& context_;
  const Features& features_;
  bool descends_;
  std::size_t lines_;
  bool looks_back_;
  unsigned threads_;
  unsigned depth_;
  CutArguments cut_;
  std::optional<TensorView<unsigned>> starts_;
};

}  // namespace

void radix_sort(const Context& context, const Records<Operand>& out, const Records<Operand>& in,
                std::size_t length, bool descends) {
  Passes passes(context, in, length, descends);
  const unsigned count = in.keys.span.type.bytes;
  if (count == 1) return passes.launch(out, in, 0);
  Records<Operand> spare{in.keys.like(context, in.keys.shape), {}};
  if (in.values) spare.values = in.values->like(context, in.values->shape);
  for (unsigned pass = 0; pass < count; pass += 2) {
    passes.launch(spare, pass == 0 ? in : out, pass);
    passes.launch(out, spare, pass + 1);
  }
}

}  // namespace tessel::kernels
