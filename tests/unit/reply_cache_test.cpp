#include "agentd/http/reply_cache.hpp"
#include "catch.hpp"

using namespace agentd;
using http::ReplyCache;

namespace {

struct CachedStore {
  platform::TemporaryFolder folder{fs::temp_directory_path()};
  store::Store store{folder.path() / "cached.db"};
  ReplyCache cache{store};

  void commit() {
    store.write([](store::Transaction& transaction) { transaction.save_setting("changed", "yes"); });
  }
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
  commit();
  CHECK(kept("/a") == "nothing");
}

TEST_CASE_METHOD(CachedStore, "a reply that a commit overtook is not kept") {
  const auto version = cache.find("/a").version;
  commit();
  fetch("/b", "new");
  cache.keep("/a", version, "old");
  CHECK(kept("/a") == "nothing");
  CHECK(kept("/b") == "new");
}

TEST_CASE_METHOD(CachedStore, "nothing is found or kept during a commit") {
  fetch("/a", "old");
  Strings found;
  store.write([&](store::Transaction& /*transaction*/) {
    found.push_back(kept("/a"));
    fetch("/a", "about to be stale");
    found.push_back(kept("/a"));
  });
  CHECK(found == Strings{"nothing", "nothing"});
  CHECK(kept("/a") == "nothing");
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
