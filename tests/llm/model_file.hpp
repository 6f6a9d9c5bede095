// Model files of a test's own.
#pragma once

#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>

#include "random_model/random_model.hpp"
#include "support/files.hpp"
#include "support/fixture.hpp"

namespace llm::test {

using random_model::Contents;
using random_model::describe;
using random_model::Options;

class ModelFile {
 public:
  explicit ModelFile(const Contents& contents) { random_model::write(path, contents); }
  explicit ModelFile(std::string_view bytes) { std::ofstream(path, std::ios::binary) << bytes; }
  ~ModelFile() { unlink(path.c_str()); }
  ModelFile(const ModelFile&) = delete;
  ModelFile& operator=(const ModelFile&) = delete;

  std::string bytes() const { return tessel::test::contents_of(path); }

  const std::filesystem::path path = [] {
    std::string name = std::filesystem::temp_directory_path() / "tessel-test-XXXXXX";
    if (close(mkstemp(name.data())) != 0) throw std::runtime_error("cannot make " + name);
    return name;
  }();
};

/// `work` must throw an `E` whose message mentions the texts.
template <std::derived_from<std::exception> E = FileError>
void expect_refusal(const std::function<void()>& work, const std::vector<std::string>& texts,
                    tessel::SourceLocation where = tessel::SourceLocation::current()) {
  try {
    work();
    ADD_FAILURE() << "nothing was thrown; expected " << testing::PrintToString(texts);
  } catch (const E& error) {
    tessel::test::expect_mentions(error.what(), texts, where);
  }
}

}  // namespace llm::test
