// The reader of model files, on good and bad ones.
#include "llm/gguf.hpp"

#include <sys/stat.h>

#include <cstring>

#include "llm/model_file.hpp"
#include "llm/shape.hpp"

namespace llm::test {
namespace {

using tessel::test::u32;
using tessel::test::u64;

constexpr u64 huge = u64{1} << 62;
/// Where the header keeps its numbers.
constexpr std::size_t version_at = 4, tensor_count_at = 8, key_count_at = 16, first_key_at = 24;
/// Where the entry of a matrix keeps its numbers, from the end of its name.
constexpr std::size_t rank_at = 0, columns_at = 4, rows_at = 12, type_at = 20, offset_at = 24;

Contents sample() {
  return {{{"count", u32{7}},
           {"large", huge},
           {"below", std::int32_t{-1}},
           {"ratio", 0.5F},
           {"truth", true},
           {"title", "café"},
           {"words", std::vector<std::string>{"a", "", "bc"}},
           {"kinds", std::vector<std::int32_t>{3, 1}}},
          {{"first", TensorType::q8_0, {32, 3}},
           {"other", TensorType::f16, {5, 2}},
           {"final", TensorType::f32, {2, 2, 2}, 0, 0, {1, 2, 3, 4, 5, 6, 7, 8}}}};
}

/// The sample's bytes, with a value written `offset` bytes after the end of the first `mark`.
template <class T>
std::string patched(std::string_view mark, std::size_t offset, T value) {
  std::string bytes = ModelFile(sample()).bytes();
  std::memcpy(&bytes.at(bytes.find(mark) + mark.size() + offset), &value, sizeof value);
  return bytes;
}

std::string renamed(std::string_view from, std::string_view to) {
  std::string bytes = ModelFile(sample()).bytes();
  return bytes.replace(bytes.find(from), from.size(), to);
}

template <class Source>
void expect_refused(const Source& source, std::vector<std::string> texts,
                    tessel::SourceLocation where = tessel::SourceLocation::current()) {
  const ModelFile file(source);
  texts.push_back(file.path.string() + ": ");
  expect_refusal([&] { Gguf{file.path}; }, texts, where);
}

TEST(Gguf, GivesMetadataOfEachKind) {
  const Gguf file(ModelFile(sample()).path);
  EXPECT_EQ(file.whole("count"), 7U);
  EXPECT_EQ(file.whole("large"), huge);
  EXPECT_EQ(file.real("ratio"), 0.5);
  EXPECT_EQ(file.flag("truth"), true);
  EXPECT_EQ(file.text("title"), "café");
  EXPECT_EQ(file.texts("words"), (std::vector<std::string_view>{"a", "", "bc"}));
  EXPECT_EQ(file.wholes("kinds"), (std::vector<u64>{3, 1}));
  EXPECT_EQ(file.whole("absent"), std::nullopt);
}

TEST(Gguf, NamesAKeyOfTheWrongKind) {
  const Gguf file(ModelFile(sample()).path);
  expect_refusal([&] { file.whole("title"); }, {"title", "a text, not a whole number"});
  expect_refusal([&] { file.text("words"); }, {"words", "an array of texts, not a text"});
  expect_refusal([&] { file.whole("below"); }, {"below", "negative"});
}

TEST(Gguf, GivesTensorsInBothVersions) {
  for (const u32 version : {2U, 3U}) {
    const Gguf file(ModelFile(patched("", version_at, version)).path);
    EXPECT_EQ(file.tensors().size(), 3U);
    EXPECT_EQ(file.find("absent"), nullptr);
    EXPECT_EQ(file.find("first")->type, TensorType::q8_0);
    EXPECT_EQ(file.find("first")->bytes.size(), 3 * 34U);
    const FileTensor& last = *file.find("final");
    EXPECT_EQ(last.rows, 4U);
    EXPECT_EQ(last.columns, 2U);
    const float values[] = {1, 2, 3, 4, 5, 6, 7, 8};
    ASSERT_EQ(last.bytes.size(), sizeof values);
    file.forget(last.bytes);
    EXPECT_EQ(std::memcmp(last.bytes.data(), values, sizeof values), 0);
  }
}

TEST(Gguf, ForgetsOnlyItsOwnMemory) {
  const std::vector<std::uint8_t> other(1 << 20, 7);
  Gguf(ModelFile(sample()).path).forget(other);
  EXPECT_EQ(std::ranges::count(other, 7), std::ssize(other));
}

TEST(Gguf, RefusesAFileCutAtAnyLength) {
  const std::string bytes = ModelFile(sample()).bytes();
  expect_refused("", {"empty"});
  for (std::size_t size = 1; size < bytes.size(); ++size) {
    expect_refused(bytes.substr(0, size), {"truncated"});
  }
}

TEST(Gguf, NamesWhatIsNoModel) {
  expect_refused("PK\3\4 and so on", {"magic number", R"("PK\x03\x04")"});
  expect_refused("version https://git-lfs.github.com/spec/v1\n", {"Git LFS pointer"});
  expect_refusal([] { Gguf{std::filesystem::temp_directory_path()}; }, {"folder"});
  const ModelFile file("");
  std::filesystem::remove(file.path);
  expect_refusal([&] { Gguf{file.path}; }, {file.path, "No such file"});
  ASSERT_EQ(mkfifo(file.path.c_str(), 0600), 0);
  expect_refusal([&] { Gguf{file.path}; }, {"not a regular file"});
}

TEST(Gguf, NamesOtherVersionsAndForms) {
  expect_refused(patched("", version_at, u32{1}), {"version 1"});
  expect_refused(patched("", version_at, u32{4}), {"version 4"});
  expect_refused(patched("", version_at, u32{3} << 24), {"big-endian"});
  Contents part = sample();
  part.metadata["split.count"] = u32{3};
  expect_refused(part, {"3 parts", "--merge"});
}

TEST(Gguf, BelievesNoCountThatTheFileCannotHold) {
  const std::string number = std::to_string(huge);
  expect_refused(patched("", tensor_count_at, huge), {number + " tensors"});
  expect_refused(patched("", key_count_at, huge), {number + " keys"});
  expect_refused(patched("", first_key_at, huge), {"name of a key", number});
  expect_refused(patched("title", 4, huge), {"title", number});
  expect_refused(patched("words", 8, huge), {"words", number + " elements"});
  expect_refused(patched("kinds", 8, huge), {"kinds", number + " elements"});
}

TEST(Gguf, NamesBadKeys) {
  expect_refused(patched("count", 0, u32{13}), {"count", "value type 13"});
  expect_refused(patched("words", 4, u32{9}), {"words", "nested"});
  expect_refused(renamed("ratio", "count"), {"count", "repeated"});
  for (const u32 alignment : {0U, 24U}) {
    Contents contents = sample();
    contents.metadata["general.alignment"] = alignment;
    expect_refused(contents, {"general.alignment", std::to_string(alignment)});
  }
}

TEST(Gguf, NamesBadTensors) {
  expect_refused(patched("first", rank_at, u32{5}), {"first", "5 dimensions"});
  expect_refused(patched("first", columns_at, u64{33}), {"first", "33", "Q8_0"});
  expect_refused(patched("first", rows_at, u64{0}), {"first", "empty"});
  expect_refused(patched("first", rows_at, huge), {"first", "overflows"});
  expect_refused(patched("first", rows_at, u64{1} << 40), {"first", "past the end"});
  expect_refused(patched("first", type_at, u32{23}), {"first", "IQ4_XS"});
  expect_refused(patched("first", type_at, u32{999}), {"first", "block type number 999"});
  expect_refused(patched("other", offset_at, ~u64{31}), {"other", "past the end"});
  expect_refused(patched("other", offset_at, u64{130}), {"other", "misaligned", "130"});
  expect_refused(patched("other", offset_at, u64{96}), {"first", "other", "overlap"});
  expect_refused(renamed("other", "first"), {"first", "repeated"});
}

TEST(Gguf, AMessageShowsAFilesTextEscapedAndCut) {
  Contents contents = describe({});
  const auto expect_no_shape = [&](const std::string& text) {
    expect_refusal([&] { Shape{Gguf(ModelFile(contents).path)}; }, {text});
  };
  contents.metadata["llama.rope.scaling.type"] = std::string(101, 'a');
  expect_no_shape('"' + std::string(100, 'a') + "\"..., which is none");
  contents.metadata["general.architecture"] = "\x1b[2J\n";
  expect_no_shape(R"("\x1b[2J\n")");
}

TEST(Gguf, AShapeHasOnlyFiniteNumbers) {
  Contents contents = describe({.rope = {.scaling = random_model::Scaling::llama3}});
  contents.tensors.at(0).values.at(1) = 0;
  expect_refusal([&] { Shape{Gguf(ModelFile(contents).path)}; }, {"rope_freqs", "not finite"});
}

}  // namespace
}  // namespace llm::test
