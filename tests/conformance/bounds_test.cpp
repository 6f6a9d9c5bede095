// Indices out of bounds. Each buffer is a view within a larger one, which shows a stray store.
#include "support/fixture.hpp"

namespace tessel::test {
namespace {

class Guarded {
 public:
  Guarded(const Device& device, u32 size)
      : whole_(device.alloc<u32>(size + 2 * margin)), inside_(whole_.view(margin, size)) {}

  const Buffer<u32>& buffer() const { return inside_; }

  void expect_intact(SourceLocation where = SourceLocation::current()) const {
    for (const std::size_t offset : {std::size_t{0}, margin + inside_.size()}) {
      expect_each(whole_.view(offset, margin), [](u32) { return 0; }, "outside the view", where);
    }
  }

 private:
  static constexpr std::size_t margin = 1024;
  Buffer<u32> whole_;
  Buffer<u32> inside_;
};

void expect_report(const Device& device, std::vector<std::string> texts = {},
                   SourceLocation where = SourceLocation::current()) {
  texts.push_back(marked_line);
  expect_error<KernelError>([&] { device.sync(); }, texts, where);
}

TEST_P(Conformance, EveryKindOfAccessIsChecked) {
  const auto kernel = [](Slice<u32> s, Slice<u32> out, int form) {
    const U32 i = global_id();
    const auto at = [&](const auto& slice) -> auto& {
      mark_next_line();
      return slice[i];
    };
    Shared<u32> shared(777);
    If (thread_id() == 0)
      For (k, 0, 777) shared[k] = 0;
    barrier();
    Array<u32> own(777);
    if (form == 0) at(s) = 1;
    if (form == 1) out[i] = at(s);
    if (form == 2) atomic_add(at(s), 1);
    if (form == 3) out[i] = atomic_compare_exchange(at(s), 0, 1);
    if (form == 4) out[i] = at(shared);
    if (form == 5) out[i] = at(own);
    if (form == 6) out[i] = at(Constant(sequence<u32>(777)));
    if (form == 7) at(out.subslice(1, 777)) = 1;
    if (form == 8) at(s.subslice(0, 390).as<u16>().subslice(3)) = 1;
  };
  const Guarded guarded(device, 777);
  for (int form = 0; form < 9; ++form) {
    SCOPED_TRACE(form);
    device.launch(kernel, Grid::cover(778), guarded.buffer(), device.alloc<u32>(1000), form);
    expect_report(device, {"777"});
    guarded.expect_intact();
  }
  expect_device_works();
}

TEST_P(Conformance, TheErrorShowsTheIndexAndTheSize) {
  const auto kernel = [](Slice<u32> s, I64 index, int bits) {
    const auto store = [&](const auto& i) {
      mark_next_line();
      s[i] = 1;
    };
    if (bits == 8) store(cast<i8>(index));
    if (bits == 32) store(cast<i32>(index));
    if (bits == 64) store(index);
  };
  const Guarded guarded(device, 1500);
  for (const auto& [index, bits, shown] :
       std::vector<std::tuple<i64, int, std::string>>{{1501, 32, "1,501"},
                                                      {-1, 32, "-1"},
                                                      {-100, 8, "-100"},
                                                      {2'000'000'000, 32, "2,000,000,000"},
                                                      {(i64{1} << 32) + 1, 64, "4,294,967,297"},
                                                      {-(i64{1} << 32), 64, "-4,294,967,296"}}) {
    device.launch(kernel, one_block(1), guarded.buffer(), index, bits);
    expect_report(device, {shown, "1,500"});
  }
  guarded.expect_intact();
  expect_each(guarded.buffer(), [](u32) { return 0; });
}

TEST_P(Conformance, AnErrorIsThrownOnceByAnyRead) {
  const auto kernel = [](Slice<u32> s) {
    mark_next_line();
    s[global_id()] = 1;
  };
  const auto other = device.upload({1u, 2u});
  device.launch(kernel, Grid::cover(100'000), Buffer<u32>());
  device.launch([](Slice<u32> s) { s[0] += 0; }, one_block(1), other);
  expect_error<KernelError>([&] { other.read(); }, {marked_line});
  expect_holds(other, {1, 2});
}

TEST_P(Conformance, ASubsliceMustLieWithinItsSlice) {
  const auto kernel = [](Slice<u32> s, U32 offset, U32 count) {
    mark_next_line();
    const Slice<u32> part = s.subslice(offset, count);
    For (i, 0u, min(part.size(), 200u)) part[i] = 1;
  };
  const Guarded guarded(device, 100);
  device.launch(kernel, one_block(1), guarded.buffer(), 90, 10);
  EXPECT_NO_THROW(device.sync());
  for (const auto& [offset, count] : {std::pair{90u, 11u}, {101u, 1u}, {~0u, 2u}, {2u, ~0u}}) {
    device.launch(kernel, one_block(1), guarded.buffer(), offset, count);
    expect_report(device, {"100"});
  }
  guarded.expect_intact();
}

TEST_P(Conformance, AnIndexOutOfBoundsCausesNoHang) {
  const auto kernel = [](Slice<u32> s, int form) {
    const auto at = [&](const U32& i) -> U32& {
      mark_next_line();
      return s[i];
    };
    U32 i = thread_id();
    if (form == 0) {
      While (at(i) != 7) ++i;
    } else if (form == 1) {
      While (at(i + 60) < 3) at(i + 60) += 1;
    } else {
      For (round, 0, 3) {
        i += warp_sum(at(thread_id() + 60));
        barrier();
      }
    }
    s[thread_id()] = i;
  };
  for (int form = 0; form < 3; ++form) {
    SCOPED_TRACE(form);
    const Guarded guarded(device, 100);
    device.launch(kernel, one_block(50), guarded.buffer(), form);
    expect_report(device, {"100"});
    guarded.expect_intact();
  }
}

TEST_P(Conformance, AnAccessThatIsNotReachedIsNotReported) {
  const auto kernel = [](Slice<const u32> none, Slice<u32> out, U32 zero) {
    const U32 i = global_id();
    For (k, 0u, zero) out[i] += none[0];
    If (zero != 0) out[1'000'000] = 1;
    If (i >= out.size()) Exit();
    For (k, 0u, 1000u) {
      If (k + i >= out.size()) Break();
      If (k == 0) out[k + i] = 1;
    }
  };
  const auto out = device.alloc<u32>(37);
  device.launch(kernel, Grid::cover(100), Buffer<u32>(), out, 0);
  expect_each(out, [](u32) { return 1; });
}

void store_affine(Slice<u32> s, U32 scale, U32 offset) {
  mark_next_line();
  s[global_id() * scale + offset] = 1;
}

TEST_P(Conformance, AChangedLaunchOfAProvenKernelIsCheckedAgain) {
  struct Launch {
    u32 size, blocks, scale, offset;
  };
  const Launch fits{256, 4, 1, 0};
  const auto run = [&](const Launch& launch) {
    const Guarded guarded(device, launch.size);
    device.launch(store_affine, Grid{.blocks = {launch.blocks}, .threads = {64}}, guarded.buffer(),
                  launch.scale, launch.offset);
    return guarded;
  };
  for (const Launch& launch : {Launch{255, 4, 1, 0},
                               {0, 4, 1, 0},
                               {256, 5, 1, 0},
                               {256, 4, 2, 0},
                               {256, 4, 1, 1},
                               {256, 4, 1, ~0u},
                               {256, 4, 1u << 31, 0},
                               {256, 4, ~0u, 254},
                               {256, 4, 0x0101'0102, 0}}) {
    SCOPED_TRACE(testing::Message() << launch.size << ' ' << launch.blocks << ' ' << launch.scale
                                    << ' ' << launch.offset);
    expect_each(run(fits).buffer(), [](u32) { return 1; });
    const Guarded guarded = run(launch);
    expect_report(device, {std::to_string(launch.size)});
    guarded.expect_intact();
  }
}

// In each form the first value is safe, and the second is just too large or makes a sum wrap.
TEST_P(Conformance, AGuardThatProvesTooLittleKeepsTheCheck) {
  const auto kernel = [](Slice<u32> s, U32 n, int form) {
    const auto store = [&](const auto& index) {
      mark_next_line();
      s[index] = 1;
    };
    const U32 i = global_id();
    switch (form) {
      case 0:
        If (i < n) store(i);
        break;
      case 1:
        For (k, i, n, 128) store(k);
        break;
      case 2: store(i % n); break;
      case 3: store(min(i, n)); break;
      case 4: store(i & n); break;
      case 5:
        If (i + n < s.size()) store(i);
        break;
      case 6:
        If (cast<i32>(i - n) < cast<i32>(s.size())) store(cast<i32>(i - n));
        break;
      case 7:
        For (k, n, 0u, -1) store(k);
        break;
      case 8:
        If (i <= s.size() - n) store(i);
        break;
      case 9: store(n / (i + 1)); break;
      default: store(cast<i32>(i - n) % 100);
    }
  };
  const std::pair<u32, u32> values[] = {{100, 101}, {100, 101}, {100, 101}, {99, 100},
                                        {99, 100},  {5, ~0u},   {0, 1},     {99, 100},
                                        {1, 101},   {99, 100},  {0, 1}};
  const Guarded guarded(device, 100);
  for (int form = 0; const auto& [safe, unsafe] : values) {
    SCOPED_TRACE(form);
    device.launch(kernel, one_block(128), guarded.buffer(), safe, form);
    EXPECT_NO_THROW(device.sync());
    device.launch(kernel, one_block(128), guarded.buffer(), unsafe, form++);
    expect_report(device, {"100"});
    guarded.expect_intact();
  }
}

TEST_P(Conformance, ALargerCoverOrASmallerSecondBufferIsChecked) {
  const auto kernel = [](Slice<const u32> in, Slice<u32> out) {
    If (global_id() < in.size()) {
      mark_next_line();
      out[global_id()] = in[global_id()];
    }
  };
  const auto in = device.upload(sequence<u32>(501, 1));
  const Guarded guarded(device, 500);
  device.launch(kernel, Grid::cover(500), in, guarded.buffer());
  device.launch(kernel, Grid::cover(600), in.view(0, 500), guarded.buffer());
  expect_holds(guarded.buffer(), sequence<u32>(500, 1));
  device.launch(kernel, Grid::cover(501), in, guarded.buffer());
  expect_report(device, {"500"});
  device.launch(kernel, Grid::cover(500), in, guarded.buffer().view(0, 499));
  expect_report(device, {"499"});
  guarded.expect_intact();
}

TEST_P(Conformance, UncheckedAppliesToOneLaunch) {
  const auto kernel = [](Slice<u32> s, Slice<const u32> indices) {
    mark_next_line();
    s[indices[global_id()]] = indices.get_or(global_id() + 50, 7);
  };
  const Guarded guarded(device, 50);
  device.launch(kernel, Grid::cover(50).with(Bounds::unchecked), guarded.buffer(),
                device.upload(sequence<u32>(50)));
  expect_each(guarded.buffer(), [](u32) { return 7; });
  device.launch(kernel, Grid::cover(50), guarded.buffer(), device.upload(sequence<u32>(50, 1)));
  expect_report(device, {"50"});
  guarded.expect_intact();
}

TEST_P(Conformance, OfManyLoadsInFlightTheFirstThatIsOutOfBoundsIsReported) {
  const auto kernel = [](Slice<const u32> places, Slice<const u32> values, Slice<u32> out,
                         U32 count) {
    U32 sum = 0;
    mark_next_line();
    For (i, 0U, count) sum += values[places[i]];
    out[0] = sum;
  };
  const auto values = device.upload(sequence<u32>(20));
  const auto sum_at = [&](const std::vector<u32>& places, u32 count) {
    const auto out = device.alloc<u32>(1);
    device.launch(kernel, one_block(1), device.upload(places), values, out, count);
    return out;
  };
  expect_holds(sum_at(sequence<u32>(20), 20), {190});
  sum_at({0, 19, 1, 2'000'000'000, 2, 20, 4'000'000'000, 3}, 8);
  expect_report(device, {"2,000,000,000"});
  sum_at({0, 19, 1}, 1'000'000);
  expect_report(device, {"index 3"});
}

TEST_P(Conformance, LaunchesThatTakeTurnsAreEachCheckedAsTheyNeed) {
  const auto kernel = [](Slice<u32> s, U32 shift) {
    mark_next_line();
    s[global_id() + shift] += 1;
  };
  for (const u32 turns : {3U, 50U}) {
    const Guarded guarded(device, turns);
    for (u32 i = 0; i < 2 * (turns + 1); ++i) {
      device.launch(kernel, one_block(1), guarded.buffer(), i % (turns + 1));
      if (i % (turns + 1) == turns) expect_report(device);
    }
    expect_each(guarded.buffer(), [](u32) { return 2; });
    guarded.expect_intact();
  }
}

TEST_P(Conformance, AThreadMayExitInTheMiddleOfFourNeighbours) {
  const auto kernel = [](Slice<const u32> in, Slice<u32> sum) {
    Unroll (k, 0U, 4U) {
      If (4 * global_id() + k >= in.size()) Exit();
      sum[0] += in[4 * global_id() + k];
    }
  };
  const auto sum = device.alloc<u32>(1);
  device.launch(kernel, one_block(1), device.upload<u32>({1, 2, 4}), sum);
  expect_holds(sum, {7});
}

}  // namespace
}  // namespace tessel::test
