// Where the cache lies, and what it keeps of compiled kernels.
#include "runtime/storage/folder.hpp"
#include "support/cache_folder.hpp"
#include "support/files.hpp"
#include "support/fixture.hpp"

namespace tessel::test {
namespace {

TEST(Cache, FollowsTheEnvironment) {
  const Setting settings[] = {{"TESSEL_CACHE", nullptr},
                              {"TESSEL_CACHE_DIR", nullptr},
                              {"XDG_CACHE_HOME", "relative"},
                              {"HOME", nullptr}};
  EXPECT_EQ(storage::cache_folder(), std::nullopt);
  const Setting home("HOME", "/home");
  EXPECT_EQ(storage::cache_folder(), "/home/.cache/tessel");
  const Setting base("XDG_CACHE_HOME", "/base");
  EXPECT_EQ(storage::cache_folder(), "/base/tessel");
  const Setting own("TESSEL_CACHE_DIR", "/own");
  EXPECT_EQ(storage::cache_folder(), "/own");
  const Setting off("TESSEL_CACHE", "off");
  EXPECT_EQ(storage::cache_folder(), std::nullopt);
  const Setting unknown("TESSEL_CACHE", "no");
  expect_error<ArgumentError>([] { storage::cache_folder(); }, {"on or off"});
}

TEST(Cache, DropsItsOldestKernelsAndMissesDamagedOnes) {
  const CacheFolder cache;
  const storage::KernelStore store{cache.path, 1 << 20};
  for (char name = 'a'; name <= 'z'; ++name) store.keep({name}, std::string(100'000, name));
  storage::flush_kernels();
  EXPECT_LE(std::filesystem::file_size(store.file()), store.most_bytes);
  EXPECT_EQ(store.find("a"), std::nullopt);
  EXPECT_EQ(store.find("z"), std::string(100'000, 'z'));

  std::string bytes = contents_of(store.file());
  bytes.at(bytes.rfind(std::string(1000, 'z'))) = '?';
  std::ofstream(store.file(), std::ios::binary) << bytes;
  EXPECT_EQ(store.find("z"), std::nullopt);
  EXPECT_TRUE(store.find("y"));
}

}  // namespace
}  // namespace tessel::test
