#include "agentd/http/reply_cache.hpp"
#include "catch.hpp"

using namespace agentd;
using http::ReplyCache;

namespace {

/// Its database has no write-ahead log, so that a writer can lock readers out.
struct CachedStore {
  platform::TemporaryFolder folder{fs::temp_directory_path()};
  store::Database writer{folder.path() / "cached.db", store::Access::read_write};
  ReplyCache cache{folder.path() / "cached.db"};

  void fetch(const std::string& target, const std::string& body) {
    cache.keep(target, cache.find(target).version, body);
  }
  std::string kept(const std::string& target) { return cache.find(target).body.value_or("nothing"); }
};

} // namespace

TEST_CASE_METHOD(CachedStore, "a reply is kept until the next commit") {
  fetch("/a", "old");
  CHECK(kept("/a") == "old");
  CHECK(kept("/b") == "nothing");
  writer.run_script("CREATE TABLE changed (value)");
  CHECK(kept("/a") == "nothing");
}

TEST_CASE_METHOD(CachedStore, "a reply that a commit overtook is not kept") {
  const auto version = cache.find("/a").version;
  writer.run_script("CREATE TABLE changed (value)");
  fetch("/b", "new");
  cache.keep("/a", version, "old");
  CHECK(kept("/a") == "nothing");
  CHECK(kept("/b") == "new");
}

TEST_CASE_METHOD(CachedStore, "a store that cannot be read is not cached") {
  fetch("/a", "old");
  writer.run_script("BEGIN EXCLUSIVE");
  CHECK(kept("/a") == "nothing");
  fetch("/a", "unchecked");
  CHECK(kept("/a") == "nothing");
  writer.run_script("ROLLBACK");
  fetch("/a", "new");
  CHECK(kept("/a") == "new");
}

TEST_CASE_METHOD(CachedStore, "kept replies have a limit") {
  const std::string half(ReplyCache::k_most_bytes / 2, 'x');
  fetch("/a", half);
  fetch("/b", half);
  fetch("/c", half + half);
  CHECK(kept("/a").size() < half.size());
  CHECK(kept("/b").size() == half.size());
  CHECK(kept("/c").size() < half.size());
}
